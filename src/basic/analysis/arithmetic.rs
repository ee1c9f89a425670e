//! The ROMs' arithmetic on value ranges.
//!
//! Both ROMs compute with a 32-bit mantissa, and neither rounds correctly. A result is exact here only if the ROM
//! discards no bit of it. Any other result is an interval that contains the ROM's rounding error.

use std::f64::consts::{FRAC_PI_2, PI};

use super::range::{MAX_MAGNITUDE, ValueRange};
use super::semantics::{Logic, Semantics};
use crate::basic::Operator;

/// Bounds the relative error of one addition, multiplication or division.
const ROUNDING_ERROR: f64 = 1.0 / (1u64 << 30) as f64;
/// Bounds the relative error of series approximations, of decimal conversion, and of the C64's multiplication by a
/// mantissa whose middle bytes are zero.
const APPROXIMATION_ERROR: f64 = 1.0 / (1u64 << 20) as f64;
/// A result of a smaller magnitude can become 0.
const UNDERFLOW_ERROR: f64 = 1e-37;
/// An addend that is smaller than the other by this factor is shifted out completely.
const ABSORPTION_RATIO: f64 = (1u64 << 35) as f64;
/// Operands with more combinations of members are treated as intervals.
const MAX_PAIR_COUNT: usize = 256;

fn fits_mantissa(value: f64, bit_count: u32) -> bool {
    value == 0.0 || value.to_bits().trailing_zeros() >= 53 - bit_count && (1e-30..1e38).contains(&value.abs())
}

/// The result of `operator`, if the ROM computes it without rounding.
fn compute_exact(operator: Operator, left: f64, right: f64) -> Option<f64> {
    match operator {
        Operator::Add if left.abs() >= right.abs() * ABSORPTION_RATIO => Some(left),
        Operator::Add if right.abs() >= left.abs() * ABSORPTION_RATIO => Some(right),
        Operator::Add => {
            let exponent = (left.abs().max(right.abs()).to_bits() >> 52) as i32 - 1023;
            let scale = 2f64.powi(30 - exponent);
            ((left * scale).fract() == 0.0 && (right * scale).fract() == 0.0).then_some(left + right)
        }
        Operator::Multiply if left == 0.0 || right == 0.0 => Some(0.0),
        Operator::Multiply => (fits_mantissa(left, 24) && fits_mantissa(right, 24) && fits_mantissa(left * right, 31))
            .then_some(left * right),
        Operator::Divide => {
            let quotient = left / right;
            (fits_mantissa(quotient, 24) && fits_mantissa(right, 24) && quotient * right == left).then_some(quotient)
        }
        _ => None,
    }
}

/// The lower and upper bound of the ROM's result.
fn compute_bounds(operator: Operator, left: f64, right: f64, relative_error: f64) -> [f64; 2] {
    if let Some(result) = compute_exact(operator, left, right) {
        return [result; 2];
    }
    let (result, scale) = match operator {
        Operator::Add => (left + right, left.abs() + right.abs()),
        Operator::Multiply => (left * right, left * right),
        _ => (left / right, left / right),
    };
    let error = (scale.abs() * relative_error).max(UNDERFLOW_ERROR);
    [result - error, result + error]
}

/// An interval around `value` for a result that the ROM approximates.
fn approximate(min: f64, max: f64) -> ValueRange {
    let compute_error = |bound: f64| (bound.abs() * APPROXIMATION_ERROR).max(UNDERFLOW_ERROR);
    let lower = min - compute_error(min);
    ValueRange::new(if min >= 0.0 { lower.max(0.0) } else { lower }, max + compute_error(max), false)
}

fn combine_members(
    left: &ValueRange,
    right: &ValueRange,
    function: impl Fn(f64, f64) -> Option<f64>,
) -> Option<ValueRange> {
    if left.count_members()?.saturating_mul(right.count_members()?) > MAX_PAIR_COUNT {
        return None;
    }
    let (rights, mut results) = (right.list_members(MAX_PAIR_COUNT)?, Vec::new());
    for left in left.list_members(MAX_PAIR_COUNT)? {
        for &right in &rights {
            results.push(function(left, right)?);
        }
    }
    Some(ValueRange::from_members(results))
}

