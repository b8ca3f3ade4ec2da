//! Tessellates the fill or the outline of a path, and finds the boundary edges to antialias.

use foldhash::HashMap;
use glam::Vec2;
use lyon_tessellation::geometry_builder::{BuffersBuilder, Positions, VertexBuffers};
use lyon_tessellation::math::Point;
use lyon_tessellation::path::Path;
use lyon_tessellation::{FillOptions, FillTessellator, LineCap, LineJoin, StrokeOptions, StrokeTessellator};

use crate::math::Rect;

const TOLERANCE: f32 = 0.05;

/// One drawing command of a [`Path2d`](crate::Path2d).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum PathSegment {
    /// Starts a subpath at this point.
    Move(Vec2),
    /// A straight line to this point.
    Line(Vec2),
    /// A cubic Bézier curve: two control points, then the end point.
    Curve([Vec2; 3]),
    /// A straight line to the start of the subpath.
    Close,
}

impl PathSegment {
    pub(super) fn points(&self) -> &[Vec2] {
        match self {
            Self::Move(point) | Self::Line(point) => std::slice::from_ref(point),
            Self::Curve(points) => points,
            Self::Close => &[],
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tessellation {
    pub points: Vec<Vec2>,
    pub triangles: Vec<[u32; 3]>,
    /// The edges that only one triangle has. Each runs with the inside towards its `perp`.
    pub rim: Vec<[u32; 2]>,
    pub(super) rect: Option<Rect>,
}

impl Tessellation {
    pub(super) fn fill(segments: &[PathSegment]) -> Self {
        let (mut buffers, options) = (VertexBuffers::new(), FillOptions::tolerance(TOLERANCE));
        let output = &mut BuffersBuilder::new(&mut buffers, Positions);
        let outcome = FillTessellator::new().tessellate_path(&to_lyon(segments), &options, output);
        outcome.map(|()| Self::new(&buffers)).unwrap_or_default()
    }

    pub(super) fn outline(segments: &[PathSegment], width: f32) -> Self {
        if width == 0.0 {
            return Self::default();
        }
        // At a fixed tolerance, each round join of a vast line would take thousands of triangles.
        let options = StrokeOptions::tolerance(TOLERANCE.max(width * 1e-4)).with_line_width(width);
        let (mut buffers, options) =
            (VertexBuffers::new(), options.with_line_cap(LineCap::Round).with_line_join(LineJoin::Round));
        let output = &mut BuffersBuilder::new(&mut buffers, Positions);
        let outcome = StrokeTessellator::new().tessellate_path(&to_lyon(segments), &options, output);
        outcome.map(|()| Self::new(&buffers)).unwrap_or_default()
    }

    fn new(buffers: &VertexBuffers<Point, u32>) -> Self {
        // Points that coincide become one, so that the triangles on either side share their edge.
        let (mut points, mut known) = (Vec::new(), HashMap::default());
        let mut merged = |index: u32| {
            let point = Vec2::from(buffers.vertices[index as usize].to_array());
            *known.entry((point + 0.0).to_array().map(f32::to_bits)).or_insert_with(|| {
                points.push(point);
                points.len() as u32 - 1
            })
        };
        let mut triangles: Vec<[u32; 3]> = buffers.indices.as_chunks().0.iter().map(|it| it.map(&mut merged)).collect();
        triangles.retain(|&[a, b, c]| a != b && b != c && c != a);
        for triangle in &mut triangles {
            let [a, b, c] = triangle.map(|index| points[index as usize]);
            if (b - a).perp_dot(c - a) < 0.0 {
                triangle.reverse();
            }
        }
        let undirected = |&[a, b]: &[u32; 2]| (a.min(b), a.max(b));
        let mut edges: Vec<_> = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
        edges.sort_unstable_by_key(undirected);
        let shared = edges.chunk_by(|a, b| undirected(a) == undirected(b));
        let rim = shared.filter(|uses| uses.len() == 1).map(|uses| uses[0]).collect();
        Self { rect: Rect::around(points.iter().copied()), points, triangles, rim }
    }

    pub(super) fn covers(&self, point: Vec2) -> bool {
        self.triangles
            .iter()
            .any(|triangle| triangle_contains(triangle.map(|index| self.points[index as usize]), point))
    }
}

pub(super) fn triangle_contains([a, b, c]: [Vec2; 3], point: Vec2) -> bool {
    let area = (b - a).perp_dot(c - a);
    area != 0.0 && [(a, b), (b, c), (c, a)].iter().all(|&(from, to)| (to - from).perp_dot(point - from) * area >= 0.0)
}

fn to_lyon(segments: &[PathSegment]) -> Path {
    let (mut path, at) = (Path::svg_builder(), |point: Vec2| Point::new(point.x, point.y));
    for segment in segments {
        match *segment {
            PathSegment::Move(point) => _ = path.move_to(at(point)),
            PathSegment::Line(point) => _ = path.line_to(at(point)),
            PathSegment::Curve([first, second, point]) => _ = path.cubic_bezier_to(at(first), at(second), at(point)),
            PathSegment::Close => path.close(),
        }
    }
    path.build()
}
