//! Brings a changed program to the current position of a run: by replaying the run, or by a hot reload.

use std::collections::VecDeque;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::history::{EarlierRun, EffectRecord, History, HistoryStart};
use super::trace::TracedMachine;
use super::{DebugError, Debugger, StopReason, editing};
use crate::basic::interpreter::{InputSource, IoEffect, StatementLocation};
use crate::basic::{Listing, StatementKind, Token, TokenKind};
use crate::machine::{Cycle, InputState};
use crate::project::Program;

/// The replay may take this many times as long as the original run, plus `REPLAY_MARGIN_SECONDS`.
const MAX_SLOWDOWN: u64 = 4;
const REPLAY_MARGIN_SECONDS: u64 = 10;
/// The number of consecutive segments that one parallel job replays.
const SEGMENTS_PER_JOB: usize = 8;

/// The first difference between a replay and the original run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    /// The statement of the changed program.
    pub location: Option<StatementLocation>,
    pub message: String,
}

impl Divergence {
    fn at_cursor(history: &History, location: Option<StatementLocation>, difference: &str) -> Divergence {
        let statement = location.map_or(String::new(), |location| {
            format!(", statement {}", history.program.debug_info().to_source_location(location))
        });
        Divergence {
            location,
            message: format!("the replay diverged at frame {}{statement}: {difference}", history.frame()),
        }
    }

    fn at_statement(history: &History, difference: &str) -> Divergence {
        Divergence::at_cursor(history, history.interpreter_state().location(), difference)
    }
}

/// Runs `program` from boot to the position of `original`. BASIC receives the same keys, seeds and times in the same
/// order. Machine code receives the same keys in the same frames.
pub fn replay(original: &Debugger, program: Arc<Program>) -> Result<(Debugger, Option<Divergence>), DebugError> {
    let old = original.history();
    check_same_model(old, &program)?;
    if old.start != HistoryStart::Boot {
        return Err(DebugError::invalid(
            "cannot replay a game that was resumed from a save state: restart it, or use a hot reload",
        ));
    }
    let is_basic = program.debug_info().has_statements() && old.program.debug_info().has_statements();
    let mut replay = Debugger::new(program, old.boot_options().clone())?;
    let divergence = if is_basic { replay_reads(old, &mut replay.history) } else { replay_frames(old, &mut replay) };
    Ok((original.transfer_to(replay.history), divergence))
}

/// Replaces the program and keeps the variables, the screen and the graphics. Execution continues at `location`, and
/// open loops and calls continue at the statements with the same numbers. The new history starts here.
pub fn hot_reload(
    original: &Debugger,
    program: Arc<Program>,
    location: StatementLocation,
) -> Result<Debugger, DebugError> {
    let old = original.history();
    let Some((old_listing, listing)) = old.program.built_listing().zip(program.built_listing()) else {
        return Err(DebugError::invalid("only BASIC has variables to keep"));
    };
    check_same_model(old, &program)?;
    check_same_shape(&old.program, &program)?;
    let list_code =
        |program: &Program| -> Vec<_> { program.iter_linked_units().map(|unit| unit.assembly.prg.clone()).collect() };
    if list_code(&old.program) != list_code(&program) {
        return Err(DebugError::invalid(
            "the machine code has changed, so the variables cannot be kept; replay the game",
        ));
    }
    let Some(statement) = program.basic().find_statement(location) else {
        return Err(DebugError::Invalid(format!("the changed program has no statement {location}")));
    };
    let (_, mut machine) = editing::copy_machine_at_boundary(old)?;
    let relocate = |offset: usize| relocate_offset(old_listing, listing, offset);
    old.interpreter().replace_program(&mut *machine, &listing.program.bytes, &relocate).map_err(DebugError::runtime)?;
    old.interpreter().go_to(&mut *machine, location, statement.range.start).map_err(DebugError::runtime)?;
    // A history starts with no key down, so a key that was left down would never be released.
    machine.set_input(InputState::NONE);

    let mut history = History::new(program.clone(), old.boot_options().clone(), machine);
    history.start = old.start;
    history.earlier_run =
        Some(Arc::new(EarlierRun { effects: collect_effects(old).0, duration: compute_duration(old) }));
    Ok(original.transfer_to(history))
}

