//! Writes terms and instructions as stored bytes, with as few parentheses and separators as the ROM needs.

use rustc_hash::FxHashMap;

use super::{Label, Operation, Part, Print, PrintItem, Term, TermBuilder, TermKind, VariableId};
use crate::basic::Operator;

/// The precedence of the argument of a function that needs no parentheses.
const FUNCTION_PRECEDENCE: u8 = 15;

#[derive(Clone, Default)]
pub struct LineNumbers {
    pub labels: Vec<u16>,
    /// The line that begins with each DATA item that a RESTORE names.
    pub data_items: FxHashMap<usize, u16>,
}

pub struct Emitter<'a> {
    builder: &'a TermBuilder,
    /// The stored name of each variable. Without them, every name is one letter.
    names: Option<&'a [Vec<u8>]>,
    /// Without them, every line number is 1.
    numbers: Option<&'a LineNumbers>,
    compacts_numbers: bool,
    pub bytes: Vec<u8>,
    /// The size of `bytes`, without any space that separates a name from a keyword.
    pub size: usize,
}

impl TermBuilder {
    /// The size of `term` as an operand that must bind at least as tightly as `precedence`.
    pub fn measure_term(&self, term: &Term, precedence: u8) -> usize {
        let mut emitter = Emitter::new(self, None, None);
        emitter.write_operand(term, precedence, 0);
        emitter.size
    }

    pub fn measure_operation(&self, operation: &Operation) -> usize {
        let mut emitter = Emitter::new(self, None, None);
        emitter.write_operation(operation);
        emitter.size
    }

    /// The precedence that the operand of `term` at `index` must have to need no parentheses.
    pub fn find_operand_precedence(&self, term: &Term, index: usize) -> u8 {
        match term.kind {
            TermKind::Binary(operator) => operator.precedence() + index as u8,
            TermKind::Unary(operator) => operator.precedence() + 1,
            TermKind::Call(_) if self.has_bare_argument(term) => FUNCTION_PRECEDENCE,
            _ => 0,
        }
    }

    fn has_bare_argument(&self, call: &Term) -> bool {
        self.cost_model.grammar().has_string_slices && call.operands.len() == 1
    }
}

