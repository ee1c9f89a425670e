//! Executes the syntax tree repeatedly until the labels converge.
//!
//! A forward reference gets the label's value from the previous pass, or `ScriptValue::Unknown` in the first pass. Only
//! the bytes and diagnostics of the last pass are kept.

mod builtins;
mod calls;
mod emit;
mod expression;
mod file_data;
mod methods;
mod picture;
mod scope;
mod segments;
mod statement;
mod value;

use std::mem;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::assembly::{Assembly, SymbolReference};
use super::encoding::TextEncoding;
use super::files::{FileProvider, RgbImage};
use super::limits::{self, MAX_NESTING_DEPTH, MAX_PASS_COUNT, MAX_STEP_COUNT};
use super::link::SegmentLayout;
use super::sources::{GlobalSpan, SourceSet};
use super::syntax::{ExprId, SyntaxTree};
use scope::{ROOT, ScopeId, SymbolScope};
use segments::{EmitPosition, OutputFile};
use value::{ScriptObject, ScriptValue};

/// Marks a failure that is already reported, or that is caused by a value which a later pass may resolve.
struct EvalError;

type EvalResult<T> = Result<T, EvalError>;

struct Assembler<'a> {
    tree: &'a SyntaxTree,
    files: &'a dyn FileProvider,
    sources: SourceSet,
    file_cache: FxHashMap<(u32, String), file_data::DataFile>,
    image_cache: FxHashMap<(u32, String), Rc<RgbImage>>,
    scopes: Vec<SymbolScope<'a>>,
    /// The scopes that persist between passes. The key is the enclosing scope, the block or call, and the loop
    /// iteration.
    persistent_scopes: FxHashMap<(ScopeId, u32, u32), ScopeId>,
    /// The span and scope of each source that is imported into a scope other than the root. Its definitions are visible
    /// everywhere.
    scoped_imports: Vec<(GlobalSpan, ScopeId)>,
    /// The span of the definition that each name refers to, indexed by `ExprId`.
    definitions: Vec<GlobalSpan>,
    previous_layout: SegmentLayout,
    pass_number: u32,
    remaining_steps: i64,
    depth: u32,
    /// If an import is missing, undefined names are not reported.
    has_missing_import: bool,
    pass: PassState<'a>,
}

/// The state that is reset at the start of each pass.
#[derive(Default)]
struct PassState<'a> {
    scope: ScopeId,
    objects: Vec<ScriptObject<'a>>,
    assembly: Assembly,
    layout: SegmentLayout,
    position: EmitPosition,
    /// The position at which each segment resumes, by segment index.
    saved_positions: FxHashMap<usize, EmitPosition>,
    outputs: Vec<OutputFile>,
    /// The offset from load address to run-time address under `.pseudopc`.
    displacement: i64,
    encoding: TextEncoding,
    /// The index in `Assembly::calls` of the macro call that is being expanded.
    call: Option<u32>,
    /// The span of the innermost loop or call, where exceeding `MAX_STEP_COUNT` is reported.
    active_span: GlobalSpan,
    in_zero_page: bool,
    /// Whether a function or a `.define` block is executing. Neither may emit bytes.
    in_function: bool,
    return_value: Option<ScriptValue>,
    random_state: u64,
    /// Whether the value being evaluated depends on a later label. Such an operand uses absolute addressing.
    is_forward: bool,
    /// Whether this pass has read any name before its definition.
    has_forward_reference: bool,
    /// The first label whose value differs from the previous pass.
    changed_label: Option<GlobalSpan>,
    uses_previous_layout: bool,
    /// The spans of references to labels that have no value.
    unresolved_references: Vec<GlobalSpan>,
    is_aborted: bool,
}

