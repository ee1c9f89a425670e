//! The breakpoints of a project, however they were made. Each run of its program gets a copy.

use super::emulator::AddedBreakpoint;
use super::{Document, DocumentId, Workspace};
use crate::common::Span;
use crate::debug::{BreakpointId, BreakpointOptions, CodeLocation};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BreakpointSettings {
    /// The number that the console uses. It is assigned at the end of the frame.
    pub id: Option<BreakpointId>,
    pub options: BreakpointOptions,
    pub is_enabled: bool,
}

impl Default for BreakpointSettings {
    fn default() -> Self {
        BreakpointSettings { id: None, options: BreakpointOptions::default(), is_enabled: true }
    }
}

/// It is attached to the span of a statement, and moves with it when the text is edited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceBreakpoint {
    pub span: Span,
    pub settings: BreakpointSettings,
}

/// A watchpoint, a catchpoint, or a breakpoint on code that has no source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandBreakpoint {
    /// The console command without its options, such as `watch score`.
    pub command: String,
    pub settings: BreakpointSettings,
}

/// A breakpoint of either kind, as it is listed.
pub struct BreakpointSummary<'a> {
    /// The console command without its options.
    pub command: String,
    pub settings: &'a BreakpointSettings,
    pub source: Option<(&'a Document, Span)>,
    /// Why it cannot be hit.
    pub unresolved_reason: Option<String>,
}

impl std::fmt::Display for BreakpointSummary<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let id = self.settings.id.map_or_default(|id| format!("{id}: "));
        write!(out, "{id}{}{}", self.command, self.settings.options)?;
        match &self.unresolved_reason {
            _ if !self.settings.is_enabled => write!(out, " (disabled)"),
            Some(reason) => write!(out, " (unresolved: {reason})"),
            None => Ok(()),
        }
    }
}

pub(super) fn format_address_command(address: u16) -> String {
    format!("break ${address:04X}")
}

impl Document {
    pub fn find_statement_at_caret(&self) -> Option<Span> {
        let caret = self.buffer.selection().caret;
        let statement =
            self.analysis.find_statement_near(caret, &self.buffer.line_span(self.buffer.find_line_index(caret)))?;
        Some(statement.span.clone())
    }

    /// Returns the span for a breakpoint at the caret: that of its statement, or else the text of its row.
    pub fn find_breakpoint_span_at_caret(&self) -> Option<Span> {
        let row = self.buffer.line_span(self.buffer.find_line_index(self.buffer.selection().caret));
        self.find_statement_at_caret().or_else(|| self.find_breakpoint_span_in(row))
    }

    /// Returns the span of the first breakpoint or else the first statement in `span`, or else its text unless that is
    /// blank.
    pub fn find_breakpoint_span_in(&self, span: Span) -> Option<Span> {
        let statements = self.analysis.statements.iter().map(|statement| &statement.span);
        let candidates = self.breakpoints.iter().map(|breakpoint| &breakpoint.span).chain(statements.clone());
        let found = candidates.into_iter().find(|candidate| span.contains(&candidate.start));
        found.or_else(|| statements.into_iter().find(|statement| statement.contains(&span.start))).cloned().or_else(
            || {
                let text = &self.buffer.text()[span.clone()];
                let start = span.end - text.trim_start().len();
                Some(start..start + text.trim().len()).filter(|trimmed| !trimmed.is_empty())
            },
        )
    }

    /// Returns the settings of the breakpoint at `span`, adding one if there is none.
    pub fn get_or_insert_breakpoint(&mut self, span: Span) -> &mut BreakpointSettings {
        self.map_spans_through_edits();
        let index = self.breakpoints.partition_point(|breakpoint| breakpoint.span.start < span.start);
        if self.breakpoints.get(index).is_none_or(|breakpoint| breakpoint.span.start != span.start) {
            self.breakpoints.insert(index, SourceBreakpoint { span, settings: BreakpointSettings::default() });
        }
        &mut self.breakpoints[index].settings
    }

    /// Removes the breakpoints that start in `span`. If there are none, adds one.
    pub fn toggle_breakpoint_in(&mut self, span: Span) {
        if self.breakpoints.extract_if(.., |breakpoint| span.contains(&breakpoint.span.start)).count() == 0
            && let Some(span) = self.find_breakpoint_span_in(span)
        {
            self.get_or_insert_breakpoint(span);
        }
    }

