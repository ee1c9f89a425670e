//! Reading a symbol file.

use std::path::{Path, PathBuf};

use super::{ReadError, read_text_file};
use crate::debug::{LabelTable, SymbolFileError, parse_symbol_file};

#[derive(Debug, thiserror::Error)]
pub enum SymbolReadError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{} is not a usable symbol file", path.display())]
    Parse { path: PathBuf, source: SymbolFileError },
}

pub fn read_symbol_file(path: &Path) -> Result<LabelTable, SymbolReadError> {
    parse_symbol_file(&read_text_file(path)?).map_err(|source| SymbolReadError::Parse { path: path.to_owned(), source })
}
