//! The addresses through which a program can observe how it is stored.

use std::ops::RangeInclusive;

pub type AddressRange = RangeInclusive<u16>;

/// A register or system variable that makes the machine display memory, or print into it.
pub struct DisplayPointer {
    pub addresses: AddressRange,
    /// The pointer has an effect only if the program writes a value other than 0 here.
    pub enable_register: Option<u16>,
    /// The first address that a value of the pointer selects.
    pub decode: fn(u8) -> usize,
    pub length: usize,
}

pub struct KeyboardBuffer {
    pub keys: AddressRange,
    pub key_count: u16,
    /// Keys that make the editor run a line.
    pub executing_keys: &'static [u8],
}

pub struct InterpreterStack {
    pub capacity: usize,
    pub call_frame_size: usize,
    pub loop_frame_size: usize,
}

pub struct InterpreterMemoryMap {
    /// Interpreter state that depends on the program's text, line numbers or variables.
    pub interpreter_state: &'static [AddressRange],
    /// Vectors that run machine code when they are changed.
    pub code_vectors: &'static [AddressRange],
    /// ROM routines that use neither the program nor its variables.
    pub independent_routines: &'static [AddressRange],
    /// The pointer to the first variable.
    pub variables_pointer: u16,
    /// The BASIC expression that reads `variables_pointer`.
    pub variables_pointer_expression: &'static str,
    /// The end of the memory that BASIC uses by default.
    pub default_memory_top: usize,
    /// The high byte of a pointer that lowers that end.
    pub memory_top_pointer: Option<u16>,
    /// The bytes below the end of BASIC's memory that hold the processor's stack.
    pub top_stack_size: usize,
    /// The pointers into the string heap. A program may set them, but their values depend on every string operation.
    pub heap_pointers: &'static [AddressRange],
    /// Strings are allocated downwards from the end of BASIC's memory, and so pass through all free memory.
    pub has_string_heap: bool,
    /// Returns the size of the scalar variable `key`.
    pub compute_variable_size: fn(key: &str, is_loop_variable: bool) -> usize,
    /// The value that address 0 always holds, so that writing it there has no effect.
    pub address_zero_value: Option<u8>,
    /// The position and the attributes of the next printed character.
    pub print_state: &'static [AddressRange],
    /// The control codes whose only effect is to change `print_state` or to scroll.
    pub print_state_codes: &'static [u8],
    pub display_pointers: &'static [DisplayPointer],
    pub keyboard_buffer: Option<KeyboardBuffer>,
    /// Present if calls and loops share a small stack.
    pub stack: Option<InterpreterStack>,
    /// The byte that follows the last variable.
    pub variables_end_marker: Option<u8>,
}

/// Decodes the high byte of a pointer.
pub fn decode_page(page: u8) -> usize {
    usize::from(page) * 256
}
