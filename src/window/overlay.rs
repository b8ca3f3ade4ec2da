//! egui over the image: its input, and its painting.

use std::time::Duration;

use egui::{Align2, Color32, FontId, ViewportId, vec2};
use winit::event::WindowEvent;
use winit::window::Window;

use crate::render::begin_color_pass;

pub(super) struct Overlay {
    input: egui_winit::State,
    painter: egui_wgpu::Renderer,
    /// What the last run made.
    shapes: Vec<egui::ClippedPrimitive>,
    /// The part of the window that no panel covers.
    free: egui::Rect,
    /// The input that waits for the next run.
    pending_events: Vec<egui::Event>,
}

impl Overlay {
    pub fn new(window: &Window, device: &wgpu::Device, format: wgpu::TextureFormat) -> Self {
        let (context, max_side) = (egui::Context::default(), Some(device.limits().max_texture_dimension_2d as usize));
        context.set_theme(egui::Theme::Dark);
        context.global_style_mut(|style| {
            style.visuals.weak_text_alpha = 0.9;
            // A viewer that is paused should be idle.
            style.visuals.text_cursor.blink = false;
        });
        context.options_mut(|options| {
            options.zoom_with_keyboard = false;
            // A press and its release go to different runs, so a slow frame would make a click a long press.
            options.input_options.max_click_duration = f64::INFINITY;
        });
        Self {
            input: egui_winit::State::new(
                context,
                ViewportId::ROOT,
                window,
                Some(window.scale_factor() as f32),
                None,
                max_side,
            ),
            painter: egui_wgpu::Renderer::new(device, format, Default::default()),
            shapes: Vec::new(),
            free: egui::Rect::EVERYTHING,
            pending_events: Vec::new(),
        }
    }

    /// Returns true if the event is for the panels alone. `pointer` is in pixels.
    pub fn consume_event(&mut self, window: &Window, event: &WindowEvent, pointer: Option<glam::Vec2>) -> bool {
        _ = self.input.on_window_event(window, event);
        let context = self.input.egui_ctx();
        // egui itself knows only where the pointer was at its last run.
        let is_covered = |pixel: glam::Vec2| {
            let point = egui::pos2(pixel.x, pixel.y) / context.pixels_per_point();
            let margin = context.global_style().interaction.resize_grab_radius_side;
            !self.free.shrink(margin).contains(point)
                || context.layer_id_at(point).is_some_and(|it| it.order != egui::Order::Background)
        };
        match event {
            WindowEvent::MouseInput { state, .. } => state.is_pressed() && pointer.is_some_and(is_covered),
            WindowEvent::MouseWheel { .. } | WindowEvent::PinchGesture { .. } => pointer.is_some_and(is_covered),
            WindowEvent::KeyboardInput { event, .. } => {
                event.state.is_pressed() && (context.egui_wants_keyboard_input() || egui::Popup::is_any_open(context))
            }
            _ => false,
        }
    }

    /// Whether there is a click or a keystroke that the panels have not seen yet.
    pub fn has_pending_input(&self) -> bool {
        use egui::Event::{Key, Paste, PointerButton, Text};
        let mut events = self.pending_events.iter().chain(&self.input.egui_input().events);
        events.any(|event| matches!(event, PointerButton { .. } | Key { pressed: true, .. } | Text(_) | Paste(_)))
    }

    /// Lets `panels` lay themselves out. Returns how long egui can wait for its next run.
    pub fn run(
        &mut self,
        window: &Window,
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        mut panels: impl FnMut(&mut egui::Ui),
    ) -> Duration {
        let context = self.input.egui_ctx().clone();
        let mut input = self.input.take_egui_input(window);
        // A slider misses a click whose press and release come in one run, so a press ends the run's input.
        self.pending_events.append(&mut input.events);
        let press =
            self.pending_events.iter().position(|it| matches!(it, egui::Event::PointerButton { pressed: true, .. }));
        input.events.extend(self.pending_events.drain(..press.map_or(self.pending_events.len(), |press| press + 1)));
        let mut output = context.run_ui(input, |ui| {
            if !self.pending_events.is_empty() {
                ui.request_repaint();
            }
            panels(ui);
            let free = ui.available_rect_before_wrap();
            self.free = if free == ui.max_rect() { egui::Rect::EVERYTHING } else { free };
        });
        self.input.handle_platform_output(window, output.platform_output);
        for (id, updates) in output.textures_delta.set.drain() {
            updates.iter().for_each(|update| self.painter.update_texture(device, queue, id, update));
        }
        output.textures_delta.free.drain().for_each(|id| self.painter.free_texture(&id));
        self.shapes = context.tessellate(output.shapes, output.pixels_per_point);
        output.viewport_output.get(&ViewportId::ROOT).map_or(Duration::MAX, |viewport| viewport.repaint_delay)
    }

    pub fn paint(&mut self, device: &wgpu::Device, queue: &wgpu::Queue, texture: &wgpu::Texture) {
        let (size_in_pixels, pixels_per_point) =
            ([texture.width(), texture.height()], self.input.egui_ctx().pixels_per_point());
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels, pixels_per_point };
        let (mut encoder, view) =
            (device.create_command_encoder(&Default::default()), texture.create_view(&Default::default()));
        let uploads = self.painter.update_buffers(device, queue, &mut encoder, &self.shapes, &screen);
        self.painter.render(
            &mut begin_color_pass(&mut encoder, "overlay", &view, wgpu::LoadOp::Load, None).forget_lifetime(),
            &self.shapes,
            &screen,
        );
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
    }
}

/// Writes a text in a corner of what the panels have left.
pub(super) fn label(ui: &egui::Ui, corner: Align2, text: &str) {
    if text.is_empty() {
        return;
    }
    let (painter, inside) = (ui.painter(), ui.available_rect_before_wrap().shrink2(vec2(24.0, 20.0)));
    let galley = painter.layout(text.into(), FontId::monospace(13.0), Color32::WHITE, inside.width());
    let rect = corner.align_size_within_rect(galley.size(), inside);
    painter.rect_filled(rect.expand2(vec2(10.0, 6.0)), 6.0, Color32::from_rgba_unmultiplied(10, 16, 32, 190));
    painter.galley(rect.min, galley, Color32::WHITE);
}
