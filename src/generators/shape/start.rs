//! The phase that a search starts from, in radians for each pixel.

use std::f64::consts::TAU;

use ndarray::Array2;
use num_complex::Complex32;
use rayon::prelude::*;

use super::samples::Samples;
use crate::backend::phase::fraction;
use crate::optimize::freeform_lens;

/// Pixels with less than this share of the beam's peak amplitude have no say in the scale.
const DIM: f32 = 0.1;
/// The start asks for this much more light than the beam has everywhere, and the search mends the rest.
const BOLDNESS: f32 = 1.3;

/// For an intensity: the lens that lays the beam over it with no rays crossing. Its light has no vortices,
/// which no descent could take out again.
pub(super) fn smooth_map(samples: &Samples, beam: &Array2<f32>) -> Vec<f32> {
    let Samples { values, first, step } = samples;
    let wanted = values.mapv(|it| if it.is_nan() { 0.0 } else { it.norm_sqr() });
    let turns = freeform_lens(beam.pow2().view(), wanted.view(), [step[1], step[0]]);
    let [across, down] = [(0, values.ncols()), (1, values.nrows())]
        .map(|(i, count)| first[i] + (count / 2) as f64 * step[i]);
    let radians = |((row, col), turns): ((usize, usize), &f64)| {
        (TAU * fraction(turns + col as f64 * across + row as f64 * down)) as f32
    };
    turns.indexed_iter().map(radians).collect()
}

/// For a field, which would come from this `wave` on the panel: its phase. Where the beam is too bright,
/// neighbours are turned against each other, which sends the rest to the corners of the reach.
pub(super) fn double_phase(wave: &[Complex32], beam: &Array2<f32>) -> Vec<f32> {
    let (width, beam) = (beam.ncols(), beam.as_slice().expect("the layout is standard"));
    let dim = DIM * beam.iter().copied().fold(0.0, f32::max);
    let ratio = |pixel: usize| wave[pixel].norm_sqr().sqrt() / (beam[pixel] + dim / 2.0);
    let most =
        (0..beam.len()).filter(|&it| beam[it] >= dim).map(ratio).fold(f32::MIN_POSITIVE, f32::max);
    let phase = |pixel: usize| {
        let turn = (BOLDNESS * ratio(pixel) / most).min(1.0).acos();
        wave[pixel].arg()
            + if (pixel / width + pixel % width).is_multiple_of(2) { turn } else { -turn }
    };
    (0..beam.len()).into_par_iter().map(phase).collect()
}