    /// Resizes each breakpoint to its statement in the latest analysis, and removes those whose statement was deleted.
    pub(super) fn snap_breakpoints_to_statements(&mut self) {
        self.breakpoints.retain_mut(|breakpoint| {
            breakpoint.span = self.analysis.snap_to_statement(breakpoint.span.clone());
            !breakpoint.span.is_empty()
        });
        self.breakpoints.sort_by_key(|breakpoint| breakpoint.span.start);
        self.breakpoints.dedup_by_key(|breakpoint| breakpoint.span.clone());
    }

    fn iter_breakpoint_settings(&mut self) -> impl Iterator<Item = &mut BreakpointSettings> {
        let commands = self.command_breakpoints.iter_mut().map(|breakpoint| &mut breakpoint.settings);
        self.breakpoints.iter_mut().map(|breakpoint| &mut breakpoint.settings).chain(commands)
    }

    fn retain_breakpoints(&mut self, is_kept: impl Fn(&BreakpointSettings) -> bool) {
        self.breakpoints.retain(|breakpoint| is_kept(&breakpoint.settings));
        self.command_breakpoints.retain(|breakpoint| is_kept(&breakpoint.settings));
    }
}

impl Workspace {
    pub fn find_breakpoint_mut(&mut self, id: BreakpointId) -> Option<&mut BreakpointSettings> {
        self.documents.iter_mut().flat_map(Document::iter_breakpoint_settings).find(|settings| settings.id == Some(id))
    }

    pub fn remove_breakpoint(&mut self, id: BreakpointId) {
        for document in &mut self.documents {
            document.retain_breakpoints(|settings| settings.id != Some(id));
        }
    }

    /// Removes the breakpoints of the project of document `id`, and for this run those of `.break` directives.
    pub fn remove_all_breakpoints(&mut self, id: DocumentId) {
        let Some(project_id) = self.document(id).map(Document::project_id) else { return };
        for document in self.documents.iter_mut().filter(|document| document.project_id() == project_id) {
            document.retain_breakpoints(|_| false);
        }
        if let Some(emulator) = self.emulator.as_mut().filter(|emulator| emulator.document_id == project_id) {
            emulator.breakpoints.directive_addresses.clear();
        }
    }

