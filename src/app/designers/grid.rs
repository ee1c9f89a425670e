//! A grid of cells that is drawn on with the pointer or the keyboard. Its owner stores the cells and paints them.

use egui::{Color32, CursorIcon, Event, EventFilter, Id, Key, Modifiers, Pos2, Rect, Response, Role, Sense, Ui, vec2};

use super::tools::{GridTool, TOOLS, tool_button};
use crate::app::theme::Palette;
use crate::app::widgets;
use crate::graphics::{Canvas, GridArea, GridEdit, MirrorAxis, PixelPosition};

/// What the grid shows in this frame.
pub struct GridView<'a, T> {
    pub id: Id,
    /// The accessible name.
    pub name: &'a str,
    pub rect: Rect,
    pub canvas: &'a Canvas<T>,
    pub pen: T,
    /// What the right button draws, and what a moved selection leaves behind.
    pub background: T,
    /// Whether a stroke that starts on a cell equal to `pen` draws `background`.
    pub toggles: bool,
    /// Whether the owner takes all key presses but the arrows, to type text.
    pub is_typing: bool,
}

impl<T> GridView<'_, T> {
    pub fn compute_cell_rect(&self, (x, y): PixelPosition) -> Rect {
        let size = self.rect.size() / vec2(self.canvas.width as f32, self.canvas.height as f32);
        Rect::from_min_size(self.rect.min + size * vec2(x as f32, y as f32), size)
    }

    fn find_cell(&self, position: Pos2) -> PixelPosition {
        let offset = (position - self.rect.min) / self.compute_cell_rect((0, 0)).size();
        self.clamp_point((offset.x as usize, offset.y as usize))
    }

    fn clamp_point(&self, (x, y): PixelPosition) -> PixelPosition {
        (x.min(self.canvas.width - 1), y.min(self.canvas.height - 1))
    }

    /// Paints the lines between the cells. Those at multiples of `period` are stronger.
    pub fn paint_rules(&self, ui: &Ui, period: PixelPosition) {
        let has_room = self.compute_cell_rect((0, 0)).height() > 5.0;
        let create_stroke = |index: usize, period: usize| {
            let strength = if index.is_multiple_of(period) { 1.0 } else { f32::from(has_room) * 0.45 };
            (1.0, Color32::from_gray(110).gamma_multiply(strength))
        };
        for x in 0..=self.canvas.width {
            ui.painter().vline(self.compute_cell_rect((x, 0)).left(), self.rect.y_range(), create_stroke(x, period.0));
        }
        for y in 0..=self.canvas.height {
            ui.painter().hline(self.rect.x_range(), self.compute_cell_rect((0, y)).top(), create_stroke(y, period.1));
        }
    }
}

pub enum GridEvent<T> {
    /// The following edits form a new undo step.
    BeginStroke,
    Edit(GridEdit<T>),
    /// Input that arrived while the grid had the focus, and that it has no use for.
    Unhandled(Event),
}

/// The pencil moves `from` with each step. The other tools show a preview until the stroke ends.
#[derive(Clone, Copy)]
struct ActiveStroke<T> {
    from: PixelPosition,
    value: T,
    is_from_pointer: bool,
    moves_selection: bool,
}

#[derive(Default)]
pub struct GridEditor<T> {
    tool: GridTool,
    /// The last position of the pointer or the arrow keys.
    pub cursor: PixelPosition,
    pub selection: Option<GridArea>,
    stroke: Option<ActiveStroke<T>>,
    events: Vec<GridEvent<T>>,
}

impl<T: Copy + Default + PartialEq> GridEditor<T> {
    pub fn select_tool(&mut self, tool: GridTool) {
        self.tool = tool;
        self.stroke = None;
        self.selection = None;
    }

    pub fn is_in_stroke(&self) -> bool {
        self.stroke.is_some()
    }

    /// Shows a button for each tool. Returns whether one was clicked.
    pub fn show_tool_buttons(&mut self, ui: &mut Ui) -> bool {
        let mut is_clicked = false;
        for (tool, icon, name, key) in TOOLS {
            if tool_button(ui, icon, name, key.name(), self.tool == tool) {
                self.select_tool(tool);
                is_clicked = true;
            }
        }
        is_clicked
    }

