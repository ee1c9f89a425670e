//! Shortening a listing, and exporting it as a contest entry.

use anyhow::{Context, Result};

use super::RunCommand;
use crate::app::App;
use crate::app::dialogs::{Confirmation, EntryDialog, EntrySource, SavingsDialog, ShrinkDialog};
use crate::app::scheduler::TaskKind;
use crate::debug::Debugger;
use crate::host::TaskHandle;
use crate::optimizer::{self, SizeHint};
use crate::shrink;
use crate::workspace::{DocumentId, Revision};

pub enum ContestCommand {
    /// Searches for shorter forms of the line at the caret.
    FindSavings,
    ShowSavings {
        document_id: DocumentId,
        revision: Revision,
        line_number: u16,
        savings: Vec<SizeHint>,
    },
    Shrink,
    RunShrunk,
    /// Like `PreviewEntry`, but first offers the remedies for a program that is too long.
    ExportEntry,
    PreviewEntry {
        shrinks: bool,
    },
}

impl App {
    pub(super) fn execute_contest_command(&mut self, command: ContestCommand) -> Result<()> {
        match command {
            ContestCommand::FindSavings => self.start_savings_search()?,
            ContestCommand::ShowSavings { document_id, revision, line_number, savings } => {
                self.open_dialog(SavingsDialog { document_id, revision, line_number, savings });
            }
            ContestCommand::Shrink => {
                let source = self.create_active_build_request()?;
                self.open_dialog(ShrinkDialog::start(source, &self.workspace));
            }
            ContestCommand::RunShrunk => {
                let source = self.create_active_build_request()?;
                self.spawn_task(TaskKind::Independent, move |_| {
                    let program = source.build()?;
                    let shrunk =
                        program.with_text(shrink::shrink_unverified(&program, program.read_settings().category)?.text);
                    Ok(RunCommand::OpenAndPlay(format!("{}-shrunk.bas", shrunk.name()), Box::new(shrunk)))
                });
            }
            ContestCommand::ExportEntry => self.export_entry()?,
            ContestCommand::PreviewEntry { shrinks } => self.preview_entry(shrinks)?,
        }
        Ok(())
    }

    fn start_savings_search(&mut self) -> Result<()> {
        let document = self.require_active()?;
        anyhow::ensure!(document.is_main(), "shorter forms are searched for only in the main file");
        let source = self.create_active_build_request()?;
        let caret = document.buffer.selection().caret;
        self.spawn_task(TaskKind::Independent, move |_| {
            let program = source.build()?;
            let listing = program.listing().context("this command needs a BASIC listing")?;
            let index = listing.lines.iter().rposition(|line| line.span.start <= caret);
            let index = index.context("put the cursor in a line first")?;
            Ok(ContestCommand::ShowSavings {
                document_id: source.document_id,
                revision: source.revision,
                line_number: listing.lines[index].number,
                savings: optimizer::find_size_hints(program.text(), listing, index)
                    .context("no shorter form is proven safe")?,
            })
        });
        Ok(())
    }

    fn export_entry(&mut self) -> Result<()> {
        let document = self.require_active_main()?;
        if document.analysis.totals.fits != Some(false)
            || document.program().structured().is_some()
            || document.is_assembly()
        {
            return self.preview_entry(false);
        }
        self.open_dialog(
            Confirmation::new("Too long to enter", "The program exceeds its category. Shrinking it may help.")
                .with_choice("Shrink the program…", ContestCommand::Shrink)
                .with_choice("Enter the shrunk build…", ContestCommand::PreviewEntry { shrinks: true }),
        );
        Ok(())
    }

    /// Copies the debugger of the current run, if that runs the active project as it is now.
    pub(super) fn query_played_game(&self) -> Result<Option<TaskHandle<Debugger>>> {
        let document = self.require_active_main()?;
        let emulator = self.workspace.emulator.as_ref().filter(|emulator| {
            emulator.program.text() == document.buffer.text()
                && (emulator.program.file_count() == 1 || !self.workspace.is_running_program_stale())
        });
        Ok(emulator.map(|emulator| emulator.query(|debugger| Ok(debugger.clone()))))
    }

    fn preview_entry(&mut self, shrinks: bool) -> Result<()> {
        let document = self.require_active_main()?;
        let played_game = if shrinks { None } else { self.query_played_game()? };
        let source = EntrySource {
            request: self.create_active_build_request()?,
            is_untitled: document.path().is_none(),
            shrinks,
        };
        self.open_dialog(EntryDialog::start(source, played_game, &self.workspace));
        Ok(())
    }
}
