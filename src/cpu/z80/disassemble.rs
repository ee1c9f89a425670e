//! Disassembles one Z80 instruction. `x`, `y` and `z` are the three octal digits of its opcode.

use super::cycle_counts::count_cycles;
use crate::cpu::{FlowKind, Instruction};

const CONDITIONS: [&str; 8] = ["nz", "z", "nc", "c", "po", "pe", "p", "m"];
const ARITHMETIC: [&str; 8] = ["add a,", "adc a,", "sub ", "sbc a,", "and ", "xor ", "or ", "cp "];
const SHIFTS: [&str; 8] = ["rlc", "rrc", "rl", "rr", "sla", "sra", "sll", "srl"];
const REGISTERS: [&str; 8] = ["b", "c", "d", "e", "h", "l", "(hl)", "a"];
const BLOCK_INSTRUCTIONS: [[&str; 4]; 4] = [
    ["ldi", "cpi", "ini", "outi"],
    ["ldd", "cpd", "ind", "outd"],
    ["ldir", "cpir", "inir", "otir"],
    ["lddr", "cpdr", "indr", "otdr"],
];

pub fn disassemble(address: u16, peek: impl Fn(u16) -> u8) -> Instruction {
    let mut decoder = Z80Decoder::new(address, &peek);
    let text = decoder.decode_instruction();
    Instruction {
        length: decoder.next_address.wrapping_sub(address) as u8,
        text,
        target: decoder.target,
        has_immediate_target: decoder.has_immediate_target,
        flow: decoder.flow,
        can_fall_through: decoder.can_fall_through,
        cycles: count_cycles([0, 1, 2, 3].map(|offset| peek(address.wrapping_add(offset)))),
    }
}

/// Returns the instruction that starts with `bytes`, with a placeholder for each value: `n` for a byte, `nn` for a word,
/// `rel` for the target of a relative jump and `d` for a displacement. The assembler's table is built from these.
pub fn format_template(bytes: [u8; 4]) -> String {
    let peek = |address: u16| bytes[usize::from(address)];
    Z80Decoder { uses_placeholders: true, ..Z80Decoder::new(0, &peek) }.decode_instruction()
}

struct Z80Decoder<'a> {
    uses_placeholders: bool,
    peek: &'a dyn Fn(u16) -> u8,
    next_address: u16,
    /// `hl`, `ix` or `iy`.
    hl_name: &'static str,
    target: Option<u16>,
    has_immediate_target: bool,
    flow: FlowKind,
    can_fall_through: bool,
}

pub(super) fn split_octal_digits(opcode: u8) -> (usize, usize, usize) {
    (usize::from(opcode >> 6), usize::from(opcode >> 3 & 7), usize::from(opcode & 7))
}

