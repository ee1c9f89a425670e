//! The settings of a whole tune, and its notation as text.

use egui::{Slider, Ui};

use crate::app::widgets::{self, Edge};
use crate::audio::{Articulation, Tune, mml};

/// The lengths that a click can draw, in whole notes. The first is the default.
const NOTE_LENGTHS: [(&str, f64); 4] = [("1/8", 0.125), ("1/16", 0.0625), ("1/4", 0.25), ("1/2", 0.5)];

#[derive(Default)]
pub struct TuneControls {
    length_index: usize,
    /// The text of the notation field, which may be invalid while it is being typed.
    notation: String,
    /// The notation of the tune that `notation` was last equivalent to.
    tune_notation: String,
    pub error: Option<String>,
}

impl TuneControls {
    pub fn note_length(&self) -> f64 {
        NOTE_LENGTHS[self.length_index].1
    }

    pub fn show(&mut self, ui: &mut Ui, tune: &mut Tune, max_pitch: u8) {
        widgets::toolbar(ui, "tune settings", Edge::Top, |ui| self.show_settings(ui, tune));
        widgets::toolbar(ui, "tune notation", Edge::Bottom, |ui| self.show_notation(ui, tune, max_pitch));
    }

    fn show_settings(&mut self, ui: &mut Ui, tune: &mut Tune) {
        widgets::dropdown(ui, "Note length", NOTE_LENGTHS[self.length_index].0, |ui| {
            for (index, (name, _)) in NOTE_LENGTHS.into_iter().enumerate() {
                if widgets::choice_item(ui, index == self.length_index, name, "") {
                    self.length_index = index;
                }
            }
        });
        let Some(&first) = tune.notes.first() else { return };
        widgets::dropdown(ui, "Articulation", first.articulation.display_name(), |ui| {
            for articulation in Articulation::ALL {
                if widgets::choice_item(ui, articulation == first.articulation, articulation.display_name(), "") {
                    tune.notes.iter_mut().for_each(|note| note.articulation = articulation);
                }
            }
        });
        let mut tempo = first.tempo;
        if ui.add(Slider::new(&mut tempo, mml::TEMPO_RANGE).text("Tempo")).changed() {
            // Later changes of tempo keep their ratio to the first.
            for note in &mut tune.notes {
                let scaled = u32::from(note.tempo) * u32::from(tempo) / u32::from(first.tempo);
                note.tempo = u8::try_from(scaled).unwrap_or(u8::MAX).max(*mml::TEMPO_RANGE.start());
            }
        }
    }

    /// The text is parsed when the field loses the focus.
    fn show_notation(&mut self, ui: &mut Ui, tune: &mut Tune, max_pitch: u8) {
        let tune_notation = mml::format_tune(tune);
        if tune_notation != self.tune_notation {
            (self.notation, self.tune_notation, self.error) = (tune_notation.clone(), tune_notation, None);
        }
        if widgets::text_field(ui, &mut self.notation, "Notation", ui.available_width() - 8.0).lost_focus() {
            self.error = mml::parse_tune(&self.notation, max_pitch)
                .map(|parsed| *tune = parsed)
                .err()
                .map(|error| error.to_string());
        }
    }
}
