//! Evaluates expressions.

use std::mem;

use super::value::{ScriptObject, ScriptValue};
use super::{Assembler, EvalError, EvalResult};
use crate::asm::syntax::{
    BinaryOperator, BindingKind, ExprId, ExprList, NameId, RoutineKind, ScopedName, ScriptExpr, UnaryOperator,
};

impl<'a> Assembler<'a> {
    #[inline]
    pub(super) fn evaluate(&mut self, id: ExprId) -> EvalResult<ScriptValue> {
        self.remaining_steps -= 1;
        match self.tree.expr(id) {
            ScriptExpr::Number(number) => Ok(ScriptValue::Number(number)),
            ScriptExpr::Symbol(target) => self.read_symbol(id, target),
            _ => self.run_nested(self.tree.span_of(id), |assembler| assembler.evaluate_compound(id)),
        }
    }

    /// Evaluates `id` for storing. A failure gives `Unknown`, so that it is not reported again at each use.
    pub(super) fn evaluate_or_unknown(&mut self, id: ExprId) -> ScriptValue {
        self.evaluate(id).unwrap_or(ScriptValue::Unknown)
    }

    fn evaluate_compound(&mut self, id: ExprId) -> EvalResult<ScriptValue> {
        Ok(match self.tree.expr(id) {
            ScriptExpr::Number(_) | ScriptExpr::Symbol(_) => self.evaluate(id)?,
            ScriptExpr::Boolean(boolean) => ScriptValue::Boolean(boolean),
            ScriptExpr::Character(character) => ScriptValue::Character(character, self.pass.encoding.encode(character)),
            ScriptExpr::Text(text) => ScriptValue::StringLiteral(text),
            ScriptExpr::Null => ScriptValue::Null,
            ScriptExpr::ProgramCounter => self.read_program_counter(),
            ScriptExpr::MultiLabel(name, distance) => self.read_multi_label(id, name, distance)?,
            ScriptExpr::Unary(UnaryOperator::Not, operand) => ScriptValue::Boolean(!self.evaluate_boolean(operand)?),
            ScriptExpr::Unary(UnaryOperator::Negate, operand) => ScriptValue::Number(-self.evaluate_number(operand)?),
            ScriptExpr::Unary(UnaryOperator::Complement, operand) => {
                ScriptValue::Number(!self.evaluate_integer(operand)? as f64)
            }
            ScriptExpr::Unary(UnaryOperator::LowByte, operand) => {
                ScriptValue::Number((self.evaluate_integer(operand)? & 0xFF) as f64)
            }
            ScriptExpr::Unary(UnaryOperator::HighByte, operand) => {
                ScriptValue::Number((self.evaluate_integer(operand)? >> 8 & 0xFF) as f64)
            }
            ScriptExpr::Binary(BinaryOperator::And, left, right) => {
                ScriptValue::Boolean(self.evaluate_boolean(left)? && self.evaluate_boolean(right)?)
            }
            ScriptExpr::Binary(BinaryOperator::Or, left, right) => {
                ScriptValue::Boolean(self.evaluate_boolean(left)? || self.evaluate_boolean(right)?)
            }
            ScriptExpr::Binary(operator, left, right) => {
                let values = (self.evaluate(left), self.evaluate(right));
                self.apply_binary(operator, (left, values.0?), (right, values.1?))?
            }
            ScriptExpr::Conditional(condition, if_true, if_false) => {
                let selected = if self.evaluate_boolean(condition)? { if_true } else { if_false };
                self.evaluate(selected)?
            }
            ScriptExpr::Assign(destination, operator, source) => {
                let mut value = self.evaluate_or_unknown(source);
                if let Some(operator) = operator {
                    let old = self.evaluate(destination)?;
                    value = self
                        .apply_binary(operator, (destination, old), (source, value))
                        .unwrap_or(ScriptValue::Unknown);
                }
                self.assign_to(destination, value)?;
                value
            }
            ScriptExpr::PostIncrement(destination, step) => {
                let old = self.evaluate_number(destination)?;
                self.assign_to(destination, ScriptValue::Number(old + f64::from(step)))?;
                ScriptValue::Number(old)
            }
            ScriptExpr::Declare(name, source) => {
                let value = source.map_or(ScriptValue::Null, |source| self.evaluate_or_unknown(source));
                self.bind(
                    ScopedName { name, is_root: false },
                    self.tree.span_of(id),
                    BindingKind::Variable,
                    value,
                    false,
                )?;
                value
            }
            ScriptExpr::Call(target, arguments) => self.call_function(id, target, arguments)?,
            ScriptExpr::Member(owner, name) => {
                let pin_count = self.pass.assembly.pinned_addresses.len();
                let owner_value = self.evaluate(owner)?;
                if self.is_name(owner) {
                    // `owner.name` uses the scope of the label `owner`, and not its address.
                    self.pass.assembly.pinned_addresses.truncate(pin_count);
                }
                self.evaluate_member(id, owner_value, name)?
            }
            ScriptExpr::Method(name, arguments) => {
                let values = self.evaluate_method_arguments(name, arguments);
                self.call_method(id, &self.tree.names[name], self.tree.list(arguments), &values)?
            }
            ScriptExpr::Index(owner, index) => self.evaluate_index(id, owner, index)?,
        })
    }

