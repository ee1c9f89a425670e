//! Turns tokens into PRINT statements that fit the line limit.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{PrintItem, PrintPen, PrintToken, ScreenAdapter};
use crate::design::CodeContext;
use crate::graphics::loader::LoaderSyntax;

/// Spells and measures PRINT statements.
pub(super) struct PrintFormatter<'a> {
    pub context: &'a CodeContext,
    pub adapter: &'static dyn ScreenAdapter,
    pub syntax: &'static LoaderSyntax,
    pub keyword_length: usize,
    clause_lengths: RefCell<FxHashMap<String, usize>>,
}

impl<'a> PrintFormatter<'a> {
    pub fn new(context: &'a CodeContext) -> PrintFormatter<'a> {
        let spec = context.model.spec();
        let syntax = spec.graphics.loader_syntax();
        let keyword_length = context.measure_statements(&(syntax.format_statement)("PRINT", ""));
        PrintFormatter { context, adapter: spec.screen, syntax, keyword_length, clause_lengths: RefCell::default() }
    }

    /// Returns the characters that `item` adds after `previous`, including the quotes of a new string.
    pub fn measure_item(&self, previous: Option<&PrintItem>, item: &PrintItem) -> usize {
        let separator_length = self.select_separator(previous, item).len();
        separator_length
            + match item {
                PrintItem::Code(code) => {
                    1 + usize::from(*code == b'"') + if matches!(previous, Some(PrintItem::Code(_))) { 0 } else { 2 }
                }
                PrintItem::Clause(text) => self.measure_clause(text),
                PrintItem::Separator(_) => 1,
            }
    }

    fn measure_clause(&self, text: &str) -> usize {
        if let Some(&length) = self.clause_lengths.borrow().get(text) {
            return length;
        }
        let statement = (self.syntax.format_statement)("PRINT", text);
        let length = self.context.measure_statements(&statement).saturating_sub(self.keyword_length);
        self.clause_lengths.borrow_mut().insert(text.to_owned(), length);
        length
    }

    fn select_separator(&self, previous: Option<&PrintItem>, item: &PrintItem) -> &'static str {
        match (previous, item) {
            (None | Some(PrintItem::Separator(_)), _)
            | (_, PrintItem::Separator(_))
            | (Some(PrintItem::Code(_)), PrintItem::Code(_)) => "",
            _ => self.adapter.spec().item_separator,
        }
    }

    pub fn format_string(&self, codes: &[u8]) -> String {
        format!("\"{}\"", self.context.model.dialect().escape_string(codes))
    }

    fn format_print(&self, items: &[PrintItem], ending: &str) -> String {
        let (mut text, mut previous) = (String::new(), None);
        for group in items.chunk_by(|first, second| matches!((first, second), (PrintItem::Code(_), PrintItem::Code(_))))
        {
            text += self.select_separator(previous, &group[0]);
            match &group[0] {
                PrintItem::Code(_) => text += &self.format_string(&extract_codes(group).unwrap_or_default()),
                PrintItem::Clause(clause) => text += clause,
                PrintItem::Separator(separator) => text.push(*separator),
            }
            previous = group.last();
        }
        (self.syntax.format_statement)("PRINT", &(text + ending))
    }
}

/// Returns `None` unless all `items` are characters.
pub(super) fn extract_codes(items: &[PrintItem]) -> Option<Vec<u8>> {
    items.iter().map(|item| if let PrintItem::Code(code) = item { Some(*code) } else { None }).collect()
}

/// Collects the statements of one encoding.
#[derive(Clone)]
pub(super) struct PrintWriter<'a> {
    pub formatter: &'a PrintFormatter<'a>,
    uses_keywords: bool,
    /// The item that begins each statement, and the pen that each begins with unless pens persist.
    area_prefix: Option<&'static str>,
    area_pen: PrintPen,
    pen: PrintPen,
    items: Vec<PrintItem>,
    items_length: usize,
    pub statements: Vec<String>,
    /// The length of `statements`, with a separator for each.
    pub length: usize,
}

