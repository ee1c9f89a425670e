//! Resolves the text of a location, an address or a watch target against the running program.

use std::ops::RangeInclusive;

use super::Inspector;
use crate::basic::ExprKind;
use crate::basic::interpreter::{ArrayLayout, StatementLocation};
use crate::common::MAIN_FILE;
use crate::debug::console::split_first_word;
use crate::debug::expression::evaluate_machine_expression;
use crate::debug::{CodeLocation, DebugError, Trigger, WatchTarget};
use crate::machine::BusAccessKind;
use crate::project::{DebugInfo, DebugSymbol, REMOVED_CODE_MESSAGE, StructuredBuild, SymbolValue};

/// A number from here on that is past the program's last line or row is taken for an address.
const MIN_IMPLICIT_ADDRESS: u16 = 10_000;

impl Inspector<'_> {
    /// Resolves `40`, `40:2`, `FILE:ROW`, a label or an address. The result is never empty. A row of assembly has several locations
    /// if a macro or a loop repeats it.
    pub fn resolve_location(self, text: &str) -> Result<Vec<CodeLocation>, DebugError> {
        if let Some(result) = self.resolve_file_row(text) {
            return result;
        }
        if let Some(result) =
            self.program().structured().and_then(|build| self.resolve_structured_location(build, text))
        {
            return result;
        }
        let debug_info = self.program().debug_info();
        let location = match (text.parse::<StatementLocation>(), debug_info.find_symbol(text)) {
            (Ok(location), _) | (_, Some(DebugSymbol { value: SymbolValue::Statement(location), .. })) => {
                Some(location)
            }
            _ => None,
        };
        match location {
            Some(location) if let Some(listing) = self.program().listing() => match listing.find_line(location.line) {
                None if !text.contains(':')
                    && location.line >= MIN_IMPLICIT_ADDRESS
                    && listing.lines.iter().all(|line| line.number < location.line) =>
                {
                    Ok(vec![CodeLocation::Instruction(location.line)])
                }
                None => Err(DebugError::Invalid(format!("there is no line {}", location.line))),
                Some(_) if self.program().basic().find_statement(location).is_some() => {
                    Ok(vec![CodeLocation::Statement(location)])
                }
                Some(line) => Err(DebugError::Invalid(format!(
                    "there is no statement {location}: line {} has {}",
                    line.number,
                    line.statements.len()
                ))),
            },
            Some(StatementLocation { line: row, .. }) if debug_info.has_instructions() && !debug_info.is_code(row) => {
                let locations = self.program().find_row_locations(MAIN_FILE, row.into());
                if locations.is_empty() {
                    return Err(DebugError::Invalid(format!("line {row} has no instruction")));
                }
                Ok(locations)
            }
            _ => Ok(vec![CodeLocation::Instruction(self.resolve_address(text)?)]),
        }
    }

    /// Resolves a row, a row and a statement, a label or a SUB. Returns `None` if `text` may be an address.
    fn resolve_structured_location(
        self,
        build: &StructuredBuild,
        text: &str,
    ) -> Option<Result<Vec<CodeLocation>, DebugError>> {
        let Ok(location) = text.parse::<StatementLocation>() else {
            return match (build.find_symbol(text), build.source.find_symbol(text)?) {
                (Some(DebugSymbol { value: SymbolValue::Statement(location), .. }), _) => {
                    Some(Ok(vec![CodeLocation::Statement(location)]))
                }
                _ => Some(Err(DebugError::Invalid(format!("no code follows `{text}`")))),
            };
        };
        let (program, row) = (self.program(), usize::from(location.line));
        let row_count = program.text().lines().count();
        let locations = match text.contains(':') {
            true => build
                .find_row_statement(location)
                .map(|found| found.iter().copied().map(CodeLocation::Statement).collect()),
            false if row > row_count && location.line >= MIN_IMPLICIT_ADDRESS => {
                Some(vec![CodeLocation::Instruction(location.line)])
            }
            false => Some(program.find_row_locations(MAIN_FILE, row)),
        };
        let has_statement = || build.find_row_statement(location).is_some();
        Some(Err(DebugError::Invalid(match locations {
            Some(locations) if !locations.is_empty() => return Some(Ok(locations)),
            _ if has_statement() => format!("row {text}: {REMOVED_CODE_MESSAGE}"),
            _ if row > row_count => format!("there is no row {row}: the source has {row_count}"),
            _ => format!("there is no statement at row {text}"),
        })))
    }

    /// Returns `None` unless `text` has the form `FILE:ROW`. The file is named by any suffix of its path.
    fn resolve_file_row(self, text: &str) -> Option<Result<Vec<CodeLocation>, DebugError>> {
        let (name, row) = text.rsplit_once(':')?;
        let (name, row) = (name.trim().trim_matches('"'), row.trim().parse::<usize>().ok()?);
        let program = self.program();
        let files = program.find_files_by_name(name);
        let message = match files[..] {
            _ if name.bytes().all(|byte| byte.is_ascii_digit()) => return None,
            [] if !name.contains('.') => return None,
            [] => format!("`{name}` is not a source file of this program"),
            [file] => {
                let (locations, row_count) =
                    (program.find_row_locations(file, row), program.source_file(file).1.lines().count());
                if !locations.is_empty() {
                    return Some(Ok(locations));
                } else if (1..=row_count).contains(&row) {
                    format!("row {row} of {name} has no code")
                } else {
                    format!("there is no row {row}: {name} has {row_count}")
                }
            }
            _ => {
                let paths: Vec<_> = files.iter().map(|&file| program.source_file(file).0.to_string_lossy()).collect();
                format!("`{name}` is ambiguous; add its directory to choose among {}", paths.join(", "))
            }
        };
        Some(Err(DebugError::Invalid(message)))
    }

    /// A label takes precedence over a register of the same name.
    fn resolve_address(self, text: &str) -> Result<u16, DebugError> {
        if let Some(address) = self.address_names().find_address(text.trim()) {
            return Ok(address);
        }
        let value = evaluate_machine_expression(text, self.address_names())?;
        u16::try_from(value)
            .map_err(|_| DebugError::Invalid(format!("`{text}` is {value}, and an address is from 0 to 65535")))
    }

    /// Also accepts `[address]`, which in an expression is the byte at `address`.
    pub(in crate::debug) fn resolve_byte_address(self, text: &str) -> Result<u16, DebugError> {
        if let Some(inner) = text.trim().strip_circumfix('[', ']')
            && let Ok(address) = self.resolve_address(inner)
        {
            return Ok(address);
        }
        self.resolve_address(text)
    }

    /// Resolves one address, `FIRST..LAST`, or `FIRST-LAST` with two literals.
    pub(super) fn resolve_range(self, text: &str) -> Result<RangeInclusive<u16>, DebugError> {
        let is_literal = |part: &str| part.trim().starts_with(|first: char| first == '$' || first.is_ascii_digit());
        let literal_range = text.split_once('-').filter(|(first, last)| is_literal(first) && is_literal(last));
        let (first, last) = text.split_once("..").or(literal_range).unwrap_or((text, text));
        let range = self.resolve_byte_address(first)?..=self.resolve_byte_address(last)?;
        if range.is_empty() {
            Err(DebugError::Invalid(format!("the range `{text}` ends before it starts")))
        } else {
            Ok(range)
        }
    }

    /// Resolves a variable, an element, an array, a range of memory, or `cell ROW,COLUMN`.
    pub fn resolve_watch_target(self, text: &str) -> Result<WatchTarget, DebugError> {
        let has_basic = self.program().debug_info().has_statements();
        if let Some(position) = strip_keyword(text, "cell") {
            self.resolve_cell(position)
        } else if let Some(range) = self.resolve_bank_range(text)? {
            Ok(WatchTarget::Bank(range))
        } else if has_basic && text.starts_with(char::is_alphabetic) && !self.starts_with_label(text) {
            self.resolve_variable(text)
        } else if self.program().debug_info().find_symbol_address(text).is_none()
            && self.machine().read_register(&text.to_lowercase()).is_some()
        {
            Err(DebugError::Invalid(format!("`{text}` is a register, and only writes to memory can be watched")))
        } else {
            self.resolve_range(text).map(WatchTarget::Memory)
        }
    }

    /// Whether the first name in `text` is a label of the user, and not a variable that the program assigns.
    fn starts_with_label(self, text: &str) -> bool {
        let name = text.split(['+', '-', ' ']).next().and_then(|name| name.split("..").next()).unwrap_or(text);
        let key = self.history.model().dialect().to_variable_key(&name.to_lowercase(), false);
        self.history.labels.find_address(name).or(self.program().debug_info().find_symbol_address(name)).is_some()
            && self.program().basic().find_assigning_statements(&key).next().is_none()
    }

    fn resolve_cell(self, position: &str) -> Result<WatchTarget, DebugError> {
        let grid = self.machine().render_frame().grid;
        if let Some((row, column)) = position.split_once(',')
            && let (Ok(row), Ok(column)) = (row.trim().parse(), column.trim().parse())
            && row < grid.rows
            && column < grid.columns
        {
            return Ok(WatchTarget::Cell { row, column });
        }
        let (last_row, last_column) = (grid.rows - 1, grid.columns - 1);
        Err(DebugError::Invalid(format!(
            "invalid cell \"{position}\"; usage: cell ROW,COLUMN, from 0,0 to {last_row},{last_column}"
        )))
    }

    fn resolve_variable(self, text: &str) -> Result<WatchTarget, DebugError> {
        if let Some(key) = self.parse_array_name(text) {
            return Ok(WatchTarget::Variable { key, subscripts: Vec::new() });
        }
        let program = self.program();
        let array_key = program.basic().find_array_key(text);
        let fragment = match (program.basic().parse_expression(text), array_key.clone()) {
            // A structured source has no scalar of this name.
            (Err(_), Some(key)) if program.structured().is_some() => {
                return Ok(WatchTarget::Variable { key, subscripts: Vec::new() });
            }
            (fragment, _) => fragment.map_err(DebugError::invalid)?,
        };
        let Some(key) = program.basic().compute_variable_key(&fragment.syntax) else {
            return Err(DebugError::Invalid(format!("`{text}` is neither a variable nor an address")));
        };
        let ExprKind::Element(_, subscript_nodes) = &fragment.syntax.kind else {
            // A bare name means the array, if the program assigns only that.
            let is_assigned = |key: &str| program.basic().find_assigning_statements(key).next().is_some();
            let key = array_key.filter(|array_key| !is_assigned(&key) && is_assigned(array_key)).unwrap_or(key);
            return Ok(WatchTarget::Variable { key, subscripts: Vec::new() });
        };
        let mut subscripts = Vec::new();
        for node in subscript_nodes {
            let value = self.evaluate_code(&fragment.bytes[node.range.clone()]).map_err(DebugError::invalid)?;
            let index = value
                .as_number()
                .and_then(|number| ArrayLayout::of(self.machine()).to_subscript(number).try_into().ok());
            let describe_error =
                || DebugError::Invalid(format!("a subscript of `{text}` is not a number from 0 to 65535"));
            subscripts.push(index.ok_or_else(describe_error)?);
        }
        Ok(WatchTarget::Variable { key, subscripts })
    }

    /// Resolves the operand of `watch`: a watch target, `read RANGE` or `port N`.
    pub(in crate::debug) fn resolve_watch(self, text: &str) -> Result<Vec<Trigger>, DebugError> {
        if let Some(range) = strip_keyword(text, "read") {
            Ok(vec![Trigger::Access(BusAccessKind::Read, self.resolve_range(range)?)])
        } else if let Some(port) = strip_keyword(text, "port") {
            Ok(vec![Trigger::Port(self.resolve_address(port)?)])
        } else if let Some(trigger) = self.resolve_any_bank_watch(text)? {
            Ok(vec![trigger])
        } else {
            Ok(match self.resolve_watch_target(text)? {
                WatchTarget::Memory(addresses) => self.create_memory_triggers(addresses),
                target => target.into_triggers(self.machine()),
            })
        }
    }
}

/// Returns the rest of `text` if its first word is `keyword` and more follows.
fn strip_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let (first_word, rest) = split_first_word(text);
    (first_word.eq_ignore_ascii_case(keyword) && !rest.is_empty()).then_some(rest)
}
