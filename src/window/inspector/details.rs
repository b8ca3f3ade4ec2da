//! The selected node's settings.

use egui::{DragValue, Ui};
use glam::{EulerRot, Quat, Vec3};

use super::camera_controller::{CameraController, Mode};
use super::{InspectorContext, label};
use crate::node::{Kind, Switch};
use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;
use crate::window::edits::{EditLog, PropertyValue};

pub(super) fn show(
    ui: &mut Ui,
    inspected: &mut InspectorContext<'_>,
    controller: &mut CameraController,
    to_frame: &mut Option<NodeId>,
) {
    ui.add_space(4.0);
    let Some(node) = inspected.inspector.selected else {
        ui.weak("Click a node, in the viewport or in the tree.");
        return;
    };
    ui.add(egui::Label::new(egui::RichText::new(label(inspected.scene, node)).heading()).truncate());
    // A drag across the panel moves the node about as far as the image is high.
    let drag_speed = inspected.orbit.distance / 300.0;
    if let Err(error) = show_fields(ui, inspected.scene, &mut inspected.inspector.edits, node, drag_speed) {
        inspected.inspector.notice = Some(Err(error.to_string()));
    }
    ui.horizontal(|ui| {
        *to_frame = ui.button("Frame").clicked().then_some(node);
        if ui.button("Follow").clicked() {
            (controller.mode, *inspected.camera, *to_frame) = (Mode::Follow, None, Some(node));
        }
    });
}

fn show_fields(
    ui: &mut Ui,
    scene: &mut Scene,
    edits: &mut EditLog,
    node: NodeId,
    drag_speed: f32,
) -> Result<(), SceneError> {
    let mut visible = scene.visible(node)?;
    if ui.checkbox(&mut visible, "Visible").changed() {
        edits.set(scene, node, PropertyValue::Visible(visible))?;
    }
    let transform = scene.transform(node)?;
    if let Some(position) = show_vector(ui, "Position", transform.position, drag_speed) {
        edits.set(scene, node, PropertyValue::Position(position))?;
    }
    let (yaw, pitch, roll) = transform.rotation.to_euler(EulerRot::YXZ);
    if let Some(angles) = show_vector(ui, "Rotation, in degrees", Vec3::new(pitch, yaw, roll).map(f32::to_degrees), 0.5)
    {
        let Vec3 { x, y, z } = angles.map(f32::to_radians);
        edits.set(scene, node, PropertyValue::Rotation(Quat::from_euler(EulerRot::YXZ, y, x, z)))?;
    }
    if let Some(scale) = show_vector(ui, "Scale", transform.scale, 0.01) {
        edits.set(scene, node, PropertyValue::Scale(scale))?;
    }
    let kind = scene.kind(node)?;
    if let Kind::Switch(switch) = &kind {
        let child_count = scene.children(node)?.count();
        if let Some(chosen) = show_switch(ui, switch, child_count) {
            edits.set(scene, node, PropertyValue::Switch(chosen))?;
        }
    }
    ui.weak(format!("A {}, at {:.3} in the world", kind.name(), scene.world_position(node)?));
    Ok(())
}

/// Returns the new value, if the user has changed it.
fn show_vector(ui: &mut Ui, title: &str, value: Vec3, drag_speed: f32) -> Option<Vec3> {
    ui.label(title);
    let mut parts = (value + 0.0).to_array();
    let changed = ui.columns(3, |columns| {
        let drag = |(ui, part): (&mut Ui, &mut f32)| {
            ui.add_sized([ui.available_width(), 18.0], DragValue::new(part).speed(drag_speed).max_decimals(3))
        };
        columns.iter_mut().zip(&mut parts).map(drag).filter(egui::Response::changed).count() > 0
    });
    changed.then_some(parts.into())
}

/// Returns the new value, if the user has changed it.
fn show_switch(ui: &mut Ui, switch: &Switch, child_count: usize) -> Option<Switch> {
    let mut chosen = switch.clone();
    let mut child = (0..child_count).find(|&child| switch.shows(child)).unwrap_or(0);
    ui.horizontal(|ui| {
        ui.label("Shows");
        ui.selectable_value(&mut chosen, Switch::None, "none");
        ui.selectable_value(&mut chosen, Switch::All, "all");
        ui.selectable_value(&mut chosen, Switch::One(child), "child");
        if ui.add(DragValue::new(&mut child).range(0..=child_count.saturating_sub(1)).speed(0.05)).changed() {
            chosen = Switch::One(child);
        }
    });
    (chosen != *switch).then_some(chosen)
}
