//! The Tape and disk panel: the files on the medium of the running program.

use egui::{RichText, Ui};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::{InspectCommand, MediumCommand, RunCommand};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::formats::Format;
use crate::formats::medium::{Medium, MediumFile};
use crate::project::CodeBlock;
use crate::workspace::{DocumentId, LaunchMode};

pub const SPEC: PanelSpec =
    PanelSpec::new("Medium", "Tape and disk", Icon::CassetteTape, DockRegion::BelowDocuments, |panels| {
        &mut panels.medium
    });

#[derive(Default)]
pub struct MediumPanel {
    /// The medium that `files` were listed from.
    medium: Option<Medium>,
    files: Vec<MediumFile>,
}

impl Panel for MediumPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(emulator) = context.emulator() else {
            widgets::placeholder(ui, Icon::CassetteTape, "Load a program to see its tape or disk.");
            if let Some(document) = context.workspace.active_main_document()
                && ui.vertical_centered(|ui| widgets::link(ui, Icon::Play, "Load it, paused")).inner.clicked()
            {
                commands.push(RunCommand::launch(document.id, LaunchMode::Paused).into());
            }
            return;
        };
        let medium = emulator.snapshot.machine.read_medium();
        if self.medium.as_ref() != Some(&medium) {
            self.files = medium.list_files();
        }
        let saved_files = context.workspace.find_saved_files().filter(|files| !files.is_empty());
        let is_from_image = Format::from_path(emulator.program.path())
            .is_some_and(|format| medium.extensions().contains(&format.extension()));
        widgets::toolbar(ui, "medium", Edge::Top, |ui| {
            ui.label(widgets::strong(widgets::capitalize(medium.noun())));
            let buttons = [
                (Icon::Plus, "Add…", true, MediumCommand::ChooseFileToAdd),
                (Icon::FileOutput, "Export…", true, MediumCommand::Export),
                (
                    Icon::Save,
                    "Write into the image…",
                    is_from_image && saved_files.is_some(),
                    MediumCommand::ConfirmWriteIntoImage,
                ),
                (Icon::Trash2, "Reset…", saved_files.is_some(), MediumCommand::ConfirmDiscard),
                (Icon::FileCode, "Open the BASIC in memory", true, MediumCommand::OpenProgramInMemory),
            ];
            for (icon, title, is_shown, command) in buttons {
                if is_shown && widgets::link(ui, icon, title).clicked() {
                    commands.push(command.into());
                }
            }
        });
        if self.files.is_empty() {
            widgets::placeholder(ui, Icon::CassetteTape, &format!("The {} is empty.", medium.noun()));
        } else {
            widgets::virtual_list(ui, self.files.len(), |ui, index| {
                let file = &self.files[index];
                let is_saved = saved_files.is_some_and(|files| files.contains(file));
                show_file(ui, file, is_saved, emulator.document_id, commands);
            });
        }
        self.medium = Some(medium);
    }
}

fn show_file(ui: &mut Ui, file: &MediumFile, is_saved: bool, document_id: DocumentId, commands: &mut Vec<AppCommand>) {
    let (palette, name) = (Palette::of(ui), file.format_name());
    let length = widgets::format_count(file.content().len(), "byte");
    let description = format!("{name}, {}, {length}{}", file.kind_name(), if is_saved { ", saved" } else { "" });
    widgets::list_row(ui, &description, false, |ui| {
        widgets::list_cell(ui, 136.0, widgets::code(&name));
        widgets::list_cell(ui, 100.0, RichText::new(file.kind_name()).size(12.0).color(palette.dim));
        widgets::list_cell(ui, 84.0, RichText::new(length).size(12.0).color(palette.dim));
        widgets::list_cell(
            ui,
            44.0,
            RichText::new(if is_saved { "saved" } else { "" }).size(12.0).color(palette.green),
        );
        if widgets::link(ui, Icon::Download, "Extract…").accessible_name(format!("Extract {name}")).clicked() {
            commands.push(MediumCommand::Extract(file.clone()).into());
        }
        if file.is_program()
            && widgets::link(ui, Icon::FileCode, "Open").accessible_name(format!("Open {name}")).clicked()
        {
            commands.push(MediumCommand::Open(file.clone()).into());
        }
        if let Some(block) = file.read_tape_header().and_then(|header| CodeBlock::new(&header, file.content()))
            && widgets::link(ui, Icon::Binary, "Disassemble").accessible_name(format!("Disassemble {name}")).clicked()
        {
            commands.push(InspectCommand::OpenCodeBlock(document_id, block).into());
        }
    });
}
