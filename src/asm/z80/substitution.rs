//! Replaces macro parameters and the names of `define` and `defarray` in the text of a statement.

use std::rc::Rc;

use super::cursor::{Cursor, is_name_byte};
use super::statements::{find_string_end, is_string_start};
use super::{StatementResult, Z80Assembler};

const MAX_SUBSTITUTED_LENGTH: usize = 1 << 16;
const MAX_SUBSTITUTION_DEPTH: usize = 32;
/// The names after these words are not replaced by their definitions.
const NAMING_DIRECTIVES: [&str; 6] = ["define", "undefine", "defarray", "ifdef", "ifndef", "macro"];
/// The version of sjasmplus whose language is implemented, as `__SJASMPLUS__` gives it.
const SJASMPLUS_VERSION: &str = "0x011801";

#[derive(Clone)]
pub(super) enum TextDefinition {
    Text(Rc<str>),
    Array(Rc<Vec<String>>),
}

impl Z80Assembler<'_> {
    /// Returns `None` if there is nothing to replace in `text`.
    pub(super) fn substitute(&mut self, text: &str) -> StatementResult<Option<String>> {
        let macros = &self.pass.macros;
        let may_have_builtin = || !self.is_pasmo() && text.contains('_');
        if macros.bindings.is_empty() && macros.text_definitions.is_empty() && !may_have_builtin() {
            return Ok(None);
        }
        let mut output = String::new();
        if !self.append_substituted(text, &mut output, 0)? {
            return Ok(None);
        }
        let paste_operator = if self.is_pasmo() { "##" } else { " _ " };
        if output.contains(paste_operator) {
            output = paste_tokens(&output, paste_operator);
        }
        if !self.is_pasmo() && !self.pass.macros.text_definitions.is_empty() {
            // A name that was put together from parts can be defined too.
            let (bindings, mut second) = (std::mem::take(&mut self.pass.macros.bindings), String::new());
            let result = self.append_substituted(&output, &mut second, 0);
            self.pass.macros.bindings = bindings;
            output = result.map(|_| second)?;
        }
        Ok(Some(output))
    }

    /// Returns whether anything was replaced.
    fn append_substituted(&mut self, text: &str, output: &mut String, depth: usize) -> StatementResult<bool> {
        if depth > MAX_SUBSTITUTION_DEPTH {
            let message = format!("defines exceed the nesting limit of {MAX_SUBSTITUTION_DEPTH}; check for recursion");
            return Err(self.abort_at_limit(message));
        }
        let (bytes, mut offset, mut copied_end) = (text.as_bytes(), 0, 0);
        let mut uses_definitions = true;
        while let Some(&first) = bytes.get(offset) {
            let starts_name =
                first.is_ascii_alphabetic() || first == b'_' || self.is_pasmo() && b".?@".contains(&first);
            if !starts_name {
                let is_number =
                    first.is_ascii_digit() || first == b'$' || first == b'#' && !text[..offset].ends_with('#');
                offset = if is_string_start(bytes, offset) { find_string_end(bytes, offset) } else { offset + 1 };
                while is_number && bytes.get(offset).is_some_and(u8::is_ascii_alphanumeric) {
                    offset += 1;
                }
                continue;
            }
            let word = Cursor { text, offset, base: None }.peek_word();
            let word = if self.is_pasmo() { word.split('#').next().unwrap_or(word) } else { word };
            let (word_start, word_end) = (offset, offset + word.len());
            uses_definitions &= !NAMING_DIRECTIVES.iter().any(|directive| word.eq_ignore_ascii_case(directive));
            // In sjasmplus, each run of underscores separates parts that can be replaced by themselves.
            let splits_words = !self.is_pasmo() && !self.pass.options.substitutes_whole_words;
            let find_part_end = |from: usize| {
                let is_boundary = |&end: &usize| splits_words && (bytes[end] == b'_') != (bytes[from] == b'_');
                (from..word_end).find(is_boundary).unwrap_or(word_end)
            };
            while offset < word_end {
                let (start, mut end) = (offset, offset);
                offset = find_part_end(start);
                while end < word_end && (bytes[start] != b'_' || start == word_start) {
                    end = find_part_end(end);
                    self.charge_steps(1 + (self.pass.macros.bindings.len() + end - start) / 8)?;
                    let mut rest = Cursor { text, offset: end, base: None };
                    if let Some(replacement) =
                        self.find_replacement(&text[start..end], uses_definitions, &mut rest, depth)?
                    {
                        output.push_str(&text[copied_end..start]);
                        output.push_str(&replacement);
                        self.charge_steps(replacement.len() / 4)?;
                        (offset, copied_end) = (rest.offset, rest.offset);
                        break;
                    }
                }
                if output.len() > MAX_SUBSTITUTED_LENGTH {
                    let message = format!("substitution makes this line longer than {MAX_SUBSTITUTED_LENGTH} bytes");
                    return Err(self.abort_at_limit(message));
                }
            }
        }
        output.push_str(&text[copied_end..]);
        Ok(copied_end > 0)
    }

    /// `rest` is after `name`, and is advanced past the index of an array.
    fn find_replacement(
        &mut self,
        name: &str,
        uses_definitions: bool,
        rest: &mut Cursor,
        depth: usize,
    ) -> StatementResult<Option<String>> {
        if let Some((_, argument)) = self.pass.macros.bindings.iter().rev().find(|(parameter, _)| parameter == name) {
            return Ok(Some(argument.clone()));
        } else if !uses_definitions {
            return Ok(None);
        }
        let text = match self.pass.macros.text_definitions.get(name).cloned() {
            Some(TextDefinition::Text(text)) => text,
            Some(TextDefinition::Array(items)) => self.read_array_item(&items, rest, depth)?.into(),
            None => return Ok(self.read_builtin(name)),
        };
        let mut replacement = String::new();
        self.append_substituted(&text, &mut replacement, depth + 1)?;
        Ok(Some(replacement))
    }

    fn read_array_item(&mut self, items: &[String], rest: &mut Cursor, depth: usize) -> StatementResult<String> {
        rest.advance(0);
        self.expect(rest, b'[')?;
        let mut bracket_depth = 1;
        let closes = |byte: u8| {
            bracket_depth += i32::from(byte == b'[') - i32::from(byte == b']');
            bracket_depth == 0
        };
        let Some(length) = rest.rest().bytes().position(closes) else {
            return Err(self.report("syntax", "this `[` is not closed"));
        };
        let mut index_text = String::new();
        self.append_substituted(&rest.rest()[..length], &mut index_text, depth + 1)?;
        rest.offset += length + 1;
        // A name that a parameter has completed can be defined too.
        self.append_substituted(&std::mem::take(&mut index_text), &mut index_text, depth + 1)?;
        if index_text == "#" {
            return Ok(items.len().to_string());
        }
        let mut index_cursor = Cursor::new(&index_text, None);
        let index = self.evaluate(&mut index_cursor)?;
        self.expect_end(&index_cursor)?;
        let item = usize::try_from(index).ok().and_then(|index| items.get(index));
        item.cloned()
            .ok_or_else(|| self.report_value(format!("the index is {index}, but the array has {} items", items.len())))
    }

    fn read_builtin(&mut self, name: &str) -> Option<String> {
        if self.is_pasmo() || !name.starts_with('_') {
            return None;
        }
        Some(match name {
            "__SJASMPLUS__" => SJASMPLUS_VERSION.to_owned(),
            "__VERSION__" | "_VERSION" => "\"1.24.1\"".to_owned(),
            "_SJASMPLUS" => "1".to_owned(),
            "__ERRORS__" | "__WARNINGS__" | "_ERRORS" | "_WARNINGS" | "_RELEASE" => "0".to_owned(),
            // Every pass emits bytes, as sjasmplus's last one does.
            "__PASS__" => "3".to_owned(),
            "__LINE__" => {
                self.remaining_steps -= i64::from(self.pass.span.start / 256);
                self.sources.compute_line_number(self.pass.span).to_string()
            }
            "__COUNTER__" => {
                self.pass.macros.counter += 1;
                (self.pass.macros.counter - 1).to_string()
            }
            _ => return None,
        })
    }

    pub(super) fn is_text_defined(&mut self, name: &str) -> bool {
        self.pass.macros.text_definitions.contains_key(name) || self.read_builtin(name).is_some()
    }

    /// Executes `define` or `defarray`, either of which may be followed by `+`.
    pub(super) fn define_text(&mut self, cursor: &mut Cursor, is_array: bool) -> StatementResult {
        let extends = cursor.consume(b'+');
        let name = self.expect_name(cursor)?.text;
        let previous = self.pass.macros.text_definitions.remove(name);
        let is_duplicate = previous.is_some() && !extends;
        let definition = match (is_array, previous) {
            (false, _) => TextDefinition::Text(cursor.take_rest().into()),
            (true, Some(TextDefinition::Array(mut items))) if extends => {
                Rc::make_mut(&mut items).extend(self.parse_arguments(cursor));
                TextDefinition::Array(items)
            }
            (true, _) => TextDefinition::Array(self.parse_arguments(cursor).into()),
        };
        self.pass.macros.text_definitions.insert(name.to_owned(), definition);
        if is_duplicate { Err(self.report("duplicate-name", format!("`{name}` is already defined"))) } else { Ok(()) }
    }
}

/// Removes each `operator` outside strings, with the spaces around it.
fn paste_tokens(text: &str, operator: &str) -> String {
    let (bytes, mut output, mut offset, mut copied_end) = (text.as_bytes(), String::new(), 0, 0);
    while offset < bytes.len() {
        if bytes[offset..].starts_with(operator.as_bytes()) {
            output.push_str(text[copied_end..offset].trim_end());
            offset = text.len() - text[offset + operator.len()..].trim_start().len();
            copied_end = offset;
        } else if !is_name_byte(bytes[offset]) && is_string_start(bytes, offset) {
            offset = find_string_end(bytes, offset);
        } else {
            offset += 1;
        }
    }
    output + &text[copied_end..]
}
