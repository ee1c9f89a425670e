//! Schedules the key presses of `press` and `type` on the timeline, so that a stop during a press does not lose it.

use super::feed::is_player_read;
use super::history::History;
use crate::basic::interpreter::{InputSource, StatementLocation};
use crate::machine::{Cycle, InputState};

/// Long enough for either ROM's keyboard scan, and too short for auto-repeat.
pub(super) const TAP_FRAMES: u64 = 5;
/// The Spectrum accepts the same key again only five frames after its release.
pub(super) const GAP_FRAMES: u64 = 6;
/// A key goes down this long before the program reads it, so that the ROM's scan has seen it.
const LEAD_FRAMES: u64 = 2;
/// How long a tap waits for the program to read the keyboard.
const KEY_POLL_TIMEOUT_SECONDS: u64 = 30;

/// The point at which BASIC next reads the keyboard or waits for a key.
#[derive(Clone, Copy)]
struct KeyPoll {
    frame: u64,
    source: InputSource,
    location: Option<StatementLocation>,
}

/// Schedules `keys` one after another, each held for `frame_count` frames or, without it, tapped when the program next
/// reads the keyboard. Returns the cycle of the last release.
pub fn schedule_key_presses(history: &mut History, keys: &[InputState], frame_count: Option<u64>) -> Cycle {
    history.truncate();
    let mut lookahead = history.clone();
    // The rest of an interrupted press comes first.
    let mut end = history.timeline.inputs.last().map_or(0, |&(cycle, _)| cycle).max(history.cycle());
    for &key in keys {
        lookahead.run_to(end);
        let held = lookahead.input() & !key;
        if let Some(release) = find_last_release(&lookahead) {
            lookahead.run_to(lookahead.frame_to_cycle(lookahead.cycle_to_frame(release) + GAP_FRAMES));
        }
        let poll = if frame_count.is_none() { find_next_key_poll(&lookahead) } else { None };
        let (first_frame, length) = match poll {
            // One scan is enough for the line editor, and a longer ENTER would reach an INKEY$ that follows the INPUT.
            Some(KeyPoll { frame, source: InputSource::Typed, .. }) => (frame + 1, 1),
            Some(poll) => (choose_tap_frame(&lookahead, key, poll), TAP_FRAMES),
            None => (0, frame_count.unwrap_or(TAP_FRAMES)),
        };
        lookahead.run_to(lookahead.frame_to_cycle(first_frame));
        lookahead.set_input(held | key);
        end = lookahead.cycle_after_frames(length).max(lookahead.cycle());
        lookahead.timeline.inputs.push((end, held));
        lookahead.timeline.key_presses.push((key, lookahead.cycle()..end));
    }
    history.timeline.inputs = lookahead.timeline.inputs;
    history.timeline.key_presses = lookahead.timeline.key_presses;
    history.cursor.apply_due_inputs(&history.timeline);
    end
}

fn find_last_release(history: &History) -> Option<Cycle> {
    let mut changes = history.timeline.inputs.array_windows().rev();
    changes.find_map(|&[(_, before), (cycle, after)]| (!after.contains(before)).then_some(cycle))
}

/// Chooses the frame just before `poll`, unless the program discards the key there, as CLS and `POKE 198,0` do.
fn choose_tap_frame(history: &History, key: InputState, poll: KeyPoll) -> u64 {
    let (early_frame, late_frame) = (poll.frame.saturating_sub(LEAD_FRAMES), poll.frame + 1);
    let is_read = |first_frame: u64| {
        let mut trial = history.clone();
        trial.run_to(history.frame_to_cycle(first_frame));
        trial.take_input_reads();
        trial.set_input(history.input() | key);
        trial.run_to(trial.cycle_after_frames(TAP_FRAMES));
        trial.set_input(history.input() & !key);
        trial.run_to(history.frame_to_cycle(late_frame + TAP_FRAMES));
        trial.take_input_reads().into_iter().any(|read| {
            read.source == poll.source
                && if read.source == InputSource::Pause { read.location == poll.location } else { read.value != 0 }
        })
    };
    if !is_read(early_frame) && is_read(late_frame) { late_frame } else { early_frame }
}

/// Returns the next keyboard read, or `None` if there is none within `KEY_POLL_TIMEOUT_SECONDS`.
fn find_next_key_poll(history: &History) -> Option<KeyPoll> {
    if !history.program.debug_info().has_statements() {
        return None;
    }
    let mut traced = history.cursor.traced.fork();
    traced.trap_effects();
    let deadline = history.cycle_after_frames(history.model().seconds_to_frames(KEY_POLL_TIMEOUT_SECONDS));
    loop {
        traced.run_to_event(deadline)?;
        // A PAUSE with a time limit does not wait for a key, although a key would end it.
        if let Some(source) = traced.find_pending_read()
            && is_player_read(&traced, source)
        {
            return Some(KeyPoll {
                frame: history.cycle_to_frame(traced.cycle()),
                source,
                location: traced.state.location(),
            });
        }
    }
}
