//! The adapter for Sinclair BASIC. The 48K ROM and the 128K's editor ROM each have a statement loop.

mod calls;
mod direct;
mod effects;
mod variables;

pub(super) use direct::start_direct_command;

use std::ops::Range;
use std::sync::OnceLock;

use crate::basic::interpreter::{
    ArrayLayout, BasicValue, CommandOutcome, InputSource, InterpreterAdapter, InterpreterError, InterpreterEvent,
    IoEffect, ProgramOutput, StackFrame, StatementLocation, Termination, VariableSlot, read_register,
};
use crate::common::Model;
use crate::machine::{Instrumentation, Machine};
use crate::platform::spectrum::hardware::{FLAGS_128_MODE, ROM_48, Spectrum, SpectrumConfig};
use crate::platform::spectrum::rom_layout::{EditorLayout, RomLayout, StatementLoop};
use crate::platform::spectrum::system_variables::{DATADD, ERR_NR, FLAGS, FRAMES, PPC, PROG, SEED, SUBPPC};

/// The line number of a direct command.
const DIRECT_LINE: u16 = 0xFFFE;
/// In FLAGS; clear while a line's syntax is checked.
const RUNNING: u8 = 0x80;
/// In FLAGS; set when LAST_K holds a new key.
const KEY_WAITING: u8 = 0x20;

/// The number of the first report of 128 BASIC. The first 15 of these have a letter.
const FIRST_EDITOR_REPORT: u8 = 29;
/// OK, STOP, the two BREAKs and STOP in INPUT.
const NON_ERROR_REPORTS: [u8; 5] = [0, 9, 13, 17, 21];
/// GET-CHAR and NEXT-CHAR.
const CHARACTER_READS: [u16; 2] = [0x0018, 0x0020];

fn is_basic_rom_paged(machine: &dyn Machine) -> bool {
    machine.downcast::<Spectrum>().is_some_and(Spectrum::is_basic_rom_paged)
}

fn find_paged_rom(machine: &dyn Machine) -> Option<usize> {
    machine.downcast::<Spectrum>()?.find_paged_rom()
}

/// Returns `None` unless the ROM with the statement loop of 128 BASIC is paged in.
fn find_paged_editor(machine: &dyn Machine) -> Option<&'static EditorLayout> {
    RomLayout::of(machine.model())
        .editor
        .as_ref()
        .filter(|editor| find_paged_rom(machine) == Some(editor.interpreter_rom))
}

fn select_statement_loop(machine: &dyn Machine) -> &'static StatementLoop {
    find_paged_editor(machine).map_or(&RomLayout::of(machine.model()).statement_loop, |editor| &editor.statement_loop)
}

fn report(machine: &dyn Machine) -> Termination {
    let number = machine.peek(ERR_NR).wrapping_add(1);
    let nth_message = |bytes: &[u8], skipped: u8| -> String {
        let message = bytes.split_inclusive(|byte| byte & 0x80 != 0).nth(skipped.into()).unwrap_or_default();
        message.iter().map(|byte| char::from(byte & 0x7F)).collect()
    };
    let (first_message, message_count) = RomLayout::of(machine.model()).messages;
    let editor_index = number.wrapping_sub(FIRST_EDITOR_REPORT);
    let (code, message) = match find_paged_editor(machine).map(|editor| editor.message_table) {
        _ if number < message_count => {
            let config = SpectrumConfig::of(machine.model());
            let rom = if config.has_paging() { ROM_48 } else { config.get_rom(0) };
            let code = char::from_digit(number.into(), 36).map(|code| code.to_ascii_uppercase());
            (code, nth_message(&rom[first_message..], number))
        }
        Some((table, count)) if editor_index < count => {
            let address = machine.peek_word(table + 2 * u16::from(editor_index));
            ((b'a'..=b'o').nth(editor_index.into()).map(char::from), nth_message(&machine.peek_bytes(address, 32), 0))
        }
        _ => (Some('?'), format!("Report {number}")),
    };
    let location = StatementLocation::new(machine.peek_word(PPC), machine.peek(SUBPPC).into());
    Termination { is_error: !NON_ERROR_REPORTS.contains(&number), code, message, location }
}

