//! The Events panel: the register writes and interrupts of one frame, plotted by raster line and cycle.

use egui::{Align2, Color32, Mesh, Pos2, Rect, RichText, Role, Sense, Ui, UiBuilder, Vec2, pos2, vec2};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::InspectCommand;
use crate::app::screen::{ScreenTexture, ScreenTransform};
use crate::app::table::{self, Column, Table};
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::debug::{RasterEvent, RasterEventKind};
use crate::machine::{Cycle, VideoTiming};
use crate::workspace::emulator::{EmulatorSnapshot, RasterEventQuery};

pub const SPEC: PanelSpec =
    PanelSpec::new("Events", "Events", Icon::ChartScatter, DockRegion::Game, |panels| &mut panels.events);

const INTERRUPT_CATEGORY: &str = "Interrupts";
/// The space for the axes, at the left and at the top of the plot.
const AXIS_SIZE: Vec2 = vec2(44.0, 32.0);
/// In a wider panel, the list is beside the plot.
const MAX_STACKED_ASPECT_RATIO: f32 = 1.9;
/// The least distance between two ticks of an axis, in points.
const MIN_TICK_DISTANCE: f32 = 36.0;
const MARKER_SIZE: f32 = 4.0;
/// The pointer selects the nearest event within this distance.
const PICK_RADIUS: f32 = 8.0;

#[derive(Default)]
pub struct EventsPanel {
    query: RasterEventQuery,
    hidden_categories: Vec<&'static str>,
    texture: ScreenTexture,
}

/// Converts between cycles and screen points.
#[derive(Clone, Copy)]
struct RasterPlot {
    rect: Rect,
    timing: VideoTiming,
}

impl RasterPlot {
    fn to_point(self, line: f32, line_cycle: f32) -> Pos2 {
        let size = vec2(self.timing.cycles_per_line.into(), self.timing.line_count.into());
        self.rect.lerp_inside(vec2(line_cycle, line) / size)
    }

    fn locate_cycle(self, cycle: Cycle) -> Pos2 {
        let (line, line_cycle) = self.timing.to_raster_position(cycle);
        self.to_point(f32::from(line) + 0.5, f32::from(line_cycle) + 0.5)
    }
}

fn get_category(event: &RasterEvent) -> &'static str {
    match event.kind {
        RasterEventKind::Write { target, .. } => target.device,
        RasterEventKind::Interrupt { .. } => INTERRUPT_CATEGORY,
    }
}

fn choose_colour(palette: &Palette, snapshot: &EmulatorSnapshot, category: &str) -> Color32 {
    let colours = [palette.cyan, palette.green, palette.yellow, palette.violet, palette.accent, palette.orange];
    let mut devices = snapshot.machine.model().spec().chips.written_devices().iter();
    devices.position(|&device| device == category).map_or(palette.red, |index| colours[index % colours.len()])
}

/// Returns what happened, the value that was written, and the instruction's address.
fn describe_event(snapshot: &EmulatorSnapshot, event: &RasterEvent) -> [String; 3] {
    let instruction = snapshot.address_names().format_code_address(event.instruction_address);
    match event.kind {
        RasterEventKind::Write { target, address, value } => {
            [format!("{} ${address:04X} {}", target.device, target.register), format!("${value:02X}"), instruction]
        }
        RasterEventKind::Interrupt { source } => [source.to_owned(), String::new(), instruction],
    }
}

impl Panel for EventsPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let content = "register writes and interrupts";
        let Some(snapshot) = super::find_snapshot_or_show_placeholder(ui, context, Icon::ChartScatter, content) else {
            return;
        };
        let Some(emulator) = context.emulator() else { return };
        let all_events = self.query.poll(emulator);
        widgets::toolbar(ui, "event categories", Edge::Top, |ui| self.show_legend(ui, snapshot, &all_events));
        let events: Vec<&RasterEvent> =
            all_events.iter().filter(|event| !self.hidden_categories.contains(&get_category(event))).collect();
        let available = ui.available_size();
        let is_wide = available.x > MAX_STACKED_ASPECT_RATIO * available.y;
        let list = if is_wide {
            egui::Panel::right("event list beside").default_size(available.x * 0.5)
        } else {
            egui::Panel::bottom("event list below").default_size(available.y * 0.3)
        };
        let list = list.frame(egui::Frame::NONE).resizable(true).min_size(3.0 * table::ROW_HEIGHT);
        let clicked_row = list.show(ui, |ui| show_list(ui, snapshot, &events)).inner;
        if let Some(event) = self.show_plot(ui, snapshot, &events).or(clicked_row) {
            commands.push(InspectCommand::GoToInstruction(event.instruction_cycle, event.instruction_address).into());
        }
    }
}

