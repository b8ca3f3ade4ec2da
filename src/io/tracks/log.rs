//! The rows of a log in memory.
//!
//! Rows stay where they were parsed, and each agent has a list of its own. Most logs go moment by
//! moment, so the rows that one frame needs lie side by side.

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};

use super::Up;

/// The high half is a block, and the low half a row of it.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct RowId(u32);

impl RowId {
    /// The most blocks in a log, and rows in a block.
    pub const LIMIT: usize = 1 << 16;

    #[inline]
    pub fn new(block: usize, row: usize) -> Self {
        Self((block * Self::LIMIT + row) as u32)
    }

    #[inline]
    pub fn split(self) -> (usize, usize) {
        (self.0 as usize / Self::LIMIT, self.0 as usize % Self::LIMIT)
    }
}

pub(super) const NO_PARENT: u32 = u32::MAX;

/// Rows that lie together in the file. A column that the file lacks is empty, and a blank cell is NaN.
#[derive(Default)]
pub(super) struct Block {
    pub lines: Vec<u32>,
    pub times: Vec<f64>,
    pub positions: Vec<DVec3>,
    /// Quaternions of any length, or roll, pitch and yaw in radians.
    pub attitudes: Vec<Vec4>,
    pub scales: Vec<f32>,
    /// Encoded sRGB, from 0 to 1.
    pub colors: Vec<Vec3>,
    pub parents: Vec<u32>,
}

/// A straight piece of the path of an agent that has no attitudes.
#[derive(Clone, Copy)]
pub(super) struct Leg {
    /// The index among the agent's rows at which it starts.
    pub key: u32,
    /// Forward and left. One that climbs straight up keeps the last.
    pub heading: Vec2,
    /// The rise for each unit over the ground. It may be infinite.
    pub slope: f32,
}

pub(super) struct Agent {
    pub id: Arc<str>,
    /// Its part of [`Log::order`], which is never empty.
    pub rows: Range<usize>,
    pub legs: OnceLock<Box<[Leg]>>,
}

/// The index of the last item that `has_begun`, or else 0.
/// Time mostly moves little, so it first tries `hint`, which it updates.
#[inline]
pub(super) fn seek<T>(items: &[T], hint: &mut usize, has_begun: impl Fn(&T) -> bool) -> usize {
    let holds =
        |&index: &usize| items.get(index).is_some_and(&has_begun) && !items.get(index + 1).is_some_and(&has_begun);
    let near = [*hint, *hint + 1].into_iter().find(holds);
    *hint = near.unwrap_or_else(|| items.partition_point(has_begun).saturating_sub(1));
    *hint
}

/// Where each agent was at each time, in the file's own axes, with lengths in metres and times in seconds.
///
/// If the header declares axes that are left-handed or have neither Y nor Z up, they are converted to east,
/// north and up.
///
/// Agents are numbered in the order of their ids, with `a2` before `a10`.
#[doc(alias = "Trajectories")]
pub struct Log {
    pub(super) blocks: Vec<Block>,
    pub(super) agents: Vec<Agent>,
    /// By agent, and then by time.
    pub(super) order: Vec<RowId>,
    pub(super) up: Up,
    pub(super) has_quaternions: bool,
    pub(super) has_unitless_angles: bool,
    pub(super) span: [f64; 2],
    pub(super) epoch: Option<f64>,
    /// The least and the greatest coordinates of the rows that have no parent.
    pub(super) extent: [DVec3; 2],
    pub(super) ignored_columns: Vec<String>,
    pub(super) warnings: Vec<String>,
    pub(super) skipped_row_count: usize,
}

impl Log {
    /// The id of each agent.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &str> {
        self.agents.iter().map(|agent| &*agent.id)
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.order.len()
    }

    /// The times of the first and the last row.
    pub fn span(&self) -> RangeInclusive<f64> {
        self.span[0]..=self.span[1]
    }

    /// If the file holds dates or Unix times, the Unix time of its first row, from which all others are counted.
    pub fn epoch(&self) -> Option<f64> {
        self.epoch
    }

    /// The titles of the columns that mean nothing here.
    pub fn ignored_columns(&self) -> &[String] {
        &self.ignored_columns
    }

    /// Whether the title of a roll, pitch or yaw column names no unit, so that [`Reader::angles`](super::Reader::angles) applies.
    pub fn has_unitless_angles(&self) -> bool {
        self.has_unitless_angles
    }

    /// One message for each kind of row that was skipped or may be damaged, with its count and first line numbers.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The number of data rows in the file that are not in the log. [`Self::warnings`] gives the causes.
    pub fn skipped_row_count(&self) -> usize {
        self.skipped_row_count
    }

    /// Whether there is such an agent, and `time` lies from its first row to its last.
    pub fn exists(&self, agent: usize, time: f64) -> bool {
        agent < self.agents.len() && self.life(agent).contains(&time)
    }

    /// The agent's pose in the world, if it exists then.
    pub fn world(&self, agent: usize, time: f64) -> Option<DAffine3> {
        self.exists(agent, time).then(|| self.world_pose(Some(agent), time).into())
    }

    /// The agent that its pose is relative to, if it exists then and has one.
    pub fn parent(&self, agent: usize, time: f64) -> Option<usize> {
        self.exists(agent, time).then(|| self.parent_at(self.rows(agent)[self.key_at(agent, time)]))?
    }

    #[inline]
    pub(super) fn rows(&self, agent: usize) -> &[RowId] {
        &self.order[self.agents[agent].rows.clone()]
    }

    pub(super) fn life(&self, agent: usize) -> RangeInclusive<f64> {
        let rows = self.rows(agent);
        self.time(rows[0])..=self.time(rows[rows.len() - 1])
    }

    /// The index among the agent's rows of the last that is not later, or else 0.
    pub(super) fn key_at(&self, agent: usize, time: f64) -> usize {
        seek(self.rows(agent), &mut 0, |&row| self.time(row) <= time)
    }

    #[inline]
    pub(super) fn cell<T: Copy>(&self, row: RowId, column: impl Fn(&Block) -> &Vec<T>) -> Option<T> {
        let (block, row) = row.split();
        column(&self.blocks[block]).get(row).copied()
    }

    pub(super) fn line(&self, row: RowId) -> u32 {
        self.cell(row, |block| &block.lines).unwrap_or_default()
    }

    #[inline]
    pub(super) fn time(&self, row: RowId) -> f64 {
        self.cell(row, |block| &block.times).unwrap_or_default()
    }

    #[inline]
    pub(super) fn position(&self, row: RowId) -> DVec3 {
        self.cell(row, |block| &block.positions).unwrap_or_default()
    }

    #[inline]
    pub(super) fn parent_at(&self, row: RowId) -> Option<usize> {
        self.cell(row, |block| &block.parents).filter(|&parent| parent != NO_PARENT).map(|parent| parent as usize)
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log")
            .field("agents", &self.agents.len())
            .field("rows", &self.row_count())
            .finish_non_exhaustive()
    }
}
