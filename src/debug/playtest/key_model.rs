//! Learns which keys a game responds to, by trying each one from the same state.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::harness::FuzzHarness;
use crate::debug::history::Keyframe;
use crate::debug::input_dictionary::InputDictionary;
use crate::machine::{InputSpec, InputState, Joystick, KeyboardLayout};

/// A trial holds its key for `HOLD_FRAMES`, and observes the game for `TRIAL_FRAMES`.
const HOLD_FRAMES: u64 = 15;
const TRIAL_FRAMES: u64 = 30;
/// These keys stop the program, or do nothing by themselves.
const EXCLUDED_KEYS: [&str; 7] = ["stop", "restore", "shift", "right-shift", "symbol", "ctrl", "commodore"];

pub struct KeyModel {
    keyboard: &'static KeyboardLayout,
    candidates: Vec<InputState>,
    /// The keys that the listing names or that have had an effect.
    likely_keys: Vec<InputState>,
    /// The union of the keys that have had an effect.
    pub effective_keys: InputState,
}

impl KeyModel {
    pub fn new(input: &InputSpec, dictionary: &InputDictionary) -> KeyModel {
        let keyboard = input.keyboard;
        let candidates = list_candidate_inputs(input);
        let likely_keys = dictionary.characters.iter().filter_map(|&code| input.find_keys_for_code(code)).collect();
        KeyModel { keyboard, candidates, likely_keys, effective_keys: InputState::NONE }
    }

    /// Marks as likely the keys whose matrix codes are in `codes`, for a program that PEEKs the current key.
    pub fn add_matrix_codes(&mut self, codes: &[i32]) {
        let has_code = |key: &&InputState| {
            codes.iter().any(|&code| (0..64).contains(&code) && **key == InputState::bit(code as u32))
        };
        self.likely_keys.extend(self.candidates.iter().filter(has_code));
    }

    /// Tries every candidate from `state`. A key is effective if its outcome differs from that of most keys. Returns
    /// the number of frames played.
    pub fn learn_keys(&mut self, harness: &mut FuzzHarness, state: &Keyframe, is_basic: bool) -> u64 {
        run_trial(harness, state, InputState::NONE, is_basic);
        harness.hashed_statement_count = (harness.feedback.statement_count * 3 / 4).max(8);
        let idle_outcome = run_trial(harness, state, InputState::NONE, is_basic);
        let mut keys_by_outcome = FxHashMap::<u64, Vec<InputState>>::default();
        for &key in &self.candidates {
            keys_by_outcome.entry(run_trial(harness, state, key, is_basic)).or_default().push(key);
        }
        harness.hashed_statement_count = 0;
        keys_by_outcome.remove(&idle_outcome);
        let small_groups = keys_by_outcome.into_values().filter(|keys| keys.len() <= self.candidates.len() / 6);
        let distinctive_keys: Vec<InputState> = small_groups.flatten().collect();
        // If randomness gives most keys an outcome of their own, the trials show nothing.
        if distinctive_keys.len() <= self.candidates.len() / 2 {
            for &key in &distinctive_keys {
                self.effective_keys |= key;
            }
            // A direction may have had no effect only because a wall is in the way.
            let joysticks =
                Joystick::ALL.into_iter().filter(|&joystick| self.effective_keys.joystick_lines(joystick) != 0);
            self.likely_keys.extend(joysticks.flat_map(list_lines).chain(distinctive_keys));
            self.likely_keys.sort();
            self.likely_keys.dedup();
        }
        TRIAL_FRAMES * (self.candidates.len() as u64 + 1)
    }

    /// Chooses mostly one likely key, and sometimes two, any key or none.
    pub fn choose_input(&self, random: &mut fastrand::Rng) -> InputState {
        let likely_keys = if self.likely_keys.is_empty() { &self.candidates } else { &self.likely_keys };
        let [first, second, any] =
            [likely_keys, likely_keys, &self.candidates].map(|keys| keys[random.usize(..keys.len())]);
        let is_break =
            self.keyboard.parse_input("break").is_some_and(|break_keys| (first | second).contains(break_keys));
        match random.u8(..20) {
            0 | 1 => InputState::NONE,
            2 | 5 => any,
            3 | 4 if !is_break => first | second,
            _ => first,
        }
    }
}

/// Lists the keys, the cursor chords and the joystick lines that a game may respond to, sorted by their bits.
pub fn list_candidate_inputs(input: &InputSpec) -> Vec<InputState> {
    let keyboard = input.keyboard;
    let keys = keyboard.keys().filter(|key| !EXCLUDED_KEYS.contains(&key.name)).map(|key| InputState::bit(key.bit));
    let cursor_keys = ["up", "down", "left", "right"].into_iter().filter_map(|name| keyboard.parse_input(name));
    let mut candidates: Vec<InputState> =
        keys.chain(cursor_keys).chain(input.joysticks.iter().copied().flat_map(list_lines)).collect();
    candidates.sort();
    candidates.dedup();
    candidates
}

fn list_lines(joystick: Joystick) -> impl Iterator<Item = InputState> {
    (0..Joystick::LINES.len()).map(move |line| joystick.line(line))
}

/// Presses `key` in `state`, and returns a hash of the outcome.
fn run_trial(harness: &mut FuzzHarness, state: &Keyframe, key: InputState, is_basic: bool) -> u64 {
    harness.restore(state);
    let first_frame = harness.frame();
    harness.set_input(key);
    let end = harness.run_to_frame(first_frame + HOLD_FRAMES);
    harness.set_input(InputState::NONE);
    let end = end.or_else(|| harness.run_to_frame(first_frame + TRIAL_FRAMES));
    // BASIC is compared by its statements and not by its screen, because any key that is down slows the ROM's scan.
    let pixels = (!is_basic).then(|| harness.machine().render_frame().pixels);
    FxBuildHasher.hash_one((harness.feedback.trace_hash, end.is_some(), pixels))
}