    /// Handles the input of this frame. The owner applies the events in order, paints the cells with
    /// [`GridEditor::find_preview`], and then calls [`GridEditor::paint_cursor`].
    pub fn handle_input(&mut self, ui: &Ui, view: &GridView<T>) -> (Response, Vec<GridEvent<T>>) {
        let response = ui.interact(view.rect, view.id, Sense::click_and_drag());
        let response =
            widgets::set_accessible_name(response, Role::Canvas, view.name).on_hover_cursor(CursorIcon::Crosshair);
        self.cursor = view.clamp_point(self.cursor);
        self.selection.take_if(|area| view.clamp_point(area.last()) != area.last());
        if response.has_focus() {
            let filter = EventFilter {
                horizontal_arrows: true,
                vertical_arrows: true,
                escape: self.selection.is_some(),
                ..EventFilter::default()
            };
            ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
        }
        // Events are handled individually, so that a fast stroke loses no points.
        for event in ui.input(|input| input.events.clone()) {
            self.handle_pointer_event(&event, &response, view);
            if response.has_focus() && !self.handle_key_event(&event, view) {
                self.events.push(GridEvent::Unhandled(event));
            }
        }
        (response, std::mem::take(&mut self.events))
    }

    /// Returns the edit that ending the stroke now would make.
    pub fn find_preview(&self, view: &GridView<T>) -> Option<GridEdit<T>> {
        let ActiveStroke { from, value, moves_selection, .. } = self.stroke?;
        match self.tool {
            GridTool::Line => Some(GridEdit::Line { from, to: self.cursor, value }),
            GridTool::Box => Some(GridEdit::Box { area: GridArea::from_corners(from, self.cursor), value }),
            GridTool::Select if moves_selection => {
                let to = self.find_visible_selection(view)?.origin;
                Some(GridEdit::Move { area: self.selection?, to, background: view.background })
            }
            _ => None,
        }
    }

    /// Paints the selection and the cursor.
    pub fn paint_cursor(&self, ui: &Ui, view: &GridView<T>, response: &Response) {
        let palette = Palette::of(ui);
        if let Some(area) = self.find_visible_selection(view) {
            let rect = view.compute_cell_rect(area.origin).union(view.compute_cell_rect(area.last()));
            widgets::paint_outline(ui, rect.expand(1.0), 0, 2.0, palette.orange);
        }
        if response.has_focus() || response.hovered() {
            widgets::paint_outline(ui, view.compute_cell_rect(self.cursor).expand(1.0), 2, 2.0, palette.accent);
        }
    }

    /// Returns the selection, or else all of `canvas`.
    pub fn find_target_area(&self, canvas: &Canvas<T>) -> GridArea {
        self.selection.unwrap_or(GridArea { origin: (0, 0), width: canvas.width, height: canvas.height })
    }

    /// The selection as the stroke in progress would leave it.
    fn find_visible_selection(&self, view: &GridView<T>) -> Option<GridArea> {
        match self.stroke.filter(|_| self.tool == GridTool::Select) {
            Some(ActiveStroke { from, moves_selection: true, .. }) => {
                let area = self.selection?;
                let x = (area.origin.0 + self.cursor.0).saturating_sub(from.0).min(view.canvas.width - area.width);
                let y = (area.origin.1 + self.cursor.1).saturating_sub(from.1).min(view.canvas.height - area.height);
                Some(GridArea { origin: (x, y), ..area })
            }
            Some(stroke) => Some(GridArea::from_corners(stroke.from, self.cursor)),
            None => self.selection,
        }
    }

