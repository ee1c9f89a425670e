//! Executes statements and directives.

use std::mem;

use rustc_hash::FxHashMap;

use super::scope::ROOT;
use super::value::ScriptValue;
use super::{Assembler, EvalError, EvalResult};
use crate::asm::encoding::TextEncoding;
use crate::asm::limits::MAX_PRINTED_LINE_COUNT;
use crate::asm::sources::GlobalSpan;
use crate::asm::syntax::{
    AsmStatement, AsmStatementKind, BindingKind, Directive, ExprId, ExprList, NameId, ParameterList, ScopedName,
    StatementBlock,
};

impl<'a> Assembler<'a> {
    /// Executes the statements of `block`. Execution continues after a failure, so that one build reports all errors.
    pub(super) fn execute_statements(&mut self, block: &'a StatementBlock) {
        let mut owner = None;
        for statement in &block.statements {
            self.remaining_steps -= 1;
            if !self.pass.in_function {
                self.pass.is_forward = false;
            }
            if self.execute_statement(statement, owner).is_err() && self.pass.in_function {
                self.pass.return_value = Some(ScriptValue::Unknown);
            }
            if self.pass.is_aborted || self.pass.return_value.is_some() {
                return;
            }
            owner = statement.declared_scope_name();
        }
    }

    pub(super) fn execute_body(&mut self, body: &'a StatementBlock, span: GlobalSpan) -> EvalResult<()> {
        self.run_nested(span, |assembler| {
            assembler.execute_statements(body);
            if assembler.pass.is_aborted { Err(EvalError) } else { Ok(()) }
        })
    }

    /// `owner` is the preceding label, if it names the scope of `statement`.
    fn execute_statement(&mut self, statement: &'a AsmStatement, owner: Option<ScopedName>) -> EvalResult<()> {
        let span = statement.span;
        match statement.kind {
            AsmStatementKind::Instruction(parsed_mnemonic, operand) => {
                self.emit_instruction(parsed_mnemonic, operand, span)
            }
            AsmStatementKind::Data(width, values) => self.emit_data(width, values, span),
            AsmStatementKind::Label(target, offset) => {
                let address = self.record_label_address(offset);
                self.bind(target, span, BindingKind::Label, address, true)
            }
            AsmStatementKind::MultiLabel(name, offset) => {
                let address = self.record_label_address(offset);
                self.bind_multi_label(name, address);
                Ok(())
            }
            AsmStatementKind::Directive(ref directive) => self.execute_directive(directive, span, owner),
        }
    }

    fn record_label_address(&mut self, offset: u8) -> ScriptValue {
        let address = self.program_counter() + i64::from(offset);
        self.pass.assembly.label_addresses.push(address as u16);
        ScriptValue::Number(address as f64)
    }

    /// Executes the directives that can recurse. The others are in a separate function to keep this stack frame small.
    fn execute_directive(
        &mut self,
        directive: &'a Directive,
        span: GlobalSpan,
        owner: Option<ScopedName>,
    ) -> EvalResult<()> {
        match directive {
            Directive::Scope(body) => self.execute_block(body, 0, span, owner),
            Directive::If { arms, otherwise } => {
                for (condition, arm) in arms {
                    if self.evaluate_boolean(*condition)? {
                        return self.execute_block(arm, 0, span, owner);
                    }
                }
                otherwise.as_ref().map_or(Ok(()), |arm| self.execute_block(arm, 0, span, owner))
            }
            Directive::Loop { start, condition, step, body } => {
                let key = body.is_persistent.then_some((body.id, 0));
                self.run_in_scope(self.pass.scope, key, None, owner, |assembler| {
                    assembler.execute_loop(*start, *condition, *step, body, span)
                })
            }
            Directive::Namespace { name, span: name_span, is_file_namespace, body } => {
                let inner =
                    self.open_namespace(if *is_file_namespace { ROOT } else { self.pass.scope }, *name, *name_span);
                let outer = mem::replace(&mut self.pass.scope, inner);
                let result = self.execute_body(body, span);
                self.pass.scope = outer;
                result
            }
            Directive::PseudoPc(address, body) => {
                let displacement = self
                    .evaluate_bounded(*address, 0xFFFF, "the address")
                    .map_or(0, |address| i64::from(address) - i64::from(self.pass.position.address));
                let outer = mem::replace(&mut self.pass.displacement, displacement);
                let result = self.execute_body(body, span);
                self.pass.displacement = outer;
                result
            }
            Directive::ZeroPage(body) => {
                let outer = mem::replace(&mut self.pass.in_zero_page, true);
                let result = self.execute_body(body, span);
                self.pass.in_zero_page = outer;
                result
            }
            Directive::Define(names, body) => self.execute_define(names, body, span),
            Directive::MacroCall(call) => self.call_macro(*call, span, owner),
            Directive::PseudocommandCall(call, operands) => self.call_pseudocommand(*call, operands, span, owner),
            Directive::Return(value) if self.pass.in_function => {
                self.pass.return_value = Some(value.map_or(ScriptValue::Null, |value| self.evaluate_or_unknown(value)));
                Ok(())
            }
            Directive::Bind { binding, target, span, value, .. } => {
                self.isolate_forward_references(|assembler| assembler.bind_value(*binding, *target, *span, *value))
            }
            Directive::Eval(exprs) => self.isolate_forward_references(|assembler| assembler.evaluate_all(*exprs)),
            _ => self.execute_simple_directive(directive, span, owner),
        }
    }

