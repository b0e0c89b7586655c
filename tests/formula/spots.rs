//! What spots receive through a lens, by the definition and in f64.

#![allow(dead_code)] // Each test and benchmark uses a part.

use std::f64::consts::{PI, TAU};

use holo_gen::Grid;
use ndarray::{Array2, ArrayView2};
use num_complex::Complex64;
use rayon::prelude::*;

/// Σ u·exp(−2πi(xX + yY)/λf − iπZ(x² + y²)/λf²) for each spot, over Σ|u|.
pub(crate) fn received(
    light: ArrayView2<Complex64>,
    positions: &[[f64; 3]],
    setup: (Grid, f64, f64),
) -> Vec<Complex64> {
    positions.par_chunks(128).flat_map_iter(|some| received_by(light, some, setup)).collect()
}

fn received_by(
    light: ArrayView2<Complex64>,
    positions: &[[f64; 3]],
    (grid, wavelength, focal_length): (Grid, f64, f64),
) -> Vec<Complex64> {
    let factor = |at: f64, side: f64, depth: f64| {
        let path = 2.0 * at * side + depth * at * at / focal_length;
        Complex64::cis(-PI * path / (wavelength * focal_length))
    };
    let across = Array2::from_shape_fn([grid.width(), positions.len()], |(col, spot)| {
        factor(grid.x(col), positions[spot][0], positions[spot][2])
    });
    let (rows, full) = (light.dot(&across), light.iter().map(|u| u.norm()).sum::<f64>());
    let spots = rows.columns().into_iter().zip(positions).map(|(sums, &[_, y, z])| {
        sums.iter().enumerate().map(|(row, sum)| sum * factor(grid.y(row), y, z)).sum::<Complex64>()
    });
    spots.map(|sum| sum / full).collect()
}

/// The light that leaves an evenly lit panel which shows an 8-bit phase image.
pub(crate) fn shown(levels: ArrayView2<u8>) -> Array2<Complex64> {
    levels.mapv(|level| Complex64::cis(TAU * f64::from(level) / 256.0))
}

/// 1 − (max − min)/(max + min).
pub(crate) fn uniformity(values: impl IntoIterator<Item = f64>) -> f64 {
    let (low, high) =
        values.into_iter().fold((f64::MAX, 0f64), |(low, high), v| (low.min(v), high.max(v)));
    1.0 - (high - low) / (high + low)
}

/// A square array about `center`.
pub(crate) fn array(side: usize, spacing: f64, center: [f64; 2]) -> Vec<[f64; 3]> {
    let at = |index: usize| (index as f64 - 0.5 * (side - 1) as f64) * spacing;
    (0..side * side).map(|i| [center[0] + at(i % side), center[1] + at(i / side), 0.0]).collect()
}

/// An objective: its numerical aperture, its medium's index, and where its axis meets the panel.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Objective {
    pub aperture: f64,
    pub index: f64,
    pub center: [f64; 2],
}

/// Σ u·exp(−2πi(xX + yY)/λf + ikZ(√(n² − ρ²) − n) − i·own) over the pupil, over Σ|u| there. `own` takes a
/// spot's number, and a place on the pupil's unit disc.
pub(crate) fn through_objective(
    light: ArrayView2<Complex64>,
    positions: &[[f64; 3]],
    (grid, wavelength, focal_length): (Grid, f64, f64),
    Objective { aperture, index, center }: Objective,
    own: impl Fn(usize, Complex64) -> f64,
) -> Vec<Complex64> {
    let ray = |((row, col), &u): ((usize, usize), &Complex64)| {
        let sines = Complex64::new(grid.x(col) - center[0], grid.y(row) - center[1]) / focal_length;
        (sines.norm() <= aperture)
            .then(|| (u, sines, (index * index - sines.norm_sqr()).sqrt() - index))
    };
    let rays = Vec::from_iter(light.indexed_iter().filter_map(ray));
    let full: f64 = rays.iter().map(|ray| ray.0.norm()).sum();
    let received = |(spot, &[x, y, z]): (usize, &[f64; 3])| {
        let term = |&(u, sines, cosine): &(Complex64, Complex64, f64)| {
            let path = z * cosine - x * sines.re - y * sines.im;
            u * Complex64::cis(TAU * path / wavelength - own(spot, sines / aperture))
        };
        rays.iter().map(term).sum::<Complex64>() / full
    };
    positions.iter().enumerate().map(received).collect()
}
