//! Inserts a loader and its DATA into a listing without changing what the program reads or where it jumps.

use std::collections::VecDeque;
use std::ops::Range;

use super::encoding::LoaderCode;
use super::{DataPlacement, LoaderSyntax};
use crate::basic::analysis::ControlFlowGraph;
use crate::basic::{Fragment, Line, Listing, StatementKind, TokenKind};
use crate::common::{Edit, Severity, apply_edits};
use crate::contest::ProgramSize;
use crate::graphics::edit::count_characters;
use crate::project::Program;

/// For new lines of a program that has no category.
const DEFAULT_LINE_LENGTH: usize = 76;
const DATA_LABEL: &str = "graphics";

/// Where the loader's statements go.
#[derive(Clone, Copy, PartialEq)]
enum LoaderPosition {
    /// A new first line, with this number if the listing has numbers.
    NewLine(usize),
    /// Before the statements of the line with this index.
    Prefix(usize),
}

/// The edits that add a loader. The figures are those of [`super::GraphicsLoader`].
pub struct Insertion {
    pub edits: Vec<Edit>,
    pub cost: usize,
    pub new_line_count: usize,
    pub excess_length: usize,
}

pub struct LoaderInserter<'a> {
    program: &'a Program,
    listing: &'a Listing,
    count: &'a ProgramSize,
    syntax: &'static LoaderSyntax,
    placement: DataPlacement,
    /// The consecutive lines that the loader's statements may take.
    max_line_count: usize,
    is_numbered: bool,
    position: LoaderPosition,
    /// A jump leads back to the loader.
    is_reentered: bool,
    /// The text has no line numbers, but its jumps name them.
    depends_on_numbering: bool,
}

