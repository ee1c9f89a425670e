//! Emits the bytes of instructions and data directives.

use super::builtins::to_operand_syntax;
use super::value::{ScriptObject, ScriptValue};
use super::{Assembler, EvalResult};
use crate::asm::assembly::{ContentKind, SourceMapEntry};
use crate::asm::basic_stub::{BASIC_START, SYS_TOKEN};
use crate::asm::limits::{self, MAX_OUTPUT_SIZE};
use crate::asm::link::ADDRESS_SPACE_SIZE;
use crate::asm::sources::GlobalSpan;
use crate::asm::syntax::{
    AddressWidth, BinaryOperator, BindingKind, ExprId, ExprList, OperandSyntax, ParsedMnemonic, ParsedOperand,
    ScopedName, ScriptExpr,
};
use crate::cpu::mos6510::opcodes::{AddressingMode, OPCODES};

const UPSTART_CODE_ADDRESS: u32 = 0x080E;

/// Returns the addressing modes that `syntax` can denote, in order of preference.
fn list_candidate_modes(syntax: OperandSyntax, prefers_zero_page: bool) -> [AddressingMode; 2] {
    let (zero_page_mode, absolute_mode) = match syntax {
        OperandSyntax::None => return [AddressingMode::Implied, AddressingMode::Accumulator],
        OperandSyntax::Immediate => return [AddressingMode::Immediate; 2],
        OperandSyntax::Indirect => return [AddressingMode::Indirect; 2],
        OperandSyntax::IndirectX => return [AddressingMode::IndirectX; 2],
        OperandSyntax::IndirectY => return [AddressingMode::IndirectY; 2],
        OperandSyntax::Direct => (AddressingMode::ZeroPage, AddressingMode::Absolute),
        OperandSyntax::DirectX => (AddressingMode::ZeroPageX, AddressingMode::AbsoluteX),
        OperandSyntax::DirectY => (AddressingMode::ZeroPageY, AddressingMode::AbsoluteY),
    };
    if prefers_zero_page { [zero_page_mode, absolute_mode] } else { [absolute_mode, zero_page_mode] }
}

fn describe_missing_mode(name: &str, syntax: OperandSyntax) -> String {
    let form = match syntax {
        OperandSyntax::None => return format!("`{name}` needs an operand"),
        OperandSyntax::Indirect => return format!("`{name}` has no indirect mode; to group an expression, use `[ ]`"),
        OperandSyntax::Immediate => "#value",
        OperandSyntax::Direct => "address",
        OperandSyntax::DirectX => "address,x",
        OperandSyntax::DirectY => "address,y",
        OperandSyntax::IndirectX => "(address,x)",
        OperandSyntax::IndirectY => "(address),y",
    };
    format!("the 6510 has no `{name} {form}` with this operand size")
}

