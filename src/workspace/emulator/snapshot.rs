//! An immutable copy of the emulator's state, from which the panels are drawn.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::WriteTarget;
use crate::basic::interpreter::{BasicValue, StackFrame};
use crate::debug::{CodeLocation, DebugError, Debugger, LabelSet, Marker, StopReason};
use crate::machine::{Cycle, FrameBuffer, InputState, Machine, SpriteState, VideoAdapter};
use crate::project::Program;

/// The reason that execution is paused, as it is displayed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StopStatus {
    pub message: String,
    pub is_error: bool,
}

impl StopStatus {
    pub(super) fn from_message(text: &str) -> StopStatus {
        StopStatus { message: text.to_owned(), is_error: false }
    }

    pub(super) fn from_stop_reason(debugger: &Debugger, stop: &StopReason) -> StopStatus {
        let (inspector, formatter) = (debugger.inspect(), debugger.formatter());
        let at = match inspector.current_statement() {
            Some(location) if !inspector.is_low_level() => formatter.format_location(CodeLocation::Statement(location)),
            _ => inspector.address_names().format_code_address(debugger.machine().pc()),
        };
        StopStatus::from_message(&match stop {
            StopReason::ConditionError(_, message) => {
                return StopStatus { message: format!("Breakpoint at {at}: {message}"), is_error: true };
            }
            StopReason::Cancelled => format!("Cancelled at {at}"),
            StopReason::StepComplete | StopReason::TimeElapsed => format!("Paused at {at}"),
            StopReason::Breakpoint(_) => format!("Breakpoint at {at}"),
            StopReason::StartOfHistory => "At the start".to_owned(),
            _ => formatter.format_stop(stop),
        })
    }
}

#[derive(Clone)]
pub struct EmulatorSnapshot {
    /// Increases with each published snapshot.
    pub sequence_number: u64,
    /// Increases each time that execution stops at a new position.
    pub(super) stop_count: u64,
    pub program: Arc<Program>,
    pub machine: Box<dyn Machine>,
    /// `None` if the model has no choice of firmware.
    pub(super) has_builtin_firmware: Option<bool>,
    pub frame_buffer: Arc<FrameBuffer>,
    pub is_playing: bool,
    pub stop_status: Option<StopStatus>,
    pub is_waiting_for_key: bool,
    /// The statement that is about to run, or has failed.
    pub location: Option<CodeLocation>,
    pub history_range: RangeInclusive<Cycle>,
    pub markers: Vec<Marker>,
    pub input: InputState,
    /// The keys that the on-screen keyboard holds down.
    pub latched_input: InputState,
    pub variables: Vec<(String, BasicValue)>,
    pub labels: LabelSet,
    /// After an error, the name and value of each variable in the failed statement.
    pub error_operands: Vec<(String, Result<BasicValue, DebugError>)>,
    /// The description and location of each loop, each call and the DATA pointer.
    pub stack: Vec<(String, CodeLocation)>,
}

fn stack(debugger: &Debugger) -> Vec<(String, CodeLocation)> {
    let frame = |frame: StackFrame| {
        let (StackFrame::Loop { from, .. } | StackFrame::Call { from }) = frame;
        (debugger.formatter().format_stack_frame(&frame), CodeLocation::Statement(from))
    };
    let backtrace = debugger.inspect().read_backtrace();
    let mut stack: Vec<_> = backtrace.basic_frames.into_iter().map(frame).collect();
    for address in backtrace.call_addresses {
        stack.push((
            format!("called from {}", debugger.formatter().format_address(address)),
            CodeLocation::Instruction(address),
        ));
    }
    if let Some((location, datum)) = debugger.inspect().find_next_data_item() {
        let text = debugger.program().basic().format_code(&datum.range);
        let location = CodeLocation::Statement(location);
        stack
            .push((format!("READ takes {text} next, from {}", debugger.program().format_location(location)), location));
    }
    stack
}

/// A cell, sprite or tile whose writes can be searched for.
pub struct ScreenRegion {
    /// Left, top, width and height, in pixels.
    pub bounds: [i32; 4],
    pub description: String,
    pub target: WriteTarget,
}

