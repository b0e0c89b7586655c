//! Subgrids on an OpenCL device: the host side of `kernels/subgrids.cl`.

use std::sync::Arc;

use num_complex::Complex32;

use super::bins::{Bins, VIEWS};
use super::geometry::{Geometry, Run, SIDE, Subband};
use crate::Result;
use crate::backend;
use crate::backend::phase::to_pair;
use crate::backend::room::{launch, make_room};
use crate::engine::{Buffer, Engine, Kernel, Tuning, WorkSize};

#[derive(Debug)]
pub(super) struct Summer {
    sum: Kernel<'static>,
    lay: Kernel<'static>,
    fold: Kernel<'static>,
    /// Those of the run in hand.
    bands: Buffer<[f32; 16]>,
    subgrids: Buffer<Complex32>,
    /// Each one's points. One that has none is not written.
    filled: Buffer<u32>,
    no_masks: Buffer<u32>,
}

impl Summer {
    pub(super) fn new(engine: &Arc<Engine>) -> Result<Self> {
        Ok(Self {
            sum: engine.kernel("sum_subgrids")?,
            lay: engine.kernel("lay_subgrids")?,
            fold: engine.kernel("fold_subbands")?,
            bands: Buffer::zeros(engine, 1)?,
            subgrids: Buffer::zeros(engine, 1)?,
            filled: Buffer::zeros(engine, 1)?,
            no_masks: Buffer::zeros(engine, 1)?,
        })
    }
}

impl super::geometry::Summer for Summer {
    fn spread(
        &mut self,
        run @ Run { geometry, corner, bands, .. }: Run,
        bins: &Bins,
        shares: &backend::Buffer<f32>,
        strip: &mut backend::Buffer<Complex32>,
    ) -> Result<()> {
        let Geometry { blocks, stride, first, size, .. } = *geometry;
        let (each, samples) = (blocks[0] * blocks[1], run.width() * size[1]);
        let needed = geometry.counts().iter().sum::<usize>() * VIEWS * SIDE;
        assert!(samples <= strip.len() && (bins.masks.is_none() || needed <= shares.len()));
        make_room(&mut self.bands, bands.len())?;
        make_room(&mut self.filled, bands.len() * each)?;
        make_room(&mut self.subgrids, bands.len() * each * SIDE * SIDE)?;
        self.bands.write_in_turn(0, &Vec::from_iter(bands.iter().map(Subband::packed)))?;

        let whole = |two: [usize; 2]| two.map(|value| value as i32);
        let ([across, down, slabs], [columns, row]) = (bins.counts, run.shares());
        let layout: [i32; 16] = bytemuck::cast([
            whole(blocks),
            whole(stride),
            first.map(|value| value as i32),
            whole(corner),
            whole([across, down]),
            whole([slabs, columns]),
            whole([row, bins.masks.is_some().into()]),
            [0; 2],
        ]);
        let [x, y] = geometry.scale().map(to_pair);
        let [a, b, c] = bytemuck::cast([bins.start, bins.step].map(|it| it.map(|it| it as f32)));
        let (depth, beta) = (to_pair(geometry.depth), [geometry.beta as f32, 0.0]);
        let lengths: [f32; 16] =
            bytemuck::cast([x, y, a, b, c, depth, geometry.coarse_sines(), beta]);
        let group = Tuning::of(self.bands.engine().device()).group;
        self.sum.bind(WorkSize::new([each * group, bands.len()]).local([group, 1]))?;
        self.sum.set_all((
            bins.points.device(),
            bins.masks.as_ref().map_or(&self.no_masks, backend::Buffer::device),
            bins.firsts.device(),
            &self.bands,
            shares.device(),
            layout,
            lengths,
            &self.subgrids,
            &self.filled,
        ))?;
        // SAFETY: the kernel keeps to the bins, whose table keeps to the points and their masks. There are
        // shares for every sub-band, and room for every subgrid.
        unsafe { self.sum.submit()? };

        let shift = [0, 1].map(|i| (-first[i]).rem_euclid(size[i] as isize) as usize);
        let layout: [u32; 8] = bytemuck::cast([blocks, stride, shift, size].map(whole));
        let arguments = (&self.subgrids, &self.filled, layout, bands.len() as u32, strip.device());
        // SAFETY: it reads those subgrids, and the strip has been seen to hold the planes.
        unsafe { launch(&mut self.lay, samples, arguments) }
    }

    fn fold(
        &mut self,
        run @ Run { geometry, bands, .. }: Run,
        strip: &backend::Buffer<Complex32>,
        weights: &backend::Buffer<f32>,
        spectrum: &mut backend::Buffer<Complex32>,
    ) -> Result<()> {
        let Geometry { period, size, step, depth, .. } = *geometry;
        assert!(bands.len() <= self.bands.len() && run.width() * size[1] <= strip.len());
        assert!(period[0] + period[1] <= weights.len() && period[0] * period[1] <= spectrum.len());
        let layout = [period, size, step, [bands.len(), 0]].map(|two| two.map(|it| it as i32));
        let [x, y] = geometry.fine_sines();
        let arguments = (
            strip.device(),
            &self.bands,
            weights.device(),
            bytemuck::cast::<_, [i32; 8]>(layout),
            run.lowest().map(|bin| bin as i32),
            [x, y, depth as f32, 0.0],
            spectrum.device(),
        );
        let bins = ((bands.len() - 1) * step[0] + size[0]) * size[1];
        // SAFETY: it keeps to the period and to the run's planes, which the buffers have been seen to hold.
        unsafe { launch(&mut self.fold, bins, arguments) }
    }
}
