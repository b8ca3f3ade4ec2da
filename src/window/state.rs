//! One frame of a viewer, from the user's code to the screen.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::Align2;

use super::confirmation::{Confirmation, DiscardingAction};
use super::controls::Controls;
use super::inspector::{InspectorContext, Panels, StageTimes, UiActions};
use super::keyboard::Keyboard;
use super::screen::Screen;
use super::{FileRequest, Frame, Inspector, Timeline, Update, Viewer, ViewerError, overlay};
use crate::render::FrameStats;
use crate::visibility::{Eye, Orbit};

/// Catching up on more would make the next frame slower still.
const MAX_STEP_SECONDS: f32 = 0.1;

const SMOOTHING_SECONDS: f32 = 0.5;

pub(super) struct ViewerState {
    pub viewer: Viewer,
    pub orbit: Orbit,
    pub inspector: Inspector,
    pub controls: Controls,
    pub keyboard: Keyboard,
    /// What the user's code gets in the next frame.
    pub requests: Vec<FileRequest>,
    pub confirmation: Confirmation,
    /// `None` after idling, which does not advance the scene.
    pub last_frame: Option<Instant>,
    panels: Option<Panels>,
    caption: String,
    /// The seconds from one frame to the next, smoothed so that the number can be read.
    frame_time: f32,
    frames: u64,
    stats: FrameStats,
    /// The last frame's, which wait for the GPU's.
    stages: Option<StageTimes>,
}

impl ViewerState {
    pub fn new(mut viewer: Viewer) -> Self {
        Self {
            orbit: viewer.orbit.unwrap_or_else(|| Orbit::default().framing(&viewer.scene, viewer.size)),
            panels: viewer.inspector.is_some().then(Panels::default),
            inspector: viewer.inspector.take().unwrap_or_default(),
            viewer,
            controls: Controls::default(),
            keyboard: Keyboard::default(),
            requests: Vec::new(),
            confirmation: Confirmation::default(),
            last_frame: None,
            caption: String::new(),
            frame_time: 0.0,
            frames: 0,
            stats: FrameStats::default(),
            stages: None,
        }
    }

    /// Returns how long the next frame can wait, if no input comes.
    pub fn run_frame(
        &mut self,
        screen: &mut Screen,
        surface: wgpu::SurfaceTexture,
        update: &mut Update<'_>,
    ) -> Result<Duration, ViewerError> {
        let start = Instant::now();
        let dt = self.last_frame.replace(start).map_or(0.0, |last| (start - last).as_secs_f32());
        // A running mean, which starts once the first frame has compiled the shaders.
        self.frame_time +=
            (dt - self.frame_time) * if self.frames <= 2 { 1.0 } else { (dt / SMOOTHING_SECONDS).min(1.0) };
        let needs_redraw = self.run_update(dt, screen.size, update)?;
        let animated = Instant::now();
        self.viewer.scene.update();
        let propagated = Instant::now();

        let before = self.get_ui_state();
        let (actions, repaint_delay) = self.lay_out(screen, dt);
        let has_ui_changed = before != self.get_ui_state();
        self.keyboard.end_frame();
        self.draw(screen, &surface.texture, [animated - start, propagated - animated])?;
        screen.present(surface)?;
        self.frames += 1;
        self.perform_actions(actions, screen);

        let is_busy = needs_redraw || has_ui_changed || !self.keyboard.keys.is_empty() || !self.requests.is_empty();
        Ok(if is_busy || !self.inspector.timeline.is_stopped() { Duration::ZERO } else { repaint_delay })
    }

    /// Whether the dialog about unsaved edits is open.
    pub fn is_dialog_open(&self) -> bool {
        self.confirmation.is_dialog_open(&self.inspector)
    }

    /// Calls the user's code and advances the scene. Returns whether that code asks for another frame.
    fn run_update(&mut self, dt: f32, size: [u32; 2], update: &mut Update<'_>) -> Result<bool, ViewerError> {
        let mut frame = Frame {
            dt: self.inspector.timeline.advance(dt),
            real_dt: dt,
            steered: self.panels.as_ref().is_some_and(|panels| panels.controller.is_steering()),
            scene: &mut self.viewer.scene,
            orbit: &mut self.orbit,
            camera: &mut self.viewer.camera,
            caption: &mut self.caption,
            inspector: &mut self.inspector,
            requests: &std::mem::take(&mut self.requests),
            number: self.frames,
            stats: self.stats,
            typed: &self.keyboard.typed,
            keys: &self.keyboard.keys,
            pointer: self.controls.cursor,
            button: self.controls.held,
            size,
            restless: false,
            close: false,
        };
        update(&mut frame).map_err(ViewerError::Update)?;
        let Frame { dt, close, restless, .. } = frame;
        let step = dt.min(MAX_STEP_SECONDS * self.inspector.timeline.speed.max(1.0));
        self.viewer.scene.advance(step).map_err(|error| ViewerError::Update(error.into()))?;
        self.viewer.camera.take_if(|&mut node| !self.viewer.scene.contains(node));
        self.inspector.edits.forget_removed_nodes(&self.viewer.scene);
        if std::mem::take(&mut self.inspector.wants_replacement) {
            self.confirmation.request(DiscardingAction::Request(FileRequest::Replace));
        }
        if close {
            self.confirmation.request(DiscardingAction::Close);
        }
        Ok(restless)
    }

