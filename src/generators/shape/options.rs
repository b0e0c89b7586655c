//! How a shape's hologram is searched for.

use crate::{Bench, Device, Result, optimize};

/// The efficiency's weights that leave a fidelity above 0.999 where the phase is held, and an rms error below
/// 1 % where it is free.
const FOR_FIELD: f64 = 0.01;
const FOR_INTENSITY: f64 = 0.002;

/// How a shape's hologram is searched for.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Options {
    pub(crate) device: Device,
    pub(crate) bench: Bench,
    iterations: usize,
    efficiency_weight: Option<f64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            device: Device::default(),
            bench: Bench::new(),
            iterations: 200,
            efficiency_weight: None,
        }
    }
}

impl Options {
    /// Even light and a 200 mm lens, in 200 iterations, on the best device.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where to compute.
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The bench, with its beam and its lens. With an [encoder](Bench::encoder), the hologram is made for
    /// its grey levels, and the figures are theirs. An iris is passed over, since the shape is in its plane.
    pub fn bench(self, bench: Bench) -> Self {
        Self { bench: Bench { iris: None, ..bench }, ..self }
    }

    /// The iterations of the search. Fixing pixels to few levels takes as many again.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// Trades fidelity for light, from 0 to 1. It is 0.01 where the phase is held, and else 0.002.
    pub fn efficiency_weight(self, weight: f64) -> Self {
        Self { efficiency_weight: Some(weight), ..self }
    }

    pub(super) fn weight(&self, holds_phase: bool) -> f64 {
        self.efficiency_weight.unwrap_or(if holds_phase { FOR_FIELD } else { FOR_INTENSITY })
    }

    pub(super) fn search(&self) -> optimize::Options {
        let options = optimize::Options::new().bench(self.bench.clone());
        options.iterations(self.iterations).efficiency_weight(self.weight(true))
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.bench.objective.check_relay()?;
        crate::values::require(self.bench.focal_length > 0.0, "focal length", || {
            "it must be above 0".into()
        })?;
        self.search().check()
    }
}
