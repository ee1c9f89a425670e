//! Chooses a form for each branch and divides the instructions into lines.
//!
//! A label that a jump names needs a line of its own, and an IF ends its line. A [`Patch`] removes such a constraint,
//! at a cost in size or speed. `search` selects the patches, and `lines` finds the best line breaks for a selection.

mod branch_patches;
mod fillers;
mod lines;
mod loop_patches;
mod masking;
mod motion;
mod output;
mod patch;
mod predication;
mod search;
mod unit;

pub use output::{PackedProgram, SlowRewrite};
pub use patch::PatchKind;

use super::algebra::Simplifier;
use super::ir::{FlowGraph, IrProgram, TermBuilder, VariableSet};
use super::passes::NameAssignment;
use super::speed::CycleModel;
use fillers::Fillers;
use patch::Patch;
use unit::Unit;

/// What the packer minimises.
#[derive(Clone, Copy)]
pub struct PackingGoal {
    pub max_line_count: Option<usize>,
    /// The size that one saved cycle is worth.
    pub size_per_cycle: f64,
    /// Beyond this many cycles, each costs `size_per_excess_cycle` in addition.
    pub max_cycles: f64,
    pub size_per_excess_cycle: f64,
    /// A guarded POKE may write to address 0 when its condition is false.
    pub redirects_pokes: bool,
}

impl PackingGoal {
    pub fn evaluate(&self, size: usize, cycles: f64) -> f64 {
        size as f64 + self.size_per_cycle * cycles + self.size_per_excess_cycle * (cycles - self.max_cycles).max(0.0)
    }
}

struct Packer<'a> {
    builder: &'a TermBuilder,
    program: &'a IrProgram,
    flow: FlowGraph,
    /// For each instruction, the variables that can be read without an error.
    readable: Vec<VariableSet>,
    references: Vec<usize>,
    cycles: CycleModel<'a>,
    goal: PackingGoal,
    /// The stored name of each variable.
    names: Vec<Vec<u8>>,
    temporaries: Vec<Vec<u8>>,
    /// For each instruction.
    units: Vec<Unit>,
    fillers: Fillers,
    patches: Vec<Patch>,
}

/// Returns `None` if the lines that computed jumps reach cannot keep their numbers.
pub fn pack_program(
    program: &IrProgram,
    builder: &TermBuilder,
    names: &NameAssignment,
    goal: PackingGoal,
) -> Option<PackedProgram> {
    let (flow, format) = (FlowGraph::new(program), builder.cost_model.dialect().program_format());
    let mut packer = Packer {
        builder,
        program,
        readable: flow.compute_readable_variables(program, builder),
        flow,
        references: program.count_references(),
        cycles: CycleModel::new(builder, program),
        goal,
        names: names.names.iter().map(|name| format.encode_name(name.as_deref().unwrap_or("z"))).collect(),
        temporaries: names.temporaries.iter().map(|name| format.encode_name(name)).collect(),
        units: Vec::new(),
        fillers: Fillers::default(),
        patches: Vec::new(),
    };
    packer.units = program.instructions.iter().map(|instruction| packer.create_unit(instruction)).collect();
    packer.fillers = packer.measure_fillers();
    if program.permissions.restructures {
        packer.patches = [packer.find_predications(), packer.find_branch_patches(), packer.find_loop_patches()]
            .into_iter()
            .flatten()
            .collect();
    }
    let selection = packer.search();
    packer.write_program(&selection)
}

impl Packer<'_> {
    /// A simplifier that removes no read of a variable.
    fn simplifier(&self) -> Simplifier<'_> {
        Simplifier { builder: self.builder, readable: VariableSet::default() }
    }
}
