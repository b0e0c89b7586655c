//! The steps of phase retrieval between its propagations. Phases are in radians.

use std::f32::consts::{FRAC_1_PI, PI, TAU};

use num_complex::Complex32;
use rayon::prelude::*;

use super::lines::Io;
use super::maps::{CHUNK, Sums, dot, map, map_kernel};
use super::phase::{direction, half_turns, polar};
use super::{Backend, Buffer};
use crate::Result;
use crate::engine::{ArgList, Kernel};

/// A plane wave's fixed-point phase: at pixel (0, 0), per column and per row.
pub(crate) type Carrier = [u32; 3];

/// What is wanted on one or more planes.
#[derive(Debug)]
pub(crate) struct Wanted {
    pub amplitudes: Buffer<f32>,
    /// How much each pixel counts. Where it is 0, the light is free.
    pub weights: Buffer<u8>,
}

/// The steps, for planes of one size. The kernels are there on OpenCL.
#[derive(Debug)]
pub(crate) struct Steps {
    width: usize,
    pixels: usize,
    planes: usize,
    measure: Sums,
    emit: Option<Kernel<'static>>,
    write: Option<Kernel<'static>>,
    read: Option<Kernel<'static>>,
    tilt: Option<Kernel<'static>>,
    mismatch: Option<Kernel<'static>>,
    add: Option<Kernel<'static>>,
    slope: Option<Kernel<'static>>,
    project: Option<Kernel<'static>>,
    snap: Option<Kernel<'static>>,
}

/// Queues a kernel of `kernels/retrieval.cl`, whose buffers must each have `needed` values or more.
fn submit(
    kernel: &mut Kernel<'static>,
    arguments: impl ArgList<'static>,
    (needed, lengths): (usize, &[usize]),
) -> Result<()> {
    assert!(lengths.iter().all(|&length| length >= needed));
    kernel.set_all(arguments)?;
    // SAFETY: these kernels stop at their count, which the buffers have been seen to hold.
    unsafe { kernel.submit() }
}

/// The carrier's phase at a pixel. Its last number is the width.
#[inline(always)]
fn carrier_at([start, across, down, width]: [u32; 4], pixel: usize) -> f32 {
    let (row, col) = (pixel as u32 / width, pixel as u32 % width);
    PI * half_turns(
        start.wrapping_add(across.wrapping_mul(col)).wrapping_add(down.wrapping_mul(row)),
    )
}

impl Steps {
    /// All the planes together must have fewer than 2³¹ pixels.
    pub(crate) fn new(
        backend: &Backend,
        [width, height]: [usize; 2],
        planes: usize,
    ) -> Result<Self> {
        let pixels = width * height;
        assert!(planes * pixels < 1 << 31);
        let kernel = |name| map_kernel(backend, name, pixels);
        Ok(Self {
            width,
            pixels,
            planes,
            measure: Sums::new(backend, "measure_mismatch", planes * pixels)?,
            emit: kernel("emit_light")?,
            write: kernel("write_phase")?,
            read: kernel("read_phase")?,
            tilt: kernel("tilt_light")?,
            mismatch: map_kernel(backend, "keep_mismatch", planes * pixels)?,
            add: kernel("add_planes")?,
            slope: kernel("phase_slope")?,
            project: kernel("project_light")?,
            snap: kernel("snap_phase")?,
        })
    }

    /// In one plane.
    pub(crate) fn pixels(&self) -> usize {
        self.pixels
    }

    fn with_width(&self, [start, across, down]: Carrier) -> [u32; 4] {
        [start, across, down, self.width as u32]
    }

    /// light = beam·exp(i·phase).
    pub(crate) fn emit(
        &mut self,
        phase: &Buffer<f32>,
        beam: &Buffer<f32>,
        light: &mut Buffer<Complex32>,
    ) -> Result<()> {
        let pixels = self.pixels;
        if let Some(kernel) = &mut self.emit {
            let arguments = (pixels as u32, phase.device(), beam.device(), light.device());
            return submit(kernel, arguments, (pixels, &[phase.len(), beam.len(), light.len()]));
        }
        map(
            light.host_mut(),
            #[inline(always)]
            |place, light| {
                let inputs = phase.host()[place.clone()].iter().zip(&beam.host()[place]);
                for (u, (phase, &beam)) in light.iter_mut().zip(inputs) {
                    *u = polar(beam, phase * FRAC_1_PI);
                }
            },
        );
        Ok(())
    }

