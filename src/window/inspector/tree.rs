//! The list of nodes. It lays out only the rows in view, and keeps its own scroll position, since an f32 of
//! pixels cannot tell a million rows apart.

use std::time::{Duration, Instant};

use egui::{Align2, Rect, Sense, Shape, Ui, pos2, vec2};
use foldhash::HashSet;

use super::{InspectorContext, label};
use crate::scene::Scene;
use crate::tree::{NodeId, Slot};

const ROW_POINTS: f32 = 19.0;
const INDENT_POINTS: f32 = 12.0;
const BAR_POINTS: f32 = 10.0;

/// Deeper rows are indented no further.
const MAX_INDENT: u32 = 10;

/// While the tree keeps changing, listing it takes at most one part in so many of the time.
const REBUILD_INTERVAL_FACTOR: u32 = 10;

#[derive(Default)]
pub(super) struct TreeView {
    query: String,
    open: HashSet<NodeId>,
    /// Each with its depth.
    rows: Vec<(NodeId, u32)>,
    /// The root and the count of relinks that they were listed for, and when they may next be.
    built_for: Option<(NodeId, u64, Instant)>,
    /// The row at the top.
    scroll_offset: f64,
    /// The selection that has been brought into view.
    revealed: Option<NodeId>,
}

impl TreeView {
    pub fn show(&mut self, ui: &mut Ui, inspected: &mut InspectorContext<'_>, focus_search: bool) {
        let (scene, selected) = (&*inspected.scene, &mut inspected.inspector.selected);
        ui.add_space(4.0);
        let search = ui.add(
            egui::TextEdit::singleline(&mut self.query)
                .hint_text("Search by name (Ctrl+F)")
                .desired_width(f32::INFINITY),
        );
        if focus_search {
            search.request_focus();
        }
        if search.changed() {
            (self.built_for, self.scroll_offset) = (None, 0.0);
            self.revealed.take_if(|_| self.query.is_empty());
        }
        let is_new = std::mem::replace(&mut self.revealed, *selected) != *selected;
        if let Some(node) = selected.filter(|_| is_new) {
            self.open.extend(scene.ancestors(node).into_iter().flatten());
            self.built_for = None;
        }
        if let Some(wait) = self.rebuild_rows(scene) {
            ui.request_repaint_after(wait);
        }
        if search.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter)) {
            *selected = self.rows.first().map(|&(node, _)| node);
        }
        ui.weak(if self.query.is_empty() {
            format!("{} nodes", scene.node_count())
        } else {
            format!("{} found", self.rows.len())
        });

        let (area, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let visible_row_count = f64::from(area.height() / ROW_POINTS).floor();
        let row_index = is_new.then(|| self.rows.iter().position(|row| Some(row.0) == *selected)).flatten();
        if let Some(row_index) = row_index
            .map(|it| it as f64)
            .filter(|row_index| !(self.scroll_offset..self.scroll_offset + visible_row_count).contains(row_index))
        {
            self.scroll_offset = row_index - visible_row_count / 2.0;
        }
        self.scroll(ui, area, visible_row_count);
        let painter = ui.painter_at(area);
        for (line, row_index) in
            (self.scroll_offset as usize..self.rows.len()).take(visible_row_count as usize + 1).enumerate()
        {
            let rect = Rect::from_min_size(
                area.min + vec2(0.0, line as f32 * ROW_POINTS),
                vec2(area.width() - BAR_POINTS, ROW_POINTS),
            );
            if self.show_row(ui, &painter, scene, rect.intersect(area), row_index, *selected) {
                (*selected, self.revealed) = (Some(self.rows[row_index].0), Some(self.rows[row_index].0));
            }
        }
    }

    /// Returns how long to wait, if the rows are out of date and stay so for now.
    fn rebuild_rows(&mut self, scene: &Scene) -> Option<Duration> {
        let (root, start) = (scene.root(), Instant::now());
        match self.built_for {
            Some((built_root, relinks, _)) if (built_root, relinks) == (root, scene.snapshot().tree().relinks) => {
                return None;
            }
            Some((built_root, _, next)) if built_root == root && start < next => return Some(next - start),
            _ => {}
        }
        if !self.open.iter().any(|&node| scene.contains(node))
            && self.rows.first().is_none_or(|row| !scene.contains(row.0))
        {
            self.open = scene.descendants(root).into_iter().flatten().take(1).chain([root]).collect();
        }
        self.rows.clear();
        let (slots, query) = (scene.snapshot().slots(), self.query.to_lowercase());
        if query.is_empty() {
            self.list_open(scene);
        } else {
            let matches = |&node: &NodeId| {
                let name = scene.name(node).ok().flatten().unwrap_or_default();
                // Most names need no copy in lower case.
                let mut windows = name.as_bytes().windows(query.len());
                if name.is_ascii() {
                    windows.any(|it| it.eq_ignore_ascii_case(query.as_bytes()))
                } else {
                    name.to_lowercase().contains(&query)
                }
            };
            self.rows
                .extend(slots.subtree(Slot::ROOT).map(|slot| slots.id(slot)).filter(matches).map(|node| (node, 0)));
        }
        self.built_for =
            Some((root, scene.snapshot().tree().relinks, start + start.elapsed() * REBUILD_INTERVAL_FACTOR));
        None
    }

    fn list_open(&mut self, scene: &Scene) {
        let slots = scene.snapshot().slots();
        let next = |&(slot, depth): &_| {
            slots.step(
                Slot::ROOT,
                (slot, depth),
                slots.first_child(slot).is_some() && self.open.contains(&slots.id(slot)),
            )
        };
        let rows = std::iter::successors(Some((Slot::ROOT, 0)), next);
        self.rows.extend(rows.map(|(slot, depth)| (slots.id(slot), depth as u32)));
    }

    fn scroll(&mut self, ui: &Ui, area: Rect, visible_row_count: f64) {
        let (count, bar) = (self.rows.len() as f64, area.with_min_x(area.max.x - BAR_POINTS + 2.0));
        let (last, length) =
            ((count - visible_row_count).max(0.0), (bar.height() * (visible_row_count / count) as f32).max(24.0));
        if ui.rect_contains_pointer(area) {
            self.scroll_offset -= f64::from(ui.input(|input| input.smooth_scroll_delta.y) / ROW_POINTS);
        }
        if let Some(pointer) = ui.interact(bar, ui.scope_id().with("bar"), Sense::DRAG).interact_pointer_pos() {
            self.scroll_offset =
                last * f64::from((pointer.y - bar.min.y - length / 2.0) / (bar.height() - length).max(1.0));
        }
        self.scroll_offset = self.scroll_offset.clamp(0.0, last);
        if last > 0.0 {
            let top = bar.min.y + (bar.height() - length) * (self.scroll_offset / last) as f32;
            ui.painter().rect_filled(bar.with_min_y(top).with_max_y(top + length), 4.0, ui.visuals().weak_text_color());
        }
    }

    /// Returns true if its name was clicked.
    fn show_row(
        &mut self,
        ui: &Ui,
        painter: &egui::Painter,
        scene: &Scene,
        rect: Rect,
        row_index: usize,
        selected: Option<NodeId>,
    ) -> bool {
        let ((node, depth), visuals) = (self.rows[row_index], ui.visuals());
        let Ok(mut children) = scene.children(node) else { return false };
        let response = ui.interact(rect, ui.scope_id().with(node), Sense::CLICK);
        if selected == Some(node) || response.hovered() {
            painter.rect_filled(
                rect,
                3.0,
                if selected == Some(node) { visuals.selection.bg_fill } else { visuals.widgets.hovered.weak_bg_fill },
            );
        }
        let arrow =
            pos2(rect.min.x + 8.0 + INDENT_POINTS * depth.min(MAX_INDENT) as f32, rect.min.y + ROW_POINTS / 2.0);
        let color =
            if scene.visible(node) == Ok(true) { visuals.strong_text_color() } else { visuals.weak_text_color() };
        let font = egui::TextStyle::Body.resolve(ui.style());
        painter.text(arrow + vec2(10.0, 0.0), Align2::LEFT_CENTER, label(scene, node), font, color);
        if self.query.is_empty() && children.next().is_some() {
            let is_open = self.open.contains(&node);
            let corners = [[-2.0, -4.0], [4.0, 0.0], [-2.0, 4.0]]
                .map(|[x, y]| arrow + if is_open { vec2(-y, x) } else { vec2(x, y) });
            painter.add(Shape::convex_polygon(corners.into(), visuals.text_color(), egui::Stroke::NONE));
            let is_on_arrow = response.interact_pointer_pos().is_some_and(|pointer| pointer.x < arrow.x + 8.0);
            if response.double_clicked() || (response.clicked() && is_on_arrow) {
                _ = if is_open { self.open.remove(&node) } else { self.open.insert(node) };
                self.built_for = None;
                return false;
            }
        }
        response.clicked()
    }
}
