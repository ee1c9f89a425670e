//! Types that all layers share.

mod diagnostic;
mod model;
mod settings;
mod task_progress;

pub use diagnostic::{
    Diagnostic, Edit, FileEdit, FileSpan, Fix, MAIN_FILE, Severity, Span, apply_edits, offset_to_line_column,
};
pub use model::{Family, Model};
pub use settings::{Category, CountingMethod, ParseCategoryError, ParseCountingMethodError, Settings};
pub use task_progress::TaskProgress;
