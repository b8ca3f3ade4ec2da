//! Computes the positions of the particles of all emitters in view, and sorts them from back to front.
//!
//! The sort counts them into depth buckets. Within a bucket they keep the order of their birth.

use std::ops::Range;
use std::slice::IterMut;

use bytemuck::Zeroable;
use fearless_simd::dispatch;
use glam::{Affine3A, Vec3A, Vec4};

use super::depth_buckets::DepthBuckets;
use super::mesh_metadata::MeshMetadata;
use super::view_context::ViewContext;
use super::{ParticleInstance, Record};
use crate::math::{Bounds, Color, MatrixRows};
use crate::node::{ParticleRange, Space};
use crate::parallel;

/// Fewer particles are sorted before another thread could help.
const MIN_CHUNK_PARTICLES: usize = 8192;

/// A range of the particles of an emitter that is in view.
#[derive(Debug)]
struct Job {
    emitter: usize,
    particle_range: ParticleRange,
    record: u32,
    /// From the emitter's [`Space`] to the world.
    matrix: Affine3A,
}

/// The jobs of one thread, and their results until they are sorted.
#[derive(Debug, Default)]
struct Chunk {
    jobs: Range<usize>,
    /// Each particle's centred position, and the fraction of its life that has passed.
    positions: Vec<Vec4>,
    /// Each one's bucket, or the one past the last if it is dead or too near to be drawn.
    buckets: Vec<u16>,
    /// For each of those buckets.
    counts: Vec<u32>,
}

impl Chunk {
    fn compute_positions(&mut self, jobs: &[Job], view: &ViewContext<'_>, bucketing: DepthBuckets) {
        let (jobs, scene) = (&jobs[self.jobs.clone()], view.scene);
        self.positions.clear();
        for job in jobs {
            let particles = &scene.emitters().entries()[job.emitter].1.particles;
            for positions in particles.iter_positions(job.particle_range.clone(), scene.time()) {
                let (matrix, eye) = (job.matrix, view.eye.extend(0.0));
                if particles.emitter.0.space == Space::World {
                    self.positions.extend(positions.map(|position| position - eye));
                } else {
                    self.positions
                        .extend(positions.map(|it| matrix.transform_point3a(Vec3A::from_vec4(it)).extend(it.w) - eye));
                }
            }
        }

        self.buckets.resize(self.positions.len(), 0);
        let (positions, buckets) = (bytemuck::cast_slice(&self.positions), &mut self.buckets[..]);
        dispatch!(scene.tree().simd, _ => find_buckets(positions, buckets, view.forward.into(), bucketing));
        self.counts.clear();
        self.counts.resize(bucketing.count() + 1, 0);
        let counts = &mut self.counts[..];
        self.buckets.iter().for_each(|&bucket| counts[usize::from(bucket)] += 1);
    }

    /// `output_slices` has this chunk's part of each bucket.
    fn scatter(&self, jobs: &[Job], output_slices: &mut [IterMut<'_, ParticleInstance>]) {
        let mut first = 0;
        for job in &jobs[self.jobs.clone()] {
            let (range, record) = (first..first + job.len(), job.record);
            first = range.end;
            for (position, &bucket) in self.positions[range.clone()].iter().zip(&self.buckets[range]) {
                if let Some(particle) = output_slices.get_mut(usize::from(bucket)).and_then(Iterator::next) {
                    *particle = ParticleInstance { position: position.truncate(), life: position.w, record };
                }
            }
        }
    }
}

/// In scalars and with no branch, so that the compiler takes as many at once as the processor can.
#[inline(always)]
fn find_buckets(positions: &[[f32; 4]], buckets: &mut [u16], forward: [f32; 3], bucketing: DepthBuckets) {
    let culled_bucket = bucketing.count() as u16;
    for (bucket, &[x, y, z, life]) in buckets.iter_mut().zip(positions) {
        let depth = x * forward[0] + y * forward[1] + z * forward[2];
        *bucket = if (life < 1.0) & (depth >= bucketing.near) { bucketing.find_bucket(depth) } else { culled_bucket };
    }
}

#[derive(Debug, Default)]
pub(super) struct SortedParticles {
    pub sorted: Vec<ParticleInstance>,
    /// The mesh that all of them share, if they do.
    sole_mesh: Option<u32>,
    bucketing: DepthBuckets,
    /// For each bucket, its end in `sorted`.
    ends: Vec<u32>,
    // Kept to save the allocations.
    jobs: Vec<Job>,
    chunks: Vec<Chunk>,
}

impl SortedParticles {
    pub fn refresh(&mut self, view: &ViewContext<'_>, metadata: &[MeshMetadata], records: &mut Vec<Record>) {
        let depths = self.list_jobs(view, metadata, records);
        if self.jobs.is_empty() {
            return self.sorted.clear();
        }
        let count = self.jobs.iter().map(Job::len).sum();
        self.bucketing = DepthBuckets::new(view.projection, depths, count);
        self.assign_jobs(count);
        let (jobs, bucketing) = (&self.jobs, self.bucketing);
        parallel::for_each(self.chunks.len(), self.chunks.iter_mut(), |chunk| {
            chunk.compute_positions(jobs, view, bucketing)
        });
        self.sort();
    }