    /// A forward reference in `assign` marks the variable that is assigned, and not the enclosing function's result.
    fn isolate_forward_references(&mut self, assign: impl FnOnce(&mut Self) -> EvalResult<()>) -> EvalResult<()> {
        let was_forward = self.pass.is_forward;
        assign(self)?;
        self.pass.is_forward = was_forward;
        Ok(())
    }

    fn bind_value(
        &mut self,
        binding: BindingKind,
        target: ScopedName,
        span: GlobalSpan,
        source: Option<ExprId>,
    ) -> EvalResult<()> {
        let mut value = source.map_or(ScriptValue::Null, |source| self.evaluate_or_unknown(source));
        if let (BindingKind::Label, Some(source), ScriptValue::Object(_) | ScriptValue::Character(..)) =
            (binding, source, value)
        {
            // A label persists between passes and an object does not, so the label must hold a number.
            value = self.convert_to_number(source, value).map_or(ScriptValue::Unknown, ScriptValue::Number);
        }
        if binding == BindingKind::Label && value.as_number().is_some_and(f64::is_nan) {
            value = ScriptValue::Number(0.0);
        }
        self.bind(target, span, binding, value, false)
    }

    #[inline(never)]
    fn execute_simple_directive(
        &mut self,
        directive: &'a Directive,
        span: GlobalSpan,
        owner: Option<ScopedName>,
    ) -> EvalResult<()> {
        match *directive {
            Directive::Enum(ref members) => self.define_enum(members)?,
            Directive::Text(texts) => self.emit_text_list(texts, span)?,
            Directive::Fill { width, count, pattern } => self.emit_fill(width, count, pattern, span)?,
            Directive::LoHiFill { count, value } => self.emit_lo_hi_fill(count, value, span, owner)?,
            Directive::Import { kind, arguments } => self.emit_import(kind, arguments, span)?,
            Directive::Align(boundary) => self.emit_alignment(boundary, span)?,
            Directive::Encoding(expr) => {
                let name = self.evaluate_text(expr)?;
                let found = TextEncoding::BY_NAME.iter().find(|(known, _)| *known == name);
                let Some(&(_, encoding)) = found else {
                    let valid_names = TextEncoding::BY_NAME.map(|(name, _)| name).join(", ");
                    let message = format!("unknown encoding \"{name}\"; expected one of {valid_names}");
                    return Err(self.report_invalid_value(expr, message));
                };
                self.pass.encoding = encoding;
            }
            Directive::Origin { address, name, is_virtual } => self.set_origin(address, name, is_virtual, span)?,
            Directive::Segment { name, span, ref parameters, enter, block_name } => {
                self.execute_segment(name, span, parameters.as_ref(), enter, block_name)?
            }
            Directive::SegmentOut(ref parameters) => self.emit_segments(parameters, span)?,
            Directive::File(ref parameters) => self.add_output_file(parameters)?,
            Directive::Routine(ref routine) => self.check_unique(routine)?,
            Directive::Print(value) => {
                let line = self.evaluate_text(value)?;
                if self.pass.assembly.printed_lines.len() < MAX_PRINTED_LINE_COUNT {
                    self.pass.assembly.printed_lines.push(line);
                }
            }
            Directive::Error { condition, message } => {
                if condition.map_or(Ok(true), |condition| self.evaluate_boolean(condition))? {
                    let message = self.evaluate_text(message)?;
                    return Err(self.report_failure("user-error", span, message));
                }
            }
            Directive::Assert { title, actual, expected } => {
                let (title, actual, expected) =
                    (self.evaluate_text(title)?, self.evaluate_text(actual)?, self.evaluate_text(expected)?);
                if actual != expected {
                    self.sources.report_warning(
                        "assertion",
                        span,
                        format!("{title}: expected {expected}, found {actual}"),
                    );
                }
            }
            Directive::ImportEnd(_) => {}
            Directive::Break => self.pass.assembly.breakpoints.push(self.program_counter() as u16),
            _ => return Err(self.report_failure("syntax", span, "`.return` is allowed only inside a function")),
        }
        Ok(())
    }

