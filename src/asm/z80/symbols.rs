//! Defines and looks up labels: global, local, temporary, and those of modules and macros.

use std::fmt::Write;
use std::mem;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::{Cursor, NameToken};
use super::{StatementResult, Z80Assembler};
use crate::asm::assembly::SymbolReference;
use crate::asm::{GlobalSpan, Symbol, SymbolKind};

/// The cost in steps of a new symbol, in proportion to its memory use.
const SYMBOL_COST: usize = 30;
/// Separates the number of a scope from the name of one of its symbols. It cannot occur in a name.
const SCOPE_SEPARATOR: char = '>';

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DefinitionKind {
    Label,
    Constant,
    Variable,
}

#[derive(Clone, Copy)]
pub(super) enum SymbolProperty {
    Value,
    Page,
    LoadAddress,
    Size,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct SymbolState {
    /// `None` if the value depends on a symbol that has none.
    value: Option<i32>,
    page: u8,
    load_address: u32,
    size: i32,
}

struct SymbolEntry {
    name: Rc<str>,
    kind: DefinitionKind,
    span: GlobalSpan,
    /// The number of the last pass that defined the symbol.
    pass_number: u32,
    state: SymbolState,
    /// The state at the end of the previous pass, if that defined the symbol.
    previous_state: Option<SymbolState>,
    is_read_before_definition: bool,
    is_used: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct TemporaryLabel {
    number: u32,
    address: i32,
    span: GlobalSpan,
}

/// What persists between passes.
#[derive(Default)]
pub(super) struct SymbolTable {
    entries: Vec<SymbolEntry>,
    indices: FxHashMap<Rc<str>, usize>,
    /// For pasmo's `--nocase`: the indices by lower-case name. Filled when a lookup fails.
    lowercase_indices: FxHashMap<String, usize>,
    previous_temporary_labels: Vec<TemporaryLabel>,
    /// The names that were read while they were not defined, for `ifused`.
    missing_names: FxHashSet<String>,
    /// Where a use changed the result of an `ifused`, which needs another pass.
    new_use: Option<GlobalSpan>,
    pub tracks_uses: bool,
}

/// A macro expansion, a repetition or a `proc`.
pub(super) struct LocalScope {
    number: u32,
    /// The names that `local` has declared.
    pub names: FxHashSet<String>,
    /// Whether the scope holds the labels that start with a dot.
    is_macro: bool,
    /// The span of `proc`, if that opened the scope.
    pub procedure: Option<GlobalSpan>,
}

#[derive(Default)]
pub(super) struct NameContext {
    /// The enclosing modules, each followed by a dot.
    pub module_prefix: String,
    /// The qualified name of the last label that is not local.
    pub parent_label: String,
    pub scopes: Vec<LocalScope>,
    scope_count: u32,
    temporary_labels: Vec<TemporaryLabel>,
    /// The labels whose size is still growing: the index, the nesting depth and whether it is local.
    measured_labels: Vec<(usize, u32, bool)>,
    /// The offset of the value in the last instruction that has one, for `label+*`.
    pub operand_offset: Option<u8>,
}

impl Z80Assembler<'_> {
    pub(super) fn open_scope(&mut self, is_macro: bool, procedure: Option<GlobalSpan>) {
        let names = &mut self.pass.names;
        names.scope_count += 1;
        names.scopes.push(LocalScope { number: names.scope_count, names: FxHashSet::default(), is_macro, procedure });
    }

    fn is_local_name(&self, name: &str) -> bool {
        if self.is_pasmo() {
            self.evidence.has_automatic_locals && name.starts_with('_')
        } else {
            name.starts_with('.')
        }
    }

