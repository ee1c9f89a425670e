//! The syntax, storage format, semantics and memory map of Sinclair BASIC.

use crate::basic::analysis::{Logic, PrintAttribute, Semantics, UdgPointer};
use crate::basic::layout::{DisplayPointer, InterpreterMemoryMap, decode_page};
use crate::basic::{CycleCosts, Grammar, ProgramFormat, SourceConventions};

pub const GRAMMAR: Grammar = Grammar {
    min_line_number: 1,
    max_line_number: 9999,
    significant_name_length: None,
    requires_single_letter_names: true,
    has_string_slices: true,
    has_compound_comparison_tokens: true,
    has_parameter_lists: true,
    allows_open_strings: false,
    has_literal_data: false,
    has_optional_let: false,
    doubles_quotes: true,
    reserved_string_codes: &[13, 14],
    has_short_conditional_jumps: false,
    has_on_goto: false,
    has_optional_semicolons: false,
};

pub const CONVENTIONS: SourceConventions = SourceConventions {
    // The numbering of zmakebas.
    default_numbering: (10, 2),
    prompt: None,
    marks_current_line: true,
    ignores_spaces: true,
    has_lower_case_keywords: false,
    has_backslash_escapes: true,
    has_bare_labels: false,
    has_basin_header: true,
};

pub const PROGRAM_FORMAT: ProgramFormat = ProgramFormat {
    default_address: 23755,
    max_line_number: 16383,
    max_line_size: None,
    line_terminator: super::ENTER,
    end_marker: &[],
    hidden_value_size: 6,
    has_upper_case_names: false,
    has_load_address: false,
    has_autostart: true,
};

/// The 2068 has its stack and its bank switching code below the program.
pub const PROGRAM_FORMAT_2068: ProgramFormat = ProgramFormat { default_address: 26710, ..PROGRAM_FORMAT };

pub const SEMANTICS: Semantics = Semantics {
    true_value: 1.0,
    logic: Logic::Conditional,
    rounds_to_nearest: true,
    defective_value: Some(-65536.0),
    has_binary_literals: true,
    unset_variable_error: Some("Variable not found"),
    missing_line_error: None,
    executes_definitions: false,
    load_restarts_program: false,
    has_usr_vector: false,
    // NEWPPC and NSPPC.
    jump_variables: Some(23618..=23620),
    udg_pointer: Some(UdgPointer { address: 23675, initial_value: 65368 }),
    has_loop_frames: false,
    evaluates_strings: true,
    has_dynamic_scope: false,
    max_string_length: u16::MAX,
    max_random: 65535.0 / 65536.0,
    system_variables: &[],
    // SCREEN$ pushes its result twice ($257D), and STR$ leaves a 0 for a fraction ($2E24).
    stack_leaking_functions: &["SCREEN$", "STR$"],
    wraps_poked_values: true,
    // The digit keys enter these codes in extended mode, and with CAPS SHIFT for INVERSE. No key enters OVER.
    print_attributes: &[
        PrintAttribute { keyword: "INK", code: 16, max_typeable_value: Some(7), power_on_value: 0 },
        PrintAttribute { keyword: "PAPER", code: 17, max_typeable_value: Some(7), power_on_value: 7 },
        PrintAttribute { keyword: "FLASH", code: 18, max_typeable_value: Some(1), power_on_value: 0 },
        PrintAttribute { keyword: "BRIGHT", code: 19, max_typeable_value: Some(1), power_on_value: 0 },
        PrintAttribute { keyword: "INVERSE", code: 20, max_typeable_value: Some(1), power_on_value: 0 },
        PrintAttribute { keyword: "OVER", code: 21, max_typeable_value: None, power_on_value: 0 },
    ],
    cycle_costs: &CYCLE_COSTS,
};

const CYCLE_COSTS: CycleCosts = CycleCosts {
    variable: 1900.0,
    variable_search: 310.0,
    subscript: 5400.0,
    literal: 1000.0,
    first_digit: 0.0,
    further_digit: 40.0,
    fraction_digit: 0.0,
    parentheses: 1500.0,
    addition: 2200.0,
    multiplication: 3400.0,
    division: 9750.0,
    power: 395000.0,
    comparison: 3900.0,
    logic: 2700.0,
    unary_operator: 2500.0,
    keywords: &[
        ("RND", 48600.0),
        ("SQR", 396000.0),
        ("SIN", 147000.0),
        ("COS", 147000.0),
        ("VAL", 28500.0),
        ("ATTR", 7700.0),
        ("INT", 4400.0),
        ("PEEK", 4400.0),
        ("CLS", 212000.0),
        ("BEEP", 150000.0),
        ("RETURN", 3200.0),
    ],
    function: 2600.0,
    command: 7800.0,
    assignment: 3440.0,
    test: 3800.0,
    guarded_character: 0.0,
    jump: 5900.0,
    line_search: 262.0,
    resumed_character: Some(150.0),
    skipped_character: 200.0,
    loop_start: 17900.0,
    loop_end: 9900.0,
    print: 7000.0,
    print_control: 6000.0,
    printed_character: 1750.0,
    printed_number: 28000.0,
};

pub const MEMORY_MAP: InterpreterMemoryMap = InterpreterMemoryMap {
    // ERR_SP, NEWPPC to SUBPPC, VARS and DEST, PROG to STKEND, OLDPPC to STRLEN, and the calculator's memory.
    interpreter_state: &[23613..=23614, 23618..=23623, 23627..=23630, 23635..=23657, 23662..=23669, 23698..=23727],
    code_vectors: &[],
    // Restart, BEEPER, and the routines that scroll or clear the screen.
    independent_routines: &[0..=0, 949..=949, 3190..=3190, 3280..=3280, 3326..=3756, 4535..=4535],
    variables_pointer: 23627,
    variables_pointer_expression: "PEEK 23627+256*PEEK 23628",
    default_memory_top: 65368,
    memory_top_pointer: None,
    top_stack_size: 64,
    heap_pointers: &[],
    has_string_heap: false,
    compute_variable_size: |key, is_loop_variable| if is_loop_variable { 19 } else { 5 + key.len() },
    address_zero_value: None,
    // S_POSN, and ATTR_P to P_FLAG.
    print_state: &[23688..=23689, 23693..=23697],
    // ENTER, the colours, and AT.
    print_state_codes: &[13, 16, 17, 18, 19, 20, 21, 22],
    display_pointers: &[
        // The high bytes of CHARS and UDG.
        DisplayPointer {
            addresses: 23607..=23607,
            enable_register: None,
            decode: |page| usize::from(page) * 256 + 256,
            length: 1023,
        },
        DisplayPointer { addresses: 23676..=23676, enable_register: None, decode: decode_page, length: 423 },
        // The high bytes of PR_CC and DF_CC, where LPRINT and PRINT write.
        DisplayPointer { addresses: 23681..=23681, enable_register: None, decode: decode_page, length: 256 },
        DisplayPointer { addresses: 23685..=23685, enable_register: None, decode: decode_page, length: 2048 },
    ],
    keyboard_buffer: None,
    stack: None,
    variables_end_marker: Some(128),
};

/// Restart and BEEPER.
pub const MEMORY_MAP_2068: InterpreterMemoryMap =
    InterpreterMemoryMap { independent_routines: &[0..=0, 1011..=1011], ..MEMORY_MAP };
