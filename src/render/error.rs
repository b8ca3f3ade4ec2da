//! Why a picture could not be made.

use crate::asset::ImageSizeError;
use crate::error::SharedError;
use crate::scene::SceneError;
use crate::visibility::MAX_PUNCTUAL_LIGHTS;

/// Why a picture could not be made. The scene is unharmed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// The camera is gone, or is not a camera.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// wgpu found no GPU and no software driver.
    #[error(
        "no graphics adapter was found. Install your GPU's Vulkan, Metal or DirectX 12 driver; on Linux \
         without a GPU, install Mesa's software driver (Debian and Ubuntu: apt install mesa-vulkan-drivers)"
    )]
    NoAdapter,
    /// The adapter, or a device of yours, lacks what phalanx needs.
    #[error(
        "the graphics adapter {name:?} is unsupported: {reason}. Use a Vulkan, Metal or DirectX 12 driver, with WebGPU's default limits or more"
    )]
    UnsuitableAdapter {
        /// What it calls itself.
        name: String,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// A target, or a sprite's picture of one, was made by a renderer on another device.
    #[error("a target belongs to another device")]
    OtherDevice,
    /// One pixel may pay for all of these lights, and a GPU that takes too long is reset.
    #[error("{0} point and spot lights affect the view, expected at most {MAX_PUNCTUAL_LIGHTS}: give them a range")]
    TooManyLights(usize),
    /// The device was lost or destroyed. A new renderer can draw the same scene.
    #[error("the graphics device was lost")]
    DeviceLost,
    /// What wgpu or the driver reported, such as running out of memory. `source()` returns wgpu's error.
    #[error("the graphics device reported an error")]
    Device(#[source] SharedError),
    /// A picture is empty, or past the limits of an [`Image`](crate::Image).
    #[error(transparent)]
    Image(#[from] ImageSizeError),
    /// There is not enough memory for an image, or for the meshes.
    #[error("there is not enough memory for the image or the meshes")]
    OutOfMemory,
    /// A target or a texture is empty, or larger than the device allows.
    #[error("a texture of {}x{} pixels is outside this device's range of 1 to {limit} a side", size[0], size[1])]
    TextureSize {
        /// Its width and height.
        size: [u32; 2],
        /// The device's longest side.
        limit: u32,
    },
    /// The meshes, the poses in view, or a picture being read back need a larger buffer than the device allows.
    #[error("a buffer of {bytes} bytes is needed, and this device allows {limit}")]
    BufferSize {
        /// The size needed.
        bytes: u64,
        /// The device's largest buffer.
        limit: u64,
    },
    /// [`Renderer::prepare`](crate::Renderer::prepare) was given a scene with edits since its last update.
    #[error("the scene was edited after its last update: call Scene::update first")]
    NotUpdated,
    /// Only 8-bit RGBA and BGRA targets with the usage `COPY_SRC` can be read into an [`Image`](crate::Image).
    #[error("this target, of format {0:?}, cannot be read: that takes 8-bit RGBA or BGRA, and the usage COPY_SRC")]
    Unreadable(wgpu::TextureFormat),
}

impl RenderError {
    pub(super) fn from_wgpu_error(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Device(SharedError::new(error))
    }
}