    /// Returns the first result of `visit` for the qualified names that `name` can mean. A definition gets the first.
    fn find_candidate<T>(&self, name: &str, mut visit: impl FnMut(&str) -> Option<T>) -> Option<T> {
        let NameContext { module_prefix, parent_label, scopes, .. } = &self.pass.names;
        let is_local = self.is_local_name(name);
        for scope in scopes.iter().rev() {
            if (is_local && scope.is_macro || scope.names.contains(name))
                && let Some(found) =
                    visit(&format!("{}{SCOPE_SEPARATOR}{}", scope.number, name.trim_start_matches('.')))
            {
                return Some(found);
            }
        }
        if self.is_pasmo() && !is_local {
            return if name.contains('$') { visit(&name.replace('$', "")) } else { visit(name) };
        }
        if let Some(local) = name.strip_prefix("@.").or(is_local.then(|| name.strip_prefix('.').unwrap_or(name))) {
            return match parent_label.is_empty() {
                true => visit(&format!("{module_prefix}_.{local}")),
                false => visit(&format!("{parent_label}.{local}")),
            };
        }
        if let Some(global) = name.strip_prefix('@').or(module_prefix.is_empty().then_some(name)) {
            return visit(global);
        }
        let outer_ends = module_prefix.rmatch_indices('.').skip(1).map(|(offset, _)| offset + 1);
        let mut prefix_lengths = [module_prefix.len(), 0].into_iter().chain(outer_ends);
        prefix_lengths.find_map(|length| visit(&[&module_prefix[..length], name].concat()))
    }

    pub(super) fn qualify_name(&self, name: &str) -> String {
        self.find_candidate(name, |qualified| Some(qualified.to_owned())).unwrap_or_default()
    }

    /// Returns the first value in `map` for the qualified names that `name` can mean.
    pub(super) fn look_up<T: Clone>(&self, name: &str, map: &FxHashMap<String, T>) -> Option<T> {
        self.find_candidate(name, |qualified| map.get(qualified).cloned())
    }

    fn find_symbol_index(&self, name: &str) -> Option<usize> {
        let is_current = |&index: &usize| self.symbols.entries[index].pass_number + 1 >= self.pass_number;
        self.find_candidate(name, |qualified| self.symbols.indices.get(qualified).copied().filter(is_current))
    }

    fn find_symbol_ignoring_case(&mut self, name: &str) -> Option<usize> {
        let SymbolTable { entries, lowercase_indices, .. } = &mut self.symbols;
        if lowercase_indices.is_empty() {
            let current = entries.iter().enumerate().filter(|(_, entry)| entry.previous_state.is_some());
            lowercase_indices.extend(current.map(|(index, entry)| (entry.name.to_ascii_lowercase(), index)));
        }
        self.find_candidate(name, |qualified| {
            self.symbols.lowercase_indices.get(&qualified.to_ascii_lowercase()).copied()
        })
    }

    /// If `includes_later`, a definition further on in the source counts too.
    pub(super) fn is_symbol_defined(&self, name: &str, includes_later: bool) -> bool {
        let index = self.find_symbol_index(name);
        index.is_some_and(|index| includes_later || self.symbols.entries[index].pass_number == self.pass_number)
    }

    pub(super) fn is_symbol_used(&mut self, name: &str) -> bool {
        self.symbols.tracks_uses = true;
        let SymbolTable { entries, indices, missing_names, .. } = &self.symbols;
        let is_used = |qualified: &str| {
            missing_names.contains(qualified) || indices.get(qualified).is_some_and(|&index| entries[index].is_used)
        };
        self.find_candidate(name, |qualified| Some(is_used(qualified))).unwrap_or(false)
    }

    /// Defines the symbol that is written as `name`, and returns its qualified name.
    pub(super) fn define_symbol(
        &mut self,
        name: NameToken,
        kind: DefinitionKind,
        value: i32,
    ) -> StatementResult<Rc<str>> {
        let keeps_parent = name.text.starts_with('!');
        let text = &name.text[usize::from(keeps_parent)..];
        let is_local = self.is_local_name(text) || text.starts_with("@.");
        let qualified = self.qualify_name(text);
        if !is_local && !keeps_parent {
            self.pass.names.parent_label.clone_from(&qualified);
        }
        // The span leaves out the prefix, which a reference need not repeat.
        let span = self.locate_name(name).map_or(self.pass.span, |span| {
            let prefix_length = name.text.len() - name.text.trim_start_matches(['!', '@', '.']).len();
            GlobalSpan { start: span.start + prefix_length as u32, ..span }
        });
        self.end_measured_labels(is_local);
        let index = self.bind_symbol(&qualified, span, kind, value)?;
        if kind == DefinitionKind::Label {
            self.pass.names.measured_labels.push((index, self.depth, is_local));
        }
        Ok(self.symbols.entries[index].name.clone())
    }

