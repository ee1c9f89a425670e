//! The keyboard matrix and the joysticks, on the ports of CIA 1.

use serde::{Deserialize, Serialize};

use crate::machine::{InputState, Joystick, KeyboardLayout, MachineKey};

/// RESTORE is wired to NMI, not to the matrix.
pub const RESTORE: InputState = InputState::bit(64);

/// A key's bit is its matrix code: eight times its line on port A, plus its line on port B.
macro_rules! keys {
    ($($name:literal $bit:literal)*) => { &[$(MachineKey { name: $name, bit: $bit }),*] };
}

#[rustfmt::skip]
pub static KEYBOARD: KeyboardLayout = KeyboardLayout {
    rows: &[
        keys!("←" 57 "1" 56 "2" 59 "3" 8 "4" 11 "5" 16 "6" 19 "7" 24 "8" 27 "9" 32 "0" 35 "+" 40 "-" 43 "£" 48
            "home" 51 "delete" 0 "f1" 4),
        keys!("ctrl" 58 "q" 62 "w" 9 "e" 14 "r" 17 "t" 22 "y" 25 "u" 30 "i" 33 "o" 38 "p" 41 "@" 46 "*" 49 "↑" 54
            "restore" 64 "f3" 5),
        keys!("stop" 63 "a" 10 "s" 13 "d" 18 "f" 21 "g" 26 "h" 29 "j" 34 "k" 37 "l" 42 ":" 45 ";" 50 "=" 53
            "enter" 1 "f5" 6),
        keys!("commodore" 61 "shift" 15 "z" 12 "x" 23 "c" 20 "v" 31 "b" 28 "n" 39 "m" 36 "," 47 "." 44 "/" 55
            "right-shift" 52 "down" 7 "right" 2 "f7" 3),
        keys!("space" 60),
    ],
    chords: &[
        ("return", "enter"), ("break", "stop"), ("run-stop", "stop"), ("runstop", "stop"), ("run", "shift+stop"),
        ("up", "shift+down"), ("left", "shift+right"), ("del", "delete"), ("insert", "shift+delete"),
        ("clear", "shift+home"), ("clr", "shift+home"), ("cbm", "commodore"), ("control", "ctrl"),
        ("f2", "shift+f1"), ("f4", "shift+f3"), ("f6", "shift+f5"), ("f8", "shift+f7"),
        ("left-arrow", "←"), ("up-arrow", "↑"), ("pound", "£"), ("plus", "+"), ("minus", "-"),
    ],
    extended: &[],
    shifted: &[
        ('!', "shift+1"), ('"', "shift+2"), ('#', "shift+3"), ('$', "shift+4"), ('%', "shift+5"), ('&', "shift+6"),
        ('\'', "shift+7"), ('(', "shift+8"), (')', "shift+9"), ('[', "shift+:"), (']', "shift+;"), ('<', "shift+,"),
        ('>', "shift+."), ('?', "shift+/"), ('π', "shift+↑"), ('^', "↑"), ('_', "←"), ('\\', "£"),
    ],
};

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct InputPorts {
    pub input: InputState,
    /// Which ports of CIA 1 the program has read directly, rather than through the KERNAL. Port B is joystick port 1.
    pub ports_read: [bool; 2],
}

impl InputPorts {
    /// The port that [`Joystick::Auto`] is connected to.
    pub fn auto_port(&self) -> Joystick {
        if self.ports_read == [false, true] { Joystick::Port1 } else { Joystick::Port2 }
    }

    fn joystick_lines(&self, port: Joystick) -> u8 {
        self.input.joystick_lines(port)
            | if port == self.auto_port() { self.input.joystick_lines(Joystick::Auto) } else { 0 }
    }

    /// Returns the levels of ports A and B when the CIA outputs `driven`. A low level propagates through every pressed
    /// key, so three keys can produce a ghost fourth.
    pub fn compute_port_levels(&self, driven: [u8; 2]) -> [u8; 2] {
        if self.input.is_empty() {
            return driven;
        }
        let mut low =
            [!driven[0] | self.joystick_lines(Joystick::Port2), !driven[1] | self.joystick_lines(Joystick::Port1)];
        loop {
            let before = low;
            for (line, keys) in self.input.matrix().to_le_bytes().into_iter().enumerate() {
                if low[0] >> line & 1 != 0 || low[1] & keys != 0 {
                    low = [low[0] | 1 << line, low[1] | keys];
                }
            }
            if low == before {
                return low.map(|lines| !lines);
            }
        }
    }
}
