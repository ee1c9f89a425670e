//! The Spectrum's address space.

use super::hardware::{Spectrum, bank_offset};
use super::rom_routines::ROM_ROUTINES_2068;
use super::system_variables::{E_LINE, MSTBOT, PROG, UDG, VARS};
use crate::machine::RegionStart::{Fixed, Pointer, StackPointer};
use crate::machine::{AddressMap, Machine, MemoryBank, MemoryRegion};

pub static ADDRESS_MAP_128: AddressMap = AddressMap {
    banks: &[
        create_bank(0, None),
        create_bank(1, None),
        create_bank(2, Some(0x8000)),
        create_bank(3, None),
        create_bank(4, None),
        create_bank(5, Some(0x4000)),
        create_bank(6, None),
        create_bank(7, None),
    ],
    ..ADDRESS_MAP
};

const fn create_bank(number: u8, fixed_start: Option<u16>) -> MemoryBank {
    MemoryBank { number, first_physical: bank_offset(number as usize), window: 0xC000..=0xFFFF, fixed_start }
}

/// The names of ROM addresses are those of the BASIC ROM, not of the 128K's editor.
fn is_name_valid(machine: &dyn Machine, address: u16) -> bool {
    !machine.is_rom(address) || machine.downcast().is_some_and(Spectrum::is_basic_rom_paged)
}

pub const ADDRESS_MAP: AddressMap = AddressMap {
    regions: &[
        MemoryRegion::new("ROM", Fixed(0)),
        MemoryRegion::new("Screen", Fixed(0x4000)),
        MemoryRegion::new("Attributes", Fixed(0x5800)),
        MemoryRegion::new("Printer buffer", Fixed(0x5B00)),
        MemoryRegion::new("System variables", Fixed(0x5C00)),
        MemoryRegion::new("Program", Pointer(PROG)),
        MemoryRegion::new("Variables", Pointer(VARS)),
        MemoryRegion::new("Work space", Pointer(E_LINE)),
        MemoryRegion::new("Stack", StackPointer),
        MemoryRegion::new("UDGs", Pointer(UDG)),
    ],
    reference: include_str!("../../../assets/reference/spectrum.txt"),
    rom_routines: super::rom_routines::ROM_ROUTINES,
    is_name_valid,
    first_ram_physical: 0x4000,
    banks: &[],
    io_addresses: 0..0,
    // The 128K's variables in the printer buffer, and the system variables.
    system_memory: &[23296..23552, 23552..23755],
    raster_registers: &[],
    collision_registers: &[],
    sprite_position_registers: 0..0,
    break_handler: None,
};

pub static ADDRESS_MAP_2068: AddressMap = AddressMap {
    regions: &[
        MemoryRegion::new("ROM", Fixed(0)),
        MemoryRegion::new("Screen", Fixed(0x4000)),
        MemoryRegion::new("Attributes", Fixed(0x5800)),
        MemoryRegion::new("Printer buffer", Fixed(0x5B00)),
        MemoryRegion::new("System variables", Fixed(0x5C00)),
        MemoryRegion::new("Stack", StackPointer),
        MemoryRegion::new("Bank switching code", Pointer(MSTBOT)),
        MemoryRegion::new("Program", Pointer(PROG)),
        MemoryRegion::new("Variables", Pointer(VARS)),
        MemoryRegion::new("Work space", Pointer(E_LINE)),
        MemoryRegion::new("UDGs", Pointer(UDG)),
    ],
    rom_routines: ROM_ROUTINES_2068,
    // The ROM addresses of the reference table are the Spectrum's.
    is_name_valid: |machine, address| {
        let is_routine = ROM_ROUTINES_2068.iter().any(|&(routine, _)| routine == address);
        is_name_valid(machine, address) && (is_routine || !machine.is_rom(address))
    },
    // Everything from the printer buffer to the program, including the stack.
    system_memory: &[23296..23552, 23552..26710],
    ..ADDRESS_MAP
};
