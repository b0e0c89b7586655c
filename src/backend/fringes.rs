//! From a field to grey levels.

use std::f32::consts::TAU;

use num_complex::Complex32;
use rayon::prelude::*;

use super::phase::{half_turns, polar};
use super::{Backend, Buffer};
use crate::engine::{self, Kernel, Tuning, WorkSize};
use crate::{Optics, Result};

/// The parts in which a channel is measured: enough to fill a large GPU.
const SHARES: usize = 512;

/// The sum and the largest of one channel's |u|².
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Intensity {
    pub total: f64,
    pub peak: f64,
}

/// How one channel becomes levels.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rule {
    /// The reference wave's fixed-point phase: at pixel (0, 0), per column and per row.
    pub carrier: [u32; 3],
    /// With a gain, the level is that times the part of the field in phase with the reference,
    /// about mid-grey. Without, it is the phase against the reference.
    pub gain: Option<f32>,
}

#[derive(Debug)]
pub(crate) struct Quantizer {
    size: [usize; 2],
    shares: Vec<[f32; 2]>,
    device: Option<Kernels>,
}

#[derive(Debug)]
struct Kernels {
    measure: Kernel<'static>,
    quantize: Kernel<'static>,
    shares: engine::Buffer<[f32; 2]>,
    levels: engine::Buffer<u8>,
}

impl Quantizer {
    pub(crate) fn new(backend: &Backend, optics: &Optics) -> Result<Self> {
        let shares = vec![[0.0; 2]; SHARES * optics.channels()];
        let device = match backend {
            Backend::Cpu => None,
            Backend::OpenCl(engine) => {
                let group = Tuning::of(engine.device()).group;
                let mut measure = engine.kernel("measure_intensity")?;
                measure
                    .bind(WorkSize::new([SHARES * group, optics.channels()]).local([group, 1]))?;
                let mut quantize = engine.kernel("quantize")?;
                let pixels = optics.grid().pixels().next_multiple_of(group);
                quantize.bind(WorkSize::new([pixels]).local([group]))?;
                let shares = engine::Buffer::zeros(engine, shares.len())?;
                let levels = engine::Buffer::zeros(engine, optics.samples())?;
                Some(Kernels { measure, quantize, shares, levels })
            }
        };
        Ok(Self { size: optics.grid().size(), shares, device })
    }

    /// Measures each channel.
    pub(crate) fn measure(
        &mut self,
        field: &Buffer<Complex32>,
        out: &mut [Intensity],
    ) -> Result<()> {
        let pixels = self.size[0] * self.size[1];
        if let Some(kernels) = &mut self.device {
            kernels.measure.set_all((field.device(), pixels as u32, &kernels.shares))?;
            // SAFETY: the kernel reads `pixels` values a channel and writes one share a group.
            unsafe { kernels.measure.submit()? };
            kernels.shares.read(0, &mut self.shares)?;
        } else {
            for (plane, shares) in field.host().chunks(pixels).zip(self.shares.chunks_mut(SHARES)) {
                plane.par_chunks(pixels.div_ceil(SHARES)).zip(shares).for_each(|(part, share)| {
                    let intensities = part.iter().map(Complex32::norm_sqr);
                    let (total, peak) = intensities
                        .fold((0.0, 0f32), |(total, peak), i| (total + f64::from(i), peak.max(i)));
                    *share = [total as f32, peak];
                });
            }
        }
        for (channel, shares) in out.iter_mut().zip(self.shares.chunks(SHARES)) {
            channel.total = shares.iter().map(|share| f64::from(share[0])).sum();
            channel.peak = shares.iter().map(|share| f64::from(share[1])).fold(0.0, f64::max);
        }
        Ok(())
    }

    /// Fills `levels`, in host memory, by one rule a channel.
    pub(crate) fn quantize(
        &mut self,
        field: &Buffer<Complex32>,
        rules: impl Iterator<Item = Rule>,
        levels: &mut [u8],
    ) -> Result<()> {
        let [width, height] = self.size;
        let pixels = width * height;
        let Some(kernels) = &mut self.device else {
            let planes = field.host().chunks(pixels).zip(levels.chunks_mut(pixels));
            for ((plane, levels), rule) in planes.zip(rules) {
                let rows = plane.par_chunks(width).zip(levels.par_chunks_mut(width));
                rows.enumerate().for_each(|(row, (u, levels))| rule.apply(row, u, levels));
            }
            return Ok(());
        };
        for (channel, Rule { carrier: [start, across, down], gain }) in rules.enumerate() {
            kernels.quantize.set_all((
                field.device(),
                (channel * pixels) as u64,
                [width as u32, height as u32],
                [start, across, down, 0],
                gain.unwrap_or(0.0),
                &kernels.levels,
            ))?;
            // SAFETY: both buffers hold every channel, and the kernel stays within one.
            unsafe { kernels.quantize.submit()? };
        }
        kernels.levels.read(0, levels)
    }
}

impl Rule {
    fn apply(self, row: usize, values: &[Complex32], levels: &mut [u8]) {
        let [start, across, down] = self.carrier;
        let mut reference = start.wrapping_add(down.wrapping_mul(row as u32));
        for (value, level) in values.iter().zip(levels) {
            let u = value * polar(1.0, -half_turns(reference));
            *level = match self.gain {
                Some(gain) => (gain * u.re + 127.5).round_ties_even() as u8,
                None if u == Complex32::ZERO => 0,
                None => (u.arg() / TAU * 256.0).round_ties_even() as i32 as u8,
            };
            reference = reference.wrapping_add(across);
        }
    }
}
