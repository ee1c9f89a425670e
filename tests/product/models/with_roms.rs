//! The models on their own ROMs. `TENLINER_TIMEX_ROMS` is a directory with the 2068's.

use std::sync::Arc;

use tenliner::common::Model::{self, *};
use tenliner::debug::{Debugger, export};
use tenliner::formats::dsk::DskImage;
use tenliner::formats::{Format, Image};
use tenliner::host;
use tenliner::project::{BootOptions, Program};

use super::open_image;
use crate::support::{create_program, run_script};

fn load_amstrad_roms() -> Vec<Model> {
    let models = host::load_rom_directory("/usr/share/spectrum-roms".as_ref());
    assert_eq!(models, [SpectrumPlus2, SpectrumPlus2A, SpectrumPlus3]);
    models
}

fn load_timex_roms() {
    let directory = std::env::var_os("TENLINER_TIMEX_ROMS").expect("TENLINER_TIMEX_ROMS is not set");
    assert!(host::load_rom_directory(directory.as_ref()).contains(&Ts2068));
}

fn debug_program(program: impl Into<Arc<Program>>) -> Debugger {
    Debugger::new(program.into(), BootOptions::default()).unwrap()
}

fn check_debugger(model: Model) {
    let text = "10 LET s=0: FOR i=1 TO 5: GO SUB 50: NEXT i\n20 INPUT n: PAUSE 0: PRINT \"sum \";s+n\n\
                30 SAVE \"x\" CODE 40000,1: POKE 40000,9: LOAD \"x\" CODE: PRINT 1/PEEK 40000\n50 LET s=s+i: RETURN\n";
    let mut debugger = debug_program(create_program(text, model));
    assert_eq!(debugger.history().model(), model);
    run_script(&mut debugger, "break 50|continue|continue|continue|expect i=3|expect SQR (s+1)=2|reverse|expect i=2");
    assert!(run_script(&mut debugger, "where").concat().contains("called from 10:3"), "{model}");
    run_script(&mut debugger, "delete|do LET s=100|until 20|expect s=114");

    let state = export::capture_state(&mut debugger).unwrap().encode().unwrap();
    let snapshots =
        ["game.z80", "game.szx"].map(|name| (export::export_machine(&mut debugger, name.as_ref()).unwrap(), name));
    for (bytes, name) in [(state, "game.state")].into_iter().chain(snapshots) {
        let program = open_image(&bytes, name);
        let mut resumed = debug_program(program.clone());
        run_script(
            &mut resumed,
            "type \"6\\n\"|continue 20|press a|continue 20|expect screen \"sum 120\"|press a 5|continue 200",
        );
        assert_eq!(resumed.history().termination().unwrap().to_string(), "6 Number too big, 30:4", "{name} on {model}");
        let mut edited = debug_program(program.with_text("10 PRINT \"edited\"\n".to_owned()));
        run_script(&mut edited, "continue 50|expect screen \"edited\"");
    }
}

#[test]
#[ignore = "needs /usr/share/spectrum-roms"]
fn the_amstrad_models_have_the_whole_debugger() {
    for model in load_amstrad_roms() {
        check_debugger(model);
        let mut debugger = debug_program(create_program("10 PLAY \"!z!z\"", model));
        run_script(&mut debugger, "continue 50");
        assert_eq!(debugger.history().termination().unwrap().to_string(), "k Invalid note name, 10:1");
    }
}

#[test]
#[ignore = "needs TENLINER_TIMEX_ROMS"]
fn the_2068_has_the_whole_debugger_and_its_keywords() {
    load_timex_roms();
    check_debugger(Ts2068);
    let text = "10 SOUND 0,68;8,15: ON ERR GO TO 30\n20 PRINT 1/0\n30 ON ERR RESET: PRINT \"stick \";STICK (1,1);\"|\"";
    let mut debugger = debug_program(create_program(text, Ts2068));
    run_script(&mut debugger, "hold joy-left|continue 50|expect screen \"stick 4 STICK\"");
    let registers = debugger.machine().capture_snapshot().unwrap().ay_registers;
    assert_eq!((registers[0], registers[8]), (68, 15));
}

#[test]
#[ignore = "needs /usr/share/spectrum-roms"]
fn plus_3_dos_reads_and_writes_the_disk() {
    load_amstrad_roms();
    let text = "10 POKE 40000,7: SAVE \"data\" CODE 40000,20000: POKE 40000,0: LOAD \"data\" CODE: PRINT \"read \";PEEK 40000: CAT";
    let bytes = create_program(text, SpectrumPlus3).encode_image(Format::Dsk).unwrap();
    let mut debugger = debug_program(open_image(&bytes, "game.dsk"));
    run_script(
        &mut debugger,
        "continue 1000|expect screen \"read 7\"|expect screen \"DISK\"|expect screen \"152K free\"",
    );
    let files = debugger.machine().read_medium().list_files();
    assert_eq!(
        (files[1].format_name(), files[1].content().len(), files[1].content()[0]),
        ("DATA".to_owned(), 20_000, 7)
    );

    // The loader of the menu starts the same disk.
    let mut machine =
        tenliner::platform::spectrum::hardware::Spectrum::boot_from_disk(DskImage::from_dsk(&bytes).unwrap());
    let machine: &mut dyn tenliner::machine::Machine = &mut machine;
    machine.run(machine.cycle() + 20 * SpectrumPlus3.cycles_per_second(), &mut machine.create_instrumentation());
    assert!(machine.read_screen_text().concat().contains("read 7"));
}

#[test]
#[ignore = "needs /usr/share/spectrum-roms"]
fn a_boot_sector_is_started() {
    load_amstrad_roms();
    let mut disk = DskImage::create_formatted();
    let sector = &mut disk.get_track_mut(0, 0).unwrap()[0].data;
    sector.fill(0);
    // LD HL,$1234; JR $
    sector[16..21].copy_from_slice(&[0x21, 0x34, 0x12, 0x18, 0xFE]);
    sector[15] = sector.iter().fold(3, |rest: u8, &byte| rest.wrapping_sub(byte));
    let mut debugger = debug_program(open_image(&Image::Dsk(disk).write(Format::Dsk).unwrap(), "boot.dsk"));
    run_script(&mut debugger, "at 300");
    assert_eq!((debugger.machine().pc(), debugger.machine().read_register("hl")), (0xFE13, Some(0x1234)));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs TENLINER_TIMEX_ROMS"]
fn stored_roms_are_found_by_later_commands() {
    load_timex_roms();
    let directory = crate::support::create_directory(&[("game.bas", "10 BORDER 1: PRINT FREE")]);
    host::store_required_roms(&[Ts2068], &directory.path().join("tenliner").join(host::ROM_STORE_NAME)).unwrap();
    let mut command = crate::support::create_command("run game.bas --frames 20 --text");
    let output = command.current_dir(&directory).env("XDG_DATA_HOME", directory.path()).output().unwrap();
    assert!(output.stdout.starts_with(b"386"), "{output:?}");
}
