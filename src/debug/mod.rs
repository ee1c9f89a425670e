//! The debugger: a running program with its history, and everything that is built on replaying it.
//!
//! A [`Debugger`] owns a [`History`], the breakpoints, a stepper and the audio and video capture, and executes typed
//! [`Request`]s on them. One breakpoint evaluator finds the cycles at which a [`Trigger`] fires: stepping runs it
//! forwards, and reverse execution and `who` run it over the past. [`Console`] is the text interface to the same requests.

mod breakpoints;
mod capture;
mod compare;
mod console;
mod controls;
mod debugger;
pub mod disassembly;
mod editing;
mod error;
pub mod export;
mod expression;
mod feed;
mod history;
mod input_dictionary;
mod inspection;
mod instruction_replay;
mod key_presses;
mod labels;
pub mod live_edit;
mod model_trial;
mod player;
pub mod playtest;
mod polled_keys;
mod polled_lines;
mod profile;
mod raster_events;
mod request;
mod request_handler;
mod search;
mod stepping;
mod test_recording;
mod trace;

pub use crate::common::TaskProgress;
pub use breakpoints::{Breakpoint, BreakpointId, BreakpointSet, Trigger, ValueChange, WriteRecord, Writer};
pub use breakpoints::{BreakpointOptions, BreakpointTarget, EditorBreakpoint, EditorBreakpoints, LogMessage};
pub use compare::{Comparator, Comparison, Difference, compare, compare_with_unoptimized};
use console::SCRIPT_FORMAT_VERSION;
pub use console::{
    COMMAND_HELP, Command, Console, ConsoleOutput, ScriptError, ScriptEvent, find_script_model, split_script,
};
pub use controls::GameControls;
pub use debugger::Debugger;
pub use error::DebugError;
pub use expression::Expression;
pub use feed::InputFeed;
pub use history::{History, InputRead, Marker, MarkerKind};
pub(crate) use history::{InputPosition, Keyframe};
pub(crate) use input_dictionary::InputDictionary;
pub use inspection::{Assertion, Formatter, Inspector, TraceColumns};
pub use labels::{AddressNames, LabelSet, LabelTable, SymbolFileError, parse_symbol_file};
pub use model_trial::{ModelTrial, try_on_every_model};
pub(crate) use player::AutoPlayer;
pub use polled_keys::find_polled_keys;
pub use profile::{MainLoop, Profile, ProfileRow, SpeedUp, find_speed_ups};
pub use raster_events::{RasterEvent, RasterEventKind, list_raster_events};
pub use request::{Backtrace, BreakpointSpec, Request, Response};
pub use search::{MemorySearch, SearchCandidate, SearchFilter, TraceRow, TracedChange, ValueSize, WatchTarget};
pub use stepping::{StepTarget, StepUnit, StopReason};
pub use test_recording::{Expectation, RecordedTest};
pub(crate) use trace::{TraceEvent, TracedMachine};

pub use crate::project::CodeLocation;
