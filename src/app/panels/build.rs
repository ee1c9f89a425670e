//! The Build panel: the lines that a structured source is built as, or that a plain listing would shrink to.

use std::sync::Arc;

use egui::text::{LayoutJob, TextFormat};
use egui::{Align, Color32, CursorIcon, Label, RichText, Role, Sense, Ui};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::ProgramCommand;
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext, actions};
use crate::basic::Listing;
use crate::basic::count::ProgramSize;
use crate::common::{FileSpan, Span};
use crate::host::TaskHandle;
use crate::project::Program;
use crate::shrink;
use crate::workspace::{Document, DocumentId};

pub const SPEC: PanelSpec =
    PanelSpec::new("Shrunk", "Build", Icon::Shrink, DockRegion::BelowGame, |panels| &mut panels.build).tall();

const MAX_SHOWN_LINE_COUNT: usize = 200;

struct BuildView {
    program: Arc<Program>,
    size: ProgramSize,
    remarks: Vec<String>,
    lines: Vec<BuiltLine>,
}

struct BuiltLine {
    text: String,
    /// The span of each statement in `text`, with the source statements that it implements.
    statements: Vec<(Span, Vec<FileSpan>)>,
}

#[derive(Default)]
pub struct BuildPanel {
    request: Option<(DocumentId, Arc<Program>)>,
    task: Option<TaskHandle<BuildView>>,
    view: Option<anyhow::Result<BuildView>>,
    /// The row of the source whose code has been scrolled to.
    revealed_row: Option<FileSpan>,
}

impl BuildView {
    fn new(program: Arc<Program>) -> anyhow::Result<BuildView> {
        let Some(build) = program.structured() else {
            let shrunk = shrink::shrink_unverified(&program, program.read_settings().category)?;
            let lines = list_lines(&shrunk.text, &Listing::new(&shrunk.text, program.model()), |_| Vec::new());
            return Ok(BuildView { program, size: shrunk.size, remarks: shrunk.remarks, lines });
        };
        anyhow::ensure!(program.fatal_diagnostics().next().is_none(), "the source has errors, so it is not built");
        let compiled = &build.compiled;
        let lines =
            list_lines(&compiled.text, &compiled.listing, |index| build.list_origin_spans(index).cloned().collect());
        let (size, remarks) = (compiled.size.clone(), compiled.remarks.clone());
        Ok(BuildView { program, size, remarks, lines })
    }

    fn show_toolbar(&self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let (palette, size) = (Palette::of(ui), &self.size);
        let subject = match self.program.structured() {
            Some(build) if build.compiled.is_optimized => "The build",
            Some(_) => "Unoptimised, it",
            None => "Shrunk, it",
        };
        if size.fits {
            widgets::badge(ui, Icon::Check, &format!("{subject} fits"), palette.green);
        } else {
            widgets::badge(ui, Icon::Scissors, &format!("{subject} is too long"), palette.red);
        }
        let summary =
            format!("{}, {} characters", widgets::format_count(size.lines.len(), "line"), size.count_characters());
        ui.label(RichText::new(summary).size(12.0).color(palette.dim));
        widgets::layout_right_to_left(ui, |ui| {
            use actions::program::{ENTER_SHRUNK, EXPORT_ENTRY, RUN_SHRUNK, SHRINK, USE_UNOPTIMIZED_BUILD};
            let is_structured = self.program.structured().is_some();
            for action in if is_structured {
                &[EXPORT_ENTRY, USE_UNOPTIMIZED_BUILD][..]
            } else {
                &[ENTER_SHRUNK, SHRINK, RUN_SHRUNK]
            } {
                action.show_icon_button(ui, context, commands);
            }
        });
    }
}

/// `find_origins` returns the source of the statement with an index in [`Listing::statements`].
fn list_lines(text: &str, listing: &Listing, find_origins: impl Fn(usize) -> Vec<FileSpan>) -> Vec<BuiltLine> {
    let mut indices = 0..;
    let create_line = |line: &crate::basic::Line| {
        let locate = |(statement, index): (&crate::basic::Statement, usize)| {
            let span = listing.span(&statement.range);
            (span.start.saturating_sub(line.span.start)..span.end.saturating_sub(line.span.start), find_origins(index))
        };
        let statements = line.statements.iter().zip(&mut indices).map(locate).collect();
        BuiltLine { text: text[line.span.clone()].to_owned(), statements }
    };
    listing.lines.iter().take(MAX_SHOWN_LINE_COUNT).map(create_line).collect()
}

