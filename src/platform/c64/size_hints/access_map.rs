//! Bounds the addresses that the program's instructions and the VIC can access.

use std::collections::BTreeSet;
use std::ops::Range;

use super::code_map::{CodeMap, DecodedInstruction};
use crate::asm::ADDRESS_SPACE_SIZE;
use crate::cpu::mos6510::opcodes::{AddressingMode, Mnemonic::*};
use crate::platform::size_hints::ranges_overlap;

/// Zero-page addresses that BASIC and the KERNAL do not use.
pub(super) const FREE_ZERO_PAGE: [u32; 5] = [0x02, 0xFB, 0xFC, 0xFD, 0xFE];

const STACK_PAGE: Range<u32> = 0x0100..0x0200;
const DEFAULT_SCREEN: Range<u32> = 0x0400..0x0800;
const SPRITE_POINTERS: Range<u32> = 0x07F8..0x0800;
const DEFAULT_VIDEO_BANK: Range<u32> = 0..0x4000;
const ROMS: [Range<u32>; 2] = [0xA000..0xC000, 0xE000..0xFFFA];

/// System variables through which a write makes the ROM access or execute other addresses.
const ROM_POINTERS: [Range<u32>; 9] = [
    0x002B..0x0039, // BASIC's memory layout
    0x0073..0x008B, // CHRGET and the text pointer
    0x00D1..0x00D3, // The cursor's row in screen memory
    0x00F3..0x00F5, // The cursor's row in colour memory
    0x0277..0x0281, // The keyboard buffer
    0x0288..0x0289, // The screen page
    0x028F..0x0291, // The keyboard decoder's vector
    0x0300..0x0314, // BASIC's vectors
    0x031A..0x0334, // The KERNAL's I/O vectors
];

/// All the addresses that one instruction, or the VIC, may access.
pub(super) struct BoundedAccess {
    pub range: Range<u32>,
    /// An index into `CodeMap::instructions`, or `None` for the VIC.
    pub instruction_index: Option<usize>,
    pub is_write: bool,
    /// The value that is written, if it is a constant.
    value: Option<u8>,
}

pub(super) struct AccessMap {
    pub accesses: Vec<BoundedAccess>,
    /// Whether the program loads or stores bytes in the RAM under a ROM, where a jump might then find them.
    pub may_replace_rom: bool,
}

impl AccessMap {
    /// Returns `None` if an access has no bound, or can reach the stack, a pointer of the ROM, or any part of an
    /// instruction other than an immediate operand.
    pub fn build(code: &CodeMap) -> Option<AccessMap> {
        let mut map = AccessMap { accesses: Vec::new(), may_replace_rom: false };
        map.add_direct_accesses(code)?;
        map.add_indirect_accesses(code)?;
        map.add_video_reads();
        map.may_replace_rom =
            ROMS.iter().any(|rom| map.is_written(rom.clone()) || !code.blocks.find_overlapping(rom).is_empty());
        let is_safe = !ROM_POINTERS.into_iter().any(|pointer| map.is_written(pointer))
            && map.accesses.iter().all(|access| avoids_code_and_stack(access, code));
        is_safe.then_some(map)
    }

    pub fn is_written(&self, range: Range<u32>) -> bool {
        self.accesses.iter().any(|access| access.is_write && ranges_overlap(&access.range, &range))
    }

    /// Returns every value that the program can write to `address`, or `None` if one is not a constant.
    pub fn find_stored_values(&self, address: u32) -> Option<BTreeSet<u8>> {
        let writes = self.accesses.iter().filter(|access| access.is_write && access.range.contains(&address));
        writes.map(|access| access.value).collect()
    }

    fn add_access(&mut self, index: usize, instruction: &DecodedInstruction, range: Range<u32>) {
        let value = match instruction.mnemonic {
            Sta => instruction.known.a,
            Stx => instruction.known.x,
            Sty => instruction.known.y,
            _ => None,
        };
        let is_write = instruction.mnemonic.writes_operand();
        self.accesses.push(BoundedAccess { range, instruction_index: Some(index), is_write, value });
    }

    fn add_read(&mut self, instruction_index: Option<usize>, range: Range<u32>) {
        self.accesses.push(BoundedAccess { range, instruction_index, is_write: false, value: None });
    }

