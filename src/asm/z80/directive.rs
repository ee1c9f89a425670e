//! Executes the directives that do not affect which statements are executed.

use std::fmt::Write;

use super::cursor::Cursor;
use super::keywords::Operation;
use super::{StatementResult, Z80Assembler};
use crate::asm::limits::MAX_PRINTED_LINE_COUNT;

impl Z80Assembler<'_> {
    /// `name` is the directive as it is written.
    pub(super) fn execute_directive(
        &mut self,
        operation: Operation,
        name: &str,
        cursor: &mut Cursor,
    ) -> StatementResult {
        let pin_count = self.pass.assembly.pinned_addresses.len();
        match operation {
            Operation::Data(format) => self.emit_data(format, 0, cursor)?,
            Operation::OffsetData(format) => {
                let offset = self.evaluate(cursor)?;
                self.emit_data(format, offset as u8, cursor)?;
            }
            Operation::Bitmap => self.emit_bitmap(cursor)?,
            Operation::HexData => self.emit_hex_data(cursor)?,
            Operation::Space => self.emit_space(cursor)?,
            Operation::Align => self.emit_alignment(cursor)?,
            Operation::Origin => self.set_origin(cursor)?,
            Operation::Displace => self.start_displacement(cursor)?,
            // With an operand, `ent` is the start address in the assemblers that descend from GENS.
            Operation::EndDisplace if !cursor.is_at_end() => self.set_entry_address(cursor)?,
            Operation::EndDisplace => {
                if self.pass.memory.displacement.take().is_none() {
                    return Err(self.report("syntax", format!("there is no `disp` for this `{name}` to end")));
                }
            }
            Operation::Include => self.include_source(cursor)?,
            Operation::IncludeBinary => self.include_binary(cursor)?,
            Operation::Shift => self.shift_arguments()?,
            Operation::Procedure => {
                self.charge_steps(self.pass.names.scopes.len())?;
                self.open_scope(false, Some(self.pass.span));
            }
            Operation::EndProcedure => {
                if self.pass.names.scopes.pop_if(|scope| scope.procedure.is_some()).is_none() {
                    return Err(self.report("syntax", "there is no `proc` for this `endp` to end"));
                }
            }
            Operation::Local => self.declare_locals(cursor)?,
            Operation::Module | Operation::EndModule => self.change_module(operation == Operation::Module, cursor)?,
            Operation::Struct => self.start_struct(cursor)?,
            Operation::Define | Operation::DefineArray => {
                self.define_text(cursor, operation == Operation::DefineArray)?
            }
            Operation::Undefine if cursor.consume(b'*') => self.pass.macros.text_definitions.clear(),
            Operation::Undefine => {
                let name = self.expect_name(cursor)?;
                self.pass.macros.text_definitions.remove(name.text);
            }
            Operation::Assert => {
                let text = cursor.rest();
                let is_true = self.evaluate(cursor)? != 0;
                if cursor.consume(b',') {
                    cursor.take_rest();
                }
                if !is_true && !self.pass.is_unresolved {
                    return Err(self.report("assertion", format!("the assertion failed: {text}")));
                }
            }
            Operation::Display => self.display(cursor)?,
            Operation::Error => return Err(self.report("user-error", cursor.take_rest())),
            Operation::Warning => self.warn("user-error", cursor.take_rest()),
            Operation::End => {
                self.pass.has_ended = true;
                if !cursor.is_at_end() {
                    self.set_entry_address(cursor)?;
                }
            }
            Operation::Options => self.set_options(cursor)?,
            Operation::Breakpoint => {
                let has_address = !cursor.is_at_end() && cursor.peek() != b'"';
                let address = if has_address { self.evaluate(cursor)? } else { self.program_counter() };
                self.pass.assembly.breakpoints.push(address as u16);
                cursor.take_rest();
            }
            Operation::Device => self.select_device(cursor)?,
            Operation::Slot => self.pass.memory.slot = self.evaluate_slot(cursor)?,
            Operation::Page => {
                let page = self.evaluate(cursor)?;
                self.map_page(self.pass.memory.slot, page)?;
            }
            Operation::MapPages => self.map_pages(cursor)?,
            Operation::SaveBinary | Operation::SaveToDisk | Operation::SaveSnapshot | Operation::SaveTape => {
                self.record_save(operation, cursor)?;
            }
            Operation::StartOutput | Operation::EndOutput => {
                cursor.take_rest();
                self.switch_output(operation == Operation::StartOutput)?;
            }
            Operation::Ignored => {
                if name.trim_start_matches('.').eq_ignore_ascii_case("shellexec") {
                    self.warn("unsupported", "`shellexec` is ignored: a build never runs other programs");
                }
                cursor.take_rest();
            }
            Operation::Unsupported(feature) => {
                return Err(self.report("unsupported", format!("`{name}` is not supported: it belongs to {feature}")));
            }
            Operation::EndStruct => return Err(self.report("syntax", "there is no `struct` for this `ends` to end")),
            _ => return Err(self.report("syntax", format!("`{name}` needs a label before it"))),
        }
        // No byte of the program depends on the addresses that these use.
        if let Operation::Assert
        | Operation::Display
        | Operation::End
        | Operation::SaveBinary
        | Operation::SaveToDisk
        | Operation::SaveSnapshot
        | Operation::SaveTape = operation
        {
            self.pass.assembly.pinned_addresses.truncate(pin_count);
        }
        Ok(())
    }

    fn declare_locals(&mut self, cursor: &mut Cursor) -> StatementResult {
        loop {
            let name = self.expect_name(cursor)?;
            let Some(scope) = self.pass.names.scopes.last_mut() else {
                return Err(self.report("syntax", "`local` is allowed only inside a macro, a repetition or a `proc`"));
            };
            scope.names.insert(name.text.to_owned());
            if !cursor.consume(b',') {
                return Ok(());
            }
        }
    }

    fn change_module(&mut self, opens: bool, cursor: &mut Cursor) -> StatementResult {
        self.end_measured_labels(false);
        self.charge_steps(self.pass.names.module_prefix.len())?;
        self.pass.names.parent_label.clear();
        if opens {
            let name = self.expect_name(cursor)?;
            self.pass.names.module_prefix.extend([name.text, "."]);
            return Ok(());
        }
        let prefix = &mut self.pass.names.module_prefix;
        if prefix.pop().is_none() {
            return Err(self.report("syntax", "there is no `module` for this to end"));
        }
        prefix.truncate(prefix.rfind('.').map_or(0, |offset| offset + 1));
        Ok(())
    }

    fn display(&mut self, cursor: &mut Cursor) -> StatementResult {
        let (mut line, mut format) = (String::new(), b'h');
        loop {
            if cursor.consume(b'/') {
                format = cursor.take_word().bytes().next().unwrap_or(format).to_ascii_lowercase();
            } else if let Some(bytes) = self.read_whole_string(cursor)? {
                line.push_str(&String::from_utf8_lossy(&bytes));
            } else {
                let value = self.evaluate(cursor)?;
                let _ = match format {
                    b'd' => write!(line, "{value}"),
                    b'a' => write!(line, "0x{value:04X}, {value}"),
                    b'b' => write!(line, "0b{:08b}", value as u8),
                    b'c' => write!(line, "'{}'", char::from(value as u8)),
                    _ => write!(line, "0x{value:04X}"),
                };
            }
            if !cursor.consume(b',') {
                break;
            }
        }
        if self.pass.assembly.printed_lines.len() < MAX_PRINTED_LINE_COUNT {
            self.pass.assembly.printed_lines.push(line.replace(char::is_control, " "));
        }
        Ok(())
    }
}
