//! Commands that change the breakpoints of a project.

use anyhow::{Context, Result};

use super::{Prompt, PromptTarget};
use crate::app::App;
use crate::app::scheduler::Prerequisite;
use crate::common::Span;
use crate::debug::{BreakpointId, BreakpointOptions, Command, Request};
use crate::workspace::DocumentId;

const LOG_MESSAGE_FIELD_INDEX: usize = 2;

#[derive(Clone)]
pub enum BreakpointReference {
    /// The breakpoint at this span, which is added if there is none.
    Source(DocumentId, Span),
    /// A breakpoint of this document's project.
    Existing(DocumentId, BreakpointId),
}

pub enum BreakpointCommand {
    ToggleAtCaret,
    EditAtCaret {
        is_log_point: bool,
    },
    Edit(BreakpointReference),
    Enable(BreakpointId, bool),
    Remove(BreakpointId),
    /// Removes those of this document's project.
    RemoveAll(DocumentId),
}

impl BreakpointCommand {
    pub(super) fn prerequisite(&self) -> Prerequisite {
        match self {
            BreakpointCommand::ToggleAtCaret | BreakpointCommand::EditAtCaret { .. } => Prerequisite::Build,
            _ => Prerequisite::None,
        }
    }
}

impl App {
    pub(super) fn execute_breakpoint_command(&mut self, command: BreakpointCommand) -> Result<()> {
        match command {
            BreakpointCommand::ToggleAtCaret => {
                let (_, document) = self.focus_editor()?;
                if let Some(span) = document.find_breakpoint_span_at_caret() {
                    document.toggle_breakpoint_in(span);
                }
            }
            BreakpointCommand::EditAtCaret { is_log_point } => {
                let document = self.require_active()?;
                match document.find_breakpoint_span_at_caret() {
                    Some(span) => {
                        self.open_breakpoint_prompt(BreakpointReference::Source(document.id, span), is_log_point)?
                    }
                    None => self.show_warning("Put the cursor in a statement first."),
                }
            }
            BreakpointCommand::Edit(reference) => self.open_breakpoint_prompt(reference, false)?,
            BreakpointCommand::Enable(id, is_enabled) => {
                self.workspace.find_breakpoint_mut(id).context("the breakpoint has been removed")?.is_enabled =
                    is_enabled;
            }
            BreakpointCommand::Remove(id) => self.workspace.remove_breakpoint(id),
            BreakpointCommand::RemoveAll(id) => self.workspace.remove_all_breakpoints(id),
        }
        Ok(())
    }

    fn open_breakpoint_prompt(&mut self, reference: BreakpointReference, is_log_point: bool) -> Result<()> {
        let existing = match &reference {
            BreakpointReference::Source(id, span) => {
                let mut breakpoints = self.workspace.require_document(*id)?.breakpoints.iter();
                breakpoints.find(|breakpoint| breakpoint.span == *span).map(|breakpoint| &breakpoint.settings)
            }
            BreakpointReference::Existing(_, id) => self.workspace.find_breakpoint_mut(*id).map(|settings| &*settings),
        };
        let options = existing.map_or_default(|settings| settings.options.clone());
        let is_log_point = is_log_point || options.log_message.is_some();
        let title = if is_log_point { "Log point" } else { "Conditional breakpoint" };
        let prompt = Prompt::new(title, "Set", PromptTarget::Breakpoint(reference))
            .with_field("Condition", options.condition.unwrap_or_default())
            .with_field("Ignore count", options.ignore_count.to_string())
            .with_field(
                "Log instead of stopping, with each {expression} evaluated",
                options.log_message.unwrap_or_default(),
            );
        self.open_dialog(Prompt {
            field_to_focus: Some(if is_log_point { LOG_MESSAGE_FIELD_INDEX } else { 0 }),
            ..prompt
        });
        Ok(())
    }

    /// `values` are those of the prompt's fields.
    pub(super) fn apply_breakpoint_fields(&mut self, reference: &BreakpointReference, values: &[&str]) -> Result<()> {
        let ignore_count = match values[1] {
            "" => 0,
            text => text.parse().ok().with_context(|| format!("the ignore count \"{text}\" is not a whole number"))?,
        };
        let [condition, log_message] =
            [values[0], values[LOG_MESSAGE_FIELD_INDEX]].map(|text| (!text.is_empty()).then(|| text.to_owned()));
        let options = BreakpointOptions { condition, ignore_count, log_message };
        let (BreakpointReference::Source(document_id, _) | BreakpointReference::Existing(document_id, _)) = *reference;
        let main_document = self.workspace.main_document(document_id);
        let labels = main_document.map_or_default(|main| self.workspace.get_stored_labels(main).load().0);
        let document = self.workspace.require_document_mut(document_id)?;
        document.check_breakpoint_options(&options, &labels)?;
        let settings = match reference {
            BreakpointReference::Source(_, span) => {
                anyhow::ensure!(document.buffer.text().get(span.clone()).is_some(), "the file has changed meanwhile");
                document.get_or_insert_breakpoint(span.clone())
            }
            BreakpointReference::Existing(_, id) => {
                self.workspace.find_breakpoint_mut(*id).context("the breakpoint has been removed")?
            }
        };
        settings.options = options;
        Ok(())
    }

    /// Runs `line` if it is `points` or `delete`, which also cover the breakpoints that the debugger does not have: the
    /// disabled and the unresolved ones. Returns the output.
    pub(super) fn run_breakpoint_console_line(&mut self, line: &str) -> Option<Result<String, String>> {
        let Ok(Some(Command::Request(request))) = Command::parse(line) else { return None };
        self.workspace.synchronize_emulator();
        let project_id =
            self.workspace.emulator.as_ref().map(|emulator| emulator.document_id).or(self.active_document_id())?;
        match request {
            Request::ListBreakpoints => {
                let lines =
                    self.workspace.list_breakpoints(project_id).into_iter().map(|summary| format!("{summary}\n"));
                return Some(Ok(lines.collect()));
            }
            Request::RemoveBreakpoint(id) if self.workspace.find_breakpoint_mut(id).is_none() => {
                return Some(Err(format!("there is no breakpoint or watch {id}")));
            }
            Request::RemoveBreakpoint(id) => self.workspace.remove_breakpoint(id),
            Request::RemoveAllBreakpoints => self.workspace.remove_all_breakpoints(project_id),
            _ => return None,
        }
        Some(Ok(String::new()))
    }
}
