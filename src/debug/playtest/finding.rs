//! A fault, and a minimised script that reproduces it.

use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use super::harness::{FuzzHarness, GameEnd};
use crate::basic::interpreter::StatementLocation;
use crate::debug::DebugError;
use crate::debug::history::{History, Keyframe};
use crate::machine::InputState;
use crate::project::{BootOptions, Program};

/// The frames that minimising one finding may play in total.
const MINIMIZATION_BUDGET_FRAMES: u64 = 12_000;
/// How much later a fault may occur after inputs have been removed.
const FAULT_DELAY_MARGIN_SECONDS: u64 = 1;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// A BASIC error, with the ROM's report.
    Error(StatementLocation, String),
    Crash(String),
    /// A BRK at this address.
    Break(u16),
    /// A loop without input or output, identified by its first statement.
    Hang(StatementLocation),
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Error(_, message) | Fault::Crash(message) => out.write_str(message),
            Fault::Break(address) => write!(out, "a crash: the CPU runs into a BRK at ${address:04X}"),
            Fault::Hang(location) => write!(out, "a hang: the loop at {location} never ends"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub fault: Fault,
    /// Counted from the program's start.
    pub frame: u64,
    /// Plays from boot to the fault.
    pub script: String,
}

/// The input changes that led to a state, as a linked list from the latest. States share their common prefix.
#[derive(Clone, Default)]
pub struct InputLog(Option<Rc<InputLogNode>>);

struct InputLogNode {
    frame: u64,
    input: InputState,
    earlier: InputLog,
}

impl InputLog {
    pub fn push(&mut self, frame: u64, input: InputState) {
        *self = InputLog(Some(Rc::new(InputLogNode { frame, input, earlier: self.clone() })));
    }

    /// Each change with its frame, earliest first.
    pub fn to_vec(&self) -> Vec<(u64, InputState)> {
        let nodes = std::iter::successors(self.0.as_ref(), |node| node.earlier.0.as_ref());
        let mut inputs: Vec<_> = nodes.map(|node| (node.frame, node.input)).collect();
        inputs.reverse();
        inputs
    }
}

/// Iterative, because dropping a long game's list recursively would overflow the stack.
impl Drop for InputLog {
    fn drop(&mut self) {
        while let Some(mut node) = self.0.take().and_then(Rc::into_inner) {
            self.0 = node.earlier.0.take();
        }
    }
}

/// The input of one game that ends in a fault. Frames count from power-on.
pub struct Reproducer {
    pub fault: Fault,
    pub inputs: Vec<(u64, InputState)>,
    pub end_frame: u64,
}

impl Reproducer {
    /// Removes ever shorter runs of inputs, with the time that they took, for as long as the fault still occurs.
    pub fn minimize_inputs(&mut self, harness: &mut FuzzHarness, initial_state: &Keyframe) {
        harness.restore(initial_state);
        let first_frame = harness.frame();
        let delay_margin = harness.seconds_to_frames(FAULT_DELAY_MARGIN_SECONDS);
        let mut played_frames = 0;
        let mut run_length = self.inputs.len();
        while run_length > 0 {
            let mut index = 0;
            while index < self.inputs.len() && played_frames < MINIMIZATION_BUDGET_FRAMES {
                let suffix = &self.inputs[self.inputs.len().min(index + run_length)..];
                let removed_frames = suffix.first().map_or(0, |&(frame, _)| frame - self.inputs[index].0);
                let mut candidate = self.inputs[..index].to_vec();
                candidate.extend(suffix.iter().map(|&(frame, input)| (frame - removed_frames, input)));

                harness.restore(initial_state);
                let end = play_inputs(harness, &candidate, self.end_frame - removed_frames + delay_margin);
                played_frames += harness.frame() - first_frame + 1;
                if matches!(end, Some(GameEnd::Fault(fault)) if fault == self.fault) {
                    self.end_frame = harness.frame();
                    candidate.retain(|&(frame, _)| frame <= self.end_frame);
                    self.inputs = candidate;
                } else {
                    index += run_length;
                }
            }
            run_length /= 2;
        }
    }

    /// Writes the script, which ends with an assertion of the fault.
    pub fn into_finding(mut self, program: &Arc<Program>, boot_options: &BootOptions) -> Result<Finding, DebugError> {
        if let Fault::Hang(location) = &mut self.fault {
            *location = program.debug_info().to_source_location(*location);
        }
        let history = History::boot(program.clone(), boot_options.clone())?;
        let frame_length = program.model().cycles_per_frame();
        let inputs: Vec<_> = self.inputs.iter().map(|&(frame, input)| (frame * frame_length, input)).collect();
        let frame = history.cycle_to_frame(self.end_frame * frame_length);
        let last_input_frame = inputs.last().map_or(0, |&(cycle, _)| history.cycle_to_frame(cycle));
        let remaining = frame - last_input_frame + program.model().seconds_to_frames(FAULT_DELAY_MARGIN_SECONDS);
        let assertion = match self.fault {
            Fault::Error(..) | Fault::Crash(_) => format!("continue {remaining}\nexpect error"),
            Fault::Break(address) => format!("break ${address:04X}\ncontinue {remaining}\nexpect at ${address:04X}"),
            Fault::Hang(location) => format!("at {frame}\nbreak {location}\ncontinue\nexpect at {location}"),
        };
        let script = format!("# {}\n{}{assertion}\n", self.fault, history.format_script(&inputs));
        Ok(Finding { fault: self.fault, frame, script })
    }
}

fn play_inputs(harness: &mut FuzzHarness, inputs: &[(u64, InputState)], end_frame: u64) -> Option<GameEnd> {
    for &(frame, input) in inputs {
        if let Some(end) = harness.run_to_frame(frame) {
            return Some(end);
        }
        harness.set_input(input);
    }
    harness.run_to_frame(end_frame)
}
