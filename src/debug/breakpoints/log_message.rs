//! The message of a log point: text with expressions in braces.

use crate::basic::interpreter::{BasicValue, RomEvaluator};
use crate::debug::{DebugError, Expression};
use crate::machine::Machine;
use crate::project::Program;

#[derive(Clone, Debug)]
enum MessagePart {
    Text(String),
    Value { expression: Expression, is_hexadecimal: bool },
}

#[derive(Clone, Debug)]
pub struct LogMessage {
    pub template: String,
    parts: Vec<MessagePart>,
}

impl LogMessage {
    /// In `template`, `{EXPR}` is a value, `{EXPR:x}` is one in hexadecimal, and `{{` and `}}` are braces.
    pub fn compile(
        template: &str,
        compile_expression: impl Fn(&str) -> Result<Expression, DebugError>,
    ) -> Result<LogMessage, DebugError> {
        let mut parts = Vec::new();
        let mut rest = template;
        while let Some(offset) = rest.find(['{', '}']) {
            let (text, tail) = rest.split_at(offset);
            if tail.starts_with("{{") || tail.starts_with("}}") {
                parts.push(MessagePart::Text(rest[..=offset].to_owned()));
                rest = &tail[2..];
                continue;
            }
            let Some((source, after)) = tail.strip_prefix('{').and_then(|inner| inner.split_once('}')) else {
                let (brace, column) = (&tail[..1], template[..template.len() - tail.len()].chars().count() + 1);
                return Err(DebugError::Invalid(format!(
                    "the `{brace}` at column {column} of the log message is unmatched; write `{brace}{brace}` for a brace"
                )));
            };
            let hexadecimal_source = source.strip_suffix(":x");
            let expression = compile_expression(hexadecimal_source.unwrap_or(source))?;
            parts.push(MessagePart::Text(text.to_owned()));
            parts.push(MessagePart::Value { expression, is_hexadecimal: hexadecimal_source.is_some() });
            rest = after;
        }
        parts.push(MessagePart::Text(rest.to_owned()));
        Ok(LogMessage { template: template.to_owned(), parts })
    }

    /// An expression that fails is replaced by its error in angle brackets.
    pub(super) fn format(&self, program: &Program, evaluator: &mut RomEvaluator, machine: &dyn Machine) -> String {
        let escape_string = |bytes: &[u8]| program.basic().escape_string(bytes);
        let format_part = |part: &MessagePart| match part {
            MessagePart::Text(text) => text.clone(),
            MessagePart::Value { expression, is_hexadecimal } => match expression.evaluate(evaluator, machine) {
                Ok(BasicValue::Number(number)) if *is_hexadecimal && f64::from(number as u32) == number => {
                    let width = if number < 256.0 { 2 } else { 4 };
                    format!("${:0width$X}", number as u32)
                }
                Ok(BasicValue::Text(bytes)) => escape_string(&bytes),
                Ok(value) => value.format(&escape_string),
                Err(error) => format!("<{error}>"),
            },
        };
        self.parts.iter().map(format_part).collect()
    }
}

/// The output of log points that has not been taken yet.
#[derive(Default)]
pub struct LogBuffer {
    lines: Vec<String>,
    dropped_count: usize,
}

impl LogBuffer {
    const MAX_LINE_COUNT: usize = 100_000;

    pub fn push(&mut self, line: String) {
        if self.lines.len() < Self::MAX_LINE_COUNT {
            self.lines.push(line);
        } else {
            self.dropped_count += 1;
        }
    }

    pub fn take_lines(&mut self) -> Vec<String> {
        let LogBuffer { mut lines, dropped_count } = std::mem::take(self);
        if dropped_count > 0 {
            lines.push(format!("{dropped_count} more log lines were dropped"));
        }
        lines
    }
}
