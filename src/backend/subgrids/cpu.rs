//! Subgrids on the CPU: the twin of `kernels/subgrids.cl`. A thread takes a plane at a time.

use std::sync::Arc;

use num_complex::Complex32;
use rayon::prelude::*;
use rustfft::{Fft, FftPlanner};

use super::bins::{Bins, Mask, Point, VIEWS};
use super::geometry::{Geometry, Run, SIDE, Subband, lag, taper};
use crate::Result;
use crate::backend::Buffer;
use crate::backend::phase::{half_turns, polar, to_phase};

type Square<T> = [[T; SIDE]; SIDE];

pub(super) struct Summer {
    fft: Arc<dyn Fft<f32>>,
}

/// A point in one sub-band.
struct Ray {
    block: u32,
    /// Its index, if only some views see it.
    partly: Option<u32>,
    /// In half turns: its phase in the subgrid's middle, and the change from one frequency to the next.
    angle: f32,
    rates: [f32; 2],
    /// From the geometry's.
    depth: f32,
    amplitude: f32,
}

/// One plane's work.
struct Task<'a> {
    geometry: &'a Geometry,
    corner: [usize; 2],
    band: &'a Subband,
    bins: &'a Bins,
    /// Those of the views in the sub-band's column, and in its row.
    shares: [&'a [f32]; 2],
}

impl Summer {
    pub(super) fn new() -> Self {
        Self { fft: FftPlanner::new().plan_fft_inverse(SIDE) }
    }
}

impl std::fmt::Debug for Summer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Summer")
    }
}

impl super::geometry::Summer for Summer {
    fn spread(
        &mut self,
        run @ Run { geometry, corner, bands, .. }: Run,
        bins: &Bins,
        shares: &Buffer<f32>,
        strip: &mut Buffer<Complex32>,
    ) -> Result<()> {
        let mut planes = Vec::from_iter(bands.iter().map(|_| Vec::new()));
        let strip = &mut strip.host_mut()[..run.width() * geometry.size[1]];
        for (line, values) in strip.chunks_mut(geometry.size[0]).enumerate() {
            planes[line % bands.len()].push(values);
        }
        let tapers: [f32; SIDE] = std::array::from_fn(|index| {
            taper(f64::from(lag(index)) / (SIDE / 2) as f64, geometry.beta) as f32
        });
        planes.into_par_iter().with_max_len(1).enumerate().for_each(|(plane, mut rows)| {
            let [across, down] = run.shares();
            let shares = [across + plane * VIEWS * SIDE, down]
                .map(|start| shares.host().get(start..).unwrap_or_default());
            let task = Task { geometry, corner, band: &bands[plane], bins, shares };
            rows.iter_mut().for_each(|row| row.fill(Complex32::ZERO));
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || task.spread(&*self.fft, &tapers, &mut rows),
            );
        });
        Ok(())
    }

    fn fold(
        &mut self,
        run @ Run { geometry, bands, .. }: Run,
        strip: &Buffer<Complex32>,
        weights: &Buffer<f32>,
        spectrum: &mut Buffer<Complex32>,
    ) -> Result<()> {
        let Geometry { period, size, step, .. } = *geometry;
        let (lowest, sines, depth) = (run.lowest(), geometry.fine_sines(), geometry.depth as f32);
        let (across, down) = weights.host().split_at(period[0]);
        let bins =
            lowest[1].max(0) as usize..period[1].min((lowest[1] + size[1] as isize) as usize);
        let (positive, negative) = spectrum.host_mut().split_at_mut(period[0] * period[1] / 2);
        let rows = negative.par_chunks_mut(period[0]).chain(positive.par_chunks_mut(period[0]));
        let rows = rows.enumerate().skip(bins.start).take(bins.len());
        rows.for_each_with(vec![Complex32::ZERO; size[0]], |terms, (bin, row)| {
            let lag = bin as isize - lowest[1] - (size[1] / 2) as isize;
            let line = &strip.host()[lag.rem_euclid(size[1] as isize) as usize * run.width()..];
            let (positive, negative) = row.split_at_mut(period[0] / 2);
            let mut halves = [negative, positive];
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || {
                    for (plane, (band, values)) in
                        bands.iter().zip(line.chunks(size[0])).enumerate()
                    {
                        terms.copy_from_slice(values);
                        terms.rotate_left(size[0] / 2);
                        let (middle, y) = ((size[0] / 2) as i32, sines[1] * lag as f32);
                        for (index, term) in terms.iter_mut().enumerate() {
                            let x = sines[0] * (index as i32 - middle) as f32;
                            *term *= polar(down[bin], depth * band.excess([x, y]));
                        }
                        for (half, sums) in halves.iter_mut().enumerate() {
                            let start = half * period[0] / 2;
                            let past = lowest[0] + (plane * step[0]) as isize - start as isize;
                            let [to, from] = [past, -past].map(|it| it.max(0) as usize);
                            let sums = sums.iter_mut().zip(&across[start..]).skip(to);
                            for ((sum, weight), term) in sums.zip(&terms[from.min(size[0])..]) {
                                *sum += term * weight;
                            }
                        }
                    }
                },
            );
        });
        Ok(())
    }
}

