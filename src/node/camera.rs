//! Camera projections.

use std::f32::consts::PI;

use glam::camera::rh::proj::directx as webgpu;
use glam::{Mat2, Mat3, Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};

use crate::error::InvalidValue;

/// A camera's projection.
///
/// The width of a perspective or an orthographic one follows from the aspect ratio of the target, so circles stay round.
/// The others fix all four sides of the image, and are stretched to any target.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Camera {
    /// Far things look smaller.
    #[non_exhaustive]
    Perspective {
        /// The vertical field of view, between 0 and π.
        fov_y: f32,
        /// The nearest distance that is drawn, above zero.
        near: f32,
        /// The furthest distance that is drawn. It may be infinite.
        far: f32,
    },
    /// Size does not depend on distance.
    #[non_exhaustive]
    Orthographic {
        /// The height of what is seen, in world units.
        height: f32,
        /// The nearest distance that is drawn. It may be negative.
        near: f32,
        /// The furthest distance that is drawn.
        far: f32,
    },
    /// A calibrated camera.
    #[non_exhaustive]
    Pinhole {
        /// For an image of `size`.
        intrinsics: Intrinsics,
        /// Width and height in pixels.
        size: [u32; 2],
        /// The nearest distance that is drawn, above zero.
        near: f32,
        /// The furthest distance that is drawn. It may be infinite.
        far: f32,
    },
    /// What [`Camera::from_matrix`] makes.
    #[non_exhaustive]
    Matrix {
        /// The rows that give X and Y in clip space, from a point in the camera's space.
        rows: [[f32; 4]; 2],
        /// Whether W is the distance along -Z. Otherwise it is 1.
        is_perspective: bool,
        /// The nearest distance that is drawn.
        near: f32,
        /// The furthest distance that is drawn.
        far: f32,
    },
}

/// The focal lengths and the principal point of a pinhole camera, in pixels.
///
/// As in OpenCV, X runs right and Y down, and the centre of the top left pixel is (0, 0).
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias("calibration", "K"))]
pub struct Intrinsics {
    /// The horizontal focal length.
    pub fx: f32,
    /// The vertical focal length.
    pub fy: f32,
    /// The column in which the camera's axis meets the image.
    pub cx: f32,
    /// The row in which it does.
    pub cy: f32,
}

impl Intrinsics {
    /// The first two rows of the projection matrix, for an image of `size`.
    fn to_rows(self, size: [u32; 2]) -> [[f32; 4]; 2] {
        let [width, height] = size.map(|side| side as f32);
        [
            [2.0 * self.fx / width, 0.0, (width - 1.0 - 2.0 * self.cx) / width, 0.0],
            [0.0, 2.0 * self.fy / height, (2.0 * self.cy + 1.0 - height) / height, 0.0],
        ]
    }
}

impl Camera {
    /// A perspective projection that draws from a distance of 0.1 to infinity.
    pub const fn perspective(fov_y: f32) -> Self {
        Self::Perspective { fov_y, near: 0.1, far: f32::INFINITY }
    }

    /// An orthographic projection that draws from a distance of 0 to 10,000.
    pub const fn orthographic(height: f32) -> Self {
        Self::Orthographic { height, near: 0.0, far: 10_000.0 }
    }

    /// A calibrated camera whose image is `[width, height]` pixels. It draws from a distance of 0.1 to infinity.
    pub const fn pinhole(intrinsics: Intrinsics, size: [u32; 2]) -> Self {
        Self::Pinhole { intrinsics, size, near: 0.1, far: f32::INFINITY }
    }