impl<'a> Z80Decoder<'a> {
    fn new(address: u16, peek: &'a dyn Fn(u16) -> u8) -> Z80Decoder<'a> {
        Z80Decoder {
            uses_placeholders: false,
            peek,
            next_address: address,
            hl_name: "hl",
            target: None,
            has_immediate_target: false,
            flow: FlowKind::Sequential,
            can_fall_through: true,
        }
    }

    fn format_value(&self, placeholder: &str, value: std::fmt::Arguments) -> String {
        if self.uses_placeholders { placeholder.to_owned() } else { value.to_string() }
    }

    fn read_byte(&mut self) -> u8 {
        let byte = (self.peek)(self.next_address);
        self.next_address = self.next_address.wrapping_add(1);
        byte
    }

    fn format_immediate(&mut self) -> String {
        let byte = self.read_byte();
        self.format_value("n", format_args!("${byte:02X}"))
    }

    fn format_target(&mut self, placeholder: &str, address: u16) -> String {
        self.target = Some(address);
        self.format_value(placeholder, format_args!("${address:04X}"))
    }

    fn format_word(&mut self) -> String {
        let word = u16::from_le_bytes([self.read_byte(), self.read_byte()]);
        self.format_target("nn", word)
    }

    fn format_relative(&mut self) -> String {
        self.flow = FlowKind::Jump;
        let offset = self.read_byte() as i8;
        self.format_target("rel", self.next_address.wrapping_add_signed(offset.into()))
    }

    fn format_register(&mut self, number: usize) -> String {
        match (number, self.hl_name) {
            (_, "hl") | (0..=3 | 7, _) => REGISTERS[number].to_owned(),
            (6, index) => {
                let displacement = self.read_byte() as i8;
                format!("({index}{})", self.format_value("+d", format_args!("{displacement:+}")))
            }
            (half, index) => format!("{index}{}", REGISTERS[half]),
        }
    }

    fn pair_name(&self, number: usize, fourth_name: &'static str) -> &'static str {
        ["bc", "de", self.hl_name, fourth_name][number / 2]
    }

    fn with_flow(&mut self, flow: FlowKind, text: String) -> String {
        self.flow = flow;
        text
    }

    fn with_unconditional_flow(&mut self, flow: FlowKind, text: String) -> String {
        self.can_fall_through = false;
        self.with_flow(flow, text)
    }

    fn decode_instruction(&mut self) -> String {
        let opcode = self.read_byte();
        let hl = self.hl_name;
        match split_octal_digits(opcode) {
            (0, y, z) => self.decode_opcodes_00_to_3f(y, z),
            (1, 6, 6) => {
                self.flow = FlowKind::Halt;
                "halt".into()
            }
            (1, 6, z) => format!("ld {},{}", self.format_register(6), REGISTERS[z]),
            (1, y, 6) => format!("ld {},{}", REGISTERS[y], self.format_register(6)),
            (1, y, z) => format!("ld {},{}", self.format_register(y), self.format_register(z)),
            (2, y, z) => format!("{}{}", ARITHMETIC[y], self.format_register(z)),
            (_, y, 0) => self.with_flow(FlowKind::Return, format!("ret {}", CONDITIONS[y])),
            (_, 1, 1) => self.with_unconditional_flow(FlowKind::Return, "ret".into()),
            (_, 3, 1) => "exx".into(),
            (_, 5, 1) => self.with_unconditional_flow(FlowKind::Jump, format!("jp ({hl})")),
            (_, 7, 1) => format!("ld sp,{hl}"),
            (_, y, 1) => format!("pop {}", self.pair_name(y, "af")),
            (_, y, 2) => {
                self.flow = FlowKind::Jump;
                format!("jp {},{}", CONDITIONS[y], self.format_word())
            }
            (_, 0, 3) => {
                let text = format!("jp {}", self.format_word());
                self.with_unconditional_flow(FlowKind::Jump, text)
            }
            (_, 1, 3) => self.decode_cb_prefixed(),
            (_, 2, 3) => format!("out ({}),a", self.format_immediate()),
            (_, 3, 3) => format!("in a,({})", self.format_immediate()),
            (_, 4, 3) => format!("ex (sp),{hl}"),
            (_, y, 3) => ["ex de,hl", "di", "ei"][y - 5].into(),
            (_, y, 4) => self.decode_call(&format!("{},", CONDITIONS[y])),
            (_, 1, 5) => self.decode_call(""),
            (_, 5, 5) => self.decode_ed_prefixed(),
            (_, 3 | 7, 5) if matches!((self.peek)(self.next_address), 0xDD | 0xED | 0xFD) => {
                format!("defb ${opcode:02X}")
            }
            (_, 3 | 7, 5) => {
                self.hl_name = if opcode == 0xDD { "ix" } else { "iy" };
                self.decode_instruction()
            }
            (_, y, 5) => format!("push {}", self.pair_name(y, "af")),
            (_, y, 6) => format!("{}{}", ARITHMETIC[y], self.format_immediate()),
            (_, y, _) => {
                self.target = Some(y as u16 * 8);
                self.with_flow(FlowKind::Call, format!("rst ${:02X}", y * 8))
            }
        }
    }

    fn decode_call(&mut self, condition: &str) -> String {
        self.flow = FlowKind::Call;
        format!("call {condition}{}", self.format_word())
    }

    fn decode_opcodes_00_to_3f(&mut self, y: usize, z: usize) -> String {
        let (pair, is_odd) = (self.pair_name(y, "sp"), y & 1 == 1);
        match (y, z) {
            (0, 0) => "nop".into(),
            (1, 0) => "ex af,af'".into(),
            (2, 0) => format!("djnz {}", self.format_relative()),
            (3, 0) => {
                self.can_fall_through = false;
                format!("jr {}", self.format_relative())
            }
            (_, 0) => format!("jr {},{}", CONDITIONS[y - 4], self.format_relative()),
            (_, 1) if is_odd => format!("add {},{pair}", self.hl_name),
            (_, 1) => {
                self.has_immediate_target = true;
                format!("ld {pair},{}", self.format_word())
            }
            (_, 2) => {
                let address = if y < 4 { pair.to_owned() } else { self.format_word() };
                format_load(is_odd, if y / 2 == 2 { pair } else { "a" }, &address)
            }
            (_, 3) => format!("{} {pair}", if is_odd { "dec" } else { "inc" }),
            (_, 4) => format!("inc {}", self.format_register(y)),
            (_, 5) => format!("dec {}", self.format_register(y)),
            (_, 6) => format!("ld {},{}", self.format_register(y), self.format_immediate()),
            _ => ["rlca", "rrca", "rla", "rra", "daa", "cpl", "scf", "ccf"][y].into(),
        }
    }

    fn decode_cb_prefixed(&mut self) -> String {
        let indexed = (self.hl_name != "hl").then(|| self.format_register(6));
        let (x, y, z) = split_octal_digits(self.read_byte());
        let operand = match indexed {
            Some(memory) if z == 6 || x == 1 => memory,
            Some(memory) => format!("{memory},{}", REGISTERS[z]),
            None => REGISTERS[z].to_owned(),
        };
        match x {
            0 => format!("{} {operand}", SHIFTS[y]),
            _ => format!("{} {y},{operand}", ["bit", "res", "set"][x - 1]),
        }
    }

    fn decode_ed_prefixed(&mut self) -> String {
        let opcode = self.read_byte();
        match split_octal_digits(opcode) {
            (1, 6, 0) => "in f,(c)".into(),
            (1, y, 0) => format!("in {},(c)", REGISTERS[y]),
            (1, 6, 1) => "out (c),0".into(),
            (1, y, 1) => format!("out (c),{}", REGISTERS[y]),
            (1, y, 2) => format!("{} hl,{}", ["sbc", "adc"][y & 1], self.pair_name(y, "sp")),
            (1, y, 3) => format_load(y & 1 == 1, self.pair_name(y, "sp"), &self.format_word()),
            (1, _, 4) => "neg".into(),
            (1, y, 5) => self.with_unconditional_flow(FlowKind::Return, if y == 1 { "reti" } else { "retn" }.into()),
            (1, y, 6) => format!("im {}", (y & 3).saturating_sub(1)),
            (1, y @ 0..6, 7) => ["ld i,a", "ld r,a", "ld a,i", "ld a,r", "rrd", "rld"][y].into(),
            (2, y @ 4.., z @ 0..4) => BLOCK_INSTRUCTIONS[y - 4][z].into(),
            _ => format!("defb $ED,${opcode:02X}"),
        }
    }
}

fn format_load(from_memory: bool, register: &str, address: &str) -> String {
    if from_memory { format!("ld {register},({address})") } else { format!("ld ({address}),{register}") }
}
