//! A page's touch buttons, and its tables from host keys and gamepad buttons to emulated inputs.

use serde_json::{Map, Value, json};

use super::html::escape_html;
use crate::debug::GameControls;
use crate::machine::{ArrowKeyMapping, InputSpec, InputState, Joystick, MachineKey};

/// The `KeyboardEvent.code` of each key that is not mapped by the character that it types. Tab, Escape and Alt are left
/// to the page and the browser.
const NAMED_KEY_CODES: [&str; 11] = [
    "ArrowUp",
    "ArrowDown",
    "ArrowLeft",
    "ArrowRight",
    "Space",
    "Enter",
    "Backspace",
    "Delete",
    "Home",
    "ShiftLeft",
    "ShiftRight",
];
/// In the order of [`Joystick::LINES`].
const DIRECTION_SYMBOLS: [&str; 4] = ["↑", "↓", "←", "→"];

pub struct PageControls {
    spec: &'static InputSpec,
    arrow_mapping: ArrowKeyMapping,
    /// In the order of [`Joystick::LINES`].
    directions: [Option<InputState>; 4],
    /// The other inputs that the game reads. Fire is first.
    actions: Vec<InputState>,
    reads_text: bool,
}

/// JavaScript's numbers cannot hold 128 bits, so the page parses this as a `BigInt`.
fn format_input(input: InputState) -> String {
    format!("{:#x}", input.0)
}

fn format_button(input: InputState, class: &str, label: &str, content_html: &str) -> String {
    let (label, input) = (escape_html(label), format_input(input));
    format!(
        r#"<button class="{class}" tabindex="-1" aria-label="{label}" data-input="{input}">{content_html}</button>"#
    )
}

impl PageControls {
    pub fn new(spec: &'static InputSpec, controls: &GameControls) -> PageControls {
        let found_mapping = ArrowKeyMapping::find_for_inputs(spec, &controls.inputs);
        let find_line =
            |line| found_mapping?.map_line(spec.keyboard, line).filter(|input| controls.inputs.contains(input));
        let directions = std::array::from_fn(find_line);
        let mut actions = controls.inputs.clone();
        actions.retain(|&input| !directions.contains(&Some(input)));
        let fire_port = spec.arrow_key_mappings.iter().copied().find(|mapping| {
            let fire = mapping.map_line(spec.keyboard, Joystick::FIRE_LINE);
            fire.is_some_and(|fire| fire.matrix() == 0 && actions.contains(&fire))
        });
        let arrow_mapping = found_mapping.or(fire_port).unwrap_or(spec.arrow_key_mappings[0]);
        let fire = arrow_mapping.map_line(spec.keyboard, Joystick::FIRE_LINE);
        actions.sort_by_key(|&input| (Some(input) != fire, spec.keyboard.list_input_names(input)));
        PageControls { spec, arrow_mapping, directions, actions, reads_text: controls.reads_text }
    }

    /// Returns the name of a key, a chord, a shifted symbol or a joystick line, as a button shows it.
    fn format_label(&self, input: InputState) -> String {
        let keyboard = self.spec.keyboard;
        let names = keyboard.list_input_names(input);
        let is_input = |keys: &str| names.len() > 1 && keyboard.parse_input(keys) == Some(input);
        let label = if let Some((symbol, _)) = keyboard.shifted.iter().find(|(_, keys)| is_input(keys)) {
            symbol.to_string()
        } else if let Some((chord, _)) = keyboard.chords.iter().find(|(_, keys)| is_input(keys)) {
            (*chord).to_owned()
        } else if input.matrix() == 0 {
            names.concat().rsplit('-').next().unwrap_or_default().to_owned()
        } else {
            names.join("+")
        };
        let mut characters = label.chars();
        characters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(characters).collect()
    }

    fn format_key_button(&self, input: InputState, class: &str) -> String {
        let label = self.format_label(input);
        format_button(input, class, &label, &escape_html(&label))
    }

