//! Generates the encodings of a screen.

use super::loops::{Sweep, find_sweeps, split_off_interior, write_with_repeats};
use super::print_writer::{PrintFormatter, PrintWriter, extract_codes, find_final_pen};
use super::stream::create_stream;
use super::{
    CellColours, DisplayMode, GlyphLoader, PrintPen, PrintToken, Screen, ScreenCell, ScreenCells, ScreenError,
    run_length, tables,
};
use crate::design::{CodeContext, Encoding, format_standalone};
use crate::graphics::Canvas;

/// These bound the time of the search for loops.
const MAX_SWEEP_COUNT: usize = 6;
const SWEEP_CANDIDATE_COUNT: usize = 3;

/// The program that a screen is encoded for.
pub struct EncodingTarget {
    pub context: CodeContext,
    /// The mode in which the screen's code starts.
    pub inherited: DisplayMode,
    /// The screen is the whole program, so it may redefine glyphs and leave any pen.
    pub is_standalone: bool,
}

/// Returns the encodings of `screen`, the shortest first.
pub fn encode_screen(screen: &Screen, target: &EncodingTarget) -> Result<Vec<Encoding>, ScreenError> {
    if target.context.is_assembly {
        return tables::encode_tables(screen);
    }
    let (adapter, formatter) = (screen.adapter(), PrintFormatter::new(&target.context));
    let (setup_statements, setup_tokens) = adapter.create_setup(screen, target.inherited);
    let loader = adapter.create_glyph_loader(screen, screen.remove_blanks(), target)?;
    let encoder = ScreenEncoder { screen, target, formatter: &formatter, setup_statements, setup_tokens, loader };
    let layers = std::slice::from_ref(&encoder.loader.cells);
    let mut encodings = Vec::new();
    if adapter.spec().has_pen_keywords {
        encodings.extend(
            encoder
                .write(layers, &[], None, true)
                .map(|writer| encoder.finish("PRINT with keywords", writer.statements)),
        );
    }
    if let Some(plain) = encoder.write(layers, &[], None, false) {
        let loops = encoder.search_loops().filter(|loops| loops.length < plain.length);
        encodings.push(encoder.finish("PRINT with control codes", plain.statements));
        encodings.extend(loops.map(|writer| encoder.finish("Loops", writer.statements)));
    }
    encodings.extend(encoder.encode_runs());
    encodings.sort_by_cached_key(|encoding| target.context.estimate_length(encoding));
    Ok(encodings)
}

/// Formats the shortest plain listing that draws `screen` after the machine starts in `inherited`, and waits for a key.
pub fn format_screen_listing(screen: &Screen, inherited: DisplayMode) -> Result<String, ScreenError> {
    let target = EncodingTarget { context: CodeContext::standalone(screen.model), inherited, is_standalone: true };
    let mut encoding = encode_screen(screen, &target)?.into_iter().next().unwrap_or_default();
    encoding.statements.push(screen.adapter().spec().key_wait.to_owned());
    Ok(format_standalone(&encoding, &target.context))
}

struct ScreenEncoder<'a> {
    screen: &'a Screen,
    target: &'a EncodingTarget,
    formatter: &'a PrintFormatter<'a>,
    setup_statements: Vec<String>,
    setup_tokens: Vec<PrintToken>,
    loader: GlyphLoader,
}

impl<'a> ScreenEncoder<'a> {
    fn finish(&self, title: &'static str, prints: Vec<String>) -> Encoding {
        let GlyphLoader { prologue, epilogue, data, .. } = &self.loader;
        let statements = [&self.setup_statements[..], prologue, &prints, epilogue].concat();
        Encoding { title, statements, data: data.clone(), tables: Vec::new() }
    }

    fn create_pen(&self, colours: CellColours) -> PrintPen {
        let paper = if self.screen.adapter().spec().has_cell_paper { colours.paper } else { 0 };
        PrintPen { colours: CellColours { paper, ..colours }, is_reversed: false }
    }

