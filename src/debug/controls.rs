//! Finds the keys and joystick lines that a game responds to. It plays the game, and at a few points tries every input
//! from the same state.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash};

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::playtest::list_candidate_inputs;
use super::polled_keys::list_polled_keys;
use super::polled_lines::list_polled_lines;
use super::trace::{TraceEvent, TracedMachine};
use crate::basic::VariableAccess;
use crate::basic::interpreter::{InputSource, IoEffect};
use crate::common::TaskProgress;
use crate::machine::{Cycle, InputState, Joystick, Machine, PolledValue};
use crate::project::Program;

/// The number of states from which the inputs are tried.
const ROUND_COUNT: u64 = 4;
/// How long BASIC may run before it reads the player's input.
const POLL_TIMEOUT_SECONDS: u64 = 90;
const TAPE_TIMEOUT_SECONDS: u64 = 600;
/// A trial starts this long before a read, so that the ROM's scan has seen the key.
const LEAD_FRAMES: usize = 3;
const TRIAL_FRAMES: u64 = 16;
/// A trial ends once one statement has waited this long for another input.
const WAIT_TIMEOUT_FRAMES: u64 = 6;
/// A trial of a BASIC program compares at least this many statements, unless `MAX_TRIAL_FRAMES` pass first.
const MIN_STATEMENT_COUNT: u64 = 16;
const MAX_TRIAL_FRAMES: u64 = 60;
/// More keys than this with one outcome are the answer to "press any key".
const MAX_SYNONYM_COUNT: usize = 4;
/// More distinctive keys than this in one round mean that the game reads text, or that the outcomes are noise.
const MAX_KEY_COUNT: usize = 20;
/// The inputs that commonly dismiss a title screen.
const START_INPUT_NAMES: [&str; 4] = ["space", "joy-fire", "enter", "1"];

#[derive(Clone, Debug, Default)]
pub struct GameControls {
    /// Each is a key, a chord or a joystick line.
    pub inputs: Vec<InputState>,
    /// Whether the game needs the whole keyboard.
    pub reads_text: bool,
    /// The first address that the game called and at which only the original ROMs have a routine.
    pub missing_routine_address: Option<u16>,
}

/// What a game did while one input was held.
#[derive(Default)]
struct TrialOutcome {
    hash: u64,
    statement_count: u64,
    /// Whether the game read a port directly, and so can tell a joystick from the keys that it disturbs.
    reads_ports: bool,
    /// The distinct values that BASIC read from ports.
    port_values: Vec<IoEffect>,
    /// Whether BASIC read a key that the ROM had decoded.
    reads_decoded_keys: bool,
    missing_routine_address: Option<u16>,
}

impl TrialOutcome {
    fn add_to_hash(&mut self, value: impl Hash) {
        self.hash = FxBuildHasher.hash_one((self.hash, value));
    }
}

impl GameControls {
    /// `machine` has booted `program`. The result is incomplete if `progress` is cancelled.
    pub fn detect(program: &Program, machine: Box<dyn Machine>, progress: &TaskProgress) -> GameControls {
        // An INPUT without a variable only prints.
        let reads_text = program.basic().iter_statements().any(|(_, statement)| {
            let is_target = |(_, access): &(_, VariableAccess)| *access == VariableAccess::Write;
            statement.keyword == "INPUT" && statement.list_operands().iter().any(is_target)
        });
        let inputs = [list_polled_keys(program), list_polled_lines(program, &*machine)].concat();
        let mut controls = GameControls { inputs, reads_text, ..GameControls::default() };
        let mut traced = TracedMachine::new(machine);
        traced.trap_effects();
        let mut follows_basic = program.debug_info().has_statements();
        let mut tries_keys = true;
        for round in 0..ROUND_COUNT {
            progress.report(round, ROUND_COUNT);
            follows_basic = follows_basic && run_to_poll(&mut traced);
            for _ in 0..TAPE_TIMEOUT_SECONDS {
                if traced.machine.is_loading_tape() && !progress.is_cancelled() {
                    run_frames(&mut traced, program.model().seconds_to_frames(1));
                }
            }
            if !follows_basic {
                run_frames(&mut traced, program.model().seconds_to_frames(1 + round % 2));
            }
            controls.missing_routine_address =
                controls.missing_routine_address.or(traced.machine.find_missing_routine());
            let has_ended = traced.state.termination.is_some() && !program.has_interrupt_handler(&*traced.machine);
            if has_ended || progress.is_cancelled() {
                break;
            }
            let previous_count = controls.inputs.len();
            controls.try_inputs(&traced, follows_basic, tries_keys);
            // The first round often sees only a title screen. The joystick has few lines, so it is tried in every round.
            tries_keys &= round == 0 || controls.inputs.len() > previous_count || previous_count < 2;
            controls.advance_game(&mut traced, round);
        }
        controls.remove_second_joystick();
        controls
    }

