//! The addresses in each model's ROMs that the debugger and the loader depend on.

use std::ops::RangeInclusive;

use crate::common::Model;

pub struct RomLayout {
    pub statement_loop: StatementLoop,
    /// NEW or a reset has finished, and the ROM is about to print the copyright message.
    pub new_done: u16,
    /// The editor's main loop, at the point where it waits for a line.
    pub wait_for_line: u16,
    /// SCANNING, which evaluates an expression.
    pub evaluate_expression: u16,
    /// The text of the first report, and the number of reports.
    pub messages: (usize, u8),
    /// WAIT-KEY and KEY-INPUT.
    pub key_wait_loops: [RangeInclusive<u16>; 2],
    /// ED-ERROR, ED-FULL and IN-VAR-1. The editor and INPUT push the old ERR_SP and one of these addresses, and then
    /// point ERR_SP at that address.
    pub inner_error_returns: [u16; 3],
    pub effects: EffectAddresses,
    /// `None` on a model without 128 BASIC.
    pub editor: Option<EditorLayout>,
}

pub struct StatementLoop {
    pub statement: u16,
    /// The return address of a statement, where a pending jump is taken.
    pub after_statement: u16,
    pub report: u16,
    /// The return address that ERR_SP points at.
    pub error_return: u16,
}

/// Where a program reads input or produces output. 128 BASIC calls the same routines.
pub struct EffectAddresses {
    /// INKEY$: before the keyboard scan; with a key in A; and with a string of length C at DE.
    pub inkey: u16,
    pub inkey_found: u16,
    pub inkey_done: u16,
    /// KEY-INPUT: before it tests for a key, and when it takes one.
    pub key_test: u16,
    pub key_taken: u16,
    pub pause_wait: u16,
    pub pause_end: u16,
    /// At these, A has been loaded from the port or address in BC. IN then jumps to PEEK's tail.
    pub in_done: u16,
    pub peek_done: u16,
    pub stick_done: Option<u16>,
    /// RANDOMIZE is about to read FRAMES.
    pub seed_from_clock: u16,
    pub print: u16,
    pub poke: u16,
    pub out: u16,
    /// SOUND is about to write A to the AY's address port, and to its data port.
    pub sound: Option<[u16; 2]>,
    pub beep: u16,
    pub plot: u16,
    pub border: u16,
    pub clear_screen: u16,
}

/// 128 BASIC or +3 BASIC, which has a statement loop and reports of its own.
pub struct EditorLayout {
    /// The number of the ROM that holds `statement_loop` and `message_table`.
    pub interpreter_rom: usize,
    pub statement_loop: StatementLoop,
    /// The table of the addresses of the further reports, and their number.
    pub message_table: (u16, u8),
    /// In ROM 0.
    pub key_wait_loop: RangeInclusive<u16>,
    /// In ROM 0: the routine that puts `LOAD ""` in the edit line and runs it. The +3's would try the disk.
    pub tape_loader: Option<u16>,
    /// OLDSP, which holds the stack pointer that is not in use: BASIC's or the editor's.
    pub saved_stack_pointer: u16,
}

const LAYOUT_48: RomLayout = RomLayout {
    statement_loop: StatementLoop { statement: 0x1B29, after_statement: 0x1B7D, report: 0x1303, error_return: 0x1303 },
    new_done: 0x1295,
    wait_for_line: 0x12A9,
    evaluate_expression: 0x24FB,
    messages: (0x1392, 28),
    key_wait_loops: [0x15DE..=0x15EE, 0x10A8..=0x10B4],
    inner_error_returns: [0x107F, 0x1167, 0x213A],
    effects: EffectAddresses {
        inkey: 0x2646,
        inkey_found: 0x2657,
        inkey_done: 0x2660,
        key_test: 0x10B0,
        key_taken: 0x10B5,
        pause_wait: 0x1F3D,
        pause_end: 0x1F4F,
        in_done: 0x34AA,
        peek_done: 0x34B0,
        stick_done: None,
        seed_from_clock: 0x1E56,
        print: 0x09F4,
        poke: 0x1E83,
        out: 0x1E7D,
        sound: None,
        beep: 0x03B5,
        plot: 0x22E5,
        border: 0x229B,
        clear_screen: 0x0D6B,
    },
    editor: None,
};

const EDITOR_128: EditorLayout = EditorLayout {
    interpreter_rom: 0,
    statement_loop: StatementLoop { statement: 0x17C1, after_statement: 0x182A, report: 0x0321, error_return: 0x5B1D },
    message_table: (0x046C, 16),
    key_wait_loop: 0x3683..=0x3688,
    tape_loader: Some(0x1AF1),
    saved_stack_pointer: 0x5B81,
};

const EDITOR_PLUS_2: EditorLayout = EditorLayout {
    statement_loop: StatementLoop { statement: 0x17E0, after_statement: 0x1849, ..EDITOR_128.statement_loop },
    key_wait_loop: 0x36A9..=0x36AE,
    tape_loader: Some(0x1B10),
    ..EDITOR_128
};

const EDITOR_PLUS_3: EditorLayout = EditorLayout {
    interpreter_rom: 1,
    statement_loop: StatementLoop { statement: 0x0FD1, after_statement: 0x103A, report: 0x25CB, error_return: 0x5B3A },
    message_table: (0x2705, 52),
    key_wait_loop: 0x1875..=0x187A,
    tape_loader: None,
    saved_stack_pointer: 0x5B6A,
};

const LAYOUT_2068: RomLayout = RomLayout {
    // `report` follows the test for ON ERR, so a trapped error does not end the program.
    statement_loop: StatementLoop { statement: 0x1A45, after_statement: 0x1AC0, report: 0x0EC8, error_return: 0x0E8D },
    new_done: 0x0DE2,
    wait_for_line: 0x0E2F,
    evaluate_expression: 0x2854,
    messages: (0x0F66, 29),
    key_wait_loops: [0x11D9..=0x11E9, 0x0C0E..=0x0C1A],
    inner_error_returns: [0x0BE5, 0x0CCD, 0x22E4],
    effects: EffectAddresses {
        inkey: 0x2A04,
        inkey_found: 0x2A15,
        inkey_done: 0x2A1E,
        key_test: 0x0C16,
        key_taken: 0x0C1B,
        pause_wait: 0x1FF2,
        pause_end: 0x2004,
        in_done: 0x3869,
        peek_done: 0x386F,
        stick_done: Some(0x2916),
        seed_from_clock: 0x1EDB,
        print: 0x0500,
        poke: 0x1F0D,
        out: 0x1F07,
        sound: Some([0x2141, 0x2144]),
        beep: 0x03F3,
        plot: 0x263E,
        border: 0x2445,
        clear_screen: 0x08A6,
    },
    editor: None,
};

impl RomLayout {
    pub fn of(model: Model) -> &'static RomLayout {
        match model {
            Model::Spectrum128 => &RomLayout { editor: Some(EDITOR_128), ..LAYOUT_48 },
            Model::SpectrumPlus2 => &RomLayout { editor: Some(EDITOR_PLUS_2), ..LAYOUT_48 },
            Model::SpectrumPlus2A | Model::SpectrumPlus3 => &RomLayout { editor: Some(EDITOR_PLUS_3), ..LAYOUT_48 },
            Model::Ts2068 => &LAYOUT_2068,
            _ => &LAYOUT_48,
        }
    }
}
