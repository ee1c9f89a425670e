//! Exports a history as a script that replays it.

use std::iter::Peekable;
use std::slice;

use super::{History, HistoryStart, StateEdit};
use crate::debug::{DebugError, Expectation, SCRIPT_FORMAT_VERSION};
use crate::machine::{Cycle, InputState};

impl History {
    /// Exports all input and all debugger edits from the start to the cursor.
    pub fn export_script(&self) -> Result<String, DebugError> {
        self.export_script_with(&[])
    }

    /// `expectations` are in cycle order.
    pub(in crate::debug) fn export_script_with(&self, expectations: &[Expectation]) -> Result<String, DebugError> {
        if self.start == HistoryStart::OtherState {
            return Err(DebugError::runtime(
                "cannot export a script of a game that was resumed from a slot: the history does not start at boot; \
                 restart the program first",
            ));
        } else if self.earlier_run.is_some() {
            return Err(DebugError::runtime(
                "cannot export a script after a hot reload: the history does not start at boot; replay with the new \
                 code first",
            ));
        }
        let inputs = &self.timeline.inputs[..self.cursor.input_position.applied_input_count];
        let inputs = [inputs, &[(self.cycle(), self.input())]].concat();
        Ok(self.format_script_body(self.format_script_header()?, &inputs, expectations))
    }

    /// Formats `inputs`, interleaved with the edits and injections up to the cursor.
    pub(in crate::debug) fn format_script(&self, inputs: &[(Cycle, InputState)]) -> String {
        self.format_script_body(self.format_boot_lines(), inputs, &[])
    }

    /// The lines that restart the program as this history did, with its saved files.
    pub(in crate::debug) fn format_script_header(&self) -> Result<Vec<String>, DebugError> {
        let mut lines = self.format_boot_lines();
        if !self.boot_options.saved_files.is_empty() {
            let data = self.boot_options.saved_files.to_hex().map_err(DebugError::runtime)?;
            lines.push(StateEdit::ChangeFiles(data).to_string());
        }
        Ok(lines)
    }

    /// The lines that change the keys that are down from `old` to `new`.
    pub(in crate::debug) fn format_input_change(&self, old: InputState, new: InputState) -> Vec<String> {
        let keyboard = self.machine().keyboard();
        let releases = keyboard.list_input_names(old & !new).into_iter().map(|key| format!("release {key}"));
        releases.chain(keyboard.list_input_names(new & !old).into_iter().map(|key| format!("hold {key}"))).collect()
    }

    fn format_boot_lines(&self) -> Vec<String> {
        let mut lines = vec![format!("format {SCRIPT_FORMAT_VERSION}"), format!("machine {}", self.model())];
        if let Some(firmware) = self.boot_options.select_firmware(self.model()) {
            lines.push(format!("firmware {}", firmware.format_name()));
        }
        lines.push(format!("clock {}", self.boot_options.clock));
        lines
    }

    fn format_script_body(
        &self,
        lines: Vec<String>,
        inputs: &[(Cycle, InputState)],
        expectations: &[Expectation],
    ) -> String {
        let injections = &self.timeline.injections[..self.cursor.input_position.applied_injection_count];
        let mut writer = ScriptWriter {
            history: self,
            lines,
            cycle: self.timeline.start(),
            injections: injections.iter().peekable(),
            expectations: expectations.iter().peekable(),
        };
        let mut edits = self.timeline.list_edits(&self.cursor).peekable();
        let mut held = InputState::NONE;
        for (index, &(cycle, input)) in inputs.iter().enumerate() {
            while let Some((recorded, after)) =
                edits.next_if(|(_, after)| after.input_position.applied_input_count <= index)
            {
                writer.advance_to(recorded.before.cycle);
                writer.lines.push(recorded.edit.format_command(&self.program));
                writer.cycle = writer.cycle.max(after.cycle);
            }
            writer.advance_to(cycle);
            writer.lines.extend(self.format_input_change(held, input));
            held = input;
        }
        writer.lines.extend(writer.expectations.map(|expectation| expectation.line.clone()));
        writer.lines.join("\n") + "\n"
    }
}

struct ScriptWriter<'a> {
    history: &'a History,
    lines: Vec<String>,
    /// The cycle that a replay of `lines` reaches.
    cycle: Cycle,
    injections: Peekable<slice::Iter<'a, (Cycle, u32)>>,
    expectations: Peekable<slice::Iter<'a, Expectation>>,
}

impl ScriptWriter<'_> {
    /// Writes the commands that run to `target`, with the expectations before it. Those at `target` follow its edits.
    fn advance_to(&mut self, target: Cycle) {
        while let Some(expectation) = self.expectations.next_if(|expectation| expectation.cycle < target) {
            self.inject_until(expectation.cycle);
            self.lines.push(expectation.line.clone());
        }
        self.inject_until(target);
    }

    /// Writes the commands that run to `target`, with the injections on the way.
    fn inject_until(&mut self, target: Cycle) {
        while let Some(&(cycle, value)) = self.injections.next_if(|&&(cycle, _)| cycle <= target) {
            self.write_at_command(cycle);
            self.lines.push(format!("supply {value}"));
        }
        if target > self.cycle {
            self.write_at_command(target);
        }
    }

    fn write_at_command(&mut self, cycle: Cycle) {
        let frame = self.history.cycle_to_frame(cycle);
        self.lines.push(match cycle - self.history.frame_to_cycle(frame) {
            0 => format!("at {frame}"),
            offset => format!("at {frame}+{offset}"),
        });
        self.cycle = cycle;
    }
}
