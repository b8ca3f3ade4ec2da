//! The panels around a viewer's image.

mod camera_controller;
mod details;
mod gizmos;
mod graph;
mod toolbar;
mod transport;
mod tree;

use std::io;
use std::path::{Path, PathBuf};

use egui::{Color32, Key, KeyboardShortcut, Modifiers, Panel};
use glam::Vec2;

pub(super) use graph::StageTimes;

use super::{EditLog, Timeline};
use crate::asset::Image;
use crate::query::Picker;
use crate::scene::Scene;
use crate::tree::NodeId;
use crate::visibility::{Eye, Orbit};

/// Both side panels start this wide, so that the middle of the image is the middle of what shows.
const SIDE_POINTS: f32 = 240.0;

/// What a viewer's inspector shares with your code. Enable it with [`Viewer::inspector`](super::Viewer::inspector).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Inspector {
    /// Whether its panels are hidden. The I key changes this.
    pub hidden: bool,
    /// The node that is highlighted.
    pub selected: Option<NodeId>,
    /// What is playing.
    pub timeline: Timeline,
    /// Something done, or something that failed. It shows until the user clicks it away.
    pub notice: Option<Result<String, String>>,
    /// The files whose change triggers a [`FileRequest::Reload`].
    pub watched: Vec<PathBuf>,
    /// Whether to offer saving, which triggers a [`FileRequest::Save`]. The viewer then asks about unsaved edits
    /// before it closes, and before it delivers any other request.
    pub offers_saving: bool,
    /// What the user has changed.
    pub edits: EditLog,
    /// Set this to ask whether your code may replace the scene. If so, a [`FileRequest::Replace`] follows.
    pub wants_replacement: bool,
    /// Writes screenshots in place of [`Image::save`], such as to defer Ctrl-C meanwhile.
    pub screenshot_writer: Option<fn(&Image, &Path) -> io::Result<()>>,
}

/// What the user asks of your code, through [`Frame::requests`](super::Frame::requests).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileRequest {
    /// This file was dropped on the window.
    Open(PathBuf),
    /// A watched file has changed.
    Reload,
    /// Save the scene under this name, which no file has yet. On success, call [`EditLog::mark_saved`].
    Save(PathBuf),
    /// The answer to [`Inspector::wants_replacement`]: the edits are saved, or the user has agreed to discard them.
    Replace,
}

/// The state that the panels read and edit.
pub(super) struct InspectorContext<'a> {
    pub scene: &'a mut Scene,
    pub inspector: &'a mut Inspector,
    pub orbit: &'a mut Orbit,
    /// The camera node that is looked through, if any.
    pub camera: &'a mut Option<NodeId>,
    pub size: [u32; 2],
}

impl InspectorContext<'_> {
    fn eye(&self) -> Eye {
        Eye::node_or(*self.camera, *self.orbit)
    }
}

/// What the viewer must do for the panels.
#[derive(Default)]
pub(super) struct UiActions {
    pub screenshot: bool,
    pub save: bool,
}

#[derive(Default)]
pub(super) struct Panels {
    tree: tree::TreeView,
    gizmos: gizmos::Gizmos,
    pub controller: camera_controller::CameraController,
    pub graph: graph::Graph,
    picker: Picker,
}

impl Panels {
    /// Selects what shows at this pixel. A second click there selects its parent, and so on up.
    pub fn click(&mut self, inspected: &mut InspectorContext<'_>, pixel: Vec2) {
        let hit = self.picker.pick(inspected.scene, inspected.eye(), inspected.size, pixel).ok().flatten();
        let (scene, selected) = (&*inspected.scene, inspected.inspector.selected);
        let next = |node: NodeId| {
            let mut path = std::iter::once(node).chain(scene.ancestors(node).ok()?);
            path.find(|&ancestor| Some(ancestor) == selected)
                .and_then(|_| path.next())
                .filter(|&ancestor| ancestor != scene.root())
        };
        inspected.inspector.selected = hit.map(|hit| next(hit.node).unwrap_or(hit.node));
    }

