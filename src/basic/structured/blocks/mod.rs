//! Lowers blocks to jumps. Each statement gets a line, except that a one-line IF keeps the statements that it guards.

mod output;

use rustc_hash::FxHashMap;

use super::lexer::{Lexeme, LexemeKind, join_origins};
use super::statement::{check_adjacent_operands, complete_statement};
use super::words::DeclaredNames;
use super::{RULE, StructuredRow};
use crate::basic::{Dialect, KeywordClass};
use crate::common::{Diagnostic, Span};
use output::{JumpTarget, LineWriter};

const MAX_BLOCK_DEPTH: usize = 200;
/// A longer one-line IF becomes a block, so that its line stays within the length that every ROM supports.
const MAX_GUARDED_LENGTH: usize = 140;
/// The keywords that cannot share a line with the IF that guards them.
const BLOCK_KEYWORDS: [&str; 9] = ["ELSE", "ELSEIF", "ENDIF", "DO", "LOOP", "WHILE", "WEND", "SUB", "ENDSUB"];

/// A label or a SUB.
pub struct LabelDefinition {
    pub name: String,
    pub span: Span,
    pub target: JumpTarget,
    pub uses: Vec<Span>,
}

pub struct LoweredProgram {
    /// The first has the number 1. None is empty.
    pub lines: Vec<Vec<Lexeme>>,
    /// The line number of each jump target.
    pub line_numbers: Vec<u16>,
    pub labels: Vec<LabelDefinition>,
    /// The span and the block depth of each statement.
    pub statements: Vec<(Span, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum BlockKind {
    If,
    /// An IF that ends with its row.
    InlineIf,
    Do,
    While,
    Sub,
}

impl BlockKind {
    /// The keywords that open and close the block.
    fn keywords(self) -> (&'static str, &'static str) {
        match self {
            BlockKind::If | BlockKind::InlineIf => ("IF", "END IF"),
            BlockKind::Do => ("DO", "LOOP"),
            BlockKind::While => ("WHILE", "WEND"),
            BlockKind::Sub => ("SUB", "END SUB"),
        }
    }
}

struct Block {
    kind: BlockKind,
    span: Span,
    /// The start of a loop, or the next part of an IF. It is `None` after ELSE.
    branch: Option<JumpTarget>,
    end: JumpTarget,
    /// The number of FOR loops that were open at its start.
    for_depth: usize,
}

struct ForLoop {
    variable: Lexeme,
    span: Span,
    /// The numbers of open blocks and of written lines at the FOR.
    block_depth: usize,
    line_count: usize,
    has_next: bool,
}

pub struct BlockLowerer<'a> {
    dialect: &'static dyn Dialect,
    declared: &'a DeclaredNames,
    diagnostics: &'a mut Vec<Diagnostic>,
    writer: LineWriter,
    labels: Vec<LabelDefinition>,
    /// The index in `labels` for each key, and whether it is that of a SUB.
    label_indices: FxHashMap<(bool, String), usize>,
    blocks: Vec<Block>,
    for_loops: Vec<ForLoop>,
    /// The errors about FOR loops without NEXT, which are dropped if a NEXT has no FOR above it.
    unclosed_for_errors: Vec<Diagnostic>,
    has_unmatched_next: bool,
    /// Where the main program continues after the SUBs that precede the current statement.
    resume_target: Option<JumpTarget>,
    end_target: JumpTarget,
    statements: Vec<(Span, usize)>,
}

type Lowered = Result<(), Diagnostic>;

fn create_error(statement: &[Lexeme], message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(RULE, join_origins(statement).span(), message)
}

impl<'a> BlockLowerer<'a> {
    pub(super) fn new(
        rows: &[StructuredRow],
        dialect: &'static dyn Dialect,
        declared: &'a DeclaredNames,
        diagnostics: &'a mut Vec<Diagnostic>,
    ) -> BlockLowerer<'a> {
        let mut writer = LineWriter::new(dialect);
        let mut lowerer = BlockLowerer {
            dialect,
            declared,
            diagnostics,
            end_target: writer.create_target(),
            writer,
            labels: Vec::new(),
            label_indices: FxHashMap::default(),
            blocks: Vec::new(),
            for_loops: Vec::new(),
            unclosed_for_errors: Vec::new(),
            has_unmatched_next: false,
            resume_target: None,
            statements: Vec::new(),
        };
        for row in rows {
            match row {
                StructuredRow::Label(label) => lowerer.define_label(label),
                StructuredRow::Code(lexemes) => {
                    for [_, name] in lexemes.array_windows().filter(|[keyword, _]| keyword.is("SUB")) {
                        lowerer.define_label(name);
                    }
                }
            }
        }
        lowerer
    }

