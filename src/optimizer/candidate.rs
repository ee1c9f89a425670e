//! Builds versions of a program from several plans, and ranks them.

use super::OptimizedListing;
use super::code::CostModel;
use super::ir::{IrProgram, SourceFacts, TermBuilder, lift_program};
use super::packing::{PackedProgram, PackingGoal, pack_program};
use super::passes::{self, NameAssignment};
use super::relocate::relocate_addresses;
use super::remarks::{MIN_REPORTED_SLOWDOWN, describe_slow_rewrites, describe_unreachable_code, explain_excess};
use super::render::Renderer;
use super::speed::{CycleModel, estimate_frequencies};
use crate::basic::analysis::ControlFlowGraph;
use crate::basic::annotations::Annotations;
use crate::basic::count::{self, ProgramSize};
use crate::basic::layout::compute_static_size;
use crate::basic::names::NameAllocator;
use crate::basic::{ExprKind, Listing, StatementKind, TokenizedProgram};
use crate::common::Category;

/// The fraction of its size that a program may gain to save the same fraction of its time: if it has to be packed into
/// a category's lines, if only its size matters, and under a byte limit.
const PACKING_SPEED_WEIGHT: f64 = 1.0;
const SHRINKING_SPEED_WEIGHT: f64 = 0.05;
const BYTE_LIMIT_SPEED_WEIGHT: f64 = 1e-4;
/// The multiple of `PACKING_SPEED_WEIGHT` for a build whose size matters only until it fits.
const SPARE_ROOM_WEIGHT_FACTOR: f64 = 8.0;
/// Speed is a BASIC game's difficulty, so time beyond this multiple of the source's weighs much more.
const MAX_TIME_RATIO: f64 = 1.02;
const EXCESS_TIME_WEIGHT: f64 = 2.0;
/// Without a category, a program of at most this many lines stays within them.
const TEN_LINER_LINE_COUNT: usize = 10;
/// The letters that are left for temporary variables if a program has to be packed.
const RESERVED_LETTER_COUNT: usize = 4;

/// One version of a program.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub listing: OptimizedListing,
    /// The estimated run time, as a multiple of the source's.
    pub time_ratio: f64,
    /// The size that the source's whole run time is worth, and the extra for time beyond `MAX_TIME_RATIO`.
    time_weights: [f64; 2],
}

impl Candidate {
    pub(super) fn from_source(listing: OptimizedListing) -> Candidate {
        Candidate { listing, time_ratio: 1.0, time_weights: [0.0; 2] }
    }

    /// Whether run time can decide between this version and another that fits.
    pub fn depends_on_speed(&self) -> bool {
        self.time_weights[1] > 0.0
    }

    /// The size plus the worth of the run time, if that is `time_ratio` times the source's. Lower is better.
    pub fn compute_cost(&self, time_ratio: f64) -> f64 {
        let [weight, excess_weight] = self.time_weights;
        measure_total(&self.listing.size) as f64
            + weight * time_ratio
            + excess_weight * (time_ratio - MAX_TIME_RATIO).max(0.0)
    }
}

fn measure_total(size: &ProgramSize) -> usize {
    if size.category.and_then(Category::byte_limit).is_some() { size.byte_count } else { size.count_characters() }
}

/// Selects among the rewrites that can make packing harder.
#[derive(Clone, Copy)]
struct Plan {
    /// Size may be spent on speed.
    favors_speed: bool,
    packs_data: bool,
    /// Constants and repeated expressions may get variables.
    adds_variables: bool,
    /// Variables may lose their letters to the packer, and POKEs may be redirected.
    is_last_resort: bool,
}

pub struct CandidateBuilder<'a> {
    source: &'a SourceFacts<'a>,
    unchanged: &'a OptimizedListing,
    builder: TermBuilder,
    renderer: Renderer<'a>,
    /// The program after the passes that every plan has, and the same with its tables in their shortest form.
    reduced: IrProgram,
    with_packed_data: Option<IrProgram>,
    source_cycles: f64,
    time_weights: [f64; 2],
    /// The least weight that time has in any plan.
    min_time_weight: f64,
}

