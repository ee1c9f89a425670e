//! The Z80 front end, for the languages of pasmo and sjasmplus.
//!
//! Macros and defines substitute text in both languages, so there is no syntax tree. `statements` splits each file once,
//! and every pass interprets the text of the statements, until no symbol changes. One grammar accepts both languages;
//! `dialect` decides whose rules apply where they disagree.

mod blocks;
mod composite;
mod cursor;
mod data;
mod detect;
mod dialect;
mod directive;
mod disassemble;
mod encoding_table;
mod expression;
mod imports;
mod instruction;
mod keywords;
mod literal;
mod macros;
mod memory;
mod operand;
mod output;
mod statement;
mod statements;
mod structs;
mod substitution;
mod symbols;

use std::mem;
use std::path::Path;

pub use data::list_data_items;
pub use detect::{detect_instruction_set, find_trailer_offset};
pub(super) use dialect::assemble;
pub use disassemble::disassemble_block;
pub use keywords::{find_element_size, is_reserved_word, iter_directives, iter_mnemonics};
pub use literal::{parse_number, split_radix};
pub(super) use symbols::format_equates;

use super::assembly::Assembly;
use super::files::FileProvider;
use super::limits::{self, MAX_NESTING_DEPTH, MAX_PASS_COUNT, MAX_STEP_COUNT};
use super::sources::{GlobalSpan, SourceSet};
use crate::cpu::InstructionSet;
use dialect::{AsmDialect, DialectEvidence, SyntaxOptions};

/// Marks a failure that is already reported. The rest of the statement is skipped.
struct StatementError;

type StatementResult<T = ()> = Result<T, StatementError>;

struct Z80Assembler<'a> {
    files: &'a dyn FileProvider,
    sources: SourceSet,
    dialect: AsmDialect,
    evidence: DialectEvidence,
    imports: imports::ImportCache,
    symbols: symbols::SymbolTable,
    pass_number: u32,
    remaining_steps: i64,
    depth: u32,
    pass: Z80PassState,
}

/// The state that is reset at the start of each pass.
#[derive(Default)]
struct Z80PassState {
    assembly: Assembly,
    memory: memory::MemoryState,
    outputs: output::OutputRequests,
    names: symbols::NameContext,
    macros: macros::MacroState,
    structs: structs::StructState,
    options: SyntaxOptions,
    saved_options: Vec<SyntaxOptions>,
    /// The statement that is executing, without its label once that is defined.
    span: GlobalSpan,
    /// The value of `$`: the address at the start of the statement.
    statement_address: i32,
    /// Whether the statement has read a symbol that has no value.
    is_unresolved: bool,
    /// Whether the operand being parsed does not affect the result, as in `0 && x`.
    is_short_circuited: bool,
    /// Set by `END`, and when a limit is exceeded.
    has_ended: bool,
    is_aborted: bool,
}

impl<'a> Z80Assembler<'a> {
    fn new(files: &'a dyn FileProvider, dialect: AsmDialect, evidence: DialectEvidence) -> Z80Assembler<'a> {
        Z80Assembler {
            files,
            sources: SourceSet::default(),
            dialect,
            evidence,
            imports: Default::default(),
            symbols: Default::default(),
            pass_number: 0,
            remaining_steps: MAX_STEP_COUNT,
            depth: 0,
            pass: Z80PassState::default(),
        }
    }

    /// Returns the build of `text`, and what it shows about its dialect.
    fn run(mut self, text: &str, path: &Path) -> (Assembly, DialectEvidence) {
        let Ok(main) = self.add_source(path.to_owned(), text) else { return self.finish() };
        loop {
            self.sources.diagnostics.clear();
            self.pass_number += 1;
            let mut source_map = mem::take(&mut self.pass).assembly.source_map;
            source_map.clear();
            self.pass.assembly.source_map = source_map;
            self.start_segments();
            self.execute_file(&main);
            self.check_open_blocks();
            match self.finish_symbol_pass() {
                _ if self.pass.is_aborted => break,
                Some(span) if self.pass_number == MAX_PASS_COUNT => {
                    let subject = format!("the label `{}`", self.sources.source_text(span));
                    self.sources.report_error("unresolved", span, limits::describe_pass_limit(&subject));
                    break;
                }
                None if self.pass_number > 1 => break,
                _ => {}
            }
        }
        self.finish()
    }

    fn finish(mut self) -> (Assembly, DialectEvidence) {
        self.pass.assembly.symbols = self.collect_symbols();
        if !self.pass.is_aborted {
            self.link_program();
        }
        let SourceSet { files, mut diagnostics } = self.sources;
        diagnostics.sort_by_key(|diagnostic| (diagnostic.file, diagnostic.span.start));
        let layout = self.pass.memory.layout;
        let mut assembly = Assembly {
            instruction_set: InstructionSet::Z80,
            is_raw_binary: true,
            files,
            diagnostics,
            blocks: layout.blocks,
            bytes: layout.bytes,
            ..self.pass.assembly
        };
        assembly.references.sort_unstable_by_key(|reference| (reference.span, reference.definition));
        assembly.references.dedup();
        (assembly, self.evidence)
    }

    /// The first pass reports nothing, because a second one always follows it.
    #[cold]
    fn report_at(&mut self, rule: &'static str, span: GlobalSpan, message: impl Into<String>) -> StatementError {
        if self.pass_number > 1 && self.charge_steps(50).is_ok() {
            self.sources.report_error(rule, span, message);
        }
        StatementError
    }

    #[cold]
    fn report(&mut self, rule: &'static str, message: impl Into<String>) -> StatementError {
        self.report_at(rule, self.pass.span, message)
    }

    /// Reports an invalid value, unless that is the consequence of an undefined symbol.
    #[cold]
    fn report_value(&mut self, message: impl Into<String>) -> StatementError {
        if self.pass.is_unresolved { StatementError } else { self.report("value", message) }
    }

    #[cold]
    fn warn(&mut self, rule: &'static str, message: impl Into<String>) {
        if self.pass_number > 1 && !self.pass.is_unresolved && self.charge_steps(50).is_ok() {
            self.sources.report_warning(rule, self.pass.span, message);
        }
    }

    #[cold]
    fn abort_at_limit(&mut self, message: String) -> StatementError {
        if !self.pass.is_aborted {
            self.sources.diagnostics.truncate(100);
            self.sources.report_error("limit", self.pass.span, message);
        }
        self.pass.is_aborted = true;
        self.pass.has_ended = true;
        StatementError
    }

    #[inline]
    fn charge_steps(&mut self, step_count: usize) -> StatementResult {
        self.remaining_steps -= step_count as i64;
        if self.remaining_steps < 0 || self.pass.is_aborted {
            return Err(self.abort_at_limit(limits::describe_step_limit()));
        }
        Ok(())
    }

    fn run_nested<T>(&mut self, action: impl FnOnce(&mut Self) -> StatementResult<T>) -> StatementResult<T> {
        if self.depth == MAX_NESTING_DEPTH {
            return Err(self.abort_at_limit(limits::describe_nesting_limit()));
        }
        self.depth += 1;
        let result = action(self);
        self.depth -= 1;
        result
    }
}
