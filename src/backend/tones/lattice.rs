//! The non-uniform FFT: A. Barnett, J. Magland and L. af Klinteberg, "A parallel nonuniform fast
//! Fourier transform library based on an exponential of semicircle kernel", SIAM J. Sci. Comput. 41,
//! C479 (2019).
//!
//! A tone is spread over the nearest cells of a lattice of frequencies, a quarter finer than the
//! plane's own. The lattice's transform is then the tone times a known taper, which is divided out.
//! Only the band of cells that the tones lie in is ever held.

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

/// An input of floats, with no scale.
const AS_IT_IS: (bool, f32) = (false, 1.0);
/// A band starts and ends on multiples of this, so that it seldom changes as its tones move.
const BAND_STEP: i64 = 16;

/// Sums tones on planes of one size.
#[derive(Debug)]
pub(crate) struct Lattice {
    /// Along rows, and along columns.
    sides: [Side; 2],
    cells: Buffer<Complex32>,
    /// Transformed along rows only.
    between: Buffer<Complex32>,
    spread: Option<Kernel<'static>>,
    gather: Option<Kernel<'static>>,
}

#[derive(Debug)]
struct Side {
    axis: Axis,
    lines: Lines,
    /// For each pixel, one over the taper, and that with the fringes of the band's first cell.
    undo: Vec<f32>,
    weights: Vec<Complex32>,
    on_device: Buffer<Complex32>,
}

#[derive(Debug, Clone, Copy)]
struct Axis {
    pixels: usize,
    cells: usize,
    /// The band's first cell, and its number of them. It has none until the lattice is aimed.
    first: usize,
    band: usize,
}

impl Axis {
    /// The middle pixel over the cells, in half turns.
    fn middle(self) -> f32 {
        2.0 * (self.pixels / 2) as f32 / self.cells as f32
    }

    /// What takes a tone's own cell to that of its first tap in the band.
    fn offset(self) -> usize {
        (2 * self.cells - self.first - (TAPS / 2 - 1)) % self.cells
    }
}

impl Side {
    fn new(
        backend: &Backend,
        along: Along,
        [pixels, cells]: [usize; 2],
        lines: usize,
    ) -> Result<Self> {
        let undo =
            |at: usize| taper((at as f64 - (pixels / 2) as f64) / cells as f64).recip() as f32;
        Ok(Self {
            axis: Axis { pixels, cells, first: 0, band: 0 },
            lines: Lines::new(backend, along, cells, lines)?,
            undo: (0..pixels).map(undo).collect(),
            weights: vec![Complex32::ZERO; pixels],
            on_device: Buffer::zeros(backend, cells)?,
        })
    }

    fn aim(&mut self, ends: [i32; 2]) -> Result<()> {
        let Axis { cells, first: last_first, band: last_band, .. } = self.axis;
        let [low, high] = ends.map(|it| (i64::from(it) * cells as i64) >> 32);
        let start = (low - TAPS as i64 / 2).div_euclid(BAND_STEP) * BAND_STEP;
        let band = ((high + TAPS as i64 / 2 - start).div_euclid(BAND_STEP) + 1) * BAND_STEP;
        let first = start.rem_euclid(cells as i64) as usize;
        if first != last_first || last_band == 0 {
            for (at, (weight, &undo)) in self.weights.iter_mut().zip(&self.undo).enumerate() {
                *weight = polar(undo, 2.0 * (at * first % cells) as f32 / cells as f32);
            }
            self.on_device.write_in_turn(0, &self.weights)?;
        }
        self.axis = Axis { first, band: band.clamp(1, cells as i64) as usize, ..self.axis };
        Ok(())
    }

