//! The Breakpoints panel: the breakpoints, log points, watchpoints and catchpoints of the active and the running project.

use egui::{RichText, Ui, vec2};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::{BreakpointCommand, BreakpointReference, DebugCommand, ViewCommand};
use crate::app::editor::breakpoint_marker;
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::debug::{Request, Trigger};
use crate::workspace::{BreakpointSummary, Document, DocumentId};

pub const SPEC: PanelSpec =
    PanelSpec::new("Stops", "Breakpoints", Icon::CircleDot, DockRegion::BelowDocuments, |panels| {
        &mut panels.breakpoints
    });

const CATCHPOINTS: [(&str, Trigger); 3] = [
    ("A statement that has never run", Trigger::NewStatement),
    ("A read of memory never written", Trigger::UnwrittenRead),
    ("A write into code", Trigger::CodeWrite),
];

#[derive(Default)]
pub struct BreakpointsPanel {
    watchpoint_text: String,
}

impl Panel for BreakpointsPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        widgets::toolbar(ui, "stops", Edge::Top, |ui| {
            let field =
                widgets::text_field(ui, &mut self.watchpoint_text, "Watchpoint: a variable, address or range", 320.0);
            if widgets::was_submitted(&field) && !self.watchpoint_text.trim().is_empty() {
                let request = Request::AddWatchpoint(std::mem::take(&mut self.watchpoint_text));
                commands.push(DebugCommand::Send(request).into());
            }
            widgets::dropdown(ui, "Catchpoints", "Also break on", |ui| {
                for (title, trigger) in CATCHPOINTS {
                    if widgets::choice_item(ui, false, title, "") {
                        commands.push(DebugCommand::Send(Request::AddBreakpoints(vec![trigger.into()])).into());
                    }
                }
            });
            if let Some(document) = context.active_document()
                && widgets::layout_right_to_left(ui, |ui| {
                    widgets::icon_button(ui, Icon::Trash2, "Remove all breakpoints")
                })
                .clicked()
            {
                commands.push(BreakpointCommand::RemoveAll(document.id).into());
            }
        });
        let workspace = context.workspace;
        let running_id = context.emulator().map(|emulator| emulator.document_id);
        let mut project_ids =
            Vec::from_iter(workspace.active().map(Document::project_id).into_iter().chain(running_id));
        project_ids.dedup();
        let list = |&id: &DocumentId| workspace.list_breakpoints(id).into_iter().map(move |summary| (id, summary));
        let summaries: Vec<_> = project_ids.iter().flat_map(list).collect();
        if summaries.is_empty() {
            return widgets::placeholder(
                ui,
                Icon::CircleDot,
                "Click the editor's left margin, or press F9 in a statement, to stop there.",
            );
        }
        widgets::virtual_list(ui, summaries.len(), |ui, index| {
            show_breakpoint(ui, summaries[index].0, &summaries[index].1, commands);
        });
    }
}

fn show_breakpoint(ui: &mut Ui, project_id: DocumentId, summary: &BreakpointSummary, commands: &mut Vec<AppCommand>) {
    let (palette, settings) = (Palette::of(ui), summary.settings);
    let Some(id) = settings.id else { return };
    let row = widgets::list_row(ui, &summary.to_string(), false, |ui| {
        let mut is_enabled = settings.is_enabled;
        if ui.checkbox(&mut is_enabled, "").on_hover_text("Enable or disable this breakpoint").changed() {
            commands.push(BreakpointCommand::Enable(id, is_enabled).into());
        }
        let marker_centre = ui.allocate_space(vec2(12.0, 12.0)).1.center();
        breakpoint_marker::paint(ui, marker_centre, settings, summary.unresolved_reason.is_some());
        widgets::layout_right_to_left(ui, |ui| {
            if widgets::link(ui, Icon::X, "").accessible_name(format!("Remove breakpoint {id}")).clicked() {
                commands.push(BreakpointCommand::Remove(id).into());
            }
            if widgets::link(ui, Icon::Pencil, "").accessible_name(format!("Edit breakpoint {id}")).clicked() {
                commands.push(BreakpointCommand::Edit(BreakpointReference::Existing(project_id, id)).into());
            }
            widgets::layout_in_rect(ui, ui.available_rect_before_wrap(), |ui| {
                ui.label(widgets::code(id.to_string()).color(palette.faint));
                ui.label(widgets::code(&summary.command));
                ui.label(widgets::code(settings.options.to_string().trim_start()).color(palette.orange));
                if let Some(reason) = &summary.unresolved_reason {
                    ui.label(RichText::new(widgets::capitalize(reason)).size(12.0).color(palette.yellow));
                } else if let Some((document, span)) = &summary.source {
                    let text = document.buffer.text().get(span.clone()).unwrap_or_default();
                    ui.label(widgets::code(widgets::truncate(text, 60)).color(palette.dim));
                }
            });
        });
    });
    if row.clicked()
        && let Some((document, span)) = summary.source.clone()
    {
        commands.push(ViewCommand::SelectSpan(document.id, span).into());
    }
}
