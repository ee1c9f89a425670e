//! `include` and `incbin`.

use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::statements::SplitFile;
use super::{StatementError, StatementResult, Z80Assembler};
use crate::asm::limits::describe_source_limit;
use crate::asm::{BinaryFile, BinaryImport, ContentKind, MAX_FILE_SIZE};

/// The cost in steps of finding and reading a file.
const FILE_COST: usize = 10_000;

/// The files that have been read, which later passes reuse.
#[derive(Default)]
pub(super) struct ImportCache {
    /// By the index of the importing file and the name in it.
    paths: FxHashMap<(usize, String), Option<PathBuf>>,
    sources: FxHashMap<PathBuf, Rc<SplitFile>>,
    binaries: FxHashMap<PathBuf, Rc<[u8]>>,
    /// By file index: the stored byte of each character outside ASCII. Empty for a file in UTF-8.
    legacy_encodings: FxHashMap<usize, FxHashMap<char, u8>>,
    /// If a source is missing, undefined names are not reported.
    pub has_missing_file: bool,
}

impl Z80Assembler<'_> {
    pub(super) fn add_source(&mut self, path: PathBuf, text: &str) -> StatementResult<Rc<SplitFile>> {
        let total_size = self.sources.total_size() + text.len();
        let index = self.sources.add_file(path, if total_size > MAX_FILE_SIZE { "" } else { text });
        if total_size > MAX_FILE_SIZE {
            return Err(self.abort_at_limit(describe_source_limit(total_size)));
        }
        Ok(Rc::new(SplitFile::new(text, self.sources.files[index].base)))
    }

    fn find_current_file(&self) -> usize {
        crate::asm::sources::resolve_span(&self.sources.files, self.pass.span).file
    }

    /// Consumes a file name, which has no escapes and needs no quotes.
    pub(super) fn parse_file_name(&mut self, cursor: &mut Cursor) -> StatementResult<String> {
        let mut name = String::new();
        loop {
            let rest = cursor.rest();
            let (part, length) = match cursor.peek() {
                opening @ (b'"' | b'\'' | b'<') => {
                    match rest[1..].find(if opening == b'<' { '>' } else { opening.into() }) {
                        Some(length) => (&rest[1..=length], length + 2),
                        None => return Err(self.report("syntax", "this file name has no closing quote")),
                    }
                }
                _ => match rest.split([' ', '\t', ',']).next().unwrap_or_default() {
                    "" => return Err(self.report_expected(cursor, "a file name")),
                    part => (part, part.len()),
                },
            };
            name.push_str(part);
            cursor.advance(length);
            if !cursor.rest().starts_with("..") {
                return Ok(name);
            }
            cursor.advance(2);
        }
    }

    fn resolve_file(&mut self, cursor: &mut Cursor) -> StatementResult<PathBuf> {
        let key = (self.find_current_file(), self.parse_file_name(cursor)?);
        if !self.imports.paths.contains_key(&key) {
            self.charge_steps(FILE_COST)?;
            let path = self.files.resolve_path(&key.1, &self.sources.files[key.0].path, &self.sources.files[0].path);
            self.imports.paths.insert(key.clone(), path);
        }
        let path = self.imports.paths[&key].clone();
        path.ok_or_else(|| self.report("missing-file", format!("cannot find the file \"{}\"", key.1)))
    }

    fn report_unreadable(&mut self, path: &std::path::Path, error: &std::io::Error) -> StatementError {
        self.remaining_steps -= FILE_COST as i64;
        self.report("missing-file", format!("cannot read \"{}\": {error}", path.display()))
    }

    pub(super) fn include_source(&mut self, cursor: &mut Cursor) -> StatementResult {
        let path = self.resolve_file(cursor).inspect_err(|_| self.imports.has_missing_file = true)?;
        if !self.imports.sources.contains_key(&path) {
            let text = self.files.read_text(&path).map_err(|error| self.report_unreadable(&path, &error))?;
            let file = self.add_source(path.clone(), &text)?;
            self.imports.sources.insert(path.clone(), file);
        }
        let file = self.imports.sources[&path].clone();
        self.run_nested(|assembler| {
            assembler.execute_file(&file);
            Ok(())
        })
    }

    /// A negative offset or length counts from the end of the file.
    pub(super) fn include_binary(&mut self, cursor: &mut Cursor) -> StatementResult {
        let path = self.resolve_file(cursor)?;
        if !self.imports.binaries.contains_key(&path) {
            let bytes = self.files.read_bytes(&path).map_err(|error| self.report_unreadable(&path, &error))?;
            self.charge_steps(bytes.len() / 16)?;
            self.imports.binaries.insert(path.clone(), bytes.into());
        }
        let bytes = self.imports.binaries[&path].clone();
        let size = bytes.len() as i64;
        self.evidence.has_extended_syntax |= cursor.peek() == b',';
        let offset = i64::from(self.evaluate_optional(cursor)?.unwrap_or(0));
        let start = if offset < 0 { size + offset } else { offset };
        let end = match self.evaluate_optional(cursor)?.map(i64::from) {
            Some(length @ 0..) => start + length,
            length => size + length.unwrap_or(0),
        };
        let Some(selected) = bytes.get(start as usize..end as usize) else {
            return Err(self.report_value(format!("the range {start} to {end} is outside the file's {size} bytes")));
        };
        let first_entry_index = self.pass.assembly.source_map.len();
        self.emit(selected, ContentKind::Data)?;
        let assembly = &mut self.pass.assembly;
        let file_index = assembly.binary_files.iter().position(|file| file.path == path).unwrap_or_else(|| {
            assembly.binary_files.push(BinaryFile { path, hex_dump: "".into() });
            assembly.binary_files.len() - 1
        });
        let mut file_offset = start as usize;
        for (entry_index, entry) in assembly.source_map.iter().enumerate().skip(first_entry_index) {
            assembly.binary_imports.push(BinaryImport { entry_index, file_index, file_offset });
            file_offset += entry.length as usize;
        }
        Ok(())
    }

    /// Appends the bytes with which the current file stores `character`, since neither assembler converts text.
    pub(super) fn encode_character(&mut self, character: char, bytes: &mut Vec<u8>) {
        let file = self.find_current_file();
        let encoding = self.imports.legacy_encodings.entry(file).or_insert_with(|| {
            let path = &self.sources.files[file].path;
            let stored = self.files.read_bytes(path).ok().filter(|stored| std::str::from_utf8(stored).is_err());
            let stored: Vec<u8> = stored.into_iter().flatten().filter(|byte| !byte.is_ascii()).collect();
            let text = self.files.read_text(path).unwrap_or_default();
            let characters: Vec<char> = text.chars().filter(|character| !character.is_ascii()).collect();
            if characters.len() == stored.len() {
                characters.into_iter().zip(stored).collect()
            } else {
                FxHashMap::default()
            }
        });
        match encoding.get(&character) {
            Some(&byte) => bytes.push(byte),
            None => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
        self.warn("encoding", format!("`{character}` is not ASCII, so its bytes depend on the file's encoding"));
    }
}