impl Task<'_> {
    #[inline(always)]
    fn spread(&self, fft: &dyn Fft<f32>, tapers: &[f32; SIDE], rows: &mut [&mut [Complex32]]) {
        let Geometry { blocks, stride, first, size, .. } = *self.geometry;
        let mut rays = self.rays();
        if rays.is_empty() {
            return;
        }
        rays.sort_by_key(|ray| ray.block);
        let sines = self.geometry.coarse_sines();
        let mut excess = [[0.0; SIDE]; SIDE];
        for (col, line) in excess.iter_mut().enumerate() {
            for (row, value) in line.iter_mut().enumerate() {
                *value = self.band.excess([sines[0] * lag(col), sines[1] * lag(row)]);
            }
        }
        let [mut values, mut turned] = [[[Complex32::ZERO; SIDE]; SIDE]; 2];
        let mut scratch = vec![Complex32::ZERO; fft.get_inplace_scratch_len()];
        for rays in rays.chunk_by(|a, b| a.block == b.block) {
            let [re, im] = self.sum(rays, &excess);
            for (col, line) in turned.iter_mut().enumerate() {
                for (row, value) in line.iter_mut().enumerate() {
                    *value =
                        Complex32::new(re[col][row], im[col][row]) * (tapers[col] * tapers[row]);
                }
            }
            fft.process_with_scratch(turned.as_flattened_mut(), &mut scratch);
            for (row, line) in values.iter_mut().enumerate() {
                line.iter_mut().zip(&turned).for_each(|(value, column)| *value = column[row]);
            }
            fft.process_with_scratch(values.as_flattened_mut(), &mut scratch);

            let block = [rays[0].block as usize % blocks[0], rays[0].block as usize / blocks[0]];
            let [left, top] = [0, 1].map(|i| {
                (first[i] + (block[i] * stride[i]) as isize).rem_euclid(size[i] as isize) as usize
            });
            for (row, line) in values.iter_mut().enumerate() {
                line.rotate_left(SIDE / 2);
                let sums = &mut *rows[(top + (row ^ (SIDE / 2))) % size[1]];
                let (mut rest, mut col) = (&line[..], left);
                while !rest.is_empty() {
                    let (part, later) = rest.split_at(rest.len().min(size[0] - col));
                    sums[col..].iter_mut().zip(part).for_each(|(sum, value)| *sum += value);
                    (rest, col) = (later, 0);
                }
            }
        }
    }

    /// The real and the imaginary parts of some rays' spectrum, indexed `[col][row]`.
    #[inline(always)]
    fn sum(&self, rays: &[Ray], excess: &Square<f32>) -> [Square<f32>; 2] {
        let [mut re, mut im, mut weights] = [[[0.0; SIDE]; SIDE]; 3];
        let lags: [f32; SIDE] = std::array::from_fn(lag);
        for ray in rays {
            if let Some(index) = ray.partly {
                self.weigh(self.mask(index as usize), ray.amplitude, &mut weights);
            }
            let (even, down) = ([ray.amplitude; SIDE], lags.map(|lag| ray.rates[1] * lag));
            for col in 0..SIDE {
                let weights = if ray.partly.is_some() { &weights[col] } else { &even };
                let angle = ray.angle + ray.rates[0] * lags[col];
                for row in 0..SIDE {
                    let term =
                        polar(weights[row], angle + down[row] + ray.depth * excess[col][row]);
                    re[col][row] += term.re;
                    im[col][row] += term.im;
                }
            }
        }
        [re, im]
    }

    /// An amplitude times the shares of the views in a mask.
    #[inline(always)]
    fn weigh(&self, mask: Mask, amplitude: f32, weights: &mut Square<f32>) {
        let [across, down] = self.shares.map(|all| all.as_chunks::<SIDE>().0);
        *weights = [[0.0; SIDE]; SIDE];
        for view in members(self.band.views[1]) {
            let mut shares = [0.0; SIDE];
            for column in members(mask[view] & self.band.views[0]) {
                shares.iter_mut().zip(across[column]).for_each(|(sum, it)| *sum += amplitude * it);
            }
            for (line, share) in weights.iter_mut().zip(shares) {
                line.iter_mut().zip(down[view]).for_each(|(sum, it)| *sum += share * it);
            }
        }
    }

    #[inline(always)]
    fn mask(&self, index: usize) -> Mask {
        self.bins
            .masks
            .as_ref()
            .map_or([u16::MAX; VIEWS], |all| bytemuck::cast_slice(all.host())[index])
    }

    /// Those that land in any block.
    #[inline(always)]
    fn rays(&self) -> Vec<Ray> {
        let (Bins { start, step, counts, firsts, .. }, mut rays) = (self.bins, Vec::new());
        let covered = [0, 1].map(|i| self.geometry.covered(i).map(|it| it + self.corner[i] as f64));
        for slab in 0..counts[2] {
            let [cols, rows] = [0, 1].map(|i| {
                let [a, b] = [slab, slab + 1]
                    .map(|it| (start[2] + it as f64 * step[2]) * self.band.slope[i]);
                let bin = |pixel: f64| (pixel - start[i]) / step[i];
                let [low, high] = [covered[i][0] - a.max(b) - 1.0, covered[i][1] - a.min(b) + 1.0];
                (bin(low) as usize).min(counts[i])..((bin(high) + 1.0) as usize).min(counts[i])
            });
            for row in rows {
                let line = &firsts.host()[(slab * counts[1] + row) * counts[0]..];
                for index in line[cols.start]..line[cols.end] {
                    rays.extend(self.ray(index));
                }
            }
        }
        rays
    }

    #[inline(always)]
    fn ray(&self, index: u32) -> Option<Ray> {
        let (geometry, band) = (self.geometry, self.band);
        let point: Point = bytemuck::cast(self.bins.points.host()[index as usize]);
        let ([col, row, depth], scale) = (point.place(), geometry.scale());
        let place = [col - self.corner[0] as f64, row - self.corner[1] as f64];
        let (mut block, mut rates) = ([0; 2], [0.0; 2]);
        for i in 0..2 {
            let lands = (place[i] + depth * band.slope[i]) * scale[i];
            let own = (lands - geometry.start(i)) / geometry.stride[i] as f64;
            if !(0.0..geometry.blocks[i] as f64).contains(&own) {
                return None;
            }
            block[i] = own as usize;
            let middle = geometry.first[i] + (block[i] * geometry.stride[i] + SIDE / 2) as isize;
            rates[i] = ((middle as f64 - lands) * 2.0 / SIDE as f64) as f32;
        }
        let mask = self.mask(index as usize);
        let seen = || members(band.views[1]).map(|view| mask[view] & band.views[0]);
        let turns = depth * band.path - place[0] * band.frequency[0] - place[1] * band.frequency[1];
        seen().any(|it| it != 0).then(|| Ray {
            block: (block[1] * geometry.blocks[0] + block[0]) as u32,
            partly: seen().any(|it| it != band.views[0]).then_some(index),
            angle: half_turns(point.phase.wrapping_add(to_phase(turns))),
            rates,
            depth: (depth - geometry.depth) as f32,
            amplitude: point.amplitude,
        })
    }
}

/// The places of a set's bits.
#[inline(always)]
fn members(mut set: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}
