//! Selects the program's bytes and its start address. The directives that save files only take part in that choice.

use std::ops::Range;

use super::cursor::Cursor;
use super::keywords::Operation;
use super::memory::{BANK_COUNT, LAST_SLOT, SLOT_SIZE};
use super::{StatementResult, Z80Assembler};
use crate::asm::link::{ADDRESS_SPACE_SIZE, check_overlaps};
use crate::asm::{ContentKind, LoadBlock, MemoryBlock, SymbolKind};
use crate::common::Severity;

const MAX_SAVED_BLOCK_COUNT: usize = 256;
/// Labels that mark the start of a program whose first bytes are data.
const ENTRY_LABELS: [&str; 4] = ["start", "main", "begin", "entry"];

#[derive(Default)]
pub(super) struct OutputRequests {
    /// The ranges of memory that directives have saved, as they were at the time.
    saved_blocks: Vec<LoadBlock>,
    /// Whether a directive has saved all of the memory.
    saves_all_memory: bool,
    /// The index of the first block of the open `output`.
    first_output_block: Option<usize>,
    /// The bank in the last slot when all memory was saved.
    top_bank: Option<u8>,
}

fn overlaps(first: &Range<u32>, second: &Range<u32>) -> bool {
    first.start < second.end && second.start < first.end
}

fn to_bank(segment: usize) -> Option<u8> {
    (segment != 0).then_some(segment as u8)
}

