//! The band of spatial frequencies that recording planes carry.
//!
//! Frequencies are shares of the Nyquist frequency. A pixel gets its light from the frequency f of
//! the ray that joins it to the point, blurred over a Fresnel zone. So a window W(f) multiplies the
//! formula by W at that ray, with the variance σ² of its edge made σ² + iτ², τ = 2p/√(2πλ|d|).

use std::f64::consts::{SQRT_2, TAU};

use libm::erfc;

use super::budget::Budget;

/// The sharpest edge that taps are fitted to.
const SHARPEST: f64 = 0.012;

/// A window that is flat, and then falls as the error function.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Band {
    /// Where it is a half.
    pub edge: f64,
    /// The standard deviation of its fall.
    pub blur: f64,
}

/// The rays along one axis, from a scene to the panel.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rays {
    /// The frequency of the steepest.
    pub steepest: f64,
    /// λ|d|/p² for the nearest point.
    pub spread: f64,
}

impl Band {
    /// The window of the rolled-off definition: flat to 0.8, and gone at 1. Users' results depend on
    /// it, so it must never change.
    pub(super) const ROLLED_OFF: Self = Self { edge: 0.88, blur: 0.024 };

    /// A narrow band that is flat for these rays, if the pixels can carry one. Its figures come in
    /// steps, so that the frames of a moving scene share a few.
    pub(super) fn flat_for(rays: Rays, budget: Budget) -> Option<Self> {
        let in_steps = |value: f64, round: fn(f64) -> f64| (round(4.0 * value.log2()) / 4.0).exp2();
        let blur = in_steps(rays.zone().max(SHARPEST), f64::ceil);
        let room =
            in_steps(1.0 - rays.steepest - budget.deviations() * rays.widen(blur), f64::floor);
        (room >= budget.deviations() * blur && room < 1.0)
            .then_some(Self { edge: 1.0 - room, blur })
    }

    /// The rolled-off band, or a narrower one where the rays cannot tell the two apart.
    pub(super) fn rolled_off_for(rays: Rays, budget: Budget) -> Self {
        let Self { edge, blur } = Self::ROLLED_OFF;
        let is_flat = rays.steepest + budget.deviations() * rays.widen(blur) <= edge;
        Self::flat_for(rays, budget).filter(|_| is_flat).unwrap_or(Self::ROLLED_OFF)
    }

    pub(super) fn window(self, frequency: f64) -> f64 {
        between(frequency, [-self.edge, self.edge], self.blur)
    }

    /// The frequency past which the window is within the budget of 0.
    pub(super) fn end(self, budget: Budget) -> f64 {
        (self.edge + budget.deviations() * self.blur).min(1.0)
    }
}

impl Rays {
    /// τ.
    fn zone(self) -> f64 {
        2.0 / (TAU * self.spread).sqrt()
    }

    /// The standard deviation with which an edge's effect fades into the flat part.
    fn widen(self, blur: f64) -> f64 {
        blur.hypot(self.zone().powi(2) / blur)
    }
}

/// 1 from `low` to `high` and 0 outside, blurred by a Gaussian of this standard deviation.
pub(super) fn between(value: f64, [low, high]: [f64; 2], blur: f64) -> f64 {
    let below = |edge: f64| match (value - edge) / (SQRT_2 * blur) {
        ..-6.0 => 1.0,
        6.0.. => 0.0,
        deviations => 0.5 * erfc(deviations),
    };
    below(high) - below(low)
}
