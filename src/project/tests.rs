//! Builds over open buffers, and the debug information of both languages.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::*;
use crate::basic::interpreter::StatementLocation;
use crate::common::{MAIN_FILE, Model};

const MAIN_SOURCE: &str = "* = $1000\n#import \"first.asm\"\n#import \"second.asm\"\n";

#[derive(Debug)]
struct MemoryStore(BTreeMap<&'static Path, &'static str>);

impl FileStore for MemoryStore {
    /// Names match in any letter case, as on the disk.
    fn resolve_path(&self, name: &str, importer: &Path, _main: &Path) -> Option<PathBuf> {
        Some(importer.with_file_name(name.to_lowercase())).filter(|path| self.0.contains_key(path.as_path()))
    }

    fn canonicalize_path(&self, path: &Path) -> Option<PathBuf> {
        self.0.contains_key(path).then(|| path.to_owned())
    }

    fn read_bytes(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.as_bytes().to_vec())
    }
}

fn build_program(text: &str, stored_files: &[(&'static str, &'static str)]) -> Program {
    let store = MemoryStore(stored_files.iter().map(|&(path, text)| (Path::new(path), text)).collect());
    let options = ProgramOptions { model: Some(Model::C64), ..ProgramOptions::default() };
    Program::from_text(text.to_owned(), Path::new("game/main"), &options, &SourceFiles::new(store)).unwrap()
}

fn create_buffers(buffers: &[(&str, &str)]) -> OpenBuffers {
    buffers
        .iter()
        .map(|&(path, text)| (path.into(), super::OpenBuffer { text: text.into(), is_hex_dump: false }))
        .collect()
}

#[test]
fn open_buffers_take_precedence_over_stored_files() {
    let stored = build_program(MAIN_SOURCE, &[("game/first.asm", ".byte 1"), ("game/second.asm", ".byte 2")]);
    assert_eq!(stored.encode_prg().unwrap()[2..], [1, 2]);

    let buffers = create_buffers(&[("game/second.asm", ".byte 20"), ("game/unsaved.asm", ".byte 30")]);
    let edited = stored.with_open_buffers(buffers);
    assert_eq!(edited.encode_prg().unwrap()[2..], [1, 20]);

    let extended = edited.with_text(MAIN_SOURCE.replace("second", "SECOND") + "#import \"unsaved.asm\"\n");
    assert_eq!(extended.encode_prg().unwrap()[2..], [1, 20, 30]);
    assert_eq!(extended.dependency_paths(), ["game/first.asm", "game/second.asm", "game/unsaved.asm"].map(Path::new));

    assert_eq!(edited.with_open_buffers(OpenBuffers::new()).encode_prg().unwrap()[2..], [1, 2]);
}

#[test]
fn a_listing_includes_an_open_buffer() {
    let stored = build_program("10 print 1\n#include \"part.bas\"\n", &[("game/part.bas", "20 print 2\n")]);
    let edited = stored.with_open_buffers(create_buffers(&[("game/part.bas", "30 print 3\n")]));
    let expected = [10, 30].map(|line| CodeLocation::Statement(StatementLocation::new(line, 1)));
    assert_eq!(edited.debug_info().list_code_locations(), expected);
}

#[test]
fn an_instruction_maps_to_its_imported_file_and_back() {
    let program = build_program(MAIN_SOURCE, &[("game/first.asm", "nop\n"), ("game/second.asm", "\nfinish: rts\n")]);
    let debug_info = program.debug_info();
    let symbol = debug_info.find_symbol("finish").unwrap();
    assert_eq!(symbol.value, SymbolValue::Address(0x1001));

    let location = CodeLocation::Instruction(0x1001);
    let span = debug_info.find_source_spans(location).remove(0);
    let (path, text) = program.source_file(span.file);
    assert_eq!((path, &text[span.span.clone()]), (Path::new("game/second.asm"), "rts"));
    assert_eq!(symbol.definition.file, span.file);
    assert_eq!(debug_info.find_code_locations(&span), [location]);
    assert_eq!(program.find_row(location, span.file), Some(2));
    assert_eq!(program.find_row_locations(span.file, 2), [location]);
}

#[test]
fn a_statement_maps_to_its_span_and_back() {
    let program = build_program("10 print 1\n20 a=1:goto 10\n", &[]);
    let location = CodeLocation::Statement(StatementLocation::new(20, 2));
    let span = program.debug_info().find_source_spans(location).remove(0);
    assert_eq!(&program.text()[span.span.clone()], "goto 10");
    assert_eq!(program.debug_info().find_code_locations(&span), [location]);
    assert_eq!(program.find_row_locations(MAIN_FILE, 2), [CodeLocation::Statement(StatementLocation::new(20, 1))]);
}
