//! The sum on an OpenCL device: the host side of `kernels/wave_*.cl`.

use std::sync::Arc;

use num_complex::Complex32;

use super::expansion::Accuracy;
use super::schedule::Schedule;
use super::{BATCH_WAVES, Band, Route, Wave};
use crate::Result;
use crate::backend::Buffer;
use crate::backend::phase::to_pair;
use crate::engine::{self, Engine, Event, Kernel, Tuning, WorkSize};

/// Tasks in a launch for each compute unit: enough that the last few leave little of it idle.
const TASKS_PER_UNIT: usize = 32;
/// Tasks for each compute unit that are just enough to keep it busy.
const FEWEST_PER_UNIT: usize = 3;
/// With this many waves in a task, a launch takes 6 to 18 ms on an H100. A smaller GPU gets fewer
/// tasks, so it stays far from a display's watchdog.
const LONGEST_TASK: usize = 2048;
/// How many times dearer a wave is pixel by pixel.
const DIRECT_COST: usize = 8;

#[derive(Debug)]
pub(super) struct Summer {
    accuracy: Accuracy,
    tuning: Tuning,
    batch_pairs: usize,
    schedule: Schedule,
    separable: Kernel<'static>,
    direct: Kernel<'static>,
    fold: Kernel<'static>,
    slots: engine::Buffer<f32>,
    packed: Vec<[u32; 4]>,
    /// One is filled while the device works on the other.
    inputs: [Input; 2],
}

#[derive(Debug)]
struct Input {
    waves: engine::Buffer<[u32; 4]>,
    table: engine::Buffer<[u32; 4]>,
    /// The last launch that reads the two.
    in_use: Option<Event>,
}

impl Summer {
    pub(super) fn new(engine: &Arc<Engine>, size: [usize; 2], accuracy: Accuracy) -> Result<Self> {
        let (device, tuning) = (engine.device(), Tuning::of(engine.device()));
        let tile = tuning.wave_tile;
        let tile_counts = [0, 1].map(|i| size[i].div_ceil(tile[i]));
        let (tiles, tile_pixels) = (tile_counts[0] * tile_counts[1], tile[0] * tile[1]);
        let affordable = device.max_allocation() as usize / 4 / size_of::<[f32; 3]>() / tile_pixels;
        let slots =
            (device.compute_units() * TASKS_PER_UNIT).min(64 * tiles).min(affordable).max(2);
        let longest_task = LONGEST_TASK.min(accuracy.longest_sum());
        let fewest = device.compute_units() * FEWEST_PER_UNIT;
        let schedule = Schedule::new(tile_counts, fewest..=slots, longest_task);
        let input = || -> Result<_> {
            let waves = engine::Buffer::zeros(engine, 3 * BATCH_WAVES)?;
            Ok(Input { waves, table: engine::Buffer::zeros(engine, 2 * slots)?, in_use: None })
        };
        let inputs = [input()?, input()?];
        Ok(Self {
            accuracy,
            tuning,
            batch_pairs: schedule.full_tasks(tiles) * longest_task,
            schedule,
            separable: engine.kernel("sum_separable_waves")?,
            direct: engine.kernel("sum_direct_waves")?,
            fold: engine.kernel("fold_tiles")?,
            slots: engine::Buffer::zeros(engine, slots * 3 * tile_pixels)?,
            packed: Vec::with_capacity(3 * BATCH_WAVES),
            inputs,
        })
    }

    pub(super) fn tile(&self) -> [u32; 2] {
        self.tuning.wave_tile.map(|side| side as u32)
    }
}

impl super::Summer for Summer {
    fn batch_pairs(&self, route: Route) -> usize {
        self.batch_pairs / if route == Route::Direct { DIRECT_COST } else { 1 }
    }

    fn add(
        &mut self,
        waves: &[Wave],
        route: Route,
        band: &Band,
        field: &mut Buffer<Complex32>,
        carry: &mut Buffer<Complex32>,
    ) -> Result<()> {
        self.packed.clear();
        self.packed.extend(waves.iter().flat_map(pack));
        let (group, tile_pixels) = (self.tuning.group, self.tuning.wave_tile.iter().product());
        let pitch: [f32; 4] = bytemuck::cast(band.pitch.map(to_pair));
        let shape = self.accuracy.shape as u32;
        let limits = [0, 1].map(|rank| self.accuracy.rank_limits[rank] as f32);

        self.schedule.for_each_launch(waves, band, |table, tasks| {
            self.inputs.swap(0, 1);
            let input = &mut self.inputs[0];
            input.in_use.take().map_or(Ok(()), |launch| launch.wait())?;
            input.waves.write_aside(0, &self.packed)?;
            input.table.write_aside(0, table)?;

            let (count, slots) = (waves.len() as u32, &self.slots);
            let sum = match route {
                Route::Separable => self.separable.set_all((
                    &input.waves,
                    count,
                    &input.table,
                    pitch,
                    shape,
                    limits,
                    slots,
                ))?,
                Route::Direct => {
                    self.direct.set_all((&input.waves, count, &input.table, pitch, slots))?
                }
            };
            let items = if route == Route::Direct { group } else { self.tuning.wave_group() };
            sum.bind(WorkSize::new([tasks * items]).local([items]))?;
            self.fold.set_all((
                slots,
                &input.table,
                tasks as u32,
                field.device(),
                band.plane as u64,
                band.pixels.end[0],
                [band.pixels.first[1], band.pixels.end[1]],
                carry.device(),
            ))?;
            self.fold.bind(WorkSize::new([tile_pixels, table.len() - tasks]).local([group, 1]))?;
            // SAFETY: the schedule has at most one task a slot, its tiles lie in the band, and the
            // kernels read no wave past `count` and write no pixel outside the band.
            unsafe {
                sum.submit()?;
                input.in_use = Some(self.fold.enqueue()?);
            }
            Ok(())
        })
    }
}

/// A wave as the kernels read it.
pub(super) fn pack(wave: &Wave) -> [[u32; 4]; 3] {
    let [x, y, depth] = [wave.position[0], wave.position[1], wave.depth]
        .map(|length| to_pair(length).map(f32::to_bits));
    let rest = [wave.amplitude.to_bits(), wave.phase];
    bytemuck::cast([wave.reach.first, wave.reach.end, x, y, depth, rest])
}
