//! `shrink`: writes an equivalent program with fewer characters and lines.

use std::path::PathBuf;

use anyhow::Result;

use super::arguments::ProgramArgs;
use super::{EXIT_FAILURE, EXIT_SUCCESS, output};
use crate::basic::layout::AddressPolicy;
use crate::common::Category;
use crate::shrink;

use crate::formats::Format;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenliner shrink readable.bas --category pur-120 -o entry.bas")]
pub struct ShrinkCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// Contest category: pur-80, pur-120, extreme-256, schau, plus, wild, or a number of bytes
    #[arg(long)]
    category: Option<Category>,
    /// File to write: a listing, or an image if it has an image extension
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    safety: SafetyArgs,
}

#[derive(clap::Args)]
pub(super) struct SafetyArgs {
    /// Shrink without proof that computed addresses and machine code do not access the program's own memory
    #[arg(long = "assume-safe-addresses")]
    assumes_safe_addresses: bool,
}

impl SafetyArgs {
    pub fn address_policy(&self) -> AddressPolicy {
        if self.assumes_safe_addresses { AddressPolicy::AssumeSafe } else { AddressPolicy::RequireProof }
    }
}

impl ShrinkCommand {
    pub fn run(self) -> Result<u8> {
        let format = Format::from_path(&self.output);
        // Long names are errors that shrinking repairs, so they are not shown.
        let program = crate::host::open_program(
            &self.input.path,
            &self.input.to_program_options(format.map(|format| format.family())),
        )?;
        let guard = self.input.create_write_guard(&program);
        guard.check_outputs([&self.output])?;
        program.require_source()?;
        program.ensure_built()?;
        let category = self.category.or(program.read_settings().category);
        let shrunk = shrink::shrink_with_policy(
            &program,
            category,
            &self.input.load_boot_options()?,
            self.safety.address_policy(),
            &Default::default(),
        )?;
        let bytes = match format {
            Some(format) => program.with_text(shrunk.text.clone()).encode_image(format)?,
            None => shrunk.text.clone().into_bytes(),
        };
        guard.write_file(&self.output, &bytes)?;
        output::print_lines(shrunk.format_report())?;
        Ok(if shrunk.size.fits { EXIT_SUCCESS } else { EXIT_FAILURE })
    }
}
