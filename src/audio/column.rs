//! Finds short numbers and linear expressions for a column of values that each have a tolerance.

/// A value, and the interval of the values that may replace it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub value: f64,
    pub min: f64,
    pub max: f64,
}

impl Cell {
    pub fn new(value: f64, tolerance: f64) -> Cell {
        Cell { value, min: value - tolerance, max: value + tolerance }
    }

    /// A cell for an operand that the interpreter truncates to an integer from `min` to `max`.
    pub fn from_integers(value: f64, min: f64, max: f64) -> Cell {
        Cell { value, min, max: max + 0.98 }
    }

    /// Raises the cell so that it allows nothing below `floor`.
    pub fn with_floor(self, floor: f64) -> Cell {
        Cell { value: self.value.max(floor), min: self.min.max(floor), max: self.max.max(floor * 1.2) }
    }

    /// Returns the values that all of `cells` allow.
    pub(super) fn intersect(cells: impl IntoIterator<Item = Cell>) -> Option<Cell> {
        let (mut min, mut max, mut sum, mut count) = (f64::MIN, f64::MAX, 0.0, 0.0);
        for cell in cells {
            (min, max, sum, count) = (min.max(cell.min), max.min(cell.max), sum + cell.value, count + 1.0);
        }
        (count > 0.0 && min <= max).then(|| Cell { value: (sum / count).clamp(min, max), min, max })
    }
}

/// Formats the number with the fewest decimals that `cell` allows, without a leading zero.
pub fn format_shortest_number(cell: Cell) -> String {
    let round = |decimal_count: i32| {
        let factor = 10f64.powi(decimal_count);
        let (min, max) = ((cell.min * factor - 1e-7).ceil(), (cell.max * factor + 1e-7).floor());
        (min <= max).then(|| (cell.value * factor).round().clamp(min, max) / factor)
    };
    // Adding 0 turns a negative zero into a positive one.
    let text = ((0..8).find_map(round).unwrap_or(cell.value) + 0.0).to_string();
    if text.trim_start_matches('-').starts_with("0.") { text.replacen("0.", ".", 1) } else { text }
}

/// Integer codes, and the text after a code that turns it into a value, such as `/8-4.1`.
pub(super) struct LinearFit {
    pub codes: Vec<u8>,
    pub suffix: String,
}

/// Lists short factors and divisors near `scale`, each with its text.
fn list_scales(scale: f64) -> Vec<(f64, String)> {
    let mut scales = Vec::new();
    for tolerance in [0.05, 0.005, 0.0005] {
        for (operator, operand) in [('*', scale), ('/', scale.recip())] {
            let text = format_shortest_number(Cell::new(operand, operand.abs() * tolerance));
            let rounded: f64 = text.parse().unwrap_or(operand);
            let text = if rounded == 1.0 { String::new() } else { format!("{operator}{text}") };
            scales.push((if operator == '*' { rounded } else { rounded.recip() }, text));
        }
    }
    scales.dedup();
    scales
}

fn fit_offset(cells: &[Cell], codes: Vec<u8>, (scale, scale_text): &(f64, String)) -> Option<LinearFit> {
    let offset = Cell::intersect(cells.iter().zip(&codes).map(|(cell, &code)| {
        let product = scale * f64::from(code);
        // The margin keeps the interpreter's rounding errors from crossing the bound of a truncated operand.
        let margin = if scale.fract() == 0.0 { 0.0 } else { 1e-5 };
        Cell { value: cell.value - product, min: cell.min - product + margin, max: cell.max - product - margin }
    }))?;
    let suffix = match format_shortest_number(offset) {
        text if text == "0" => scale_text.clone(),
        text if text.starts_with('-') => format!("{scale_text}{text}"),
        text => format!("{scale_text}+{text}"),
    };
    Some(LinearFit { codes, suffix })
}

/// Fits `cells` to their indexes, which count from 1.
pub(super) fn fit_to_indexes(cells: &[Cell]) -> Option<LinearFit> {
    let (count, rise) = (u8::try_from(cells.len()).ok()?, cells.last()?.value - cells.first()?.value);
    let scales = if rise == 0.0 { Vec::new() } else { list_scales(rise / f64::from(count - 1)) };
    let fits = scales.iter().filter_map(|scale| fit_offset(cells, (1..=count).collect(), scale));
    fits.min_by_key(|fit| fit.suffix.len())
}

/// Fits `cells` to codes from `min_code` to `max_code`. Returns the fit for which `compute_cost` is least.
pub(super) fn fit_to_codes(
    cells: &[Cell],
    (min_code, max_code): (u8, u8),
    compute_cost: impl Fn(&LinearFit) -> usize,
) -> Option<LinearFit> {
    let lowest = cells.iter().map(|cell| cell.value).reduce(f64::min)?;
    let extent = cells.iter().map(|cell| cell.value).reduce(f64::max)? - lowest;
    let code_span = if extent > 0.0 { max_code - min_code } else { 0 };
    let mut fits = Vec::new();
    for scale in (1..=code_span).flat_map(|step_count| list_scales(extent / f64::from(step_count))) {
        let steps: Vec<f64> = cells.iter().map(|cell| ((cell.value - lowest) / scale.0).round()).collect();
        let max_first_code = f64::from(max_code) - (extent / scale.0).round();
        // The second choice makes the offset vanish.
        for first_code in [f64::from(min_code), (lowest / scale.0).round()] {
            if (f64::from(min_code)..=max_first_code).contains(&first_code) {
                fits.extend(fit_offset(cells, steps.iter().map(|step| (first_code + step) as u8).collect(), &scale));
            }
        }
    }
    fits.into_iter().min_by_key(compute_cost)
}
