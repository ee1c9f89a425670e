//! Defines sjasmplus's structures, and emits their instances.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, NameToken};
use super::keywords::{DataFormat, Operation, find_keyword};
use super::symbols::{DefinitionKind, SymbolProperty};
use super::{StatementResult, Z80Assembler};
use crate::asm::link::ADDRESS_SPACE_SIZE;
use crate::asm::{ContentKind, GlobalSpan};

/// What an instance's list of values can set.
#[derive(Clone, Copy)]
enum Initializer {
    Value {
        offset: usize,
        size: u8,
    },
    Text {
        offset: usize,
        length: usize,
    },
    /// The bounds of a nested structure, whose values may be in braces.
    Open,
    Close,
}

#[derive(Default)]
pub(super) struct StructDefinition {
    name: String,
    span: GlobalSpan,
    default_bytes: Vec<u8>,
    initializers: Vec<Initializer>,
    /// The name, the offset and the span of each field.
    fields: Vec<(String, usize, GlobalSpan)>,
}

#[derive(Default)]
pub(super) struct StructState {
    definitions: FxHashMap<String, Rc<StructDefinition>>,
    open: Option<StructDefinition>,
}

impl StructState {
    pub fn is_defining(&self) -> bool {
        self.open.is_some()
    }

    pub fn find_open_span(&self) -> Option<GlobalSpan> {
        self.open.as_ref().map(|definition| definition.span)
    }
}

fn skip_line_ends(cursor: &mut Cursor) {
    while cursor.consume(b'\n') || cursor.consume(b'\r') {}
}

