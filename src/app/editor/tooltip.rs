//! The hover tooltip: diagnostics with their fixes, the value of an expression, and reference help.

use egui::{PopupAnchor, Rect, Response, RichText, Tooltip, Ui};

use super::viewport::TextViewport;
use crate::app::theme::Palette;
use crate::app::widgets::{self, Icon};
use crate::audio::SoundDescription;
use crate::common::{Diagnostic, Fix, Span};
use crate::workspace::emulator::ExpressionQuery;
use crate::workspace::{Document, Revision, SoundPlayback, Workspace};

#[derive(Default)]
pub struct HoverTooltip {
    /// The revision and offset that the tooltip describes. It is kept while the pointer moves into the tooltip.
    target: Option<(Revision, usize)>,
    expression: Option<Span>,
    tooltip_rect: Option<Rect>,
    value_query: ExpressionQuery,
    /// The sound at a revision and an offset. Finding it analyses the whole listing.
    sound: Option<((Revision, usize), Option<SoundDescription>)>,
    playback: SoundPlayback,
}

impl HoverTooltip {
    /// The expression whose value is shown.
    pub fn expression(&self, document: &Document) -> Option<&Span> {
        let (revision, _) = self.target?;
        if revision == document.buffer.revision() { self.expression.as_ref() } else { None }
    }

    /// Returns the fix that was clicked.
    pub fn show(
        &mut self,
        response: &Response,
        viewport: &TextViewport,
        workspace: &Workspace,
        document: &Document,
    ) -> Option<Fix> {
        let offset = self.update_target(response, viewport, document);
        let emulator = workspace.emulator.as_ref().filter(|emulator| emulator.runs(document));
        let expression = emulator.and(offset).and_then(|offset| {
            let selected = document.buffer.selection().span();
            if selected.contains(&offset) {
                Some(selected)
            } else {
                crate::ide::find_expression(document.as_analyzed_file(), offset)
            }
        });
        if std::mem::replace(&mut self.expression, expression) != self.expression {
            response.ctx.request_repaint();
        }
        let offset = offset?;
        let covers =
            |found: &&Diagnostic| (found.span.start..found.span.end.max(found.span.start + 1)).contains(&offset);
        let diagnostics: Vec<&Diagnostic> = document.analysis.diagnostics.iter().filter(covers).collect();
        let source = self.expression.clone().map(|span| &viewport.grid.text[span]);
        let value = source.zip(emulator).and_then(|(source, emulator)| {
            // In assembly a label evaluates to its address, so show the byte at that address instead.
            let is_variable =
                document.is_assembly() && emulator.snapshot.variables.iter().any(|(name, _)| name == source);
            let source = if is_variable { format!("[{source}]") } else { source.to_owned() };
            Some((self.value_query.evaluate(emulator, &source)?, source))
        });
        let glyph = viewport.grid.glyphs.iter().find(|glyph| glyph.span.contains(&offset));
        let help = crate::ide::find_help(document.as_analyzed_file(), offset);
        let key = (document.buffer.revision(), offset);
        self.sound.take_if(|(cached_key, _)| *cached_key != key);
        if self.sound.is_none() && document.up_to_date_program().is_some() {
            self.sound = Some((key, crate::ide::find_sound(document.as_analyzed_file(), offset)));
        }
        let sound = self.sound.as_ref().and_then(|(_, sound)| sound.as_ref());
        if diagnostics.is_empty() && value.is_none() && glyph.is_none() && help.is_none() && sound.is_none() {
            return None;
        }

        let anchor = PopupAnchor::ParentRect(viewport.caret_rect(offset));
        let mut tooltip = Tooltip::always_open(response.ctx.clone(), response.layer_id, response.id, anchor).gap(0.0);
        tooltip.popup = tooltip.popup.interactable(true);
        let mut fix = None;
        let shown = tooltip.show(|ui| {
            let palette = Palette::of(ui);
            if let Some((value, source)) = &value {
                ui.horizontal_wrapped(|ui| {
                    ui.label(widgets::code(source).color(palette.dim));
                    match value {
                        Ok(value) => ui.label(widgets::code(format!("= {value}")).size(14.0).color(palette.yellow)),
                        Err(reason) => ui.label(RichText::new(widgets::capitalize(reason)).color(palette.red)),
                    }
                });
            }
            if let Some(glyph) = glyph {
                ui.label(widgets::code(format!(
                    "{}  is character {}",
                    &viewport.grid.text[glyph.span.clone()],
                    glyph.code
                )));
            }
            fix = diagnostics.iter().fold(None, |chosen, diagnostic| chosen.or(show_diagnostic(ui, diagnostic)));
            if let Some(sound) = sound {
                show_sound(ui, sound, &mut self.playback, workspace, document);
            }
            if let Some((title, help)) = help {
                ui.label(widgets::code(title).color(palette.accent));
                ui.weak(help);
            }
        });
        if sound.is_some() || diagnostics.iter().any(|diagnostic| diagnostic.fix.is_some()) {
            self.tooltip_rect = shown.map(|shown| shown.response.rect);
        }
        fix
    }

