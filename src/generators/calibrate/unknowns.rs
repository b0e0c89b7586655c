//! The numbers that a fit looks for, and what is expected of them before any picture is seen.

use std::ops::Range;

use ndarray::Array2;
use num_complex::Complex64;
use rayon::prelude::*;

use super::beam::Beam;
use super::passes::{each, values, values_mut};
use super::plane::Units;
use crate::Result;
use crate::backend::half_pixels::Shares;
use crate::panel::Crosstalk;

/// The polynomials' degrees: along the panel's longer side, and over the grey levels.
const WAVEFRONT_DEGREE: usize = 28;
const REFLECTION_DEGREE: usize = 8;
const RESPONSE_DEGREE: usize = 18;

/// The camera's [terms](super::place::Place::terms).
pub(super) const PLACE: Range<usize> = 0..13;
/// What is to be added to the distance, in millimetres.
pub(super) const Z: usize = PLACE.end;
/// The camera's blur along columns and rows, as second and fourth differences.
pub(super) const BLUR: Range<usize> = Z + 1..Z + 5;
/// The iris's centre and its radius, in turns a column.
pub(super) const IRIS: Range<usize> = BLUR.end..BLUR.end + 3;
/// The fill factor, less what the crosstalk has counted. From here to the response's end, they are all the pixels' own.
pub(super) const FILL: usize = IRIS.end;
/// The zero order over the modulated light: its real and imaginary parts.
pub(super) const ZERO: Range<usize> = FILL + 1..FILL + 3;
pub(super) const SHARES: Range<usize> = ZERO.end..ZERO.end + 8;
/// In radians, on the polynomials from the first degree on.
pub(super) const RESPONSE: Range<usize> = SHARES.end..SHARES.end + RESPONSE_DEGREE;

pub(super) fn shares(unknowns: &[f64]) -> Shares {
    [0, 1].map(|axis| [0, 1, 2, 3].map(|i| unknowns[SHARES.start + 4 * axis + i] as f32))
}

pub(super) fn zero_order(unknowns: &[f64]) -> Complex64 {
    Complex64::new(unknowns[ZERO.start], unknowns[ZERO.start + 1])
}

/// The crosstalk, if it is that of any panel.
pub(super) fn crosstalk(unknowns: &[f64]) -> Result<Crosstalk> {
    Crosstalk::measured(
        shares(unknowns).map(|axis| axis.map(|it| (1e5 * f64::from(it)).round() / 1e5)),
    )
}

/// Legendre's polynomials at x, up to a degree, each with a mean square of 1 from −1 to 1.
pub(super) fn legendre(x: f64, degree: usize) -> Vec<f64> {
    let mut all = vec![1.0, x];
    for n in 1..degree {
        all.push(((2 * n + 1) as f64 * x * all[n] - n as f64 * all[n - 1]) / (n + 1) as f64);
    }
    all.iter().enumerate().map(|(n, value)| value * ((2 * n + 1) as f64).sqrt()).collect()
}

/// Those at the middle of each of so many equal steps.
pub(super) fn tabulated(count: usize, degree: usize) -> Vec<Vec<f64>> {
    (0..count).map(|at| legendre((2 * at + 1) as f64 / count as f64 - 1.0, degree)).collect()
}

/// A smooth map over the panel, as a sum of products of a polynomial in x and one in y.
#[derive(Debug)]
pub(super) struct Surface {
    /// Where its coefficients are among the unknowns.
    pub range: Range<usize>,
    modes: Vec<[usize; 2]>,
    /// For each degree, its value in each column.
    across: Vec<Vec<f32>>,
    /// For each row, the value of each degree.
    down: Vec<Vec<f64>>,
}

impl Surface {
    pub(super) fn new(size: [usize; 2], degrees: Range<usize>, first: usize) -> Self {
        let longest = size[0].max(size[1]);
        let most =
            size.map(|side| (degrees.end * side / longest).max(degrees.end / 2).min(side / 10));
        let all = (0..=most[1]).flat_map(|j| (0..=most[0]).map(move |i| [i, j]));
        let is_kept = |&[i, j]: &[usize; 2]| {
            i + j >= degrees.start && 8 * (i * most[1] + j * most[0]) <= 9 * most[0] * most[1]
        };
        let (modes, columns) = (Vec::from_iter(all.filter(is_kept)), tabulated(size[0], most[0]));
        Self {
            range: first..first + modes.len(),
            modes,
            across: (0..=most[0])
                .map(|i| columns.iter().map(|it| it[i] as f32).collect())
                .collect(),
            down: tabulated(size[1], most[1]),
        }
    }

    /// That of an unknown, if it is one of the surface's.
    pub(super) fn degree(&self, index: usize) -> Option<usize> {
        self.modes.get(index.checked_sub(self.range.start)?).map(|[i, j]| i + j)
    }

    /// The unknown that has these degrees in x and in y, if there is one.
    pub(super) fn index(&self, mode: [usize; 2]) -> Option<usize> {
        self.modes.iter().position(|&it| it == mode).map(|at| self.range.start + at)
    }

    /// Each mode's value on a pixel.
    pub(super) fn modes_at(&self, [col, row]: [usize; 2]) -> impl Iterator<Item = f64> {
        self.modes.iter().map(move |&[i, j]| f64::from(self.across[i][col]) * self.down[row][j])
    }

