//! The layout of a machine's memory, and the mapping that the paging ports select.

use std::ops::Range;

use super::BANK_SIZE;
use super::config::Chipset;

/// The 2068 pages in units of 8K, and the other models in pairs of them.
pub const PAGE_SIZE: usize = 0x2000;
const PAGE_COUNT: usize = 8;
/// Memory holds the first ROM, eight RAM banks, and up to three more ROMs.
pub const RAM_128_END: usize = 9 * BANK_SIZE;
pub const PAGED_MEMORY_SIZE: usize = RAM_128_END + 3 * BANK_SIZE;
/// A page of $FF, which the 2068 reads from its empty cartridge dock.
pub const EMPTY_DOCK_OFFSET: usize = rom_offset(2);
/// The position of each RAM bank in memory, in units of `BANK_SIZE`. Banks 5, 2 and 0 are at their 48K addresses.
const BANK_SLOTS: [usize; 8] = [3, 4, 2, 5, 6, 1, 7, 8];
/// The banks that bits 1 and 2 of port $1FFD select in all-RAM mode.
const ALL_RAM_BANKS: [[usize; 4]; 4] = [[0, 1, 2, 3], [4, 5, 6, 7], [4, 5, 6, 3], [4, 7, 6, 3]];

/// Bits of port $7FFD.
pub const SHADOW_SCREEN: u8 = 0x08;
pub const ROM_LOW_BIT: u8 = 0x10;
pub const PAGING_LOCK: u8 = 0x20;
/// Bits of port $1FFD.
pub const ALL_RAM: u8 = 0x01;
pub const ROM_HIGH_BIT: u8 = 0x04;
pub const DISK_MOTOR: u8 = 0x08;
/// Bits of port $FF.
pub const INTERRUPT_DISABLED: u8 = 0x40;
pub const EXTENSION_ROM: u8 = 0x80;

pub const fn bank_offset(bank: usize) -> usize {
    BANK_SLOTS[bank] * BANK_SIZE
}

pub const fn rom_offset(rom: usize) -> usize {
    if rom == 0 { 0 } else { RAM_128_END + (rom - 1) * BANK_SIZE }
}

/// The last value written to each port. It is 0 on a model without that port.
#[derive(Clone, Copy, Default, Hash, PartialEq, Eq)]
pub struct PagingPorts {
    pub port_7ffd: u8,
    pub port_1ffd: u8,
    /// Each bit replaces one page with the dock or the extension ROM.
    pub port_f4: u8,
    /// Also holds the screen mode.
    pub port_ff: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PageContent {
    Rom(usize),
    Ram(usize),
    ExtensionRom,
    Dock,
}

impl PagingPorts {
    /// Clears the ports that `chipset` lacks.
    pub fn restrict_to(self, chipset: Chipset) -> PagingPorts {
        let PagingPorts { port_7ffd, port_1ffd, port_f4, port_ff } = self;
        match chipset {
            Chipset::Ula48 => PagingPorts::default(),
            Chipset::Ula128 => PagingPorts { port_7ffd, ..PagingPorts::default() },
            Chipset::GateArray => PagingPorts { port_7ffd, port_1ffd, ..PagingPorts::default() },
            Chipset::Scld => PagingPorts { port_f4, port_ff, ..PagingPorts::default() },
        }
    }

    #[inline(always)]
    pub fn find_content(self, address: u16) -> PageContent {
        let slot = usize::from(address) / BANK_SIZE;
        if self.port_f4 >> (usize::from(address) / PAGE_SIZE) & 1 != 0 {
            if self.port_ff & EXTENSION_ROM != 0 { PageContent::ExtensionRom } else { PageContent::Dock }
        } else if self.port_1ffd & ALL_RAM != 0 {
            PageContent::Ram(ALL_RAM_BANKS[usize::from(self.port_1ffd >> 1 & 3)][slot])
        } else if slot == 0 {
            PageContent::Rom(usize::from(self.port_1ffd >> 1 & 2 | self.port_7ffd >> 4 & 1))
        } else {
            PageContent::Ram([5, 2, usize::from(self.port_7ffd & 7)][slot - 1])
        }
    }
}

/// The mapping and contention of each page of the address space.
#[derive(Clone, Copy, Default, Hash)]
pub struct PageMap {
    /// An address XORed with its page's mask gives its offset in memory.
    xor_masks: [u32; PAGE_COUNT],
    is_contended: [bool; PAGE_COUNT],
    /// The gate array delays only memory accesses, not internal or I/O cycles.
    is_contended_without_access: [bool; PAGE_COUNT],
    is_writable: [bool; PAGE_COUNT],
}

impl PageMap {
    pub fn new(chipset: Chipset, ports: PagingPorts) -> PageMap {
        let mut map = PageMap::default();
        map.remap(chipset, ports, 0..PAGE_COUNT);
        map
    }

    /// Remaps only the pages that `changed_bits` of port $7FFD affect, since 128 BASIC switches ROMs constantly.
    pub fn apply_port_7ffd(&mut self, chipset: Chipset, ports: PagingPorts, changed_bits: u8) {
        if changed_bits & ROM_LOW_BIT != 0 {
            self.remap(chipset, ports, 0..2);
        }
        if changed_bits & 7 != 0 {
            self.remap(chipset, ports, 6..PAGE_COUNT);
        }
    }

    #[inline(always)]
    fn remap(&mut self, chipset: Chipset, ports: PagingPorts, pages: Range<usize>) {
        for page in pages {
            let address = page * PAGE_SIZE;
            let content = ports.find_content(address as u16);
            let offset = match content {
                PageContent::Rom(rom) => rom_offset(rom) + address % BANK_SIZE,
                PageContent::Ram(bank) => bank_offset(bank) + address % BANK_SIZE,
                PageContent::ExtensionRom => rom_offset(1),
                PageContent::Dock => EMPTY_DOCK_OFFSET,
            };
            self.xor_masks[page] = (offset ^ address) as u32;
            self.is_contended[page] = match (chipset, content) {
                (Chipset::GateArray, PageContent::Ram(bank)) => bank >= 4,
                (_, PageContent::Ram(bank)) => bank % 2 == 1,
                _ => address / BANK_SIZE == 1,
            };
            self.is_contended_without_access[page] = self.is_contended[page] && chipset != Chipset::GateArray;
            self.is_writable[page] = matches!(content, PageContent::Ram(_));
        }
    }

    #[inline(always)]
    pub fn offset(&self, address: u16) -> usize {
        (u32::from(address) ^ self.xor_masks[usize::from(address) / PAGE_SIZE]) as usize
    }

    #[inline(always)]
    pub fn is_contended(&self, address: u16) -> bool {
        self.is_contended[usize::from(address) / PAGE_SIZE]
    }

    #[inline(always)]
    pub fn is_contended_without_access(&self, address: u16) -> bool {
        self.is_contended_without_access[usize::from(address) / PAGE_SIZE]
    }

    #[inline(always)]
    pub fn is_writable(&self, address: u16) -> bool {
        self.is_writable[usize::from(address) / PAGE_SIZE]
    }
}