    /// Formats the direction pad and the action buttons.
    pub fn format_touch_buttons(&self) -> String {
        let mut pad = String::new();
        for (input, direction) in self.directions.iter().zip(Joystick::LINES) {
            let Some(input) = *input else { continue };
            let label = self.format_label(input);
            let caption = if label.eq_ignore_ascii_case(direction) { "" } else { &label };
            pad += &format_button(input, direction, &label, &format!("<i></i><small>{}</small>", escape_html(caption)));
        }
        // Only a joystick has diagonals: with two keys down, INKEY$ reads neither.
        for (vertical, horizontal) in [(0, 2), (0, 3), (1, 2), (1, 3)] {
            if let (Some(first), Some(second)) = (self.directions[vertical], self.directions[horizontal])
                && first.matrix() == 0
            {
                let name = format!("{}-{}", Joystick::LINES[vertical], Joystick::LINES[horizontal]);
                pad += &format_button(first | second, &format!("diagonal {name}"), &name, "");
            }
        }
        let actions: String = self.actions.iter().map(|&input| self.format_key_button(input, "action")).collect();
        format!(r#"<div id="pad">{pad}</div><div id="actions">{actions}</div>"#)
    }

    /// Formats the whole keyboard. It is hidden at first, unless the game needs it.
    pub fn format_keyboard(&self) -> String {
        let format_row = |row: &&[MachineKey]| {
            let format_key = |key: &MachineKey| {
                let class = if key.name.chars().count() > 2 { "wide" } else { "key" };
                self.format_key_button(InputState::bit(key.bit), class)
            };
            format!("<div>{}</div>", row.iter().map(format_key).collect::<String>())
        };
        let is_needed = self.reads_text || (self.actions.is_empty() && self.directions == [None; 4]);
        let rows: String = self.spec.keyboard.rows.iter().map(format_row).collect();
        format!(r#"<div id="keyboard"{}>{rows}</div>"#, if is_needed { "" } else { " hidden" })
    }

    /// Formats the host keys that play the game, for a visitor who has a keyboard.
    pub fn format_key_legend(&self) -> String {
        let format_key = |label: &str| format!("<kbd>{}</kbd>", escape_html(label));
        let directions = self.directions.iter().zip(DIRECTION_SYMBOLS).filter(|(input, _)| input.is_some());
        let fire = self.arrow_mapping.map_line(self.spec.keyboard, Joystick::FIRE_LINE);
        let actions = self.actions.iter().filter_map(|&input| match input.matrix() {
            0 => (Some(input) == fire).then(|| format_key("Space")),
            _ => Some(format_key(&self.format_label(input))),
        });
        directions.map(|(_, symbol)| format_key(symbol)).chain(actions).collect()
    }

    /// Returns the `InputTables` of `assets/web/input.js`.
    pub fn to_json(&self) -> Value {
        let keyboard = self.spec.keyboard;
        let named_keys = NAMED_KEY_CODES
            .into_iter()
            .filter(|&code| code != "Backspace" || self.reads_text)
            .filter_map(|code| Some((code.to_owned(), self.arrow_mapping.map_named_key(keyboard, code)?)));
        // The browser's own function keys keep working unless the game reads them.
        let function_keys = (1..=8).map(|number| format!("F{number}")).filter_map(|code| {
            keyboard.parse_input(&code).filter(|input| self.actions.contains(input)).map(|input| (code, input))
        });
        let characters = ('!'..='~')
            .chain(['£'])
            .filter_map(|character| Some((character.to_string(), keyboard.find_keys_for_character(character)?)));
        let to_entry = |(name, input): (String, InputState)| (name, Value::from(format_input(input)));
        let fallback_action = keyboard.parse_input("space").filter(|_| self.actions.is_empty());
        json!({
            "codes": named_keys.chain(function_keys).map(to_entry).collect::<Map<_, _>>(),
            "characters": characters.map(to_entry).collect::<Map<_, _>>(),
            "directions": (0..4).map(|line| self.arrow_mapping.map_line(keyboard, line).map(format_input)).collect::<Vec<_>>(),
            "actions": self.actions.iter().copied().chain(fallback_action).map(format_input).collect::<Vec<_>>(),
        })
    }
}