    fn define_label(&mut self, name: &Lexeme) {
        let is_subroutine = name.kind == LexemeKind::Subroutine;
        if self.find_label(name).is_some() {
            let message =
                format!("there is already a {} `{}`", if is_subroutine { "SUB" } else { "label" }, name.spelling());
            return self.diagnostics.push(Diagnostic::error("label", name.span(), message));
        }
        self.label_indices.insert((is_subroutine, name.key.clone()), self.labels.len());
        let target = self.writer.create_target();
        self.labels.push(LabelDefinition { name: name.spelling(), span: name.span(), target, uses: Vec::new() });
    }

    fn find_label(&mut self, name: &Lexeme) -> Option<&mut LabelDefinition> {
        let index = *self.label_indices.get(&(name.kind == LexemeKind::Subroutine, name.key.clone()))?;
        Some(&mut self.labels[index])
    }

    fn bind_label(&mut self, name: &Lexeme) {
        if let Some(target) = self.find_label(name).map(|label| label.target) {
            self.writer.bind_entry(target);
        }
    }

    pub(super) fn lower_rows(mut self, rows: &[StructuredRow]) -> LoweredProgram {
        for row in rows {
            match row {
                StructuredRow::Label(label) => self.bind_label(label),
                StructuredRow::Code(lexemes) => self.lower_row(lexemes),
            }
            if self.blocks.len() > MAX_BLOCK_DEPTH {
                let message = format!("blocks may nest at most {MAX_BLOCK_DEPTH} deep");
                self.diagnostics.push(Diagnostic::error(
                    "too-deep",
                    self.blocks[MAX_BLOCK_DEPTH].span.clone(),
                    message,
                ));
                self.blocks.clear();
                break;
            }
        }
        self.abandon_blocks(0);
        self.abandon_for_loops(0);
        if !self.has_unmatched_next {
            self.diagnostics.append(&mut self.unclosed_for_errors);
        }
        let (lines, line_numbers) = self.writer.finish();
        LoweredProgram { lines, line_numbers, labels: self.labels, statements: self.statements }
    }

    fn lower_row(&mut self, lexemes: &[Lexeme]) {
        let is_block_keyword = |lexeme: &Lexeme| BLOCK_KEYWORDS.iter().any(|keyword| lexeme.is(keyword));
        let last_block_keyword = lexemes.iter().rposition(is_block_keyword);
        let count_chars = |lexemes: &[Lexeme]| lexemes.iter().map(|lexeme| lexeme.chars.len()).sum::<usize>();
        let is_long = count_chars(lexemes) > MAX_GUARDED_LENGTH;
        let mut index = 0;
        while index < lexemes.len() && self.blocks.len() <= MAX_BLOCK_DEPTH {
            if lexemes[index].is(":") {
                index += 1;
                continue;
            }
            let (statement, rest) = lexemes[index..].split_at(measure_statement(&lexemes[index..]));
            index += statement.len();
            let kind = match rest {
                [] => Some(BlockKind::If),
                [remark, ..] if remark.is("REM") && !self.writer.is_guarded => Some(BlockKind::If),
                [.., last] => {
                    (last.is("THEN") || is_long || last_block_keyword >= Some(index)).then_some(BlockKind::InlineIf)
                }
            };
            let depth = self.compute_depth();
            if let Err(error) = self.lower_statement(statement, kind) {
                self.diagnostics.push(error);
            }
            let is_divider = statement[0].is("ELSE") || statement[0].is("ELSEIF");
            let depth = depth.min(self.compute_depth()).saturating_sub(usize::from(is_divider));
            self.statements.push((join_origins(statement).span(), depth));
        }
        self.writer.is_guarded = false;
        while let Some(index) = self.blocks.iter().rposition(|block| block.kind == BlockKind::InlineIf) {
            self.abandon_blocks(index + 1);
            self.close_block();
        }
    }

