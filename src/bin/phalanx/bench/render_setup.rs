//! The camera, light and target of the jobs that draw.

use anyhow::Result;
use clap::ValueEnum;
use phalanx::{
    Camera, Camera2d, Canvas, Color, Format, FrameStats, Light, Material, Mesh, MeshId, Node, NodeId, Rect, Renderer,
    Scene, Target, wgpu,
};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum View {
    /// Every cube, each about 3 pixels wide
    Wide,
    /// From inside the swarm
    Close,
}

pub struct RenderSetup {
    pub renderer: Renderer,
    pub target: Target,
    pub camera: NodeId,
    pub cube: MeshId,
    /// For frames that are prepared and not drawn.
    prepared_view: phalanx::View,
}

impl RenderSetup {
    pub fn new(scene: &mut Scene, view: View, format: Format) -> Result<Self> {
        let renderer = Renderer::new()?;
        let size = [1280, 720];
        let target = renderer.create_target(size, format)?;

        let projection = Camera::perspective(60_f32.to_radians()).clip(1.0, 1000.0);
        let eye = [0.0, 0.0, if view == View::Wide { 200.0 } else { -10.0 }];
        let camera = scene.spawn(scene.root(), Node::camera(projection).at(eye))?;
        scene
            .spawn(scene.root(), Node::light(Light::directional(Color::WHITE * 0.8)).looking_at([-1.0, -2.0, -3.0]))?;
        scene.set_ambient(Color::WHITE * 0.2, Color::WHITE * 0.2)?;
        scene.set_background(Color::BLACK)?;
        let cube = scene.add_mesh(Mesh::cube().material(Material::lit(Color::linear(1.0, 0.6, 0.2))));
        Ok(Self { renderer, target, camera, cube, prepared_view: phalanx::View::new(camera, size, format) })
    }

    /// Looks at a new canvas whose (0, 0) is at the centre.
    pub fn use_canvas(&mut self, scene: &mut Scene) -> Result<NodeId> {
        let camera = Camera2d::showing(Rect::new([-640.0, -360.0], [1280.0, 720.0]));
        self.camera = scene.spawn(scene.root(), Node::canvas(Canvas::new().camera(camera)))?;
        self.target = self.renderer.create_target(self.target.size(), Format::default().samples(1))?;
        Ok(self.camera)
    }

    /// Does all of a frame's work on the CPU that comes before its render pass.
    pub fn prepare(&mut self, scene: &Scene) -> Result<(FrameStats, wgpu::CommandEncoder)> {
        let mut encoder = self.renderer.device().create_command_encoder(&Default::default());
        Ok((self.renderer.prepare(scene, &mut self.prepared_view, &mut encoder)?, encoder))
    }
}
