//! Forwards host keyboard events to the emulator. Keys are mapped by the character that they type.

use egui::{Event, EventFilter, Id, Key, Modifiers, Ui};

use super::AppCommand;
use super::commands::EmulatorCommand;
use crate::machine::{InputState, KeyboardLayout};
use crate::workspace::emulator::{ArrowKeyMapping, EmulatorHandle, HostInputId};

const SHIFT_INPUT: HostInputId = HostInputId::Key("shift");

/// The id of the screen widget. While it has the focus, keys go to the emulator.
pub fn focus_id() -> Id {
    Id::unique("screen")
}

pub fn forward_keyboard_events(ui: &Ui, emulator: &EmulatorHandle, commands: &mut Vec<AppCommand>) {
    let filter = EventFilter { tab: true, horizontal_arrows: true, vertical_arrows: true, escape: true };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(focus_id(), filter));
    let keyboard = emulator.snapshot.machine.keyboard();
    let events = ui.input(|input| input.events.clone());
    let mut events = events.iter().peekable();
    while let Some(event) = events.next() {
        match event {
            &Event::Key { key, physical_key, pressed, modifiers, .. } => {
                let is_shift = matches!(key, Key::ShiftLeft | Key::ShiftRight);
                let host_input =
                    if is_shift { SHIFT_INPUT } else { HostInputId::Key(physical_key.unwrap_or(key).name()) };
                let typed = events.next_if(|next| pressed && matches!(next, Event::Text(_)));
                let typed = if let Some(Event::Text(text)) = typed { text.chars().next() } else { None };
                if !pressed {
                    commands.push(EmulatorCommand::ReleaseInput(host_input).into());
                } else if let Some(input) = map_key(keyboard, emulator.arrow_mapping(), key, typed, modifiers) {
                    // The emulated keyboard may not use Shift for this symbol.
                    if typed.is_some_and(|typed| !typed.is_alphabetic() && typed != ' ') {
                        commands.push(EmulatorCommand::CancelInput(SHIFT_INPUT).into());
                    }
                    commands.push(EmulatorCommand::PressInput(host_input, input).into());
                } else if let Some(typed) = typed {
                    type_text(keyboard, &typed.to_string(), commands);
                }
            }
            // Text without a key event: composed, pasted, or from a key that egui does not know.
            Event::Text(text) | Event::Paste(text) => type_text(keyboard, text, commands),
            _ => {}
        }
    }
}

fn type_text(keyboard: &KeyboardLayout, text: &str, commands: &mut Vec<AppCommand>) {
    commands.push(EmulatorCommand::CancelInput(SHIFT_INPUT).into());
    for input in text.chars().filter_map(|character| keyboard.find_key_sequence(character)).flatten() {
        commands.push(EmulatorCommand::PressInput(HostInputId::Pointer, input).into());
        commands.push(EmulatorCommand::ReleaseInput(HostInputId::Pointer).into());
    }
}

fn map_key(
    keyboard: &KeyboardLayout,
    arrow_mapping: ArrowKeyMapping,
    key: Key,
    typed: Option<char>,
    modifiers: Modifiers,
) -> Option<InputState> {
    let code = match key {
        // On macOS, Option composes characters, and Control is free because shortcuts use Cmd.
        Key::ControlLeft if cfg!(target_os = "macos") => "AltLeft".to_owned(),
        Key::AltLeft if cfg!(target_os = "macos") => return None,
        // egui's variants have the W3C's names.
        _ => format!("{key:?}"),
    };
    if let Some(input) = arrow_mapping.map_named_key(keyboard, &code) {
        Some(input)
    } else if modifiers.command {
        // The host's function keys are shortcuts, so Ctrl with a digit is an emulated function key.
        keyboard.parse_input(&format!("f{}", key.name()))
    } else {
        keyboard.find_keys_for_character(typed.or_else(|| key.symbol_or_name().to_lowercase().parse().ok())?)
    }
}
