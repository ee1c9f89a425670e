//! Recognises import directives in a text without building it.

const DIRECTIVES: [&str; 3] = ["#import", "#include", ".import"];

/// Returns the file name that `row` imports or includes. The directive may follow a label.
pub fn parse_import_name(row: &str) -> Option<&str> {
    parse_prefixed_import(row).or_else(|| parse_z80_import(row))
}

fn parse_z80_import(row: &str) -> Option<&str> {
    let code = row.split(';').next()?;
    let is_directive = |word: &&str| {
        ["include", "incbin"].iter().any(|directive| word.trim_start_matches('.').eq_ignore_ascii_case(directive))
    };
    let directive =
        code.split_whitespace().take(2).take_while(|word| !word.starts_with(['#', '/'])).find(is_directive)?;
    let operands = code[code.substr_range(directive)?.end..].trim_start();
    match operands.strip_prefix(['"', '\'', '<']) {
        Some(quoted) => quoted.split(['"', '\'', '>']).next(),
        None => operands.split([' ', '\t', ',']).next().filter(|name| name.contains('.')),
    }
}

fn parse_prefixed_import(row: &str) -> Option<&str> {
    let (start, directive) = DIRECTIVES.iter().find_map(|directive| Some((row.find(directive)?, *directive)))?;
    let operands = &row[start + directive.len()..];
    let name = match operands.split('"').nth(1) {
        _ if row[..start].contains("//") => return None,
        Some(quoted) => quoted,
        None if directive == "#include" => operands.trim().trim_matches(['\'', '<', '>']),
        None => return None,
    };
    (!name.is_empty()).then_some(name)
}
