//! Runs a program without a player, to see what it puts on the screen.

use crate::debug::{AutoPlayer, InputDictionary, TraceEvent, TracedMachine};
use crate::machine::Machine;
use crate::project::{BootOptions, Program, ProjectError};

const BASIC_RUN_SECONDS: u64 = 30;
const MACHINE_CODE_RUN_SECONDS: u64 = 3;

/// Runs `program` with generated input until it ends, a timeout expires, or `observe` returns false. `observe` gets
/// each event, and `None` after each emulated second.
pub(super) fn run_unattended(
    program: &Program,
    options: &BootOptions,
    mut observe: impl FnMut(&TracedMachine, Option<&TraceEvent>) -> bool,
) -> Result<Box<dyn Machine>, ProjectError> {
    let (model, dictionary, is_basic) =
        (program.model(), InputDictionary::extract(program), program.listing().is_some());
    let mut traced = TracedMachine::new(program.boot_from_start(options)?);
    let mut player = AutoPlayer::new(&dictionary, 0, model);
    if is_basic {
        traced.trap_effects();
    }
    if traced.state.location().is_some_and(|location| !observe(&traced, Some(&TraceEvent::Statement(location)))) {
        return Ok(traced.machine);
    }
    for _ in 0..if is_basic { BASIC_RUN_SECONDS } else { MACHINE_CODE_RUN_SECONDS } {
        let until = traced.cycle() + model.cycles_per_second();
        while let Some(event) = traced.run_to_event(until) {
            if !observe(&traced, Some(&event)) || is_basic && matches!(event, TraceEvent::Termination(_)) {
                return Ok(traced.machine);
            }
            if is_basic && let Some(source) = traced.find_pending_read().filter(|source| source.is_player_input(model))
            {
                player.answer_read(source, &mut traced, program);
            }
        }
        if !observe(&traced, None) {
            break;
        }
    }
    Ok(traced.machine)
}
