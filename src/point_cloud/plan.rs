//! Point-cloud holograms, planned once for one panel.

use std::f64::consts::TAU;

use rayon::prelude::*;

use super::source::{Source, is_in_plane};
use super::{Method, Model, Options, PointCloud};
use crate::backend::Backend;
use crate::backend::phase::to_phase;
use crate::backend::wave_sum::{Shape, WaveSum};
use crate::optics::random;
use crate::{DeviceField, Error, Monitor, Optics, Phase, Result};

/// Computes the holograms of any number of clouds. Its memory does not depend on their size, and
/// a run allocates none.
#[derive(Debug)]
pub struct Plan {
    optics: Optics,
    options: Options,
    backend: Backend,
    /// One for each channel.
    sources: Vec<Source>,
    sum: WaveSum,
}

/// What a run did, and which points it could make little of.
#[derive(Debug, Clone, PartialEq)]
pub struct Report {
    method: Method,
    in_plane: usize,
    too_near: usize,
    near_limit: f64,
    unreached: usize,
}

impl Plan {
    /// Plans for holograms with these optics.
    pub fn new(optics: &Optics, options: &Options) -> Result<Self> {
        let tolerance = options.checked_tolerance()?;
        let backend = Backend::open(options.device)?;
        let shape = match options.model {
            Model::RayleighSommerfeld => Shape::Spherical,
            Model::Fresnel => Shape::Parabolic,
        };
        let source = |&wavelength| Source::new(optics.grid(), wavelength, options.model);
        Ok(Self {
            optics: optics.clone(),
            options: options.clone(),
            sources: optics.wavelengths().iter().map(source).collect(),
            sum: WaveSum::new(&backend, optics.grid(), shape, tolerance)?,
            backend,
        })
    }

    /// A dark field that suits this plan.
    pub fn field(&self) -> Result<DeviceField> {
        DeviceField::zeros_on(&self.optics, &self.backend)
    }

    /// Replaces `field` by the hologram of `cloud`, whose positions are in metres.
    pub fn run(
        &mut self,
        cloud: &PointCloud,
        field: &mut DeviceField,
        monitor: &Monitor,
    ) -> Result<Report> {
        let report = self.queue(cloud, field, monitor).map(|()| self.report(cloud));
        self.backend.finish_after(report)
    }

    fn queue(
        &mut self,
        cloud: &PointCloud,
        field: &mut DeviceField,
        monitor: &Monitor,
    ) -> Result<()> {
        let Options { phase, seed, .. } = self.options;
        if phase == Phase::Given && cloud.phases().is_none() {
            return Err(Error::invalid("phase", "the points have no phases of their own"));
        }
        let values = field.values_mut(&self.optics, &self.backend)?;
        monitor.report(0.0)?;
        values.fill_zero()?;
        let channels = self.optics.channels();
        for (channel, source) in self.sources.iter().enumerate() {
            let wave = |index: usize| {
                let phase = match (phase, cloud.phases()) {
                    (Phase::Zero, _) => 0,
                    (Phase::Auto | Phase::Given, Some(phases)) => to_phase(phases[index] / TAU),
                    _ => random::phase(seed, index as u64, channel),
                };
                let amplitude = cloud.amplitude(index, channel, channels);
                source.wave(cloud.positions()[index], amplitude, phase)
            };
            let progress = |share| monitor.report((channel as f64 + share) / channels as f64);
            let wavelength = self.optics.wavelengths()[channel];
            self.sum.add(values, channel, wavelength, cloud.len(), wave, progress)?;
        }
        Ok(())
    }

    fn report(&self, cloud: &PointCloud) -> Report {
        let [px, py] = self.optics.grid().pitch();
        let near_limit = 4.0 * px.max(py).powi(2) / self.optics.shortest_wavelength();
        let method = match self.options.method {
            Method::Auto | Method::Sum => Method::Sum,
        };
        let sources = &self.sources;
        let fault = |&point: &[f64; 3]| {
            if is_in_plane(point) {
                [1, 0, 0]
            } else if point[2].abs() < near_limit {
                [0, 1, 0]
            } else {
                [0, 0, usize::from(sources.iter().all(|source| source.reach(point).is_none()))]
            }
        };
        let faults = cloud.positions().par_iter().with_min_len(1024).map(fault);
        let [in_plane, too_near, unreached] =
            faults.reduce(|| [0; 3], |a, b| [0, 1, 2].map(|i| a[i] + b[i]));
        Report { method, in_plane, too_near, near_limit, unreached }
    }
}

impl Report {
    /// The method that ran; never [`Method::Auto`].
    pub fn method(&self) -> Method {
        self.method
    }

    /// The points that were dropped because they lie in the hologram's plane.
    pub fn in_plane(&self) -> usize {
        self.in_plane
    }

    /// The other points nearer than [`near_limit`](Self::near_limit). They cover too few pixels to
    /// focus.
    pub fn too_near(&self) -> usize {
        self.too_near
    }

    /// 4p²/λ in metres, for the larger pitch and the shortest wavelength.
    pub fn near_limit(&self) -> f64 {
        self.near_limit
    }

    /// The other points that reach no pixel at any wavelength: they are too far to the side for
    /// their distance.
    pub fn unreached(&self) -> usize {
        self.unreached
    }
}
