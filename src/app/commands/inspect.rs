//! Commands of the machine-level views: labels, symbol files, code blocks, and going to an instruction.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{EmulatorCommand, Prompt, PromptTarget, format_file_name};
use crate::app::scheduler::TaskKind;
use crate::app::{App, panels, widgets};
use crate::debug::{CodeLocation, LabelTable, Request};
use crate::host;
use crate::machine::Cycle;
use crate::project::CodeBlock;
use crate::workspace::DocumentId;

pub enum InspectCommand {
    /// Goes back to the cycle at which the instruction at the address started, and shows that instruction.
    GoToInstruction(Cycle, u16),
    AddWatch(String),
    /// Asks for the label of an address in the program of a document.
    EditLabel(DocumentId, u16),
    ReadSymbolFile(PathBuf),
    ImportSymbols(DocumentId, PathBuf, LabelTable),
    UnloadSymbolFile,
    OpenCodeBlock(DocumentId, CodeBlock),
}

impl App {
    pub(super) fn execute_inspect_command(&mut self, command: InspectCommand) -> Result<()> {
        match command {
            InspectCommand::GoToInstruction(cycle, address) => {
                if self.require_emulator()?.find_source_text(CodeLocation::Instruction(address)).is_empty() {
                    self.show_panel(&panels::cpu::SPEC);
                }
                self.execute(EmulatorCommand::Send(Request::SeekToInstruction(cycle)));
            }
            InspectCommand::AddWatch(expression) => {
                self.panels.variables.add_watch(expression);
                self.show_panel(&panels::variables::SPEC);
            }
            InspectCommand::EditLabel(document_id, address) => {
                let labels = self.workspace.get_stored_labels(self.workspace.require_document(document_id)?);
                let name = labels.typed.iter().find(|&(_, &labelled)| labelled == address).map_or("", |(name, _)| name);
                let prompt =
                    Prompt::new(format!("Label ${address:04X}"), "Set", PromptTarget::Label(document_id, address));
                self.open_dialog(prompt.with_field("Name, or nothing to remove it", name));
            }
            InspectCommand::ReadSymbolFile(path) => {
                let document_id = self.find_labelled_document()?;
                self.spawn_task(TaskKind::Independent, move |_| {
                    let table = host::read_symbol_file(&path)?;
                    Ok(InspectCommand::ImportSymbols(document_id, std::path::absolute(path)?, table))
                });
            }
            InspectCommand::ImportSymbols(document_id, path, table) => {
                let count = widgets::format_count(table.addresses().len(), "label");
                self.workspace.set_symbol_file(document_id, Some((&path, table)))?;
                self.show_info(format!("Loaded {count} from {}.", format_file_name(&path)));
            }
            InspectCommand::UnloadSymbolFile => self.workspace.set_symbol_file(self.find_labelled_document()?, None)?,
            InspectCommand::OpenCodeBlock(document_id, block) => {
                self.panels.code_block.open_block(document_id, block);
                self.show_panel(&panels::code_block::SPEC);
            }
        }
        Ok(())
    }

    /// Returns the document of the running program, or else the main file of the active project.
    fn find_labelled_document(&self) -> Result<DocumentId> {
        let running_id = self.workspace.emulator.as_ref().map(|emulator| emulator.document_id);
        running_id.or(self.workspace.active_main_document().map(|document| document.id)).context("no file is open")
    }
}
