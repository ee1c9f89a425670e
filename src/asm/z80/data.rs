//! The directives that emit data.

use std::ops::Range;

use super::cursor::Cursor;
use super::keywords::{DataFormat, find_element_size};
use super::statements::{find_string_end, is_string_start};
use super::{StatementResult, Z80Assembler};
use crate::asm::ContentKind;
use crate::asm::link::ADDRESS_SPACE_SIZE;

impl Z80Assembler<'_> {
    /// Consumes a string, unless it is only the start of an expression.
    pub(super) fn read_whole_string(&mut self, cursor: &mut Cursor) -> StatementResult<Option<Vec<u8>>> {
        if !cursor.is_at_string() {
            return Ok(None);
        }
        let (mut after, mut bytes) = (*cursor, Vec::new());
        self.read_string(&mut after, &mut bytes)?;
        if !after.is_at_operand_end() && !matches!(after.peek(), b'}' | b'\n' | b'\r') {
            return Ok(None);
        }
        *cursor = after;
        Ok(Some(bytes))
    }

    /// Appends the bytes of one string or value.
    pub(super) fn read_data_item(
        &mut self,
        format: DataFormat,
        cursor: &mut Cursor,
        bytes: &mut Vec<u8>,
    ) -> StatementResult {
        let size = if let DataFormat::Values(size) = format { size } else { 1 };
        let quote = cursor.peek();
        if size == 1
            && let Some(mut string) = self.read_whole_string(cursor)?
        {
            let is_character = quote == b'\'' && string.len() == 1;
            if let Some(last) = string.last_mut().filter(|_| format == DataFormat::LastBitSet && !is_character) {
                *last |= 0x80;
            }
            bytes.append(&mut string);
            return Ok(());
        }
        let value = self.evaluate(cursor)?;
        self.check_width(value, size);
        bytes.extend_from_slice(&value.to_le_bytes()[..size.into()]);
        Ok(())
    }

    fn read_data_list(&mut self, format: DataFormat, cursor: &mut Cursor) -> StatementResult<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            self.read_data_item(format, cursor, &mut bytes)?;
            if !cursor.consume(b',') {
                return Ok(bytes);
            }
        }
    }

    /// `offset` is added to each byte.
    pub(super) fn emit_data(&mut self, format: DataFormat, offset: u8, cursor: &mut Cursor) -> StatementResult {
        let mut bytes = self.read_data_list(format, cursor)?;
        bytes.iter_mut().for_each(|byte| *byte = byte.wrapping_add(offset));
        match (format, u8::try_from(bytes.len())) {
            (DataFormat::ZeroTerminated, _) => bytes.push(0),
            (DataFormat::LengthPrefixed, Ok(length)) => bytes.insert(0, length),
            (DataFormat::LengthPrefixed, Err(_)) => {
                return Err(self.report("value", format!("the length is {}, but must fit in a byte", bytes.len())));
            }
            _ => {}
        }
        self.emit(&bytes, ContentKind::Data)
    }

    pub(super) fn emit_bitmap(&mut self, cursor: &mut Cursor) -> StatementResult {
        let text = cursor.take_rest();
        let text = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text);
        let pixels: Vec<char> = text.chars().filter(|pixel| !pixel.is_whitespace()).collect();
        let (rows, remainder) = pixels.as_chunks::<8>();
        if rows.is_empty() || !remainder.is_empty() {
            return Err(self.report("value", format!("expected a multiple of 8 pixels, not {}", pixels.len())));
        }
        let pack_row =
            |row: &[char; 8]| row.iter().fold(0, |byte, &pixel| byte << 1 | u8::from(!".-_".contains(pixel)));
        self.emit(&rows.iter().map(pack_row).collect::<Vec<u8>>(), ContentKind::Data)
    }

    pub(super) fn emit_hex_data(&mut self, cursor: &mut Cursor) -> StatementResult {
        let mut bytes = Vec::new();
        for group in cursor.take_rest().split([' ', '\t', ',', '"', '\'']) {
            for pair in group.as_bytes().chunks(2) {
                let read_digit = |index: usize| char::from(*pair.get(index)?).to_digit(16);
                let Some((high, low)) = read_digit(0).zip(read_digit(1)) else {
                    return Err(self.report("syntax", format!("expected pairs of hexadecimal digits, not `{group}`")));
                };
                bytes.push((high << 4 | low) as u8);
            }
        }
        self.emit(&bytes, ContentKind::Data)
    }

    /// The last of the initial bytes fills the rest of the space.
    pub(super) fn emit_space(&mut self, cursor: &mut Cursor) -> StatementResult {
        let count = self.evaluate_bounded(cursor, ADDRESS_SPACE_SIZE, "the count")?;
        let mut bytes =
            if cursor.consume(b',') { self.read_data_list(DataFormat::Values(1), cursor)? } else { vec![0] };
        // A count that is not known yet must not move the following labels out of memory.
        let count = if self.pass.is_unresolved { 0 } else { count as usize };
        bytes.resize(count, bytes.last().copied().unwrap_or(0));
        self.emit(&bytes, ContentKind::Data)
    }

    /// Returns the boundary and the fill byte of `align`.
    pub(super) fn parse_alignment(&mut self, cursor: &mut Cursor) -> StatementResult<(u32, Option<u8>)> {
        let boundary = if cursor.is_at_end() { 4 } else { self.evaluate_bounded(cursor, 0x8000, "the alignment")? };
        if !boundary.is_power_of_two() {
            return Err(self.report_value(format!("the alignment must be a power of two, but is {boundary}")));
        }
        Ok((boundary, self.evaluate_optional(cursor)?.map(|fill| self.truncate_to_byte(fill))))
    }

    pub(super) fn emit_alignment(&mut self, cursor: &mut Cursor) -> StatementResult {
        let (boundary, fill) = self.parse_alignment(cursor)?;
        let address = self.program_counter();
        self.pass.assembly.pinned_addresses.push(address as u16);
        self.emit_padding((-address).rem_euclid(boundary as i32) as u32, fill)
    }

    /// Without a `fill` byte, earlier contents of the memory are kept.
    pub(super) fn emit_padding(&mut self, length: u32, fill: Option<u8>) -> StatementResult {
        let bytes = match fill {
            Some(fill) => vec![fill; length as usize],
            None => self.read_memory(self.pass.memory.address, length)?,
        };
        self.emit(&bytes, ContentKind::Data)
    }
}

/// Returns the size of each value and the range of each item, if `statement` is a list of values.
pub fn list_data_items(statement: &str) -> Option<(u8, Vec<Range<usize>>)> {
    let size = find_element_size(statement)?;
    let (mut cursor, mut items) = (Cursor::new(statement, None), Vec::new());
    cursor.take_word();
    let bytes = statement.as_bytes();
    while !cursor.is_at_end() {
        let (mut end, mut depth) = (cursor.offset, 0);
        while let Some(&byte) = bytes.get(end).filter(|&&byte| byte != b',' || depth > 0) {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            end = if is_string_start(bytes, end) { find_string_end(bytes, end) } else { end + 1 };
        }
        items.push(cursor.offset..cursor.offset + statement[cursor.offset..end].trim_end().len());
        cursor.offset = end;
        cursor.consume(b',');
    }
    Some((size, items))
}
