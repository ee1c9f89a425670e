//! The ways in which a listing can hold a run of bytes.

use super::crop::CroppedBitmaps;
use super::{LoaderRejection, LoaderSyntax, LoaderTarget};
use crate::common::Family;

/// The characters from `0` to `Z` index the table of distinct bytes.
pub const MAX_TABLE_LENGTH: usize = 43;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoaderEncoding {
    Decimal,
    Cropped,
    Characters,
    LetterPairs,
    SharedRows,
}

impl LoaderEncoding {
    pub const ALL: [Self; 5] = [Self::Decimal, Self::Cropped, Self::Characters, Self::LetterPairs, Self::SharedRows];

    pub fn title(self) -> &'static str {
        ["Decimal DATA", "Cropped DATA", "A character a byte", "Two letters a byte", "Shared rows"][self as usize]
    }
}

/// Statements, written as `tenliner list` writes them, and the DATA that they read.
pub struct LoaderCode {
    pub statements: Vec<String>,
    pub data: Vec<u8>,
    pub clears_variables: bool,
}

/// Generates the statements that poke `bytes` to `target`.
#[derive(Clone, Copy)]
pub struct LoaderEncoder<'a> {
    pub family: Family,
    pub syntax: &'static LoaderSyntax,
    pub bytes: &'a [u8],
    pub bitmap_count: usize,
    pub cropped: Option<&'a CroppedBitmaps>,
    pub target: &'a LoaderTarget,
    /// The variable names for the loop index, for a value or a string, and for an array or the inner loops.
    pub variable_names: [char; 4],
    /// A longer string is concatenated from several literals.
    pub max_literal_length: usize,
}