    /// A game needs buttons for one port, and the second is the usual. The first also disturbs the keyboard scan, which
    /// can change any game's timing.
    fn remove_second_joystick(&mut self) {
        let is_line_of =
            |joystick: Joystick, input| (0..Joystick::LINES.len()).any(|line| joystick.line(line) == input);
        if self.inputs.iter().any(|&input| is_line_of(Joystick::Port2, input)) {
            self.inputs.retain(|&input| !is_line_of(Joystick::Port1, input));
        }
    }

    fn try_inputs(&mut self, start: &TracedMachine, follows_basic: bool, tries_keys: bool) {
        let statement_limit = follows_basic.then(|| {
            let statement_count = run_trial(start, InputState::NONE, Some(u64::MAX), TRIAL_FRAMES).statement_count;
            statement_count.max(MIN_STATEMENT_COUNT)
        });
        let frame_limit = if follows_basic { MAX_TRIAL_FRAMES } else { TRIAL_FRAMES };
        let try_input = |input: InputState| run_trial(start, input, statement_limit, frame_limit);
        let idle = try_input(InputState::NONE);
        let mut candidates = list_candidate_inputs(start.machine.model().spec().input);
        // One trial can rule out the whole keyboard. It has no chords, since shift and space are BREAK.
        let single_keys = candidates.iter().filter(|input| input.matrix().is_power_of_two());
        let all_keys = single_keys.fold(InputState::NONE, |all, &key| all | key);
        if !tries_keys
            || follows_basic
                && idle.reads_ports
                && !idle.reads_decoded_keys
                && try_input(all_keys).port_values == idle.port_values
        {
            candidates.retain(|input| input.matrix() == 0);
        }
        let mut outcomes: Vec<(InputState, TrialOutcome)> =
            candidates.into_par_iter().map(|input| (input, try_input(input))).collect();
        let missing_routine_address = outcomes.iter().find_map(|(_, outcome)| outcome.missing_routine_address);
        self.missing_routine_address = self.missing_routine_address.or(missing_routine_address);
        outcomes.retain(|(input, outcome)| outcome.hash != idle.hash && (outcome.reads_ports || input.matrix() != 0));
        // Some keys share their wires with a joystick, and have an effect only for that reason.
        let read_ports = |input: InputState| read_input_addresses(&*start.machine, input);
        let effective_lines = outcomes.iter().filter(|(input, _)| input.matrix() == 0);
        let mut line_values: Vec<Vec<u8>> = effective_lines.map(|&(line, _)| read_ports(line)).collect();
        line_values.retain(|values| *values != read_ports(InputState::NONE));
        outcomes.retain(|&(input, _)| input.matrix() == 0 || !line_values.contains(&read_ports(input)));

        let mut groups: Vec<(u64, Vec<InputState>)> = Vec::new();
        for (input, outcome) in outcomes {
            match groups.iter_mut().find(|(hash, _)| *hash == outcome.hash) {
                Some((_, inputs)) => inputs.push(input),
                None => groups.push((outcome.hash, vec![input])),
            }
        }
        let mut found = Vec::new();
        for (_, inputs) in groups {
            let (keys, lines): (Vec<_>, Vec<_>) = inputs.into_iter().partition(|input| input.matrix() != 0);
            if keys.len() <= MAX_SYNONYM_COUNT {
                found.extend(if lines.is_empty() { remove_redundant_chords(keys) } else { lines });
            }
        }
        if found.iter().filter(|input| input.matrix() != 0).count() > MAX_KEY_COUNT {
            self.reads_text |= follows_basic;
            found.retain(|input| input.matrix() == 0);
        }
        for input in found {
            if !self.inputs.contains(&input) {
                self.inputs.push(input);
            }
        }
    }

    /// Presses inputs that are likely to lead to another part of the game.
    fn advance_game(&self, traced: &mut TracedMachine, round: u64) {
        let keyboard = traced.machine.keyboard();
        let start_inputs = START_INPUT_NAMES.into_iter().filter_map(|name| keyboard.parse_input(name));
        let known_input = fastrand::Rng::with_seed(round).choice(self.inputs.iter().copied());
        let fire = Joystick::ALL.map(|joystick| joystick.line(Joystick::FIRE_LINE));
        let known_fire = self.inputs.iter().copied().filter(|input| fire.contains(input));
        for input in start_inputs.chain(known_fire).chain(known_input) {
            for held_input in [input, InputState::NONE] {
                traced.machine.set_input(held_input);
                run_frames(traced, TRIAL_FRAMES);
            }
        }
    }
}