    /// Lists the breakpoints of the project of document `id`: those in its files in order, and then the others.
    pub fn list_breakpoints(&self, id: DocumentId) -> Vec<BreakpointSummary<'_>> {
        let mut summaries = Vec::new();
        let documents = self.list_project_files(id);
        for &document in &documents {
            for breakpoint in &document.breakpoints {
                let start = breakpoint.span.start;
                let statement = (document.program.file_count() == 1 && document.up_to_date_program().is_some())
                    .then(|| document.program.debug_info().find_statement_at(document.file?, start));
                let location = statement.flatten().map_or_else(
                    || self.format_row(document, start),
                    |found| document.program.debug_info().to_source_location(found).to_string(),
                );
                summaries.push(BreakpointSummary {
                    command: format!("break {location}"),
                    settings: &breakpoint.settings,
                    source: Some((document, breakpoint.span.clone())),
                    unresolved_reason: self.find_unresolved_reason(document, breakpoint),
                });
            }
        }
        for CommandBreakpoint { command, settings } in
            documents.iter().flat_map(|document| &document.command_breakpoints)
        {
            let unresolved_reason =
                self.emulator.as_ref().and_then(|emulator| emulator.find_breakpoint_error(settings.id?));
            summaries.push(BreakpointSummary { command: command.clone(), settings, source: None, unresolved_reason });
        }
        summaries
    }

    /// Returns why `breakpoint` of `document` cannot be hit.
    pub fn find_unresolved_reason(&self, document: &Document, breakpoint: &SourceBreakpoint) -> Option<String> {
        let (analysis, span) = (&document.analysis, &breakpoint.span);
        let emulator = self.emulator.as_ref().filter(|emulator| emulator.runs(document));
        if let Some((emulator, id)) = emulator.zip(breakpoint.settings.id)
            && emulator.is_breakpoint_resolved(id)
        {
            return emulator.find_breakpoint_error(id);
        }
        let next = analysis.statements.partition_point(|statement| statement.span.end <= span.start);
        let has_code = analysis.statements.get(next).is_some_and(|statement| statement.span.start < span.end);
        Some(match document.file {
            _ if document.analysis_count() == 0 => return None,
            None => format!("{} does not import this file", self.main_document(document.id)?.name()),
            Some(file)
                if let Some(build) = document.up_to_date_program().and_then(|program| program.structured())
                    && build.is_removed(&crate::common::FileSpan { file, span: span.clone() }) =>
            {
                crate::project::REMOVED_CODE_MESSAGE.to_owned()
            }
            Some(_) if has_code && emulator.is_some() && breakpoint.settings.id.is_some() => {
                "the running build does not contain this code; replay the edit or restart".to_owned()
            }
            Some(_) if has_code => return None,
            Some(_) if !document.is_assembly() => "there is no statement here".to_owned(),
            Some(_) if analysis.totals.error_count > 0 => {
                "no instruction is assembled here, and the build has errors".to_owned()
            }
            Some(_) => {
                "no instruction is assembled here: it is a comment, a label, data, or in an unused macro or branch"
                    .to_owned()
            }
        })
    }

    pub(super) fn assign_breakpoint_ids(&mut self) {
        for settings in self.documents.iter_mut().flat_map(Document::iter_breakpoint_settings) {
            if settings.id.is_none() {
                self.last_breakpoint_id += 1;
                settings.id = Some(BreakpointId(self.last_breakpoint_id));
            }
        }
    }

    /// Removes the breakpoints on the instruction at `address` of the running program. If there are none, adds one.
    pub fn toggle_address_breakpoint(&mut self, address: u16) {
        let Some(emulator) = &mut self.emulator else { return };
        let ids = emulator.list_breakpoints_at(address);
        emulator.breakpoints.directive_addresses.retain(|&known| known != address);
        if ids.is_empty() {
            let locations = vec![CodeLocation::Instruction(address)];
            self.add_breakpoint(&locations, format_address_command(address), BreakpointSettings::default());
        }
        for id in ids {
            self.remove_breakpoint(id);
        }
    }

    /// Takes over the breakpoints that requests have added to the running debugger.
    pub(super) fn adopt_added_breakpoints(&mut self) {
        let added = self.emulator.as_mut().map_or_default(|emulator| emulator.take_added_breakpoints());
        for AddedBreakpoint { ids, locations, command, options } in added {
            // The editor may have allocated the same number meanwhile.
            let id = Some(BreakpointId(*ids.start())).filter(|id| id.0 > self.last_breakpoint_id);
            self.last_breakpoint_id = self.last_breakpoint_id.max(*ids.end());
            self.add_breakpoint(&locations, command, BreakpointSettings { id, options, is_enabled: true });
        }
    }

    /// Adds a source breakpoint if one span produces exactly `locations` in the running program. Otherwise adds `command`.
    fn add_breakpoint(&mut self, locations: &[CodeLocation], command: String, settings: BreakpointSettings) {
        let Some(emulator) = &self.emulator else { return };
        let debug_info = emulator.program.debug_info();
        let mut spans =
            locations.first().map_or_default(|&location| debug_info.find_source_spans(location)).into_iter();
        let source = spans.find(|span| debug_info.find_code_locations(span) == locations);
        let source = source.and_then(|span| emulator.revisions.find_source(&emulator.program, &self.documents, span));
        let source = source.map(|(document, span)| (document.id, span)).filter(|(_, span)| !span.is_empty());
        let id = source.as_ref().map_or(emulator.document_id, |(id, _)| *id);
        let Some(document) = self.document_mut(id) else { return };
        if let Some((_, span)) = source {
            *document.get_or_insert_breakpoint(span) = settings;
        } else {
            let is_same =
                |known: &CommandBreakpoint| known.command == command && known.settings.options == settings.options;
            document.command_breakpoints.retain(|known| !is_same(known));
            document.command_breakpoints.push(CommandBreakpoint { command, settings });
        }
    }
}
