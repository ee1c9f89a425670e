//! Parsing, analysis and refactoring of BASIC listings in any [`Dialect`], and the interface to a running interpreter.
//!
//! A [`Listing`] is built in three steps. `source` splits the text into lines. The dialect tokenises each line as the
//! ROM's editor would, and records the source span of each byte. The parser then reads those bytes, not the text, so it
//! sees what the interpreter executes.

pub mod analysis;
pub(crate) mod annotations;
pub mod count;
mod cycle_costs;
pub(crate) mod detect;
mod detokenize;
mod dialect;
mod expansion;
mod external_labels;
mod float;
mod formatter;
mod highlight;
pub mod interpreter;
pub(crate) mod keyword;
pub mod layout;
pub(crate) mod lints;
mod listing;
pub(crate) mod names;
pub(crate) mod parser;
mod program;
mod properties;
pub mod refactor;
pub(crate) mod source;
pub mod structured;
mod syntax;
pub(crate) mod token;
pub(crate) mod tokenizer;
mod validate;

pub use cycle_costs::CycleCosts;
pub use detect::detect_model;
pub use detokenize::{detokenize_statements, format_listing};
pub use dialect::Dialect;
pub use external_labels::ExternalLabels;
pub(crate) use float::{decode_float, encode_float};
pub use formatter::{compute_indent_depths, pack_lines, spread_lines};
pub use highlight::Highlight;
pub use keyword::{Keyword, KeywordClass};
pub use listing::{Fragment, Label, Line, Listing};
pub use program::TokenizedProgram;
pub use properties::{Grammar, ProgramFormat, SourceConventions};
pub use source::{IncludeError, IncludeReader, IncludedFile};
pub use syntax::{Expr, ExprKind, Identifier, IoItem, Operator, Statement, StatementKind, VariableAccess};
pub use token::{ByteRange, Token, TokenKind};
pub use validate::is_fatal;
