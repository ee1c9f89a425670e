//! Completion of keywords, variables, labels and directives.

use std::cmp::Reverse;

use super::{AnalyzedFile, TokenClass, text_search};
use crate::asm::{self, Assembly, SymbolKind};
use crate::basic::structured::LexemeKind;
use crate::basic::{self, KeywordClass, Listing, TokenKind};
use crate::common::Span;
use crate::cpu::InstructionSet;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompletionItem {
    pub text: String,
    pub detail: String,
}

/// Returns the span of the partial word that ends at `offset`, and the words that can replace it.
pub fn list_completions(file: AnalyzedFile, offset: usize) -> (Span, Vec<CompletionItem>) {
    let token = file.analysis.find_token_at(offset.saturating_sub(1));
    // BASIC needs no spaces, so only the tokeniser can find the last word of `ifathenpri`.
    let token_start = token.map_or(0, |(span, _)| span.start.min(offset));
    let start = text_search::find_word_at(file.text, offset).start.max(token_start);
    let start = start + usize::from(file.text[start..offset].starts_with('@'));
    let typed = &file.text[start..offset];
    let normalize = |word: &str| word.to_ascii_lowercase().replace(' ', "");
    let prefix = normalize(typed);
    let is_completion = |word: &str| normalize(word).strip_prefix(&prefix).is_some_and(|rest| !rest.is_empty());
    let line_prefix = file.find_line_prefix(start);
    let follows_call = line_prefix.trim_end().to_ascii_lowercase().rsplit([' ', ':', '\t']).next() == Some("call");
    let assembly = file.find_assembly_unit().map(|unit| unit.assembly);
    let mut items = match (token, file.program.listing().filter(|_| assembly.is_none()), assembly) {
        (_, Some(listing), _) if line_prefix.matches('"').count().is_multiple_of(2) && line_prefix.ends_with('@') => {
            list_label_completions(listing.expanded())
        }
        (Some((_, TokenClass::Label)), Some(listing), _) if follows_call => list_label_completions(listing.expanded()),
        (Some((_, TokenClass::String | TokenClass::Escape | TokenClass::Comment | TokenClass::Number)), ..) => {
            Vec::new()
        }
        (_, Some(listing), _) => {
            list_basic_completions(listing.expanded_text(file.program.text()), listing.expanded(), typed)
        }
        (_, _, Some(assembly)) => list_assembly_completions(assembly, file.find_line_prefix(start), &is_completion),
        _ => Vec::new(),
    };
    // A complete mnemonic, register or directive must not be replaced when Enter ends its line: `ret` is not `reti`.
    if assembly.is_some_and(|assembly| assembly.instruction_set == InstructionSet::Z80)
        && asm::z80::is_reserved_word(typed)
    {
        items.clear();
    }
    items.retain(|item| is_completion(&item.text));
    (start..offset, items)
}

fn list_label_completions(listing: &Listing) -> Vec<CompletionItem> {
    let create_item = |label: &basic::Label| {
        let word = listing.structure.as_ref().and_then(|structure| structure.find_word(label.span.start));
        let is_subroutine = word.is_some_and(|word| word.kind == LexemeKind::Subroutine);
        CompletionItem { text: label.name.clone(), detail: if is_subroutine { "SUB" } else { "label" }.to_owned() }
    };
    let mut external_labels: Vec<_> = listing.external_labels.iter().collect();
    external_labels.sort_unstable();
    let create_external_item =
        |(name, address): (&str, u16)| CompletionItem { text: name.to_owned(), detail: format!("${address:04X}") };
    listing.labels.iter().map(create_item).chain(external_labels.into_iter().map(create_external_item)).collect()
}

