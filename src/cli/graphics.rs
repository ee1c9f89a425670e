//! `graphics`: prints a program's glyphs and sprites as text or JSON, and exports or imports them as a PNG.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::arguments::ProgramArgs;
use super::{EXIT_SUCCESS, output};
use crate::common::{FileSpan, MAIN_FILE, offset_to_line_column};
use crate::formats::{Format, text};
use crate::graphics::{self, ByteSource, Graphic, GraphicsImport};
use crate::host;
use crate::project::Program;

/// The number of text columns in which graphics are printed side by side.
const PAGE_WIDTH: usize = 80;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tenliner graphics game.bas --export sheet.png
  tenliner graphics game.bas --import sheet.png -o new.bas")]
pub struct GraphicsCommand {
    #[command(flatten)]
    input: ProgramArgs,
    /// Print the bytes of each graphic, and their source locations, as JSON
    #[arg(long)]
    json: bool,
    /// Write all graphics to one PNG file
    #[arg(long, value_name = "PNG")]
    export: Option<PathBuf>,
    /// Read an edited export, a SpritePad .spd or a CharPad .ctm, and update the literals whose pixels differ
    #[arg(long, value_name = "FILE", requires = "output")]
    import: Option<PathBuf>,
    /// File for the updated program: source text, or an image if it has an image extension
    #[arg(short, long, value_name = "OUT", requires = "import")]
    output: Option<PathBuf>,
}

impl GraphicsCommand {
    pub fn run(self) -> Result<u8> {
        let mut program =
            self.input.open_and_build(self.output.as_deref().and_then(Format::from_path).map(Format::family))?;
        let mut guard = self.input.create_write_guard(&program);
        guard.add_inputs(&self.import);
        guard.check_outputs(self.output.iter().chain(&self.export))?;
        let mut outputs = Vec::new();
        let mut graphic_set = graphics::find_graphics(&program, &self.input.load_boot_options()?)?;
        if let (Some(import_path), Some(path)) = (&self.import, &self.output) {
            (program, graphic_set) = self.import_file(&program, &graphic_set, import_path)?;
            outputs.push((path, self.encode_output(&program, path)?));
        }
        if let Some(path) = &self.export {
            outputs.push((path, graphic_set.to_png()?));
        }
        guard.write_files(&outputs)?;
        if self.json {
            let graphics: Vec<_> = graphic_set.items.iter().map(|graphic| graphic_to_json(&program, graphic)).collect();
            output::print_json(&json!({"graphics": graphics}))?;
        } else if graphic_set.items.is_empty() {
            output::print_message("The program defines no UDGs, characters or sprites.");
        } else if self.export.is_none() && self.import.is_none() {
            output::print_lines(format_graphics(&graphic_set.items))?;
        }
        Ok(EXIT_SUCCESS)
    }

    /// Encodes `program` as an image if `path` has an image extension, and otherwise as text in the input's encoding.
    fn encode_output(&self, program: &Program, path: &Path) -> Result<Vec<u8>> {
        Ok(match Format::from_path(path) {
            Some(format) => program.encode_image(format)?,
            None if program.image().is_some() => program.require_source()?.as_bytes().to_vec(),
            None => text::decode(&host::read_file(&self.input.path)?).1.encode(program.text()),
        })
    }

    fn import_file(
        &self,
        program: &Program,
        graphic_set: &graphics::GraphicSet,
        import_path: &Path,
    ) -> Result<(Program, graphics::GraphicSet)> {
        let bytes = host::read_file(import_path)?;
        let GraphicsImport { edits, program: edited_program, graphics: edited_graphics, notes } = graphic_set
            .import_file(program, import_path, &bytes, &self.input.load_boot_options()?)
            .with_context(|| import_path.display().to_string())?;
        if let Some(edit) = edits.iter().find(|edit| edit.file != MAIN_FILE)
            && self.output.as_deref().and_then(Format::from_path).is_none()
        {
            let name = program.format_file_name(edit.file);
            bail!(
                "the import changes {name}, and -o writes only the main source: write an image, or import in the window"
            );
        }
        for note in notes {
            output::print_message(format_args!("note: {note}"));
        }
        output::print_message(format_args!("{} changed.", output::format_quantity(edits.len(), "number")));
        for cost in graphics::compute_line_costs(program, &edited_program) {
            output::print_message(cost);
        }
        Ok((edited_program, edited_graphics))
    }
}

fn graphic_to_json(program: &Program, graphic: &Graphic) -> serde_json::Value {
    let source = |source: &ByteSource| match source.as_ref().map(|literal| literal.span(program)) {
        Ok(span) => {
            let FileSpan { file, span } = span.unwrap_or(FileSpan { file: MAIN_FILE, span: 0..0 });
            let (path, text) = program.source_file(file);
            let (row, column) = offset_to_line_column(text, span.start);
            let mut literal = json!({"row": row, "column": column, "text": text[span]});
            if file != MAIN_FILE {
                literal["file"] = json!(path.to_string_lossy());
            }
            literal
        }
        Err(reason) => json!({"fixed": reason.to_string()}),
    };
    json!({
        "kind": graphic.kind.name(),
        "name": graphic.name,
        "bytes": graphic.bytes,
        "address": graphic.address,
        "multicolour": graphic.multicolour,
        "editable": graphic.find_read_only_reason().is_none(),
        "sources": graphic.sources.iter().map(source).collect::<Vec<_>>(),
    })
}

/// Formats `graphics` as rows of text, followed by the reason for each read-only graphic.
fn format_graphics(graphics: &[Graphic]) -> Vec<String> {
    let mut lines = Vec::new();
    for group in graphics.chunk_by(|first, second| first.kind == second.kind) {
        let kind = group[0].kind;
        let (width, height) = kind.size();
        lines.push(output::format_quantity(group.len(), kind.display_name()));
        for row_graphics in group.chunks(PAGE_WIDTH / (width + 2)) {
            let join_columns = |format_cell: &dyn Fn(&Graphic) -> String| {
                row_graphics
                    .iter()
                    .map(|graphic| format!("{:width$}  ", format_cell(graphic)))
                    .collect::<String>()
                    .trim_end()
                    .to_owned()
            };
            lines.push(join_columns(&|graphic| graphic.name.clone()));
            lines.extend((0..height).map(|y| join_columns(&|graphic| format_pixel_row(graphic, y))));
            lines.push(String::new());
        }
    }
    let has_same_reason = |first: &Graphic, second: &Graphic| {
        first.kind == second.kind && first.find_read_only_reason() == second.find_read_only_reason()
    };
    for group in graphics.chunk_by(has_same_reason) {
        if let Some(reason) = group[0].find_read_only_reason() {
            let range_end = if let [_, .., last] = group { format!(" to {}", last.name) } else { String::new() };
            lines.push(format!("{}{range_end}: a byte cannot be edited, since {reason}", group[0].format_title()));
        }
    }
    lines.pop_if(|last| last.is_empty());
    lines
}

fn format_pixel_row(graphic: &Graphic, y: usize) -> String {
    let pixel_symbols: &[&str] = if graphic.multicolour { &["..", "--", "++", "##"] } else { &[".", "#"] };
    let canvas = graphic.layout().decode(&graphic.bytes);
    (0..canvas.width).map(|x| pixel_symbols[usize::from(canvas.get((x, y)))]).collect()
}
