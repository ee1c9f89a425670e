//! The address at which bytes are emitted, and the banks that sjasmplus's `device` maps there.
//!
//! Segment 0 holds what is visible with the usual mapping. Each other bank is the segment of its number, at the address
//! of the last slot.

use super::cursor::Cursor;
use super::operand::Z80Operand;
use super::{StatementResult, Z80Assembler};
use crate::asm::limits::{MAX_OUTPUT_SIZE, describe_output_limit};
use crate::asm::link::{ADDRESS_SPACE_SIZE, OutputSegment, SegmentLayout};
use crate::asm::{ContentKind, MemoryBlock, SourceMapEntry};

pub(super) const SLOT_SIZE: u32 = 0x4000;
pub(super) const LAST_SLOT: usize = 3;
pub(super) const BANK_COUNT: usize = 8;
/// The bank in each slot when a device is selected. The first slot holds the ROM.
const DEFAULT_BANKS: [Option<u8>; 4] = [None, Some(5), Some(2), Some(0)];

/// What happens when the address passes the end of a slot.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum SlotGuard {
    #[default]
    None,
    Error,
    Warning,
    NextPage,
}

pub(super) struct MemoryState {
    pub layout: SegmentLayout,
    /// The load address of the next byte.
    pub address: u32,
    /// The offset from load address to run-time address under `disp`.
    pub displacement: Option<i32>,
    pub has_banks: bool,
    pub banks: [Option<u8>; 4],
    guards: [SlotGuard; 4],
    /// The slot that `page` changes.
    pub slot: usize,
    /// Whether the next byte starts a block even if it follows the previous one.
    pub starts_block: bool,
    /// The address after the last byte, if no `org` has followed it.
    emitted_end: Option<u32>,
    pub operand_buffer: Vec<Z80Operand>,
}

impl Default for MemoryState {
    fn default() -> MemoryState {
        MemoryState {
            layout: SegmentLayout::default(),
            address: 0,
            displacement: None,
            has_banks: false,
            banks: DEFAULT_BANKS,
            guards: Default::default(),
            slot: LAST_SLOT,
            starts_block: true,
            emitted_end: None,
            operand_buffer: Vec::new(),
        }
    }
}

impl MemoryState {
    /// Returns the segment that `address` is mapped to, and the address in it.
    pub fn translate(&self, address: u32) -> (usize, u32) {
        let Some(&Some(bank)) = self.banks.get((address / SLOT_SIZE) as usize) else { return (0, address) };
        match DEFAULT_BANKS.iter().position(|&default| default == Some(bank)) {
            Some(slot) => (0, slot as u32 * SLOT_SIZE + address % SLOT_SIZE),
            None => (bank.into(), LAST_SLOT as u32 * SLOT_SIZE + address % SLOT_SIZE),
        }
    }
}

