//! The content of the hover tooltip: the expression to evaluate, and reference help.

use super::{AnalyzedFile, TokenClass, reference};
use crate::asm;
use crate::audio::{SoundDescription, StatementSite};
use crate::basic::structured::LexemeKind;
use crate::basic::{ExprKind, TokenKind};
use crate::common::Span;
use crate::project::Program;

/// A smaller number is treated as an address only after an instruction or a keyword that takes one.
const MIN_UNAMBIGUOUS_ADDRESS: u16 = 16_001;

/// Returns the span of the innermost expression at `offset` that is not a literal. An operator selects its operation.
pub fn find_expression(file: AnalyzedFile, offset: usize) -> Option<Span> {
    file.up_to_date_program()?;
    let Some((main, offset)) = file.find_expanded_offset(offset) else {
        let (span, class) = file.analysis.find_token_at(offset)?;
        return (*class == TokenClass::Identifier).then(|| span.clone());
    };
    let listing = main.expanded();
    if let Some(word) = listing.structure.as_ref().and_then(|structure| structure.find_word(offset))
        && word.kind == LexemeKind::Constant
    {
        return Some(main.resolve_span(word.span.clone()).span);
    }
    let (line, number) = listing.locate_text(offset)?;
    let mut innermost = None;
    line.statements.get(number - 1)?.walk(&mut |expr| {
        let span = listing.span(&expr.range);
        let is_literal = matches!(expr.kind, ExprKind::Number(_) | ExprKind::String(_) | ExprKind::Range(..));
        if span.contains(&offset) && !is_literal {
            innermost = Some(span);
        }
    });
    Some(main.resolve_span(innermost?).span)
}

/// Returns the title and the help text of the keyword, instruction, directive or system address at `offset`.
pub fn find_help(file: AnalyzedFile, offset: usize) -> Option<(String, &'static str)> {
    let program = file.up_to_date_program()?;
    let (span, class) = file.analysis.find_token_at(offset)?;
    if let Some(word) = file.find_structured_word(offset)
        && word.kind != LexemeKind::Number
    {
        return match word.kind {
            LexemeKind::Keyword(keyword) => Some((keyword.usage.to_owned(), keyword.help)),
            LexemeKind::Constant => describe_constant(program, &word.key),
            _ => None,
        };
    }
    if let Some(TokenKind::Keyword(keyword)) = file
        .find_expanded_offset(offset)
        .and_then(|(listing, offset)| listing.expanded().find_token(offset))
        .map(|token| token.kind)
    {
        return Some((keyword.usage.to_owned(), keyword.help));
    }
    let word = &file.text[span.clone()];
    let address = match class {
        TokenClass::Keyword => {
            return Some((word.to_owned(), reference::find_instruction_help(program.model().spec().cpu, word)?));
        }
        TokenClass::Directive => {
            let is_word = |name: &str| name.trim_start_matches('.').eq_ignore_ascii_case(word.trim_start_matches('.'));
            let directives = asm::list_directives(file.find_assembly_unit()?.assembly.instruction_set);
            let (_, help) = directives.into_iter().find(|(name, _)| is_word(name))?;
            return Some((word.to_owned(), help));
        }
        TokenClass::Number => reference::parse_address(word)
            .or_else(|| asm::z80::parse_number(word).filter(|_| file.find_assembly_unit().is_some())?.try_into().ok())
            .filter(|&number| number >= MIN_UNAMBIGUOUS_ADDRESS || is_address_operand(file, span.start))?,
        _ => program.debug_info().find_symbol_address(word)?,
    };
    let Some(entry) = reference::find_address_entry(program.model().family(), address) else {
        let is_symbol = *class != TokenClass::Number && file.find_assembly_unit().is_some();
        return is_symbol.then(|| (format!("{word}  {address}  ${address:04X}"), "A symbol of this program."));
    };
    let suffix = if address > entry.address { format!("+{}", address - entry.address) } else { String::new() };
    Some((format!("{}{suffix}  {address}  ${address:04X}", entry.name), entry.help))
}

/// Describes the sound that the statement at `offset` makes, or the sound register that it sets.
pub fn find_sound(file: AnalyzedFile, offset: usize) -> Option<SoundDescription> {
    let (main, offset) = file.find_expanded_offset(offset)?;
    main.model.spec().sound.describe_statement(&StatementSite::new(main.expanded(), offset)?)
}

/// Gives the definition of the constant `name`, with the help for its value if that is a system address.
fn describe_constant(program: &Program, name: &str) -> Option<(String, &'static str)> {
    let main = program.listing()?;
    let constant = main.expanded().structure.as_ref()?.symbols.find_constant(name)?;
    let value = &main.expanded_text(program.text())[constant.value_span.clone()];
    let address = reference::parse_address(value).filter(|&address| address >= MIN_UNAMBIGUOUS_ADDRESS);
    let entry = address.and_then(|address| reference::find_address_entry(program.model().family(), address));
    Some((format!("CONST {}={value}", constant.name), entry.map_or("A constant.", |entry| entry.help)))
}

fn is_address_operand(file: AnalyzedFile, offset: usize) -> bool {
    let prefix = file.find_line_prefix(offset).trim_end_matches([' ', '(']).to_lowercase();
    if file.find_assembly_unit().is_some() {
        prefix
            .rsplit([' ', '\t', ':', ';', '{'])
            .next()
            .and_then(|mnemonic| reference::find_instruction_help(file.program.model().spec().cpu, mnemonic))
            .is_some()
    } else {
        ["poke", "peek", "wait", "usr", "sys"].iter().any(|keyword| prefix.ends_with(keyword))
    }
}
