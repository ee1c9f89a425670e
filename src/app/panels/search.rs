//! The Search panel: the matches of a text, or the references to a symbol, in all files of the active project.

use egui::text::{LayoutJob, TextFormat};
use egui::{Color32, RichText, Ui};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::ViewCommand;
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::common::Span;
use crate::ide::{SymbolReference, text_search};
use crate::workspace::{Document, DocumentId, Revision, Workspace};

pub const SPEC: PanelSpec =
    PanelSpec::new("Search", "Search", Icon::Search, DockRegion::BelowDocuments, |panels| &mut panels.search);

const MAX_MATCH_COUNT: usize = 10_000;
/// The number of bytes of a row that are shown before a match, and in total.
const PREVIEW_LEAD_LENGTH: usize = 32;
const PREVIEW_LENGTH: usize = 200;

#[derive(Clone, Default, PartialEq)]
struct SearchQuery {
    text: String,
    match_case: bool,
    is_whole_word: bool,
}

struct SearchMatch {
    document_id: DocumentId,
    revision: Revision,
    span: Span,
}

#[derive(Default)]
pub struct SearchPanel {
    query: SearchQuery,
    should_focus: bool,
    matches: Vec<SearchMatch>,
    /// The query and the documents for which `matches` was computed.
    last_search: (SearchQuery, Vec<(DocumentId, Revision)>),
    /// Whether `matches` are references, which stay until the query changes.
    has_references: bool,
}

impl SearchMatch {
    fn new(document: &Document, span: Span) -> SearchMatch {
        SearchMatch { document_id: document.id, revision: document.buffer.revision(), span }
    }
}

impl SearchPanel {
    pub fn focus_query(&mut self, text: Option<String>) {
        self.should_focus = true;
        if let Some(text) = text {
            self.query.text = text;
        }
    }

    /// `references` are in the project of document `id`.
    pub fn show_references(&mut self, workspace: &Workspace, id: DocumentId, references: &[SymbolReference]) {
        let convert = |reference: &SymbolReference| {
            Some(SearchMatch::new(workspace.find_file_document(id, reference.file)?, reference.span.clone()))
        };
        self.matches = references.iter().filter_map(convert).collect();
        self.query.text.clear();
        self.last_search.0 = self.query.clone();
        self.has_references = true;
    }

    fn update_matches(&mut self, documents: &[&Document]) {
        let revisions = documents.iter().map(|document| (document.id, document.buffer.revision())).collect();
        let search = (self.query.clone(), revisions);
        self.has_references &= search.0 == self.last_search.0;
        if self.has_references || search == self.last_search {
            return;
        }
        self.matches.clear();
        for document in documents.iter().filter(|document| !document.is_hex_dump()) {
            let text = document.buffer.text();
            let spans = text_search::find_all(text, &self.query.text, self.query.match_case).into_iter();
            let spans = spans.filter(|span| !self.query.is_whole_word || text_search::is_whole_word(text, span));
            let remaining_count = MAX_MATCH_COUNT - self.matches.len();
            self.matches.extend(spans.take(remaining_count).map(|span| SearchMatch::new(document, span)));
        }
        self.last_search = search;
    }

    fn format_summary(&self) -> String {
        let file_count = self.matches.chunk_by(|first, second| first.document_id == second.document_id).count();
        let count = widgets::format_count(self.matches.len(), if self.has_references { "reference" } else { "result" });
        match self.matches.len() {
            0 if self.query.text.is_empty() => String::new(),
            0 => "Not found".to_owned(),
            MAX_MATCH_COUNT => format!("The first {count}"),
            _ => format!("{count} in {}", widgets::format_count(file_count, "file")),
        }
    }
}

impl Panel for SearchPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(active) = context.active_document() else {
            return widgets::placeholder(ui, Icon::Search, "Open a program to search its files.");
        };
        let (palette, workspace) = (Palette::of(ui), context.workspace);
        widgets::toolbar(ui, "search", Edge::Top, |ui| {
            let field = widgets::text_field(ui, &mut self.query.text, "Search all files", 240.0);
            if std::mem::take(&mut self.should_focus) {
                field.request_focus();
                widgets::select_characters(&field, 0..self.query.text.chars().count());
            }
            widgets::icon_toggle(ui, Icon::CaseSensitive, "Match case in all files", &mut self.query.match_case);
            widgets::icon_toggle(ui, Icon::WholeWord, "Match whole words", &mut self.query.is_whole_word);
            self.update_matches(&workspace.list_project_files(active.id));
            ui.label(RichText::new(self.format_summary()).size(12.0).color(palette.dim));
        });
        widgets::virtual_list(ui, self.matches.len(), |ui, index| {
            let found = &self.matches[index];
            let Some(document) = workspace.document(found.document_id) else { return };
            let span = document.buffer.map_span(found.revision, found.span.clone());
            let location = workspace.format_row(document, span.start);
            let preview = layout_preview(ui, document, &span);
            let row = widgets::list_row(ui, &format!("{location} {}", preview.text), false, |ui| {
                widgets::list_cell(
                    ui,
                    (ui.available_width() * 0.3).clamp(170.0, 320.0),
                    widgets::code(&location).color(palette.dim),
                );
                ui.label(preview);
            });
            if row.clicked() {
                commands.push(ViewCommand::SelectSpan(document.id, span).into());
            }
        });
    }
}

/// Lays out the row of `span`, with that span highlighted.
fn layout_preview(ui: &Ui, document: &Document, span: &Span) -> LayoutJob {
    let (palette, text) = (Palette::of(ui), document.buffer.text());
    let row = document.buffer.line_span(document.buffer.find_line_index(span.start));
    let start = row.start.max(span.start.saturating_sub(PREVIEW_LEAD_LENGTH));
    let end = row.end.min(start + PREVIEW_LENGTH);
    let [start, match_start, match_end, end] =
        [start, span.start, span.end.min(end), end].map(|offset| text.floor_char_boundary(offset));
    let parts = [
        (text[start..match_start].trim_start(), Color32::TRANSPARENT),
        (&text[match_start..match_end], palette.cyan.gamma_multiply(0.25)),
        (&text[match_end..end], Color32::TRANSPARENT),
    ];
    let mut job = LayoutJob::default();
    for (part, background) in parts {
        let format = TextFormat { background, ..TextFormat::simple(theme::mono(12.5), palette.text) };
        job.append(&part.replace('\t', " "), 0.0, format);
    }
    job
}