    fn compute_depth(&self) -> usize {
        self.blocks.len() + self.for_loops.len()
    }

    /// If `statement` is an IF, it opens a block of `if_kind`, or else guards the rest of its line.
    fn lower_statement(&mut self, statement: &[Lexeme], if_kind: Option<BlockKind>) -> Lowered {
        let (first, operands) = (&statement[0], &statement[1..]);
        let keyword = if let LexemeKind::Keyword(_) = first.kind { first.key.as_str() } else { "" };
        if !matches!(keyword, "SUB" | "CONST" | "DATA" | "REM")
            && let Some(target) = self.resume_target.take()
        {
            self.writer.bind(target);
        }
        let origin = join_origins(statement);
        match keyword {
            "CONST" => return Ok(()),
            "IF" => return self.lower_if(statement, if_kind),
            "ELSE" | "ELSEIF" => return self.lower_else(statement),
            "DO" | "WHILE" => return self.lower_loop_start(statement),
            "LOOP" => return self.lower_loop_end(statement, BlockKind::Do),
            "SUB" => return self.lower_subroutine(statement),
            "CALL" => return self.lower_call(statement),
            "WEND" => self.lower_loop_end(&statement[..1], BlockKind::While)?,
            "ENDIF" => {
                self.unwind_to(BlockKind::If, statement)?;
                self.close_block();
            }
            "ENDSUB" => {
                self.unwind_to(BlockKind::Sub, statement)?;
                if self.writer.is_reachable {
                    self.writer.push_command("RETURN", origin);
                }
                self.resume_target = self.blocks.pop().map(|block| block.end);
            }
            "EXITDO" => self.lower_exit(statement)?,
            "EXITSUB" => {
                self.find_block(BlockKind::Sub).ok_or_else(|| create_error(statement, "EXIT SUB is outside a SUB"))?;
                self.writer.push_command("RETURN", origin);
            }
            "END" if self.dialect.find_keyword("END").is_none() => self.writer.push_jump(self.end_target, origin),
            _ => {
                self.track_for_loops(statement);
                let completed = complete_statement(statement, self.declared, self.dialect)?;
                let resolved = self.resolve_labels(&completed)?;
                self.writer.push_statement(resolved);
                return Ok(());
            }
        }
        expect_end(operands)
    }

    /// Replaces labels with jump targets, and rejects the keywords that the machine lacks.
    fn resolve_labels(&mut self, lexemes: &[Lexeme]) -> Result<Vec<Lexeme>, Diagnostic> {
        let mut resolved = lexemes.to_vec();
        for lexeme in &mut resolved {
            match lexeme.kind {
                LexemeKind::Label | LexemeKind::Subroutine => {
                    let noun = if lexeme.kind == LexemeKind::Label { "label" } else { "SUB" };
                    let Some(label) = self.find_label(lexeme) else {
                        let message = format!("there is no {noun} `{}`", lexeme.spelling().trim_start_matches('@'));
                        return Err(Diagnostic::error("label", lexeme.span(), message));
                    };
                    label.uses.push(lexeme.span());
                    lexeme.kind = LexemeKind::Target(label.target);
                }
                LexemeKind::Keyword(keyword) if self.dialect.find_keyword(keyword.name).is_none() => {
                    let position =
                        if keyword.class == KeywordClass::Clause { "follow DO or LOOP" } else { "begin a statement" };
                    return Err(Diagnostic::error(RULE, lexeme.span(), format!("{} must {position}", keyword.name)));
                }
                _ => {}
            }
        }
        Ok(resolved)
    }

