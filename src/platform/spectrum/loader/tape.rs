//! Reading a BASIC program from a tape, and creating the tape of a program.

use super::{SpectrumLoaderError, machine_code};
use crate::basic::{Listing, TokenizedProgram, format_listing};
use crate::common::Model;
use crate::formats::tape::{Tape, TapeFileKind, TapeHeader};
use crate::formats::{Format, Image, get_file_stem, screen};
use crate::platform::spectrum::basic::find_timex_keyword;
use crate::project::{AdditionalFile, ImageLocation, Program, ProjectError};

/// The load address of a raw file, which applies if LOAD "" CODE names none.
const CODE_ADDRESS: u16 = 32768;
/// Bounds the programs that are examined, each of which loads the next.
const MAX_CHAIN_LENGTH: usize = 4;

pub(super) fn read_program(header: &TapeHeader, data: &[u8]) -> TokenizedProgram {
    let (lines, variables) = data.split_at(data.len().min(header.parameter2.into()));
    TokenizedProgram {
        variables: variables.to_vec(),
        autostart: header.autostart(),
        ..TokenizedProgram::new(Model::Spectrum48.dialect(), lines.to_vec())
    }
}

/// Returns a keyword of the 2068 that can run in a program that the one at `location` loads, directly or not.
pub(super) fn find_loaded_timex_keyword(image: &Image, location: &ImageLocation) -> Option<String> {
    let (Image::Tape(tape), ImageLocation::TapeFile(own_file)) = (image, location) else { return None };
    let files = tape.list_files().into_iter().filter(|file| file.header.kind == TapeFileKind::Program);
    for file in files.skip_while(|file| file.header_block != own_file.header_block).take(MAX_CHAIN_LENGTH) {
        let program = read_program(&file.header, &file.data);
        let keyword = find_timex_keyword(&program);
        if keyword.is_some() || !loads_program(&program) {
            return keyword;
        }
    }
    None
}

fn loads_program(program: &TokenizedProgram) -> bool {
    let listing = Listing::new(&format_listing(program, Model::Spectrum48), Model::Spectrum48);
    listing
        .statements()
        .any(|(_, _, statement)| statement.match_command("LOAD").is_some_and(|arguments| arguments.len() == 1))
}

/// The index of the header of `program` in the blocks of [`create_tape`].
pub(super) fn find_header_block(program: &Program) -> usize {
    match (program.image_location(), program.image()) {
        (Some(ImageLocation::TapeFile(file)), _) => file.header_block,
        // A program that was typed into a tape without one follows that tape's blocks.
        (_, Some(Image::Tape(original))) => original.blocks.len(),
        _ => 0,
    }
}

/// Keeps the other blocks of the program's own tape, and adds the files that the settings line names.
pub(super) fn create_tape(program: &Program) -> Result<Tape, ProjectError> {
    let original = if let Some(Image::Tape(tape)) = program.image() { tape } else { &Tape::default() };
    let (mut tape, needs_loader) = (original.clone(), machine_code::needs_loader(program));
    match (program.unedited_image(), program.built_listing()) {
        (Some(Image::Tape(_)), _) => {}
        (Some(Image::Screen(picture)), _) => {
            tape.push_file(TapeHeader::code(&program.name(), screen::ADDRESS), picture.bytes())?;
        }
        (_, Some(listing)) => {
            let tokenized = &listing.program;
            if needs_loader {
                machine_code::append_files(&mut tape, program)?;
            }
            let autostart = tokenized.autostart.or(needs_loader.then_some(0));
            let header = TapeHeader::program(&program.name(), autostart, tokenized.bytes.len() as u16);
            let data = [&tokenized.bytes[..], &tokenized.variables].concat();
            match program.image_location() {
                Some(ImageLocation::TapeFile(old_file)) => {
                    tape.replace_file(old_file, TapeHeader { name: old_file.header.name, ..header }, &data)?;
                }
                _ => tape.push_file(header, &data)?,
            }
        }
        (_, None) if program.assembly().is_some() => machine_code::append_files(&mut tape, program)?,
        (_, None) => {
            program.require_source()?;
        }
    }
    for (name, file) in program.read_additional_files()? {
        match file {
            AdditionalFile::Bytes(bytes) => {
                add_file(&mut tape, original, &name, &bytes).map_err(|error| error.in_file(&name))?
            }
            AdditionalFile::Code(_) if needs_loader => {}
            AdditionalFile::Code(assembly) => {
                for block in machine_code::list_load_blocks(assembly) {
                    tape.push_file(TapeHeader::code(&get_file_stem(&name), block.address), &block.bytes)?;
                }
            }
        }
    }
    Ok(tape)
}

/// `tape` starts with the blocks of `original`. A file that `original` already has is updated, not appended again.
pub(super) fn add_file(tape: &mut Tape, original: &Tape, name: &str, bytes: &[u8]) -> Result<(), ProjectError> {
    let format = Format::from_path(name);
    if let Some(Format::Tap | Format::Tzx) = format {
        let Image::Tape(Tape { blocks, .. }) = Image::read(bytes, name)? else {
            return Err(SpectrumLoaderError::NotATape.into());
        };
        if !blocks.is_empty() && !original.blocks.windows(blocks.len()).any(|window| window == blocks) {
            tape.blocks.extend(blocks);
        }
        return Ok(());
    }
    let address = if format == Some(Format::Scr) { screen::ADDRESS } else { CODE_ADDRESS };
    let header = TapeHeader::code(&get_file_stem(name), address);
    let previous_version = original.list_files().into_iter().find(|file| {
        file.header.kind == TapeFileKind::Code && file.header.name == header.name && file.damage.is_none()
    });
    match previous_version {
        Some(file) => tape.replace_file(&file, file.header, bytes)?,
        None => tape.push_file(header, bytes)?,
    }
    Ok(())
}
