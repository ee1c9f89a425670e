//! Exports a run as a PNG, a GIF, audio samples, a save state, or its tape or disk.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use super::{DebugError, Debugger, StopReason};
use crate::formats::media::GifEncoder;
use crate::formats::state::{self, SaveState};
use crate::formats::{Format, FormatError, Image};
use crate::machine::{Cycle, Machine};

/// Writes the file of a `save` or `export` command. The error is a complete message.
pub type FileWriter = Arc<dyn Fn(&Path, &[u8]) -> Result<(), String> + Send + Sync>;

/// Encodes the current frame. If the program has ended, the frame includes the ROM's report.
pub fn export_png(debugger: &mut Debugger) -> Result<Vec<u8>, FormatError> {
    let frame = if debugger.history().has_ended() {
        debugger.inspect().run_to_report().render_frame()
    } else {
        debugger.render_frame().clone()
    };
    frame.encode_png()
}

/// Encodes the frames of `range` as an animation.
pub fn export_gif(debugger: &Debugger, range: RangeInclusive<Cycle>) -> Result<Vec<u8>, FormatError> {
    export_scaled_gif(debugger, range, 1)
}

/// As [`export_gif`], with each pixel `scale` times as wide and as high.
pub fn export_scaled_gif(
    debugger: &Debugger,
    range: RangeInclusive<Cycle>,
    scale: usize,
) -> Result<Vec<u8>, FormatError> {
    let history = debugger.history();
    let end = *history.range().end().min(range.end());
    let last_frame = debugger.inspect().run_to_report().render_frame();
    let (width, height) = (last_frame.width * scale, last_frame.height * scale);
    let mut gif = GifEncoder::new(width, height, last_frame.palette, history.model().frames_per_second())?;
    let mut replay = debugger.fork_at(*range.start());
    while replay.history().frame() < history.cycle_to_frame(end) {
        if matches!(replay.play_frame(None, true), StopReason::TimeElapsed) {
            gif.push_frame(&replay.render_frame().scale_pixels(scale))?;
        }
    }
    if end == history.cycle() && (history.has_ended() || history.cycle_to_frame(*range.start()) == history.frame()) {
        gif.push_frame(&last_frame.scale_pixels(scale))?;
    }
    gif.finish()
}

/// Renders the audio from the start of the history to the end of the current frame.
pub fn render_audio(debugger: &Debugger, sample_rate: u32) -> Vec<f32> {
    let mut replay = debugger.fork_at(0);
    replay.set_sample_rate(Some(sample_rate));
    while replay.history().cycle() < debugger.history().cycle() {
        replay.play_frame(None, false);
    }
    replay.take_samples()
}

/// Captures the machine at the cursor, with its program and its screen.
pub fn capture_state(debugger: &mut Debugger) -> Result<SaveState, DebugError> {
    let screenshot = export_png(debugger).map_err(DebugError::invalid)?;
    debugger.history().capture_state(screenshot)
}

/// The extensions that [`export_machine`] accepts for `machine`, the default first.
pub fn list_machine_extensions(machine: &dyn Machine) -> &'static [&'static str] {
    if machine.capture_snapshot().is_some() { &[state::EXTENSION, "z80", "szx", "scr"] } else { &[state::EXTENSION] }
}

/// Encodes the machine at the cursor in the format that the extension of `path` names.
pub fn export_machine(debugger: &mut Debugger, path: &Path) -> Result<Vec<u8>, DebugError> {
    if state::has_state_extension(path) {
        return capture_state(debugger)?.encode().map_err(DebugError::invalid);
    }
    let extensions = list_machine_extensions(debugger.machine());
    let format = Format::from_path(path).filter(|format| extensions.contains(&format.extension()));
    match format.zip(debugger.machine().capture_snapshot()) {
        Some((format, snapshot)) => Image::Snapshot(snapshot).write(format).map_err(DebugError::invalid),
        None => Err(DebugError::Invalid(format!(
            "cannot save the {} as {}: the name must end in .{}",
            debugger.history().model().display_name(),
            path.display(),
            extensions.join(" or .")
        ))),
    }
}

/// Encodes the tape or disk at the cursor in the format that the extension of `path` names.
pub fn export_medium(debugger: &Debugger, path: &Path) -> Result<Vec<u8>, DebugError> {
    let result = debugger.machine().read_medium().encode(path);
    result.map_err(|error| DebugError::Invalid(format!("cannot export {}: {error}", path.display())))
}
