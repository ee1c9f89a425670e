//! The properties of each interpreter that the analysis depends on.

use std::ops::RangeInclusive;

use crate::basic::CycleCosts;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logic {
    /// AND, OR and NOT operate on 16-bit integers.
    Bitwise,
    /// `a AND b` is `a` or 0, and `a OR b` is 1 or `a`.
    Conditional,
}

/// The system variable that points to the user-defined graphics.
#[derive(Clone, Copy)]
pub struct UdgPointer {
    pub address: u16,
    pub initial_value: u16,
}

/// An attribute of printed text, which is both a command and an item of PRINT.
pub struct PrintAttribute {
    pub keyword: &'static str,
    /// The control code that sets the attribute to the value of the next character.
    pub code: u8,
    /// The highest value that the ROM's editor can enter after `code`, if it can enter `code` at all.
    pub max_typeable_value: Option<u8>,
    pub power_on_value: u8,
}

pub struct Semantics {
    pub true_value: f64,
    pub logic: Logic,
    /// Addresses and line numbers are rounded, not truncated.
    pub rounds_to_nearest: bool,
    /// A result that the ROM stores wrongly.
    pub defective_value: Option<f64>,
    /// A stored literal holds its binary value; otherwise the digits are converted at run time.
    pub has_binary_literals: bool,
    /// The ROM's error for reading an unassigned variable, or `None` if it reads as 0.
    pub unset_variable_error: Option<&'static str>,
    /// The ROM's error for a jump to a missing line, or `None` if the jump continues at the next line.
    pub missing_line_error: Option<&'static str>,
    /// DEF FN takes effect only when it is executed; otherwise FN searches the program for it.
    pub executes_definitions: bool,
    /// LOAD in a program restarts it, or runs the loaded BASIC, with the current variables.
    pub load_restarts_program: bool,
    /// USR calls through a vector; otherwise its argument is the address, or the name of a UDG.
    pub has_usr_vector: bool,
    /// System variables that cause a jump when a program writes them.
    pub jump_variables: Option<RangeInclusive<u16>>,
    pub udg_pointer: Option<UdgPointer>,
    /// FOR pushes a frame on the GOSUB stack and always runs its body once. Otherwise the loop is stored in its
    /// variable, and an empty loop is skipped.
    pub has_loop_frames: bool,
    /// VAL evaluates any expression, and DATA holds expressions.
    pub evaluates_strings: bool,
    /// The parameter of a function is a global variable, which nested calls can read.
    pub has_dynamic_scope: bool,
    pub max_string_length: u16,
    /// The greatest result of RND.
    pub max_random: f64,
    /// Variables that the system sets.
    pub system_variables: &'static [&'static str],
    /// Functions that leave an extra value on the calculator stack, which replaces a pending operand.
    pub stack_leaking_functions: &'static [&'static str],
    /// POKE stores a value from -255 to -1 modulo 256.
    pub wraps_poked_values: bool,
    pub print_attributes: &'static [PrintAttribute],
    pub cycle_costs: &'static CycleCosts,
}

impl Semantics {
    /// Whether an unassigned variable reads as 0 or as the empty string.
    pub fn has_implicit_zero(&self) -> bool {
        self.unset_variable_error.is_none()
    }

    /// Whether a jump to a missing line is an error, instead of continuing at the next line.
    pub fn requires_existing_target(&self) -> bool {
        self.missing_line_error.is_some()
    }

    pub fn is_system_variable(&self, key: &str) -> bool {
        self.system_variables.contains(&key)
    }
}
