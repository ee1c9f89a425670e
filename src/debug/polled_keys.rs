//! Finds the keys that a listing polls, from the constants that it compares a read key with.

use rustc_hash::FxHashMap;

use crate::basic::{Expr, ExprKind, IoItem, Operator, StatementKind};
use crate::machine::{ArrowKeyMapping, InputState, PolledValue};
use crate::project::Program;

/// The matrix code of no key.
const NO_KEY_MATRIX_CODE: u32 = 64;

/// How a value identifies the pressed key.
#[derive(Clone, Copy, PartialEq, Eq)]
enum KeyEncoding {
    /// A string of one character, or the code of that character.
    Character,
    MatrixCode,
}

struct KeyValues<'a> {
    program: &'a Program,
    /// By variable key.
    variables: FxHashMap<String, KeyEncoding>,
}

impl KeyValues<'_> {
    fn collect(program: &Program) -> KeyValues<'_> {
        let mut values = KeyValues { program, variables: FxHashMap::default() };
        // The second pass finds a copy that precedes its read in the listing.
        for (_, statement) in program.basic().iter_statements().chain(program.basic().iter_statements()) {
            match &statement.kind {
                StatementKind::Let { target, value } if let Some(encoding) = values.classify_expression(value) => {
                    values.add_variable(target, encoding);
                }
                StatementKind::Input(items) if statement.keyword == "GET" => {
                    for item in items {
                        if let IoItem::Target(target) = item {
                            values.add_variable(target, KeyEncoding::Character);
                        }
                    }
                }
                _ => {}
            }
        }
        values
    }

    fn add_variable(&mut self, target: &Expr, encoding: KeyEncoding) {
        self.variables.extend(self.program.basic().compute_variable_key(target).map(|key| (key, encoding)));
    }

    /// Returns `None` unless `expr` can hold the pressed key.
    fn classify_expression(&self, expr: &Expr) -> Option<KeyEncoding> {
        let expr = expr.strip_parentheses();
        match &expr.kind {
            ExprKind::Call("INKEY$", _) => Some(KeyEncoding::Character),
            ExprKind::Call("CODE" | "ASC" | "CHR$", arguments) => self.classify_expression(arguments.first()?),
            ExprKind::Call("PEEK", arguments) => {
                let ExprKind::Number(address) = arguments.first()?.strip_parentheses().kind else { return None };
                match (self.program.model().spec().input.classify_address)(address as u16) {
                    PolledValue::Character => Some(KeyEncoding::Character),
                    PolledValue::MatrixCode => Some(KeyEncoding::MatrixCode),
                    _ => None,
                }
            }
            // As in `ASC(k$+" ")`, which avoids the error for an empty string.
            ExprKind::Binary(Operator::Add, left, _) if left.is_string() => self.classify_expression(left),
            _ => self.variables.get(&self.program.basic().compute_variable_key(expr)?).copied(),
        }
    }

    /// Returns the key for which `value` equals `constant`.
    fn find_compared_key(&self, value: &Expr, constant: &Expr) -> Option<InputState> {
        let code = evaluate_code(constant)?;
        match self.classify_expression(value)? {
            KeyEncoding::Character => self.program.model().spec().input.find_keys_for_code(code),
            KeyEncoding::MatrixCode => (u32::from(code) < NO_KEY_MATRIX_CODE).then(|| InputState::bit(code.into())),
        }
    }
}

/// Returns the value of a number, or the code of a string of one character.
fn evaluate_code(expr: &Expr) -> Option<u8> {
    match &expr.strip_parentheses().kind {
        &ExprKind::Number(number) => u8::try_from(number as i32).ok(),
        ExprKind::String(text) if let [code] = text[..] => Some(code),
        ExprKind::Call("CODE" | "ASC" | "CHR$", arguments) => evaluate_code(arguments.first()?),
        _ => None,
    }
}

/// Lists the keys that `program` tests for, as in `k$="p"`, in the order of the listing. Each may be a chord.
pub fn list_polled_keys(program: &Program) -> Vec<InputState> {
    let (values, mut keys) = (KeyValues::collect(program), Vec::new());
    for (_, statement) in program.basic().iter_statements() {
        statement.walk(&mut |expr| {
            if let ExprKind::Binary(Operator::Equal | Operator::NotEqual, left, right) = &expr.kind
                && let Some(key) = values.find_compared_key(left, right).or(values.find_compared_key(right, left))
                && !keys.contains(&key)
            {
                keys.push(key);
            }
        });
    }
    // A test for both `p` and `P` allows for Caps Lock, and is one key.
    let shift = program.model().spec().input.keyboard.parse_input("shift").unwrap_or_default();
    let is_capital_of_other = |key: &InputState| {
        let names = program.model().spec().input.keyboard.list_input_names(*key & !shift);
        let is_letter = matches!(&names[..], [name] if name.len() == 1 && name.starts_with(char::is_alphabetic));
        is_letter && key.contains(shift) && keys.contains(&(*key & !shift))
    };
    keys.iter().copied().filter(|key| !is_capital_of_other(key)).collect()
}

/// Returns the union of [`list_polled_keys`].
pub fn find_polled_keys(program: &Program) -> InputState {
    list_polled_keys(program).into_iter().fold(InputState::NONE, |all, key| all | key)
}

impl ArrowKeyMapping {
    /// Infers the mapping from the keys that `program` polls.
    pub fn infer(program: &Program) -> ArrowKeyMapping {
        let input = program.model().spec().input;
        ArrowKeyMapping::find_for_inputs(input, &list_polled_keys(program)).unwrap_or(input.arrow_key_mappings[0])
    }
}
