//! How a job is cut into tiles, and shared among the tasks of a cluster.

use std::ops::Range;

use super::merged::Merged;
use crate::job::journal::Journal;
use crate::job::settings::{Bytes, MAX_TASKS, Rank, Tile, Value, settings};
use crate::values::{Window, require};
use crate::{Error, Grid, Result};

settings! {
    /// A hologram in parts.
    pub(crate) struct Tiling under "Plates and clusters" {
        /// Compute only this window of the panel, as in 4096,0,512,512
        tile: Option<Tile>,
        /// The most memory to take, as in 1GiB. A hologram that needs more is made in tiles. Half of what is
        /// free if not given
        memory: Option<Bytes>,
        /// Make only one task's share of the tiles or frames: `auto` under sbatch --array, srun or mpirun, or
        /// its number from 0 and their count, as in 3/16
        share: Option<Rank>,
        /// Check the parts that the tasks of --share have made, and join them into the outputs
        join: bool,
    }
}

/// What this process does of its job.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Alone,
    /// Every `count`th unit of the work, from the one with its `index` on.
    Task {
        index: usize,
        count: usize,
    },
    Join,
}

impl Role {
    /// Its own among so many units: every so manyth of a range.
    pub(crate) fn share(self, units: usize) -> (Range<usize>, usize) {
        match self {
            Self::Task { index, count } => (index..units, count),
            Self::Alone | Self::Join => (0..units, 1),
        }
    }
}

/// The default is a whole panel, made alone.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sharing {
    pub(crate) tile: Option<Window>,
    pub(crate) memory: Option<u64>,
    /// The memory that a batch system has granted this task.
    pub(crate) granted: Option<u64>,
    pub(crate) role: Role,
}

impl Sharing {
    /// For a command that has [`Tiling`], and this panel.
    pub(crate) fn resolve(merged: &Merged, grid: Grid, journal: &mut Journal) -> Result<Self> {
        let Tiling { tile, memory, share, join } = merged.read()?;
        require(share.is_none() || !join, "join", || {
            "it is the step after the tasks; leave out --share".into()
        })?;
        tile.map_or(Ok(()), |Tile(window)| window.check("tile", grid.size()))?;
        journal.record("tile", tile.record());
        let number = |name: &str| std::env::var(name).ok()?.trim().parse().ok();
        let rank = share.map(|Rank(given)| given.map_or_else(|| rank(number), Ok)).transpose()?;
        let role = match rank {
            Some([index, count]) => Role::Task { index, count },
            None if join => Role::Join,
            None => Role::Alone,
        };
        let (tile, memory) = (tile.map(|Tile(it)| it), memory.map(|Bytes(bytes)| bytes));
        Ok(Self { tile, memory, granted: granted(number), role })
    }
}

/// This task's number and their count. The tasks of an array may each start several more.
fn rank(number: impl Fn(&str) -> Option<usize>) -> Result<[usize; 2]> {
    let refuse = |why: &str| Error::invalid("share", format!("{why}; give I/N, as in 3/16"));
    // Outside a step, Slurm's own rank is 0 of all the tasks that the job may start.
    let launchers = [
        ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
        ["PMI_RANK", "PMI_SIZE"],
        ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS"],
    ];
    let launched =
        launchers.iter().find_map(|[index, count]| Some([number(index)?, number(count)?]));
    let array = |name: &str| number(&format!("SLURM_ARRAY_TASK_{name}"));
    let member = match ["ID", "MIN", "MAX", "COUNT"].map(array) {
        [Some(id), Some(least), Some(most), Some(count)] => {
            let step = array("STEP").unwrap_or(1).max(1);
            if most.saturating_sub(least) / step + 1 != count || id < least {
                return Err(refuse("the array's numbers are not evenly spaced"));
            }
            Some([(id - least) / step, count])
        }
        [Some(_), ..] => return Err(refuse("the array's range is not in the environment")),
        _ => None,
    };
    if member.is_none() && launched.is_none() {
        return Err(refuse("this is no task of sbatch --array, srun or mpirun"));
    }
    let [[outer, groups], [inner, each]] = [member, launched].map(|it| it.unwrap_or([0, 1]));
    if outer >= groups || inner >= each || groups.saturating_mul(each) > MAX_TASKS {
        return Err(refuse("the environment's task number is not below its count"));
    }
    Ok([outer * each + inner, groups * each])
}

/// Slurm's, which it states in MiB.
fn granted(number: impl Fn(&str) -> Option<usize>) -> Option<u64> {
    let by_core = || {
        Some(
            number("SLURM_MEM_PER_CPU")?.saturating_mul(number("SLURM_CPUS_PER_TASK").unwrap_or(1)),
        )
    };
    let by_node =
        || number("SLURM_MEM_PER_NODE")?.checked_div(number("SLURM_NTASKS_PER_NODE").unwrap_or(1));
    by_core().or_else(by_node).filter(|&it| it > 0).map(|it| (it as u64).saturating_mul(1 << 20))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rank_in(environment: &str) -> Result<[usize; 2]> {
        let pairs = environment.split(' ').filter_map(|pair| pair.split_once('='));
        rank(|name| {
            pairs.clone().find(|it| it.0 == name.replace("SLURM_ARRAY_TASK", "A"))?.1.parse().ok()
        })
    }

    #[test]
    fn a_task_finds_its_place_under_every_launcher() {
        let array = "A_ID=7 A_MIN=1 A_MAX=10 A_STEP=3 A_COUNT=4 SLURM_PROCID=0 SLURM_NTASKS=8";
        assert_eq!(rank_in(array).unwrap(), [2, 4]);
        assert_eq!(rank_in("SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8").unwrap(), [5, 8]);
        assert_eq!(rank_in("PMI_RANK=1 PMI_SIZE=3").unwrap(), [1, 3]);
        // mpirun starts its daemons as a step of one task a node.
        let within =
            "OMPI_COMM_WORLD_RANK=6 OMPI_COMM_WORLD_SIZE=8 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2";
        assert_eq!(rank_in(within).unwrap(), [6, 8]);
        assert_eq!(rank_in(&format!("{array} SLURM_STEP_NUM_TASKS=2")).unwrap(), [4, 8]);
        for unclear in
            ["", "SLURM_PROCID=0", "A_ID=7 A_MIN=3 A_MAX=7 A_COUNT=2", "PMI_RANK=3 PMI_SIZE=3"]
        {
            assert!(rank_in(unclear).is_err(), "{unclear}");
        }
    }
}
