//! A structural self-check, and tests of the row layout. `scene::tests` checks the values.

use glam::{Quat, Vec3};

use super::*;

impl Tree {
    /// Asserts that links, levels and rows are consistent. The tree must be updated.
    pub fn assert_consistent(&self) {
        let (layout, slots) = (&self.layout, self.slots());
        let mut live_count = 0;
        for (depth, level) in layout.levels.levels.iter().enumerate() {
            let nodes: Vec<_> = level.spans().flatten().filter_map(|row| Some((row, layout.node_at(row)?))).collect();
            assert_eq!(nodes.len(), level.live_count as usize);
            assert_eq!(level.spans().flatten().count(), level.capacity as usize);
            live_count += nodes.len();
            for (row, slot) in nodes {
                let parent = slots.parent(slot);
                assert_eq!(slots.row(slot), row);
                assert_eq!((slots[slot].level, layout.level_under(parent)), (depth as u32, depth as u32));
                assert_eq!(layout.parents[row], parent.map_or(NONE, |parent| slots.row(parent) as u32));
            }
        }
        assert_eq!(live_count, slots.len());
        assert_eq!(slots.roots().map(|root| slots.subtree(root).count()).sum::<usize>(), live_count);
        assert_eq!(self.worlds().len(), layout.rows());
    }
}

fn spawn(tree: &mut Tree, parent: Slot) -> Slot {
    tree.spawn(Some(parent), Transform::at(Vec3::X), None)
}

fn rotate(tree: &mut Tree, slot: Slot, angle: f32) {
    tree.edit(slot, |locals, row| locals.set_rotation(row, Quat::from_rotation_y(angle)));
}

/// Updates, and returns the number of blocks in which anything was computed.
fn update(tree: &mut Tree) -> usize {
    let mut blocks = 0;
    tree.update(|_| blocks += 1);
    blocks
}

/// A root with `width` children that each have `width` children.
fn create_grid(width: usize) -> (Tree, Vec<Slot>, Vec<Slot>) {
    let mut tree = Tree::new();
    let parents = Vec::from_fn(width, |_| spawn(&mut tree, Slot::ROOT));
    let leaves = (0..width * width).map(|leaf| spawn(&mut tree, parents[leaf / width])).collect();
    update(&mut tree);
    (tree, parents, leaves)
}

#[test]
fn an_edit_recomputes_only_its_subtree() {
    let (mut tree, parents, leaves) = create_grid(300);
    rotate(&mut tree, leaves[777], 1.0);
    assert_eq!(update(&mut tree), 1);
    rotate(&mut tree, parents[7], 1.0);
    assert!(update(&mut tree) <= 1 + 300 / BLOCK_ROWS + 2);
}

#[test]
fn a_few_structural_edits_move_no_unrelated_row() {
    let (mut tree, parents, leaves) = create_grid(300);
    let rows = |tree: &Tree| leaves[1000..].iter().map(|&leaf| tree.slots().row(leaf)).collect::<Vec<_>>();
    let before = rows(&tree);
    tree.reparent(parents[0], Some(leaves[999]), None);
    tree.remove(parents[1], |_| ());
    // More than the level's capacity, so that it must grow.
    (0..2000).for_each(|_| _ = spawn(&mut tree, Slot::ROOT));
    assert!(update(&mut tree) < 60);
    tree.assert_consistent();
    assert!(rows(&tree) == before);
}

#[test]
fn removing_from_a_million_siblings_touches_only_the_removed() {
    let mut tree = Tree::new();
    let mut siblings = Vec::from_fn(1_000_000, |_| spawn(&mut tree, Slot::ROOT));
    update(&mut tree);
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..20 {
        tree.layout.dirty_attributes.drain(|_, _| ());
        (0..1000).for_each(|_| tree.remove(siblings.swap_remove(rng.usize(..siblings.len())), |_| ()));
        assert_eq!(update(&mut tree), 0);
        let mut touched = 0;
        tree.layout.dirty_attributes.drain(|_, mask| touched += mask.count_ones());
        assert_eq!(touched, 1000);
    }
    siblings.sort();
    assert!(tree.slots().children(Slot::ROOT).eq(siblings));
}

#[test]
fn sweeps_defragment_siblings_incrementally() {
    let (mut tree, parents, leaves) = create_grid(100);
    let mut rng = fastrand::Rng::with_seed(7);
    for &leaf in &leaves {
        tree.reparent(leaf, Some(parents[rng.usize(..100)]), None);
        update(&mut tree);
    }
    let out_of_order = |tree: &Tree| {
        let rows = tree.layout.levels.levels[2].spans().flatten().filter(|&row| tree.layout.node_at(row).is_some());
        rows.map(|row| tree.layout.parents[row]).collect::<Vec<_>>().windows(2).filter(|pair| pair[0] > pair[1]).count()
    };
    assert!(out_of_order(&tree) > 4000);

    for frame in 0..600 {
        tree.layout.dirty_attributes.drain(|_, _| ());
        rotate(&mut tree, Slot::ROOT, frame as f32);
        update(&mut tree);
        let mut moved = 0;
        tree.layout.dirty_attributes.drain(|_, mask| moved += mask.count_ones());
        assert!(moved < 100, "{moved} rows moved in one update");
    }
    tree.assert_consistent();
    assert_eq!(out_of_order(&tree), 0);
}

#[test]
fn rows_are_freed_when_most_nodes_are_removed() {
    let (mut tree, parents, _) = create_grid(300);
    parents[1..].iter().for_each(|&parent| tree.remove(parent, |_| ()));
    update(&mut tree);
    tree.assert_consistent();
    assert!(tree.layout.rows() < 400);
}
