//! Modal dialogs.

mod about;
mod confirmation;
mod entry;
mod file_browser;
mod palette;
mod prompt;
mod recovery;
mod shrink;

pub use about::AboutDialog;
pub use confirmation::Confirmation;
pub use entry::{EntryDialog, EntrySource};
pub use file_browser::FileBrowser;
pub use palette::CommandPalette;
pub use recovery::RecoveryDialog;
pub use shrink::{SavingsDialog, ShrinkDialog};

use egui::{Align2, Color32, Context, Frame, Id, Key, Modal, Modifiers, Ui, vec2};

use super::theme::Palette;
use super::{AppCommand, ViewContext, widgets};

pub trait Dialog {
    /// Calls `ui.close()` to close the dialog. Escape closes every dialog.
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>);

    fn width(&self) -> f32 {
        420.0
    }
}

/// Shows the last of `dialogs`, and removes it when it closes.
pub fn show_top(
    egui_context: &Context,
    dialogs: &mut Vec<Box<dyn Dialog>>,
    context: &ViewContext,
    commands: &mut Vec<AppCommand>,
) {
    let Some(dialog) = dialogs.last_mut() else { return };
    let (window_rect, style) = (egui_context.content_rect(), egui_context.global_style());
    let id = Id::unique(("dialog", dialog.width() as u32));
    let area = Modal::default_area(id).anchor(Align2::CENTER_TOP, vec2(0.0, window_rect.height() * 0.11));
    let backdrop = Color32::from_black_alpha(if style.visuals.dark_mode { 120 } else { 60 });
    let modal = Modal::new(id).area(area).frame(Frame::window(&style).inner_margin(16)).backdrop_color(backdrop);
    let response = modal.show(egui_context, |ui| {
        ui.set_width(dialog.width().min(window_rect.width() - 48.0));
        ui.spacing_mut().item_spacing.y = 8.0;
        dialog.show(ui, context, commands);
    });
    if response.should_close() {
        dialogs.pop();
    }
}

/// The buttons at the bottom of a dialog, which are added from right to left.
fn show_button_row(ui: &mut Ui, add_buttons: impl FnOnce(&mut Ui)) {
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        ui.spacing_mut().button_padding = vec2(14.0, 6.0);
        widgets::layout_right_to_left(ui, add_buttons);
    });
}

/// Returns whether the button was clicked or Enter was pressed.
fn default_button(ui: &mut Ui, text: &str) -> bool {
    let is_clicked = widgets::primary_button(ui, None, text, Palette::of(ui).accent).clicked();
    let is_other_button_focused = ui.memory(|memory| memory.focused().is_some()) && !ui.text_edit_focused();
    let accepts_enter = ui.is_enabled() && !is_other_button_focused;
    is_clicked || accepts_enter && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Enter))
}

fn cancel_button(ui: &mut Ui) {
    if ui.button("Cancel").clicked() {
        ui.close();
    }
}

/// Moves `selected_index` with the arrow keys, wrapping at `count`. Returns whether it moved.
fn navigate_list(ui: &Ui, selected_index: &mut usize, count: usize) -> bool {
    let count_presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)) as isize;
    let offset = count_presses(Key::ArrowDown) - count_presses(Key::ArrowUp);
    let count = count.max(1);
    *selected_index = ((*selected_index).min(count - 1) as isize + offset).rem_euclid(count as isize) as usize;
    offset != 0
}
