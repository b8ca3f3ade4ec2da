//! A scene inside an eframe window, drawn straight into egui's render pass.

use eframe::egui;
use eframe::egui_wgpu::{Callback, CallbackResources, CallbackTrait, ScreenDescriptor};
use phalanx::glam::Quat;
use phalanx::{Color, Format, Material, Mesh, Node, NodeId, Orbit, Renderer, Scene, SceneError, View, wgpu};

/// egui keeps this, and lends it to the callback.
struct Stage {
    scene: Scene,
    ring: NodeId,
    renderer: Renderer,
    view: View,
    format: Format,
}

/// What one frame of the interface asks for.
#[derive(Clone, Copy)]
struct Shot {
    orbit: Orbit,
    size: [u32; 2],
    angle: f32,
    tint: [u8; 3],
}

impl Stage {
    fn new(context: &eframe::CreationContext<'_>) -> Result<Self, SceneError> {
        let mut scene = Scene::new();
        let jet = scene.add_mesh(Mesh::aircraft().material(Material::pbr(Color::WHITE, 0.3, 0.4)));
        let ring = scene.spawn(scene.root(), Node::group())?;
        for place in (0..12_u8).map(|number| Quat::from_rotation_y(f32::from(number) * 30_f32.to_radians())) {
            scene.spawn(ring, Node::mesh(jet).at(place * phalanx::glam::Vec3::X * 2.0).rotation(place))?;
        }
        let host = context.wgpu_render_state.as_ref().expect("eframe was built for wgpu");
        // As `main` asks eframe for its pass.
        let format = Format::default().color(host.target_format).samples(4).standard_depth();
        let renderer = Renderer::with_device(host.device.clone(), host.queue.clone());
        Ok(Self { scene, ring, renderer, view: View::new(Orbit::default(), [1, 1], format), format })
    }

    fn prepare(
        &mut self,
        Shot { orbit, size, angle, tint: [red, green, blue] }: Shot,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), phalanx::RenderError> {
        self.scene.set_rotation(self.ring, Quat::from_rotation_y(angle))?;
        self.scene.set_tint(self.ring, Color::srgb(red, green, blue))?;
        self.scene.update();
        self.view.configure(orbit, size, self.format);
        self.renderer.prepare(&self.scene, &mut self.view, encoder).map(drop)
    }
}

impl CallbackTrait for Shot {
    fn prepare(
        &self,
        _: &wgpu::Device,
        _: &wgpu::Queue,
        _: &ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        if let Some(Err(error)) = resources.get_mut().map(|stage: &mut Stage| stage.prepare(*self, encoder)) {
            eprintln!("{error}");
        }
        Vec::new()
    }

    fn paint(
        &self,
        info: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        resources: &CallbackResources,
    ) {
        let (viewport, clip) = (info.viewport_in_pixels(), info.clip_rect_in_pixels());
        let clip = [clip.left_px, clip.top_px, clip.width_px, clip.height_px].map(|edge| edge as u32);
        if let Some(Stage { view, .. }) = resources.get() {
            view.draw_at(pass, [viewport.left_px, viewport.top_px].map(|edge| edge as u32), clip);
        }
    }
}

impl eframe::App for Shot {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        egui::Panel::left("settings").show(ui, |ui| {
            ui.heading("Your interface");
            ui.add(egui::Slider::new(&mut self.angle, 0.0..=std::f32::consts::TAU).text("angle"));
            ui.color_edit_button_srgb(&mut self.tint);
        });
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), egui::Sense::drag());
        self.orbit.turn(-0.01 * response.drag_delta().x, 0.01 * response.drag_delta().y);
        self.size = [rect.width(), rect.height()].map(|points| (points * ui.pixels_per_point()) as u32);
        ui.painter().add(Callback::new_paint_callback(rect, *self));
    }
}

fn main() -> eframe::Result {
    let options = eframe::NativeOptions { depth_buffer: 32, multisampling: 4, ..Default::default() };
    let start = |context: &eframe::CreationContext<'_>| {
        let stage = Stage::new(context)?;
        context
            .wgpu_render_state
            .iter()
            .zip([stage])
            .for_each(|(host, stage)| _ = host.renderer.write().callback_resources.insert(stage));
        let orbit = Orbit { distance: 7.0, ..Orbit::default() };
        Ok(Box::new(Shot { orbit, size: [1, 1], angle: 0.0, tint: [255, 128, 64] }) as Box<dyn eframe::App>)
    };
    eframe::run_native("phalanx in eframe", options, Box::new(start))
}