    /// Writes a jump to `target` that is taken if the truth of the condition equals `expected`. The condition is
    /// `statement` without its first `keyword_count` lexemes and without THEN.
    fn write_branch(
        &mut self,
        statement: &[Lexeme],
        keyword_count: usize,
        jump: Option<(bool, JumpTarget)>,
    ) -> Lowered {
        let (keywords, mut condition) = statement.split_at(keyword_count);
        if let [rest @ .., last] = condition
            && last.is("THEN")
        {
            condition = rest;
        }
        if condition.is_empty() {
            return Err(create_error(statement, "expected a condition"));
        }
        check_adjacent_operands(condition, self.dialect)?;
        let condition = self.resolve_labels(condition)?;
        self.writer.push_branch(join_origins(keywords), condition, statement[statement.len() - 1].end(), jump);
        Ok(())
    }

    fn open_block(&mut self, kind: BlockKind, statement: &[Lexeme]) -> (JumpTarget, JumpTarget) {
        let (branch, end) = (self.writer.create_target(), self.writer.create_target());
        let (span, for_depth) = (join_origins(statement).span(), self.for_loops.len());
        self.blocks.push(Block { kind, span, branch: Some(branch), end, for_depth });
        (branch, end)
    }

    /// Ends the innermost block at the current position.
    fn close_block(&mut self) {
        let Some(block) = self.blocks.pop() else { return };
        if let (BlockKind::If | BlockKind::InlineIf, Some(branch)) = (block.kind, block.branch) {
            self.writer.bind(branch);
        }
        self.writer.bind(block.end);
    }

    /// Reports the blocks from `index` as unclosed, and closes them.
    fn abandon_blocks(&mut self, index: usize) {
        while let Some(block) = self.blocks[index..].last() {
            let (opener, closer) = block.kind.keywords();
            self.diagnostics.push(Diagnostic::error(
                "unclosed-block",
                block.span.clone(),
                format!("this {opener} has no {closer}"),
            ));
            self.close_block();
        }
    }

    fn find_block(&self, kind: BlockKind) -> Option<usize> {
        self.blocks.iter().rposition(|block| block.kind == kind)
    }

    /// Makes the innermost block of `kind`, which `statement` continues or closes, the current one.
    fn unwind_to(&mut self, kind: BlockKind, statement: &[Lexeme]) -> Lowered {
        let name = if let LexemeKind::Keyword(keyword) = statement[0].kind { keyword.name } else { "" };
        let index = self.find_block(kind);
        if self.find_block(BlockKind::InlineIf) > index && index.is_some() {
            return Err(create_error(statement, format!("{name} cannot be part of a one-line IF")));
        }
        if let Some(index) = index {
            self.abandon_blocks(index + 1);
            return Ok(());
        }
        let is_loop = |kind| matches!(kind, BlockKind::Do | BlockKind::While);
        let message = match self.blocks.last().map(|block| block.kind) {
            Some(open) if is_loop(open) && is_loop(kind) => {
                self.close_block();
                format!("{} is closed by {}, not by {name}", open.keywords().0, open.keywords().1)
            }
            _ if kind == BlockKind::If => format!("{name} has no block IF, which is one whose THEN ends its row"),
            _ => format!("{name} has no {}", kind.keywords().0),
        };
        Err(Diagnostic::error("unopened-block", statement[0].span(), message))
    }

    fn lower_if(&mut self, statement: &[Lexeme], kind: Option<BlockKind>) -> Lowered {
        let has_then = statement[statement.len() - 1].is("THEN");
        let is_command = |lexeme: &Lexeme| matches!(lexeme.kind, LexemeKind::Keyword(keyword) if keyword.class == KeywordClass::Command);
        if !has_then && statement[1..].iter().any(is_command) {
            return Err(create_error(statement, "this IF has no THEN"));
        }
        let jump = kind.map(|kind| (false, self.open_block(kind, statement).0));
        if !has_then && kind == Some(BlockKind::If) {
            return Err(create_error(statement, "this IF has no THEN"));
        }
        self.write_branch(statement, 1, jump)
    }

