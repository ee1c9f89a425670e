//! Sinclair BASIC's statements, as the ROM's syntax check accepts them ($1A48).

use super::SinclairBasic::{self, Basic128, Plus3, Timex};
use super::{is_colour, is_timex};
use crate::basic::parser::BasicParser;
use crate::basic::{Expr, ExprKind, IoItem, Keyword, KeywordClass, StatementKind, TokenKind};

pub fn parse_statement(parser: &mut BasicParser, dialect: SinclairBasic) -> StatementKind {
    let keyword = match parser.peek_kind() {
        Some(TokenKind::Keyword(keyword)) if keyword.class == KeywordClass::Command => keyword,
        Some(TokenKind::Name) => {
            let start = parser.next_offset();
            parser.report_error("a statement must begin with a command, such as LET");
            parser.skip_rest();
            return StatementKind::Command(vec![parser.finish_expr(start, ExprKind::Missing)]);
        }
        _ => {
            parser.report_error("a statement must begin with a command");
            return StatementKind::Command(Vec::new());
        }
    };
    let offset = parser.next_offset()..parser.next_offset() + 1;
    parser.advance();
    // RESET shares its code with the copyright sign, and takes only a stream or `*`.
    if keyword.name == "RESET" && !parser.is_at_end() && !matches!(parser.peek_lexeme(), "#" | "*") {
        parser.report_error_at("syntax", offset, "a statement must begin with a command");
        parser.skip_rest();
    } else if is_timex(keyword) && dialect != Timex {
        report_timex_keyword(parser, keyword);
        parser.skip_rest();
    } else if matches!(keyword.name, "PLAY" | "SPECTRUM") && !matches!(dialect, Basic128 | Plus3) {
        parser.report_error_at(
            "needs-128k",
            offset,
            format!("{} needs 128 BASIC: choose the machine spectrum128", keyword.name),
        );
    }
    match keyword.name {
        "REM" => {
            parser.skip_rest();
            StatementKind::Rem
        }
        "LET" => parser.parse_assignment(),
        "IF" => StatementKind::If(parser.parse_numeric_expression()),
        "FOR" => parser.parse_for_loop(),
        "NEXT" => StatementKind::Next(vec![parser.parse_loop_variable()]),
        "GO TO" => StatementKind::Goto(parser.parse_numeric_expression()),
        "GO SUB" => StatementKind::Gosub(parser.parse_numeric_expression()),
        "RETURN" => StatementKind::Return,
        "DIM" => parse_dim(parser),
        "READ" => StatementKind::Read(parser.parse_list(BasicParser::parse_variable)),
        "DATA" => StatementKind::Data(parser.parse_list(BasicParser::parse_expression)),
        "DEF FN" => parse_function_definition(parser),
        "PRINT" | "LPRINT" => StatementKind::Print(parse_io_items(parser, false)),
        "INPUT" => StatementKind::Input(parse_io_items(parser, true)),
        _ if is_timex(keyword) && dialect == Timex => StatementKind::Command(parse_timex_arguments(parser, keyword)),
        "CAT" | "COPY" | "FORMAT" | "MOVE" if dialect == Plus3 => StatementKind::Command(parse_disk_arguments(parser)),
        _ => StatementKind::Command(parse_command_arguments(parser, keyword, dialect)),
    }
}

/// The only argument of ON ERR is the line of its GO TO.
fn parse_timex_arguments(parser: &mut BasicParser, keyword: &Keyword) -> Vec<Expr> {
    let mut arguments = Vec::new();
    match keyword.name {
        "ON ERR" if parser.consume("GO TO") => arguments.push(parser.parse_numeric_expression()),
        "ON ERR" if parser.consume("CONTINUE") || parser.consume("RESET") => {}
        "ON ERR" => parser.report_error("expected GO TO, CONTINUE or RESET"),
        "SOUND" => {
            while arguments.is_empty() || parser.consume(";") {
                arguments.extend(parser.parse_arguments("nn"));
            }
        }
        "DELETE" => {
            if parser.peek_lexeme() != "," {
                arguments.push(parser.parse_numeric_expression());
            }
            parser.expect(",");
            arguments.extend(parser.parse_arguments("?n"));
        }
        _ if parser.consume("#") => arguments.push(parser.parse_numeric_expression()),
        _ => drop(parser.consume("*")),
    }
    arguments
}

/// +3 BASIC's commands combine file names, streams and these words in many ways, and their order is not checked.
fn parse_disk_arguments(parser: &mut BasicParser) -> Vec<Expr> {
    const WORDS: [&str; 11] =
        ["#", ",", ";", "TO", "EXP", "INVERSE", "LINE", "LPRINT", "SCREEN$", "SPECTRUM", "FORMAT"];
    let mut arguments = Vec::new();
    loop {
        let mut is_separated = arguments.is_empty();
        while WORDS.iter().any(|word| parser.consume(word)) {
            is_separated = true;
        }
        if parser.is_at_end() || !is_separated {
            return arguments;
        }
        arguments.push(parser.parse_expression());
    }
}

/// Reports `keyword`, which `parser` has just consumed.
fn report_timex_keyword(parser: &mut BasicParser, keyword: &Keyword) {
    let message = format!(
        "{} is a keyword of the Timex Sinclair 2068, which a Spectrum cannot run: choose the machine ts2068",
        keyword.name
    );
    parser.report_error_at("timex-keyword", parser.consumed_offset() - 1..parser.consumed_offset(), message);
}

