//! Syntax highlighting for assembly, from a syntect grammar. BASIC uses the tokeniser instead, because the meaning of
//! `fori=1to9` or `border1` depends on the rest of the program.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

use syntect::easy::ScopeRangeIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxDefinition, SyntaxSet, SyntaxSetBuilder};

use super::TokenClass;
use crate::asm;
use crate::common::Span;
use crate::cpu::InstructionSet;

const MAX_CACHED_LINE_COUNT: usize = 100_000;
/// The rest of a longer line is not highlighted. Such lines are generated tables.
const MAX_LINE_LENGTH: usize = 4096;

type Tokens = Vec<(Span, TokenClass)>;

static GRAMMARS: [LazyLock<SyntaxSet>; 2] = [
    LazyLock::new(|| {
        load_grammar(include_str!("../../assets/window/kickassembler.sublime-syntax"), InstructionSet::Mos6502)
    }),
    LazyLock::new(|| load_grammar(include_str!("../../assets/window/z80.sublime-syntax"), InstructionSet::Z80)),
];

fn load_grammar(source: &str, instruction_set: InstructionSet) -> SyntaxSet {
    let directives = asm::list_directives(instruction_set).into_iter().map(|(name, _)| name.trim_start_matches('.'));
    let source = source
        .replace("MNEMONICS", &asm::list_mnemonics(instruction_set).join("|"))
        .replace("DIRECTIVES", &directives.collect::<Vec<_>>().join("|"));
    let mut builder = SyntaxSetBuilder::new();
    builder.add(SyntaxDefinition::load_from_str(&source, false, None).expect("the grammar is built in and tested"));
    builder.build()
}

/// The tokens of each distinct line, so that an edit parses only the changed lines.
static LINE_CACHES: LazyLock<[Mutex<HashMap<String, Tokens>>; 2]> = LazyLock::new(Default::default);

pub fn highlight_assembly(text: &str, instruction_set: InstructionSet) -> Tokens {
    let mut cache = LINE_CACHES[instruction_set as usize].lock().unwrap_or_else(PoisonError::into_inner);
    if cache.len() > MAX_CACHED_LINE_COUNT {
        cache.clear();
    }
    let (mut tokens, mut start) = (Tokens::new(), 0);
    while start < text.len() {
        let line = text[start..].split('\n').next().unwrap_or_default();
        if !cache.contains_key(line) {
            cache.insert(line.to_owned(), highlight_line(line, &GRAMMARS[instruction_set as usize]));
        }
        tokens.extend(cache[line].iter().map(|(span, token)| (start + span.start..start + span.end, *token)));
        start += line.len() + 1;
        if let Some((span, TokenClass::Comment)) = tokens.last_mut().filter(|(span, _)| span.end + 1 == start)
            && let Some(inside) = text[span.start..].strip_prefix("/*")
        {
            span.end = inside.find("*/").map_or(text.len(), |end| span.start + end + 4);
            start = span.end + usize::from(span.end + 1 == start);
        }
    }
    tokens
}

fn highlight_line(line: &str, grammar: &SyntaxSet) -> Tokens {
    let line = &line[..line.floor_char_boundary(MAX_LINE_LENGTH)];
    let changes = ParseState::new(&grammar.syntaxes()[0]).parse_line(line, grammar).unwrap_or_default();
    let mut stack = ScopeStack::new();
    let token = |(span, change): (Span, _)| {
        stack.apply(change).ok()?;
        if span.is_empty() {
            return None;
        }
        let scope = *stack.as_slice().last()?;
        Some((span, TokenClass::ALL.into_iter().find(|token| token.scope().is_prefix_of(scope))?))
    };
    ScopeRangeIterator::new(&changes, line).filter_map(token).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn block_comments_span_lines() {
        let text = "loop: lda #$20 /* one\nsta two */ rts /* three */\n.byte stage";
        let tokens: Vec<_> = highlight_assembly(text, InstructionSet::Mos6502)
            .into_iter()
            .map(|(span, token)| (&text[span], token))
            .collect();
        let expected = [
            ("loop:", TokenClass::Label),
            ("lda", TokenClass::Keyword),
            ("#", TokenClass::Punctuation),
            ("$20", TokenClass::Number),
            ("/* one\nsta two */", TokenClass::Comment),
            ("rts", TokenClass::Keyword),
            ("/* three */", TokenClass::Comment),
            (".byte", TokenClass::Directive),
            ("stage", TokenClass::Identifier),
        ];
        assert_eq!(tokens, expected);
    }
}
