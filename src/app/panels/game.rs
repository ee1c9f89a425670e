//! The Game panel: the emulated screen, its controls and the timeline.

use egui::{Align2, Color32, Rect, Response, RichText, Role, Sense, Ui, vec2};

use super::{DockRegion, Panel, PanelSpec, timeline};
use crate::app::actions::run;
use crate::app::commands::{EditCommand, EmulatorCommand, RunCommand, TestCommand};
use crate::app::screen::{ScreenTexture, ScreenTransform};
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext, game_keys};
use crate::workspace::Workspace;
use crate::workspace::emulator::{EmulationSpeed, EmulatorHandle, ScreenRegion};

pub const SPEC: PanelSpec =
    PanelSpec::new("Game", "Game", Icon::Gamepad2, DockRegion::Game, |panels| &mut panels.game).open_by_default();

#[derive(Default)]
pub struct GamePanel {
    pub should_focus: bool,
    /// Whether a click during play searches for writes. While paused, it always does.
    is_picking: bool,
    /// The BASIC fragments for the position of the last right click.
    context_menu_positions: Vec<String>,
    /// The screen's text at that position.
    context_menu_phrase: Option<String>,
    screen: ScreenTexture,
}

impl Panel for GamePanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        if context.workspace.emulator.is_none() {
            if context.window.is_game_only {
                commands.push(RunCommand::LeaveFullScreen.into());
            }
            return show_empty_state(ui, context);
        }
        if !context.window.is_game_only {
            widgets::toolbar(ui, "controls", Edge::Bottom, |ui| self.show_controls(ui, context, commands));
            egui::Panel::bottom("timeline").frame(egui::Frame::NONE).show_separator_line(false).show(ui, |ui| {
                timeline::show(ui, context, commands);
            });
        }
        self.show_screen(ui, context, commands);
    }
}

/// Returns the title of the panel's tab, which names the running program.
pub fn format_title(workspace: &Workspace) -> String {
    match workspace.emulator.as_ref().and_then(|emulator| workspace.document(emulator.document_id)) {
        Some(main) => format!("{}: {}", SPEC.title, workspace.format_title(main)),
        None => SPEC.title.to_owned(),
    }
}

fn show_empty_state(ui: &mut Ui, context: &ViewContext) {
    let palette = Palette::of(ui);
    let set = Rect::from_center_size(ui.max_rect().center() - vec2(0.0, 24.0), vec2(128.0, 96.0));
    ui.painter().rect_filled(set, 12, palette.raised);
    ui.painter().rect_filled(set.shrink(12.0), 5, palette.backdrop);
    let stripes = [palette.red, palette.yellow, palette.green, palette.cyan];
    for (index, colour) in stripes.into_iter().enumerate() {
        let corner = set.left_top() + vec2(24.0, 24.0 + 13.0 * index as f32);
        ui.painter().rect_filled(Rect::from_min_size(corner, vec2([62.0, 80.0, 44.0, 70.0][index], 7.0)), 2, colour);
    }
    let text = match context.active_document().is_some() {
        true => format!("Press {} to run your program here.", run::RUN.format_shortcut(ui)),
        false => "Your game will run here.".to_owned(),
    };
    ui.painter().text(set.center_bottom() + vec2(0.0, 18.0), Align2::CENTER_TOP, text, theme::sans(13.0), palette.dim);
}

