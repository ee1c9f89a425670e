//! The kit for itch.io: one ZIP that is uploaded as an HTML game, and holds the material for the game's page.

use std::sync::Arc;

use super::{EntryError, play_automatically, select_pictures};
use crate::common::TaskProgress;
use crate::debug::{Debugger, export};
use crate::formats::archive::{self, ArchiveMember};
use crate::formats::media;
use crate::machine::FrameBuffer;
use crate::project::{BootOptions, Program};
use crate::web::{PAGE_MEMBER_NAME, WebPage};

const COVER_WIDTH: usize = 630;
const COVER_HEIGHT: usize = 500;
const GIF_SCALE: usize = 2;

/// The pictures come from `played_game`, or else from automatic play.
pub fn build_publishing_kit(
    program: &Program,
    played_game: Option<Debugger>,
    progress: &TaskProgress,
) -> Result<Vec<u8>, EntryError> {
    let page = WebPage::build(&program.clone().with_optimizer(true), None, progress)?;
    let mut game = match played_game {
        Some(game) => game,
        None => {
            let mut game = Debugger::new(Arc::new(page.program().clone()), BootOptions::default())?;
            play_automatically(&mut game);
            game
        }
    };
    let members = [
        (PAGE_MEMBER_NAME, page.format_html()?.into_bytes()),
        ("cover.png", encode_cover(game.render_frame())?),
        ("game.gif", export::export_scaled_gif(&game, select_pictures(&game).gif, GIF_SCALE)?),
        ("description.txt", page.describe_game().format_text().into_bytes()),
    ];
    Ok(archive::write_zip(&members.map(|(name, bytes)| ArchiveMember { name: name.to_owned(), bytes }))?)
}

/// Centres the character grid, as large as it fits, and fills the rest with the border.
fn encode_cover(frame: &FrameBuffer) -> Result<Vec<u8>, EntryError> {
    let [grid_width, grid_height] = [frame.grid.columns, frame.grid.rows].map(|count| f64::from(count) * 8.0);
    let max_scale = (COVER_WIDTH as f64 / grid_width).min(COVER_HEIGHT as f64 / grid_height);
    // A fractional scale leaves some of the border in view.
    let scale = if max_scale >= 2.0 { max_scale.floor() } else { max_scale * 0.94 };
    let to_frame_coordinate = |position: usize, cover_length: usize, grid_centre: f64, frame_length: usize| {
        let offset = (position as f64 + 0.5 - cover_length as f64 / 2.0) / scale;
        ((grid_centre + offset) as usize).min(frame_length - 1)
    };
    let mut pixels = Vec::with_capacity(COVER_WIDTH * COVER_HEIGHT);
    for y in 0..COVER_HEIGHT {
        let row = to_frame_coordinate(y, COVER_HEIGHT, frame.grid.top as f64 + grid_height / 2.0, frame.height);
        for x in 0..COVER_WIDTH {
            let column = to_frame_coordinate(x, COVER_WIDTH, frame.grid.left as f64 + grid_width / 2.0, frame.width);
            pixels.push(frame.pixels[row * frame.width + column]);
        }
    }
    Ok(media::write_png(COVER_WIDTH, COVER_HEIGHT, frame.palette, &pixels)?)
}