pub fn evaluate_program(tree: &SyntaxTree, files: &dyn FileProvider, sources: SourceSet) -> Assembly {
    let parse_diagnostic_count = sources.diagnostics.len();
    let mut assembler = Assembler {
        tree,
        files,
        has_missing_import: sources.diagnostics.iter().any(|diagnostic| diagnostic.rule == "missing-file"),
        sources,
        file_cache: FxHashMap::default(),
        image_cache: FxHashMap::default(),
        scopes: vec![SymbolScope::default()],
        persistent_scopes: FxHashMap::default(),
        scoped_imports: Vec::new(),
        definitions: vec![GlobalSpan::default(); tree.exprs.len()],
        previous_layout: SegmentLayout::default(),
        pass_number: 0,
        remaining_steps: MAX_STEP_COUNT,
        depth: 0,
        pass: PassState::default(),
    };
    assembler.declare_block(ROOT, &tree.root, false);
    loop {
        assembler.sources.diagnostics.truncate(parse_diagnostic_count);
        assembler.start_pass();
        assembler.execute_statements(&tree.root);
        assembler.end_segments();
        let pass = &assembler.pass;
        let unconverged_span = if pass.has_forward_reference { pass.changed_label } else { None };
        let unconverged_span = unconverged_span
            .or((pass.uses_previous_layout && pass.layout != assembler.previous_layout).then(GlobalSpan::default));
        match unconverged_span {
            Some(span) if assembler.pass_number == MAX_PASS_COUNT => {
                let subject = match assembler.sources.source_text(span) {
                    "" => "the segment layout".to_owned(),
                    name => format!("the label `{name}`"),
                };
                assembler.sources.report_error("unresolved", span, limits::describe_pass_limit(&subject));
            }
            Some(_) if !pass.is_aborted => continue,
            _ => {}
        }
        return assembler.finish();
    }
}

impl Assembler<'_> {
    fn start_pass(&mut self) {
        let PassState { layout, assembly: Assembly { mut source_map, .. }, .. } = mem::take(&mut self.pass);
        source_map.clear();
        source_map.reserve(self.tree.root.statements.len());
        self.pass.assembly.source_map = source_map;
        self.previous_layout = layout;
        self.pass_number += 1;
        self.start_segments();
    }

    fn finish(mut self) -> Assembly {
        if self.sources.diagnostics.iter().all(|diagnostic| diagnostic.severity != crate::common::Severity::Error) {
            for &span in &self.pass.unresolved_references {
                let message =
                    format!("`{}` has no value: its definition depends on itself", self.sources.source_text(span));
                self.sources.report_error("unresolved", span, message);
            }
        }
        let prg = if self.pass.is_aborted { Vec::new() } else { self.link_program() };
        let symbols = self.collect_symbols();
        let defined = self.definitions.iter().zip(&self.tree.exprs).filter(|(definition, _)| definition.end > 0);
        let references = defined.map(|(&definition, &(_, span))| SymbolReference { span, definition }).collect();
        let SourceSet { files, mut diagnostics } = self.sources;
        diagnostics.sort_by_key(|diagnostic| (diagnostic.file, diagnostic.span.start));
        let SegmentLayout { blocks, bytes, .. } = self.pass.layout;
        let unbraced_bodies = self.tree.unbraced_bodies.clone();
        Assembly { prg, files, diagnostics, symbols, references, blocks, bytes, unbraced_bodies, ..self.pass.assembly }
    }

    #[cold]
    fn report_failure(&mut self, rule: &'static str, span: GlobalSpan, message: impl Into<String>) -> EvalError {
        if !self.pass.is_aborted {
            self.sources.report_error(rule, span, message);
        }
        EvalError
    }

    #[cold]
    fn report_invalid_value(&mut self, expr: ExprId, message: impl Into<String>) -> EvalError {
        self.report_failure("value", self.tree.span_of(expr), message)
    }

    #[cold]
    fn abort_at_limit(&mut self, span: GlobalSpan, message: String) -> EvalError {
        if !self.pass.is_aborted {
            // Make room for this error, however many diagnostics a loop has produced.
            self.sources.diagnostics.truncate(100);
        }
        self.report_failure("limit", span, message);
        self.pass.is_aborted = true;
        EvalError
    }

    /// Records that the program's bytes depend on the value of `address`, so that no size hint moves it.
    fn pin_address(&mut self, address: ScriptValue) {
        self.pass.assembly.pinned_addresses.push(address.as_number().unwrap_or(0.0) as u16);
    }

    /// Returns the value of `*`, and pins it.
    fn read_program_counter(&mut self) -> ScriptValue {
        let address = ScriptValue::Number(self.program_counter() as f64);
        self.pin_address(address);
        address
    }

    fn charge_steps(&mut self, steps: usize) -> EvalResult<()> {
        self.remaining_steps -= steps as i64;
        if self.remaining_steps < 0 {
            return Err(self.abort_at_limit(self.pass.active_span, limits::describe_step_limit()));
        }
        Ok(())
    }

    #[inline(always)]
    fn run_nested<T>(&mut self, span: GlobalSpan, action: impl FnOnce(&mut Self) -> EvalResult<T>) -> EvalResult<T> {
        if self.depth == MAX_NESTING_DEPTH {
            return Err(self.abort_at_limit(span, limits::describe_nesting_limit()));
        }
        self.charge_steps(1)?;
        self.depth += 1;
        let result = action(self);
        self.depth -= 1;
        result
    }
}
