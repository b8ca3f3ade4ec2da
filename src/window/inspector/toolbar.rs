//! The toolbar at the top.

use egui::{ComboBox, Ui};

use super::camera_controller::{CameraController, Mode};
use super::gizmos::Gizmos;
use super::{Actions, InspectorContext, label};
use crate::node::Kind;

/// A crowd may have a camera in each copy.
const MAX_CAMERAS: usize = 200;

pub(super) fn show(
    ui: &mut Ui,
    inspected: &mut InspectorContext<'_>,
    controller: &mut CameraController,
    gizmos: &mut Gizmos,
    actions: &mut Actions,
) {
    ui.horizontal_wrapped(|ui| {
        let modes = [
            (Mode::Orbit, "Orbit", "Drag to circle, drag with the right button to pan"),
            (Mode::Fly, "Fly", "Drag to look; W, A, S, D, Q and E to move; Shift for speed"),
            (Mode::Follow, "Follow", "Keep up with the selected node"),
        ];
        for (mode, name, hint) in modes {
            if ui
                .selectable_label(inspected.camera.is_none() && controller.mode == mode, name)
                .on_hover_text(hint)
                .clicked()
            {
                (controller.mode, *inspected.camera) = (mode, None);
            }
        }
        choose_camera(ui, inspected);
        actions.frame_all |= ui.button("Frame all").on_hover_text("Home").clicked();
        ui.separator();
        ui.checkbox(&mut gizmos.bounds, "Bounds");
        ui.checkbox(&mut gizmos.axes, "Axes");
        ui.checkbox(&mut gizmos.links, "Parent links");
        let mut has_shadows = inspected.scene.has_shadows();
        if ui.checkbox(&mut has_shadows, "Shadows").changed() {
            inspected.scene.set_shadows(has_shadows);
        }
        ui.separator();
        actions.screenshot |= ui.button("Screenshot").on_hover_text("F12").clicked();
        actions.save |= inspected.inspector.offers_saving && ui.button("Save").on_hover_text("Ctrl+S").clicked();
        inspected.inspector.hidden |= ui.button("Hide").on_hover_text("I hides this, and brings it back").clicked();
    });
}

fn choose_camera(ui: &mut Ui, InspectorContext { scene, camera, .. }: &mut InspectorContext<'_>) {
    let chosen = camera.map_or("Cameras".into(), |node| label(scene, node));
    ComboBox::from_id_salt("camera").selected_text(chosen).truncate().show_ui(ui, |ui| {
        let kinds = scene.snapshot().kinds().entries().iter();
        let mut cameras =
            kinds.filter(|(_, kind)| matches!(kind, Kind::Camera(_) | Kind::Canvas(_))).take(MAX_CAMERAS).peekable();
        if cameras.peek().is_none() {
            ui.weak("The scene has none");
        }
        for node in cameras.map(|&(slot, _)| scene.snapshot().slots().id(slot)) {
            ui.selectable_value(*camera, Some(node), label(scene, node));
        }
    });
}
