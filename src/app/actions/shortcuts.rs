//! Converts keyboard shortcuts to commands.

use egui::{Event, Key, KeyboardShortcut, Modifiers, Ui};

use super::list_actions;
use crate::app::{AppCommand, ViewContext, game_keys};

/// Removes the shortcuts from this frame's input events, and queues the commands of the enabled ones.
pub fn consume_shortcuts(ui: &Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
    let is_field_focused = ui.text_edit_focused();
    let is_game_focused = ui.memory(|memory| memory.has_focus(game_keys::focus_id()));
    // On macOS, Option composes characters. Elsewhere Alt with a letter is a chord that types nothing.
    let alt_types_text = is_game_focused || ui.ctx().os() == egui::os::OperatingSystem::Mac;
    // A key press is followed by an event with the text that it types.
    let mut should_drop_next_text = false;
    ui.input_mut(|input| {
        input.events.retain(|event| {
            if std::mem::take(&mut should_drop_next_text) && matches!(event, Event::Text(_)) {
                return false;
            }
            let &Event::Key { key, pressed: true, modifiers, .. } = event else { return true };
            // Some keyboard layouts need Shift for these keys.
            let modifiers = Modifiers { shift: modifiers.shift && !matches!(key, Key::Plus | Key::Slash), ..modifiers };
            let is_match = |shortcut: &KeyboardShortcut| {
                shortcut.logical_key == key && modifiers.matches_exact(shortcut.modifiers)
            };
            // In the game, Alt is Symbol Shift or the Commodore key. On macOS, Control is.
            let is_symbol_shift = if cfg!(target_os = "macos") { modifiers.ctrl } else { modifiers.alt };
            let is_game_key = is_game_focused && is_symbol_shift && key != Key::Enter;
            let action = list_actions().find(|action| {
                let is_suppressed = is_game_key || (action.is_editor_only && (is_field_focused || is_game_focused));
                !is_suppressed && action.shortcuts.iter().flatten().any(is_match)
            });
            should_drop_next_text = action.is_some() || (modifiers.alt && !modifiers.ctrl && !alt_types_text);
            if let Some(action) = action
                && (action.is_enabled)(context)
            {
                commands.push((action.create_command)());
            }
            action.is_none()
        });
    });
}
