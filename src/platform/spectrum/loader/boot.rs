//! Loading a program into a booted Spectrum.

use super::requirements::runs_on_128k;
use super::{SpectrumLoaderError, disk, find_unedited_screen, snapshot, tape};
use crate::basic::interpreter::InterpreterEvent;
use crate::common::{Model, Severity};
use crate::formats::Image;
use crate::formats::dsk::DskImage;
use crate::formats::screen::{self, Screen};
use crate::formats::tape::TapeHeader;
use crate::machine::Machine;
use crate::platform::spectrum::hardware::Spectrum;
use crate::project::{Program, ProjectError};

/// The maximum run time before the screen is captured.
const SCREEN_TIMEOUT_FRAMES: u64 = 3000;

pub(super) fn load_program(program: &Program) -> Result<Spectrum, ProjectError> {
    let model = program.select_bootable_model()?;
    if let Some(Image::Snapshot(snapshot)) = program.unedited_image() {
        return Ok(Spectrum::from_snapshot_as(snapshot, model));
    } else if let Some(Image::Dsk(_)) = program.image() {
        return load_from_disk(program);
    }
    if let Some(picture) = find_unedited_screen(program) {
        let mut spectrum = Spectrum::boot(program.model());
        spectrum.poke_bytes(screen::ADDRESS, picture.bytes());
        return Ok(spectrum);
    }
    match snapshot::find_source_snapshot(program) {
        Some(original)
            if Model::from(original.machine) == model || model == Model::Spectrum128 && runs_on_128k(original) =>
        {
            let spectrum = load_from_tape(program, Spectrum::from_snapshot_as(original, model).restart_tape_loader())?;
            snapshot::ensure_loaded(program, &spectrum)?;
            Ok(spectrum)
        }
        _ => load_from_tape(program, Spectrum::boot_to_tape_loader(model)),
    }
}

/// The +3's loader starts only a boot sector or a file named DISK. So a BASIC program comes from a tape, and then finds
/// its disk as the default drive.
fn load_from_disk(program: &Program) -> Result<Spectrum, ProjectError> {
    if program.model() != Model::SpectrumPlus3 {
        let expected = Model::SpectrumPlus3.display_name();
        return Err(ProjectError::ImageModelMismatch { expected, chosen: program.model() });
    }
    let disk = disk::create_disk(program)?;
    if program.built_listing().is_none() {
        return Ok(Spectrum::boot_from_disk(disk));
    }
    let mut spectrum = load_from_tape(program, Spectrum::boot_to_tape_loader(Model::SpectrumPlus3))?;
    spectrum.insert_disk(disk, true);
    spectrum.set_default_drive(b'A');
    Ok(spectrum)
}

/// `spectrum` must be waiting for a tape header.
pub(super) fn load_from_tape(program: &Program, mut spectrum: Spectrum) -> Result<Spectrum, ProjectError> {
    program.require_source()?;
    for diagnostic in program.diagnostics() {
        if diagnostic.rule == "timex-keyword" && diagnostic.severity == Severity::Error {
            return Err(SpectrumLoaderError::TimexKeyword(diagnostic.message.clone()).into());
        }
    }
    let mut tape = tape::create_tape(program)?;
    let header_block = tape::find_header_block(program);
    let file = tape.list_files().into_iter().find(|file| file.header_block == header_block);
    let file = file.ok_or(SpectrumLoaderError::EmptyTape)?;
    if tape.has_custom_signal() {
        tape.render_signal(file.header_block)?;
    }
    if file.header.autostart().is_none() {
        tape.replace_file(&file, TapeHeader { parameter1: 0, ..file.header }, &file.data)?;
    }

    spectrum.insert_tape(&tape, file.header_block);
    spectrum.load_header_and_clear_screen();
    let model = spectrum.model();
    let mut event = crate::project::run_to_next_event(&mut spectrum);
    if super::machine_code::needs_loader(program) {
        event = super::machine_code::run_to_listing(&mut spectrum, program)?;
    }
    if let Some(InterpreterEvent::Terminated(termination)) = event
        && termination.is_error
    {
        return Err(SpectrumLoaderError::LoadFailed { model, report: termination.message }.into());
    }
    spectrum.set_default_drive(b'T');
    if model == Model::SpectrumPlus3 {
        spectrum.insert_disk(DskImage::create_formatted(), false);
    }
    if program.assembly().is_some() {
        super::machine_code::run_to_entry(&mut spectrum, program)?;
    }
    Ok(spectrum)
}

/// Returns the screen when `program` ends, or after `SCREEN_TIMEOUT_FRAMES`.
pub(super) fn capture_screen(program: &Program) -> Result<Screen, ProjectError> {
    if let Some(screen) = find_unedited_screen(program) {
        return Ok(screen.clone());
    }
    let mut spectrum = load_program(program)?;
    let interpreter = spectrum.model().spec().interpreter;
    let mut instrumentation = interpreter.create_instrumentation(&spectrum);
    let deadline = spectrum.cycle() + SCREEN_TIMEOUT_FRAMES * program.model().cycles_per_frame();
    while spectrum.run(deadline, &mut instrumentation) {
        if let Some(InterpreterEvent::Terminated(_)) = interpreter.detect_event(&spectrum, None) {
            break;
        }
    }
    Ok(spectrum.to_snapshot().extract_screen())
}
