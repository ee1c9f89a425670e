//! Writes a player: the same statements for each row of a table, unrolled or as a loop over strings or DATA.

use super::column::{Cell, LinearFit, fit_to_codes, fit_to_indexes, format_shortest_number};
use crate::design::{CodeContext, Encoding};
use crate::graphics::loader::LoaderSyntax;

/// The most that a statement counts besides two strings. Longer strings are assigned to variables in parts.
const MAX_SURROUNDING_LENGTH: usize = 48;
/// What an assignment of a part counts besides the part.
const ASSIGNMENT_LENGTH: usize = 14;
/// The code after the quotation mark, and the last one that is printable in ASCII.
const CHARACTER_CODE_BOUNDS: (u8, u8) = (b'#', b'~');
const DATA_CODE_BOUNDS: (u8, u8) = (0, 99);

/// The titles of a player whose table is unrolled, computed from the loop's counter, in strings, and in DATA.
pub type PlayerTitles = [&'static str; 4];
pub const DEFAULT_TITLES: PlayerTitles = ["Statements", "Loop", "Strings", "DATA"];

/// What a player must know about the program that it is written for.
#[derive(Clone, Copy)]
pub struct PlayerContext<'a> {
    pub code: &'a CodeContext,
    /// Whether the player sets the registers that all players share, such as the volume.
    pub includes_setup: bool,
}

/// Where a player keeps the values that differ between notes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Statements,
    Strings,
    Data,
}

impl Storage {
    pub const ALL: [Storage; 3] = [Storage::Strings, Storage::Data, Storage::Statements];
}

pub struct PlayerWriter<'a> {
    context: &'a CodeContext,
    syntax: &'static LoaderSyntax,
    player: Encoding,
    /// An index into [`PlayerTitles`].
    title_index: usize,
    used_letter_count: usize,
}

impl<'a> PlayerWriter<'a> {
    pub fn new(context: &'a CodeContext) -> PlayerWriter<'a> {
        let syntax = context.model.spec().graphics.loader_syntax();
        PlayerWriter { context, syntax, player: Encoding::default(), title_index: 0, used_letter_count: 0 }
    }

    /// Returns `None` if no name is left.
    pub fn allocate_name(&mut self) -> Option<char> {
        self.used_letter_count += 1;
        self.context.variable_names.get(self.used_letter_count - 1).copied()
    }

    pub fn push_statements(&mut self, statements: impl IntoIterator<Item = String>) {
        self.player.statements.extend(statements);
    }

    /// Returns an expression whose value is `bytes`, after assigning them to a variable if they are long.
    pub fn push_string(&mut self, bytes: &[u8]) -> Option<String> {
        let dialect = self.context.model.dialect();
        let quote = |part: &[u8]| format!("\"{}\"", dialect.escape_string(part));
        if 2 * bytes.len() + MAX_SURROUNDING_LENGTH <= self.context.max_statement_length {
            return Some(quote(bytes));
        }
        if bytes.len() > self.context.model.spec().sound.max_string_length() {
            return None;
        }
        let name = format!("{}$", self.allocate_name()?);
        for (index, part) in
            bytes.chunks(self.context.max_statement_length.saturating_sub(ASSIGNMENT_LENGTH).max(1)).enumerate()
        {
            let value = if index == 0 { quote(part) } else { format!("{name}+{}", quote(part)) };
            self.player.statements.push((self.syntax.format_assignment)(&name, &value));
        }
        Some(name)
    }

    /// Appends what `format_row` returns for each row of `columns`, which have equal lengths. `format_row` receives an
    /// expression for each column. Returns `None` if `storage` cannot hold the values.
    pub fn push_table(
        &mut self,
        storage: Storage,
        columns: &[Vec<Cell>],
        format_row: impl Fn(&[String]) -> Vec<String>,
    ) -> Option<()> {
        let row_count = columns.first()?.len();
        if storage == Storage::Statements {
            for row in 0..row_count {
                let operands: Vec<String> = columns.iter().map(|cells| format_shortest_number(cells[row])).collect();
                self.player.statements.extend(format_row(&operands));
            }
            return Some(());
        }
        if row_count < 2 {
            return None;
        }
        let index_name = self.allocate_name()?;
        let (mut operands, mut read_names, mut data_columns) = (Vec::new(), Vec::new(), Vec::new());
        self.title_index = 1;
        for cells in columns {
            operands.push(if let Some(constant) = Cell::intersect(cells.iter().copied()) {
                format_shortest_number(constant)
            } else if let Some(fit) = fit_to_indexes(cells) {
                format!("{index_name}{}", fit.suffix)
            } else if storage == Storage::Strings {
                self.title_index = 2;
                self.push_string_column(cells, index_name)?
            } else {
                self.title_index = 3;
                let (name, (items, suffix)) = (self.allocate_name()?, encode_data_column(cells));
                read_names.push(name.to_string());
                data_columns.push(items);
                format!("{name}{suffix}")
            });
        }
        let (start, end) = self.context.model.spec().sound.format_loop(index_name, &row_count.to_string());
        let read = (!read_names.is_empty()).then(|| (self.syntax.format_statement)("READ", &read_names.join(",")));
        self.player.statements.extend([start].into_iter().chain(read).chain(format_row(&operands)).chain([end]));
        let rows = (0..row_count).flat_map(|row| data_columns.iter().map(move |items| items[row].clone()));
        let zero_item = self.context.model.spec().sound.zero_data_item();
        self.player.data.extend(rows.map(|item| if item == "0" { zero_item.to_owned() } else { item }));
        Some(())
    }

    fn push_string_column(&mut self, cells: &[Cell], index_name: char) -> Option<String> {
        let (min_code, max_code) = CHARACTER_CODE_BOUNDS;
        let max_code = (min_code..=max_code).take_while(|&code| (self.syntax.is_typeable)(code)).last()?;
        let fit = fit_to_codes(cells, (min_code, max_code), |fit| fit.suffix.len())?;
        let string = self.push_string(&fit.codes)?;
        Some((self.syntax.format_character_code)(&string, &index_name.to_string()) + &fit.suffix)
    }

    pub fn finish(self, titles: PlayerTitles) -> Encoding {
        Encoding { title: titles[self.title_index], ..self.player }
    }
}

/// Returns the DATA items, and the text that turns an item into its value.
fn encode_data_column(cells: &[Cell]) -> (Vec<String>, String) {
    let compute_cost =
        |fit: &LinearFit| fit.suffix.len() + fit.codes.iter().map(|&code| 1 + usize::from(code > 9)).sum::<usize>();
    let literals: Vec<String> = cells.iter().copied().map(format_shortest_number).collect();
    match fit_to_codes(cells, DATA_CODE_BOUNDS, compute_cost) {
        Some(fit) if compute_cost(&fit) < literals.iter().map(String::len).sum() => {
            (fit.codes.iter().map(u8::to_string).collect(), fit.suffix)
        }
        _ => (literals, String::new()),
    }
}
