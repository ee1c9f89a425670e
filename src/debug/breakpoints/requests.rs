//! The requests that add and replace breakpoints.

use super::{Breakpoint, BreakpointId, BreakpointOptions, LogMessage, Trigger};
use crate::debug::console::split_first_word;
use crate::debug::{AddressNames, BreakpointSpec, CodeLocation, DebugError, Debugger, Expression, Response};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BreakpointTarget {
    Locations(Vec<CodeLocation>),
    /// A `break`, `watch` or `catch` command without options. It is resolved once in each run.
    Command(String),
}

/// A breakpoint that the window keeps from run to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EditorBreakpoint {
    pub id: BreakpointId,
    pub target: BreakpointTarget,
    pub options: BreakpointOptions,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EditorBreakpoints {
    pub entries: Vec<EditorBreakpoint>,
    /// The breakpoints that commands have added, up to this id, are now in `entries` or have been deleted.
    pub last_adopted_id: usize,
    /// Later commands allocate ids above this one.
    pub last_allocated_id: usize,
}

impl BreakpointOptions {
    /// Compiles the condition and the log message.
    pub fn compile(
        &self,
        names: AddressNames,
        is_low_level: bool,
    ) -> Result<(Option<Expression>, Option<LogMessage>), DebugError> {
        let compile_expression = |text: &str| Expression::compile(text, names, is_low_level);
        let compile_message = |template: &str| LogMessage::compile(template, compile_expression);
        Ok((
            self.condition.as_deref().map(compile_expression).transpose()?,
            self.log_message.as_deref().map(compile_message).transpose()?,
        ))
    }
}

impl Debugger {
    /// The id of the result is not set.
    fn compile_breakpoint(&self, spec: BreakpointSpec) -> Result<Breakpoint, DebugError> {
        let BreakpointSpec { trigger, options, command } = spec;
        let (condition, log_message) = options.compile(self.inspect().address_names(), trigger.is_low_level())?;
        let ignore_count = options.ignore_count;
        let id = BreakpointId(0);
        Ok(Breakpoint { id, trigger, condition, ignore_count, log_message, command, is_from_editor: false })
    }

    /// Adds nothing if a condition or a log message does not compile.
    pub(in crate::debug) fn add_breakpoints(&mut self, specs: Vec<BreakpointSpec>) -> Result<Response, DebugError> {
        let compiled = specs.into_iter().map(|spec| self.compile_breakpoint(spec)).collect::<Result<Vec<_>, _>>()?;
        let add = |breakpoint: Breakpoint| self.breakpoints.add(|id| Breakpoint { id, ..breakpoint });
        Ok(Response::BreakpointsAdded(compiled.into_iter().map(add).collect()))
    }

    /// Replaces the breakpoints of the previous call. Those that stay the same keep their hit counts. Returns the reason
    /// for each entry that cannot be resolved or compiled.
    pub fn set_editor_breakpoints(&mut self, editor: &EditorBreakpoints) -> Vec<(BreakpointId, String)> {
        let previous = std::mem::take(&mut self.breakpoints.editor_entries);
        let is_unchanged = |entry: &&EditorBreakpoint| previous.contains(entry);
        let unchanged_ids: Vec<BreakpointId> =
            editor.entries.iter().filter(is_unchanged).map(|entry| entry.id).collect();
        self.breakpoints.retain(|breakpoint| match breakpoint.is_from_editor {
            true => unchanged_ids.contains(&breakpoint.id),
            false => breakpoint.id.0 > editor.last_adopted_id,
        });
        self.breakpoints.last_id = self.breakpoints.last_id.max(editor.last_allocated_id);
        let mut errors = Vec::new();
        for entry in &editor.entries {
            if !self.breakpoints.iter().any(|breakpoint| breakpoint.is_from_editor && breakpoint.id == entry.id) {
                if previous.iter().any(|old| old.id == entry.id) {
                    self.history.hit_counter.reset(entry.id);
                }
                errors.extend(self.add_editor_breakpoint(entry).err().map(|error| (entry.id, error.to_string())));
            }
        }
        self.breakpoints.editor_entries.clone_from(&editor.entries);
        errors
    }

    fn add_editor_breakpoint(&mut self, entry: &EditorBreakpoint) -> Result<(), DebugError> {
        let triggers = match &entry.target {
            BreakpointTarget::Locations(locations) => locations.iter().copied().map(Trigger::from).collect(),
            BreakpointTarget::Command(command) => self.resolve_breakpoint_command(command)?,
        };
        for trigger in triggers {
            let spec = BreakpointSpec { trigger, options: entry.options.clone(), command: None };
            let breakpoint = Breakpoint { id: entry.id, is_from_editor: true, ..self.compile_breakpoint(spec)? };
            self.breakpoints.insert(breakpoint);
        }
        Ok(())
    }

    fn resolve_breakpoint_command(&self, command: &str) -> Result<Vec<Trigger>, DebugError> {
        match split_first_word(command) {
            ("break", location) => Ok(self.inspect().resolve_location(location)?.into_iter().map(Into::into).collect()),
            ("watch", target) => self.inspect().resolve_watch(target),
            ("catch", event) if let Some(trigger) = Trigger::from_catch_event(event) => Ok(vec![trigger]),
            _ => Err(DebugError::Invalid(format!("`{command}` is not a break, watch or catch command"))),
        }
    }

    /// Returns a [`BreakpointTarget::Command`] that recreates `breakpoint` in a later run.
    pub fn format_breakpoint_command(&self, breakpoint: &Breakpoint) -> String {
        match (&breakpoint.trigger, &breakpoint.command) {
            // The variables in a subscript have no value at the start of a run.
            (Trigger::Variable { subscripts, .. }, _) if !subscripts.is_empty() => {
                self.formatter().format_trigger(&breakpoint.trigger)
            }
            // Another bank may be paged in at the start of a run.
            (Trigger::StorageWrite(range), _) if let Some(bank) = range.bank => {
                let (first, last) = (range.addresses.start(), range.addresses.end());
                let end = if last > first { format!("..${last:04X}") } else { String::new() };
                format!("watch {}:${first:04X}{end}", bank.number)
            }
            (_, Some(command)) => command.clone(),
            (Trigger::Address(address), None) => format!("break ${address:04X}"),
            (trigger, None) => self.formatter().format_trigger(trigger),
        }
    }

    /// Returns what log points have printed since the previous call.
    pub fn take_log_lines(&mut self) -> Vec<String> {
        self.stepper.log.take_lines()
    }

    /// Removes all breakpoints, and numbers the next one 1.
    pub fn reset_breakpoints(&mut self) {
        self.breakpoints.retain(|_| false);
        self.breakpoints.last_id = 0;
        self.history.hit_counter = Default::default();
    }
}
