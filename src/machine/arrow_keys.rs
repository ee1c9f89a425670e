//! The emulated inputs that a host's four directions and fire button can stand for.

use serde::{Deserialize, Serialize};

use super::{InputSpec, InputState, Joystick, KeyboardLayout};

/// The emulated input for the arrow keys, the space bar and gamepads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArrowKeyMapping {
    #[serde(rename = "joystick")]
    Joystick,
    #[serde(rename = "port1")]
    Port1,
    #[serde(rename = "port2")]
    Port2,
    #[serde(rename = "cursor")]
    Cursor,
    #[serde(rename = "digits")]
    Digits,
    #[serde(rename = "qaop")]
    Qaop,
    #[serde(rename = "wasd")]
    Wasd,
}

impl ArrowKeyMapping {
    pub fn title(self, input: &InputSpec) -> &'static str {
        match self {
            ArrowKeyMapping::Joystick => input.joystick_name,
            ArrowKeyMapping::Port1 => "Port 1",
            ArrowKeyMapping::Port2 => "Port 2",
            ArrowKeyMapping::Cursor => "Cursor keys",
            ArrowKeyMapping::Digits => "5678",
            ArrowKeyMapping::Qaop => "QAOP",
            ArrowKeyMapping::Wasd => "WASD",
        }
    }

    pub fn description(self, input: &InputSpec) -> &'static str {
        match self {
            ArrowKeyMapping::Joystick if input.joysticks.len() > 1 => "in the port that the game reads; Space fires",
            ArrowKeyMapping::Joystick | ArrowKeyMapping::Port1 | ArrowKeyMapping::Port2 => "Space fires",
            _ => "",
        }
    }

    /// Returns the emulated input for `line`, which is an index into [`Joystick::LINES`].
    pub fn map_line(self, keyboard: &KeyboardLayout, line: usize) -> Option<InputState> {
        let keys = match self {
            ArrowKeyMapping::Joystick => return Some(Joystick::Auto.line(line)),
            ArrowKeyMapping::Port1 => return Some(Joystick::Port1.line(line)),
            ArrowKeyMapping::Port2 => return Some(Joystick::Port2.line(line)),
            ArrowKeyMapping::Cursor => ["up", "down", "left", "right", "space"],
            ArrowKeyMapping::Digits => ["7", "6", "5", "8", "0"],
            ArrowKeyMapping::Qaop => ["q", "a", "o", "p", "space"],
            ArrowKeyMapping::Wasd => ["w", "s", "a", "d", "space"],
        };
        keyboard.parse_input(keys[line])
    }

    /// Returns the mapping of `spec` with the most directions among `inputs`, if any has two opposite ones.
    pub fn find_for_inputs(spec: &InputSpec, inputs: &[InputState]) -> Option<ArrowKeyMapping> {
        let count_directions = |mapping: &ArrowKeyMapping| {
            let is_read = |line| mapping.map_line(spec.keyboard, line).is_some_and(|input| inputs.contains(&input));
            let [up, down, left, right] = [0, 1, 2, 3].map(is_read);
            ((up && down) || (left && right)).then(|| (0..4).filter(|&line| is_read(line)).count())
        };
        let mappings = spec.arrow_key_mappings.iter().copied().rev();
        mappings.max_by_key(count_directions).filter(|mapping| count_directions(mapping).is_some())
    }

    /// Returns the emulated input for a host key that types no character. `code` is the key's name in the W3C's
    /// `KeyboardEvent.code`.
    pub fn map_named_key(self, keyboard: &KeyboardLayout, code: &str) -> Option<InputState> {
        match code {
            "ArrowUp" => self.map_line(keyboard, 0),
            "ArrowDown" => self.map_line(keyboard, 1),
            "ArrowLeft" => self.map_line(keyboard, 2),
            "ArrowRight" => self.map_line(keyboard, 3),
            "Space" => {
                let fire = self.map_line(keyboard, Joystick::FIRE_LINE).filter(|fire| fire.matrix() == 0);
                Some(keyboard.parse_input("space")? | fire.unwrap_or_default())
            }
            "Enter" => keyboard.parse_input("enter"),
            "Backspace" | "Delete" => keyboard.parse_input("delete"),
            "Escape" => keyboard.parse_input("break"),
            "Home" => keyboard.parse_input("home"),
            "PageUp" => keyboard.parse_input("restore"),
            "Tab" => keyboard.parse_input("ctrl").or(keyboard.parse_input("extend")),
            "ShiftLeft" | "ShiftRight" => keyboard.parse_input("shift"),
            "AltLeft" => keyboard.parse_input("commodore").or(keyboard.parse_input("symbol")),
            _ => None,
        }
    }
}
