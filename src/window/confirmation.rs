//! Defers the actions that would lose unsaved edits, and asks the user about them.

use std::path::Path;

use egui::{Key, KeyboardShortcut, Modifiers, Ui};

use super::{FileRequest, Inspector};

const DIALOG_WIDTH_POINTS: f32 = 340.0;

/// An action that discards the scene.
#[derive(Debug, PartialEq)]
pub(super) enum DiscardingAction {
    Close,
    Request(FileRequest),
}

#[derive(Debug, Default)]
pub(super) struct Confirmation {
    pending: Vec<DiscardingAction>,
    /// The user has chosen Discard. The edits stay unsaved, since the action may fail and keep the scene.
    is_confirmed: bool,
}

impl Confirmation {
    pub fn request(&mut self, action: DiscardingAction) {
        self.pending.retain(|other| *other != action);
        self.pending.push(action);
    }

    pub fn cancel(&mut self) {
        self.pending.clear();
    }

    /// Whether the dialog is open. A successful save closes it, and a failed one does not.
    pub fn is_dialog_open(&self, inspector: &Inspector) -> bool {
        !self.pending.is_empty() && !self.is_confirmed && inspector.offers_saving && inspector.edits.has_unsaved()
    }

    /// Removes the actions that may now proceed.
    pub fn take_allowed(&mut self, inspector: &Inspector) -> Vec<DiscardingAction> {
        if self.is_dialog_open(inspector) { Vec::new() } else { std::mem::take(self).pending }
    }

    /// Draws the dialog. Returns true if the user has chosen to save.
    pub fn show(&mut self, ui: &Ui, inspector: &Inspector, save_path: &Path) -> bool {
        let question = match self.pending.last() {
            Some(DiscardingAction::Close) => "Save your edits before closing?",
            Some(DiscardingAction::Request(FileRequest::Open(_))) => "Save your edits before opening another file?",
            Some(DiscardingAction::Request(FileRequest::Reload)) => {
                "The file has changed. Save your edits before reloading it?"
            }
            _ => "Save your edits before replacing the scene?",
        };
        // No plain key discards: a reload can open the dialog while the user is typing.
        let show_button = |ui: &mut Ui, label: &str, key: Key| {
            let shortcut = KeyboardShortcut::new(Modifiers::COMMAND, key);
            let is_clicked = ui.add(egui::Button::new(label).shortcut_text(ui.format_shortcut(&shortcut))).clicked();
            is_clicked || ui.input_mut(|input| input.consume_shortcut(&shortcut))
        };
        let frame = egui::Frame::popup(ui.style()).inner_margin(16.0);
        let response = egui::Modal::new(egui::Id::unique("unsaved edits")).frame(frame).show(ui, |ui| {
            ui.set_width(DIALOG_WIDTH_POINTS);
            ui.spacing_mut().item_spacing = egui::vec2(8.0, 10.0);
            ui.spacing_mut().button_padding = egui::vec2(10.0, 5.0);
            ui.heading(question);
            ui.label(format!("They would be written to {}.", save_path.display()));
            if let Some(Err(error)) = &inspector.notice {
                ui.colored_label(ui.visuals().error_fg_color, error);
            }
            ui.horizontal(|ui| {
                let should_save = show_button(ui, "Save", Key::S);
                if show_button(ui, "Discard", Key::D) {
                    self.is_confirmed = true;
                } else if ui.add(egui::Button::new("Cancel").shortcut_text("Esc")).clicked() {
                    self.cancel();
                }
                should_save
            })
        });
        if !self.is_dialog_open(inspector) {
            ui.request_repaint();
        }
        response.inner.inner
    }
}
