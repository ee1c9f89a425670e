//! Executes a [`Request`].

use std::path::Path;

use super::console::BreakpointOperands;
use super::disassembly::{CodeCoverage, Disassembler};
use super::export::{export_machine, export_medium};
use super::history::History;
use super::inspection::fit_in_bits;
use super::key_presses::schedule_key_presses;
use super::search::{MAX_TRACE_LENGTH, find_trace, find_writes};
use super::{
    CodeLocation, DebugError, Debugger, Request, Response, StepTarget, StepUnit, StopReason, TaskProgress, editing,
};
use crate::machine::Cycle;

/// The longest emulated time that a `continue` without a count, or one step, may take.
const RUN_TIMEOUT_SECONDS: u64 = 30 * 60;
/// A long run reports its progress and tests for cancellation at this interval.
const RUN_SLICE_FRAMES: u64 = 100;

/// Whether a run stops when the program waits for input.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnInputWait {
    Stop,
    KeepRunning,
}

impl Debugger {
    /// A long request reports to `progress`, and ends with [`StopReason::Cancelled`] if that is cancelled.
    pub fn handle_request(&mut self, request: Request, progress: &TaskProgress) -> Result<Response, DebugError> {
        Ok(match request {
            Request::Continue { frame_count: Some(frame_count) } => Response::Stopped(self.run(
                self.history.cycle_after_frames(frame_count),
                OnInputWait::KeepRunning,
                progress,
            )),
            Request::Continue { frame_count: None } => Response::Stopped(self.run_with_timeout(progress)),
            Request::Reverse => {
                Response::Stopped(self.stepper.run_backwards(&mut self.history, &self.breakpoints, progress))
            }
            Request::Step { target, count } => Response::Stopped(self.step(target, count, progress)?),
            Request::StepBack { unit, count } => {
                Response::Stopped(self.stepper.step_back(&mut self.history, unit, count, progress))
            }
            Request::GoToCycle(cycle) => Response::Stopped(self.go_to_cycle(cycle, progress)),
            Request::SeekToInstruction(cycle) => {
                self.seek(cycle);
                self.stepper.focus.is_low_level = true;
                Response::Stopped(StopReason::StepComplete)
            }

            Request::PressKeys { keys, frame_count } => {
                let end = schedule_key_presses(&mut self.history, &keys, frame_count);
                Response::Stopped(self.run(end, OnInputWait::KeepRunning, progress))
            }
            Request::SetInput(input) => {
                self.history.set_input(input);
                Response::Done
            }
            Request::InjectInput(value) => self.history.inject_input(value).map(|()| Response::Done)?,
            Request::Feed(feed) => Response::Stopped(self.feed_input(feed, progress)?),

            Request::AddBreakpoints(specs) => self.add_breakpoints(specs)?,
            Request::AddWatchpoint(text) => {
                let operands = BreakpointOperands::parse(text.trim())?;
                self.add_breakpoints(operands.create_specs("watch", self.inspect().resolve_watch(operands.target)?))?
            }
            Request::RemoveBreakpoint(id) => {
                self.breakpoints
                    .get(id)
                    .ok_or_else(|| DebugError::Invalid(format!("there is no breakpoint or watch {id}")))?;
                self.breakpoints.retain(|breakpoint| breakpoint.id != id);
                Response::Done
            }
            Request::RemoveAllBreakpoints => {
                self.breakpoints.retain(|_| false);
                Response::Done
            }
            Request::ListBreakpoints => Response::Breakpoints(self.breakpoints.iter().cloned().collect()),

            Request::WriteMemory { address, bytes } => {
                self.edit(|history| Ok(editing::prepare_memory_write(history, address, bytes)))?
            }
            Request::SetRegister { name, value } => self.set_register(&name, &value)?,
            Request::Assign { target, value } => self.assign(&target, &value)?,
            Request::Execute(statements) => self.edit(|history| editing::prepare_statements(history, &statements))?,
            Request::Jump(CodeLocation::Statement(location)) => {
                self.edit(|history| editing::prepare_jump(history, location))?
            }
            Request::Jump(CodeLocation::Instruction(address)) => {
                self.edit(|history| editing::prepare_register_write(history, "pc", address))?
            }
            Request::ChangeFiles(changes) => self.edit(|history| editing::prepare_file_changes(history, &changes))?,
            Request::Restart { program, boot_options } => {
                let mut restarted = self.transfer_to(History::boot(program, boot_options)?);
                if !self.history.has_keyframes() {
                    restarted.disable_keyframes();
                }
                *self = restarted;
                Response::Done
            }

            Request::Evaluate(text) => Response::Value(self.inspect().evaluate(&text)?),
            Request::ListVariables => Response::Variables(self.inspect().list_variables()),
            Request::ReadScreen => Response::Screen(self.inspect().read_screen()),
            Request::ReadBacktrace => Response::Backtrace(self.inspect().read_backtrace()),
            Request::FindWrites { target, limit } => match find_writes(&self.history, target, limit, progress) {
                Ok(writes) => Response::Writes(writes),
                Err(_) => Response::Stopped(StopReason::Cancelled),
            },
            Request::Trace { unit, count } => self.list_trace(unit, count, progress)?,
            Request::Disassemble { start, row_count } => self.disassemble(start.as_deref(), row_count)?,
            Request::SetLabel { address, name } => {
                let (address, mut labels) = (self.inspect().resolve_byte_address(&address)?, self.labels().clone());
                labels.set_label(address, &name, self.machine())?;
                self.set_labels(labels);
                Response::Done
            }
            Request::ImportLabels(table) => {
                self.history.labels.imported = table;
                Response::Done
            }
            Request::Assert(assertion) => assertion.check(self.inspect()).map(|()| Response::Done)?,
            Request::SaveMachine(path) => {
                let bytes = export_machine(self, &path)?;
                self.write_file(&path, &bytes)?
            }
            Request::ExportMedium(path) => self.write_file(&path, &export_medium(self, &path)?)?,
        })
    }

