//! Hints within one line. Each edits only the bytes that it concerns, so that the author's text is otherwise kept.

use std::fmt::Write;

use crate::basic::analysis::Logic;
use crate::basic::analysis::{ConstantSets, find_line_operands};
use crate::basic::{ByteRange, Expr, ExprKind, IoItem, Operator, Statement, StatementKind, TokenKind};
use crate::optimizer::code::{ByteEdit, CostModel, ParsedCode, apply_byte_edits};

/// Each rewrite parses its line again, so longer lines are skipped.
const MAX_REWRITTEN_BYTES: usize = 4000;

type RewriteFinder = fn(CostModel, &ParsedCode) -> Vec<Vec<ByteEdit>>;

/// For each rewrite: its title, the function that finds its candidates, and whether it must preserve the syntax tree.
pub const REWRITES: [(&str, RewriteFinder, bool); 8] = [
    ("Remove stored spaces", find_spaces, true),
    ("Remove redundant parentheses", find_parentheses, true),
    ("Shorten numeric literals", find_shorter_numbers, false),
    ("Replace CHR$ with string literals", find_character_calls, false),
    ("Remove redundant keywords", find_redundant_words, false),
    ("Shorten tests against zero", find_zero_tests, false),
    ("Merge adjacent strings", find_adjacent_strings, false),
    ("Remove redundant semicolons", find_semicolons, true),
];

/// Applies one rewrite repeatedly, while it reduces the size.
pub fn apply_rewrite(
    cost_model: CostModel,
    mut code: ParsedCode,
    (_, find, keeps_tree): (&str, RewriteFinder, bool),
) -> ParsedCode {
    if !code.is_valid() || code.bytes.len() > MAX_REWRITTEN_BYTES {
        return code;
    }
    // Candidates are tried from right to left, so that a rejected one is not tried again.
    let (tree, mut max_start) = (keeps_tree.then(|| format_tree(cost_model, &code)), usize::MAX);
    loop {
        let start = |edits: &Vec<ByteEdit>| edits.first().map_or(usize::MAX, |(range, _)| range.start);
        let mut candidates = find(cost_model, &code);
        candidates.retain(|edits| start(edits) <= max_start && !edits.is_empty());
        candidates.sort_by_key(|edits| std::cmp::Reverse(start(edits)));
        let is_better = |new: &ParsedCode| {
            new.is_valid()
                && cost_model.measure(new) < cost_model.measure(&code)
                && tree.as_ref().is_none_or(|tree| format_tree(cost_model, new) == *tree)
        };
        let mut trials = candidates
            .into_iter()
            .map(|edits| (start(&edits), cost_model.parse(&apply_byte_edits(&code.bytes, edits))));
        match trials.find(|(_, new)| is_better(new)) {
            Some((start, new)) => {
                max_start = start;
                code = new;
            }
            None => return code,
        }
    }
}

/// Formats the syntax tree of `code` without parentheses or the notation of literals, for comparison.
fn format_tree(cost_model: CostModel, code: &ParsedCode) -> String {
    fn add(cost_model: CostModel, expr: &Expr, output: &mut String) {
        let expr = expr.strip_parentheses();
        if let Some(value) = evaluate_literal(cost_model, expr) {
            _ = write!(output, "({value})");
            return;
        }
        _ = match &expr.kind {
            ExprKind::Variable(name) | ExprKind::Element(name, _) | ExprKind::UserCall(name, _) => {
                write!(output, "({}", name.text)
            }
            ExprKind::Call(name, _) => write!(output, "({name}"),
            ExprKind::Unary(operator, _) | ExprKind::Binary(operator, ..) => write!(output, "({operator:?}"),
            ExprKind::Range(from, _) => write!(output, "(..{}", from.is_some()),
            ExprKind::Slice(..) => write!(output, "(slice"),
            leaf => write!(output, "({leaf:?}"),
        };
        for child in expr.children() {
            add(cost_model, child, output);
        }
        output.push(')');
    }
    let mut output = String::new();
    for statement in &code.statements {
        output += statement.keyword;
        for (part, access) in statement.list_operands() {
            _ = write!(output, "{access:?}");
            add(cost_model, part, &mut output);
        }
        output.push(':');
    }
    output
}

/// Visits all expressions except line numbers and literal DATA items.
pub fn visit_expressions<'a>(cost_model: CostModel, statement: &'a Statement, visit: &mut impl FnMut(&'a Expr)) {
    let is_text = cost_model.grammar().has_literal_data && statement.keyword == "DATA";
    if is_text {
        return;
    }
    for (part, _) in statement.list_operands() {
        let is_target = find_line_operands(statement)
            .0
            .iter()
            .any(|target| part.range.start <= target.range.start && target.range.end <= part.range.end);
        if !is_target {
            part.walk(visit);
        }
    }
}