impl EventsPanel {
    fn show_legend(&mut self, ui: &mut Ui, snapshot: &EmulatorSnapshot, events: &[RasterEvent]) {
        let palette = Palette::of(ui);
        let devices = snapshot.machine.model().spec().chips.written_devices().iter().copied();
        for category in std::iter::once(INTERRUPT_CATEGORY).chain(devices) {
            let is_hidden = self.hidden_categories.contains(&category);
            let count = events.iter().filter(|event| get_category(event) == category).count();
            let colour = if is_hidden { palette.faint } else { choose_colour(palette, snapshot, category) };
            let symbol = widgets::icon(if is_hidden { Icon::Square } else { Icon::SquareCheck }).color(colour);
            let label = (
                symbol,
                RichText::new(category).size(12.0).color(if count > 0 { palette.text } else { palette.faint }),
            );
            let button = ui.add(egui::Button::new(label).gap(4.0).frame_when_inactive(false));
            let button = widgets::set_accessible_name(button, Role::Button, category);
            if button.on_hover_text(format!("{} in this frame", widgets::format_count(count, "event"))).clicked() {
                self.hidden_categories.retain(|&hidden| hidden != category);
                self.hidden_categories.extend((!is_hidden).then_some(category));
            }
        }
    }

    /// Returns the event that was clicked.
    fn show_plot(&mut self, ui: &mut Ui, snapshot: &EmulatorSnapshot, events: &[&RasterEvent]) -> Option<RasterEvent> {
        let (palette, machine) = (Palette::of(ui), &*snapshot.machine);
        let (timing, placement) =
            (machine.model().spec().timing, machine.model().spec().chips.locate_frame_buffer(machine));
        let line_pixels = f32::from(timing.cycles_per_line) * f32::from(placement.pixels_per_cycle);
        let raster_size = vec2(line_pixels, timing.line_count.into());
        let (available, response) = ui.allocate_exact_size(ui.available_size(), Sense::click());
        let area = Rect::from_min_max(available.min + AXIS_SIZE, available.max - vec2(12.0, 8.0));
        let scale = (area.size() / raster_size).min_elem().max(0.05);
        let corner = pos2(area.center().x - scale * line_pixels / 2.0, area.top());
        let plot = RasterPlot { rect: Rect::from_min_size(corner, raster_size * scale), timing };

        ui.painter().rect_filled(plot.rect, 0, palette.raised);
        let mut clipped = ui.new_child(UiBuilder::new().max_rect(plot.rect));
        clipped.shrink_clip_rect(plot.rect);
        let (first_line, first_cycle) = timing.to_raster_position(placement.first_cycle);
        let origin = plot.to_point(first_line.into(), first_cycle.into());
        let picture_size = vec2(snapshot.frame_buffer.width as f32, snapshot.frame_buffer.height as f32) * scale;
        // A row of the picture that runs past the end of a raster line continues on the next one.
        for offset in [Vec2::ZERO, vec2(-plot.rect.width(), scale)] {
            let rect = Rect::from_min_size(origin + offset, picture_size);
            let transform = ScreenTransform::from_exact_rect(rect, scale, ui.pixels_per_point());
            self.texture.paint(&clipped, &snapshot.frame_buffer, &transform);
        }
        ui.painter().rect_filled(plot.rect, 0, palette.panel.gamma_multiply(0.68));
        paint_axes(ui, plot);

        let beam = plot.locate_cycle(machine.cycle());
        if !snapshot.is_playing {
            ui.painter().hline(plot.rect.x_range(), beam.y, (1.0, palette.text.gamma_multiply(0.5)));
            ui.painter().circle_stroke(beam, 5.0, (1.2, palette.text));
        }
        let mut mesh = Mesh::default();
        for event in events {
            let category = get_category(event);
            let size = if category == INTERRUPT_CATEGORY { 1.8 * MARKER_SIZE } else { MARKER_SIZE };
            let marker = Rect::from_center_size(plot.locate_cycle(event.cycle), Vec2::splat(size));
            mesh.add_colored_rect(marker, choose_colour(palette, snapshot, category));
        }
        ui.painter().add(mesh);

        let response = widgets::set_accessible_name(response, Role::Image, "Raster plot");
        let pointer = response.hover_pos()?;
        let distances = events.iter().map(|&event| (plot.locate_cycle(event.cycle).distance(pointer), event));
        let (_, &event) = distances
            .filter(|(distance, _)| *distance <= PICK_RADIUS)
            .min_by(|one, other| one.0.total_cmp(&other.0))?;
        ui.painter().circle_stroke(plot.locate_cycle(event.cycle), 7.0, (1.5, palette.accent));
        let ((line, line_cycle), [what, value, instruction]) =
            (timing.to_raster_position(event.cycle), describe_event(snapshot, &event));
        let value = if value.is_empty() { value } else { format!(" = {value}") };
        let text = format!("{what}{value}\nLine {line}, cycle {line_cycle}\nClick to go to {instruction}");
        response.on_hover_text_at_pointer(text).clicked().then_some(event)
    }
}

