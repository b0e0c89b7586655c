//! A target where the search holds it: on samples that are close enough to leave nothing free between them.

use std::f64::consts::{PI, SQRT_2};

use ndarray::{Array2, ArrayView1, Axis, s};
use num_complex::{Complex32, Complex64};

use super::target::{Form, Target};
use crate::backend::Backend;
use crate::backend::lines::narrow;
use crate::fft::Zoom;
use crate::values::require;
use crate::{Bench, Grid, Optics, Result};

/// A target's samples are at most this share of a bin apart, which is λf over the panel's side.
const DENSEST: f64 = 0.55;
/// Amplitudes below this share of the peak are dark, and may lie past the reach.
const DARK: f32 = 1e-3;

#[derive(Debug)]
pub(super) struct Samples {
    /// Indexed `[row, col]`, with NaN where the light is free.
    pub values: Array2<Complex32>,
    /// Where the first lies, and the steps to the next column and row, in turns per column and per row of
    /// the panel.
    pub first: [f64; 2],
    pub step: [f64; 2],
}

/// What a bench makes of a target's lengths.
struct Scales {
    /// The turns per column and per row for a metre along x and along y.
    turns: [f64; 2],
    /// The turns by which the encoder steers.
    steered: [f64; 2],
}

impl Scales {
    fn new(optics: &Optics, bench: &Bench) -> Self {
        let ([px, py], wavelength) = (optics.grid().pitch(), optics.wavelengths()[0]);
        let (of_sine, tilt) = ([px / wavelength, -py / wavelength], bench.steering(optics, 0).tilt);
        Self {
            turns: of_sine.map(|it| it / bench.focal_length),
            steered: [0, 1].map(|i| tilt[i] * of_sine[i]),
        }
    }

    fn is_reached(&self, axis: usize, turns: f64) -> bool {
        turns.abs().max((turns + self.steered[axis]).abs()) <= 0.5 + 1e-9
    }

    fn refusal(&self) -> String {
        let ends = |i: usize| {
            let [a, b] = [(-0.5f64).max(-0.5 - self.steered[i]), 0.5f64.min(0.5 - self.steered[i])]
                .map(|it| 1e3 * it / self.turns[i]);
            format!("{:.3} to {:.3} mm", a.min(b), a.max(b))
        };
        format!(
            "the shape lies beyond the panel's reach, which is {} in x and {} in y; make it smaller, \
             shift or steer it less, or use a longer focal length",
            ends(0),
            ends(1)
        )
    }
}

/// The 1/e² radii of a beam's focus along x and y, were it a Gaussian with the same spread.
fn focus(beam: &Array2<f32>, scales: &Scales) -> [f64; 2] {
    [0, 1].map(|axis| {
        let profile = beam.fold_axis(Axis(axis), 0.0, |sum, &it| sum + f64::from(it));
        let [total, first, second] = [0, 1, 2].map(|power| {
            (0u32..)
                .zip(&profile)
                .map(|(at, weight)| weight * f64::from(at).powi(power))
                .sum::<f64>()
        });
        let deviation = (second / total - (first / total).powi(2)).max(1.0 / 12.0).sqrt();
        (PI * SQRT_2 * deviation * scales.turns[axis].abs()).recip()
    })
}

/// A line's value between its samples, by the cubic of Catmull and Rom. It is free beside a free one.
fn between(line: ArrayView1<Complex32>, index: usize, share: f32) -> Complex32 {
    if share == 0.0 {
        return line[index];
    }
    let (b, c) = (line[index], line[index + 1]);
    let known = |index: usize| line.get(index).copied().filter(|it| !it.is_nan());
    let (a, d) = (
        known(index.wrapping_sub(1)).unwrap_or(2.0 * b - c),
        known(index + 2).unwrap_or(2.0 * c - b),
    );
    b + 0.5
        * share
        * (c - a + share * (2.0 * a - 5.0 * b + 4.0 * c - d + share * (3.0 * (b - c) + d - a)))
}

