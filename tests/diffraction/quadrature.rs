//! The definition of propagation with unlimited padding: the transfer function's integral over the
//! band, by Gauss-Legendre quadrature, and the sum over every pair of pixels.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use holo_gen::{Complex32, Field, Grid, Optics};
use ndarray::{Array2, Array3};
use num_complex::Complex64;

use super::widen;

/// The impulse response for one wavelength, at every lag between two windows.
pub(crate) struct Kernel {
    input: Optics,
    output: Optics,
    /// For each axis, the place in `values` of each `[output, input]`.
    places: [Array2<usize>; 2],
    values: Array2<Complex64>,
}

impl Kernel {
    pub(crate) fn new(input: &Optics, distance: f64, output: Grid, shift: [f64; 2]) -> Self {
        let (from, &[wavelength]) = (input.grid(), input.wavelengths()) else {
            panic!("one channel")
        };
        let (across, cols) = lags([output.width(), from.width()], |j, i| {
            (output.x(j) + shift[0] - from.x(i)) / wavelength
        });
        let (down, rows) = lags([output.height(), from.height()], |j, i| {
            (output.y(j) + shift[1] - from.y(i)) / wavelength
        });
        let band = from.pitch().map(|pitch| wavelength / (2.0 * pitch));
        let integrate = if band[0].hypot(band[1]) < 0.95 { over_rectangle } else { over_disc };
        let values = integrate(band, distance / wavelength, [&across, &down]) / (band[0] * band[1]);
        let output = Optics::new(output, &[wavelength]).unwrap();
        Self { input: input.clone(), output, places: [cols, rows], values }
    }

    pub(crate) fn apply(&self, field: &Field) -> Field {
        assert_eq!(field.optics(), &self.input);
        let input: Vec<_> = field.view().iter().map(|&value| widen(value)).collect();
        let values = Array3::from_shape_fn(self.output.shape(), |(_, row, col)| {
            let (cols, mut sum) = (self.places[0].row(col).to_vec(), Complex64::ZERO);
            for (line, &place) in input.chunks(cols.len()).zip(self.places[1].row(row)) {
                let kernel = self.values.row(place).to_slice().unwrap();
                for i in 0..cols.len() {
                    sum += line[i] * kernel[cols[i]];
                }
            }
            Complex32::new(sum.re as f32, sum.im as f32)
        });
        Field::new(&self.output, values).unwrap()
    }
}

/// The distinct sizes of lag, and which of them each `[output, input]` has.
fn lags(shape: [usize; 2], lag: impl Fn(usize, usize) -> f64) -> (Vec<f64>, Array2<usize>) {
    let (mut distinct, mut seen) = (Vec::new(), BTreeMap::new());
    let places = Array2::from_shape_fn(shape, |(j, i)| {
        *seen.entry((lag(j, i).abs() * 1e7).round() as i64).or_insert_with(|| {
            distinct.push(lag(j, i).abs());
            distinct.len() - 1
        })
    });
    (distinct, places)
}

/// Nodes and weights on [0, 1], for an integrand whose phase turns no faster than this.
fn rule(turns: f64) -> Vec<(f64, f64)> {
    let node = |i: u32| {
        let (mut x, mut slope) = ((PI * (f64::from(i) + 0.75) / 32.5).cos(), 0.0);
        for _ in 0..5 {
            let next = |(p, q), n| (((2.0 * n - 1.0) * x * p - (n - 1.0) * q) / n, p);
            let (p, q): (f64, f64) = (2..=32).map(f64::from).fold((x, 1.0), next);
            slope = 32.0 * (x * p - q) / (x * x - 1.0);
            x -= p / slope;
        }
        ((x + 1.0) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
    };
    let (nodes, panels): (Vec<_>, _) = ((0..32).map(node).collect(), (turns / 12.0).floor() + 2.0);
    let panel = |k| nodes.iter().map(move |(x, w)| ((f64::from(k) + x) / panels, w / panels));
    (0..panels as u32).flat_map(panel).collect()
}

fn longest(lags: &[f64]) -> f64 {
    lags.iter().copied().fold(0.0, f64::max)
}

/// cos(2π·lag·sine) times the weight, for each `[lag, node]`.
fn cosines(lags: &[f64], nodes: &[(f64, f64)]) -> Array2<Complex64> {
    let entry = |(i, j): (usize, usize)| (TAU * lags[i] * nodes[j].0).cos() * nodes[j].1;
    Array2::from_shape_fn([lags.len(), nodes.len()], |index| entry(index).into())
}

/// ∫∫ exp(2πi·depth·√(1 − a² − b²))·cos(2πax)·cos(2πby) over a quarter of the band, as `[y, x]`.
/// Lengths are in wavelengths.
fn over_rectangle(band: [f64; 2], depth: f64, lags: [&[f64]; 2]) -> Array2<Complex64> {
    let cosine = (1.0 - band[0].powi(2) - band[1].powi(2)).sqrt();
    let [a, b] = [0, 1].map(|i| {
        let nodes = rule(band[i] * (longest(lags[i]) + depth.abs() * band[i] / cosine));
        nodes.into_iter().map(|(x, w)| (x * band[i], w * band[i])).collect::<Vec<_>>()
    });
    let transfer = Array2::from_shape_fn([b.len(), a.len()], |(j, i)| {
        Complex64::cis(TAU * (depth * (1.0 - a[i].0.powi(2) - b[j].0.powi(2)).sqrt()).fract())
    });
    let result = cosines(lags[1], &b).dot(&transfer).dot(&cosines(lags[0], &a).t());
    result.as_standard_layout().into_owned()
}

/// The same where the band holds grazing waves: in angles, so that the square root is smooth.
fn over_disc(band: [f64; 2], depth: f64, lags: [&[f64]; 2]) -> Array2<Complex64> {
    let angles = |nodes: &[(f64, f64)], radius: f64, limit: f64| -> Vec<_> {
        let end = (limit / radius).min(1.0).asin();
        let node =
            |&(x, w): &(f64, f64)| (radius * (x * end).sin(), radius * (x * end).cos() * w * end);
        nodes.iter().map(node).collect()
    };
    let [outer, inner] = lags.map(|lags| rule(PI / 2.0 * longest(lags).hypot(depth) + 24.0));
    let a = angles(&outer, 1.0, band[0]);
    let mut columns = Array2::zeros([lags[1].len(), a.len()]);
    for (mut column, (a, _)) in columns.columns_mut().into_iter().zip(&a) {
        let b = angles(&inner, (1.0 - a * a).sqrt(), band[1]);
        let transfer = |(b, _): &(f64, f64)| {
            Complex64::cis(TAU * depth * (1.0 - a * a - b * b).max(0.0).sqrt())
        };
        column.assign(
            &cosines(lags[1], &b).dot(&b.iter().map(transfer).collect::<ndarray::Array1<_>>()),
        );
    }
    columns.dot(&cosines(lags[0], &a).t()).as_standard_layout().into_owned()
}
