//! The emulator of a web page: one frame at a time, with its picture, its sound and a short history for rewinding.

use std::collections::VecDeque;

use crate::basic::interpreter::{IoEffect, StatementLocation};
use crate::common::Model;
use crate::debug::{InputPosition, Keyframe, TraceEvent, TracedMachine};
use crate::formats::FormatError;
use crate::formats::state::SaveState;
use crate::machine::firmware::RomSet;
use crate::machine::{FrameBuffer, InputQueue, InputState, Machine, Synth, create_machine};

/// Rewinding shows one keyframe for each frame, so this is also its speed.
const KEYFRAME_INTERVAL_FRAMES: u64 = 2;
/// Two minutes at 50 frames a second.
const MAX_KEYFRAME_COUNT: usize = 3000;
const TAPE_SPEED_FACTOR: u32 = 20;

pub struct Player {
    initial_machine: Box<dyn Machine>,
    traced: TracedMachine,
    pub input_queue: InputQueue<Option<StatementLocation>>,
    keyframes: VecDeque<Keyframe>,
    /// The synthesiser with its sample rate. It is dropped when the clock jumps.
    synth: Option<(u32, Box<dyn Synth>)>,
    /// The audio since the caller last cleared it.
    pub samples: Vec<f32>,
    /// The palette indices that `rgba_pixels` was converted from.
    converted_pixels: Vec<u8>,
    rgba_pixels: Vec<[u8; 4]>,
}

impl Player {
    /// `state_file` is the content of a `.state` file. `roms` are the model's ROMs in order, if none are built in.
    pub fn load(state_file: &[u8], mut roms: &[u8]) -> Result<Player, FormatError> {
        let state = SaveState::decode(state_file)?;
        let model: Model = state.manifest.machine.parse().map_err(FormatError::new)?;
        if let Some(required) = model.runtime().required_roms {
            let images = required.spec.roms.iter().map(|rom| roms.split_off(..rom.size).unwrap_or_default().to_vec());
            if !RomSet::new(&required.spec, images.collect(), Vec::new()).is_ok_and(|set| required.supply(set)) {
                return Err(FormatError::new(format!("the page's ROMs are not those of the model {model}")));
            }
        }
        let mut machine = create_machine(model);
        machine.load_state(&state)?;
        Ok(Player {
            traced: start_tracing(machine.clone()),
            initial_machine: machine,
            input_queue: InputQueue::default(),
            keyframes: VecDeque::new(),
            synth: None,
            samples: Vec::new(),
            converted_pixels: Vec::new(),
            rgba_pixels: Vec::new(),
        })
    }

    pub fn machine(&self) -> &dyn Machine {
        &*self.traced.machine
    }

    /// The factor by which [`Player::convert_picture`] enlarges the frame, which is 2 in a high-resolution mode.
    pub fn picture_scale(&self) -> usize {
        if self.frame_buffer().right_halves.is_empty() { 1 } else { 2 }
    }

    fn frame_buffer(&self) -> &FrameBuffer {
        self.traced.instrumentation.frame_buffer.as_ref().expect("`start_tracing` sets the frame buffer")
    }

    /// `clock` is added to the firmware's clock, and so seeds the game's random numbers.
    pub fn restart(&mut self, clock: u32) {
        self.traced = start_tracing(self.initial_machine.clone());
        if clock > 0 {
            self.traced.interpreter.advance_clock(&mut *self.traced.machine, clock);
        }
        self.input_queue = InputQueue::default();
        self.keyframes.clear();
        self.synth = None;
    }

    /// Runs one frame with the input of `input_queue`. With a `sample_rate`, appends its audio to `samples`.
    /// While a tape's signal is loading, further frames follow without audio.
    pub fn run_frame(&mut self, sample_rate: Option<u32>) {
        self.run_single_frame(sample_rate);
        for _ in 1..TAPE_SPEED_FACTOR {
            if self.machine().is_loading_tape() {
                self.run_single_frame(None);
            }
        }
    }