    /// One plane of a field = amplitude·exp(i·(phase + carrier)).
    pub(crate) fn write_phase(
        &mut self,
        phase: &Buffer<f32>,
        (carrier, amplitude): (Carrier, f32),
        (field, start): (&mut Buffer<Complex32>, usize),
    ) -> Result<()> {
        let (pixels, carrier) = (self.pixels, self.with_width(carrier));
        if let Some(kernel) = &mut self.write {
            let arguments =
                (pixels as u32, phase.device(), carrier, amplitude, field.device(), start as u64);
            return submit(kernel, arguments, (pixels, &[phase.len(), field.len() - start]));
        }
        map(&mut field.host_mut()[start..][..pixels], |place, values| {
            for (u, i) in values.iter_mut().zip(place) {
                *u = polar(amplitude, (phase.host()[i] + carrier_at(carrier, i)) * FRAC_1_PI);
            }
        });
        Ok(())
    }

    /// phase = that of one plane of a field − carrier.
    pub(crate) fn read_phase(
        &mut self,
        (field, start): (&Buffer<Complex32>, usize),
        carrier: Carrier,
        phase: &mut Buffer<f32>,
    ) -> Result<()> {
        let (pixels, carrier) = (self.pixels, self.with_width(carrier));
        if let Some(kernel) = &mut self.read {
            let arguments = (pixels as u32, field.device(), start as u64, carrier, phase.device());
            return submit(kernel, arguments, (pixels, &[phase.len(), field.len() - start]));
        }
        map(phase.host_mut(), |place, phases| {
            for (phase, i) in phases.iter_mut().zip(place) {
                *phase = field.host()[start + i].arg() - carrier_at(carrier, i);
            }
        });
        Ok(())
    }

    /// One plane times exp(i·carrier).
    pub(crate) fn tilt(&mut self, carrier: Carrier, mut io: Io) -> Result<()> {
        let (pixels, wide) = (self.pixels, self.with_width(carrier));
        if let Some(kernel) = &mut self.tilt {
            let (from, first) = io.input();
            let room = from.len() - first;
            kernel.set(0, pixels as u32)?.set(1, from.device())?.set(2, wide)?;
            let (to, start) = io.output();
            assert!(room.min(to.len() - start) >= pixels);
            kernel.set(3, to.device())?.set(4, [first as u64, start as u64])?;
            // SAFETY: the kernel stays within one plane of each buffer, which both hold.
            return unsafe { kernel.submit() };
        }
        if let Io::Apart(from, first, to, start) = &mut io {
            to.host_mut()[*start..][..pixels].copy_from_slice(&from.host()[*first..][..pixels]);
        }
        let ((to, start), [origin, across, down]) = (io.output(), carrier);
        let rows = to.host_mut()[start..][..pixels].par_chunks_mut(self.width);
        rows.enumerate().for_each(|(row, values)| {
            let first = origin.wrapping_add(down.wrapping_mul(row as u32));
            for (col, u) in values.iter_mut().enumerate() {
                *u *= polar(1.0, half_turns(first.wrapping_add(across.wrapping_mul(col as u32))));
            }
        });
        Ok(())
    }

    /// `[Σ w·d², Σ w·d·a]`, where d = |v| − gain·a: with the weights, and with w = 1 for every pixel
    /// that has any. Sums of the small d keep digits that sums of |v| would lose.
    pub(crate) fn measure(
        &mut self,
        fields: &Buffer<Complex32>,
        Wanted { amplitudes, weights }: &Wanted,
        gain: f32,
    ) -> Result<[[f64; 2]; 2]> {
        let count = self.planes * self.pixels;
        let sums = self.measure.take(
            |kernel, shares| {
                let (v, a, w) = (fields.device(), amplitudes.device(), weights.device());
                let arguments = (count as u32, v, a, w, gain, shares);
                submit(kernel, arguments, (count, &[v.len(), a.len(), w.len()]))
            },
            #[inline(always)]
            |place, sums| {
                let (a, w) = (&amplitudes.host()[place.clone()], &weights.host()[place.clone()]);
                let (mut gaps, mut weighted) = ([0.0; CHUNK], [0.0; CHUNK]);
                let (gaps, weighted) = (&mut gaps[..a.len()], &mut weighted[..a.len()]);
                for (i, v) in fields.host()[place][..a.len()].iter().enumerate() {
                    gaps[i] = (v.norm_sqr().sqrt() - gain * a[i]) * f32::from(w[i].min(1));
                    weighted[i] = gaps[i] * f32::from(w[i]);
                }
                (sums[0], sums[1]) = (dot(weighted, gaps), dot(weighted, a));
                (sums[2], sums[3]) = (dot(gaps, gaps), dot(gaps, a));
            },
        )?;
        Ok([[sums[0], sums[1]], [sums[2], sums[3]]])
    }

    /// v = w·(v − gain·a·v/|v|): what is wrong with each value.
    pub(crate) fn keep_mismatch(
        &mut self,
        fields: &mut Buffer<Complex32>,
        Wanted { amplitudes, weights }: &Wanted,
        gain: f32,
    ) -> Result<()> {
        let count = self.planes * self.pixels;
        if let Some(kernel) = &mut self.mismatch {
            let (v, a, w) = (fields.device(), amplitudes.device(), weights.device());
            let arguments = (count as u32, v, a, w, gain);
            return submit(kernel, arguments, (count, &[v.len(), a.len(), w.len()]));
        }
        map(
            fields.host_mut(),
            #[inline(always)]
            |place, values| {
                let wanted = amplitudes.host()[place.clone()].iter().zip(&weights.host()[place]);
                for (v, (a, &w)) in values.iter_mut().zip(wanted) {
                    *v = (*v - direction(*v) * (gain * a)) * f32::from(w);
                }
            },
        );
        Ok(())
    }

