//! The Problems panel: the diagnostics of all files of the active project, with their fixes.

use egui::{CursorIcon, Label, Sense, Ui};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::{EditCommand, ViewCommand};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, ViewContext};

pub const SPEC: PanelSpec =
    PanelSpec::new("Problems", "Problems", Icon::ListChecks, DockRegion::BelowDocuments, |panels| &mut panels.problems)
        .open_by_default();

const MAX_DIAGNOSTIC_COUNT: usize = 100;

#[derive(Default)]
pub struct ProblemsPanel;

impl Panel for ProblemsPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let palette = Palette::of(ui);
        let Some(document) = context.active_document() else {
            return widgets::placeholder(ui, Icon::ListChecks, "Errors and broken rules are listed here as you type.");
        };
        let documents = context.workspace.list_project_files(document.id).into_iter();
        let mut diagnostics: Vec<_> = documents
            .flat_map(|document| document.analysis.diagnostics.iter().map(move |diagnostic| (document, diagnostic)))
            .collect();
        diagnostics.sort_by_key(|(_, diagnostic)| std::cmp::Reverse(diagnostic.severity));
        if diagnostics.is_empty() {
            return widgets::placeholder(ui, Icon::CircleCheck, "No problems.");
        }

        widgets::scroll_area(ui, |ui| {
            ui.spacing_mut().interact_size.y = 16.0;
            for &(document, diagnostic) in diagnostics.iter().take(MAX_DIAGNOSTIC_COUNT) {
                let (id, location) = (document.id, context.workspace.format_location(document, diagnostic.span.start));
                ui.horizontal_top(|ui| {
                    ui.label(
                        widgets::icon(widgets::severity_icon(diagnostic.severity))
                            .color(palette.severity(diagnostic.severity)),
                    );
                    ui.label(widgets::code(format!("{location:<4}")).color(palette.dim));
                    ui.vertical(|ui| {
                        ui.spacing_mut().item_spacing.y = 1.0;
                        let message =
                            Label::new(widgets::layout_message(ui, &diagnostic.message)).wrap().sense(Sense::click());
                        if ui.add(message).on_hover_cursor(CursorIcon::PointingHand).clicked() {
                            commands.push(ViewCommand::SelectSpan(id, diagnostic.span.clone()).into());
                        }
                        if let Some(fix) = &diagnostic.fix
                            && widgets::fix_button(ui, &fix.title).clicked()
                        {
                            let revision = document.buffer.revision();
                            commands.push(EditCommand::Apply { id, revision, edits: fix.edits.clone() }.into());
                            commands.push(ViewCommand::FocusDocument(id).into());
                        }
                    });
                });
            }
            if diagnostics.len() > MAX_DIAGNOSTIC_COUNT {
                ui.weak(format!("And {} more.", diagnostics.len() - MAX_DIAGNOSTIC_COUNT));
            }
        });
    }
}
