//! Executes one statement: its label, then its instruction, directive, macro or structure.

use super::blocks::BlockCursor;
use super::cursor::{Cursor, NameToken, is_name_start};
use super::keywords::{AsmKeyword, Availability, Operation, find_keyword};
use super::symbols::{DefinitionKind, SymbolProperty};
use super::{StatementResult, Z80Assembler};

#[derive(Clone, Copy)]
pub(super) struct LabelToken<'t> {
    pub name: NameToken<'t>,
    /// The `1` of `name+1`, or `*` for the offset of the instruction's value.
    suffix: Option<u8>,
}

/// Whether `word` is a whole statement, so that a colon after it starts the next one.
fn takes_no_operand(word: &str) -> bool {
    use Operation::*;
    let operation = find_keyword(word).map(|keyword| keyword.operation);
    matches!(operation, Some(Instruction(_) | Align | EndDisplace | EndModule | EndStruct | EndOutput | Breakpoint))
}

impl Z80Assembler<'_> {
    fn is_user_operation(&self, word: &str) -> bool {
        self.find_macro(word).is_some() || self.find_struct(word).is_some()
    }

    /// Consumes the label at the start of a statement, if there is one.
    pub(super) fn parse_label<'t>(&self, cursor: &mut Cursor<'t>, is_unindented: bool) -> Option<LabelToken<'t>> {
        let mut after = *cursor;
        let name = after.take_name();
        let first = name.text.bytes().next()?;
        let mut suffix = None;
        if is_unindented && after.offset == cursor.offset + name.text.len() && after.peek() == b'+' {
            suffix = Some(after.peek_at(1)).filter(|byte| byte.is_ascii_digit() || *byte == b'*');
            after.advance(if suffix.is_some() { 2 } else { 0 });
        }
        let has_colon = after.consume(b':');
        let is_label = if has_colon {
            is_unindented || self.is_pasmo() || !self.is_user_operation(name.text) && !takes_no_operand(name.text)
        } else {
            suffix.is_some() || self.is_label_without_colon(name.text, after, is_unindented)
        };
        (is_label && (is_name_start(first) || first == b'!' || first.is_ascii_digit())).then(|| {
            *cursor = after;
            LabelToken { name, suffix }
        })
    }

    /// `after` is at what follows `word`.
    fn is_label_without_colon(&self, word: &str, after: Cursor, is_unindented: bool) -> bool {
        let keyword = find_keyword(word);
        let is_reserved = keyword.is_some_and(AsmKeyword::is_reserved);
        if is_reserved && !is_unindented {
            return false;
        }
        let next_word = after.peek_word();
        let next = find_keyword(next_word);
        let is_definition = after.peek() == b'='
            || next
                .is_some_and(|next| matches!(next.operation, Operation::Equate | Operation::Assign | Operation::Macro));
        if is_definition {
            return is_unindented || self.find_struct(word).is_none();
        }
        let precedes_operation = || next.is_some() || self.is_user_operation(next_word);
        let has_label_column = !self.is_pasmo() && !self.pass.options.allows_unindented_directives;
        match keyword {
            Some(_) if is_unindented && has_label_column => after.is_at_end() || precedes_operation(),
            Some(_) if is_reserved => false,
            Some(_) if is_unindented => precedes_operation() || after.is_at_end() && self.is_pasmo(),
            Some(_) => self.is_pasmo() && next.is_some_and(AsmKeyword::is_reserved),
            None if is_unindented => !self.is_pasmo() || self.find_macro(word).is_none(),
            None if word.starts_with('.') && word[1..].starts_with(|first: char| first.is_ascii_digit()) => false,
            None => self.is_pasmo() && !self.is_user_operation(word) && (after.is_at_end() || precedes_operation()),
        }
    }

    pub(super) fn execute_statement(
        &mut self,
        mut cursor: Cursor,
        is_unindented: bool,
        block: &mut BlockCursor,
    ) -> StatementResult {
        self.pass.is_unresolved = false;
        self.pass.statement_address = self.program_counter();
        if cursor.peek() == b':' {
            self.end_measured_labels(cursor.peek_at(1) == b'.');
            return Ok(());
        }
        let label = self.parse_label(&mut cursor, is_unindented);
        if label.is_some() != is_unindented && self.is_pasmo() {
            self.note_label_column(label, &cursor);
        }
        if self.pass.structs.is_defining() && !self.is_block_keyword(&cursor) {
            return self.define_field(label.map(|label| label.name), &mut cursor);
        }
        let Some(label) = label else { return self.execute_operation(&mut cursor, None, block) };
        match find_keyword(cursor.peek_word()).map(|keyword| keyword.operation) {
            _ if cursor.peek() == b'=' => return self.define_value(label, DefinitionKind::Variable, &mut cursor),
            Some(Operation::Assign) => return self.define_value(label, DefinitionKind::Variable, &mut cursor),
            Some(Operation::Equate) => return self.define_value(label, DefinitionKind::Constant, &mut cursor),
            Some(Operation::Macro) => return self.execute_operation(&mut cursor, Some(label.name), block),
            None if self.find_struct(cursor.peek_word()).is_some() => {
                return self.execute_operation(&mut cursor, Some(label.name), block);
            }
            // In pasmo, the label of `org` has the new address.
            Some(Operation::Origin) if self.is_pasmo() => {
                self.evidence.has_sensitive_expression = true;
                self.execute_operation(&mut cursor, None, block)?;
            }
            _ => {}
        }
        let name = self.define_label(label);
        self.pass.names.operand_offset = None;
        self.execute_operation(&mut cursor, None, block)?;
        if let (Some(b'*'), Ok(Some(name))) = (label.suffix, name) {
            let Some(offset) = self.pass.names.operand_offset else {
                return Err(self.report("syntax", "`+*` needs an instruction with a value on the same line"));
            };
            self.set_symbol_property(&name, SymbolProperty::Value, self.pass.statement_address + i32::from(offset));
        }
        Ok(())
    }

    /// Handles an indented label or an unindented operation, which only pasmo accepts.
    fn note_label_column(&mut self, label: Option<LabelToken>, cursor: &Cursor) {
        self.evidence.has_pasmo_syntax |= !cursor.peek_word().starts_with('.');
        if let Some(label) = label.filter(|_| cursor.is_at_end() && !cursor.text.contains(':')) {
            let message = format!(
                "`{}` is not an instruction, so it defines a label; if that is intended, add `:`",
                label.name.text
            );
            self.warn("syntax", message);
        }
    }

    fn is_block_keyword(&self, cursor: &Cursor) -> bool {
        use Operation::*;
        let keyword = find_keyword(cursor.peek_word());
        keyword.is_some_and(|keyword| matches!(keyword.operation, If(..) | ElseIf | Else | EndIf | Repeat | EndBlock))
    }

    /// Returns the qualified name, unless the label is a temporary one.
    fn define_label(&mut self, label: LabelToken) -> StatementResult<Option<std::rc::Rc<str>>> {
        if label.name.text.starts_with(|first: char| first.is_ascii_digit()) {
            let Ok(number) = label.name.text.parse() else {
                return Err(self.report("syntax", format!("the label `{}` starts with a digit", label.name.text)));
            };
            self.define_temporary_label(number, label.name);
            return Ok(None);
        }
        self.evidence.has_extended_syntax |= label.suffix.is_some();
        let offset = label.suffix.filter(u8::is_ascii_digit).map_or(0, |digit| digit - b'0');
        self.define_symbol(label.name, DefinitionKind::Label, self.program_counter() + i32::from(offset)).map(Some)
    }

    fn define_value(&mut self, label: LabelToken, kind: DefinitionKind, cursor: &mut Cursor) -> StatementResult {
        self.evidence.has_extended_syntax |= cursor.consume(b'=') || cursor.take_word().starts_with('.');
        let value = self.evaluate(cursor);
        self.pass.is_unresolved |= value.is_err();
        let offset = label.suffix.filter(u8::is_ascii_digit).map_or(0, |digit| digit - b'0');
        let name =
            self.define_symbol(label.name, kind, value.as_ref().map_or(0, |value| value.wrapping_add(offset.into())))?;
        value?;
        if let Some(page) = self.evaluate_optional(cursor)? {
            self.set_symbol_property(&name, SymbolProperty::Page, page);
        }
        self.expect_end(cursor)
    }

    /// `name` is the label of a macro's definition or of a structure, which is not defined yet.
    pub(super) fn execute_operation(
        &mut self,
        cursor: &mut Cursor,
        name: Option<NameToken>,
        block: &mut BlockCursor,
    ) -> StatementResult {
        if cursor.is_at_end() {
            return Ok(());
        }
        self.skip_label_in_span(cursor);
        if cursor.peek() == b'.' && (cursor.peek_at(1).is_ascii_digit() || cursor.peek_at(1) == b'(') {
            return self.repeat_statement(cursor, block);
        }
        let start = *cursor;
        let inhibits_macro = cursor.peek_word() == "@" && cursor.consume(b'@');
        let word = cursor.take_name();
        if let Some(definition) = self.find_macro(word.text).filter(|_| !inhibits_macro) {
            self.record_reference(word, definition.span);
            self.call_macro(&definition, cursor)?;
            cursor.consume(b':');
            return self.run_nested(|assembler| assembler.execute_operation(cursor, None, block));
        }
        let Some(keyword) = find_keyword(word.text.strip_prefix('@').unwrap_or(word.text)) else {
            return match self.find_struct(word.text) {
                Some(definition) => self.instantiate_struct(&definition, name, cursor),
                None if word.text.is_empty() => Err(self.report_expected(&start, "an instruction or a directive")),
                None if self.imports.has_missing_file => Err(super::StatementError),
                None => {
                    let span = self.locate_name(word).unwrap_or(self.pass.span);
                    let message = format!("`{}` is not an instruction, a directive or a macro", word.text);
                    Err(self.report_at("unknown-name", span, message))
                }
            };
        };
        match keyword.availability {
            Availability::Both => {}
            Availability::Pasmo => self.evidence.has_pasmo_syntax = true,
            Availability::Extended => self.evidence.has_extended_syntax = true,
            Availability::Sjasmplus => self.require_sjasmplus(),
        }
        if cursor.consume(b':') {
            self.execute_operation(&mut Cursor::new(word.text, word.start), name, block)?;
            return self.run_nested(|assembler| assembler.execute_operation(cursor, None, block));
        }
        match keyword.operation {
            Operation::Instruction(mnemonic) => self.assemble_instruction(mnemonic, cursor),
            operation => {
                if !self.execute_block_directive(operation, name, cursor, block)? {
                    self.execute_directive(operation, word.text, cursor)?;
                }
                self.expect_end(cursor)
            }
        }
    }

    /// Moves the start of the statement's span to `cursor`, so that the source map leaves out the label.
    fn skip_label_in_span(&mut self, cursor: &Cursor) {
        if cursor.offset > 0 {
            let start = cursor.base.map(|base| base + cursor.offset as u32);
            let span = self.locate_name(NameToken { text: cursor.peek_word(), start });
            if let Some(span) = span.filter(|span| (self.pass.span.start..self.pass.span.end).contains(&span.start)) {
                self.pass.span.start = span.start;
            }
        }
    }

    /// Executes `.count statement`.
    fn repeat_statement(&mut self, cursor: &mut Cursor, block: &mut BlockCursor) -> StatementResult {
        self.require_sjasmplus();
        cursor.advance(1);
        let count = if cursor.consume(b'(') {
            let count = self.evaluate(cursor)?;
            self.expect(cursor, b')').map(|()| count)?
        } else {
            self.read_number(cursor)?
        };
        for _ in 0..count {
            self.charge_steps(4 + cursor.text.len() / 4)?;
            self.pass.statement_address = self.program_counter();
            self.run_nested(|assembler| assembler.execute_operation(&mut { *cursor }, None, block))?;
        }
        Ok(())
    }
}
