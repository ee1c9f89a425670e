//! Traces sprites and glyphs back to their literals, by running a program headless until it has set them up.

use rustc_hash::FxHashSet;

use super::cpu_taint::CpuTaintTracker;
use super::detector::{GraphicsDetector, MemoryProvenance};
use super::labelled_bitmaps::find_labelled_bitmaps;
use super::provenance::ProvenanceTracker;
use super::unreached::{find_unreached_loaders, is_loader_statement};
use super::{GraphicKind, GraphicSet, site};
use crate::asm::SymbolKind;
use crate::basic::interpreter::{IoEffect, ProgramOutput, StatementLocation};
use crate::debug::{AutoPlayer, InputDictionary, TraceEvent};
use crate::machine::{InputState, Machine};
use crate::project::{BootOptions, Program, ProjectError};

/// A run ends after this time without progress while a POKE has not run; `IDLE_TIMEOUT_SECONDS` applies otherwise.
const PENDING_POKE_TIMEOUT_SECONDS: u64 = 50;
const IDLE_TIMEOUT_SECONDS: u64 = 10;
const MAX_RUN_SECONDS: u64 = 400;
/// A program that ends before every POKE has run is restarted with other input.
const MAX_RUN_COUNT: u64 = 4;
const BITMAP_SAMPLE_INTERVAL_FRAMES: u64 = 16;
/// Keys that get machine code past its title screen. Each is held for 10 of 20 frames.
const START_KEYS: [&str; 12] =
    ["joy2-fire", "space", "joy1-fire", "enter", "joy-left", "1", "joy-right", "s", "f1", "joy-up", "y", "joy-down"];

/// Finds the graphics of `program`. The result is deterministic.
pub fn find_graphics(program: &Program, boot_options: &BootOptions) -> Result<GraphicSet, ProjectError> {
    // Only the unoptimised build has the literals of a structured source as they are written.
    let program = &program.clone().with_optimizer(false);
    let (machine, dictionary) = (program.boot_from_start(boot_options)?, InputDictionary::extract(program));
    let mut detector = GraphicsDetector::default();
    let mut pending_pokes: FxHashSet<StatementLocation> = FxHashSet::default();
    pending_pokes.extend(
        program
            .basic()
            .iter_statements()
            .filter(|(_, statement)| statement.keyword == "POKE")
            .map(|(location, _)| location),
    );
    for seed in 0..MAX_RUN_COUNT {
        let mut tracer = GraphicsTracer::new(program, &*machine, AutoPlayer::new(&dictionary, seed, program.model()));
        tracer.run_program(&mut detector, &mut pending_pokes);
        if program.debug_info().has_instructions()
            && let Some(frames) = tracer.last_copy_frame
        {
            // CPU taint tracking is slow, so it runs in a second pass that stops tracking after the last copy.
            tracer = GraphicsTracer::new(program, &*machine, AutoPlayer::new(&dictionary, seed, program.model()));
            tracer.provenance.cpu_taint = Some(CpuTaintTracker::new());
            tracer.last_copy_frame = Some(frames);
            detector = GraphicsDetector::default();
            tracer.run_program(&mut detector, &mut pending_pokes);
        }
        if pending_pokes.is_empty() || !tracer.has_ended || seed + 1 == MAX_RUN_COUNT {
            tracer.run_unreached_loaders(&mut detector, &mut pending_pokes);
            break;
        }
    }
    let mut items = detector.into_graphics(&*machine);
    let capabilities = program.model().spec().graphics.capabilities();
    if let Some(assembly) = program.assembly().filter(|_| !capabilities.kinds.contains(&GraphicKind::Sprite)) {
        items.extend(find_labelled_bitmaps(assembly, &items, capabilities.default_colours));
    }
    for reason in items.iter_mut().flat_map(|graphic| &mut graphic.sources).filter_map(|source| source.as_mut().err()) {
        reason.restate(program);
    }
    Ok(GraphicSet { items, structure_hash: site::compute_structure_hash(program) })
}

