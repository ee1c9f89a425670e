//! The screens and maps of a program, and the background work of reading, writing and measuring one.

use anyhow::{Context, Result};

use crate::common::{Edit, MAIN_FILE, Span, apply_edits, offset_to_line_column};
use crate::design::Alternative;
use crate::graphics::Canvas;
use crate::graphics::map::{self, MapSource, TileSet};
use crate::graphics::screen::{self, Screen, ScreenEnvironment, ScreenSource};
use crate::machine::FrameBuffer;
use crate::project::{BootOptions, Program};

#[derive(Clone, PartialEq)]
pub enum DesignSource {
    Screen(ScreenSource),
    Map(MapSource),
}

/// A design while it is open.
#[derive(Clone)]
pub enum Design {
    Screen { screen: Screen, environment: ScreenEnvironment },
    Map { symbols: Canvas, tiles: TileSet },
}

/// The edits that write a design, and the title of the encoding that they use.
pub(super) struct DesignEdits {
    pub edits: Vec<Edit>,
    pub title: Option<&'static str>,
}

pub(super) fn find_sources(program: &Program) -> Vec<DesignSource> {
    let screens = screen::find_screens(program).into_iter().map(DesignSource::Screen);
    screens.chain(map::find_maps(program).into_iter().map(DesignSource::Map)).collect()
}

impl DesignSource {
    pub fn span(&self) -> Span {
        match self {
            DesignSource::Screen(source) => source.region.span.clone(),
            DesignSource::Map(source) => source.span.clone(),
        }
    }

    /// Whether this is a screen that is not in the text yet.
    pub fn is_new(&self) -> bool {
        self.span().is_empty()
    }

    /// The name of a screen that has its own comments.
    pub(super) fn find_name(&self) -> Option<&str> {
        if let DesignSource::Screen(source) = self
            && source.is_marked
        {
            Some(&source.region.name)
        } else {
            None
        }
    }

    pub fn format_title(&self, program: &Program) -> String {
        // The margin of a plain listing shows no row numbers.
        let format_position = || match program.find_line_at(MAIN_FILE, self.span().start) {
            Some(line) => format!("{} {line}", program.line_noun()),
            None => format!("row {}", offset_to_line_column(program.text(), self.span().start).0),
        };
        match self {
            DesignSource::Screen(source) if source.is_marked || self.is_new() => {
                format!("Screen {}", source.region.name)
            }
            DesignSource::Screen(_) => format!("PRINTs in {}", format_position()),
            DesignSource::Map(source) => {
                format!("Map {}×{} in {}", source.symbols.width, source.symbols.height, format_position())
            }
        }
    }

    /// `live_frame` is what the running game shows, which may be a level that an unattended run does not reach.
    pub(super) fn read(
        &self,
        program: &Program,
        options: &BootOptions,
        live_frame: Option<FrameBuffer>,
    ) -> Result<Design> {
        Ok(match self {
            DesignSource::Screen(source) => {
                let environment = screen::probe_environment(program, source.region.span.start, options)?;
                let screen = match self.is_new() {
                    true => Screen::new(&environment),
                    false => screen::read_screen(program, source, &environment, options)?,
                };
                Design::Screen { screen, environment }
            }
            DesignSource::Map(source) => {
                let frames: Vec<FrameBuffer> =
                    live_frame.into_iter().chain(map::sample_frames(program, options)).collect();
                let mut maps = map::find_maps(program);
                maps.retain(|other| other.is_text() == source.is_text());
                Design::Map { symbols: source.symbols.clone(), tiles: map::learn_tiles(&maps, &frames) }
            }
        })
    }

    /// Uses the encoding called `preferred_title` if that applies, and otherwise the shortest that does.
    pub(super) fn write(
        &self,
        program: &Program,
        design: &Design,
        preferred_title: Option<&str>,
    ) -> Result<DesignEdits> {
        match (self, design) {
            (DesignSource::Screen(source), Design::Screen { screen, environment }) => {
                let (site, mut encodings) =
                    (source.create_site(program), source.encode(program, screen, environment.mode)?);
                encodings.sort_by_key(|encoding| Some(encoding.title) != preferred_title);
                let mut results = encodings.iter().map(|encoding| {
                    site.compute_edits(encoding).map(|edits| DesignEdits { edits, title: Some(encoding.title) })
                });
                let first = results.next().context("the screen has no encoding")?;
                Ok(first.or_else(|error| results.find_map(Result::ok).ok_or(error))?)
            }
            (DesignSource::Map(source), Design::Map { symbols, .. })
                if (symbols.width, symbols.height) == (source.symbols.width, source.symbols.height) =>
            {
                Ok(DesignEdits { edits: source.compute_edits(program, symbols), title: None })
            }
            _ => anyhow::bail!("the design's rows have changed in the source"),
        }
    }

    /// Returns the alternatives of a screen, and the title of the one that the source holds.
    pub(super) fn measure(
        &self,
        program: &Program,
        design: &Design,
        options: &BootOptions,
    ) -> Result<(Vec<Alternative>, Option<&'static str>)> {
        let (DesignSource::Screen(source), Design::Screen { screen, environment }) = (self, design) else {
            return Ok((Vec::new(), None));
        };
        let site = source.create_site(program);
        let alternatives = site.measure_encodings(source.encode(program, screen, environment.mode)?, options);
        let is_written = |alternative: &&Alternative| {
            site.compute_edits(&alternative.encoding)
                .is_ok_and(|edits| apply_edits(program.text(), &edits) == program.text())
        };
        let title = alternatives.iter().find(is_written).map(|alternative| alternative.encoding.title);
        Ok((alternatives, title))
    }
}
