//! The built-in shapes. Each is centred on the origin and fits the unit cube: scale the node.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use super::{Alpha, Image, Material, Mesh, Texture, Wrap};
use crate::math::Color;

/// Steps around the axis of a round shape.
const SEGMENTS: u32 = 32;

impl Mesh {
    /// A cube of side 1.
    pub fn cube() -> Self {
        let mut surface = Surface::default();
        let sides = [Vec3::Z, Vec3::X, Vec3::NEG_Z, Vec3::NEG_X].map(|normal| (normal, Vec3::Y));
        for (normal, up) in sides.into_iter().chain([(Vec3::Y, Vec3::NEG_Z), (Vec3::NEG_Y, Vec3::Z)]) {
            surface.add_square(normal * 0.5, normal, up);
        }
        surface.into_mesh()
    }

    /// A square of side 1 in the XZ plane, facing +Y.
    pub fn plane() -> Self {
        let mut surface = Surface::default();
        surface.add_square(Vec3::ZERO, Vec3::Y, Vec3::NEG_Z);
        surface.into_mesh()
    }

    /// A square of side 1 in the XY plane, facing +Z: the side that a billboard shows.
    pub fn quad() -> Self {
        let mut surface = Surface::default();
        surface.add_square(Vec3::ZERO, Vec3::Z, Vec3::Y);
        surface.into_mesh()
    }

    /// A white quad that fades from its middle to a round edge: the default particle.
    pub(crate) fn puff() -> Self {
        const SIDE: u32 = 64;
        let pixel = |x: u32, y: u32| {
            let offset = (Vec2::new(x as f32, y as f32) + 0.5) / SIDE as f32 * 2.0 - 1.0;
            Color::WHITE.with_alpha((1.0 - offset.length_squared()).max(0.0).powi(2))
        };
        let image = Image::from_fn([SIDE; 2], pixel).expect("it is not empty");
        let texture = Texture::new(image).wrap(Wrap::Clamp, Wrap::Clamp);
        Self::quad().material(Material::unlit(Color::WHITE).texture(texture).alpha(Alpha::Blend))
    }

    /// A square of side 1 like [`Self::plane`], in `cells` by `cells` cells.
    pub(super) fn grid(cells: u32) -> Self {
        let mut surface = Surface::default();
        surface.add_grid([cells; 2], |uv| (Vec3::new(uv.x - 0.5, 0.0, uv.y - 0.5), Vec3::Y));
        surface.into_mesh()
    }

    /// A sphere of diameter 1.
    pub fn sphere() -> Self {
        let mut surface = Surface::default();
        surface.add_lathe(SEGMENTS / 2, |down| {
            let normal = Vec2::new((PI * down.min(1.0 - down)).sin(), (PI * down).cos());
            (normal * 0.5, normal)
        });
        surface.into_mesh()
    }

    /// A closed cylinder of diameter 1 and height 1, along Y.
    pub fn cylinder() -> Self {
        Self::from_outline(&[[0.0, 0.5], [0.5, 0.5], [0.5, -0.5], [0.0, -0.5]])
    }

    /// A closed cone of diameter 1 and height 1, with its tip towards +Y.
    pub fn cone() -> Self {
        Self::from_outline(&[[0.0, 0.5], [0.5, -0.5], [0.0, -0.5]])
    }

    /// Turns a line of (radius, height) corners, which runs from top to bottom, about Y.
    fn from_outline(corners: &[[f32; 2]]) -> Self {
        let mut surface = Surface::default();
        for [top, bottom] in corners.array_windows().map(|edge| edge.map(Vec2::from)) {
            surface.add_lathe(1, |down| (top.lerp(bottom, down), (bottom - top).perp()));
        }
        surface.into_mesh()
    }
}

#[derive(Default)]
struct Surface {
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    indices: Vec<u32>,
}

