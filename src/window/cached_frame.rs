//! The image of a static scene, kept so that the panels need not wait for it again.

use wgpu::util::TextureBlitter;

use crate::render::{Format, RenderError, Renderer, Target};
use crate::scene::{Environment, Scene, Version};
use crate::tree::NodeId;
use crate::visibility::Eye;

/// All that the image depends on, besides the parameters of shaders.
#[derive(PartialEq)]
struct CacheKey {
    root: NodeId,
    version: Version,
    time: f64,
    environment: Environment,
    camera: Eye,
}

pub(super) struct CachedFrame {
    target: Target,
    blitter: TextureBlitter,
    key: Option<CacheKey>,
}

impl CachedFrame {
    /// For textures like `frame`.
    pub fn new(renderer: &Renderer, frame: &wgpu::Texture) -> Result<Self, RenderError> {
        let target =
            renderer.create_target([frame.width(), frame.height()], Format::default().color(frame.format()))?;
        Ok(Self {
            target,
            blitter: renderer.gpu().checked(|| Ok(TextureBlitter::new(renderer.device(), frame.format())))?,
            key: None,
        })
    }

    pub fn matches_size(&self, frame: &wgpu::Texture) -> bool {
        self.target.texture().size() == frame.size()
    }

    /// Copies the image to `frame`. Returns true if it had to be drawn first.
    pub fn show(
        &mut self,
        renderer: &mut Renderer,
        scene: &mut Scene,
        camera: Eye,
        frame: &wgpu::Texture,
    ) -> Result<bool, RenderError> {
        scene.update();
        let key = Some(CacheKey {
            root: scene.root(),
            version: scene.snapshot().version(),
            time: scene.time(),
            environment: *scene.snapshot().environment(),
            camera,
        });
        let is_outdated = self.key != key || renderer.has_new_parameters();
        if is_outdated {
            renderer.render(scene, camera, &self.target)?;
            self.key = key;
        }
        renderer.gpu().checked(|| {
            let [from, to] = [self.target.texture(), frame].map(|texture| texture.create_view(&Default::default()));
            let mut encoder = renderer.gpu().create_encoder();
            self.blitter.copy(renderer.device(), &mut encoder, &from, &to);
            renderer.queue().submit([encoder.finish()]);
            Ok(is_outdated)
        })
    }
}
