//! The source of a packed Spectrum program.

use crate::project::{PackedCode, ProjectError};

const DEPACKER: &str = include_str!("depacker.asm");
/// An upper bound for the depacker with the code that starts the program.
const MAX_DEPACKER_LENGTH: usize = 100;
/// The code that moves the data up.
const MOVER_LENGTH: usize = 14;
/// Leaves room for the BASIC loader and its stack.
const MIN_ADDRESS: usize = 24200;
/// The user-defined graphics start here.
const FREE_MEMORY_END: usize = 65368;
const MEMORY_END: usize = 65536;

/// The packed block lies just below the code if there is room. Otherwise it loads in place of the code, and first moves
/// itself to the top of memory.
pub(super) fn format_depacker(code: &PackedCode) -> Result<String, ProjectError> {
    let (start, packed_length) = (usize::from(code.address), code.data.len() + MAX_DEPACKER_LENGTH);
    let depacker = format!(
        "unpack: ld hl,data\n ld de,{start}\n{DEPACKER}{} jp {}\n",
        format_register_loads(code),
        code.entry.pc()
    );
    let data = format!("data:\n{}", code.format_data());
    if start >= MIN_ADDRESS + packed_length {
        return Ok(format!(" org {}\n{depacker}{data}", start - packed_length));
    }
    let min_address = (start + code.length + code.safety_margin).saturating_sub(code.data.len());
    let load_address = start.max(MIN_ADDRESS);
    let addresses = [FREE_MEMORY_END, MEMORY_END].into_iter().filter_map(|top| top.checked_sub(packed_length));
    let address = addresses.into_iter().find(|&address| address >= min_address.max(load_address + MOVER_LENGTH));
    let address = address.ok_or(ProjectError::CannotPack("there is no room to unpack it"))?;
    Ok(format!(
        " org {load_address}\n ld hl,stored+last-data\n ld de,last\n ld bc,last+1-data\n lddr\n jp unpack\n\
         stored:\n disp {address}\n{data}{depacker}last equ $-1\n ent\n"
    ))
}

fn format_register_loads(code: &PackedCode) -> String {
    let load = |name: &str| match code.find_needed_register(name) {
        Some(value) if name == "af" => format!(" ld hl,{value}\n push hl\n pop af\n"),
        Some(value) => format!(" ld {name},{value}\n"),
        None => String::new(),
    };
    ["af", "bc", "de", "hl"].map(load).concat()
}
