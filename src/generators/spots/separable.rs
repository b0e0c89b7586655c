//! The sum of paraxial spots' waves as a matrix product, whose amplitudes pass through the host.

use num_complex::Complex32;

use crate::backend::quantize::phase_of;
use crate::backend::wave_sum::{Adjoint, Shape, Wave, WaveSum};
use crate::backend::{Backend, Buffer};
use crate::values::Tolerance;
use crate::{Grid, Result};

#[derive(Debug)]
pub(super) struct Separable {
    pixels: usize,
    sum: WaveSum,
    adjoint: Adjoint,
    wavelength: f64,
    spots: usize,
    /// Those that count, and the index of each.
    waves: Vec<Wave>,
    indices: Vec<usize>,
    /// For all places, and for those that count.
    values: Vec<Complex32>,
    products: Vec<Complex32>,
}

impl Separable {
    pub(super) fn new(backend: &Backend, grid: Grid) -> Result<Self> {
        Ok(Self {
            pixels: grid.pixels(),
            sum: WaveSum::new(
                backend,
                grid,
                Shape::Quadratic,
                Tolerance::new(Tolerance::DEFAULT)?,
            )?,
            adjoint: Adjoint::new(backend, grid)?,
            wavelength: 0.0,
            spots: 0,
            waves: Vec::new(),
            indices: Vec::new(),
            values: Vec::new(),
            products: Vec::new(),
        })
    }

    /// Takes each place's wave, if it counts. Only the first `spots` of them are summed.
    pub(super) fn aim(
        &mut self,
        wavelength: f64,
        waves: impl Iterator<Item = Option<Wave>>,
        spots: usize,
    ) {
        (self.wavelength, self.spots) = (wavelength, spots);
        self.waves.clear();
        self.indices.clear();
        self.values.clear();
        for wave in waves {
            self.indices.extend(wave.map(|_| self.values.len()));
            self.waves.extend(wave);
            self.values.push(Complex32::ZERO);
        }
        self.products.resize(self.waves.len(), Complex32::ZERO);
    }

    pub(super) fn sum(
        &mut self,
        amplitudes: &Buffer<Complex32>,
        (field, channel): (&mut Buffer<Complex32>, usize),
        progress: impl Fn(f64) -> Result<()>,
    ) -> Result<()> {
        let Self { sum, waves, indices, values, .. } = self;
        amplitudes.read(0, &mut values[..self.spots])?;
        field.zero_part(channel * self.pixels, self.pixels)?;
        let driven = |n: usize| {
            let (wave, by) = (waves[n], values[indices[n]]);
            Some(Wave {
                amplitude: by.norm_sqr().sqrt(),
                phase: wave.phase.wrapping_add(phase_of(by)),
                ..wave
            })
        };
        sum.add(
            field,
            channel,
            self.wavelength,
            indices.partition_point(|&it| it < self.spots),
            driven,
            progress,
        )
    }

    pub(super) fn project(
        &mut self,
        (light, plane): (&Buffer<Complex32>, usize),
        (results, first): (&mut Buffer<Complex32>, usize),
        progress: impl Fn(f64) -> Result<()>,
    ) -> Result<()> {
        let Self { adjoint, waves, indices, values, products, .. } = self;
        adjoint.project(light, plane, self.wavelength, waves, products, progress)?;
        values.fill(Complex32::ZERO);
        indices.iter().zip(&*products).for_each(|(&index, &product)| values[index] = product);
        results.write_in_turn(first, values)
    }
}