    fn create_writer(&self, uses_keywords: bool) -> PrintWriter<'a> {
        let is_persistent = self.screen.adapter().spec().has_persistent_pen;
        let mode = if is_persistent { self.target.inherited } else { self.screen.mode };
        PrintWriter::new(self.formatter, self.create_pen(mode.colours), uses_keywords)
    }

    /// Prints `layers` in order, and then each sweep with its cells. With a `loop_name`, repeats become loops. Returns
    /// `None` if a sweep cannot be written.
    fn write(
        &self,
        layers: &[ScreenCells],
        sweeps: &[(Sweep, ScreenCells)],
        loop_name: Option<char>,
        uses_keywords: bool,
    ) -> Option<PrintWriter<'a>> {
        let (screen, adapter) = (self.screen, self.screen.adapter());
        let (mut writer, mut cursor) = (self.create_writer(uses_keywords), None);
        let may_reverse = self.target.is_standalone && adapter.spec().has_cell_paper;
        writer.write_tokens(&self.setup_tokens);
        for (rows, prefix) in adapter.spec().print_areas {
            writer.select_area(*prefix, self.create_pen(adapter.find_blank_colours(screen.mode, rows.start)));
            cursor = (screen.clears && prefix.is_none()).then_some((0, 0));
            for (index, layer) in layers.iter().enumerate() {
                let tokens =
                    create_stream(screen, layer, layers[..index].first(), rows.clone(), may_reverse, &mut cursor);
                match loop_name {
                    Some(name) => write_with_repeats(&mut writer, &tokens, name),
                    None => writer.write_tokens(&tokens),
                }
            }
            if prefix.is_some() {
                writer.end_statement(true);
            }
        }
        for (sweep, cells) in sweeps {
            sweep.write(&mut writer, cells, loop_name?).then_some(())?;
            cursor = None;
        }
        if let Some(exit_cursor) = screen.exit_cursor {
            writer.write_tokens(&adapter.create_move(cursor, exit_cursor, None));
        }
        if adapter.spec().has_persistent_pen && !self.target.is_standalone {
            writer.write_pen(self.create_pen(screen.mode.colours));
        }
        writer.end_statement(screen.exit_cursor.is_some());
        Some(writer)
    }

    /// Greedily moves runs into sweeps while that shortens the code, and also tries two layers.
    fn search_loops(&self) -> Option<PrintWriter<'a>> {
        let name = Some(*self.target.context.variable_names.first()?);
        let main_rows = &self.screen.adapter().spec().print_areas.last()?.0;
        let (mut rest, mut sweeps) = (self.loader.cells.clone(), Vec::new());
        let mut best = self.write(std::slice::from_ref(&rest), &[], name, false)?;
        while sweeps.len() < MAX_SWEEP_COUNT {
            let cells = rest.crop((0, 0), rest.width, main_rows.end);
            let try_sweep = |sweep: Sweep| {
                let mut rest = rest.clone();
                for point in sweep.list_points(&cells) {
                    rest.set(point, None);
                }
                let sweeps = [&sweeps[..], &[(sweep, cells.clone())]].concat();
                sweep.write(&mut self.create_writer(false), &cells, name?).then_some(())?;
                Some((self.write(std::slice::from_ref(&rest), &sweeps, name, false)?, rest, sweeps))
            };
            let candidates = find_sweeps(&cells).into_iter().filter_map(try_sweep).take(SWEEP_CANDIDATE_COUNT);
            match candidates.min_by_key(|(writer, ..)| writer.length) {
                Some(candidate) if candidate.0.length < best.length => (best, rest, sweeps) = candidate,
                _ => break,
            }
        }
        let layered = self.write(&split_off_interior(&self.loader.cells), &[], name, false)?;
        Some(if layered.length < best.length { layered } else { best })
    }

    /// Prints every cell up to the last one that is drawn, so that the stream needs no moves.
    fn encode_runs(&self) -> Option<Encoding> {
        let (screen, cells, spec) = (self.screen, &self.loader.cells, self.screen.adapter().spec());
        let (main_rows, last) = (&spec.print_areas.last()?.0, cells.pixels.iter().rposition(Option::is_some)?);
        if !screen.clears
            || screen.exit_cursor.is_some()
            || !self.loader.data.is_empty()
            || last >= main_rows.end * cells.width
        {
            return None;
        }
        let space = ScreenCell { glyph: spec.space_glyph.into(), colours: screen.mode.colours };
        let filled = Canvas::from_fn(cells.width, cells.height, |(x, y)| {
            cells.get((x, y)).or((y * cells.width + x < last).then_some(space))
        });
        let tokens = create_stream(screen, &filled, None, main_rows.clone(), false, &mut Some((0, 0)));
        let codes = extract_codes(&self.create_writer(false).expand_tokens(&tokens))?;
        // The decoder prints one character at a time, which resets a pen that does not persist.
        if !spec.has_persistent_pen && codes.len() != tokens.len() {
            return None;
        }
        let (decoder, data) = run_length::encode_runs(self.formatter, &codes)?;
        let mut prologue = self.create_writer(false);
        prologue.write_tokens(&self.setup_tokens);
        prologue.end_statement(true);
        let mut statements = [prologue.statements, decoder].concat();
        if spec.has_persistent_pen && !self.target.is_standalone {
            let mut epilogue = PrintWriter::new(
                self.formatter,
                find_final_pen(self.create_pen(self.target.inherited.colours), &tokens),
                false,
            );
            epilogue.write_pen(self.create_pen(screen.mode.colours));
            epilogue.end_statement(true);
            statements.extend(epilogue.statements);
        }
        Some(Encoding { data, ..self.finish("Run-length string", statements) })
    }
}
