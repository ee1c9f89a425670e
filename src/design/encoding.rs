//! The input and the output of an encoder.

use crate::basic::{Fragment, count};
use crate::common::{CountingMethod, Model};

/// The maximum line length in a program whose category sets none.
pub(super) const DEFAULT_LINE_LENGTH: usize = 240;
/// The names that generated code may use, the preferred ones first.
pub const VARIABLE_NAMES: &str = "ijkqwxyzuvabcdefghlmnoprst";

/// One way to write a design. BASIC is written as `tenliner list` writes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Encoding {
    pub title: &'static str,
    /// Each entry stays on one line, and may hold several statements. One that contains an IF ends its line. None may
    /// refer to a line number.
    pub statements: Vec<String>,
    /// The DATA items that `statements` read. The RESTORE is added when the encoding is written.
    pub data: Vec<String>,
    /// What an assembly source gets in place of `statements` and `data`.
    pub tables: Vec<DataTable>,
}

/// Bytes under a label, which is the design's name followed by `suffix`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataTable {
    pub suffix: String,
    pub bytes: Vec<u8>,
    /// The number of bytes in each source row.
    pub row_length: usize,
}

/// The constraints on the code that an encoder generates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeContext {
    pub model: Model,
    pub is_assembly: bool,
    pub method: CountingMethod,
    /// The maximum length by `method` of an entry of [`Encoding::statements`].
    pub max_statement_length: usize,
    /// The one-letter names that the rest of the program uses for no variable of any type. There may be none.
    pub variable_names: Vec<char>,
}

impl CodeContext {
    /// The context of a listing that holds only the design.
    pub fn standalone(model: Model) -> CodeContext {
        CodeContext {
            model,
            is_assembly: false,
            method: count::list_counting_methods(model)[0],
            max_statement_length: DEFAULT_LINE_LENGTH,
            variable_names: VARIABLE_NAMES.chars().collect(),
        }
    }

    /// Returns the length of `statements` by the counting method.
    pub fn measure_statements(&self, statements: &str) -> usize {
        self.measure_bytes(&self.tokenize(statements))
    }

    /// Returns the length of `encoding` without line numbers, or its size in bytes for assembly.
    pub fn estimate_length(&self, encoding: &Encoding) -> usize {
        let statements = encoding.statements.iter().map(|statements| self.measure_statements(statements) + 1);
        let data = encoding.data.iter().map(|item| item.len() + 1);
        statements.chain(data).chain(encoding.tables.iter().map(|table| table.bytes.len())).sum()
    }

    pub(super) fn tokenize(&self, statements: &str) -> Vec<u8> {
        Fragment::parse_statements(statements, self.model).bytes
    }

    pub(super) fn measure_bytes(&self, bytes: &[u8]) -> usize {
        let tokens = self.model.dialect().scan(bytes, 0..bytes.len());
        count::measure_bytes(bytes, 0, &tokens, self.model, self.method).iter().sum()
    }
}
