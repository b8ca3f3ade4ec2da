//! Filled and outlined shapes on a canvas.

mod tessellation;

use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::Vec2;

pub use tessellation::PathSegment;
pub(crate) use tessellation::Tessellation;
use tessellation::triangle_contains;

use crate::asset::Picture;
use crate::error::{InvalidValue, require_valid};
use crate::math::{Color, Rect};

/// Lines and curves, in one or more subpaths.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Path2d(pub(super) Vec<PathSegment>);

impl Path2d {
    /// A path that starts at `point`.
    pub fn new(point: impl Into<Vec2>) -> Self {
        Self(vec![PathSegment::Move(point.into())])
    }

    fn then(mut self, segment: PathSegment) -> Self {
        self.0.push(segment);
        self
    }

    /// Starts another subpath. One inside another makes a hole in the fill.
    pub fn move_to(self, point: impl Into<Vec2>) -> Self {
        self.then(PathSegment::Move(point.into()))
    }

    /// Adds a straight line.
    pub fn line_to(self, point: impl Into<Vec2>) -> Self {
        self.then(PathSegment::Line(point.into()))
    }

    /// Adds a cubic Bézier curve.
    pub fn curve_to(self, first: impl Into<Vec2>, second: impl Into<Vec2>, point: impl Into<Vec2>) -> Self {
        self.then(PathSegment::Curve([first.into(), second.into(), point.into()]))
    }

    /// Adds a line to the start of the subpath.
    pub fn close(self) -> Self {
        self.then(PathSegment::Close)
    }

    /// The drawing commands, in order.
    pub fn segments(&self) -> &[PathSegment] {
        &self.0
    }

    fn through(points: impl IntoIterator<Item = impl Into<Vec2>>) -> Self {
        let segment = |(index, point): (usize, Vec2)| {
            if index == 0 { PathSegment::Move(point) } else { PathSegment::Line(point) }
        };
        Self(points.into_iter().map(Into::into).enumerate().map(segment).collect())
    }
}

/// A corner of one of [your own triangles](Shape::triangles).
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "Vertex2d")]
pub struct Corner {
    /// In the node's local space.
    pub position: Vec2,
    /// Mixed across the triangle in encoded sRGB.
    pub color: Color,
    /// Its texture coordinates in the shape's image, from 0 to 1.
    pub uv: Vec2,
}

impl Corner {
    /// A corner of one colour, for triangles with no image.
    pub fn new(position: impl Into<Vec2>, color: Color) -> Self {
        Self { position: position.into(), color, uv: Vec2::ZERO }
    }
}

/// A 2D shape with antialiased edges. It is white until it gets a fill, and the node's colour and tint
/// multiply that. Clones share their triangles.
#[derive(Clone, PartialEq)]
#[must_use]
pub struct Shape {
    pub(crate) data: Arc<ShapeData>,
}

/// The geometry of a [`Shape`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Geometry {
    /// A rectangle, a rounded rectangle or a circle.
    Rounded {
        /// The bounds, without the outline.
        rect: Rect,
        /// The corner radius.
        radius: f32,
    },
    /// A polygon, a line or any other path.
    Path(Path2d),
    /// Three vertices for each triangle, and an optional texture.
    Triangles(Vec<Corner>, Option<Picture>),
}

#[derive(Clone)]
pub(crate) struct ShapeData {
    pub geometry: Geometry,
    pub fill: Option<Color>,
    pub outline_width: f32,
    pub outline_color: Color,
    /// Of a path's fill and of its outline, made when first needed.
    tessellation: OnceLock<[Tessellation; 2]>,
}

impl Shape {
    fn new(geometry: Geometry) -> Self {
        let (fill, tessellation) = (Some(Color::WHITE), OnceLock::new());
        Self {
            data: Arc::new(ShapeData { geometry, fill, outline_width: 0.0, outline_color: Color::WHITE, tessellation }),
        }
    }

    fn with(mut self, edit: impl FnOnce(&mut ShapeData)) -> Self {
        let data = Arc::make_mut(&mut self.data);
        data.tessellation.take();
        edit(data);
        self
    }

    /// A rectangle with its top left corner at the node.
    pub fn rectangle(size: impl Into<Vec2>) -> Self {
        Self::rounded(size, 0.0)
    }

    /// A rectangle with round corners.
    pub fn rounded(size: impl Into<Vec2>, radius: f32) -> Self {
        Self::new(Geometry::Rounded { rect: Rect::new(Vec2::ZERO, size), radius })
    }

    /// A circle around the node.
    pub fn circle(radius: f32) -> Self {
        Self::new(Geometry::Rounded { rect: Rect::default().widened(radius), radius })
    }

    /// A polygon, which may be concave or cross itself.
    pub fn polygon(corners: impl IntoIterator<Item = impl Into<Vec2>>) -> Self {
        Self::path(Path2d::through(corners).close())
    }

    /// A line through the points, with round joins and ends.
    pub fn line(points: impl IntoIterator<Item = impl Into<Vec2>>, width: f32) -> Self {
        Self::path(Path2d::through(points)).fill(None).outline(width, Color::WHITE)
    }

    /// Any path. Curves are exact to a twentieth of a unit.
    pub fn path(path: Path2d) -> Self {
        Self::new(Geometry::Path(path))
    }

