//! The sum of many spherical, parabolic or quadratic waves on a grid, and its adjoint.
//!
//! Waves stream through in batches, so that the memory needed does not depend on their number. The
//! grid is cut into tiles, on each of which a wave is a few products of a row factor and a column
//! factor ([`expansion`]): the sum is then a matrix product, with no sine per pixel.

mod adjoint;
mod cpu;
mod expansion;
mod opencl;
mod schedule;

use std::ops::Range;

pub(crate) use adjoint::Adjoint;
use expansion::Accuracy;
use num_complex::Complex32;
use rayon::prelude::*;

use super::{Backend, Buffer};
use crate::optics::Tolerance;
use crate::{Grid, Result};

/// Waves that are made in parallel before they are batched, and the fewest for a thread.
const MADE_AT_ONCE: usize = 4096;
const MADE_BY_ONE: usize = 256;
/// A larger grid is summed in bands of rows, which bounds the scratch memory.
const BAND_PIXELS: usize = 1 << 24;
/// Every tile examines every wave of a batch, so a batch is bounded even if its waves are tiny.
const BATCH_WAVES: usize = 1 << 15;
/// So few waves are made sooner than a second batch is launched.
const FEW_WAVES: usize = 1024;

/// The form of a wave at a distance ρ from its axis, with d its depth, σ the sign of d and lengths
/// in wavelengths.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// (d/r)²·exp(2πi·σ(r − |d|)), where r² = ρ² + d².
    Spherical,
    /// exp(2πi·ρ²/2d).
    Parabolic,
    /// exp(2πi·(s·ρ + cρ²)), with ρ a vector from pixel (0, 0). It has a slope s and a curvature c
    /// in place of an axis and a depth, and so may be plane: see [`Wave::quadratic`].
    Quadratic,
}

/// One wave. Lengths are in wavelengths.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wave {
    /// Where its axis meets the grid: to the right of and below pixel (0, 0).
    pub position: [f64; 2],
    /// The distance from its source to the grid, negative if it converges.
    pub depth: f64,
    /// Its amplitude on its axis.
    pub amplitude: f32,
    /// Its fixed-point phase on its axis.
    pub phase: u32,
    /// The pixels that it is added to.
    pub reach: Block,
}

impl Wave {
    /// A [`Shape::Quadratic`] wave of amplitude 1 on a whole grid. The slope, to the right and
    /// downwards, and the phase are those at pixel (0, 0).
    pub(crate) fn quadratic(grid: Grid, slope: [f64; 2], curvature: f64, phase: u32) -> Self {
        let reach = Block { first: [0; 2], end: grid.size().map(|side| side as u32) };
        Self { position: slope, depth: curvature, amplitude: 1.0, phase, reach }
    }
}

/// A rectangle of pixels, as `[column, row]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Block {
    pub first: [u32; 2],
    pub end: [u32; 2],
}

impl Block {
    fn overlap(self, other: Self) -> Option<Self> {
        let first = [0, 1].map(|i| self.first[i].max(other.first[i]));
        let end = [0, 1].map(|i| self.end[i].min(other.end[i]));
        (first[0] < end[0] && first[1] < end[1]).then_some(Self { first, end })
    }

    fn span(self, axis: usize) -> Range<usize> {
        self.first[axis] as usize..self.end[axis] as usize
    }
}

/// The part of a field that is being summed, cut into tiles.
#[derive(Debug, Clone, Copy)]
struct Band {
    /// Whole rows of the grid.
    pixels: Block,
    tile: [u32; 2],
    /// The index in the field of the channel's first value.
    plane: usize,
    /// In wavelengths.
    pitch: [f64; 2],
}

impl Band {
    /// The columns or rows of tiles that a block within the band touches.
    fn tiles_under(&self, block: Block, axis: usize) -> Range<usize> {
        let (start, size) = (self.pixels.first[axis], self.tile[axis]);
        let first = (block.first[axis] - start) / size;
        first as usize..(block.end[axis] - start).div_ceil(size) as usize
    }

    /// Cuts a wave to the band, if it reaches it.
    fn place(&self, wave: Wave, accuracy: &Accuracy) -> Option<Placed> {
        let reach = wave.reach.overlap(self.pixels)?;
        let pairs = self.tiles_under(reach, 0).len() * self.tiles_under(reach, 1).len();
        let wave = Wave { reach, ..wave };
        Some(Placed { wave, route: accuracy.route(&wave, self), pairs })
    }

    fn tile_counts(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.tiles_under(self.pixels, axis).end)
    }

    /// The pixels of a tile, counted row by row.
    fn tile(&self, index: usize) -> Block {
        let across = self.tile_counts()[0];
        let place = [index % across, index / across];
        let first = [0, 1].map(|i| self.pixels.first[i] + place[i] as u32 * self.tile[i]);
        Block { first, end: [0, 1].map(|i| (first[i] + self.tile[i]).min(self.pixels.end[i])) }
    }
}

/// How a wave is evaluated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Route {
    Separable,
    /// Pixel by pixel: for a wave that curves too much within a tile.
    Direct,
}

/// What each back end provides.
trait Summer: std::fmt::Debug + Send {
    /// The number of (wave, tile) pairs that makes a good batch.
    fn batch_pairs(&self, route: Route) -> usize;

