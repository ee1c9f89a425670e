//! Finds the definition of the symbol at an offset, and the references to it, in all files of a program.

use super::{AnalyzedFile, text_search};
use crate::asm::GlobalSpan;
use crate::basic::structured::LexemeKind;
use crate::basic::{Label, Listing, TokenKind, VariableAccess, refactor};
use crate::common::{FileSpan, Span};
use crate::project::AssemblyUnit;

/// One occurrence of a variable or label.
pub struct SymbolReference {
    pub file: usize,
    pub span: Span,
    /// Whether this occurrence assigns or defines the symbol.
    pub is_write: bool,
}

/// Returns the key by which the interpreter identifies the BASIC variable at `offset`.
pub fn find_variable_key(file: AnalyzedFile, offset: usize) -> Option<String> {
    let (listing, offset) = file.find_expanded_offset(offset)?;
    refactor::find_variable(listing.expanded(), offset)
}

/// Returns the name that debugger commands use for the variable or label at `offset`.
pub fn find_symbol_name(file: AnalyzedFile, offset: usize) -> Option<String> {
    if file.find_assembly_unit().is_some() {
        Some(file.text[text_search::find_word_at(file.text, offset)].to_owned())
    } else if let Some(word) = file.find_structured_word(offset) {
        (word.kind == LexemeKind::Variable).then(|| word.key.clone())
    } else {
        find_variable_key(file, offset)
    }
}

/// Returns the label that is defined or used at `offset` of the expanded text.
fn find_label(listing: &Listing, offset: usize) -> Option<&Label> {
    let has_offset = |span: &Span| (span.start..=span.end).contains(&offset);
    listing.expanded().labels.iter().find(|label| label.uses.iter().chain([&label.span]).any(has_offset))
}

/// Finds the target of the line number, the definition of the label, the first write of the variable, or the start of
/// the imported file at `offset`.
pub fn find_definition(file: AnalyzedFile, offset: usize) -> Option<FileSpan> {
    file.up_to_date_program()?;
    if let Some(imported_file) = find_named_file(file, offset) {
        return Some(FileSpan { file: imported_file, span: 0..0 });
    }
    if let Some((unit, definition)) = find_assembly_definition(file, offset) {
        return Some(unit.resolve_span(definition));
    }
    let (main, expanded_offset) = file.find_expanded_offset(offset)?;
    let listing = main.expanded();
    if let Some(TokenKind::Number(number)) = listing.find_token(expanded_offset).map(|token| token.kind)
        && listing.structure.is_none()
    {
        let line = &listing.lines[listing.find_jump_target(number as u16)?];
        return Some(main.resolve_span(line.number_span.clone().unwrap_or(line.span.clone())));
    }
    let definition = find_references(file, offset).into_iter().find(|reference| reference.is_write)?;
    Some(FileSpan { file: definition.file, span: definition.span })
}

/// Finds the assembly symbol at `offset`, which in a listing is an `@name`.
fn find_assembly_definition(file: AnalyzedFile<'_>, offset: usize) -> Option<(AssemblyUnit<'_>, GlobalSpan)> {
    let program = file.up_to_date_program()?;
    if let Some(unit) = file.find_assembly_unit() {
        return Some((unit, unit.assembly.find_definition(file.file - unit.first_file, offset)?));
    }
    let (listing, offset) = file.find_expanded_offset(offset)?;
    let (name, _) =
        listing.expanded().external_uses.iter().find(|(_, span)| (span.start..=span.end).contains(&offset))?;
    program.find_external_symbol(name).map(|(unit, symbol)| (unit, symbol.span))
}

/// Returns the file that the import directive on the row of `offset` names.
fn find_named_file(file: AnalyzedFile, offset: usize) -> Option<usize> {
    let prefix = file.find_line_prefix(offset);
    let name = crate::project::parse_import_name(file.text[offset - prefix.len()..].lines().next()?)?;
    let components: Vec<&str> = name.split(['/', '\\']).filter(|&component| component != "..").collect();
    let mut candidates = file.program.find_files_by_name(&components.join("/"));
    let directory = file.program.source_file(file.file).0.parent()?;
    candidates.sort_by_key(|&candidate| file.program.source_file(candidate).0 != directory.join(name));
    // A directive can also contain a symbol, as in `.import binary "a.bin", OFFSET`.
    candidates.first().copied().filter(|_| prefix.matches('"').count() < 2)
}

/// Lists the occurrences of the variable or label at `offset`, sorted by file and offset.
pub fn find_references(file: AnalyzedFile, offset: usize) -> Vec<SymbolReference> {
    let mut references = Vec::new();
    let mut add_reference =
        |FileSpan { file, span }, is_write| references.push(SymbolReference { file, span, is_write });
    if let Some((unit, definition)) = find_assembly_definition(file, offset) {
        for occurrence in [definition].into_iter().chain(unit.assembly.find_references(definition)) {
            add_reference(unit.resolve_span(occurrence), occurrence == definition);
        }
        let is_symbol = |name: &str| {
            let found = file.program.find_external_symbol(name);
            found.is_some_and(|(owner, symbol)| (owner.first_file, symbol.span) == (unit.first_file, definition))
        };
        if let Some(listing) = file.program.listing() {
            for (_, span) in listing.expanded().external_uses.iter().filter(|(name, _)| is_symbol(name)) {
                add_reference(listing.resolve_span(span.clone()), false);
            }
        }
    } else if let Some((listing, expanded_offset)) = file.find_expanded_offset(offset) {
        if let Some(label) = find_label(listing, expanded_offset) {
            for span in label.uses.iter().chain([&label.span]) {
                add_reference(listing.resolve_span(span.clone()), *span == label.span);
            }
        } else if let Some(structure) = &listing.expanded().structure
            && let Some(word) = structure.find_word(expanded_offset)
            && word.kind != LexemeKind::Variable
        {
            let constant = structure.symbols.find_constant(&word.key).map(|constant| &constant.name_span);
            for (index, occurrence) in structure.find_occurrences(expanded_offset).enumerate() {
                let is_definition = constant.map_or(index == 0, |span| *span == occurrence.span);
                add_reference(listing.resolve_span(occurrence.span.clone()), is_definition);
            }
        } else if let Some(key) = find_variable_key(file, offset) {
            for (span, access) in refactor::find_references(listing.expanded(), &key) {
                add_reference(listing.resolve_span(span), access == VariableAccess::Write);
            }
        }
    }
    references.sort_by_key(|reference| (reference.file, reference.span.start));
    references.dedup_by_key(|reference| (reference.file, reference.span.clone()));
    references
}
