//! The marker of a breakpoint, in the gutter and in the Breakpoints panel.

use egui::{Color32, Pos2, Shape, Stroke, Ui, vec2};

use crate::app::theme::Palette;
use crate::workspace::BreakpointSettings;

const RADIUS: f32 = 4.5;

/// A breakpoint is a circle, and a log point a diamond. It is hollow if disabled, and grey and crossed if unresolved.
pub fn paint(ui: &Ui, centre: Pos2, settings: &BreakpointSettings, is_unresolved: bool) {
    let (palette, options) = (Palette::of(ui), &settings.options);
    let colour = match options {
        _ if is_unresolved => palette.dim,
        _ if options.log_message.is_some() => palette.cyan,
        _ if options.condition.is_some() || options.ignore_count > 0 => palette.orange,
        _ => palette.red,
    };
    let fill = if settings.is_enabled && !is_unresolved { colour } else { Color32::TRANSPARENT };
    let stroke = Stroke::new(1.0, colour);
    if options.log_message.is_some() {
        let corners = [vec2(0.0, -1.0), vec2(1.0, 0.0), vec2(0.0, 1.0), vec2(-1.0, 0.0)];
        ui.painter().add(Shape::convex_polygon(
            corners.map(|corner| centre + corner * (RADIUS + 1.0)).into(),
            fill,
            stroke,
        ));
    } else {
        ui.painter().circle(centre, RADIUS, fill, stroke);
    }
    if is_unresolved {
        ui.painter().line_segment([centre + vec2(-RADIUS, RADIUS), centre + vec2(RADIUS, -RADIUS)], stroke);
    }
}

pub fn describe(settings: &BreakpointSettings, unresolved_reason: Option<&str>) -> String {
    let id = settings.id.map_or_default(|id| format!(" {id}"));
    let status = match unresolved_reason {
        _ if !settings.is_enabled => "\nDisabled".to_owned(),
        Some(reason) => format!("\nUnresolved: {reason}"),
        None => String::new(),
    };
    format!("Breakpoint{id}{}{status}\nRight-click to edit", settings.options)
}
