//! Generates the ROM images and the web player, which are embedded in the binary.

#[path = "build/firmware.rs"]
mod firmware;
#[path = "build/player.rs"]
mod player;
#[path = "build/spectrum_roms.rs"]
mod spectrum_roms;
#[path = "build/windows.rs"]
mod windows;

// The product's own assembler builds the firmware, which needs only a part of it.
#[allow(dead_code, unused_imports)]
#[path = "src/asm/mod.rs"]
mod asm;
#[allow(dead_code)]
#[path = "src/common/diagnostic.rs"]
mod common;
#[path = "src/host/imports.rs"]
mod imports;
#[allow(dead_code)]
#[path = "src/cpu"]
mod cpu {
    mod instruction;
    pub use instruction::*;
    pub mod z80 {
        mod cycle_counts;
        mod disassemble;
        pub use cycle_counts::count_cycles;
        pub use disassemble::{disassemble, format_template};
    }
    pub mod mos6510 {
        pub mod opcodes;
    }
}

use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=build");
    let output_directory = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    spectrum_roms::write_roms(&output_directory);
    firmware::write_roms(&output_directory);
    player::write_player(&output_directory);
    windows::configure_linker(&output_directory);
}
