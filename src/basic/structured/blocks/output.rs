//! Collects lowered statements into lines, and assigns line numbers to jump targets.

use crate::basic::Dialect;
use crate::basic::analysis::Logic;
use crate::basic::structured::lexer::{Lexeme, LexemeKind};
use crate::basic::tokenizer::CompactSpan;

/// An index into the jump targets of a [`LineWriter`].
pub type JumpTarget = usize;

#[derive(Clone, Copy, Default)]
struct TargetState {
    /// `None` until the target is bound. An unbound target is the end of the program.
    line_index: Option<usize>,
    is_referenced: bool,
}

pub struct LineWriter {
    dialect: &'static dyn Dialect,
    lines: Vec<Vec<Lexeme>>,
    targets: Vec<TargetState>,
    /// The last line begins with an IF, which guards the next statement too.
    pub is_guarded: bool,
    /// Whether execution can arrive after the last statement.
    pub is_reachable: bool,
}

impl LineWriter {
    pub fn new(dialect: &'static dyn Dialect) -> LineWriter {
        LineWriter { dialect, lines: Vec::new(), targets: Vec::new(), is_guarded: false, is_reachable: true }
    }

    pub fn create_target(&mut self) -> JumpTarget {
        self.targets.push(TargetState::default());
        self.targets.len() - 1
    }

    /// Makes `target`, which only earlier statements jump to, lead to the next line.
    pub fn bind(&mut self, target: JumpTarget) {
        self.targets[target].line_index = Some(self.lines.len());
        self.is_reachable |= self.targets[target].is_referenced;
    }

    /// Makes `target`, which later statements may jump to, lead to the next line.
    pub fn bind_entry(&mut self, target: JumpTarget) {
        self.bind(target);
        self.is_reachable = true;
    }

    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    pub fn create_keyword(&self, name: &str, origin: CompactSpan) -> Lexeme {
        Lexeme::create_keyword(self.dialect.find_keyword(name).expect("every dialect has this keyword"), origin)
    }

    pub fn push_statement(&mut self, statement: Vec<Lexeme>) {
        for lexeme in &statement {
            if let LexemeKind::Target(target) = lexeme.kind {
                self.targets[target].is_referenced = true;
            }
        }
        let begins_with = |keywords: &[&str]| keywords.iter().any(|keyword| statement[0].is(keyword));
        match self.lines.last_mut() {
            Some(line) if self.is_guarded => {
                if let Some(last) = line.last().filter(|last| !last.is("THEN")) {
                    line.push(Lexeme::generate(LexemeKind::Symbol, ":", last.end()));
                }
                line.extend(statement);
            }
            _ => {
                if !begins_with(&["DATA", "REM"]) {
                    self.is_reachable = !begins_with(&["GOTO", "RETURN", "RUN", "END"]);
                }
                self.lines.push(statement);
            }
        }
    }

    pub fn push_command(&mut self, keyword: &str, origin: CompactSpan) {
        self.push_statement(vec![self.create_keyword(keyword, origin)]);
    }

    pub fn push_jump(&mut self, target: JumpTarget, origin: CompactSpan) {
        let number = Lexeme::generate(LexemeKind::Target(target), "", origin);
        self.push_statement(vec![self.create_keyword("GOTO", origin), number]);
    }

    /// Writes an IF from `keyword_origin` to the empty span `end`. With a `jump`, it goes to the target if the truth of
    /// `condition` equals the flag. Otherwise it guards the next statements.
    pub fn push_branch(
        &mut self,
        keyword_origin: CompactSpan,
        mut condition: Vec<Lexeme>,
        end: CompactSpan,
        jump: Option<(bool, JumpTarget)>,
    ) {
        if let Some((false, _)) = jump {
            condition = self.negate(condition);
        }
        let keywords = [self.create_keyword("IF", keyword_origin), self.create_keyword("THEN", end)];
        let [opener, then] = keywords.map(|keyword| vec![keyword]);
        self.push_statement([opener, condition, then].concat());
        self.is_guarded = true;
        if let Some((_, target)) = jump {
            self.push_jump(target, end);
            self.is_guarded = false;
        }
    }

    /// A bitwise NOT is true for every value but -1, so that dialect compares with the false value.
    fn negate(&self, condition: Vec<Lexeme>) -> Vec<Lexeme> {
        let (start, end) = (condition[0].start(), condition[condition.len() - 1].end());
        let create_symbol = |text: &str, origin| Lexeme::generate(LexemeKind::Symbol, text, origin);
        let (mut prefix, mut suffix) = (vec![create_symbol("(", start)], vec![create_symbol(")", end)]);
        if self.dialect.semantics().logic == Logic::Conditional {
            prefix.insert(0, self.create_keyword("NOT", start));
        } else {
            let is_string = |lexeme: &Lexeme| lexeme.kind == LexemeKind::String || lexeme.key.contains('$');
            let is_string_condition = condition.iter().find(|lexeme| !lexeme.is("(")).is_some_and(is_string)
                && !condition.iter().any(|lexeme| lexeme.is("=") || lexeme.is("<") || lexeme.is(">"));
            suffix.push(create_symbol("=", end));
            suffix.push(Lexeme::generate(LexemeKind::Text, if is_string_condition { "\"\"" } else { "0" }, end));
        }
        [prefix, condition, suffix].concat()
    }

    /// Removes the stack frames of the FOR loop of `variable` and of those inside it, without changing a variable. FOR
    /// replaces those frames with its own, and with STEP 0 the loop ends at once.
    pub fn push_frame_removal(&mut self, variable: &Lexeme, origin: CompactSpan) {
        let name = || Lexeme { origin, ..variable.clone() };
        let keyword = |name: &str| self.create_keyword(name, origin);
        let (equals, zero) =
            (Lexeme::generate(LexemeKind::Symbol, "=", origin), Lexeme::generate(LexemeKind::Number, "0", origin));
        let statements = [
            vec![keyword("FOR"), name(), equals, name(), keyword("TO"), name(), keyword("STEP"), zero],
            vec![keyword("NEXT"), name()],
        ];
        for statement in statements {
            self.push_statement(statement);
        }
    }

    /// Returns the lines, and the line number of each target.
    pub fn finish(mut self) -> (Vec<Vec<Lexeme>>, Vec<u16>) {
        let line_count = self.lines.len();
        let find_index = |target: &TargetState| target.line_index.unwrap_or(line_count);
        let has_jump_to_end =
            self.targets.iter().any(|target| target.is_referenced && find_index(target) == line_count);
        if has_jump_to_end && self.dialect.semantics().requires_existing_target() {
            let origin = self.lines.last().and_then(|line| line.last()).map_or_default(Lexeme::end);
            self.push_command("END", origin);
        }
        let to_number = |target| u16::try_from(find_index(target) + 1).unwrap_or(u16::MAX);
        (self.lines, self.targets.iter().map(to_number).collect())
    }
}