    /// A projection matrix for a camera that looks along -Z, into a clip space with X to the right and Y up.
    /// It may be off-centre, skewed or oblique.
    ///
    /// Its third row is ignored, so any convention for depth will do. It draws between the same distances as
    /// [`Self::perspective`] or [`Self::orthographic`], which [`Self::clip`] changes. Fails unless its last row is
    /// `(0, 0, -k, 0)` or `(0, 0, 0, k)`, with a finite `k` above zero.
    pub fn from_matrix(clip_from_camera: Mat4) -> Result<Self, InvalidValue> {
        let last_row = clip_from_camera.row(3);
        let (scale, standard) = match last_row.to_array() {
            [0.0, 0.0, z, 0.0] => (-z, Self::default()),
            [0.0, 0.0, 0.0, w] => (w, Self::orthographic(1.0)),
            _ => (0.0, Self::default()),
        };
        if !(scale > 0.0 && scale.is_finite()) {
            let expected = "a last row of (0, 0, -k, 0) or (0, 0, 0, k), with k > 0";
            return Err(InvalidValue::new("clip_from_camera", format_args!("a last row of {last_row}"), expected));
        }
        let ([near, far], is_perspective) = (standard.range(), standard.is_perspective());
        let rows = [0, 1].map(|row| (clip_from_camera.row(row) / scale).to_array());
        Ok(Self::Matrix { rows, is_perspective, near, far })
    }

    /// The same projection, drawing only between these distances.
    #[must_use]
    pub const fn clip(self, near: f32, far: f32) -> Self {
        match self {
            Self::Perspective { fov_y, .. } => Self::Perspective { fov_y, near, far },
            Self::Orthographic { height, .. } => Self::Orthographic { height, near, far },
            Self::Pinhole { intrinsics, size, .. } => Self::Pinhole { intrinsics, size, near, far },
            Self::Matrix { rows, is_perspective, .. } => Self::Matrix { rows, is_perspective, near, far },
        }
    }

    /// The intrinsics with which it draws an image of `[width, height]` pixels, unless it is no pinhole camera.
    pub fn compute_intrinsics(&self, size: [u32; 2]) -> Option<Intrinsics> {
        if let Self::Pinhole { intrinsics, size: own_size, .. } = *self
            && own_size == size
        {
            return Some(intrinsics);
        }
        let [width, height] = size.map(|side| side as f32);
        let matrix = self.clip_from_view(width / height);
        let [[scale_x, 0.0, shift_x, 0.0], [0.0, scale_y, shift_y, 0.0]] = [0, 1].map(|row| matrix.row(row).to_array())
        else {
            return None;
        };
        self.is_perspective().then(|| Intrinsics {
            fx: scale_x * width / 2.0,
            fy: scale_y * height / 2.0,
            cx: (1.0 - shift_x) * width / 2.0 - 0.5,
            cy: (1.0 + shift_y) * height / 2.0 - 0.5,
        })
    }

    #[inline]
    pub(crate) fn is_perspective(&self) -> bool {
        matches!(self, Self::Perspective { .. } | Self::Pinhole { .. } | Self::Matrix { is_perspective: true, .. })
    }

    pub(crate) fn is_valid(&self) -> bool {
        let [near, far] = self.range();
        let matrix = self.clip_from_view(1.0);
        let is_in_range = match *self {
            Self::Perspective { fov_y, .. } => 0.0 < fov_y && fov_y < PI,
            Self::Orthographic { height, .. } => 0.0 < height && height.is_finite(),
            Self::Pinhole { intrinsics, .. } => intrinsics.fx > 0.0 && intrinsics.fy > 0.0,
            // A mirrored image would show the backs of all triangles.
            Self::Matrix { .. } => get_image_axes(&matrix).as_dmat2().determinant() > 0.0,
        };
        is_in_range && near < far && (0.0 < near || !self.is_perspective()) && matrix.is_finite()
    }

