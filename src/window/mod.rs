//! Shows a scene in a window, with an orbit camera, the frame's statistics and an inspector.

mod app;
mod cached_frame;
mod confirmation;
mod controls;
mod edits;
mod error;
mod inspector;
mod keyboard;
mod overlay;
mod screen;
mod state;
mod swapchain;
mod timeline;
mod watch;

use std::error::Error;

use winit::error::EventLoopError;
use winit::event::MouseButton;
use winit::event_loop::EventLoop;
use winit::keyboard::KeyCode;

pub use edits::EditLog;
pub use error::ViewerError;
pub use inspector::{FileRequest, Inspector};
pub use timeline::Timeline;

use crate::render::FrameStats;
use crate::scene::Scene;
use crate::tree::NodeId;
use crate::visibility::Orbit;

type Update<'a> = dyn FnMut(&mut Frame<'_>) -> Result<(), Box<dyn Error + Send + Sync>> + 'a;

/// A window on a scene.
///
/// Dragging orbits, dragging with the right button pans, the wheel zooms, and Escape closes it.
///
/// ```no_run
/// use phalanx::{Mesh, Node, Scene, Viewer, glam::Quat};
///
/// let mut scene = Scene::new();
/// let mesh = scene.add_mesh(Mesh::aircraft());
/// let jet = scene.spawn(scene.root(), Node::mesh(mesh))?;
/// Viewer::new(scene).run(|frame| Ok(frame.scene.rotate(jet, Quat::from_rotation_y(frame.dt))?))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Viewer {
    scene: Scene,
    title: String,
    size: [u32; 2],
    orbit: Option<Orbit>,
    camera: Option<NodeId>,
    shows_stats: bool,
    inspector: Option<Inspector>,
}

impl Viewer {
    /// A window of 1280x720, whose camera frames the whole scene.
    pub fn new(scene: Scene) -> Self {
        Self {
            scene,
            title: "phalanx".into(),
            size: [1280, 720],
            orbit: None,
            camera: None,
            shows_stats: true,
            inspector: None,
        }
    }

    /// Sets the window's title.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Sets the window's first width and height, in logical pixels, up to 8,192.
    pub fn size(self, size: [u32; 2]) -> Self {
        Self { size, ..self }
    }

    /// Sets where the camera starts.
    pub fn orbit(self, orbit: Orbit) -> Self {
        Self { orbit: Some(orbit), ..self }
    }

    /// Looks through a camera node, or at a canvas by itself, in place of the orbit.
    pub fn camera(self, camera: NodeId) -> Self {
        Self { camera: Some(camera), ..self }
    }

    /// Leaves out the frame's statistics in the corner.
    pub fn without_stats(self) -> Self {
        Self { shows_stats: false, ..self }
    }

    /// Adds panels to look into the scene and edit it: `Inspector::default()`, or one that you have filled in.
    pub fn inspector(self, inspector: Inspector) -> Self {
        Self { inspector: Some(inspector), ..self }
    }

    /// Opens the window and calls `update` before each frame, until the window closes or `update`
    /// fails. As winit requires, call it once in a process, and except on Linux, on the main thread.
    pub fn run(
        self,
        mut update: impl FnMut(&mut Frame<'_>) -> Result<(), Box<dyn Error + Send + Sync>>,
    ) -> Result<(), ViewerError> {
        #[cfg(target_os = "linux")]
        check_x11_keyboard()?;
        let mut builder = EventLoop::builder();
        // This one setting serves Wayland too.
        #[cfg(target_os = "linux")]
        winit::platform::x11::EventLoopBuilderExtX11::with_any_thread(&mut builder, true);
        let event_loop = builder.build().map_err(|error| match error {
            EventLoopError::RecreationAttempt => error::window_error("a process can run only one viewer"),
            other => ViewerError::NoDisplay(other.into()),
        })?;
        let mut app = app::App::new(self, &mut update);
        event_loop.run_app(&mut app).map_err(error::window_error)?;
        app.outcome
    }
}

/// On X11, winit panics without this library, which small installations lack.
#[cfg(target_os = "linux")]
fn check_x11_keyboard() -> Result<(), ViewerError> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let uses_x11 = is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") && !is_set("WAYLAND_SOCKET");
    if uses_x11 && xkbcommon_dl::x11::xkbcommon_x11_option().is_none() {
        return Err(error::window_error(
            "libxkbcommon-x11 is missing (Debian and Ubuntu: apt install libxkbcommon-x11-0)",
        ));
    }
    Ok(())
}

/// What a [`Viewer`] passes to your code before it draws a frame.
#[derive(Debug)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The scene. It may be replaced as a whole.
    pub scene: &'a mut Scene,
    /// The camera, after the mouse has moved it.
    pub orbit: &'a mut Orbit,
    /// The camera node or the canvas that is looked through, in place of the orbit. It is cleared when that node is
    /// removed.
    pub camera: &'a mut Option<NodeId>,
    /// Text to show at the bottom of the window. It stays until it is changed.
    pub caption: &'a mut String,
    /// The inspector's state. It stays until it is changed.
    pub inspector: &'a mut Inspector,
    /// What the user has asked for since the last frame.
    pub requests: &'a [FileRequest],
    /// The seconds that the [`Timeline`] has run since the last frame. Once your code has run, the scene is
    /// [advanced](Scene::advance) by this, up to a tenth of a real second: set it to 0 to hold it.
    pub dt: f32,
    /// The same in wall-clock time, whatever the timeline's speed.
    pub real_dt: f32,
    /// Whether the inspector flies the camera or has it follow a node, so that your code should leave it alone.
    pub steered: bool,
    /// The number of frames drawn before this one.
    pub number: u64,
    /// What the last frame drew.
    pub stats: FrameStats,
    /// The characters typed since the last frame.
    pub typed: &'a str,
    /// The keys that are down, or were at some time since the last frame, by their physical position.
    pub keys: &'a [KeyCode],
    /// Where the pointer last was, in the window's pixels.
    pub pointer: Option<glam::Vec2>,
    /// The mouse button that is down.
    pub button: Option<MouseButton>,
    /// The window's width and height in pixels.
    pub size: [u32; 2],
    /// While the timeline is stopped, frames come only with input. Set this to get the next one anyway.
    pub restless: bool,
    /// Set this to close the window once this frame is drawn. If there are unsaved edits, the user is asked first.
    pub close: bool,
}
