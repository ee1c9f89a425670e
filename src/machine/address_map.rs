//! The meaning of a model's addresses, for the debugger and its views.

use std::ops::Range;

use super::{Machine, MemoryBank, PhysicalAddress};

pub struct AddressMap {
    pub regions: &'static [MemoryRegion],
    /// One line of the form `address|length|name|help` for each system variable and device register.
    pub reference: &'static str,
    /// The address and the name of each ROM routine that `reference` does not list.
    pub rom_routines: &'static [(u16, &'static str)],
    /// Whether the ROM, chip or RAM to which the name of an address refers is now mapped at that address.
    pub is_name_valid: fn(&dyn Machine, u16) -> bool,
    /// The physical address of the first byte of [`Machine::ram`].
    pub first_ram_physical: PhysicalAddress,
    /// Empty if the RAM is not paged.
    pub banks: &'static [MemoryBank],
    /// Where device registers can be mapped.
    pub io_addresses: Range<u16>,
    /// Memory that the firmware changes with time or with the program's text.
    pub system_memory: &'static [Range<u16>],
    /// The registers that hold the current raster line.
    pub raster_registers: &'static [u16],
    /// The registers that the video chip sets on a collision, and that a read clears.
    pub collision_registers: &'static [u16],
    /// The X and Y of each sprite in turn, followed by any high bits.
    pub sprite_position_registers: Range<u16>,
    pub break_handler: Option<BreakHandler>,
}

impl AddressMap {
    /// Lists the current start address and the name of each region, in address order.
    pub fn list_regions(&self, machine: &dyn Machine) -> Vec<(u16, &'static str)> {
        let find_start = |region: &MemoryRegion| match region.start {
            RegionStart::Fixed(address) => address,
            RegionStart::Pointer(address) => machine.peek_word(address),
            RegionStart::StackPointer => machine.stack_pointer(),
            RegionStart::Screen => machine.list_cell_addresses(0, 0)[0],
        };
        let mut regions: Vec<_> = self.regions.iter().map(|region| (find_start(region), region.name)).collect();
        regions.sort_by_key(|&(start, _)| start);
        regions
    }
}

/// A named part of the address space. It extends to the start of the next region.
pub struct MemoryRegion {
    name: &'static str,
    start: RegionStart,
}

impl MemoryRegion {
    pub const fn new(name: &'static str, start: RegionStart) -> MemoryRegion {
        MemoryRegion { name, start }
    }
}

#[derive(Clone, Copy)]
pub enum RegionStart {
    Fixed(u16),
    /// The word at this address holds the start.
    Pointer(u16),
    StackPointer,
    /// The first cell of the displayed screen.
    Screen,
}

/// The ROM routine that a break instruction enters. A program that runs into empty memory ends there.
pub struct BreakHandler {
    pub address: u16,
    /// With the PC at `address`, returns the address of the break instruction, or `None` if the routine was entered in
    /// another way.
    pub find_break_address: fn(&dyn Machine) -> Option<u16>,
}
