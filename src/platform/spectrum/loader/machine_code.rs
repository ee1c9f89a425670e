//! The self-starting tape of an assembly program: a BASIC loader, then a block of bytes for each part of the memory.
//! The loader of a listing's linked code ends by loading that listing.

use std::ops::Range;
use std::path::Path;

use crate::asm::{self, Assembly, ContentKind, LoadBlock, NoFiles};
use crate::basic::interpreter::InterpreterEvent;
use crate::basic::{Line, Listing, TokenizedProgram};
use crate::common::{Diagnostic, FileSpan, Model};
use crate::formats::tape::{Tape, TapeHeader};
use crate::machine::Machine;
use crate::platform::spectrum::hardware::{Spectrum, SpectrumConfig};
use crate::project::{Program, ProjectError, run_to_next_event};

const RAM_START: u16 = 0x4000;
const BANKED_START: u16 = 0xC000;
/// The start of the system variables, which on a 128K include the printer buffer.
const SYSTEM_START_48: u32 = 23552;
const SYSTEM_START_128: u32 = 23296;
const BASIC_START: u32 = 23755;
/// What LOAD needs between the loader and RAMTOP, for its work space and its stack.
const WORK_SPACE_SIZE: u32 = 170;
const DEFAULT_RAMTOP: u16 = 65367;
/// The address of the text of a REM that starts the first line.
const REM_TEXT_ADDRESS: u32 = BASIC_START + 5;
const REM_TOKEN: u8 = 0xEA;
/// The low byte of the screen channel's output routine. `POKE` it to a RET, and LOAD prints no names.
const SCREEN_OUTPUT: u16 = 23739;
const BANKM: u16 = 23388;
const PAGING_PORT: u16 = 0x7FFD;
const AY_SELECT_PORT: u16 = 0xFFFD;
const LD_BC_OPCODE: u8 = 0x01;
const VECTORED_INTERRUPT_MODE: u16 = 2;
/// The timeout from the loader's first statement to the first instruction, in emulated seconds.
const START_TIMEOUT_SECONDS: u64 = 20;

#[derive(Debug, thiserror::Error)]
enum MachineCodeError {
    #[error("the code at ${0:04X} is in the ROM, where it cannot be loaded; start the source with `org 32768`")]
    InRom(u16),
    #[error("the program uses bank {0}, which only the ZX Spectrum 128K has")]
    BanksUnavailable(u8),
    #[error("the blocks at ${0:04X} and ${1:04X} both overwrite BASIC's memory, and only one can")]
    SystemAreaOverwrittenTwice(u16, u16),
    #[error("the code at ${0:04X} overwrites memory that BASIC needs; give it a higher origin, such as 60000")]
    OverwritesBasic(u16),
    #[error("the program's loader did not reach its start address, ${0:04X}")]
    NotStarted(u16),
}

impl From<MachineCodeError> for ProjectError {
    fn from(error: MachineCodeError) -> ProjectError {
        ProjectError::Loader(Box::new(error))
    }
}

/// A program needs a 128K if its `device` has banks, or if it loads BC with the port for paging or for the AY.
pub(super) fn select_model(assembly: &Assembly) -> Model {
    let mut instructions = assembly.source_map.iter().filter(|entry| entry.kind == ContentKind::Code);
    let uses_128k_port = instructions.any(|entry| match *assembly.entry_bytes(entry) {
        [LD_BC_OPCODE, low, high] => matches!(u16::from_le_bytes([low, high]), PAGING_PORT | AY_SELECT_PORT),
        _ => false,
    });
    if uses_128k_port || assembly.entry_bank.is_some() { Model::Spectrum128 } else { Model::Spectrum48 }
}

pub(super) fn check_assembly(assembly: &Assembly) -> Option<Diagnostic> {
    let block = assembly.blocks.iter().find(|block| !block.is_virtual && block.start < RAM_START.into())?;
    let FileSpan { file, span } = assembly.resolve_span(block.span);
    Some(Diagnostic {
        file,
        ..Diagnostic::warning("memory", span, MachineCodeError::InRom(block.start as u16).to_string())
    })
}

pub(super) fn has_interrupt_handler(machine: &dyn Machine) -> bool {
    machine.read_register("im") == Some(VECTORED_INTERRUPT_MODE)
}

/// What a tape loads, in that order.
struct LoadPlan {
    blocks: Vec<LoadBlock>,
    /// A last block that overwrites BASIC, so that machine code must load it.
    system_block: Option<LoadBlock>,
    /// `None` if a listing follows.
    entry_address: Option<u16>,
    entry_bank: u8,
}

