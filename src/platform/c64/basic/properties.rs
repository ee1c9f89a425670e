//! The syntax, storage format, semantics and memory map of Commodore BASIC V2.

use crate::basic::analysis::{Logic, Semantics};
use crate::basic::layout::{DisplayPointer, InterpreterMemoryMap, InterpreterStack, KeyboardBuffer, decode_page};
use crate::basic::{CycleCosts, Grammar, ProgramFormat, SourceConventions};

pub const GRAMMAR: Grammar = Grammar {
    min_line_number: 0,
    max_line_number: 63999,
    significant_name_length: Some(2),
    requires_single_letter_names: false,
    has_string_slices: false,
    has_compound_comparison_tokens: false,
    has_parameter_lists: false,
    allows_open_strings: true,
    has_literal_data: true,
    has_optional_let: true,
    doubles_quotes: false,
    reserved_string_codes: &[0, 13, b'"'],
    has_short_conditional_jumps: true,
    has_on_goto: true,
    has_optional_semicolons: true,
};

pub const CONVENTIONS: SourceConventions = SourceConventions {
    // The numbering of VS64.
    default_numbering: (1, 1),
    prompt: Some("ready."),
    marks_current_line: false,
    ignores_spaces: false,
    has_lower_case_keywords: true,
    has_backslash_escapes: false,
    has_bare_labels: true,
    has_basin_header: false,
};

pub const PROGRAM_FORMAT: ProgramFormat = ProgramFormat {
    default_address: 0x0801,
    max_line_number: 65535,
    // The ROM relinks and lists a line with an 8-bit index.
    max_line_size: Some(255),
    line_terminator: 0,
    end_marker: &[0, 0],
    hidden_value_size: 0,
    has_upper_case_names: true,
    has_load_address: true,
    has_autostart: false,
};

pub const SEMANTICS: Semantics = Semantics {
    true_value: -1.0,
    logic: Logic::Bitwise,
    rounds_to_nearest: false,
    defective_value: None,
    has_binary_literals: false,
    unset_variable_error: None,
    missing_line_error: Some("?UNDEF'D STATEMENT"),
    executes_definitions: true,
    load_restarts_program: true,
    has_usr_vector: true,
    jump_variables: None,
    udg_pointer: None,
    has_loop_frames: true,
    evaluates_strings: false,
    has_dynamic_scope: true,
    max_string_length: 255,
    // Far enough below 1 that the rounding margin does not make INT(RND(1)*n) reach n.
    max_random: 1.0 - 1.0 / (1 << 24) as f64,
    system_variables: &["ti", "ti$", "st"],
    stack_leaking_functions: &[],
    wraps_poked_values: false,
    print_attributes: &[],
    cycle_costs: &CYCLE_COSTS,
};

const CYCLE_COSTS: CycleCosts = CycleCosts {
    variable: 420.0,
    variable_search: 35.0,
    subscript: 1750.0,
    literal: 260.0,
    first_digit: 600.0,
    further_digit: 1150.0,
    fraction_digit: 2050.0,
    parentheses: 380.0,
    addition: 600.0,
    multiplication: 1580.0,
    division: 3200.0,
    power: 52000.0,
    comparison: 1100.0,
    logic: 1850.0,
    unary_operator: 420.0,
    keywords: &[
        ("RND", 3900.0),
        ("SQR", 52500.0),
        ("SIN", 26600.0),
        ("COS", 26600.0),
        ("ABS", 500.0),
        ("POKE", 1800.0),
        ("RETURN", 430.0),
    ],
    function: 1050.0,
    command: 1200.0,
    assignment: 380.0,
    test: 420.0,
    guarded_character: 20.0,
    jump: 510.0,
    line_search: 63.0,
    resumed_character: None,
    skipped_character: 0.0,
    loop_start: 1450.0,
    loop_end: 950.0,
    print: 850.0,
    print_control: 1500.0,
    printed_character: 370.0,
    printed_number: 10000.0,
};

pub const MEMORY_MAP: InterpreterMemoryMap = InterpreterMemoryMap {
    // BASIC's zero page without its I/O flags, memory limit and random seed; the processor's stack.
    interpreter_state: &[7..=18, 20..=21, 23..=50, 57..=138, 256..=511],
    // BASIC's vectors without that of LIST, and the KERNAL's IRQ vector's high byte.
    code_vectors: &[768..=773, 776..=779, 789..=789],
    // The screen editor, reset, and the KERNAL's jump table without LOAD and SAVE.
    independent_routines: &[58624..=60039, 64738..=64738, 65126..=65126, 65409..=65490, 65499..=65523],
    variables_pointer: 45,
    variables_pointer_expression: "peek(45)+256*peek(46)",
    default_memory_top: 40960,
    memory_top_pointer: Some(56),
    top_stack_size: 0,
    heap_pointers: &[51..=52, 53..=54],
    has_string_heap: true,
    compute_variable_size: |_, _| 7,
    // The data direction register of the processor's port.
    address_zero_value: Some(47),
    print_state: &[],
    print_state_codes: &[],
    display_pointers: &[
        DisplayPointer {
            addresses: 2040..=2047,
            enable_register: Some(53269),
            decode: |block| usize::from(block) * 64,
            length: 63,
        },
        DisplayPointer {
            addresses: 53272..=53272,
            enable_register: None,
            // The video chip sees the character ROM at 4096 to 8191, which is treated like the KERNAL's ROM here.
            decode: |value| if value & 12 == 4 { 0xE000 } else { usize::from(value & 14) * 1024 },
            length: 2048,
        },
        // HIBASE, and the high bytes of PNT and USER, where PRINT writes.
        DisplayPointer { addresses: 648..=648, enable_register: None, decode: decode_page, length: 1024 },
        DisplayPointer { addresses: 210..=210, enable_register: None, decode: decode_page, length: 256 },
        DisplayPointer { addresses: 244..=244, enable_register: None, decode: decode_page, length: 256 },
    ],
    keyboard_buffer: Some(KeyboardBuffer { keys: 631..=640, key_count: 198, executing_keys: &[13, 131, 141] }),
    // GETSTK ($A3FB) keeps 62 of the 250 bytes free.
    stack: Some(InterpreterStack { capacity: 184, call_frame_size: 7, loop_frame_size: 18 }),
    variables_end_marker: None,
};
