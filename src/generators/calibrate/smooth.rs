//! Gaussian smoothing onto fewer pixels, and its transpose.

use ndarray::Array2;
use rayon::prelude::*;

use super::passes::{values, values_mut};

/// For each output along one axis, its first input and its weights.
type Line = Vec<(usize, Vec<f32>)>;

/// Output pixel k lies on input pixel k·stride. At an edge, the weights that are left sum to 1.
#[derive(Debug)]
pub(super) struct Smoothing {
    forward: [Line; 2],
    back: [Line; 2],
}

fn line(count: usize, sigma: f64, stride: usize) -> Line {
    let reach = (3.0 * sigma).ceil() as usize;
    let weights = |center: usize| {
        let inputs = center.saturating_sub(reach)..count.min(center + reach + 1);
        let bell =
            |at: usize| (-0.5 * (at.abs_diff(center) as f64 / sigma.max(1e-3)).powi(2)).exp();
        let total: f64 = inputs.clone().map(bell).sum();
        (inputs.start, inputs.map(|at| (bell(at) / total) as f32).collect())
    };
    (0..count).step_by(stride).map(weights).collect()
}

fn transposed(line: &Line, count: usize) -> Line {
    let mut back = vec![(0, Vec::new()); count];
    for (output, (first, weights)) in line.iter().enumerate().rev() {
        for (entry, &weight) in back[*first..].iter_mut().zip(weights) {
            entry.0 = output;
            entry.1.insert(0, weight);
        }
    }
    back
}

/// Along rows.
fn across(line: &Line, input: &[f32], output: &mut [f32]) {
    for (out, (first, weights)) in output.iter_mut().zip(line) {
        *out = weights.iter().zip(&input[*first..]).map(|(weight, value)| weight * value).sum();
    }
}

/// One row of the same along columns.
fn down((first, weights): &(usize, Vec<f32>), input: &[f32], output: &mut [f32]) {
    output.fill(0.0);
    for (weight, row) in weights.iter().zip(input.chunks(output.len()).skip(*first)) {
        output.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
    }
}

/// The value between an image's pixels, at `[column, row]`, unless that is outside it.
pub(super) fn between(image: &Array2<f32>, [x, y]: [f64; 2]) -> Option<f32> {
    let (col, row) = (x as usize, y as usize);
    if !(x >= 0.0 && y >= 0.0 && col + 1 < image.ncols() && row + 1 < image.nrows()) {
        return None;
    }
    let along =
        |row| image[[row, col]] + (image[[row, col + 1]] - image[[row, col]]) * x.fract() as f32;
    Some(along(row) + (along(row + 1) - along(row)) * y.fract() as f32)
}

impl Smoothing {
    /// For images of `[width, height]`. `sigma` is in their pixels.
    pub(super) fn new(size: [usize; 2], sigma: [f64; 2], stride: [usize; 2]) -> Self {
        let forward = [0, 1].map(|i| line(size[i], sigma[i], stride[i]));
        Self { back: [0, 1].map(|i| transposed(&forward[i], size[i])), forward }
    }

    pub(super) fn size(&self) -> [usize; 2] {
        self.forward.each_ref().map(Vec::len)
    }

    pub(super) fn apply(&self, image: &Array2<f32>) -> Array2<f32> {
        let [width, height] = self.size();
        let mut smooth = Array2::zeros((height, width));
        let rows = values_mut(&mut smooth).par_chunks_mut(width).zip(&self.forward[1]);
        rows.for_each_with(vec![0.0; image.ncols()], |wide, (row, weights)| {
            down(weights, values(image), wide);
            across(&self.forward[0], wide, row);
        });
        smooth
    }

    pub(super) fn transpose(&self, smooth: &Array2<f32>, image: &mut Array2<f32>) {
        let (width, mut wide) = (image.ncols(), vec![0.0; image.ncols() * smooth.nrows()]);
        let rows = wide.par_chunks_mut(width).zip(values(smooth).par_chunks(smooth.ncols()));
        rows.for_each(|(wide, row)| across(&self.back[0], row, wide));
        let rows = values_mut(image).par_chunks_mut(width).zip(&self.back[1]);
        rows.for_each(|(row, weights)| down(weights, &wide, row));
    }
}
