//! The light in a lens's focal plane, and how near it is to a shape, by the definitions and in f64.

use std::f64::consts::TAU;

use holo_gen::Grid;
use ndarray::{Array2, ArrayView2};
use num_complex::Complex64;

/// The light at so many samples a side, `pitch` apart about `middle`, scaled so that its squares add up to
/// its share of the `power` that falls on the panel.
pub(crate) fn focused(
    (light, power): (ArrayView2<Complex64>, f64),
    (grid, wavelength, focal_length): (Grid, f64, f64),
    (side, pitch, middle): (usize, f64, [f64; 2]),
) -> Array2<Complex64> {
    let (scale, from_middle) =
        (wavelength * focal_length, |at: usize| (at as f64 - (side / 2) as f64) * pitch);
    let across = Array2::from_shape_fn([grid.width(), side], |(col, at)| {
        Complex64::cis(-TAU * grid.x(col) * (middle[0] + from_middle(at)) / scale)
    });
    let down = Array2::from_shape_fn([side, grid.height()], |(at, row)| {
        Complex64::cis(-TAU * grid.y(row) * (middle[1] - from_middle(at)) / scale)
    });
    down.dot(&light).dot(&across)
        * (pitch * (grid.pitch()[0] * grid.pitch()[1] / power).sqrt() / scale)
}

/// The fidelity, the rms error and the efficiency, where a target is not NaN.
pub(crate) fn figures(
    light: &Array2<Complex64>,
    target: &Array2<Complex64>,
    holds_phase: bool,
) -> [f64; 3] {
    let held = || light.iter().zip(target).filter(|it| !it.1.is_nan());
    let overlap: Complex64 =
        held().map(|(v, t)| if holds_phase { v * t.conj() } else { (v * t).norm().into() }).sum();
    let (power, wanted) = (
        held().map(|it| it.0.norm_sqr()).sum::<f64>(),
        held().map(|it| it.1.norm_sqr()).sum::<f64>(),
    );
    let peak = held().map(|it| it.1.norm_sqr()).fold(0.0, f64::max);
    let ratios = Vec::from_iter(
        held().filter(|it| it.1.norm_sqr() >= peak / 2.0).map(|(v, t)| (v / t).norm_sqr()),
    );
    let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
    let square =
        ratios.iter().map(|it| (it / mean - 1.0).powi(2)).sum::<f64>() / ratios.len() as f64;
    [overlap.norm_sqr() / (power * wanted), square.sqrt(), power]
}

/// So many samples a side of a function of x + iy, in units of their pitch, which is NaN beyond a radius.
pub(crate) fn drawn(
    side: usize,
    radius: f64,
    at: impl Fn(Complex64) -> Complex64,
) -> Array2<Complex64> {
    Array2::from_shape_fn([side; 2], |(row, col)| {
        let place = Complex64::new(col as f64 - (side / 2) as f64, (side / 2) as f64 - row as f64);
        if place.norm() <= radius { at(place) } else { f64::NAN.into() }
    })
}