impl LoaderEncoder<'_> {
    pub fn encode(&self, encoding: LoaderEncoding) -> Result<LoaderCode, LoaderRejection> {
        let (mut statements, data) = match encoding {
            LoaderEncoding::Decimal => (
                vec![self.format_poke_loop(0, &self.format_read(), &self.variable_names[1].to_string())],
                self.bytes.to_vec(),
            ),
            LoaderEncoding::Cropped => {
                let cropped = self.cropped.ok_or(LoaderRejection::NothingToCrop)?;
                (vec![self.encode_cropped(cropped)?], cropped.bytes.clone())
            }
            LoaderEncoding::Characters => (self.encode_characters()?, Vec::new()),
            LoaderEncoding::LetterPairs => (self.encode_letter_pairs()?, Vec::new()),
            LoaderEncoding::SharedRows => {
                let mut rows = self.bytes.to_vec();
                rows.sort_unstable();
                rows.dedup();
                (self.encode_shared_rows(&rows)?, rows)
            }
        };
        // The cropped loader has a loop over the bitmaps already.
        if let Some(statement) = &self.target.bitmap_statement
            && encoding != LoaderEncoding::Cropped
        {
            statements.push((self.syntax.format_loop)(self.variable_names[0], 0, self.bitmap_count - 1, statement));
        }
        let statements = [&self.target.prologue[..], &statements, &self.target.epilogue].concat();
        Ok(LoaderCode { statements, data, clears_variables: self.target.clears_variables })
    }

    /// Formats a READ of the value variable, with the separator after it.
    fn format_read(&self) -> String {
        (self.syntax.format_statement)("READ", &self.variable_names[1].to_string()) + self.syntax.separator
    }

    fn encode_cropped(&self, cropped: &CroppedBitmaps) -> Result<String, LoaderRejection> {
        if !self.target.is_blank {
            return Err(LoaderRejection::NotBlank);
        }
        let [bitmap_index, value, inner_indices @ ..] = self.variable_names;
        let levels = std::iter::once((bitmap_index, cropped.bitmap_level))
            .chain(inner_indices.into_iter().zip(cropped.inner_levels.iter().copied()));
        let levels: Vec<_> = levels.filter(|(_, level)| level.count > 1).collect();
        let terms = levels.iter().map(|(index, level)| match level.stride {
            1 => format!("+{index}"),
            stride => format!("+{stride}*{index}"),
        });
        let base = usize::from(self.target.address) + cropped.offset;
        let operands = format!("{base}{},{value}", terms.collect::<String>());
        let mut code = self.format_read() + &(self.syntax.format_statement)("POKE", &operands);
        for &(index, level) in levels.iter().rev() {
            if let Some(statement) = self.target.bitmap_statement.as_ref().filter(|_| index == bitmap_index) {
                code = [statement, self.syntax.separator, &code].concat();
            }
            code = (self.syntax.format_loop)(index, 0, level.count - 1, &code);
        }
        Ok(code)
    }

    /// Adds the smallest offset to each byte that makes all of them typeable.
    fn encode_characters(&self) -> Result<Vec<String>, LoaderRejection> {
        let add_offset = |offset: i16| -> Option<Vec<u8>> {
            let to_code = |&byte: &u8| {
                u8::try_from(i16::from(byte) + offset).ok().filter(|&code| (self.syntax.is_typeable)(code))
            };
            self.bytes.iter().map(to_code).collect()
        };
        let mut offsets = (0..256).flat_map(|offset| [offset, -offset]);
        let (offset, codes) =
            offsets.find_map(|offset| Some((offset, add_offset(offset)?))).ok_or(LoaderRejection::Untypeable)?;
        let correction = if offset == 0 { String::new() } else { format!("{:+}", -offset) };
        let (mut statements, code) = self.format_indexed_code(&codes)?;
        statements.push(self.format_poke_loop(1, "", &(code + &correction)));
        Ok(statements)
    }

    fn encode_letter_pairs(&self) -> Result<Vec<String>, LoaderRejection> {
        let index = self.variable_names[0];
        let letters: Vec<u8> = self.bytes.iter().flat_map(|byte| [b'A' + (byte >> 4), b'A' + (byte & 15)]).collect();
        let (mut statements, string) = self.format_string_assignments(&letters)?;
        let [high, low] = [format!("{index}+{index}-1"), format!("{index}+{index}")]
            .map(|position| (self.syntax.format_character_code)(&string, &position));
        let value = format!("16*{high}+{low}-{}", 17 * u16::from(b'A'));
        statements.push(self.format_poke_loop(1, "", &value));
        Ok(statements)
    }

    /// Reads the sorted, distinct `rows` into an array, which a string of one character per byte indexes.
    fn encode_shared_rows(&self, rows: &[u8]) -> Result<Vec<String>, LoaderRejection> {
        if rows.len() > MAX_TABLE_LENGTH {
            return Err(LoaderRejection::TooManyRows(rows.len()));
        }
        let [index, _, array, _] = self.variable_names;
        let codes: Vec<u8> =
            self.bytes.iter().map(|byte| b'0' + rows.partition_point(|row| row < byte) as u8).collect();
        let (mut statements, code) = self.format_indexed_code(&codes)?;
        let read = (self.syntax.format_statement)("READ", &format!("{array}({index})"));
        statements.extend([
            (self.syntax.format_statement)("DIM", &format!("{array}({})", rows.len())),
            (self.syntax.format_loop)(index, 1, rows.len(), &read),
            self.format_poke_loop(1, "", &format!("{array}({code}-{})", b'0' - 1)),
        ]);
        Ok(statements)
    }

    fn format_literal(&self, codes: &[u8]) -> String {
        format!("\"{}\"", self.family.base_model().dialect().escape_string(codes))
    }

    /// Returns the statements that assign `codes` to the string variable, and the name of that variable.
    fn format_string_assignments(&self, codes: &[u8]) -> Result<(Vec<String>, String), LoaderRejection> {
        let max_length = self.syntax.max_string_length;
        if codes.len() > max_length {
            return Err(LoaderRejection::StringTooLong { length: codes.len(), max_length });
        }
        let name = format!("{}$", self.variable_names[1]);
        let assignments = codes.chunks(self.max_literal_length).enumerate().map(|(index, chunk)| {
            let prefix = if index == 0 { String::new() } else { format!("{name}+") };
            (self.syntax.format_assignment)(&name, &(prefix + &self.format_literal(chunk)))
        });
        Ok((assignments.collect(), name))
    }

    /// Returns an expression for the element of `codes` at the loop index, after the statements that it needs.
    fn format_indexed_code(&self, codes: &[u8]) -> Result<(Vec<String>, String), LoaderRejection> {
        // An inline literal shares its line with the rest of the loop.
        let (statements, string) = if codes.len() <= self.max_literal_length / 2 {
            (Vec::new(), self.format_literal(codes))
        } else {
            self.format_string_assignments(codes)?
        };
        Ok((statements, (self.syntax.format_character_code)(&string, &self.variable_names[0].to_string())))
    }

    /// Formats a loop that runs `prefix` and pokes `value` for each byte. `first_index` is 0, or 1 to index a string.
    fn format_poke_loop(&self, first_index: usize, prefix: &str, value: &str) -> String {
        let index = self.variable_names[0];
        let base = match &self.target.address_expression {
            Some(expression) => format!("{expression}{}", if first_index == 1 { "-1" } else { "" }),
            None => (usize::from(self.target.address) - first_index).to_string(),
        };
        let poke = (self.syntax.format_statement)("POKE", &format!("{base}+{index},{value}"));
        (self.syntax.format_loop)(index, first_index, self.bytes.len() - 1 + first_index, &format!("{prefix}{poke}"))
    }
}
