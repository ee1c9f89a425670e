//! Executes a sequence of statements, with its conditions and repetitions.

use std::mem;
use std::ops::Range;
use std::rc::Rc;

use super::cursor::{Cursor, NameToken};
use super::keywords::{ConditionKind, Operation, find_keyword};
use super::statements::SplitFile;
use super::symbols::DefinitionKind;
use super::{StatementResult, Z80Assembler};
use crate::asm::GlobalSpan;

/// sjasmplus's default for the iterations of `while`.
const MAX_WHILE_COUNT: i32 = 100_000;

/// The statements of a file, or those of a macro or a repetition including the one that ends it.
#[derive(Clone)]
pub(super) struct StatementSequence {
    pub file: Rc<SplitFile>,
    pub indices: Range<usize>,
}

pub(super) struct BlockCursor {
    /// The statements that have not been executed.
    remaining: StatementSequence,
    is_file: bool,
    /// The span of each open `if`, and whether one of its branches has been selected.
    conditions: Vec<(GlobalSpan, bool)>,
}

impl Z80Assembler<'_> {
    pub(super) fn execute_file(&mut self, file: &Rc<SplitFile>) {
        self.evidence.has_extended_syntax |= file.has_extended_syntax;
        if let Some(span) = file.unterminated_comment {
            self.report_at("syntax", span, "this comment has no `*/`");
        }
        self.execute_sequence(StatementSequence { file: file.clone(), indices: 0..file.statements.len() }, true);
    }

    /// Execution continues after a failure, so that one build reports all errors.
    fn execute_sequence(&mut self, sequence: StatementSequence, is_file: bool) {
        let (file, outer_span) = (sequence.file.clone(), self.pass.span);
        let mut block = BlockCursor { remaining: sequence, is_file, conditions: Vec::new() };
        while !self.pass.has_ended
            && !self.pass.macros.is_exiting
            && let Some(index) = block.remaining.indices.next()
        {
            let (cursor, is_unindented) = (file.create_cursor(index), file.statements[index].is_unindented);
            self.pass.span = file.span_of(index);
            let _ = self.charge_steps(8 + cursor.text.len() / 4).and_then(|()| match self.substitute(cursor.text)? {
                Some(text) => self.execute_statement(Cursor::new(&text, None), is_unindented, &mut block),
                None => self.execute_statement(cursor, is_unindented, &mut block),
            });
        }
        if let Some(&(span, _)) = block.conditions.last().filter(|_| is_file && !self.pass.has_ended) {
            self.report_at("syntax", span, "this `if` has no `endif`");
        }
        self.end_measured_labels(false);
        self.pass.span = outer_span;
    }

    /// Executes `body` in a new scope for `local`. Returns false if `exitm` or `end` ended it.
    pub(super) fn execute_body(
        &mut self,
        body: &StatementSequence,
        is_macro: bool,
        counter: Option<(NameToken, i32)>,
    ) -> StatementResult<bool> {
        self.charge_steps(32)?;
        let scope_count = self.pass.names.scopes.len();
        self.open_scope(is_macro, None);
        let result = self.run_nested(|assembler| {
            if let Some((name, value)) = counter {
                if assembler.is_pasmo() {
                    assembler.pass.names.scopes[scope_count].names.insert(name.text.to_owned());
                }
                let span = assembler.locate_name(name).unwrap_or(assembler.pass.span);
                assembler.bind_symbol(&assembler.qualify_name(name.text), span, DefinitionKind::Variable, value)?;
            }
            assembler.execute_sequence(body.clone(), false);
            Ok(())
        });
        self.pass.names.scopes.truncate(scope_count);
        result.map(|()| !mem::take(&mut self.pass.macros.is_exiting) && !self.pass.has_ended)
    }

    /// Returns false if `operation` does not affect which statements are executed.
    pub(super) fn execute_block_directive(
        &mut self,
        operation: Operation,
        name: Option<NameToken>,
        cursor: &mut Cursor,
        block: &mut BlockCursor,
    ) -> StatementResult<bool> {
        match operation {
            Operation::If(kind, expected) => {
                let result = self.test_condition(kind, cursor);
                let is_selected = result.as_ref().is_ok_and(|&result| result == expected);
                block.conditions.push((self.pass.span, is_selected));
                if !is_selected {
                    self.skip_branch(block);
                }
                result?;
            }
            Operation::Else | Operation::ElseIf | Operation::EndIf => {
                let Some((span, was_selected)) = block.conditions.pop() else {
                    return Err(self.report("syntax", "there is no `if` before this"));
                };
                if operation != Operation::EndIf {
                    let is_selected = !was_selected
                        && (operation == Operation::Else || self.evaluate(cursor).is_ok_and(|value| value != 0));
                    block.conditions.push((span, was_selected || is_selected));
                    if !is_selected {
                        cursor.take_rest();
                        self.skip_branch(block);
                    }
                }
            }
            Operation::Macro | Operation::Repeat | Operation::While | Operation::ForEach => {
                let body = self.take_body(block)?;
                match operation {
                    Operation::Macro => self.define_macro(name, cursor, body)?,
                    Operation::Repeat => self.repeat_body(cursor, &body)?,
                    Operation::While => self.repeat_while(cursor, &body)?,
                    _ => self.repeat_for_each(cursor, &body)?,
                }
            }
            Operation::EndBlock | Operation::ExitMacro if block.is_file => {
                return Err(self.report("syntax", "there is no macro or repetition for this to end"));
            }
            Operation::EndBlock => {}
            Operation::ExitMacro => self.pass.macros.is_exiting = true,
            Operation::Lua => {
                let BlockCursor { remaining: StatementSequence { file, indices }, .. } = block;
                indices.find(|&index| file.create_cursor(index).consume_word("endlua"));
                return Err(self.report("unsupported", "`lua` is not supported: it belongs to Lua scripting"));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn test_condition(&mut self, kind: ConditionKind, cursor: &mut Cursor) -> StatementResult<bool> {
        Ok(match kind {
            ConditionKind::Expression => self.evaluate(cursor)? != 0,
            ConditionKind::Defined => {
                let name = self.expect_name(cursor)?.text;
                self.evidence.has_sensitive_expression = true;
                self.is_text_defined(name) || self.is_pasmo() && self.is_symbol_defined(name, false)
            }
            ConditionKind::Used if cursor.is_at_end() => {
                self.is_symbol_used(&format!("@{}", self.pass.names.parent_label))
            }
            ConditionKind::Used => {
                let name = self.expect_name(cursor)?;
                self.is_symbol_used(name.text)
            }
        })
    }

    /// Returns the index of the next statement of `block` outside any nested block that `is_end` accepts.
    fn find_block_end(
        &mut self,
        block: &BlockCursor,
        opens: fn(Operation) -> bool,
        closes: fn(Operation) -> bool,
        is_end: fn(Operation) -> bool,
    ) -> Option<usize> {
        let (StatementSequence { file, indices }, mut depth) = (&block.remaining, 0);
        indices.clone().find(|&index| {
            let mut cursor = file.create_cursor(index);
            self.remaining_steps -= 2;
            self.parse_label(&mut cursor, file.statements[index].is_unindented);
            let Some(keyword) = find_keyword(cursor.peek_word()) else { return false };
            let is_found = depth == 0 && is_end(keyword.operation);
            depth += i32::from(opens(keyword.operation)) - i32::from(closes(keyword.operation));
            is_found
        })
    }

    /// Continues at the next `else`, `elseif` or `endif`.
    fn skip_branch(&mut self, block: &mut BlockCursor) {
        let end = self.find_block_end(
            block,
            |operation| matches!(operation, Operation::If(..)),
            |operation| operation == Operation::EndIf,
            |operation| matches!(operation, Operation::Else | Operation::ElseIf | Operation::EndIf),
        );
        block.remaining.indices.start = end.unwrap_or(block.remaining.indices.end);
    }

    /// Removes the statements up to the end of a macro or a repetition from `block`, and returns them.
    fn take_body(&mut self, block: &mut BlockCursor) -> StatementResult<StatementSequence> {
        use Operation::*;
        let is_end = |operation| operation == EndBlock;
        let opens = |operation| matches!(operation, Macro | Repeat | While | ForEach);
        let end = self.find_block_end(block, opens, is_end, is_end);
        let StatementSequence { file, indices } = &mut block.remaining;
        let start = mem::replace(&mut indices.start, end.map_or(indices.end, |end| end + 1));
        if end.is_none() {
            return Err(self.report("syntax", "this block has no `endm`, `edup` or `endw`"));
        }
        Ok(StatementSequence { file: file.clone(), indices: start..indices.start })
    }

    fn repeat_body(&mut self, cursor: &mut Cursor, body: &StatementSequence) -> StatementResult {
        self.evidence.has_pasmo_syntax |= body.file.create_cursor(body.indices.end - 1).consume_word("endm");
        let count = self.evaluate_bounded(cursor, i32::MAX as u32, "the count")?;
        let counter = if cursor.consume(b',') { Some(self.expect_name(cursor)?) } else { None };
        let mut value = self.evaluate_optional(cursor)?.unwrap_or(0);
        let step = self.evaluate_optional(cursor)?.unwrap_or(1);
        for _ in 0..count {
            self.pass.is_unresolved = false;
            if !self.execute_body(body, false, counter.map(|name| (name, value)))? {
                break;
            }
            value = self.wrap_value(i64::from(value) + i64::from(step));
        }
        Ok(())
    }

    fn repeat_while(&mut self, cursor: &mut Cursor, body: &StatementSequence) -> StatementResult {
        let start = *cursor;
        for iteration in 0.. {
            *cursor = start;
            self.pass.statement_address = self.program_counter();
            let condition = self.evaluate(cursor)?;
            let max_count = self.evaluate_optional(cursor)?.unwrap_or(MAX_WHILE_COUNT);
            if condition != 0 && iteration >= max_count {
                return Err(self.abort_at_limit(format!("this `while` exceeds its limit of {max_count} iterations")));
            } else if condition == 0 || !self.execute_body(body, false, None)? {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn check_open_blocks(&mut self) {
        if let Some(span) = self.pass.names.scopes.iter().find_map(|scope| scope.procedure) {
            self.report_at("syntax", span, "this `proc` has no `endp`");
        }
        if let Some(span) = self.pass.structs.find_open_span() {
            self.report_at("syntax", span, "this `struct` has no `ends`");
        }
    }
}
