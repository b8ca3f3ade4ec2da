//! `phalanx info`: what a glTF file or a track file holds.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use phalanx::glam::{DMat4, Mat4};
use phalanx::{Kind, NodeId, Playback, Scene, gltf, tracks};
use serde::Serialize;

use crate::input::{FileAccess, Moment, TrackFormat, choose_animation, is_track_file};
use crate::output::print_json;
use crate::usage::{GivenFlags, TIME_RULES};

/// Deeper nodes are indented no further, so that a long chain prints in linear time.
const MAX_INDENT: usize = 32;

#[derive(clap::Args)]
pub struct Args {
    /// A .gltf or .glb file, or a .csv track file
    file: PathBuf,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    format: TrackFormat,
    #[command(flatten)]
    access: FileAccess,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    nodes: Vec<NodeReport<'a>>,
    animations: Vec<AnimationReport<'a>>,
    #[serde(flatten)]
    totals: Totals,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Totals {
    /// Triangles are counted once for each node that shows them.
    Model {
        meshes: usize,
        cameras: usize,
        triangles: usize,
    },
    Tracks {
        agents: usize,
        rows: usize,
        start: f64,
        end: f64,
        time: f64,
    },
}

#[derive(Serialize)]
struct NodeReport<'a> {
    index: Option<usize>,
    name: Option<&'a str>,
    kind: &'static str,
    depth: usize,
    world: Matrix,
    position: [f64; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    weights: Option<&'a [f32]>,
    /// What `render --camera` calls it.
    #[serde(skip_serializing_if = "Option::is_none")]
    camera: Option<usize>,
}

/// Each is printed with the digits that it has.
#[derive(Serialize)]
#[serde(untagged)]
enum Matrix {
    Single([f32; 16]),
    Double(Box<[f64; 16]>),
}

#[derive(Serialize)]
struct AnimationReport<'a> {
    name: Option<&'a str>,
    duration: f32,
}

pub fn run(args: &Args, flags: &GivenFlags, out: &mut impl Write) -> Result<()> {
    let Args { file, moment, .. } = args;
    flags.check_input(Some(file));
    let mut print = |report: Report<'_>| if args.json { print_json(out, &report) } else { Ok(report.print(out)?) };
    if is_track_file(file) {
        let log = args.format.read(file)?;
        return print(Report::of_log(&log, moment.in_log(&log, file)));
    }
    flags.check(TIME_RULES, &moment.animation.is_some());
    let mut scene = Scene::new();
    let root = scene.root();
    let model = args.access.load(&mut scene, root, file)?;
    if let Some(choice) = &moment.animation {
        scene.play(
            model.top(),
            choose_animation(&model, choice, file)?,
            Playback::once().at(moment.time.unwrap_or(0.0)),
        )?;
    }
    scene.update();
    print(Report::of_model(&scene, &model)?)
}

/// Looks up a living node's place in `list`.
fn places(list: &[Option<NodeId>]) -> impl Fn(NodeId) -> Option<usize> {
    let mut places = vec![None; list.iter().flatten().map(|node| node.index() + 1).max().unwrap_or(0)];
    for (place, node) in list.iter().enumerate() {
        node.iter().for_each(|node| places[node.index()] = Some(place));
    }
    move |node| places.get(node.index()).copied().flatten()
}

impl<'a> Report<'a> {
    /// The agents that exist at `time`, each after its parent. Where that does not exist, the agent is a top.
    fn of_log(log: &'a tracks::Log, time: f64) -> Self {
        let ids: Vec<_> = log.ids().collect();
        let (mut children, mut waiting, mut nodes) = (vec![Vec::new(); ids.len()], Vec::new(), Vec::new());
        for agent in (0..ids.len()).rev() {
            match log.parent(agent, time).filter(|&parent| log.exists(parent, time)) {
                Some(parent) => children[parent].push(agent),
                None => waiting.push((agent, 0)),
            }
        }
        while let Some((agent, depth)) = waiting.pop() {
            let Some(pose) = log.world(agent, time) else { continue };
            let (world, position) = (Matrix::Double(DMat4::from(pose).to_cols_array().into()), pose.translation.into());
            nodes.push(NodeReport {
                index: None,
                name: Some(ids[agent]),
                kind: "mesh",
                depth,
                world,
                position,
                weights: None,
                camera: None,
            });
            waiting.extend(children[agent].iter().map(|&child| (child, depth + 1)));
        }
        let (start, end) = log.span().into_inner();
        let animations = vec![AnimationReport { name: Some("tracks"), duration: (end - start) as f32 }];
        Self {
            nodes,
            animations,
            totals: Totals::Tracks { agents: ids.len(), rows: log.row_count(), start, end, time },
        }
    }

    fn of_model(scene: &'a Scene, model: &'a gltf::Model) -> Result<Self> {
        let [indices, cameras] = [model.nodes(), model.cameras()].map(places);
        let (mut nodes, mut triangles) = (Vec::with_capacity(scene.node_count()), 0);
        for (id, depth) in scene.descendants_with_depth(model.top())? {
            let kind = scene.kind(id)?;
            if let Kind::Mesh(mesh) = kind {
                triangles += scene.mesh(mesh)?.triangle_count();
            }
            let (index, world) = (indices(id), scene.world(id)?);
            nodes.push(NodeReport {
                index,
                name: scene.name(id)?,
                kind: kind.name(),
                depth: depth - 1,
                world: Matrix::Single(Mat4::from(world).to_cols_array()),
                position: world.translation.as_dvec3().into(),
                weights: Some(scene.morph_weights(id)?).filter(|weights| !weights.is_empty()),
                camera: cameras(id),
            });
        }
        let animations =
            model.animations().iter().map(|it| AnimationReport { name: it.name(), duration: it.duration() });
        let (meshes, cameras) = (model.meshes().len(), model.cameras().len());
        Ok(Self { nodes, animations: animations.collect(), totals: Totals::Model { meshes, cameras, triangles } })
    }

    /// Names are quoted and escaped, so none can act on the terminal.
    fn print(&self, out: &mut impl Write) -> std::io::Result<()> {
        let quoted = |name: Option<&str>| name.map(|name| format!(" {name:?}")).unwrap_or_default();
        for node in &self.nodes {
            let (indent, [x, y, z]) = (2 * node.depth.min(MAX_INDENT), node.position);
            let index = node.index.map(|index| format!(" {index}")).unwrap_or_default();
            let flag = node.camera.map(|camera| format!(", for --camera {camera}")).unwrap_or_default();
            writeln!(out, "{:indent$}{}{index}{} at ({x:.3}, {y:.3}, {z:.3}){flag}", "", node.kind, quoted(node.name))?;
        }
        for (index, animation) in self.animations.iter().enumerate() {
            writeln!(out, "animation {index}{}: {:.3} s", quoted(animation.name), animation.duration)?;
        }
        let (nodes, animations) = (self.nodes.len(), self.animations.len());
        match self.totals {
            Totals::Model { meshes, cameras, triangles } => writeln!(
                out,
                "nodes: {nodes}, meshes: {meshes}, triangles: {triangles}, cameras: {cameras}, animations: {animations}"
            ),
            Totals::Tracks { agents, rows, start, end, time } => {
                writeln!(out, "agents: {agents}, of which at {time} s: {nodes}, rows: {rows}, from {start} to {end} s")
            }
        }
    }
}
