//! A pass over a block of columns, a vector's width of them at a time.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice_mut};
use num_complex::Complex32;
use pulp::Simd;

use super::lanes::{Lanes, Stored, polynomial};
use super::plane::Plane;
use super::stages::Stages;
use super::transforms::Transforms;
use crate::backend::lines::pass::{Kind, Pass, Transfer};

/// The rows by which memory is asked for early. A processor foresees no steps as long as a row.
const AHEAD: usize = 4;
/// The frequencies whose factors are made together.
const RUN: usize = 32;

/// The most lanes of any vector.
const WIDEST: usize = 16;
/// The values of a block, if its columns are short enough. Each row that a block visits costs a wait
/// for memory, so it is as wide as the core's own cache allows.
const BLOCK_VALUES: usize = 70_000;

/// The columns in a block, where a plane has so many `lines`.
pub(super) fn block(length: usize, lines: usize) -> usize {
    let shared = lines / (4 * rayon::current_num_threads());
    ((BLOCK_VALUES / length).min(shared) / WIDEST).max(1) * WIDEST
}

/// One thread's scratch. The first two hold the lanes of one vector after those of another.
pub(super) struct Scratch {
    inputs: Vec<f32>,
    outputs: Vec<f32>,
    line: Vec<f32>,
    /// For a length that has no stages: one column, and rustfft's own.
    column: Vec<Complex32>,
    fft: Vec<Complex32>,
}

impl Scratch {
    pub(super) fn new(transforms: &Transforms, block: usize) -> Self {
        // With room to align them. What no pass uses is never touched, and takes no memory.
        let zeros = |columns: usize| vec![0.0; 2 * (columns * transforms.length + WIDEST)];
        Self {
            // A spectrum that is to be folded is up to twice as long.
            inputs: zeros(4 * block),
            outputs: zeros(2 * block),
            line: zeros(WIDEST),
            column: vec![Complex32::ZERO; transforms.length],
            fft: transforms.scratch(),
        }
    }
}

/// The first `len` vectors of some scratch, from the start of a cache line.
#[inline(always)]
fn aligned<S: Simd>(scratch: &mut [f32], len: usize) -> &mut [Stored<S>] {
    let skipped = scratch.as_ptr().align_offset(WIDEST * size_of::<f32>());
    cast_slice_mut(&mut scratch[skipped..][..2 * S::F32_LANES * len])
}

/// Takes some `columns` of every plane through a pass.
///
/// # Safety
/// The planes must hold the pass, and no other thread may be using these columns.
#[inline(always)]
pub(super) unsafe fn run<S: Simd>(
    simd: S,
    transforms: &Transforms,
    pass: &Pass,
    [input, output]: [Plane; 2],
    columns: Range<usize>,
    Scratch { inputs, outputs, line, column, fft }: &mut Scratch,
) {
    let (length, width) = (transforms.length, S::F32_LANES);
    let ([in_length, out_length], vectors) =
        (pass.line_lengths(length), columns.len().div_ceil(width));
    let inputs = aligned::<S>(inputs, vectors * in_length);
    let outputs = aligned::<S>(outputs, vectors * out_length);
    let line = aligned::<S>(line, length);
    let is_summed = pass.kind == Kind::Sum;
    for plane in 0..pass.planes {
        let is_first = plane == 0 || !is_summed;
        if pass.add && is_first {
            // SAFETY: the caller's promise.
            unsafe { read(simd, output.at(plane), pass.lines, &columns, outputs) };
        }
        // SAFETY: the same.
        unsafe { read(simd, input.at(plane), pass.lines, &columns, inputs) };
        let parts = inputs.chunks_mut(in_length).zip(outputs.chunks_mut(out_length));
        for (first, (input, output)) in columns.clone().step_by(width).zip(parts) {
            let columns = first..columns.end.min(first + width);
            let mut vector = Vector { simd, transforms, pass, plane, columns, line, column, fft };
            vector.run(input, output, pass.add || !is_first);
        }
        if is_summed && plane + 1 < pass.planes {
            continue;
        }
        for row in 0..out_length {
            // SAFETY: the caller's promise. The input is the output only if it has been read.
            let values = unsafe { output.at(plane).part_mut(row * pass.lines, &columns) };
            for (vector, values) in values.chunks_mut(width).enumerate() {
                Lanes::new(simd, outputs[vector * out_length + row]).write(values);
            }
        }
    }
}

