//! The presets and the sliders of a sound effect.

use egui::{Slider, Ui};

use crate::app::widgets;
use crate::audio::{Effect, Instrument, format_pitch};

pub fn show_effect_pad(ui: &mut Ui, effect: &mut Effect, instrument: &dyn Instrument) {
    widgets::heading(ui, "Presets");
    ui.horizontal_wrapped(|ui| {
        for (name, preset) in Effect::PRESETS {
            if ui.selectable_label(*effect == preset, widgets::capitalize(name)).clicked() {
                *effect = preset;
            }
        }
    });
    widgets::heading(ui, "Sweep");
    ui.spacing_mut().slider_width = (ui.available_width() - 170.0).clamp(60.0, 360.0);
    for (label, pitch) in [("First note", &mut effect.start_pitch), ("Last note", &mut effect.end_pitch)] {
        let slider = Slider::new(pitch, 0..=instrument.max_pitch()).text(label);
        ui.add(slider.custom_formatter(|pitch, _| format_pitch(pitch as u8)));
    }
    let duration = Slider::new(&mut effect.milliseconds, Effect::MILLISECOND_RANGE);
    ui.add(duration.logarithmic(true).suffix(" ms").text("Duration"));
    ui.add(Slider::new(&mut effect.step_count, Effect::STEP_COUNT_RANGE).text("Steps, at most"))
        .on_hover_text("The effect gets fewer if BASIC cannot play so many in that time");
    ui.horizontal(|ui| {
        ui.checkbox(&mut effect.is_noisy, "Noise");
        ui.add_enabled(instrument.has_volume(), egui::Checkbox::new(&mut effect.fades_out, "Fade out"));
    });
}
