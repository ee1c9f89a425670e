//! The coefficients of a model of the interpreter's run time. `platform` defines their values.

/// Processor cycles, measured with the profiler on the original ROMs with the display on. The cost of a statement or an
/// operator excludes its operands.
pub struct CycleCosts {
    pub variable: f64,
    /// Added for each variable that was created before the one that is accessed.
    pub variable_search: f64,
    pub subscript: f64,
    pub literal: f64,
    /// Added for the first digit of a literal, for each further digit, and for each digit of its fraction.
    pub first_digit: f64,
    pub further_digit: f64,
    pub fraction_digit: f64,
    pub parentheses: f64,
    pub addition: f64,
    pub multiplication: f64,
    pub division: f64,
    pub power: f64,
    pub comparison: f64,
    pub logic: f64,
    pub unary_operator: f64,
    /// The functions and commands whose cost is far from `function` or `command`.
    pub keywords: &'static [(&'static str, f64)],
    pub function: f64,
    pub command: f64,
    pub assignment: f64,
    pub test: f64,
    /// For each character after a false IF.
    pub guarded_character: f64,
    pub jump: f64,
    /// Added for each line before the target of a jump.
    pub line_search: f64,
    /// Whether NEXT and RETURN search for their line, and then the cost of each character before their statement.
    pub resumed_character: Option<f64>,
    /// For each character of a loop that runs zero times.
    pub skipped_character: f64,
    pub loop_start: f64,
    pub loop_end: f64,
    pub print: f64,
    pub print_control: f64,
    pub printed_character: f64,
    pub printed_number: f64,
}

impl CycleCosts {
    pub fn find_keyword_cost(&self, name: &str) -> Option<f64> {
        self.keywords.iter().find(|(keyword, _)| *keyword == name).map(|&(_, cost)| cost)
    }
}
