//! A pass as the arguments of the kernels: the host side of `kernels/fft_steps.cl`.

use std::sync::Arc;

use num_complex::Complex32;

use super::pass::{Io, Kind, Pass, Transfer, roots};
use crate::Result;
use crate::backend::Buffer;
use crate::engine::{self, Engine, Kernel};

#[derive(Debug)]
pub(super) struct Arguments {
    length: usize,
    /// The twiddles of the stages, then those of the odd half. It also stands in for absent tables.
    pub roots: engine::Buffer<Complex32>,
    no_factors: engine::Buffer<[f32; 4]>,
    no_labels: engine::Buffer<u16>,
}

impl Arguments {
    pub(super) fn new(engine: &Arc<Engine>, length: usize) -> Result<Self> {
        let both: Vec<_> = roots(length, length).chain(roots(2 * length, length)).collect();
        Ok(Self {
            length,
            roots: engine::Buffer::from_slice(engine, &both)?,
            no_factors: engine::Buffer::zeros(engine, 1)?,
            no_labels: engine::Buffer::zeros(engine, 1)?,
        })
    }

    /// Sets `PASS_PARAMETERS`, which start at argument `at`.
    pub(super) fn set(
        &self,
        kernel: &mut Kernel,
        at: usize,
        pass: &Pass,
        io: &mut Io,
    ) -> Result<()> {
        let spectrum = pass.halves * self.length;
        let (table, factors, lookup) = match pass.transfer {
            None => (None, None, [0; 4]),
            Some(Transfer::Shared(values)) => (Some(values), None, [1, 0, 0, 0]),
            Some(Transfer::Table(values)) => (Some(values), None, [pass.lines, 1, 0, 0]),
            Some(Transfer::Projection(values)) => (Some(values), None, [0; 4]),
            Some(Transfer::Replacement { values, labels, .. }) => {
                (Some(values), None, [labels.len() / (pass.lines * spectrum), 0, 0, 0])
            }
            Some(Transfer::Factors { factors, first }) => {
                let entry = pass.lines + spectrum;
                (None, Some(factors), [first * entry + pass.lines, first * entry, entry, 0])
            }
        };
        let projects = matches!(pass.transfer, Some(Transfer::Projection(_)));
        let replacing = match pass.transfer {
            Some(Transfer::Replacement { labels, label, .. }) => Some((labels, label)),
            _ => None,
        };
        let labels = replacing.or(pass.labels);
        // From the lowest bit up, as in the kernels.
        let flags = [
            pass.halves == 2,
            pass.weights[0].is_some(),
            pass.weights[1].is_some(),
            table.is_some() && !projects && replacing.is_none(),
            factors.is_some(),
            pass.conjugate,
            pass.labels.is_some(),
            pass.add,
            projects,
            pass.screen.is_some(),
            replacing.is_some(),
            pass.is_whole,
        ];
        let flags = flags.iter().rev().fold(0, |bits, &flag| bits << 1 | usize::from(flag));
        let [in_length, out_length] = pass.line_lengths(self.length);
        let [in_step, out_step] = pass.plane_steps(self.length);
        let summed = if pass.kind == Kind::Sum { pass.planes } else { 0 };
        let layers = [labels.map_or(0, |(_, first)| first), summed];
        let planes = [io.input().1, in_step, io.output().1, out_step];

        kernel
            .set(at, io.input().0.device())?
            .set(at + 1, io.output().0.device())?
            .set(at + 2, planes.map(|n| n as u64))?
            .set(at + 3, [pass.lines, in_length, out_length, flags].map(|n| n as u32))?
            .set(at + 4, pass.scale)?
            .set(at + 5, &self.roots)?
            .set(at + 6, pass.weights[0].map_or(&self.roots, Buffer::device))?
            .set(at + 7, pass.weights[1].map_or(&self.roots, Buffer::device))?
            .set(at + 8, table.map_or(&self.roots, Buffer::device))?
            .set(at + 9, factors.map_or(&self.no_factors, Buffer::device))?
            .set(at + 10, lookup.map(|n| n as u32))?
            .set(at + 11, labels.map_or(&self.no_labels, |(labels, _)| labels.device()))?
            .set(at + 12, layers.map(|n| n as u32))?
            .set(at + 13, pass.screen.map_or(&self.roots, Buffer::device))?;
        Ok(())
    }
}