    fn run_single_frame(&mut self, sample_rate: Option<u32>) {
        let input = self.input_queue.compute_input();
        self.traced.machine.set_input(input);
        if self.compute_frame_number().is_multiple_of(KEYFRAME_INTERVAL_FRAMES) {
            self.push_keyframe(input);
        }
        self.synth = sample_rate.map(|sample_rate| match self.synth.take() {
            Some(synth) if synth.0 == sample_rate => synth,
            _ => (sample_rate, self.machine().create_synth(sample_rate)),
        });
        self.traced.instrumentation.sound_writes = sample_rate.map(|_| Vec::new());
        let readers = self.run_to_frame_end();
        self.input_queue.end_frame(&readers);
        if let (Some((_, synth)), Some(writes)) = (&mut self.synth, self.traced.instrumentation.sound_writes.take()) {
            synth.render(&writes, self.traced.cycle(), &mut self.samples);
        }
    }

    /// Returns to the frame after the latest keyframe, and discards that keyframe. Returns false if there is none.
    pub fn rewind(&mut self) -> bool {
        let Some(keyframe) = self.keyframes.pop_back() else { return false };
        keyframe.restore(&mut self.traced);
        self.run_to_frame_end();
        self.input_queue.discard_released_presses();
        self.synth = None;
        true
    }

    /// Returns the picture as RGBA, or `None` if it has not changed since the previous call.
    pub fn convert_picture(&mut self) -> Option<&[[u8; 4]]> {
        let frame = self.traced.instrumentation.frame_buffer.as_ref()?.expand_half_pixels();
        let palette = frame.palette.map(|[red, green, blue]| [red, green, blue, u8::MAX]);
        if self.converted_pixels.len() != frame.pixels.len() {
            // No palette has the index 255, so every cell differs.
            self.converted_pixels = vec![u8::MAX; frame.pixels.len()];
            self.rgba_pixels = vec![[0; 4]; frame.pixels.len()];
        }
        let cells = frame.pixels.as_chunks::<8>().0.iter().zip(self.converted_pixels.as_chunks_mut::<8>().0);
        let mut has_changed = false;
        for ((cell, converted_cell), rgba_cell) in cells.zip(self.rgba_pixels.as_chunks_mut::<8>().0) {
            if u64::from_ne_bytes(*cell) != u64::from_ne_bytes(*converted_cell) {
                *converted_cell = *cell;
                *rgba_cell = cell.map(|colour| palette[usize::from(colour & 15)]);
                has_changed = true;
            }
        }
        has_changed.then_some(&self.rgba_pixels)
    }

    fn compute_frame_number(&self) -> u64 {
        self.traced.cycle() / self.machine().model().cycles_per_frame()
    }

    fn push_keyframe(&mut self, input: InputState) {
        if self.keyframes.len() == MAX_KEYFRAME_COUNT {
            self.keyframes.pop_front();
        }
        let input_position = InputPosition { input, ..InputPosition::default() };
        self.keyframes.push_back(Keyframe::capture(&self.traced, input_position, self.keyframes.back()));
    }

    /// Returns the statements that polled an input.
    fn run_to_frame_end(&mut self) -> Vec<Option<StatementLocation>> {
        let frame_end = (self.compute_frame_number() + 1) * self.machine().model().cycles_per_frame();
        let (frame_start, mut readers) = (self.traced.cycle(), Vec::new());
        let mut suspended_trap = None;
        while let Some(event) = self.traced.run_to_event(frame_end) {
            if event != TraceEvent::Trap {
                self.restore_trap(suspended_trap.take());
            }
            let location = self.traced.state.location();
            if matches!(self.traced.read_effect(), Some(IoEffect::Read(source, _)) if source.is_polled())
                && !readers.contains(&location)
            {
                readers.push(location);
            }
            // A statement that waits for a key polls every few cycles, and a trap for each poll would be slow.
            let is_waiting = self.traced.state.last_statement.is_some_and(|start| start.cycle < frame_start);
            if is_waiting && suspended_trap.is_none() && self.traced.find_pending_read().is_some() {
                let pc = self.machine().pc();
                self.traced.instrumentation.set_trap(pc, false);
                suspended_trap = Some(pc);
            }
        }
        self.restore_trap(suspended_trap);
        readers
    }

    fn restore_trap(&mut self, address: Option<u16>) {
        if let Some(address) = address {
            self.traced.instrumentation.set_trap(address, true);
        }
    }
}

fn start_tracing(machine: Box<dyn Machine>) -> TracedMachine {
    let mut traced = TracedMachine::new(machine);
    traced.trap_effects();
    traced.instrumentation.frame_buffer = Some(traced.machine.render_frame());
    traced
}
