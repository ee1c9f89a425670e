//! Decides for each constant whether it is written as a literal, held in a variable, or derived from one.

use rustc_hash::FxHashMap;

use super::{Objective, create_prologue_instruction, find_prologue_index};
use crate::basic::Operator;
use crate::optimizer::ir::{
    FlowGraph, Instruction, IrProgram, Operation, Term, TermBuilder, TermKind, Variable, VariableId,
};

/// The greatest distance at which an integer is written as a sum, such as `v+32`.
const MAX_OFFSET: f64 = 999.0;
/// The number of distinct literals that are considered for a variable.
const MAX_CANDIDATE_COUNT: usize = 48;
const MAX_EXTRACTED_COUNT: usize = 20;

/// A variable that holds `literal`.
#[derive(Clone)]
struct Constant {
    variable: VariableId,
    literal: Term,
}

pub fn place_constants(program: &mut IrProgram, builder: &TermBuilder, size_per_cycle: f64) {
    if !program.permissions.restructures {
        return;
    }
    propagate_constants(program, &Objective::new(builder, program, size_per_cycle));
    super::clean_up(program, builder);
    reuse_variables(program, &Objective::new(builder, program, size_per_cycle));
    extract_constants(program, &Objective::new(builder, program, size_per_cycle));
}

/// Whether `term` is a literal that a variable holds unchanged.
fn is_storable_literal(term: &Term, builder: &TermBuilder) -> bool {
    matches!(term.kind, TermKind::Number(_) | TermKind::String(_)) && (builder.is_exact(term) || is_short_dyadic(term))
}

/// A fraction such as .5 or .25 is converted without rounding.
fn is_short_dyadic(term: &Term) -> bool {
    let TermKind::Number(digits) = &term.kind else { return false };
    digits.len() <= 5
        && String::from_utf8_lossy(digits).parse::<f64>().is_ok_and(|value| (value * 8.0).fract() == 0.0 && value < 1e4)
}

fn match_constant(program: &IrProgram, builder: &TermBuilder, instruction: &Instruction) -> Option<Constant> {
    let (variable, value) = program.match_plain_assignment(instruction)?;
    let is_literal = is_storable_literal(value, builder) || value.as_number().is_some() && builder.is_exact(value);
    (is_literal && program.stores_exactly(variable, value)).then(|| Constant { variable, literal: value.clone() })
}

/// The variables that are assigned once, to a literal, each with the index of its assignment.
fn find_constant_variables(program: &IrProgram, builder: &TermBuilder) -> Vec<(usize, Constant)> {
    let mut write_counts = vec![0; program.variables.len()];
    for instruction in &program.instructions {
        let written = instruction.operation.find_accesses().written;
        let mut named = Vec::new();
        instruction.operation.visit_named_variables(&mut |variable| named.push(variable));
        named.sort();
        named.dedup();
        named
            .into_iter()
            .filter(|&variable| written.contains(variable))
            .for_each(|variable| write_counts[variable.0] += 1);
    }
    let constants = program
        .instructions
        .iter()
        .enumerate()
        .filter_map(|(index, instruction)| Some((index, match_constant(program, builder, instruction)?)));
    constants.filter(|(_, constant)| write_counts[constant.variable.0] == 1).collect()
}

/// Returns `instruction` with the outermost terms replaced for which `find_replacement` has an equivalent.
fn substitute(
    instruction: &Instruction,
    builder: &TermBuilder,
    mut find_replacement: impl FnMut(&Term) -> Option<Term>,
) -> Instruction {
    let mut result = instruction.clone();
    result.operation.rewrite_values(builder, |term| builder.substitute(term, &mut find_replacement));
    result
}

