//! The symbols that each file of a program defines.

use std::collections::BTreeSet;

use crate::asm::SymbolKind;
use crate::basic::{ExprKind, Listing};
use crate::common::{FileSpan, Span};
use crate::project::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlineKind {
    Label,
    Constant,
    /// A macro or a function of assembly, or a BASIC line that GOSUB calls.
    Routine,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutlineSymbol {
    pub name: String,
    pub kind: OutlineKind,
    /// The address or the line number, if there is one.
    pub value: String,
    pub span: Span,
}

/// Returns each symbol with its file index. Those of one file are sorted by offset.
pub(super) fn list_symbols(program: &Program) -> Vec<(usize, OutlineSymbol)> {
    let mut symbols: Vec<_> = program.iter_assembly_units().flat_map(list_assembly_symbols).collect();
    symbols.extend(program.listing().map_or_default(list_basic_symbols));
    symbols.sort_by_key(|(file, symbol)| (*file, symbol.span.start));
    // A macro or a loop defines its labels once for each expansion.
    symbols.dedup_by_key(|(file, symbol)| (*file, symbol.span.start));
    symbols
}

fn list_assembly_symbols(unit: crate::project::AssemblyUnit) -> Vec<(usize, OutlineSymbol)> {
    let convert = |symbol: &crate::asm::Symbol| {
        let FileSpan { file, span } = unit.resolve_span(symbol.span);
        let kind = match symbol.kind {
            SymbolKind::Label => OutlineKind::Label,
            SymbolKind::Address | SymbolKind::Constant => OutlineKind::Constant,
            SymbolKind::Routine => OutlineKind::Routine,
        };
        let value = symbol.value.map_or_default(|value| format!("${value:04X}"));
        (file, OutlineSymbol { name: symbol.name.clone(), kind, value, span })
    };
    unit.assembly.symbols.iter().map(convert).collect()
}

/// Lists the labels, and the targets of GOSUB that have none.
fn list_basic_symbols(main: &Listing) -> Vec<(usize, OutlineSymbol)> {
    let listing = main.expanded();
    let mut called_numbers = BTreeSet::new();
    for (_, _, statement) in listing.statements() {
        if statement.keyword.replace(' ', "") == "GOSUB"
            && let [(target, _)] = statement.list_operands()[..]
            && let ExprKind::Number(number) = target.kind
        {
            called_numbers.extend(listing.find_jump_target(number as u16).map(|index| listing.lines[index].number));
        }
    }
    let create_symbol = |name: String, kind, value: String, span: Span| {
        let FileSpan { file, span } = main.resolve_span(span);
        (file, OutlineSymbol { name, kind, value, span })
    };
    let mut symbols = Vec::new();
    for label in &listing.labels {
        let kind = if called_numbers.remove(&label.number) { OutlineKind::Routine } else { OutlineKind::Label };
        let number = if listing.structure.is_some() { String::new() } else { label.number.to_string() };
        symbols.push(create_symbol(label.name.clone(), kind, number, label.span.clone()));
    }
    for constant in listing.structure.iter().flat_map(|structure| structure.symbols.constants()) {
        symbols.push(create_symbol(
            constant.name.clone(),
            OutlineKind::Constant,
            String::new(),
            constant.name_span.clone(),
        ));
    }
    for line in listing.lines.iter().filter(|line| called_numbers.contains(&line.number)) {
        let span = line.number_span.clone().unwrap_or(line.span.start..line.span.start);
        symbols.push(create_symbol(format!("Subroutine {}", line.number), OutlineKind::Routine, String::new(), span));
    }
    symbols
}
