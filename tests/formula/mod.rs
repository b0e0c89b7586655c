//! The point-cloud formulas in f64, written out as the manual gives them.

use std::f64::consts::TAU;

use holo_gen::Grid;
use holo_gen::point_cloud::{Model, PointCloud};
use ndarray::ArrayView2;
use num_complex::Complex64;
use rayon::prelude::*;

/// What a point of unit amplitude and no phase adds to a pixel.
pub(crate) fn term(
    model: Model,
    grid: Grid,
    wavelength: f64,
    point: [f64; 3],
    pixel: [usize; 2],
) -> Complex64 {
    let ([px, py], [dx, dy, d]) = (grid.pitch(), offset(grid, point, pixel));
    let reaches = |offset: f64, pitch: f64| match (model, wavelength / (2.0 * pitch)) {
        (Model::Fresnel, sine) => offset.abs() <= d.abs() * sine,
        (_, sine) => sine >= 1.0 || offset.abs() <= d.abs() * sine.asin().tan(),
    };
    match reaches(dx, px) && reaches(dy, py) {
        true => uncut(model, grid, wavelength, [dx, dy, d]),
        false => Complex64::ZERO,
    }
}

/// dx, dy and d, from a point to a `[row, col]`.
pub(crate) fn offset(grid: Grid, point: [f64; 3], pixel: [usize; 2]) -> [f64; 3] {
    let [px, py] = grid.pitch();
    let x = (pixel[1] as f64 - (grid.width() / 2) as f64) * px;
    let y = ((grid.height() / 2) as f64 - pixel[0] as f64) * py;
    [x - point[0], y - point[1], -point[2]]
}

/// A term, wherever the pixel lies.
pub(crate) fn uncut(model: Model, grid: Grid, wavelength: f64, [dx, dy, d]: [f64; 3]) -> Complex64 {
    let ([px, py], k) = (grid.pitch(), TAU / wavelength);
    let (side2, factor) = (dx * dx + dy * dy, px * py / (Complex64::I * wavelength));
    let r2 = side2 + d * d;
    match model {
        Model::Fresnel => factor / d * Complex64::cis(k * (d + side2 / (2.0 * d))),
        _ => factor * d / r2 * Complex64::cis(d.signum() * k * r2.sqrt()),
    }
}

/// The error of one channel at the given `[row, col]`, as the tolerance defines it. The cloud must
/// carry its own amplitudes and phases.
pub(crate) fn error(
    field: ArrayView2<holo_gen::Complex32>,
    cloud: &PointCloud,
    (model, grid, wavelength): (Model, Grid, f64),
    pixels: &[[usize; 2]],
) -> f64 {
    error_against(field, cloud, pixels, |point, pixel| term(model, grid, wavelength, point, pixel))
}

/// The same against any definition of a term.
pub(crate) fn error_against(
    field: ArrayView2<holo_gen::Complex32>,
    cloud: &PointCloud,
    pixels: &[[usize; 2]],
    term: impl Fn([f64; 3], [usize; 2]) -> Complex64 + Sync,
) -> f64 {
    let (amplitudes, phases) = (cloud.amplitudes().unwrap(), cloud.phases().unwrap());
    let [error2, field2, terms2] = pixels
        .par_iter()
        .map(|&pixel| {
            let (mut sum, mut terms2) = (Complex64::ZERO, 0.0);
            for ((&point, &a), &phase) in cloud.positions().iter().zip(amplitudes).zip(phases) {
                let value = term(point, pixel) * Complex64::from_polar(a.into(), phase);
                (sum, terms2) = (sum + value, terms2 + value.norm_sqr());
            }
            let got = Complex64::new(field[pixel].re.into(), field[pixel].im.into());
            [(got - sum).norm_sqr(), sum.norm_sqr(), terms2]
        })
        .reduce(|| [0.0; 3], |a, b| [0, 1, 2].map(|i| a[i] + b[i]));
    assert!(terms2 > 0.0, "the points reach none of the pixels");
    (error2 / field2.max(terms2)).sqrt()
}

/// Points with random amplitudes and phases, within ±`half` of `centre`.
pub(crate) fn random_cloud(
    rng: &mut fastrand::Rng,
    count: usize,
    centre: [f64; 3],
    half: [f64; 3],
) -> PointCloud {
    let positions =
        (0..count).map(|_| [0, 1, 2].map(|i| centre[i] + half[i] * (2.0 * rng.f64() - 1.0)));
    PointCloud::new(positions.collect())
        .and_then(|cloud| {
            cloud.with_amplitudes((0..count).map(|_| 0.1 + 0.9 * rng.f32()).collect())
        })
        .and_then(|cloud| cloud.with_phases((0..count).map(|_| TAU * rng.f64()).collect()))
        .unwrap()
}
