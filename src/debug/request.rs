//! The typed interface of the debugger. The window sends these requests directly, and the console parses text into them.

use std::path::PathBuf;
use std::sync::Arc;

use super::disassembly::DisassemblyRow;
use super::{
    Assertion, Breakpoint, BreakpointId, CodeLocation, StepTarget, StepUnit, StopReason, Trigger, WatchTarget,
    WriteRecord,
};
use super::{LabelTable, TraceRow};
use crate::basic::interpreter::{BasicValue, StackFrame};
use crate::formats::medium::FileChanges;
use crate::machine::{Cycle, InputState, MemoryAddress};
use crate::project::{BootOptions, Program};

/// A `String` in a request is text that the user has typed in the program's own language.
#[derive(Clone, Debug)]
pub enum Request {
    /// Runs to the next stop, for at most `frame_count` frames. Without a count, a wait for input is a stop too.
    Continue {
        frame_count: Option<u64>,
    },
    /// Runs backwards to the latest hit of a breakpoint.
    Reverse,
    Step {
        target: StepTarget,
        count: usize,
    },
    StepBack {
        unit: StepUnit,
        count: usize,
    },
    /// Seeks to an earlier cycle, or runs to a later one.
    GoToCycle(Cycle),
    /// Seeks to a recorded cycle, and shows the position as an instruction.
    SeekToInstruction(Cycle),

    /// Presses `keys` one after another: each for `frame_count` frames, or as a tap when the program next reads keys.
    PressKeys {
        keys: Vec<InputState>,
        frame_count: Option<u64>,
    },
    SetInput(InputState),
    /// Replaces the key, seed or time that BASIC is reading at the current instruction.
    InjectInput(u32),
    /// Runs while BASIC reads these values, and stops before its next read of player input.
    Feed(super::InputFeed),

    AddBreakpoints(Vec<BreakpointSpec>),
    /// Adds a watchpoint from the operands of `watch`, such as `score if score>9` or `$C000..$C0FF`.
    AddWatchpoint(String),
    RemoveBreakpoint(BreakpointId),
    RemoveAllBreakpoints,
    ListBreakpoints,

    WriteMemory {
        address: MemoryAddress,
        bytes: Vec<u8>,
    },
    /// `value` is an expression.
    SetRegister {
        name: String,
        value: String,
    },
    /// Assigns the expression `value` to a variable, a register or a byte.
    Assign {
        target: String,
        value: String,
    },
    /// Runs BASIC statements in the stopped program.
    Execute(String),
    Jump(CodeLocation),
    /// Changes the files of the tape or disk.
    ChangeFiles(FileChanges),
    /// Starts a new history with the same breakpoints.
    Restart {
        program: Arc<Program>,
        boot_options: BootOptions,
    },

    Evaluate(String),
    ListVariables,
    ReadScreen,
    ReadBacktrace,
    FindWrites {
        target: WatchTarget,
        limit: usize,
    },
    /// Lists the last `count` statements or instructions. Without a `unit`, it follows how the position is shown.
    Trace {
        unit: Option<StepUnit>,
        count: usize,
    },
    /// `start` is an address, or `None` for the PC.
    Disassemble {
        start: Option<String>,
        row_count: usize,
    },
    /// Names the address that `address` evaluates to. An empty `name` removes its label.
    SetLabel {
        address: String,
        name: String,
    },
    /// Replaces the labels of the previous such request.
    ImportLabels(Arc<LabelTable>),
    Assert(Assertion),
    /// Writes a save state, a snapshot or a screen, as the extension says.
    SaveMachine(PathBuf),
    /// Writes the tape or disk.
    ExportMedium(PathBuf),
}

/// A breakpoint to be added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BreakpointSpec {
    pub trigger: Trigger,
    pub options: super::BreakpointOptions,
    /// The `break` or `watch` command that `trigger` was resolved from, without its options.
    pub command: Option<String>,
}

impl From<Trigger> for BreakpointSpec {
    fn from(trigger: Trigger) -> BreakpointSpec {
        BreakpointSpec { trigger, options: Default::default(), command: None }
    }
}

/// The open calls and loops, innermost first.
#[derive(Clone, Debug)]
pub struct Backtrace {
    /// The addresses of call instructions. Empty unless the position is shown as an instruction.
    pub call_addresses: Vec<u16>,
    pub basic_frames: Vec<StackFrame>,
}

#[derive(Clone, Debug)]
pub enum Response {
    Done,
    Stopped(StopReason),
    /// The machine's state has been changed.
    Edited,
    BreakpointsAdded(Vec<Arc<Breakpoint>>),
    Breakpoints(Vec<Arc<Breakpoint>>),
    Value(BasicValue),
    Variables(Vec<(String, BasicValue)>),
    /// The rows of text.
    Screen(Vec<String>),
    Backtrace(Backtrace),
    /// Latest first.
    Writes(Vec<WriteRecord>),
    /// Oldest first.
    Trace(Vec<TraceRow>),
    Disassembly(Vec<DisassemblyRow>),
}
