//! A small scene, a camera and a renderer, for tests that look at pixels.

use std::sync::LazyLock;

use phalanx::glam::Vec3;
use phalanx::{Camera, Color, Format, FrameStats, Image, Material, Mesh, Node, NodeId, Renderer, Scene, Target, wgpu};

pub const SIZE: u32 = 128;
pub const BLACK: [u8; 4] = [0, 0, 0, 255];
pub const WHITE: [u8; 4] = [255; 4];
pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];

/// A device of the host's own making.
pub fn device(required_features: wgpu::Features, required_limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    static ADAPTER: LazyLock<wgpu::Adapter> = LazyLock::new(|| {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        pollster::block_on(instance.request_adapter(&Default::default())).expect("these tests need a graphics adapter")
    });
    let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    pollster::block_on(ADAPTER.request_device(&descriptor)).unwrap()
}

pub fn unlit(mesh: Mesh) -> Mesh {
    mesh.material(Material::unlit(Color::WHITE))
}

/// The scene that a fixture starts with, and its camera.
pub fn create_scene() -> (Scene, NodeId) {
    let mut scene = Scene::new();
    scene.set_background(Color::BLACK).unwrap();
    let camera = scene.spawn(scene.root(), Node::camera(Camera::orthographic(8.0)).at([0.0, 0.0, 10.0])).unwrap();
    (scene, camera)
}

/// The camera is orthographic, looks down -Z from z = 10, and sees x and y from -4 to 4.
pub struct RenderFixture {
    pub scene: Scene,
    pub camera: NodeId,
    pub renderer: Renderer,
    pub target: Target,
    pub stats: FrameStats,
}

impl RenderFixture {
    /// On the least that WebGPU promises: its default limits, and no feature.
    pub fn new() -> Self {
        Self::on(device(wgpu::Features::empty(), wgpu::Limits::default()))
    }

    pub fn with_multi_draw() -> Self {
        Self::on(device(wgpu::Features::INDIRECT_FIRST_INSTANCE, wgpu::Limits::default()))
    }

    pub fn on((device, queue): (wgpu::Device, wgpu::Queue)) -> Self {
        let (scene, camera) = create_scene();
        let renderer = Renderer::with_device(device, queue);
        let target = renderer.create_target([SIZE; 2], Format::default().samples(1)).unwrap();
        Self { scene, camera, renderer, target, stats: FrameStats::default() }
    }

    /// With no ambient light, and a light node that disables the default directional light.
    pub fn dark() -> Self {
        let mut fixture = Self::new();
        fixture.scene.set_ambient(Color::BLACK, Color::BLACK).unwrap();
        fixture.add(Node::light(phalanx::Light::directional(Color::WHITE)).visible(false));
        fixture
    }

    /// Fills the image with a square at z = 0, whose UVs run from 0 to 1.
    pub fn wall(&mut self, material: Material) -> NodeId {
        let node = self.node(Mesh::quad().material(material));
        self.add(node.scale([8.0; 3]))
    }

    pub fn use_format(&mut self, format: Format) {
        self.target = self.renderer.create_target([SIZE; 2], format).unwrap();
    }

    /// A node that shows `mesh`, not yet spawned.
    pub fn node(&mut self, mesh: Mesh) -> Node {
        Node::mesh(self.scene.add_mesh(mesh))
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        self.scene.spawn(self.scene.root(), node).unwrap()
    }

    /// An unlit white square of side 1 that faces the camera, not yet spawned.
    pub fn square(&mut self) -> Node {
        self.node(unlit(Mesh::quad()))
    }

    /// Puts the camera at `eye`, facing the origin.
    pub fn look_from(&mut self, eye: impl Into<Vec3>) {
        self.scene.set_position(self.camera, eye).unwrap();
        self.scene.look_at(self.camera, Vec3::ZERO, Vec3::Y).unwrap();
    }

    pub fn render_and_read(&mut self) -> Image {
        self.stats = self.renderer.render(&mut self.scene, self.camera, &self.target).unwrap();
        self.renderer.read(&self.target).unwrap()
    }
}

/// The colour that an unlit surface needs to show as `pixel`.
pub fn color([red, green, blue, _]: [u8; 4]) -> Color {
    Color::srgb(red, green, blue)
}

/// Asserts that a pixel holds this much light, to within its eight bits.
#[track_caller]
pub fn assert_light(pixel: [u8; 4], expected: [f32; 3]) {
    let found = color(pixel).to_linear();
    assert!(Vec3::from(found).abs_diff_eq(expected.into(), 0.012) && pixel[3] == 255, "{found:?} is not {expected:?}");
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: impl Into<Vec3>) {
    let expected = expected.into();
    assert!(found.abs_diff_eq(expected, 1e-4 * expected.length().max(1.0)), "{found} is not {expected}");
}

/// The pixel in which the fixture's camera sees the point (x, y).
pub fn at(image: &Image, x: f32, y: f32) -> [u8; 4] {
    let [column, row] = [x, -y].map(|coordinate| ((coordinate / 8.0 + 0.5) * SIZE as f32) as u32);
    image.pixel(column, row).unwrap()
}

/// The number of pixels in which some channel differs by more than `tolerance`.
pub fn count_differing_pixels(a: &Image, b: &Image, tolerance: u8) -> usize {
    assert_eq!(a.size(), b.size());
    let differs = |(a, b): &(&[u8; 4], &[u8; 4])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > tolerance);
    a.pixels().iter().zip(b.pixels()).filter(differs).count()
}

/// The number of pixels that are not black.
pub fn count_covered_pixels(image: &Image) -> usize {
    image.pixels().iter().filter(|&&pixel| pixel != BLACK).count()
}
