//! Converts tokenised statements to structured source, in which words are separated by spaces.

use crate::basic::{KeywordClass, Listing, Token, TokenKind};

/// Formats the tokenised statements `bytes` in the style of `listing`, with the spaces that structured source needs.
/// `find_name` may give another name for a variable key.
pub fn format_with_names<'n>(listing: &Listing, bytes: &[u8], find_name: impl Fn(&str) -> Option<&'n str>) -> String {
    let dialect = listing.dialect();
    let (tokens, words) = (dialect.scan(bytes, 0..bytes.len()), dialect.detokenize_words(bytes, &listing.style));
    let mut text = String::new();
    let mut remaining_words = &words[..];
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.kind != TokenKind::ParameterSlot) {
        remaining_words =
            &remaining_words[remaining_words.partition_point(|word| word.range.start < token.range.start)..];
        let own_words = remaining_words.iter().take_while(|word| word.range.end <= token.range.end);
        let listed: String = own_words.map(|word| &*word.text).collect();
        if index > 0 && needs_space(&tokens[index - 1], token) {
            text.push(' ');
        }
        match token.kind {
            TokenKind::Name => {
                let name = listed.replace(' ', "");
                let is_element = tokens.get(index + 1).is_some_and(|next| next.lexeme() == "(");
                text += &match index > 0 && tokens[index - 1].lexeme().ends_with("FN") {
                    true => dialect.to_variable_key(&name, false),
                    false => find_name(&dialect.variable_key(&name.to_ascii_lowercase(), is_element))
                        .map_or(name, |name| name.trim_end_matches("()").to_owned()),
                };
            }
            TokenKind::Number(_) if listed.trim_start().starts_with(|first: char| !first.is_alphabetic()) => {
                text += &listed.replace(' ', "")
            }
            _ => text += listed.trim_start(),
        }
        if token.kind == TokenKind::String && (token.range.len() == 1 || bytes[token.range.end - 1] != b'"') {
            text.push('"');
        }
    }
    text
}

fn needs_space(previous: &Token, token: &Token) -> bool {
    let find_class = |token: &Token| match token.kind {
        TokenKind::Keyword(keyword) if keyword.name.starts_with(char::is_alphabetic) => Some(keyword.class),
        _ => None,
    };
    let is_value = |token: &Token| !matches!(token.kind, TokenKind::Symbol(_) | TokenKind::Keyword(_));
    match (find_class(previous), find_class(token)) {
        _ if previous.lexeme() == ":" => true,
        _ if previous.lexeme().ends_with(['(', '#']) || matches!(token.lexeme(), ":" | ")" | "," | ";") => false,
        (Some(KeywordClass::Function), next) => next.is_some() || is_value(token),
        (Some(_), _) => true,
        (None, Some(_)) => is_value(previous) || previous.lexeme() == ")" || token.lexeme() == "THEN",
        (None, None) => {
            is_value(previous)
                && is_value(token)
                && previous.kind != TokenKind::String
                && token.kind != TokenKind::String
        }
    }
}