    pub(super) fn evaluate_list(&mut self, exprs: ExprList) -> Vec<ScriptValue> {
        self.tree.list(exprs).iter().map(|&expr| self.evaluate_or_unknown(expr)).collect()
    }

    /// Evaluates the receiver and the arguments of the method `name`.
    fn evaluate_method_arguments(&mut self, name: NameId, arguments: ExprList) -> Vec<ScriptValue> {
        let is_stored: fn(usize) -> bool = match &self.tree.names[name] {
            "add" => |index| index > 0,
            "set" | "put" => |index| index > 0 && index % 2 == 0,
            _ => return self.evaluate_list(arguments),
        };
        let exprs = self.tree.list(arguments);
        let evaluate = |(index, &expr)| {
            if is_stored(index) { self.evaluate_element(expr) } else { self.evaluate_or_unknown(expr) }
        };
        exprs.iter().enumerate().map(evaluate).collect()
    }

    /// Evaluates `expr` for storing in a container. A forward reference marks the element and not the container.
    fn evaluate_element(&mut self, expr: ExprId) -> ScriptValue {
        let was_forward = mem::take(&mut self.pass.is_forward);
        let value = self.evaluate_or_unknown(expr);
        let element = self.mark_forward_element(value);
        self.pass.is_forward = was_forward
            || self.pass.is_forward && !matches!(element, ScriptValue::ForwardElement(..) | ScriptValue::Unknown);
        element
    }

    fn mark_forward_element(&self, value: ScriptValue) -> ScriptValue {
        match value {
            ScriptValue::Number(number) if self.pass.is_forward => ScriptValue::ForwardElement(number, None),
            ScriptValue::ScopedLabel(number, scope) if self.pass.is_forward => {
                ScriptValue::ForwardElement(number, Some(scope))
            }
            _ => value,
        }
    }

    /// Whether `expr` is a name, possibly qualified, a multi-label reference or `*`.
    pub(super) fn is_name(&self, mut expr: ExprId) -> bool {
        while let ScriptExpr::Member(owner, _) = self.tree.expr(expr) {
            expr = owner;
        }
        matches!(self.tree.expr(expr), ScriptExpr::Symbol(_) | ScriptExpr::MultiLabel(..) | ScriptExpr::ProgramCounter)
    }

    fn apply_binary(
        &mut self,
        operator: BinaryOperator,
        left: (ExprId, ScriptValue),
        right: (ExprId, ScriptValue),
    ) -> EvalResult<ScriptValue> {
        let (Some(a), Some(b)) = (left.1.as_number(), right.1.as_number()) else {
            return self.apply_non_numeric_binary(operator, left, right);
        };
        Ok(match operator {
            BinaryOperator::Add => ScriptValue::Number(a + b),
            BinaryOperator::Subtract => ScriptValue::Number(a - b),
            BinaryOperator::Multiply => ScriptValue::Number(a * b),
            BinaryOperator::Divide if b == 0.0 => return Err(self.report_invalid_value(right.0, "division by zero")),
            BinaryOperator::Divide => ScriptValue::Number(a / b),
            BinaryOperator::Equal => ScriptValue::Boolean(a == b),
            BinaryOperator::NotEqual => ScriptValue::Boolean(a != b),
            BinaryOperator::Less => ScriptValue::Boolean(a < b),
            BinaryOperator::Greater => ScriptValue::Boolean(a > b),
            BinaryOperator::LessOrEqual => ScriptValue::Boolean(a <= b),
            BinaryOperator::GreaterOrEqual => ScriptValue::Boolean(a >= b),
            _ => ScriptValue::Number(operator.apply_to_integers(a as i64, b as i64).unwrap_or(0) as f64),
        })
    }

    fn apply_non_numeric_binary(
        &mut self,
        operator: BinaryOperator,
        left: (ExprId, ScriptValue),
        right: (ExprId, ScriptValue),
    ) -> EvalResult<ScriptValue> {
        let max_text_length = self.as_text(left.1).map(str::len).max(self.as_text(right.1).map(str::len));
        self.charge_steps(max_text_length.unwrap_or(0) / 64)?;
        match operator {
            _ if left.1 == ScriptValue::Unknown || right.1 == ScriptValue::Unknown => Err(EvalError),
            BinaryOperator::Add if max_text_length.is_some() => {
                let joined = self.format_value(left.1)? + &self.format_value(right.1)?;
                self.allocate_text(&joined)
            }
            BinaryOperator::Equal | BinaryOperator::NotEqual => {
                Ok(ScriptValue::Boolean(self.are_equal(left.1, right.1) == (operator == BinaryOperator::Equal)))
            }
            _ => {
                let (expr, value) = if left.1.as_number().is_some() { right } else { left };
                Err(self.report_wrong_type(expr, "a number", value))
            }
        }
    }