    fn lower_else(&mut self, statement: &[Lexeme]) -> Lowered {
        let is_else = statement[0].is("ELSE");
        while self.blocks.last().is_some_and(|block| block.kind == BlockKind::InlineIf && block.branch.is_none()) {
            self.close_block();
        }
        let is_inline = is_else && self.find_block(BlockKind::InlineIf).is_some();
        self.unwind_to(if is_inline { BlockKind::InlineIf } else { BlockKind::If }, statement)?;
        let next_branch = (!is_else).then(|| self.writer.create_target());
        let block = self.blocks.last_mut().expect("unwind_to has found a block");
        let Some(branch) = std::mem::replace(&mut block.branch, next_branch) else {
            return Err(create_error(&statement[..1], "this IF already has an ELSE"));
        };
        if self.writer.is_reachable {
            self.writer.push_jump(block.end, statement[0].start());
        }
        self.writer.bind(branch);
        match next_branch {
            Some(_) if !statement[statement.len() - 1].is("THEN") => {
                Err(create_error(statement, "this ELSEIF has no THEN"))
            }
            Some(target) => self.write_branch(statement, 1, Some((false, target))),
            None => Ok(()),
        }
    }

    fn lower_loop_start(&mut self, statement: &[Lexeme]) -> Lowered {
        let is_while = statement[0].is("WHILE");
        let (start, end) = self.open_block(if is_while { BlockKind::While } else { BlockKind::Do }, statement);
        self.writer.bind_entry(start);
        match if is_while { Some(true) } else { parse_loop_condition(statement)? } {
            Some(repeats_if) => self.write_branch(statement, 2 - usize::from(is_while), Some((!repeats_if, end))),
            None => Ok(()),
        }
    }

    fn lower_loop_end(&mut self, statement: &[Lexeme], kind: BlockKind) -> Lowered {
        self.unwind_to(kind, statement)?;
        let start = self.blocks.last().and_then(|block| block.branch).expect("a loop keeps its start");
        let result = parse_loop_condition(statement).and_then(|condition| match condition {
            Some(repeats_if) => self.write_branch(statement, 2, Some((repeats_if, start))),
            None => {
                self.writer.push_jump(start, statement[0].origin);
                Ok(())
            }
        });
        self.close_block();
        result
    }

    fn lower_exit(&mut self, statement: &[Lexeme]) -> Lowered {
        let index =
            self.find_block(BlockKind::Do).ok_or_else(|| create_error(statement, "EXIT DO is outside a DO loop"))?;
        let block = &self.blocks[index];
        if let Some(outermost) = self.for_loops.get(block.for_depth)
            && self.dialect.semantics().has_loop_frames
        {
            self.writer.push_frame_removal(&outermost.variable, statement[0].start());
        }
        self.writer.push_jump(block.end, statement[0].origin);
        Ok(())
    }

    fn lower_subroutine(&mut self, statement: &[Lexeme]) -> Lowered {
        if let Some(index) = self.find_block(BlockKind::InlineIf) {
            self.abandon_blocks(index + 1);
            return Err(create_error(statement, "SUB cannot be part of a one-line IF"));
        }
        self.abandon_blocks(0);
        let resume_target = self.resume_target.take().unwrap_or_else(|| self.writer.create_target());
        if self.writer.is_reachable {
            self.writer.push_jump(resume_target, statement[0].start());
        }
        let (span, for_depth) = (join_origins(statement).span(), self.for_loops.len());
        self.blocks.push(Block { kind: BlockKind::Sub, span, branch: None, end: resume_target, for_depth });
        self.writer.is_reachable = true;
        self.bind_label(parse_subroutine_name(statement)?);
        Ok(())
    }

