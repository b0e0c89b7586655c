//! The waves of the points in a slab, on the plane through its middle.
//!
//! With squared direction sines a and b, a point at δ from the plane has the spectrum
//! exp(2πi·(δ/λ)·(√(1 − a − b) − 1)). All of that separates but for about −u(a)·u(b)/4, where
//! u(a) = 2/√(1 − a) − 2. With u = u₀(1 + v) and v from −1 to 1 across the band, only the part
//! −u₀(a)·u₀(b)·v(a)·v(b)/4 is left, which is four times smaller. Its Taylor series gives the terms.

use std::f64::consts::PI;

use super::band::Band;
use crate::point_cloud::Model;

/// A slab at one wavelength. Arrays of two are `[x, y]`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Slab {
    pub model: Model,
    pub wavelength: f64,
    pub pitch: [f64; 2],
    pub bands: [Band; 2],
    /// Half its thickness, in metres.
    pub half: f64,
}

impl Slab {
    /// The squared direction sine of a frequency, given as a share of the Nyquist frequency.
    pub(super) fn sine2(&self, axis: usize, frequency: f64) -> f64 {
        (frequency * self.wavelength / (2.0 * self.pitch[axis])).powi(2)
    }

    /// How many pixels the band's edge moves to the side across half the slab.
    pub(super) fn spread(&self, axis: usize) -> f64 {
        self.half * self.sine2(axis, self.bands[axis].edge).sqrt() / self.pitch[axis]
    }

    /// The phase in radians that separates along an axis, across half the slab, and v.
    pub(super) fn phase(&self, axis: usize, frequency: f64) -> (f64, f64) {
        // A plane is refused long before this, but frequencies outside the band must stay finite.
        let (a, radians) = (self.sine2(axis, frequency).min(0.5), self.radians());
        if self.model == Model::Fresnel {
            return (-0.5 * radians * self.sine2(axis, frequency), 0.0);
        }
        let [own, other] = [axis, 1 - axis].map(|axis| self.middle(axis));
        let separable = -a / (1.0 + (1.0 - a).sqrt()) - 0.25 * (excess(a) - 0.5 * own) * other;
        (radians * separable, excess(a) / own - 1.0)
    }

    /// The phase in radians that does not separate, across half the slab and at v = 1.
    pub(super) fn cross(&self) -> f64 {
        match self.model {
            Model::Fresnel => 0.0,
            Model::RayleighSommerfeld => 0.25 * self.radians() * self.middle(0) * self.middle(1),
        }
    }

    /// What this many terms miss at most: the series' next, and what −u(a)·u(b)/4 leaves out.
    pub(super) fn error(&self, terms: usize) -> f64 {
        let next: f64 = (1..=terms).map(|n| self.cross() / n as f64).product();
        next + 6.0 * self.cross() * self.middle(0) * self.middle(1)
    }

    fn radians(&self) -> f64 {
        2.0 * PI * self.half / self.wavelength
    }

    /// u₀.
    fn middle(&self, axis: usize) -> f64 {
        0.5 * excess(self.sine2(axis, self.bands[axis].edge).min(0.5))
    }
}

/// u.
fn excess(sine2: f64) -> f64 {
    let cosine = (1.0 - sine2).sqrt();
    2.0 * sine2 / (cosine * (1.0 + cosine))
}
