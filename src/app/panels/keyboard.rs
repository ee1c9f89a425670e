//! The Keyboard panel: an on-screen keyboard that highlights the keys that the program polls.

use egui::{Align2, Rect, Role, Sense, Ui, vec2};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::EmulatorCommand;
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::machine::InputState;
use crate::workspace::emulator::HostInputId;

pub const SPEC: PanelSpec =
    PanelSpec::new("Keyboard", "Keyboard", Icon::Keyboard, DockRegion::BelowGame, |panels| &mut panels.keyboard)
        .open_by_default();

const HELP: &str = "The program reads the green keys. While it is paused, or with the right button, a click \
                    keeps a key down until the next click.";

#[derive(Default)]
pub struct KeyboardPanel {
    /// The run id, and the keys that its program polls.
    polled_keys: Option<(u64, InputState)>,
    pressed_key: Option<InputState>,
}

impl Panel for KeyboardPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(snapshot) = super::find_snapshot_or_show_placeholder(ui, context, Icon::Keyboard, "machine's keys")
        else {
            return;
        };
        let (palette, keyboard, Some(emulator)) = (Palette::of(ui), snapshot.machine.keyboard(), context.emulator())
        else {
            return;
        };
        self.polled_keys.take_if(|(run, _)| *run != emulator.run_id);
        let (_, polled_keys) = *self
            .polled_keys
            .get_or_insert_with(|| (emulator.run_id, crate::debug::find_polled_keys(&emulator.program)));
        let available = ui.available_rect_before_wrap().shrink(6.0);
        let height = (available.height() / keyboard.rows.len() as f32).min(40.0);
        let units = |name: &str| (name.len() as f32 / 4.0).max(1.0);
        let row_units = |row: &[crate::machine::MachineKey]| row.iter().map(|key| units(key.name)).sum::<f32>();
        let unit = (available.width() / keyboard.rows.iter().map(|row| row_units(row)).fold(1.0, f32::max)).min(48.0);
        let mut pressed = None;
        for (down, row) in keyboard.rows.iter().enumerate() {
            let mut corner = available.center_top() + vec2(-row_units(row) * unit / 2.0, down as f32 * height);
            for key in *row {
                let (rect, input) =
                    (Rect::from_min_size(corner, vec2(units(key.name) * unit, height)), InputState::bit(key.bit));
                corner = rect.right_top();
                let response = ui.interact(rect, ui.scope_id().with(key.name), Sense::CLICK);
                let response = widgets::set_accessible_name(response, Role::Button, &format!("Key {}", key.name))
                    .on_hover_text(HELP);
                let (fill, ink) = match () {
                    () if (snapshot.input | snapshot.latched_input).contains(input) => {
                        (palette.accent, palette.on_colour)
                    }
                    () if polled_keys.contains(input) => (theme::make_translucent(palette.green), palette.green),
                    () if response.hovered() => (palette.hovered, palette.text),
                    () => (palette.raised, palette.dim),
                };
                ui.painter().rect_filled(rect.shrink(1.5), 5, fill);
                let font = theme::bold(if key.name.len() > 2 { 8.5 } else { 12.0 });
                ui.painter().text(rect.center(), Align2::CENTER_CENTER, key.name.to_uppercase(), font, ink);
                if response.secondary_clicked()
                    || response.clicked() && (!snapshot.is_playing || snapshot.latched_input.contains(input))
                {
                    commands.push(EmulatorCommand::ToggleLatchedInput(input).into());
                } else if snapshot.is_playing && (response.clicked() || response.is_pointer_button_down_on()) {
                    pressed = Some(input);
                }
            }
        }
        if std::mem::replace(&mut self.pressed_key, pressed) != pressed {
            let command = match pressed {
                Some(input) => EmulatorCommand::PressInput(HostInputId::Pointer, input),
                None => EmulatorCommand::ReleaseInput(HostInputId::Pointer),
            };
            commands.push(command.into());
        }
    }
}