    fn handle_pointer_event(&mut self, event: &Event, response: &Response, view: &GridView<T>) {
        let is_drawing = self.stroke.is_some_and(|stroke| stroke.is_from_pointer);
        let is_over = |position: Pos2| {
            response.rect.contains(position) && response.contains_pointer() && !egui::Popup::is_any_open(&response.ctx)
        };
        match *event {
            Event::PointerMoved(position) if is_drawing || is_over(position) && !view.is_typing => {
                self.move_cursor(view.find_cell(position));
            }
            Event::PointerButton { pos, button, pressed: true, .. } if is_over(pos) => {
                response.request_focus();
                self.cursor = view.find_cell(pos);
                if !view.is_typing {
                    let value = if button == egui::PointerButton::Primary { view.pen } else { view.background };
                    self.begin_stroke(view, value, true);
                }
            }
            Event::PointerButton { pressed: false, .. } if is_drawing => self.end_stroke(view),
            _ => {}
        }
    }

    /// Returns whether `event` was used.
    fn handle_key_event(&mut self, event: &Event, view: &GridView<T>) -> bool {
        let &Event::Key { key, pressed, repeat, modifiers, .. } = event else { return false };
        if key == Key::Space && !pressed && self.tool == GridTool::Pencil {
            self.end_stroke(view);
        }
        if !pressed || modifiers != Modifiers::NONE {
            return false;
        }
        if let Some((right, down)) = find_arrow_direction(key) {
            let (x, y) = self.cursor;
            self.move_cursor(view.clamp_point((x.saturating_add_signed(right), y.saturating_add_signed(down))));
            return true;
        }
        let area = self.find_target_area(view.canvas);
        let edit = match key {
            _ if view.is_typing => return false,
            Key::Escape => {
                self.selection = None;
                None
            }
            Key::Space if repeat => None,
            Key::Space => {
                if self.stroke.is_some() {
                    self.end_stroke(view)
                } else {
                    self.begin_stroke(view, view.pen, false)
                }
                None
            }
            Key::H => Some(GridEdit::Mirror { area, axis: MirrorAxis::LeftRight }),
            Key::V => Some(GridEdit::Mirror { area, axis: MirrorAxis::TopBottom }),
            Key::Delete => Some(GridEdit::FillArea { area, value: view.background }),
            _ => {
                let Some(&(tool, ..)) = TOOLS.iter().find(|&&(.., shortcut)| shortcut == key) else { return false };
                self.select_tool(tool);
                None
            }
        };
        self.events.extend(edit.into_iter().flat_map(|edit| [GridEvent::BeginStroke, GridEvent::Edit(edit)]));
        true
    }

    fn begin_stroke(&mut self, view: &GridView<T>, pen: T, is_from_pointer: bool) {
        let from = self.cursor;
        let value = if view.toggles && view.canvas.get(from) == pen { view.background } else { pen };
        let moves_selection = self.selection.is_some_and(|area| area.contains(from));
        self.events.push(GridEvent::BeginStroke);
        self.stroke =
            (self.tool != GridTool::Fill).then_some(ActiveStroke { from, value, is_from_pointer, moves_selection });
        match self.tool {
            GridTool::Pencil => self.move_cursor(from),
            GridTool::Fill => self.events.push(GridEvent::Edit(GridEdit::Fill { start: from, value })),
            _ => {}
        }
    }

    fn move_cursor(&mut self, point: PixelPosition) {
        self.cursor = point;
        if self.tool == GridTool::Pencil
            && let Some(stroke) = self.stroke
        {
            self.stroke = Some(ActiveStroke { from: point, ..stroke });
            self.events.push(GridEvent::Edit(GridEdit::Line { from: stroke.from, to: point, value: stroke.value }));
        }
    }

    fn end_stroke(&mut self, view: &GridView<T>) {
        self.events.extend(self.find_preview(view).map(GridEvent::Edit));
        self.selection = self.find_visible_selection(view);
        self.stroke = None;
    }
}

/// Returns the step to the right and down for an arrow key.
pub fn find_arrow_direction(key: Key) -> Option<(isize, isize)> {
    match key {
        Key::ArrowLeft => Some((-1, 0)),
        Key::ArrowRight => Some((1, 0)),
        Key::ArrowUp => Some((0, -1)),
        Key::ArrowDown => Some((0, 1)),
        _ => None,
    }
}