impl<'a> LoaderInserter<'a> {
    pub fn new(
        program: &'a Program,
        listing: &'a Listing,
        count: &'a ProgramSize,
        syntax: &'static LoaderSyntax,
        placement: DataPlacement,
    ) -> LoaderInserter<'a> {
        let flow = ControlFlowGraph::new(listing);
        let is_numbered = listing.lines.first().is_none_or(|first| first.number_span.is_some());
        let label_uses: Vec<_> = listing.labels.iter().flat_map(|label| &label.uses).collect();
        let uses_label = |span: Range<usize>| label_uses.iter().any(|used| span.contains(&used.start));
        let depends_on_numbering = listing.structure.is_none()
            && !is_numbered
            && flow.line_references.iter().any(|jump| !uses_label(listing.span(&jump.target.range)));
        let first_number = listing.lines.first().map_or(10, |line| usize::from(line.number));
        let autostart = listing.program.autostart.filter(|&line| listing.has_explicit_autostart && line > 1);
        let position =
            match autostart.map(|line| flow.find_target_line(line)).filter(|&index| index < listing.lines.len()) {
                Some(index) => LoaderPosition::Prefix(index),
                None if depends_on_numbering => LoaderPosition::Prefix(0),
                None if is_numbered && first_number <= syntax.line_numbers.start => LoaderPosition::Prefix(0),
                None => LoaderPosition::NewLine(usize::from(first_number > 1).max(syntax.line_numbers.start)),
            };
        let reaches_loader = |&number: &u16| match position {
            LoaderPosition::NewLine(own) => is_numbered && usize::from(number) <= own,
            LoaderPosition::Prefix(index) => flow.find_target_line(number) == index,
        };
        // RUN resets the variables and the DATA pointer itself.
        let jumps = flow
            .line_references
            .iter()
            .filter(|jump| jump.transfers_control && flow.nodes[jump.node].statement.keyword != "RUN");
        let is_reentered = jumps.flat_map(|jump| jump.line_numbers.iter().flatten()).any(reaches_loader);
        let max_line_count = match position {
            LoaderPosition::Prefix(_) => 1,
            LoaderPosition::NewLine(own) if is_numbered => {
                let targets = flow.line_references.iter().flat_map(|jump| jump.line_numbers.iter().flatten().copied());
                let numbers = targets.chain(listing.lines.first().map(|line| line.number)).map(usize::from);
                numbers.filter(|&number| number > own).min().map_or(usize::MAX, |next| next - own)
            }
            LoaderPosition::NewLine(_) => usize::MAX,
        };
        // The optimiser packs the DATA of a structured source.
        let placement = if listing.structure.is_some() { DataPlacement::NewLines } else { placement };
        LoaderInserter {
            program,
            listing,
            count,
            syntax,
            placement,
            max_line_count,
            is_numbered,
            position,
            is_reentered,
            depends_on_numbering,
        }
    }

    /// Returns `None` if `code` would change what the program does.
    pub fn insert_on_one_line(&self, code: &LoaderCode) -> Option<Insertion> {
        self.insert(code, code.statements.len(), &[])
    }

    /// Starts a new line at each statement that would make the current line too long.
    pub fn insert_on_fitting_lines(&self, code: &LoaderCode) -> Option<Insertion> {
        let mut line_starts = Vec::new();
        // The optimiser packs the statements of a structured source.
        if self.listing.structure.is_none() {
            for index in 1..code.statements.len() {
                let joined_excess = self.insert(code, index + 1, &line_starts)?.excess_length;
                line_starts.push(index);
                if self.insert(code, index + 1, &line_starts).is_none_or(|split| split.excess_length >= joined_excess) {
                    line_starts.pop();
                }
            }
        }
        self.insert(code, code.statements.len(), &line_starts)
    }

    /// Inserts the first `statement_count` statements of `code`, with a new line at each index in `line_starts`.
    fn insert(&self, code: &LoaderCode, statement_count: usize, line_starts: &[usize]) -> Option<Insertion> {
        let edits = self.compute_edits(code, statement_count, line_starts)?;
        let edited = self.program.with_text(apply_edits(self.program.text(), &edits));
        edited.listing().filter(|edited| self.is_preserved_in(edited))?;
        let new_count = count_characters(&edited)?;
        Some(Insertion {
            edits,
            cost: new_count.count_characters().saturating_sub(self.count.count_characters()),
            new_line_count: new_count.lines.len().saturating_sub(self.count.lines.len()),
            excess_length: compute_excess_length(&new_count).saturating_sub(compute_excess_length(self.count)),
        })
    }

    fn compute_edits(&self, code: &LoaderCode, statement_count: usize, line_starts: &[usize]) -> Option<Vec<Edit>> {
        let lines = &self.listing.lines;
        let has_own_data = lines.iter().any(has_data);
        if self.is_reentered && (code.clears_variables || has_own_data && !code.data.is_empty())
            || line_starts.len() >= self.max_line_count
        {
            return None;
        }
        let mut statement_groups = vec![Vec::new(); line_starts.len() + 1];
        for (index, statement) in code.statements[..statement_count].iter().enumerate() {
            statement_groups[line_starts.partition_point(|&start| start <= index)].push(statement.clone());
        }
        let mut data_edits = Vec::new();
        if !code.data.is_empty() {
            let (edits, first_data_line) = self.insert_data(&code.data, line_starts.len())?;
            data_edits = edits;
            let restore = self.syntax.restore_keyword;
            if has_own_data && self.syntax.restores_to_line {
                statement_groups[0].insert(0, format!("{restore} {first_data_line}"));
                statement_groups[line_starts.len()].push(restore.to_owned());
            } else if !has_own_data && (self.is_reentered || matches!(self.position, LoaderPosition::Prefix(_))) {
                statement_groups[0].insert(0, restore.to_owned());
            }
        }
        // CLEAR also restores, so it goes first.
        statement_groups[0].sort_by_key(|statement| !statement.starts_with("CLEAR"));
        let spell = |code: &String| if code.starts_with("RESTORE @") { code.clone() } else { self.spell(code) };
        let join = |group: &Vec<String>| group.iter().map(spell).collect::<Vec<_>>().join(self.syntax.separator);
        let loader_edit = match self.position {
            LoaderPosition::NewLine(first_number) => {
                let rows = statement_groups.iter().zip(first_number..);
                let rows: Vec<String> = rows.map(|(group, number)| self.format_line(number, &join(group))).collect();
                self.insert_first_line(&rows.join("\n"))
            }
            LoaderPosition::Prefix(index) => {
                insert(lines[index].rows.first()?.start, join(&statement_groups[0]) + self.syntax.separator)
            }
        };
        let mut edits = [vec![loader_edit], data_edits].concat();
        if lines.is_empty() && !self.program.text().is_empty() && !self.program.text().ends_with('\n') {
            edits[0].text.insert(0, '\n');
        }
        Some(edits)
    }

    /// Whether `edited` keeps the original's literal text and the line numbers that it uses, and adds no error.
    fn is_preserved_in(&self, edited: &Listing) -> bool {
        let count_errors = |listing: &Listing| {
            listing.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count()
        };
        let mut edited_literals = list_literals(edited);
        let keeps_numbers = !self.depends_on_numbering
            || self.listing.lines.iter().zip(&edited.lines).all(|(old, new)| old.number == new.number);
        keeps_numbers
            && count_errors(edited) <= count_errors(self.listing)
            && list_literals(self.listing).all(|literal| edited_literals.any(|edited| edited == literal))
    }

    /// Returns the edits that add `data`, and the RESTORE argument for its first line. The loader's own lines after
    /// its first take `extra_line_count` numbers.
    fn insert_data(&self, data: &[u8], extra_line_count: usize) -> Option<(Vec<Edit>, String)> {
        let lines = &self.listing.lines;
        let allowed = self.find_data_lines()?;
        let limit = self.count.max_line_length.unwrap_or(DEFAULT_LINE_LENGTH);
        let omits_zeros = self.syntax.allows_empty_data_items && self.listing.structure.is_none();
        let format_item = |&byte: &u8| if byte == 0 && omits_zeros { String::new() } else { byte.to_string() };
        let mut items: VecDeque<String> = data.iter().map(format_item).collect();
        let mut edits = Vec::new();
        let mut restore_argument = None;
        // Unnumbered lines get other numbers whenever a line is added, so RESTORE needs a label.
        let label = self.find_free_label();
        let needs_label =
            |is_numbered: bool| !is_numbered && self.syntax.restores_to_line && lines.iter().any(has_data);
        let candidates = if self.placement == DataPlacement::LineEnds { allowed.clone() } else { 0..0 };
        for index in candidates {
            let line = &lines[index];
            if self.position == LoaderPosition::Prefix(index) || !can_append(self.listing, line) {
                continue;
            }
            let Some(statement) = self.take_data(&mut items, limit.saturating_sub(self.count.lines[index].length + 1))
            else {
                continue;
            };
            if restore_argument.is_none() && needs_label(line.number_span.is_some()) {
                edits.push(insert(self.find_row_start(line.span.start), format!("{label}:\n")));
                restore_argument = Some(label.clone());
            }
            restore_argument.get_or_insert(line.number.to_string());
            edits.push(insert(line.span.end, format!("{}{statement}", self.syntax.separator)));
        }
        let previous = allowed.end.checked_sub(1).map(|index| &lines[index]);
        let mut number = match (previous, self.position) {
            (Some(line), _) => line.number.into(),
            (None, LoaderPosition::NewLine(number)) => number + extra_line_count,
            (None, LoaderPosition::Prefix(_)) => lines[0].number.into(),
        };
        let next_number = lines.get(allowed.end).map_or(self.syntax.line_numbers.end, |line| line.number.into());
        while let Some(statement) = self.take_data(&mut items, limit.max(20) - 6) {
            number += 1;
            let shifts_lines = self.depends_on_numbering && allowed.end < lines.len();
            if shifts_lines || self.is_numbered && number >= next_number {
                return None;
            }
            let mut text = self.format_line(number, &statement);
            if restore_argument.is_none() && needs_label(self.is_numbered) {
                text = format!("{label}:\n{text}");
                restore_argument = Some(label.clone());
            }
            restore_argument.get_or_insert(number.to_string());
            edits.push(match previous {
                // A row of a structured source may have several lines, or none.
                Some(_) if self.listing.structure.is_some() => match lines.get(allowed.end) {
                    Some(next) => insert(self.find_row_start(next.span.start), format!("{text}\n")),
                    None => insert(self.program.text().trim_end().len(), format!("\n{text}")),
                },
                Some(previous) => insert(previous.span.end, format!("\n{text}")),
                None => self.insert_first_line(&text),
            });
        }
        Some((edits, restore_argument?))
    }

    /// The indices of the lines that new DATA may be appended to; new lines go after the last of them.
    fn find_data_lines(&self) -> Option<Range<usize>> {
        let lines = &self.listing.lines;
        let Some(first) = lines.iter().position(has_data) else { return Some(0..lines.len()) };
        if self.syntax.restores_to_line {
            return Some(lines.iter().rposition(has_data)? + 1..lines.len());
        }
        // After these, the program would read the loader's DATA in place of its own.
        let resets_data_pointer = self.listing.statements().any(|(_, _, statement)| {
            matches!(statement.keyword, "RESTORE" | "CLR")
                || statement.match_command("RUN").is_some_and(|line| !line.is_empty())
        });
        (!resets_data_pointer).then_some(0..first)
    }

    /// Removes as many `items` as fit into `max_length` characters, and returns their DATA statement.
    fn take_data(&self, items: &mut VecDeque<String>, max_length: usize) -> Option<String> {
        let (keyword, mut length) = self.syntax.data_keyword;
        let mut taken = Vec::new();
        while let Some(item) = items.pop_front_if(|item| length + item.len() < max_length) {
            length += item.len() + 1;
            taken.push(item);
        }
        // A bare DATA reads as zero, but has no literal to edit.
        if let [item] = &mut taken[..]
            && item.is_empty()
        {
            item.push('0');
        }
        (!taken.is_empty()).then(|| self.spell(&format!("{keyword}{}", taken.join(","))))
    }

    fn find_free_label(&self) -> String {
        let mut name = DATA_LABEL.to_owned();
        for suffix in 2.. {
            if self.listing.labels.iter().all(|label| label.name != name) {
                break;
            }
            name = format!("{DATA_LABEL}{suffix}");
        }
        format!("@{name}")
    }

    /// Converts `code` to the spelling of the listing.
    fn spell(&self, code: &str) -> String {
        self.listing.detokenize(&Fragment::parse_statements(code, self.listing.model).bytes).trim().to_owned()
    }

    fn format_line(&self, number: usize, code: &str) -> String {
        if self.is_numbered { format!("{number} {code}") } else { code.to_owned() }
    }

    fn find_row_start(&self, offset: usize) -> usize {
        self.program.text()[..offset].rfind('\n').map_or(0, |newline| newline + 1)
    }

    /// Inserts a row above the first line and its labels.
    fn insert_first_line(&self, row: &str) -> Edit {
        let offset = self.listing.lines.first().map_or(self.program.text().len(), |first| {
            let blocks = self.listing.structure.iter().filter_map(|structure| structure.statements.first());
            let labels =
                self.listing.labels.iter().map(|label| label.span.start).chain(blocks.map(|(span, _)| span.start));
            self.find_row_start(labels.fold(first.span.start, usize::min))
        });
        insert(offset, format!("{row}\n"))
    }
}