/// # Safety
/// The plane must have these columns, and no other thread may be writing them.
#[inline(always)]
unsafe fn read<S: Simd>(
    simd: S,
    plane: Plane,
    lines: usize,
    columns: &Range<usize>,
    to: &mut [Stored<S>],
) {
    let length = to.len() / columns.len().div_ceil(S::F32_LANES);
    for row in 0..length {
        plane.prefetch((row + AHEAD) * lines, columns);
        // SAFETY: the caller's promise.
        let values = unsafe { plane.part(row * lines, columns) };
        for (vector, values) in values.chunks(S::F32_LANES).enumerate() {
            to[vector * length + row] = Lanes::read(simd, values).stored();
        }
    }
}

/// The columns that share a vector, on their way through one plane's pass.
struct Vector<'a, S: Simd> {
    simd: S,
    transforms: &'a Transforms,
    pass: &'a Pass<'a>,
    plane: usize,
    columns: Range<usize>,
    line: &'a mut [Stored<S>],
    column: &'a mut [Complex32],
    fft: &'a mut [Complex32],
}

impl<S: Simd> Vector<'_, S> {
    #[inline(always)]
    fn run(&mut self, input: &mut [Stored<S>], output: &mut [Stored<S>], adds: bool) {
        let (simd, pass, Transforms { length, twiddles, order, .. }) =
            (self.simd, self.pass, self.transforms);
        if let Some(weights) = pass.weights[0] {
            weigh(simd, input, weights.host(), pass.conjugate);
        }
        for half in 0..pass.halves {
            if pass.kind == Kind::Backward {
                let each = input.len() / pass.halves;
                self.fold(&input[half * each..][..each], half);
            } else {
                let (samples, padding) = self.line.split_at_mut(input.len());
                for ((to, &u), &twiddle) in samples.iter_mut().zip(&*input).zip(twiddles) {
                    *to = if half == 0 {
                        u
                    } else {
                        (Lanes::new(simd, u) * Lanes::splat(simd, twiddle)).stored()
                    };
                }
                padding.fill(Zeroable::zeroed());
                self.transform::<false>();
                self.apply_transfer(half * length);
            }
            if matches!(pass.kind, Kind::Forward | Kind::Sum) {
                for (&u, frequency) in self.line.iter().zip(order) {
                    if let Some(to) = output.get_mut(half * length + frequency) {
                        put(Lanes::new(simd, u).scaled(pass.scale), to, simd, adds);
                    }
                }
                continue;
            }
            self.transform::<true>();
            for ((to, &u), twiddle) in output.iter_mut().zip(&*self.line).zip(twiddles) {
                let u = Lanes::new(simd, u).scaled(pass.scale);
                put(
                    if half == 0 { u } else { u * Lanes::splat(simd, twiddle.conj()) },
                    to,
                    simd,
                    adds || half == 1,
                );
            }
        }
        if let Some(weights) = pass.weights[1] {
            weigh(simd, output, weights.host(), pass.conjugate);
        }
    }

    #[inline(always)]
    fn transform<const BACKWARD: bool>(&mut self) {
        let Transforms { stages, forward, backward, .. } = self.transforms;
        if let Some(stages) = stages {
            return Stages::run::<S, BACKWARD>(stages, self.simd, self.line);
        }
        let (width, parts) = (S::F32_LANES, cast_slice_mut::<_, f32>(self.line));
        for lane in 0..width {
            for (u, pair) in self.column.iter_mut().zip(parts.chunks(2 * width)) {
                *u = Complex32::new(pair[lane], pair[width + lane]);
            }
            if BACKWARD { backward } else { forward }.process_with_scratch(self.column, self.fft);
            for (u, pair) in self.column.iter().zip(parts.chunks_mut(2 * width)) {
                (pair[lane], pair[width + lane]) = (u.re, u.im);
            }
        }
    }

    /// Takes one half of a spectrum, or a band of one. In that of a finer grid, each frequency is added to its alias.
    #[inline(always)]
    fn fold(&mut self, spectrum: &[Stored<S>], half: usize) {
        if spectrum.len() < self.line.len() {
            for (to, &frequency) in self.line.iter_mut().zip(&self.transforms.order) {
                *to = spectrum.get(frequency).copied().unwrap_or(Zeroable::zeroed());
            }
            return;
        }
        let (gap, positive) = (spectrum.len() - self.line.len(), (spectrum.len() + 1 - half) / 2);
        for (to, &frequency) in self.line.iter_mut().zip(&self.transforms.order) {
            let is_positive = frequency < positive;
            *to = spectrum[if is_positive { frequency } else { frequency + gap }];
            if is_positive && frequency + gap >= positive {
                put(Lanes::new(self.simd, spectrum[frequency + gap]), to, self.simd, true);
            }
        }
    }

    /// To the half of a spectrum that starts at frequency `first`.
    #[inline(always)]
    fn apply_transfer(&mut self, first: usize) {
        let Self { simd, pass, ref columns, .. } = *self;
        let order = &self.transforms.order;
        let table =
            if let Some(Transfer::Table(table)) = pass.transfer { Some(table) } else { None };
        for table in pass.screen.into_iter().chain(table) {
            for (u, frequency) in self.line.iter_mut().zip(order) {
                let row = &table.host()[(first + frequency) * pass.lines..][columns.clone()];
                *u = (Lanes::new(simd, *u) * Lanes::read(simd, row).conjugate_if(pass.conjugate))
                    .stored();
            }
        }
        match pass.transfer {
            None | Some(Transfer::Table(_) | Transfer::Replacement { .. }) => {}
            Some(Transfer::Shared(table)) => {
                for (u, frequency) in self.line.iter_mut().zip(order) {
                    let factor = Lanes::splat(simd, table.host()[first + frequency]);
                    *u = (Lanes::new(simd, *u) * factor.conjugate_if(pass.conjugate)).stored();
                }
            }
            Some(Transfer::Projection(table)) => {
                for (u, frequency) in self.line.iter_mut().zip(order) {
                    let row = &table.host()[(first + frequency) * pass.lines..][columns.clone()];
                    let (v, entry) = (Lanes::new(simd, *u), Lanes::read(simd, row));
                    *u = (v.direction().times(entry.re) + v.times(entry.im)).stored();
                }
            }
            Some(Transfer::Factors { factors, first: entry }) => {
                let size = pass.lines + pass.halves * order.len();
                let entry = &factors.host()[(entry + self.plane) * size..];
                let mut own = [[Complex32::ZERO; WIDEST]; 2];
                for (i, &[re, im, sine2, depth]) in entry[columns.clone()].iter().enumerate() {
                    (own[0][i], own[1][i]) = (Complex32::new(re, im), Complex32::new(sine2, depth));
                }
                let (across, [sines2, depth]) =
                    (Lanes::read(simd, &own[0]), Lanes::read(simd, &own[1]).stored());
                let entry = &entry[pass.lines + first..];
                // In three short loops: the processor overlaps too few rounds of one long one.
                let mut factors = [across.stored(); RUN];
                for (values, order) in self.line.chunks_mut(RUN).zip(order.chunks(RUN)) {
                    for ([turns, _], &frequency) in factors.iter_mut().zip(order) {
                        let s = simd.add_f32s(sines2, simd.splat_f32s(entry[frequency][2]));
                        let series =
                            polynomial(simd, s, &[-7.0 / 256.0, -5.0 / 128.0, -0.0625, -0.125]);
                        *turns = simd.mul_f32s(simd.mul_f32s(depth, simd.mul_f32s(s, s)), series);
                    }
                    for factor in &mut factors[..values.len()] {
                        *factor = Lanes::turn(simd, factor[0]).stored();
                    }
                    for ((u, &factor), &frequency) in values.iter_mut().zip(&factors).zip(order) {
                        let [re, im, ..] = entry[frequency];
                        let h = Lanes::splat(simd, Complex32::new(re, im))
                            * across
                            * Lanes::new(simd, factor);
                        *u = (Lanes::new(simd, *u) * h.conjugate_if(pass.conjugate)).stored();
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn put<S: Simd>(value: Lanes<S>, to: &mut Stored<S>, simd: S, adds: bool) {
    *to = if adds { value + Lanes::new(simd, *to) } else { value }.stored();
}

#[inline(always)]
fn weigh<S: Simd>(simd: S, values: &mut [Stored<S>], weights: &[Complex32], conjugate: bool) {
    for (u, &weight) in values.iter_mut().zip(weights) {
        *u = (Lanes::new(simd, *u) * Lanes::splat(simd, weight).conjugate_if(conjugate)).stored();
    }
}