pub(super) fn list_load_blocks(assembly: &Assembly) -> Vec<LoadBlock> {
    let main = assembly.prg.split_first_chunk().map(|(&address, bytes)| LoadBlock {
        bank: None,
        address: u16::from_le_bytes(address),
        bytes: bytes.to_vec(),
    });
    assembly.extra_blocks.iter().cloned().chain(main).collect()
}

impl LoadPlan {
    fn new(program: &Program) -> Result<LoadPlan, MachineCodeError> {
        let (main, model) = (program.assembly(), program.model());
        let mut plan = LoadPlan {
            entry_address: main.map(|assembly| assembly.entry_address.unwrap_or_default()),
            entry_bank: main.and_then(|assembly| assembly.entry_bank).unwrap_or(0),
            blocks: program.iter_assembly_units().flat_map(|unit| list_load_blocks(unit.assembly)).collect(),
            system_block: None,
        };
        if let Some(block) = plan.blocks.iter().find(|block| block.address < RAM_START) {
            return Err(MachineCodeError::InRom(block.address));
        }
        let has_banks = SpectrumConfig::of(model).has_paging();
        if let Some(bank) = plan.blocks.iter().find_map(|block| block.bank).filter(|_| !has_banks) {
            return Err(MachineCodeError::BanksUnavailable(bank));
        }
        let system_start = if has_banks { SYSTEM_START_128 } else { SYSTEM_START_48 };
        let basic_start = u32::from(model.dialect().program_format().default_address);
        let system_area = system_start..basic_start + plan.create_loader(model).bytes.len() as u32 + WORK_SPACE_SIZE;
        plan.blocks = plan.blocks.into_iter().flat_map(|block| remove_gap(block, &system_area)).collect();
        let overwrites_system = |block: &mut LoadBlock| {
            block.addresses().start < system_area.end && system_area.start < block.addresses().end
        };
        let mut system_blocks: Vec<LoadBlock> = plan.blocks.extract_if(.., overwrites_system).collect();
        if let [first, second, ..] = &system_blocks[..] {
            return Err(MachineCodeError::SystemAreaOverwrittenTwice(first.address, second.address));
        }
        plan.system_block = system_blocks.pop();
        match &plan.system_block {
            // The 2068 has no LD-BYTES in its home ROM.
            Some(block) if main.is_none() || model == Model::Ts2068 => {
                Err(MachineCodeError::OverwritesBasic(block.address))
            }
            _ => Ok(plan),
        }
    }

    /// The stack is below every block above BASIC, and outside the memory that paging replaces.
    fn compute_ramtop(&self) -> u16 {
        let starts =
            self.blocks.iter().filter(|block| u32::from(block.address) > BASIC_START).map(|block| block.address);
        let uses_paging = self.entry_bank != 0 || self.blocks.iter().any(|block| block.bank.is_some());
        starts.chain(uses_paging.then_some(BANKED_START)).min().map_or(DEFAULT_RAMTOP, |start| start - 1)
    }

    fn create_loader(&self, model: Model) -> TokenizedProgram {
        let format_poke = |address: u16, value: u8| format!("POKE VAL \"{address}\",VAL \"{value}\"");
        let mut statements = vec![format!("CLEAR VAL \"{}\"", self.compute_ramtop()), format_poke(SCREEN_OUTPUT, 111)];
        let mut current_bank = 0;
        let mut select_bank = |statements: &mut Vec<String>, bank: u8| {
            if std::mem::replace(&mut current_bank, bank) != bank {
                // Bit 4 keeps the BASIC ROM paged in.
                let paging = 16 + bank;
                statements.extend([format_poke(BANKM, paging), format!("OUT VAL \"{PAGING_PORT}\",VAL \"{paging}\"")]);
            }
        };
        for block in &self.blocks {
            select_bank(&mut statements, block.bank.unwrap_or(0));
            statements.push("LOAD \"\"CODE".to_owned());
        }
        select_bank(&mut statements, self.entry_bank);
        let start_address =
            if self.system_block.is_some() { Some(REM_TEXT_ADDRESS) } else { self.entry_address.map(u32::from) };
        let start = start_address.map_or("LOAD \"\"".to_owned(), |address| format!("RANDOMIZE USR VAL \"{address}\""));
        statements.extend([format_poke(SCREEN_OUTPUT, 244), start]);
        let mut loader = Listing::new(&format!("10 {}", statements.join(": ")), model).program;
        if let Some(block) = &self.system_block {
            let text = [&[REM_TOKEN], &self.assemble_block_loader(block)[..], b"\r"].concat();
            loader.bytes.splice(..0, [&[0, 1], &(text.len() as u16).to_le_bytes()[..], &text].concat());
        }
        loader
    }

