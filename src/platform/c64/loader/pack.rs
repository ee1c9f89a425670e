//! The source of a packed C64 program.

use crate::asm::basic_stub::BASIC_START;
use crate::project::{PackedCode, ProjectError};

const DEPACKER: &str = include_str!("depacker.asm");
/// Upper bounds for the depacker with the code that starts the program, and for the code before the data.
const MAX_DEPACKER_LENGTH: usize = 180;
const MAX_PROLOGUE_LENGTH: usize = 48;
/// Below this are the stack and the vectors through which a program starts itself.
const MIN_ADDRESS: u16 = 0x0334;
const BASIC_ROM_START: usize = 0xA000;
const VECTORS_START: usize = 0xFFFA;

/// Unless the code lies clear of the file, the data and the depacker first move up by whole pages.
pub(super) fn format_depacker(code: &PackedCode) -> Result<String, ProjectError> {
    if code.address < MIN_ADDRESS {
        return Err(ProjectError::CannotPack("it starts itself by loading over a vector or the stack"));
    }
    let (start, end) = (usize::from(code.address), usize::from(code.address) + code.length);
    let page_count = (code.data.len() + MAX_DEPACKER_LENGTH).div_ceil(256);
    let file_end = usize::from(BASIC_START) + MAX_PROLOGUE_LENGTH + 256 * page_count;
    let min_address = (end + code.safety_margin).saturating_sub(code.data.len());
    let stays = start >= file_end || end <= usize::from(BASIC_START);
    let top = [BASIC_ROM_START, VECTORS_START].into_iter().find(|top| stays || min_address + 256 * page_count <= *top);
    let top =
        top.filter(|_| file_end <= BASIC_ROM_START).ok_or(ProjectError::CannotPack("there is no room to unpack it"))?;
    // Incrementing the processor port from $37 maps RAM everywhere.
    let hides_roms = end > BASIC_ROM_START || top > BASIC_ROM_START;
    let (hide_roms, show_roms) = if hides_roms { ("sei\ninc 1\n", "dec 1\ncli\n") } else { ("", "") };
    let body = format!(
        "data:\n{}{DEPACKER}{show_roms}{}jmp {}\n",
        code.format_data(),
        format_register_loads(code),
        code.entry.pc()
    );
    let header = format!(".label destination = {start}\nBasicUpstart2(start)\nstart:\n{hide_roms}");
    if stays {
        return Ok(format!("{header}jmp literals\n{body}"));
    }
    let (address, last_page) = (top - 256 * page_count, 256 * (page_count - 1));
    Ok(format!(
        "{header}ldx #{page_count}\nldy #0\n\
         move: dey\nload: lda stored + {last_page},y\nstore: sta {address} + {last_page},y\ntya\nbne move\n\
         dec load + 2\ndec store + 2\ndex\nbne move\njmp literals\n\
         stored:\n.pseudopc {address} {{\n{body}}}\n"
    ))
}

fn format_register_loads(code: &PackedCode) -> String {
    let load = |name: &str| code.find_needed_register(name).map_or_default(|value| format!("ld{name} #{value}\n"));
    let loads = ["a", "x", "y"].map(load).concat();
    let needs = |flags: &[&str]| flags.iter().any(|flag| code.find_needed_register(flag).is_some());
    match (code.entry.read_register("p"), code.entry.read_register("v")) {
        (_, Some(0)) if !needs(&["c", "z", "n"]) => loads + if needs(&["v"]) { "clv\n" } else { "" },
        (status, _) => format!("lda #{}\npha\n{loads}plp\n", status.unwrap_or_default()),
    }
}
