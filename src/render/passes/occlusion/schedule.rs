//! Decides in which frames occlusion culling runs. It stops where it saves less than it costs, and then probes
//! at growing intervals whether that has changed.

/// The frames between two probes.
const MIN_PROBE_INTERVAL: u32 = 16;
const MAX_PROBE_INTERVAL: u32 = 256;

/// A view's first frame may be its only one. It is culled only if its triangles are so many times the fixed cost,
/// which pays for compiling the pipelines.
const FIRST_FRAME_FACTOR: f64 = 32.0;

/// The cost of an instance in the prepass, and in the tests, relative to drawing it.
const PREPASS_COST: f64 = 0.6;
const TEST_COST: f64 = 0.05;

/// A probe has only a few occluders, and about so many of its survivors remain once there is a history.
const SEEDED_SURVIVOR_FACTOR: f64 = 0.6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Workload {
    pub triangle_count: f64,
    pub sample_count: f64,
    pub is_software_device: bool,
}

impl Workload {
    /// What the pyramid and the dispatches cost, in triangles. On a GPU their latency counts for more than their work.
    fn estimate_fixed_cost(&self) -> f64 {
        if self.is_software_device {
            16_384.0 + self.sample_count / 32.0
        } else {
            1_000_000.0 + self.sample_count / 16.0
        }
    }

    fn is_worth_culling(&self, surviving_fraction: f64) -> bool {
        self.triangle_count * (1.0 - TEST_COST - (1.0 + PREPASS_COST) * surviving_fraction) > self.estimate_fixed_cost()
    }
}

/// Of an earlier frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct CullResult {
    /// Of the cost of drawing the list.
    pub surviving_fraction: f64,
    /// Whether its occluders were chosen without a history.
    pub was_seeded: bool,
}

/// What a frame does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Step {
    #[default]
    Skip,
    /// As `Skip`, and frees the buffers.
    Release,
    /// Culls with no history.
    Probe,
    Cull,
}

impl Step {
    pub fn is_culled(self) -> bool {
        matches!(self, Self::Probe | Self::Cull)
    }
}

#[derive(Clone, Copy, Debug, Default)]
enum State {
    #[default]
    FirstFrame,
    Off {
        frames_left: u32,
    },
    AwaitingProbe,
    /// One poor result is tolerated, since a camera cut causes that.
    On {
        was_last_result_poor: bool,
    },
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    state: State,
    probe_interval: u32,
}

impl Schedule {
    /// Call it once a frame. `workload` is `None` if the list cannot be culled.
    pub fn advance(&mut self, workload: Option<Workload>, result: Option<CullResult>) -> Step {
        let Some(workload) = workload.filter(|workload| workload.is_worth_culling(0.0)) else {
            // A view that is too light keeps its buffers, since it may be near the threshold.
            let frames_left = if let State::Off { frames_left } = self.state { frames_left } else { 0 };
            self.state = State::Off { frames_left: frames_left.saturating_sub(1) };
            return if workload.is_some() { Step::Skip } else { Step::Release };
        };
        let is_worthwhile = result.map(|CullResult { surviving_fraction, was_seeded }| {
            workload.is_worth_culling(surviving_fraction * if was_seeded { SEEDED_SURVIVOR_FACTOR } else { 1.0 })
        });
        let is_heavy = workload.triangle_count > FIRST_FRAME_FACTOR * workload.estimate_fixed_cost();
        let step;
        (self.state, step) = match (self.state, is_worthwhile) {
            (State::FirstFrame, _) if !is_heavy => (State::Off { frames_left: 0 }, Step::Skip),
            (State::FirstFrame | State::Off { frames_left: 0 }, _) => (State::AwaitingProbe, Step::Probe),
            (State::Off { frames_left }, _) => (State::Off { frames_left: frames_left - 1 }, Step::Skip),
            (State::AwaitingProbe, None) => (State::AwaitingProbe, Step::Skip),
            (state @ State::On { .. }, None) => (state, Step::Cull),
            (_, Some(true)) => {
                if result.is_some_and(|result| !result.was_seeded) {
                    self.probe_interval = 0;
                }
                (State::On { was_last_result_poor: false }, Step::Cull)
            }
            (State::On { was_last_result_poor: false }, Some(false)) => {
                (State::On { was_last_result_poor: true }, Step::Cull)
            }
            (_, Some(false)) => {
                self.probe_interval = (2 * self.probe_interval).clamp(MIN_PROBE_INTERVAL, MAX_PROBE_INTERVAL);
                (State::Off { frames_left: self.probe_interval }, Step::Skip)
            }
        };
        step
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether each frame is culled, if results take one frame to arrive.
    fn simulate(triangle_count: f64, get_surviving_fraction: impl Fn(usize) -> f64) -> Vec<bool> {
        let workload = Workload { triangle_count, sample_count: 1e6, is_software_device: false };
        let mut schedule = Schedule::default();
        let mut result = None;
        let advance = |frame| {
            let step = schedule.advance(Some(workload), result);
            let surviving_fraction = get_surviving_fraction(frame);
            result = step.is_culled().then_some(CullResult { surviving_fraction, was_seeded: step == Step::Probe });
            step.is_culled()
        };
        (0..2000).map(advance).collect()
    }

    #[test]
    fn culling_runs_only_while_it_saves_time() {
        let count_culled = |frames: &[bool]| frames.iter().filter(|&&is_culled| is_culled).count();
        assert_eq!(count_culled(&simulate(1e5, |_| 0.0)), 0);
        assert_eq!(count_culled(&simulate(1e7, |_| 0.1)), 1999);
        assert_eq!(count_culled(&simulate(1e8, |frame| if frame % 100 == 50 { 1.0 } else { 0.1 })), 2000);
        for surviving_fraction in [0.7, 1.0] {
            assert!(count_culled(&simulate(1e7, |_| surviving_fraction)) < 40);
        }
        let hidden_later = simulate(1e7, |frame| if frame < 1000 { 1.0 } else { 0.1 });
        assert_eq!(count_culled(&hidden_later[1300..]), 700);
    }
}