impl Semantics {
    /// The values of `left op right` for a binary operator.
    pub fn apply(&self, operator: Operator, left: &ValueRange, right: &ValueRange) -> ValueRange {
        match operator {
            _ if left.is_empty() || right.is_empty() => ValueRange::EMPTY,
            _ if operator.is_comparison() => {
                let can_hold = |operator: Operator| !restrict(left, operator, right).is_empty();
                self.make_boolean(can_hold(negate_comparison(operator)), can_hold(operator))
            }
            Operator::Subtract => self.apply_arithmetic(Operator::Add, left, &right.negate()),
            Operator::Add | Operator::Multiply | Operator::Divide => self.apply_arithmetic(operator, left, right),
            Operator::And | Operator::Or => self.apply_logic(operator, left, right),
            Operator::Power if left.min() > 0.0 || left.min() == 0.0 && right.min() > 0.0 => {
                let corners = [left.min(), left.max()].map(|base| [base.powf(right.min()), base.powf(right.max())]);
                let corners = corners.as_flattened().iter().map(|corner| corner.min(MAX_MAGNITUDE));
                let corners = ValueRange::from_members(corners.collect());
                // The error of the logarithm is multiplied by the exponent.
                let factor = (right.magnitude().min(1e11) * ROUNDING_ERROR * 4.0).exp();
                approximate(corners.min() / factor, corners.max() * factor)
            }
            _ => ValueRange::UNKNOWN,
        }
    }

    pub fn make_boolean(&self, can_be_false: bool, can_be_true: bool) -> ValueRange {
        let false_range = if can_be_false { ValueRange::from_constant(0.0) } else { ValueRange::EMPTY };
        if can_be_true { false_range.join(&ValueRange::from_constant(self.true_value)) } else { false_range }
    }

    fn apply_arithmetic(&self, operator: Operator, left: &ValueRange, right: &ValueRange) -> ValueRange {
        let is_dense_sum =
            operator == Operator::Add && [left, right].iter().all(|range| range.is_integer() && !range.is_sparse());
        let exact =
            if is_dense_sum { None } else { combine_members(left, right, |a, b| compute_exact(operator, a, b)) };
        let result = exact.unwrap_or_else(|| {
            if operator == Operator::Divide && right.overlaps(0.0, 0.0)
                || operator == Operator::Divide && right.min() * right.max() < 0.0
            {
                return ValueRange::UNKNOWN;
            }
            let is_constant = left.as_constant().is_some() && right.as_constant().is_some();
            let error =
                if operator == Operator::Multiply && is_constant { APPROXIMATION_ERROR } else { ROUNDING_ERROR };
            let (mut min, mut max) = (f64::INFINITY, f64::NEG_INFINITY);
            for left in [left.min(), left.max()] {
                for right in [right.min(), right.max()] {
                    let [lower, upper] = compute_bounds(operator, left, right, error);
                    min = min.min(lower);
                    max = max.max(upper);
                }
            }
            ValueRange::new(min, max, operator != Operator::Divide && left.is_integer() && right.is_integer())
        });
        match self.defective_value {
            Some(value) if result.contains(value) => result.join(&ValueRange::from_integers(-1, 0)),
            _ => result,
        }
    }

    fn apply_logic(&self, operator: Operator, left: &ValueRange, right: &ValueRange) -> ValueRange {
        if self.logic == Logic::Conditional {
            let (can_be_false, can_be_true) = (right.contains(0.0), right.as_constant() != Some(0.0));
            let (keeps_left, replaces_left, replacement) = if operator == Operator::And {
                (can_be_true, can_be_false, 0.0)
            } else {
                (can_be_false, can_be_true, 1.0)
            };
            let kept = if keeps_left { left.clone() } else { ValueRange::EMPTY };
            return if replaces_left { kept.join(&ValueRange::from_constant(replacement)) } else { kept };
        }
        let [left, right] = [left, right].map(|range| range.map_to_integers(f64::floor).clamp(-32768.0, 32767.0));
        let apply_bits = |a: f64, b: f64| {
            Some(f64::from(if operator == Operator::And { a as i32 & b as i32 } else { a as i32 | b as i32 }))
        };
        if let Some(result) = combine_members(&left, &right, apply_bits) {
            return result;
        }
        match (operator, left.min() >= 0.0, right.min() >= 0.0) {
            (Operator::And, true, true) => ValueRange::from_integers(0, left.max().min(right.max())),
            (Operator::And, true, false) => ValueRange::from_integers(0, left.max()),
            (Operator::And, false, true) => ValueRange::from_integers(0, right.max()),
            (Operator::Or, true, true) => {
                let mask = (left.max().max(right.max()) as u32 + 1).next_power_of_two() - 1;
                ValueRange::from_integers(left.min().max(right.min()), f64::from(mask).min(left.max() + right.max()))
            }
            _ => ValueRange::from_integers(-32768, 32767),
        }
    }

