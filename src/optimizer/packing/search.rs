//! Selects patches by local search. The work is bounded by counts, so the result depends only on the program.

use fastrand::Rng;

use super::Packer;
use super::lines::Score;
use super::patch::{Patch, PatchKind};

/// The number of layouts that one phase evaluates, and the total number of units in them.
const MAX_EVALUATION_COUNT: usize = 240;
const MAX_EVALUATED_UNIT_COUNT: usize = 24_000;
/// A program that does not fit yet gets this many times the work.
const OVERFLOW_WORK_FACTOR: usize = 2;

const WORST_SCORE: Score = Score { overflow: usize::MAX, cost: 0.0 };

/// Indices of patches, and their score.
#[derive(Clone)]
struct Selection {
    patches: Vec<usize>,
    score: Score,
}

impl Packer<'_> {
    fn evaluate(&self, patches: Vec<usize>) -> Selection {
        let layout = self.apply_patches(&patches).and_then(|sequence| self.lay_out(&sequence));
        Selection { patches, score: layout.map_or(WORST_SCORE, |layout| layout.score) }
    }

    /// The change in cost that `patch` causes by itself, if lines are free.
    fn estimate_patch(&self, patch: &Patch) -> f64 {
        let estimate = |unit: &super::unit::Unit| {
            let form = unit.guard.as_ref().unwrap_or(&unit.form);
            (form.size + 1) as f64 + self.goal.size_per_cycle * form.cycles
        };
        let added: f64 = patch.edits.iter().flat_map(|edit| &edit.units).map(estimate).sum();
        added - patch.list_replaced().map(|index| estimate(&self.units[index])).sum::<f64>()
    }

    /// Selects the patches that `is_eligible` accepts, as far as they are compatible, the most effective first.
    fn select_greedily(&self, is_eligible: impl Fn(&Patch) -> bool) -> Vec<usize> {
        let count_jumps =
            |patch: &Patch| patch.list_replaced().filter(|&index| !self.units[index].labels.is_empty()).count().max(1);
        let eligible = self.patches.iter().enumerate().filter(|(_, patch)| is_eligible(patch));
        let mut ranked: Vec<_> =
            eligible.map(|(index, patch)| (count_jumps(patch), self.estimate_patch(patch), index)).collect();
        ranked.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)));
        let mut selection: Vec<usize> = Vec::new();
        for (.., index) in ranked.into_iter().take(MAX_EVALUATION_COUNT) {
            if selection.iter().all(|&other| !self.has_conflict(&self.patches[index], &self.patches[other])) {
                selection.push(index);
                if self.allocate_temporaries(&selection).is_none() {
                    selection.pop();
                }
            }
        }
        selection
    }

    /// Removes `patch` from `selection`, or adds it in place of those that conflict with it.
    fn toggle(&self, selection: &[usize], patch: usize) -> Vec<usize> {
        let is_added = !selection.contains(&patch);
        let is_kept = |&other: &usize| {
            other != patch && !(is_added && self.has_conflict(&self.patches[patch], &self.patches[other]))
        };
        selection.iter().copied().filter(is_kept).chain(is_added.then_some(patch)).collect()
    }

    /// Toggles single patches until none helps, and then random pairs, for at most `budget` evaluations.
    fn improve(&self, mut best: Selection, mut budget: usize, stops_at_fit: bool) -> Selection {
        let count = self.patches.len();
        budget = budget.min(count * (count + 2));
        let (mut rng, mut next_patch, mut failure_count) = (Rng::with_seed(count as u64), 0, 0);
        for _ in 0..budget {
            if stops_at_fit && best.score.overflow == 0 {
                break;
            }
            let patches = if failure_count < count {
                next_patch = (next_patch + 1) % count;
                self.toggle(&best.patches, next_patch)
            } else {
                let selected = best
                    .patches
                    .get(rng.u32(..best.patches.len().max(1) as u32) as usize)
                    .copied()
                    .filter(|_| rng.u8(..4) > 0);
                let first = self.toggle(&best.patches, selected.unwrap_or_else(|| rng.u32(..count as u32) as usize));
                self.toggle(&first, rng.u32(..count as u32) as usize)
            };
            let candidate = self.evaluate(patches);
            failure_count += 1;
            if candidate.score < best.score {
                (best, failure_count) = (candidate, 0);
            }
        }
        best
    }

    /// Returns the indices of the best patches that the search finds.
    pub fn search(&mut self) -> Vec<usize> {
        let budget = (MAX_EVALUATED_UNIT_COUNT / self.units.len().max(1)).min(MAX_EVALUATION_COUNT);
        let mut starts = vec![Vec::new(), self.select_greedily(|patch| self.estimate_patch(patch) < 0.0)];
        if self.goal.max_line_count.is_some() {
            starts.push(self.select_greedily(|patch| patch.kind <= PatchKind::Guard));
            starts.push(self.select_greedily(|patch| patch.kind <= PatchKind::ComputedJump));
        }
        starts.dedup();
        let starts = starts.into_iter().map(|patches| self.evaluate(patches));
        let Some(start) = starts.reduce(|best, start| if start.score < best.score { start } else { best }) else {
            return Vec::new();
        };
        let mut best = self.improve(start, budget, false);
        let is_close = (1..=4 * self.builder.cost_model.max_line_size).contains(&best.score.overflow);
        if is_close && self.program.permissions.restructures {
            let motions = self.find_motions();
            self.patches.extend(motions);
            best = self.improve(best, OVERFLOW_WORK_FACTOR * budget, true);
            // Statements move only if that makes the program fit, and only those that it needs.
            let is_motion = |patch: &usize| self.patches[*patch].kind == PatchKind::Motion;
            for motion in best.patches.iter().copied().filter(is_motion).collect::<Vec<_>>() {
                let candidate = self.evaluate(self.toggle(&best.patches, motion));
                if candidate.score.overflow <= best.score.overflow {
                    best = candidate;
                }
            }
        }
        best.patches
    }
}
