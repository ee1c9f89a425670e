//! Third-party programs that `shared/corpus.tsv` lists, at `$TENLINER_CORPUS/OWNER+NAME/COMMIT/PATH`.

use std::path::Path;

use tenliner::basic::{self, Listing, TokenKind};
use tenliner::common::{Category, Family, Severity, apply_edits};
use tenliner::contest;
use tenliner::host;
use tenliner::project::{Program, ProgramOptions};

use crate::support::{CorpusRow, read_corpus};

struct CorpusProgram {
    program: Program,
    built: Option<Program>,
    is_entry: bool,
}

/// Opens every BASIC listing and image in the corpus.
fn open_corpus_programs() -> Vec<CorpusProgram> {
    let open_row = |row: CorpusRow| {
        let family_hint = Some(if row.machine == "c64" { Family::Commodore } else { Family::Spectrum });
        let options = ProgramOptions { family_hint, ..ProgramOptions::default() };
        let open = |path: &Path| host::open_program(path, &options).unwrap();
        CorpusProgram {
            program: open(&row.path),
            built: row.built_path.as_deref().map(open),
            is_entry: row.note.contains("ten-liner"),
        }
    };
    read_corpus().into_iter().filter(|row| matches!(row.kind.as_str(), "listing" | "image")).map(open_row).collect()
}

/// Returns each line's number and bytes. On the Spectrum, `DEF FN` parameter slots and stored spaces are omitted,
/// because a printed listing does not show them.
fn list_line_bytes(program: &Program) -> Vec<(u16, Vec<u8>)> {
    let listing = program.listing().unwrap();
    let bytes = |line: &basic::Line| match listing.model.family() {
        Family::Commodore => listing.program.bytes[line.body.clone()].to_vec(),
        Family::Spectrum => line
            .tokens
            .iter()
            .filter(|token| token.kind != TokenKind::ParameterSlot)
            .flat_map(|token| listing.program.bytes[token.range.clone()].to_vec())
            .collect(),
    };
    listing.lines.iter().map(|line| (line.number, bytes(line))).collect()
}

#[test]
#[ignore = "needs ../shared, TENLINER_CORPUS"]
fn every_listing_builds_to_the_published_bytes() {
    for CorpusProgram { program, built, .. } in open_corpus_programs() {
        assert_eq!(program.fatal_diagnostics().next(), None, "{:?}", program.path());
        if let Some(built) = &built {
            assert!(list_line_bytes(&program) == list_line_bytes(built), "{:?}", program.path());
        }
    }
}

#[test]
#[ignore = "needs ../shared, TENLINER_CORPUS"]
fn every_program_lists_spreads_and_packs_to_the_same_bytes() {
    for CorpusProgram { program, .. } in open_corpus_programs() {
        let stored = &program.listing().unwrap().program;
        for mut text in [basic::format_listing(stored, program.model()), program.text().to_owned()]
            .into_iter()
            .filter(|text| !text.contains("#include"))
        {
            for layout in [basic::spread_lines, basic::pack_lines] {
                text = apply_edits(&text, &layout(&text, &Listing::new(&text, program.model())));
                assert!(Listing::new(&text, program.model()).program == *stored, "{:?}", program.path());
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared, TENLINER_CORPUS"]
fn accepted_entries_have_no_errors_and_few_warnings() {
    for CorpusProgram { program, .. } in open_corpus_programs().into_iter().filter(|sample| sample.is_entry) {
        let diagnostics = contest::check_program(&program, Some(Category::Extreme256));
        assert!(
            diagnostics.len() <= 2 && diagnostics.iter().all(|diagnostic| diagnostic.severity < Severity::Error),
            "{:?}: {diagnostics:?}",
            program.path()
        );
        if program.name() == "Barcode Battle" {
            let count = contest::measure_listing(program.listing().unwrap(), None, None).unwrap();
            assert!(count.lines.iter().map(|line| line.length).eq([255, 249, 251, 256, 256, 247, 242, 256, 252, 253]));
        }
    }
}

#[test]
#[ignore = "needs ../shared, TENLINER_CORPUS"]
fn published_entries_play_the_same_when_shrunk() {
    for CorpusProgram { program, .. } in open_corpus_programs().into_iter().filter(|corpus| corpus.is_entry) {
        let shrunk = tenliner::shrink::shrink_program(&program, None, &Default::default()).unwrap();
        let sizes = [&shrunk.original_size, &shrunk.size].map(|size| size.count_characters());
        println!("{:?}: from {} to {} characters", program.path(), sizes[0], sizes[1]);
        assert!(!shrunk.remarks.iter().any(|remark| remark.contains("rejected")), "{:?}", shrunk.remarks);
        assert!(shrunk.size.lines.len() <= 10, "{}", shrunk.text);
    }
}