fn parse_command_arguments(parser: &mut BasicParser, keyword: &'static Keyword, dialect: SinclairBasic) -> Vec<Expr> {
    let mut arguments = Vec::new();
    match keyword.name {
        "PLOT" | "DRAW" | "CIRCLE" => {
            while is_colour(parser.peek_lexeme()) {
                arguments.push(parse_clause(parser, "n"));
                if !parser.consume(",") {
                    parser.expect(";");
                }
            }
        }
        "LIST" | "LLIST" if parser.peek_lexeme() == "#" => {
            arguments.push(parse_clause(parser, "n"));
            if parser.consume(",") || parser.consume(";") {
                arguments.push(parser.parse_numeric_expression());
            }
            return arguments;
        }
        // The 128K's RAM disk.
        "SAVE" | "LOAD" | "MERGE" | "CAT" | "ERASE" if dialect == Basic128 => drop(parser.consume("!")),
        _ => {}
    }
    arguments.extend(parser.parse_arguments(keyword.signature));
    let is_save = keyword.name == "SAVE";
    if is_save || matches!(keyword.name, "LOAD" | "VERIFY") {
        match parser.peek_lexeme() {
            "LINE" if is_save => arguments.push(parse_clause(parser, "n")),
            "CODE" => arguments.push(parse_clause(parser, if is_save { "nn" } else { "?nn" })),
            "SCREEN$" => arguments.push(parse_clause(parser, "")),
            "DATA" => {
                let start = parser.next_offset();
                parser.advance();
                let name = parser.parse_identifier();
                parser.require_single_letter(&name, "an array");
                parser.expect("(");
                parser.expect(")");
                let array = parser.finish_expr(name.range.start, ExprKind::Element(name, Vec::new()));
                arguments.push(parser.finish_expr(start, ExprKind::Call("DATA", vec![array])));
            }
            _ => {}
        }
    }
    arguments
}

/// Parses the next keyword and its arguments.
fn parse_clause(parser: &mut BasicParser, signature: &str) -> Expr {
    let (start, word) = (parser.next_offset(), parser.peek_lexeme());
    parser.advance();
    let arguments = parser.parse_arguments(signature);
    parser.finish_expr(start, ExprKind::Call(word, arguments))
}

fn parse_dim(parser: &mut BasicParser) -> StatementKind {
    let name = parser.parse_identifier();
    parser.require_single_letter(&name, "an array");
    parser.expect("(");
    let sizes = parser.parse_list(BasicParser::parse_numeric_expression);
    parser.expect(")");
    StatementKind::Dim(vec![parser.finish_expr(name.range.start, ExprKind::Element(name, sizes))])
}

fn parse_function_definition(parser: &mut BasicParser) -> StatementKind {
    let name = parser.parse_identifier();
    parser.require_single_letter(&name, "a function");
    parser.expect("(");
    let mut parameters = Vec::new();
    while parameters.is_empty() && parser.peek_lexeme() != ")" || !parameters.is_empty() && parser.consume(",") {
        let parameter = parser.parse_identifier();
        parser.require_single_letter(&parameter, "a parameter");
        if parser.peek_kind() == Some(TokenKind::ParameterSlot) {
            parser.advance();
        } else {
            parser.report_error_at(
                "syntax",
                parameter.range.clone(),
                "this parameter lacks the six hidden bytes that FN needs",
            );
        }
        parameters.push(parameter);
    }
    parser.expect(")");
    let body = parser.parse_assigned_value(name.text.ends_with('$'));
    StatementKind::DefFn { name, parameters, body }
}

fn parse_io_items(parser: &mut BasicParser, is_input: bool) -> Vec<IoItem> {
    let mut items = Vec::new();
    let mut is_separated = true;
    while !parser.is_at_end() && parser.peek_lexeme() != ")" {
        let word = parser.peek_lexeme();
        if matches!(word, ";" | "," | "'") {
            parser.advance();
            items.push(IoItem::Separator(word.as_bytes()[0]));
            is_separated = true;
            continue;
        }
        if !std::mem::take(&mut is_separated) {
            parser.report_error("expected a semicolon, a comma or an operator");
            break;
        }
        if matches!(word, "AT" | "TAB" | "#") || is_colour(word) {
            parser.advance();
            items.push(IoItem::Control(word, parser.parse_arguments(if word == "AT" { "nn" } else { "n" })));
        } else if is_input && parser.consume("(") {
            items.extend(parse_io_items(parser, false));
            parser.expect(")");
        } else if is_input && (parser.consume("LINE") || parser.peek_kind() == Some(TokenKind::Name)) {
            let target = parser.parse_variable();
            parser.require_type(&target, if word == "LINE" { b's' } else { b'x' });
            items.push(IoItem::Target(target));
        } else {
            items.push(IoItem::Value(parser.parse_expression()));
        }
    }
    items
}

pub fn parse_builtin_arguments(
    parser: &mut BasicParser,
    function: &'static Keyword,
    dialect: SinclairBasic,
) -> Vec<Expr> {
    if is_timex(function) && dialect != Timex {
        report_timex_keyword(parser, function);
    }
    let signature = if function.name == "INKEY$" && parser.consume("#") { "n" } else { function.signature };
    match *signature.as_bytes() {
        [] => Vec::new(),
        [kind] => {
            // A function binds more tightly than any operator.
            let argument = parser.parse_above_precedence(u8::MAX);
            parser.require_type(&argument, kind);
            vec![argument]
        }
        _ => parser.parse_parenthesized_arguments(signature),
    }
}
