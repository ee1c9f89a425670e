//! Editor features as functions of a file and an offset: analysis, completion, hover, navigation and Explain.

mod analysis;
mod analyzer;
mod assembly_highlighting;
mod build_costs;
mod completion;
mod explain;
mod hover;
mod navigation;
mod outline;
pub mod reference;
mod rename;
pub mod text_search;
pub mod typing;

pub use analysis::{
    CodeCost, DocumentAnalysis, GlyphEscape, LineAnnotation, LineMeasurement, MarginNumbers, ProgramTotals,
    StatementSpan, TokenClass,
};
pub use analyzer::{AnalysisDetail, analyze_program, is_private_use_character};
pub use completion::{CompletionItem, list_completions};
pub use explain::{Explanation, explain_current_statement};
pub use hover::{find_expression, find_help, find_sound};
pub use navigation::{SymbolReference, find_definition, find_references, find_symbol_name, find_variable_key};
pub use outline::{OutlineKind, OutlineSymbol};
pub use rename::{RenameError, RenameTarget};

use crate::basic::Listing;
use crate::basic::structured::SourceWord;
use crate::project::{AssemblyUnit, Program};

/// A text with its latest build and analysis.
#[derive(Clone, Copy)]
pub struct AnalyzedFile<'a> {
    pub text: &'a str,
    /// Its spans refer to `text`.
    pub analysis: &'a DocumentAnalysis,
    /// The latest build, which can be of an earlier text.
    pub program: &'a Program,
    /// The index of `text` among the files of `program`.
    pub file: usize,
    /// Whether `program` was built from `text`.
    pub is_program_up_to_date: bool,
}

impl<'a> AnalyzedFile<'a> {
    /// Returns the program only if its spans refer to `text`.
    fn up_to_date_program(self) -> Option<&'a Program> {
        self.is_program_up_to_date.then_some(self.program)
    }

    /// Returns `None` unless this file is assembly.
    fn find_assembly_unit(self) -> Option<AssemblyUnit<'a>> {
        self.program.find_assembly_unit(self.file)
    }

    /// Returns the up-to-date listing, and `offset` converted for [`Listing::expanded`].
    fn find_expanded_offset(self, offset: usize) -> Option<(&'a Listing, usize)> {
        let listing = self.up_to_date_program()?.listing()?;
        Some((listing, listing.expand_offset(self.file, offset)?))
    }

    /// Returns the word of an up-to-date structured source at `offset`.
    fn find_structured_word(self, offset: usize) -> Option<&'a SourceWord> {
        let (listing, offset) = self.find_expanded_offset(offset)?;
        listing.expanded().structure.as_ref()?.find_word(offset)
    }

    /// Returns the text from the start of the line to `offset`.
    fn find_line_prefix(self, offset: usize) -> &'a str {
        self.text[..offset].rsplit('\n').next().unwrap_or_default()
    }
}
