//! Dialogs that ask for a few values, and what is done with those values.

use anyhow::{Context, Result};

use super::{BreakpointReference, DebugCommand};
use crate::app::App;
use crate::app::scheduler::Prerequisite;
use crate::basic::refactor;
use crate::debug::Request;
use crate::ide::RenameTarget;
use crate::workspace::SourceRevisions;

/// What a [`Prompt`] changes. Each variant lists the fields that it expects.
#[derive(Clone)]
pub enum PromptTarget {
    /// The new name of a symbol, which was found in this revision of its project.
    Rename(RenameTarget, SourceRevisions),
    /// The first line number and the step.
    Renumber,
    /// The condition, the ignore count and the log message.
    Breakpoint(BreakpointReference),
    /// The value of the register with this name.
    Register(&'static str),
    /// The label of this address in the program of this document.
    Label(crate::workspace::DocumentId, u16),
    /// The name of a variable and its value.
    Variable,
}

impl PromptTarget {
    pub(super) fn prerequisite(&self) -> Prerequisite {
        match self {
            PromptTarget::Rename(..) | PromptTarget::Renumber | PromptTarget::Breakpoint(_) => Prerequisite::Build,
            PromptTarget::Register(_) | PromptTarget::Label(..) | PromptTarget::Variable => Prerequisite::None,
        }
    }
}

#[derive(Clone)]
pub struct Prompt {
    pub title: String,
    pub submit_label: &'static str,
    pub target: PromptTarget,
    /// The label and the text of each field.
    pub fields: Vec<(&'static str, String)>,
    /// The reason that the last submission was rejected.
    pub error: Option<String>,
    /// The index of the field that gets the keyboard focus in the next frame.
    pub field_to_focus: Option<usize>,
}

impl Prompt {
    pub fn new(title: impl Into<String>, submit_label: &'static str, target: PromptTarget) -> Prompt {
        Prompt { title: title.into(), submit_label, target, fields: Vec::new(), error: None, field_to_focus: Some(0) }
    }

    pub fn with_field(mut self, label: &'static str, text: impl Into<String>) -> Prompt {
        self.fields.push((label, text.into()));
        self
    }
}

pub enum PromptCommand {
    Open(Prompt),
    /// Applies the values, or reopens the prompt with an error message.
    Submit(Prompt),
}

impl App {
    pub(super) fn execute_prompt_command(&mut self, command: PromptCommand) -> Result<()> {
        match command {
            PromptCommand::Open(prompt) => self.open_dialog(prompt),
            PromptCommand::Submit(prompt) => {
                if let Err(error) = self.apply_prompt(&prompt) {
                    self.reopen_prompt(prompt, &error);
                }
            }
        }
        Ok(())
    }

    pub(super) fn reopen_prompt(&mut self, prompt: Prompt, error: &anyhow::Error) {
        self.open_dialog(Prompt { error: Some(format!("{error:#}")), field_to_focus: Some(0), ..prompt });
    }

    fn apply_prompt(&mut self, prompt: &Prompt) -> Result<()> {
        let values: Vec<&str> = prompt.fields.iter().map(|(_, text)| text.trim()).collect();
        match &prompt.target {
            PromptTarget::Rename(target, revision) => self.start_rename(prompt, target, revision, values[0])?,
            PromptTarget::Renumber => {
                anyhow::ensure!(
                    self.require_active()?.is_main(),
                    "an included file cannot be renumbered, because other files may jump into it"
                );
                let numbers = values[0].parse().ok().zip(values[1].parse().ok());
                let (first, step) = numbers.context("the first line and the step must be whole numbers")?;
                self.require_active_mut()?
                    .rewrite(|text, listing| refactor::renumber_lines(text, listing, first, step))?;
            }
            PromptTarget::Breakpoint(reference) => self.apply_breakpoint_fields(reference, &values)?,
            &PromptTarget::Register(name) => {
                self.execute(DebugCommand::Send(Request::SetRegister {
                    name: name.to_owned(),
                    value: values[0].to_owned(),
                }));
            }
            &PromptTarget::Label(document_id, address) => self.workspace.set_label(document_id, address, values[0])?,
            PromptTarget::Variable => {
                self.execute(DebugCommand::Send(Request::Assign {
                    target: values[0].to_owned(),
                    value: values[1].to_owned(),
                }));
            }
        }
        Ok(())
    }
}
