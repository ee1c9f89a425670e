//! The source editor: text on a grid, with line metrics, diagnostics and the debugger's highlights.

pub mod breakpoint_marker;
mod completion;
mod find;
mod gutters;
mod keys;
mod paint;
mod rows;
mod status;
mod tooltip;
mod viewport;

use egui::{Align, CursorIcon, EventFilter, Id, Popup, Rect, Response, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use self::completion::CompletionPopup;
use self::find::FindBar;
use self::rows::{TextGrid, VisualRow};
use self::viewport::{ROW_HEIGHT, TextViewport};
use super::actions::{debug, edit, program};
use super::context::WindowState;
use super::widgets;
use crate::app::commands::{BreakpointCommand, BreakpointReference, ContestCommand, ProgramCommand};
use crate::app::{AppCommand, ViewContext};

use crate::ide::{MarginNumbers, SymbolReference, text_search};
use crate::workspace::{Document, DocumentId, Revision, Selection, Workspace};

const TOP_MARGIN: f32 = 8.0;
const MIN_COLUMN_COUNT: usize = 12;

/// The settings that determine line wrapping.
#[derive(Clone, Copy, Default, PartialEq)]
struct WrapOptions {
    column_count: usize,
    is_spread_view: bool,
    shows_glyphs: bool,
}

#[derive(Default)]
pub struct Editor {
    pub find_bar: FindBar,
    pub completion: CompletionPopup,
    pub should_focus: bool,
    pub should_reveal_caret: bool,
    /// Whether letter keys type the machine's graphic characters.
    pub is_graphics_mode: bool,
    /// An offset to scroll to in the next frame.
    pub scroll_target: Option<usize>,
    /// The result of Find references, which is shown until the revision changes.
    pub highlighted_references: Option<(Revision, Vec<SymbolReference>)>,
    hover: tooltip::HoverTooltip,
    wrap_options: WrapOptions,
    rows: Vec<VisualRow>,
    /// The options, text revision and analysis count for which `rows` was computed.
    rows_cache_key: Option<(WrapOptions, Revision, usize)>,
    visible_row_count: usize,
    /// The offset that stays visible when the spread view is toggled.
    anchor_offset: usize,
    /// The column that the caret returns to after moving vertically through shorter rows.
    goal_column: Option<usize>,
    /// The closing brackets after the caret that the editor has added, and which typing one passes over.
    added_bracket_count: usize,
}

pub fn focus_id(document: DocumentId) -> Id {
    Id::unique(("editor", document))
}

/// What an editor can access while it is drawn. It changes only its own document and its project's settings line directly.
pub struct EditorContext<'a> {
    pub document_id: DocumentId,
    pub workspace: &'a mut Workspace,
    pub window: WindowState<'a>,
}

impl EditorContext<'_> {
    fn as_view(&self) -> ViewContext<'_> {
        ViewContext { workspace: self.workspace, window: self.window }
    }
}

