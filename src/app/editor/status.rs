//! The status bar below the text, and the banners above it.

use egui::{Rect, Response, RichText, Role, Sense, Ui, vec2};

use super::EditorContext;
use crate::app::commands::{AfterOpen, FileCommand, InspectCommand, ProjectCommand, ViewCommand};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, actions, panels};
use crate::common::{Category, Model, Severity};
use crate::contest;
use crate::ide::ProgramTotals;
use crate::project::ProgramOptions;
use crate::workspace::{Document, Workspace};

const BYTE_LIMITS: [usize; 7] = [128, 256, 384, 512, 1024, 2048, 4096];

pub fn show_banners(ui: &mut Ui, document: &Document, commands: &mut Vec<AppCommand>) {
    if document.has_conflict {
        widgets::banner(ui, Severity::Warning, "Another program changed this file while you were editing it.", |ui| {
            if ui.button("Keep my version").clicked() {
                commands.push(FileCommand::IgnoreExternalChange(document.id).into());
            }
            if ui.button("Reload from disk").on_hover_text("Undo restores your version").clicked() {
                commands.push(FileCommand::Reload(document.id).into());
            }
        });
    }
    let (members, path) = (document.program().list_image_entries(), document.path().map(ToOwned::to_owned));
    if (members.len() > 1 || members.iter().any(|member| !member.is_program))
        && let Some(path) = path
    {
        widgets::toolbar(ui, "members", Edge::Top, |ui| {
            ui.label(widgets::icon(Icon::CassetteTape).color(Palette::of(ui).faint));
            widgets::dropdown(ui, "Files on this image", &widgets::format_count(members.len(), "file"), |ui| {
                egui::ScrollArea::vertical().max_height(400.0).show(ui, |ui| {
                    let code_blocks = document.program().list_code_blocks();
                    for (entry_index, member) in members.into_iter().enumerate() {
                        let note = format!("{}, {}", member.kind, widgets::format_count(member.length, "byte"));
                        if let Some((_, block)) = code_blocks.iter().find(|(index, _)| *index == entry_index) {
                            if widgets::choice_item(ui, false, &member.name, &note) {
                                commands.push(InspectCommand::OpenCodeBlock(document.id, block.clone()).into());
                            }
                        } else if ui
                            .add_enabled_ui(member.is_program, |ui| {
                                widgets::choice_item(ui, false, &member.name, &note)
                            })
                            .inner
                        {
                            let (path, options) = (
                                path.clone(),
                                ProgramOptions { selector: member.selector, ..ProgramOptions::default() },
                            );
                            commands.push(FileCommand::Open { path, options, after: AfterOpen::Focus }.into());
                        }
                    }
                });
            });
        });
    }
}

pub fn show_status_bar(
    ui: &mut Ui,
    context: &mut EditorContext,
    commands: &mut Vec<AppCommand>,
    is_graphics_mode: &mut bool,
) {
    widgets::toolbar(ui, "status", Edge::Bottom, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let Some(document) = context.workspace.document(context.document_id) else { return };
        show_project_choice(ui, context.workspace, document, commands);
        let selection_cost = sum_selected_lines(document);
        let Some(document) = context.workspace.document_mut(document.project_id()) else { return };
        show_settings(ui, document);
        let (is_assembly, totals) = (document.is_assembly(), document.analysis.totals.clone());
        let errors = totals.error_count;
        let packed_length = document.size.report.as_ref().and_then(|report| report.packed_length.clone().ok());
        let is_packed = document.read_settings().is_packed;
        widgets::layout_right_to_left(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            show_totals(ui, commands, &totals, errors, is_assembly);
            let note = if is_packed {
                Some("packed:".to_owned())
            } else {
                packed_length.map(|length| format!("({length} if packed)"))
            };
            if let Some(note) = note.filter(|_| errors == 0 || totals.fits == Some(false)) {
                ui.label(RichText::new(note).size(12.0).color(Palette::of(ui).faint));
            }
            if let Some(cost) = selection_cost {
                ui.add_space(12.0);
                let text = RichText::new(format!("Selected: {}", cost.describe())).size(12.0);
                ui.add(egui::Label::new(text.color(Palette::of(ui).dim)).truncate());
            }
            if !is_assembly && totals.built_lengths.is_empty() && ui.available_width() > 26.0 {
                actions::view::SPREAD_VIEW.show_icon_button(ui, &context.as_view(), commands);
            }
            if *is_graphics_mode {
                *is_graphics_mode = !widgets::badge(ui, Icon::Omega, "Graphics", Palette::of(ui).violet)
                    .on_hover_text("Click to type letters again")
                    .clicked();
            }
        });
    });
}

