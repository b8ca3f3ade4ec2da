//! Times loading against a bare parse of the same file: `cargo bench --bench files`.
//!
//! The target is at most twice the bare parse, and under 100 bytes a row. It writes up to 1 GB of temporary files.

#[path = "../src/bin/phalanx/bench/memory.rs"]
mod memory;

use std::error::Error;
use std::fs::{self, File};
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use phalanx::{Scene, gltf, tracks};
use serde_json::{Value, json};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const RUNS: usize = 5;
const AGENTS: usize = 10_000;

/// The median milliseconds of each, run in turn. Freeing what they return is not timed.
fn race<A, B>(mut ours: impl FnMut() -> Result<A>, mut bare: impl FnMut() -> Result<B>) -> Result<[f64; 2]> {
    fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
        let start = Instant::now();
        let _kept = black_box(work()?);
        Ok(start.elapsed().as_secs_f64() * 1e3)
    }
    let mut times = (0..RUNS).map(|_| Ok([time(&mut ours)?, time(&mut bare)?])).collect::<Result<Vec<_>>>()?;
    Ok([0, 1].map(|side| times.select_nth_unstable_by(RUNS / 2, |a, b| a[side].total_cmp(&b[side])).1[side]))
}

fn print_row(what: &str, count: usize, [ours, bare]: [f64; 2], last: &str) {
    println!("| {what} | {count} | {ours:.1} | {bare:.1} | {:.2} | {last} |", ours / bare);
}

/// Ten children to a node, each named, posed and showing one triangle.
fn time_gltf(path: &Path, count: usize) -> Result {
    let mut rng = fastrand::Rng::with_seed(1);
    let node = |index: usize| {
        let (sine, cosine) = rng.f32().sin_cos();
        let mut node = json!({"name": format!("node {index}"), "mesh": 0, "rotation": [0, sine, 0, cosine], "translation": [rng.f32(), rng.f32(), rng.f32()]});
        if 10 * index + 1 < count {
            node["children"] = (10 * index + 1..count.min(10 * index + 11)).collect();
        }
        node
    };
    let document = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": (0..count).map(node).collect::<Value>(),
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"componentType": 5126, "count": 3, "type": "VEC3"}],
    });
    fs::write(path, document.to_string())?;
    drop(document);
    let load = || {
        let mut scene = Scene::new();
        let root = scene.root();
        gltf::load(&mut scene, root, path)?;
        Ok(scene)
    };
    let tree = || Ok(serde_json::from_slice::<Value>(&fs::read(path)?)?);
    print_row("glTF nodes, against a parse into `Value`", count, race(load, tree)?, "");
    let scan = || Ok(serde_json::from_slice::<serde::de::IgnoredAny>(&fs::read(path)?)?);
    print_row("glTF nodes, against a scan that keeps nothing", count, race(load, scan)?, "");
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Positions,
    Quaternions,
    DecimalCommas,
    AgentByAgent,
    Shuffled,
}

fn write_log(path: &Path, layout: Layout, steps: usize) -> Result {
    let mut file = BufWriter::new(File::create(path)?);
    let header = if layout == Layout::Quaternions { "time,id,x,y,z,qx,qy,qz,qw\n" } else { "time,id,x,y,z\n" };
    let dress =
        |line: String| if layout == Layout::DecimalCommas { line.replace(',', ";").replace('.', ",") } else { line };
    file.write_all(dress(header.into()).as_bytes())?;
    for row in 0..AGENTS * steps {
        // The multiplier is prime, so each row still comes once.
        let row = if layout == Layout::Shuffled { row * 7_368_787 % (AGENTS * steps) } else { row };
        let (step, agent) =
            if layout == Layout::AgentByAgent { (row % steps, row / steps) } else { (row / AGENTS, row % AGENTS) };
        let (time, (sine, cosine)) = (step as f64 / 10.0, (agent as f64 + step as f64 / 100.0).sin_cos());
        let [x, y, z] = [500_000.0 + 900.0 * sine, 5_400_000.0 + 900.0 * cosine, agent as f64 / 50.0];
        let attitude =
            if layout == Layout::Quaternions { format!(",0.0100,0.0200,{sine:.4},{cosine:.4}") } else { String::new() };
        file.write_all(dress(format!("{time:.1},drone{agent},{x:.3},{y:.3},{z:.3}{attitude}\n")).as_bytes())?;
    }
    Ok(file.into_inner()?.sync_data()?)
}

fn time_log(path: &Path, layout: Layout, steps: usize) -> Result {
    write_log(path, layout, steps)?;
    let records = || {
        let delimiter = if layout == Layout::DecimalCommas { b';' } else { b',' };
        let (mut reader, mut record) =
            (csv::ReaderBuilder::new().delimiter(delimiter).from_path(path)?, csv::ByteRecord::new());
        while reader.read_byte_record(black_box(&mut record))? {}
        Ok(())
    };
    let peak = std::process::Command::new(std::env::current_exe()?).arg("peak").arg(path).output()?.stdout;
    print_row(
        &format!("log rows, {layout:?}"),
        AGENTS * steps,
        race(|| Ok(tracks::read(path)?), records)?,
        str::from_utf8(&peak)?,
    );
    Ok(())
}

/// In a process that does nothing else. Only Linux tells.
fn print_peak(path: &str) -> Result {
    let rows = tracks::read(path)?.row_count();
    print!("{}", memory::peak_bytes().ok_or("there is no /proc")? / rows);
    Ok(())
}

fn main() -> Result {
    if let [_, "peak", path] = std::env::args().collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>()[..] {
        return print_peak(path);
    }
    let folder = tempfile::TempDir::new()?;
    println!("| file | count | ms | bare ms | ratio | peak bytes a row |\n| --- | --- | --- | --- | --- | --- |");
    [10_000, 100_000, 1_000_000].into_iter().try_for_each(|count| time_gltf(&folder.path().join("a.gltf"), count))?;
    let path = folder.path().join("a.csv");
    time_log(&path, Layout::Positions, 100)?;
    let layouts =
        [Layout::Positions, Layout::Quaternions, Layout::DecimalCommas, Layout::AgentByAgent, Layout::Shuffled];
    layouts.into_iter().try_for_each(|layout| time_log(&path, layout, 1000))
}