    /// Defines the symbol whose qualified name is `name`, and returns its index.
    pub(super) fn bind_symbol(
        &mut self,
        name: &str,
        span: GlobalSpan,
        kind: DefinitionKind,
        value: i32,
    ) -> StatementResult<usize> {
        let value = (kind == DefinitionKind::Label || !self.pass.is_unresolved).then_some(value);
        let state =
            SymbolState { value, page: self.find_current_page(), load_address: self.pass.memory.address, size: 0 };
        let index = match self.symbols.indices.get(name) {
            Some(&index) => index,
            None => {
                self.charge_steps(SYMBOL_COST + name.len() / 4)?;
                let name = Rc::<str>::from(name);
                self.symbols.indices.insert(name.clone(), self.symbols.entries.len());
                self.symbols.entries.push(SymbolEntry {
                    name,
                    kind,
                    span,
                    pass_number: 0,
                    state,
                    previous_state: None,
                    is_read_before_definition: false,
                    is_used: false,
                });
                self.symbols.entries.len() - 1
            }
        };
        let entry = &mut self.symbols.entries[index];
        if entry.pass_number != self.pass_number {
            (entry.kind, entry.span, entry.pass_number) = (kind, span, self.pass_number);
        } else if kind == DefinitionKind::Variable && entry.kind == kind {
            self.pass.assembly.references.push(SymbolReference { span, definition: entry.span });
        } else {
            let first = entry.span;
            self.evidence.has_extended_syntax |= name.starts_with('.');
            self.evidence.has_automatic_locals |= name.starts_with('_');
            return Err(self.report_duplicate(name, span, first));
        }
        entry.state = state;
        if kind == DefinitionKind::Label {
            self.pass.assembly.label_addresses.extend(value.map(|address| address as u16));
        }
        Ok(index)
    }

    #[cold]
    pub(super) fn report_duplicate(
        &mut self,
        name: &str,
        span: GlobalSpan,
        first: GlobalSpan,
    ) -> super::StatementError {
        self.remaining_steps -= i64::from(first.start / 256);
        let message = self.sources.describe_duplicate(strip_scope(name), span, first);
        self.report_at("duplicate-name", span, message)
    }

    pub(super) fn set_symbol_property(&mut self, name: &str, property: SymbolProperty, value: i32) {
        let Some(&index) = self.symbols.indices.get(name) else { return };
        self.pass.names.measured_labels.retain(|&(measured_index, ..)| measured_index != index);
        let state = &mut self.symbols.entries[index].state;
        match property {
            SymbolProperty::Value => state.value = Some(value),
            SymbolProperty::Page => state.page = value as u8,
            SymbolProperty::LoadAddress => state.load_address = value as u32,
            SymbolProperty::Size => state.size = value,
        }
    }

    /// Fixes the size of the labels at the current nesting depth, or only that of the local one.
    pub(super) fn end_measured_labels(&mut self, only_local: bool) {
        let ends =
            |&mut (_, depth, is_local): &mut (usize, u32, bool)| depth >= self.depth && (is_local || !only_local);
        while let Some((index, ..)) = self.pass.names.measured_labels.pop_if(ends) {
            let state = &mut self.symbols.entries[index].state;
            state.size = self.pass.memory.address as i32 - state.load_address as i32;
        }
    }

