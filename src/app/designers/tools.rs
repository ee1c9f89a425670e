//! The drawing tools of a grid, and their buttons.

use egui::{Key, Ui};

use crate::app::widgets::{self, Icon};
use crate::graphics::MirrorAxis;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GridTool {
    #[default]
    Pencil,
    Line,
    Box,
    Fill,
    /// Marks a rectangle, or moves the marked one.
    Select,
}

pub const TOOLS: [(GridTool, Icon, &str, Key); 5] = [
    (GridTool::Pencil, Icon::Pencil, "Pencil", Key::P),
    (GridTool::Line, Icon::Slash, "Line", Key::L),
    (GridTool::Box, Icon::Square, "Box", Key::B),
    (GridTool::Fill, Icon::PaintBucket, "Fill", Key::F),
    (GridTool::Select, Icon::SquareDashed, "Select and move", Key::S),
];

/// Returns whether the button was clicked. Its tooltip shows `name` and `keys`.
pub fn tool_button(ui: &mut Ui, icon: Icon, name: &str, keys: &str, is_on: bool) -> bool {
    widgets::bare_icon_button(ui, icon, name, is_on)
        .on_hover_ui(|ui| drop(ui.horizontal(|ui| (ui.label(name), ui.weak(keys)))))
        .clicked()
}

/// Returns the axis of the button that was clicked.
pub fn show_mirror_buttons(ui: &mut Ui) -> Option<MirrorAxis> {
    let is_left_right = tool_button(ui, Icon::FlipVertical2, "Mirror left and right", "H", false);
    let is_top_bottom = tool_button(ui, Icon::FlipHorizontal2, "Mirror top and bottom", "V", false);
    is_left_right.then_some(MirrorAxis::LeftRight).or(is_top_bottom.then_some(MirrorAxis::TopBottom))
}
