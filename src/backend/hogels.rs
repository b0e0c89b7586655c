//! Turning rays into a wavefront.
//!
//! A hogel is a block with as many pixels as there are views, and holds one plane wave for each.
//! The waves are separable, so they are summed down and then across. These are small dense
//! products and not FFTs, since a direction is another frequency at each wavelength.

use num_complex::Complex32;
use rayon::prelude::*;

use super::maps::map_kernel;
use super::phase::{half_turns, polar};
use super::{Backend, Buffer};
use crate::Result;
use crate::engine::Kernel;

/// The rays that a thread makes at a time.
const BLOCK: usize = 64;

/// Where the hogels are. Pairs are `[across, down]`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Layout {
    /// The pixels of a whole plane.
    pub plane: [usize; 2],
    /// The first hogel's first pixel.
    pub first: [usize; 2],
    pub views: [usize; 2],
    pub hogels: [usize; 2],
}

impl Layout {
    /// The pixels that the hogels cover.
    pub(crate) fn size(&self) -> [usize; 2] {
        [0, 1].map(|i| self.views[i] * self.hogels[i])
    }

    /// The rays in one channel, which are as many as the pixels covered.
    pub(crate) fn rays(&self) -> usize {
        self.size().iter().product()
    }
}

/// What stays the same from one light field to the next.
pub(crate) struct Waves {
    /// A ray's amplitude for each level.
    pub amplitudes: [f32; 256],
    /// Fixed-point, indexed `[channel][view][hogel]`.
    pub phases: Vec<u32>,
    /// Each wave's factor, indexed `[channel][view col][col]`.
    pub across: Vec<Complex32>,
    /// Indexed `[channel][row][view row]`.
    pub down: Vec<Complex32>,
}

/// 8-bit levels indexed `[view][color][hogel]`, and the colour to take.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rays<'a> {
    pub levels: &'a Buffer<u8>,
    pub colors: usize,
    pub color: usize,
}

#[derive(Debug)]
pub(crate) struct Hogels {
    layout: Layout,
    amplitudes: Buffer<f32>,
    phases: Buffer<u32>,
    across: Buffer<Complex32>,
    down: Buffer<Complex32>,
    /// The sums over the view rows, indexed `[row][view col][hogel col]`.
    partial: Buffer<Complex32>,
    kernels: Option<(Kernel<'static>, Kernel<'static>)>,
}

impl Hogels {
    pub(crate) fn new(backend: &Backend, layout: Layout, waves: Waves) -> Result<Self> {
        let (size, channels) = (layout.size(), waves.phases.len() / layout.rays());
        assert!((0..2).all(|i| layout.first[i] + size[i] <= layout.plane[i]));
        assert_eq!(waves.across.len(), channels * size[0] * layout.views[0]);
        assert_eq!(waves.down.len(), channels * size[1] * layout.views[1]);
        let down = map_kernel(backend, "sum_rays_down", layout.rays())?;
        let across = map_kernel(backend, "sum_rays_across", layout.plane.iter().product())?;
        Ok(Self {
            layout,
            amplitudes: Buffer::from_vec(backend, waves.amplitudes.into())?,
            phases: Buffer::from_vec(backend, waves.phases)?,
            across: Buffer::from_vec(backend, waves.across)?,
            down: Buffer::from_vec(backend, waves.down)?,
            partial: Buffer::zeros(backend, layout.rays())?,
            kernels: down.zip(across),
        })
    }

