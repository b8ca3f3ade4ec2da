//! The workloads of docs/performance.md, for the Rust peers.
#![allow(dead_code)]

use std::{collections::HashMap, f64::consts::TAU, time::Instant};

pub const WARMUP: usize = 10;
pub const WIDTH: u32 = 1280;
pub const HEIGHT: u32 = 720;

struct Lcg(u32);

impl Lcg {
    fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(1664525).wrapping_add(1013904223);
        self.0
    }
    fn below(&mut self, n: usize) -> usize {
        ((self.next() as u64 * n as u64) >> 32) as usize
    }
    fn signed(&mut self) -> f64 {
        (self.next() >> 8) as f64 / 8388608.0 - 1.0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    All,
    Root,
    Sparse,
    Still,
    Churn,
}

/// One frame's edits, made before the clock starts. `all` has none: it turns every node.
#[derive(Default)]
pub struct Edits {
    pub turn: Vec<usize>,
    /// (node, new parent)
    pub reparent: Vec<(usize, usize)>,
    /// (leaf to destroy, parent of the new node that takes its index)
    pub respawn: Vec<(usize, usize)>,
}

pub struct Workload {
    args: HashMap<String, String>,
    pub nodes: usize,
    pub motion: Motion,
    pub parent: Vec<u32>,
    pub offset: Vec<[f32; 3]>,
    /// Quaternions as x, y, z, w. Node `i` at frame `f` takes entry `(i + f) & 255`.
    pub rotation: [[f32; 4]; 256],
    children: Vec<u32>,
    rng: Lcg,
    started: Instant,
    setup_ms: f64,
    times: Vec<f64>,
}

impl Workload {
    pub fn from_args() -> Self {
        let words: Vec<String> = std::env::args().skip(1).collect();
        let args: HashMap<_, _> =
            words.chunks(2).map(|p| (p[0][2..].to_string(), p[1].clone())).collect();
        let nodes: usize = args["nodes"].parse().expect("--nodes");
        let motion = match &*args["motion"] {
            "all" => Motion::All,
            "root" => Motion::Root,
            "sparse" => Motion::Sparse,
            "still" => Motion::Still,
            "churn" => Motion::Churn,
            other => panic!("unknown motion {other}"),
        };
        let (mut tree, mut place) = (Lcg(1), Lcg(2));
        let (mut parent, mut depth, mut children) = (vec![0; nodes], vec![0; nodes], vec![0; nodes]);
        let mut offset = vec![[0.0; 3]; nodes];
        let shape = &*args["shape"];
        for i in 1..nodes {
            let p = match shape {
                "formation" => (i - 1) / 10,
                "binary" => (i - 1) / 2,
                "flat" => 0,
                "chains" if (i - 1) % 100 == 0 => 0,
                "chains" | "deep" => i - 1,
                "random" => tree.below(i),
                other => panic!("unknown shape {other}"),
            };
            parent[i] = p as u32;
            children[p] += 1;
            depth[i] = depth[p] + 1;
            let spread = if depth[i] <= 6 { 96.0 / (1u32 << depth[i]) as f64 } else { 1.0 };
            offset[i] = std::array::from_fn(|_| (place.signed() * spread) as f32);
        }
        let rotation = std::array::from_fn(|k| {
            let a = TAU * k as f64 / 256.0;
            let (sin, cos) = (0.125 * a.sin()).sin_cos();
            let s = sin / 2f64.sqrt();
            [a.cos() * s, s, a.sin() * s, cos].map(|v| v as f32)
        });
        let (rng, started, times) = (Lcg(3), Instant::now(), Vec::new());
        Self { args, nodes, motion, parent, offset, rotation, children, rng, started, setup_ms: 0.0, times }
    }

    pub fn arg(&self, name: &str) -> &str {
        self.args.get(name).map_or("", |v| v)
    }

    /// Camera position. It looks down -Z with +Y up.
    pub fn eye(&self) -> [f32; 3] {
        [0.0, 0.0, if self.arg("view") == "close" { -10.0 } else { 200.0 }]
    }

    fn relink(&mut self, i: usize) -> (usize, usize) {
        let p = self.rng.below(i);
        self.children[self.parent[i] as usize] -= 1;
        self.children[p] += 1;
        self.parent[i] = p as u32;
        (i, p)
    }

    fn edits(&mut self) -> Edits {
        let n = self.nodes;
        let mut edits = Edits::default();
        match self.motion {
            Motion::All | Motion::Still => {}
            Motion::Root => edits.turn.push(0),
            Motion::Sparse => edits.turn.extend((0..n / 100).map(|_| 1 + self.rng.below(n - 1))),
            Motion::Churn => {
                for _ in 0..n / 1000 {
                    let i = 1 + self.rng.below(n - 1);
                    edits.reparent.push(self.relink(i));
                }
                for _ in 0..n / 1000 {
                    let mut i = 1 + self.rng.below(n - 1);
                    while self.children[i] > 0 {
                        i += 1;
                    }
                    edits.respawn.push(self.relink(i));
                }
            }
        }
        edits
    }

    /// Times `frame(workload, f, edits)` for every frame. Call it once the scene is built and updated.
    pub fn measure(&mut self, mut frame: impl FnMut(&Self, usize, &Edits)) {
        self.setup_ms = ms_since(self.started);
        for f in 1..=WARMUP + self.arg("frames").parse::<usize>().expect("--frames") {
            let edits = self.edits();
            let start = Instant::now();
            frame(self, f, &edits);
            self.times.push(ms_since(start));
        }
    }

    /// `worlds`: every node's world matrix as three basis columns, then the translation.
    /// `extra`: more JSON members, each with a leading comma.
    pub fn report(&self, peer: &str, version: &str, worlds: impl Iterator<Item = [f32; 12]>, extra: &str) {
        let (mut checksum, mut basis) = (0.0, 0.0);
        for m in worlds {
            basis += m[..9].iter().map(|&v| v as f64).sum::<f64>();
            checksum += m[9..].iter().map(|&v| v as f64).sum::<f64>();
        }
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let rss_kb: f64 = status
            .lines()
            .find_map(|l| l.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok())
            .unwrap_or(0.0);
        let text = ["variant", "job", "shape", "motion", "view"].map(|k| format!(r#""{k}":"{}""#, self.arg(k)));
        println!(
            r#"{{"peer":"{peer}","version":"{version}",{},"nodes":{},"frames":{},"median_ms":{:.4},"p95_ms":{:.4},"setup_ms":{:.1},"peak_rss_mb":{:.1},"checksum":{checksum:.3},"checksum_basis":{basis:.3}{extra}}}"#,
            text.join(","),
            self.nodes,
            self.arg("frames"),
            quantile(&self.times, 0.5),
            quantile(&self.times, 0.95),
            self.setup_ms,
            rss_kb / 1024.0,
        );
    }

    /// Writes tightly packed pixels of `channels` bytes to the `--image` path as a PPM.
    pub fn save_image(&self, pixels: &[u8], channels: usize) {
        let mut file = format!("P6\n{WIDTH} {HEIGHT}\n255\n").into_bytes();
        file.extend(pixels.chunks(channels).flat_map(|p| &p[..3]));
        std::fs::write(self.arg("image"), file).expect("--image");
    }
}

pub fn ms_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// `times` has one entry a frame, warm-up included.
pub fn quantile(times: &[f64], q: f64) -> f64 {
    let mut sorted = times[WARMUP..].to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() as f64 * q) as usize]
}
