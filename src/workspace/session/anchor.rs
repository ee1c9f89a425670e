//! Converts breakpoints to records and back. A record finds its row again in a file that has changed meanwhile.

use super::format::BreakpointRecord;
use crate::common::Span;
use crate::debug::BreakpointOptions;
use crate::workspace::{BreakpointSettings, CommandBreakpoint, Document, TextBuffer};

/// Returns the span of row `index` without its indentation and trailing white space.
fn find_trimmed_row(buffer: &TextBuffer, index: usize) -> Span {
    let row = buffer.line_span(index);
    let text = &buffer.text()[row.clone()];
    let start = row.end - text.trim_start().len();
    start..start + text.trim().len()
}

impl BreakpointRecord {
    fn from_settings(settings: &BreakpointSettings) -> BreakpointRecord {
        let BreakpointOptions { condition, ignore_count, log_message } = settings.options.clone();
        BreakpointRecord {
            condition,
            ignore_count,
            log_message,
            is_disabled: !settings.is_enabled,
            ..Default::default()
        }
    }

    fn to_settings(&self) -> BreakpointSettings {
        let BreakpointRecord { condition, ignore_count, log_message, is_disabled, .. } = self.clone();
        BreakpointSettings {
            id: None,
            options: BreakpointOptions { condition, ignore_count, log_message },
            is_enabled: !is_disabled,
        }
    }

    /// Prefers the nearest row with the recorded text, and otherwise takes the whole of the recorded row.
    fn find_span(&self, buffer: &TextBuffer) -> Option<Span> {
        let recorded_index = self.row.saturating_sub(1).min(buffer.line_count() - 1);
        let has_text = |&index: &usize| buffer.text()[find_trimmed_row(buffer, index)] == self.row_text;
        let nearest = (0..buffer.line_count()).filter(has_text).min_by_key(|index| index.abs_diff(recorded_index));
        let row = find_trimmed_row(buffer, nearest.unwrap_or(recorded_index));
        let span = match nearest {
            Some(_) if self.row_text.get(self.span[0]..self.span[1]).is_some() => {
                row.start + self.span[0]..row.start + self.span[1]
            }
            _ => row,
        };
        (!span.is_empty()).then_some(span)
    }
}

impl Document {
    pub(super) fn create_breakpoint_records(&self) -> Vec<BreakpointRecord> {
        let sources = self.breakpoints.iter().map(|breakpoint| {
            let index = self.buffer.find_line_index(breakpoint.span.start);
            let row = find_trimmed_row(&self.buffer, index);
            BreakpointRecord {
                row: index + 1,
                span: [breakpoint.span.start, breakpoint.span.end]
                    .map(|offset| offset.clamp(row.start, row.end) - row.start),
                row_text: self.buffer.text()[row].to_owned(),
                ..BreakpointRecord::from_settings(&breakpoint.settings)
            }
        });
        let commands = self.command_breakpoints.iter().map(|breakpoint| BreakpointRecord {
            command: Some(breakpoint.command.clone()),
            ..BreakpointRecord::from_settings(&breakpoint.settings)
        });
        sources.chain(commands).collect()
    }

    pub(super) fn restore_breakpoints(&mut self, records: &[BreakpointRecord]) {
        for record in records {
            if let Some(command) = record.command.clone() {
                self.command_breakpoints.push(CommandBreakpoint { command, settings: record.to_settings() });
            } else if let Some(span) = record.find_span(&self.buffer) {
                *self.get_or_insert_breakpoint(span) = record.to_settings();
            }
        }
    }
}
