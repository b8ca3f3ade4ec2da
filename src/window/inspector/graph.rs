//! The time that recent frames took, by stage.

use std::collections::VecDeque;
use std::time::Duration;

use egui::{Color32, Rect, Sense, Ui, vec2};

/// What each stage of one frame took.
pub(in crate::window) struct StageTimes {
    pub animate: Duration,
    pub propagate: Duration,
    pub cull: Duration,
    pub upload: Duration,
    /// `None` if the adapter has no timestamps.
    pub gpu: Option<Duration>,
}

const LEGEND: [(&str, Color32); 5] = [
    ("animate", Color32::from_rgb(255, 194, 51)),
    ("propagate", Color32::from_rgb(143, 209, 79)),
    ("cull", Color32::from_rgb(31, 200, 192)),
    ("upload", Color32::from_rgb(242, 86, 159)),
    ("GPU", Color32::from_rgb(61, 139, 255)),
];

const FRAMES: usize = 120;
const CPU_STAGES: usize = 4;

#[derive(Default)]
pub(in crate::window) struct Graph {
    /// The newest first, each in the order of [`LEGEND`].
    frames: VecDeque<[Option<Duration>; LEGEND.len()]>,
}

fn milliseconds(stages: &[Option<Duration>]) -> f32 {
    stages.iter().flatten().sum::<Duration>().as_secs_f32() * 1e3
}

impl Graph {
    pub fn push(&mut self, StageTimes { animate, propagate, cull, upload, gpu }: StageTimes) {
        self.frames.truncate(FRAMES - 1);
        self.frames.push_front([Some(animate), Some(propagate), Some(cull), Some(upload), gpu]);
    }

    /// The CPU and the GPU work side by side, and may be far apart, so each has a scale of its own.
    pub(super) fn show(&self, ui: &mut Ui) {
        for stages in [0..CPU_STAGES, CPU_STAGES..LEGEND.len()] {
            ui.add_space(4.0);
            let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 44.0), Sense::hover());
            let (painter, width) = (ui.painter_at(area), area.width() / FRAMES as f32);
            painter.rect_filled(area, 3.0, ui.visuals().extreme_bg_color);
            // So that one frame which compiled shaders does not flatten the rest.
            let scale = area.height() / (2.0 * self.median(stages.clone()).unwrap_or(1.0)).max(1e-3);
            for (age, frame) in self.frames.iter().enumerate() {
                let mut corner = area.right_bottom() - vec2(width * (age + 1) as f32, 0.0);
                for stage in stages.clone() {
                    let height = scale * milliseconds(&frame[stage..=stage]);
                    corner.y -= height;
                    painter.rect_filled(Rect::from_min_size(corner, vec2(width, height)), 0.0, LEGEND[stage].1);
                }
            }
            for stage in stages {
                let value_text =
                    self.median(stage..stage + 1).map_or("not measured".into(), |median| format!("{median:.2} ms"));
                ui.colored_label(LEGEND[stage].1, format!("{}: {value_text}", LEGEND[stage].0));
            }
        }
    }

    fn median(&self, stages: std::ops::Range<usize>) -> Option<f32> {
        let measured = self.frames.iter().filter(|frame| frame[stages.start].is_some());
        let mut totals: Vec<_> = measured.map(|frame| milliseconds(&frame[stages.clone()])).collect();
        totals.sort_by(f32::total_cmp);
        totals.get(totals.len() / 2).copied()
    }
}