    /// Returns 0, and sets `is_unresolved`, if the symbol has no value.
    pub(super) fn read_symbol(&mut self, name: NameToken, property: SymbolProperty) -> i32 {
        self.remaining_steps -= (self.pass.names.scopes.len() + self.pass.names.module_prefix.len() / 4) as i64;
        let mut index = self.find_symbol_index(name.text);
        if index.is_none() && self.is_pasmo() && self.pass_number > 1 {
            index = self.find_symbol_ignoring_case(name.text);
        }
        let Some(index) = index else { return self.report_missing_symbol(name) };
        let entry = &mut self.symbols.entries[index];
        entry.is_read_before_definition |= entry.pass_number != self.pass_number;
        if !mem::replace(&mut entry.is_used, true) && self.symbols.tracks_uses {
            self.symbols.new_use = Some(entry.span);
        }
        let (state, kind, definition) = (entry.state, entry.kind, entry.span);
        let size = entry.previous_state.map_or(0, |state| state.size);
        self.record_reference(name, definition);
        let Some(value) = state.value else {
            if !self.pass.is_short_circuited {
                self.pass.is_unresolved = true;
                if self.sources.diagnostics.is_empty() && self.symbols.entries[index].pass_number != self.pass_number {
                    let message = format!(
                        "`{}` has no value: its definition depends on itself, or on an undefined name",
                        name.text
                    );
                    self.report("unresolved", message);
                }
            }
            return 0;
        };
        if kind == DefinitionKind::Label {
            self.pass.assembly.pinned_addresses.push(value as u16);
        }
        match property {
            SymbolProperty::Value => value,
            SymbolProperty::Page => state.page.into(),
            SymbolProperty::LoadAddress => state.load_address as i32,
            SymbolProperty::Size => size,
        }
    }

    /// Records the end of `name` as a reference to `definition`, and what precedes it as one to its parent label.
    pub(super) fn record_reference(&mut self, name: NameToken, definition: GlobalSpan) {
        let Some(span) = (self.pass_number > 1).then(|| self.locate_name(name)).flatten() else { return };
        let length = (definition.end - definition.start).min(span.end - span.start);
        self.pass
            .assembly
            .references
            .push(SymbolReference { span: GlobalSpan { start: span.end - length, ..span }, definition });
        if let Some(parent) = name.text[..name.text.len() - length as usize].strip_suffix('.')
            && !parent.is_empty()
            && let Some(index) = self.find_symbol_index(parent)
        {
            let definition = self.symbols.entries[index].span;
            let end = span.start + parent.len() as u32;
            let start = end - (definition.end - definition.start).min(parent.len() as u32);
            self.pass.assembly.references.push(SymbolReference { span: GlobalSpan { start, end }, definition });
        }
    }

    fn report_missing_symbol(&mut self, name: NameToken) -> i32 {
        if self.pass.is_short_circuited {
            return 0;
        }
        self.pass.is_unresolved = true;
        if !self.is_pasmo() {
            let mut candidates = Vec::new();
            self.find_candidate(name.text, |qualified| {
                candidates.extend((!self.symbols.missing_names.contains(qualified)).then(|| qualified.to_owned()));
                None::<()>
            });
            if !candidates.is_empty() && self.symbols.tracks_uses {
                self.symbols.new_use = Some(self.pass.span);
            }
            self.remaining_steps -= (SYMBOL_COST * candidates.len()) as i64;
            self.symbols.missing_names.extend(candidates);
        }
        if self.pass_number > 1 && !self.imports.has_missing_file {
            let span = self.locate_name(name).unwrap_or(self.pass.span);
            self.report_at("unknown-name", span, format!("`{}` is not defined", name.text));
        }
        0
    }

    pub(super) fn define_temporary_label(&mut self, number: u32, name: NameToken) {
        let (address, span) = (self.program_counter(), self.locate_name(name).unwrap_or(self.pass.span));
        self.remaining_steps -= 4;
        self.pass.assembly.label_addresses.push(address as u16);
        self.pass.names.temporary_labels.push(TemporaryLabel { number, address, span });
    }