    /// Members without a value are numbered from 0, whatever the values of the others.
    fn define_enum(&mut self, members: &ParameterList) -> EvalResult<()> {
        let mut next_number = 0.0;
        let mut members_by_value = FxHashMap::default();
        for &(name, span, expr) in members {
            let number = expr.map_or(Ok(next_number), |expr| self.evaluate_number(expr))?;
            if expr.is_none() {
                next_number += 1.0;
            }
            self.bind(
                ScopedName { name, is_root: false },
                span,
                BindingKind::Constant,
                ScriptValue::Number(number),
                false,
            )?;
            if let Some((other, other_expr)) = members_by_value.insert(number.to_bits(), (name, expr))
                && (expr.is_none() || other_expr.is_none())
            {
                let (name, other) = (&self.tree.names[name], &self.tree.names[other]);
                let message = format!(
                    "`{name}` and `{other}` are both {number}: members without a value are numbered from 0, \
                     and do not continue from the previous value"
                );
                self.sources.report_warning("repeated-enum-value", span, message);
            }
        }
        Ok(())
    }

    fn evaluate_all(&mut self, exprs: ExprList) -> EvalResult<()> {
        self.tree.list(exprs).iter().try_for_each(|&expr| self.evaluate(expr).map(drop))
    }

    fn execute_block(
        &mut self,
        body: &'a StatementBlock,
        iteration: u32,
        span: GlobalSpan,
        owner: Option<ScopedName>,
    ) -> EvalResult<()> {
        if !body.needs_scope {
            return self.execute_body(body, span);
        }
        let key = (body.is_persistent || owner.is_some()).then_some((body.id, iteration));
        self.run_in_scope(self.pass.scope, key, Some(body), owner, |assembler| assembler.execute_body(body, span))
    }

    fn execute_loop(
        &mut self,
        start: ExprList,
        condition: Option<ExprId>,
        step: ExprList,
        body: &'a StatementBlock,
        span: GlobalSpan,
    ) -> EvalResult<()> {
        self.scopes[self.pass.scope as usize].loop_body = Some(body.id);
        let header = condition.map_or(span, |condition| self.tree.span_of(condition));
        self.evaluate_all(start)?;
        let mut iteration = 0;
        while self.pass.return_value.is_none()
            && condition.map_or(Ok(true), |condition| self.evaluate_boolean(condition))?
        {
            self.pass.active_span = header;
            self.execute_block(body, iteration, span, None)?;
            if self.pass.return_value.is_none() {
                self.pass.is_forward &= self.pass.in_function;
                self.evaluate_all(step)?;
            }
            iteration += 1;
        }
        Ok(())
    }

    fn execute_define(
        &mut self,
        names: &[(NameId, GlobalSpan)],
        body: &'a StatementBlock,
        span: GlobalSpan,
    ) -> EvalResult<()> {
        let in_function = mem::replace(&mut self.pass.in_function, true);
        let values = self.run_in_scope(self.pass.scope, None, Some(body), None, |assembler| {
            assembler.execute_body(body, span)?;
            Ok(names.iter().map(|&(name, _)| assembler.find_local(name)).collect::<Vec<_>>())
        });
        self.pass.in_function = in_function;
        let has_failed = self.pass.return_value.take().is_some();
        for (&(name, span), value) in names.iter().zip(values?) {
            let value = value.or(has_failed.then_some(ScriptValue::Unknown));
            let value = value.ok_or_else(|| {
                self.report_failure(
                    "unknown-name",
                    span,
                    format!("the `.define` block does not define `{}`", &self.tree.names[name]),
                )
            })?;
            self.bind(ScopedName { name, is_root: false }, span, BindingKind::Constant, value, false)?;
        }
        Ok(())
    }
}
