//! Checks that calls and returns match, and finds the flags that later code can read.

use super::code_map::CodeMap;
use super::instruction::{ALL_FLAGS, CodeInstruction, Flags, find_read_flags, find_written_flags};
use crate::cpu::FlowKind;

/// Routines of the 48K ROM that read neither the flags nor their return address.
const PLAIN_ROM_ROUTINES: [u16; 14] = [
    0x0010, // Print A
    0x028E, // KEY-SCAN
    0x03B5, // BEEPER
    0x0D6B, // CLS
    0x0DAF, // CL-ALL
    0x0DFE, // CL-SC-ALL
    0x0E44, // CL-LINE
    0x1601, // CHAN-OPEN
    0x1A1B, // OUT-NUM-1
    0x203C, // PR-STRING
    0x229B, // Set the border from A
    0x22AA, // PIXEL-ADD
    0x22E5, // PLOT-SUB
    0x2D2B, // STACK-BC
];

/// The stack depth after SP has been loaded, at which no return address is on top.
const NEW_STACK_DEPTH: u16 = 1000;

pub struct ControlFlow {
    /// Whether each routine leaves its return address alone, and returns to it.
    pub has_balanced_stack: bool,
    /// For each instruction, the flags that can be read from its start before they are overwritten.
    live_flags: Vec<Flags>,
    /// The flags that can be read after a return.
    return_flags: Flags,
}

impl ControlFlow {
    pub fn analyze(code: &CodeMap) -> ControlFlow {
        let has_balanced_stack = verify_stack(code).is_some();
        // BASIC reads no flag after USR.
        let return_flags = if has_balanced_stack && !code.has_code_pointers { 0 } else { ALL_FLAGS };
        let mut flow = ControlFlow { has_balanced_stack, live_flags: vec![0; code.instructions.len()], return_flags };
        loop {
            let previous = (flow.live_flags.clone(), flow.return_flags);
            for (index, instruction) in code.instructions.iter().enumerate().rev() {
                let text = &instruction.decoded.text;
                flow.live_flags[index] =
                    find_read_flags(text) | flow.find_flags_after(code, instruction) & !find_written_flags(text);
                if instruction.decoded.flow == FlowKind::Call {
                    flow.return_flags |= flow.find_flags_at(code, instruction.end_address());
                }
            }
            if previous.0 == flow.live_flags && previous.1 == flow.return_flags {
                return flow;
            }
        }
    }

    fn find_flags_at(&self, code: &CodeMap, address: u32) -> Flags {
        code.find_instruction(address).map_or(ALL_FLAGS, |index| self.live_flags[index])
    }

    /// The flags that can be read after `instruction` before they are overwritten.
    pub fn find_flags_after(&self, code: &CodeMap, instruction: &CodeInstruction) -> Flags {
        let (flow, target) = (instruction.decoded.flow, instruction.find_jump_target());
        let taken_flags = match (flow, target) {
            (FlowKind::Sequential | FlowKind::Halt, _) => 0,
            (FlowKind::Return, _) => self.return_flags,
            // The routine may preserve a flag.
            (FlowKind::Call, Some(target)) if is_plain_rom_routine(target) => 0,
            (FlowKind::Jump, Some(target)) if is_plain_rom_routine(target) => self.return_flags,
            (_, Some(target)) => self.find_flags_at(code, target.into()),
            (_, None) => ALL_FLAGS,
        };
        let next_flags =
            if instruction.decoded.can_fall_through { self.find_flags_at(code, instruction.end_address()) } else { 0 };
        taken_flags | next_flags
    }
}

fn is_plain_rom_routine(address: u16) -> bool {
    PLAIN_ROM_ROUTINES.contains(&address)
}

/// Returns `None` unless every instruction has one stack depth, no routine reaches below its own pushes, and every
/// return is at depth 0. Code that nothing reaches is taken for a routine.
fn verify_stack(code: &CodeMap) -> Option<()> {
    let mut depths: Vec<Option<u16>> = vec![None; code.instructions.len()];
    for root in std::iter::once(code.entry_point).chain(code.instructions.iter().map(|root| root.address)) {
        let is_visited = code.find_instruction(root.into()).is_some_and(|index| depths[index].is_some());
        let mut worklist = if is_visited { Vec::new() } else { vec![(u32::from(root), 0)] };
        while let Some((address, depth)) = worklist.pop() {
            let Some(index) = code.find_instruction(address) else {
                (depth == 0 && is_plain_rom_routine(address as u16)).then_some(())?;
                continue;
            };
            let instruction = &code.instructions[index];
            let next_depth = match instruction.split() {
                ("ld", "sp", source) if source.starts_with('$') => NEW_STACK_DEPTH,
                ("push", ..) => depth + 1,
                ("pop", ..) => depth.checked_sub(1)?,
                ("ex", "(sp)", _) if depth > 0 => depth,
                (_, "sp" | "(sp)", _) | (_, _, "sp") => return None,
                _ => depth,
            };
            match depths[index].replace(next_depth) {
                Some(previous_depth) if previous_depth == next_depth => continue,
                Some(_) => return None,
                None => {}
            }
            match (instruction.decoded.flow, instruction.find_jump_target()) {
                (FlowKind::Call, Some(target)) => worklist.push((target.into(), 0)),
                (FlowKind::Jump, Some(target)) => worklist.push((target.into(), depth)),
                (FlowKind::Return, _) if depth == 0 => {}
                (FlowKind::Return | FlowKind::Jump | FlowKind::Call, _) => return None,
                _ => {}
            }
            worklist.extend(instruction.decoded.can_fall_through.then(|| (instruction.end_address(), next_depth)));
        }
    }
    Some(())
}
