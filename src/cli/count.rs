//! `count`: prints line lengths and the size in bytes, and checks them against the category's limits.

use anyhow::{Error, Result};
use serde_json::json;

use super::arguments::ProgramArgs;
use super::{EXIT_FAILURE, EXIT_SUCCESS, output};
use crate::asm::{Assembly, LabelSize};
use crate::common::{Category, CountingMethod};
use crate::contest::{self, LineSize};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tenliner count game.bas --category pur-80")]
pub struct CountCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// Contest category: pur-80, pur-120, extreme-256, schau, plus, wild, or a number of bytes
    #[arg(long)]
    category: Option<Category>,
    /// Counting method: tokens or letters for the Spectrum, abbreviated for the C64, or listed
    #[arg(long)]
    method: Option<CountingMethod>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl CountCommand {
    pub fn run(self) -> Result<u8> {
        let program = self.input.open_and_build(None)?.with_category(self.category);
        let settings = program.read_settings();
        let category = self.category.or(settings.category);
        let budget = category.and_then(Category::byte_limit);
        let (method, bytes, lines, fits) = match program.built_listing() {
            Some(listing) => {
                let count =
                    contest::measure_listing(listing, category, self.method.or(settings.method)).map_err(Error::msg)?;
                (count.method.name(), count.byte_count, count.lines, count.fits)
            }
            None => {
                program.require_source()?;
                let bytes = program.measure_code()?;
                let fits = category.is_none_or(|category| contest::check_machine_code_size(bytes, category).is_none());
                ("bytes", bytes, Vec::new(), fits)
            }
        };
        let limit = category.and_then(Category::max_line_length);
        let label_sizes = program.assembly().map(Assembly::compute_label_sizes);
        if self.json {
            let lines: Vec<_> =
                lines.iter().map(|line| json!({"number": line.number, "length": line.length})).collect();
            let category = category.map(|category| category.to_string());
            let mut report = json!({
                "method": method, "category": category, "limit": limit.or(budget), "fits": fits, "bytes": bytes,
                "lines": lines,
            });
            if let Some(sizes) = label_sizes {
                let to_json =
                    |size: LabelSize| json!({"name": size.name, "address": size.address, "bytes": size.bytes});
                report["labels"] = sizes.into_iter().map(to_json).collect();
            }
            output::print_json(&report)?;
        } else {
            let mut summary = format!("{bytes} bytes{}", if settings.is_packed { ", packed" } else { "" });
            if !lines.is_empty() {
                let line_count = output::format_quantity(lines.len(), "line");
                summary = format!("{line_count}, {summary}, counted by the {method} method");
            }
            if let Some(category) = category {
                summary += &format!(": {} {}", if fits { "fits" } else { "does not fit" }, category.title());
            }
            if let Some(sizes) = label_sizes {
                output::print_lines(
                    ["address  bytes  label".to_owned()].into_iter().chain(sizes.iter().map(format_label_row)),
                )?;
            }
            let heading = (!lines.is_empty()).then(|| " line  length".to_owned());
            let rows = lines.iter().map(|line| format_line_row(line, limit));
            output::print_lines(heading.into_iter().chain(rows).chain([summary]))?;
        }
        for remark in program.structured().filter(|_| !fits).iter().flat_map(|build| &build.compiled.remarks) {
            output::print_message(remark);
        }
        Ok(if fits { EXIT_SUCCESS } else { EXIT_FAILURE })
    }
}

fn format_label_row(size: &LabelSize) -> String {
    let address = size.address.map(|address| format!("${address:04X}")).unwrap_or_default();
    format!("{address:>7}  {:>5}  {}", size.bytes, size.name)
}

fn format_line_row(line: &LineSize, limit: Option<usize>) -> String {
    let margin = limit.map(|limit| {
        format!("  {:>4} {}", limit.abs_diff(line.length), if line.length > limit { "too many" } else { "left" })
    });
    format!("{:>5}  {:>6}{}", line.number, line.length, margin.unwrap_or_default())
}
