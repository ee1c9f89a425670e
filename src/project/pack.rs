//! Compresses machine code into a program that unpacks and starts it.

use std::borrow::Cow;
use std::fmt::Write;

use super::{BootOptions, Program, ProjectError};
use crate::machine::{BusAccessKind, Machine};

/// The optimal parse takes time in proportion to the length times the window, so longer code gets a short window.
const MAX_OPTIMAL_LENGTH: usize = 8192;
/// A register that is not overwritten within this many instructions counts as read.
const MAX_PROBE_STEP_COUNT: usize = 2000;

/// Machine code that has been compressed in ZX0's first format, whose offsets are not inverted.
pub struct PackedCode<'a> {
    pub address: u16,
    /// The length when unpacked.
    pub length: usize,
    pub data: Vec<u8>,
    /// When unpacking in place, `data` must end at least this many bytes after the code.
    pub safety_margin: usize,
    /// The machine before the first instruction of the program that is not packed.
    pub entry: &'a dyn Machine,
}

impl PackedCode<'_> {
    /// Formats `data` as rows of source.
    pub fn format_data(&self) -> String {
        let directive = self.entry.model().spec().cpu.data_directive;
        self.data.chunks(16).fold(String::new(), |mut text, row| {
            let items: Vec<String> = row.iter().map(u8::to_string).collect();
            _ = writeln!(text, "        {directive} {}", items.join(","));
            text
        })
    }

    /// Returns the value of the register `name` at entry, if the program may read it before overwriting it.
    pub fn find_needed_register(&self, name: &str) -> Option<u16> {
        let value = self.entry.read_register(name)?;
        [0xFFFF, 0x5555, 0x0101]
            .iter()
            .any(|mask| is_change_observable(self.entry, name, value ^ mask))
            .then_some(value)
    }
}

/// Runs `entry` beside a copy whose register `name` is `value`. Returns false if they reach the same state by the same
/// accesses, before any input is read.
fn is_change_observable(entry: &dyn Machine, name: &str, value: u16) -> bool {
    let mut runs = [(); 2].map(|()| (entry.clone_box(), entry.create_instrumentation(), Vec::new()));
    runs[1].0.set_register(name, value);
    for _ in 0..MAX_PROBE_STEP_COUNT {
        if runs[0].0.list_registers() == runs[1].0.list_registers() {
            return false;
        }
        for (machine, instrumentation, accesses) in &mut runs {
            accesses.clear();
            machine.step(instrumentation, accesses);
        }
        let [(original, _, accesses), (changed, _, changed_accesses)] = &runs;
        let reads_input = accesses.iter().any(|access| {
            access.kind == BusAccessKind::PortIn || access.kind == BusAccessKind::Read && original.is_io(access.address)
        });
        if reads_input || original.pc() != changed.pc() || accesses != changed_accesses {
            break;
        }
    }
    true
}

impl Program {
    /// Returns the self-extracting form of a machine-code program, as a program with generated source.
    pub fn pack(&self) -> Result<Program, ProjectError> {
        self.ensure_built()?;
        let assembly = self.assembly().ok_or(ProjectError::CannotPack("only machine code can be packed"))?;
        let (&address, bytes) = assembly.prg.split_first_chunk().ok_or(ProjectError::CannotPack("it is empty"))?;
        if !assembly.extra_blocks.is_empty() || assembly.entry_bank.is_some_and(|bank| bank != 0) {
            return Err(ProjectError::CannotPack("it has several blocks or banks"));
        }
        let entry = self.boot_from_start(&BootOptions::default())?;
        let result =
            zx0::Compressor::new().classic_mode(true).quick_mode(bytes.len() > MAX_OPTIMAL_LENGTH).compress(bytes);
        let code = PackedCode {
            address: u16::from_le_bytes(address),
            length: bytes.len(),
            data: result.output,
            safety_margin: result.delta,
            entry: &*entry,
        };
        let depacker = self.model.spec().loader.format_depacker(&code)?;
        let mut settings = self.read_settings();
        (settings.model, settings.is_packed) = (Some(self.model), false);
        let packed = self.with_text(format!("{}\n{depacker}", settings.format_line(self.comment_prefix())));
        packed.ensure_built()?;
        Ok(packed)
    }

    /// The program that images and the budget use: the packed form if the settings line asks for it.
    pub fn to_release(&self) -> Result<Cow<'_, Program>, ProjectError> {
        Ok(if self.read_settings().is_packed { Cow::Owned(self.pack()?) } else { Cow::Borrowed(self) })
    }

    /// The size of machine code as a competition counts it.
    pub fn measure_code(&self) -> Result<usize, ProjectError> {
        Ok(self.to_release()?.assembly().map_or(0, |assembly| assembly.output_file().len()))
    }
}
