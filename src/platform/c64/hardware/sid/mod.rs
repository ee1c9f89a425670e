//! The 6581 SID. Its digital half is machine state, since programs read voice 3; [`SidSynth`] adds the analogue half.

mod envelope;
mod oscillator;
mod synth;

pub use synth::SidSynth;

use serde::{Deserialize, Serialize};

use envelope::Envelope;
use oscillator::{GATE, Oscillator, SYNC};

use crate::formats::Result;
use crate::machine::Cycle;
use crate::machine::state::ensure_in_range;

pub const VOICE_REGISTERS: usize = 7;
pub const CUTOFF_LOW: usize = 0x15;
pub const CUTOFF_HIGH: usize = 0x16;
pub const ROUTING: usize = 0x17;
pub const VOLUME: usize = 0x18;
const PADDLE_X: usize = 0x19;
const PADDLE_Y: usize = 0x1A;
const OSCILLATOR_3: usize = 0x1B;
const ENVELOPE_3: usize = 0x1C;
/// The number of cycles for which a write-only register reads as `bus_value`.
const BUS_DECAY_CYCLES: Cycle = 0x1D00;

#[rustfmt::skip]
pub const REGISTER_NAMES: [&str; 0x1D] = [
    "frequency 1 low", "frequency 1 high", "pulse width 1 low", "pulse width 1 high", "control 1", "attack, decay 1",
    "sustain, release 1",
    "frequency 2 low", "frequency 2 high", "pulse width 2 low", "pulse width 2 high", "control 2", "attack, decay 2",
    "sustain, release 2",
    "frequency 3 low", "frequency 3 high", "pulse width 3 low", "pulse width 3 high", "control 3", "attack, decay 3",
    "sustain, release 3",
    "cutoff low", "cutoff high", "resonance, routing", "mode, volume", "paddle X", "paddle Y", "oscillator 3",
    "envelope 3",
];

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Sid {
    /// The first cycle that the SID has not run.
    clock: Cycle,
    registers: [u8; 32],
    oscillators: [Oscillator; 3],
    envelopes: [Envelope; 3],
    bus_value: u8,
    bus_decay_cycle: Cycle,
}

/// Returns the voice that synchronises and ring-modulates `voice`.
fn source_voice(voice: usize) -> usize {
    (voice + 2) % 3
}

impl Sid {
    pub fn new() -> Self {
        Sid {
            clock: 0,
            registers: [0; 32],
            oscillators: [Oscillator::RESET; 3],
            envelopes: [Envelope::RESET; 3],
            bus_value: 0,
            bus_decay_cycle: 0,
        }
    }

    /// Runs the cycles before `until`.
    pub fn advance(&mut self, until: Cycle) {
        let mut cycles = until.saturating_sub(self.clock);
        self.clock += cycles;
        for envelope in &mut self.envelopes {
            envelope.run(cycles);
        }
        while cycles > 0 {
            let cycles_to_sync: [u64; 3] = std::array::from_fn(|voice| match self.oscillators[voice].control & SYNC {
                0 => u64::MAX,
                _ => self.oscillators[source_voice(voice)].cycles_to_sync(),
            });
            let run_cycles = cycles_to_sync.into_iter().fold(cycles, u64::min);
            for (voice, oscillator) in self.oscillators.iter_mut().enumerate() {
                oscillator.run(run_cycles);
                // A source voice that is itself reset in this cycle does not reset its target.
                if cycles_to_sync[voice] == run_cycles && cycles_to_sync[source_voice(voice)] != run_cycles {
                    oscillator.phase = 0;
                }
            }
            cycles -= run_cycles;
        }
    }

    fn waveform(&self, voice: usize) -> u16 {
        self.oscillators[voice].output(&self.oscillators[source_voice(voice)])
    }

    /// Returns the value that a read of `register` would give, as of the last cycle run.
    pub fn peek(&self, register: usize) -> u8 {
        match register {
            PADDLE_X | PADDLE_Y => 0xFF,
            OSCILLATOR_3 => (self.waveform(2) >> 4) as u8,
            ENVELOPE_3 => self.envelopes[2].read_level(),
            _ if self.clock < self.bus_decay_cycle => self.bus_value,
            _ => 0,
        }
    }

    pub fn envelope_level(&self, voice: usize) -> u8 {
        self.envelopes[voice].level
    }

    /// Returns the contents of `register`, even if it is write-only.
    pub fn inspect(&self, register: usize) -> u8 {
        if register <= VOLUME { self.registers[register] } else { self.peek(register) }
    }

    pub fn read(&mut self, register: usize, now: Cycle) -> u8 {
        self.advance(now);
        let value = self.peek(register);
        if (PADDLE_X..=ENVELOPE_3).contains(&register) {
            self.bus_value = value;
            self.bus_decay_cycle = now + BUS_DECAY_CYCLES;
        }
        value
    }

    pub fn write(&mut self, register: usize, value: u8, now: Cycle) {
        self.bus_value = value;
        self.bus_decay_cycle = now + BUS_DECAY_CYCLES;
        let voice = register / VOICE_REGISTERS;
        if std::mem::replace(&mut self.registers[register], value) == value || voice >= 3 {
            return;
        }
        self.advance(now);
        let word = |low: usize| [0, 1].map(|byte| self.registers[voice * VOICE_REGISTERS + low + byte]);
        let source = self.oscillators[source_voice(voice)];
        let (oscillator, envelope) = (&mut self.oscillators[voice], &mut self.envelopes[voice]);
        match register % VOICE_REGISTERS {
            0 | 1 => oscillator.frequency = u16::from_le_bytes(word(0)),
            2 | 3 => oscillator.pulse_width = u16::from_le_bytes(word(2)),
            4 => {
                oscillator.write_control(value, &source);
                envelope.set_gate(value & GATE != 0);
            }
            5 => envelope.attack_decay = value,
            _ => envelope.sustain_release = value,
        }
    }

    /// Checks a stored SID, which must have run up to `clock`.
    pub fn validate(&self, clock: Cycle) -> Result<()> {
        ensure_in_range(self.clock == clock, "the SID's clock")?;
        ensure_in_range(self.oscillators.iter().all(Oscillator::is_valid), "a SID oscillator")?;
        ensure_in_range(self.envelopes.iter().all(Envelope::is_valid), "a SID envelope")
    }
}