impl Z80Assembler<'_> {
    pub(super) fn start_segments(&mut self) {
        let segment = OutputSegment { is_defined: true, allow_overlap: true, ..OutputSegment::default() };
        self.pass.memory.layout.segments = vec![segment; BANK_COUNT];
    }

    pub(super) fn program_counter(&self) -> i32 {
        self.pass.memory.address as i32 + self.pass.memory.displacement.unwrap_or(0)
    }

    /// A device without banks numbers its pages by their slots.
    pub(super) fn find_current_page(&self) -> u8 {
        let slot = (self.program_counter() as u32 / SLOT_SIZE).min(LAST_SLOT as u32);
        if self.pass.memory.has_banks { self.pass.memory.banks[slot as usize].unwrap_or(7) } else { slot as u8 }
    }

    pub(super) fn emit(&mut self, mut bytes: &[u8], kind: ContentKind) -> StatementResult {
        if self.pass.memory.layout.bytes.len() + bytes.len() > MAX_OUTPUT_SIZE {
            return Err(self.abort_at_limit(describe_output_limit()));
        }
        self.remaining_steps -= bytes.len() as i64 / 16;
        while !bytes.is_empty() {
            let memory = &self.pass.memory;
            let is_contiguous = memory.banks == DEFAULT_BANKS && memory.guards == [SlotGuard::None; 4];
            let slot_remainder = (SLOT_SIZE - memory.address % SLOT_SIZE) as usize;
            let (part, rest) =
                bytes.split_at(if is_contiguous { bytes.len() } else { bytes.len().min(slot_remainder) });
            if !is_contiguous {
                self.check_slot_guard();
            }
            let is_split = part.len() < bytes.len();
            self.append_to_block(part, if is_split { ContentKind::Data } else { kind })?;
            let memory = &mut self.pass.memory;
            let slot = (memory.address as usize - 1) / SLOT_SIZE as usize;
            if memory.address.is_multiple_of(SLOT_SIZE) && memory.guards.get(slot) == Some(&SlotGuard::NextPage) {
                memory.address -= SLOT_SIZE;
                memory.banks[slot] = memory.banks[slot].map(|bank| (bank + 1) % BANK_COUNT as u8);
            }
            bytes = rest;
        }
        Ok(())
    }

    fn check_slot_guard(&mut self) {
        let memory = &self.pass.memory;
        if memory.address.is_multiple_of(SLOT_SIZE) && memory.emitted_end == Some(memory.address) && memory.address > 0
        {
            let slot = (memory.address / SLOT_SIZE - 1) as usize;
            let message = format!("this is past the end of slot {slot}");
            match memory.guards.get(slot) {
                Some(SlotGuard::Error) => drop(self.report("memory", message)),
                Some(SlotGuard::Warning) => self.warn("memory", message),
                _ => {}
            }
        }
    }

    fn append_to_block(&mut self, bytes: &[u8], kind: ContentKind) -> StatementResult {
        let (address, length, span) = (self.program_counter() as u16, bytes.len() as u32, self.pass.span);
        let memory = &mut self.pass.memory;
        let ((segment, start), offset) = (memory.translate(memory.address), memory.layout.bytes.len() as u32);
        match memory.layout.blocks.last_mut() {
            Some(block) if !memory.starts_block && block.segment == segment && block.addresses().end == start => {
                block.length += length;
            }
            _ => {
                let name = if segment == 0 { String::new() } else { format!("bank {segment}") };
                memory.layout.blocks.push(MemoryBlock {
                    name,
                    start,
                    length,
                    is_virtual: false,
                    span,
                    segment,
                    offset,
                });
                self.remaining_steps -= 50;
            }
        }
        memory.layout.bytes.extend_from_slice(bytes);
        memory.address += length;
        (memory.starts_block, memory.emitted_end) = (false, Some(memory.address));
        let call = self.pass.macros.call;
        let entry =
            SourceMapEntry { address, length, kind, span, offset, call, anchor: None, continues_statement: false };
        self.pass.assembly.source_map.push(entry);
        Ok(())
    }

    /// Returns what has been emitted so far at `length` addresses from `start`, with zeros for the rest.
    pub(super) fn read_memory(&mut self, start: u32, length: u32) -> StatementResult<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        let mut address = start;
        while address < start + length {
            let part_length = (SLOT_SIZE - address % SLOT_SIZE).min(start + length - address);
            let memory = &self.pass.memory;
            let (segment, part_start) = memory.translate(address);
            let mut step_count = memory.layout.blocks.len() / 4;
            for block in memory.layout.blocks.iter().filter(|block| block.segment == segment) {
                let (first, end) = (block.start.max(part_start), block.addresses().end.min(part_start + part_length));
                if first < end {
                    let source =
                        &memory.layout.bytes[(block.offset + first - block.start) as usize..][..(end - first) as usize];
                    bytes[(address - start + first - part_start) as usize..][..source.len()].copy_from_slice(source);
                    step_count += source.len() / 64;
                }
            }
            self.charge_steps(step_count + part_length as usize / 16)?;
            address += part_length;
        }
        Ok(bytes)
    }

    pub(super) fn set_origin(&mut self, cursor: &mut Cursor) -> StatementResult {
        self.end_measured_labels(false);
        let address = self.evaluate_bounded(cursor, ADDRESS_SPACE_SIZE, "the address")?;
        let memory = &mut self.pass.memory;
        match &mut memory.displacement {
            Some(displacement) => *displacement = address as i32 - memory.address as i32,
            None => (memory.address, memory.starts_block, memory.emitted_end) = (address, true, None),
        }
        match self.evaluate_optional(cursor)? {
            Some(page) => self.map_page(self.pass.memory.slot, page),
            None => Ok(()),
        }
    }

    pub(super) fn start_displacement(&mut self, cursor: &mut Cursor) -> StatementResult {
        if self.pass.memory.displacement.is_some() {
            return Err(self.report("syntax", "`disp` cannot be nested; end the first one with `ent`"));
        }
        let address = self.evaluate_bounded(cursor, 0xFFFF, "the address").unwrap_or(0);
        self.pass.memory.displacement = Some(address as i32 - self.pass.memory.address as i32);
        self.evaluate_optional(cursor).map(drop)
    }

    pub(super) fn select_device(&mut self, cursor: &mut Cursor) -> StatementResult {
        let name = self.expect_name(cursor)?.text;
        let uppercase = name.to_ascii_uppercase();
        match uppercase.strip_prefix("ZXSPECTRUM").unwrap_or(&uppercase) {
            "NONE" | "NOSLOT64K" | "48" => {}
            "128" | "256" | "512" | "1024" | "2048" | "4096" | "8192" => self.pass.memory.has_banks = true,
            _ => {
                let message = format!("the device `{name}` is not supported; use ZXSPECTRUM48 or ZXSPECTRUM128");
                return Err(self.report("unsupported", message));
            }
        }
        self.evaluate_optional(cursor).map(drop)
    }

    /// A slot is given by its number or its address.
    pub(super) fn evaluate_slot(&mut self, cursor: &mut Cursor) -> StatementResult<usize> {
        match self.evaluate_bounded(cursor, LAST_SLOT as u32 * SLOT_SIZE, "the slot")? {
            slot @ 0..=3 => Ok(slot as usize),
            address if address.is_multiple_of(SLOT_SIZE) => Ok((address / SLOT_SIZE) as usize),
            other => Err(self.report_value(format!("the slot must be from 0 to 3, or its address, but is {other}"))),
        }
    }

    pub(super) fn map_page(&mut self, slot: usize, page: i32) -> StatementResult {
        let memory = &mut self.pass.memory;
        memory.banks[slot] = match usize::try_from(page) {
            Ok(bank @ ..BANK_COUNT) if memory.has_banks => Some(bank as u8),
            Ok(page) if page == slot => DEFAULT_BANKS[slot],
            _ if memory.has_banks => {
                return Err(self.report_value(format!("the page must be from 0 to 7, but is {page}")));
            }
            _ => return Err(self.report_value(format!("page {page} needs `device zxspectrum128` before it"))),
        };
        Ok(())
    }

    /// Executes `mmu first_slot [last_slot | guard], page [, address]`.
    pub(super) fn map_pages(&mut self, cursor: &mut Cursor) -> StatementResult {
        let first_slot = self.evaluate_slot(cursor)?;
        let guards = [("e", SlotGuard::Error), ("w", SlotGuard::Warning), ("n", SlotGuard::NextPage)];
        let guard =
            guards.into_iter().find(|(letter, _)| cursor.consume_word(letter)).map_or_default(|(_, guard)| guard);
        let last_slot = if cursor.is_at_operand_end() { first_slot } else { self.evaluate_slot(cursor)? };
        self.expect(cursor, b',')?;
        let first_page = self.evaluate_bounded(cursor, 0xFFFF, "the page")? as i32;
        for (slot, page) in (first_slot..=last_slot).zip(first_page..) {
            self.map_page(slot, page)?;
            self.pass.memory.guards[slot] = guard;
        }
        if cursor.consume(b',') { self.set_origin(cursor) } else { Ok(()) }
    }
}