    /// The values of the built-in function `name`. `argument` evaluates its first argument.
    pub fn apply_function(&self, name: &str, argument: impl Fn() -> ValueRange) -> ValueRange {
        match name {
            "PI" => approximate(PI, PI),
            "RND" => ValueRange::new(0.0, self.max_random, false),
            "INT" => argument().map_to_integers(f64::floor),
            "SGN" => argument().map_to_integers(|value| if value == 0.0 { 0.0 } else { value.signum() }),
            "ABS" => {
                let range = argument();
                range.clamp(0.0, f64::MAX).join(&range.clamp(f64::MIN, 0.0).negate())
            }
            "SQR" => approximate(0.0, argument().magnitude().sqrt()),
            "SIN" | "COS" => ValueRange::new(-1.0 - APPROXIMATION_ERROR, 1.0 + APPROXIMATION_ERROR, false),
            "ATN" | "ASN" => approximate(-FRAC_PI_2, FRAC_PI_2),
            "ACS" => approximate(-PI, PI),
            "LN" | "LOG" => ValueRange::new(-90.0, 90.0, false),
            "PEEK" | "IN" | "CODE" | "ASC" | "ATTR" | "POS" => ValueRange::from_integers(0, 255),
            "POINT" => ValueRange::from_integers(0, 1),
            "LEN" => ValueRange::from_integers(0, self.max_string_length),
            _ => ValueRange::UNKNOWN,
        }
    }

    /// The values that the ROM can give to a literal whose digits or hidden bytes mean `value`.
    pub fn evaluate_literal(&self, value: f64) -> ValueRange {
        if self.has_binary_literals || value.fract() == 0.0 && value.abs() < 1e9 {
            ValueRange::from_constant(value)
        } else {
            approximate(value, value)
        }
    }

    pub fn apply_not(&self, operand: &ValueRange) -> ValueRange {
        match self.logic {
            Logic::Conditional => self.apply(Operator::Equal, operand, &ValueRange::from_constant(0.0)),
            Logic::Bitwise => operand.map_to_integers(|value| value.floor() + 1.0).negate(),
        }
    }

    /// Converts a value to an address or a line number, as the ROM does.
    pub fn convert_to_integer(&self, range: &ValueRange) -> ValueRange {
        if range.is_integer() || !self.rounds_to_nearest {
            return range.map_to_integers(f64::floor);
        }
        self.apply(Operator::Add, range, &ValueRange::from_constant(0.5)).map_to_integers(f64::floor)
    }
}

/// Whether `left op right` can exceed the floating-point format.
pub fn can_overflow(operator: Operator, left: &ValueRange, right: &ValueRange) -> bool {
    let (small, large) = (left.magnitude().min(right.magnitude()), left.magnitude().max(right.magnitude()));
    match operator {
        Operator::Add | Operator::Subtract => small + large > MAX_MAGNITUDE / 2.0 && small * ABSORPTION_RATIO > large,
        // The C64 adds the exponents before it normalises the product.
        Operator::Multiply => small * large > MAX_MAGNITUDE / 4.0,
        Operator::Divide | Operator::Power => true,
        _ => false,
    }
}

pub fn negate_comparison(operator: Operator) -> Operator {
    match operator {
        Operator::Equal => Operator::NotEqual,
        Operator::NotEqual => Operator::Equal,
        Operator::Less => Operator::GreaterOrEqual,
        Operator::GreaterOrEqual => Operator::Less,
        Operator::Greater => Operator::LessOrEqual,
        _ => Operator::Greater,
    }
}

/// The comparison that holds with its operands exchanged.
pub fn mirror_comparison(operator: Operator) -> Operator {
    match operator {
        Operator::Less => Operator::Greater,
        Operator::Greater => Operator::Less,
        Operator::LessOrEqual => Operator::GreaterOrEqual,
        Operator::GreaterOrEqual => Operator::LessOrEqual,
        other => other,
    }
}

/// The members of `left` for which `left op right` can hold.
pub(super) fn restrict(left: &ValueRange, operator: Operator, right: &ValueRange) -> ValueRange {
    // The Spectrum compares by subtraction, so values that differ in the last bit can be equal.
    let margin = |bound: f64| bound.abs() * ROUNDING_ERROR;
    let (lower, upper) = (right.min() - margin(right.min()), right.max() + margin(right.max()));
    match operator {
        _ if right.is_empty() => ValueRange::EMPTY,
        Operator::Less => left.clamp(f64::MIN, right.max().next_down()),
        Operator::Greater => left.clamp(right.min().next_up(), f64::MAX),
        Operator::LessOrEqual => left.clamp(f64::MIN, upper),
        Operator::GreaterOrEqual => left.clamp(lower, f64::MAX),
        Operator::Equal => left.clamp(lower, upper),
        _ => right.as_constant().map_or_else(|| left.clone(), |value| left.exclude(value)),
    }
}