    fn write_file(&self, path: &Path, bytes: &[u8]) -> Result<Response, DebugError> {
        let write = self.file_writer.as_ref();
        let write = write.ok_or_else(|| DebugError::Runtime(format!("this run cannot write {}", path.display())))?;
        write(path, bytes).map(|()| Response::Done).map_err(DebugError::Invalid)
    }

    fn feed_input(&mut self, feed: super::InputFeed, progress: &TaskProgress) -> Result<StopReason, DebugError> {
        if !self.program().debug_info().has_statements() {
            return Err(DebugError::invalid("`feed` needs a BASIC program; give machine code its keys with `press`"));
        }
        let limit = self.frame_limit.map_or(Cycle::MAX, |frame| self.history.frame_to_cycle(frame));
        let stop = feed.run(&mut self.history, limit, progress);
        self.seek(self.history.cycle());
        Ok(stop)
    }

    /// Runs to the next stop, to `until` or to the frame limit.
    fn run(&mut self, until: Cycle, on_input_wait: OnInputWait, progress: &TaskProgress) -> StopReason {
        let start = self.history.cycle();
        let limit = match self.frame_limit {
            Some(_) if self.history.has_ended() => start,
            Some(frame) => self.history.frame_to_cycle(frame),
            None => Cycle::MAX,
        };
        loop {
            let slice_end = until.min(limit).min(self.history.cycle_after_frames(RUN_SLICE_FRAMES));
            let stop = match on_input_wait {
                OnInputWait::Stop if slice_end > self.history.cycle() => self.stepper.run_until_blocked(
                    &mut self.history,
                    &self.breakpoints,
                    self.evaluator.get_mut(),
                    slice_end,
                ),
                _ => self.run_to(slice_end),
            };
            if !matches!(stop, StopReason::TimeElapsed) || slice_end == until {
                return stop;
            } else if slice_end == limit {
                return StopReason::FrameLimit;
            } else if progress.is_cancelled() {
                return StopReason::Cancelled;
            }
            progress.report(self.history.cycle() - start, until - start);
        }
    }

    fn run_with_timeout(&mut self, progress: &TaskProgress) -> StopReason {
        let deadline = self.history.cycle_after_frames(self.history.model().seconds_to_frames(RUN_TIMEOUT_SECONDS));
        self.run(deadline, OnInputWait::Stop, progress)
    }

