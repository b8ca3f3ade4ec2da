//! The event loop's side of a viewer: input, and when to draw or to idle.

use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use super::confirmation::DiscardingAction;
use super::screen::Screen;
use super::state::ViewerState;
use super::watch::{self, Watch};
use super::{FileRequest, Update, Viewer, ViewerError};

/// How long a window that cannot be drawn into waits before the next attempt.
const RETRY_DELAY: Duration = Duration::from_millis(30);

/// On X11, winit panics at a side of over 65,535 pixels, as it does at a NUL in the title.
const MAX_SIDE: u32 = 8192;

pub(super) struct App<'a> {
    state: ViewerState,
    update: &'a mut Update<'a>,
    screen: Option<Screen>,
    watch: Watch,
    /// When to draw again if no input comes first.
    redraw_deadline: Option<Instant>,
    pub outcome: Result<(), ViewerError>,
}

impl<'a> App<'a> {
    pub fn new(viewer: Viewer, update: &'a mut Update<'a>) -> Self {
        let state = ViewerState::new(viewer);
        let mut watch = Watch::default();
        watch.has_changed(&state.inspector.watched);
        Self { state, update, screen: None, watch, redraw_deadline: None, outcome: Ok(()) }
    }

    fn redraw(&mut self, screen: &mut Screen, event_loop: &ActiveEventLoop) -> Result<(), ViewerError> {
        let delay = match screen.acquire()? {
            Some(surface) => self.state.run_frame(screen, surface, self.update)?,
            None => {
                // A hidden window must be able to close, though its input waits for a frame.
                self.perform_allowed_actions(event_loop);
                RETRY_DELAY
            }
        };
        if delay.is_zero() {
            self.redraw_deadline = None;
            screen.window.request_redraw();
        } else {
            self.redraw_deadline = Instant::now().checked_add(delay);
            self.state.last_frame = None;
        }
        Ok(())
    }

    fn handle_input(&mut self, screen: &mut Screen, event_loop: &ActiveEventLoop, event: WindowEvent) {
        let is_dialog_open = self.state.is_dialog_open();
        let ViewerState { controls, keyboard, orbit, confirmation, .. } = &mut self.state;
        screen.window.request_redraw();
        let is_consumed_by_ui = screen.overlay.consume_event(&screen.window, &event, controls.cursor);
        match event {
            WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::CloseRequested => confirmation.request(DiscardingAction::Close),
            WindowEvent::DroppedFile(path) => confirmation.request(DiscardingAction::Request(FileRequest::Open(path))),
            _ if is_dialog_open && is_escape_press(&event) => confirmation.cancel(),
            _ if is_consumed_by_ui || (is_dialog_open && is_press(&event)) => {}
            _ if is_escape_press(&event) => confirmation.request(DiscardingAction::Close),
            event => {
                keyboard.apply(&event);
                controls.apply(&event, screen.size[1], orbit);
            }
        }
    }

    /// Whether some input has yet to be processed, and so may be an edit or a save.
    fn has_pending_input(&self) -> bool {
        self.screen.as_ref().is_some_and(|screen| screen.overlay.has_pending_input())
            || self.state.requests.iter().any(|request| matches!(request, FileRequest::Save(_)))
    }

    /// Lets the pending actions proceed, unless there are unsaved edits.
    fn perform_allowed_actions(&mut self, event_loop: &ActiveEventLoop) {
        for action in self.state.confirmation.take_allowed(&self.state.inspector) {
            match action {
                DiscardingAction::Close => event_loop.exit(),
                DiscardingAction::Request(request) => self.state.requests.push(request),
            }
            self.request_redraw();
        }
    }

    fn request_redraw(&self) {
        if let Some(screen) = &self.screen {
            screen.window.request_redraw();
        }
    }

    fn stop_on_error(&mut self, event_loop: &ActiveEventLoop, result: Result<(), ViewerError>) {
        if result.is_err() {
            self.outcome = result;
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.screen.is_none() {
            let Viewer { size, title, .. } = &self.state.viewer;
            let size = LogicalSize::<u32>::from(size.map(|side| side.clamp(1, MAX_SIDE)));
            let attributes = Window::default_attributes().with_title(title.replace('\0', "")).with_inner_size(size);
            let opened =
                Screen::open(event_loop, attributes).map(|screen| self.screen.insert(screen).window.request_redraw());
            self.stop_on_error(event_loop, opened);
        }
    }

    fn suspended(&mut self, _: &ActiveEventLoop) {
        self.screen = None;
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must be dropped while the connection to the display is still open.
        self.screen = None;
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(mut screen) = self.screen.take() else { return };
        if event != WindowEvent::RedrawRequested {
            self.handle_input(&mut screen, event_loop, event);
        } else if !event_loop.exiting() {
            let drawn = self.redraw(&mut screen, event_loop);
            self.stop_on_error(event_loop, drawn);
        }
        self.screen = Some(screen);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let now = Instant::now();
        if self.watch.has_changed(&self.state.inspector.watched) {
            self.state.confirmation.request(DiscardingAction::Request(FileRequest::Reload));
            self.request_redraw();
        }
        if !self.has_pending_input() {
            self.perform_allowed_actions(event_loop);
        }
        if self.redraw_deadline.is_some_and(|redraw_deadline| redraw_deadline <= now) {
            self.redraw_deadline = None;
            self.request_redraw();
        }
        let next_poll = (!self.state.inspector.watched.is_empty()).then(|| now + watch::INTERVAL);
        event_loop.set_control_flow(
            self.redraw_deadline.into_iter().chain(next_poll).min().map_or(ControlFlow::Wait, ControlFlow::WaitUntil),
        );
    }
}

fn is_press(event: &WindowEvent) -> bool {
    match event {
        WindowEvent::KeyboardInput { event, .. } => event.state.is_pressed(),
        WindowEvent::MouseInput { state, .. } => state.is_pressed(),
        _ => false,
    }
}

fn is_escape_press(event: &WindowEvent) -> bool {
    let WindowEvent::KeyboardInput { event, is_synthetic: false, .. } = event else { return false };
    event.logical_key == Key::Named(NamedKey::Escape) && event.state.is_pressed() && !event.repeat
}
