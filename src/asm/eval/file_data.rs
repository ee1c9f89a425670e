//! Data from files: `.import`, `LoadBinary` and `LoadSid`.

use std::path::PathBuf;
use std::rc::Rc;

use super::value::{ScriptObject, ScriptValue};
use super::{Assembler, EvalResult};
use crate::asm::assembly::{BinaryFile, BinaryImport, ContentKind};
use crate::asm::sources::GlobalSpan;
use crate::asm::syntax::{ExprId, ExprList, ImportKind};

const MIN_SID_HEADER_LENGTH: usize = 0x76;
/// The bytes of a larger file are not mapped back to it.
const MAX_EDITABLE_FILE_SIZE: usize = 256 << 10;

/// The resolved path and the content of a file.
pub(super) type DataFile = (PathBuf, Rc<[u8]>);

/// Reads the big-endian word at `offset` in `file`, or 0 if `file` is too short.
fn read_big_endian_word(file: &[u8], offset: usize) -> u16 {
    file.get(offset..offset + 2).map_or(0, |word| u16::from_be_bytes([word[0], word[1]]))
}

/// Returns the load address from the header or, if that is 0, from the two bytes before `data_offset`.
fn read_sid_load_address(file: &[u8], data_offset: usize) -> u16 {
    match read_big_endian_word(file, 8) {
        0 => read_big_endian_word(file, data_offset - 2).swap_bytes(),
        address => address,
    }
}