/// The build of a structured source chooses its own names and lines, and may keep constants in variables. The state of
/// one build is therefore valid for another only if they differ in nothing but the literals of written statements.
fn check_same_shape(old: &Program, new: &Program) -> Result<(), DebugError> {
    let describe = |program: &Program| {
        let (build, mut shape) = (program.structured()?, Vec::new());
        let listing = &build.compiled.listing;
        for (index, (line, _, statement)) in listing.statements().enumerate() {
            let is_written = build.list_origin_spans(index).next().is_some();
            let is_value = |token: &Token| {
                is_written && matches!(token.kind, TokenKind::Number(_) | TokenKind::String | TokenKind::Datum)
            };
            let tokens =
                line.tokens.iter().filter(|token| statement.range.contains(&token.range.start) && !is_value(token));
            shape.push((
                line.number,
                tokens.flat_map(|token| &listing.program.bytes[token.range.clone()]).copied().collect::<Vec<u8>>(),
            ));
        }
        Some((shape, program.basic().symbols()?.variables().cloned().collect::<Vec<_>>()))
    };
    if describe(old) == describe(new) {
        return Ok(());
    }
    Err(DebugError::invalid(
        "the edit has changed the names or lines of the build, so the variables cannot be kept; replay the game",
    ))
}

fn check_same_model(history: &History, program: &Program) -> Result<(), DebugError> {
    if program.model() == history.model() {
        return Ok(());
    }
    let [old, new] = [history.model(), program.model()].map(|model| model.display_name());
    Err(DebugError::Invalid(format!("the game was played on the {old}, and the changed program is for the {new}")))
}

/// The values that BASIC read in the original run, queued by source.
#[derive(Default)]
struct RecordedReads {
    queues: FxHashMap<InputSource, VecDeque<u32>>,
    last_source: Option<InputSource>,
}

impl RecordedReads {
    fn new(effects: &[IoEffect]) -> RecordedReads {
        let mut reads = RecordedReads::default();
        for effect in effects {
            if let IoEffect::Read(source, value) = *effect {
                reads.queues.entry(source).or_default().push_back(value);
                reads.last_source = Some(source);
            }
        }
        reads
    }

    /// Whether the last read of the original run has been replayed.
    fn is_exhausted(&self) -> bool {
        self.last_source.is_none_or(|source| self.queues[&source].is_empty())
    }

    /// Takes the value for the read that is pending in `traced`. Returns `None` if the machine would read the same value
    /// without an injection.
    fn take_injection(&mut self, traced: &TracedMachine) -> Option<u32> {
        let source = traced.find_pending_read()?;
        let value = match self.queues.get_mut(&source).and_then(VecDeque::pop_front) {
            Some(value) => value,
            // A PAUSE that the edit has added would never end.
            None if source == InputSource::Pause => 0,
            None => return None,
        };
        traced.needs_injection(source, value).then_some(value)
    }
}

fn replay_reads(old: &History, new: &mut History) -> Option<Divergence> {
    let (old_effects, time_after_last_read) = collect_effects(old);
    let mut reads = RecordedReads::new(&old_effects);
    let mut old_outputs = old_effects.iter().filter(|effect| matches!(effect, IoEffect::Output(_)));
    let mut deadline =
        new.cycle() + MAX_SLOWDOWN * compute_duration(old) + REPLAY_MARGIN_SECONDS * old.model().cycles_per_second();
    let mut divergence = None;
    let mut has_caught_up = false;
    new.cursor.traced.trap_effects();
    while new.cycle() < deadline && new.termination().is_none() {
        if !has_caught_up && reads.is_exhausted() {
            has_caught_up = true;
            deadline = new.cycle() + time_after_last_read;
        }
        if new.run_to_event(deadline).is_none() {
            break;
        }
        if let Some(output @ IoEffect::Output(_)) = new.cursor.traced.read_effect() {
            if divergence.is_none() && old_outputs.next().is_some_and(|old_output| *old_output != output) {
                divergence = Some(Divergence::at_statement(new, "its output differs from the original run"));
            }
        } else if !has_caught_up && let Some(value) = reads.take_injection(&new.cursor.traced) {
            new.inject_input(value).expect("a read is pending");
        }
    }
    match new.termination() {
        Some(report) if old.termination().is_none() => {
            let report = new.program.basic().to_source_termination(report);
            divergence = Some(Divergence::at_statement(new, &format!("it ends the program: {report}")));
        }
        None if !has_caught_up => {
            divergence = Some(Divergence::at_statement(new, "it has not read all the recorded keys"))
        }
        _ => {}
    }
    // The replay has taken a different time, and a game that reads the clock must continue from the original time.
    let clock = old.interpreter().clock_addresses();
    let edit =
        editing::prepare_memory_write(new, clock.start.into(), old.machine().peek_bytes(clock.start, clock.len()));
    new.record_edit(edit.edit, edit.machine, false);
    divergence
}

