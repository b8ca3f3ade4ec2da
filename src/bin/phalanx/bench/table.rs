//! Prints results for people to read.

use std::io::{self, Write};

use super::get_value_name;
use super::measure::Report;

const COLUMNS: [&str; 11] =
    ["median", "p95", "cpu", "edit", "update", "cull", "record", "upload", "prepass", "occlude", "draw"];

const LEGEND: &str = "\
All times are milliseconds for one frame.
  median, p95  the whole frame, with the wait for the GPU
  cpu          the part before the GPU starts
On the CPU, in frames of their own:
  edit         moving nodes, and running the clock
  update       computing world matrices
  cull         frustum culling, choosing levels of detail, and sorting
  record       copying to staging memory, and recording commands
On the GPU, if it has timestamps:
  upload       copying and gathering instances
  prepass      the depth of the occluders
  occlude      the rest of occlusion culling
  draw         the colour passes";

pub fn print_header(out: &mut impl Write) -> io::Result<()> {
    write!(out, "job        shape      motion  view       nodes threads")?;
    COLUMNS.iter().try_for_each(|name| write!(out, "{name:>9}"))?;
    writeln!(out)
}

pub fn print_row(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let Report { view, nodes, threads, median_ms, p95_ms, stages, drawing, .. } = report;
    let (job, shape, motion) =
        (get_value_name(&report.job), get_value_name(&report.shape), get_value_name(&report.motion));
    write!(out, "{job:10} {shape:10} {motion:7} {view:6}{nodes:10} {threads:7}")?;
    let cpu_ms = drawing.as_ref().map_or(*median_ms, |drawing| drawing.cpu_ms);
    let mut times = vec![*median_ms, *p95_ms, cpu_ms, stages.edit_ms, stages.update_ms];
    times.extend(drawing.iter().flat_map(|_| [stages.cull_ms, stages.record_ms]));
    times.extend(
        stages.gpu.iter().flat_map(|it| [it.gpu_upload_ms, it.gpu_prepass_ms, it.gpu_occlusion_ms, it.gpu_draw_ms]),
    );
    for time in times {
        let decimal_count = if time < 100.0 { 4 } else { 1 };
        write!(out, "{time:9.decimal_count$}")?;
    }
    writeln!(out)?;
    out.flush()
}

pub fn print_footer(out: &mut impl Write, reports: &[Report]) -> io::Result<()> {
    writeln!(out)?;
    if let Some(drawing) = reports.iter().find_map(|report| report.drawing.as_ref()) {
        writeln!(out, "Adapter: {}", drawing.adapter.escape_debug())?;
    }
    writeln!(out, "{LEGEND}")
}
