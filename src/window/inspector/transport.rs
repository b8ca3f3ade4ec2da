//! The row along the bottom: play, the animations, and the time.

use egui::{ComboBox, DragValue, Slider, SliderClamping, Ui};

use crate::window::Timeline;

pub(super) fn show(ui: &mut Ui, Timeline { time, span, paused, speed, animations, animation }: &mut Timeline) {
    ui.horizontal(|ui| {
        *paused ^= ui
            .add_sized([48.0, 20.0], egui::Button::new(if *paused { "Play" } else { "Pause" }))
            .on_hover_text("Space")
            .clicked();
        ui.add(DragValue::new(speed).range(0.01..=1000.0).clamp_existing_to_range(false).speed(0.02).suffix("x"))
            .on_hover_text("Speed");
        if !animations.is_empty() {
            const AT_REST: &str = "At rest";
            let chosen = animation.and_then(|index| animations.get(index)).map_or(AT_REST, String::as_str);
            ComboBox::from_id_salt("animation").width(150.0).selected_text(chosen).truncate().show_ui(ui, |ui| {
                ui.selectable_value(animation, None, AT_REST);
                animations
                    .iter()
                    .enumerate()
                    .for_each(|(index, name)| _ = ui.selectable_value(animation, Some(index), name));
            });
        }
        let Some(span) = span.clone().filter(|span| span.start() < span.end()) else {
            ui.label(format!("{time:.2} s"));
            return;
        };
        ui.spacing_mut().slider_width = (ui.available_width() - 90.0).max(40.0);
        let slider = Slider::new(time, span)
            .clamping(SliderClamping::Edits)
            .smart_aim(false)
            .custom_formatter(|time, _| format!("{time:.2} s"));
        *paused |= ui.add(slider).changed();
    });
}
