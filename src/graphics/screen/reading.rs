//! Reads a screen from a machine, or from a source by running its code on a spare machine.

use super::recognition::GlyphIndex;
use super::{DisplayMode, FONT_LENGTH, GlyphBitmap, Screen, ScreenCell, ScreenError, ScreenSource, tables};
use crate::common::{MAIN_FILE, Model};
use crate::debug::TraceEvent;
use crate::design::{self, CodeContext, DesignError, Encoding};
use crate::graphics::unattended::run_unattended;
use crate::machine::Machine;
use crate::project::{BootOptions, CodeLocation, Program};

/// The state of the display that a screen's code starts in.
#[derive(Clone, Debug, PartialEq)]
pub struct ScreenEnvironment {
    pub model: Model,
    pub mode: DisplayMode,
    pub font: Vec<GlyphBitmap>,
}

impl ScreenEnvironment {
    pub fn read(machine: &dyn Machine) -> ScreenEnvironment {
        let adapter = machine.model().spec().screen;
        ScreenEnvironment { model: machine.model(), mode: adapter.read_mode(machine), font: adapter.read_font(machine) }
    }

    /// Lists the state after power-on, followed by the same with each other font of the ROM.
    pub fn list_defaults(model: Model, options: &BootOptions) -> Result<Vec<ScreenEnvironment>, DesignError> {
        let adapter = model.spec().screen;
        let encoding = Encoding { statements: vec![adapter.spec().key_wait.to_owned()], ..Encoding::default() };
        let mut machine = design::build_standalone(&encoding, &CodeContext::standalone(model))?.boot(options)?;
        let mode = adapter.read_mode(&*machine);
        let read_with_font = |font_index| {
            adapter.write_mode(&mut *machine, DisplayMode { font_index, ..mode });
            ScreenEnvironment::read(&*machine)
        };
        Ok((0..adapter.spec().font_count).map(read_with_font).collect())
    }
}

/// Runs `program` unattended to its first statement at or after the source `offset`. If it does not get there, the
/// state in which it stops stands in, and that after power-on if it cannot run.
pub fn probe_environment(
    program: &Program,
    offset: usize,
    options: &BootOptions,
) -> Result<ScreenEnvironment, DesignError> {
    let program = program.clone().with_optimizer(false);
    let statements = program.basic().iter_statements().filter_map(|(location, _)| {
        let source = program.find_source_span(CodeLocation::Statement(location))?;
        (source.file == MAIN_FILE && source.span.start >= offset && !source.span.is_empty())
            .then_some((source.span.start, location))
    });
    let arrival = statements.min().map(|(_, location)| TraceEvent::Statement(location));
    match run_unattended(&program, options, |_, event| arrival.is_none() || event != arrival.as_ref()) {
        Ok(machine) => Ok(ScreenEnvironment::read(&*machine)),
        Err(_) => Ok(ScreenEnvironment::list_defaults(program.model(), options)?.remove(0)),
    }
}

/// Returns the characters that `machine` displays, in its own font.
pub fn capture_screen(machine: &dyn Machine) -> Screen {
    let mut screen = Screen::new(&ScreenEnvironment::read(machine));
    let mut index = GlyphIndex::new(screen.model, &screen.glyphs);
    for point in screen.cells.points() {
        let cell = match screen.adapter().read_cell(machine, point) {
            (image, Some(glyph)) => ScreenCell { glyph: glyph.into(), colours: image.colours },
            (image, None) => index.recognize(&mut screen, image),
        };
        screen.cells.set(point, Some(cell));
    }
    screen.cells = screen.remove_blanks();
    screen
}

/// Returns the screen that `source` draws when it starts in `environment`.
pub fn read_screen(
    program: &Program,
    source: &ScreenSource,
    environment: &ScreenEnvironment,
    options: &BootOptions,
) -> Result<Screen, ScreenError> {
    if program.assembly().is_some() {
        return tables::decode_tables(&design::read_tables(program, &source.region)?, environment);
    }
    let (adapter, mut mark) = (program.model().spec().screen, None);
    let (machine, _) = design::run_to_end(&source.extract_program(program)?, options, |machine| {
        adapter.write_mode(machine, environment.mode);
        adapter.mark_cells(machine);
        mark = Some(adapter.read_cell(machine, (0, 0)));
    })?;
    let mut screen = capture_screen(&*machine);
    screen.clears = source.clears_screen(program);
    if !screen.clears {
        let space = adapter.spec().space_glyph.into();
        for point in screen.cells.points() {
            let content = adapter.read_cell(&*machine, point);
            let cell = screen.cells.get(point).unwrap_or(ScreenCell { glyph: space, colours: content.0.colours });
            let is_marked = mark.is_some_and(|mark| match content.1 {
                Some(_) => (mark.1, mark.0.colours.ink) == (content.1, content.0.colours.ink),
                None => mark.0 == content.0,
            });
            screen.cells.set(point, (!is_marked).then_some(cell));
        }
    }
    if screen.mode.font_index == environment.mode.font_index {
        screen.glyphs[..FONT_LENGTH].copy_from_slice(&environment.font);
    }
    let cursor = adapter.read_cursor(&*machine);
    let is_printable = adapter.spec().print_areas.last().is_some_and(|(rows, _)| rows.contains(&cursor.1));
    screen.exit_cursor = (source.keeps_cursor() && is_printable).then_some(cursor);
    Ok(screen)
}
