//! Runs one program from output to output.

use rustc_hash::FxHashSet;

use crate::basic::interpreter::{IoEffect, ProgramOutput, StatementLocation};
use crate::debug::AutoPlayer;
use crate::debug::DebugError;
use crate::debug::trace::{TraceEvent, TracedMachine};
use crate::machine::Cycle;
use crate::project::{BootOptions, Program};

/// One run of a program on generated input.
pub(super) struct Game<'a> {
    program: &'a Program,
    pub traced: TracedMachine,
    /// The statements that have started.
    pub reached: FxHashSet<StatementLocation>,
    player: AutoPlayer<'a>,
    started: Cycle,
    until: Cycle,
}

impl<'a> Game<'a> {
    pub fn new(
        program: &'a Program,
        start: &BootOptions,
        player: AutoPlayer<'a>,
        seconds: u64,
    ) -> Result<Game<'a>, DebugError> {
        let mut traced = TracedMachine::new(program.boot_from_start(start).map_err(DebugError::invalid)?);
        traced.trap_effects();
        let reached = traced.state.location().into_iter().collect();
        let started = traced.cycle();
        let until = started + seconds * program.model().cycles_per_second();
        Ok(Game { program, traced, reached, player, started, until })
    }

    pub fn elapsed(&self) -> Cycle {
        self.traced.cycle() - self.started
    }

    /// Returns `None` once the program has ended or timed out.
    pub fn run_to_next_output(&mut self) -> Option<ProgramOutput> {
        let Game { program, traced, reached, player, until, .. } = self;
        while traced.state.termination.is_none() {
            if traced.run_to_event(*until)? != TraceEvent::Trap {
                reached.extend(traced.state.location());
                continue;
            }
            if let Some(source) = traced.find_pending_read() {
                player.answer_read(source, traced, program);
            } else if let Some(IoEffect::Output(output)) = traced.read_effect() {
                // The C64's STOP prints its line's number before it reports.
                let statement = traced.state.location().and_then(|location| program.basic().find_statement(location));
                let is_stopping = statement.is_some_and(|statement| statement.keyword == "STOP");
                // Shrinking replaces a disabled POKE by one without effect.
                let memory_map = program.model().dialect().memory_map();
                let is_no_op = matches!(output, ProgramOutput::Poke { address: 0, value }
                    if memory_map.address_zero_value == Some(value));
                // The effect of such a code is compared at the next character.
                let is_state_change =
                    matches!(output, ProgramOutput::Print(code) if memory_map.print_state_codes.contains(&code));
                if !is_stopping && !is_no_op && !is_state_change {
                    return Some(output);
                }
            }
        }
        None
    }

    /// The position and the attributes with which the current character is printed.
    pub fn read_print_state(&self) -> impl Iterator<Item = u8> {
        let ranges = self.program.model().dialect().memory_map().print_state;
        ranges.iter().cloned().flatten().map(|address| self.traced.machine.peek(address))
    }

    /// `None` while the program runs. Its last line, STOP and END all give an empty message.
    pub fn get_termination(&self) -> Option<String> {
        match &self.traced.state.termination {
            Some((report, _)) => Some(if report.is_error { report.message.clone() } else { String::new() }),
            None => self.traced.machine.describe_fault(),
        }
    }

    /// The error or crash that has ended the run, with its location.
    pub fn describe_error(&self) -> Option<String> {
        match &self.traced.state.termination {
            Some((report, _)) => {
                report.is_error.then(|| self.program.basic().to_source_termination(report).to_string())
            }
            None => self.traced.machine.describe_fault(),
        }
    }

    pub fn describe_output(&self, output: Option<ProgramOutput>) -> String {
        let location = self.traced.state.location().map_or(String::new(), |location| {
            format!(" at {}", self.program.debug_info().to_source_location(location))
        });
        let action = match (output, self.get_termination().as_deref()) {
            (Some(ProgramOutput::Print(character)), _) => {
                format!("prints \"{}\"", self.program.basic().escape_string(&[character]))
            }
            (Some(ProgramOutput::Poke { address, value }), _) => format!("pokes {value} into {address}"),
            (Some(ProgramOutput::Out { port, value }), _) => format!("sends {value} to port {port}"),
            (Some(ProgramOutput::Beep { .. }), _) => "beeps".to_owned(),
            (Some(ProgramOutput::Plot { x, y }), _) => format!("plots {x},{y}"),
            (Some(ProgramOutput::Border(colour)), _) => format!("sets the border to {colour}"),
            (Some(ProgramOutput::Clear), _) => "clears the screen".to_owned(),
            (None, Some("")) => "ends".to_owned(),
            (None, Some(error)) => format!("fails with {error}"),
            (None, None) => "does nothing more".to_owned(),
        };
        action + &location
    }
}
