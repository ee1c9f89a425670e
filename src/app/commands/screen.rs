//! Opens, imports and exports the designs of the Screens panel.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::{Export, FilePurpose};
use crate::app::scheduler::TaskKind;
use crate::app::{App, panels};
use crate::graphics::screen::{self, Screen, ScreenEnvironment};
use crate::host::{self, FileDialogMode};
use crate::workspace::screen_designer::{Design, DesignSource};

pub enum ScreenCommand {
    Edit,
    New,
    Open(DesignSource),
    /// Replaces the open screen by what the emulator displays.
    CaptureGame,
    ChoosePicture,
    ImportPicture(PathBuf),
    Replace(Box<Screen>),
    ExportPicture,
}

impl App {
    pub(super) fn execute_screen_command(&mut self, command: ScreenCommand) -> Result<()> {
        match command {
            ScreenCommand::Edit => self.show_panel(&panels::screen_designer::SPEC),
            ScreenCommand::New => self.panels.screens.designer.start_screen(&self.workspace)?,
            ScreenCommand::Open(source) => self.panels.screens.designer.open_source(&self.workspace, source),
            ScreenCommand::CaptureGame => {
                let screen = screen::capture_screen(&*self.require_emulator()?.snapshot.machine);
                self.execute(ScreenCommand::Replace(Box::new(screen)));
            }
            ScreenCommand::ChoosePicture => {
                self.choose_path(
                    "Import a picture",
                    FileDialogMode::OpenFile,
                    &["png", "scr"],
                    FilePurpose::ImportScreen,
                );
            }
            ScreenCommand::ImportPicture(path) => {
                let environment = self.require_open_screen()?.1.clone();
                self.spawn_task(TaskKind::Open, move |_| {
                    let screen = screen::import_picture(&host::read_file(&path)?, &[environment], false);
                    Ok(ScreenCommand::Replace(Box::new(screen.with_context(|| path.display().to_string())?)))
                });
            }
            ScreenCommand::Replace(new) => {
                let old = self.require_open_screen()?.0;
                ensure!(
                    old.model.family() == new.model.family(),
                    "that screen belongs to the {}",
                    new.model.display_name()
                );
                let new = Screen { model: old.model, exit_cursor: old.exit_cursor, ..*new };
                self.panels.screens.designer.edit_design(|design| {
                    if let Design::Screen { screen, .. } = design {
                        *screen = new;
                    }
                });
            }
            ScreenCommand::ExportPicture => {
                let screen = self.require_open_screen()?.0.clone();
                self.choose_export_path(Export::Screen(Box::new(screen)));
            }
        }
        Ok(())
    }

    fn require_open_screen(&self) -> Result<(&Screen, &ScreenEnvironment)> {
        match self.panels.screens.designer.design() {
            Some(Design::Screen { screen, environment }) => Ok((screen, environment)),
            _ => anyhow::bail!("no screen is open in the Screens panel"),
        }
    }
}