impl Assembler<'_> {
    pub(super) fn read_file(&mut self, expr: ExprId, name: &str) -> EvalResult<Rc<[u8]>> {
        Ok(self.resolve_and_read_file(expr, name)?.1)
    }

    fn resolve_and_read_file(&mut self, expr: ExprId, name: &str) -> EvalResult<DataFile> {
        let span = self.tree.span_of(expr);
        let importer = self.sources.find_file(span);
        let key = (importer.base, name.to_owned());
        if let Some(file) = self.file_cache.get(&key) {
            return Ok(file.clone());
        }
        let read_result = self
            .files
            .resolve_path(name, &importer.path, &self.sources.files[0].path)
            .map(|path| self.files.read_bytes(&path).map(|bytes| (path, bytes)));
        self.charge_steps(10_000)?;
        let file: DataFile = match read_result {
            Some(Ok((path, bytes))) => (path, bytes.into()),
            Some(Err(error)) => {
                return Err(self.report_failure("missing-file", span, format!("cannot read \"{name}\": {error}")));
            }
            None => return Err(self.report_failure("missing-file", span, format!("cannot find the file \"{name}\""))),
        };
        self.charge_steps(file.1.len() / 4)?;
        self.file_cache.insert(key, file.clone());
        Ok(file)
    }

    pub(super) fn emit_import(&mut self, kind: ImportKind, arguments: ExprList, span: GlobalSpan) -> EvalResult<()> {
        let (name, range) = match self.tree.list(arguments) {
            [name, range @ ..] if range.len() <= 2 => (*name, range),
            _ => {
                return Err(self.report_failure("syntax", span, "`.import` takes a file name, an offset and a length"));
            }
        };
        let file_name = self.evaluate_text(name)?;
        let (path, file) = self.resolve_and_read_file(name, &file_name)?;
        let mut bytes = file.get(if kind == ImportKind::C64 { 2 } else { 0 }..).unwrap_or_default();
        if let Some(&offset) = range.first() {
            bytes = &bytes[self.evaluate_bounded(offset, bytes.len() as u32, "the offset")? as usize..];
        }
        let file_offset = file.len() - bytes.len();
        if let Some(&length) = range.get(1) {
            bytes = &bytes[..bytes.len().min(self.evaluate_bounded(length, u32::MAX, "the length")? as usize)];
        }
        if kind == ImportKind::Text {
            return self.emit_text(String::from_utf8_lossy(bytes).trim_start_matches('\u{FEFF}'), span);
        }
        let entry_index = self.pass.assembly.source_map.len();
        self.emit(bytes, ContentKind::Data, span)?;
        let assembly = &mut self.pass.assembly;
        if assembly.source_map.len() > entry_index && file.len() <= MAX_EDITABLE_FILE_SIZE {
            let file_index = assembly.binary_files.iter().position(|known| known.path == path).unwrap_or_else(|| {
                assembly.binary_files.push(BinaryFile { path, hex_dump: "".into() });
                assembly.binary_files.len() - 1
            });
            assembly.binary_imports.push(BinaryImport { entry_index, file_index, file_offset });
        }
        Ok(())
    }

    /// Implements `LoadBinary`. `template` has the form `C64FILE, Bitmap=$0000, Colours=$1f40`.
    pub(super) fn load_binary(&mut self, expr: ExprId, name: &str, template: &str) -> EvalResult<ScriptValue> {
        let mut bytes = self.read_file(expr, name)?;
        let mut blocks = Vec::new();
        for item in template.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let block = item.split_once('=').and_then(|(name, start)| {
                let start = start
                    .trim()
                    .strip_prefix('$')
                    .map_or_else(|| start.trim().parse(), |hex| usize::from_str_radix(hex, 16));
                Some((name.trim().to_owned(), start.ok()?))
            });
            match block {
                Some(block) => blocks.push(block),
                None if item.eq_ignore_ascii_case("C64FILE") => {
                    self.charge_steps(bytes.len() / 4)?;
                    bytes = bytes.get(2..).unwrap_or_default().into();
                }
                None => {
                    return Err(self.report_invalid_value(
                        expr,
                        format!("`{item}` in the template should be `Name=$offset` or `C64FILE`"),
                    ));
                }
            }
        }
        self.charge_steps(template.len())?;
        self.allocate(ScriptObject::Binary(bytes, blocks))
    }

    /// Implements `get`, `uget` and `getSize`. `method` may include the name of a template block, as in
    /// `getBitmapSize`.
    pub(super) fn call_binary_file_method(
        &mut self,
        id: ExprId,
        file: ScriptValue,
        method: &str,
        index: Option<f64>,
    ) -> Option<EvalResult<ScriptValue>> {
        let Some(ScriptObject::Binary(bytes, blocks)) = self.as_object(file) else { return None };
        let block = method.strip_prefix("get").or_else(|| method.strip_prefix("uget"))?;
        let block = if index.is_none() { block.strip_suffix("Size")? } else { block };
        let start = if block.is_empty() { 0 } else { blocks.iter().find(|(name, _)| name == block)?.1 };
        let later_offset =
            blocks.iter().map(|&(_, start)| start).filter(|&later_offset| later_offset > start && !block.is_empty());
        let size = later_offset.min().unwrap_or(bytes.len()).saturating_sub(start);
        let Some(index) = index else { return Some(Ok(ScriptValue::from_count(size))) };
        Some(match if index >= 0.0 { bytes.get(start.saturating_add(index as usize)) } else { None } {
            Some(&byte) if method.starts_with('u') => Ok(ScriptValue::Number(f64::from(byte))),
            Some(&byte) => Ok(ScriptValue::Number(f64::from(byte as i8))),
            None => Err(self.report_invalid_value(id, format!("the index {index} is out of range for {size} bytes"))),
        })
    }

    fn read_sid(&mut self, expr: ExprId, name: &str) -> EvalResult<(Rc<[u8]>, usize)> {
        let file = self.read_file(expr, name)?;
        let data_offset =
            usize::from(read_big_endian_word(&file, 6)) + if read_big_endian_word(&file, 8) == 0 { 2 } else { 0 };
        if !matches!(file.get(..4), Some(b"PSID" | b"RSID"))
            || !(MIN_SID_HEADER_LENGTH..=file.len()).contains(&data_offset)
        {
            return Err(self.report_invalid_value(expr, format!("\"{name}\" is not a SID file")));
        }
        Ok((file, data_offset))
    }

    pub(super) fn load_sid(&mut self, expr: ExprId, name: &str) -> EvalResult<ScriptValue> {
        let (file, data_offset) = self.read_sid(expr, name)?;
        self.allocate(ScriptObject::Sid(file, data_offset))
    }

    pub(super) fn read_sid_field(
        &mut self,
        id: ExprId,
        file: &[u8],
        data_offset: usize,
        field: &str,
    ) -> EvalResult<ScriptValue> {
        let word = |offset: usize| usize::from(read_big_endian_word(file, offset));
        let text = |start: usize, length: usize| {
            file[start..][..length]
                .iter()
                .take_while(|&&byte| byte != 0)
                .map(|&byte| char::from(byte))
                .collect::<String>()
        };
        Ok(ScriptValue::from_count(match field {
            "header" => return self.allocate_text(&text(0, 4)),
            "name" => return self.allocate_text(&text(0x16, 32)),
            "author" => return self.allocate_text(&text(0x36, 32)),
            "copyright" => return self.allocate_text(&text(0x56, 32)),
            "location" => usize::from(read_sid_load_address(file, data_offset)),
            "size" => file.len() - data_offset,
            "version" => word(4),
            "init" => word(0x0A),
            "play" => word(0x0C),
            "songs" => word(0x0E),
            "startSong" => word(0x10),
            "speed" => word(0x12) << 16 | word(0x14),
            "flags" => word(0x76),
            "startpage" => word(0x78) >> 8,
            "pagelength" => word(0x78) & 0xFF,
            _ => return Err(self.report_invalid_value(id, format!("a SID file has no field `{field}`"))),
        }))
    }

    /// Returns the load address and the data of the `.prg` or SID file `name`.
    pub(super) fn read_file_with_address(
        &mut self,
        expr: ExprId,
        name: &str,
        is_sid: bool,
    ) -> EvalResult<(u16, Vec<u8>)> {
        if is_sid {
            return self
                .read_sid(expr, name)
                .map(|(file, data_offset)| (read_sid_load_address(&file, data_offset), file[data_offset..].to_vec()));
        }
        let file = self.read_file(expr, name)?;
        Ok((read_big_endian_word(&file, 0).swap_bytes(), file.get(2..).unwrap_or_default().to_vec()))
    }
}