/// The cycles from boot to the cursor, including those before a hot reload.
fn compute_duration(history: &History) -> Cycle {
    history.cycle() - history.timeline.start() + history.earlier_run.as_ref().map_or(0, |earlier| earlier.duration)
}

/// Returns BASIC's effects from boot to the cursor, and the cycles since its last read or, without one, since boot.
fn collect_effects(history: &History) -> (Vec<IoEffect>, Cycle) {
    let timeline = &history.timeline;
    let replay_segments = |first_index: usize| {
        let mut cursor = history.cursor.fork_at_keyframe(timeline, first_index);
        cursor.record_effects();
        let last_summary =
            timeline.segments.get(first_index + SEGMENTS_PER_JOB - 1).and_then(|last| last.summary.as_ref());
        cursor.replay_to(timeline, last_summary.map_or(Cycle::MAX, |summary| summary.end).min(history.cycle()));
        cursor.take_effects()
    };
    let first_indices = (0..history.cursor.segment_index + 1).into_par_iter().step_by(SEGMENTS_PER_JOB);
    let records: Vec<EffectRecord> = first_indices.flat_map_iter(replay_segments).collect();

    let is_read = |effect: &IoEffect| matches!(effect, IoEffect::Read(..));
    let earlier_effects = history.earlier_run.as_ref().map_or(&[][..], |earlier| &earlier.effects);
    let time_after_last_read = match records.iter().rfind(|record| is_read(&record.effect)) {
        Some(last_read) => history.cycle() - last_read.cycle,
        None if earlier_effects.iter().any(is_read) => history.cycle() - timeline.start(),
        None => compute_duration(history),
    };
    (earlier_effects.iter().copied().chain(records.iter().map(|record| record.effect)).collect(), time_after_last_read)
}

/// Replays the input frame for frame, and compares the screens at each keyframe of the original run.
fn replay_frames(old: &History, replay: &mut Debugger) -> Option<Divergence> {
    let new_origin = replay.history.frame_to_cycle(0);
    let translate = |cycle: Cycle| cycle - old.frame_to_cycle(0) + new_origin;
    let inputs = &old.timeline.inputs[..old.cursor.input_position.applied_input_count];
    replay.history.timeline.inputs = inputs.iter().map(|&(cycle, input)| (translate(cycle), input)).collect();
    replay.history.cursor.apply_due_inputs(&replay.history.timeline);

    let mut divergence = None;
    let mut old_machine = old.machine().clone_box();
    let keyframes = old.timeline.segments[1..=old.cursor.segment_index].iter().map(|segment| Some(&segment.keyframe));
    for keyframe in keyframes.chain([None]) {
        let stop = replay.run_to(translate(keyframe.map_or(old.cycle(), |keyframe| keyframe.cycle)));
        if !matches!(stop, StopReason::TimeElapsed) {
            return Some(Divergence::at_cursor(&replay.history, None, &replay.formatter().format_stop(&stop)));
        }
        if let Some(keyframe) = keyframe
            && divergence.is_none()
        {
            keyframe.restore_machine(&mut *old_machine);
            if old_machine.render_frame() != replay.machine().render_frame() {
                divergence =
                    Some(Divergence::at_cursor(&replay.history, None, "the screen differs from the original run"));
            }
        }
    }
    divergence
}

/// Maps an interpreter's pointer into the `old` program to the `new` one. Such a pointer is at the end of a statement or
/// of a DATA item, or just after a keyword.
fn relocate_offset(old: &Listing, new: &Listing, offset: usize) -> usize {
    let Some((line, statement_number)) = old.locate_byte(offset) else {
        return new.lines.last().map_or(0, |last| last.range.end);
    };
    let old_statement = &line.statements[statement_number - 1];
    let new_statement = new
        .find_statement(line.number, statement_number)
        .filter(|candidate| candidate.keyword == old_statement.keyword);
    let Some(new_statement) = new_statement else {
        // The statement no longer exists, so execution continues after its line.
        return new
            .lines
            .iter()
            .take_while(|candidate| candidate.number <= line.number)
            .last()
            .map_or(0, |last| last.body.end);
    };
    let end = new_statement.range.end;
    match (&old_statement.kind, &new_statement.kind) {
        _ if offset >= old_statement.range.end => {
            end + new.program.bytes[end..].iter().take_while(|&&byte| byte == b' ').count()
        }
        (StatementKind::Data(old_items), StatementKind::Data(new_items)) => {
            let read_count = old_items.iter().filter(|item| item.range.end <= offset).count();
            new_items.get(read_count.saturating_sub(1)).map_or(end, |item| item.range.end)
        }
        _ => (new_statement.range.start + offset).saturating_sub(old_statement.range.start).min(end),
    }
}