    pub(super) fn map(&self, unknowns: &[f64]) -> Array2<f32> {
        let mut map = Array2::zeros((self.down.len(), self.across[0].len()));
        self.map_into(unknowns, &mut map);
        map
    }

    pub(super) fn map_into(&self, unknowns: &[f64], map: &mut Array2<f32>) {
        let rows = values_mut(map).par_chunks_mut(self.across[0].len()).zip(&self.down);
        each(
            rows,
            #[inline(always)]
            |(row, down)| {
                row.fill(0.0);
                let mut sums = vec![0.0; self.across.len()];
                self.modes
                    .iter()
                    .zip(&unknowns[self.range.clone()])
                    .for_each(|(&[i, j], size)| sums[i] += size * down[j]);
                for (&sum, across) in sums.iter().zip(&self.across) {
                    row.iter_mut()
                        .zip(across)
                        .for_each(|(value, across)| *value += sum as f32 * across);
                }
            },
        );
    }

    /// Adds the gradient by the coefficients, given that by the map.
    pub(super) fn add_gradient(&self, by_map: &Array2<f32>, gradient: &mut [f64]) {
        let dots = |row: &[f32]| {
            Vec::from_iter(
                self.across.iter().map(|it| ndarray::aview1(it).dot(&ndarray::aview1(row))),
            )
        };
        let rows: Vec<_> = values(by_map).par_chunks(by_map.ncols()).map(dots).collect();
        for (sum, &[i, j]) in gradient[self.range.clone()].iter_mut().zip(&self.modes) {
            *sum += rows
                .iter()
                .zip(&self.down)
                .map(|(dots, down)| f64::from(dots[i]) * down[j])
                .sum::<f64>();
        }
    }
}

/// The unknowns' values, with the mean and the spread of each before the fit. Those hold what the
/// pictures do not show, such as the wavefront where the camera sees none of its light.
#[derive(Debug)]
pub(super) struct Unknowns {
    pub values: Vec<f64>,
    pub means: Vec<f64>,
    pub spreads: Vec<f64>,
    /// In radians. It has no tilt, which no picture could tell from a shift of the camera.
    pub wavefront: Surface,
    pub beam: Beam,
    /// The radians by which the zero order's wavefront differs: these on top of a base, unless it has none.
    pub reflection: Surface,
    pub reflection_base: Option<Array2<f32>>,
    /// For each grey level, the response's polynomials.
    pub response: Vec<Vec<f64>>,
    /// For each grey level, the radians that those add to.
    pub known_strokes: Vec<f64>,
}

impl Unknowns {
    pub(super) fn new(units: &Units, bits: u32) -> Self {
        let wavefront = Surface::new(units.size, 2..WAVEFRONT_DEGREE, RESPONSE.end);
        let beam = Beam::new(units, wavefront.range.end);
        let reflection = Surface::new(units.size, 1..REFLECTION_DEGREE, beam.stop.end);
        let mut spreads = vec![1.0; reflection.range.end];
        spreads[beam.stop.clone()].fill(0.0);
        spreads[PLACE].fill(30.0);
        // At a distance, a distortion could not be told from a wavefront.
        spreads[6..PLACE.end].fill(if units.is_far { 1.0 } else { 0.0 });
        spreads[Z] = if units.is_far { 0.0 } else { 100.0 };
        spreads[IRIS].fill(0.0);
        spreads[FILL] = 0.2;
        spreads[ZERO].fill(0.1);
        spreads[SHARES].copy_from_slice(&[0.3, 0.1, 0.02, 0.01].repeat(2));
        spreads[RESPONSE]
            .iter_mut()
            .zip(1..)
            .for_each(|(it, degree)| *it = 3.0 / f64::from(degree).powi(2));
        for (surface, size) in [(&wavefront, 12.0), (&beam.surface, 3.0), (&reflection, 6.0)] {
            let spread = |&[i, j]: &[usize; 2]| size / (1.0 + (i + j) as f64).powf(2.3);
            spreads.splice(surface.range.clone(), surface.modes.iter().map(spread));
        }
        let response = tabulated(1 << bits, RESPONSE_DEGREE)
            .into_iter()
            .map(|all| all[1..].to_vec())
            .collect();
        Self {
            values: vec![0.0; spreads.len()],
            means: vec![0.0; spreads.len()],
            spreads,
            wavefront,
            beam,
            reflection,
            reflection_base: None,
            response,
            known_strokes: vec![0.0; 1 << bits],
        }
    }

    /// Starts some of them at these values, which are also what is expected.
    pub(super) fn expect(&mut self, first: usize, values: &[f64]) {
        for all in [&mut self.values, &mut self.means] {
            all[first..][..values.len()].copy_from_slice(values);
        }
    }

    /// The same for each of some, by its index.
    pub(super) fn expect_each(&mut self, each: &[(usize, f64)]) {
        each.iter().for_each(|&(index, value)| self.expect(index, &[value]));
    }

    /// Each grey level's phase in radians.
    pub(super) fn strokes(&self, values: &[f64]) -> impl Iterator<Item = f64> {
        self.response.iter().zip(&self.known_strokes).map(move |(modes, known)| {
            known + modes.iter().zip(&values[RESPONSE]).map(|(a, b)| a * b).sum::<f64>()
        })
    }
}
