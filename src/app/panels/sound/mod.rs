//! The Sound panel: a piano roll for tunes and a pad for effects, with the players that can be written for them.

mod effect_pad;
mod piano_roll;
mod tune_controls;

use egui::{Frame, RichText, Ui};

use super::{DockRegion, Panel, PanelSpec};
use crate::app::commands::ViewCommand;
use crate::app::designers::alternatives::{format_cost, show_alternatives};
use crate::app::theme::Palette;
use crate::app::widgets::{self, Edge, Icon};
use crate::app::{AppCommand, ViewContext};
use crate::audio::{Effect, Sound, SoundDesign, Tune};
use crate::common::{Model, Severity};
use crate::workspace::SoundDesigner;

pub const SPEC: PanelSpec =
    PanelSpec::new("Sound", "Sound", Icon::Music, DockRegion::BelowDocuments, |panels| &mut panels.sound).large();

const SIDEBAR_WIDTH: f32 = 190.0;
/// The number of notes that are played after a change to a whole tune.
const EXCERPT_NOTE_COUNT: usize = 8;

#[derive(Default)]
pub struct SoundPanel {
    pub designer: SoundDesigner,
    roll: piano_roll::PianoRoll,
    controls: tune_controls::TuneControls,
}

impl Panel for SoundPanel {
    fn show(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let Some(model) = self.designer.program().map(|program| program.model()) else {
            // The designer reads the document at the start of the next frame.
            if context.active_document().is_some() {
                ui.request_repaint_after_secs(0.05);
            }
            return widgets::placeholder(ui, Icon::Music, "Open a program to give it tunes and sound effects.");
        };
        widgets::toolbar(ui, "sound tools", Edge::Top, |ui| self.show_toolbar(ui, context, commands));
        widgets::toolbar(ui, "sound status", Edge::Bottom, |ui| self.show_status(ui));
        if let Some(design) = self.designer.design.clone() {
            self.show_design(ui, context, model, design);
        } else {
            widgets::placeholder(
                ui,
                Icon::Music,
                "Put the caret where a sound should play, and add a tune or an effect.",
            );
        }
        let is_dragging = ui.input(|input| input.pointer.any_down());
        self.designer.is_write_deferred = is_dragging;
        if self.designer.is_busy() {
            ui.request_repaint_after_secs(0.02);
        }
    }
}

impl SoundPanel {
    fn show_design(&mut self, ui: &mut Ui, context: &ViewContext, model: Model, mut design: SoundDesign) {
        if self.designer.has_foreign_code {
            let text = "This sound's code is not what its comment describes, so changes are not written.";
            widgets::banner(ui, Severity::Warning, text, |ui| {
                if ui.button("Replace the code").clicked() {
                    self.designer.replace_foreign_code();
                }
            });
        }
        let parameters = design.format_parameters();
        let sidebar = egui::Panel::right("sound players").resizable(false).exact_size(SIDEBAR_WIDTH).frame(Frame::NONE);
        sidebar.show(ui, |ui| widgets::scroll_area(ui, |ui| self.show_sidebar(ui, context, model, &mut design)));
        let (instrument, mut drawn_note) = (design.instrument, None);
        match &mut design.sound {
            Sound::Effect(effect) => widgets::scroll_area(ui, |ui| effect_pad::show_effect_pad(ui, effect, instrument)),
            Sound::Tune(tune) => {
                self.controls.show(ui, tune, instrument.max_pitch());
                drawn_note =
                    self.roll.show(ui, &self.designer.name, tune, instrument.max_pitch(), self.controls.note_length());
            }
        }
        if design.format_parameters() != parameters && self.designer.change_design(design.clone()) {
            let excerpt = match (drawn_note, design.sound) {
                (Some(notes), _) => Sound::Tune(Tune { notes }),
                (None, Sound::Tune(tune)) => {
                    let notes = tune.notes.into_iter().skip_while(|note| note.pitch.is_none());
                    Sound::Tune(Tune { notes: notes.take(EXCERPT_NOTE_COUNT).collect() })
                }
                (None, effect) => effect,
            };
            self.designer.play_excerpt(context.workspace, excerpt);
        }
    }

