//! Expands calls of macros and pseudocommands.

use super::builtins::to_argument_type;
use super::value::{ScriptObject, ScriptValue};
use super::{Assembler, EvalError, EvalResult};
use crate::asm::sources::GlobalSpan;
use crate::asm::syntax::{ExprId, ParsedOperand, RoutineKind, ScopedName, ScriptExpr};

/// Set in the key of a scope that a call creates, to distinguish it from a block's id.
const CALL_SCOPE_FLAG: u32 = 1 << 31;

impl Assembler<'_> {
    pub(super) fn call_macro(&mut self, call: ExprId, span: GlobalSpan, owner: Option<ScopedName>) -> EvalResult<()> {
        let ScriptExpr::Call(target, arguments) = self.tree.expr(call) else { return Err(EvalError) };
        let exprs = self.tree.list(arguments);
        if let ([address], upstart @ ("BasicUpstart" | "BasicUpstart2")) = (exprs, &self.tree.names[target.name])
            && self.find_routine(call, target, RoutineKind::Macro, 1).is_none()
        {
            return self.emit_basic_upstart(*address, upstart == "BasicUpstart2", span);
        }
        let values = exprs.iter().map(|&expr| self.evaluate_argument(expr)).collect();
        self.expand_routine(call, target, RoutineKind::Macro, values, span, owner)
    }

    pub(super) fn evaluate_argument(&mut self, expr: ExprId) -> (ScriptValue, bool) {
        self.pass.is_forward = false;
        (self.evaluate_or_unknown(expr), self.pass.is_forward)
    }

    /// Expands the pseudocommand `call`. Missing `operands` are passed as `AT_NONE`.
    pub(super) fn call_pseudocommand(
        &mut self,
        call: ExprId,
        operands: &[ParsedOperand],
        span: GlobalSpan,
        owner: Option<ScopedName>,
    ) -> EvalResult<()> {
        let ScriptExpr::Call(target, _) = self.tree.expr(call) else { return Err(EvalError) };
        let count =
            self.find_min_parameter_count(target, RoutineKind::Pseudocommand, operands.len()).unwrap_or(operands.len());
        let mut values = Vec::new();
        for operand in operands.iter().copied().chain(std::iter::repeat(None)).take(count) {
            let (value, is_forward) =
                operand.map_or((ScriptValue::Number(0.0), false), |(_, expr)| self.evaluate_argument(expr));
            let is_argument_object = matches!(self.as_object(value), Some(ScriptObject::Argument(..)));
            let kind = to_argument_type(operand.map(|(syntax, _)| syntax));
            values.push((
                if is_argument_object {
                    value
                } else {
                    self.allocate(ScriptObject::Argument(kind, value, is_forward))?
                },
                false,
            ));
        }
        self.expand_routine(call, target, RoutineKind::Pseudocommand, values, span, owner)
    }

    fn expand_routine(
        &mut self,
        call: ExprId,
        target: ScopedName,
        kind: RoutineKind,
        values: Vec<(ScriptValue, bool)>,
        span: GlobalSpan,
        owner: Option<ScopedName>,
    ) -> EvalResult<()> {
        let found = self.find_routine(call, target, kind, values.len());
        let (routine, defining_scope) =
            found.ok_or_else(|| self.report_unknown_routine(call, target, kind, values.len()))?;
        self.pass.assembly.calls.push((span, self.pass.call));
        let caller = self.pass.call.replace(self.pass.assembly.calls.len() as u32 - 1);
        self.pass.active_span = span;
        let key = (routine.body.is_persistent || owner.is_some()).then_some((CALL_SCOPE_FLAG | call.0, 0));
        let first_diagnostic_index = self.sources.diagnostics.len();
        let result = self.run_in_scope(defining_scope, key, Some(&routine.body), owner, |assembler| {
            for (&(name, span), (value, is_forward)) in routine.parameters.iter().zip(values) {
                assembler.set_local(name, span, value, is_forward);
            }
            assembler.execute_body(&routine.body, span)
        });
        self.pass.call = caller;
        if caller.is_none() && self.sources.diagnostics.len() > first_diagnostic_index {
            self.sources.append_call_site(first_diagnostic_index, span);
        }
        result
    }
}
