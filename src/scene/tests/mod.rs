//! Seeded property tests: any sequence of edits gives what the reference gives.

mod bulk_writes;
mod edits;
mod reference;

use fearless_simd::{Level, Simd};

use super::NO_MESH;
use crate::math::MatrixRows;
use crate::tree::BLOCK_ROWS;
use edits::Fixture;

/// Each SIMD level that this processor can run.
fn simd_levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![Level::fallback(), best];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    levels.extend(
        [best.as_sse2().map(Simd::level), best.as_sse4_2().map(Simd::level), best.as_avx2().map(Simd::level)]
            .into_iter()
            .flatten(),
    );
    levels.sort_by_key(|level| format!("{level:?}"));
    levels.dedup_by_key(|level| format!("{level:?}"));
    levels
}

impl Fixture {
    fn world_bits(&self) -> Vec<[u32; 12]> {
        self.reference.nodes.keys().map(|&id| self.scene.world(id).unwrap().to_cols_array().map(f32::to_bits)).collect()
    }

    /// Updates the scene, compares all of it with the reference, and returns its world matrices.
    fn update_and_check(&mut self, context: &str) -> Vec<[u32; 12]> {
        let (before, version) = (self.world_bits(), self.scene.version);
        let old_rows: Vec<MatrixRows> = self.scene.tree.worlds().to_vec();
        self.scene.update();
        let (scene, after) = (&self.scene, self.world_bits());
        assert!(before == after, "{context}: a read before the update differs from one after it");
        scene.tree.assert_consistent();
        assert_eq!(scene.node_count(), self.reference.nodes.len(), "{context}");

        let mut drawn = 0;
        for (&id, node) in &self.reference.nodes {
            let (world, expected) = (scene.world(id).unwrap().as_daffine3(), self.reference.world(id));
            let size = expected.to_cols_array().into_iter().fold(1.0, |size, entry| entry.abs().max(size));
            assert!(world.abs_diff_eq(expected, 1e-4 * size), "{context}: {id} is {world}, not {expected}");
            assert_eq!(scene.parent(id), Ok(node.parent), "{context}");
            assert!(scene.children(id).unwrap().eq(node.children.iter().copied()), "{context}");

            let row = scene.tree.slots().row(scene.slot(id).unwrap());
            let is_versioned = scene.world_versions.get(row / BLOCK_ROWS) > version;
            assert!(
                is_versioned || old_rows[row] == scene.tree.worlds()[row],
                "{context}: {id} changed without a new block version"
            );

            let tint = self.reference.shown_tint(id);
            assert_eq!(scene.is_shown(id), Ok(tint.is_some()), "{context}");
            if let Some(tint) = tint.filter(|_| node.has_mesh) {
                assert_eq!(
                    (scene.attributes.meshes[row], scene.attributes.colors[row]),
                    (0, tint.to_unorm16()),
                    "{context}"
                );
                drawn += 1;
            }
        }
        assert_eq!(scene.attributes.meshes.iter().filter(|&&mesh| mesh != NO_MESH).count(), drawn, "{context}");
        after
    }
}

#[test]
fn any_edit_sequence_matches_the_reference_at_every_simd_level() {
    for level in simd_levels() {
        for seed in 0..18 {
            let mut fixture = Fixture::new(seed);
            fixture.scene.tree.simd = level;
            for step in 0..150 {
                // Mostly one edit between updates, and sometimes a burst.
                let edits = if fixture.rng.u8(..8) == 0 { fixture.rng.u8(..30) } else { 1 };
                (0..edits).for_each(|_| fixture.edit());
                if step % 50 == 49 {
                    fixture.visit(2);
                }
                fixture.update_and_check(&format!("{level:?}, seed {seed}, step {step}"));
            }
        }
    }
}

/// Large enough for the pool, for every propagation strategy, and for defragmentation.
fn large_run(seed: u64, level: Level) -> Vec<Vec<[u32; 12]>> {
    let mut fixture = Fixture::new(seed);
    fixture.scene.tree.simd = level;
    (0..24_000).for_each(|node| fixture.spawn(fixture.ids[node / 24]));
    let step = |step: usize| {
        match step % 7 {
            0 => fixture.edit_transform(fixture.reference.root),
            1 => (0..3).for_each(|_| fixture.edit()),
            2 => (0..3000).for_each(|_| fixture.edit()),
            3 => fixture.visit(1),
            4 => fixture.visit(11),
            5 => (0..60).for_each(|_| fixture.edit()),
            _ => {
                // Sweeps in a row, which pay for defragmentation.
                for _ in 0..20 {
                    fixture.edit_transform(fixture.reference.root);
                    fixture.scene.update();
                }
            }
        }
        fixture.update_and_check(&format!("{level:?}, seed {seed}, step {step}"))
    };
    (0..14).map(step).collect()
}

#[test]
fn large_scenes_match_the_reference_and_are_bit_identical_on_one_thread_and_several() {
    let levels = simd_levels();
    for (seed, &level) in (0..).zip(levels.iter().cycle().take(levels.len().max(3))) {
        let [one, several] = [1, 5].map(|threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| large_run(seed, level))
        });
        assert!(one == several, "{level:?}, seed {seed}");
    }
}