    fn lower_call(&mut self, statement: &[Lexeme]) -> Lowered {
        let name = parse_subroutine_name(statement)?;
        let mut call = vec![self.writer.create_keyword("GOSUB", statement[0].origin)];
        call.extend(self.resolve_labels(std::slice::from_ref(name))?);
        self.writer.push_statement(call);
        Ok(())
    }

    /// FOR and NEXT keep the machine's meaning, in which a NEXT may depend on an IF or be reached by a jump.
    fn track_for_loops(&mut self, statement: &[Lexeme]) {
        let mut variables = statement[1..].iter().filter(|lexeme| lexeme.kind == LexemeKind::Variable).peekable();
        if statement[0].is("FOR")
            && self.for_loops.len() < MAX_BLOCK_DEPTH
            && let Some(variable) = variables.peek()
        {
            self.for_loops.push(ForLoop {
                variable: (*variable).clone(),
                span: join_origins(statement).span(),
                block_depth: self.blocks.len(),
                line_count: self.writer.line_count(),
                has_next: false,
            });
        } else if statement[0].is("NEXT") {
            let first = variables.next();
            for variable in [first].into_iter().chain(variables.map(Some)) {
                self.close_for_loop(variable);
            }
        }
    }

    fn close_for_loop(&mut self, variable: Option<&Lexeme>) {
        let is_match = |open: &ForLoop| variable.is_none_or(|variable| variable.key == open.variable.key);
        let Some(index) = self.for_loops.iter().rposition(is_match) else {
            self.has_unmatched_next = true;
            return;
        };
        let open = &mut self.for_loops[index];
        open.has_next = true;
        let is_guarded = self.writer.is_guarded && open.line_count < self.writer.line_count();
        if !is_guarded && self.blocks.len() <= open.block_depth {
            self.abandon_for_loops(index);
        }
    }

    fn abandon_for_loops(&mut self, index: usize) {
        let unclosed = self.for_loops.drain(index..).filter(|open| !open.has_next);
        let report = |open: ForLoop| Diagnostic::error("unclosed-block", open.span, "this FOR has no NEXT");
        self.unclosed_for_errors.extend(unclosed.map(report));
    }
}

/// Returns the number of lexemes in the statement at the start of `lexemes`. An IF ends with its THEN.
fn measure_statement(lexemes: &[Lexeme]) -> usize {
    let has_condition = lexemes[0].is("IF") || lexemes[0].is("ELSEIF");
    let is_end = |[last, next]: &[Lexeme; 2]| {
        last.is("ELSE") || next.is(":") || next.is("ELSE") || has_condition && (last.is("THEN") || next.is("GOTO"))
    };
    lexemes.array_windows().position(is_end).map_or(lexemes.len(), |index| index + 1)
}

/// Returns the truth value for which a DO or LOOP statement repeats, or `None` if it has no condition.
fn parse_loop_condition(statement: &[Lexeme]) -> Result<Option<bool>, Diagnostic> {
    match statement.get(1) {
        None => Ok(None),
        Some(keyword) if keyword.is("WHILE") || keyword.is("UNTIL") => Ok(Some(keyword.is("WHILE"))),
        Some(other) => Err(Diagnostic::error(RULE, other.span(), "expected WHILE, UNTIL or the end of the statement")),
    }
}

fn parse_subroutine_name(statement: &[Lexeme]) -> Result<&Lexeme, Diagnostic> {
    match &statement[1..] {
        [name] if name.kind == LexemeKind::Subroutine => Ok(name),
        [name, open, close] if name.kind == LexemeKind::Subroutine && open.is("(") && close.is(")") => Ok(name),
        [name, rest @ ..] if name.kind == LexemeKind::Subroutine => {
            Err(create_error(rest, "a SUB has no parameters: pass values in variables, which are all global"))
        }
        _ => Err(create_error(statement, "expected the name of a SUB")),
    }
}

fn expect_end(operands: &[Lexeme]) -> Lowered {
    if operands.is_empty() { Ok(()) } else { Err(create_error(operands, "expected the end of the statement")) }
}
