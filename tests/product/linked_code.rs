//! Listings whose settings line names assembly files.

use std::sync::Arc;

use tenliner::debug::Debugger;
use tenliner::project::{Program, ProgramOptions};
use tenliner::{contest, host};

use crate::support::{create_directory, list_boot_options, run_binary, run_script, run_successfully};

const C64_ROUTINE: &str =
    "* = ORIGIN\nbump: jsr double\n  inc total\n  rts\ndouble: asl total\n  rts\ntotal: .byte 0\n";
const C64_LISTING: &str =
    "# tenliner: c64 code.asm\n10 poke @total,20\n20 sys @bump\n30 a$=\"x\"+\"y\":print \"is\";peek(@total)\n";

const Z80_ROUTINE: &str =
    " org ORIGIN\nbump: call double\n inc (hl)\n ret\ndouble: ld hl,total\n sla (hl)\n ret\ntotal: db 0\n";
const SPECTRUM_LISTING: &str =
    "# tenliner: MODEL code.asm\n10 POKE @total,20\n20 RANDOMIZE USR @bump\n30 PRINT \"is \";PEEK @total\n";

fn list_projects() -> Vec<(String, String, &'static str)> {
    let c64_projects = ["$c000", "$0850", "$033c", "$9f00"]
        .map(|origin| (C64_LISTING.to_owned(), C64_ROUTINE.replace("ORIGIN", origin), "prg"));
    let spectrum_projects =
        [("spectrum48", "60000"), ("spectrum48", "23296"), ("spectrum128", "30000")].map(|(model, origin)| {
            (SPECTRUM_LISTING.replace("MODEL", model), Z80_ROUTINE.replace("ORIGIN", origin), "tap")
        });
    c64_projects.into_iter().chain(spectrum_projects).collect()
}

fn open_project(listing: &str, routine: &str) -> (Program, tempfile::TempDir) {
    let directory = create_directory(&[("game.bas", listing), ("code.asm", routine)]);
    (host::open_program(&directory.path().join("game.bas"), &ProgramOptions::default()).unwrap(), directory)
}

#[test]
fn a_listing_calls_its_routine_from_source_and_from_an_image() {
    for (listing, routine, extension) in list_projects() {
        let (_, directory) = open_project(&listing, &routine);
        run_successfully(&directory, &format!("build game.bas -o game.{extension}"));
        for name in ["game.bas".to_owned(), format!("game.{extension}")] {
            let output = run_successfully(&directory, &format!("run {name} --frames 200 --text"));
            assert!(output.to_lowercase().contains("is 41"), "{name} with {routine}: {output}");
        }
    }
}

#[test]
fn stepping_enters_the_routine_and_returns_in_both_directions() {
    for (listing, routine, _) in list_projects() {
        let (program, _directory) = open_project(&listing, &routine);
        for options in list_boot_options(program.model()) {
            let mut debugger = Debugger::new(Arc::new(program.clone()), options).unwrap();
            let mut expect_location = |commands: &str, expected: &str| {
                run_script(&mut debugger, commands);
                let inspector = debugger.inspect();
                let actual = if inspector.is_low_level() {
                    program.debug_info().format_symbolic_address(debugger.machine().pc())
                } else {
                    inspector.current_statement().map(|location| location.to_string())
                };
                assert_eq!(actual.as_deref(), Some(expected), "after {commands} in {routine}");
            };
            expect_location("step", "20:1");
            expect_location("step", "bump");
            expect_location("step", "double");
            expect_location("finish", "bump+3");
            expect_location("finish", "30:1");
            expect_location("back|back|next|next", "30:1");
            expect_location("break code.asm:2|reverse", "bump");
            expect_location("back", "20:1");
            expect_location("delete|next", "30:1");
        }
    }
}

#[test]
fn a_structured_source_and_a_listing_with_its_own_load_use_the_labels() {
    let routines = [C64_ROUTINE, Z80_ROUTINE].map(|routine| routine.replace("ORIGIN", "$c000"));
    for listing in [
        SPECTRUM_LISTING
            .replace("MODEL", "spectrum48")
            .replace("10 POKE", "5 CLEAR @bump-1: LOAD \"code\" CODE\n10 POKE"),
        "# tenliner: c64 structured code.asm\nCONST sum=@total\nPOKE sum,20\nSYS @bump\nPRINT \"is\";PEEK(sum)\n"
            .to_owned(),
        C64_LISTING.replace("10 poke", "5 if l=0 then l=1:load\"code\",8,1\n10 poke"),
    ] {
        let (_, directory) = open_project(&listing, &routines[usize::from(listing.contains("spectrum"))]);
        let output = run_successfully(&directory, "run game.bas --frames 300 --text");
        assert!(output.to_lowercase().contains("is 41"), "{listing}: {output}");
    }
}

#[test]
fn errors_name_the_assembly_file() {
    for (routine, expected) in [
        (C64_ROUTINE.replace("ORIGIN", "$0810"), "overlaps the BASIC program"),
        (C64_ROUTINE.replace("ORIGIN", "$c000").replace("asl total", "asl totl"), "totl"),
    ] {
        let (program, directory) = open_project(C64_LISTING, &routine);
        let diagnostics = contest::check_program(&program, None);
        assert!(diagnostics.iter().any(|found| found.file == 1 && found.message.contains(expected)), "{diagnostics:?}");
        let (status, _, stderr) = run_binary(&directory, "build game.bas -o game.prg");
        assert!(status != 0 && stderr.contains("code.asm:"), "{stderr}");
    }
}