fn paint_axes(ui: &Ui, plot: RasterPlot) {
    let (palette, painter, font) = (Palette::of(ui), ui.painter(), theme::mono(10.5));
    let grid_stroke = (1.0, palette.faint.gamma_multiply(0.18));
    let find_min_interval = |count: u16, length: f32| (f32::from(count) * MIN_TICK_DISTANCE / length).ceil() as usize;
    let line_tick_interval = find_min_interval(plot.timing.line_count, plot.rect.height()).next_multiple_of(50);
    for line in (0..plot.timing.line_count).step_by(line_tick_interval) {
        let start = plot.to_point(line.into(), 0.0);
        painter.hline(plot.rect.x_range(), start.y, grid_stroke);
        painter.text(start - vec2(5.0, 0.0), Align2::RIGHT_CENTER, line, font.clone(), palette.faint);
    }
    let cycle_tick_interval = find_min_interval(plot.timing.cycles_per_line, plot.rect.width()).next_power_of_two();
    for line_cycle in (0..plot.timing.cycles_per_line).step_by(cycle_tick_interval) {
        let start = plot.to_point(0.0, line_cycle.into());
        painter.vline(start.x, plot.rect.y_range(), grid_stroke);
        painter.text(start - vec2(0.0, 3.0), Align2::CENTER_BOTTOM, line_cycle, font.clone(), palette.faint);
    }
    widgets::paint_outline(ui, plot.rect, 0, 1.0, palette.border);
    let title_position = plot.rect.center_top() - vec2(0.0, 17.0);
    painter.text(title_position, Align2::CENTER_BOTTOM, "Cycle in the line", theme::bold(11.0), palette.faint);
    let title_position = plot.to_point(line_tick_interval as f32 / 2.0, 0.0) - vec2(5.0, 0.0);
    painter.text(title_position, Align2::RIGHT_CENTER, "Line", theme::bold(11.0), palette.faint);
}

/// Returns the event that was clicked.
fn show_list(ui: &mut Ui, snapshot: &EmulatorSnapshot, events: &[&RasterEvent]) -> Option<RasterEvent> {
    let columns = [
        Column::number("Line", 4),
        Column::number("Cycle", 5),
        Column::flexible("Event", 3),
        Column::number("Value", 5),
        // A narrow list leaves the instruction to the tooltip.
        Column::flexible("Instruction", if ui.available_width() > 500.0 { 3 } else { 0 }),
    ];
    let (palette, table, mut clicked) = (Palette::of(ui), Table::begin(ui, &columns), None);
    table.show_rows(ui, events.len(), |ui, index| {
        let event = events[index];
        let (line, line_cycle) = snapshot.machine.model().spec().timing.to_raster_position(event.cycle);
        let [what, value, instruction] = describe_event(snapshot, event);
        let cells = [
            (&*line.to_string(), palette.dim),
            (&line_cycle.to_string(), palette.dim),
            (&what, palette.text),
            (&value, palette.orange),
            (&instruction, palette.dim),
        ];
        let is_current = event.instruction_cycle == snapshot.machine.cycle();
        let row = table.show_row(ui, &format!("Line {line}: {what}"), is_current, &cells);
        table::paint_marker(ui, &row, choose_colour(palette, snapshot, get_category(event)));
        clicked = clicked.or(row.clicked().then_some(*event));
    });
    clicked
}
