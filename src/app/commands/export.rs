//! Writes files that are generated from a document or from the emulator.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::{FilePurpose, ViewCommand, format_file_name};
use crate::app::App;
use crate::app::scheduler::TaskKind;

use crate::contest::{EntryDraft, build_publishing_kit};
use crate::debug::{Debugger, export};
use crate::formats::medium::{Medium, MediumFile};
use crate::graphics::GraphicSet;
use crate::graphics::screen::Screen;
use crate::host::TaskHandle;
use crate::machine::FrameBuffer;
use crate::web::WebPage;
use crate::workspace::{BuildRequest, Document, FirmwareSelection};

/// The content to write, captured before the user chooses a path.
pub enum Export {
    /// An image in the format that the path's extension names.
    Image(BuildRequest),
    WebPage(BuildRequest, FirmwareSelection),
    /// The pictures come from the played game, if there is one.
    PublishingKit(BuildRequest, FirmwareSelection, Option<TaskHandle<Debugger>>),
    Screenshot(Arc<FrameBuffer>),
    Script(String),
    Graphics(GraphicSet),
    Screen(Box<Screen>),
    /// A save state or a snapshot.
    Machine(Box<Debugger>),
    Medium(Medium),
    MediumFile(MediumFile),
    ContestEntry {
        draft: Box<EntryDraft>,
        /// If so, the entry is named after the ZIP.
        is_untitled: bool,
    },
}

impl Export {
    /// Returns the title and the extensions of the file dialog. The first extension is the default.
    fn describe(&self) -> (&'static str, &'static [&'static str]) {
        match self {
            Export::Image(source) => ("Build an image", source.last_program.model().spec().image_extensions),
            Export::WebPage(..) => ("Export a web page", &["html"]),
            Export::PublishingKit(..) => ("Save the kit for itch.io", &["zip"]),
            Export::Screenshot(_) => ("Save a screenshot", &["png"]),
            Export::Script(_) => ("Save the game as a script", &["play"]),
            Export::Graphics(_) => ("Export the graphics", &["png"]),
            Export::Screen(screen) => ("Export the screen", screen.adapter().spec().picture_extensions),
            Export::Machine(debugger) => ("Save the state", export::list_machine_extensions(debugger.machine())),
            Export::Medium(medium) => ("Export the tape or disk", medium.extensions()),
            Export::MediumFile(file) => ("Extract a file", file.extensions()),
            Export::ContestEntry { .. } => ("Export the contest entry", &["zip"]),
        }
    }

    fn encode(self, path: &Path) -> Result<Vec<u8>> {
        Ok(match self {
            Export::Image(source) => source.build()?.encode_file(path)?,
            Export::WebPage(source, firmware) => {
                let program = source.build()?;
                // The selected directory may supply ROMs that a page can hold.
                firmware.create_boot_options(&program, 0)?;
                WebPage::build(&program, None, &Default::default())?.format_html()?.into_bytes()
            }
            Export::PublishingKit(source, firmware, played_game) => {
                let (program, game) = (source.build()?, played_game.map(TaskHandle::wait).transpose()?);
                firmware.create_boot_options(&program, 0)?;
                build_publishing_kit(&program, game, &Default::default())?
            }
            Export::Screenshot(frame) => frame.encode_png()?,
            Export::Script(script) => script.into_bytes(),
            Export::Graphics(graphics) => graphics.to_png()?,
            Export::Screen(screen)
                if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("scr")) =>
            {
                screen.to_scr()?
            }
            Export::Screen(screen) => screen.to_png()?,
            Export::Machine(mut debugger) => export::export_machine(&mut debugger, path)?,
            Export::Medium(medium) => medium.encode(path)?,
            Export::MediumFile(file) => file.extract(path)?,
            Export::ContestEntry { mut draft, is_untitled } => {
                if is_untitled {
                    draft.set_file_name(path.with_extension("bas").file_name().unwrap_or_default());
                }
                draft.write_zip(Some(std::time::SystemTime::now()))?
            }
        })
    }
}

pub enum ExportCommand {
    Image,
    WebPage,
    PublishingKit,
    Screenshot,
    Script,
    Graphics,
    ChoosePath(Box<Export>),
    Write(Box<Export>, PathBuf),
}

impl App {
    pub(super) fn execute_export_command(&mut self, command: ExportCommand) -> Result<()> {
        match command {
            ExportCommand::Image => self.choose_export_path(Export::Image(self.create_active_build_request()?)),
            ExportCommand::WebPage => {
                self.choose_export_path(Export::WebPage(
                    self.create_active_build_request()?,
                    self.workspace.firmware(),
                ));
            }
            ExportCommand::PublishingKit => {
                let (source, played_game) = (self.create_active_build_request()?, self.query_played_game()?);
                // The entry's ZIP has the plain name.
                let name = format!("{}-web.zip", source.last_program.name());
                self.choose_named_export_path(
                    Export::PublishingKit(source, self.workspace.firmware(), played_game),
                    &name,
                );
            }
            ExportCommand::Screenshot => {
                self.choose_export_path(Export::Screenshot(self.require_emulator()?.snapshot.frame_buffer.clone()));
            }
            ExportCommand::Script => {
                let task = self.require_emulator()?.query(|debugger| {
                    Ok(ExportCommand::ChoosePath(Box::new(Export::Script(debugger.history().export_script()?))).into())
                });
                self.scheduler.add_task(TaskKind::Independent, task);
            }
            ExportCommand::Graphics => {
                self.choose_export_path(Export::Graphics(self.panels.graphics.designer.graphics().clone()));
            }
            ExportCommand::ChoosePath(export) => self.choose_export_path(*export),
            ExportCommand::Write(export, path) => {
                if matches!(*export, Export::WebPage(..) | Export::PublishingKit(..)) {
                    self.show_info(format!("Playing the game to find its controls, for {}…", format_file_name(&path)));
                }
                let guard_job = self.workspace.prepare_export_guard();
                self.spawn_task(TaskKind::Independent, move |_| {
                    let guard = guard_job.run();
                    guard.check_outputs([&path])?;
                    guard.write_file(&path, &export.encode(&path)?)?;
                    Ok(ViewCommand::ShowInfo(format!("Wrote {}", format_file_name(&path))))
                });
            }
        }
        Ok(())
    }

    pub(super) fn choose_export_path(&mut self, export: Export) {
        let source_name =
            self.workspace.active_main_document().map_or("game".to_owned(), Document::suggest_source_name);
        self.choose_named_export_path(export, &source_name);
    }

    /// Suggests `source_name` with the default extension of `export` in place of its own.
    pub(super) fn choose_named_export_path(&mut self, export: Export, source_name: &str) {
        let (title, extensions) = export.describe();
        let name = format_file_name(&Path::new(source_name).with_extension(extensions[0]));
        self.choose_output_file(title, name, extensions, FilePurpose::Export(Box::new(export)));
    }
}
