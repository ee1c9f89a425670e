//! What the editor adds to the keys that are typed: line numbers, indentation and closing brackets.

use super::{AnalyzedFile, TokenClass};

const BRACKET_PAIRS: [(char, char); 3] = [('(', ')'), ('[', ']'), ('{', '}')];
/// A bracket's partner is searched for within this many bytes.
const MAX_BRACKET_DISTANCE: usize = 10_000;
const DEFAULT_NUMBER_STEP: u32 = 10;
/// The first words of the rows that open a block of structured source. An IF does if its row ends in THEN.
const BLOCK_KEYWORDS: [&str; 6] = ["do", "while", "sub", "for", "else", "elseif"];

fn is_code(file: AnalyzedFile, offset: usize) -> bool {
    !matches!(
        file.analysis.find_token_at(offset),
        Some((span, TokenClass::String | TokenClass::Escape | TokenClass::Comment)) if span.contains(&offset)
    )
}

/// Returns the offsets of the bracket just after or else before `caret`, and of its partner.
pub fn find_bracket_pair(file: AnalyzedFile, caret: usize) -> Option<[usize; 2]> {
    [Some(caret), caret.checked_sub(1)].into_iter().flatten().find_map(|offset| {
        let bracket = file.text.get(offset..)?.chars().next().filter(|_| is_code(file, offset))?;
        let &(open, close) = BRACKET_PAIRS.iter().find(|pair| pair.0 == bracket || pair.1 == bracket)?;
        let mut depth = 0;
        let is_partner = |&(position, character): &(usize, char)| {
            if (character == open || character == close) && is_code(file, position) {
                depth += if character == bracket { 1 } else { -1 };
            }
            depth == 0
        };
        let (partner, _) = if bracket == open {
            let later = file.text[offset..].char_indices().map(|(index, character)| (offset + index, character));
            later.take(MAX_BRACKET_DISTANCE).find(is_partner)
        } else {
            file.text[..=offset].char_indices().rev().take(MAX_BRACKET_DISTANCE).find(is_partner)
        }?;
        Some([offset, partner])
    })
}

/// Returns the character that closes `typed`, if that is a bracket that is typed at `caret` with nothing to enclose.
pub fn find_closing_bracket(file: AnalyzedFile, caret: usize, typed: char) -> Option<char> {
    let is_in_string = !file.find_line_prefix(caret).matches('"').count().is_multiple_of(2);
    let ends_operand =
        file.text[caret..].chars().next().is_none_or(|next| next.is_whitespace() || ")]:;,".contains(next));
    let is_in_comment = caret > 0 && matches!(file.analysis.find_token_at(caret - 1), Some((_, TokenClass::Comment)));
    (typed == '(' && ends_operand && !is_in_string && !is_in_comment).then_some(')')
}

/// Whether the row that ends at `caret` opens a block, so that the next is indented further.
pub fn opens_block(file: AnalyzedFile, caret: usize) -> bool {
    let row = file.find_line_prefix(caret).trim().to_ascii_lowercase();
    if file.find_assembly_unit().is_some() {
        return row.ends_with('{');
    }
    let words: Vec<&str> = row.split(|character: char| !character.is_alphanumeric() && character != '_').collect();
    let closes_loop = words.iter().any(|word| matches!(*word, "next" | "loop" | "wend"));
    file.program.structured().is_some()
        && (BLOCK_KEYWORDS.contains(&words[0]) && !closes_loop || words[0] == "if" && row.ends_with(" then"))
}

fn parse_row_number(row: &str) -> Option<u32> {
    let row = row.trim_start();
    row[..row.find(|character: char| !character.is_ascii_digit()).unwrap_or(row.len())].parse().ok()
}

/// Returns the number for a new line in the empty row at `offset`. It continues the step of the two lines above, and
/// stays below the next. Returns `None` unless the row above is a whole numbered line, and a number is free.
pub fn suggest_line_number(file: AnalyzedFile, offset: usize) -> Option<u32> {
    let listing =
        file.program.listing().filter(|listing| listing.structure.is_none() && file.find_assembly_unit().is_none())?;
    let (above, below) = (file.text[..offset].strip_suffix('\n')?, &file.text[offset..]);
    let previous_row = above.rsplit('\n').next()?.trim_end();
    let is_unfinished = previous_row.ends_with([':', ',', '\\']) || previous_row.to_ascii_lowercase().ends_with("then");
    if is_unfinished || !below.is_empty() && !below.starts_with('\n') {
        return None;
    }
    let previous = parse_row_number(previous_row)?;
    let step = match above.rsplit('\n').filter_map(parse_row_number).nth(1) {
        Some(earlier) => previous.saturating_sub(earlier).clamp(1, DEFAULT_NUMBER_STEP),
        None if previous < DEFAULT_NUMBER_STEP => 1,
        None => DEFAULT_NUMBER_STEP,
    };
    let limit =
        below.lines().find_map(parse_row_number).unwrap_or(listing.dialect().program_format().max_line_number + 1);
    let gap = limit.checked_sub(previous)?;
    (gap > 1).then(|| previous + if step < gap { step } else { gap / 2 })
}
