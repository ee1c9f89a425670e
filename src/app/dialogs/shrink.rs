//! The dialogs that preview the savings in one line, and the diff of a shrunk program.

use egui::text::LayoutJob;
use egui::{RichText, ScrollArea, Ui};
use similar::{ChangeTag, TextDiff};

use super::{Dialog, cancel_button, default_button, show_button_row};
use crate::app::commands::{ContestCommand, EditCommand};
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::basic::layout::AddressPolicy;
use crate::host::TaskHandle;
use crate::optimizer::SizeHint;
use crate::shrink::{self, ShrinkResult};
use crate::workspace::{BuildRequest, DocumentId, Revision, Workspace};

pub struct SavingsDialog {
    pub document_id: DocumentId,
    /// The revision to which the edits of `savings` apply.
    pub revision: Revision,
    pub line_number: u16,
    pub savings: Vec<SizeHint>,
}

impl Dialog for SavingsDialog {
    fn width(&self) -> f32 {
        540.0
    }

    fn show(&mut self, ui: &mut Ui, _: &ViewContext, commands: &mut Vec<AppCommand>) {
        let palette = Palette::of(ui);
        ui.heading(format!("Save characters in line {}", self.line_number));
        ui.weak(if self.savings.is_empty() {
            "No rewrite of this line alone makes it shorter."
        } else {
            "Click a rewrite to apply it. None changes what the program does."
        });
        ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for SizeHint { saved_length: gain, fix } in &self.savings {
                let row = widgets::list_row(ui, &format!("Saves {gain}: {}", fix.title), false, |ui| {
                    widgets::list_cell(ui, 30.0, widgets::code(format!("-{gain}")).color(palette.green));
                    ui.label(widgets::layout_message(ui, &fix.title));
                });
                if row.clicked() {
                    let edits = fix.edits.clone();
                    commands.push(EditCommand::Apply { id: self.document_id, revision: self.revision, edits }.into());
                    commands.push(ContestCommand::FindSavings.into());
                    ui.close();
                }
            }
        });
        show_button_row(ui, |ui| {
            let done = default_button(ui, "Done");
            let shrinks = ui.button("Shrink the whole program…").clicked();
            if shrinks {
                commands.push(ContestCommand::Shrink.into());
            }
            if done || shrinks {
                ui.close();
            }
        });
    }
}

/// Closing the dialog cancels its task.
pub struct ShrinkDialog {
    source: BuildRequest,
    task: TaskHandle<ShrinkOutcome>,
    result: Option<anyhow::Result<ShrinkOutcome>>,
}

struct ShrinkOutcome {
    shrunk: ShrinkResult,
    /// The line diff from the original text to the shrunk one.
    diff: Vec<(ChangeTag, String)>,
}

impl ShrinkDialog {
    pub fn start(source: BuildRequest, workspace: &Workspace) -> ShrinkDialog {
        let (task_source, firmware) = (source.clone(), workspace.firmware());
        let task = workspace.tasks.spawn(move |progress| {
            let program = task_source.build()?;
            let boot_options = firmware.create_boot_options(&program, 0)?;
            let category = program.read_settings().category;
            let shrunk =
                shrink::shrink_with_policy(&program, category, &boot_options, AddressPolicy::RequireProof, progress)?;
            let diff = compute_line_diff(program.text(), &shrunk.text);
            Ok(ShrinkOutcome { shrunk, diff })
        });
        ShrinkDialog { source, task, result: None }
    }
}

fn compute_line_diff(old: &str, new: &str) -> Vec<(ChangeTag, String)> {
    let [old_lines, new_lines] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let diff = TextDiff::from_slices(&old_lines, &new_lines);
    diff.iter_all_changes().map(|change| (change.tag(), change.value().to_owned())).collect()
}

/// Shows one side of `diff`: the unchanged lines, and those with `side_tag` highlighted in `colour`.
fn show_listing(ui: &mut Ui, title: &str, diff: &[(ChangeTag, String)], side_tag: ChangeTag, colour: egui::Color32) {
    widgets::heading(ui, title);
    let height = ui.content_rect().height() * 0.42;
    ScrollArea::vertical().id_salt(title).auto_shrink(false).min_scrolled_height(height).max_height(height).show(
        ui,
        |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for (tag, row) in diff.iter().filter(|(tag, _)| [ChangeTag::Equal, side_tag].contains(tag)) {
                let fill =
                    if *tag == ChangeTag::Equal { egui::Color32::TRANSPARENT } else { theme::make_translucent(colour) };
                egui::Frame::NONE.fill(fill).corner_radius(3).inner_margin(2).show(ui, |ui| {
                    ui.set_width(ui.available_width());
                    let (font, colour) = (theme::mono(11.5), Palette::of(ui).text);
                    let mut job = LayoutJob::simple(row.to_owned(), font, colour, ui.available_width());
                    job.wrap.break_anywhere = true;
                    ui.label(ui.painter().layout_job(job));
                });
            }
        },
    );
}

impl Dialog for ShrinkDialog {
    fn width(&self) -> f32 {
        if matches!(&self.result, Some(Ok(result)) if result.shrunk.text != self.source.text) { 920.0 } else { 480.0 }
    }

    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let palette = Palette::of(ui);
        if self.result.is_none() {
            self.result = self.task.poll();
            if self.result.is_some() {
                ui.request_discard("the dialog changes its width");
            }
        }
        ui.heading("Shrink the program");
        let ShrinkOutcome { shrunk, diff } = match &self.result {
            None => {
                ui.horizontal(|ui| {
                    ui.label(widgets::icon(Icon::Hourglass));
                    ui.weak("Shrinking, and verifying that both versions behave the same…");
                });
                return show_button_row(ui, cancel_button);
            }
            Some(Err(error)) => {
                ui.label(RichText::new(widgets::capitalize(&format!("{error:#}"))).color(palette.red));
                return show_button_row(ui, cancel_button);
            }
            Some(Ok(ShrinkOutcome { shrunk, .. })) if shrunk.text == self.source.text => {
                ui.label("No rewrite makes it shorter.");
                for remark in &shrunk.remarks {
                    ui.weak(widgets::capitalize(remark));
                }
                return show_button_row(ui, |ui| {
                    if default_button(ui, "Done") {
                        ui.close();
                    }
                });
            }
            Some(Ok(result)) => result,
        };
        ui.weak(shrunk.format_report().join(" "));
        let width = (ui.available_width() - 8.0) / 2.0;
        ui.horizontal_top(|ui| {
            for (title, side_tag, colour) in
                [("Original", ChangeTag::Delete, palette.red), ("Shrunk", ChangeTag::Insert, palette.green)]
            {
                ui.vertical(|ui| {
                    ui.set_width(width);
                    show_listing(ui, title, diff, side_tag, colour);
                });
            }
        });
        show_button_row(ui, |ui| {
            let BuildRequest { document_id: id, revision, .. } = self.source;
            let is_unchanged =
                context.workspace.document(id).is_some_and(|document| document.buffer.revision() == revision);
            if is_unchanged && default_button(ui, "Replace the text") {
                commands.push(EditCommand::SetText { id, revision, text: shrunk.text.clone() }.into());
                ui.close();
            }
            cancel_button(ui);
            ui.label(RichText::new("Undo restores your version.").color(palette.faint));
            ui.label(widgets::icon(Icon::Undo2).color(palette.faint));
        });
    }
}