    fn add_direct_accesses(&mut self, code: &CodeMap) -> Option<()> {
        for (index, instruction) in code.instructions.iter().enumerate() {
            let Some(base) = instruction.target.map(u32::from) else { continue };
            // These stores corrupt the high byte of their address when the index crosses a page.
            if matches!(instruction.mnemonic, Ahx | Shx | Shy | Tas) {
                return None;
            }
            let range = match (instruction.mode, instruction.known.index_for(instruction.mode)) {
                _ if instruction.is_direct_jump() => continue,
                (AddressingMode::Indirect | AddressingMode::IndirectX, _) => return None,
                (AddressingMode::IndirectY, _) => {
                    self.add_read(Some(index), base..base + 2);
                    continue;
                }
                (AddressingMode::ZeroPageX | AddressingMode::ZeroPageY, None) => 0..0x100,
                (AddressingMode::ZeroPageX | AddressingMode::ZeroPageY, Some(offset)) => {
                    let address = (base + u32::from(offset)) & 0xFF;
                    address..address + 1
                }
                (_, Some(offset)) => base + u32::from(offset)..base + u32::from(offset) + 1,
                (_, None) => base..base + 0x100,
            };
            if range.end > ADDRESS_SPACE_SIZE {
                return None;
            }
            self.add_access(index, instruction, range);
        }
        Some(())
    }

    fn add_indirect_accesses(&mut self, code: &CodeMap) -> Option<()> {
        let pointer_ranges = FREE_ZERO_PAGE.map(|pointer| self.bound_pointer(code, pointer));
        for (index, instruction) in code.instructions.iter().enumerate() {
            if instruction.mode == AddressingMode::IndirectY {
                let pointer = u32::from(instruction.target?);
                let slot = FREE_ZERO_PAGE.iter().position(|&address| address == pointer)?;
                self.add_access(index, instruction, pointer_ranges[slot].clone()?);
            }
        }
        Some(())
    }

    /// Returns the range that `(pointer),y` can reach, if the pointer's high byte is set at startup and only ever
    /// holds constants. The range excludes the zero page, so no indirect write can change a pointer.
    fn bound_pointer(&self, code: &CodeMap, pointer: u32) -> Option<Range<u32>> {
        if !FREE_ZERO_PAGE.contains(&(pointer + 1)) || !self.is_initialized_at_startup(code, pointer + 1) {
            return None;
        }
        let pages = self.find_stored_values(pointer + 1)?;
        let range = u32::from(*pages.first()?) << 8..(u32::from(*pages.last()?) << 8) + 0x1FF;
        (range.start >= 0x100 && range.end <= ADDRESS_SPACE_SIZE).then_some(range)
    }

    /// Whether the first access to `address` in every run is a store.
    pub fn is_initialized_at_startup(&self, code: &CodeMap, address: u32) -> bool {
        let Some(first_index) = code.find_instruction(code.entry_point.into()) else { return false };
        let startup_indices = first_index..first_index + code.find_startup_code().len();
        let accesses = self.accesses.iter().filter(|access| access.range.contains(&address));
        let startup_accesses = accesses.filter_map(|access| Some((access.instruction_index?, access)));
        let first_access =
            startup_accesses.filter(|(index, _)| startup_indices.contains(index)).min_by_key(|&(index, _)| index);
        first_access.is_some_and(|(index, access)| {
            access.range.len() == 1 && matches!(code.instructions[index].mnemonic, Sta | Stx | Sty)
        })
    }

    /// The VIC displays memory at fixed addresses, so it observes bytes that move.
    fn add_video_reads(&mut self) {
        let stores_only = |address: u32, is_allowed: fn(&u8) -> bool| {
            self.find_stored_values(address).is_some_and(|values| values.iter().all(is_allowed))
        };
        let may_switch_bank = self.is_written(0xDD00..0xDD03) || self.is_written(0xDD10..0xDE00);
        let has_default_text_mode = stores_only(0xD011, |control| control & 0x20 == 0)
            && stores_only(0xD018, |pointers| pointers & 0xFC == 0x14)
            && !self.is_written(0xD040..0xD400);
        let sprite_blocks: Option<Vec<BTreeSet<u8>>> = if stores_only(0xD015, |&enabled| enabled == 0) {
            Some(Vec::new())
        } else {
            SPRITE_POINTERS.map(|pointer| self.find_stored_values(pointer)).collect()
        };
        match sprite_blocks {
            _ if may_switch_bank => self.add_read(None, 0..ADDRESS_SPACE_SIZE),
            Some(sprite_blocks) if has_default_text_mode => {
                self.add_read(None, DEFAULT_SCREEN);
                for block in sprite_blocks.into_iter().flatten().map(u32::from) {
                    self.add_read(None, block * 64..block * 64 + 63);
                }
            }
            _ => self.add_read(None, DEFAULT_VIDEO_BANK),
        }
    }
}

fn avoids_code_and_stack(access: &BoundedAccess, code: &CodeMap) -> bool {
    let accessor = access.instruction_index.map(|index| &code.instructions[index]);
    if accessor.is_some() && ranges_overlap(&access.range, &STACK_PAGE) {
        return false;
    }
    code.find_instruction_in(&access.range).is_none_or(|accessed| {
        accessed.mode == AddressingMode::Immediate
            && access.range.start == accessed.addresses().start + 1
            && accessor.is_some_and(|accessor| accessor.mode == AddressingMode::Absolute)
    })
}
