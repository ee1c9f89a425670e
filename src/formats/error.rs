//! The error for a file that cannot be parsed or encoded.

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, FormatError>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}{}", format_offset(*offset))]
pub struct FormatError {
    pub message: String,
    /// The byte offset in the file, counted from 0.
    pub offset: Option<usize>,
}

impl FormatError {
    pub fn new(message: impl Into<String>) -> Self {
        FormatError { message: message.into(), offset: None }
    }

    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        FormatError { message: message.into(), offset: Some(offset) }
    }
}

fn format_offset(offset: Option<usize>) -> String {
    offset.map_or(String::new(), |offset| format!(" (at byte {offset})"))
}
