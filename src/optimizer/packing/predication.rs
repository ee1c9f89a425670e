//! If-conversion: a guarded statement becomes one that has no effect when its condition is false.

use std::ops::Range;

use super::Packer;
use super::patch::{Patch, PatchKind, Temporary};
use crate::basic::Operator::{self, And};
use crate::optimizer::algebra::Usage;
use crate::optimizer::ir::{Branch, Instruction, Operation, Part, Print, PrintItem, Term};

const MAX_BLOCK_LENGTH: usize = 16;

impl Packer<'_> {
    pub fn find_predications(&self) -> Vec<Patch> {
        let mut patches = Vec::new();
        for index in 0..self.program.instructions.len() {
            let Some((_, branch)) = self.match_branch(index).filter(|(_, branch)| !branch.condition.leaks_stack) else {
                continue;
            };
            let Some(end) =
                self.flow.find_label(branch.target).filter(|end| (index + 2..index + MAX_BLOCK_LENGTH).contains(end))
            else {
                continue;
            };
            let merged = [self.merge_increments(index), self.merge_assignments(index, end)].into_iter().flatten();
            for (span, instruction) in merged.filter(|(_, instruction)| instruction.fits_stack()) {
                patches.push(self.create_patch(
                    PatchKind::Predication,
                    span.clone(),
                    self.replace_span(span, &[instruction]),
                    Temporary::None,
                ));
            }
            if self.builder.is_bitwise() {
                patches.extend(self.predicate_alternatives(index, end));
                patches.extend(self.predicate_block(index, end));
            }
        }
        patches
    }

    /// Merges successive guarded increments of one variable into one sum. Lists the merge of each number of them.
    fn merge_increments(&self, start: usize) -> Vec<(Range<usize>, Instruction)> {
        let (instructions, mut merges) = (&self.program.instructions, Vec::<(Range<usize>, Instruction)>::new());
        let mut sum: Option<(Term, Term)> = None;
        for index in (start..).step_by(3).take(4) {
            let Some((test, branch)) = self.match_branch(index).filter(|(_, branch)| {
                self.flow.find_label(branch.target) == Some(index + 2) && !branch.condition.leaks_stack
            }) else {
                break;
            };
            let Some((target, value)) = self.match_speculated_assignment(&instructions[index + 1], start) else {
                break;
            };
            let Some((operator, amount)) = self.mask_increment(&target, &value, &self.express_guard(branch)) else {
                break;
            };
            let is_continued = sum.as_ref().is_none_or(|(first_target, _)| {
                let is_private =
                    instructions[index - 1].operation.as_label().is_some_and(|label| self.references[label.0] == 1);
                let is_unobserved = target.as_variable().is_some_and(|variable| {
                    !self.program.variables[variable.0].is_observed
                        && self.program.variables[variable.0].suffix().is_empty()
                });
                *first_target == target && is_private && is_unobserved && !amount.variables.overlaps(target.variables)
            });
            if !is_continued || self.speculate(&target, start).is_none() {
                break;
            }
            let total = self.combine(sum.as_ref().map_or(&target, |(_, total)| total), operator, &amount);
            let mut merged = merges.last().map_or(test.clone(), |(_, previous)| previous.clone());
            merged.operation = Operation::Assign {
                target: target.clone(),
                value: self.simplifier().simplify(&total, Usage::Value, 0),
            };
            merged.add_origins(&[&test.origins[..], &instructions[index + 1].origins].concat());
            merges.push((start..index + 2, merged));
            sum = Some((target, total));
        }
        merges.reverse();
        merges
    }

    /// Rewrites one guarded assignment together with the value that the variable has otherwise: from an ELSE, from the
    /// previous statement, or from before.
    fn merge_assignments(&self, index: usize, end: usize) -> Vec<(Range<usize>, Instruction)> {
        let instructions = &self.program.instructions;
        let (Some((test, branch)), Some((target, chosen))) =
            (self.match_branch(index), self.match_speculated_assignment(&instructions[index + 1], index))
        else {
            return Vec::new();
        };
        let match_other = |other: usize| {
            Some(
                self.match_speculated_assignment(instructions.get(other)?, index)
                    .filter(|(same, _)| *same == target)?
                    .1,
            )
        };
        let mut alternatives = Vec::new();
        if end == index + 2 {
            let reads_target = |term: &Term| {
                term.variables.overlaps(target.variables)
                    || term.is_volatile
                        && target.as_variable().is_some_and(|variable| self.program.variables[variable.0].is_observed)
            };
            let previous = index
                .checked_sub(1)
                .and_then(match_other)
                .filter(|value| ![&branch.condition, &chosen, value].into_iter().any(reads_target));
            // The previous statement must not fail either, where it now runs after the condition.
            alternatives.extend(
                previous
                    .filter(|value| value.is_removable(self.readable[index - 1]))
                    .map(|value| (index - 1..end, value)),
            );
            alternatives.extend(self.speculate(&target, index).map(|value| (index..end, value)));
        } else if end == index + 3 && self.find_else_end(index, end) == Some(end + 2) {
            alternatives.extend(match_other(end + 1).map(|value| (index..end + 2, value)));
        }
        let condition = self.express_guard(branch);
        let merge = |(span, other): (Range<usize>, Term)| {
            let value = self.select_value(&condition, &chosen, &other, !condition.is_volatile)?;
            let mut merged = test.derive(Operation::Assign { target: target.clone(), value });
            instructions[span.clone()].iter().for_each(|instruction| merged.add_origins(&instruction.origins));
            Some((span, merged))
        };
        alternatives.into_iter().filter_map(merge).collect()
    }

    /// The end of the ELSE block at `middle`, to which only the branch at `index` leads.
    fn find_else_end(&self, index: usize, middle: usize) -> Option<usize> {
        let Operation::Jump(exit) = self.program.instructions[middle - 1].operation else { return None };
        let is_private = self.flow.predecessors[middle] == [index] && !self.flow.is_entry[middle];
        self.flow.find_label(exit).filter(|end| is_private && (middle + 2..middle + MAX_BLOCK_LENGTH).contains(end))
    }

    /// Returns the form of `instruction` that acts only if `condition` is true. `index` is the guarding branch.
    fn predicate_instruction(
        &self,
        instruction: &Instruction,
        index: usize,
        condition: &Term,
        can_repeat: bool,
    ) -> Option<Instruction> {
        let (builder, simplifier) = (self.builder, self.simplifier());
        let create_branch = |condition: Term, target, probability| Branch {
            condition,
            jumps_if: true,
            target,
            probability,
            jump_origins: Vec::new(),
        };
        let test = &self.program.instructions[index];
        let share = (instruction.frequency / test.frequency).min(1.0);
        let mut result = Instruction { frequency: test.frequency, ..instruction.clone() };
        result.max_stack_size = result.max_stack_size.max(test.max_stack_size);
        result.operation = match &instruction.operation {
            Operation::Assign { .. } => {
                let (target, value) = self.match_speculated_assignment(instruction, index)?;
                let value = match self.mask_increment(&self.speculate(&target, index)?, &value, condition) {
                    Some((operator, amount)) => self.combine(&target, operator, &amount),
                    None => self.select_value(condition, &value, &target, can_repeat)?,
                };
                Operation::Assign { target, value }
            }
            Operation::Jump(target) => Operation::Branch(create_branch(condition.clone(), *target, share)),
            Operation::Branch(inner) => {
                let jumps = simplifier.express_condition(
                    &self.speculate(&inner.condition, index)?,
                    inner.jumps_if,
                    Usage::Value,
                    0,
                );
                let jump_origins = inner.jump_origins.clone();
                Operation::Branch(Branch {
                    jump_origins,
                    ..create_branch(self.combine(condition, And, &jumps), inner.target, share * inner.probability)
                })
            }
            Operation::Call(target) => {
                self.create_switch(&result, &create_branch(condition.clone(), *target, share), true)?.operation
            }
            Operation::Print(print) => {
                let newline =
                    print.has_newline.then(|| Some(builder.create_call("CHR$", vec![builder.create_integer(13.0)])));
                let strings = print.items.iter().map(|item| match item {
                    PrintItem::Value(text) if text.is_string => self.speculate(text, index),
                    _ => None,
                });
                let items: Vec<PrintItem> = strings
                    .chain(newline)
                    .map(|text| Some(PrintItem::Value(self.mask_value(&text?, condition)?)))
                    .collect::<Option<_>>()?;
                (can_repeat || items.len() == 1).then_some(Operation::Print(Print { items, has_newline: false }))?
            }
            Operation::Command(poke)
                if poke.keyword == "POKE"
                    && can_repeat
                    && self.goal.redirects_pokes
                    && !self.program.permissions.writes_address_zero =>
            {
                let inert_value =
                    builder.create_integer(builder.cost_model.dialect().memory_map().address_zero_value?.into());
                let [address, value] = poke.list_operands()[..] else { return None };
                let [address, value] =
                    [address, value].map(|term| self.speculate(term, index).filter(|term| builder.is_exact(term)));
                let mut operands = [
                    self.mask_value(&address?, condition)?,
                    self.select_value(condition, &value?, &inert_value, true)?,
                ]
                .into_iter();
                let mut poke = poke.clone();
                poke.parts
                    .iter_mut()
                    .filter(|part| part.as_term().is_some())
                    .zip(&mut operands)
                    .for_each(|(part, operand)| *part = Part::Read(operand));
                Operation::Command(poke)
            }
            _ => return None,
        };
        simplifier.simplify_operation(&mut result.operation);
        result.fits_stack().then_some(result)
    }

    /// Predicates `body` on the temporary variable, and appends it to `result`.
    fn predicate_body(&self, index: usize, body: Range<usize>, result: &mut Vec<Instruction>) -> Option<()> {
        let flag = self.create_temporary(self.builder.semantics.make_boolean(true, true));
        for instruction in &self.program.instructions[body.clone()] {
            result.push(match &instruction.operation {
                // A nested IF narrows the condition for the rest of the block.
                Operation::Branch(inner) if self.flow.find_label(inner.target) == Some(body.end) => {
                    let guard = self.express_guard(&Branch {
                        condition: self.speculate(&inner.condition, index)?,
                        ..inner.clone()
                    });
                    let mut narrowing = instruction
                        .derive(Operation::Assign { target: flag.clone(), value: self.combine(&flag, And, &guard) });
                    narrowing.frequency = result[0].frequency;
                    narrowing.add_origins(&inner.jump_origins);
                    Some(narrowing).filter(Instruction::fits_stack)?
                }
                _ => {
                    let mut predicated = self.predicate_instruction(instruction, index, &flag, true)?;
                    predicated.add_origins(&self.program.instructions[index].origins);
                    predicated
                }
            });
        }
        Some(())
    }

    /// Creates the patch that replaces `span` by `instructions`, which keep their condition in the temporary variable.
    fn create_flag_patch(&self, span: Range<usize>, instructions: &[Instruction]) -> Patch {
        let temporary = if self.has_call(span.start..span.end - 1) { Temporary::Exclusive } else { Temporary::Local };
        self.create_patch(PatchKind::Predication, span.clone(), self.replace_span(span, instructions), temporary)
    }

    fn store_guard(&self, index: usize) -> Option<Instruction> {
        let (test, branch) = self.match_branch(index)?;
        let target = self.create_temporary(self.builder.semantics.make_boolean(true, true));
        Some(test.derive(Operation::Assign { target, value: self.express_guard(branch) }))
            .filter(Instruction::fits_stack)
    }

    fn predicate_block(&self, index: usize, end: usize) -> Option<Patch> {
        let (test, branch) = self.match_branch(index)?;
        let mut instructions = vec![self.store_guard(index)?];
        self.predicate_body(index, index + 1..end, &mut instructions)?;
        let condition = self.express_guard(branch);
        let single = (end == index + 2)
            .then(|| {
                self.predicate_instruction(
                    &self.program.instructions[index + 1],
                    index,
                    &condition,
                    !condition.is_volatile,
                )
            })
            .flatten();
        let measure = |instructions: &[Instruction]| {
            instructions
                .iter()
                .map(|instruction| self.builder.measure_operation(&instruction.operation) + 1)
                .sum::<usize>()
        };
        match single.filter(|single| measure(std::slice::from_ref(single)) <= measure(&instructions)) {
            // Other patches cover these.
            Some(Instruction { operation: Operation::Assign { .. }, .. }) => None,
            Some(mut single) => {
                let guarded_origins = std::mem::replace(&mut single.origins, test.origins);
                single.add_origins(&guarded_origins);
                Some(self.create_patch(
                    PatchKind::Predication,
                    index..end,
                    self.replace_span(index..end, &[single]),
                    Temporary::None,
                ))
            }
            None => Some(self.create_flag_patch(index..end, &instructions)),
        }
    }

    /// Predicates both blocks of an IF with an ELSE, and inverts the condition between them.
    fn predicate_alternatives(&self, index: usize, middle: usize) -> Option<Patch> {
        let end = self.find_else_end(index, middle)?;
        let mut instructions = vec![self.store_guard(index)?];
        self.predicate_body(index, index + 1..middle - 1, &mut instructions)?;
        let flag = self.create_temporary(self.builder.semantics.make_boolean(true, true));
        let inversion =
            Operation::Assign { target: flag.clone(), value: self.builder.create_unary(Operator::Not, flag) };
        instructions.push(Instruction {
            frequency: instructions[0].frequency,
            ..self.program.instructions[middle - 1].derive(inversion)
        });
        self.predicate_body(index, middle + 1..end, &mut instructions)?;
        Some(self.create_flag_patch(index..end, &instructions))
    }
}
