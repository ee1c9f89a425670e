//! Reads the symbol files that assemblers and linkers write.

use std::collections::BTreeMap;

use super::{LabelTable, is_identifier};

const MAX_SYMBOL_COUNT: usize = 200_000;
const MAX_NAMESPACE_DEPTH: usize = 100;
const MAX_QUOTED_CHARACTERS: usize = 60;
/// The monitor commands that a VICE label file may also hold.
const MONITOR_COMMANDS: [&str; 6] = ["break", "bk", "watch", "trace", "delete", "command"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SymbolFileError {
    #[error(
        "line {line_number}: `{text}` does not define a symbol; write `NAME = VALUE`, `NAME EQU VALUE`, \
         `.label NAME=VALUE`, `al ADDRESS .NAME` or `ADDRESS NAME`"
    )]
    Syntax { line_number: usize, text: String },
    #[error("line {line_number}: namespaces are nested more than {MAX_NAMESPACE_DEPTH} deep")]
    TooDeep { line_number: usize },
    #[error("the file defines more than {MAX_SYMBOL_COUNT} symbols")]
    TooManySymbols,
    #[error("the file defines no address")]
    Empty,
}

/// Symbols whose value is not a 16-bit address, or whose name an expression cannot contain, are skipped.
pub fn parse_symbol_file(text: &str) -> Result<LabelTable, SymbolFileError> {
    let mut addresses = BTreeMap::new();
    let mut namespaces: Vec<&str> = Vec::new();
    for (line_number, line) in (1..).zip(text.lines()) {
        let code = line.split(';').next().and_then(|code| code.split("//").next()).unwrap_or_default().trim();
        let (code, opens_namespace) = code.strip_suffix('{').map_or((code, false), |code| (code, true));
        let words: Vec<&str> = code.split([' ', '\t', '=']).filter(|word| !word.is_empty()).collect();
        let name = match words[..] {
            ["}"] => {
                namespaces.pop();
                continue;
            }
            [] => "",
            [".namespace", name] => name,
            [command, ..] if command.starts_with('#') => continue,
            [command, ..] if MONITOR_COMMANDS.contains(&command) && parse_assignment(code, &words).is_none() => {
                continue;
            }
            _ => {
                let text = || code.chars().take(MAX_QUOTED_CHARACTERS).collect();
                let definition = parse_assignment(code, &words).or_else(|| parse_address_first(&words));
                let (name, value) = definition.ok_or_else(|| SymbolFileError::Syntax { line_number, text: text() })?;
                let name = name.trim_start_matches(['.', '@']).trim_end_matches(':');
                let scopes = namespaces.iter().copied().filter(|scope| !scope.is_empty());
                let qualified_name = scopes.chain([name]).collect::<Vec<_>>().join(".");
                if let Ok(address) = u16::try_from(value)
                    && is_identifier(&qualified_name)
                {
                    addresses.insert(qualified_name, address);
                }
                name
            }
        };
        if opens_namespace {
            // A name that is too long for a label is not repeated for each symbol in its scope.
            namespaces.push(if name.is_empty() || is_identifier(name) { name } else { "?" });
        }
        if namespaces.len() > MAX_NAMESPACE_DEPTH {
            return Err(SymbolFileError::TooDeep { line_number });
        } else if addresses.len() > MAX_SYMBOL_COUNT {
            return Err(SymbolFileError::TooManySymbols);
        }
    }
    if addresses.is_empty() { Err(SymbolFileError::Empty) } else { Ok(addresses.into()) }
}

/// Parses `NAME = VALUE`, `NAME EQU VALUE` and `.label NAME=VALUE`. `words` are those of `code`, without `=`.
fn parse_assignment<'a>(code: &str, words: &[&'a str]) -> Option<(&'a str, i64)> {
    let (name, value) = match *words {
        [name, keyword, value] if keyword.trim_start_matches('.').eq_ignore_ascii_case("equ") => (name, value),
        [".label" | ".const" | ".var", name, value] | [name, value] if code.contains('=') => (name, value),
        _ => return None,
    };
    Some((name, parse_number(value, 10)?))
}

/// Parses `al C:080d .NAME` and `8000 NAME`, whose addresses are hexadecimal. A bank or memory space is ignored.
fn parse_address_first<'a>(words: &[&'a str]) -> Option<(&'a str, i64)> {
    let (["al" | "add_label", address, name] | [address, name]) = *words else { return None };
    Some((name, parse_number(address.rsplit(':').next()?, 16)?))
}

fn parse_number(text: &str, default_radix: u32) -> Option<i64> {
    let hex_digits = ["$", "0x", "0X", "#", "&"].into_iter().find_map(|prefix| text.strip_prefix(prefix));
    match hex_digits.or_else(|| text.strip_suffix(['h', 'H'])) {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => i64::from_str_radix(text, default_radix).ok(),
    }
}