    fn update_target(&mut self, response: &Response, viewport: &TextViewport, document: &Document) -> Option<usize> {
        let (context, revision, tooltip_rect) = (&response.ctx, document.buffer.revision(), self.tooltip_rect.take());
        let (pointer, idle_seconds, is_clicking) = context.input(|input| {
            let pointer = &input.pointer;
            let idle_seconds = pointer.time_since_last_movement();
            (pointer.hover_pos(), idle_seconds, pointer.any_down() || pointer.time_since_last_click() < idle_seconds)
        });
        let is_in_tooltip =
            tooltip_rect.zip(pointer).is_some_and(|(tooltip_rect, pointer)| tooltip_rect.expand(6.0).contains(pointer));
        let wait = context.global_style().interaction.tooltip_delay - idle_seconds;
        let under = match pointer {
            Some(pointer) if response.hovered() && !is_clicking => viewport.find_offset_under(pointer),
            _ => None,
        };
        self.target = match self.target {
            // An edit hides the tooltip until the pointer moves.
            Some((target_revision, _)) if target_revision != revision && idle_seconds > 0.0 => return None,
            Some((target_revision, _)) if target_revision != revision => None,
            Some(target) if is_in_tooltip => Some(target),
            None if under.is_some() && wait > 0.0 => {
                context.request_repaint_after_secs(wait);
                None
            }
            _ => under.map(|offset| (revision, offset)),
        };
        self.target.map(|(_, offset)| offset)
    }
}

fn show_sound(
    ui: &mut Ui,
    sound: &SoundDescription,
    playback: &mut SoundPlayback,
    workspace: &Workspace,
    document: &Document,
) {
    ui.horizontal(|ui| {
        if !sound.preview.is_empty() && widgets::icon_button(ui, Icon::Volume2, "Play this sound").clicked() {
            playback.play_statements(workspace, document.program(), sound.preview.clone());
        }
        ui.label(widgets::code(&sound.title).color(Palette::of(ui).yellow));
    });
    if !sound.detail.is_empty() {
        ui.label(&sound.detail);
    }
    playback.poll();
    if let Some(error) = &playback.error {
        ui.label(RichText::new(widgets::capitalize(error)).color(Palette::of(ui).red));
    }
}

fn show_diagnostic(ui: &mut Ui, diagnostic: &Diagnostic) -> Option<Fix> {
    ui.horizontal_wrapped(|ui| {
        let colour = Palette::of(ui).severity(diagnostic.severity);
        ui.label(widgets::icon(widgets::severity_icon(diagnostic.severity)).color(colour));
        ui.label(widgets::layout_message(ui, &diagnostic.message));
    });
    diagnostic.fix.clone().filter(|fix| widgets::fix_button(ui, &fix.title).clicked())
}
