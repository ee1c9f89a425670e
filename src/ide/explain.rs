//! Describes the current statement in English, using the current values of its operands.

use super::reference;
use crate::basic::analysis::Logic;
use crate::basic::interpreter::BasicValue;
use crate::basic::structured::LexemeKind;
use crate::basic::{Expr, ExprKind, IoItem, Listing, Operator, Statement, StatementKind};
use crate::debug::Debugger;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Explanation {
    pub source: String,
    pub summary: String,
    /// The help for the error, if the statement has failed.
    pub error: Option<&'static str>,
    /// The source text and the description of each idiom in the statement.
    pub notes: Vec<(String, String)>,
}

/// Explains the statement or instruction at which `debugger` is paused.
pub fn explain_current_statement(debugger: &mut Debugger) -> Explanation {
    let program = debugger.program().clone();
    let statement =
        debugger.inspect().current_statement().and_then(|location| program.basic().find_source_statement(location));
    let Some((listing, statement)) = program.listing().zip(statement) else { return explain_instruction(debugger) };
    let mut explainer = Explainer { debugger, listing };
    let report = explainer.debugger.history().termination().filter(|report| report.is_error);
    let (error, mut notes) = (report.and_then(|report| reference::find_error_help(&report.message)), Vec::new());
    for (part, _) in statement.list_operands() {
        part.walk(&mut |expr| notes.extend(explainer.describe_idiom(expr)));
    }
    notes.dedup();
    let source = program.basic().format_source(&statement.range);
    Explanation { source, error, summary: explainer.summary(statement), notes }
}

fn explain_instruction(debugger: &Debugger) -> Explanation {
    let machine = debugger.machine();
    let (source, family) = (debugger.formatter().format_instruction(machine.pc()), machine.model().family());
    let help = source
        .split(' ')
        .next()
        .and_then(|mnemonic| reference::find_instruction_help(machine.model().spec().cpu, mnemonic));
    let operand = machine.disassemble(machine.pc()).target.map(|address| {
        // A variable of the program is not the system variable that the ROM keeps at its address.
        let is_variable =
            address <= u8::MAX.into() && debugger.inspect().address_names().find_own_name(address).is_some();
        let entry = reference::find_address_entry(family, address).filter(|_| !is_variable);
        let help = entry.map_or("", |entry| entry.help);
        (debugger.formatter().format_address(address), format!("Holds {}. {help}", machine.peek(address)))
    });
    Explanation {
        summary: help.unwrap_or("Machine code is running.").to_owned(),
        source,
        error: None,
        notes: operand.into_iter().collect(),
    }
}

fn is_condition(expr: &Expr) -> bool {
    match &expr.strip_parentheses().kind {
        ExprKind::Binary(Operator::And | Operator::Or, left, right) => is_condition(left) && is_condition(right),
        ExprKind::Binary(op, ..) => op.precedence() == Operator::Equal.precedence(),
        _ => false,
    }
}

/// Includes NOT, which yields a truth value under [`Logic::Conditional`].
fn is_logical_condition(expr: &Expr) -> bool {
    is_condition(expr) || matches!(expr.strip_parentheses().kind, ExprKind::Unary(Operator::Not, _))
}

struct Explainer<'a> {
    debugger: &'a mut Debugger,
    listing: &'a Listing,
}

