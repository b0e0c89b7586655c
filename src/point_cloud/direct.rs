//! The exact sum: every wave on every pixel that it reaches.

use num_complex::Complex32;
use rayon::prelude::*;

use super::Model;
use super::scene::Scene;
use super::source::{Source, is_in_plane, near_limit};
use crate::backend::wave_sum::{Shape, WaveSum};
use crate::backend::{Backend, Buffer};
use crate::optics::Tolerance;
use crate::{Optics, Result};

#[derive(Debug)]
pub(super) struct DirectSum {
    optics: Optics,
    /// One for each channel.
    sources: Vec<Source>,
    sum: WaveSum,
}

impl DirectSum {
    pub(super) fn new(
        backend: &Backend,
        optics: &Optics,
        model: Model,
        tolerance: Tolerance,
    ) -> Result<Self> {
        let shape = match model {
            Model::RayleighSommerfeld => Shape::Spherical,
            Model::Fresnel => Shape::Parabolic,
        };
        let source = |&wavelength| Source::new(optics.grid(), wavelength, model);
        Ok(Self {
            optics: optics.clone(),
            sources: optics.wavelengths().iter().map(source).collect(),
            sum: WaveSum::new(backend, optics.grid(), shape, tolerance)?,
        })
    }

    /// As [`Summation::queue`](super::summation::Summation::queue).
    pub(super) fn queue(
        &mut self,
        scene: &Scene,
        values: &mut Buffer<Complex32>,
        progress: &dyn Fn(f64) -> Result<()>,
    ) -> Result<()> {
        values.fill_zero()?;
        let channels = self.optics.channels();
        for (channel, source) in self.sources.iter().enumerate() {
            let wave = |n: usize| {
                let index = scene.index(n);
                let amplitude = scene.cloud.amplitude(index, channel, channels);
                source.wave(scene.position(index), amplitude, scene.phase(index, channel))
            };
            let progress = |share| progress((channel as f64 + share) / channels as f64);
            let wavelength = self.optics.wavelengths()[channel];
            self.sum.add(values, channel, wavelength, scene.len(), wave, progress)?;
        }
        Ok(())
    }

    /// The points in the hologram's plane, the others too near it, and the others that reach no pixel.
    pub(super) fn faults(&self, scene: &Scene) -> [usize; 3] {
        let near_limit = near_limit(&self.optics);
        let sources = &self.sources;
        let fault = |n: usize| {
            let point = scene.position(scene.index(n));
            if is_in_plane(point) {
                [1, 0, 0]
            } else if point[2].abs() < near_limit {
                [0, 1, 0]
            } else {
                [0, 0, usize::from(sources.iter().all(|source| source.reach(point).is_none()))]
            }
        };
        let faults = (0..scene.len()).into_par_iter().with_min_len(1024).map(fault);
        faults.reduce(|| [0; 3], |a, b| [0, 1, 2].map(|i| a[i] + b[i]))
    }
}
