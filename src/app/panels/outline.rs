//! The Outline panel: the files of the active project, and the symbols that each defines.

use std::collections::BTreeMap;

use egui::{RichText, Ui};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::ViewCommand;
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::common::Severity;
use crate::ide::{OutlineKind, OutlineSymbol};
use crate::workspace::{Document, DocumentId, Workspace};

pub const SPEC: PanelSpec =
    PanelSpec::new("Outline", "Outline", Icon::ListTree, DockRegion::BelowDocuments, |panels| &mut panels.outline)
        .tall();

/// The indices of a document and, unless the row is the file itself, of one of its symbols.
type OutlineRow = (usize, Option<usize>);

#[derive(Default)]
pub struct OutlinePanel {
    pub should_focus: bool,
    filter: String,
    /// The files that the user has expanded or collapsed. Of the others, only a project's only file is expanded.
    expansions: BTreeMap<DocumentId, bool>,
    rows: Vec<OutlineRow>,
    /// The filter, and the id, analysis count and expansion of each document for which `rows` was computed.
    rows_cache_key: (String, Vec<(DocumentId, usize, bool)>),
}

impl OutlinePanel {
    fn update_rows(&mut self, documents: &[&Document]) {
        let filter = self.filter.trim().to_lowercase();
        let describe = |document: &&Document| {
            let is_expanded = self.expansions.get(&document.id).copied().unwrap_or(documents.len() == 1);
            (document.id, document.analysis_count(), is_expanded || !filter.is_empty())
        };
        let states: Vec<_> = documents.iter().map(describe).collect();
        if (&filter, &states) == (&self.rows_cache_key.0, &self.rows_cache_key.1) {
            return;
        }
        self.rows.clear();
        let is_match = |name: &str| name.to_lowercase().contains(&filter);
        for (index, (document, &(_, _, is_expanded))) in documents.iter().zip(&states).enumerate() {
            let symbols = document.analysis.symbols.iter().enumerate();
            let mut symbols = symbols.filter(|(_, symbol)| is_expanded && is_match(&symbol.name)).peekable();
            if symbols.peek().is_some() || is_match(document.name()) {
                self.rows.push((index, None));
                self.rows.extend(symbols.map(|(symbol_index, _)| (index, Some(symbol_index))));
            }
        }
        self.rows_cache_key = (filter, states);
    }

    /// Returns whether the row was clicked.
    fn show_file_row(&mut self, ui: &mut Ui, workspace: &Workspace, document: &Document, is_expanded: bool) -> bool {
        let (palette, title) = (Palette::of(ui), workspace.format_title(document));
        let is_active = workspace.active().is_some_and(|active| active.id == document.id);
        let row = widgets::list_row(ui, &format!("File {title}"), is_active, |ui| {
            ui.scope(|ui| {
                if document.analysis.symbols.is_empty() {
                    ui.set_invisible();
                }
                let chevron = if is_expanded { Icon::ChevronDown } else { Icon::ChevronRight };
                if widgets::link(ui, chevron, "").accessible_name(format!("Symbols of {title}")).clicked() {
                    self.expansions.insert(document.id, !is_expanded);
                }
            });
            let icon = if document.is_hex_dump() { Icon::Binary } else { Icon::FileCode };
            ui.label(widgets::icon(icon).color(if document.is_modified() { palette.orange } else { palette.faint }));
            ui.label(if document.is_main() { widgets::strong(&title) } else { RichText::new(&title) });
            let diagnostics = document.analysis.diagnostics.iter();
            let error_count = diagnostics.filter(|diagnostic| diagnostic.severity == Severity::Error).count();
            let (note, colour) = match document.file_index() {
                None => ("not imported".to_owned(), palette.dim),
                Some(_) if error_count > 0 => (widgets::format_count(error_count, "error"), palette.red),
                Some(_) => (String::new(), palette.dim),
            };
            ui.label(RichText::new(note).size(12.0).color(colour));
        });
        row.clicked()
    }
}

fn show_symbol_row(ui: &mut Ui, symbol: &OutlineSymbol) -> bool {
    let palette = Palette::of(ui);
    let (icon, colour) = match symbol.kind {
        OutlineKind::Label => (Icon::Tag, palette.accent),
        OutlineKind::Constant => (Icon::Hash, palette.yellow),
        OutlineKind::Routine => (Icon::Braces, palette.violet),
    };
    let row = widgets::list_row(ui, &format!("Symbol {}", symbol.name), false, |ui| {
        ui.add_space(48.0);
        ui.label(widgets::icon(icon).size(12.0).color(colour));
        ui.label(widgets::code(&symbol.name));
        ui.label(widgets::code(&symbol.value).color(palette.faint));
    });
    row.clicked()
}

impl Panel for OutlinePanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(active) = context.active_document() else {
            return widgets::placeholder(ui, Icon::ListTree, "Open a program to see its files and symbols.");
        };
        let documents = context.workspace.list_project_files(active.id);
        let is_submitted = widgets::toolbar(ui, "outline", Edge::Top, |ui| {
            let field = widgets::text_field(ui, &mut self.filter, "Filter files and symbols", 240.0);
            if std::mem::take(&mut self.should_focus) {
                field.request_focus();
                widgets::select_characters(&field, 0..self.filter.chars().count());
            }
            field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter))
        });
        self.update_rows(&documents);
        let find_symbol = |(index, symbol): OutlineRow| documents[index].analysis.symbols.get(symbol?);
        // Enter goes to an exact match, or else to the first symbol or file.
        let rank = |row: &OutlineRow| match find_symbol(*row) {
            Some(symbol) => u8::from(!symbol.name.eq_ignore_ascii_case(self.filter.trim())),
            None => 2,
        };
        let mut chosen = if is_submitted { self.rows.iter().copied().min_by_key(rank) } else { None };
        widgets::virtual_list(ui, self.rows.len(), |ui, row_index| {
            let row = self.rows[row_index];
            let is_clicked = match find_symbol(row) {
                Some(symbol) => show_symbol_row(ui, symbol),
                None => self.show_file_row(ui, context.workspace, documents[row.0], self.rows_cache_key.1[row.0].2),
            };
            chosen = if is_clicked { Some(row) } else { chosen };
        });
        commands.extend(chosen.map(|row| match find_symbol(row) {
            Some(symbol) => ViewCommand::SelectSpan(documents[row.0].id, symbol.span.clone()).into(),
            None => ViewCommand::FocusDocument(documents[row.0].id).into(),
        }));
    }
}