    fn assign_to(&mut self, destination: ExprId, value: ScriptValue) -> EvalResult<()> {
        match self.tree.expr(destination) {
            ScriptExpr::Symbol(target) => self.assign(destination, target, value),
            ScriptExpr::Member(owner, name) => {
                let values =
                    [self.evaluate(owner)?, ScriptValue::StringLiteral(name), self.mark_forward_element(value)];
                self.call_method(destination, "set", &[owner, destination, destination], &values).map(drop)
            }
            _ => Err(self.report_invalid_value(destination, "only a variable or a struct's field can be assigned")),
        }
    }

    fn evaluate_member(&mut self, id: ExprId, owner: ScriptValue, name: NameId) -> EvalResult<ScriptValue> {
        let name_text = &self.tree.names[name];
        match (owner, self.as_object(owner)) {
            (ScriptValue::Unknown, _) => Err(EvalError),
            (ScriptValue::ScopedLabel(_, scope) | ScriptValue::Namespace(scope), _) => {
                self.read_member(id, scope, name)
            }
            (_, Some(ScriptObject::Struct(..))) => {
                self.call_method(id, "get", &[id, id], &[owner, ScriptValue::StringLiteral(name)])
            }
            (_, Some(ScriptObject::Sid(file, data))) => self.read_sid_field(id, &file.clone(), *data, name_text),
            (_, Some(ScriptObject::Picture(picture))) if name_text == "width" => {
                Ok(ScriptValue::from_count(picture.image.width))
            }
            (_, Some(ScriptObject::Picture(picture))) if name_text == "height" => {
                Ok(ScriptValue::from_count(picture.image.height))
            }
            _ => {
                Err(self.report_invalid_value(id, format!("{} has no member `{name_text}`", self.describe_type(owner))))
            }
        }
    }

    /// Evaluates `owner[index]`: an element of a list, or the scope of one iteration of a labelled loop.
    fn evaluate_index(&mut self, id: ExprId, owner: ExprId, index: ExprId) -> EvalResult<ScriptValue> {
        let values = [self.evaluate(owner)?, self.evaluate(index)?];
        let ScriptValue::ScopedLabel(_, scope) = values[0] else {
            return self.call_method(id, "get", &[owner, index], &values);
        };
        let iteration = self.convert_to_number(index, values[1])?;
        let found = self.scopes[scope as usize]
            .loop_body
            .and_then(|body| self.persistent_scopes.get(&(scope, body, iteration as u32)));
        self.pass.has_forward_reference = true;
        found.map(|&scope| ScriptValue::Namespace(scope)).ok_or_else(|| {
            self.report_invalid_value(id, format!("this loop has no iteration {iteration} that defines labels"))
        })
    }

    fn call_function(&mut self, id: ExprId, target: ScopedName, arguments: ExprList) -> EvalResult<ScriptValue> {
        let exprs = self.tree.list(arguments);
        if let Some((function, defining_scope)) = self.find_routine(id, target, RoutineKind::Function, exprs.len()) {
            let was_forward = self.pass.is_forward;
            let values: Vec<_> = exprs.iter().map(|&expr| self.evaluate_argument(expr)).collect();
            self.pass.is_forward = false;
            let in_function = mem::replace(&mut self.pass.in_function, true);
            let caller = mem::replace(&mut self.pass.active_span, self.tree.span_of(id));
            let result = self.run_in_scope(defining_scope, None, Some(&function.body), None, |assembler| {
                for (&(name, span), &(value, is_forward)) in function.parameters.iter().zip(&values) {
                    assembler.set_local(name, span, value, is_forward);
                }
                assembler.execute_body(&function.body, function.span)
            });
            self.pass.in_function = in_function;
            self.pass.active_span = caller;
            self.pass.is_forward |= was_forward;
            let return_value = self.pass.return_value.take();
            return result.map(|()| return_value.unwrap_or(ScriptValue::Null));
        }
        let field_count = if exprs.is_empty() {
            self.find_min_parameter_count(target, RoutineKind::Struct, 0)
        } else {
            Some(exprs.len())
        };
        if let Some((kind, _)) = field_count.and_then(|count| self.find_routine(id, target, RoutineKind::Struct, count))
        {
            let mut fields: Vec<ScriptValue> = exprs.iter().map(|&expr| self.evaluate_element(expr)).collect();
            fields.resize(kind.parameters.len(), ScriptValue::Null);
            return self.allocate(ScriptObject::Struct(kind, fields));
        }
        let values = self.evaluate_list(arguments);
        match self.call_builtin(id, &self.tree.names[target.name], exprs, &values)? {
            Some(value) => Ok(value),
            None => Err(self.report_unknown_routine(id, target, RoutineKind::Function, values.len())),
        }
    }
}