    fn show_toolbar(&mut self, ui: &mut Ui, context: &ViewContext, commands: &mut Vec<AppCommand>) {
        let designer = &mut self.designer;
        // Another sound can be selected once the changes to this one are in the source.
        ui.add_enabled_ui(!designer.has_unwritten_changes(), |ui| {
            if widgets::button(ui, Icon::Plus, "New tune").clicked() {
                designer.create_sound("melody", Sound::Tune(Tune::default()));
            }
            widgets::dropdown(ui, "Add", "New effect", |ui| {
                for (name, effect) in Effect::PRESETS {
                    if widgets::menu_item(ui, None, &format!("New {name}"), "").clicked() {
                        designer.create_sound(name, Sound::Effect(effect));
                        designer.play_sound(context.workspace);
                    }
                }
            });
            if !designer.regions.is_empty() {
                let mut chosen_name = None;
                widgets::dropdown(ui, "Sound", &designer.name, |ui| {
                    for region in &designer.regions {
                        if widgets::choice_item(ui, region.name == designer.name, &region.name, &region.kind) {
                            chosen_name = Some(region.name.clone());
                        }
                    }
                });
                if let Some(name) = chosen_name {
                    designer.select_sound(name);
                }
            }
        });
        if designer.design.is_some() {
            if widgets::icon_button(ui, Icon::Play, "Play the sound").clicked() {
                designer.play_sound(context.workspace);
            }
            if designer.playback.is_playing() && widgets::icon_button(ui, Icon::Square, "Stop the sound").clicked() {
                designer.playback.stop();
            }
        }
        if let Some((id, offset)) = designer.find_location()
            && widgets::link(ui, Icon::CornerUpRight, "Show the code").clicked()
        {
            commands.push(ViewCommand::ScrollEditor(id, offset).into());
        }
    }

    fn show_sidebar(&mut self, ui: &mut Ui, context: &ViewContext, model: Model, design: &mut SoundDesign) {
        widgets::heading(ui, "Instrument");
        for &instrument in model.spec().sound.instruments() {
            if ui.selectable_label(instrument.id() == design.instrument.id(), instrument.display_name()).clicked() {
                design.instrument = instrument;
            }
        }
        let is_basic = context.active_document().is_some_and(|document| !document.is_assembly());
        if design.instrument.has_setup() && is_basic {
            ui.checkbox(&mut design.includes_setup, "Own set-up POKEs")
                .on_hover_text("Turn this off if another sound of this kind always plays first.");
        }
        widgets::heading(ui, "Player");
        let written_title = self.designer.written_title.unwrap_or_default();
        let clicked = show_alternatives(ui, &self.designer.players.alternatives, written_title);
        if let Some(title) = clicked.map(|alternative| alternative.encoding.title) {
            self.designer.choose_player(title);
        }
    }

    /// Shows the cost of the selected sound, and what is wrong with it.
    fn show_status(&self, ui: &mut Ui) {
        let (palette, designer) = (Palette::of(ui), &self.designer);
        let mut show_text =
            |text: &str, colour| ui.label(RichText::new(widgets::capitalize(text)).size(12.0).color(colour));
        if let Some(written) = designer.find_written_alternative()
            && let Ok(cost) = &written.cost
        {
            let colour = if designer.is_busy() {
                palette.faint
            } else if cost.fits {
                palette.text
            } else {
                palette.red
            };
            show_text(&format!("Cost: {}", format_cost(cost)), colour);
            if designer.players.inaccurate_titles.contains(&written.encoding.title) {
                show_text("This player cannot keep the tune's time exactly.", palette.orange);
            }
        }
        if let Some(error) =
            designer.error.as_ref().or(self.controls.error.as_ref()).or(designer.playback.error.as_ref())
        {
            show_text(error, palette.orange);
        }
    }
}
