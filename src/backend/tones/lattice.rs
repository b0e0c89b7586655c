//! The non-uniform FFT: A. Barnett, J. Magland and L. af Klinteberg, "A parallel nonuniform fast
//! Fourier transform library based on an exponential of semicircle kernel", SIAM J. Sci. Comput. 41,
//! C479 (2019).
//!
//! A tone is spread over the nearest cells of a lattice of frequencies, a quarter finer than the
//! plane's own. The lattice's transform is then the tone times a known taper, which is divided out.

use std::f64::consts::{PI, TAU};

use num_complex::Complex32;
use rayon::prelude::*;

use super::{Part, PartMut, Tone, Tones};
use crate::Result;
use crate::backend::lines::{Along, Io, Kind, Lines, Pass};
use crate::backend::maps::{map_kernel, resize, submit};
use crate::backend::phase::{half_turns, polar};
use crate::backend::{Backend, Buffer};
use crate::engine::Kernel;

/// The cells that a tone reaches along each axis. They leave an error of 1e-4 at a plane's edge, and
/// of 1e-5 in a product.
pub(crate) const TAPS: usize = 8;
/// The kernels' `TAP_SHARPNESS`.
const SHARPNESS: f32 = 14.6;
/// No cell's sum is taken to be larger than this. It would need thousands of tones in one place.
const LARGEST_SUM: f32 = 64.0;

/// Sums tones on planes of one size.
#[derive(Debug)]
pub(crate) struct Lattice {
    pixels: [usize; 2],
    size: [usize; 2],
    cells: Buffer<Complex32>,
    /// Transformed along rows only.
    between: Buffer<Complex32>,
    /// Along rows and along columns, with one over the taper.
    sides: [(Lines, Buffer<Complex32>); 2],
    spread: Option<Kernel<'static>>,
    gather: Option<Kernel<'static>>,
}

fn tap_weight(distance: f32) -> f32 {
    let rest = 1.0 - distance * distance * (4.0 / (TAPS * TAPS) as f32);
    if rest > 0.0 { (SHARPNESS * (rest.sqrt() - 1.0)).exp() } else { 0.0 }
}

/// The Fourier transform of the taps' weights, at up to 0.4 turns a cell. It is a Bessel function I₁
/// of a large argument.
pub(crate) fn taper(turns: f64) -> f64 {
    let sharpness = f64::from(SHARPNESS);
    let s = (sharpness.powi(2) - (PI * TAPS as f64 * turns).powi(2)).sqrt();
    let series = 1.0 - (3.0 / 8.0 + (15.0 / 128.0 + 105.0 / 1024.0 / s) / s) / s;
    TAPS as f64 * PI * sharpness * (s - sharpness).exp() * series / (s * (TAU * s).sqrt())
}

impl Lattice {
    /// The cells along each side for a plane of these pixels, with small prime factors.
    pub(crate) fn size(pixels: [usize; 2]) -> [usize; 2] {
        let fitting = |side: usize, odd: usize| {
            odd * (5 * side).div_ceil(4 * odd).next_power_of_two().max(2 * TAPS)
        };
        pixels.map(|side| {
            [1, 3, 5, 9, 15, 45, 75]
                .map(|odd| fitting(side, odd))
                .into_iter()
                .fold(usize::MAX, usize::min)
        })
    }

    pub(crate) fn new(backend: &Backend, pixels: [usize; 2]) -> Result<Self> {
        let size = Self::size(pixels);
        let side = |i: usize, along, lines| -> Result<_> {
            let turns =
                |at: usize| (at.min(pixels[i]) as f64 - (pixels[i] / 2) as f64) / size[i] as f64;
            let undo = (0..size[i]).map(|at| Complex32::from(taper(turns(at)).recip() as f32));
            Ok((
                Lines::new(backend, along, size[i], lines)?,
                Buffer::from_vec(backend, undo.collect())?,
            ))
        };
        Ok(Self {
            pixels,
            size,
            cells: Buffer::zeros(backend, size[0] * size[1])?,
            between: Buffer::zeros(backend, pixels[0] * size[1])?,
            sides: [side(0, Along::Rows, size[1])?, side(1, Along::Columns, pixels[0])?],
            spread: map_kernel(backend, "spread_tones", 1)?,
            gather: map_kernel(backend, "gather_tones", 1)?,
        })
    }

    /// The middle pixel over the cells, in half turns.
    fn middle(&self) -> [f32; 2] {
        [0, 1].map(|i| 2.0 * (self.pixels[i] / 2) as f32 / self.size[i] as f32)
    }

