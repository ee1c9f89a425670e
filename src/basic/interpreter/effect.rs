//! The inputs and outputs of a BASIC program, independent of their timing.

use crate::common::Model;

/// A source of nondeterministic input: its value depends on the player or on the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum InputSource {
    /// INKEY$ or GET: a character, or 0.
    Key,
    /// A key for the line editor, as in INPUT.
    Typed,
    /// The end of a PAUSE.
    Pause,
    Port(u16),
    /// A volatile system variable or device register.
    Memory(u16),
    Clock,
    Seed,
}

impl InputSource {
    /// Whether a program samples the value, and so can miss a short key press.
    pub fn is_polled(self) -> bool {
        matches!(self, InputSource::Key | InputSource::Port(_) | InputSource::Memory(_))
    }

    /// Whether the value depends on the keyboard or a joystick rather than on the time.
    pub fn is_player_input(self, model: Model) -> bool {
        match self {
            InputSource::Key | InputSource::Typed | InputSource::Pause | InputSource::Port(_) => true,
            InputSource::Memory(address) => {
                model.spec().input.player_input_addresses.iter().any(|range| range.contains(&address))
            }
            InputSource::Clock | InputSource::Seed => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProgramOutput {
    Print(u8),
    Poke { address: u16, value: u8 },
    Out { port: u16, value: u8 },
    Beep { period: u16, cycles: u16 },
    Plot { x: u8, y: u8 },
    Border(u8),
    Clear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IoEffect {
    Read(InputSource, u32),
    Output(ProgramOutput),
}
