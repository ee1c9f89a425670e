//! Proves that execution reaches only assembled instructions and known ROM routines, with a balanced stack.

use super::access_map::AccessMap;
use super::code_map::{CodeMap, DecodedInstruction};
use crate::cpu::mos6510::opcodes::{AddressingMode, Mnemonic::*};

/// ROM routines that access only the system's own variables, the screen and the I/O chips.
const SELF_CONTAINED_ROM_ROUTINES: [u16; 19] = [
    0xBDCD, // Print the integer in A and X
    0xE50A, // PLOT
    0xE50C, // Set the cursor position
    0xE544, // Clear the screen
    0xE566, // Move the cursor home
    0xE56C, // Update the cursor's pointers
    0xE716, // Print A on the screen
    0xE8EA, // Scroll the screen
    0xE9FF, // Clear row X
    0xFCE2, // Reset
    0xFF81, // CINT
    0xFF84, // IOINIT
    0xFF9F, // SCNKEY
    0xFFCF, // CHRIN
    0xFFD2, // CHROUT
    0xFFDE, // RDTIM
    0xFFE1, // STOP
    0xFFE4, // GETIN
    0xFFF0, // PLOT
];

/// KERNAL code that ends an interrupt by pulling Y, X and A.
const KERNAL_INTERRUPT_EXITS: [u16; 4] = [0xEA31, 0xEA7E, 0xEA81, 0xFEBC];

/// The address of each interrupt vector, and the stack state in which its handler starts.
const INTERRUPT_VECTORS: [(u32, StackState); 5] = [
    (0x0314, StackState::KERNAL_INTERRUPT),
    (0x0316, StackState::KERNAL_INTERRUPT),
    (0x0318, StackState::INTERRUPT),
    (0xFFFA, StackState::INTERRUPT),
    (0xFFFE, StackState::INTERRUPT),
];

#[derive(Clone, Copy, PartialEq, Eq)]
struct StackState {
    /// Whether the return address was pushed by an interrupt and not by `jsr`.
    in_interrupt: bool,
    /// The number of bytes on the stack above the return address.
    pushed_count: u8,
}

impl StackState {
    const SUBROUTINE: StackState = StackState { in_interrupt: false, pushed_count: 0 };
    const INTERRUPT: StackState = StackState { in_interrupt: true, pushed_count: 0 };
    /// The KERNAL pushes A, X and Y before it jumps through $0314 or $0316.
    const KERNAL_INTERRUPT: StackState = StackState { in_interrupt: true, pushed_count: 3 };
}

/// The facts about a program whose control flow is proved.
pub(super) struct VerifiedControlFlow {
    /// Whether an interrupt handler of the program can change A, X or Y between two instructions.
    pub has_interrupt_handler: bool,
}

/// Returns `None` if any jump, return or fall-through could reach an unknown address.
pub(super) fn verify_control_flow(code: &CodeMap, memory: &AccessMap) -> Option<VerifiedControlFlow> {
    let handlers = find_interrupt_handlers(code, memory)?;
    let has_interrupt_handler = !handlers.is_empty();
    let mut verifier = FlowVerifier {
        code,
        memory,
        has_interrupt_handler,
        states: vec![None; code.instructions.len()],
        worklist: Vec::new(),
    };
    verifier.enter(code.entry_point, StackState::SUBROUTINE)?;
    for (address, state) in handlers {
        verifier.enter(address, state)?;
    }
    verifier.drain_worklist()?;
    // Code that nothing in the program reaches may still be called with SYS.
    for (index, instruction) in code.instructions.iter().enumerate() {
        if verifier.states[index].is_none() {
            verifier.enter(instruction.entry.address, StackState::SUBROUTINE)?;
            verifier.drain_worklist()?;
        }
    }
    Some(VerifiedControlFlow { has_interrupt_handler })
}

/// Returns every address that the program can store in an interrupt vector.
fn find_interrupt_handlers(code: &CodeMap, memory: &AccessMap) -> Option<Vec<(u16, StackState)>> {
    let mut handlers = Vec::new();
    for (vector, state) in INTERRUPT_VECTORS {
        let low_bytes = memory.find_stored_values(vector)?;
        let high_bytes = memory.find_stored_values(vector + 1)?;
        if low_bytes.is_empty() != high_bytes.is_empty()
            || !code.blocks.find_overlapping(&(vector..vector + 2)).is_empty()
        {
            return None;
        }
        for &low in &low_bytes {
            for &high in &high_bytes {
                let address = u16::from_le_bytes([low, high]);
                // Constant propagation restarts only at `jump_targets`.
                if !code.jump_targets.contains(&address) && !KERNAL_INTERRUPT_EXITS.contains(&address) {
                    return None;
                }
                handlers.push((address, state));
            }
        }
    }
    Some(handlers)
}

/// Each method returns `None` if the proof fails.
struct FlowVerifier<'a> {
    code: &'a CodeMap<'a>,
    memory: &'a AccessMap,
    has_interrupt_handler: bool,
    /// The stack state before each instruction that has been reached.
    states: Vec<Option<StackState>>,
    worklist: Vec<(usize, StackState)>,
}

impl FlowVerifier<'_> {
    /// Records that execution can reach `address` with the stack in `state`.
    fn enter(&mut self, address: u16, state: StackState) -> Option<()> {
        let Some(index) = self.code.find_instruction(address.into()) else {
            let is_known_routine = match state {
                StackState::SUBROUTINE => SELF_CONTAINED_ROM_ROUTINES.contains(&address),
                StackState::KERNAL_INTERRUPT => KERNAL_INTERRUPT_EXITS.contains(&address),
                _ => false,
            };
            return (is_known_routine && !self.memory.may_replace_rom).then_some(());
        };
        match self.states[index].replace(state) {
            None => self.worklist.push((index, state)),
            Some(previous_state) if previous_state != state => return None,
            Some(_) => {}
        }
        Some(())
    }

    fn drain_worklist(&mut self) -> Option<()> {
        while let Some((index, state)) = self.worklist.pop() {
            self.enter_successors(&self.code.instructions[index], state)?;
        }
        Some(())
    }

    fn enter_successors(&mut self, instruction: &DecodedInstruction, mut state: StackState) -> Option<()> {
        match (instruction.mnemonic, instruction.mode) {
            (Tsx | Txs | Tas | Las, _) | (_, AddressingMode::Indirect) => return None,
            (Rts, _) => return (state == StackState::SUBROUTINE).then_some(()),
            (Rti, _) => return (state == StackState::INTERRUPT).then_some(()),
            // A handler of the program could return from `brk` to an address that skips one byte.
            (Brk, _) => return (!self.has_interrupt_handler).then_some(()),
            (Jam, _) => return Some(()),
            (Jmp, _) => return self.enter(instruction.target?, state),
            (Jsr, _) => self.enter(instruction.target?, StackState::SUBROUTINE)?,
            (Pha | Php, _) => state.pushed_count = state.pushed_count.checked_add(1)?,
            (Pla | Plp, _) => state.pushed_count = state.pushed_count.checked_sub(1)?,
            (branch, AddressingMode::Relative) => {
                self.enter(instruction.target?, state)?;
                if instruction.known.find_taken_branches().any(|taken| taken == branch) {
                    return Some(());
                }
            }
            _ => {}
        }
        self.enter(u16::try_from(instruction.addresses().end).ok()?, state)
    }
}
