//! Learns the tile that a game draws for each symbol of its maps, by finding a map in pictures of its screen.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::MapSource;
use crate::debug::TraceEvent;
use crate::graphics::unattended::run_unattended;
use crate::graphics::{Canvas, PixelPosition};
use crate::machine::FrameBuffer;
use crate::project::{BootOptions, Program};

/// The width and height of a tile in cells.
const TILE_SIZES: [(usize, usize); 6] = [(1, 1), (2, 2), (2, 1), (1, 2), (3, 3), (4, 4)];
/// The percentage of a map that a picture must agree with. The player and the enemies cover some of it.
const MIN_AGREEMENT_PERCENT: usize = 75;
const MAX_FRAME_COUNT: usize = 12;
const SAMPLE_INTERVAL_SECONDS: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TileSet {
    /// The palette indices of the pixels for each symbol. All tiles have one size.
    pub tiles: BTreeMap<u8, Canvas>,
}

impl TileSet {
    /// The width and height of a tile in pixels.
    pub fn tile_size(&self) -> (usize, usize) {
        self.tiles.values().next().map_or((8, 8), |tile| (tile.width, tile.height))
    }

    /// Adds the tiles of `other` for the symbols that have none, unless their size differs.
    pub fn add_missing(&mut self, other: TileSet) {
        if self.tiles.is_empty() || self.tile_size() == other.tile_size() {
            for (symbol, tile) in other.tiles {
                self.tiles.entry(symbol).or_insert(tile);
            }
        }
    }

    /// Returns the pixels of `symbols`. A symbol without a tile has colour 0.
    pub fn render_map(&self, symbols: &Canvas) -> Canvas {
        let (width, height) = self.tile_size();
        Canvas::from_fn(width * symbols.width, height * symbols.height, |(x, y)| {
            self.tiles.get(&symbols.get((x / width, y / height))).map_or(0, |tile| tile.get((x % width, y % height)))
        })
    }
}

/// Plays `program` unattended. Returns its screen whenever another statement first waits for the player, at intervals,
/// and at its end.
pub fn sample_frames(program: &Program, options: &BootOptions) -> Vec<FrameBuffer> {
    let (mut frames, mut readers, mut second_count) = (Vec::new(), FxHashSet::default(), 0usize);
    let last = run_unattended(program, options, |traced, event| {
        second_count += usize::from(event.is_none());
        let is_due = match event {
            None => second_count.is_multiple_of(SAMPLE_INTERVAL_SECONDS),
            Some(TraceEvent::Trap) => traced.find_pending_read().is_some() && readers.insert(traced.state.location()),
            Some(_) => false,
        };
        if is_due {
            frames.push(traced.machine.render_frame());
        }
        frames.len() < MAX_FRAME_COUNT
    });
    frames.extend(last.map(|machine| machine.render_frame()));
    frames.dedup();
    frames
}

/// Where a map lies in a frame, and the cell at which the tile of each symbol starts.
struct MapMatch {
    agreement_percent: usize,
    frame_index: usize,
    tile_size: (usize, usize),
    examples: Vec<(u8, PixelPosition)>,
}

/// Returns the tiles from the best match of any of `maps` in `frames`, and other symbols' from lesser matches.
pub fn learn_tiles(maps: &[MapSource], frames: &[FrameBuffer]) -> TileSet {
    let mut matches = Vec::new();
    for (frame_index, frame) in frames.iter().enumerate() {
        for tile_size in TILE_SIZES {
            let tile_ids = identify_tiles(frame, tile_size);
            let found = maps.iter().filter_map(|map| match_map(&map.symbols, &tile_ids, tile_size));
            matches.extend(found.map(|(agreement_percent, examples)| MapMatch {
                agreement_percent,
                frame_index,
                tile_size,
                examples,
            }));
        }
    }
    // A larger tile that agrees as well contains the smaller one.
    matches.sort_by_key(|found| std::cmp::Reverse((found.agreement_percent, found.tile_size.0 * found.tile_size.1)));
    let mut tiles = BTreeMap::new();
    for found in matches.iter().filter(|found| found.tile_size == matches[0].tile_size) {
        for &(symbol, cell) in &found.examples {
            tiles.entry(symbol).or_insert_with(|| crop_tile(&frames[found.frame_index], cell, found.tile_size));
        }
    }
    TileSet { tiles }
}

fn crop_tile(frame: &FrameBuffer, (column, row): PixelPosition, (width, height): (usize, usize)) -> Canvas {
    let (left, top) = (frame.grid.left + 8 * column, frame.grid.top + 8 * row);
    Canvas::from_fn(8 * width, 8 * height, |(x, y)| frame.pixels[(top + y) * frame.width + left + x])
}

/// Numbers the tiles that start at each cell, so that equal pixels get equal numbers.
fn identify_tiles(frame: &FrameBuffer, (width, height): (usize, usize)) -> Canvas<u16> {
    let (column_count, row_count) = (usize::from(frame.grid.columns), usize::from(frame.grid.rows));
    let mut tile_ids = Canvas::from_fn(column_count + 1 - width, row_count + 1 - height, |_| 0);
    let mut known = FxHashMap::default();
    for cell in tile_ids.points() {
        let next_id = known.len() as u16;
        tile_ids.set(cell, *known.entry(crop_tile(frame, cell, (width, height)).pixels).or_insert(next_id));
    }
    tile_ids
}

/// Finds the position at which the most symbols correspond one to one with tiles.
fn match_map(
    symbols: &Canvas,
    tile_ids: &Canvas<u16>,
    (width, height): (usize, usize),
) -> Option<(usize, Vec<(u8, PixelPosition)>)> {
    let fits = |&(left, top): &PixelPosition| {
        left + (symbols.width - 1) * width < tile_ids.width && top + (symbols.height - 1) * height < tile_ids.height
    };
    let match_at = |(left, top): PixelPosition| {
        let mut pairs = FxHashMap::<(u8, u16), (usize, PixelPosition)>::default();
        for (x, y) in symbols.points() {
            let cell = (left + x * width, top + y * height);
            pairs.entry((symbols.get((x, y)), tile_ids.get(cell))).or_insert((0, cell)).0 += 1;
        }
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_unstable_by_key(|&(key, (count, _))| (std::cmp::Reverse(count), key));
        let (mut agreement, mut examples, mut used_ids) = (0, Vec::<(u8, PixelPosition)>::new(), Vec::new());
        for ((symbol, id), (count, cell)) in pairs {
            if !used_ids.contains(&id) && examples.iter().all(|example| example.0 != symbol) {
                agreement += count;
                examples.push((symbol, cell));
                used_ids.push(id);
            }
        }
        let percent = 100 * agreement / symbols.pixels.len();
        (percent >= MIN_AGREEMENT_PERCENT && examples.len() > 1).then_some((percent, examples))
    };
    tile_ids.points().filter(fits).filter_map(match_at).max_by_key(|(percent, _)| *percent)
}