    /// Queues the replacing of one channel of `field` by the wavefront of `rays`.
    pub(crate) fn convert(
        &mut self,
        rays: Rays,
        channel: usize,
        field: &mut Buffer<Complex32>,
    ) -> Result<()> {
        let Layout { plane, first, views, hogels } = self.layout;
        let (count, size, pixels) = (self.layout.rays(), self.layout.size(), plane[0] * plane[1]);
        assert!(rays.color < rays.colors && rays.colors * count <= rays.levels.len());
        assert!((channel + 1) * count <= self.phases.len());
        assert!((channel + 1) * pixels <= field.len());
        let Some((down, across)) = &mut self.kernels else {
            self.sum_down(rays, channel);
            self.sum_across(channel, &mut field.host_mut()[channel * pixels..][..pixels]);
            return Ok(());
        };
        let shape = [views[0], views[1], hogels[0], hogels[1]].map(|n| n as u32);
        let window = [plane[0], plane[1], first[0], first[1]].map(|n| n as u32);
        let (view, tables) = (hogels[0] * hogels[1], [0, 1].map(|i| channel * size[i] * views[i]));
        let starts = [rays.color * view, channel * count, tables[1], rays.colors * view];
        down.set_all((
            rays.levels.device(),
            self.amplitudes.device(),
            self.phases.device(),
            self.down.device(),
            starts.map(|n| n as u64),
            shape,
            self.partial.device(),
        ))?;
        let starts = [tables[0], channel * pixels].map(|n| n as u64);
        let (partial, table) = (self.partial.device(), self.across.device());
        across.set_all((partial, table, starts, shape, window, field.device()))?;
        // SAFETY: the kernels stay within the layout, which the buffers were seen to hold.
        unsafe { down.submit().and_then(|()| across.submit()) }
    }

    fn sum_down(&mut self, Rays { levels, colors, color }: Rays, channel: usize) {
        let Layout { views, hogels, .. } = self.layout;
        let ([width, height], area) = (self.layout.size(), hogels[0] * hogels[1]);
        let (levels, amplitudes) = (levels.host(), self.amplitudes.host());
        let phases = &self.phases.host()[channel * width * height..];
        let down = &self.down.host()[channel * height * views[1]..];
        let bands = self.partial.host_mut().par_chunks_mut(width * views[1]);
        bands.enumerate().for_each(|(band, sums)| {
            sums.fill(Complex32::ZERO);
            let factors = down[band * views[1] * views[1]..].chunks(views[1]);
            let blocks = (0..hogels[0]).step_by(BLOCK);
            let mut rays = [Complex32::ZERO; BLOCK];
            for (view, col) in
                (0..views[0] * views[1]).flat_map(|view| blocks.clone().map(move |col| (view, col)))
            {
                let (hogel, rays) =
                    (band * hogels[0] + col, &mut rays[..BLOCK.min(hogels[0] - col)]);
                let levels = &levels[(view * colors + color) * area + hogel..];
                let phases = &phases[view * area + hogel..];
                pulp::Arch::new().dispatch(
                    #[inline(always)]
                    || {
                        for ((ray, &level), &phase) in rays.iter_mut().zip(levels).zip(phases) {
                            *ray = polar(amplitudes[usize::from(level)], half_turns(phase));
                        }
                        for (row, factors) in sums.chunks_mut(width).zip(factors.clone()) {
                            let factor = factors[view / views[0]];
                            let sums = &mut row[view % views[0] * hogels[0] + col..];
                            sums.iter_mut().zip(&*rays).for_each(|(sum, ray)| *sum += ray * factor);
                        }
                    },
                );
            }
        });
    }

    fn sum_across(&self, channel: usize, field: &mut [Complex32]) {
        let Layout { plane, first, views, hogels } = self.layout;
        let width = self.layout.size()[0];
        let across = &self.across.host()[channel * width * views[0]..];
        field.fill(Complex32::ZERO);
        let rows = field[first[1] * plane[0]..].par_chunks_mut(plane[0]);
        rows.zip(self.partial.host().par_chunks(width)).for_each(|(row, partial)| {
            for (sums, factors) in partial.chunks(hogels[0]).zip(across.chunks(width)) {
                let blocks = row[first[0]..].chunks_mut(views[0]).zip(factors.chunks(views[0]));
                for ((values, factors), sum) in blocks.zip(sums) {
                    values.iter_mut().zip(factors).for_each(|(u, factor)| *u += sum * factor);
                }
            }
        });
    }
}