struct GraphicsTracer<'a> {
    program: &'a Program,

    player: AutoPlayer<'a>,
    provenance: ProvenanceTracker<'a>,
    reached: FxHashSet<StatementLocation>,
    frame: u64,
    /// The last frame with a new statement, poked address or bitmap.
    last_progress_frame: u64,
    /// The last frame in which a new bitmap written by machine code was found.
    last_copy_frame: Option<u64>,
    has_ended: bool,
    /// The machine at the start of the most recent newly reached statement. Unreached loaders run from this state.
    checkpoint: Box<dyn Machine>,
    is_running_loader: bool,
}

impl<'a> GraphicsTracer<'a> {
    fn new(program: &'a Program, machine: &dyn Machine, player: AutoPlayer<'a>) -> Self {
        GraphicsTracer {
            program,
            player,
            provenance: ProvenanceTracker::new(program, machine),
            reached: FxHashSet::default(),
            frame: 0,
            last_progress_frame: 0,
            last_copy_frame: None,
            has_ended: false,
            checkpoint: machine.clone_box(),
            is_running_loader: false,
        }
    }

    fn run_program(&mut self, detector: &mut GraphicsDetector, pending_pokes: &mut FxHashSet<StatementLocation>) {
        self.add_labelled_graphics(detector);
        let state = &self.provenance.traced.state;
        let initial_event = match &state.termination {
            Some((termination, _)) => TraceEvent::Termination(termination.clone()),
            None => state.location().map_or(TraceEvent::Trap, TraceEvent::Statement),
        };
        self.handle_event(initial_event, detector);
        self.run_frames(detector, pending_pokes);
    }

    fn run_unreached_loaders(
        &mut self,
        detector: &mut GraphicsDetector,
        pending_pokes: &mut FxHashSet<StatementLocation>,
    ) {
        self.is_running_loader = true;
        for (first, poke) in find_unreached_loaders(self.program, &self.reached) {
            if !pending_pokes.contains(&poke) {
                continue;
            }
            let Some(statement) = self.program.basic().find_statement(first) else { continue };
            let traced = &mut self.provenance.traced;
            traced.machine.copy_from(&*self.checkpoint);
            traced.state.termination = None;
            traced.interpreter.jump(&mut *traced.machine, first, statement.range.start);
            self.has_ended = false;
            self.last_progress_frame = self.frame;
            self.run_frames(detector, pending_pokes);
        }
    }

    fn run_frames(&mut self, detector: &mut GraphicsDetector, pending_pokes: &mut FxHashSet<StatementLocation>) {
        let model = self.program.model();
        let sample_count = model.spec().graphics.capabilities().pointer_samples_per_frame;
        while !self.has_ended && self.frame < model.seconds_to_frames(MAX_RUN_SECONDS) {
            self.press_keys();
            for _ in 0..sample_count {
                self.run_until(self.provenance.traced.cycle() + model.cycles_per_frame() / sample_count, detector);
                detector.sample_pointers(self.provenance.machine(), &self.provenance);
            }
            self.frame += 1;
            if self.frame.is_multiple_of(BITMAP_SAMPLE_INTERVAL_FRAMES) {
                self.sample_bitmaps(detector, false);
                pending_pokes.retain(|location| !self.reached.contains(location));
                let timeout =
                    if pending_pokes.is_empty() { IDLE_TIMEOUT_SECONDS } else { PENDING_POKE_TIMEOUT_SECONDS };
                if self.frame > self.last_progress_frame + model.seconds_to_frames(timeout) {
                    break;
                }
            }
        }
        pending_pokes.retain(|location| !self.reached.contains(location));
        detector.sample_pointers(self.provenance.machine(), &self.provenance);
        detector.sample_pointers(self.provenance.machine(), &self.provenance);
        self.sample_bitmaps(detector, true);
    }

