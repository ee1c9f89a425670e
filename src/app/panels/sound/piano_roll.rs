//! The piano roll: a grid with a row for each pitch and a column for each sixteenth note.

use egui::{Align, Align2, Event, Id, Rect, ScrollArea, Sense, Ui, pos2, vec2};

use crate::app::designers::grid::{GridEditor, GridEvent, GridView};
use crate::app::designers::tools::GridTool;
use crate::app::theme::{self, Palette};
use crate::audio::{Note, ROLL_STEPS_PER_WHOLE_NOTE, Tune, format_pitch};
use crate::graphics::{Canvas, GridEdit, PixelPosition};

const CELL_SIZE: egui::Vec2 = vec2(16.0, 12.0);
const KEY_WIDTH: f32 = 30.0;
const STEPS: f64 = ROLL_STEPS_PER_WHOLE_NOTE as f64;
/// The number of whole notes that the grid has after the tune's end.
const SPARE_LENGTH: usize = 4;
/// The pitch that is in the middle of an empty roll.
const INITIAL_PITCH: u8 = 31;

#[derive(Default)]
pub struct PianoRoll {
    editor: GridEditor<bool>,
    /// The name of the tune that the view has been scrolled to.
    shown_name: Option<String>,
}

impl PianoRoll {
    /// A click draws a note of `note_length` whole notes. Returns the notes to play if the tune was edited.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        name: &str,
        tune: &mut Tune,
        max_pitch: u8,
        note_length: f64,
    ) -> Option<Vec<Note>> {
        let is_new = self.shown_name.replace(name.to_owned()).as_deref() != Some(name);
        let canvas = create_canvas(tune, max_pitch);
        let show_grid = |ui: &mut Ui| {
            let size = CELL_SIZE * vec2(canvas.width as f32, canvas.height as f32);
            let (mut rect, _) = ui.allocate_exact_size(size + vec2(KEY_WIDTH, 0.0), Sense::hover());
            rect.min.x += KEY_WIDTH;
            let (id, name) = (Id::unique("piano roll"), "Piano roll");
            let view = GridView {
                id,
                name,
                rect,
                canvas: &canvas,
                pen: true,
                background: false,
                toggles: true,
                is_typing: false,
            };
            if is_new {
                let pitch = tune.notes.iter().find_map(|note| note.pitch).unwrap_or(INITIAL_PITCH);
                self.editor.cursor = (0, usize::from(max_pitch.saturating_sub(pitch)));
                self.editor.select_tool(GridTool::Line);
                ui.scroll_to_rect(view.compute_cell_rect(self.editor.cursor), Some(Align::Center));
            }
            let previous_cursor = self.editor.cursor;
            let (response, events) = self.editor.handle_input(ui, &view);
            let mut played_notes = None;
            for event in events {
                match event {
                    GridEvent::Edit(GridEdit::Line { from, to, value }) => {
                        played_notes = Some(Vec::from_iter(apply_stroke(
                            tune,
                            max_pitch,
                            from,
                            to.0,
                            value.then_some(note_length),
                        )));
                    }
                    // The roll has one tool, whatever the grid's shortcuts select.
                    GridEvent::Unhandled(Event::Text(text)) if text != " " => self.editor.select_tool(GridTool::Line),
                    _ => {}
                }
            }
            if self.editor.cursor != previous_cursor && ui.input(|input| !input.pointer.is_moving()) {
                ui.scroll_to_rect(view.compute_cell_rect(self.editor.cursor), None);
            }
            paint_roll(ui, &view, tune, max_pitch);
            if let Some(GridEdit::Line { from, to, .. }) = self.editor.find_preview(&view) {
                let stroke = view.compute_cell_rect(from).union(view.compute_cell_rect((to.0, from.1)));
                ui.painter().rect_filled(stroke, 2.0, Palette::of(ui).accent.gamma_multiply(0.5));
            }
            self.editor.paint_cursor(ui, &view, &response);
            paint_keys(ui, &view, max_pitch, self.editor.cursor.1);
            played_notes
        };
        ScrollArea::both().id_salt("piano roll area").auto_shrink(false).animated(false).show(ui, show_grid).inner
    }
}

