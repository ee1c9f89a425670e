//! Hints that edit the whole program: shorter names, and variables for repeated constants.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::peephole::visit_expressions;
use crate::basic::analysis::{ControlFlowGraph, EvaluatedStrings};
use crate::basic::names::NameAllocator;
use crate::basic::{ByteRange, ExprKind, StatementKind, Token, TokenKind};
use crate::optimizer::code::{CostModel, is_unterminated_string};
use crate::optimizer::ir::find_input_names;

pub struct Renaming {
    pub key: String,
    pub name: String,
    pub occurrences: Vec<ByteRange>,
}

/// Assigns the unused letters to the most frequent long names.
pub fn find_renamings(graph: &ControlFlowGraph, names: &mut NameAllocator) -> Vec<Renaming> {
    let listing = graph.listing;
    let (saved, evaluated, input_names) =
        (listing.list_saved_variables(), EvaluatedStrings::new(listing), find_input_names(graph));
    let mut occurrences: BTreeMap<String, (usize, Vec<ByteRange>)> = BTreeMap::new();
    for variable_use in &graph.uses {
        let (longest, occurrences) = occurrences.entry(variable_use.key.to_string()).or_default();
        *longest = variable_use.name.text.trim_end_matches(['$', '%']).len().max(*longest);
        occurrences.push(variable_use.name.range.clone());
    }
    let is_fixed = |key: &String| {
        listing.dialect().semantics().is_system_variable(key)
            || saved.contains(key)
            || input_names.contains(key)
            || evaluated.find_reference(key).is_some()
    };
    let mut long_names: Vec<_> =
        occurrences.into_iter().filter(|(key, (longest, _))| *longest > 1 && !is_fixed(key)).collect();
    long_names.sort_by_key(|(_, (_, occurrences))| Reverse(occurrences.len()));
    let rename = |(key, (longest, occurrences)): (String, (usize, Vec<ByteRange>))| {
        let current_name = key.trim_end_matches("()").to_owned();
        let find_two_letter_name = |names: &mut NameAllocator| {
            if current_name.trim_end_matches(['$', '%']).len() == 2 {
                Some(current_name)
            } else {
                names.allocate_short_name(&key)
            }
        };
        let name = names.allocate_letter(&key).or_else(|| {
            let name = find_two_letter_name(names);
            if longest > 2 { name } else { None }
        })?;
        Some(Renaming { key, name, occurrences })
    };
    long_names.into_iter().filter_map(rename).collect()
}

pub struct ExtractedConstant {
    pub name: String,
    pub literal: Vec<u8>,
    pub occurrences: Vec<ByteRange>,
    /// The offset at which the assignment is inserted.
    pub assignment_offset: usize,
}

impl ExtractedConstant {
    pub fn format_assignment(&self, cost_model: CostModel) -> Vec<u8> {
        cost_model.expand_template(
            &format!("{}{}=!:", if !cost_model.grammar().has_optional_let { "let " } else { "" }, self.name),
            &[&self.literal],
        )
    }
}

/// Returns the strings and integers that a variable would shorten, by descending gain. Assignment would round a
/// fraction.
pub fn find_constants(
    cost_model: CostModel,
    graph: &ControlFlowGraph,
    names: &mut NameAllocator,
) -> Vec<ExtractedConstant> {
    let listing = graph.listing;
    let bytes = &listing.program.bytes;
    let first = graph
        .nodes
        .iter()
        .position(|node| !matches!(node.statement.keyword, "CLEAR" | "CLR"))
        .filter(|&first| graph.nodes[first].line_index == 0);
    let Some(first) = first else { return Vec::new() };
    let has_clear = graph.nodes[first..].iter().any(|node| match &node.statement.kind {
        StatementKind::Command(arguments) => {
            matches!(node.statement.keyword, "CLEAR" | "CLR")
                || node.statement.keyword == "RUN" && !arguments.is_empty()
        }
        _ => false,
    });
    if has_clear || listing.program.autostart.is_some_and(|line| graph.find_target_line(line) > 0) {
        return Vec::new();
    }
    let mut occurrences: BTreeMap<&[u8], Vec<ByteRange>> = BTreeMap::new();
    for node in
        graph.nodes[first..].iter().filter(|node| !matches!(node.statement.keyword, "DATA" | "INPUT" | "DEF FN"))
    {
        let tokens = &listing.lines[node.line_index].tokens;
        visit_expressions(cost_model, node.statement, &mut |expr| {
            let index = tokens.partition_point(|token| token.range.start < expr.range.start);
            // Between PRINT items without separators, a name would merge with its neighbour.
            let is_word = |token: Option<&Token>| {
                token.is_some_and(|token| matches!(token.kind, TokenKind::Name | TokenKind::Number(_)))
            };
            let is_separated = !is_word(index.checked_sub(1).map(|before| &tokens[before]))
                && !is_word(tokens.get(index + 1))
                && tokens.get(index + 1).is_none_or(|next| next.lexeme() != "(");
            let is_exact = match expr.kind {
                ExprKind::Number(value) => value.fract() == 0.0 && value < 65536.0,
                ExprKind::String(_) => !is_unterminated_string(bytes, &tokens[index]),
                _ => false,
            };
            if is_exact && is_separated {
                occurrences.entry(&bytes[expr.range.clone()]).or_default().push(expr.range.clone());
            }
        });
    }
    let gain = |literal: &[u8], count: usize| {
        let width = cost_model.measure(&cost_model.parse(literal));
        let name = 1 + usize::from(literal[0] == b'"');
        (count * width.saturating_sub(name))
            .saturating_sub(width + name + 2 + usize::from(!cost_model.grammar().has_optional_let))
    };
    let mut candidates: Vec<_> = occurrences
        .into_iter()
        .map(|(literal, occurrences)| (gain(literal, occurrences.len()), literal, occurrences))
        .filter(|candidate| candidate.0 > 1)
        .collect();
    candidates.sort_by_key(|candidate| Reverse(candidate.0));
    let constant = |(_, literal, occurrences): (usize, &[u8], Vec<ByteRange>)| {
        let name = names.allocate_letter(if literal[0] == b'"' { "$" } else { "" })?;
        Some(ExtractedConstant {
            name,
            literal: literal.to_vec(),
            occurrences,
            assignment_offset: graph.nodes[first].statement.range.start,
        })
    };
    candidates.into_iter().filter_map(constant).collect()
}
