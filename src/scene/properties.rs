//! Reads and writes what clips drive, in the form that they hold it.

use glam::{Affine3A, Quat, Vec4};

use super::Scene;
use crate::animation::{NO_CHILD, Property};
use crate::math::{Color, MatrixRows};
use crate::node::Switch;
use crate::tree::Slot;

/// A selection that no key can hold. It is saved while a clip drives the switch.
const SEVERAL_CHILDREN: f32 = -2.0;

impl Scene {
    pub(super) fn read_property(&self, slot: Slot, property: Property) -> Vec4 {
        let style = self.attributes.styles.get(slot);
        match property {
            Property::Position => self.tree.transform(slot).position.extend(0.0),
            Property::Rotation => self.tree.transform(slot).rotation.into(),
            Property::Scale => self.tree.transform(slot).scale.extend(0.0),
            Property::Skew(axis) => self.skew(slot).matrix3.col(axis.into()).extend(0.0),
            Property::Color => style.color.to_vec4(),
            Property::Opacity => Vec4::splat(style.opacity),
            Property::Visible => Vec4::splat(style.visible.into()),
            Property::Switch => Vec4::splat(match self.content.kinds.get_switch(slot) {
                Some(Switch::None) => NO_CHILD,
                Some(&Switch::One(child)) => child as f32,
                _ => SEVERAL_CHILDREN,
            }),
            Property::Weights(four) => {
                let weight = |i: usize| self.weights_of(slot).get(4 * usize::from(four) + i).copied().unwrap_or(0.0);
                Vec4::from_array(std::array::from_fn(weight))
            }
        }
    }

    /// `value` must be finite, and a rotation of unit length. The caller enforces the node's limits.
    #[inline(always)]
    pub(super) fn write_property(&mut self, slot: Slot, property: Property, value: Vec4) {
        match property {
            Property::Position => self.tree.edit(slot, |locals, row| locals.set_position(row, value.truncate())),
            Property::Rotation => self.tree.edit(slot, |locals, row| locals.set_rotation(row, Quat::from_vec4(value))),
            Property::Scale => self.tree.edit(slot, |locals, row| locals.set_scale(row, value.truncate())),
            rare => self.write_rare_property(slot, rare, value),
        }
    }

    #[inline(never)]
    fn write_rare_property(&mut self, slot: Slot, property: Property, value: Vec4) {
        if value == self.read_property(slot, property) {
            return;
        }
        match property {
            Property::Skew(axis) => {
                let mut skew = self.skew(slot);
                *skew.matrix3.col_mut(axis.into()) = value.truncate().into();
                let skew = (skew != Affine3A::IDENTITY).then(|| Box::new(skew.into()));
                self.tree.edit(slot, |locals, row| locals.set_skew(row, skew));
            }
            Property::Color => self.edit_style(slot, |style| style.color = Color::from_vec4(value)),
            Property::Opacity => self.edit_style(slot, |style| style.opacity = value.x),
            Property::Visible => self.edit_style(slot, |style| style.visible = value.x != 0.0),
            Property::Switch => {
                let selection = match value.x {
                    NO_CHILD => Some(Switch::None),
                    SEVERAL_CHILDREN => None,
                    child => Some(Switch::One(child as usize)),
                };
                self.content.kinds.override_selection(&mut self.tree, slot, selection);
            }
            Property::Weights(four) => {
                let weights = self.weights_mut(slot).iter_mut().skip(4 * usize::from(four));
                weights.zip(value.to_array()).for_each(|(weight, value)| *weight = value);
            }
            Property::Position | Property::Rotation | Property::Scale => self.write_property(slot, property, value),
        }
    }

    fn skew(&self, slot: Slot) -> Affine3A {
        self.tree.local(slot).skew.map_or(MatrixRows::IDENTITY, |skew| *skew).into()
    }
}