/// The addresses that a debugger traps.
struct TrapAddresses {
    events: Vec<u16>,
    safepoints: Vec<u16>,
    effects: Vec<u16>,
}

impl TrapAddresses {
    fn new(model: Model) -> TrapAddresses {
        let RomLayout { statement_loop, new_done, key_wait_loops, effects, editor, .. } = RomLayout::of(model);
        let mut events = vec![statement_loop.statement, statement_loop.report, *new_done];
        let mut safepoints = [CHARACTER_READS, [effects.pause_wait, *key_wait_loops[0].start()]].concat();
        if let Some(EditorLayout { statement_loop, key_wait_loop, .. }) = editor {
            events.extend([statement_loop.statement, statement_loop.report]);
            safepoints.push(*key_wait_loop.start());
        }
        TrapAddresses { events, safepoints, effects: effects::list_traps(effects) }
    }
}

/// The field selects the addresses to trap. Every other method follows the model of its `machine`.
pub struct SinclairAdapter(pub Model);

impl SinclairAdapter {
    fn get_traps(&self) -> &'static TrapAddresses {
        static TRAPS: [OnceLock<TrapAddresses>; Model::ALL.len()] = [const { OnceLock::new() }; _];
        TRAPS[self.0 as usize].get_or_init(|| TrapAddresses::new(self.0))
    }
}

