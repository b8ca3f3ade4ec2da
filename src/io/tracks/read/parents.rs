//! At no time may parents form a cycle, or a chain that is too long.

use rayon::prelude::*;
use smallvec::SmallVec;

use super::error::Result;
use super::header::Header;
use super::log::Log;
use super::titles::Field;
use crate::io::tracks::MAX_DEPTH;

pub(super) fn check(log: &Log, header: &Header) -> Result<()> {
    if header.column(Field::Parent).is_none() {
        return Ok(());
    }
    let changes = (0..log.agents.len()).into_par_iter().flat_map_iter(|agent| {
        let rows = log.rows(agent);
        let later = rows.array_windows().filter(|&&[a, b]| log.parent_at(a) != log.parent_at(b));
        std::iter::once((f64::NEG_INFINITY, agent as u32, rows[0]))
            .chain(later.map(move |&[_, row]| (log.time(row), agent as u32, row)))
    });
    let mut changes: Vec<_> = changes.collect();
    changes.par_sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut forest = Forest(vec![Place::default(); log.agents.len()]);
    for moment in changes.chunk_by(|a, b| a.0 == b.0) {
        // All let go first, so that two may change places.
        moment.iter().for_each(|&(_, agent, _)| forest.set_parent(agent as usize, None));
        for &(_, agent, row) in moment.chunk_by(|a, b| a.1 == b.1).filter_map(<[_]>::last) {
            let (agent, Some(parent)) = (agent as usize, log.parent_at(row)) else { continue };
            let (top, depth) = forest.top(parent);
            let (id, other) = (&log.agents[agent].id, &log.agents[parent].id);
            let refuse = |cause: String| Err(header.problem(log.line(row), Field::Parent, cause));
            if top == agent {
                return refuse(format!("the parents of {id:?} form a cycle through {other:?}"));
            }
            if depth + 1 + forest.0[agent].height() as usize > MAX_DEPTH {
                return refuse(format!("with {id:?} under {other:?}, a chain passes the limit of {MAX_DEPTH} parents"));
            }
            forest.set_parent(agent, Some(parent));
        }
    }
    Ok(())
}

#[derive(Clone, Default)]
struct Place {
    parent: Option<usize>,
    /// Each length of the longest chain down through a child, with the number of such children.
    chains: SmallVec<(u32, u32), 2>,
}

impl Place {
    fn height(&self) -> u32 {
        self.chains.iter().map(|&(length, _)| length).max().unwrap_or(0)
    }

    /// One chain changes its length. At 0 there is none.
    fn replace(&mut self, old: u32, new: u32) {
        self.chains.retain_mut(|(length, count)| {
            *count -= u32::from(*length == old);
            *count > 0
        });
        match self.chains.iter_mut().find(|(length, _)| *length == new) {
            Some((_, count)) => *count += 1,
            None if new > 0 => self.chains.push((new, 1)),
            None => {}
        }
    }
}

/// It knows how deep each subtree is, since an agent that moves takes its children along.
struct Forest(Vec<Place>);

impl Forest {
    /// The agent at the top of this one's chain, and the steps up to it.
    fn top(&self, agent: usize) -> (usize, usize) {
        std::iter::successors(Some(agent), |&it| self.0[it].parent).zip(0..).last().unwrap_or((agent, 0))
    }

    fn set_parent(&mut self, agent: usize, parent: Option<usize>) {
        let (length, former) = (self.0[agent].height() + 1, std::mem::replace(&mut self.0[agent].parent, parent));
        self.pass_up(former, length, 0);
        self.pass_up(parent, 0, length);
    }

    fn pass_up(&mut self, mut above: Option<usize>, mut old: u32, mut new: u32) {
        while let Some(entry) = above.filter(|_| old != new).map(|agent| &mut self.0[agent]) {
            let before = entry.height();
            entry.replace(old, new);
            (above, old, new) = (entry.parent, before + 1, entry.height() + 1);
        }
    }
}