/// Removes each chord that includes another of `keys`, since the game then ignores its shift key.
fn remove_redundant_chords(keys: Vec<InputState>) -> Vec<InputState> {
    keys.iter().copied().filter(|&key| !keys.iter().any(|&other| other != key && key.contains(other))).collect()
}

/// Returns what the registers and system variables of the player's input hold as soon as `input` is pressed.
fn read_input_addresses(machine: &dyn Machine, input: InputState) -> Vec<u8> {
    let mut machine = machine.clone_box();
    machine.set_input(input);
    let addresses = machine.model().spec().input.player_input_addresses.iter().cloned().flatten();
    addresses.map(|address| machine.peek(address)).collect()
}

fn compute_deadline(traced: &TracedMachine, frame_count: u64) -> Cycle {
    let frame_length = traced.machine.model().cycles_per_frame();
    (traced.cycle() / frame_length + frame_count) * frame_length
}

fn run_frames(traced: &mut TracedMachine, frame_count: u64) {
    let deadline = compute_deadline(traced, frame_count);
    // The effects are not needed here, and a statement that waits for a key would trap every few cycles.
    let mut untrapped = traced.fork();
    while untrapped.run_to_event(deadline).is_some() {}
    (traced.machine, traced.state) = (untrapped.machine, untrapped.state);
}

/// Stops `LEAD_FRAMES` before BASIC next reads the player's input. Returns false if it reads none.
fn run_to_poll(traced: &mut TracedMachine) -> bool {
    let model = traced.machine.model();
    let mut recent_states = VecDeque::new();
    for _ in 0..model.seconds_to_frames(POLL_TIMEOUT_SECONDS) {
        if recent_states.len() > LEAD_FRAMES {
            recent_states.pop_front();
        }
        recent_states.push_back((traced.machine.clone(), traced.state.clone()));
        let deadline = compute_deadline(traced, 1);
        while traced.run_to_event(deadline).is_some() {
            if traced.state.termination.is_some() {
                return false;
            } else if traced.find_pending_read().is_some_and(|source| source.is_player_input(model)) {
                (traced.machine, traced.state) = recent_states.swap_remove_front(0).expect("a state was pushed above");
                return true;
            }
        }
    }
    false
}

/// Whether the statement that is reading an input started more than a frame ago.
fn is_waiting(traced: &TracedMachine) -> bool {
    let frame_length = traced.machine.model().cycles_per_frame();
    traced.state.last_statement.is_some_and(|start| start.cycle + frame_length < traced.cycle())
}

/// Holds `input` from `start`. With a `statement_limit`, the outcome is that many statements with their output, and
/// otherwise the final picture. BASIC is not compared by its picture, because any pressed key slows the ROM's scan.
fn run_trial(start: &TracedMachine, input: InputState, statement_limit: Option<u64>, frame_limit: u64) -> TrialOutcome {
    let (mut traced, model) = (start.clone(), start.machine.model());
    let mut outcome = TrialOutcome { reads_ports: statement_limit.is_none(), ..TrialOutcome::default() };
    let trial_end = compute_deadline(start, frame_limit);
    let (mut deadline, mut timed_read_count) = (trial_end, 0_u32);
    traced.machine.set_input(input);
    while statement_limit.is_none_or(|limit| outcome.statement_count < limit)
        && let Some(event) = traced.run_to_event(deadline)
    {
        if let TraceEvent::Statement(location) = event {
            outcome.statement_count += 1;
            outcome.add_to_hash(location);
            deadline = trial_end;
        } else if let Some(IoEffect::Output(output)) = traced.read_effect() {
            outcome.add_to_hash(output);
        } else if let Some(source) = traced.find_pending_read() {
            let value_kind = match source {
                InputSource::Memory(address) => Some((model.spec().input.classify_address)(address)),
                _ => None,
            };
            if source.is_player_input(model) {
                let is_port = matches!(source, InputSource::Port(_))
                    || matches!(value_kind, Some(PolledValue::ActiveLowLines { .. }));
                outcome.reads_ports |= is_port;
                outcome.reads_decoded_keys |= !is_port;
                let port_value = traced.read_effect().filter(|value| is_port && !outcome.port_values.contains(value));
                outcome.port_values.extend(port_value);
                if statement_limit.is_some() && is_waiting(&traced) {
                    deadline = deadline.min(compute_deadline(&traced, WAIT_TIMEOUT_FRAMES));
                }
            } else if value_kind != Some(PolledValue::Collisions) {
                // Clocks and seeds must not differ between trials.
                timed_read_count += 1;
                traced.interpreter.inject_input(&mut *traced.machine, timed_read_count % 256);
            }
        }
    }
    if statement_limit.is_none() {
        outcome.hash = FxBuildHasher.hash_one(traced.machine.render_frame().pixels);
    }
    TrialOutcome { missing_routine_address: traced.machine.find_missing_routine(), ..outcome }
}