impl<'a> PrintWriter<'a> {
    pub fn new(formatter: &'a PrintFormatter<'a>, pen: PrintPen, uses_keywords: bool) -> PrintWriter<'a> {
        let (items, statements) = (Vec::new(), Vec::new());
        PrintWriter {
            formatter,
            uses_keywords,
            area_prefix: None,
            area_pen: pen,
            pen,
            items,
            items_length: 0,
            statements,
            length: 0,
        }
    }

    /// The current statement must have ended, unless pens persist.
    pub fn select_area(&mut self, prefix: Option<&'static str>, pen: PrintPen) {
        self.area_prefix = prefix;
        if !self.formatter.adapter.spec().has_persistent_pen {
            self.area_pen = pen;
            self.pen = pen;
        }
    }

    pub fn write_tokens(&mut self, tokens: &[PrintToken]) {
        for token in tokens {
            let (mut items, mut pen) = self.expand_token(token);
            if self.measure_statement() + self.measure_items(&items) > self.formatter.context.max_statement_length {
                self.end_statement(true);
                (items, pen) = self.expand_token(token);
            }
            self.append_items(items);
            self.pen = pen;
        }
    }

    /// Sets the pen without printing anything.
    pub fn write_pen(&mut self, pen: PrintPen) {
        for item in self.formatter.adapter.create_pen_change(self.pen, pen, self.uses_keywords) {
            self.write_tokens(&[item.into()]);
        }
        self.pen = pen;
    }

    /// Returns the items that print `tokens` in one statement of any length.
    pub fn expand_tokens(mut self, tokens: &[PrintToken]) -> Vec<PrintItem> {
        for token in tokens {
            let (items, pen) = self.expand_token(token);
            self.append_items(items);
            self.pen = pen;
        }
        self.items
    }

    /// Unless `keeps_cursor` is set, the statement may end with a newline.
    pub fn end_statement(&mut self, keeps_cursor: bool) {
        let spec = self.formatter.adapter.spec();
        let Some(last) = self.items.last() else { return };
        let has_semicolon = !matches!(last, PrintItem::Separator(_)) && (keeps_cursor || !spec.has_safe_newline);
        self.statements.push(self.formatter.format_print(&self.items, if has_semicolon { ";" } else { "" }));
        self.length += self.measure_statement() + usize::from(has_semicolon);
        self.items.clear();
        self.items_length = 0;
        if !spec.has_persistent_pen {
            self.pen = self.area_pen;
        }
    }

    /// Writes a loop of `name` from `first` to `last` that prints `body`. Returns false if that does not fit a line.
    pub fn write_loop(
        &mut self,
        name: char,
        (first, last): (usize, usize),
        body: &[PrintToken],
        keeps_cursor: bool,
    ) -> bool {
        // A persistent pen must be the same at the start of each pass as at its end.
        let is_persistent = self.formatter.adapter.spec().has_persistent_pen;
        let pen = if is_persistent { find_final_pen(self.pen, body) } else { self.area_pen };
        let mut inner = PrintWriter::new(self.formatter, pen, self.uses_keywords);
        inner.area_prefix = self.area_prefix;
        inner.write_tokens(body);
        inner.end_statement(keeps_cursor);
        let [print] = &inner.statements[..] else { return false };
        let statement = (self.formatter.syntax.format_loop)(name, first, last, print);
        let length = self.formatter.context.measure_statements(&statement);
        if length > self.formatter.context.max_statement_length {
            return false;
        }
        if is_persistent {
            self.write_pen(pen);
        }
        self.end_statement(keeps_cursor);
        self.statements.push(statement);
        self.length += length + 1;
        true
    }

    /// The length of the current statement with a final semicolon.
    fn measure_statement(&self) -> usize {
        self.formatter.keyword_length + self.items_length + 1
    }

    fn measure_items(&self, items: &[PrintItem]) -> usize {
        let previous = std::iter::once(self.items.last()).chain(items.iter().map(Some));
        previous.zip(items).map(|(previous, item)| self.formatter.measure_item(previous, item)).sum()
    }

    fn append_items(&mut self, items: Vec<PrintItem>) {
        self.items_length += self.measure_items(&items);
        self.items.extend(items);
    }

    fn expand_token(&self, token: &PrintToken) -> (Vec<PrintItem>, PrintPen) {
        let pen = resolve_pen(self.pen, token);
        let prefix = self.area_prefix.filter(|_| self.items.is_empty());
        let mut items: Vec<PrintItem> = prefix.map(|text| PrintItem::Clause(text.to_owned())).into_iter().collect();
        if pen != self.pen {
            items.extend(self.formatter.adapter.create_pen_change(self.pen, pen, self.uses_keywords));
        }
        items.push(token.item.clone());
        (items, pen)
    }
}

/// Returns the pen nearest to `current` that can print `token`.
fn resolve_pen(current: PrintPen, token: &PrintToken) -> PrintPen {
    let Some(mut pen) = token.pen else { return current };
    if token.is_blank && !pen.colours.is_flashing {
        pen.colours.ink = current.colours.ink;
    }
    pen
}

/// Returns the pen after `tokens` have been printed in one statement that began with `pen`.
pub(super) fn find_final_pen(pen: PrintPen, tokens: &[PrintToken]) -> PrintPen {
    tokens.iter().fold(pen, resolve_pen)
}
