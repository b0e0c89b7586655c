//! Adding up a scene's waves, by the method that suits it.

use num_complex::Complex32;
use rayon::prelude::*;

use super::scene::Scene;
use super::source::{Source, is_in_plane};
use super::{Method, Model, Options, Report};
use crate::backend::wave_sum::{Shape, WaveSum};
use crate::backend::{Backend, Buffer};
use crate::{Optics, Result};

#[derive(Debug)]
pub(super) struct Summation {
    optics: Optics,
    /// One for each channel.
    sources: Vec<Source>,
    sum: WaveSum,
}

impl Summation {
    pub(super) fn new(backend: &Backend, optics: &Optics, options: &Options) -> Result<Self> {
        let shape = match options.model {
            Model::RayleighSommerfeld => Shape::Spherical,
            Model::Fresnel => Shape::Parabolic,
        };
        let source = |&wavelength| Source::new(optics.grid(), wavelength, options.model);
        Ok(Self {
            optics: optics.clone(),
            sources: optics.wavelengths().iter().map(source).collect(),
            sum: WaveSum::new(backend, optics.grid(), shape, options.checked_tolerance()?)?,
        })
    }

    /// Queues the replacing of `values`, which hold every channel, by the scene's hologram.
    /// `progress` hears the share done, and stops the work by failing.
    pub(super) fn queue(
        &mut self,
        scene: &Scene,
        values: &mut Buffer<Complex32>,
        progress: &dyn Fn(f64) -> Result<()>,
    ) -> Result<Report> {
        progress(0.0)?;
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
        Ok(self.report(scene))
    }

    pub(super) fn report(&self, scene: &Scene) -> Report {
        let [px, py] = self.optics.grid().pitch();
        let near_limit = 4.0 * px.max(py).powi(2) / self.optics.shortest_wavelength();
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
        let [in_plane, too_near, unreached] =
            faults.reduce(|| [0; 3], |a, b| [0, 1, 2].map(|i| a[i] + b[i]));
        Report { method: Method::Sum, in_plane, too_near, near_limit, unreached, hidden: 0 }
    }
}
