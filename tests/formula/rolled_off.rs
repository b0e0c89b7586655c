//! The band-limited wave in f64: each point's angular spectrum, times a window on each axis.

#![allow(dead_code)] // The tests and the benchmark each use a part.

use std::f64::consts::{FRAC_2_SQRT_PI, SQRT_2, TAU};

use holo_gen::Grid;
use holo_gen::point_cloud::{Model, PointCloud};
use ndarray::{Array2, Axis, s};
use num_complex::Complex64;
use rayon::prelude::*;

use crate::formula::{offset, uncut};

const EDGE: f64 = 0.97;
const BLUR: f64 = 0.0075;

/// The whole field, by the trapezium rule on `side`² frequencies. That repeats the scene every
/// `side` pixels, so the copies' light must not reach the grid.
pub(crate) fn field(
    cloud: &PointCloud,
    (model, grid, wavelength): (Model, Grid, f64),
    side: usize,
) -> Array2<Complex64> {
    let cycles = |bin: usize| ((bin + side / 2) % side) as f64 / side as f64 - 0.5;
    let window = |bin| 0.5 * libm::erfc((2.0 * cycles(bin).abs() - EDGE) / (BLUR * SQRT_2));
    let windows: Vec<_> = (0..side).map(window).collect();
    let (amplitudes, phases) = (cloud.amplitudes().unwrap(), cloud.phases().unwrap());
    let value = |index: usize| {
        let (row, col) = (index / side, index % side);
        let [fx, fy] = [cycles(col) / grid.pitch()[0], -cycles(row) / grid.pitch()[1]];
        let fz = match model {
            Model::Fresnel => wavelength.recip() - wavelength * (fx * fx + fy * fy) / 2.0,
            _ => (wavelength.powi(-2) - fx * fx - fy * fy).sqrt(),
        };
        let terms =
            cloud.positions().iter().zip(amplitudes).zip(phases).map(|((&point, &a), phase)| {
                let [dx, dy, d] = offset(grid, point, [0, 0]);
                Complex64::from_polar(a.into(), phase + TAU * (fx * dx + fy * dy + fz * d).fract())
            });
        terms.sum::<Complex64>() * windows[row] * windows[col] / (side * side) as f64
    };
    let values = (0..side * side).into_par_iter().map(value).collect();
    let mut values = Array2::from_shape_vec((side, side), values).unwrap();
    let inverse = rustfft::FftPlanner::new().plan_fft_inverse(side);
    for axis in [1, 0] {
        for mut lane in values.lanes_mut(Axis(axis)) {
            let mut line = lane.to_vec();
            inverse.process(&mut line);
            lane.assign(&ndarray::aview1(&line));
        }
    }
    values.slice_move(s![..grid.height(), ..grid.width()])
}

/// One term by stationary phase: the formula times the window at its ray, blurred by a Fresnel zone.
/// At 8 µm that is good to 1e-4 from some 1,000 p²/λ away.
pub(crate) fn far_term(
    (model, grid, wavelength): (Model, Grid, f64),
    point: [f64; 3],
    pixel: [usize; 2],
) -> Complex64 {
    let [dx, dy, d] = offset(grid, point, pixel);
    let r = if model == Model::Fresnel { d.abs() } else { (dx * dx + dy * dy + d * d).sqrt() };
    let window = |side: f64, pitch: f64| {
        let (sine, nyquist) = (side / r, wavelength / (2.0 * pitch));
        // Halfway from the ray to the edge.
        let slant = if model == Model::Fresnel { 0.0 } else { 0.5 * (sine.abs() + EDGE * nyquist) };
        let zone2 =
            4.0 * pitch * pitch * (1.0 - slant * slant) / (TAU * wavelength * r.copysign(d));
        let width = (2.0 * Complex64::new(BLUR * BLUR, -zone2)).sqrt();
        0.5 * (erfc((sine / nyquist - EDGE) / width) - erfc((sine / nyquist + EDGE) / width))
    };
    window(dx, grid.pitch()[0])
        * window(dy, grid.pitch()[1])
        * uncut(model, grid, wavelength, [dx, dy, d])
}

/// For z within 45° of the real axis: by its Taylor series near 0, and else by Laplace's fraction.
fn erfc(z: Complex64) -> Complex64 {
    if z.re < 0.0 {
        return 2.0 - erfc(-z);
    }
    if (z * z).re > 25.0 {
        return Complex64::ZERO;
    }
    if z.norm_sqr() > 12.0 {
        let fraction = (1..=12).rev().fold(z, |rest, n| z + 0.5 * f64::from(n) / rest);
        return 0.5 * FRAC_2_SQRT_PI * (-z * z).exp() / fraction;
    }
    let (mut power, mut sum, mut n) = (z, z, 0.0);
    while power.l1_norm() > 1e-9 {
        n += 1.0;
        power *= -z * z / n;
        sum += power / (2.0 * n + 1.0);
    }
    1.0 - FRAC_2_SQRT_PI * sum
}
