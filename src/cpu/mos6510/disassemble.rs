//! Disassembles one 6510 instruction.

use super::opcodes::{self, AddressingMode, Mnemonic, OPCODES, Opcode};
use crate::cpu::{CycleCount, FlowKind, Instruction};

/// Disassembles the instruction at `address`. `read` returns the byte at an address.
pub fn disassemble(address: u16, read: impl Fn(u16) -> u8) -> Instruction {
    let bytes = [0, 1, 2].map(|offset| read(address.wrapping_add(offset)));
    let Opcode { mnemonic, mode, cycles, has_page_penalty } = OPCODES[usize::from(bytes[0])];
    let target = opcodes::decode_operand_address(address, bytes);
    let extra_cycles = match (mode, target) {
        (AddressingMode::Relative, Some(target)) => 1 + u8::from(target >> 8 != address.wrapping_add(2) >> 8),
        // No index crosses a page from the first address of that page.
        (AddressingMode::AbsoluteX | AddressingMode::AbsoluteY, _) if bytes[1] == 0 => 0,
        _ => has_page_penalty.into(),
    };
    Instruction {
        length: mode.length(),
        text: opcodes::format_instruction(bytes[0], &opcodes::format_operand(address, bytes)),
        target,
        has_immediate_target: false,
        can_fall_through: !mnemonic.ends_sequential_flow(),
        cycles: CycleCount { min: cycles, max: cycles + extra_cycles },
        flow: match mnemonic {
            Mnemonic::Jsr => FlowKind::Call,
            Mnemonic::Rts | Mnemonic::Rti => FlowKind::Return,
            _ if mnemonic == Mnemonic::Jmp || mode == AddressingMode::Relative => FlowKind::Jump,
            _ => FlowKind::Sequential,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn disassemble_at_c000(bytes: [u8; 3]) -> Instruction {
        disassemble(0xC000, |address| bytes[usize::from(address - 0xC000)])
    }

    #[test]
    fn operands_are_formatted_by_mode() {
        assert_eq!(disassemble_at_c000([0xB1, 0xFB, 0]).text, "lda ($FB),y");
        assert_eq!(disassemble_at_c000([0xA9, 0x0E, 0]).text, "lda #$0E");
        assert_eq!(disassemble_at_c000([0x9D, 0x00, 0x04]).text, "sta $0400,x");
        assert_eq!(disassemble_at_c000([0x0A, 0, 0]).text, "asl");
    }

    #[test]
    fn a_branch_reports_its_target() {
        let branch = disassemble_at_c000([0xD0, 0xFC, 0]);
        assert_eq!((branch.text.as_str(), branch.target, branch.length), ("bne $BFFE", Some(0xBFFE), 2));
    }
}
