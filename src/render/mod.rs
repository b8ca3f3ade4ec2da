//! Draws a scene with wgpu. `frame.rs` has the order of a frame's stages and passes.

mod batch;
mod commands;
mod draw_list;
mod error;
mod format;
mod frame;
mod gpu;
mod passes;
mod pipelines;
mod renderer;
mod resources;
mod stats;
mod survey;
mod target;
mod tiles;
mod uniforms;
mod view;

pub use batch::{BatchFormat, BatchImages, BatchStrip, BatchTarget, PendingBatch};
pub use error::RenderError;
pub use format::Format;
#[cfg(feature = "window")]
pub(crate) use gpu::device::{Gpu, begin_color_pass};
pub use gpu::readback::PendingImage;
pub use gpu::timestamps::GpuTimes;
pub use pipelines::effects::ShaderError;
pub use renderer::Renderer;
pub use resources::instances::WorldMatrices;
pub use stats::FrameStats;
pub use survey::Survey;
pub use target::Target;
pub use view::View;