    /// Returns code that skips a header, and has LD-BYTES load `block` and return to the start address.
    fn assemble_block_loader(&self, block: &LoadBlock) -> Vec<u8> {
        let (start, length, entry_address) = (block.address, block.bytes.len(), self.entry_address.unwrap_or_default());
        let ramtop = u32::from(self.compute_ramtop());
        let overwrites_stack = block.addresses().start <= ramtop && ramtop < block.addresses().end + WORK_SPACE_SIZE;
        let move_stack = if overwrites_stack { format!("ld sp,{start}") } else { String::new() };
        let source = format!(
            " {move_stack}\n ld ix,0\n ld de,17\n xor a\n scf\n call $0556\n ld hl,{entry_address}\n push hl\n \
             ld ix,{start}\n ld de,{length}\n ld a,255\n scf\n jp $0556\n"
        );
        asm::assemble_z80(&source, Path::new(""), &NoFiles).output_file().to_vec()
    }
}

/// Splits `block` around `area`, if it spans that with nothing but the zeros between two `org`s.
fn remove_gap(block: LoadBlock, area: &Range<u32>) -> Vec<LoadBlock> {
    let Range { start, end } = block.addresses();
    if start >= area.start || end <= area.end {
        return vec![block];
    }
    let (before, rest) = block.bytes.split_at((area.start - start) as usize);
    match rest.iter().position(|&byte| byte != 0).filter(|&offset| offset >= area.len()) {
        Some(offset) => vec![
            LoadBlock { bank: None, address: block.address, bytes: before.to_vec() },
            LoadBlock { bank: None, address: (area.start as usize + offset) as u16, bytes: rest[offset..].to_vec() },
        ],
        None => vec![block],
    }
}

/// Whether a listing has linked code that it does not load itself. One that was read from an image keeps that layout.
pub(super) fn needs_loader(program: &Program) -> bool {
    let loads_code = |line: &Line| {
        let mut statements = line.tokens.split(|token| matches!(token.lexeme(), ":" | "THEN"));
        statements
            .any(|tokens| ["LOAD", "CODE"].iter().all(|keyword| tokens.iter().any(|token| token.lexeme() == *keyword)))
    };
    program.iter_linked_units().next().is_some()
        && program.image().is_none()
        && program.built_listing().is_some_and(|listing| !listing.lines.iter().any(loads_code))
}

/// Runs `spectrum`, which is at the first statement of the loader of linked code, to the listing's first statement.
pub(super) fn run_to_listing(
    spectrum: &mut Spectrum,
    program: &Program,
) -> Result<Option<InterpreterEvent>, ProjectError> {
    let loader = LoadPlan::new(program)?.create_loader(program.model());
    let tokens = program.model().dialect().scan(&loader.bytes, 4..loader.bytes.len() - 1);
    for _ in tokens.iter().filter(|token| token.lexeme() == ":") {
        if let event @ Some(InterpreterEvent::Terminated(_)) = run_to_next_event(spectrum) {
            return Ok(event);
        }
    }
    spectrum.run_to_tape_loader();
    spectrum.load_header_and_clear_screen();
    Ok(run_to_next_event(spectrum))
}

/// Appends the loader and the bytes of the machine code of `program`.
pub(super) fn append_files(tape: &mut Tape, program: &Program) -> Result<(), ProjectError> {
    let (plan, name) = (LoadPlan::new(program)?, program.name());
    let loader = plan.create_loader(program.model()).bytes;
    tape.push_file(TapeHeader::program(&name, Some(10), loader.len() as u16), &loader)?;
    for block in plan.blocks.iter().chain(&plan.system_block) {
        tape.push_file(TapeHeader::code(&name, block.address), &block.bytes)?;
    }
    Ok(())
}

/// Runs `spectrum`, which has started the loader of the assembly `program`, to the program's first instruction.
pub(super) fn run_to_entry(spectrum: &mut Spectrum, program: &Program) -> Result<(), ProjectError> {
    let LoadPlan { blocks, system_block, entry_address, .. } = LoadPlan::new(program)?;
    let entry_address = entry_address.unwrap_or_default();
    // The loader's own code can be at the start address, so the files must have been read too. Each is two blocks.
    let file_count = blocks.len() + usize::from(system_block.is_some());
    let max_unread_count = spectrum.unread_tape_blocks().len().saturating_sub(2 * file_count);
    let mut instrumentation = spectrum.create_instrumentation();
    instrumentation.set_trap(entry_address, true);
    let deadline = spectrum.cycle() + START_TIMEOUT_SECONDS * spectrum.model().cycles_per_second();
    while spectrum.run(deadline, &mut instrumentation) {
        if spectrum.pc() == entry_address && spectrum.unread_tape_blocks().len() <= max_unread_count {
            return Ok(());
        }
    }
    Err(MachineCodeError::NotStarted(entry_address).into())
}