/// Marks the cells whose centre a note covers.
fn create_canvas(tune: &Tune, max_pitch: u8) -> Canvas<bool> {
    let width = (tune.compute_length().ceil() as usize + SPARE_LENGTH) * ROLL_STEPS_PER_WHOLE_NOTE;
    let mut canvas = Canvas::from_fn(width, usize::from(max_pitch) + 1, |_| false);
    for (range, note) in tune.locate_notes() {
        let Some(row) = note.pitch.and_then(|pitch| max_pitch.checked_sub(pitch)) else { continue };
        let first_column = (range.start * STEPS).round() as usize;
        for column in first_column..((range.end * STEPS).round() as usize).max(first_column + 1) {
            canvas.set((column, row.into()), true);
        }
    }
    canvas
}

/// Draws a note from `from` to `end_column`, and returns it. Without `click_length`, erases the notes there instead.
fn apply_stroke(
    tune: &mut Tune,
    max_pitch: u8,
    (column, row): PixelPosition,
    end_column: usize,
    click_length: Option<f64>,
) -> Option<Note> {
    let pitch = max_pitch - row as u8;
    let (start, end) = (column.min(end_column) as f64 / STEPS, (column.max(end_column) + 1) as f64 / STEPS);
    let list_covered = |tune: &Tune| -> Vec<usize> {
        let notes = tune.locate_notes().enumerate();
        let covered = notes.filter(|(_, (range, note))| {
            note.pitch == Some(pitch) && range.start < end - 1e-6 && range.end > start + 1e-6
        });
        covered.map(|(index, _)| index).collect()
    };
    let Some(click_length) = click_length else {
        for index in list_covered(tune).into_iter().rev() {
            tune.erase_note(index);
        }
        return None;
    };
    tune.insert_note(start, if column == end_column { click_length } else { end - start }, pitch);
    list_covered(tune).first().map(|&index| tune.notes[index])
}

fn is_black_key(pitch: u8) -> bool {
    matches!(pitch % 12, 1 | 3 | 6 | 8 | 10)
}

fn paint_roll(ui: &Ui, view: &GridView<bool>, tune: &Tune, max_pitch: u8) {
    let (palette, painter) = (Palette::of(ui), ui.painter());
    let compute_row_range =
        |pitch: u8| view.compute_cell_rect((0, usize::from(max_pitch.saturating_sub(pitch)))).y_range();
    for pitch in 0..=max_pitch {
        let fill = if is_black_key(pitch) { palette.backdrop } else { palette.raised };
        painter.rect_filled(Rect::from_x_y_ranges(view.rect.x_range(), compute_row_range(pitch)), 0.0, fill);
    }
    view.paint_rules(ui, (ROLL_STEPS_PER_WHOLE_NOTE / 4, usize::MAX));
    let compute_x = |position: f64| view.rect.left() + (position * STEPS) as f32 * CELL_SIZE.x;
    for (range, note) in tune.locate_notes() {
        let Some(pitch) = note.pitch else { continue };
        let rect = Rect::from_x_y_ranges(compute_x(range.start)..=compute_x(range.end), compute_row_range(pitch));
        painter.rect_filled(rect.shrink(1.0), 2.0, palette.green);
    }
}

/// Paints the names of the white keys and of the cursor's row at the left edge of the visible area.
fn paint_keys(ui: &Ui, view: &GridView<bool>, max_pitch: u8, cursor_row: usize) {
    let (palette, left) = (Palette::of(ui), ui.clip_rect().left());
    ui.painter().rect_filled(Rect::from_x_y_ranges(left..=left + KEY_WIDTH, view.rect.y_range()), 0.0, palette.panel);
    for (row, pitch) in
        (0..=max_pitch).rev().enumerate().filter(|&(row, pitch)| row == cursor_row || !is_black_key(pitch))
    {
        let position = pos2(left + 4.0, view.compute_cell_rect((0, row)).center().y);
        let colour = if row == cursor_row { palette.accent } else { palette.dim };
        ui.painter().text(position, Align2::LEFT_CENTER, format_pitch(pitch), theme::mono(10.0), colour);
    }
}