    /// Also returns how long the panels can wait for the next frame.
    fn lay_out(&mut self, screen: &mut Screen, dt: f32) -> (UiActions, Duration) {
        let stats = if self.viewer.shows_stats { self.stats_line() } else { String::new() };
        let Viewer { scene, camera, .. } = &mut self.viewer;
        let mut actions = UiActions::default();
        let mut inspected = InspectorContext {
            scene,
            camera,
            inspector: &mut self.inspector,
            orbit: &mut self.orbit,
            size: screen.size,
        };
        let click = self.controls.click.take().filter(|_| !inspected.inspector.hidden);
        if let Some(panels) = &mut self.panels {
            if let Some(pixel) = click {
                panels.click(&mut inspected, pixel);
            }
            panels.controller.update(&mut inspected, &self.keyboard.keys, dt.min(MAX_STEP_SECONDS));
            self.controls.is_free_look = panels.controller.is_flying();
        }
        let repaint_delay =
            screen.overlay.run(&screen.window, screen.renderer.device(), screen.renderer.queue(), |ui| {
                // egui may run this twice for one frame, with the input only in the first.
                if let Some(panels) = &mut self.panels {
                    let UiActions { screenshot, save } = panels.show(ui, &mut inspected);
                    actions.screenshot |= screenshot;
                    actions.save |= save;
                }
                if self.confirmation.is_dialog_open(inspected.inspector) {
                    actions.save |= self.confirmation.show(ui, inspected.inspector, &find_unused_path("glb"));
                }
                overlay::label(ui, Align2::LEFT_TOP, &stats);
                overlay::label(ui, Align2::LEFT_BOTTOM, &self.caption);
            });
        (actions, repaint_delay)
    }

    /// The state that the panels can change and that the user's code must then see.
    fn get_ui_state(&self) -> impl PartialEq + use<> {
        let Timeline { time, paused, speed, animation, .. } = self.inspector.timeline;
        (time, paused, speed, animation, self.orbit, self.viewer.camera)
    }

    fn eye(&self) -> Eye {
        Eye::node_or(self.viewer.camera, self.orbit)
    }

    fn draw(
        &mut self,
        screen: &mut Screen,
        texture: &wgpu::Texture,
        [animate, propagate]: [Duration; 2],
    ) -> Result<(), ViewerError> {
        // Asked for only now, so that the GPU has worked on the last frame while this one was posed.
        if let Some((mut stages, panels)) = self.stages.take().zip(self.panels.as_mut()) {
            stages.gpu = screen.renderer.gpu_times()?.map(|times| times.total());
            panels.graph.push(stages);
        }
        let is_timed = self.panels.is_some() && !self.inspector.hidden;
        screen.renderer.set_timing(is_timed);
        let (start, eye) = (Instant::now(), self.eye());
        let is_new = screen.draw(texture, &mut self.viewer.scene, eye, self.inspector.timeline.is_stopped())?;
        let (whole, cull) = (start.elapsed(), screen.renderer.cull_time());
        self.stats = screen.renderer.stats();
        let upload = whole.saturating_sub(cull);
        self.stages = (is_timed && is_new).then_some(StageTimes { animate, propagate, cull, upload, gpu: None });
        Ok(())
    }

    fn perform_actions(&mut self, actions: UiActions, screen: &mut Screen) {
        if actions.save {
            self.requests.push(FileRequest::Save(find_unused_path("glb")));
        }
        if actions.screenshot {
            let path = find_unused_path("png");
            let eye = self.eye();
            let image =
                screen.renderer.capture(&mut self.viewer.scene, eye, screen.size).map_err(std::io::Error::other);
            let write = self.inspector.screenshot_writer.unwrap_or(|image, path| image.save(path));
            let saved =
                image.and_then(|image| write(&image, &path)).map_err(|error| match std::error::Error::source(&error) {
                    Some(source) => format!("cannot write {path:?}: {error}: {source}"),
                    None => format!("cannot write {path:?}: {error}"),
                });
            self.inspector.notice = Some(saved.map(|()| format!("Wrote {path:?}")));
            screen.window.request_redraw();
        }
    }

    fn stats_line(&self) -> String {
        let FrameStats { drawn, draw_calls, .. } = self.stats;
        let (nodes, plural) = (self.viewer.scene.node_count(), if draw_calls == 1 { "" } else { "s" });
        format!("{:.1} ms   {nodes} nodes   {drawn} drawn   {draw_calls} draw call{plural}", self.frame_time * 1e3)
    }
}

/// In the working directory.
fn find_unused_path(extension: &str) -> PathBuf {
    let mut names = (1_u64..).map(|number| PathBuf::from(format!("phalanx-{number:03}.{extension}")));
    names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}