impl<'a> Emitter<'a> {
    pub fn new(
        builder: &'a TermBuilder,
        names: Option<&'a [Vec<u8>]>,
        numbers: Option<&'a LineNumbers>,
    ) -> Emitter<'a> {
        Emitter {
            builder,
            names,
            numbers,
            compacts_numbers: builder.compacts_numbers,
            bytes: Vec::with_capacity(32),
            size: 0,
        }
    }

    pub fn write_bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.size += bytes.len();
    }

    /// Writes the first of `names` that the dialect has as a keyword, or else the characters of the first.
    pub fn write_word(&mut self, names: &[&str]) {
        match names.iter().find_map(|name| self.builder.keywords.get(name)) {
            Some(&(token, size)) => {
                self.bytes.push(token);
                self.size += size;
            }
            None if names[0].len() > 1 => {
                (0..names[0].len()).for_each(|index| self.write_word(&[&names[0][index..=index]]))
            }
            None => self.write_bytes(names[0].as_bytes()),
        }
    }

    fn write_name(&mut self, variable: VariableId, is_string: bool) {
        let placeholder: &[u8] = if is_string { b"Z$" } else { b"Z" };
        self.write_bytes(self.names.map_or(placeholder, |names| &names[variable.0]));
    }

    pub fn write_term(&mut self, term: &Term) {
        self.write_operand(term, 0, 0);
    }

    /// `following` is the precedence of the operator after `term`, or 0.
    fn write_operand(&mut self, term: &Term, precedence: u8, following: u8) {
        let needs_parentheses = match term.kind {
            // The C64 takes a comparison that follows a string for a comparison of strings.
            TermKind::Binary(operator) if operator.is_comparison() && term.operands[0].is_string => {
                operator.precedence() < precedence || operator.precedence() == following
            }
            TermKind::Binary(operator) => operator.precedence() < precedence,
            // A prefix operator takes all that binds more tightly than itself.
            TermKind::Unary(operator) => operator.precedence() < following,
            _ => false,
        };
        if needs_parentheses {
            return self.write_list(std::slice::from_ref(term));
        }
        let operands = &term.operands;
        match &term.kind {
            TermKind::Number(bytes) => self.write_literal(term, bytes, following),
            TermKind::String(text) => {
                self.write_bytes(b"\"");
                for &byte in text.iter() {
                    self.write_bytes(&[byte; 2][..1 + usize::from(byte == b'"')]);
                }
                self.write_bytes(b"\"");
            }
            TermKind::Variable(variable) => self.write_name(*variable, term.is_string),
            TermKind::Element(variable) => {
                self.write_name(*variable, term.is_string);
                self.write_list(operands);
            }
            TermKind::Slice => {
                match operands[0].kind {
                    TermKind::String(_) | TermKind::Variable(_) | TermKind::Element(_) | TermKind::Slice => {
                        self.write_term(&operands[0])
                    }
                    _ => self.write_list(&operands[..1]),
                }
                self.write_list(&operands[1..]);
            }
            TermKind::Range { has_start } => {
                let (start, end) = operands.split_at(usize::from(*has_start));
                self.write_separated(start);
                self.write_word(&["TO"]);
                self.write_separated(end);
            }
            TermKind::Call(name) => {
                self.write_word(&[name]);
                if self.builder.has_bare_argument(term) {
                    self.write_bytes(if *name == "INKEY$" { b"#" } else { b"" });
                    self.write_operand(&operands[0], FUNCTION_PRECEDENCE, following);
                } else if !operands.is_empty() {
                    self.write_list(operands);
                }
            }
            TermKind::UserCall(name) => {
                self.write_word(&["FN"]);
                self.write_bytes(name);
                self.write_list(operands);
            }
            TermKind::Unary(operator) => {
                self.write_word(&[operator.symbol()]);
                self.write_operand(&operands[0], operator.precedence() + 1, following);
            }
            TermKind::Binary(operator) => {
                self.write_operand(&operands[0], operator.precedence(), operator.precedence());
                self.write_word(&[operator.symbol()]);
                self.write_operand(&operands[1], operator.precedence() + 1, following);
            }
        }
    }

    fn write_literal(&mut self, term: &Term, bytes: &[u8], following: u8) {
        let (cost_model, allows_not) = (self.builder.cost_model, following <= Operator::Not.precedence());
        match self.compacts_numbers.then(|| self.builder.compact_literal(term, bytes, allows_not)).flatten() {
            Some(compact) => self.write_term(&compact),
            None => {
                self.write_bytes(bytes);
                self.size -=
                    if cost_model.counts_bytes { 0 } else { cost_model.dialect().program_format().hidden_value_size };
            }
        }
    }

    fn write_separated(&mut self, terms: &[Term]) {
        for (index, term) in terms.iter().enumerate() {
            self.write_bytes(if index > 0 { b"," } else { b"" });
            self.write_term(term);
        }
    }

    fn write_list(&mut self, terms: &[Term]) {
        self.write_bytes(b"(");
        self.write_separated(terms);
        self.write_bytes(b")");
    }

    fn get_line_number(&self, label: Label) -> u16 {
        self.numbers.map_or(1, |numbers| numbers.labels[label.0])
    }

    fn write_line_number(&mut self, number: u16) {
        match self.builder.cost_model.grammar().has_on_goto {
            true => self.write_bytes(number.to_string().as_bytes()),
            false => self.write_term(&self.builder.create_integer(number.into())),
        }
    }

    pub fn write_label(&mut self, label: Label) {
        self.write_line_number(self.get_line_number(label));
    }

    /// Writes `IF condition THEN`, and a jump to `target` if there is one.
    pub fn write_test(&mut self, condition: &Term, target: Option<Label>) {
        self.write_word(&["IF"]);
        self.write_term(condition);
        self.write_word(&["THEN"]);
        match target {
            Some(label) if self.builder.cost_model.grammar().has_short_conditional_jumps => self.write_label(label),
            Some(label) => self.write_operation(&Operation::Jump(label)),
            None => {}
        }
    }

    pub fn write_part(&mut self, part: &Part) {
        match part {
            Part::Bytes(bytes) => self.write_bytes(bytes),
            Part::Read(term) | Part::Write(term) => self.write_term(term),
            Part::Line(label) => self.write_label(*label),
        }
    }

    /// A branch is written as an IF without its jump.
    pub fn write_operation(&mut self, operation: &Operation) {
        let grammar = self.builder.cost_model.grammar();
        match operation {
            Operation::Label(_) => {}
            Operation::Assign { target, value } => {
                if !grammar.has_optional_let {
                    self.write_word(&["LET"]);
                }
                self.write_term(target);
                self.write_word(&["="]);
                self.write_term(value);
            }
            Operation::Branch(branch) => self.write_test(&branch.condition, None),
            Operation::Jump(label) | Operation::Call(label) => {
                self.write_word(if operation.is_call() { &["GOSUB", "GO SUB"] } else { &["GOTO", "GO TO"] });
                // A line number without digits is 0.
                if self.get_line_number(*label) > 0 || !grammar.has_on_goto {
                    self.write_label(*label);
                }
            }
            Operation::Select { condition, targets } => self.write_select(condition, *targets),
            Operation::Return => self.write_word(&["RETURN"]),
            Operation::LoopStart(start) => {
                self.write_word(&["FOR"]);
                self.write_name(start.variable, false);
                for (word, term) in [("=", Some(&start.from)), ("TO", Some(&start.to)), ("STEP", start.step.as_ref())] {
                    if let Some(term) = term {
                        self.write_word(&[word]);
                        self.write_term(term);
                    }
                }
            }
            Operation::LoopEnd(end) => {
                self.write_word(&["NEXT"]);
                if end.is_named {
                    self.write_name(end.variables[0], false);
                }
            }
            Operation::Print(print) => self.write_print(print),
            Operation::Restore(item) => {
                self.write_word(&["RESTORE"]);
                if *item > 0 {
                    self.write_line_number(
                        self.numbers.and_then(|numbers| numbers.data_items.get(item)).map_or(1, |&number| number),
                    );
                }
            }
            Operation::Command(command) => {
                // INPUT keeps what is typed in the work space, which VAL uses too.
                self.compacts_numbers &= command.keyword != "INPUT";
                command.parts.iter().for_each(|part| self.write_part(part));
            }
        }
    }

    fn write_select(&mut self, condition: &Term, targets: [Label; 2]) {
        let builder = self.builder;
        let [base, other] = targets.map(|label| f64::from(self.get_line_number(label)));
        let distance = if self.numbers.is_some() { (other - base).abs() } else { 2.0 };
        let offset = match distance == 1.0 && builder.is_boolean(condition) {
            true => condition.clone(),
            false => builder.create_binary(builder.create_integer(distance), Operator::And, condition.clone()),
        };
        self.write_word(&["GO TO"]);
        let operator = if other < base { Operator::Subtract } else { Operator::Add };
        self.write_term(&builder.create_binary(builder.create_integer(base), operator, offset));
    }

    fn write_print(&mut self, print: &Print) {
        self.write_word(&["PRINT"]);
        let mut needs_separator = false;
        for item in &print.items {
            let start = self.bytes.len();
            match item {
                PrintItem::Separator(separator) => self.write_bytes(&[*separator]),
                PrintItem::Value(term) => self.write_term(term),
                PrintItem::Control(name, arguments) => {
                    self.write_word(&[name]);
                    self.write_separated(arguments);
                    self.write_bytes(if name.ends_with('(') { b")" } else { b"" });
                }
            }
            let is_separator = matches!(item, PrintItem::Separator(_));
            if needs_separator && !is_separator && !self.can_adjoin(self.bytes[start - 1], self.bytes[start]) {
                self.bytes.insert(start, b';');
                self.size += 1;
            }
            needs_separator = !item.suppresses_newline();
        }
        if !print.has_newline && (needs_separator || print.items.is_empty()) {
            self.write_bytes(b";");
        }
    }

    /// Whether a PRINT item that ends with `last` needs no semicolon before one that begins with `first`.
    fn can_adjoin(&self, last: u8, first: u8) -> bool {
        let is_sign =
            ["+", "-"].iter().any(|sign| self.builder.keywords.get(sign).is_some_and(|&(token, _)| token == first));
        self.builder.cost_model.grammar().has_optional_semicolons
            && !is_sign
            && match last {
                b'"' => first != b'"',
                b')' => true,
                b'$' | b'%' => first != b'(',
                _ => first == b'"' || !first.is_ascii(),
            }
    }
}

impl PrintItem {
    /// Whether no newline follows if the item is the last.
    pub fn suppresses_newline(&self) -> bool {
        matches!(self, PrintItem::Separator(_) | PrintItem::Control("TAB(" | "SPC(", _))
    }
}
