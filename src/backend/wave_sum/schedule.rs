//! Sharing a batch out among a GPU's work-groups.
//!
//! Tiles under a near scene get very different numbers of waves, and a small grid has too few tiles
//! to fill a GPU. So each tile's waves are split into tasks of about equal size.

use std::ops::RangeInclusive;

use super::{Band, Wave};

/// Fewer waves than this do not pay for a task's set-up and its slot.
const SHORTEST_TASK: usize = 16;
/// A task with fewer waves than this is split only to give an idle part of the GPU some work.
const SHORT_TASK: usize = 512;

#[derive(Debug)]
pub(super) struct Schedule {
    /// The fewest tasks that keep the GPU busy.
    fewest: usize,
    /// The most tasks in a launch.
    slots: usize,
    longest_task: usize,
    /// The waves on each tile, with a spare row and column.
    loads: Vec<i32>,
    /// One launch: `[column, row, first wave, step]` for each task, then
    /// `[column, row, first slot, slots]` for each tile.
    table: Vec<[u32; 4]>,
    runs: Vec<[u32; 4]>,
}

impl Schedule {
    pub(super) fn new(
        tile_counts: [usize; 2],
        tasks: RangeInclusive<usize>,
        longest_task: usize,
    ) -> Self {
        let (fewest, slots) = tasks.into_inner();
        let loads = Vec::with_capacity((tile_counts[0] + 1) * (tile_counts[1] + 1));
        let (table, runs) = (Vec::with_capacity(2 * slots), Vec::with_capacity(slots));
        Self { fewest, slots, longest_task, loads, table, runs }
    }

    /// The tasks that a batch can count on, since each tile's number is rounded up.
    pub(super) fn full_tasks(&self, tiles: usize) -> usize {
        self.slots - tiles.min(self.slots / 2)
    }

    /// Calls `launch` with a table and its number of tasks, as often as the batch needs.
    pub(super) fn for_each_launch<E>(
        &mut self,
        waves: &[Wave],
        band: &Band,
        mut launch: impl FnMut(&[[u32; 4]], usize) -> Result<(), E>,
    ) -> Result<(), E> {
        self.count_loads(waves, band);
        let pairs: usize = self.loads.iter().map(|&load| load as usize).sum();
        let busy = self.loads.iter().filter(|&&load| load > 0).count();
        let shortest = pairs.div_ceil(self.fewest.max(1)).clamp(SHORTEST_TASK, SHORT_TASK);
        let task = pairs.div_ceil(self.full_tasks(busy)).max(shortest).min(self.longest_task);

        let [across, down] = band.tile_counts();
        let mut tiles = (0..across * down)
            .map(|tile| (band.tile(tile).first, self.loads[tile + tile / across] as usize))
            .filter(|&(_, load)| load > 0)
            .map(|(corner, load)| (corner, load.div_ceil(task).min(self.slots) as u32))
            .peekable();
        while tiles.peek().is_some() {
            self.table.clear();
            while let Some(([col, row], count)) =
                tiles.next_if(|&(_, count)| self.table.len() + count as usize <= self.slots)
            {
                self.runs.push([col, row, self.table.len() as u32, count]);
                self.table.extend((0..count).map(|first| [col, row, first, count]));
            }
            let tasks = self.table.len();
            self.table.append(&mut self.runs);
            launch(&self.table, tasks)?;
        }
        Ok(())
    }

    /// Marks the corners of each wave's rectangle of tiles, then sums along both axes.
    fn count_loads(&mut self, waves: &[Wave], band: &Band) {
        let [stride, rows] = band.tile_counts().map(|count| count + 1);
        self.loads.clear();
        self.loads.resize(stride * rows, 0);
        for wave in waves {
            let [cols, rows] = [0, 1].map(|axis| band.tiles_under(wave.reach, axis));
            for (row, sign) in [(rows.start, 1), (rows.end, -1)] {
                self.loads[row * stride + cols.start] += sign;
                self.loads[row * stride + cols.end] -= sign;
            }
        }
        // Each row's marks add up to nothing, so the first pass can run on from row to row.
        for step in [1, stride] {
            for i in step..self.loads.len() {
                self.loads[i] += self.loads[i - step];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Block;
    use super::*;

    #[test]
    fn every_wave_meets_each_of_its_tiles_once() {
        let mut rng = fastrand::Rng::with_seed(1);
        let pixels = Block { first: [0, 40], end: [1000, 700] };
        let band = Band { pixels, tile: [128, 64], plane: 0, pitch: [1.0; 2] };
        for slots in [8, 64, 2000] {
            let waves: Vec<_> = (0..500)
                .map(|_| {
                    let first = [0, 1].map(|i| rng.u32(pixels.first[i]..pixels.end[i]));
                    let end = [0, 1].map(|i| rng.u32(first[i] + 1..=pixels.end[i]));
                    let reach = Block { first, end };
                    Wave { position: [0.0; 2], depth: 1.0, amplitude: 1.0, phase: 0, reach }
                })
                .collect();
            let mut covered = vec![0; waves.len()];
            let area = |block: Block| block.span(0).len() * block.span(1).len();
            let mut schedule = Schedule::new(band.tile_counts(), slots..=slots, 100);
            let launch = |table: &[[u32; 4]], tasks: usize| {
                assert!(tasks <= slots);
                assert_eq!(table[tasks..].iter().map(|run| run[3] as usize).sum::<usize>(), tasks);
                for &[col, row, first, step] in &table[..tasks] {
                    let tile = Block { first: [col, row], end: [col + 128, row + 64] };
                    for i in (first as usize..waves.len()).step_by(step as usize) {
                        covered[i] += waves[i].reach.overlap(tile).map_or(0, area);
                    }
                }
                Ok::<(), ()>(())
            };
            schedule.for_each_launch(&waves, &band, launch).unwrap();
            assert!(waves.iter().zip(covered).all(|(wave, pixels)| pixels == area(wave.reach)));
        }
    }
}
