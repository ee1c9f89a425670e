//! Keys and joysticks.

use serde::{Deserialize, Serialize};

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

/// A bit set of pressed inputs. Bits 0 to 63 are the keyboard matrix, 64 to 71 keys outside it, and the joysticks
/// follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InputState(pub u128);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joystick {
    /// The Kempston joystick; on the C64, whichever port the program reads.
    Auto,
    Port1,
    Port2,
}

impl Joystick {
    pub const ALL: [Joystick; 3] = [Joystick::Auto, Joystick::Port1, Joystick::Port2];
    /// In the order of their bits.
    pub const LINES: [&'static str; 5] = ["up", "down", "left", "right", "fire"];

    /// An index into [`Joystick::LINES`].
    pub const FIRE_LINE: usize = 4;

    const fn first_bit(self) -> u32 {
        72 + 8 * self as u32
    }

    /// `line` is an index into [`Joystick::LINE_STATES`].
    pub const fn line(self, line: usize) -> InputState {
        InputState::bit(self.first_bit() + line as u32)
    }

    fn prefix(self) -> &'static str {
        ["joy", "joy1", "joy2"][self as usize]
    }
}

impl InputState {
    pub const NONE: InputState = InputState(0);

    pub const fn bit(bit: u32) -> InputState {
        InputState(1 << bit)
    }

    pub fn is_empty(self) -> bool {
        self == InputState::NONE
    }

    pub fn contains(self, other: InputState) -> bool {
        self & other == other
    }

    pub fn matrix(self) -> u64 {
        self.0 as u64
    }

    /// A set bit for each active line of `joystick`, in the order of [`Joystick::LINE_STATES`].
    pub fn joystick_lines(self, joystick: Joystick) -> u8 {
        (self.0 >> joystick.first_bit()) as u8 & 0x1F
    }
}

impl BitOr for InputState {
    type Output = InputState;

    fn bitor(self, other: InputState) -> InputState {
        InputState(self.0 | other.0)
    }
}

impl BitOrAssign for InputState {
    fn bitor_assign(&mut self, other: InputState) {
        self.0 |= other.0;
    }
}

impl BitAnd for InputState {
    type Output = InputState;

    fn bitand(self, other: InputState) -> InputState {
        InputState(self.0 & other.0)
    }
}

impl Not for InputState {
    type Output = InputState;

    fn not(self) -> InputState {
        InputState(!self.0)
    }
}

/// One physical key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MachineKey {
    /// Lower case, as scripts write it.
    pub name: &'static str,
    pub bit: u32,
}

/// A machine's keys. Both machines know the names `enter`, `space`, `shift`, `delete`, `break`, `up`, `down`,
/// `left` and `right`, as keys or as chords.
pub struct KeyboardLayout {
    /// The keys in their physical layout, top row first.
    pub rows: &'static [&'static [MachineKey]],
    /// Aliases, each with the keys that it stands for, joined by `+`.
    pub chords: &'static [(&'static str, &'static str)],
    /// The characters that need a shift key, and the keys that type them, joined by `+`.
    pub shifted: &'static [(char, &'static str)],
    /// The characters that are typed by the `extend` chord followed by these keys.
    pub extended: &'static [(char, &'static str)],
}

impl KeyboardLayout {
    pub fn keys(&self) -> impl Iterator<Item = &'static MachineKey> {
        self.rows.iter().copied().flatten()
    }

    /// Yields the name and bit of every input: the keys, then the joystick lines.
    pub fn list_inputs(&self) -> impl Iterator<Item = (String, InputState)> {
        let lines = Joystick::ALL.into_iter().flat_map(|joystick| {
            let named = move |(line, name)| (format!("{}-{name}", joystick.prefix()), joystick.line(line));
            Joystick::LINES.into_iter().enumerate().map(named)
        });
        self.keys().map(|key| (key.name.to_owned(), InputState::bit(key.bit))).chain(lines)
    }

    /// Parses a key name, a chord name, a single character, or several of them joined by `+`.
    pub fn parse_input(&self, name: &str) -> Option<InputState> {
        let name = name.to_lowercase();
        let (mut input, mut rest) = (InputState::NONE, name.as_str());
        loop {
            // The last name may be `+` itself.
            if let Some(last) = self.parse_single_name(rest) {
                return Some(input | last);
            }
            let (first, others) = rest.split_once('+')?;
            input |= self.parse_single_name(first)?;
            rest = others;
        }
    }

    fn parse_single_name(&self, name: &str) -> Option<InputState> {
        let mut characters = name.chars();
        if let Some((_, input)) = self.list_inputs().find(|(switch, _)| switch == name) {
            Some(input)
        } else if let Some((_, keys)) = self.chords.iter().find(|(chord, _)| *chord == name) {
            self.parse_input(keys)
        } else if let (Some(character), None) = (characters.next(), characters.next()) {
            self.find_keys_for_character(character)
        } else {
            None
        }
    }

    /// Returns the keys that type `character`. A capital letter is the letter with shift.
    pub fn find_keys_for_character(&self, character: char) -> Option<InputState> {
        match character {
            '\n' => self.parse_input("enter"),
            ' ' => self.parse_input("space"),
            'A'..='Z' => {
                Some(self.parse_input("shift")? | self.find_keys_for_character(character.to_ascii_lowercase())?)
            }
            _ => match self.shifted.iter().find(|(typed, _)| *typed == character) {
                Some((_, keys)) => self.parse_input(keys),
                None => self.keys().find(|key| key.name.chars().eq([character])).map(|key| InputState::bit(key.bit)),
            },
        }
    }

    /// Returns the presses that type `character`, in order, or `None` if the machine has no such character.
    pub fn find_key_sequence(&self, character: char) -> Option<Vec<InputState>> {
        match self.extended.iter().find(|(typed, _)| *typed == character) {
            Some((_, keys)) => Some(vec![self.parse_input("extend")?, self.parse_input(keys)?]),
            None => Some(vec![self.find_keys_for_character(character)?]),
        }
    }

    /// Lists the names of the keys and joystick lines that are pressed in `input`.
    pub fn list_input_names(&self, input: InputState) -> Vec<String> {
        self.list_inputs().filter(|(_, switch)| input.contains(*switch)).map(|(name, _)| name).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::Model;

    #[test]
    fn parses_any_number_of_joined_keys() {
        let keyboard = Model::C64.spec().input.keyboard;
        let [shift, plus] = [15, 40].map(InputState::bit);
        assert_eq!(keyboard.parse_input("Shift++"), Some(shift | plus));
        assert_eq!(keyboard.parse_input(&format!("{}plus", "shift+".repeat(20_000))), Some(shift | plus));
        assert_eq!(keyboard.parse_input("shift+"), None);
    }
}