    /// Writes the records that `shaders/particle.wesl` reads, and returns the range of depths.
    fn list_jobs(&mut self, view: &ViewContext<'_>, metadata: &[MeshMetadata], records: &mut Vec<Record>) -> [f32; 2] {
        let (scene, mut depths) = (view.scene, [f32::INFINITY, f32::NEG_INFINITY]);
        self.jobs.clear();
        for (emitter, (slot, source)) in scene.emitters().entries().iter().enumerate() {
            let (row, settings) = (scene.slots().row(*slot), &source.particles.emitter.0);
            if source.particles.len() == 0
                || scene.color_rows()[row][3] == 0
                || !view.includes_node(*slot)
                || scene.is_on_canvas(*slot)
            {
                continue;
            }
            let (world, mesh) = (view.compute_world_matrix(row), scene.get_mesh_index(*slot));
            let matrix = if settings.space == Space::Local { world } else { Affine3A::IDENTITY };
            let (scale, center_bounds) =
                (MatrixRows::from(world).largest_scale(), source.particles.bounds().transformed(&matrix));
            let Bounds { min, max } = metadata[mesh as usize].bounds;
            let extent = min.abs().max(max.abs()).length() * scale * settings.sizes.iter().fold(0.0, |a, b| b.max(a));
            if !view.frustum.touches(&Bounds { min: center_bounds.min - extent, max: center_bounds.max + extent }) {
                continue;
            }
            let (center_depth, half_depth) =
                (view.depth(center_bounds.center()), view.forward.abs().dot(center_bounds.size().into()) / 2.0);
            depths = [depths[0].min(center_depth - half_depth), depths[1].max(center_depth + half_depth)];
            self.sole_mesh = (self.jobs.is_empty() || self.sole_mesh == Some(mesh)).then_some(mesh);

            let record = records.len() as u32;
            let material_color = metadata[mesh as usize].shared_color.unwrap_or([u16::MAX; 4]);
            let tint = Color::from_unorm16(scene.color_rows()[row]).to_vec4()
                * Color::from_unorm16(material_color).to_vec4().with_w(1.0);
            let alpha_and_additive = u32::from(material_color[3]) | u32::from(settings.additive) << 16;
            records.push([settings.colors.len() as u32, settings.sizes.len() as u32, alpha_and_additive, mesh]);
            let colors = settings.colors.iter().map(|color| color.saturated().to_vec4() * tint);
            let sizes = settings.sizes.iter().map(|size| Vec4::splat(size * scale));
            records.extend(colors.chain(sizes).map(bytemuck::cast::<Vec4, Record>));
            self.jobs.extend(source.particles.iter_ranges().map(|particle_range| Job {
                emitter,
                particle_range,
                record,
                matrix,
            }));
        }
        depths
    }

    /// Gives each chunk about as many of the `count` particles. Each has buckets of its own to go
    /// through, so there are no more than threads.
    fn assign_jobs(&mut self, count: usize) {
        let chunks =
            parallel::task_count(count).min(count / MIN_CHUNK_PARTICLES).min(rayon::current_num_threads()).max(1);
        self.chunks.resize_with(chunks, Chunk::default);
        let (mut end, mut assigned_count) = (0, 0);
        for (number, chunk) in (1..).zip(&mut self.chunks) {
            let start = end;
            while assigned_count < count * number / chunks {
                assigned_count += self.jobs[end].len();
                end += 1;
            }
            chunk.jobs = start..end;
        }
    }

    fn sort(&mut self) {
        let chunks = &self.chunks[..];
        self.ends.resize(self.bucketing.count(), 0);
        parallel::sum_counts(chunks.len(), |chunk| &chunks[chunk].counts, &mut self.ends);
        let mut total = 0;
        for end in &mut self.ends {
            total += *end;
            *end = total;
        }
        self.sorted.resize(total as usize, ParticleInstance::zeroed());

        let get_count = |chunk: usize, bucket: usize| chunks[chunk].counts[bucket];
        parallel::scatter_by_key(chunks.len(), get_count, &self.ends, &mut self.sorted, |chunk, output_slices| {
            chunks[chunk].scatter(&self.jobs, output_slices)
        });
    }

    /// The number of particles that are drawn before something at this depth. There must be some.
    pub fn count_behind(&self, depth: f32) -> u32 {
        if self.bucketing.is_behind_all(depth) {
            return 0;
        }
        self.ends[usize::from(self.bucketing.find_bucket(depth))]
    }

    /// Cuts a range of the sorted particles wherever the mesh changes, and hands `visit` each part.
    pub fn split_batches(&self, range: Range<u32>, records: &[Record], mut visit: impl FnMut(u32, Range<u32>)) {
        if let Some(mesh) = self.sole_mesh.filter(|_| !range.is_empty()) {
            return visit(mesh, range);
        }
        let (mesh_of, mut start) = (|particle: &ParticleInstance| records[particle.record as usize][3], range.start);
        for batch in self.sorted[range.start as usize..range.end as usize].chunk_by(|a, b| mesh_of(a) == mesh_of(b)) {
            visit(mesh_of(&batch[0]), start..start + batch.len() as u32);
            start += batch.len() as u32;
        }
    }
}

impl Job {
    fn len(&self) -> usize {
        self.particle_range.particles.len()
    }
}
