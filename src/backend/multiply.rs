//! Multiplying a plane by a factor for each pixel, and adding planes.

use num_complex::Complex32;
use rayon::prelude::*;

use super::lines::Io;
use super::maps::{map, map_kernel, submit};
use super::phase::{Carrier, half_turns, polar};
use super::{Backend, Buffer};
use crate::Result;
use crate::engine::Kernel;

/// The pixels that the CPU takes together, in loops that vectorise.
const RUN: usize = 256;

/// The factor scale·amplitude·exp(i·(carrier + sign·phase)), and what becomes of the product.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Factor<'a> {
    pub scale: f32,
    pub amplitudes: Option<&'a Buffer<f32>>,
    pub carrier: Carrier,
    /// In fixed point.
    pub phases: Option<&'a Buffer<u32>>,
    /// 1 or −1.
    pub sign: i32,
    /// Whether only the real part is kept.
    pub is_real: bool,
    /// What is then added.
    pub bias: f32,
}

impl Factor<'_> {
    pub(crate) const ONE: Self = Self {
        scale: 1.0,
        amplitudes: None,
        carrier: [0; 3],
        phases: None,
        sign: 1,
        is_real: false,
        bias: 0.0,
    };

    /// With the opposite phase.
    pub(crate) fn conjugate(self) -> Self {
        Self { carrier: self.carrier.map(u32::wrapping_neg), sign: -self.sign, ..self }
    }

    /// The twin of `modulate_add`, for a run of values from `[col, row]` on, which is pixel `first`.
    #[inline(always)]
    fn apply(&self, values: &mut [Complex32], [col, row]: [u32; 2], first: usize) {
        let ([start, across, down], count) = (self.carrier, values.len());
        let (phases, scales) = (&mut [0; RUN][..count], &mut [self.scale; RUN][..count]);
        let start = start.wrapping_add(down.wrapping_mul(row));
        for (col, phase) in (col..).zip(phases.iter_mut()) {
            *phase = start.wrapping_add(across.wrapping_mul(col));
        }
        if let Some(more) = self.phases {
            for (phase, more) in phases.iter_mut().zip(&more.host()[first..]) {
                *phase = phase.wrapping_add(more.wrapping_mul(self.sign as u32));
            }
        }
        if let Some(amplitudes) = self.amplitudes {
            for (scale, amplitude) in scales.iter_mut().zip(&amplitudes.host()[first..]) {
                *scale *= amplitude;
            }
        }
        let imaginary = f32::from(!self.is_real);
        for ((u, &phase), &scale) in values.iter_mut().zip(&*phases).zip(&*scales) {
            let product = *u * polar(scale, half_turns(phase));
            *u = Complex32::new(product.re + self.bias, product.im * imaginary);
        }
    }
}

/// Applies a [`Factor`] to planes of one size.
#[derive(Debug)]
pub(crate) struct Multiplier {
    size: [usize; 2],
    /// The kernel, and what it is given in place of the phases and amplitudes that it will not read.
    device: Option<(Kernel<'static>, Buffer<u32>, Buffer<f32>)>,
}

impl Multiplier {
    pub(crate) fn new(backend: &Backend, size: [usize; 2]) -> Result<Self> {
        let mut device = None;
        if let Some(kernel) = map_kernel(backend, "modulate_add", size[0] * size[1])? {
            device = Some((kernel, Buffer::zeros(backend, 1)?, Buffer::zeros(backend, 1)?));
        }
        Ok(Self { size, device })
    }

    /// Queues the product of one plane.
    pub(crate) fn apply(&mut self, factor: Factor, mut io: Io) -> Result<()> {
        let (width, pixels) = (self.size[0], self.size[0] * self.size[1]);
        let Factor { scale, amplitudes, carrier: [start, across, down], phases, .. } = factor;
        assert!(phases.is_none_or(|it| it.len() == pixels));
        assert!(amplitudes.is_none_or(|it| it.len() == pixels));
        if let Some((kernel, no_phases, no_amplitudes)) = &mut self.device {
            let (from, first) = io.input();
            assert!(first + pixels <= from.len());
            kernel.set(0, pixels as u32)?.set(1, from.device())?;
            kernel.set(2, [start, across, down, width as u32])?;
            kernel.set(3, phases.unwrap_or(no_phases).device())?;
            kernel.set(4, if phases.is_some() { factor.sign } else { 0 })?;
            kernel.set(5, amplitudes.unwrap_or(no_amplitudes).device())?;
            kernel.set(6, u32::from(amplitudes.is_some()))?.set(7, scale)?;
            kernel.set(8, [f32::from(!factor.is_real), factor.bias])?;
            let (to, place) = io.output();
            assert!(place + pixels <= to.len());
            kernel.set(9, to.device())?.set(10, [first as u64, place as u64])?;
            // SAFETY: the kernel stays within one plane of each buffer that it reads, which each holds.
            return unsafe { kernel.submit() };
        }
        let (source, to, place) = match io {
            Io::Apart(from, first, to, place) => (Some(&from.host()[first..][..pixels]), to, place),
            Io::InPlace(to, place) => (None, to, place),
        };
        to.host_mut()[place..][..pixels].par_chunks_mut(width).enumerate().for_each(
            |(row, line)| {
                if let Some(source) = source {
                    line.copy_from_slice(&source[row * width..][..width]);
                }
                for (col, values) in (0..).step_by(RUN).zip(line.chunks_mut(RUN)) {
                    pulp::Arch::new().dispatch(
                        #[inline(always)]
                        || factor.apply(values, [col as u32, row as u32], row * width + col),
                    );
                }
            },
        );
        Ok(())
    }
}

/// Adds planes of one size.
#[derive(Debug)]
pub(crate) struct Adder {
    pixels: usize,
    kernel: Option<Kernel<'static>>,
}

impl Adder {
    pub(crate) fn new(backend: &Backend, pixels: usize) -> Result<Self> {
        Ok(Self { pixels, kernel: map_kernel(backend, "add_planes", pixels)? })
    }

    /// Queues the adding to the plane at `start` of the others of `count`, which are `stride` apart.
    pub(crate) fn add(
        &mut self,
        planes: &mut Buffer<Complex32>,
        start: usize,
        stride: usize,
        count: usize,
    ) -> Result<()> {
        let pixels = self.pixels;
        if let Some(kernel) = &mut self.kernel {
            let arguments =
                (pixels as u32, planes.device(), start as u64, stride as u64, count as u32);
            return submit(
                kernel,
                arguments,
                start + (count - 1) * stride + pixels,
                &[planes.len()],
            );
        }
        let (first, others) = planes.host_mut()[start..].split_at_mut(stride);
        map(&mut first[..pixels], |place, sums| {
            for plane in others.chunks(stride).take(count - 1) {
                sums.iter_mut().zip(&plane[place.clone()]).for_each(|(sum, v)| *sum += v);
            }
        });
        Ok(())
    }
}