/// Replaces a constant variable by its literal if the assignment costs more than it saves.
fn propagate_constants(program: &mut IrProgram, objective: &Objective) {
    let (builder, flow) = (objective.builder, FlowGraph::new(program));
    let assigned = flow.compute_assigned_variables(program);
    for (definition, Constant { variable, literal }) in find_constant_variables(program, builder) {
        let readers = (0..program.instructions.len()).filter(|&index| flow.accesses[index].read.contains(variable));
        let rewrite = |index: usize| {
            let old = &program.instructions[index];
            let mut new =
                substitute(old, builder, |term| (term.as_variable() == Some(variable)).then(|| literal.clone()));
            let simplifier = crate::optimizer::algebra::Simplifier { builder, readable: Default::default() };
            simplifier.simplify_operation(&mut new.operation);
            let is_replaced = assigned[index].contains(variable)
                && !new.operation.find_accesses().read.contains(variable)
                && new.fits_stack();
            is_replaced.then_some((index, new))
        };
        let Some(rewritten) = readers.map(rewrite).collect::<Option<Vec<_>>>() else { continue };
        let growth: f64 = rewritten
            .iter()
            .map(|(index, new)| objective.evaluate(new) - objective.evaluate(&program.instructions[*index]))
            .sum();
        if growth < objective.evaluate(&program.instructions[definition]) {
            rewritten.into_iter().for_each(|(index, new)| program.instructions[index] = new);
        }
    }
}

/// Writes `literal` by means of `constant`.
fn derive_literal(literal: &Term, constant: &Constant, builder: &TermBuilder) -> Option<Term> {
    let create_variable =
        || builder.create_variable(constant.variable, constant.literal.range.clone(), literal.is_string);
    if *literal == constant.literal {
        return Some(create_variable());
    }
    let is_integer = |term: &Term| matches!(term.kind, TermKind::Number(_)) && term.is_integer_within(65535.0);
    let value = Some(literal).filter(|literal| is_integer(literal) && is_integer(&constant.literal))?.range.min();
    let offset = value - constant.literal.range.min();
    let operator = if offset < 0.0 { Operator::Subtract } else { Operator::Add };
    (offset.abs() <= MAX_OFFSET && value > MAX_OFFSET)
        .then(|| builder.create_binary(create_variable(), operator, builder.create_integer(offset.abs())))
}

fn list_literals(instruction: &Instruction) -> Vec<&Term> {
    let mut literals = Vec::new();
    instruction.operation.visit_values(|term| {
        term.walk(&mut |part| {
            literals.extend(matches!(part.kind, TermKind::Number(_) | TermKind::String(_)).then_some(part))
        })
    });
    literals
}

/// Rewrites each literal of `instruction` by means of the best of `constants`. Returns `None` if none gains anything.
fn apply_constants(
    instruction: &Instruction,
    constants: &[Constant],
    objective: &Objective,
) -> Option<(Instruction, f64)> {
    let builder = objective.builder;
    let mut best: Option<(Instruction, f64)> = None;
    let original_cost = std::cell::LazyCell::new(|| objective.evaluate(instruction));
    for literal in list_literals(instruction) {
        let forms = constants.iter().filter_map(|constant| derive_literal(literal, constant, builder));
        let Some(form) = forms.min_by_key(|form| builder.measure_term(form, 0)) else { continue };
        let (current, gain) = best.as_ref().map_or((instruction, 0.0), |(current, gain)| (current, *gain));
        let new = substitute(current, builder, |term| (term == literal).then(|| form.clone()));
        let new_gain = *original_cost - objective.evaluate(&new);
        if new_gain > gain && new.fits_stack() {
            best = Some((new, new_gain));
        }
    }
    best
}

/// Replaces literals with the program's own variables: constant ones, and those that the preceding statements have set.
fn reuse_variables(program: &mut IrProgram, objective: &Objective) {
    let (builder, flow) = (objective.builder, FlowGraph::new(program));
    let (assigned, constants) = (flow.compute_assigned_variables(program), find_constant_variables(program, builder));
    let mut recent: Vec<Constant> = Vec::new();
    for index in 0..program.instructions.len() {
        let (instruction, written) = (&program.instructions[index], flow.accesses[index].written);
        let defined = match_constant(program, builder, instruction);
        recent.retain(|constant| !written.contains(constant.variable));
        let available = constants
            .iter()
            .map(|(_, constant)| constant)
            .filter(|constant| assigned[index].contains(constant.variable) && !written.contains(constant.variable));
        let available: Vec<Constant> = available.chain(&recent).cloned().collect();
        if let Some((new, _)) = apply_constants(instruction, &available, objective) {
            program.instructions[index] = new;
        }
        if !program.instructions[index].operation.is_sequential() {
            recent.clear();
        }
        recent.extend(defined);
    }
}