fn find_replacements(
    cost_model: CostModel,
    code: &ParsedCode,
    mut find: impl FnMut(&Expr) -> Vec<Vec<u8>>,
) -> Vec<Vec<ByteEdit>> {
    let mut candidates = Vec::new();
    for statement in &code.statements {
        visit_expressions(cost_model, statement, &mut |expr| {
            candidates.extend(find(expr).into_iter().map(|new| vec![(expr.range.clone(), new)]))
        });
    }
    candidates
}

fn create_removal(range: ByteRange) -> ByteEdit {
    (range, Vec::new())
}

fn find_spaces(cost_model: CostModel, code: &ParsedCode) -> Vec<Vec<ByteEdit>> {
    let mut candidates = Vec::new();
    let mut end = 0;
    for token in &code.tokens {
        candidates.extend((end < token.range.start).then(|| create_removal(end..token.range.start)));
        end = token.range.end;
        let text_range = match token.kind {
            TokenKind::Number(_) => {
                token.range.start..token.range.end - cost_model.dialect().program_format().hidden_value_size
            }
            TokenKind::Name => token.range.clone(),
            _ => continue,
        };
        candidates.extend(
            text_range
                .filter(|&offset| code.bytes[offset] == b' ' && code.bytes[offset - 1] >= b' ')
                .map(|offset| create_removal(offset..offset + 1)),
        );
    }
    candidates.extend((end < code.bytes.len()).then(|| create_removal(end..code.bytes.len())));
    vec![candidates]
}

fn find_parentheses(_: CostModel, code: &ParsedCode) -> Vec<Vec<ByteEdit>> {
    let mut candidates = Vec::new();
    for statement in &code.statements {
        statement.walk(&mut |expr| {
            // The C64 takes a comparison that follows a string for a comparison of strings.
            let next = code.tokens.get(code.tokens.partition_point(|token| token.range.start < expr.range.end));
            let precedes_comparison = next.is_some_and(|next| next.lexeme().starts_with(['<', '=', '>']));
            if matches!(expr.kind, ExprKind::Group(_)) && !(precedes_comparison && expr.any(&Expr::is_string)) {
                candidates.push(vec![
                    create_removal(expr.range.start..expr.range.start + 1),
                    create_removal(expr.range.end - 1..expr.range.end),
                ]);
            }
        });
    }
    candidates
}

fn is_integer(value: f64) -> bool {
    value.fract() == 0.0 && (0.0..65536.0).contains(&value)
}

/// Returns the value of a numeric literal or of a compact form such as `NOT PI`, `VAL "10"` or `CODE "a"`.
fn evaluate_literal(cost_model: CostModel, expr: &Expr) -> Option<f64> {
    let is_compact_operand = |inner: &Expr| match &inner.kind {
        ExprKind::String(text) => {
            text.iter().all(|byte| b"0123456789.eE".contains(byte)) || matches!(expr.kind, ExprKind::Call("CODE", _))
        }
        other => matches!(other, ExprKind::Call("PI", _)),
    };
    match &expr.kind {
        ExprKind::Number(value) => Some(*value),
        ExprKind::Call("VAL" | "CODE" | "SGN" | "INT", _) | ExprKind::Unary(Operator::Not, _)
            if expr.children().map(Expr::strip_parentheses).all(is_compact_operand) =>
        {
            ConstantSets::without_variables(cost_model.model).evaluate_constant(expr)
        }
        _ => None,
    }
}

fn find_shorter_numbers(cost_model: CostModel, code: &ParsedCode) -> Vec<Vec<ByteEdit>> {
    find_replacements(cost_model, code, |expr| {
        let is_plain = matches!(expr.kind, ExprKind::Number(_));
        let Some(value) = evaluate_literal(cost_model, expr).filter(|&value| is_plain || is_integer(value)) else {
            return Vec::new();
        };
        let old = code.slice(expr);
        let mut forms = vec![old.strip_prefix(b"0").filter(|rest| rest.starts_with(b".")).unwrap_or(old).to_vec()];
        if is_integer(value) {
            let digits = value.to_string();
            let head = digits.trim_end_matches('0');
            forms.extend(
                (!head.is_empty())
                    .then(|| cost_model.tokenize_expression(&format!("{head}e{}", digits.len() - head.len()))),
            );
            forms.push(cost_model.tokenize_expression(&digits));
        } else if cost_model.semantics().has_binary_literals {
            // The hidden value must stay the same to the last bit.
            let form = cost_model.tokenize_expression((value as f32).to_string().trim_start_matches('0'));
            forms.extend((form.last_chunk::<5>() == old.last_chunk()).then_some(form));
        }
        forms.retain(|form| form != old);
        forms
    })
}