impl Surface {
    /// Adds a grid of cells. Seen from the front, `u` runs to the right and `v` down.
    fn add_grid(&mut self, [across, down]: [u32; 2], position_and_normal: impl Fn(Vec2) -> (Vec3, Vec3)) {
        let first = self.positions.len() as u32;
        for (row, column) in (0..=down).flat_map(|row| (0..=across).map(move |column| (row, column))) {
            let uv = Vec2::new(column as f32 / across as f32, row as f32 / down as f32);
            let (position, normal) = position_and_normal(uv);
            self.positions.push(position);
            self.normals.push(normal);
            self.uvs.push(uv);
        }
        for top in (0..down).flat_map(|row| (0..across).map(move |column| first + row * (across + 1) + column)) {
            let bottom = top + across + 1;
            for corners in [[top, bottom, bottom + 1], [top, bottom + 1, top + 1]] {
                let [a, b, c] = corners.map(|corner| self.positions[corner as usize]);
                // At a pole, half of each cell has no area.
                if b != c && a != c {
                    self.indices.extend(corners);
                }
            }
        }
    }

    fn add_square(&mut self, center: Vec3, normal: Vec3, up: Vec3) {
        self.add_grid([1, 1], |uv| (center + up.cross(normal) * (uv.x - 0.5) + up * (0.5 - uv.y), normal));
    }

    /// Turns a profile about Y. It gives a point and a normal, each as (radius, height).
    fn add_lathe(&mut self, rings: u32, profile: impl Fn(f32) -> (Vec2, Vec2)) {
        self.add_grid([SEGMENTS, rings], |uv| {
            // `fract` makes both sides of the seam the very same point.
            let (sin, cos) = (TAU * uv.x.fract()).sin_cos();
            let turn = |flat: Vec2| Vec3::new(-flat.x * sin, flat.y, -flat.x * cos);
            let (point, normal) = profile(uv.y);
            (turn(point), turn(normal))
        });
    }

    fn into_mesh(self) -> Mesh {
        let builder = Mesh::builder(self.positions).normals(self.normals).uvs(self.uvs).indices(self.indices);
        builder.build().expect("a built-in shape is valid")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn triangles(mesh: &Mesh) -> impl Iterator<Item = [crate::asset::Vertex; 3]> {
        let part = &mesh.parts[0];
        part.indices.as_chunks().0.iter().map(|corners| corners.map(|corner| part.vertices[corner as usize]))
    }

    #[test]
    fn solids_are_wound_outwards_and_have_their_volume() {
        let solids =
            [(Mesh::cube(), 1.0), (Mesh::sphere(), PI / 6.0), (Mesh::cylinder(), PI / 4.0), (Mesh::cone(), PI / 12.0)];
        for (mesh, expected) in solids {
            let volume: f32 =
                triangles(&mesh).map(|[a, b, c]| a.position.dot(b.position.cross(c.position)) / 6.0).sum();
            assert!((volume / expected - 1.0).abs() < 0.02, "{volume} against {expected}");
            assert!(mesh.bounds().size().abs_diff_eq(Vec3::ONE, 1e-6));
        }
    }

    #[test]
    fn normals_agree_with_winding() {
        for mesh in [Mesh::cube(), Mesh::plane(), Mesh::sphere(), Mesh::cylinder(), Mesh::cone()] {
            for corners @ [a, b, c] in triangles(&mesh) {
                let face = (b.position - a.position).cross(c.position - a.position).normalize();
                assert!(corners.iter().all(|corner| corner.normal.dot(face) > 0.98));
            }
        }
    }

    #[test]
    fn the_aircraft_is_closed_and_wound_outwards() {
        let aircraft = Mesh::aircraft();
        let corners = || triangles(&aircraft).map(|corners| corners.map(|corner| corner.position));
        let edges: Vec<_> = corners().flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
        assert!(edges.iter().all(|&(from, to)| edges.contains(&(to, from))));
        assert!(corners().map(|[a, b, c]| a.dot(b.cross(c))).sum::<f32>() > 0.0);
    }
}
