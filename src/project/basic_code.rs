//! Queries on the BASIC of a program, and parsing and formatting in its notation.

use std::ops::Range;

use super::Program;
use crate::basic::interpreter::{StatementLocation, Termination};
use crate::basic::structured::{REMOVED_VARIABLE_RULE, SymbolTable, format_with_names};
use crate::basic::{Expr, ExprKind, Fragment, Listing, Statement, VariableAccess};

/// A syntax error in an expression or in statements that were typed into the debugger.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FragmentError {
    message: String,
    /// The text is valid for the source, but uses a variable that the optimiser has removed.
    pub is_removed_variable: bool,
}

/// The BASIC that a program runs. Machine code has no statements, and uses the default notation of its model.
#[derive(Clone, Copy)]
pub struct BasicCode<'a> {
    pub(super) listing: Option<&'a Listing>,
    pub(super) program: &'a Program,
}

impl<'a> BasicCode<'a> {
    pub fn find_statement(self, location: StatementLocation) -> Option<&'a Statement> {
        self.listing?.find_statement(location.line, location.statement.into())
    }

    /// Returns the statement that the author wrote for the one at `location`. Its ranges are those of the source.
    pub fn find_source_statement(self, location: StatementLocation) -> Option<&'a Statement> {
        match self.program.structured() {
            Some(build) => build.find_source_statement(location),
            None => self.find_statement(location),
        }
    }

    /// Formats `range`, which is that of a node of [`BasicCode::find_source_statement`].
    pub fn format_source(self, range: &Range<usize>) -> String {
        match self.program.structured() {
            Some(build) => {
                let (text, source) = (build.source.expanded_text(self.program.text()), build.source.expanded());
                text[source.span(range)].lines().map(|row| row.trim().trim_end_matches('\\')).collect()
            }
            None => self.format_code(range).trim().to_owned(),
        }
    }

    /// Formats the source of the statement at `location`. Returns an empty string if there is none.
    pub fn format_statement(self, location: StatementLocation) -> String {
        self.find_source_statement(location).map_or_default(|statement| self.format_source(&statement.range))
    }

    /// Whether the statement at `location` is a FOR that the build has, but the source has not.
    pub fn is_generated_loop(self, location: StatementLocation) -> bool {
        self.program.structured().is_some_and(|build| {
            build.is_generated(location)
                || build.find_source_statement(location).is_none_or(|source| source.keyword != "FOR")
        })
    }

    /// The names of a structured source.
    pub fn symbols(self) -> Option<&'a SymbolTable> {
        Some(&self.listing?.structure.as_ref()?.symbols)
    }

    /// Returns the source's name for the interpreter's variable `key`, or `None` if the optimiser has added it.
    pub fn find_variable_name(self, key: &str) -> Option<String> {
        let Some(symbols) = self.symbols() else { return Some(key.to_owned()) };
        // A string array is listed with parentheses even where its key has none.
        let string_array =
            || {
                Some(format!(
                    "{}()",
                    symbols.find_source_name(key.strip_suffix("()").filter(
                        |key| key.ends_with('$') && self.program.model().dialect().grammar().has_string_slices
                    )?)?
                ))
            };
        symbols.find_source_name(key).map(str::to_owned).or_else(string_array)
    }

    /// Like [`BasicCode::find_variable_name`], but a variable that the source lacks keeps its `key`.
    pub fn format_variable(self, key: &str) -> String {
        self.find_variable_name(key).unwrap_or_else(|| key.to_owned())
    }

    /// Returns the interpreter's key for the array with the source `name`, which has no parentheses.
    pub fn find_array_key(self, name: &str) -> Option<String> {
        let dialect = self.program.model().dialect();
        match self.symbols() {
            Some(symbols) => {
                let is_plain_string = name.ends_with('$') && dialect.grammar().has_string_slices;
                symbols.find_variable(&format!("{name}{}", if is_plain_string { "" } else { "()" }))?.key.clone()
            }
            None => {
                let stem = name.trim_end_matches(['$', '%']);
                let is_name = !stem.is_empty() && stem.chars().all(|character| character.is_ascii_alphanumeric());
                is_name.then(|| dialect.to_variable_key(&name.to_lowercase(), true))
            }
        }
    }

    /// Restates `termination` at its location in the source.
    pub fn to_source_termination(self, termination: &Termination) -> Termination {
        Termination {
            location: self.program.debug_info().to_source_location(termination.location),
            ..termination.clone()
        }
    }

    /// Returns the tokenised bytes in `range`, which is that of a node of the program's syntax tree.
    pub fn find_code(self, range: &Range<usize>) -> Option<&'a [u8]> {
        self.listing?.program.bytes.get(range.clone())
    }

    /// Detokenises [`BasicCode::find_code`]. Returns an empty string if `range` is outside the program.
    pub fn format_code(self, range: &Range<usize>) -> String {
        self.listing.zip(self.find_code(range)).map_or_default(|(listing, code)| match self.symbols() {
            Some(symbols) => format_with_names(listing, code, |key| symbols.find_source_name(key)),
            None => listing.detokenize(code),
        })
    }

    pub fn iter_statements(self) -> impl Iterator<Item = (StatementLocation, &'a Statement)> {
        self.listing.into_iter().flat_map(iter_statements)
    }

    /// Whether `keyword` occurs as a command or as a function.
    pub fn uses_keyword(self, keyword: &str) -> bool {
        let is_call = |expr: &Expr| matches!(expr.kind, ExprKind::Call(name, _) if name == keyword);
        self.iter_statements().any(|(_, statement)| {
            statement.keyword == keyword || statement.list_operands().iter().any(|(expr, _)| expr.any(&is_call))
        })
    }

    /// Returns the interpreter's key for the variable or array element `expr`.
    pub fn compute_variable_key(self, expr: &Expr) -> Option<String> {
        expr.to_variable_key(self.program.model().dialect())
    }

    /// Returns the expressions of the statement at `location` that assign the variable `key`.
    pub fn find_assignment_targets(self, location: StatementLocation, key: &'a str) -> impl Iterator<Item = &'a Expr> {
        self.find_statement(location).into_iter().flat_map(move |statement| self.find_targets_in(statement, key))
    }

    pub fn find_assigning_statements(self, key: &'a str) -> impl Iterator<Item = StatementLocation> {
        self.iter_statements()
            .filter(move |(_, statement)| self.find_targets_in(statement, key).next().is_some())
            .map(|(location, _)| location)
    }

    fn find_targets_in(self, statement: &'a Statement, key: &'a str) -> impl Iterator<Item = &'a Expr> {
        let is_target = move |(expr, access): &(&Expr, VariableAccess)| {
            *access == VariableAccess::Write && self.compute_variable_key(expr).as_deref() == Some(key)
        };
        statement.list_operands().into_iter().filter(is_target).map(|(expr, _)| expr)
    }

    pub fn parse_expression(self, text: &str) -> Result<Fragment<Expr>, FragmentError> {
        ensure_valid(match self.listing {
            Some(listing) => listing.parse_expression(text),
            None => Fragment::parse_expression(text, self.program.model()),
        })
    }

    pub fn parse_statements(self, text: &str) -> Result<Fragment<Vec<Statement>>, FragmentError> {
        ensure_valid(match self.listing {
            Some(listing) => listing.parse_statements(text),
            None => Fragment::parse_statements(text, self.program.model()),
        })
    }

    /// Formats the `bytes` of a string as the program's source would write them.
    pub fn escape_string(self, bytes: &[u8]) -> String {
        match self.listing {
            Some(listing) => listing.escape_string(bytes),
            None => self.program.model().dialect().escape_string(bytes),
        }
    }
}

pub(super) fn iter_statements(listing: &Listing) -> impl Iterator<Item = (StatementLocation, &Statement)> {
    listing.statements().map(|(line, number, statement)| (StatementLocation::new(line.number, number), statement))
}

fn ensure_valid<T>(fragment: Fragment<T>) -> Result<Fragment<T>, FragmentError> {
    match fragment.first_error() {
        Some(error) => Err(FragmentError {
            message: error.message.clone(),
            is_removed_variable: error.rule == REMOVED_VARIABLE_RULE,
        }),
        None => Ok(fragment),
    }
}
