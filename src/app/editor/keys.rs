//! Keyboard and clipboard input for the editor.

use egui::{Event, ImeEvent, Key, Modifiers, Ui};

use super::Editor;
use super::rows::{TextGrid, find_row_index};
use crate::common::Span;
use crate::ide::{text_search, typing};
use crate::workspace::{Document, Selection, TextBuffer};

const INDENT: &str = "    ";

impl Editor {
    pub(super) fn handle_input_events(&mut self, ui: &Ui, document: &mut Document) {
        for event in ui.input(|input| input.events.clone()) {
            let before = (document.buffer.revision(), document.buffer.selection());
            let goal_column = self.goal_column.take();
            match event {
                Event::Text(text) | Event::Ime(ImeEvent::Commit(text)) if !text.is_empty() => {
                    let text = if self.is_graphics_mode { document.convert_to_graphics(&text) } else { text };
                    self.insert_typed_text(document, &text);
                    self.completion.handle_typed_text(if self.is_graphics_mode { "" } else { &text });
                }
                Event::Paste(text) => document.paste(&text),
                Event::Copy => copy_selection(ui.ctx(), &document.buffer),
                Event::Cut => cut_selection(ui.ctx(), &mut document.buffer),
                Event::Key { key, pressed: true, modifiers, .. } => {
                    if !self.completion.handle_key(key, &mut document.buffer) {
                        self.handle_key(key, modifiers, goal_column, document);
                    }
                }
                _ => self.goal_column = goal_column,
            }
            self.should_reveal_caret |= before != (document.buffer.revision(), document.buffer.selection());
        }
    }

    fn insert_typed_text(&mut self, document: &mut Document, text: &str) {
        document.map_spans_through_edits();
        let (file, span) = (document.as_analyzed_file(), document.buffer.selection().span());
        let typed = text.parse::<char>().ok().filter(|_| span.is_empty());
        if typed == Some(')') && self.added_bracket_count > 0 && file.text[span.end..].starts_with(')') {
            self.added_bracket_count -= 1;
            return document.buffer.move_typing_caret(span.end + 1);
        }
        let closing_bracket = typed.and_then(|typed| typing::find_closing_bracket(file, span.end, typed));
        let starts_statement = typed.is_some_and(|typed| typed.is_alphabetic() || typed == '?');
        if starts_statement && let Some(number) = typing::suggest_line_number(file, span.end) {
            return document.buffer.type_text(span, &format!("{number} {text}"));
        }
        document.buffer.type_text(span.clone(), &text.chars().chain(closing_bracket).collect::<String>());
        document.buffer.move_typing_caret(span.start + text.len());
        self.added_bracket_count += usize::from(closing_bracket.is_some());
    }

    fn handle_key(&mut self, key: Key, modifiers: Modifiers, goal_column: Option<usize>, document: &mut Document) {
        document.map_spans_through_edits();
        self.update_rows(document);
        let (selection, text) = (document.buffer.selection(), document.buffer.text());
        let (caret, by_word) = (selection.caret, modifiers.ctrl || modifiers.alt);
        let grid = self.grid(document);
        let left = if by_word {
            text_search::find_previous_word_start(text, caret)
        } else {
            grid.find_previous_boundary(caret)
        };
        let right = if by_word { text_search::find_next_word_end(text, caret) } else { grid.find_next_boundary(caret) };
        let line = document.buffer.line_span(document.buffer.find_line_index(caret));
        let indentation = &text[line.start..line.end - text[line.clone()].trim_start_matches([' ', '\t']).len()];
        let collapses = !selection.is_empty() && !modifiers.shift;
        let page_size = self.visible_row_count.max(2) as isize - 1;

        let target = match key {
            Key::ArrowLeft if modifiers.mac_cmd => line.start,
            Key::ArrowRight if modifiers.mac_cmd => line.end,
            Key::ArrowUp if modifiers.mac_cmd => 0,
            Key::ArrowDown if modifiers.mac_cmd => text.len(),
            Key::ArrowLeft if collapses => selection.span().start,
            Key::ArrowRight if collapses => selection.span().end,
            Key::ArrowLeft => left,
            Key::ArrowRight => right,
            Key::ArrowUp => self.move_vertically(grid, caret, -1, goal_column),
            Key::ArrowDown => self.move_vertically(grid, caret, 1, goal_column),
            Key::PageUp => self.move_vertically(grid, caret, -page_size, goal_column),
            Key::PageDown => self.move_vertically(grid, caret, page_size, goal_column),
            Key::Home if modifiers.command => 0,
            Key::End if modifiers.command => text.len(),
            Key::Home if caret == line.start + indentation.len() => line.start,
            Key::Home => line.start + indentation.len(),
            Key::End => line.end,
            Key::Escape => {
                self.find_bar.close();
                caret
            }
            Key::Backspace
                if self.added_bracket_count > 0 && selection.is_empty() && text[left..].starts_with("()") =>
            {
                self.added_bracket_count -= 1;
                return document.buffer.type_text(left..caret + 1, "");
            }
            Key::Backspace | Key::Delete => {
                let one = if key == Key::Backspace { left..caret } else { caret..right };
                return document.buffer.type_text(if selection.is_empty() { one } else { selection.span() }, "");
            }
            Key::Enter => {
                self.completion.close();
                // The brackets that were closed for the user stay in this row.
                let is_closed = std::mem::take(&mut self.added_bracket_count) > 0 && selection.is_empty();
                let skips_brackets = is_closed && text[caret..line.end].bytes().all(|byte| byte == b')');
                let selection = if skips_brackets { Selection::at(line.end) } else { selection };
                let deeper = if typing::opens_block(document.as_analyzed_file(), caret) { INDENT } else { "" };
                let line_break = format!("\n{}{deeper}", &indentation[..indentation.len().min(caret - line.start)]);
                return document.buffer.type_text(selection.span(), &line_break);
            }
            Key::Tab if modifiers.shift => return document.buffer.prefix_lines(INDENT, false),
            Key::Tab if selection.is_empty() => return document.buffer.type_text(selection.span(), INDENT),
            Key::Tab => return document.buffer.prefix_lines(INDENT, true),
            _ => return,
        };
        self.completion.close();
        self.added_bracket_count = 0;
        document
            .buffer
            .select(Selection { anchor: if modifiers.shift { selection.anchor } else { target }, caret: target });
    }

    fn move_vertically(&mut self, grid: TextGrid, caret: usize, by: isize, goal_column: Option<usize>) -> usize {
        let from = find_row_index(&self.rows, caret);
        let column = *self.goal_column.insert(goal_column.unwrap_or_else(|| grid.find_column(&self.rows[from], caret)));
        match from.checked_add_signed(by).map(|row| self.rows.get(row)) {
            Some(Some(row)) => grid.find_offset(row, column as f32),
            Some(None) => grid.text.len(),
            None => 0,
        }
    }
}

/// Returns the selection, or the caret's line if the selection is empty.
fn find_clipboard_span(buffer: &TextBuffer) -> Span {
    let (selection, line) = (buffer.selection(), buffer.line_span(buffer.find_line_index(buffer.selection().caret)));
    if selection.is_empty() { line.start..buffer.text().len().min(line.end + 1) } else { selection.span() }
}

fn copy_selection(context: &egui::Context, buffer: &TextBuffer) {
    context.copy_text(buffer.text()[find_clipboard_span(buffer)].to_owned());
}

fn cut_selection(context: &egui::Context, buffer: &mut TextBuffer) {
    copy_selection(context, buffer);
    buffer.replace(find_clipboard_span(buffer), "");
}
