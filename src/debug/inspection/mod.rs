//! Read-only queries about the state at the cursor.

mod assertion;
mod banks;
mod format;
mod names;
mod trace_format;

pub use assertion::Assertion;
pub use format::Formatter;
pub use trace_format::TraceColumns;

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::history::History;
use super::instruction_replay::InstructionReplay;
use super::stepping::Focus;
use super::{AddressNames, Backtrace, DebugError, Expression};
use crate::asm::MemoryVariable;
use crate::basic::interpreter::{BasicValue, RomEvaluator, StackFrame, StatementLocation};
use crate::basic::{Expr, ExprKind, StatementKind};
use crate::cpu::FlowKind;
use crate::machine::{BusAccessKind, InputState, Machine, PhysicalAddress};
use crate::project::Program;

/// Either ROM prints its report within this time.
const REPORT_PRINT_FRAMES: u64 = 25;
/// How much of a stack without a fixed end is searched for return addresses.
const MAX_STACK_SEARCH_BYTES: u16 = 64;

#[derive(Clone, Copy)]
pub struct Inspector<'a> {
    history: &'a History,
    focus: Focus,
    evaluator: &'a RefCell<RomEvaluator>,
}

impl<'a> Inspector<'a> {
    pub(super) fn new(history: &'a History, focus: Focus, evaluator: &'a RefCell<RomEvaluator>) -> Self {
        Inspector { history, focus, evaluator }
    }

