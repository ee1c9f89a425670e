//! What the Spectrum's VAL and VAL$ can evaluate. They run a string as an expression, which can name variables.

use rustc_hash::FxHashMap;

use super::evaluator::Definitions;
use super::range::ValueRange;
use super::{ConstantSets, ControlFlowGraph};
use crate::basic::{Expr, ExprKind, IoItem, Listing, Operator, StatementKind, VariableAccess};

/// A superset of the characters in a string.
#[derive(Clone, Copy, Default, PartialEq)]
struct Alphabet {
    bits: [u128; 2],
    /// The string can be the result of INKEY$. One key can name only a variable of one letter, which no rewrite renames.
    has_key: bool,
}

impl Alphabet {
    fn from_bytes(bytes: impl IntoIterator<Item = u8>) -> Alphabet {
        let mut alphabet = Alphabet::default();
        for byte in bytes.into_iter().map(|byte| byte.to_ascii_lowercase()) {
            alphabet.bits[usize::from(byte / 128)] |= 1 << (byte % 128);
        }
        alphabet
    }

    fn create_printable() -> Alphabet {
        Alphabet::from_bytes(32..128)
    }

    fn contains(self, byte: u8) -> bool {
        self.bits[usize::from(byte / 128)] >> (byte % 128) & 1 == 1
    }

    fn join(self, other: Alphabet) -> Alphabet {
        Alphabet {
            bits: [0, 1].map(|index| self.bits[index] | other.bits[index]),
            has_key: self.has_key || other.has_key,
        }
    }
}

/// One call of VAL or VAL$.
struct StringEvaluation {
    line_number: u16,
    alphabet: Alphabet,
    /// The argument in lower case without spaces, if it is a literal that evaluates no further string.
    literal: Option<Vec<u8>>,
}

/// The strings that a program can evaluate as expressions.
#[derive(Default)]
pub struct EvaluatedStrings {
    evaluations: Vec<StringEvaluation>,
    /// The tokens of PEEK and USR.
    memory_tokens: Vec<u8>,
}

impl EvaluatedStrings {
    pub fn new(listing: &Listing) -> EvaluatedStrings {
        let mut calls = Vec::new();
        if listing.dialect().semantics().evaluates_strings {
            for (line, _, statement) in listing.statements() {
                statement.walk(&mut |expr| {
                    if let ExprKind::Call("VAL" | "VAL$", arguments) = &expr.kind {
                        calls.extend(arguments.first().map(|argument| (line.number, argument.strip_parentheses())));
                    }
                });
            }
        }
        if calls.is_empty() {
            return EvaluatedStrings::default();
        }
        let find_tokens = |names: &[&str]| -> Vec<u8> {
            names.iter().filter_map(|name| Some(listing.dialect().find_keyword(name)?.token)).collect()
        };
        let nesting_tokens = find_tokens(&["VAL", "VAL$", "FN"]);
        let contents = StringContents::new(listing);
        let mut evaluations = Vec::new();
        for (line_number, argument) in calls {
            let mut evaluation =
                StringEvaluation { line_number, alphabet: contents.find_alphabet(argument), literal: None };
            if nesting_tokens.iter().any(|&token| evaluation.alphabet.contains(token)) {
                evaluation.alphabet = Alphabet::from_bytes(0..=255);
            } else if let ExprKind::String(text) = &argument.kind {
                evaluation.literal =
                    Some(text.iter().filter(|&&byte| byte > b' ').map(u8::to_ascii_lowercase).collect());
            }
            evaluations.push(evaluation);
        }
        EvaluatedStrings { evaluations, memory_tokens: find_tokens(&["PEEK", "USR"]) }
    }

    /// The number of a line whose VAL can name the variable `key`.
    pub fn find_reference(&self, key: &str) -> Option<u16> {
        let name = key.trim_end_matches(['$', '(', ')']).as_bytes();
        let can_name = |evaluation: &&StringEvaluation| match &evaluation.literal {
            Some(text) => text.split(|byte| !byte.is_ascii_alphanumeric()).any(|word| word == name),
            None => name.iter().all(|&byte| evaluation.alphabet.contains(byte)),
        };
        self.evaluations.iter().find(can_name).map(|evaluation| evaluation.line_number)
    }

    /// Whether VAL can evaluate a pressed key, and so read any numeric variable of one letter.
    pub fn can_evaluate_key(&self) -> bool {
        self.evaluations.iter().any(|evaluation| evaluation.alphabet.has_key)
    }

    /// The number of a line whose VAL can run PEEK or USR.
    pub fn find_memory_access(&self) -> Option<u16> {
        let can_access = |evaluation: &&StringEvaluation| {
            self.memory_tokens.iter().any(|&token| evaluation.alphabet.contains(token))
        };
        self.evaluations.iter().find(can_access).map(|evaluation| evaluation.line_number)
    }
}