impl Samples {
    /// For a bench whose beam has these amplitudes.
    pub(super) fn new(
        target: &Target,
        (optics, bench): (&Optics, &Bench),
        beam: &Array2<f32>,
    ) -> Result<Self> {
        let (scales, sides, shift) =
            (Scales::new(optics, bench), optics.grid().size(), target.shift);
        require(shift.iter().all(|it| it.abs() <= 1e4), "shift", || {
            "it must be within 10 km".into()
        })?;
        let middle = [0, 1].map(|i| shift[i] * scales.turns[i]);
        let placed = |values: Array2<Complex32>, step: [f64; 2]| {
            let first =
                [0, 1].map(|i| middle[i] - (values.len_of(Axis(1 - i)) / 2) as f64 * step[i]);
            Self { values, first, step }
        };
        let samples = match &target.form {
            Form::Sampled(values, pitch) => {
                placed(values.clone(), [0, 1].map(|i| pitch[i] * scales.turns[i].abs()))
            }
            Form::Named(named) => {
                let (focus, step) = (focus(beam, &scales), sides.map(|side| 0.5 / side as f64));
                let pitch = [0, 1].map(|i| step[i] / scales.turns[i].abs());
                let [cols, rows] = [0, 1].map(|i| (named.extent(focus)[i] / pitch[i]).ceil());
                require(cols * step[0] <= 1.0 && rows * step[1] <= 1.0, "width", || {
                    scales.refusal()
                })?;
                let at = |(row, col)| {
                    named
                        .at([(col as f64 - cols) * pitch[0], (rows - row as f64) * pitch[1]], focus)
                };
                let values = Array2::from_shape_fn([rows, cols].map(|it| 2 * it as usize + 1), at);
                let peak = values.fold(f64::MIN_POSITIVE, |peak, it| peak.max(it.norm()));
                placed(values.mapv(|it: Complex64| narrow(it / peak)), step)
            }
        };
        let mut samples = samples.within_reach(&scales)?;
        require(samples.values.iter().any(|it| it.norm() > DARK), "width", || {
            "the shape is far finer than the beam's focus".into()
        })?;
        for (axis, side) in sides.into_iter().enumerate() {
            let factor = (samples.step[axis].min(1.0) * side as f64 / DENSEST).ceil() as usize;
            samples.refine(axis, factor);
        }
        Ok(samples)
    }

    /// Cuts off the free border, and what is dark and past the reach.
    fn within_reach(self, scales: &Scales) -> Result<Self> {
        let Self { values, first, step } = self;
        let (mut low, mut high) = ([usize::MAX; 2], [0; 2]);
        for ((row, col), value) in values.indexed_iter().filter(|it| !it.1.is_nan()) {
            let at = [col, row];
            if (0..2).all(|i| scales.is_reached(i, first[i] + at[i] as f64 * step[i])) {
                (low, high) =
                    ([0, 1].map(|i| low[i].min(at[i])), [0, 1].map(|i| high[i].max(at[i])));
            } else {
                require(value.norm() <= DARK, "shift", || scales.refusal())?;
            }
        }
        require(low[0] <= high[0], "shift", || scales.refusal())?;
        let first = [0, 1].map(|i| first[i] + low[i] as f64 * step[i]);
        Ok(Self {
            values: values.slice(s![low[1]..=high[1], low[0]..=high[0]]).to_owned(),
            first,
            step,
        })
    }

    /// Makes the samples so many times as dense along x or y.
    fn refine(&mut self, axis: usize, factor: usize) {
        let (along, mut shape) = (Axis(1 - axis), self.values.raw_dim());
        shape[1 - axis] = (shape[1 - axis] - 1) * factor + 1;
        let mut finer = Array2::zeros(shape);
        for (mut line, coarse) in finer.lanes_mut(along).into_iter().zip(self.values.lanes(along)) {
            for (at, value) in line.indexed_iter_mut() {
                *value = between(coarse, at / factor, (at % factor) as f32 / factor as f32);
            }
        }
        (self.values, self.step[axis]) = (finer, self.step[axis] / factor as f64);
    }

    /// Their width and height in metres.
    pub(super) fn size(&self, optics: &Optics, bench: &Bench) -> [f64; 2] {
        let (turns, counts) =
            (Scales::new(optics, bench).turns, [self.values.ncols(), self.values.nrows()]);
        [0, 1].map(|i| (counts[i] - 1) as f64 * self.step[i] / turns[i].abs())
    }

    /// The way from the panel to them, and the factor with which it keeps the light's power.
    pub(super) fn zoom(&self, backend: &Backend, grid: Grid, bench: &Bench) -> Result<(Zoom, f64)> {
        let ([x, y], [px, py], [col, row]) = (bench.objective.center, grid.pitch(), grid.origin());
        let (axis, size) = (
            [col as f64 + x / px, row as f64 - y / py],
            [self.values.ncols(), self.values.nrows()],
        );
        let zoom = Zoom::new(
            backend,
            (grid.size(), axis),
            size,
            (self.first.map(|it| -it), self.step.map(|it| -it)),
        )?;
        Ok((zoom, (self.step[0] * self.step[1]).sqrt()))
    }

    /// For each, the amplitude that the pixels' own diffraction leaves there, or 0 where the light is free.
    pub(super) fn weights(&self, optics: &Optics, bench: &Bench) -> Vec<f32> {
        let (pixel, steered) = (bench.pixel(0), Scales::new(optics, bench).steered);
        let along = |i: usize, at: usize| {
            pixel.map_or(1.0, |it| it.at(self.first[i] + steered[i] + at as f64 * self.step[i]))
        };
        let weight = |((row, col), value): (_, &Complex32)| {
            if value.is_nan() { 0.0 } else { (along(0, col) * along(1, row)) as f32 }
        };
        self.values.indexed_iter().map(weight).collect()
    }
}
