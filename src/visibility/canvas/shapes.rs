//! Converts shapes to quads, with edges that fade over one pixel.

use glam::{Affine2, Vec2};

use super::batcher::QuadBatcher;
use super::{QuadInstance, features};
use crate::asset::Picture;
use crate::math::{Color, Rect};
use crate::node::{Corner, Geometry, Shape, Tessellation};

/// Any corner may have a colour of its own.
const TRIANGLE: u32 = features::TRIANGLE | features::TINTED;

const CLEAR: [u8; 4] = [0; 4];

/// The most pixels by which a sharp corner moves in or out.
const MAX_MITRE: f32 = 1.5;

impl QuadBatcher<'_> {
    pub(super) fn add_shape(&mut self, Shape { data: shape }: &Shape, matrix: &Affine2) {
        let is_in_view =
            shape.rect().is_some_and(|rect| rect.transformed(matrix).widened(1.0).overlaps(&self.viewport.clip));
        if !is_in_view || matrix.matrix2.determinant() == 0.0 {
            return;
        }
        let colors = [shape.fill.map_or(CLEAR, |fill| self.apply_tint(fill)), self.apply_tint(shape.outline_color)];
        match &shape.geometry {
            Geometry::Rounded { rect, radius } => {
                self.add_rounded_rect(*rect, *radius, matrix, colors, shape.outline_width)
            }
            Geometry::Path(_) => {
                let ([fill, outline], scale) = (shape.tessellation(), matrix.matrix2.determinant().abs().sqrt());
                self.add_tessellation(fill, matrix, colors[0], 1.0);
                self.add_tessellation(outline, matrix, colors[1], (shape.outline_width * scale).min(1.0));
            }
            Geometry::Triangles(corners, picture) => {
                if let Some(fill) = shape.fill {
                    self.add_triangles(corners, picture.as_ref(), matrix, fill);
                }
            }
        }
    }

    /// The shader works out its edge, so it is one quad at any size.
    pub(super) fn add_rounded_rect(
        &mut self,
        rect: Rect,
        radius: f32,
        matrix: &Affine2,
        [fill, edge]: [[u8; 4]; 2],
        outline: f32,
    ) {
        let half = rect.size() / 2.0;
        let points = [matrix.transform_point2(rect.center()), matrix.x_axis, matrix.y_axis];
        let (mode, extra) =
            (features::ROUNDED | features::TINTED, [half.x, half.y, radius.min(half.min_element()), outline]);
        self.push(QuadInstance { points, colors: [fill, edge, CLEAR], mode, extra, ..QuadInstance::default() }, None);
    }

    /// The rim moves half a pixel in, and gets a fringe that fades to nothing half a pixel out.
    /// What has a `thickness` below one pixel moves in only to its centre line, and grows fainter instead.
    fn add_tessellation(&mut self, tessellation: &Tessellation, matrix: &Affine2, color: [u8; 4], thickness: f32) {
        let color = color.map(|channel| (f32::from(channel) * thickness).round() as u8);
        let mut points = std::mem::take(&mut self.chunks.points);
        points.clear();
        points.extend(tessellation.points.iter().map(|&point| [matrix.transform_point2(point), Vec2::ZERO]));
        let outwards = -matrix.matrix2.determinant().signum();
        for [from, to] in tessellation.rim.iter().map(|edge| edge.map(|index| index as usize)) {
            let normal = (points[to][0] - points[from][0]).perp().normalize_or_zero() * outwards;
            points[from][1] += normal;
            points[to][1] += normal;
        }
        for point in &mut points {
            // The sum of two unit normals, over its square, reaches half a pixel from both edges.
            let mitre = (point[1] / point[1].length_squared().max(1e-6)).clamp_length_max(MAX_MITRE);
            *point = [point[0] - mitre * thickness, point[0] + mitre * (2.0 - thickness)];
        }

        let mut triangle = |points: [Vec2; 3], colors: [[u8; 4]; 3]| {
            self.push(QuadInstance { points, colors, mode: TRIANGLE, ..QuadInstance::default() }, None);
        };
        tessellation
            .triangles
            .iter()
            .for_each(|corners| triangle(corners.map(|index| points[index as usize][0]), [color; 3]));
        for [[from, from_out], [to, to_out]] in
            tessellation.rim.iter().map(|edge| edge.map(|index| points[index as usize]))
        {
            triangle([from, to, to_out], [color, color, CLEAR]);
            triangle([from, to_out, from_out], [color, CLEAR, CLEAR]);
        }
        self.chunks.points = points;
    }

    fn add_triangles(&mut self, corners: &[Corner], picture: Option<&Picture>, matrix: &Affine2, fill: Color) {
        let (mode, cell, standalone) = match picture.map(|picture| self.find_cell(picture)) {
            Some(Some((cell, standalone))) => (features::SMOOTH | cell.layer << 16, cell.packed(), standalone),
            Some(None) => return,
            None => (0, [0; 4], None),
        };
        for corners in corners.as_chunks::<3>().0 {
            let [a, b, c] =
                corners.map(|corner| corner.uv.to_array().map(|fraction| (fraction * 65535.0 + 0.5) as u16));
            let quad = QuadInstance {
                points: corners.map(|corner| matrix.transform_point2(corner.position)),
                colors: corners.map(|corner| self.apply_tint(corner.color * fill)),
                mode: mode | TRIANGLE,
                cell,
                extra: bytemuck::cast([a, b, c, [0; 2]]),
            };
            self.push(quad, standalone);
        }
    }
}