    /// Adds the graphics that labels identify, which the code may not use yet.
    fn add_labelled_graphics(&self, detector: &mut GraphicsDetector) {
        if !self.program.model().spec().graphics.capabilities().kinds.contains(&GraphicKind::Sprite) {
            return;
        }
        for symbol in self.program.assembly().iter().flat_map(|assembly| &assembly.symbols) {
            if symbol.kind != SymbolKind::Label {
                continue;
            }
            let name = symbol.name.to_lowercase();
            match symbol.value.filter(|&address| address % 64 == 0 && self.provenance.is_initialized(address)) {
                Some(address) if name.contains("sprite") && self.provenance.is_sprite_data(address) => {
                    detector.add_sprite(address)
                }
                Some(address) if name.contains("charset") && address % 0x800 == 0 => {
                    detector.add_set(GraphicKind::Char, address, self.provenance.machine())
                }
                _ => {}
            }
        }
    }

    fn press_keys(&mut self) {
        // BASIC's input is injected when it is read, so it needs no key presses.
        let ProvenanceTracker { traced, basic_taint, .. } = &mut self.provenance;
        let is_basic = basic_taint.is_some() && traced.interpreter.is_firmware(&*traced.machine, traced.machine.pc());
        let key = traced.machine.keyboard().parse_input(START_KEYS[(self.frame / 20) as usize % START_KEYS.len()]);
        let is_pressed = !is_basic && self.frame % 20 >= 10;
        traced.machine.set_input(if is_pressed { key.unwrap_or(InputState::NONE) } else { InputState::NONE });
    }

    fn sample_bitmaps(&mut self, detector: &mut GraphicsDetector, is_last: bool) {
        if detector.sample_bitmaps(self.provenance.machine(), &self.provenance, is_last) {
            self.last_progress_frame = self.frame;
        }
        if self.provenance.cpu_taint.is_none() && std::mem::take(&mut detector.has_new_machine_code_writes) {
            self.last_copy_frame = Some(self.frame);
        }
    }

    fn run_until(&mut self, until: u64, detector: &mut GraphicsDetector) {
        if let Some(cpu_taint) = &mut self.provenance.cpu_taint {
            let traced = &mut self.provenance.traced;
            cpu_taint.run(&mut *traced.machine, &mut traced.instrumentation, until);
            if Some(self.frame) > self.last_copy_frame {
                self.provenance.cpu_taint = None;
            }
        }
        while !self.has_ended
            && let Some(event) = self.provenance.traced.run_to_event(until)
        {
            self.handle_event(event, detector);
        }
    }

    /// Only a BASIC program's events matter.
    fn handle_event(&mut self, event: TraceEvent, detector: &mut GraphicsDetector) {
        let ProvenanceTracker { traced, basic_taint: Some(basic_taint), .. } = &mut self.provenance else { return };
        let mut is_new = false;
        match event {
            TraceEvent::Statement(location) => {
                is_new = self.reached.insert(location);
                let Some(statement) = self.program.basic().find_statement(location) else { return };
                basic_taint.begin_statement(&*traced.machine, location, statement);
                self.has_ended = self.is_running_loader && !is_loader_statement(statement);
                if is_new && !self.is_running_loader {
                    self.checkpoint.copy_from(&*traced.machine);
                }
            }
            TraceEvent::Termination(_) => self.has_ended = true,
            TraceEvent::Trap => match traced.read_effect() {
                Some(IoEffect::Output(ProgramOutput::Poke { address, value })) => {
                    is_new = basic_taint.record_poke(address, value);
                    detector.record_poke(address, value, &*traced.machine);
                }
                Some(IoEffect::Output(ProgramOutput::Print(code))) => {
                    detector.record_print(code, self.provenance.machine(), &self.provenance)
                }
                _ => {
                    if let Some(source) = traced.find_pending_read()
                        && source.is_player_input(self.program.model())
                    {
                        self.player.answer_read(source, traced, self.program);
                    }
                }
            },
        }
        if is_new {
            self.last_progress_frame = self.frame;
        }
    }
}
