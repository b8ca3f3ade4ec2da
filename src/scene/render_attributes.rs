//! Resolves the inherited attributes other than the transform: the mesh and the colour that each row draws.

use super::component::{Component, NodeRemap, Tables};
use super::content::Content;
use super::labels::Labels;
use super::table::SlotTable;
use super::visibility::resolve_visibility;
use super::{BlockVersions, Scene, Version};
use crate::math::Color;
use crate::node::ChildVisibility;
use crate::tree::{Editor, Inherited, Layout, ParentValues, Rows, Slot, blocks_of, rows_of};

/// In place of a mesh's index: nothing is drawn.
pub(crate) const NO_MESH: u32 = u32::MAX;

/// How a node uses the mesh at an index.
#[derive(Clone, Copy)]
pub(super) enum MeshUse {
    Instance(u32),
    /// As the template, if any, of the particles, terrain chunks or quads that a view makes.
    Template(u32),
}

/// A node's own settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Style {
    pub mesh: u32,
    pub is_template: bool,
    pub color: Color,
    pub tint: Color,
    pub opacity: f32,
    pub visible: bool,
}

impl Style {
    #[inline]
    pub fn with_mesh_use(self, mesh_use: MeshUse) -> Self {
        let (MeshUse::Instance(mesh) | MeshUse::Template(mesh)) = mesh_use;
        Self { mesh, is_template: matches!(mesh_use, MeshUse::Template(_)), ..self }
    }
}

impl Default for Style {
    #[inline]
    fn default() -> Self {
        Self { mesh: NO_MESH, is_template: false, color: Color::WHITE, tint: Color::WHITE, opacity: 1.0, visible: true }
    }
}

/// What each view must resolve for a row by itself. Each member names the nearest node that counts,
/// and that node's own context leads to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Context {
    /// A LOD above the row, with the LOD range of the child that leads to it.
    pub lod: Option<(Slot, [f32; 2])>,
    /// A billboard above the row, or its own node.
    pub billboard: Option<Slot>,
}

/// What a row passes down to its children.
#[derive(Clone, Copy, Debug)]
struct InheritedStyle {
    tint: Color,
    shown: bool,
}

/// All of this stays empty in a scene of bare transforms.
#[derive(Debug)]
pub(super) struct RenderAttributes {
    pub(super) styles: SlotTable<Style>,
    inherited: Inherited<InheritedStyle>,
    /// Empty until a scene has a LOD or a billboard.
    contexts: Inherited<Context>,
    /// Empty until a node has any.
    labels: Inherited<Labels>,
    /// For each row, the index of its mesh, or [`NO_MESH`] unless it shows one instance.
    pub meshes: Vec<u32>,
    /// For each row, its colour times all tints, as the GPU reads it. It is transparent if hidden.
    pub colors: Vec<[u16; 4]>,
    pub versions: BlockVersions,
}

impl RenderAttributes {
    pub(super) fn new() -> Self {
        Self {
            styles: SlotTable::default(),
            // Parentless nodes inherit "hidden", which only the root overrides: detached subtrees are not drawn.
            inherited: Inherited::new(InheritedStyle { tint: Color::WHITE, shown: false }),
            contexts: Inherited::new(Context::default()),
            labels: Inherited::new(Labels::default()),
            meshes: Vec::new(),
            colors: Vec::new(),
            versions: BlockVersions::default(),
        }
    }

    /// As of the last update, in a scene where some node has a mesh.
    pub fn is_shown(&self, row: usize) -> bool {
        self.inherited.values[row].shown
    }

    /// The alpha of the row's own colour, and the product of its inherited alphas.
    pub fn get_alphas(&self, slot: Slot, row: usize) -> (f32, f32) {
        (self.styles.get(slot).color.alpha(), self.inherited.values[row].tint.alpha())
    }

    /// For each row, or for none.
    #[inline]
    pub fn contexts(&self) -> &[Context] {
        &self.contexts.values
    }

    /// For each row, or for none.
    #[inline]
    pub fn labels(&self) -> &[Labels] {
        &self.labels.values
    }

    /// The index of the mesh that a node shows, as one instance or as a template.
    pub fn get_mesh_index(&self, slot: Slot) -> u32 {
        self.styles.get(slot).mesh
    }