    /// What [`Self::is_valid`] expects, for an error message.
    pub(crate) fn describe_valid_ranges(&self) -> &'static str {
        match self {
            Self::Perspective { .. } => "0 < `fov_y` < π, 0 < `near` < `far` and a finite projection matrix",
            Self::Orthographic { .. } => "a finite `height` > 0, `near` < `far` and a finite projection matrix",
            Self::Pinhole { .. } => "`fx`, `fy` and `size` > 0, 0 < `near` < `far` and a finite projection matrix",
            Self::Matrix { .. } => {
                "a finite matrix that neither mirrors nor flattens the image, and `near` < `far`, with `near` > 0 under perspective"
            }
        }
    }

    /// The nearest and the furthest distance that is drawn.
    pub(crate) fn range(&self) -> [f32; 2] {
        let (Self::Perspective { near, far, .. }
        | Self::Orthographic { near, far, .. }
        | Self::Pinhole { near, far, .. }
        | Self::Matrix { near, far, .. }) = *self;
        [near, far]
    }

    /// The height of the view at the eye, and what each unit of distance adds to it.
    pub(crate) fn heights(&self) -> [f32; 2] {
        match *self {
            Self::Perspective { fov_y, .. } => [0.0, 2.0 * (fov_y / 2.0).tan()],
            Self::Orthographic { height, .. } => [height, 0.0],
            Self::Pinhole { .. } | Self::Matrix { .. } => {
                let Unprojection { origin, direction } = Unprojection::new(&self.clip_from_view(1.0));
                [origin, direction].map(|matrix| 2.0 * matrix.y_axis.length())
            }
        }
    }

    /// Depth is reversed, 1 near and 0 far, which spreads a float's precision evenly over distance.
    pub(crate) fn clip_from_view(&self, aspect: f32) -> Mat4 {
        match *self {
            Self::Perspective { fov_y, near, far: f32::INFINITY } => {
                webgpu::perspective_infinite_reverse(fov_y, aspect, near)
            }
            Self::Perspective { fov_y, near, far } => webgpu::perspective(fov_y, aspect, far, near),
            Self::Orthographic { height, near, far } => {
                let (right, top) = (height * aspect / 2.0, height / 2.0);
                webgpu::orthographic(-right, right, -top, top, far, near)
            }
            Self::Pinhole { intrinsics, size, near, far } => {
                Self::Matrix { rows: intrinsics.to_rows(size), is_perspective: true, near, far }.clip_from_view(aspect)
            }
            Self::Matrix { rows: [x, y], is_perspective, near, far } => {
                let standard = if is_perspective { Self::default() } else { Self::orthographic(1.0) };
                let [z, w] = [2, 3].map(|row| standard.clip(near, far).clip_from_view(1.0).row(row));
                Mat4::from_cols(x.into(), y.into(), z, w).transpose()
            }
        }
    }
}

/// From X and Y in a camera's space to X and Y in clip space.
fn get_image_axes(clip_from_view: &Mat4) -> Mat2 {
    Mat2::from_cols(clip_from_view.x_axis.xy(), clip_from_view.y_axis.xy())
}

/// The inverse of a projection. It takes `(x, y, 1)` in normalized device coordinates to a point in the camera's space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Unprojection {
    /// The point at a depth of 0.
    pub origin: Mat3,
    /// What each unit of depth adds to it.
    pub direction: Mat3,
}

impl Unprojection {
    /// For a matrix that a [`Camera`] gives.
    pub fn new(clip_from_view: &Mat4) -> Self {
        // In f64, since the determinant of a very large or very small orthographic view overflows an f32.
        let inverse = get_image_axes(clip_from_view).as_dmat2().inverse().as_mat2();
        let solve = |column: Vec4, z: f32| {
            let [x, y] = [inverse.x_axis, inverse.y_axis].map(|axis| (axis * column.w).extend(0.0));
            Mat3::from_cols(x, y, (inverse * -column.xy()).extend(z))
        };
        Self { origin: solve(clip_from_view.w_axis, 0.0), direction: solve(-clip_from_view.z_axis, -1.0) }
    }

    /// The origin and the direction of the ray through `ndc`. The direction spans one unit of depth.
    pub fn get_ray(&self, ndc: Vec2) -> [Vec3; 2] {
        [self.origin, self.direction].map(|matrix| matrix * ndc.extend(1.0))
    }

    pub fn get_corner_rays(&self) -> [[Vec3; 2]; 4] {
        [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].map(|corner| self.get_ray(corner.into()))
    }
}

impl Default for Camera {
    /// A perspective projection of 45 degrees.
    fn default() -> Self {
        Self::perspective(PI / 4.0)
    }
}