impl Explainer<'_> {
    fn format_code(&self, expr: &Expr) -> String {
        self.debugger.program().basic().format_source(&expr.range)
    }

    fn evaluate(&mut self, expr: &Expr) -> Option<BasicValue> {
        self.debugger.inspect().evaluate_source_node(expr).ok()
    }

    fn evaluate_number(&mut self, expr: &Expr) -> Option<f64> {
        self.evaluate(expr)?.as_number()
    }

    /// Formats `expr` as `x+1 (now 5)`. A literal is formatted without its value.
    fn format_with_value(&mut self, expr: &Expr) -> String {
        let code = self.format_code(expr);
        match self.debugger.inspect().evaluate_source_node(expr) {
            _ if matches!(expr.kind, ExprKind::Number(_) | ExprKind::String(_)) => code,
            Ok(value) => format!("{code} (now {})", self.debugger.formatter().format_value(&value)),
            Err(reason) => format!("{code} (which fails: {reason})"),
        }
    }

    fn format_list<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> String {
        exprs.into_iter().map(|expr| self.format_with_value(expr)).collect::<Vec<_>>().join(", ")
    }

    fn describe_jump(&mut self, verb: &str, target: &Expr) -> String {
        match self.evaluate_number(target) {
            _ if self.listing.structure.is_some() => {
                format!("{} {}.", verb.trim_end_matches(" at"), self.format_code(target))
            }
            Some(line) if !matches!(target.kind, ExprKind::Number(_)) => format!(
                "{verb} line {line}. This is a computed jump: {} picks the line, in place of an IF.",
                self.format_code(target)
            ),
            _ => format!("{verb} line {}.", self.format_code(target)),
        }
    }

    /// Returns the help for `statement` if the author wrote it as a keyword of structured source, such as LOOP.
    fn find_block_help(&self, statement: &Statement) -> Option<&'static str> {
        let listing = self.listing.expanded();
        match listing.structure.as_ref()?.find_word(listing.span(&statement.range).start)?.kind {
            LexemeKind::Keyword(keyword) if keyword.name != statement.keyword => Some(keyword.help),
            _ => None,
        }
    }

    fn summary(&mut self, statement: &Statement) -> String {
        let keyword = self.listing.dialect().keywords().iter().find(|keyword| keyword.name == statement.keyword);
        let help = keyword.map_or("", |keyword| keyword.help);
        match &statement.kind {
            StatementKind::Goto(_) | StatementKind::Return if let Some(help) = self.find_block_help(statement) => {
                help.to_owned()
            }
            StatementKind::Let { target, value } => {
                let before = self
                    .evaluate(target)
                    .map(|old| format!(" It was {}.", self.debugger.formatter().format_value(&old)));
                format!(
                    "Sets {} to {}.{}",
                    self.format_code(target),
                    self.format_with_value(value),
                    before.unwrap_or_default()
                )
            }
            StatementKind::If(condition) => {
                let outcome = match self.evaluate(condition).map(|value| value.is_true()) {
                    Some(true) if self.listing.structure.is_some() => "is true",
                    Some(false) if self.listing.structure.is_some() => "is false",
                    Some(true) => "is true, so the rest of the line runs",
                    Some(false) => "is false, so the rest of the line is skipped",
                    None => "cannot be evaluated",
                };
                format!("{} {outcome}.", self.format_code(condition))
            }
            StatementKind::For { variable, from, to, step } => {
                let steps = step
                    .as_ref()
                    .map(|step| format!(" in steps of {}", self.format_with_value(step)))
                    .unwrap_or_default();
                let is_if = !self.listing.dialect().semantics().has_loop_frames
                    && (is_logical_condition(from) || is_logical_condition(to));
                let idiom = if is_if {
                    " With a condition as a bound it runs once or never: an IF that ends at its NEXT."
                } else {
                    ""
                };
                format!(
                    "Counts {} from {} to {}{steps}.{idiom}",
                    self.format_code(variable),
                    self.format_with_value(from),
                    self.format_with_value(to)
                )
            }
            StatementKind::Next(variables) => {
                let counter =
                    if variables.is_empty() { "the innermost loop".to_owned() } else { self.format_list(variables) };
                format!("Advances {counter}, and repeats the loop unless the limit is exceeded.")
            }
            StatementKind::Goto(target) => self.describe_jump("Jumps to", target),
            StatementKind::Gosub(target) => self.describe_jump("Calls the subroutine at", target),
            StatementKind::On { selector, targets, .. } => {
                let chosen =
                    self.evaluate_number(selector).and_then(|index| targets.get((index as usize).checked_sub(1)?));
                let outcome = chosen.map_or("no line, so the next statement runs".to_owned(), |line| {
                    format!("line {}", self.format_code(line))
                });
                format!("{} picks {outcome}.", self.format_with_value(selector))
            }
            StatementKind::Print(items) if !items.is_empty() => {
                let part = |item: &IoItem| match item {
                    IoItem::Value(expr) => Some(self.format_with_value(expr)),
                    IoItem::Control("AT", at) if at.len() == 2 => Some(format!(
                        "at row {} and column {}",
                        self.format_with_value(&at[0]),
                        self.format_with_value(&at[1])
                    )),
                    IoItem::Control(name, arguments) => {
                        Some(format!("with {} {}", name.trim_end_matches('('), self.format_list(arguments)))
                    }
                    IoItem::Target(_) | IoItem::Separator(_) => None,
                };
                format!("Prints {}.", items.iter().filter_map(part).collect::<Vec<_>>().join(", "))
            }
            StatementKind::Command(arguments) if statement.keyword == "POKE" && arguments.len() == 2 => {
                let meaning = self.describe_address(&arguments[0]);
                format!(
                    "Puts {} into memory at {}.{meaning}",
                    self.format_with_value(&arguments[1]),
                    self.format_with_value(&arguments[0])
                )
            }
            StatementKind::Command(arguments) if !arguments.is_empty() => {
                format!("{help} Its arguments are {}.", self.format_list(arguments))
            }
            StatementKind::Read(_) => {
                match self.debugger.inspect().find_next_data_item().map(|(location, datum)| (location, datum.clone())) {
                    Some((location, datum)) => {
                        let program = self.debugger.program();
                        let location = program.debug_info().to_source_location(location);
                        format!(
                            "{help} The next is {}, at {location}.",
                            program.basic().format_code(&datum.range).trim()
                        )
                    }
                    None => format!("{help} None is left."),
                }
            }
            _ => help.to_owned(),
        }
    }

    fn describe_address(&mut self, address: &Expr) -> String {
        let Some(address) = self.evaluate_number(address).map(|address| address as u16) else { return String::new() };
        match reference::find_address_entry(self.listing.model.family(), address) {
            Some(entry) => format!(" That is {}. {}", entry.name, entry.help),
            None if self.debugger.program().debug_info().is_loaded(address) => {
                " That is inside the program itself, so it moves with any edit before it.".to_owned()
            }
            None => String::new(),
        }
    }

    fn describe_idiom(&mut self, expr: &Expr) -> Option<(String, String)> {
        let semantics = self.listing.dialect().semantics();
        let (subject, note) = match &expr.kind {
            ExprKind::Binary(Operator::And, left, right)
                if semantics.logic == Logic::Conditional
                    && !is_logical_condition(left)
                    && is_logical_condition(right) =>
            {
                let fallback = if left.is_string() { "an empty string" } else { "0" };
                (
                    expr,
                    format!(
                        "Gives {} if {}, and otherwise {fallback}.",
                        self.format_code(left),
                        self.format_code(right)
                    ),
                )
            }
            ExprKind::Binary(Operator::Add | Operator::Subtract | Operator::Multiply, left, right) => {
                let truth = semantics.true_value;
                (
                    &**[right, left].into_iter().find(|side| is_condition(side))?,
                    format!("A condition used as a number: {truth} if true, 0 if not."),
                )
            }
            ExprKind::Call("USR", arguments) if semantics.udg_pointer.is_some() && arguments.first()?.is_string() => (
                expr,
                "The address of that user-defined graphic. POKE its eight bytes, one to a row, to draw it.".to_owned(),
            ),
            ExprKind::Call("PEEK", arguments) => {
                (expr, format!("Reads a byte of memory.{}", self.describe_address(arguments.first()?)))
            }
            ExprKind::Call("ATTR", _) => (expr, "A cell's colours, which games use to detect collisions.".to_owned()),
            _ => return None,
        };
        let now = self
            .evaluate(subject)
            .map(|value| format!(" Now it is {}.", self.debugger.formatter().format_value(&value)));
        Some((self.format_code(subject), note + &now.unwrap_or_default()))
    }
}