    /// Adds waves that lie within `band` to the field. `carry` holds what the band's floats have
    /// rounded away so far, so that the error does not grow with the number of batches.
    fn add(
        &mut self,
        waves: &[Wave],
        route: Route,
        band: &Band,
        field: &mut Buffer<Complex32>,
        carry: &mut Buffer<Complex32>,
    ) -> Result<()>;
}

/// A wave within a band, and the number of tiles that it touches.
#[derive(Debug, Clone, Copy)]
struct Placed {
    wave: Wave,
    route: Route,
    pairs: usize,
}

#[derive(Debug)]
struct Batch {
    waves: Vec<Wave>,
    pairs: usize,
}

/// Sums waves of one shape on one grid, to a tolerance.
#[derive(Debug)]
pub(crate) struct WaveSum {
    grid: Grid,
    tile: [u32; 2],
    band_rows: usize,
    accuracy: Accuracy,
    summer: Box<dyn Summer>,
    made: Vec<Option<Placed>>,
    /// One for each [`Route`].
    batches: [Batch; 2],
    carry: Buffer<Complex32>,
}

impl WaveSum {
    pub(crate) fn new(
        backend: &Backend,
        grid: Grid,
        shape: Shape,
        tolerance: Tolerance,
    ) -> Result<Self> {
        let accuracy = Accuracy::new(shape, tolerance);
        let band_rows = grid.height().min(BAND_PIXELS / grid.width());
        let (tile, summer): (_, Box<dyn Summer>) = match backend {
            Backend::Cpu => (cpu::TILE, Box::new(cpu::Summer::new(accuracy))),
            Backend::OpenCl(engine) => {
                let summer = opencl::Summer::new(engine, [grid.width(), band_rows], accuracy)?;
                (summer.tile(), Box::new(summer))
            }
        };
        let batches = [(); 2].map(|()| Batch { waves: Vec::with_capacity(BATCH_WAVES), pairs: 0 });
        let carry = Buffer::zeros(backend, grid.width() * band_rows)?;
        let made = Vec::with_capacity(MADE_AT_ONCE);
        Ok(Self { grid, tile, band_rows, accuracy, summer, made, batches, carry })
    }

    /// Adds `wave(0)` to `wave(count − 1)` to one channel of a field. `progress` hears the share
    /// done after each batch, and stops the sum by failing.
    pub(crate) fn add(
        &mut self,
        field: &mut Buffer<Complex32>,
        channel: usize,
        wavelength: f64,
        count: usize,
        wave: impl Fn(usize) -> Option<Wave> + Sync,
        progress: impl Fn(f64) -> Result<()>,
    ) -> Result<()> {
        let [width, height] = self.grid.size();
        for top in (0..height).step_by(self.band_rows) {
            let rows = self.band_rows.min(height - top);
            let band = Band {
                pixels: Block { first: [0, top as u32], end: [width as u32, (top + rows) as u32] },
                tile: self.tile,
                plane: channel * self.grid.pixels(),
                pitch: self.grid.pitch().map(|pitch| pitch / wavelength),
            };
            let progress = |share| progress((top as f64 + share * rows as f64) / height as f64);
            self.add_to_band(field, &band, count, &wave, progress)?;
        }
        Ok(())
    }

    fn add_to_band(
        &mut self,
        field: &mut Buffer<Complex32>,
        band: &Band,
        count: usize,
        wave: impl Fn(usize) -> Option<Wave> + Sync,
        progress: impl Fn(f64) -> Result<()>,
    ) -> Result<()> {
        self.carry.fill_zero()?;
        // A cancelled run leaves waves behind.
        self.batches.iter_mut().for_each(Batch::clear);
        // A GPU idles while the first batch is made, so batches start small.
        let mut fraction = if count <= FEW_WAVES { 1 } else { 9 };
        for first in (0..count).step_by(MADE_AT_ONCE) {
            // One thread cannot make waves as fast as a large GPU sums near ones.
            let accuracy = &self.accuracy;
            let indices = (first..count.min(first + MADE_AT_ONCE)).into_par_iter();
            let placed = indices.with_min_len(MADE_BY_ONE).map(|i| band.place(wave(i)?, accuracy));
            placed.collect_into_vec(&mut self.made);

            for i in 0..self.made.len() {
                let Some(Placed { wave, route, pairs }) = self.made[i] else { continue };
                let batch = &self.batches[route as usize];
                if batch.waves.len() * fraction >= BATCH_WAVES
                    || (batch.pairs + pairs) * fraction > self.summer.batch_pairs(route)
                {
                    fraction = fraction.div_ceil(3);
                    self.flush(route, band, field)?;
                    progress((first + i) as f64 / count as f64)?;
                }
                let batch = &mut self.batches[route as usize];
                batch.waves.push(wave);
                batch.pairs += pairs;
            }
        }
        self.flush(Route::Separable, band, field)?;
        self.flush(Route::Direct, band, field)?;
        progress(1.0)
    }

    fn flush(&mut self, route: Route, band: &Band, field: &mut Buffer<Complex32>) -> Result<()> {
        let batch = &mut self.batches[route as usize];
        if !batch.waves.is_empty() {
            self.summer.add(&batch.waves, route, band, field, &mut self.carry)?;
        }
        batch.clear();
        Ok(())
    }
}

impl Batch {
    fn clear(&mut self) {
        self.waves.clear();
        self.pairs = 0;
    }
}
