//! Keeps the running debugger's breakpoints equal to the project's.
//!
//! The window sends its whole set whenever that changes. A console command adds to the debugger at once, so that the
//! next command sees it, and the window then adopts the breakpoint.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::{MutexGuard, PoisonError};

use super::EmulatorHandle;
use super::runner::{Runner, SharedState};
use crate::debug::{
    BreakpointId, BreakpointOptions, BreakpointTarget, CodeLocation, EditorBreakpoint, EditorBreakpoints, Trigger,
};
use crate::workspace::breakpoints::format_address_command;
use crate::workspace::{BreakpointSettings, Document, Revision};

/// Older lines are dropped if the window has not taken them.
const MAX_LOG_LINE_COUNT: usize = 5000;

/// The breakpoints that one command has added to the debugger.
pub struct AddedBreakpoint {
    pub ids: RangeInclusive<usize>,
    /// Empty for a watchpoint or a catchpoint.
    pub locations: Vec<CodeLocation>,
    pub command: String,
    pub options: BreakpointOptions,
}

/// What the emulator thread has to tell the window about breakpoints.
#[derive(Default)]
pub(super) struct BreakpointReport {
    added: Vec<AddedBreakpoint>,
    /// The largest id that has been put into `added`.
    last_reported_id: usize,
    errors: Vec<(BreakpointId, String)>,
    log_lines: Vec<String>,
}

/// The window's side of the exchange.
#[derive(Default)]
pub struct RunBreakpoints {
    /// The addresses of the `.break` directives that have not been removed in this run.
    pub directive_addresses: Vec<u16>,
    /// The locations of each source breakpoint, and the revision at which they were looked up.
    locations: HashMap<BreakpointId, (Revision, Vec<CodeLocation>)>,
    last_adopted_id: usize,
}

impl RunBreakpoints {
    pub(super) fn new(program: &crate::project::Program) -> RunBreakpoints {
        RunBreakpoints { directive_addresses: program.debug_info().source_breakpoints().to_vec(), ..Default::default() }
    }
}

impl SharedState {
    fn lock_breakpoint_report(&self) -> MutexGuard<'_, BreakpointReport> {
        self.breakpoint_report.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Runner {
    pub(super) fn apply_breakpoints(&mut self) {
        let errors = self.debugger.set_editor_breakpoints(&self.config.breakpoints);
        if std::mem::replace(&mut self.shared.lock_breakpoint_report().errors, errors.clone()) != errors {
            (self.wake)();
        }
    }

    /// Reports the breakpoints that the last request has added.
    pub(super) fn report_added_breakpoints(&mut self) {
        let mut report = self.shared.lock_breakpoint_report();
        let breakpoints = self.debugger.breakpoints().iter();
        let added: Vec<_> =
            breakpoints.filter(|added| !added.is_from_editor && added.id.0 > report.last_reported_id).collect();
        for group in added.chunk_by(|first, second| first.command.is_some() && first.command == second.command) {
            let locations = group.iter().filter_map(|breakpoint| match breakpoint.trigger {
                Trigger::Statement(location) => Some(CodeLocation::Statement(location)),
                Trigger::Address(address) => Some(CodeLocation::Instruction(address)),
                _ => None,
            });
            let locations: Vec<CodeLocation> = locations.collect();
            let command = match locations[..] {
                [CodeLocation::Instruction(address)] => format_address_command(address),
                _ => self.debugger.format_breakpoint_command(group[0]),
            };
            report.last_reported_id = group[group.len() - 1].id.0;
            let ids = group[0].id.0..=report.last_reported_id;
            report.added.push(AddedBreakpoint { ids, locations, command, options: group[0].to_options() });
        }
    }

    pub(super) fn report_log_lines(&mut self) {
        let lines = &mut self.shared.lock_breakpoint_report().log_lines;
        lines.extend(self.debugger.take_log_lines());
        lines.drain(..lines.len().saturating_sub(MAX_LOG_LINE_COUNT));
    }
}

impl EmulatorHandle {
    /// Returns what log points have printed since the previous call.
    pub fn take_log_lines(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.lock_breakpoint_report().log_lines)
    }

    pub(in crate::workspace) fn take_added_breakpoints(&mut self) -> Vec<AddedBreakpoint> {
        let mut report = self.shared.lock_breakpoint_report();
        self.breakpoints.last_adopted_id = report.last_reported_id;
        std::mem::take(&mut report.added)
    }

    /// Returns why the target, the condition or the log message of breakpoint `id` does not compile in this run.
    pub(in crate::workspace) fn find_breakpoint_error(&self, id: BreakpointId) -> Option<String> {
        let report = self.shared.lock_breakpoint_report();
        report.errors.iter().find(|(failed_id, _)| *failed_id == id).map(|(_, message)| message.clone())
    }

    pub(in crate::workspace) fn is_breakpoint_resolved(&self, id: BreakpointId) -> bool {
        self.breakpoints.locations.get(&id).is_some_and(|(_, locations)| !locations.is_empty())
    }

    pub fn has_breakpoint_at(&self, address: u16) -> bool {
        !self.list_breakpoints_at(address).is_empty()
    }

    pub(in crate::workspace) fn list_breakpoints_at(&self, address: u16) -> Vec<BreakpointId> {
        let is_at_address = |entry: &&EditorBreakpoint| match &entry.target {
            BreakpointTarget::Locations(locations) => locations.contains(&CodeLocation::Instruction(address)),
            BreakpointTarget::Command(command) => *command == format_address_command(address),
        };
        self.config.breakpoints.entries.iter().filter(is_at_address).map(|entry| entry.id).collect()
    }

    /// Sends the breakpoints of those `documents` that the program was built from, if they have changed.
    pub(in crate::workspace) fn send_breakpoints(&mut self, documents: &[Document], last_allocated_id: usize) {
        let mut entries = Vec::new();
        let mut add_entry = |settings: &BreakpointSettings, target| {
            let id = settings.id.filter(|_| settings.is_enabled);
            entries.extend(id.map(|id| EditorBreakpoint { id, target, options: settings.options.clone() }));
        };
        for document in documents {
            for breakpoint in &document.breakpoints {
                let Some(id) = breakpoint.settings.id else { continue };
                let revision = document.buffer.revision();
                // The program does not change, so neither do the locations once they have been found.
                let is_valid = |(known, locations): &(Revision, Vec<_>)| *known == revision || !locations.is_empty();
                if !self.breakpoints.locations.get(&id).is_some_and(is_valid) {
                    let locations = self.find_code_locations(document, &breakpoint.span);
                    self.breakpoints.locations.insert(id, (revision, locations));
                }
                add_entry(&breakpoint.settings, BreakpointTarget::Locations(self.breakpoints.locations[&id].1.clone()));
            }
            for breakpoint in document.command_breakpoints.iter().filter(|_| document.id == self.document_id) {
                add_entry(&breakpoint.settings, BreakpointTarget::Command(breakpoint.command.clone()));
            }
        }
        entries.extend(self.breakpoints.directive_addresses.iter().map(|&address| EditorBreakpoint {
            // These have no number in the console.
            id: BreakpointId(usize::MAX - usize::from(address)),
            target: BreakpointTarget::Locations(vec![CodeLocation::Instruction(address)]),
            options: BreakpointOptions::default(),
        }));
        let last_adopted_id = self.breakpoints.last_adopted_id;
        self.update_config(|config| {
            config.breakpoints = EditorBreakpoints { entries, last_adopted_id, last_allocated_id }
        });
    }
}
