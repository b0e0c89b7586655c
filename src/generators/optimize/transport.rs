//! The freeform lens that lays a beam's light over any shape in the far field.
//!
//! Of all the ways to move the light, optimal transport is the one in which no rays cross, and its
//! potential is the lens's phase. It is found on coarse cells by Sinkhorn's iteration, in
//! logarithms. With places x in pixels and slopes s in turns a pixel, the phase in turns is
//! ε·ln Σ wanted(s)·exp((x·s − g(s))/ε), which is smooth, and separable in its sums.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

/// The most cells along a side.
const CELLS: usize = 64;
/// The share of the light at each end of an axis that the cells leave out.
const TAIL: f64 = 1e-4;
/// The largest x·s/ε of each stage, with x and s from their cells' middles. A blurred transport
/// settles quickly, and starts the next.
const SHARPNESS: [f64; 6] = [5.0, 10.0, 20.0, 40.0, 80.0, 160.0];
const ITERATIONS: usize = 8;
/// Keeps sums of exponentials within f64, far outside the cells.
const LARGEST_EXPONENT: f64 = 600.0;

/// Light in coarse cells. Pairs are for rows and then columns.
struct Cells {
    log_shares: Array2<f64>,
    middle: [f64; 2],
    /// From the middle.
    places: [Array1<f64>; 2],
}

impl Cells {
    /// `unit` is the distance between pixels. Places count from the central one.
    fn new(power: ArrayView2<f32>, unit: [f64; 2]) -> Self {
        let spans = [0, 1].map(|axis| {
            let mut sums = power.sum_axis(Axis(1 - axis)).mapv(f64::from);
            sums.accumulate_axis_inplace(Axis(0), |before, sum| *sum += before);
            let total = sums[sums.len() - 1];
            let [first, last] = [TAIL, 1.0 - TAIL]
                .map(|share| sums.iter().position(|&sum| sum >= share * total).unwrap_or(0));
            let step = (last + 1 - first).div_ceil(CELLS);
            let span = |start: usize| start..(start + step).min(last + 1);
            (first..=last).step_by(step).map(span).collect::<Vec<_>>()
        });
        let sums = Array2::from_shape_fn((spans[0].len(), spans[1].len()), |(row, col)| {
            f64::from(power.slice(s![spans[0][row].clone(), spans[1][col].clone()]).sum())
        });
        let places = [0, 1].map(|axis| {
            let center = (power.len_of(Axis(axis)) / 2) as f64;
            let pixels = spans[axis].iter().map(|span| (span.start + span.end - 1) as f64 / 2.0);
            pixels.map(|pixel| (pixel - center) * unit[axis]).collect::<Array1<f64>>()
        });
        let middle = places.each_ref().map(|places| (places[0] + places[places.len() - 1]) / 2.0);
        let total = sums.sum().max(f64::MIN_POSITIVE);
        Self {
            log_shares: sums.mapv(|sum| (sum / total + 1e-30).ln()),
            places: [0, 1].map(|axis| &places[axis] - middle[axis]),
            middle,
        }
    }
}

/// The phase in turns at each pixel of `supplied`. Both powers are centred, and the rows and the columns of
/// `wanted` are `steps` turns a pixel apart.
pub(crate) fn freeform_lens(
    supplied: ArrayView2<f32>,
    wanted: ArrayView2<f32>,
    steps: [f64; 2],
) -> Array2<f64> {
    let sides = [supplied.nrows(), supplied.ncols()];
    let (from, to) = (Cells::new(supplied, [1.0; 2]), Cells::new(wanted, steps));
    let [down, across] = [0, 1].map(|axis| from.places[axis][0] * to.places[axis][0]);
    let reach = down.max(across).max(1e-9);
    let (mut g, mut blur) = (Array2::<f64>::zeros(to.log_shares.dim()), reach);
    for sharpness in SHARPNESS {
        blur = reach / sharpness;
        let (back, on) =
            (kernels(&to.places, &from.places, blur), kernels(&from.places, &to.places, blur));
        for _ in 0..ITERATIONS {
            let phase = log_sums(&to.log_shares - &g / blur, &back);
            g = log_sums(&from.log_shares - phase, &on) * blur;
        }
    }
    let pixels = [0, 1].map(|axis| {
        let middle = (sides[axis] / 2) as f64 + from.middle[axis];
        Array1::from_shape_fn(sides[axis], |pixel| pixel as f64 - middle)
    });
    let mut turns = log_sums(&to.log_shares - g / blur, &kernels(&to.places, &pixels, blur));
    for (mut line, y) in turns.rows_mut().into_iter().zip(&pixels[0]) {
        line.zip_mut_with(&pixels[1], |turns, x| {
            *turns = blur * *turns + y * to.middle[0] + x * to.middle[1];
        });
    }
    turns
}

/// exp(a·b/`blur`) along each axis, indexed `[a, b]`.
fn kernels(a: &[Array1<f64>; 2], b: &[Array1<f64>; 2], blur: f64) -> [Array2<f64>; 2] {
    [0, 1].map(|axis| {
        Array2::from_shape_fn((a[axis].len(), b[axis].len()), |(i, j)| {
            (a[axis][i] * b[axis][j] / blur).clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT).exp()
        })
    })
}

/// ln Σ exp(logs)·down·across, over the first index of each kernel.
fn log_sums(logs: Array2<f64>, [down, across]: &[Array2<f64>; 2]) -> Array2<f64> {
    let along_rows = |logs: ArrayView2<f64>, kernel: &Array2<f64>| {
        let most = logs.fold_axis(Axis(1), f64::MIN, |most, log| log.max(*most));
        let mut sums = (&logs - &most.view().insert_axis(Axis(1))).exp().dot(kernel);
        let lines: Vec<_> = sums.rows_mut().into_iter().zip(most).collect();
        lines.into_par_iter().with_min_len(CELLS).for_each(|(mut line, most)| {
            line.mapv_inplace(|sum| sum.ln() + most);
        });
        sums
    };
    along_rows(along_rows(logs.t(), down).t(), across)
}
