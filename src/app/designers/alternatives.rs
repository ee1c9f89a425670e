//! The list of the encodings of a design, each with its length and its run time.

use egui::{RichText, Role, Ui};

use crate::app::theme::Palette;
use crate::app::widgets;
use crate::design::{Alternative, EncodingCost};

/// Formats the length, the lines and the run time.
pub fn format_cost(cost: &EncodingCost) -> String {
    let Some(seconds) = cost.seconds else { return widgets::format_count(cost.length, "byte") };
    let (length, lines) =
        (widgets::format_count(cost.length, "character"), widgets::format_count(cost.line_count, "line"));
    format!("{length}, {lines}, {seconds:.1} s")
}

/// Marks the alternative called `selected_title`, and returns the one that was clicked.
pub fn show_alternatives<'a>(
    ui: &mut Ui,
    alternatives: &'a [Alternative],
    selected_title: &str,
) -> Option<&'a Alternative> {
    let (palette, mut clicked) = (Palette::of(ui), None);
    for alternative in alternatives {
        let title = alternative.encoding.title;
        let button = egui::Button::selectable(title == selected_title, title);
        if widgets::set_accessible_name(ui.add_enabled(alternative.cost.is_ok(), button), Role::Button, title).clicked()
        {
            clicked = Some(alternative);
        }
        let (note, colour) = match &alternative.cost {
            Ok(cost) if cost.fits => (format_cost(cost), palette.dim),
            Ok(cost) => (format!("{}; over the limit", format_cost(cost)), palette.orange),
            Err(reason) => (widgets::capitalize(&reason.to_string()), palette.faint),
        };
        ui.add_space(-3.0);
        ui.label(RichText::new(note).size(11.5).color(colour));
    }
    clicked
}
