//! Diffraction in f64, by routes that share nothing with the library's.

#![allow(dead_code)] // Each user takes a part.

pub(crate) mod quadrature;

use std::f64::consts::{PI, TAU};

use holo_gen::{Complex32, Field, Grid, Optics};
use ndarray::{Array3, ArrayView2};
use num_complex::Complex64;

pub(crate) fn widen(value: Complex32) -> Complex64 {
    Complex64::new(value.re.into(), value.im.into())
}

/// The field with the values `u(wavelength, x, y)`.
pub(crate) fn sample(optics: &Optics, mut u: impl FnMut(f64, f64, f64) -> Complex64) -> Field {
    let values = Array3::from_shape_fn(optics.shape(), |(channel, row, col)| {
        let value = u(optics.wavelengths()[channel], optics.grid().x(col), optics.grid().y(row));
        Complex32::new(value.re as f32, value.im as f32)
    });
    Field::new(optics, values).unwrap()
}

pub(crate) fn random_phase(optics: &Optics, seed: u64) -> Field {
    let mut rng = fastrand::Rng::with_seed(seed);
    sample(optics, |_, _, _| Complex64::cis(TAU * rng.f64()))
}

/// Random plane waves out to `share` of the Nyquist frequency, one of them at that limit on both
/// axes, under a window that fades to nothing.
pub(crate) fn smooth(optics: &Optics, share: f64, seed: u64) -> Field {
    let (mut rng, grid) = (fastrand::Rng::with_seed(seed), optics.grid());
    let mut waves: Vec<_> = (0..12).map(|_| [(); 3].map(|()| 2.0 * rng.f64() - 1.0)).collect();
    waves[0] = [1.0, -1.0, 0.0];
    // The window widens each wave's spectrum by three cycles a side.
    let limit = grid.size().map(|side| (share / 2.0 - 3.0 / side as f64).max(0.0));
    let fade = |at: f64, side: usize| (PI * at / side as f64).cos().powi(4);
    sample(optics, |_, x, y| {
        let (x, y) = (x / grid.pitch()[0], y / grid.pitch()[1]);
        let wave = |&[a, b, phase]: &[f64; 3]| {
            Complex64::cis(TAU * (a * limit[0] * x + b * limit[1] * y + phase))
        };
        waves.iter().map(wave).sum::<Complex64>() * fade(x, grid.width()) * fade(y, grid.height())
    })
}

pub(crate) fn norm(field: &Field) -> f64 {
    field.view().iter().map(|&value| widen(value).norm_sqr()).sum::<f64>().sqrt()
}

/// The L2 norm of the difference.
pub(crate) fn gap(a: &Field, b: &Field) -> f64 {
    assert_eq!(a.optics(), b.optics());
    let squares = a.view().into_iter().zip(b.view()).map(|(&a, &b)| widen(a - b).norm_sqr());
    squares.sum::<f64>().sqrt()
}

pub(crate) fn error(got: &Field, want: &Field) -> f64 {
    gap(got, want) / norm(want)
}

/// A Gaussian beam, as the wave of a source at a complex position. That solves the Helmholtz
/// equation exactly, at any tilt.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Beam {
    /// The radius at which the amplitude is 1/e, and where that is least.
    pub waist: f64,
    pub focus: [f64; 3],
    /// The direction's x and y.
    pub sines: [f64; 2],
}

impl Beam {
    pub(crate) fn at(&self, wavelength: f64, point: [f64; 3]) -> Complex64 {
        let (range, [a, b]) = (PI * self.waist.powi(2) / wavelength, self.sines);
        let direction = [a, b, (1.0 - a * a - b * b).sqrt()];
        let part = |i: usize| Complex64::new(range * direction[i], point[i] - self.focus[i]);
        let root = (0..3).map(|i| part(i) * part(i)).sum::<Complex64>().sqrt();
        (TAU / wavelength * (root - range)).exp() * range / root
    }
}

/// The Rayleigh-Sommerfeld integral at one point, as a sum over the pixels.
///
/// The kernel is faded out where its fringes pass the Nyquist frequency. So this is right for a
/// smooth field, once that is hundreds of pixels from the point or outside the window.
pub(crate) fn direct(
    plane: ArrayView2<Complex32>,
    (grid, wavelength): (Grid, f64),
    [x, y, z]: [f64; 3],
) -> Complex64 {
    let (k, [px, py]) = (TAU / wavelength, grid.pitch());
    let fade = |lag: f64, pitch: f64| {
        let beyond = (lag / z).abs() * 2.0 * pitch / wavelength - 1.0;
        (1.0 + (PI * (beyond / 0.3).clamp(0.0, 1.0)).cos()) / 2.0
    };
    let near = |lag: f64, pitch| Some((lag, fade(lag, pitch))).filter(|&(_, weight)| weight > 0.0);
    let cols: Vec<_> =
        (0..grid.width()).filter_map(|i| Some((i, near(x - grid.x(i), px)?))).collect();
    let mut sum = Complex64::ZERO;
    for (row, (dy, down)) in (0..grid.height()).filter_map(|i| Some((i, near(y - grid.y(i), py)?)))
    {
        for &(col, (dx, across)) in &cols {
            let r = (dx * dx + dy * dy + z * z).sqrt();
            let kernel = Complex64::new(1.0 / r, -k) * Complex64::cis(k * r) * z.abs() / (r * r);
            let kernel = if z < 0.0 { kernel.conj() } else { kernel };
            sum += widen(plane[[row, col]]) * kernel * across * down;
        }
    }
    sum * px * py / TAU
}
