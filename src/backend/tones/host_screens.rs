//! [`Screens`](super::Screens) on the CPU.

use num_complex::{Complex32, Complex64};
use rayon::prelude::*;

use super::Tone;
use crate::backend::lines::narrow;
use crate::backend::maps::dot;
use crate::backend::phase::{half_turns, polar};

/// The pixels that the CPU takes together, in loops that vectorise.
const RUN: usize = 256;
/// The tones that a thread takes through a plane together.
const FEW: usize = 4;

#[derive(Debug, Clone, Copy)]
pub(super) struct HostScreens<'a> {
    pub size: [usize; 2],
    pub values: &'a [f32],
}

impl HostScreens<'_> {
    fn pixels(&self) -> usize {
        self.size[0] * self.size[1]
    }

    fn terms(&self) -> usize {
        self.values.len() / self.pixels()
    }

    /// One tone's wave with its wavefront, as real and imaginary parts, from `[col, row]` on.
    #[inline(always)]
    fn wave(&self, tone: Tone, mix: &[f32], [col, row]: [usize; 2], [re, im]: [&mut [f32]; 2]) {
        re.fill(0.0);
        for (share, screen) in mix.iter().zip(self.values.chunks(self.pixels())) {
            let screen = &screen[row * self.size[0] + col..];
            re.iter_mut().zip(screen).for_each(|(turns, value)| *turns += share * value);
        }
        let ([across, down], start) = (tone.frequency, tone.phase);
        let start = start.wrapping_add(down.wrapping_mul(row as u32));
        for (col, (re, im)) in (col as u32..).zip(re.iter_mut().zip(im)) {
            let tilt = half_turns(start.wrapping_add(across.wrapping_mul(col)));
            Complex32 { re: *re, im: *im } = polar(1.0, tilt + 2.0 * (*re - re.round_ties_even()));
        }
    }

    /// Gives `work` each run of a plane, with its column and row.
    fn each_run(
        &self,
        plane: &mut [Complex32],
        work: impl Fn([usize; 2], &mut [Complex32]) + Sync,
    ) {
        plane[..self.pixels()].par_chunks_mut(self.size[0]).enumerate().for_each(|(row, line)| {
            for (col, run) in (0..).step_by(RUN).zip(line.chunks_mut(RUN)) {
                pulp::Arch::new().dispatch(
                    #[inline(always)]
                    || work([col, row], run),
                );
            }
        });
    }

    pub(super) fn sum(
        &self,
        (tones, mixes): (&[Tone], &[f32]),
        amplitudes: &[Complex32],
        plane: &mut [Complex32],
        adds: bool,
    ) {
        self.each_run(
            plane,
            #[inline(always)]
            |place, run| {
                let ([mut re, mut im, mut sum_re, mut sum_im], len) = ([[0.0; RUN]; 4], run.len());
                for ((&tone, mix), by) in
                    tones.iter().zip(mixes.chunks(self.terms())).zip(amplitudes)
                {
                    self.wave(tone, mix, place, [&mut re[..len], &mut im[..len]]);
                    for i in 0..RUN {
                        sum_re[i] += by.re * re[i] - by.im * im[i];
                        sum_im[i] += by.re * im[i] + by.im * re[i];
                    }
                }
                for (u, (re, im)) in run.iter_mut().zip(sum_re.into_iter().zip(sum_im)) {
                    *u = Complex32::new(re, im) + if adds { *u } else { Complex32::ZERO };
                }
            },
        );
    }

    pub(super) fn project(
        &self,
        (tones, mixes): (&[Tone], &[f32]),
        plane: &[Complex32],
        products: &mut [Complex32],
    ) {
        products.par_chunks_mut(FEW).enumerate().for_each(|(index, products)| {
            let few = (&tones[index * FEW..], &mixes[index * FEW * self.terms()..]);
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || self.project_few(few, plane, products),
            );
        });
    }

    #[inline(always)]
    fn project_few(
        &self,
        (tones, mixes): (&[Tone], &[f32]),
        plane: &[Complex32],
        products: &mut [Complex32],
    ) {
        let ([mut re, mut im, mut own_re, mut own_im], mut sums) =
            ([[0.0; RUN]; 4], [Complex64::ZERO; FEW]);
        for (row, line) in plane[..self.pixels()].chunks(self.size[0]).enumerate() {
            for (col, run) in (0..).step_by(RUN).zip(line.chunks(RUN)) {
                let [re, im, own_re, own_im] =
                    [&mut re, &mut im, &mut own_re, &mut own_im].map(|it| &mut it[..run.len()]);
                for ((re, im), u) in own_re.iter_mut().zip(&mut *own_im).zip(run) {
                    (*re, *im) = (u.re, u.im);
                }
                let waves = tones.iter().zip(mixes.chunks(self.terms()));
                for (sum, (&tone, mix)) in sums[..products.len()].iter_mut().zip(waves) {
                    self.wave(tone, mix, [col, row], [re, im]);
                    sum.re += f64::from(dot(own_re, re) + dot(own_im, im));
                    sum.im += f64::from(dot(own_im, re) - dot(own_re, im));
                }
            }
        }
        products.iter_mut().zip(sums).for_each(|(product, sum)| *product = narrow(sum));
    }

    /// In place, unless there is a `source`.
    pub(super) fn apply(
        &self,
        (mix, amplitudes): (&[f32], Option<&[f32]>),
        [conjugate, adds]: [bool; 2],
        source: Option<&[Complex32]>,
        plane: &mut [Complex32],
    ) {
        let sign = if conjugate { -1.0 } else { 1.0 };
        self.each_run(
            plane,
            #[inline(always)]
            |[col, row], run| {
                let ([mut re, mut im], len, first) =
                    ([[0.0; RUN]; 2], run.len(), row * self.size[0] + col);
                self.wave(
                    bytemuck::Zeroable::zeroed(),
                    mix,
                    [col, row],
                    [&mut re[..len], &mut im[..len]],
                );
                let mut own = [Complex32::ZERO; RUN];
                own[..len].copy_from_slice(source.map_or(run, |it| &it[first..][..len]));
                if let Some(amplitudes) = amplitudes {
                    own.iter_mut().zip(&amplitudes[first..]).for_each(|(u, by)| *u *= by);
                }
                if !adds {
                    run.fill(Complex32::ZERO);
                }
                for (out, (u, (re, im))) in run.iter_mut().zip(own.iter().zip(re.iter().zip(&im))) {
                    *out += u * Complex32::new(*re, sign * im);
                }
            },
        );
    }
}
