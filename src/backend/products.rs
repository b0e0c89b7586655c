//! Products of two complex planes, and the sum of one.

use num_complex::{Complex32, Complex64};
use rayon::prelude::*;

use super::lines::Io;
use super::maps::{Sums, map_kernel, submit};
use super::{Backend, Buffer};
use crate::Result;
use crate::engine::Kernel;

/// (u + `bias`)·`factors`, or with their conjugates.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Product<'a> {
    pub bias: Complex32,
    /// Without any, each is 1.
    pub factors: Option<&'a Buffer<Complex32>>,
    pub conjugate: bool,
    /// Whether it is added to what the output holds.
    pub adds: bool,
}

impl<'a> Product<'a> {
    pub(crate) const ONE: Self =
        Self { bias: Complex32::ZERO, factors: None, conjugate: false, adds: false };

    /// The input, added to the output.
    pub(crate) const ADD: Self = Self { adds: true, ..Self::ONE };

    pub(crate) fn with(factors: &'a Buffer<Complex32>) -> Self {
        Self { factors: Some(factors), ..Self::ONE }
    }

    pub(crate) fn with_conjugate(factors: &'a Buffer<Complex32>) -> Self {
        Self { conjugate: true, ..Self::with(factors) }
    }
}

/// Takes [`Product`]s from one plane to another, which may be larger or smaller. The factors have the
/// lesser size, and the rest of the output is 0.
#[derive(Debug)]
pub(crate) struct Products {
    /// `[width, height]` of the input, and of the output.
    sizes: [[usize; 2]; 2],
    kernel: Option<Kernel<'static>>,
}

impl Products {
    pub(crate) fn new(backend: &Backend, input: [usize; 2], output: [usize; 2]) -> Result<Self> {
        Ok(Self {
            sizes: [input, output],
            kernel: map_kernel(backend, "multiply_planes", output[0] * output[1])?,
        })
    }

    /// Queues one, between the planes at the buffers' starts.
    pub(crate) fn apply(&mut self, product: Product, mut io: Io) -> Result<()> {
        let ([input, output], Product { bias, factors, conjugate, adds }) = (self.sizes, product);
        let [width, height] = [0, 1].map(|i| input[i].min(output[i]));
        assert!(io.input().1 == 0 && io.input().0.len() >= input[0] * input[1]);
        assert!(io.output().1 == 0 && io.output().0.len() >= output[0] * output[1]);
        assert!(factors.is_none_or(|it| it.len() == width * height));
        assert!(input == output || matches!(io, Io::Apart(..)));
        let sign = if conjugate { -1.0 } else { 1.0 };
        if let Some(kernel) = &mut self.kernel {
            let shape = [width, height, output[0], output[1]].map(|it| it as u32);
            let layout = [input[0] as u32, u32::from(adds)];
            let rule = [bias.re, bias.im, if factors.is_some() { sign } else { 0.0 }, 0.0];
            let from = io.input().0;
            kernel.set(0, from.device())?.set(1, factors.unwrap_or(from).device())?;
            kernel.set(2, shape)?.set(3, layout)?.set(4, rule)?.set(5, io.output().0.device())?;
            // SAFETY: the kernel stays within the three planes, which the buffers were seen to hold.
            return unsafe { kernel.submit() };
        }
        let (source, to) = match io {
            Io::Apart(from, _, to, _) => (Some(from.host()), to),
            Io::InPlace(to, _) => (None, to),
        };
        let (kept, ones) = (f32::from(adds), vec![Complex32::ONE; width]);
        let rows = to.host_mut()[..output[0] * output[1]].par_chunks_mut(output[0]);
        rows.enumerate().for_each(|(row, line)| {
            let (line, rest) = line.split_at_mut(if row < height { width } else { 0 });
            rest.fill(Complex32::ZERO);
            if line.is_empty() {
                return;
            }
            let factors = factors.map_or(&ones[..], |it| &it.host()[row * width..]);
            let term =
                |u: Complex32, by: &Complex32| (u + bias) * Complex32::new(by.re, sign * by.im);
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || {
                    let pairs = line.iter_mut().zip(factors);
                    match source.map(|it| &it[row * input[0]..]) {
                        Some(from) if adds => {
                            pairs.zip(from).for_each(|((out, by), &u)| *out += term(u, by))
                        }
                        Some(from) => {
                            pairs.zip(from).for_each(|((out, by), &u)| *out = term(u, by))
                        }
                        None => pairs.for_each(|(u, by)| *u = term(*u, by) + *u * kept),
                    }
                },
            );
        });
        Ok(())
    }
}

/// Sums so many values.
#[derive(Debug)]
pub(crate) struct Total {
    count: usize,
    sums: Sums,
}

impl Total {
    pub(crate) fn new(backend: &Backend, count: usize) -> Result<Self> {
        Ok(Self { count, sums: Sums::new(backend, "sum_values", count)? })
    }

    /// Waits for them.
    pub(crate) fn of(&mut self, values: &Buffer<Complex32>) -> Result<Complex64> {
        let count = self.count;
        let sums = self.sums.take(
            |kernel, shares| {
                submit(kernel, (count as u32, values.device(), shares), count, &[values.len()])
            },
            |place, sums| {
                let sum: Complex32 = values.host()[place].iter().sum();
                [sums[0], sums[1]] = [sum.re, sum.im];
            },
        )?;
        Ok(Complex64::new(sums[0], sums[1]))
    }
}
