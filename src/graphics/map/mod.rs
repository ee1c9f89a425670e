//! Levels that a source holds as rows of strings or numbers.

mod search;
mod tiles;

pub use search::find_maps;
pub use tiles::{TileSet, learn_tiles, sample_frames};

use super::{Canvas, notation};
use crate::basic::ByteRange;
use crate::common::{Edit, Span};
use crate::project::Program;

/// Where the symbols of one row are written.
#[derive(Clone, Debug, PartialEq)]
enum RowSite {
    /// The content of a BASIC string, in the tokenised program.
    String(ByteRange),
    /// The content of an assembler's string, which is ASCII without escapes.
    Text(Span),
    Numbers(Vec<Span>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct MapSource {
    /// From the first symbol to the last.
    pub span: Span,
    /// Character codes or numbers.
    pub symbols: Canvas,
    rows: Vec<RowSite>,
}

impl MapSource {
    /// Whether the symbols are characters and not numbers.
    pub fn is_text(&self) -> bool {
        !matches!(self.rows[0], RowSite::Numbers(_))
    }

    /// Returns the edits that change the map in `program` to `symbols`, which must have its size.
    pub fn compute_edits(&self, program: &Program, symbols: &Canvas) -> Vec<Edit> {
        let rows = self.symbols.pixels.chunks(self.symbols.width).zip(symbols.pixels.chunks(symbols.width));
        let mut edits = Vec::new();
        for (site, (old, new)) in self.rows.iter().zip(rows).filter(|(_, (old, new))| old != new) {
            match site {
                RowSite::String(range) => {
                    edits.extend(program.listing().map(|listing| listing.replace_in_string(range, new)))
                }
                RowSite::Text(span) => {
                    edits.push(Edit { span: span.clone(), text: new.iter().copied().map(char::from).collect() })
                }
                RowSite::Numbers(spans) => {
                    for (span, (_, &value)) in
                        spans.iter().zip(old.iter().zip(new)).filter(|(_, (old, new))| old != new)
                    {
                        edits.push(Edit {
                            span: span.clone(),
                            text: notation::format_like(&program.text()[span.clone()], value.into()),
                        });
                    }
                }
            }
        }
        edits
    }
}
