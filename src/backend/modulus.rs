//! What a phase-only panel makes of a field: its phase, on the amplitude of the panel's light.

use num_complex::Complex32;
use rayon::prelude::*;

use super::maps::{map, map_kernel};
use super::phase::{half_turns, polar};
use super::quantize::{Offsets, phase_of};
use super::{Backend, Buffer};
use crate::engine::Kernel;
use crate::{Grid, Result};

/// The pixels that are rounded together, in loops that vectorise.
const RUN: usize = 256;

/// Replaces the modulus of a field's values.
#[derive(Debug)]
pub(crate) struct Modulus {
    pixels: usize,
    kernel: Option<Kernel<'static>>,
}

impl Modulus {
    pub(crate) fn new(backend: &Backend, grid: Grid) -> Result<Self> {
        let pixels = grid.pixels();
        Ok(Self { pixels, kernel: map_kernel(backend, "set_modulus", pixels)? })
    }

    /// Queues the change of one channel, in place. `moduli` has a value for each pixel, or one for
    /// all. A value of 0 has phase 0.
    pub(crate) fn set(
        &mut self,
        field: &mut Buffer<Complex32>,
        channel: usize,
        moduli: &Buffer<f32>,
    ) -> Result<()> {
        let (start, shaped) = (channel * self.pixels, moduli.len() > 1);
        assert!(start + self.pixels <= field.len() && [1, self.pixels].contains(&moduli.len()));
        let Some(kernel) = &mut self.kernel else {
            let moduli = moduli.host();
            map(
                &mut field.host_mut()[start..][..self.pixels],
                #[inline(always)]
                |place, values| match shaped {
                    true => values.iter_mut().zip(&moduli[place]).for_each(|(u, &m)| set(u, m)),
                    false => values.iter_mut().for_each(|u| set(u, moduli[0])),
                },
            );
            return Ok(());
        };
        let count = self.pixels as u32;
        kernel.set_all((
            field.device(),
            start as u64,
            count,
            moduli.device(),
            u32::from(shaped),
        ))?;
        // SAFETY: both buffers were seen to hold what the kernel touches.
        unsafe { kernel.submit() }
    }
}

#[inline(always)]
fn set(value: &mut Complex32, modulus: f32) {
    let intensity = value.norm_sqr();
    let scaled = *value * (modulus / intensity.sqrt());
    *value = if intensity >= f32::MIN_POSITIVE { scaled } else { modulus.into() };
}

/// Replaces the modulus of a field's values, and rounds their phases to a panel's levels.
#[derive(Debug)]
pub(crate) struct Rounder {
    size: [usize; 2],
    offsets: Offsets,
    tables: Buffer<u32>,
    /// Where each channel's table starts, and its length.
    parts: Vec<[u32; 2]>,
    /// The kernel, and the offsets' curvature.
    device: Option<(Kernel<'static>, crate::engine::Buffer<u32>)>,
}

impl Rounder {
    /// The levels are those of a phase plus its offset. Each channel has a table of the level's
    /// fixed-point phase for each of some equal parts of a turn. An empty one rounds nothing.
    pub(crate) fn new(
        backend: &Backend,
        grid: Grid,
        mut offsets: Offsets,
        tables: &[Vec<u32>],
    ) -> Result<Self> {
        let mut parts: Vec<[u32; 2]> = Vec::new();
        for table in tables {
            parts.push([parts.last().map_or(0, |[start, len]| start + len), table.len() as u32]);
        }
        let mut device = None;
        if let Some(kernel) = map_kernel(backend, "round_phase", grid.pixels())? {
            let curvature = offsets.table(kernel.engine(), grid)?;
            (device, offsets.curvature) = (Some((kernel, curvature)), None);
        }
        let tables = Buffer::from_vec(backend, [tables.concat(), vec![0]].concat())?;
        Ok(Self { size: grid.size(), offsets, tables, parts, device })
    }

    /// As [`Modulus::set`]. Each value first gains noise, from a disc by a hash of its pixel. Its mean
    /// intensity is `dither` plus the real part of the first value in `haze`, if that is above 0.
    pub(crate) fn set(
        &mut self,
        field: &mut Buffer<Complex32>,
        channel: usize,
        moduli: &Buffer<f32>,
        (dither, haze): (f32, &Buffer<Complex32>),
    ) -> Result<()> {
        let (pixels, shaped) = (self.size[0] * self.size[1], moduli.len() > 1);
        assert!((channel + 1) * pixels <= field.len() && [1, pixels].contains(&moduli.len()));
        let Some((kernel, curvature)) = &mut self.device else {
            let plane = &mut field.host_mut()[channel * pixels..][..pixels];
            let ([width, height], [start, parts]) = (self.size, self.parts[channel]);
            let table = &self.tables.host()[start as usize..][..parts as usize];
            let (all, moduli, noise) =
                (&self.offsets, moduli.host(), dither + haze.host()[0].re.max(0.0));
            plane.par_chunks_mut(width).enumerate().for_each(|(row, values)| {
                let mut offsets = [0; RUN];
                for (col, values) in (0..).step_by(RUN).zip(values.chunks_mut(RUN)) {
                    let (first, offsets) = (row * width + col, &mut offsets[..values.len()]);
                    all.of_run(channel * height + row, height, [col, width], offsets);
                    pulp::Arch::new().dispatch(
                        #[inline(always)]
                        || round(values, first, offsets, table, moduli, noise),
                    );
                }
            });
            return Ok(());
        };
        let [start, across, down] = self.offsets.carriers[channel];
        kernel.set_all((
            field.device(),
            (channel * pixels) as u64,
            self.size.map(|side| side as u32),
            moduli.device(),
            u32::from(shaped),
            dither,
            haze.device(),
            [start, across, down, u32::from(curvature.len() == field.len())],
            &*curvature,
            self.tables.device(),
            self.parts[channel],
        ))?;
        // SAFETY: the buffers were seen to hold what the kernel touches, and it keeps an entry
        // within the channel's table.
        unsafe { kernel.submit() }
    }
}

/// The twin of `round_phase`, for a run of values from pixel `first` on.
#[inline(always)]
fn round(
    values: &mut [Complex32],
    first: usize,
    offsets: &[u32],
    table: &[u32],
    moduli: &[f32],
    noise: f32,
) {
    let phases = &mut [0; RUN][..values.len()];
    for (index, (phase, u)) in phases.iter_mut().zip(&*values).enumerate() {
        let hash = hash((first + index) as u32);
        let size = (noise * (f32::from(hash as u8) + 0.5) / 128.0).sqrt();
        *phase = phase_of(u + polar(size, half_turns(hash)));
    }
    for (phase, &offset) in phases.iter_mut().zip(if table.is_empty() { &[] } else { offsets }) {
        let entry = (u64::from(phase.wrapping_add(offset)) * table.len() as u64) >> 32;
        *phase = table[entry as usize].wrapping_sub(offset);
    }
    let pairs = values.iter_mut().zip(&*phases);
    match moduli {
        &[all] => pairs.for_each(|(u, &phase)| *u = polar(all, half_turns(phase))),
        each => pairs
            .zip(&each[first..])
            .for_each(|((u, &phase), &modulus)| *u = polar(modulus, half_turns(phase))),
    }
}

#[inline(always)]
fn hash(pixel: u32) -> u32 {
    let hash = pixel.wrapping_mul(0x9e37_79b9);
    let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35)
}
