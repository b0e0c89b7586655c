//! How a hologram of spots is computed.

use crate::encode::Encoding;
use crate::panel::Beam;
use crate::{Bench, Device, Error, Result};

/// How a hologram of spots is computed.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Options {
    pub(crate) device: Device,
    pub(crate) bench: Bench,
    pub(crate) iterations: usize,
    pub(crate) uniformity: f64,
    pub(super) seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            device: Device::default(),
            bench: Bench::new(),
            iterations: 40,
            uniformity: 0.995,
            seed: 0,
        }
    }
}

impl Options {
    /// The most iterations that can be asked for.
    pub const MAX_ITERATIONS: usize = 100_000;

    /// Even light and a 200 mm lens, to a uniformity of 0.995 in at most 40 iterations, on the best
    /// device.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where to compute.
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The lens's focal length in metres. The [bench](Self::bench) has the rest of an objective.
    pub fn focal_length(self, focal_length: f64) -> Self {
        Self { bench: self.bench.focal_length(focal_length), ..self }
    }

    /// The bench that the hologram is for, in place of any lens, beam or fill factor so far.
    ///
    /// With an [encoder](Bench::encoder), the spots are evened out and reported as its grey levels
    /// show them, and must be within the reach where its corrections steer them. An iris is passed
    /// over, since the spots are in its plane.
    pub fn bench(self, bench: Bench) -> Self {
        Self { bench: Bench { iris: None, ..bench }, ..self }
    }

    /// The light on the panel.
    pub fn beam(self, beam: Beam) -> Self {
        Self { bench: self.bench.beam(beam), ..self }
    }

    /// The share of the panel's area that its pixels fill, up to 1. A pixel's own diffraction dims
    /// the outer spots, and they are then driven harder. Without this, pixels are points.
    pub fn fill_factor(self, fill_factor: f64) -> Self {
        Self { bench: self.bench.fill_factor(fill_factor), ..self }
    }

    /// The most iterations in a run. The first fifth of them, and at least 8 or half, seek
    /// efficiency, so more give a little more of it.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// The [uniformity](super::Report::expected_uniformity) at which to stop, from 0 to 1.
    pub fn uniformity(self, uniformity: f64) -> Self {
        Self { uniformity, ..self }
    }

    /// Which random phases the spots start from.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.bench.objective.check_relay()?;
        let Self { bench: Bench { focal_length, .. }, iterations, uniformity, .. } = *self;
        if !(1e-6..=1e4).contains(&focal_length) {
            let reason = format!("{focal_length} m is not between 1 µm and 10 km");
            return Err(Error::invalid("focal length", reason));
        }
        if !(0.0..=1.0).contains(&uniformity) {
            let reason = format!("{uniformity} is not between 0 and 1");
            return Err(Error::invalid("uniformity", reason));
        }
        if self.bench.encoder.as_ref().is_some_and(|it| it.encoding == Encoding::Amplitude) {
            let reason = "`amplitude` loses the phase, which is all that a hologram of spots has";
            return Err(Error::invalid("encoding", reason));
        }
        check_iterations(iterations)
    }
}

pub(super) fn check_iterations(iterations: usize) -> Result<()> {
    if (1..=Options::MAX_ITERATIONS).contains(&iterations) {
        return Ok(());
    }
    let reason = format!("give 1 to {}, not {iterations}", Options::MAX_ITERATIONS);
    Err(Error::invalid("iterations", reason))
}
