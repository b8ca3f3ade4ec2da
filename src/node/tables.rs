//! The tables of all node kinds. Each kind's module defines its own table and update.

use super::Kind;
use super::canvas::{CanvasTable, TextTable};
use super::emitter::EmitterTable;
use super::light::LightTable;
use super::selector::SelectorTable;
use super::terrain::TerrainTable;
use crate::tree::{NodeMap, Slot, Tree};

#[derive(Default)]
pub(crate) struct KindTables {
    /// The kind of every node but groups and meshes, which need only a mesh index.
    pub values: NodeMap<Kind>,
    pub lights: LightTable,
    pub selectors: SelectorTable,
    pub emitters: EmitterTable,
    pub terrains: TerrainTable,
    pub canvases: CanvasTable,
    pub texts: TextTable,
}

impl KindTables {
    /// Stores a validated kind, other than a group or a mesh. `time` is the scene's clock.
    pub fn insert(&mut self, slot: Slot, mut kind: Kind, time: f64) {
        match &mut kind {
            Kind::Light(light) => self.lights.insert(slot, light),
            Kind::Lod(_) => self.selectors.has_had_lod = true,
            Kind::Emitter(emitter) => self.emitters.insert(slot, emitter.clone(), time),
            Kind::Terrain(_) => _ = self.terrains.insert(slot),
            Kind::Canvas(_) => _ = self.canvases.insert(slot),
            Kind::Sprite(sprite) => sprite.start_animation(time),
            Kind::Text(text) => self.texts.insert(slot, text),
            _ => {}
        }
        self.values.insert(slot, kind);
    }

    /// Clears the node's entries before it becomes `kind`. An emitter that stays one keeps its particles, a switch its
    /// saved selection, and a light its exposure.
    pub fn prepare_replacement(&mut self, slot: Slot, kind: &Kind) {
        let keeps_state = matches!(
            (self.values.get(slot), kind),
            (Some(Kind::Emitter(_)), Kind::Emitter(_))
                | (Some(Kind::Switch(_)), Kind::Switch(_))
                | (Some(Kind::Light(_)), Kind::Light(_))
        );
        if !keeps_state {
            self.remove_kind(slot);
        }
    }

    /// Copies the state that is not part of a [`Kind`] value.
    #[inline]
    pub fn copy_state(&mut self, original: Slot, copy: Slot) {
        self.selectors.saved_selections.copy(original, copy);
        self.lights.exposures.copy(original, copy);
    }

    #[inline]
    pub fn remove_node(&mut self, slot: Slot) {
        self.remove_kind(slot);
        self.selectors.remove_node(slot);
    }

    #[inline]
    fn remove_kind(&mut self, slot: Slot) {
        if self.values.remove(slot).is_some() {
            self.lights.remove(slot);
            self.selectors.saved_selections.remove(slot);
            self.emitters.states.remove(slot);
            self.terrains.remove(&slot);
            self.canvases.remove(&slot);
            self.texts.text_layouts.remove(slot);
        }
    }

    /// Call this before `slot` moves to `new_parent`, or is detached.
    #[inline]
    pub fn note_move(&mut self, tree: &mut Tree, slot: Slot, new_parent: Option<Slot>) {
        self.invalidate_moved_child(tree, slot, new_parent);
        self.lights.note_move(slot);
    }

    /// Runs before the tree's update.
    #[inline]
    pub fn update(&mut self, tree: &mut Tree) {
        self.update_child_visibility(tree);
        self.lights.update(tree.slots());
    }
}