    /// Adds the other planes to the first.
    pub(crate) fn add_planes(&mut self, fields: &mut Buffer<Complex32>) -> Result<()> {
        let (pixels, planes) = (self.pixels, self.planes);
        if planes == 1 {
            return Ok(());
        }
        if let Some(kernel) = &mut self.add {
            let arguments = (pixels as u32, fields.device(), planes as u32);
            return submit(kernel, arguments, (planes * pixels, &[fields.len()]));
        }
        let (first, others) = fields.host_mut().split_at_mut(pixels);
        map(first, |place, sums| {
            for plane in others.chunks(pixels) {
                sums.iter_mut().zip(&plane[place.clone()]).for_each(|(sum, v)| *sum += v);
            }
        });
        Ok(())
    }

    /// slope = factor·mobility·Im(conj(light)·back).
    pub(crate) fn slope(
        &mut self,
        [light, back]: [&Buffer<Complex32>; 2],
        (factor, mobility): (f32, &Buffer<f32>),
        (slope, start): (&mut Buffer<f32>, usize),
    ) -> Result<()> {
        let pixels = self.pixels;
        if let Some(kernel) = &mut self.slope {
            let (u, w, m, out) = (light.device(), back.device(), mobility.device(), slope.device());
            let arguments = (pixels as u32, u, w, m, factor, out, start as u64);
            let lengths = [u.len(), w.len(), m.len(), out.len() - start];
            return submit(kernel, arguments, (pixels, &lengths));
        }
        map(
            &mut slope.host_mut()[start..][..pixels],
            #[inline(always)]
            |place, slopes| {
                let pairs = light.host()[place.clone()].iter().zip(&back.host()[place.clone()]);
                for ((slope, m), (u, w)) in
                    slopes.iter_mut().zip(&mobility.host()[place]).zip(pairs)
                {
                    *slope = factor * m * (u.re * w.im - u.im * w.re);
                }
            },
        );
        Ok(())
    }

    /// light = light − step·back, with the beam's amplitude.
    pub(crate) fn project(
        &mut self,
        light: &mut Buffer<Complex32>,
        (step, back): (f32, &Buffer<Complex32>),
        beam: &Buffer<f32>,
    ) -> Result<()> {
        let pixels = self.pixels;
        if let Some(kernel) = &mut self.project {
            let arguments = (pixels as u32, light.device(), back.device(), step, beam.device());
            return submit(kernel, arguments, (pixels, &[light.len(), back.len(), beam.len()]));
        }
        map(
            light.host_mut(),
            #[inline(always)]
            |place, light| {
                let inputs = back.host()[place.clone()].iter().zip(&beam.host()[place]);
                for (u, (w, beam)) in light.iter_mut().zip(inputs) {
                    *u = direction(*u - w * step) * beam;
                }
            },
        );
        Ok(())
    }

    /// Where phase + offset is within `reach` of a level, moves it there and sets the mobility to
    /// 0. A reach of 1 is half the way to the next level. `levels` are in turns and rising, from
    /// below 0 to 1 or more.
    pub(crate) fn snap(
        &mut self,
        [phase, mobility]: [&mut Buffer<f32>; 2],
        offsets: &Buffer<u32>,
        levels: &Buffer<f32>,
        reach: f32,
    ) -> Result<()> {
        let (pixels, count) = (self.pixels, levels.len());
        assert!(count >= 2);
        if let Some(kernel) = &mut self.snap {
            let (p, m) = (phase.device(), mobility.device());
            let arguments =
                (pixels as u32, p, m, offsets.device(), levels.device(), count as u32, reach);
            return submit(kernel, arguments, (pixels, &[p.len(), m.len(), offsets.len()]));
        }
        let (levels, pairs) =
            (levels.host(), phase.host_mut().par_iter_mut().zip(mobility.host_mut()));
        pairs.enumerate().with_min_len(CHUNK).for_each(|(i, (phase, mobility))| {
            let offset = PI * half_turns(offsets.host()[i]);
            let turns = (*phase + offset) / TAU;
            let turns = turns - turns.floor();
            let above = levels.partition_point(|&level| level <= turns).clamp(1, count - 1);
            let (down, up) = (turns - levels[above - 1], levels[above] - turns);
            if 2.0 * down.min(up) <= reach * (down + up) {
                *phase = TAU * levels[above - usize::from(down <= up)] - offset;
                *mobility = 0.0;
            }
        });
        Ok(())
    }
}