/// Moves literals into new variables, by descending gain.
fn extract_constants(program: &mut IrProgram, objective: &Objective) {
    let builder = objective.builder;
    let Some(prologue) = find_prologue_index(program) else { return };
    let mut users: FxHashMap<Term, Vec<usize>> = FxHashMap::default();
    let mut literals = Vec::new();
    for (index, instruction) in program.instructions.iter().enumerate().skip(prologue) {
        for literal in list_literals(instruction).into_iter().filter(|literal| is_storable_literal(literal, builder)) {
            let indices = users.entry(literal.clone()).or_default();
            literals.extend(indices.is_empty().then(|| literal.clone()));
            indices.push(index);
        }
    }
    let estimate_gain = |literal: &Term| {
        let time =
            objective.size_per_cycle * (objective.cycles.estimate_term(literal) - objective.cycles.costs.variable);
        let size = builder.measure_term(literal, 0) as f64 - 1.0;
        users[literal].iter().map(|&index| size + time * program.instructions[index].frequency).sum::<f64>()
            - size.min(MAX_OFFSET.log10())
            - if literal.is_string { size } else { 0.0 }
    };
    let mut ranked: Vec<(f64, &Term)> =
        literals.iter().map(|literal| (estimate_gain(literal), literal)).filter(|(gain, _)| *gain > 0.0).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.truncate(MAX_CANDIDATE_COUNT);
    let mut free_letters = [program.count_free_letters(false), program.count_free_letters(true)];
    // Each new variable lengthens the search for all later ones.
    let mut access_count = 0.0;
    for instruction in &program.instructions {
        instruction.operation.visit_named_variables(&mut |_| access_count += instruction.frequency);
    }
    let search_cost = objective.size_per_cycle * objective.cycles.costs.variable_search * access_count;
    let mut assignments = Vec::new();
    let evaluate_candidate = |program: &IrProgram, literal: &Term| {
        let constant = Constant { variable: VariableId(program.variables.len()), literal: literal.clone() };
        let related = literals.iter().filter(|other| derive_literal(other, &constant, builder).is_some());
        let mut indices: Vec<usize> = related.flat_map(|other| users[other].iter().copied()).collect();
        indices.sort_unstable();
        indices.dedup();
        let target = builder.create_variable(constant.variable, literal.range.clone(), literal.is_string);
        let assignment = create_prologue_instruction(Operation::Assign { target, value: literal.clone() });
        let rewrite = |index: usize| {
            Some((index, apply_constants(&program.instructions[index], std::slice::from_ref(&constant), objective)?))
        };
        let rewritten: Vec<_> = indices.into_iter().filter_map(rewrite).collect();
        let gain =
            rewritten.iter().map(|(_, (_, gain))| gain).sum::<f64>() - objective.evaluate(&assignment) - search_cost;
        (gain, assignment, rewritten)
    };
    let mut ranked: Vec<(f64, &Term)> =
        ranked.into_iter().map(|(_, literal)| (evaluate_candidate(program, literal).0, literal)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (_, literal) in ranked.into_iter().take_while(|(gain, _)| *gain > 0.0) {
        // An earlier constant may have taken some of the occurrences.
        let (gain, assignment, rewritten) = evaluate_candidate(program, literal);
        let free_count = &mut free_letters[usize::from(literal.is_string)];
        if gain > 0.0 && *free_count > 0 && assignments.len() < MAX_EXTRACTED_COUNT {
            *free_count -= 1;
            program.add_variable(Variable::generate(literal.is_string, literal.range.clone()));
            rewritten.into_iter().for_each(|(index, (new, _))| program.instructions[index] = new);
            assignments.push(assignment);
        }
    }
    program.instructions.splice(prologue..prologue, assignments);
}