impl Editor {
    fn grid<'a>(&self, document: &'a Document) -> TextGrid<'a> {
        TextGrid {
            text: document.buffer.text(),
            glyphs: if self.wrap_options.shows_glyphs { &document.analysis.glyphs } else { &[] },
        }
    }

    fn update_rows(&mut self, document: &Document) {
        let cache_key = Some((self.wrap_options, document.buffer.revision(), document.analysis_count()));
        if self.rows_cache_key != cache_key {
            let spread = if self.wrap_options.is_spread_view
                && gutters::select_margin_numbers(document) != MarginNumbers::Rows
            {
                &document.analysis.statements[..]
            } else {
                &[]
            };
            self.rows = self.grid(document).wrap_lines(
                &document.buffer,
                self.wrap_options.column_count.max(MIN_COLUMN_COUNT),
                spread,
            );
            self.rows_cache_key = cache_key;
        }
    }

    /// Returns `None` if the document has been closed.
    pub fn show(&mut self, ui: &mut Ui, context: &mut EditorContext, commands: &mut Vec<AppCommand>) -> Option<()> {
        let id = context.document_id;
        status::show_banners(ui, context.workspace.document(id)?, commands);
        let (spread, glyphs) =
            (context.workspace.preferences.is_spread_view, context.workspace.preferences.shows_glyphs);
        let document = context.workspace.document_mut(id)?;
        let found = self.find_bar.show(ui, &mut document.buffer);
        self.should_reveal_caret |= found.has_moved_selection;
        self.should_focus |= found.was_closed;

        let (advance, left) = (viewport::advance(ui), gutters::compute_left_width(document));
        let columns = ((ui.available_width() - left - gutters::RIGHT_WIDTH) / advance) as usize;
        if self.rows_cache_key.is_some() && spread != self.wrap_options.is_spread_view {
            self.scroll_target = Some(self.anchor_offset);
        }
        self.wrap_options = WrapOptions { column_count: columns, is_spread_view: spread, shows_glyphs: glyphs };
        if ui.memory(|memory| memory.has_focus(focus_id(id))) {
            self.handle_input_events(ui, document);
        } else if !ui.input(|input| input.pointer.any_down()) {
            self.completion.close();
        }
        context.workspace.update_project(id);
        let document = context.workspace.document_mut(id)?;
        self.completion.update(document);
        self.update_rows(document);
        status::show_status_bar(ui, context, commands, &mut self.is_graphics_mode);

        let area = ScrollArea::vertical().id_salt(id).auto_shrink(false).animated(false).min_scrolled_height(0.0);
        area.show_viewport(ui, |ui, visible_rect| {
            self.show_text_area(ui, context, commands, visible_rect, (advance, left))
        })
        .inner
    }

    fn show_text_area(
        &mut self,
        ui: &mut Ui,
        context: &mut EditorContext,
        commands: &mut Vec<AppCommand>,
        visible_rect: Rect,
        sizes: (f32, f32),
    ) -> Option<()> {
        let (advance, left) = sizes;
        let id = context.document_id;
        let height = TOP_MARGIN + (self.rows.len() + 2) as f32 * ROW_HEIGHT;
        let area = ui.allocate_space(vec2(ui.available_width(), height.max(visible_rect.height()))).1;
        let response = ui.interact(area, focus_id(id), Sense::click_and_drag()).on_hover_cursor(CursorIcon::Text);
        let row_at = |y: f32| (((y - TOP_MARGIN) / ROW_HEIGHT) as usize).min(self.rows.len());
        let visible = row_at(visible_rect.top())..row_at(visible_rect.bottom() + ROW_HEIGHT);
        self.visible_row_count = (visible_rect.height() / ROW_HEIGHT) as usize;

        let rows = std::mem::take(&mut self.rows);
        let document = context.workspace.document(id)?;
        let origin = area.min + vec2(left, TOP_MARGIN);
        let viewport =
            TextViewport { grid: self.grid(document), rows: &rows, area, origin, advance, visible_rows: visible };
        let selection = read_pointer_selection(ui, &response, &viewport, document);
        let shown = selection.unwrap_or(document.buffer.selection());
        let current = paint::paint(ui, &viewport, context.workspace, document, self, shown, response.has_focus());
        let gutter_click = gutters::show_left_gutter(ui, &viewport, context.workspace, document, current)
            .map(|click| (rows[click.row_index].span.clone(), click.is_secondary));
        let annotation = gutters::show_right_gutter(ui, &viewport, &document.analysis.line_annotations)
            .map(|annotation| annotation.span.start);
        let fix = self.hover.show(&response, &viewport, context.workspace, document);
        let completion_corner = self.completion.prefix_start().map(|start| viewport.caret_rect(start).left_bottom());
        let mut marked = current.map(|(offset, _)| offset).into_iter().chain([shown.caret]);
        let middle = &rows[viewport.visible_rows.start.midpoint(viewport.visible_rows.end).min(rows.len() - 1)];
        self.anchor_offset = marked.find(|&offset| viewport.is_visible(&(offset..offset))).unwrap_or(middle.span.start);
        self.apply_scroll_requests(ui, &response, &viewport, shown.caret);
        response.widget_info(|| WidgetInfo {
            label: Some("Editor".into()),
            ..WidgetInfo::text_edit(true, "", viewport.grid.text, "")
        });
        self.rows = rows;

        let document = context.workspace.document_mut(id)?;
        if let Some(selection) = selection.or(annotation.map(Selection::at)) {
            document.buffer.select(selection);
            self.completion.close();
            self.goal_column = None;
            self.added_bracket_count = 0;
            self.should_focus = true;
        }
        match gutter_click {
            Some((row, true)) => {
                let reference = document.find_breakpoint_span_in(row).map(|span| BreakpointReference::Source(id, span));
                commands.extend(reference.map(|reference| BreakpointCommand::Edit(reference).into()));
            }
            Some((row, false)) => {
                document.toggle_breakpoint_in(row);
                ui.request_repaint();
            }
            None => {}
        }
        if let Some(fix) = fix {
            document.buffer.apply(fix.edits);
            self.should_focus = true;
        }
        self.should_focus |=
            completion_corner.is_some_and(|corner| self.completion.show(ui, corner, &mut document.buffer));
        self.update_focus(ui, context, &response);
        if annotation.is_some() && (program::FIND_SAVINGS.is_enabled)(&context.as_view()) {
            commands.push(ContestCommand::FindSavings.into());
        }
        if response.clicked() && ui.input(|input| input.modifiers.command) {
            commands.push(ProgramCommand::GoToDefinition.into());
        }
        Popup::context_menu(&response).show(|ui| show_context_menu(ui, &context.as_view(), commands));
        Some(())
    }

    fn apply_scroll_requests(&mut self, ui: &Ui, response: &Response, viewport: &TextViewport, caret: usize) {
        if std::mem::take(&mut self.should_reveal_caret) || response.dragged() {
            ui.scroll_to_rect(viewport.caret_rect(caret).expand2(vec2(0.0, TOP_MARGIN)), None);
        }
        let target = self.scroll_target.take().map(|offset| viewport.caret_rect(offset.min(viewport.grid.text.len())));
        if let Some(target) = target.filter(|target| !ui.clip_rect().contains_rect(*target)) {
            ui.scroll_to_rect(target, Some(Align::Center));
            ui.request_repaint();
        }
    }

    fn update_focus(&mut self, ui: &Ui, context: &mut EditorContext, response: &Response) {
        if !context.window.has_dialog && std::mem::take(&mut self.should_focus) {
            response.request_focus();
            ui.request_repaint();
        }
        if response.has_focus() {
            context.workspace.activate(context.document_id);
            let filter = EventFilter { tab: true, horizontal_arrows: true, vertical_arrows: true, escape: true };
            ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
        }
    }
}