impl GamePanel {
    fn show_screen(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let palette = Palette::of(ui);
        let (whole, is_game_only) = (ui.available_rect_before_wrap(), context.window.is_game_only);
        let Some(emulator) = context.emulator() else { return };
        let frame_buffer = emulator.snapshot.frame_buffer.clone();
        let transform = ScreenTransform::new(
            &frame_buffer,
            whole.shrink(if is_game_only { 0.0 } else { 4.0 }),
            ui.pixels_per_point(),
        );
        if is_game_only {
            ui.painter().rect_filled(whole, 0, Color32::BLACK);
        }
        self.screen.paint(ui, &frame_buffer, &transform);

        let response = ui.interact(transform.rect, game_keys::focus_id(), Sense::click());
        let response = widgets::set_accessible_name(response, Role::Image, "Screen");
        if !context.window.has_dialog && (std::mem::take(&mut self.should_focus) || response.clicked() || is_game_only)
        {
            response.request_focus();
        }
        if response.has_focus() {
            game_keys::forward_keyboard_events(ui, emulator, commands);
            if !is_game_only {
                ui.painter().rect_stroke(transform.rect, 2, (2.0, palette.accent), egui::StrokeKind::Outside);
            }
        }
        if response.secondary_clicked()
            && let Some(position) = response.interact_pointer_pos()
        {
            let (x, y) = transform.to_pixel(position);
            self.context_menu_positions = emulator.snapshot.format_pixel_positions(x, y);
            self.context_menu_phrase = emulator.snapshot.find_screen_phrase(x, y);
        }
        if let Some(region) = self.show_region_picker(ui, &response, emulator, &transform) {
            commands.push(EmulatorCommand::Pause.into());
            self.is_picking = false;
            commands.push(EmulatorCommand::FindWrites(region.target).into());
        }
        if !is_game_only && !self.context_menu_positions.is_empty() {
            egui::Popup::context_menu(&response).show(|ui| {
                widgets::menu_spacing(ui);
                if let Some(phrase) = &self.context_menu_phrase
                    && widgets::menu_item(ui, Some(Icon::ListChecks), &format!("Expect \"{phrase}\""), "").clicked()
                {
                    commands.push(TestCommand::ExpectScreenText(phrase.clone()).into());
                }
                for position in self.context_menu_positions.clone() {
                    let item = widgets::menu_item(ui, Some(Icon::TextCursor), &format!("Insert {position}"), "");
                    if item.clicked() {
                        commands.push(EditCommand::Insert(position).into());
                    }
                }
            });
        }
        if is_game_only
            && ui.input(|input| input.pointer.has_pointer() && input.pointer.time_since_last_movement() < 2.0)
        {
            ui.request_repaint_after_secs(0.5);
            let corner = Rect::from_min_size(whole.right_top() + vec2(-150.0, 10.0), vec2(140.0, 26.0));
            let leave = widgets::layout_in_rect(ui, corner, |ui| widgets::button(ui, Icon::Minimize, "Show the code"));
            if leave.clicked() {
                commands.push(RunCommand::LeaveFullScreen.into());
            }
        }
    }

    /// Outlines the cell or sprite under the pointer, and returns it when it is clicked.
    fn show_region_picker(
        &self,
        ui: &Ui,
        response: &Response,
        emulator: &EmulatorHandle,
        transform: &ScreenTransform,
    ) -> Option<ScreenRegion> {
        if emulator.snapshot.is_playing && !self.is_picking {
            return None;
        }
        let position = response.hover_pos()?;
        let (x, y) = transform.to_pixel(position);
        let region = emulator.snapshot.find_region_at(x, y)?;
        let rect = transform.to_rect(region.bounds);
        widgets::paint_outline(ui, rect.expand(3.0), 2, 1.0, Color32::BLACK);
        widgets::paint_outline(ui, rect.expand(2.0), 1, 2.0, Color32::WHITE);
        response.clone().on_hover_cursor(egui::CursorIcon::Crosshair).on_hover_ui_at_pointer(|ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            ui.label(widgets::code(&region.description));
            ui.weak("Click to find the writes to it. Right-click to insert its position");
        });
        response.clicked().then_some(region)
    }

    fn show_controls(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        /// Below this width, the controls that the Run menu has too make room for the status.
        const MIN_FULL_WIDTH: f32 = 380.0;
        let is_wide = ui.available_width() >= MIN_FULL_WIDTH;
        ui.spacing_mut().item_spacing.x = 0.0;
        widgets::layout_right_to_left(ui, |ui| {
            let mute =
                if context.workspace.preferences.is_muted { run::MUTE } else { run::MUTE.with_icon(Icon::Volume2) };
            for action in [run::FULL_SCREEN, run::SCREENSHOT, mute].into_iter().filter(|_| is_wide) {
                action.show_icon_button(ui, context, commands);
            }
            widgets::icon_toggle(ui, Icon::Crosshair, "Find writes to the screen", &mut self.is_picking);
            run::RESTART_WITH_SAME_SEED.show_icon_button(ui, context, commands);
            ui.add_space(4.0);
            show_settings(ui, context, commands, is_wide);
            widgets::layout_in_rect(ui, ui.available_rect_before_wrap(), |ui| show_status(ui, context, commands));
        });
    }
}

