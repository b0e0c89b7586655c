//! The overlap of the light with a target, as a loss and as figures.
//!
//! With v the light and t the target, of power 1, let L = Σ|v|² and O = Σ t̄·v over the samples that are
//! held. Where the phase is free, t takes that of v. The fidelity is |O|²/L, and the loss is
//! 1 − |O|²/L − η·ln |O|², after D. Bowman et al., "High-fidelity phase and amplitude control of phase-only
//! computer generated holograms using conjugate gradient minimisation", Opt. Express 25, 11692 (2017).
//! Its derivative by conj(v) is (|O|/L)²·(v − g·t), with g = O·(L/|O|² + η·L²/|O|⁴).
//!
//! A target has far fewer samples than the panel has pixels, so the sums are the host's, in f64.

use num_complex::{Complex32, Complex64};

use crate::Result;
use crate::backend::Buffer;
use crate::backend::lines::narrow;
use crate::solving::Loss;

/// The rms error is taken where the target has at least this share of its peak intensity.
const BRIGHT: f64 = 0.5;

/// What a shape's hologram gives, as its [encoder](crate::Bench::encoder) shows it, where the target is
/// not free.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Report {
    fidelity: f64,
    rms_error: f64,
    efficiency: f64,
    iterations: usize,
    held: [f64; 2],
}

impl Report {
    /// |Σ t̄·v|² / (Σ|t|²·Σ|v|²) of the target t and the light v, or of their moduli if the phase is free.
    pub fn fidelity(&self) -> f64 {
        self.fidelity
    }

    /// The rms of the intensity's relative error, where the target has at least half of its peak intensity.
    pub fn rms_error(&self) -> f64 {
        self.rms_error
    }

    /// The share of the beam's power that arrives.
    pub fn efficiency(&self) -> f64 {
        self.efficiency
    }

    /// The width and the height in metres of what is not free.
    pub fn held(&self) -> [f64; 2] {
        self.held
    }

    /// The iterations that ran.
    pub fn iterations(&self) -> usize {
        self.iterations
    }
}

#[derive(Debug)]
pub(super) struct Overlap {
    /// Of power 1, and 0 where the light is free.
    target: Vec<Complex64>,
    /// What the light is multiplied by.
    weights: Vec<f32>,
    holds_phase: bool,
    efficiency_weight: f64,
    /// The panel's, which is the beam's power. The loss is multiplied by them, which keeps gradients of order 1.
    pixels: f64,
    /// The last light, and its L and O.
    light: Vec<Complex32>,
    power: f64,
    overlap: Complex64,
}

fn wide(u: Complex32) -> Complex64 {
    Complex64::new(u.re.into(), u.im.into())
}

impl Overlap {
    pub(super) fn new(
        target: &[Complex32],
        weights: Vec<f32>,
        (holds_phase, efficiency_weight): (bool, f64),
        pixels: usize,
    ) -> Self {
        let mut target = Vec::from_iter(
            target.iter().map(|&it| if it.is_nan() { Complex64::ZERO } else { wide(it) }),
        );
        let norm = target.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
        target
            .iter_mut()
            .for_each(|it| *it = if holds_phase { *it } else { it.norm().into() } / norm);
        let (light, pixels) = (vec![Complex32::ZERO; target.len()], pixels as f64);
        Self {
            target,
            weights,
            holds_phase,
            efficiency_weight,
            pixels,
            light,
            power: 1.0,
            overlap: Complex64::ONE,
        }
    }

    /// One sample's v and t.
    #[inline(always)]
    fn pair(&self, index: usize) -> [Complex64; 2] {
        let (light, target) = (wide(self.light[index] * self.weights[index]), self.target[index]);
        [
            light,
            if self.holds_phase {
                target
            } else {
                light * (target.re / (light.norm_sqr() + 1e-60).sqrt())
            },
        ]
    }

    /// The figures of the last light.
    pub(super) fn report(&self, iterations: usize, held: [f64; 2]) -> Report {
        let peak = self.target.iter().map(Complex64::norm_sqr).fold(0.0, f64::max);
        let bright =
            (0..self.target.len()).filter(|&it| self.target[it].norm_sqr() >= BRIGHT * peak);
        let ratios = Vec::from_iter(
            bright.map(|it| self.pair(it)[0].norm_sqr() / self.target[it].norm_sqr()),
        );
        let mean = (ratios.iter().sum::<f64>() / ratios.len() as f64).max(f64::MIN_POSITIVE);
        let square = ratios.iter().map(|ratio| (ratio / mean - 1.0).powi(2)).sum::<f64>()
            / ratios.len() as f64;
        let fidelity = self.overlap.norm_sqr() / self.power;
        Report {
            fidelity,
            rms_error: square.sqrt(),
            efficiency: self.power / self.pixels,
            iterations,
            held,
        }
    }

    /// |O|². The floor keeps the loss finite where no light arrives.
    fn caught(&self) -> f64 {
        self.overlap.norm_sqr().max(1e-18)
    }
}

impl Loss for Overlap {
    fn value(&mut self, light: &Buffer<Complex32>) -> Result<f64> {
        light.read(0, &mut self.light)?;
        (self.power, self.overlap) = (1e-12, Complex64::ZERO);
        for index in 0..self.target.len() {
            let [light, target] = self.pair(index);
            self.power += light.norm_sqr();
            self.overlap += target.conj() * light;
        }
        Ok(self.pixels * (self.error(0.0) - self.efficiency_weight * self.caught().ln()))
    }

    fn error(&self, _noise: f64) -> f64 {
        1.0 - self.caught() / self.power
    }

    fn residual(&mut self, light: &mut Buffer<Complex32>) -> Result<()> {
        let ratio = self.power / self.caught();
        let gain = self.overlap * ratio * (1.0 + self.efficiency_weight * ratio);
        for index in 0..self.target.len() {
            let [light, target] = self.pair(index);
            self.light[index] = narrow(light - gain * target) * self.weights[index];
        }
        light.write(0, &self.light)
    }

    fn factor(&self) -> f64 {
        self.pixels * self.caught() / self.power.powi(2)
    }

    fn weight(&self) -> f64 {
        1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Backend;

    #[test]
    fn its_residual_is_the_derivative_of_its_value() {
        let mut random = fastrand::Rng::with_seed(0);
        let [mut target, light, step] = [(); 3].map(|()| {
            Vec::from_iter((0..12).map(|_| Complex32::new(random.f32(), random.f32() - 0.5)))
        });
        let mut weights = Vec::from_iter((0..12).map(|_| 0.5 + random.f32()));
        (target[3].re, weights[3]) = (f32::NAN, 0.0);
        for holds_phase in [false, true] {
            let mut loss = Overlap::new(&target, weights.clone(), (holds_phase, 0.3), 7);
            let moved =
                |along: f32| light.iter().zip(&step).map(|(u, step)| u + step * along).collect();
            let [ahead, behind, mut here] =
                [1e-2, -1e-2, 0.0].map(|it| Buffer::from_vec(&Backend::HOST, moved(it)).unwrap());
            let [up, down, _] = [&ahead, &behind, &here].map(|it| loss.value(it).unwrap());
            loss.residual(&mut here).unwrap();
            let product: f32 = here
                .to_vec()
                .unwrap()
                .iter()
                .zip(&step)
                .map(|(u, step)| (u * step.conj()).re)
                .sum();
            let (found, wanted) = (2.0 * loss.factor() * f64::from(product), (up - down) / 2e-2);
            assert!((found / wanted - 1.0).abs() < 2e-3, "{found} is not {wanted}");
        }
    }
}