fn find_character_calls(cost_model: CostModel, code: &ParsedCode) -> Vec<Vec<ByteEdit>> {
    find_replacements(cost_model, code, |expr| match &expr.kind {
        ExprKind::Call("CHR$", arguments) => match arguments[0].strip_parentheses().kind {
            ExprKind::Number(value)
                if f64::from(value as u8) == value && cost_model.dialect().has_literal_form(value as u8) =>
            {
                vec![vec![b'"', value as u8, b'"']]
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    })
}

fn find_redundant_words(cost_model: CostModel, code: &ParsedCode) -> Vec<Vec<ByteEdit>> {
    let mut candidates = Vec::new();
    let is_literal = |expr: &Expr, value: f64| expr.kind == ExprKind::Number(value);
    for (index, statement) in code.statements.iter().enumerate() {
        let range = &statement.range;
        let follows_then =
            index > 0 && code.bytes[..range.start].trim_ascii_end().ends_with(&cost_model.expand_template("then", &[]));
        match (&statement.kind, statement.keyword) {
            (StatementKind::For { to, step: Some(step), .. }, _) if is_literal(step, 1.0) => {
                candidates.push(create_removal(to.range.end..range.end))
            }
            (StatementKind::Command(arguments), "RANDOMIZE") if arguments.iter().any(|seed| is_literal(seed, 0.0)) => {
                candidates.push(create_removal(range.start + 1..range.end))
            }
            (_, "LET") if cost_model.grammar().has_optional_let => {
                candidates.push(create_removal(range.start..range.start + 1))
            }
            (StatementKind::Goto(target), "GOTO" | "GO")
                if cost_model.grammar().has_short_conditional_jumps && follows_then && !target.range.is_empty() =>
            {
                candidates.push(create_removal(range.start..target.range.start))
            }
            (StatementKind::Goto(target), "GO") => {
                candidates.push((range.start..target.range.start, cost_model.expand_template("goto", &[])))
            }
            _ => {}
        }
    }
    candidates.into_iter().map(|edit| vec![edit]).collect()
}

fn find_zero_tests(cost_model: CostModel, code: &ParsedCode) -> Vec<Vec<ByteEdit>> {
    let rewrite_test = |statement: &Statement| {
        let StatementKind::If(Expr { range, kind: ExprKind::Binary(operator, value, zero) }) = &statement.kind else {
            return None;
        };
        match operator {
            _ if zero.kind != ExprKind::Number(0.0) => None,
            Operator::NotEqual => Some(vec![(range.clone(), code.slice(value).to_vec())]),
            Operator::Equal if cost_model.semantics().logic == Logic::Conditional => {
                Some(vec![(range.clone(), cost_model.expand_template("not !", &[code.slice(value)]))])
            }
            _ => None,
        }
    };
    code.statements.iter().filter_map(rewrite_test).collect()
}

fn find_adjacent_strings(_: CostModel, code: &ParsedCode) -> Vec<Vec<ByteEdit>> {
    let mut candidates = Vec::new();
    for statement in &code.statements {
        let StatementKind::Print(items) = &statement.kind else { continue };
        let items: Vec<&IoItem> = items.iter().filter(|item| **item != IoItem::Separator(b';')).collect();
        for pair in items.windows(2) {
            if let [IoItem::Value(first), IoItem::Value(second)] = pair
                && [first, second].iter().all(|expr| matches!(expr.kind, ExprKind::String(_)))
            {
                candidates.push(vec![create_removal(first.range.end - 1..second.range.start + 1)]);
            }
        }
    }
    candidates
}

/// Finds semicolons between PRINT items, if the dialect does not require them.
fn find_semicolons(cost_model: CostModel, code: &ParsedCode) -> Vec<Vec<ByteEdit>> {
    let prints = code.statements.iter().filter(|statement| {
        cost_model.grammar().has_optional_semicolons
            && matches!(&statement.kind, StatementKind::Print(items) if items.contains(&IoItem::Separator(b';')))
    });
    let find_inner_semicolons = |statement: &Statement| {
        let range = statement.range.clone();
        code.tokens.iter().filter(move |token| {
            token.lexeme() == ";" && range.start < token.range.start && token.range.end < range.end
        })
    };
    prints.flat_map(find_inner_semicolons).map(|token| vec![create_removal(token.range.clone())]).collect()
}