impl InterpreterAdapter for SinclairAdapter {
    fn event_addresses(&self) -> &'static [u16] {
        &self.get_traps().events
    }

    fn detect_event(&self, machine: &dyn Machine, last: Option<StatementLocation>) -> Option<InterpreterEvent> {
        let (layout, pc, is_basic_rom) = (RomLayout::of(machine.model()), machine.pc(), is_basic_rom_paged(machine));
        let statement_loop =
            if is_basic_rom { &layout.statement_loop } else { &find_paged_editor(machine)?.statement_loop };
        if pc == statement_loop.statement {
            let location = StatementLocation::new(machine.peek_word(PPC), usize::from(machine.peek(SUBPPC)) + 1);
            (machine.peek(FLAGS) & RUNNING != 0 && location.line < 0x4000)
                .then_some(InterpreterEvent::Statement(location))
        } else if pc == layout.new_done && is_basic_rom {
            Some(InterpreterEvent::Terminated(Termination {
                is_error: false,
                code: None,
                message: "NEW".to_owned(),
                location: last?,
            }))
        } else {
            (pc == statement_loop.report).then(|| InterpreterEvent::Terminated(report(machine)))
        }
    }

    fn is_waiting_for_key(&self, machine: &dyn Machine) -> bool {
        let (layout, pc) = (RomLayout::of(machine.model()), machine.pc());
        let is_in_wait_loop = if !is_basic_rom_paged(machine) {
            find_paged_rom(machine) == Some(0)
                && layout.editor.as_ref().is_some_and(|editor| editor.key_wait_loop.contains(&pc))
        } else if pc == layout.effects.pause_wait {
            // PAUSE counts down in BC, which stays at 0 for PAUSE 0.
            read_register(machine, "bc") == 0
        } else {
            layout.key_wait_loops.iter().any(|addresses| addresses.contains(&pc))
        };
        is_in_wait_loop && machine.peek(FLAGS) & KEY_WAITING == 0
    }

    fn is_firmware(&self, machine: &dyn Machine, address: u16) -> bool {
        let is_rom_swap_routine = match address {
            0x5B00..0x5B58 => SpectrumConfig::of(machine.model()).has_paging(),
            0x6200..0x6840 => machine.model() == Model::Ts2068,
            _ => false,
        };
        machine.is_rom(address) || is_rom_swap_routine
    }

    fn safepoint_addresses(&self) -> &'static [u16] {
        &self.get_traps().safepoints
    }

    fn find_slots(&self, machine: &dyn Machine, key: Option<&str>) -> Vec<(String, VariableSlot)> {
        variables::find_slots(machine, key)
    }

    fn read_stack_frames(&self, machine: &dyn Machine, _: u16) -> Vec<StackFrame> {
        let calls = calls::read_call_stack(machine).into_iter().map(|from| StackFrame::Call { from });
        variables::find_active_loops(machine).into_iter().rev().chain(calls).collect()
    }

    fn data_pointer(&self, machine: &dyn Machine) -> u16 {
        machine.peek_word(DATADD)
    }

    fn program_start(&self, machine: &dyn Machine) -> u16 {
        machine.peek_word(PROG)
    }

    fn evaluate(
        &self,
        machine: &mut dyn Machine,
        instrumentation: &mut Instrumentation,
        code: &[u8],
    ) -> Result<BasicValue, InterpreterError> {
        direct::evaluate(machine, instrumentation, code)
    }

    fn execute(
        &self,
        machine: &mut dyn Machine,
        instrumentation: &mut Instrumentation,
        code: &[u8],
    ) -> Result<CommandOutcome, InterpreterError> {
        direct::execute(machine, instrumentation, code)
    }

    fn jump(&self, machine: &mut dyn Machine, location: StatementLocation, _: usize) {
        direct::jump(machine, location);
    }

    fn replace_program(
        &self,
        machine: &mut dyn Machine,
        lines: &[u8],
        map_offset: &dyn Fn(usize) -> usize,
    ) -> Result<(), InterpreterError> {
        direct::replace_program(machine, lines, map_offset)
    }

    fn seed_addresses(&self) -> Range<u16> {
        SEED..SEED + 2
    }

    fn array_layout(&self) -> ArrayLayout {
        ArrayLayout { first_subscript: 1, rounds_subscripts: true, is_row_major: true }
    }

    fn is_system_variable(&self, _key: &str) -> bool {
        false
    }

    fn clock_addresses(&self) -> Range<u16> {
        FRAMES..FRAMES + 3
    }

    fn advance_clock(&self, machine: &mut dyn Machine, ticks: u32) {
        let now = u32::from(machine.peek_word(FRAMES)) | u32::from(machine.peek(FRAMES + 2)) << 16;
        machine.poke_bytes(FRAMES, &now.wrapping_add(ticks).to_le_bytes()[..3]);
    }

    fn effect_addresses(&self) -> &'static [u16] {
        &self.get_traps().effects
    }

    fn detect_effect(&self, machine: &dyn Machine) -> Option<IoEffect> {
        is_basic_rom_paged(machine).then(|| effects::detect_effect(machine))?
    }

    fn describe_incompatibility(&self, machine: &dyn Machine) -> Option<&'static str> {
        let IoEffect::Output(ProgramOutput::Print(code)) = self.detect_effect(machine)? else { return None };
        let is_128_basic =
            SpectrumConfig::of(machine.model()).has_paging() && machine.peek(FLAGS) & FLAGS_128_MODE != 0;
        match code {
            0xA3 if is_128_basic => Some("UDG T is printed as the keyword SPECTRUM"),
            0xA4 if is_128_basic => Some("UDG U is printed as the keyword PLAY"),
            b'|' if machine.model() == Model::Ts2068 => Some("| is printed as the keyword STICK"),
            b'~' if machine.model() == Model::Ts2068 => Some("~ is printed as the keyword FREE"),
            _ => None,
        }
    }

    fn find_pending_input(&self, machine: &dyn Machine) -> Option<InputSource> {
        is_basic_rom_paged(machine).then(|| effects::find_pending_input(machine))?
    }

    fn inject_input(&self, machine: &mut dyn Machine, value: u32) {
        effects::inject_input(machine, value);
    }
}