fn list_basic_completions(text: &str, listing: &Listing, typed: &str) -> Vec<CompletionItem> {
    let conventions = listing.dialect().conventions();
    let keyword = |keyword: &basic::Keyword| {
        let has_operands = keyword.class == KeywordClass::Clause || keyword.usage != keyword.name;
        let is_lower_case = conventions.has_lower_case_keywords && !typed.contains(char::is_uppercase);
        let mut text = if is_lower_case { keyword.name.to_lowercase() } else { keyword.name.to_owned() };
        if (conventions.ignores_spaces || listing.structure.is_some() && !text.ends_with(['(', '#'])) && has_operands {
            text.push(' ');
        }
        CompletionItem { text, detail: keyword.help.to_owned() }
    };
    let names = listing.lines.iter().flat_map(|line| &line.tokens).filter(|token| token.kind == TokenKind::Name);
    let mut names: Vec<&str> = names.map(|token| &text[listing.span(&token.range)]).collect();
    names.sort_unstable();
    names.dedup();
    let variables =
        names.into_iter().map(|name| CompletionItem { text: name.to_owned(), detail: "variable".to_owned() });
    let mut constants: Vec<_> = listing.structure.iter().flat_map(|structure| structure.symbols.constants()).collect();
    constants.sort_by_key(|constant| &constant.name);
    let constants = constants.into_iter().map(|constant| CompletionItem {
        text: constant.name.clone(),
        detail: format!("constant: {}", &text[constant.value_span.clone()]),
    });
    // In a structured source a label is typed with its `@`, and a SUB after CALL.
    let labels = if listing.structure.is_some() { Vec::new() } else { list_label_completions(listing) };
    // Sort by frequency in the program, then by length, which puts PRINT before PRINT#.
    let mut uses = [0_usize; 256];
    for token in listing.lines.iter().flat_map(|line| &line.tokens) {
        if let TokenKind::Keyword(keyword) = token.kind {
            uses[usize::from(keyword.token)] += 1;
        }
    }
    let mut keywords: Vec<&basic::Keyword> = listing.dialect().keywords().iter().collect();
    if listing.structure.is_some() {
        let is_new = |keyword: &&basic::Keyword| listing.dialect().find_keyword(keyword.name).is_none();
        keywords.extend(basic::structured::list_keywords().iter().filter(is_new));
    }
    keywords.sort_by_key(|keyword| (Reverse(uses[usize::from(keyword.token)]), keyword.name.len()));
    variables.chain(constants).chain(labels).chain(keywords.into_iter().map(keyword)).collect()
}

/// There can be thousands of symbols, so only those that match `is_completion` are formatted.
fn list_assembly_completions(
    assembly: &Assembly,
    line_prefix: &str,
    is_completion: &impl Fn(&str) -> bool,
) -> Vec<CompletionItem> {
    let word = |text: &str, note: &str| CompletionItem { text: text.to_owned(), detail: note.to_owned() };
    let begins_statement =
        |line_prefix: &str| line_prefix.trim_end().chars().last().is_none_or(|last| ":;{".contains(last));
    let instruction_set = assembly.instruction_set;
    let directives = asm::list_directives(instruction_set).into_iter().map(|(name, help)| word(name, help));
    let is_z80 = instruction_set == InstructionSet::Z80;
    if is_z80 && !line_prefix.contains([' ', '\t', ':']) {
        // A name in the first column is a new label.
        return Vec::new();
    } else if line_prefix.strip_suffix('.').is_some_and(begins_statement) {
        return directives.collect();
    }
    let follows_label = is_z80 && !line_prefix.trim_end().contains([' ', '\t']);
    let is_statement_start = follows_label || begins_statement(line_prefix);
    let symbols = assembly.symbols.iter().filter(|symbol| !is_statement_start || symbol.kind == SymbolKind::Routine);
    let symbols = symbols.filter_map(|symbol| {
        let name = symbol.name.rsplit('.').next().filter(|name| is_completion(name))?;
        Some(word(name, &symbol.value.map(|value| format!("${value:04X}")).unwrap_or_default()))
    });
    let mut items: Vec<CompletionItem> = symbols.collect();
    if is_statement_start {
        items.extend(asm::list_mnemonics(instruction_set).into_iter().map(|mnemonic| word(mnemonic, "instruction")));
        items.extend(directives.filter(|_| is_z80));
    }
    items.sort_by(|one, other| one.text.cmp(&other.text));
    items.dedup_by(|one, other| one.text == other.text);
    items
}