    fn program(self) -> &'a Arc<Program> {
        &self.history.program
    }

    fn machine(self) -> &'a dyn Machine {
        self.history.machine()
    }

    pub fn address_names(self) -> AddressNames<'a> {
        AddressNames { labels: &self.history.labels, program: self.program(), machine: self.machine() }
    }

    /// Calls `read` with a copy of the machine in which no variable is partly written.
    fn read_at_safepoint<T>(self, read: impl FnOnce(&dyn Machine) -> T) -> T {
        read(self.evaluator.borrow_mut().run_to_safepoint(self.machine()))
    }

    /// The statement that is about to run, is running, has failed, or has just written a watched variable.
    pub fn current_statement(self) -> Option<StatementLocation> {
        self.focus.completed_statement.or(self.history.interpreter_state().location())
    }

    /// Whether the position is shown as an instruction and not as a statement.
    pub fn is_low_level(self) -> bool {
        self.focus.is_low_level
    }

    /// Whether the ROM is in a loop that only a key press ends.
    pub fn is_waiting_for_key(self) -> bool {
        self.read_at_safepoint(|machine| self.history.interpreter().is_waiting_for_key(machine))
    }

    pub(super) fn compile(self, text: &str) -> Result<Expression, DebugError> {
        Expression::compile(text, self.address_names(), self.focus.is_low_level)
    }

    /// Evaluates an expression, or a whole array written as `g()`. An [`DebugError::Invalid`] means that `text` is not
    /// an expression, and a [`DebugError::Runtime`] that it has no value now.
    pub fn evaluate(self, text: &str) -> Result<BasicValue, DebugError> {
        let array_key = self.parse_array_name(text);
        let read_array = |key: &String| {
            self.read_at_safepoint(|machine| {
                Some(self.history.interpreter().find_slot(machine, key)?.read_value(machine))
            })
        };
        match (array_key.as_ref().and_then(read_array), self.compile(text)) {
            (Some(array), _) => Ok(array),
            (None, Ok(expression)) => expression.evaluate(&mut self.evaluator.borrow_mut(), self.machine()),
            (None, Err(_)) if array_key.is_some() => Err(DebugError::runtime("the array does not exist yet")),
            (None, Err(error @ DebugError::Runtime(_))) => Err(error),
            (None, Err(error)) => Err(DebugError::Invalid(format!("{text}: {error}"))),
        }
    }

    pub(super) fn evaluate_integer(self, text: &str) -> Result<i64, DebugError> {
        let number =
            self.evaluate(text)?.as_number().ok_or_else(|| DebugError::Invalid(format!("`{text}` is not a number")))?;
        Ok(number as i64)
    }

    /// Returns the array's key for a text such as `g()`.
    fn parse_array_name(self, text: &str) -> Option<String> {
        self.program().basic().find_array_key(text.trim().strip_suffix("()")?.trim_end())
    }

    /// Evaluates a node of the program's own syntax tree.
    pub fn evaluate_node(self, node: &Expr) -> Result<BasicValue, DebugError> {
        let code = self.program().basic().find_code(&node.range);
        self.evaluate_code(
            code.ok_or_else(|| DebugError::invalid("the expression is not part of the running program"))?,
        )
    }

    /// Evaluates a node of the statement that `BasicCode::find_source_statement` returns.
    pub fn evaluate_source_node(self, node: &Expr) -> Result<BasicValue, DebugError> {
        let basic = self.program().basic();
        if self.program().structured().is_none() {
            return self.evaluate_node(node);
        }
        self.evaluate_code(
            &basic.parse_expression(&basic.format_source(&node.range)).map_err(DebugError::runtime)?.bytes,
        )
    }

    fn evaluate_code(self, code: &[u8]) -> Result<BasicValue, DebugError> {
        self.evaluator.borrow_mut().evaluate(self.machine(), code).map_err(DebugError::runtime)
    }

    /// Lists BASIC's variables or, for assembly, the byte at each named address.
    pub fn list_variables(self) -> Vec<(String, BasicValue)> {
        if self.program().debug_info().has_statements() {
            return self.read_basic_variables(self.machine());
        }
        let read_byte = |(name, address)| (name, BasicValue::Number(self.machine().peek(address).into()));
        self.program().debug_info().list_variable_addresses().into_iter().map(read_byte).collect()
    }

    /// Lists BASIC's variables in `machine`, which is any state of this run.
    pub(super) fn read_basic_variables(self, machine: &dyn Machine) -> Vec<(String, BasicValue)> {
        let variables =
            self.history.interpreter().read_variables(self.evaluator.borrow_mut().run_to_safepoint(machine));
        let rename = |(key, value): (String, _)| Some((self.program().basic().find_variable_name(&key)?, value));
        variables.into_iter().filter_map(rename).collect()
    }

    /// As [`Inspector::list_variables`], but for assembly it lists only storage, and reads words and arrays whole.
    pub fn list_typed_variables(self) -> Vec<(String, BasicValue)> {
        let (debug_info, machine) = (self.program().debug_info(), self.machine());
        let mut variables = if debug_info.has_statements() { self.list_variables() } else { Vec::new() };
        let (memory_map, screen_start) = (machine.model().spec().memory_map, machine.list_cell_addresses(0, 0)[0]);
        let is_storage = |variable: &&MemoryVariable| {
            debug_info.is_data(variable.address)
                || !(memory_map.io_addresses.contains(&variable.address) || variable.address == screen_start)
        };
        let read_variable = |variable: &MemoryVariable| {
            let peek_ram = |offset: usize| {
                machine.model().spec().video.peek_ram(machine, variable.address.wrapping_add(offset as u16))
            };
            let bytes: Vec<u8> = (0..variable.byte_count()).map(peek_ram).collect();
            let decode = |element: &[u8]| element.iter().rev().fold(0.0, |sum, &byte| sum * 256.0 + f64::from(byte));
            let value = match variable.element_count {
                1 => BasicValue::Number(decode(&bytes)),
                _ => BasicValue::Array(
                    bytes.chunks(variable.element_size.into()).map(decode).map(BasicValue::Number).collect(),
                ),
            };
            (variable.name.clone(), value)
        };
        variables.extend(debug_info.list_memory_variables().iter().filter(is_storage).map(read_variable));
        variables
    }

    pub fn read_backtrace(self) -> Backtrace {
        let call_addresses = if self.focus.is_low_level { find_call_addresses(self.machine()) } else { Vec::new() };
        let mut basic_frames = self.read_basic_frames();
        basic_frames.retain(
            |frame| !matches!(*frame, StackFrame::Loop { from, .. } if self.program().basic().is_generated_loop(from)),
        );
        Backtrace { call_addresses, basic_frames }
    }

    /// The ROM clears its loops and GOSUBs when it prints a report.
    fn read_basic_frames(self) -> Vec<StackFrame> {
        let state = self.history.interpreter_state();
        match state.last_statement {
            Some(start) if state.termination.is_none() || state.is_boundary(self.history.cycle()) => self
                .read_at_safepoint(|machine| {
                    self.history.interpreter().read_stack_frames(machine, start.stack_pointer)
                }),
            _ => Vec::new(),
        }
    }

    /// Returns the DATA item that READ takes next, with its statement.
    pub fn find_next_data_item(self) -> Option<(StatementLocation, &'a Expr)> {
        let (interpreter, machine) = (self.history.interpreter(), self.machine());
        let offset = usize::from(
            interpreter.data_pointer(machine).wrapping_add(1).wrapping_sub(interpreter.program_start(machine)),
        );
        self.program().basic().iter_statements().find_map(|(location, statement)| match &statement.kind {
            StatementKind::Data(items) => Some((location, items.iter().find(|item| item.range.start >= offset)?)),
            _ => None,
        })
    }

    /// Evaluates each variable and array element that the current statement names.
    pub fn evaluate_operands(self) -> Vec<(String, Result<BasicValue, DebugError>)> {
        let statement =
            self.current_statement().and_then(|location| self.program().basic().find_source_statement(location));
        let Some(statement) = statement else { return Vec::new() };
        let mut operands: Vec<(String, _)> = Vec::new();
        statement.walk(&mut |node| {
            let text = self.program().basic().format_source(&node.range);
            let is_variable = matches!(node.kind, ExprKind::Variable(_) | ExprKind::Element(..));
            if is_variable && operands.iter().all(|(known, _)| *known != text) {
                operands.push((text, self.evaluate_source_node(node)));
            }
        });
        operands
    }

    /// Replays one frame's length of time up to the cursor. Returns whether each accessed byte was written.
    pub fn find_recent_accesses(self) -> FxHashMap<PhysicalAddress, bool> {
        let (end, frame_length) = (self.history.cycle(), self.history.model().cycles_per_frame());
        let mut replay = InstructionReplay::new(self.history, end.saturating_sub(frame_length)..end);
        let mut accesses = FxHashMap::<PhysicalAddress, bool>::default();
        while let Some(step) = replay.execute_step() {
            for access in step.accesses {
                if matches!(access.kind, BusAccessKind::Read | BusAccessKind::Write) {
                    let physical = step.machine.physical_address(access.address);
                    *accesses.entry(physical).or_default() |= access.kind == BusAccessKind::Write;
                }
            }
        }
        accesses
    }

    /// Returns the screen's rows without trailing spaces, including the report that the ROM is about to print.
    pub fn read_screen(self) -> Vec<String> {
        self.run_to_report().read_screen_text().iter().map(|row| row.trim_end_matches(' ').to_owned()).collect()
    }

    /// Copies the machine. If BASIC has terminated, runs the copy until the ROM has printed its report.
    pub fn run_to_report(self) -> Box<dyn Machine> {
        let mut machine = self.machine().clone_box();
        if let Some((_, cycle)) = self.history.interpreter_state().termination {
            // A key that is still down would clear the report from the Spectrum's screen.
            machine.set_input(InputState::NONE);
            machine.run(
                cycle + REPORT_PRINT_FRAMES * machine.model().cycles_per_frame(),
                &mut self.machine().create_instrumentation(),
            );
        }
        machine
    }
}

/// Converts `value` to `bit_count` bits. It may be signed or unsigned.
pub(super) fn fit_in_bits(value: i64, bit_count: u8) -> Result<u16, DebugError> {
    if (-1 << (bit_count - 1)..1 << bit_count).contains(&value) {
        Ok((value & ((1 << bit_count) - 1)) as u16)
    } else {
        Err(DebugError::Invalid(format!("{value} does not fit in {bit_count} bits")))
    }
}

/// Takes each word on the stack that points just after a call instruction in RAM for a return address.
pub(super) fn find_call_addresses(machine: &dyn Machine) -> Vec<u16> {
    let (stack, top) = (&machine.model().spec().cpu.stack, machine.stack_top());
    let search_end = stack.end_address.map_or(top.saturating_add(MAX_STACK_SEARCH_BYTES), |end| end - 1);
    let is_call = |&address: &u16| {
        let instruction = machine.disassemble(address);
        instruction.flow == FlowKind::Call && instruction.length == 3 && !machine.is_rom(address)
    };
    (top..search_end)
        .map(|address| machine.peek_word(address).wrapping_sub(stack.return_offset))
        .filter(is_call)
        .collect()
}
