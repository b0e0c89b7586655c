//! Triangles on an OpenCL device: the host side of `kernels/raster_triangles.cl`.

use std::sync::Arc;

use super::scene::{Samples, Setting, Triangles};
use super::tasks::Tasks;
use crate::backend::room::{copy, launch, make_room};
use crate::backend::rounded::packed;
use crate::backend::sort::Sorter;
use crate::backend::spread::Masks;
use crate::engine::{Buffer, Engine, Kernel, Tuning};
use crate::{Error, Result};

/// The rows in a task.
const ROWS: f32 = 3.0;
/// For each compute unit, the tasks in a launch: it then stays far from a display's watchdog.
const TASKS_PER_UNIT: usize = 1 << 12;

#[derive(Debug)]
pub(super) struct Sampler {
    draw: Kernel<'static>,
    sample: Kernel<'static>,
    sorter: Sorter,
    tasks: Tasks,
    shares: Buffer<[u32; 2]>,
    points: Buffer<[f32; 4]>,
    views: Buffer<[f32; 2]>,
    /// For each pixel, its depth and its owner.
    front: Buffer<u32>,
    sides: Buffer<u32>,
    /// The samples of each task, and those before each group of tasks.
    counts: Buffer<u32>,
    offsets: Buffer<u32>,
}

impl Sampler {
    pub(super) fn new(engine: &Arc<Engine>) -> Result<Self> {
        Ok(Self {
            draw: engine.kernel("draw_triangles")?,
            sample: engine.kernel("sample_triangles")?,
            sorter: Sorter::new(engine)?,
            tasks: Tasks::default(),
            shares: Buffer::zeros(engine, 1)?,
            points: Buffer::zeros(engine, 1)?,
            views: Buffer::zeros(engine, Masks::MOST * Masks::MOST)?,
            front: Buffer::zeros(engine, 1)?,
            sides: Buffer::zeros(engine, 1)?,
            counts: Buffer::zeros(engine, 1)?,
            offsets: Buffer::zeros(engine, 1)?,
        })
    }
}

impl super::scene::Sampler for Sampler {
    fn sample(&mut self, triangles: Triangles, setting: &Setting, out: &mut Samples) -> Result<()> {
        let Self { draw, sample, sorter, tasks, shares, points, views, front, sides, .. } = self;
        let (device, paints) = (points.engine().clone(), triangles.paints);
        let (group, units) = (Tuning::of(device.device()).group, device.device().compute_units());
        let times = tasks.share(triangles, setting, ROWS);
        let (count, cells) = (tasks.len(), setting.sides());
        assert!(triangles.corners.len() <= paints.corners.len());
        views.write_aside(0, setting.views)?;
        copy(points, triangles.points)?;
        copy(shares, &tasks.shares)?;
        let each = [2 * setting.size[0] * setting.size[1], cells.size[0] * cells.size[1]];
        for (buffer, len) in [(&mut *front, each[0]), (&mut *sides, each[1] * setting.views.len())]
        {
            make_room(buffer, len)?;
            buffer.zero_part(0, len)?;
        }
        make_room(&mut self.counts, count)?;
        make_room(&mut self.offsets, count.div_ceil(group) + 1)?;

        let [x, y, z] = setting.sampled.clone().map(|range| [range.start, range.end]);
        let grid = [setting.views.len(), setting.columns];
        let flags = [paints.has_colors, paints.is_smooth].map(usize::from);
        let lattice =
            [setting.size, cells.size, x, y, z, grid, flags, [setting.is_squared.into(), 0]];
        let lattice: [u32; 16] = bytemuck::cast(lattice.map(|two| two.map(|value| value as u32)));
        let ([a, b, c], middle) = (setting.stretch, setting.middle);
        let scales = [a, b, c, middle, cells.scale, cells.slack, setting.area, 0.0];
        let (points, corners, shares) = (&*points, paints.corners.device(), &*shares);
        let (views, front, sides) = (&*views, &*front, &*sides);
        let most = (units * TASKS_PER_UNIT / times).max(1).next_multiple_of(group);
        let parts = |pass: usize| {
            (0..count).step_by(most).map(move |first| {
                let range = [first, count.min(first + most), triangles.corners.len(), pass];
                (range[1] - first, range.map(|it| it as u32))
            })
        };
        for (items, range) in parts(0).chain(parts(1)) {
            let arguments = (points, corners, shares, range, lattice, scales, views, front, sides);
            // SAFETY: each task has a triangle, whose vertices are there, and keeps to the buffers.
            unsafe { launch(draw, items, arguments)? };
        }
        let mut run = |pass: usize, out: &Samples| {
            parts(pass).try_for_each(|(items, range)| {
                let arguments = (
                    points,
                    corners,
                    shares,
                    range,
                    lattice,
                    scales,
                    views,
                    front,
                    sides,
                    &self.counts,
                    &self.offsets,
                    paints.vertices.device(),
                    paints.normals.device(),
                    paints.materials.device(),
                    paints.levels.device(),
                    paints.texels.device(),
                    packed(setting.turn, setting.light),
                    out.values.device(),
                    out.masks.device(),
                );
                // SAFETY: likewise. The paints have what their flags and materials name, and a task
                // writes no more samples than it has counted, for which there is room by then.
                unsafe { launch(sample, items, arguments) }
            })
        };
        run(0, out)?;
        let found = sorter.add_up(&self.offsets, count.div_ceil(group))?;
        out.count = found.ok_or_else(|| Error::invalid("mesh", "it has over 4e9 samples"))?;
        out.values.make_room(out.count)?;
        out.masks.make_room(out.count)?;
        run(1, out)
    }
}
