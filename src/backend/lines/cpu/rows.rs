//! A pass over a block of rows, one at a time through rustfft.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex32;
use pulp::Simd;

use super::lanes::Lanes;
use super::plane::Plane;
use super::transforms::Transforms;
use crate::backend::lines::pass::{Kind, Pass, Transfer};
use crate::backend::phase::direction;

/// One thread's scratch.
pub(super) struct Scratch {
    input: Vec<Complex32>,
    line: Vec<Complex32>,
    fft: Vec<Complex32>,
}

impl Scratch {
    pub(super) fn new(transforms: &Transforms) -> Self {
        let zeros = |len| vec![Complex32::ZERO; len];
        // A spectrum that is to be folded is up to twice as long.
        let (input, line) = (zeros(4 * transforms.length), zeros(transforms.length));
        Self { input, line, fft: transforms.scratch() }
    }
}

/// Takes some `rows` of every plane through a pass.
///
/// # Safety
/// The planes must hold the pass, and no other thread may be using these rows.
#[inline(always)]
pub(super) unsafe fn run<S: Simd>(
    simd: S,
    transforms: &Transforms,
    pass: &Pass,
    [from, to]: [Plane; 2],
    rows: Range<usize>,
    Scratch { input, line: values, fft }: &mut Scratch,
) {
    let length = transforms.length;
    let [in_length, out_length] = pass.line_lengths(length);
    let input = &mut input[..in_length];
    for row in rows {
        for plane in 0..pass.planes {
            let (from, to) = (from.at(plane), to.at(plane));
            // SAFETY: the caller's promise. A row that is also the output is copied before that is taken.
            let mut source = unsafe { from.part(row * in_length, &(0..in_length)) };
            if from.start == to.start || pass.labels.is_some() || pass.weights[0].is_some() {
                scale_into(input, source, 1.0, false);
                prepare(simd, input, pass, plane, row);
                source = input;
            }
            // SAFETY: the same.
            let output = unsafe { to.part_mut(row * out_length, &(0..out_length)) };
            let adds = pass.add || (pass.kind == Kind::Sum && plane > 0);
            for half in 0..pass.halves {
                if pass.kind == Kind::Backward {
                    let each = in_length / pass.halves;
                    fold(values, &source[half * each..][..each], half);
                } else {
                    let (samples, padding) = values.split_at_mut(in_length);
                    scale_into(samples, source, 1.0, false);
                    padding.fill(Complex32::ZERO);
                    if half == 1 {
                        multiply(simd, samples, &transforms.twiddles, false);
                    }
                    transforms.forward.process_with_scratch(values, fft);
                    apply_transfer(simd, values, pass, plane, row, half);
                }
                if matches!(pass.kind, Kind::Forward | Kind::Sum) {
                    scale_into(&mut output[half * length..], values, pass.scale, adds);
                    continue;
                }
                transforms.backward.process_with_scratch(values, fft);
                if half == 1 {
                    multiply(simd, values, &transforms.twiddles, true);
                }
                scale_into(output, values, pass.scale, adds || half == 1);
            }
            if let Some(weights) = pass.weights[1] {
                multiply(simd, output, weights.host(), pass.conjugate);
            }
        }
    }
}

/// Takes one half of a spectrum, or a band of one. In that of a finer grid, each frequency is added to its alias.
#[inline(always)]
fn fold(values: &mut [Complex32], spectrum: &[Complex32], half: usize) {
    let (length, whole) = (values.len(), spectrum.len());
    if whole < length {
        scale_into(values, spectrum, 1.0, false);
        return values[whole..].fill(Complex32::ZERO);
    }
    let (positive, negative) = spectrum.split_at((whole + 1 - half) / 2);
    let (both, rest) = negative.split_at(whole - length);
    scale_into(values, positive, 1.0, false);
    scale_into(&mut values[positive.len()..], rest, 1.0, false);
    let aliases = &mut values[length - negative.len()..];
    aliases.iter_mut().zip(both).for_each(|(u, v)| *u += v);
}

/// Applies the labels and the weights to a line of samples.
#[inline(always)]
fn prepare<S: Simd>(simd: S, samples: &mut [Complex32], pass: &Pass, plane: usize, line: usize) {
    if let Some((labels, first)) = pass.labels {
        let (labels, wanted) = (&labels.host()[line * samples.len()..], (first + plane) as u16);
        for (u, &label) in samples.iter_mut().zip(labels) {
            *u = if label == wanted { *u } else { Complex32::ZERO };
        }
    }
    if let Some(weights) = pass.weights[0] {
        multiply(simd, samples, weights.host(), pass.conjugate);
    }
}

#[inline(always)]
fn apply_transfer<S: Simd>(
    simd: S,
    values: &mut [Complex32],
    pass: &Pass,
    plane: usize,
    line: usize,
    half: usize,
) {
    match pass.transfer {
        None | Some(Transfer::Table(_) | Transfer::Factors { .. }) => {}
        Some(Transfer::Shared(table)) => {
            multiply(simd, values, &table.host()[half * values.len()..], pass.conjugate)
        }
        Some(Transfer::Projection(table)) => {
            let entries = &table.host()[(line * pass.halves + half) * values.len()..];
            for (u, entry) in values.iter_mut().zip(entries) {
                *u = direction(*u) * entry.re + *u * entry.im;
            }
        }
        Some(Transfer::Replacement { values: all, labels, label }) => {
            let (labels, all) = (labels.host(), &all.host()[plane * labels.len()..]);
            for sheet in (0..labels.len() / (pass.lines * values.len())).rev() {
                let first = (sheet * pass.lines + line) * values.len();
                let samples = labels[first..].iter().zip(&all[first..]);
                for (u, (&own, sample)) in values.iter_mut().zip(samples) {
                    if own == label as u16 {
                        *u = *sample;
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn multiply<S: Simd>(simd: S, values: &mut [Complex32], factors: &[Complex32], conjugate: bool) {
    for (part, factors) in values.chunks_mut(S::F32_LANES).zip(factors.chunks(S::F32_LANES)) {
        (Lanes::read(simd, part) * Lanes::read(simd, factors).conjugate_if(conjugate)).write(part);
    }
}

/// It also serves for copies: on some processors `memcpy` takes a row several times as long.
#[inline(always)]
fn scale_into(output: &mut [Complex32], values: &[Complex32], scale: f32, add: bool) {
    let scale = std::hint::black_box(scale);
    // As plain floats, and with the choice outside the loop, or it is not vectorised.
    let pairs = cast_slice_mut::<_, f32>(output).iter_mut().zip(cast_slice::<_, f32>(values));
    if add {
        pairs.for_each(|(out, u)| *out += u * scale);
    } else {
        pairs.for_each(|(out, u)| *out = u * scale);
    }
}