    /// Queues a pass between the band and the pixels, whose input may be whole numbers of some `scale`.
    fn run(
        &mut self,
        kind: Kind,
        lines: usize,
        (is_whole, scale): (bool, f32),
        io: Io,
    ) -> Result<()> {
        let (is_forward, weights) = (kind == Kind::Forward, Some(&self.on_device));
        let pass = Pass {
            weights: if is_forward { [weights, None] } else { [None, weights] },
            conjugate: is_forward,
            band: Some(self.axis.band),
            is_whole,
            scale,
            ..Pass::new(kind, lines, 1, [self.axis.pixels; 2])
        };
        self.lines.run(&pass, io)
    }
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
        Ok(Self {
            sides: [
                Side::new(backend, Along::Rows, [pixels[0], size[0]], size[1])?,
                Side::new(backend, Along::Columns, [pixels[1], size[1]], pixels[0])?,
            ],
            cells: Buffer::zeros(backend, size[0] * size[1])?,
            between: Buffer::zeros(backend, pixels[0] * size[1])?,
            spread: map_kernel(backend, "spread_tones", 1)?,
            gather: map_kernel(backend, "gather_tones", 1)?,
        })
    }

    /// Makes ready for tones whose frequencies per column and per row, taken as signed, are each between
    /// a lowest and a highest.
    pub(crate) fn aim(&mut self, ends: [[i32; 2]; 2]) -> Result<()> {
        self.sides.iter_mut().zip(ends).try_for_each(|(side, ends)| side.aim(ends))
    }

    /// The axes, and the kernels' `axes` and `middle`.
    fn axes(&self) -> ([Axis; 2], [u32; 8], [f32; 2]) {
        let axes = [self.sides[0].axis, self.sides[1].axis];
        assert!(axes.iter().all(|it| it.band > 0));
        let numbers = axes.map(|it| [it.cells, it.offset(), it.band, 0].map(|it| it as u32));
        (axes, bytemuck::cast(numbers), axes.map(Axis::middle))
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
        let ((axes @ [across, down], numbers, middle), mut scale) = (self.axes(), 1.0);
        self.cells.zero_part(0, across.band * down.band)?;
        if let Some(kernel) = &mut self.spread {
            scale = 2f32.powi(31) / (2.0 * (tones.count as f32).sqrt()).min(LARGEST_SUM);
            resize(kernel, tones.count * TAPS * TAPS)?;
            let (count, all, cells) = (tones.count as u32, tones.all.device(), self.cells.device());
            submit(
                kernel,
                (count, all, amplitudes.device(), numbers, middle, layer, scale, cells),
                0,
                &[],
            )?;
        } else {
            let cells = self.cells.host_mut();
            for (tone, amplitude) in tones.host().iter().zip(amplitudes.host()) {
                let Some([columns, rows]) = taps(tone, axes, layer) else { continue };
                for (row, weight) in rows {
                    let (line, weight) = (&mut cells[row * across.band..], weight * amplitude);
                    columns.iter().for_each(|&(col, tap)| line[col] += tap * weight);
                }
            }
        }
        let ([rows, columns], input) = (&mut self.sides, (self.spread.is_some(), scale.recip()));
        rows.run(
            Kind::Backward,
            down.band,
            input,
            Io::Apart(&self.cells, 0, &mut self.between, 0),
        )?;
        columns.run(
            Kind::Backward,
            across.pixels,
            AS_IT_IS,
            Io::Apart(&self.between, 0, plane, start),
        )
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
        let ((axes @ [across, down], numbers, middle), [rows, columns]) =
            (self.axes(), &mut self.sides);
        columns.run(
            Kind::Forward,
            across.pixels,
            AS_IT_IS,
            Io::Apart(plane, start, &mut self.between, 0),
        )?;
        rows.run(
            Kind::Forward,
            down.band,
            AS_IT_IS,
            Io::Apart(&self.between, 0, &mut self.cells, 0),
        )?;
        if let Some(kernel) = &mut self.gather {
            resize(kernel, tones.count * TAPS)?;
            let (count, all, cells) = (tones.count as u32, tones.all.device(), self.cells.device());
            let place = [first as u32, adds.into()];
            return submit(
                kernel,
                (count, all, cells, numbers, middle, layer, products.device(), place),
                0,
                &[],
            );
        }
        let (cells, pairs) =
            (self.cells.host(), products.host_mut()[first..].par_iter_mut().zip(tones.host()));
        pairs.with_min_len(256).for_each(|(product, tone)| {
            let mut sum = if adds { *product } else { Complex32::ZERO };
            if let Some([columns, rows]) = taps(tone, axes, layer) {
                for (row, weight) in rows {
                    let terms = columns
                        .iter()
                        .map(|(col, tap)| cells[row * across.band + col] * tap.conj());
                    sum += terms.sum::<Complex32>() * weight.conj();
                }
            }
            *product = sum;
        });
        Ok(())
    }
}

/// A tone's cells in the band and their weights, along rows and along columns, unless it misses the layer.
fn taps(tone: &Tone, axes: [Axis; 2], layer: f32) -> Option<[[(usize, Complex32); TAPS]; 2]> {
    let weight = Some(tap_weight(layer - tone.layer)).filter(|&it| it > 0.0)?;
    Some([(0, weight, half_turns(tone.phase)), (1, 1.0, 0.0)].map(|(i, weight, phase)| {
        let (axis, place) = (axes[i], u64::from(tone.frequency[i]) * axes[i].cells as u64);
        let (cell, rest) =
            ((place >> 32) as usize + axis.offset(), place as u32 as f32 / 2f32.powi(32));
        std::array::from_fn(|tap| {
            let distance = tap as f32 - (TAPS / 2 - 1) as f32 - rest;
            (
                ((cell + tap) % axis.cells),
                polar(weight * tap_weight(distance), phase - axis.middle() * distance),
            )
        })
    }))
}