    /// Consumes a reference such as `1_b` or `1_f`. The target of a jump may leave out the underscore.
    pub(super) fn read_temporary_label(&mut self, cursor: &mut Cursor, is_jump_target: bool) -> Option<i32> {
        if !cursor.peek().is_ascii_digit() {
            return None;
        }
        let word = cursor.peek_word();
        let digits = word.strip_suffix(['b', 'B', 'f', 'F'])?;
        let number: u32 = digits.strip_suffix('_').or(is_jump_target.then_some(digits))?.parse().ok()?;
        let is_forward = word.ends_with(['f', 'F']);
        let defined = &self.pass.names.temporary_labels;
        let has_number = |label: &TemporaryLabel| label.number == number;
        let (labels, index) = if is_forward {
            let later = self.symbols.previous_temporary_labels.get(defined.len()..).unwrap_or_default();
            (later, later.iter().position(has_number))
        } else {
            (&defined[..], defined.iter().rposition(has_number))
        };
        let distance = index.map_or(labels.len(), |index| if is_forward { index } else { labels.len() - index });
        let found = index.map(|index| labels[index]);
        self.remaining_steps -= distance as i64 / 16;
        if found.is_none() && !is_forward && digits.bytes().all(|digit| matches!(digit, b'0' | b'1')) && self.is_pasmo()
        {
            return None;
        }
        self.evidence.has_extended_syntax = true;
        cursor.advance(word.len());
        let Some(label) = found else {
            self.pass.is_unresolved = true;
            let direction = if is_forward { "after" } else { "before" };
            self.report("unknown-name", format!("there is no label `{number}` {direction} this reference"));
            return Some(0);
        };
        self.pass.assembly.pinned_addresses.push(label.address as u16);
        Some(label.address)
    }

    /// Returns the span of a symbol that differs from the previous pass, if there is one.
    pub(super) fn finish_symbol_pass(&mut self) -> Option<GlobalSpan> {
        let mut changed_span = self.symbols.new_use.take();
        for entry in &mut self.symbols.entries {
            let state = (entry.pass_number == self.pass_number).then_some(entry.state);
            let affects_result = entry.kind != DefinitionKind::Variable || entry.is_read_before_definition;
            if mem::replace(&mut entry.previous_state, state) != state && affects_result {
                changed_span.get_or_insert(entry.span);
            }
        }
        self.symbols.lowercase_indices.clear();
        let labels = mem::take(&mut self.pass.names.temporary_labels);
        if labels != self.symbols.previous_temporary_labels {
            changed_span.get_or_insert(labels.first().map_or_default(|label| label.span));
        }
        self.symbols.previous_temporary_labels = labels;
        changed_span
    }

    pub(super) fn collect_symbols(&self) -> Vec<Symbol> {
        let defined = self.symbols.entries.iter().filter(|entry| entry.pass_number == self.pass_number);
        let values = defined.map(|entry| Symbol {
            name: strip_scope(&entry.name).to_owned(),
            kind: if entry.kind == DefinitionKind::Label { SymbolKind::Label } else { SymbolKind::Constant },
            value: entry.state.value.and_then(|value| value.try_into().ok()),
            span: entry.span,
        });
        let macros = self.pass.macros.definitions.iter().map(|(name, definition)| Symbol {
            name: name.clone(),
            kind: SymbolKind::Routine,
            value: None,
            span: definition.span,
        });
        let mut symbols: Vec<Symbol> = values.chain(macros).collect();
        symbols.sort_by_key(|symbol| (symbol.span, symbol.value));
        symbols
    }
}

fn strip_scope(name: &str) -> &str {
    name.rsplit(SCOPE_SEPARATOR).next().unwrap_or(name)
}

/// Formats `symbols` as a source that both assemblers can include. Of several with one name, the first is kept.
pub fn format_equates(symbols: &[Symbol]) -> String {
    let (mut text, mut names) = (String::new(), FxHashSet::default());
    for symbol in symbols {
        if let Some(value) = symbol.value.filter(|_| names.insert(&symbol.name)) {
            let _ = writeln!(text, "{}: EQU 0x{value:04X}", symbol.name);
        }
    }
    text
}