    /// Draws the panels and acts on them. It leaves `ui` the part of the window that they do not cover.
    pub fn show(&mut self, ui: &mut egui::Ui, inspected: &mut InspectorContext<'_>) -> UiActions {
        inspected.inspector.selected.take_if(|node| !inspected.scene.contains(*node));
        let mut actions = consume_shortcuts(ui, inspected.inspector);
        if !inspected.inspector.hidden {
            self.gizmos.paint(ui, inspected);
            Panel::top("toolbar")
                .show(ui, |ui| toolbar::show(ui, inspected, &mut self.controller, &mut self.gizmos, &mut actions));
            Panel::bottom("transport").show(ui, |ui| transport::show(ui, &mut inspected.inspector.timeline));
            Panel::left("tree").default_size(SIDE_POINTS).show(ui, |ui| self.tree.show(ui, inspected, actions.search));
            Panel::right("details").default_size(SIDE_POINTS).show(ui, |ui| {
                ui.take_available_width();
                Panel::bottom("graph").frame(egui::Frame::NONE).show(ui, |ui| self.graph.show(ui));
                egui::ScrollArea::vertical()
                    .show(ui, |ui| details::show(ui, inspected, &mut self.controller, &mut actions.frame));
            });
        }
        if let Some(node) = actions.frame.or(actions.frame_all.then(|| inspected.scene.root())) {
            let free = ui.available_size().max(egui::Vec2::splat(1.0)) * ui.pixels_per_point();
            self.controller.frame(inspected, node, Vec2::new(free.x, free.y));
        }
        show_notice(ui, &mut inspected.inspector.notice);
        UiActions { screenshot: actions.screenshot, save: actions.save && inspected.inspector.offers_saving }
    }
}

/// What has both a key and a button.
#[derive(Default)]
struct Actions {
    search: bool,
    frame_all: bool,
    frame: Option<NodeId>,
    screenshot: bool,
    save: bool,
}

fn consume_shortcuts(ui: &mut egui::Ui, inspector: &mut Inspector) -> Actions {
    let is_typing = ui.egui_wants_keyboard_input();
    ui.input_mut(|input| {
        let [search, save] =
            [Key::F, Key::S].map(|key| input.consume_shortcut(&KeyboardShortcut::new(Modifiers::COMMAND, key)));
        let keys = [Key::I, Key::Space, Key::Home, Key::F12];
        let [hide, pause, frame_all, screenshot] =
            keys.map(|key| !is_typing && input.consume_key(Modifiers::NONE, key));
        inspector.hidden = (inspector.hidden != hide) && !search;
        inspector.timeline.paused ^= pause;
        Actions { search, frame_all, frame: None, screenshot, save }
    })
}

fn show_notice(ui: &egui::Ui, notice: &mut Option<Result<String, String>>) {
    let (text, fill) = match notice {
        Some(Ok(text)) => (text, Color32::from_rgb(24, 72, 44)),
        Some(Err(text)) => (text, Color32::from_rgb(140, 24, 24)),
        None => return,
    };
    let free = ui.available_rect_before_wrap();
    let area = egui::Area::new(egui::Id::unique("notice"))
        .pivot(egui::Align2::CENTER_TOP)
        .fixed_pos(free.center_top() + egui::vec2(0.0, 52.0));
    let button = egui::Button::new(egui::RichText::new(text.as_str()).color(Color32::WHITE)).fill(fill).wrap();
    let shown = area.show(ui, |ui| {
        ui.set_max_width(free.width() * 0.8);
        ui.spacing_mut().button_padding = egui::vec2(12.0, 8.0);
        ui.add(button).clicked()
    });
    notice.take_if(|_| shown.inner);
}

/// What to call a node. Control characters are escaped, so that a name keeps to one line.
fn label(scene: &Scene, node: NodeId) -> String {
    const MAX_CHARS: usize = 80;
    let escaped = |letter: char| if letter.is_control() { letter.escape_debug().to_string() } else { letter.into() };
    match scene.name(node).ok().flatten().filter(|name| !name.is_empty()) {
        Some(name) => name.chars().take(MAX_CHARS).map(escaped).collect(),
        None if node == scene.root() => "root".into(),
        None => format!("{} {}", scene.kind(node).unwrap_or_default().name(), node.index()),
    }
}