impl EmulatorSnapshot {
    /// `stop_status` is set only if the program has ended or failed.
    pub(super) fn capture(debugger: &mut Debugger, playing: bool) -> EmulatorSnapshot {
        let shows_report = !playing && debugger.history().has_ended() && !debugger.inspect().is_low_level();
        let frame_buffer = if shows_report {
            debugger.inspect().run_to_report().render_frame()
        } else {
            debugger.render_frame().clone()
        };
        let (history, inspector) = (debugger.history(), debugger.inspect());
        let report = if history.has_ended() { history.termination() } else { None };
        let fault = debugger.machine().describe_fault().map(|text| StopStatus { message: text, is_error: true });
        let status = report
            .map(|report| StopStatus {
                message: debugger.formatter().format_termination(report),
                is_error: report.is_error,
            })
            .or(fault);
        let failed = !playing && report.is_some_and(|report| report.is_error);
        let has_finished = report.is_some_and(|report| playing || !report.is_error);
        let debug_info = debugger.program().debug_info();
        let is_in_source_code = inspector.is_low_level() && debug_info.is_code(debugger.machine().pc());
        let location = if debug_info.has_statements() && !is_in_source_code {
            inspector.current_statement().map(CodeLocation::Statement)
        } else {
            Some(CodeLocation::Instruction(debugger.machine().pc()))
        };
        EmulatorSnapshot {
            sequence_number: 0,
            stop_count: 0,
            program: debugger.program().clone(),
            machine: debugger.machine().clone_box(),
            has_builtin_firmware: (debugger.history().boot_options().select_firmware(debugger.history().model()))
                .map(|firmware| firmware.is_builtin()),
            frame_buffer: Arc::new(frame_buffer),
            is_waiting_for_key: status.is_none() && inspector.is_waiting_for_key(),
            location: if has_finished { None } else { location },
            history_range: history.range(),
            markers: history.list_markers(),
            input: history.input(),
            latched_input: InputState::NONE,
            variables: inspector.list_typed_variables(),
            labels: debugger.labels().clone(),
            error_operands: if failed { inspector.evaluate_operands() } else { Vec::new() },
            stack: stack(debugger),
            is_playing: playing,
            stop_status: status,
        }
    }

    /// Returns the emulated time from the start of the program to `cycle`.
    pub fn compute_elapsed_seconds(&self, cycle: Cycle) -> f64 {
        cycle.saturating_sub(*self.history_range.start()) as f64 / self.machine.model().cycles_per_second() as f64
    }

    /// Formats `value` as a literal, or an array as its dimensions.
    pub fn format_value(&self, value: &BasicValue) -> String {
        fn sides(value: &BasicValue, is_element: bool) -> Vec<String> {
            match value {
                BasicValue::Array(items) => {
                    let inner = items.first().map(|first| sides(first, true)).unwrap_or_default();
                    [vec![items.len().to_string()], inner].concat()
                }
                BasicValue::Text(text) if is_element && text.len() > 1 => vec![text.len().to_string()],
                _ => Vec::new(),
            }
        }
        match value {
            BasicValue::Array(_) => format!("[{}]", sides(value, false).join("×")),
            _ => value.format(&|bytes| self.program.basic().escape_string(bytes)),
        }
    }

    /// As [`EmulatorSnapshot::format_value`], but an array of an assembly program shows its first elements.
    pub fn summarize_value(&self, value: &BasicValue) -> String {
        const MAX_ELEMENT_COUNT: usize = 32;
        match value {
            BasicValue::Array(items) if !self.program.debug_info().has_statements() => {
                let shown = items.iter().take(MAX_ELEMENT_COUNT).map(|item| self.format_value(item));
                let ellipsis = (items.len() > MAX_ELEMENT_COUNT).then(|| "…".to_owned());
                shown.chain(ellipsis).collect::<Vec<_>>().join(",")
            }
            _ => self.format_value(value),
        }
    }

    fn video(&self) -> &'static dyn VideoAdapter {
        self.machine.model().spec().video
    }

    pub fn list_sprites(&self) -> Vec<SpriteState> {
        self.video().read_sprites(&*self.machine)
    }

    /// Returns BASIC fragments that address pixel (`x`, `y`) of the frame buffer.
    pub fn format_pixel_positions(&self, x: usize, y: usize) -> Vec<String> {
        let grid = self.frame_buffer.grid;
        match grid.cell_at(x, y) {
            Some(_) => self.video().format_positions(&*self.machine, x - grid.left, y - grid.top),
            None => Vec::new(),
        }
    }

    /// Returns the sprite at pixel (`x`, `y`), or else the character cell.
    pub fn find_region_at(&self, x: usize, y: usize) -> Option<ScreenRegion> {
        let grid = self.frame_buffer.grid;
        let sprite = |(number, sprite): (usize, SpriteState)| {
            let left = grid.left as i32 + sprite.grid_position.0;
            let top = grid.top as i32 + sprite.grid_position.1;
            let (width, height) = (24 << u8::from(sprite.is_x_expanded), 21 << u8::from(sprite.is_y_expanded));
            let is_under = (left..left + width).contains(&(x as i32)) && (top..top + height).contains(&(y as i32));
            (sprite.enabled && is_under).then(|| ScreenRegion {
                bounds: [left, top, width, height],
                description: format!("Sprite {number} at {},{}", sprite.x, sprite.y),
                target: WriteTarget::Sprite(number as u8),
            })
        };
        self.list_sprites().into_iter().enumerate().find_map(sprite).or_else(|| {
            let (row, column) = grid.cell_at(x, y)?;
            Some(ScreenRegion {
                bounds: [grid.left as i32 + 8 * i32::from(column), grid.top as i32 + 8 * i32::from(row), 8, 8],
                description: format!(
                    "Row {row}, column {column}\n{}",
                    self.video().describe_cell(&*self.machine, row, column)
                ),
                target: WriteTarget::Cell(row, column),
            })
        })
    }
}