/// Returns `None` unless several lines of assembly are selected.
fn sum_selected_lines(document: &Document) -> Option<crate::ide::CodeCost> {
    let mut lines = document.buffer.selected_lines();
    let (first, last) = (lines.next()?, lines.next_back()?);
    let first = first + usize::from(document.buffer.selection().span().start == document.buffer.line_span(first).end);
    document.analysis.sum_code_costs(document.buffer.line_span(first).start..document.buffer.line_span(last).end)
}

/// Shows which program an imported file is built as a part of.
fn show_project_choice(ui: &mut Ui, workspace: &Workspace, document: &Document, commands: &mut Vec<AppCommand>) {
    let (id, importers) = (document.id, workspace.list_importers(document));
    let title = match workspace.main_document(id).filter(|_| !document.is_main()) {
        Some(main) if document.file_index().is_some() => format!("Part of {}", workspace.format_title(main)),
        Some(main) => format!("Not imported by {}", workspace.format_title(main)),
        None if importers.is_empty() => return,
        None => "Own program".to_owned(),
    };
    widgets::dropdown(ui, "Program", &title, |ui| {
        for main in importers {
            let title = format!("Part of {}", workspace.format_title(main));
            if widgets::choice_item(ui, main.id == document.project_id(), &title, "") {
                commands.push(ProjectCommand::Join { id, project_id: main.id }.into());
            }
        }
        if !document.is_hex_dump()
            && widgets::choice_item(ui, document.is_main(), "Own program", "")
            && !document.is_main()
        {
            commands.push(ProjectCommand::Detach(id).into());
        }
    });
}

fn show_settings(ui: &mut Ui, document: &mut Document) {
    let (settings, model, is_assembly) = (document.read_settings(), document.program().model(), document.is_assembly());
    widgets::dropdown(ui, "Machine", model.spec().short_name, |ui| {
        for choice in Model::ALL.into_iter().filter(|&choice| !is_assembly || choice.family() == model.family()) {
            let note = if choice.ensure_bootable().is_ok() { "" } else { "ROMs missing" };
            if widgets::choice_item(ui, choice == model, choice.display_name(), note) {
                document.change_settings(|settings| {
                    settings.model = Some(choice);
                    settings.method.take_if(|method| !contest::list_counting_methods(choice).contains(method));
                });
            }
        }
    });
    widgets::dropdown(ui, "Category", &settings.category.map_or("No limit".to_owned(), Category::title), |ui| {
        let categories =
            if is_assembly { BYTE_LIMITS.map(Category::Bytes).to_vec() } else { Category::CONTEST_CATEGORIES.to_vec() };
        for choice in categories.into_iter().map(Some).chain([None]) {
            let note = choice.and_then(Category::max_line_length).map(|length| format!("10 lines of {length}"));
            let title = choice.map_or("No limit".to_owned(), Category::title);
            if widgets::choice_item(ui, choice == settings.category, &title, &note.unwrap_or_default()) {
                document.change_settings(|settings| settings.category = choice);
            }
        }
        if is_assembly {
            ui.separator();
            if widgets::choice_item(ui, settings.is_packed, "Packed", "compress the image") {
                document.change_settings(|settings| settings.is_packed ^= true);
            }
        }
    });
    if !is_assembly {
        let methods = contest::list_counting_methods(model);
        let method = settings.method.filter(|method| methods.contains(method)).unwrap_or(methods[0]);
        widgets::dropdown(ui, "Counting method", method.name(), |ui| {
            for &choice in methods {
                if widgets::choice_item(ui, choice == method, choice.name(), choice.description()) {
                    document.change_settings(|settings| settings.method = (choice != methods[0]).then_some(choice));
                }
            }
        });
    }
}

