//! Lines over the image: the highlight, bounds, axes and parent links.

use egui::{Color32, Painter, Rect, Stroke, Ui, pos2};
use glam::{Affine3A, Mat4, Vec3, Vec4};

use super::InspectorContext;
use crate::math::Bounds;
use crate::tree::NodeId;
use crate::visibility::{ViewContext, Viewpoint};

/// More lines than those of so many nodes would obscure the image, and slow the frame.
const MAX_NODES: usize = 2000;

const HIGHLIGHT: Color32 = Color32::from_rgb(255, 160, 0);
const AXES: [Color32; 3] =
    [Color32::from_rgb(255, 70, 70), Color32::from_rgb(80, 230, 80), Color32::from_rgb(80, 130, 255)];

/// An axis has this length, as a fraction of the image's height.
const AXIS_HEIGHT_FRACTION: f32 = 0.04;

/// Each applies to the selected node and its descendants, or with no selection to the whole scene.
#[derive(Default)]
pub(super) struct Gizmos {
    pub bounds: bool,
    pub axes: bool,
    pub links: bool,
}

impl Gizmos {
    pub fn paint(&self, ui: &Ui, inspected: &InspectorContext<'_>) {
        let (scene, selected) = (&*inspected.scene, inspected.inspector.selected);
        if selected.is_none() && !(self.bounds || self.axes || self.links) {
            return;
        }
        let Ok(viewpoint) = Viewpoint::new(scene.snapshot(), inspected.eye(), inspected.size) else { return };
        let lines =
            LinePainter { painter: ui.painter(), screen: ui.max_rect(), clip_from_world: viewpoint.clip_from_world() };
        let (root, [at_eye, height_per_distance]) = (selected.unwrap_or(scene.root()), viewpoint.projection.heights());
        let (view, mut all) = (ViewContext::new(scene.snapshot(), &viewpoint), Bounds::EMPTY);
        for node in std::iter::once(root).chain(scene.descendants(root).into_iter().flatten()).take(MAX_NODES) {
            let (Ok(world), Ok(position)) = (scene.world(node), scene.world_position(node)) else { continue };
            if let Some((bounds, matrix)) = get_mesh_box(&view, node, world) {
                all = all.union(bounds.transformed(&matrix));
                if selected == Some(node) {
                    lines.draw_box(bounds, matrix, Stroke::new(2.0, HIGHLIGHT));
                } else if self.bounds {
                    lines.draw_box(bounds, matrix, Stroke::new(1.0, Color32::from_rgb(0, 255, 255)));
                }
            }
            if let Some(parent) = scene.parent(node).ok().flatten().filter(|_| self.links) {
                lines.draw_line(
                    [position, scene.world_position(parent).unwrap_or(position)],
                    Stroke::new(1.0, Color32::from_rgb(255, 0, 255)),
                );
            }
            if self.axes || selected == Some(node) {
                let length = AXIS_HEIGHT_FRACTION * (at_eye + height_per_distance * position.distance(viewpoint.eye));
                for (axis, color) in Vec3::AXES.into_iter().zip(AXES) {
                    lines.draw_line(
                        [position, position + world.transform_vector3(axis).normalize_or_zero() * length],
                        Stroke::new(2.0, color),
                    );
                }
            }
        }
        if selected.is_some_and(|node| scene.children(node).is_ok_and(|mut all| all.next().is_some()))
            && !all.is_empty()
        {
            lines.draw_box(all, Affine3A::IDENTITY, Stroke::new(1.5, HIGHLIGHT));
        }
    }
}

/// A box around the node's own mesh, and the matrix that puts that in the world.
fn get_mesh_box(view: &ViewContext<'_>, node: NodeId, world: Affine3A) -> Option<(Bounds, Affine3A)> {
    let (scene, slot) = (view.scene, view.scene.slot(node).ok()?);
    let billboard = view.compute_billboard_transform(scene.snapshot().slots().row(slot)).unwrap_or_default();
    let (_, mesh) = scene.snapshot().meshes().at(scene.snapshot().get_mesh_index(slot))?;
    let is_rigid = mesh.joint_count() + mesh.morph_count() == 0;
    Some(if is_rigid {
        (mesh.bounds(), billboard * world)
    } else {
        (scene.pose(slot, mesh, &world, |_| ()), billboard)
    })
}

struct LinePainter<'a> {
    painter: &'a Painter,
    screen: Rect,
    clip_from_world: Mat4,
}

impl LinePainter<'_> {
    fn draw_line(&self, ends: [Vec3; 2], stroke: Stroke) {
        let mut ends = ends.map(|end| self.clip_from_world * end.extend(1.0));
        // The near plane, and the four sides.
        for plane in [Vec4::NEG_Z, Vec4::X, Vec4::NEG_X, Vec4::Y, Vec4::NEG_Y].map(|normal| normal + Vec4::W) {
            let [a, b] = ends.map(|end| end.dot(plane));
            match [a >= 0.0, b >= 0.0] {
                [true, true] => {}
                [false, false] => return,
                [is_first_in, _] => ends[usize::from(is_first_in)] = ends[0].lerp(ends[1], a / (a - b)),
            }
        }
        let fractions = ends.map(|end| pos2(1.0 + end.x / end.w, 1.0 - end.y / end.w).to_vec2() / 2.0);
        self.painter.line_segment(fractions.map(|fraction| self.screen.lerp_inside(fraction)), stroke);
    }

    fn draw_box(&self, bounds: Bounds, matrix: Affine3A, stroke: Stroke) {
        let corner = |bits: u8| {
            matrix.transform_point3(Vec3::select(
                [1, 2, 4].map(|axis| bits & axis != 0).into(),
                bounds.max(),
                bounds.min(),
            ))
        };
        for (bits, axis) in
            (0..8).flat_map(|bits| [1, 2, 4].map(|axis| (bits, axis))).filter(|(bits, axis)| bits & axis == 0)
        {
            self.draw_line([corner(bits), corner(bits | axis)], stroke);
        }
    }
}
