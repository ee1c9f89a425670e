//! Why a design cannot be written to a source, or read from it.

use crate::basic::refactor::RefactorError;
use crate::project::ProjectError;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum DesignError {
    #[error("the program has no source to add a design to")]
    NoSource,
    #[error("its DATA would change what the program's own READs get")]
    DataConflict,
    #[error("it needs {line_count} free line numbers, and the later lines cannot be renumbered: {cause}")]
    NoLineNumbers { line_count: usize, cause: RefactorError },
    #[error("it needs {0} line numbers, which would exceed the highest line number")]
    LineNumberOverflow(usize),
    #[error("the listing has no line numbers but jumps to numbers, which new lines would change; use labels")]
    ImplicitNumbering,
    #[error("row {0} jumps into the middle of the design")]
    JumpIntoRegion(usize),
    #[error("row {0} is inside the design, but is not part of it; move it out")]
    ForeignRow(usize),
    #[error("it cannot be written in the spelling of this source: {0}")]
    InvalidCode(String),
    #[error("its code fails: {0}")]
    RunFailed(String),
    #[error("its code does not end within {0} emulated seconds")]
    Timeout(u64),
}

impl From<ProjectError> for DesignError {
    fn from(error: ProjectError) -> DesignError {
        DesignError::RunFailed(error.to_string())
    }
}
