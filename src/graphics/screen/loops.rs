//! Finds the repetition in a screen that a FOR loop prints in fewer characters.

use std::collections::BTreeSet;

use super::print_writer::PrintWriter;
use super::{PrintItem, PrintToken, ScreenCells};
use crate::graphics::{Canvas, PixelPosition};

/// The longest sequence of tokens that is tested for repeating, which is a little more than a row.
const MAX_PERIOD: usize = 48;
const MIN_RUN_LENGTH: usize = 4;

/// Writes `tokens`, with a loop of `name` for each sequence that repeats often enough.
pub(super) fn write_with_repeats(writer: &mut PrintWriter, tokens: &[PrintToken], name: char) {
    let formatter = writer.formatter;
    // A loop adds its own PRINT, and one for what follows it.
    let overhead = formatter.context.measure_statements(&(formatter.syntax.format_loop)(name, 1, 10, ""))
        + 2 * (formatter.keyword_length + 4);
    let mut offsets = vec![0];
    for (index, token) in tokens.iter().enumerate() {
        let previous = index.checked_sub(1).map(|previous| &tokens[previous].item);
        offsets.push(offsets[index] + formatter.measure_item(previous, &token.item));
    }
    let mut start = 0;
    while start < tokens.len() {
        let rest = &tokens[start..];
        let repeats = (1..=MAX_PERIOD.min(rest.len() / 2)).map(|period| {
            let count =
                1 + rest.iter().zip(&rest[period..]).take_while(|(first, second)| first == second).count() / period;
            (offsets[start + period * count] - offsets[start + period], period, count)
        });
        match repeats.max() {
            Some((saving, period, count))
                if saving > overhead && writer.write_loop(name, (1, count), &rest[..period], true) =>
            {
                start += period * count;
            }
            _ => {
                writer.write_tokens(&rest[..1]);
                start += 1;
            }
        }
    }
}

/// Splits `cells` in two, so that the rows that long vertical runs cross are alike in the first layer.
pub(super) fn split_off_interior(cells: &ScreenCells) -> [ScreenCells; 2] {
    let mut is_in_run = Canvas::from_fn(cells.width, cells.height, |_| false);
    for sweep in find_sweeps(cells).into_iter().filter(|sweep| sweep.is_vertical && sweep.length > MIN_RUN_LENGTH + 2) {
        for point in sweep.list_points(cells) {
            is_in_run.set(point, true);
        }
    }
    // The top and the bottom of a frame stay with its sides.
    for (row, flags) in cells.pixels.chunks(cells.width).zip(is_in_run.pixels.chunks_mut(cells.width)) {
        let mut start = 0;
        for run in row.chunk_by(PartialEq::eq) {
            let run_flags = &mut flags[start..start + run.len()];
            run_flags.fill(run_flags.contains(&true));
            start += run.len();
        }
    }
    let is_crossed: Vec<bool> = is_in_run.pixels.chunks(cells.width).map(|row| row.contains(&true)).collect();
    [false, true].map(|is_interior| {
        Canvas::from_fn(cells.width, cells.height, |point| {
            cells.get(point).filter(|_| is_interior == (is_crossed[point.1] && !is_in_run.get(point)))
        })
    })
}

/// A loop over a range of rows or columns. Each pass prints the same cells, such as both sides of a frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sweep {
    is_vertical: bool,
    start: usize,
    length: usize,
}

impl Sweep {
    fn to_point(self, line: usize, step: usize) -> PixelPosition {
        if self.is_vertical { (line, step) } else { (step, line) }
    }

    /// Lists the columns of a vertical sweep, or the rows of a horizontal one, in which all of its cells are equal.
    fn list_lines(self, cells: &ScreenCells) -> Vec<usize> {
        let is_uniform = |&line: &usize| {
            let first = cells.get(self.to_point(line, self.start));
            first.is_some()
                && (self.start..self.start + self.length).all(|step| cells.get(self.to_point(line, step)) == first)
        };
        (0..if self.is_vertical { cells.width } else { cells.height }).filter(is_uniform).collect()
    }

    pub fn list_points(self, cells: &ScreenCells) -> Vec<PixelPosition> {
        let steps = move |line| (self.start..self.start + self.length).map(move |step| self.to_point(line, step));
        self.list_lines(cells).into_iter().flat_map(steps).collect()
    }

    /// Writes the loop for `cells`. Returns false if the dialect has no absolute positions, or it does not fit a line.
    pub fn write(self, writer: &mut PrintWriter, cells: &ScreenCells, name: char) -> bool {
        let (adapter, mut body, mut next_line) = (writer.formatter.adapter, Vec::new(), None);
        for line in self.list_lines(cells) {
            if !self.is_vertical || next_line != Some(line) {
                let (fixed, variable) = (line.to_string(), name.to_string());
                let (row, column) = if self.is_vertical { (&variable, &fixed) } else { (&fixed, &variable) };
                let Some(position) = adapter.format_position(row, column) else { return false };
                body.push(PrintItem::Clause(position).into());
            }
            body.extend(cells.get(self.to_point(line, self.start)).map(|cell| adapter.create_glyph_token(cell)));
            next_line = Some(line + 1);
        }
        writer.write_loop(name, (self.start, self.start + self.length - 1), &body, false)
    }
}

/// Lists a sweep for the extent of each run of equal cells, those that cover the most cells first.
pub(super) fn find_sweeps(cells: &ScreenCells) -> Vec<Sweep> {
    let mut sweeps = BTreeSet::new();
    for is_vertical in [false, true] {
        let (line_count, step_count) =
            if is_vertical { (cells.width, cells.height) } else { (cells.height, cells.width) };
        for line in 0..line_count {
            let whole = Sweep { is_vertical, start: 0, length: step_count };
            let line_cells: Vec<_> = (0..step_count).map(|step| cells.get(whole.to_point(line, step))).collect();
            let mut start = 0;
            for run in line_cells.chunk_by(PartialEq::eq) {
                if run[0].is_some() && run.len() >= MIN_RUN_LENGTH {
                    sweeps.insert(Sweep { is_vertical, start, length: run.len() });
                }
                start += run.len();
            }
        }
    }
    let mut sweeps: Vec<Sweep> = sweeps.into_iter().collect();
    sweeps.sort_by_cached_key(|sweep| std::cmp::Reverse(sweep.list_lines(cells).len() * sweep.length));
    sweeps
}
