//! Scopes, and defining and looking up the names in them.

mod routines;
mod symbols;

use std::mem;

use rustc_hash::FxHashMap;

use super::builtins;
use super::value::{ScriptObject, ScriptValue};
use super::{Assembler, EvalError, EvalResult};
use crate::asm::sources::GlobalSpan;
use crate::asm::syntax::{
    AsmStatementKind, BindingKind, Directive, ExprId, NameId, Routine, RoutineKind, ScopedName, StatementBlock,
};

pub type ScopeId = u32;

pub const ROOT: ScopeId = 0;

/// The cost in steps of a persistent scope, in proportion to its memory use.
const PERSISTENT_SCOPE_COST: usize = 100;

#[derive(Default)]
pub struct SymbolScope<'a> {
    parent: ScopeId,
    /// The label that names this scope: the scope that defines the label, and its name.
    owner: Option<(ScopeId, NameId)>,
    entries: FxHashMap<NameId, ScopeEntry>,
    multi_labels: FxHashMap<NameId, MultiLabels>,
    /// The key is the name, kind and parameter count. The value is the routine and the scope that encloses its
    /// definition.
    routines: FxHashMap<(NameId, RoutineKind, usize), (&'a Routine, ScopeId)>,
    /// For a loop's scope, the id of the body. `label[0]`, `label[1]` and so on are the scopes of its iterations.
    pub loop_body: Option<u32>,
}

#[derive(Clone, Copy)]
struct ScopeEntry {
    value: ScriptValue,
    binding: BindingKind,
    /// Whether the entry is written `name:`, so that its value is the address of a statement.
    is_position_label: bool,
    /// The number of the last pass that defined the entry.
    pass_number: u32,
    is_forward: bool,
    is_zero_page: bool,
    inner: Option<ScopeId>,
    span: GlobalSpan,
}

impl ScopeEntry {
    fn new(binding: BindingKind, span: GlobalSpan) -> ScopeEntry {
        ScopeEntry {
            value: ScriptValue::Unknown,
            binding,
            is_position_label: false,
            pass_number: 0,
            is_forward: false,
            is_zero_page: false,
            inner: None,
            span,
        }
    }
}

/// The multi-labels of one scope that have the same `!name`.
#[derive(Default)]
struct MultiLabels {
    labels: Vec<(ScriptValue, GlobalSpan)>,
    /// The number of `labels` that the pass `pass_number` has defined so far.
    defined_count: usize,
    pass_number: u32,
}