    fn step(&mut self, target: StepTarget, count: usize, progress: &TaskProgress) -> Result<StopReason, DebugError> {
        for _ in 0..count {
            self.set_step_target(target)?;
            let stop = self.run_with_timeout(progress);
            self.clear_step_target();
            if !matches!(stop, StopReason::StepComplete) {
                return Ok(stop);
            } else if progress.is_cancelled() {
                return Ok(StopReason::Cancelled);
            }
        }
        Ok(StopReason::StepComplete)
    }

    /// A recorded game can continue at the prompt, so without a frame limit the end of the program is not a stop.
    fn go_to_cycle(&mut self, cycle: Cycle, progress: &TaskProgress) -> StopReason {
        if cycle < self.history.cycle() {
            self.seek(cycle);
        }
        loop {
            let stop = self.run(cycle, OnInputWait::KeepRunning, progress);
            let is_program_end = matches!(stop, StopReason::Termination(_) | StopReason::CpuFault(_));
            if !is_program_end || self.history.cycle() >= cycle || self.frame_limit.is_some() {
                return stop;
            }
        }
    }

    fn list_trace(
        &self,
        unit: Option<StepUnit>,
        count: usize,
        progress: &TaskProgress,
    ) -> Result<Response, DebugError> {
        if count > MAX_TRACE_LENGTH {
            return Err(DebugError::Invalid(format!("cannot trace {count} rows; the limit is {MAX_TRACE_LENGTH}")));
        }
        let shown_unit = if self.inspect().is_low_level() { StepUnit::Instruction } else { StepUnit::Statement };
        let rows = find_trace(&self.history, self.inspect(), unit.unwrap_or(shown_unit), count, progress);
        Ok(rows.map_or(Response::Stopped(StopReason::Cancelled), Response::Trace))
    }

    fn disassemble(&self, start: Option<&str>, row_count: usize) -> Result<Response, DebugError> {
        let start = start.map_or(Ok(self.machine().pc()), |text| self.inspect().resolve_byte_address(text))?;
        let mut coverage = CodeCoverage::default();
        coverage.extend_from_history(&self.history, CodeCoverage::DEFAULT_FRAME_COUNT);
        let disassembler = Disassembler::new(self.inspect().address_names(), &coverage);
        Ok(Response::Disassembly(disassembler.iter_rows(start).take(row_count).collect()))
    }

    fn edit(
        &mut self,
        prepare: impl FnOnce(&History) -> Result<editing::PreparedEdit, DebugError>,
    ) -> Result<Response, DebugError> {
        self.apply_edit(prepare(&self.history)?);
        Ok(Response::Edited)
    }

    fn set_register(&mut self, name: &str, value: &str) -> Result<Response, DebugError> {
        let name = name.to_lowercase();
        let bit_count = if self.history.model().spec().cpu.is_word_register(&name) { 16 } else { 8 };
        let value = fit_in_bits(self.inspect().evaluate_integer(value)?, bit_count)?;
        self.edit(|history| editing::prepare_register_write(history, &name, value))
    }

    fn assign(&mut self, target: &str, value: &str) -> Result<Response, DebugError> {
        let inspector = self.inspect();
        if inspector.compile(target).is_ok_and(|expression| expression.is_register()) {
            self.set_register(target, value)
        } else if self.program().debug_info().has_statements() && target.starts_with(char::is_alphabetic) {
            let keyword = if self.history.model().dialect().grammar().has_optional_let { "" } else { "LET " };
            self.edit(|history| editing::prepare_statements(history, &format!("{keyword}{target}={value}")))
        } else {
            let (target, byte_count) = target.strip_prefix("word ").map_or((target, 1), |address| (address, 2));
            let address = inspector.resolve_memory_address(target)?;
            let value = fit_in_bits(inspector.evaluate_integer(value)?, 8 * byte_count)?;
            let bytes = value.to_le_bytes()[..byte_count.into()].to_vec();
            self.edit(|history| Ok(editing::prepare_memory_write(history, address, bytes)))
        }
    }
}
