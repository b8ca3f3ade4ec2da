//! The flags that choose a camera.

use clap::ValueEnum;
use phalanx::glam::DVec3;
use phalanx::{Camera, Intrinsics};

#[derive(Clone, Copy, ValueEnum)]
pub enum ViewDirection {
    /// From above
    Top,
    /// From +Z, or from -Y in a log with Z up
    Front,
    /// From +X
    Side,
}

#[derive(clap::Args, Clone, Default)]
#[group(id = "camera_flags")]
pub struct CameraFlags {
    /// The camera's position, in the input's own axes and units
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    pub eye: Option<DVec3>,
    /// The point that the camera looks at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_vector, allow_hyphen_values = true)]
    pub target: Option<DVec3>,
    /// The vertical field of view
    #[arg(long, value_name = "DEGREES", value_parser = parse_field_of_view)]
    pub fov: Option<f32>,
    /// A pinhole camera, in pixels. The centre of the top left pixel is (0, 0)
    #[arg(long, value_name = "FX,FY,CX,CY", value_parser = parse_intrinsics, conflicts_with = "fov")]
    pub intrinsics: Option<Intrinsics>,
    /// An orthographic camera that frames the scene
    #[arg(long, value_enum, conflicts_with_all = ["eye", "target", "fov", "intrinsics", "follow", "ride"])]
    pub view: Option<ViewDirection>,
    /// Chase the agent or the node of this name
    #[arg(long, value_name = "NAME", conflicts_with_all = ["eye", "target", "ride"])]
    pub follow: Option<String>,
    /// Look ahead from the agent or the node of this name, which is left out of the image
    #[arg(long, value_name = "NAME", conflicts_with_all = ["eye", "target"])]
    pub ride: Option<String>,
}

/// Finite numbers with commas between them.
fn parse_numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok().filter(|it: &f64| it.is_finite()));
    numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn parse_vector(text: &str) -> Result<DVec3, &'static str> {
    parse_numbers(text).map(DVec3::from).ok_or("expected three finite numbers, such as -1,2.5,3")
}

/// Returns radians.
fn parse_field_of_view(text: &str) -> Result<f32, &'static str> {
    let degrees = parse_numbers(text).filter(|[degrees]| (0.001..=179.0).contains(degrees));
    degrees.map(|[degrees]| degrees.to_radians() as f32).ok_or("expected degrees from 0.001 to 179")
}

fn parse_intrinsics(text: &str) -> Result<Intrinsics, &'static str> {
    let numbers = parse_numbers(text).map(|numbers| numbers.map(|number| number as f32));
    let intrinsics = numbers.map(|[fx, fy, cx, cy]| Intrinsics { fx, fy, cx, cy });
    intrinsics
        .filter(|it| it.fx > 0.0 && it.fy > 0.0)
        .ok_or("expected four finite numbers, of which FX and FY are above 0, such as 600,600,319.5,239.5")
}

impl CameraFlags {
    /// The perspective projection that they ask for, if any, and about its vertical field of view.
    pub fn get_projection(&self, size: [u32; 2]) -> Option<(Camera, f32)> {
        let pinhole = self.intrinsics.map(|intrinsics| {
            let fov_y = 2.0 * (size[1] as f32 / 2.0 / intrinsics.fx.max(intrinsics.fy)).atan();
            (Camera::pinhole(intrinsics, size), fov_y)
        });
        pinhole.or(self.fov.map(|fov_y| (Camera::perspective(fov_y), fov_y)))
    }
}
