//! The C64's address space.

use crate::machine::RegionStart::{Fixed, Pointer, Screen};
use crate::machine::{AddressMap, BreakHandler, Machine, MemoryRegion};

pub static ADDRESS_MAP: AddressMap = AddressMap {
    regions: &[
        MemoryRegion::new("Zero page", Fixed(0)),
        MemoryRegion::new("Stack", Fixed(0x100)),
        MemoryRegion::new("System variables", Fixed(0x200)),
        MemoryRegion::new("Screen", Screen),
        MemoryRegion::new("Program", Pointer(43)),
        MemoryRegion::new("Variables", Pointer(45)),
        MemoryRegion::new("Arrays", Pointer(47)),
        MemoryRegion::new("Free", Pointer(49)),
        MemoryRegion::new("Strings", Pointer(51)),
        MemoryRegion::new("BASIC ROM", Fixed(0xA000)),
        MemoryRegion::new("High RAM", Fixed(0xC000)),
        MemoryRegion::new("VIC-II", Fixed(0xD000)),
        MemoryRegion::new("SID", Fixed(0xD400)),
        MemoryRegion::new("Colour RAM", Fixed(0xD800)),
        MemoryRegion::new("CIA 1", Fixed(0xDC00)),
        MemoryRegion::new("CIA 2", Fixed(0xDD00)),
        MemoryRegion::new("KERNAL ROM", Fixed(0xE000)),
    ],
    reference: include_str!("../../../assets/reference/c64.txt"),
    rom_routines: super::rom_routines::ROM_ROUTINES,
    is_name_valid,
    first_ram_physical: 0,
    banks: &[],
    io_addresses: 0xD000..0xE000,
    // The work areas, and the screen, whose cursor blinks.
    system_memory: &[0..679, 1024..2024],
    raster_registers: &[0xD011, 0xD012],
    collision_registers: &[0xD01E, 0xD01F],
    sprite_position_registers: 0xD000..0xD011,
    break_handler: Some(BreakHandler { address: 0xFE66, find_break_address }),
};

/// The built-in firmware has Commodore's routines only at its entry points.
fn is_name_valid(machine: &dyn Machine, address: u16) -> bool {
    match address {
        0xA000..0xC000 | 0xE000.. => machine.is_rom(address) && super::as_c64(machine).roms().is_entry_point(address),
        0xD000..0xE000 => machine.is_io(address),
        _ => true,
    }
}

/// In the KERNAL's handler, the stack holds Y, X and A, then the flags, then the address two bytes after the BRK.
fn find_break_address(machine: &dyn Machine) -> Option<u16> {
    const BREAK_FLAG: u8 = 0x10;
    let stack_top = machine.stack_top();
    let address = machine.peek_word(stack_top + 4).wrapping_sub(2);
    (machine.peek(stack_top + 3) & BREAK_FLAG != 0 && machine.peek(address) == 0).then_some(address)
}