/// The widgets are added from right to left.
fn show_settings(ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>, shows_firmware: bool) {
    let Some(emulator) = context.emulator() else { return };
    let (speed, arrow_mapping, input, builtin) = (
        emulator.speed(),
        emulator.arrow_mapping(),
        emulator.program.model().spec().input,
        emulator.has_builtin_firmware(),
    );
    widgets::dropdown(ui, "Speed", &speed.format_title(), |ui| {
        for choice in EmulationSpeed::ALL {
            if widgets::choice_item(ui, choice == speed, &choice.format_title(), "") {
                commands.push(EmulatorCommand::SetSpeed(choice).into());
            }
        }
    });
    widgets::dropdown(ui, "Arrow key mapping", arrow_mapping.title(input), |ui| {
        for &choice in input.arrow_key_mappings {
            if widgets::choice_item(ui, choice == arrow_mapping, choice.title(input), choice.description(input)) {
                commands.push(EmulatorCommand::SetArrowMapping(choice).into());
            }
        }
    });
    if let Some(builtin) = builtin.filter(|_| shows_firmware) {
        let text = if builtin { "Built-in ROMs" } else { "Commodore ROMs" };
        let button =
            egui::Button::new(RichText::new(text).size(12.0).color(Palette::of(ui).dim)).frame_when_inactive(false);
        if ui.add(button).on_hover_text("Switch the firmware and restart").clicked() {
            commands.push(RunCommand::SwitchFirmware { uses_builtin: !builtin }.into());
        }
    }
}

/// Shows the progress of a long operation, the stop reason or the keyboard focus.
fn show_status(ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
    let palette = Palette::of(ui);
    let Some(emulator) = context.emulator() else { return };
    let has_keys = ui.memory(|memory| memory.has_focus(game_keys::focus_id()));
    if let Some(percent) = emulator.progress_percent() {
        let text = format!("{percent}% – Escape cancels");
        return run::TOGGLE_PAUSE
            .show_widget(ui, context, commands, |ui| widgets::badge(ui, Icon::Hourglass, &text, palette.cyan));
    }
    if context.workspace.is_running_program_stale() {
        let add =
            |ui: &mut Ui| run::LIVE_EDIT.add_tooltip(widgets::badge(ui, Icon::Zap, "Edited: replay", palette.orange));
        return run::LIVE_EDIT.show_widget(ui, context, commands, add);
    }
    let (symbol, text, colour) = match &emulator.snapshot.stop_status {
        Some(status) if status.is_error => (Icon::CircleX, status.message.as_str(), palette.red),
        _ if emulator.snapshot.is_waiting_for_key && emulator.snapshot.is_playing => {
            (Icon::Keyboard, "Waiting for a key", palette.cyan)
        }
        Some(status) => (Icon::Pause, status.message.as_str(), palette.yellow),
        None if !emulator.snapshot.is_playing => (Icon::Pause, "Paused", palette.yellow),
        None if has_keys => (Icon::Keyboard, "Keys go to the game", palette.green),
        None => (Icon::MousePointerClick, "Click to play", palette.dim),
    };
    if widgets::badge(ui, symbol, text, colour).on_hover_text(text).clicked() {
        commands.push(RunCommand::FocusGame.into());
    }
}