impl Z80Assembler<'_> {
    pub(super) fn set_entry_address(&mut self, cursor: &mut Cursor) -> StatementResult {
        self.pass.assembly.entry_address = Some(self.evaluate_bounded(cursor, 0xFFFF, "the start address")? as u16);
        Ok(())
    }

    pub(super) fn record_save(&mut self, operation: Operation, cursor: &mut Cursor) -> StatementResult {
        self.parse_file_name(cursor)?;
        let has_operands = cursor.consume(b',');
        let mut after_kind = *cursor;
        let kind =
            if operation == Operation::SaveTape { after_kind.take_word().to_ascii_lowercase() } else { String::new() };
        let is_tape_block =
            ["code", "headless", "basic", "numbers", "chars"].contains(&kind.as_str()) && after_kind.consume(b',');
        if is_tape_block {
            *cursor = after_kind;
        } else if matches!(operation, Operation::SaveSnapshot | Operation::SaveTape) {
            self.pass.outputs.saves_all_memory = true;
            self.pass.outputs.top_bank = self.pass.memory.banks[LAST_SLOT];
            return if has_operands { self.set_entry_address(cursor) } else { Ok(()) };
        }
        let mut is_code = !is_tape_block || matches!(kind.as_str(), "code" | "headless");
        if operation == Operation::SaveToDisk || is_tape_block && kind != "headless" {
            let _ = cursor.consume(b'|') || cursor.consume(b'&');
            is_code &= !self.parse_file_name(cursor)?.ends_with(".B");
            self.expect(cursor, b',')?;
        }
        // A negative start and a length below 1 count from the end of memory.
        let size = i64::from(ADDRESS_SPACE_SIZE);
        let start = i64::from(self.evaluate(cursor)?);
        let start = if start < 0 { size + start } else { start };
        let length = i64::from(self.evaluate_optional(cursor)?.unwrap_or(0));
        let end = if length > 0 { start + length } else { size + length };
        let load_address = self.evaluate_optional(cursor)?.filter(|_| kind == "code");
        cursor.take_rest();
        if !(0..end).contains(&start) || end > size {
            return Err(self.report_value(format!("the range from {start} to {end} is not inside the memory")));
        }
        if is_code { self.save_range(start as u32..end as u32, load_address) } else { Ok(()) }
    }

    fn save_range(&mut self, range: Range<u32>, load_address: Option<i32>) -> StatementResult {
        if self.pass.outputs.saved_blocks.len() == MAX_SAVED_BLOCK_COUNT {
            return Err(self.abort_at_limit(format!("a source can save at most {MAX_SAVED_BLOCK_COUNT} blocks")));
        }
        let mut bytes = self.read_memory(range.start, range.end - range.start)?;
        let (segment, address) = self.pass.memory.translate(range.start);
        let address = load_address.map_or(address, |address| u32::from(address as u16));
        bytes.truncate((ADDRESS_SPACE_SIZE - address) as usize);
        self.pass.outputs.saved_blocks.push(LoadBlock { bank: to_bank(segment), address: address as u16, bytes });
        Ok(())
    }

    /// Saves the memory that the open `output` has filled, and opens another if `opens`.
    pub(super) fn switch_output(&mut self, opens: bool) -> StatementResult {
        let memory = &mut self.pass.memory;
        memory.starts_block = true;
        let next = opens.then_some(memory.layout.blocks.len());
        let Some(first_index) = std::mem::replace(&mut self.pass.outputs.first_output_block, next) else {
            return Ok(());
        };
        let blocks = || memory.layout.blocks[first_index..].iter().filter(|block| block.segment == 0);
        match blocks().map(|block| block.start).min().zip(blocks().map(|block| block.addresses().end).max()) {
            Some((start, end)) if end <= ADDRESS_SPACE_SIZE => {
                let banks = std::mem::replace(&mut memory.banks, super::memory::MemoryState::default().banks);
                let result = self.save_range(start..end, None);
                self.pass.memory.banks = banks;
                result
            }
            _ => Ok(()),
        }
    }

    /// Returns the start of the first block with code. If that is data, returns a label such as `start` or else the
    /// first instruction.
    fn infer_entry_address(&self, range: &Range<u32>) -> Option<u16> {
        let (assembly, blocks) = (&self.pass.assembly, &self.pass.memory.layout.blocks);
        let instructions = assembly.source_map.iter().filter(|entry| entry.kind == ContentKind::Code);
        let (block, offset) = instructions.into_iter().find_map(|entry| {
            let block = &blocks[blocks.partition_point(|block| block.offset <= entry.offset) - 1];
            let offset = entry.offset - block.offset;
            (block.segment == 0 && range.contains(&(block.start + offset))).then_some((block, offset))
        })?;
        let labels = assembly.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Label && offset > 0);
        let named = labels.filter(|symbol| ENTRY_LABELS.iter().any(|name| symbol.name.eq_ignore_ascii_case(name)));
        let mut addresses = named.filter_map(|symbol| symbol.value).filter(|&address| range.contains(&address.into()));
        Some(addresses.next().unwrap_or((block.start + offset) as u16))
    }

    /// Returns the saved block that holds the start address, or else the largest one with code.
    fn take_main_block(&mut self) -> Option<LoadBlock> {
        let entry_address = self.pass.assembly.entry_address.map(u32::from);
        let is_program = |block: &LoadBlock| match entry_address {
            Some(address) => block.addresses().contains(&address),
            None => self.infer_entry_address(&block.addresses()).is_some(),
        };
        let saved = self.pass.outputs.saved_blocks.iter().enumerate();
        let candidates = saved.filter(|(_, block)| block.bank.is_none() && is_program(block));
        let (index, _) = candidates.max_by_key(|(_, block)| block.bytes.len())?;
        Some(self.pass.outputs.saved_blocks.remove(index))
    }

    pub(super) fn link_program(&mut self) {
        let _ = self.switch_output(false);
        self.pass.memory.layout.check_segments(&mut self.sources);
        let saved_main = self.take_main_block();
        let (layout, outputs) = (&mut self.pass.memory.layout, &mut self.pass.outputs);
        let is_blank = |bytes: &[u8], block: &MemoryBlock| {
            bytes[block.offset as usize..][..block.length as usize].iter().all(|&byte| byte == 0)
        };
        let has_ram_block = layout.blocks.iter().any(|block| block.start >= SLOT_SIZE);
        let is_pasmo = self.dialect == super::AsmDialect::Pasmo;
        let mut extra_blocks = Vec::new();
        for block in &mut layout.blocks {
            let covers = |saved: &LoadBlock| {
                saved.bank == to_bank(block.segment) && overlaps(&saved.addresses(), &block.addresses())
            };
            block.is_virtual = match &saved_main {
                Some(main) if covers(main) || outputs.saved_blocks.iter().any(covers) => false,
                Some(_) if !outputs.saves_all_memory && block.segment == 0 => true,
                Some(_) => is_blank(&layout.bytes, block),
                // Space at the addresses of the ROM only defines offsets.
                None => {
                    !is_pasmo && has_ram_block && block.addresses().end <= SLOT_SIZE && is_blank(&layout.bytes, block)
                }
            };
        }
        let mut link = |segment: usize| {
            let (address, bytes) = layout.link(&[segment], &mut self.sources)?;
            Some(LoadBlock { bank: to_bank(segment), address, bytes })
        };
        let linked_main = link(0);
        extra_blocks.extend((1..BANK_COUNT).filter_map(link));
        let main = match (saved_main, linked_main) {
            (Some(main), Some(all)) if outputs.saves_all_memory => {
                extra_blocks.extend(split_around(&all, &main.addresses()));
                Some(main)
            }
            (Some(main), _) => {
                let is_separate = |block: &LoadBlock| {
                    block.bank.is_none()
                        && u32::from(block.address) >= SLOT_SIZE
                        && !overlaps(&block.addresses(), &main.addresses())
                };
                extra_blocks.extend(outputs.saved_blocks.drain(..).filter(is_separate));
                Some(main)
            }
            (None, linked_main) => {
                for segment in 0..BANK_COUNT {
                    let blocks = layout.blocks.iter().filter(|block| block.segment == segment && !block.is_virtual);
                    check_overlaps(blocks.collect(), Severity::Warning, &mut self.sources);
                }
                linked_main
            }
        };
        self.pass.assembly.entry_bank = self.pass.memory.has_banks.then(|| outputs.top_bank.unwrap_or(0));
        self.pass.assembly.extra_blocks = extra_blocks;
        let Some(main) = main else { return };
        let entry_address = self.pass.assembly.entry_address.or_else(|| self.infer_entry_address(&main.addresses()));
        self.pass.assembly.entry_address = entry_address.or(Some(main.address));
        self.pass.assembly.prg = [&main.address.to_le_bytes()[..], &main.bytes].concat();
    }
}

/// Returns the parts of `block` before and after `range`, without the zeros at their ends.
fn split_around(block: &LoadBlock, range: &Range<u32>) -> impl Iterator<Item = LoadBlock> {
    let Range { start, end } = block.addresses();
    [start.max(SLOT_SIZE)..range.start.min(end), range.end.max(start)..end].into_iter().filter_map(move |part| {
        let bytes = block.bytes.get((part.start - start) as usize..part.end.checked_sub(start)? as usize)?;
        let (first, last) = (bytes.iter().position(|&byte| byte != 0)?, bytes.iter().rposition(|&byte| byte != 0)?);
        Some(LoadBlock { bank: None, address: (part.start + first as u32) as u16, bytes: bytes[first..=last].to_vec() })
    })
}