/// Returns the selection that the pointer makes in this frame.
fn read_pointer_selection(
    ui: &Ui,
    response: &Response,
    viewport: &TextViewport,
    document: &Document,
) -> Option<Selection> {
    let (buffer, offset) = (&document.buffer, viewport.find_nearest_offset(response.interact_pointer_pos()?));
    let (pressed, shift) = ui.input(|input| (input.pointer.primary_pressed(), input.modifiers.shift));
    if response.triple_clicked() {
        Some(buffer.line_span(buffer.find_line_index(offset)).into())
    } else if response.double_clicked() {
        Some(text_search::find_word_at(buffer.text(), offset).into())
    } else if pressed && !shift || response.secondary_clicked() && !buffer.selection().span().contains(&offset) {
        Some(Selection::at(offset))
    } else if pressed || response.dragged_by(egui::PointerButton::Primary) {
        Some(Selection { caret: offset, ..buffer.selection() })
    } else {
        (response.clicked() || response.secondary_clicked()).then(|| buffer.selection())
    }
}

fn show_context_menu(ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
    widgets::menu_spacing(ui);
    let groups = [
        &[edit::CUT, edit::COPY, edit::PASTE][..],
        &[program::GO_TO_DEFINITION, program::FIND_REFERENCES, program::RENAME, program::FIND_SAVINGS],
        &[
            debug::TOGGLE_BREAKPOINT,
            debug::CONDITIONAL_BREAKPOINT,
            debug::LOG_POINT,
            debug::RUN_TO_CURSOR,
            debug::JUMP_TO_CURSOR,
            debug::WATCH_EXPRESSION,
            debug::FIND_WRITES,
        ],
    ];
    super::menu_bar::show_action_groups(ui, context, commands, &groups);
}