fn insert(offset: usize, text: String) -> Edit {
    Edit { span: offset..offset, text }
}

fn compute_excess_length(count: &ProgramSize) -> usize {
    count.lines.iter().map(|line| count.max_line_length.map_or(0, |limit| line.length.saturating_sub(limit))).sum()
}

fn has_data(line: &Line) -> bool {
    line.statements.iter().any(|statement| matches!(statement.kind, StatementKind::Data(_)))
}

/// The bytes of each string, unquoted DATA item and remark.
fn list_literals(listing: &Listing) -> impl Iterator<Item = &[u8]> {
    let tokens = listing.lines.iter().flat_map(|line| &line.tokens);
    let literals =
        tokens.filter(|token| matches!(token.kind, TokenKind::String | TokenKind::Datum | TokenKind::Remark));
    literals.map(|token| &listing.program.bytes[token.range.clone()])
}

/// False for a line of an included file, and for one that ends in a remark or an open string.
fn can_append(listing: &Listing, line: &Line) -> bool {
    let ends_in_open_string = line.tokens.last().is_some_and(|last| {
        last.kind == TokenKind::String && (last.range.len() < 2 || listing.program.bytes[last.range.end - 1] != b'"')
    });
    let has_remark = line.tokens.iter().any(|token| token.lexeme() == "REM");
    !(line.rows.is_empty() || ends_in_open_string || has_remark)
}