    /// Queues the replacing of a plane by the sum of the tones, each times its amplitude and its
    /// tap's weight at this `layer`. The amplitudes' squares must add up to less than 4.
    pub(crate) fn sum(
        &mut self,
        (tones, layer): (Tones, f32),
        amplitudes: &Buffer<Complex32>,
        (plane, start): PartMut,
    ) -> Result<()> {
        tones.check((amplitudes, 0));
        let (size, middle, mut scale) = (self.size, self.middle(), 1.0);
        self.cells.fill_zero()?;
        if let Some(kernel) = &mut self.spread {
            scale = 2f32.powi(31) / (2.0 * (tones.count as f32).sqrt()).min(LARGEST_SUM);
            resize(kernel, tones.count * TAPS * TAPS)?;
            let (count, all, size) =
                (tones.count as u32, tones.all.device(), size.map(|it| it as u32));
            let cells = self.cells.device();
            submit(
                kernel,
                (count, all, amplitudes.device(), size, middle, layer, scale, cells),
                0,
                &[],
            )?;
        } else {
            let cells = self.cells.host_mut();
            for (tone, amplitude) in tones.host().iter().zip(amplitudes.host()) {
                let Some([across, down]) = taps(tone, size, middle, layer) else { continue };
                for (row, weight) in down {
                    let (line, weight) = (&mut cells[row * size[0]..], weight * amplitude);
                    across.iter().for_each(|&(col, tap)| line[col] += tap * weight);
                }
            }
        }
        let [(rows, along_rows), (columns, along_columns)] = &mut self.sides;
        let back = |lines, i: usize, undo| Pass {
            weights: [None, Some(undo)],
            ..Pass::new(Kind::Backward, lines, 1, [self.pixels[i]; 2])
        };
        let is_whole = self.spread.is_some();
        let first = Pass { is_whole, scale: scale.recip(), ..back(size[1], 0, &*along_rows) };
        rows.run(&first, Io::Apart(&self.cells, 0, &mut self.between, 0))?;
        let second = back(self.pixels[0], 1, &*along_columns);
        columns.run(&second, Io::Apart(&self.between, 0, plane, start))
    }

    /// Queues the adjoint, which replaces the products or else `adds` to them.
    pub(crate) fn project(
        &mut self,
        (tones, layer): (Tones, f32),
        (plane, start): Part,
        (products, first): PartMut,
        adds: bool,
    ) -> Result<()> {
        tones.check((products, first));
        let (size, middle) = (self.size, self.middle());
        let [(rows, along_rows), (columns, along_columns)] = &mut self.sides;
        let on = |lines, i: usize, undo| Pass {
            weights: [Some(undo), None],
            ..Pass::new(Kind::Forward, lines, 1, [self.pixels[i]; 2])
        };
        let to_between = Io::Apart(plane, start, &mut self.between, 0);
        columns.run(&on(self.pixels[0], 1, &*along_columns), to_between)?;
        rows.run(&on(size[1], 0, &*along_rows), Io::Apart(&self.between, 0, &mut self.cells, 0))?;
        if let Some(kernel) = &mut self.gather {
            resize(kernel, tones.count * TAPS)?;
            let (count, all, size) =
                (tones.count as u32, tones.all.device(), size.map(|it| it as u32));
            let (cells, place) = (self.cells.device(), [first as u32, adds.into()]);
            return submit(
                kernel,
                (count, all, cells, size, middle, layer, products.device(), place),
                0,
                &[],
            );
        }
        let (cells, pairs) =
            (self.cells.host(), products.host_mut()[first..].par_iter_mut().zip(tones.host()));
        pairs.with_min_len(256).for_each(|(product, tone)| {
            let mut sum = if adds { *product } else { Complex32::ZERO };
            if let Some([across, down]) = taps(tone, size, middle, layer) {
                for (row, weight) in down {
                    let terms =
                        across.iter().map(|(col, tap)| cells[row * size[0] + col] * tap.conj());
                    sum += terms.sum::<Complex32>() * weight.conj();
                }
            }
            *product = sum;
        });
        Ok(())
    }
}

/// A tone's cells and their weights, along rows and along columns, unless it misses the layer.
fn taps(
    tone: &Tone,
    size: [usize; 2],
    middle: [f32; 2],
    layer: f32,
) -> Option<[[(usize, Complex32); TAPS]; 2]> {
    let weight = Some(tap_weight(layer - tone.layer)).filter(|&it| it > 0.0)?;
    Some([(0, weight, half_turns(tone.phase)), (1, 1.0, 0.0)].map(|(i, weight, phase)| {
        let place = u64::from(tone.frequency[i]) * size[i] as u64;
        let (cell, rest) = ((place >> 32) as usize, place as u32 as f32 / 2f32.powi(32));
        std::array::from_fn(|tap| {
            let distance = tap as f32 - (TAPS / 2 - 1) as f32 - rest;
            let value = polar(weight * tap_weight(distance), phase - middle[i] * distance);
            ((cell + tap + size[i] - (TAPS / 2 - 1)) % size[i], value)
        })
    }))
}