impl Assembler<'_> {
    pub(super) fn program_counter(&self) -> i64 {
        i64::from(self.pass.position.address) + self.pass.displacement
    }

    pub(super) fn emit(&mut self, bytes: &[u8], kind: ContentKind, span: GlobalSpan) -> EvalResult<()> {
        let offset = self.pass.layout.bytes.len();
        self.pass.layout.bytes.extend_from_slice(bytes);
        self.record_emitted_bytes(offset, kind, span)
    }

    /// Adds a source map entry for the bytes from `offset` to the end of the output.
    #[inline]
    fn record_emitted_bytes(&mut self, offset: usize, kind: ContentKind, span: GlobalSpan) -> EvalResult<()> {
        if self.pass.in_function {
            self.pass.layout.bytes.truncate(offset);
            return Err(self.report_failure("syntax", span, "a function cannot emit bytes; use a macro"));
        } else if self.pass.layout.bytes.len() > MAX_OUTPUT_SIZE {
            return Err(self.abort_at_limit(span, limits::describe_output_limit()));
        }
        let (address, pass) = (self.program_counter() as u16, &mut self.pass);
        let length = (pass.layout.bytes.len() - offset) as u32;
        if length > 0
            && let Some(block) = pass.layout.blocks.last_mut()
        {
            let kind = if block.is_virtual { ContentKind::Reserved } else { kind };
            pass.assembly.source_map.push(SourceMapEntry {
                address,
                length,
                kind,
                span,
                offset: offset as u32,
                call: pass.call,
                anchor: None,
                continues_statement: false,
            });
            block.length += length;
            pass.position.address += length;
        }
        Ok(())
    }

    pub(super) fn emit_instruction(
        &mut self,
        parsed_mnemonic: ParsedMnemonic,
        operand: ParsedOperand,
        span: GlobalSpan,
    ) -> EvalResult<()> {
        let pin_count = self.pass.assembly.pinned_addresses.len();
        let (syntax, value) = match operand {
            None => (OperandSyntax::None, None),
            Some((syntax, expr)) => self.evaluate_operand(syntax, expr),
        };
        let in_zero_page = value.is_some_and(|value| value < 0x100);
        let prefers_zero_page = parsed_mnemonic.width == AddressWidth::ZeroPage
            || (parsed_mnemonic.width == AddressWidth::Automatic && in_zero_page && !self.pass.is_forward);
        let [first, second] = list_candidate_modes(syntax, prefers_zero_page);
        let encode = |mode: AddressingMode| parsed_mnemonic.encode(mode);
        let mut found = encode(first);
        if found.is_none() && parsed_mnemonic.width == AddressWidth::Automatic {
            found = encode(second);
        }
        if found.is_none() && syntax == OperandSyntax::Direct {
            found = encode(AddressingMode::Relative);
        }
        let Some(opcode) = found else {
            return Err(self.report_failure(
                "addressing-mode",
                span,
                describe_missing_mode(parsed_mnemonic.mnemonic.name(), syntax),
            ));
        };
        let mode = OPCODES[usize::from(opcode)].mode;
        let number = match (mode, value) {
            (_, None) => 0,
            (AddressingMode::Relative, Some(target)) => self.compute_branch_offset(target, span),
            (
                AddressingMode::ZeroPageX
                | AddressingMode::ZeroPageY
                | AddressingMode::IndirectX
                | AddressingMode::IndirectY,
                Some(address),
            ) if !in_zero_page && parsed_mnemonic.width == AddressWidth::Automatic => {
                self.report_failure(
                    "addressing-mode",
                    span,
                    format!("this addressing mode needs an address from $00 to $FF, not ${address:04X}"),
                );
                address
            }
            (_, Some(number)) => number,
        };
        self.emit(&[opcode, number as u8, (number >> 8) as u8][..usize::from(mode.length())], ContentKind::Code, span)?;
        if self.pass.assembly.pinned_addresses.len() == pin_count + 1
            && mode != AddressingMode::Immediate
            && operand.is_some_and(|(_, expr)| self.is_name_plus_offset(expr))
            && let Some(entry) = self.pass.assembly.source_map.last_mut()
        {
            entry.anchor = self.pass.assembly.pinned_addresses.pop();
        }
        Ok(())
    }

    /// Whether the value of `expr` moves by the same distance as the one label that it names.
    fn is_name_plus_offset(&self, expr: ExprId) -> bool {
        let is_number = |expr| matches!(self.tree.expr(expr), ScriptExpr::Number(_));
        match self.tree.expr(expr) {
            ScriptExpr::Binary(BinaryOperator::Add, base, offset) => {
                self.is_name(base) && (is_number(offset) || self.is_name(offset))
            }
            ScriptExpr::Binary(BinaryOperator::Subtract, base, offset) => self.is_name(base) && is_number(offset),
            _ => self.is_name(expr),
        }
    }

    /// Evaluates the operand `expr`. If it is a pseudocommand's argument, the argument's syntax replaces a direct
    /// `syntax`.
    fn evaluate_operand(&mut self, mut syntax: OperandSyntax, expr: ExprId) -> (OperandSyntax, Option<i64>) {
        let mut value = self.evaluate_or_unknown(expr);
        if let Some(&ScriptObject::Argument(kind, inner, is_forward)) = self.as_object(value) {
            if syntax == OperandSyntax::Direct {
                syntax = to_operand_syntax(kind);
            }
            value = inner;
            self.pass.is_forward |= is_forward;
        }
        (syntax, self.convert_to_number(expr, value).ok().map(|number| number as i64))
    }

    fn compute_branch_offset(&mut self, target: i64, span: GlobalSpan) -> i64 {
        // The program counter wraps, so a branch near one end of memory can reach the other end.
        let offset = i64::from(target.wrapping_sub(self.program_counter() + 2) as i16);
        if let Some(message) = limits::check_branch_offset(offset) {
            self.report_failure("branch-range", span, message);
        }
        offset
    }

    fn push_number(&mut self, width: u8, expr: ExprId) {
        let number = self.evaluate_integer(expr).unwrap_or(0);
        self.pass.layout.bytes.extend_from_slice(&number.to_le_bytes()[..usize::from(width)]);
    }

    pub(super) fn emit_data(&mut self, width: u8, values: ExprList, span: GlobalSpan) -> EvalResult<()> {
        let offset = self.pass.layout.bytes.len();
        for &value in self.tree.list(values) {
            self.push_number(width, value);
        }
        self.record_emitted_bytes(offset, ContentKind::Data, span)
    }

    pub(super) fn emit_text_list(&mut self, texts: ExprList, span: GlobalSpan) -> EvalResult<()> {
        let text =
            self.tree.list(texts).iter().map(|&text| self.evaluate_text(text)).collect::<EvalResult<String>>()?;
        self.emit_text(&text, span)
    }

    pub(super) fn emit_text(&mut self, text: &str, span: GlobalSpan) -> EvalResult<()> {
        if let Some(unmapped) = text.chars().find(|&character| self.pass.encoding.is_unmapped(character)) {
            let byte = self.pass.encoding.encode(unmapped);
            self.sources.report_warning(
                "encoding",
                span,
                format!("this encoding has no `{unmapped}`, so it becomes ${byte:02X}"),
            );
        }
        let bytes: Vec<u8> = text.chars().map(|character| self.pass.encoding.encode(character)).collect();
        self.emit(&bytes, ContentKind::Data, span)
    }

    /// Calls `body` `count` times, with the script variable `i` counting from 0.
    fn repeat_with_index(
        &mut self,
        count: ExprId,
        span: GlobalSpan,
        mut body: impl FnMut(&mut Self) -> EvalResult<()>,
    ) -> EvalResult<()> {
        let (count, i) = (
            self.evaluate_bounded(count, ADDRESS_SPACE_SIZE, "the count")?,
            self.tree.names.find("i").ok_or(super::EvalError)?,
        );
        self.run_in_scope(self.pass.scope, None, None, None, |assembler| {
            (0..count).try_for_each(|index| {
                assembler.set_local(i, span, ScriptValue::Number(f64::from(index)), false);
                assembler.charge_steps(1)?;
                body(assembler)
            })
        })
    }

    pub(super) fn emit_fill(
        &mut self,
        width: u8,
        count: ExprId,
        pattern: ExprList,
        span: GlobalSpan,
    ) -> EvalResult<()> {
        let offset = self.pass.layout.bytes.len();
        self.repeat_with_index(count, span, |assembler| {
            for &value in assembler.tree.list(pattern) {
                assembler.push_number(width, value);
            }
            Ok(())
        })?;
        self.record_emitted_bytes(offset, ContentKind::Data, span)
    }

    pub(super) fn emit_lo_hi_fill(
        &mut self,
        count: ExprId,
        value: ExprId,
        span: GlobalSpan,
        owner: Option<ScopedName>,
    ) -> EvalResult<()> {
        let mut tables = [Vec::new(), Vec::new()];
        self.repeat_with_index(count, span, |assembler| {
            let number = assembler.evaluate_integer(value).unwrap_or(0);
            tables[0].push(number as u8);
            tables[1].push((number >> 8) as u8);
            Ok(())
        })?;
        self.pass.is_forward = false;
        self.run_in_scope(self.pass.scope, owner.map(|_| (u32::MAX - value.0, 0)), None, owner, |assembler| {
            for (name, table) in ["lo", "hi"].into_iter().zip(&tables) {
                if owner.is_some()
                    && let Some(name) = assembler.tree.names.find(name)
                {
                    let address = assembler.read_program_counter();
                    assembler.bind(ScopedName { name, is_root: false }, span, BindingKind::Label, address, false)?;
                }
                assembler.emit(table, ContentKind::Data, span)?;
            }
            Ok(())
        })
    }

    pub(super) fn emit_alignment(&mut self, boundary: ExprId, span: GlobalSpan) -> EvalResult<()> {
        let boundary = i64::from(self.evaluate_bounded(boundary, ADDRESS_SPACE_SIZE, "the alignment")?.max(1));
        self.read_program_counter();
        let padding = vec![0; (-self.program_counter()).rem_euclid(boundary) as usize];
        self.emit(&padding, ContentKind::Data, span)
    }

    /// Emits the BASIC line `10 SYS address`. `sets_origin` selects `BasicUpstart2`, which also starts blocks for the
    /// line and the code.
    pub(super) fn emit_basic_upstart(
        &mut self,
        address: ExprId,
        sets_origin: bool,
        span: GlobalSpan,
    ) -> EvalResult<()> {
        let digits = self.evaluate_integer(address).unwrap_or(i64::from(UPSTART_CODE_ADDRESS)).to_string();
        if sets_origin {
            self.start_block(BASIC_START.into(), "Basic".to_owned(), false, span);
        }
        self.read_program_counter();
        let link = (self.program_counter() as u16).wrapping_add(6 + digits.len() as u16).to_le_bytes();
        self.emit(&[&link[..], &[10, 0, SYS_TOKEN], digits.as_bytes(), &[0; 3]].concat(), ContentKind::Data, span)?;
        if sets_origin {
            self.start_block(UPSTART_CODE_ADDRESS, String::new(), false, span);
        }
        Ok(())
    }
}
