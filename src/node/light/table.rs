//! The light nodes of a scene, in the order that rendering uses.

use std::collections::BTreeSet;

use super::Light;
use crate::node::{Kind, KindTables};
use crate::tree::{NodeMap, Slot, Slots};

#[derive(Default)]
pub(crate) struct LightTable {
    directional: BTreeSet<Slot>,
    punctual: BTreeSet<Slot>,
    /// The directional lights in depth-first order. It may lack those that are detached.
    directional_order: Vec<Slot>,
    /// The nodes whose move changes that order: the directional lights and their ancestors.
    order_dependencies: NodeMap<()>,
    is_order_stale: bool,
    /// For a light from a file, the exposure that suits that file.
    pub exposures: NodeMap<f32>,
}

impl LightTable {
    pub fn insert(&mut self, slot: Slot, light: &Light) {
        if let Light::Directional { .. } = light {
            self.punctual.remove(&slot);
            self.is_order_stale |= self.directional.insert(slot);
        } else {
            self.punctual.insert(slot);
            self.is_order_stale |= self.directional.remove(&slot);
        }
    }

    pub fn remove(&mut self, slot: Slot) {
        self.is_order_stale |= self.directional.remove(&slot);
        self.punctual.remove(&slot);
        self.exposures.remove(slot);
    }

    #[inline]
    pub fn note_move(&mut self, slot: Slot) {
        self.is_order_stale |= self.order_dependencies.get(slot).is_some();
    }

    #[inline]
    pub fn update(&mut self, slots: &Slots) {
        if std::mem::take(&mut self.is_order_stale) {
            self.sort_directional(slots);
        }
    }

    /// Walks only the branches that lead to a light.
    #[cold]
    fn sort_directional(&mut self, slots: &Slots) {
        self.order_dependencies = NodeMap::default();
        self.directional_order.clear();
        if self.directional.len() < 2 {
            self.directional_order.extend(&self.directional);
            return;
        }
        for &light in &self.directional {
            for ancestor in slots.walk_up(light) {
                if self.order_dependencies.insert(ancestor, ()).is_some() {
                    break;
                }
            }
        }
        let mut next = Some(Slot::ROOT);
        while let Some(slot) = next.filter(|_| self.directional_order.len() < self.directional.len()) {
            let leads_to_light = self.order_dependencies.get(slot).is_some();
            if leads_to_light && self.directional.contains(&slot) {
                self.directional_order.push(slot);
            }
            next =
                if leads_to_light { slots.next_within(slot, Slot::ROOT) } else { slots.skip_within(slot, Slot::ROOT) };
        }
    }
}

/// A light node that is a descendant of the root.
pub(crate) struct AttachedLight<'a> {
    pub slot: Slot,
    pub light: &'a Light,
    /// Its input to automatic exposure.
    pub exposure: f32,
}

impl KindTables {
    /// As of the last update: the directional lights in depth-first order, then the punctual ones.
    pub fn iter_attached_lights<'a>(&'a self, slots: &'a Slots) -> impl Iterator<Item = AttachedLight<'a>> {
        self.lights.directional_order.iter().chain(&self.lights.punctual).filter_map(|&slot| {
            let Kind::Light(light) = self.values.get(slot)? else { return None };
            let is_attached = slots.walk_up(slot).last() == Some(Slot::ROOT);
            let exposure = self.lights.exposures.get(slot).copied().unwrap_or(1.0);
            is_attached.then_some(AttachedLight { slot, light, exposure })
        })
    }
}