impl Z80Assembler<'_> {
    pub(super) fn find_struct(&self, name: &str) -> Option<Rc<StructDefinition>> {
        let definitions = &self.pass.structs.definitions;
        if definitions.is_empty() { None } else { self.look_up(name, definitions) }
    }

    pub(super) fn start_struct(&mut self, cursor: &mut Cursor) -> StatementResult {
        let name = self.expect_name(cursor)?;
        let offset = if cursor.consume(b',') { self.evaluate_bounded(cursor, 0xFFFF, "the offset")? } else { 0 };
        self.charge_steps(offset as usize / 16)?;
        self.pass.structs.open = Some(StructDefinition {
            name: self.qualify_name(name.text),
            span: self.locate_name(name).unwrap_or(self.pass.span),
            default_bytes: vec![0; offset as usize],
            ..StructDefinition::default()
        });
        Ok(())
    }

    /// Executes a statement between `struct` and `ends`.
    pub(super) fn define_field(&mut self, label: Option<NameToken>, cursor: &mut Cursor) -> StatementResult {
        let Some(mut definition) = self.pass.structs.open.take() else { return Ok(()) };
        let field_name = label.map(|label| label.text.trim_start_matches('.'));
        if let Some((label, name)) = label.zip(field_name) {
            let span = self.locate_name(label).unwrap_or(self.pass.span);
            definition.fields.push((name.to_owned(), definition.default_bytes.len(), span));
        }
        if find_keyword(cursor.peek_word()).is_some_and(|keyword| keyword.operation == Operation::EndStruct) {
            return self.finish_struct(definition);
        }
        let result = self.append_field(&mut definition, field_name, cursor);
        if definition.default_bytes.len() > ADDRESS_SPACE_SIZE as usize {
            return Err(self.abort_at_limit(format!("this structure exceeds {ADDRESS_SPACE_SIZE} bytes")));
        }
        self.pass.structs.open = Some(definition);
        result.and_then(|()| self.expect_end(cursor))
    }

    fn append_field(
        &mut self,
        definition: &mut StructDefinition,
        name: Option<&str>,
        cursor: &mut Cursor,
    ) -> StatementResult {
        let (start, offset) = (*cursor, definition.default_bytes.len());
        let word = cursor.take_word();
        let keyword = match word {
            "#" => "ds",
            "##" => "align",
            _ => word,
        };
        let bytes = &mut definition.default_bytes;
        match find_keyword(keyword).map(|keyword| keyword.operation) {
            _ if start.is_at_end() => {}
            Some(Operation::Data(DataFormat::Values(size))) => {
                let value = if cursor.is_at_end() { 0 } else { self.evaluate(cursor)? };
                bytes.extend_from_slice(&value.to_le_bytes()[..size.into()]);
                definition.initializers.push(Initializer::Value { offset, size });
            }
            Some(Operation::Space) => {
                let length = self.evaluate_bounded(cursor, 0xFFFF, "the length")?;
                bytes.resize(offset + length as usize, self.evaluate_optional(cursor)?.unwrap_or(0) as u8);
            }
            Some(Operation::Align) => {
                let (boundary, fill) = self.parse_alignment(cursor)?;
                bytes.resize(offset.next_multiple_of(boundary as usize), fill.unwrap_or(0));
            }
            _ if word.eq_ignore_ascii_case("text") => {
                let length = self.evaluate_bounded(cursor, 0xFFFF, "the length")? as usize;
                let mut text = if cursor.consume(b',') { self.read_text_field(cursor, length)? } else { Vec::new() };
                text.resize(length, text.last().copied().unwrap_or(0));
                bytes.append(&mut text);
                definition.initializers.push(Initializer::Text { offset, length });
            }
            _ => {
                let Some(nested) = self.find_struct(word) else { return Err(self.report_expected(&start, "a field")) };
                bytes.append(&mut self.read_initial_values(&nested, cursor)?);
                let moved = nested.initializers.iter().map(|&initializer| match initializer {
                    Initializer::Value { offset: inner, size } => Initializer::Value { offset: offset + inner, size },
                    Initializer::Text { offset: inner, length } => Initializer::Text { offset: offset + inner, length },
                    bound => bound,
                });
                definition
                    .initializers
                    .extend([Initializer::Open].into_iter().chain(moved).chain([Initializer::Close]));
                for (field, inner, span) in nested.fields.iter().filter(|_| name.is_some()) {
                    self.charge_steps(8 + field.len())?;
                    definition.fields.push((format!("{}.{field}", name.unwrap_or_default()), offset + inner, *span));
                }
            }
        }
        self.charge_steps((definition.default_bytes.len() - offset) / 16)
    }

    fn finish_struct(&mut self, definition: StructDefinition) -> StatementResult {
        let size = definition.default_bytes.len() as i32;
        self.bind_symbol(&definition.name, definition.span, DefinitionKind::Constant, size)?;
        self.bind_fields(&definition, &definition.name, DefinitionKind::Constant, 0)?;
        self.pass.structs.definitions.insert(definition.name.clone(), Rc::new(definition));
        Ok(())
    }

    fn bind_fields(
        &mut self,
        definition: &StructDefinition,
        owner: &str,
        kind: DefinitionKind,
        base: i32,
    ) -> StatementResult {
        self.set_symbol_property(owner, SymbolProperty::Size, definition.default_bytes.len() as i32);
        for (field, offset, span) in &definition.fields {
            self.charge_steps(4 + (owner.len() + field.len()) / 4)?;
            self.bind_symbol(&format!("{owner}.{field}"), *span, kind, base.wrapping_add(*offset as i32))?;
        }
        Ok(())
    }

    /// Emits an instance. If `= address` follows, only defines its labels.
    pub(super) fn instantiate_struct(
        &mut self,
        definition: &StructDefinition,
        label: Option<NameToken>,
        cursor: &mut Cursor,
    ) -> StatementResult {
        let has_address = cursor.consume(b'=');
        let address = if has_address { self.evaluate(cursor)? } else { self.program_counter() };
        let kind = if has_address { DefinitionKind::Constant } else { DefinitionKind::Label };
        if let Some(label) = label {
            let owner = self.define_symbol(label, kind, address)?;
            self.bind_fields(definition, &owner, kind, address)?;
        }
        if !has_address {
            let bytes = self.read_initial_values(definition, cursor)?;
            self.emit(&bytes, ContentKind::Data)?;
        }
        self.expect_end(cursor)
    }

    fn read_initial_values(&mut self, definition: &StructDefinition, cursor: &mut Cursor) -> StatementResult<Vec<u8>> {
        self.charge_steps(definition.initializers.len() + definition.default_bytes.len() / 16)?;
        let mut bytes = definition.default_bytes.clone();
        let mut open_braces = vec![cursor.consume(b'{')];
        for (index, &initializer) in definition.initializers.iter().enumerate() {
            skip_line_ends(cursor);
            let is_omitted = cursor.is_at_operand_end() || cursor.peek() == b'}';
            match initializer {
                Initializer::Open => {
                    open_braces.push(cursor.consume(b'{'));
                    continue;
                }
                Initializer::Close if open_braces.pop() == Some(true) => self.expect(cursor, b'}')?,
                Initializer::Value { offset, size } if !is_omitted && cursor.peek() != b'{' => {
                    let value = self.evaluate(cursor)?;
                    self.check_width(value, size);
                    bytes[offset..][..size.into()].copy_from_slice(&value.to_le_bytes()[..size.into()]);
                }
                Initializer::Text { offset, length } if !is_omitted => {
                    let text = self.read_text_field(cursor, length)?;
                    bytes[offset..][..text.len()].copy_from_slice(&text);
                }
                _ => {}
            }
            if !matches!(definition.initializers.get(index + 1), None | Some(Initializer::Close)) {
                cursor.consume(b',');
            }
        }
        skip_line_ends(cursor);
        if open_braces[0] {
            self.expect(cursor, b'}')?;
        }
        Ok(bytes)
    }

    fn read_text_field(&mut self, cursor: &mut Cursor, max_length: usize) -> StatementResult<Vec<u8>> {
        self.expect(cursor, b'{')?;
        let mut bytes = Vec::new();
        loop {
            skip_line_ends(cursor);
            if cursor.consume(b'}') {
                break;
            }
            self.read_data_item(DataFormat::Values(1), cursor, &mut bytes)?;
            cursor.consume(b',');
        }
        if bytes.len() > max_length {
            return Err(
                self.report("value", format!("the text has {} bytes, but the field has {max_length}", bytes.len()))
            );
        }
        Ok(bytes)
    }
}