/// The saved variables whose saved value a statement can do more with than compare it.
fn list_readable_saved_variables(listing: &Listing) -> Vec<String> {
    let mut keys = listing.list_saved_variables();
    if keys.is_empty() {
        return keys;
    }
    let graph = ControlFlowGraph::new(listing);
    keys.retain(|key| {
        let uses = || graph.uses.iter().filter(|variable_use| variable_use.key == **key);
        let is_replaced = |node: usize| match &graph.nodes[node].statement.kind {
            StatementKind::Let { target: Expr { kind: ExprKind::Variable(name), .. }, .. } => name.text == *key,
            StatementKind::Dim(arrays) => arrays.iter().filter_map(Expr::variable_name).any(|name| name.text == *key),
            _ => false,
        };
        let is_compared = |variable_use: &super::VariableOccurrence| {
            graph.nodes[variable_use.node].statement.any(&|part| {
                matches!(part.kind, ExprKind::Binary(operator, ..) if operator.is_comparison())
                    && part.children().any(|operand| operand.range == variable_use.name.range)
            })
        };
        let is_saved_value_kept = graph.compute_reachability(is_replaced);
        uses().filter(|variable_use| variable_use.access == VariableAccess::Read && !is_compared(variable_use)).any(
            |variable_use| {
                is_saved_value_kept[variable_use.node]
                    || matches!(graph.nodes[variable_use.node].statement.keyword, "DATA" | "DEF FN")
            },
        )
    });
    keys
}

/// The alphabets of the string variables. A parameter shares the entry of the variable with its name.
struct StringContents<'a> {
    definitions: Definitions<'a>,
    values: ConstantSets,
    /// Functions are stored as `FN name`, and DATA items as `DATA`.
    alphabets: FxHashMap<String, Alphabet>,
}

impl<'a> StringContents<'a> {
    fn new(listing: &'a Listing) -> StringContents<'a> {
        let mut contents = StringContents {
            definitions: Definitions::new(listing, ValueRange::UNKNOWN),
            values: ConstantSets::without_variables(listing.model),
            alphabets: list_readable_saved_variables(listing)
                .into_iter()
                .map(|key| (key, Alphabet::from_bytes(0..=255)))
                .collect(),
        };
        loop {
            let previous = contents.alphabets.clone();
            for (_, _, statement) in listing.statements() {
                for (name, alphabet) in contents.find_assignments(statement) {
                    let known = contents.alphabets.entry(name).or_default();
                    *known = known.join(alphabet);
                }
            }
            if contents.alphabets == previous {
                return contents;
            }
        }
    }

    fn find_assignments(&self, statement: &crate::basic::Statement) -> Vec<(String, Alphabet)> {
        let mut assignments = Vec::new();
        let mut assign = |target: &Expr, alphabet: Alphabet| {
            assignments.extend(target.variable_name().map(|name| (name.text.clone(), alphabet)));
        };
        match &statement.kind {
            StatementKind::Let { target: Expr { kind: ExprKind::Slice(target, _), .. }, value } => {
                target.walk(&mut |part| assign(part, self.find_alphabet(value)))
            }
            // Keys that are stored side by side can spell any name.
            StatementKind::Let { target: target @ Expr { kind: ExprKind::Element(..), .. }, value }
                if self.find_alphabet(value).has_key =>
            {
                assign(target, self.find_alphabet(value).join(Alphabet::create_printable()))
            }
            StatementKind::Let { target, value } => assign(target, self.find_alphabet(value)),
            StatementKind::Read(targets) => {
                for target in targets {
                    assign(target, self.get("DATA"));
                }
            }
            StatementKind::Input(items) => {
                for item in items {
                    if let IoItem::Target(target) = item {
                        assign(target, Alphabet::create_printable());
                    }
                }
            }
            StatementKind::Command(_) if statement.keyword == "LOAD" => {
                statement.walk(&mut |part| assign(part, Alphabet::from_bytes(0..=255)))
            }
            StatementKind::Data(items) => {
                assignments.extend(items.iter().map(|item| ("DATA".to_owned(), self.find_alphabet(item))))
            }
            StatementKind::DefFn { name, body, .. } => {
                assignments.push((format!("FN {}", name.text), self.find_alphabet(body)))
            }
            _ => {}
        }
        statement.walk(&mut |expr| {
            let ExprKind::UserCall(name, arguments) = &expr.kind else { return };
            for function in self.definitions.find_functions(name) {
                for (parameter, argument) in function.parameters.iter().zip(arguments) {
                    assignments.push((parameter.text.clone(), self.find_alphabet(argument)));
                }
            }
        });
        assignments
    }

    fn get(&self, name: &str) -> Alphabet {
        self.alphabets.get(name).copied().unwrap_or_default()
    }

    fn find_alphabet(&self, expr: &Expr) -> Alphabet {
        match &expr.kind {
            _ if !expr.is_string() => Alphabet::default(),
            ExprKind::String(text) => Alphabet::from_bytes(text.iter().copied()),
            ExprKind::Variable(name) | ExprKind::Element(name, _) => self.get(&name.text),
            ExprKind::UserCall(name, _) => self.get(&format!("FN {}", name.text)),
            ExprKind::Call("INKEY$", _) => Alphabet { has_key: true, ..Alphabet::default() },
            ExprKind::Call("STR$", _) => Alphabet::from_bytes(*b"0123456789.+-e"),
            ExprKind::Call("SCREEN$", _) => Alphabet::create_printable(),
            ExprKind::Call("CHR$", arguments) => match arguments.first().and_then(|code| self.values.list_values(code))
            {
                Some(codes) => Alphabet::from_bytes(codes.into_iter().map(|code| code.round() as u8)),
                None => Alphabet::from_bytes(0..=255),
            },
            ExprKind::Call(..) => Alphabet::from_bytes(0..=255),
            _ => {
                let joined = expr.children().fold(Alphabet::default(), |all, part| all.join(self.find_alphabet(part)));
                // Concatenated keys can spell any name.
                let is_concatenation = matches!(expr.kind, ExprKind::Binary(Operator::Add, ..));
                if is_concatenation && joined.has_key { joined.join(Alphabet::create_printable()) } else { joined }
            }
        }
    }
}