impl<'a> Assembler<'a> {
    fn scope_mut(&mut self, scope: ScopeId) -> &mut SymbolScope<'a> {
        &mut self.scopes[scope as usize]
    }

    fn create_scope(&mut self, parent: ScopeId) -> ScopeId {
        self.scopes.push(SymbolScope { parent, ..SymbolScope::default() });
        self.scopes.len() as ScopeId - 1
    }

    /// Declares the labels and routines of `block` in `scope`, so that they can be used before their definitions.
    pub(super) fn declare_block(&mut self, scope: ScopeId, block: &'a StatementBlock, is_zero_page: bool) {
        let start_scope_of = |target: &ScopedName| if target.is_root { ROOT } else { scope };
        for statement in &block.statements {
            let (target, span) = match &statement.kind {
                AsmStatementKind::Instruction(..) | AsmStatementKind::Data(..) => continue,
                AsmStatementKind::Label(target, _) => (target, statement.span),
                AsmStatementKind::MultiLabel(name, _) => {
                    self.scope_mut(scope)
                        .multi_labels
                        .entry(*name)
                        .or_default()
                        .labels
                        .push((ScriptValue::Unknown, statement.span));
                    continue;
                }
                AsmStatementKind::Directive(directive) => match &**directive {
                    Directive::Bind { binding: BindingKind::Label, target, span, .. } => (target, *span),
                    other => {
                        match other {
                            Directive::PseudoPc(_, body) => self.declare_block(scope, body, is_zero_page),
                            Directive::ZeroPage(body) => self.declare_block(scope, body, true),
                            Directive::Namespace { name, span, is_file_namespace, body } => {
                                let inner =
                                    self.open_namespace(if *is_file_namespace { ROOT } else { scope }, *name, *span);
                                self.declare_block(inner, body, is_zero_page);
                            }
                            Directive::Routine(routine) => {
                                let key = (routine.target.name, routine.kind, routine.parameters.len());
                                self.scope_mut(start_scope_of(&routine.target))
                                    .routines
                                    .entry(key)
                                    .or_insert((routine, scope));
                            }
                            Directive::ImportEnd(imported_span) => self.record_scoped_import(*imported_span, scope),
                            _ => {}
                        }
                        continue;
                    }
                },
            };
            self.scope_mut(start_scope_of(target))
                .entries
                .entry(target.name)
                .or_insert(ScopeEntry { is_zero_page, ..ScopeEntry::new(BindingKind::Label, span) });
        }
    }

    /// Records that `imported_span` is imported into `scope`. A function's scope is temporary and is skipped; for a
    /// loop or macro only the first scope is recorded.
    fn record_scoped_import(&mut self, imported_span: GlobalSpan, scope: ScopeId) {
        self.charge_import_search();
        if scope != ROOT
            && !self.pass.in_function
            && self.scoped_imports.iter().all(|&(recorded_span, _)| recorded_span != imported_span)
        {
            self.scoped_imports.push((imported_span, scope));
        }
    }

    /// Charges the steps for one linear search of `scoped_imports`.
    fn charge_import_search(&mut self) {
        self.remaining_steps -= self.scoped_imports.len() as i64 / 16;
    }

    /// Returns the scope of the namespace `name` in `scope`, creating it on first use.
    pub(super) fn open_namespace(&mut self, scope: ScopeId, name: NameId, span: GlobalSpan) -> ScopeId {
        if let Some(inner) = self.scope_mut(scope).entries.get(&name).and_then(|entry| entry.inner) {
            return inner;
        }
        let inner = self.create_scope(scope);
        self.scope_mut(inner).owner = Some((scope, name));
        let entry = ScopeEntry { value: ScriptValue::Namespace(inner), ..ScopeEntry::new(BindingKind::Label, span) };
        self.scope_mut(scope).entries.entry(name).or_insert(entry).inner = Some(inner);
        inner
    }

    /// Runs `action` in a child scope of `parent`. With a `key`, the same scope is reused in every pass.
    pub(super) fn run_in_scope<T>(
        &mut self,
        parent: ScopeId,
        key: Option<(u32, u32)>,
        body: Option<&'a StatementBlock>,
        owner: Option<ScopedName>,
        action: impl FnOnce(&mut Self) -> EvalResult<T>,
    ) -> EvalResult<T> {
        let outer = self.pass.scope;
        let key = if self.pass.in_function { None } else { key.map(|(node, iteration)| (outer, node, iteration)) };
        let scope = match key.and_then(|key| self.persistent_scopes.get(&key)) {
            Some(&scope) => scope,
            None => {
                self.charge_steps(if key.is_some() { PERSISTENT_SCOPE_COST } else { 4 })?;
                let scope = self.create_scope(parent);
                if let Some(key) = key {
                    self.persistent_scopes.insert(key, scope);
                }
                if let Some(body) = body {
                    self.declare_block(scope, body, self.pass.in_zero_page);
                }
                scope
            }
        };
        if key.is_some()
            && let Some(owner) = owner
        {
            let defining_scope = self.start_scope_of(owner);
            self.scope_mut(scope).owner = Some((defining_scope, owner.name));
            self.scope_mut(defining_scope).entries.entry(owner.name).and_modify(|entry| entry.inner = Some(scope));
        }
        self.pass.scope = scope;
        let result = action(self);
        self.pass.scope = outer;
        if key.is_none() && scope as usize + 1 == self.scopes.len() {
            self.scopes.pop();
        }
        result
    }

    fn start_scope_of(&self, target: ScopedName) -> ScopeId {
        if target.is_root { ROOT } else { self.pass.scope }
    }

    #[inline]
    fn walk_outward(&self, from: ScopeId) -> impl Iterator<Item = (ScopeId, &SymbolScope<'a>)> {
        let ids = std::iter::successors(Some(from), |&id| (id != ROOT).then(|| self.scopes[id as usize].parent));
        ids.map(|id| (id, &self.scopes[id as usize]))
    }

    /// Searches from the scope `from` to the root, then in `scoped_imports`. `get` returns a match and the span of its
    /// definition.
    #[inline]
    fn search_scopes<T>(
        &self,
        from: ScopeId,
        get: impl Fn(&SymbolScope<'a>) -> Option<(T, GlobalSpan)>,
    ) -> Option<(ScopeId, T)> {
        self.walk_outward(from).find_map(|(id, scope)| Some((id, get(scope)?.0))).or_else(|| {
            self.scoped_imports.iter().find_map(|&(imported_span, id)| {
                let (found, span) = get(&self.scopes[id as usize])?;
                (imported_span.start..imported_span.end).contains(&span.start).then_some((id, found))
            })
        })
    }

    /// Looks up `target`, which is written at `reference`. In an imported file, a name of the root scope hides one
    /// that the importer defines around the `#import`.
    #[inline]
    fn find_for_reference<T>(
        &self,
        reference: ExprId,
        target: ScopedName,
        get: impl Fn(&SymbolScope<'a>) -> Option<(T, GlobalSpan)>,
    ) -> Option<(ScopeId, T)> {
        let (scope, found) = self.search_scopes(self.start_scope_of(target), &get)?;
        if scope == ROOT || self.scoped_imports.is_empty() {
            return Some((scope, found));
        }
        let definition = get(&self.scopes[scope as usize])?.1;
        let is_defined_by_importer = |&(imported_span, importer): &(GlobalSpan, ScopeId)| {
            let imported = imported_span.start..imported_span.end;
            imported.contains(&self.tree.span_of(reference).start)
                && !imported.contains(&definition.start)
                && self.walk_outward(importer).any(|(enclosing, _)| enclosing == scope)
        };
        match self.search_scopes(ROOT, &get) {
            Some(from_root) if self.scoped_imports.iter().any(is_defined_by_importer) => Some(from_root),
            _ => Some((scope, found)),
        }
    }

    fn find_entry(&self, reference: ExprId, target: ScopedName) -> Option<(ScopeId, ScopeEntry)> {
        let get = |scope: &SymbolScope| self.find_visible_entry(scope, target.name).map(|entry| (entry, entry.span));
        self.find_for_reference(reference, target, get)
    }

    /// Returns the entry for `name` in `scope`. A variable or constant is visible only after the current pass has
    /// defined it.
    fn find_visible_entry(&self, scope: &SymbolScope, name: NameId) -> Option<ScopeEntry> {
        scope
            .entries
            .get(&name)
            .filter(|entry| entry.binding == BindingKind::Label || entry.pass_number == self.pass_number)
            .copied()
    }

    pub(super) fn bind(
        &mut self,
        target: ScopedName,
        span: GlobalSpan,
        binding: BindingKind,
        value: ScriptValue,
        is_position_label: bool,
    ) -> EvalResult<()> {
        let (defining_scope, pass_number, is_forward) =
            (self.start_scope_of(target), self.pass_number, self.pass.is_forward);
        let entry =
            self.scopes[defining_scope as usize].entries.entry(target.name).or_insert(ScopeEntry::new(binding, span));
        if entry.pass_number == pass_number {
            return Err(self.report_duplicate(
                target.name,
                span,
                self.scopes[defining_scope as usize].entries[&target.name].span,
            ));
        }
        let previous_entry = mem::replace(
            entry,
            ScopeEntry { value, binding, is_position_label, pass_number, is_forward, span, ..*entry },
        );
        if binding == BindingKind::Label && previous_entry.value != value {
            self.pass.changed_label.get_or_insert(span);
        }
        Ok(())
    }

    /// Defines the variable `name` in the current scope, replacing any previous entry.
    pub(super) fn set_local(&mut self, name: NameId, span: GlobalSpan, value: ScriptValue, is_forward: bool) {
        let entry = ScopeEntry {
            value,
            is_forward,
            pass_number: self.pass_number,
            ..ScopeEntry::new(BindingKind::Variable, span)
        };
        self.scope_mut(self.pass.scope).entries.insert(name, entry);
    }

    pub(super) fn find_local(&self, name: NameId) -> Option<ScriptValue> {
        self.find_visible_entry(&self.scopes[self.pass.scope as usize], name).map(|entry| entry.value)
    }

    #[cold]
    fn report_duplicate(&mut self, name: NameId, span: GlobalSpan, first: GlobalSpan) -> EvalError {
        let message = self.sources.describe_duplicate(&self.tree.names[name], span, first);
        let _ = self.charge_steps(first.start as usize / 16);
        self.report_failure("duplicate-name", span, message)
    }

    pub(super) fn bind_multi_label(&mut self, name: NameId, value: ScriptValue) {
        let pass_number = self.pass_number;
        let multi_labels = self.scopes[self.pass.scope as usize].multi_labels.entry(name).or_default();
        let index = if multi_labels.pass_number == pass_number { multi_labels.defined_count } else { 0 };
        multi_labels.defined_count = index + 1;
        multi_labels.pass_number = pass_number;
        if let Some((old_value, span)) = multi_labels.labels.get_mut(index)
            && mem::replace(old_value, value) != value
        {
            self.pass.changed_label.get_or_insert(*span);
        }
    }

    pub(super) fn read_multi_label(&mut self, expr: ExprId, name: NameId, distance: i32) -> EvalResult<ScriptValue> {
        let found = self.walk_outward(self.pass.scope).find_map(|(_, scope)| {
            let multi_labels = scope.multi_labels.get(&name)?;
            let defined_count =
                if multi_labels.pass_number == self.pass_number { multi_labels.defined_count } else { 0 };
            multi_labels
                .labels
                .get(defined_count.checked_add_signed((distance - i32::from(distance > 0)) as isize)?)
                .copied()
        });
        let Some((value, span)) = found else {
            let direction = if distance > 0 { "after" } else { "before" };
            let quantity = if distance.abs() == 1 {
                "is no label".to_owned()
            } else {
                format!("are fewer than {} labels", distance.abs())
            };
            let message = format!("there {quantity} `{}:` {direction} this reference", &self.tree.names[name]);
            return Err(self.report_failure("unknown-name", self.tree.span_of(expr), message));
        };
        self.definitions[expr.0 as usize] = span;
        self.pass.is_forward |= distance > 0;
        self.pass.has_forward_reference |= distance > 0;
        self.pin_address(value);
        Ok(value)
    }

    pub(super) fn read_symbol(&mut self, expr: ExprId, target: ScopedName) -> EvalResult<ScriptValue> {
        self.charge_import_search();
        match self.find_entry(expr, target) {
            Some((_, entry)) => Ok(self.read_entry(expr, entry)),
            None => match builtins::find_constant(&self.tree.names[target.name]) {
                Some(builtins::BuiltinConstant::Number(number)) => Ok(ScriptValue::Number(number)),
                Some(builtins::BuiltinConstant::Text(text)) => self.allocate_text(text),
                Some(builtins::BuiltinConstant::EmptyHashtable) => {
                    self.allocate(ScriptObject::Hashtable(FxHashMap::default()))
                }
                None => Err(self.report_unknown_name(expr, target.name)),
            },
        }
    }

    pub(super) fn read_member(&mut self, expr: ExprId, scope: ScopeId, name: NameId) -> EvalResult<ScriptValue> {
        match self.find_visible_entry(&self.scopes[scope as usize], name) {
            Some(entry) => Ok(self.read_entry(expr, entry)),
            None => Err(self.report_unknown_name(expr, name)),
        }
    }

    fn read_entry(&mut self, expr: ExprId, entry: ScopeEntry) -> ScriptValue {
        self.definitions[expr.0 as usize] = entry.span;
        let is_defined_later =
            entry.pass_number != self.pass_number && !matches!(entry.value, ScriptValue::Namespace(_));
        self.pass.has_forward_reference |= is_defined_later;
        self.pass.is_forward |= (entry.is_forward || is_defined_later) && !entry.is_zero_page;
        if entry.is_position_label {
            self.pin_address(entry.value);
        }
        match (entry.value, entry.inner) {
            (ScriptValue::Number(address), Some(inner)) => return ScriptValue::ScopedLabel(address, inner),
            (ScriptValue::Unknown, _) if is_defined_later && self.pass.unresolved_references.len() < 100 => {
                self.pass.unresolved_references.push(self.tree.span_of(expr));
            }
            _ => {}
        }
        entry.value
    }

    #[cold]
    fn report_unknown_name(&mut self, expr: ExprId, name: NameId) -> EvalError {
        // A later macro call may still define the name with `@`, so another pass may be needed.
        self.pass.has_forward_reference = true;
        if self.has_missing_import || self.charge_steps(50).is_err() {
            return EvalError;
        }
        let (span, name_text) = (self.tree.span_of(expr), &self.tree.names[name]);
        let is_declared = self.walk_outward(self.pass.scope).any(|(_, scope)| scope.entries.contains_key(&name));
        let advice = match name_text {
            _ if is_declared => " yet: only a label or a `.label` can be used before its definition",
            "a" | "A" => "; a shift of the accumulator has no operand: `asl`",
            _ => "",
        };
        let message = format!("`{}` is not defined{advice}", self.sources.source_text(span));
        self.report_failure("unknown-name", span, message)
    }

    pub(super) fn assign(&mut self, expr: ExprId, target: ScopedName, value: ScriptValue) -> EvalResult<()> {
        let (scope, entry) =
            self.find_entry(expr, target).ok_or_else(|| self.report_unknown_name(expr, target.name))?;
        self.definitions[expr.0 as usize] = entry.span;
        if entry.binding != BindingKind::Variable {
            return Err(self.report_invalid_value(
                expr,
                format!("`{}` cannot be assigned, because it is not a `.var`", &self.tree.names[target.name]),
            ));
        }
        let is_forward = self.pass.is_forward;
        self.scope_mut(scope).entries.insert(target.name, ScopeEntry { value, is_forward, ..entry });
        Ok(())
    }
}