/// Shows a bar for each line that the category allows, filled to the line's length, and the room that is left.
fn show_built_lines(ui: &mut Ui, lengths: &[usize], length_limit: usize, line_limit: usize) -> Response {
    const BAR_WIDTH: f32 = 6.0;
    let palette = Palette::of(ui);
    let bar_count = lengths.len().clamp(line_limit, 2 * line_limit);
    let (rect, response) = ui.allocate_exact_size(vec2(bar_count as f32 * BAR_WIDTH, 16.0), Sense::click());
    for index in 0..bar_count {
        let length = lengths.get(index).copied().unwrap_or(0);
        let track =
            Rect::from_min_size(rect.min + vec2(index as f32 * BAR_WIDTH, 0.0), vec2(BAR_WIDTH - 2.0, rect.height()));
        let used = track.with_min_y(track.bottom() - track.height() * (length as f32 / length_limit as f32).min(1.0));
        ui.painter().rect_filled(track, 1, palette.hovered);
        ui.painter().rect_filled(
            used,
            1,
            if length > length_limit || index >= line_limit { palette.red } else { palette.green },
        );
    }
    let (used, capacity) = (lengths.iter().sum::<usize>(), length_limit * line_limit);
    let room = format!("{} characters {}", capacity.abs_diff(used), if used > capacity { "over" } else { "spare" });
    ui.label(RichText::new(format!("{} of {line_limit} lines, {room}", lengths.len())).size(12.0).color(palette.dim));
    widgets::set_accessible_name(response, Role::Button, "Lines of the build").on_hover_text("The lines of the build")
}

/// The widgets are added from right to left.
fn show_totals(ui: &mut Ui, commands: &mut Vec<AppCommand>, totals: &ProgramTotals, errors: usize, is_assembly: bool) {
    let palette = Palette::of(ui);
    if totals.fits == Some(false) {
        let panel = if is_assembly { &panels::sizes::SPEC } else { &panels::build::SPEC };
        if widgets::badge(ui, Icon::Scissors, "Too long", palette.red).clicked() {
            commands.push(ViewCommand::ShowPanel(panel).into());
        }
    } else if errors > 0 {
        let badge = widgets::badge(ui, Icon::CircleX, &widgets::format_count(errors, "error"), palette.red);
        if badge.clicked() {
            commands.push(ViewCommand::ShowPanel(&panels::problems::SPEC).into());
        }
    } else if totals.fits.is_some() {
        widgets::badge(ui, Icon::Check, "Fits", palette.green);
    }
    if totals.byte_count == 0 && errors > 0 {
        return;
    }
    if let Some((length_limit, line_limit)) = totals.length_limit.zip(totals.line_limit) {
        if show_built_lines(ui, &totals.built_lengths, length_limit, line_limit).clicked() {
            commands.push(ViewCommand::ShowPanel(&panels::build::SPEC).into());
        }
        return;
    }
    let mut summary = |count: usize, limit: Option<usize>, thing: &str| {
        let text =
            limit.map_or_else(|| widgets::format_count(count, thing), |limit| format!("{count} of {limit} {thing}s"));
        let colour = if limit.is_some_and(|limit| count > limit) { palette.red } else { palette.dim };
        ui.add_space(4.0);
        ui.label(RichText::new(text).size(12.0).color(colour));
    };
    summary(totals.byte_count, totals.byte_limit, "byte");
    if !is_assembly {
        summary(totals.line_count, totals.line_limit, "line");
    }
}