    /// Resolves the rows in `layout.dirty_attributes` and their descendants. The layout must have no pending hierarchy
    /// changes.
    pub(super) fn update(&mut self, layout: &mut Layout, content: &Content, version: Version) {
        if self.styles.is_unused() {
            // `dirty_attributes` keeps filling, so it names every row if a style ever appears.
            return;
        }
        let rows = layout.rows();
        // A view may remember these blocks from before the scene last shrank.
        blocks_of(&(self.meshes.len()..rows)).for_each(|block| self.versions.stamp(block, version));
        self.meshes.resize(rows, NO_MESH);
        self.colors.resize(rows, [0; 4]);
        self.inherited.dirty.grow(rows);
        layout.dirty_attributes.drain(|block, mask| self.inherited.dirty.insert_block(block, mask));
        let selectors = &content.kinds.selectors;
        if !self.contexts.values.is_empty() || !content.billboards.is_empty() || selectors.has_had_lod {
            let get_context = |slot: Slot, parent: Context| Context {
                lod: match selectors.child_visibilities.get(slot) {
                    Some(&ChildVisibility::LodRange(range)) => layout.slots.parent(slot).map(|lod| (lod, range)),
                    _ => parent.lod,
                },
                billboard: content.billboards.get(slot).map(|_| slot).or(parent.billboard),
            };
            update_column(&mut self.contexts, &self.inherited, layout, get_context);
        }
        if !self.labels.values.is_empty() || !content.labels.by_node.is_empty() {
            let own_labels = &content.labels.by_node;
            let get_labels = |slot: Slot, parent: Labels| own_labels.get(slot).map_or(parent, |it| it.inherit(parent));
            update_column(&mut self.labels, &self.inherited, layout, get_labels);
        }

        let (layout, styles, child_visibilities) = (&*layout, &self.styles, &selectors.child_visibilities);
        self.inherited.propagate(
            layout,
            Editor::Caller,
            |rows: Rows<'_>,
             parent_values: ParentValues<'_, InheritedStyle>,
             inherited: &mut [InheritedStyle],
             first: usize| {
                rows.for_each(|row| {
                    let (slot, parent) = (layout.slot_of_row(row), parent_values.parent_of(row));
                    let style = styles.get(slot);
                    let is_switched_off = child_visibilities.get(slot) == Some(&ChildVisibility::Hidden);
                    let shown = resolve_visibility(parent.shown || slot == Slot::ROOT, style, is_switched_off);
                    let fade = Color::WHITE.with_alpha(style.opacity.clamp(0.0, 1.0));
                    inherited[row - first] = InheritedStyle { tint: parent.tint * style.tint * fade, shown };
                });
            },
        );

        let inherited = &self.inherited.values;
        self.inherited.dirty.drain(|block, mask| {
            self.versions.stamp(block, version);
            for row in rows_of(block, mask) {
                let style = layout.node_at(row).filter(|_| inherited[row].shown).map(|slot| styles.get(slot));
                let color = style.map_or([0; 4], |style| (style.color * inherited[row].tint).to_unorm16());
                self.meshes[row] = style.filter(|it| !it.is_template && color[3] > 0).map_or(NO_MESH, |it| it.mesh);
                self.colors[row] = color;
            }
        });
    }
}

/// Resolves the same rows that `styles` is about to. `resolve` takes a node and the value of its parent.
fn update_column<T: Copy + Send + Sync>(
    column: &mut Inherited<T>,
    styles: &Inherited<InheritedStyle>,
    layout: &Layout,
    resolve: impl Fn(Slot, T) -> T + Sync,
) {
    column.dirty.grow(layout.rows());
    for (block, mask) in styles.dirty.blocks_in(0..layout.rows()) {
        column.dirty.insert_block(block, mask);
    }
    let rule = |rows: Rows<'_>, parent_values: ParentValues<'_, T>, values: &mut [T], first: usize| {
        rows.for_each(|row| values[row - first] = resolve(layout.slot_of_row(row), *parent_values.parent_of(row)));
    };
    column.propagate(layout, Editor::Caller, rule);
    column.dirty.drain(|_, _| ());
}

impl Component for RenderAttributes {
    /// The style holds the mesh of the node's kind, so it is copied with the kind.
    #[inline]
    fn copy_node(_: &mut Scene, _: Slot, _: Slot, _: &mut NodeRemap<'_>) {}

    #[inline]
    fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
        let style = tables.attributes.styles.replace(slot, Style::default());
        tables.meshes.add_users(style.mesh, -1);
    }
}
