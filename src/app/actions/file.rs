//! The File menu.

use std::path::Path;

use egui::{Key, Ui};

use super::{Action, CTRL, CTRL_SHIFT, Menu};
use crate::app::commands::format_file_name;
use crate::app::commands::{ExportCommand, FileCommand, FileDialogCommand, MediumCommand, ViewCommand};
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, ViewContext, panels};
use crate::workspace::DocumentTemplate;

pub const NEW_SPECTRUM_LISTING: Action =
    Action::new("New Spectrum listing", || FileCommand::New(DocumentTemplate::Spectrum).into())
        .with_icon(Icon::FilePlus)
        .with_shortcut(CTRL, Key::N);
pub const NEW_C64_LISTING: Action =
    Action::new("New C64 listing", || FileCommand::New(DocumentTemplate::Commodore).into()).with_icon(Icon::FilePlus);
pub const NEW_C64_ASSEMBLY: Action =
    Action::new("New C64 assembly", || FileCommand::New(DocumentTemplate::Assembly).into()).with_icon(Icon::Cpu);
pub const NEW_SPECTRUM_ASSEMBLY: Action =
    Action::new("New Spectrum assembly", || FileCommand::New(DocumentTemplate::Z80Assembly).into())
        .with_icon(Icon::Cpu);
pub const OPEN: Action = Action::new("Open…", || FileDialogCommand::ChooseProgram.into())
    .with_icon(Icon::FolderOpen)
    .with_shortcut(CTRL, Key::O);

pub const MENU: Menu = Menu {
    title: "File",
    groups: &[
        &[NEW_SPECTRUM_LISTING, NEW_C64_LISTING, NEW_SPECTRUM_ASSEMBLY, NEW_C64_ASSEMBLY],
        &[
            Action::new("New C64 autostart, by a vector", || {
                FileCommand::New(DocumentTemplate::VectorAutostart).into()
            }),
            Action::new("New C64 autostart, by the stack", || {
                FileCommand::New(DocumentTemplate::StackAutostart).into()
            }),
        ],
        &[
            OPEN,
            Action::for_emulator("Open the BASIC in the machine's memory", || {
                MediumCommand::OpenProgramInMemory.into()
            }),
            Action::new("Sample games", || ViewCommand::ShowPanel(&panels::start::SPEC).into())
                .with_icon(Icon::Gamepad2),
        ],
        &[
            Action::for_document("Save", || FileCommand::SaveActive.into())
                .with_icon(Icon::Save)
                .with_shortcut(CTRL, Key::S),
            Action::for_document("Save as…", || FileCommand::SaveActiveAs.into()).with_shortcut(CTRL_SHIFT, Key::S),
            Action::for_document("Save all", || FileCommand::SaveAll.into()).with_icon(Icon::SaveAll),
            Action::for_document("Build an image…", || ExportCommand::Image.into())
                .with_icon(Icon::CassetteTape)
                .with_shortcut(CTRL, Key::B),
            Action::for_document("Export a web page…", || ExportCommand::WebPage.into()).with_icon(Icon::Globe),
            Action::for_document("Publish…", || ExportCommand::PublishingKit.into()).with_icon(Icon::Rocket),
            super::run::EXPORT_STATE,
            Action::for_emulator("Export the tape or disk…", || MediumCommand::Export.into()),
        ],
        &[
            Action::for_document("Close file", || FileCommand::CloseActive.into())
                .with_icon(Icon::X)
                .with_shortcut(CTRL, Key::W),
            Action::new("Quit", || FileCommand::Quit.into()).with_icon(Icon::Power).with_shortcut(CTRL, Key::Q),
        ],
    ],
    show_extra_items: Some(show_recent_files),
};

/// Returns the file name of `path`, and its directory with the home directory abbreviated to `~`.
pub fn describe_recent_file(path: &Path) -> (String, String) {
    let directory = path.parent().unwrap_or(path);
    let abbreviated =
        std::env::home_dir().and_then(|home| Some(Path::new("~").join(directory.strip_prefix(home).ok()?)));
    (format_file_name(path), abbreviated.as_deref().unwrap_or(directory).display().to_string())
}

fn show_recent_files(ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
    let paths = &context.workspace.preferences.recent_files;
    if paths.is_empty() {
        return;
    }
    ui.separator();
    widgets::submenu(ui, Icon::History, "Recent files", |ui| {
        for path in paths.iter().map(Path::new) {
            let (name, directory) = describe_recent_file(path);
            if widgets::menu_item(ui, Some(Icon::FileCode), &name, &directory).clicked() {
                commands.push(FileCommand::open(path).into());
            }
        }
    });
}
