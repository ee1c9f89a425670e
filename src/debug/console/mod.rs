//! The command language: each line is parsed, resolved to a [`Request`], and its [`Response`] formatted as text.

mod parser;
mod script;

pub(super) use parser::{BreakpointOperands, SCRIPT_FORMAT_VERSION, split_first_word};
pub use parser::{COMMAND_HELP, Command};
pub use script::{ScriptError, ScriptEvent, find_script_model, split_script};

use std::sync::Arc;

use super::expression::evaluate_machine_expression;
use super::inspection::fit_in_bits;
use super::{DebugError, Debugger, Request, Response, StepTarget, StopReason, TaskProgress, Trigger};
use crate::basic::interpreter::BasicValue;
use crate::machine::InputState;
use crate::machine::firmware::Firmware;
use crate::project::BootOptions;

/// The number of writes that `who` lists.
const MAX_WRITE_COUNT: usize = 10;

/// The result of one line.
#[derive(Clone, Debug, Default)]
pub struct ConsoleOutput {
    /// What the command prints, for standard output.
    pub lines: Vec<String>,
    /// A status message, such as why execution stopped.
    pub message: Option<String>,
    /// `None` if the line made no request.
    pub response: Option<Response>,
    pub is_quit: bool,
}

impl ConsoleOutput {
    pub fn stop_reason(&self) -> Option<&StopReason> {
        if let Some(Response::Stopped(stop)) = &self.response { Some(stop) } else { None }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Console {
    /// Whether `machine` lines are ignored, because the user has chosen the model.
    pub is_model_fixed: bool,
    /// Whether `firmware` lines are ignored, because the user has chosen the ROMs.
    pub is_firmware_fixed: bool,
}

impl Console {
    pub fn run_line(
        self,
        debugger: &mut Debugger,
        line: &str,
        progress: &TaskProgress,
    ) -> Result<ConsoleOutput, DebugError> {
        let mut output = ConsoleOutput::default();
        let Some(command) = Command::parse(line)? else { return Ok(output) };
        let Some(request) = self.resolve_command(debugger, &command, &mut output)? else { return Ok(output) };
        let response = match (debugger.handle_request(request, progress), &command) {
            (Err(DebugError::Runtime(error)), Command::Request(Request::Evaluate(text))) => {
                return Err(DebugError::Runtime(format!("{text}: {error}")));
            }
            (response, _) => response?,
        };
        output.lines.extend(debugger.take_log_lines());
        format_response(debugger, &response, &mut output);
        if let (Command::Who(target), Response::Writes(writes)) = (command, &response)
            && writes.is_empty()
        {
            output.lines.push(format!("nothing has written {target} since the program started"));
        }
        Ok(ConsoleOutput { response: Some(response), ..output })
    }

    /// Returns `None` if `command` needs no request, in which case its result is in `output`.
    fn resolve_command(
        self,
        debugger: &Debugger,
        command: &Command,
        output: &mut ConsoleOutput,
    ) -> Result<Option<Request>, DebugError> {
        let (history, inspector) = (debugger.history(), debugger.inspect());
        let restart =
            |boot_options: BootOptions| Request::Restart { program: debugger.program().clone(), boot_options };
        Ok(Some(match *command {
            Command::Request(ref request) => request.clone(),
            Command::Break(operands) => Request::AddBreakpoints(
                operands
                    .create_specs("break", inspector.resolve_location(operands.target)?.into_iter().map(Trigger::from)),
            ),
            Command::At { frame, cycles } => Request::GoToCycle(history.frame_to_cycle(frame).saturating_add(cycles)),
            Command::Press { ref key, frame_count } => {
                Request::PressKeys { keys: vec![resolve_key(debugger, key)?], frame_count }
            }
            Command::Type(ref text) => {
                Request::PressKeys { keys: resolve_text_keys(debugger, text)?, frame_count: None }
            }
            Command::Hold(ref key) => Request::SetInput(history.input() | resolve_key(debugger, key)?),
            Command::Release(ref key) => Request::SetInput(history.input() & !resolve_key(debugger, key)?),
            Command::Poke { address, ref values } => {
                let evaluate_byte = |text: &&str| {
                    Ok(fit_in_bits(evaluate_machine_expression(text, inspector.address_names())?, 8)? as u8)
                };
                let bytes = values.iter().map(evaluate_byte).collect::<Result<_, DebugError>>()?;
                Request::WriteMemory { address: inspector.resolve_memory_address(address)?, bytes }
            }
            Command::Goto(location) => Request::Jump(inspector.resolve_location(location)?[0]),
            Command::Until { location, hit_count } => Request::Step {
                target: StepTarget::Location(inspector.resolve_location(location)?[0]),
                count: hit_count,
            },
            Command::Who(target) => {
                Request::FindWrites { target: inspector.resolve_watch_target(target)?, limit: MAX_WRITE_COUNT }
            }
            Command::Machine(model) if model != history.model() && !self.is_model_fixed => {
                let program = Arc::new(debugger.program().with_model(model).map_err(DebugError::invalid)?);
                if model != debugger.program().model() && model.ensure_bootable().is_err() {
                    output.message = program.list_boot_warnings().into_iter().next();
                }
                Request::Restart { program, boot_options: history.boot_options().clone() }
            }
            Command::Firmware { is_builtin }
                if let Some(current) = history.boot_options().select_firmware(history.model())
                    && current.is_builtin() != is_builtin =>
            {
                let installed = history.boot_options().installed_roms.clone().map(Firmware::External);
                match if is_builtin { Some(Firmware::Builtin) } else { installed } {
                    Some(firmware) if !self.is_firmware_fixed => {
                        restart(BootOptions { firmware, ..history.boot_options().clone() })
                    }
                    _ => {
                        output.message =
                            Some("the script was recorded on other firmware, so its timing may differ".to_owned());
                        return Ok(None);
                    }
                }
            }
            Command::Clock(clock) if clock != history.boot_options().clock => {
                restart(BootOptions { clock, ..history.boot_options().clone() })
            }
            Command::Machine(_) | Command::Firmware { .. } | Command::Clock(_) => return Ok(None),
            Command::Help => {
                output.lines =
                    COMMAND_HELP.iter().map(|(usage, description)| format!("{usage:<42} {description}")).collect();
                return Ok(None);
            }
            Command::Quit => {
                output.is_quit = true;
                return Ok(None);
            }
        }))
    }
}

fn resolve_key(debugger: &Debugger, name: &str) -> Result<InputState, DebugError> {
    let machine = debugger.machine();
    machine
        .keyboard()
        .parse_input(name)
        .ok_or_else(|| DebugError::Invalid(format!("the {} has no key `{name}`", machine.model().display_name())))
}

fn resolve_text_keys(debugger: &Debugger, text: &str) -> Result<Vec<InputState>, DebugError> {
    let machine = debugger.machine();
    let text = if machine.model().spec().input.has_unshifted_capitals { text.to_lowercase() } else { text.to_owned() };
    let mut keys = Vec::new();
    for character in text.chars() {
        let Some(sequence) = machine.keyboard().find_key_sequence(character) else {
            return Err(DebugError::Invalid(format!(
                "the {} cannot type `{character}`",
                machine.model().display_name()
            )));
        };
        keys.extend(sequence);
    }
    Ok(keys)
}

fn format_response(debugger: &Debugger, response: &Response, output: &mut ConsoleOutput) {
    let formatter = debugger.formatter();
    let lines = &mut output.lines;
    match response {
        Response::Done | Response::Edited => {}
        Response::Stopped(stop) => output.message = Some(formatter.format_stop(stop)),
        Response::BreakpointsAdded(breakpoints) => {
            let added: Vec<String> =
                breakpoints.iter().map(|breakpoint| formatter.format_breakpoint(breakpoint)).collect();
            output.message = Some(added.join("\n"));
        }
        Response::Breakpoints(breakpoints) => {
            lines.extend(breakpoints.iter().map(|breakpoint| formatter.format_breakpoint(breakpoint)))
        }
        Response::Value(BasicValue::Text(bytes)) => lines.push(debugger.program().basic().escape_string(bytes)),
        Response::Value(value) => lines.push(formatter.format_value(value)),
        Response::Variables(variables) => {
            lines.extend(variables.iter().map(|(name, value)| format!("{name} = {}", formatter.format_value(value))));
        }
        Response::Screen(rows) => lines.extend_from_slice(rows),
        Response::Backtrace(backtrace) => {
            lines.push(formatter.format_position());
            lines.extend(
                debugger.history().termination().map(|report| format!("  {}", formatter.format_termination(report))),
            );
            lines.extend(
                backtrace
                    .call_addresses
                    .iter()
                    .map(|&address| format!("  called from {}", formatter.format_address(address))),
            );
            lines.extend(
                backtrace.basic_frames.iter().map(|frame| format!("  {}", formatter.format_stack_frame(frame))),
            );
        }
        Response::Trace(rows) => lines.extend(rows.iter().map(|row| formatter.format_trace_row(row).to_string())),
        Response::Disassembly(rows) => {
            for row in rows {
                lines.extend(row.to_string().lines().map(str::to_owned));
            }
        }
        Response::Writes(writes) => lines.extend(writes.iter().map(|write| formatter.format_write(write))),
    }
}
