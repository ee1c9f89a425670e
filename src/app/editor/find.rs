//! Find and replace.

use egui::{Key, RichText, Ui};

use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::common::{Edit, Span};
use crate::ide::text_search;
use crate::workspace::{Revision, TextBuffer};

#[derive(Default)]
pub struct FindBar {
    open: bool,
    shows_replace: bool,
    should_focus: bool,
    /// Tab moves from the search field to the replacement field, skipping the buttons.
    should_focus_replacement: bool,
    query: String,
    replacement: String,
    match_case: bool,
    is_whole_word: bool,
    pub matches: Vec<Span>,
    /// The revision, query and options for which `matches` was computed.
    last_search: Option<(Revision, String, bool, bool)>,
}

/// The effects of the find bar in one frame.
#[derive(Default)]
pub struct FindBarResponse {
    pub has_moved_selection: bool,
    pub was_closed: bool,
}

impl FindBar {
    pub fn open(&mut self, buffer: &TextBuffer, shows_replace: bool) {
        self.open = true;
        self.shows_replace = shows_replace;
        self.should_focus = true;
        let selected = buffer.selected_text();
        if !selected.is_empty() && !selected.contains('\n') {
            self.query = selected.to_owned();
        }
    }

    pub fn close(&mut self) {
        self.open = false;
        self.last_search = None;
        self.matches.clear();
    }

    fn update_matches(&mut self, buffer: &TextBuffer) {
        let search = Some((buffer.revision(), self.query.clone(), self.match_case, self.is_whole_word));
        if self.last_search != search {
            self.matches = text_search::find_all(buffer.text(), &self.query, self.match_case);
            self.matches.retain(|span| !self.is_whole_word || text_search::is_whole_word(buffer.text(), span));
            self.last_search = search;
        }
    }

    pub fn select_next_match(&mut self, buffer: &mut TextBuffer, forwards: bool) {
        self.open = true;
        let selection = buffer.selection().span();
        self.select_from(buffer, if forwards { selection.end } else { selection.start }, forwards);
    }

    fn select_from(&mut self, buffer: &mut TextBuffer, offset: usize, forwards: bool) {
        self.update_matches(buffer);
        let (next, count) = (self.matches.partition_point(|found| found.start < offset), self.matches.len());
        if count > 0 {
            buffer.select(self.matches[(next + count - usize::from(!forwards)) % count].clone());
        }
    }

    pub fn show(&mut self, ui: &mut Ui, buffer: &mut TextBuffer) -> FindBarResponse {
        if !self.open {
            return FindBarResponse::default();
        }
        let before = buffer.selection();
        let width = (ui.available_width() - 280.0).clamp(80.0, 280.0);
        let mut closed = widgets::toolbar(ui, "find", Edge::Top, |ui| self.show_find_row(ui, buffer, width));
        if self.shows_replace {
            closed |= widgets::toolbar(ui, "replace", Edge::Top, |ui| self.show_replace_row(ui, buffer, width));
        }
        if closed {
            self.close();
        }
        FindBarResponse { has_moved_selection: before != buffer.selection(), was_closed: closed }
    }

    fn show_find_row(&mut self, ui: &mut Ui, buffer: &mut TextBuffer, width: f32) -> bool {
        let palette = Palette::of(ui);
        widgets::icon_toggle(ui, Icon::Replace, "Show the replacement", &mut self.shows_replace);
        let field = widgets::text_field(ui, &mut self.query, "Find", width);
        if self.shows_replace && field.lost_focus() {
            self.should_focus_replacement = ui.input(|input| input.key_pressed(Key::Tab) && !input.modifiers.shift);
        }
        if std::mem::take(&mut self.should_focus) {
            field.request_focus();
            widgets::select_characters(&field, 0..self.query.chars().count());
        }
        if field.changed() {
            self.select_from(buffer, buffer.selection().span().start, true);
        }
        if widgets::was_submitted(&field) {
            self.select_next_match(buffer, !ui.input(|input| input.modifiers.shift));
        }
        widgets::icon_toggle(ui, Icon::CaseSensitive, "Match case", &mut self.match_case);
        widgets::icon_toggle(ui, Icon::WholeWord, "Match whole words", &mut self.is_whole_word);
        for (symbol, name, forwards) in
            [(Icon::ArrowUp, "Previous match", false), (Icon::ArrowDown, "Next match", true)]
        {
            if widgets::icon_button(ui, symbol, name).clicked() {
                self.select_next_match(buffer, forwards);
            }
        }
        self.update_matches(buffer);
        let (summary, colour) = match self.matches.iter().position(|found| *found == buffer.selection().span()) {
            _ if self.query.is_empty() => (String::new(), palette.dim),
            _ if self.matches.is_empty() => ("Not found".to_owned(), palette.red),
            Some(index) => (format!("{} of {}", index + 1, self.matches.len()), palette.dim),
            None => (format!("{} found", self.matches.len()), palette.dim),
        };
        ui.label(RichText::new(summary).size(12.0).color(colour));
        widgets::layout_right_to_left(ui, |ui| widgets::icon_button(ui, Icon::X, "Close the search")).clicked()
            || was_escaped(&field)
    }

    fn show_replace_row(&mut self, ui: &mut Ui, buffer: &mut TextBuffer, width: f32) -> bool {
        ui.add_space(30.0);
        let field = widgets::text_field(ui, &mut self.replacement, "Replace with", width);
        if std::mem::take(&mut self.should_focus_replacement) {
            field.request_focus();
        }
        if ui.button("Replace").clicked() || widgets::was_submitted(&field) {
            if self.matches.contains(&buffer.selection().span()) {
                buffer.replace(buffer.selection().span(), &self.replacement);
            }
            self.select_next_match(buffer, true);
        }
        if ui.button("Replace all").clicked() {
            let edit = |span: &Span| Edit { span: span.clone(), text: self.replacement.clone() };
            buffer.apply(self.matches.iter().map(edit).collect());
        }
        self.update_matches(buffer);
        was_escaped(&field)
    }
}

fn was_escaped(field: &egui::Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(Key::Escape))
}
