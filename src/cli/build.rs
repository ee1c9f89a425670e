//! `build` and `list`: convert source text to an image, and an image to source text.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::arguments::ProgramArgs;
use super::{EXIT_SUCCESS, output};
use crate::basic;
use crate::common::apply_edits;
use crate::formats::Format;
use crate::project::{ImageEntry, Program};
use crate::web::{WebPage, has_page_extension};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenliner build game.bas -o game.tap")]
pub struct BuildCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// File to write: a .tap, .tzx, .wav, .dsk, .z80, .scr, .prg or .d64 image, a .html page, or an assembly's .bin
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Also write the labels of an assembly program: as VICE's monitor commands for the C64, as EQU lines for the Z80
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Compress machine code into a program that unpacks itself
    #[arg(long)]
    pack: bool,
}

impl BuildCommand {
    pub fn run(self) -> Result<u8> {
        let is_page = has_page_extension(&self.output);
        let format = if is_page { None } else { Program::find_output_format(&self.output)? };
        let program = self.input.open_and_build(format.map(Format::family))?;
        let packed = self.pack.then(|| program.pack()).transpose()?;
        let built = packed.as_ref().unwrap_or(&program);
        let bytes = if is_page {
            let page = WebPage::build(built, None, &Default::default())?;
            for warning in built.list_boot_warnings() {
                output::print_message(format_args!("warning: {warning}"));
            }
            page.format_html()?.into_bytes()
        } else {
            built.encode_file(&self.output)?
        };
        let mut outputs = vec![(&self.output, bytes)];
        if let Some(path) = &self.labels {
            let labels = program.assembly().context("--labels requires an assembly program")?.format_symbol_file();
            outputs.push((path, labels.into_bytes()));
        }
        self.input.create_write_guard(&program).write_files(&outputs)?;
        if let Some((packed, assembly)) = packed.zip(program.assembly()) {
            let (length, packed_length) = (assembly.output_file().len(), packed.measure_code()?);
            let remark = if packed_length < length { "" } else { ": it is smaller without --pack" };
            output::print_message(format_args!("packed {length} bytes to {packed_length}, with the depacker{remark}"));
        }
        output::print_lines(program.assembly().iter().flat_map(|assembly| &assembly.printed_lines))?;
        Ok(EXIT_SUCCESS)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenliner list games.d64 --file snake > snake.bas")]
pub struct ListCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// Print one statement per row, and indent loops
    #[arg(long)]
    spread: bool,
    /// Convert the listing to structured source
    #[arg(long, conflicts_with = "spread")]
    structured: bool,
    /// Print the block of bytes that --file names as assembly source that builds to the same bytes
    #[arg(long, requires = "selector", conflicts_with_all = ["spread", "structured"])]
    source: bool,
}

impl ListCommand {
    pub fn run(self) -> Result<u8> {
        if self.source {
            return self.list_code_block().context("--source requires --file to name a block of bytes on a tape")?;
        }
        let program = match self.input.open() {
            Ok(program) => program,
            Err(error) => return self.list_code_block().unwrap_or(Err(error)),
        };
        let entries = program.list_image_entries();
        if entries.len() > 1 && self.input.selector.is_none() {
            output::print_message(
                "Listing the first program in the image. Select another with --file NAME or --file NUMBER:",
            );
            let mut program_numbers = 1..;
            for ImageEntry { name, length, kind, is_program, .. } in entries {
                let number = if is_program { program_numbers.next() } else { None };
                let number = number.map_or(String::new(), |number: usize| number.to_string());
                output::print_message(format_args!("{number:>3}  {name:<16} {length:>6} bytes  {kind}"));
            }
        }
        let text = program.require_source()?;
        let text = match program.listing() {
            Some(listing) if self.structured => basic::structured::convert_to_structured(text, listing)?,
            Some(listing) if self.spread => apply_edits(text, &basic::spread_lines(text, listing)),
            None if self.structured => anyhow::bail!("--structured requires a BASIC listing"),
            _ => text.to_owned(),
        };
        output::print_lines(text.lines())?;
        Ok(EXIT_SUCCESS)
    }

    /// Disassembles the block of bytes that `--file` names. Returns `None` if there is no such block.
    fn list_code_block(&self) -> Option<Result<u8>> {
        let name = self.input.selector.as_deref()?;
        let options = crate::project::ProgramOptions { selector: None, ..self.input.to_program_options(None) };
        let program = crate::host::open_program(&self.input.path, &options).ok()?;
        let (_, block) =
            program.list_code_blocks().into_iter().find(|(_, block)| block.name.eq_ignore_ascii_case(name))?;
        if self.source {
            let source = crate::debug::disassembly::convert_code_block_to_source(&program, &block);
            return Some(output::print_lines(source.lines()).map(|()| EXIT_SUCCESS).map_err(anyhow::Error::from));
        }
        let rows = crate::debug::disassembly::disassemble_code_block(&program, &block, &Default::default());
        Some(output::print_lines(rows).map(|()| EXIT_SUCCESS).map_err(anyhow::Error::from))
    }
}