    /// Your own triangles, three corners each, with an optional image. Their edges are not antialiased.
    pub fn triangles(corners: impl IntoIterator<Item = Corner>, picture: Option<Picture>) -> Self {
        Self::new(Geometry::Triangles(corners.into_iter().collect(), picture))
    }

    /// Sets the colour of the inside, or with `None`, leaves it empty.
    pub fn fill(self, color: impl Into<Option<Color>>) -> Self {
        self.with(|data| data.fill = color.into())
    }

    /// Draws the edge, half inside it and half outside. Your own triangles have none.
    pub fn outline(self, width: f32, color: Color) -> Self {
        self.with(|data| (data.outline_width, data.outline_color) = (width, color))
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        let data = &*self.data;
        require_valid(data.fill.is_none_or(Color::is_finite), "fill", data.fill, "a finite colour")?;
        require_valid(data.outline_color.is_finite(), "outline", data.outline_color, "a finite colour")?;
        check_length("width", data.outline_width)?;
        match &data.geometry {
            Geometry::Rounded { rect, radius } => {
                check_length("radius", *radius)?;
                check_length("size", rect.size().x)?;
                check_length("size", rect.size().y)
            }
            Geometry::Path(path) => {
                path.0.iter().flat_map(PathSegment::points).try_for_each(|&point| check_point("point", point))
            }
            Geometry::Triangles(corners, _) => {
                let count = corners.len();
                require_valid(count.is_multiple_of(3), "corners", format_args!("{count} corners"), "a multiple of 3")?;
                for corner in corners {
                    check_point("position", corner.position)?;
                    require_valid(corner.color.is_finite(), "color", corner.color, "a finite colour")?;
                    require_valid(corner.uv.is_finite(), "uv", corner.uv, "finite coordinates")?;
                }
                Ok(())
            }
        }
    }
}

/// # Getters
impl Shape {
    /// The geometry, in the node's local space.
    pub fn geometry(&self) -> &Geometry {
        &self.data.geometry
    }

    /// The fill colour, or `None` if it is not filled.
    pub fn get_fill(&self) -> Option<Color> {
        self.data.fill
    }

    /// The width and the colour of the outline. The width is 0 if there is none.
    pub fn get_outline(&self) -> (f32, Color) {
        (self.data.outline_width, self.data.outline_color)
    }
}

/// Beyond this, an `f32` no longer tells one pixel from the next.
const MAX_COORDINATE: f32 = 1e7;

fn check_length(parameter: &'static str, length: f32) -> Result<(), InvalidValue> {
    let is_valid = (0.0..=MAX_COORDINATE).contains(&length);
    require_valid(is_valid, parameter, length, format_args!("a value from 0 to {MAX_COORDINATE}"))
}

fn check_point(parameter: &'static str, point: Vec2) -> Result<(), InvalidValue> {
    let is_valid = point.abs().cmple(Vec2::splat(MAX_COORDINATE)).all();
    require_valid(is_valid, parameter, point, format_args!("coordinates within ±{MAX_COORDINATE}"))
}

impl ShapeData {
    /// Those of the fill and of the outline. Only a path has any.
    pub fn tessellation(&self) -> &[Tessellation; 2] {
        self.tessellation.get_or_init(|| match &self.geometry {
            Geometry::Path(Path2d(segments)) => {
                let fill = self.fill.map(|_| Tessellation::fill(segments)).unwrap_or_default();
                [fill, Tessellation::outline(segments, self.outline_width)]
            }
            _ => Default::default(),
        })
    }

    /// In the node's local space, outline included.
    pub fn rect(&self) -> Option<Rect> {
        match &self.geometry {
            Geometry::Rounded { rect, .. } => Some(rect.widened(self.outline_width / 2.0)),
            Geometry::Path(_) => {
                self.tessellation().iter().filter_map(|tessellation| tessellation.rect).reduce(Rect::union)
            }
            Geometry::Triangles(corners, _) => Rect::around(corners.iter().map(|corner| corner.position)),
        }
    }

    /// Whether anything is painted at this point of the node's local space.
    pub fn covers(&self, point: Vec2) -> bool {
        match &self.geometry {
            Geometry::Rounded { rect, radius } => {
                let radius = radius.min(rect.size().min_element() / 2.0);
                let beyond = (point - rect.center()).abs() - rect.size() / 2.0 + radius;
                let distance =
                    if radius > 0.0 && beyond.min_element() > 0.0 { beyond.length() } else { beyond.max_element() }
                        - radius;
                distance <= self.outline_width / 2.0 && (self.fill.is_some() || distance >= -self.outline_width / 2.0)
            }
            Geometry::Path(_) => self.tessellation().iter().any(|tessellation| tessellation.covers(point)),
            Geometry::Triangles(corners, _) => {
                self.fill.is_some()
                    && corners.as_chunks().0.iter().any(|it| triangle_contains(it.map(|it: Corner| it.position), point))
            }
        }
    }
}

impl PartialEq for ShapeData {
    fn eq(&self, other: &Self) -> bool {
        let paint = |data: &Self| (data.fill, data.outline_width, data.outline_color);
        self.geometry == other.geometry && paint(self) == paint(other)
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Shape").field(&self.data.geometry).finish_non_exhaustive()
    }
}
