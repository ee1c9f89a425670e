//! Defines and expands macros.

use std::mem;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::blocks::StatementSequence;
use super::cursor::{Cursor, NameToken, is_name_start};
use super::statements::{find_string_end, is_string_start};
use super::substitution::TextDefinition;
use super::{StatementResult, Z80Assembler};
use crate::asm::GlobalSpan;

pub(super) struct MacroDefinition {
    pub span: GlobalSpan,
    parameters: Vec<String>,
    body: StatementSequence,
}

#[derive(Default)]
pub(super) struct MacroState {
    pub definitions: FxHashMap<String, Rc<MacroDefinition>>,
    pub text_definitions: FxHashMap<String, TextDefinition>,
    /// The visible parameters and their arguments, innermost last.
    pub bindings: Vec<(String, String)>,
    /// The arguments beyond the parameters, for `.shift`.
    extra_arguments: Vec<String>,
    /// The index in `Assembly::calls` of the call that is being expanded.
    pub call: Option<u32>,
    pub is_exiting: bool,
    /// The next value of `__COUNTER__`.
    pub counter: u32,
}

impl Z80Assembler<'_> {
    pub(super) fn find_macro(&self, name: &str) -> Option<Rc<MacroDefinition>> {
        self.pass.macros.definitions.get(name).cloned()
    }

    pub(super) fn define_macro(
        &mut self,
        label: Option<NameToken>,
        cursor: &mut Cursor,
        body: StatementSequence,
    ) -> StatementResult {
        let name = match label {
            Some(label) => label,
            None => self.expect_name(cursor)?,
        };
        self.evidence.has_pasmo_syntax |= cursor.consume(b',');
        self.evidence.has_extended_syntax |=
            label.is_none() && !cursor.is_at_end() && !cursor.text[..cursor.offset].contains(',');
        let mut parameters = Vec::new();
        while !cursor.is_at_end() {
            parameters.push(self.expect_name(cursor)?.text.to_owned());
            if !cursor.consume(b',') {
                break;
            }
        }
        let span = self.locate_name(name).unwrap_or(self.pass.span);
        let definition = Rc::new(MacroDefinition { span, parameters, body });
        match self.pass.macros.definitions.insert(name.text.to_owned(), definition) {
            Some(first) if !self.is_pasmo() => Err(self.report_duplicate(name.text, span, first.span)),
            _ => Ok(()),
        }
    }

    /// Consumes a list of texts that commas separate. In sjasmplus, `<` and `>` can enclose a text.
    pub(super) fn parse_arguments(&mut self, cursor: &mut Cursor) -> Vec<String> {
        let mut arguments = Vec::new();
        let bytes = cursor.text.as_bytes();
        while !cursor.is_at_end() && cursor.peek() != b':' {
            let mut argument = String::new();
            if cursor.peek() == b'<' {
                self.evidence.has_extended_syntax = true;
                let mut characters = cursor.rest()[1..].chars();
                while let Some(character) = characters.next().filter(|&character| character != '>') {
                    let is_escape = character == '!' && characters.as_str().starts_with(['!', '>']);
                    argument.extend(if is_escape { characters.next() } else { Some(character) });
                }
                cursor.advance(cursor.rest().len() - characters.as_str().len());
            } else {
                let mut end = cursor.offset;
                while bytes.get(end).is_some_and(|&byte| byte != b',') {
                    end = if is_string_start(bytes, end) { find_string_end(bytes, end) } else { end + 1 };
                }
                argument.push_str(cursor.text[cursor.offset..end].trim_end());
                cursor.offset = end;
            }
            arguments.push(argument);
            if !cursor.consume(b',') {
                break;
            } else if cursor.is_at_end() {
                arguments.push(String::new());
            }
        }
        arguments
    }

    pub(super) fn call_macro(&mut self, definition: &MacroDefinition, cursor: &mut Cursor) -> StatementResult {
        let mut arguments = self.parse_arguments(cursor);
        let parameters = &definition.parameters;
        if !self.is_pasmo() {
            if arguments.len() != parameters.len() {
                let message = format!("this macro takes {} arguments, not {}", parameters.len(), arguments.len());
                return Err(self.report("syntax", message));
            }
            self.charge_steps(parameters.len() * parameters.len() / 4)?;
            let named: Option<Vec<String>> =
                parameters.iter().map(|name| find_named_argument(&arguments, name)).collect();
            arguments = named.unwrap_or(arguments);
        }
        self.charge_steps(8 + 4 * (parameters.len() + self.pass.macros.bindings.len()))?;
        let extra_arguments = arguments.split_off(parameters.len().min(arguments.len()));
        arguments.resize(parameters.len(), String::new());
        // In sjasmplus, a macro also sees the parameters of its callers.
        let mut bindings = if self.is_pasmo() { Vec::new() } else { self.pass.macros.bindings.clone() };
        bindings.retain(|(name, _)| !parameters.contains(name));
        bindings.extend(parameters.iter().cloned().zip(arguments));

        let (span, macros) = (self.pass.span, &mut self.pass.macros);
        self.pass.assembly.calls.push((span, macros.call));
        let caller = macros.call.replace(self.pass.assembly.calls.len() as u32 - 1);
        let outer_bindings = mem::replace(&mut macros.bindings, bindings);
        let outer_extra_arguments = mem::replace(&mut macros.extra_arguments, extra_arguments);
        let first_diagnostic_index = self.sources.diagnostics.len();
        let result = self.execute_body(&definition.body, true, None);
        let macros = &mut self.pass.macros;
        (macros.call, macros.bindings, macros.extra_arguments) = (caller, outer_bindings, outer_extra_arguments);
        if caller.is_none() && self.sources.diagnostics.len() > first_diagnostic_index {
            self.sources.append_call_site(first_diagnostic_index, span);
        }
        result.map(drop)
    }

    /// Executes `irp`.
    pub(super) fn repeat_for_each(&mut self, cursor: &mut Cursor, body: &StatementSequence) -> StatementResult {
        let name = self.expect_name(cursor)?.text;
        self.expect(cursor, b',')?;
        for argument in self.parse_arguments(cursor) {
            self.pass.macros.bindings.push((name.to_owned(), argument));
            let result = self.execute_body(body, false, None);
            self.pass.macros.bindings.pop();
            if !result? {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn shift_arguments(&mut self) -> StatementResult {
        let MacroState { call: Some(_), bindings, extra_arguments, .. } = &mut self.pass.macros else {
            return Err(self.report("syntax", "`.shift` is allowed only inside a macro"));
        };
        self.remaining_steps -= (bindings.len() + extra_arguments.len()) as i64;
        let mut next = if extra_arguments.is_empty() { String::new() } else { extra_arguments.remove(0) };
        for (_, argument) in bindings.iter_mut().rev() {
            mem::swap(argument, &mut next);
        }
        Ok(())
    }
}

/// Returns the value of the argument that is written `name=value`.
fn find_named_argument(arguments: &[String], name: &str) -> Option<String> {
    arguments.iter().find_map(|argument| {
        let mut cursor = Cursor::new(argument, None);
        let is_named = is_name_start(cursor.peek()) && cursor.take_word() == name && cursor.consume(b'=');
        (is_named && cursor.peek() != b'=').then(|| cursor.rest().to_owned())
    })
}