impl<'a> CandidateBuilder<'a> {
    /// Fails with the reason why the program cannot be rewritten.
    pub fn new(source: &'a SourceFacts<'a>, unchanged: &'a OptimizedListing) -> Result<CandidateBuilder<'a>, String> {
        let (graph, category) = (source.graph, unchanged.size.category);
        let cost_model = CostModel::new(graph.listing, category);
        let mut builder = TermBuilder::new(cost_model);
        let leaking_names = builder.semantics.stack_leaking_functions;
        builder.has_leaking_function = graph.nodes.iter().any(|node| {
            matches!(node.statement.kind, StatementKind::DefFn { .. })
                && node
                    .statement
                    .any(&|part| matches!(part.kind, ExprKind::Call(name, _) if leaking_names.contains(&name)))
        });
        let mut reduced = lift_program(source, &builder)?;
        let needs_packing = category.and_then(Category::max_line_count).is_some() && !unchanged.size.fits;
        reduced.reserved_letter_count = if needs_packing { RESERVED_LETTER_COUNT } else { 0 };
        passes::simplify_jumps(&mut reduced);
        estimate_frequencies(&mut reduced);
        let compacts_numbers = std::mem::take(&mut builder.compacts_numbers);
        let source_cycles = CycleModel::new(&builder, &reduced).estimate_source(&reduced, graph).max(1.0);
        builder.compacts_numbers = compacts_numbers && reduced.permissions.rewrites_expressions;
        passes::reduce_program(&mut reduced, &builder);
        passes::shorten_data(&mut reduced, &builder);
        let mut packed = reduced.clone();
        let has_table = passes::read_array_table(&mut packed, &builder);
        let with_packed_data = (passes::pack_data(&mut packed, &builder) || has_table).then(|| {
            passes::clean_up(&mut packed, &builder);
            packed
        });
        let size = reduced
            .instructions
            .iter()
            .map(|instruction| builder.measure_operation(&instruction.operation) + 1)
            .sum::<usize>() as f64;
        let min_weight = if cost_model.counts_bytes { BYTE_LIMIT_SPEED_WEIGHT } else { SHRINKING_SPEED_WEIGHT };
        let weights = [
            if needs_packing { PACKING_SPEED_WEIGHT } else { min_weight },
            if cost_model.counts_bytes { 0.0 } else { EXCESS_TIME_WEIGHT },
        ];
        Ok(CandidateBuilder {
            source,
            unchanged,
            builder,
            renderer: Renderer {
                graph,
                cost_model,
                category,
                annotations: Annotations::extract(&unchanged.text, graph.listing),
            },
            reduced,
            with_packed_data,
            source_cycles,
            time_weights: weights.map(|weight| weight * size),
            min_time_weight: min_weight * size,
        })
    }

    fn find_max_line_count(&self) -> Option<usize> {
        let is_ten_liner = self.source.graph.listing.lines.len() <= TEN_LINER_LINE_COUNT;
        self.renderer.category.map_or(is_ten_liner.then_some(TEN_LINER_LINE_COUNT), Category::max_line_count)
    }

    /// The characters by which `size` exceeds the permitted lines.
    fn measure_overflow(&self, size: &ProgramSize) -> usize {
        let extra_line_count =
            self.find_max_line_count().map_or(0, |max_count| size.lines.len().saturating_sub(max_count));
        let max_length = size.max_line_length.unwrap_or(usize::MAX);
        let excess: usize = size.lines.iter().map(|line| line.length.saturating_sub(max_length)).sum();
        extra_line_count * self.builder.cost_model.max_line_size + excess
    }

    /// Returns the versions that are better than the source, the best first.
    pub fn build_candidates(&self) -> Vec<Candidate> {
        let smallest = Plan { favors_speed: false, packs_data: true, adds_variables: true, is_last_resort: false };
        let mut plans = vec![smallest];
        plans.extend((self.time_weights[0] > self.min_time_weight).then_some(Plan { favors_speed: true, ..smallest }));
        let mut candidates: Vec<Candidate> = plans.into_iter().filter_map(|plan| self.build_candidate(plan)).collect();
        let fallbacks = [
            self.with_packed_data.is_some().then_some(Plan { packs_data: false, ..smallest }),
            Some(Plan { adds_variables: false, ..smallest }),
            Some(Plan { is_last_resort: true, ..smallest }),
        ];
        for plan in fallbacks.into_iter().flatten() {
            // Other plans cannot make up for much.
            let max_overflow = 2 * TEN_LINER_LINE_COUNT * self.builder.cost_model.max_line_size;
            let overflow = candidates.iter().map(|candidate| self.measure_overflow(&candidate.listing.size)).min();
            if overflow.is_none_or(|overflow| (1..max_overflow).contains(&overflow)) {
                candidates.extend(self.build_candidate(plan));
            }
        }
        let rank = |size: &ProgramSize| (self.measure_overflow(size), measure_total(size));
        candidates.retain(|candidate| rank(&candidate.listing.size) < rank(&self.unchanged.size));
        let rank = |candidate: &Candidate| match self.measure_overflow(&candidate.listing.size) {
            0 => (0, candidate.compute_cost(candidate.time_ratio)),
            overflow => (overflow, candidate.compute_cost(1.0)),
        };
        candidates.sort_by(|a, b| rank(a).0.cmp(&rank(b).0).then(rank(a).1.total_cmp(&rank(b).1)));
        candidates.dedup_by(|a, b| a.listing.text == b.listing.text);
        candidates
    }

    /// If a packed version fits, adds one that spends the spare room on speed, and moves the fastest that fits to the front.
    pub fn prefer_fastest(&mut self, candidates: &mut Vec<Candidate>) {
        let is_packed = self.time_weights[0] > self.min_time_weight;
        if !is_packed || !candidates.first().is_some_and(|best| best.listing.size.fits) {
            return;
        }
        self.time_weights[0] *= SPARE_ROOM_WEIGHT_FACTOR;
        candidates.extend(self.build_candidate(Plan {
            favors_speed: true,
            packs_data: true,
            adds_variables: true,
            is_last_resort: false,
        }));
        candidates
            .sort_by(|a, b| b.listing.size.fits.cmp(&a.listing.size.fits).then(a.time_ratio.total_cmp(&b.time_ratio)));
    }

    fn build_candidate(&self, plan: Plan) -> Option<Candidate> {
        let (builder, graph) = (&self.builder, self.source.graph);
        let mut program = self.with_packed_data.as_ref().filter(|_| plan.packs_data).unwrap_or(&self.reduced).clone();
        let size_per_cycle =
            if plan.favors_speed { self.time_weights[0] } else { self.min_time_weight } / self.source_cycles;
        if plan.adds_variables {
            passes::share_subexpressions(&mut program, builder, size_per_cycle);
            passes::place_constants(&mut program, builder, size_per_cycle);
        }
        if plan.favors_speed {
            passes::create_hot_variables_first(&mut program, builder, size_per_cycle);
        }
        // A program ends after its last line anyway.
        program.instructions.pop_if(|last| last.operation.match_command("END").is_some());
        let names = passes::assign_names(&program, NameAllocator::new(graph), plan.is_last_resort)?;
        let goal = PackingGoal {
            max_line_count: self.find_max_line_count(),
            size_per_cycle: self.time_weights[0] / self.source_cycles,
            max_cycles: MAX_TIME_RATIO * self.source_cycles,
            size_per_excess_cycle: self.time_weights[1] / self.source_cycles,
            redirects_pokes: plan.is_last_resort,
        };
        let packed = pack_program(&program, builder, &names, goal)?;
        let listing = self.create_listing(&program, &names, &packed)?;
        Some(Candidate { listing, time_ratio: packed.cycles / self.source_cycles, time_weights: self.time_weights })
    }

    /// The new number of each source line that still has code.
    fn map_lines(&self, packed: &PackedProgram) -> Vec<Option<u16>> {
        let (graph, mut origins) = (self.source.graph, packed.statement_origins.iter());
        let mut line_map = vec![None; graph.listing.lines.len()];
        for (number, bytes) in &packed.lines {
            for &node in origins.by_ref().take(self.builder.cost_model.parse(bytes).statements.len()).flatten() {
                line_map[graph.nodes[node].line_index].get_or_insert(*number);
            }
        }
        line_map
    }

    /// Returns `None` if the result is invalid or needs too much memory.
    fn create_listing(
        &self,
        program: &IrProgram,
        names: &NameAssignment,
        packed: &PackedProgram,
    ) -> Option<OptimizedListing> {
        let (graph, cost_model) = (self.source.graph, self.builder.cost_model);
        let (mut renamed_variables, mut removed_variables) = (Vec::new(), Vec::new());
        for (variable, name) in
            program.variables.iter().zip(&names.names).filter(|(variable, _)| !variable.is_generated())
        {
            match name.as_ref().map(|name| cost_model.dialect().to_variable_key(name, variable.key.ends_with("()"))) {
                Some(key) if key == variable.key => {}
                Some(key) => renamed_variables.push((variable.key.clone(), key)),
                None => removed_variables.push(variable.key.clone()),
            }
        }
        let stored = match program.permissions.rewrites_expressions {
            true => graph.listing.program.with_lines(cost_model.dialect(), packed.lines.iter().cloned()),
            false => relocate_addresses(graph, cost_model, &packed.lines),
        };
        let autostart = stored.autostart.and(packed.autostart.or(Some(packed.lines.first()?.0)));
        let text = self.renderer.format_listing(
            &TokenizedProgram { autostart, ..stored },
            &self.map_lines(packed),
            &renamed_variables,
            &removed_variables,
        )?;
        let listing = Listing::new(&text, cost_model.model);
        let growth = compute_static_size(&ControlFlowGraph::new(&listing)).saturating_sub(compute_static_size(graph));
        if listing.has_errors()
            || listing.statements().count() != packed.statement_origins.len()
            || growth > self.source.constraints.max_growth
        {
            return None;
        }
        let mut result = OptimizedListing {
            size: count::measure_by_method(&listing, self.renderer.category, cost_model.method),
            text,
            statement_origins: packed.statement_origins.clone(),
            renamed_variables,
            removed_variables,
            blocking_statements: Vec::new(),
            remarks: self.unchanged.remarks.clone(),
        };
        explain_excess(&mut result, graph, &packed.line_breaks);
        result.remarks.extend(describe_unreachable_code(graph, &program.unreachable_statements));
        result.remarks.extend(describe_slow_rewrites(graph, &packed.slow_rewrites, self.source_cycles));
        if self.builder.compacts_numbers && packed.cycles > self.source_cycles * (1.0 + MIN_REPORTED_SLOWDOWN) {
            result
                .remarks
                .push("writing numbers without their hidden values, as in VAL \"10\", costs speed".to_owned());
        }
        Some(result)
    }
}