impl BuiltLine {
    /// Returns the layout, and whether it has code for the source in `row`, which is highlighted.
    fn create_layout(&self, ui: &Ui, row: Option<&FileSpan>) -> (LayoutJob, bool) {
        let palette = Palette::of(ui);
        let is_in_row =
            |origin: &FileSpan| row.is_some_and(|row| row.file == origin.file && row.span.contains(&origin.span.start));
        let create_format =
            |color, background| TextFormat { font_id: theme::mono(12.0), color, background, ..TextFormat::default() };
        let (mut job, mut end) = (LayoutJob::default(), 0);
        for (span, _) in self.statements.iter().filter(|(_, origins)| origins.iter().any(is_in_row)) {
            let (Some(before), Some(code)) = (self.text.get(end..span.start), self.text.get(span.clone())) else {
                continue;
            };
            job.append(before, 0.0, create_format(palette.dim, Color32::TRANSPARENT));
            job.append(code, 0.0, create_format(palette.text, palette.accent.gamma_multiply(0.3)));
            end = span.end;
        }
        job.append(&self.text[end..], 0.0, create_format(palette.dim, Color32::TRANSPARENT));
        job.wrap.max_width = ui.available_width();
        job.wrap.break_anywhere = true;
        (job, end > 0)
    }

    /// Returns the source of the statement at the character with `index`.
    fn find_origin(&self, index: usize) -> Option<&FileSpan> {
        let offset = self.text.char_indices().nth(index).map_or(self.text.len(), |(offset, _)| offset);
        self.statements.iter().find(|(span, _)| offset <= span.end)?.1.first()
    }
}

impl BuildPanel {
    /// At most one task runs at a time, however fast the text changes.
    fn update_view(&mut self, context: &ViewContext) {
        if let Some(view) = self.task.as_ref().and_then(TaskHandle::poll) {
            self.task = None;
            self.view = Some(view);
        }
        let main = context.workspace.active_main_document();
        if self.request.as_ref().map(|(id, _)| *id) != main.map(|document| document.id) {
            *self = BuildPanel::default();
        }
        if self.task.is_none()
            && let Some(document) = main
            && let Some(program) = document.up_to_date_program().cloned()
            && self.request.as_ref().is_none_or(|(_, requested)| !Arc::ptr_eq(requested, &program))
        {
            self.request = Some((document.id, program.clone()));
            self.task = Some(context.workspace.tasks.spawn(move |_| BuildView::new(program)));
        }
    }
}

fn find_caret_row(document: &Document) -> FileSpan {
    let buffer = &document.buffer;
    FileSpan {
        file: document.as_analyzed_file().file,
        span: buffer.line_span(buffer.find_line_index(buffer.selection().caret)),
    }
}

impl Panel for BuildPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        self.update_view(context);
        let (view, document) = match (&self.view, context.active_document()) {
            (Some(Ok(view)), Some(document)) => (view, document),
            (Some(Err(error)), _) => {
                return widgets::placeholder(ui, Icon::Shrink, &widgets::capitalize(&format!("{error:#}")));
            }
            _ => {
                return widgets::placeholder(
                    ui,
                    Icon::Shrink,
                    "Write readable BASIC, and see here the lines that it becomes.",
                );
            }
        };
        let palette = Palette::of(ui);
        widgets::toolbar(ui, "build", Edge::Top, |ui| view.show_toolbar(ui, context, commands));
        let is_current = document.up_to_date_program().is_some_and(|program| Arc::ptr_eq(program, &view.program));
        let row = is_current.then(|| find_caret_row(document));
        let mut should_scroll = row.is_some() && std::mem::replace(&mut self.revealed_row, row.clone()) != row;
        widgets::scroll_area(ui, |ui| {
            for (line, size) in view.lines.iter().zip(&view.size.lines) {
                ui.horizontal_top(|ui| {
                    let colour = if size.excess.is_none() { palette.green } else { palette.red };
                    let length = widgets::code(format!("{:>3} ch ", size.length)).size(12.0).color(colour);
                    ui.label(length).on_hover_text("The characters that count");
                    let (job, is_highlighted) = line.create_layout(ui, row.as_ref());
                    let galley = ui.painter().layout_job(job);
                    let response = ui.add(Label::new(galley.clone()).selectable(false).sense(Sense::click()));
                    let response = widgets::set_accessible_name(response, Role::ListItem, &line.text);
                    if is_highlighted
                        && std::mem::take(&mut should_scroll)
                        && !ui.clip_rect().contains_rect(response.rect)
                    {
                        response.scroll_to_me(Some(Align::Center));
                    }
                    if let Some(pointer) = response.hover_pos().filter(|_| is_current)
                        && let Some(origin) =
                            line.find_origin(galley.cursor_from_pos(pointer - response.rect.min).index.into())
                        && response.on_hover_cursor(CursorIcon::PointingHand).clicked()
                    {
                        commands.push(ProgramCommand::Reveal(document.id, origin.clone()).into());
                    }
                });
            }
            for remark in &view.remarks {
                ui.horizontal_wrapped(|ui| {
                    ui.label(widgets::icon(Icon::Lightbulb).color(palette.yellow));
                    ui.label(widgets::layout_message(ui, remark));
                });
            }
        });
    }
}
