//! Paints the text, its highlights and the caret.

use egui::{Color32, Ui, vec2};

use super::Editor;
use super::viewport::TextViewport;
use crate::app::glyphs::GlyphPainter;
use crate::app::theme::{self, Palette};
use crate::common::Severity;
use crate::ide::typing;
use crate::workspace::{Document, Selection, Workspace};

/// Returns the offset and highlight colour of the statement at which execution is paused.
pub fn paint(
    ui: &Ui,
    viewport: &TextViewport,
    workspace: &Workspace,
    document: &Document,
    editor: &Editor,
    selection: Selection,
    has_focus: bool,
) -> Option<(usize, Color32)> {
    let (palette, outline) = (Palette::of(ui), &document.analysis);
    let emulator = workspace.emulator.as_ref();

    let annotations = viewport.filter_visible(&outline.line_annotations, |annotation| &annotation.span);
    let caret_line = document.buffer.find_line_index(selection.caret);
    let stripes = !document.is_assembly() && viewport.rows.len() > document.buffer.line_count();
    for row in viewport.visible_rows.clone() {
        if has_focus && selection.is_empty() && viewport.rows[row].line_index == caret_line {
            ui.painter().rect_filled(viewport.row_rect(row), 0, palette.raised.gamma_multiply(0.55));
        }
        // Draw the separator below a BASIC line, because its comments are above it.
        let ends_line = |above: usize| {
            annotations.iter().any(|annotation| annotation.span.contains(&viewport.rows[above].span.start))
        };
        if stripes && row > 0 && viewport.rows[row].indent == 0 && ends_line(row - 1) {
            let edge = viewport.row_rect(row).shrink2(vec2(12.0, 0.0)).with_min_x(viewport.origin.x);
            ui.painter().hline(edge.x_range(), edge.top(), (1.0, palette.border.gamma_multiply(0.5)));
        }
    }
    let heat =
        emulator.map(|emulator| emulator.compute_heat_map(document, &viewport.visible_span())).unwrap_or_default();
    for (span, share) in heat.iter().filter(|(_, share)| *share > 0.0) {
        viewport.fill_span(ui, span, palette.orange.gamma_multiply(0.04 + 0.4 * share));
    }
    for excess in annotations.iter().filter_map(|annotation| annotation.excess.as_ref()) {
        viewport.fill_span(ui, excess, palette.red.gamma_multiply(0.22));
    }
    for breakpoint in document.breakpoints.iter().filter(|breakpoint| breakpoint.settings.is_enabled) {
        if viewport.is_visible(&breakpoint.span) && workspace.find_unresolved_reason(document, breakpoint).is_none() {
            let colour = if breakpoint.settings.options.log_message.is_some() { palette.cyan } else { palette.red };
            viewport.outline_span(ui, &breakpoint.span, colour.gamma_multiply(0.08), colour.gamma_multiply(0.55));
        }
    }
    let current = emulator.and_then(|emulator| emulator.find_current_statement(document)).map(|(span, failed)| {
        let colour = if failed { palette.red } else { palette.yellow };
        if emulator.is_some_and(|emulator| emulator.snapshot.is_playing) {
            viewport.fill_span(ui, &span, colour.gamma_multiply(0.1));
        } else {
            viewport.outline_span(ui, &span, colour.gamma_multiply(0.2), colour);
        }
        (span.start, colour)
    });
    let highlights =
        editor.highlighted_references.iter().filter(|(revision, _)| *revision == document.buffer.revision());
    for reference in highlights.flat_map(|(_, uses)| uses) {
        viewport.fill_span(
            ui,
            &reference.span,
            if reference.is_write { palette.orange } else { palette.accent }.gamma_multiply(0.35),
        );
    }
    for span in viewport.filter_visible(&editor.find_bar.matches, |span| span) {
        viewport.fill_span(ui, span, palette.cyan.gamma_multiply(0.25));
    }
    if let Some(span) = editor.hover.expression(document) {
        viewport.fill_span(ui, span, theme::make_translucent(palette.accent));
    }
    if has_focus && selection.is_empty() {
        for offset in typing::find_bracket_pair(document.as_analyzed_file(), selection.caret).into_iter().flatten() {
            viewport.outline_span(ui, &(offset..offset + 1), palette.hovered, palette.faint);
        }
    }
    if !selection.is_empty() {
        viewport.fill_span(ui, &selection.span(), palette.accent.gamma_multiply(if has_focus { 0.32 } else { 0.18 }));
    }

    let colours = theme::lookup_token_colours(ui);
    let colour_at = |offset: usize| {
        let colour = outline.find_token_at(offset).map_or(palette.text, |&(_, token)| colours[token as usize]);
        let next = heat.get(heat.partition_point(|(span, _)| span.end <= offset));
        let never_ran = next.is_some_and(|(span, share)| span.start <= offset && *share == 0.0);
        if never_ran { colour.gamma_multiply(0.4) } else { colour }
    };
    let glyph_painter = GlyphPainter::from_document(document, workspace);
    viewport.paint_text(ui, colour_at, |square, code, colour| glyph_painter.paint(ui, square, code, colour));

    for diagnostic in outline.diagnostics.iter().rev() {
        let is_excess = annotations.iter().any(|annotation| annotation.excess.as_ref() == Some(&diagnostic.span));
        let strength = if diagnostic.severity == Severity::Hint { 0.6 } else { 1.0 };
        if viewport.is_visible(&diagnostic.span) && !is_excess {
            viewport.underline_span(
                ui,
                &diagnostic.span,
                palette.severity(diagnostic.severity).gamma_multiply(strength),
            );
        }
    }
    if has_focus {
        let caret = viewport.caret_rect(selection.caret);
        ui.painter().rect_filled(caret.expand2(vec2(1.0, -1.5)), 1, palette.accent);
        let (purpose, rect) = (egui::IMEPurpose::Normal, ui.clip_rect());
        let ime = egui::output::IMEOutput { purpose, rect, cursor_rect: caret, should_interrupt_composition: false };
        ui.output_mut(|output| output.ime = Some(ime));
    }
    if emulator?.snapshot.is_playing { None } else { current }
}
