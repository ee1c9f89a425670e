//! The content of `session.json`. The keys are spelled out because they are a stored format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(super) const SESSION_VERSION: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SessionRecord {
    #[serde(rename = "version")]
    pub version: u64,
    #[serde(rename = "tabs")]
    pub tabs: Vec<TabRecord>,
    #[serde(rename = "watches")]
    pub watch_expressions: Vec<String>,
    /// Keyed by the canonical path, followed for a program in an image by `#` and its selector.
    #[serde(rename = "files")]
    pub files: BTreeMap<String, FileRecord>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TabRecord {
    #[serde(rename = "path")]
    pub path: String,
    /// Selects a program inside an image.
    #[serde(rename = "member")]
    pub member: Option<String>,
    #[serde(rename = "machine")]
    pub machine: String,
    #[serde(rename = "hex")]
    pub is_hex_dump: bool,
    #[serde(rename = "active")]
    pub is_active: bool,
    /// The byte offsets of the anchor and the caret.
    #[serde(rename = "selection")]
    pub selection: [usize; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct FileRecord {
    /// The path of the main file of its project.
    #[serde(rename = "owner")]
    pub owner: Option<String>,
    #[serde(rename = "standalone")]
    pub is_standalone: bool,
    #[serde(rename = "breakpoints")]
    pub breakpoints: Vec<BreakpointRecord>,
}

/// It has either a `command`, or a position in the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct BreakpointRecord {
    #[serde(rename = "command", skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Counted from 1.
    #[serde(rename = "row")]
    pub row: usize,
    /// The row without its indentation, by which it is found again if the file has changed.
    #[serde(rename = "text")]
    pub row_text: String,
    /// The byte offsets of the statement in `row_text`.
    #[serde(rename = "span")]
    pub span: [usize; 2],
    #[serde(rename = "condition", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    #[serde(rename = "ignore")]
    pub ignore_count: usize,
    #[serde(rename = "log", skip_serializing_if = "Option::is_none")]
    pub log_message: Option<String>,
    #[serde(rename = "disabled")]
    pub is_disabled: bool,
}
