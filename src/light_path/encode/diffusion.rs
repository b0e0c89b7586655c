//! Error diffusion. Each pixel waits for the one before, so it runs on the host.
//!
//! A pixel is ±1, and what it misses of the complex wave goes to the pixels after it, by Floyd and
//! Steinberg's weights. Those leave no noise at frequency zero. Turned by the carrier's phase from
//! pixel to pixel, they leave none at the carrier, where the light is taken. The turning also lets
//! real pixels work off an imaginary error.

use std::f64::consts::TAU;

use num_complex::Complex32;
use rayon::prelude::*;

use super::{Level, Options};
use crate::backend::phase::{half_turns, polar};
use crate::backend::quantize::{Frame, Rule, gain, measure, narrow};
use crate::backend::{Buffer, host_zeros};
use crate::{Optics, Result};

/// The wave's peak. Pixels of ±1 give at most 2/π, and near that the errors grow without bound.
const PEAK: f32 = 0.5;
/// A wave whose real part is this share of its peak at every pixel is binary already.
const BINARY: f32 = 0.9999;
/// The columns and rows to each neighbour, and its sixteenths of the error.
const NEIGHBORS: [([f64; 2], f32); 4] =
    [([1.0, 0.0], 7.0), ([-1.0, 1.0], 3.0), ([0.0, 1.0], 5.0), ([1.0, 1.0], 1.0)];

#[derive(Debug)]
pub(super) struct Diffuser {
    rule: Rule,
    size: [usize; 2],
    field: Vec<Complex32>,
    channels: Vec<Channel>,
}

#[derive(Debug)]
struct Channel {
    weights: [Complex32; 4],
    phases: Vec<u32>,
    /// The errors that this row and the next are given, with a spare pixel at each end.
    errors: [Vec<Complex32>; 2],
}

impl Diffuser {
    pub(super) fn new(optics: &Optics, options: &Options, rule: Rule) -> Result<Self> {
        let size @ [width, _] = optics.grid().size();
        let channel = |index| Channel::new(options.carrier(optics, index), width);
        let channels = (0..optics.channels()).map(channel).collect();
        Ok(Self { rule, size, field: host_zeros(optics.samples())?, channels })
    }

    pub(super) fn run<T: Level>(
        &mut self,
        field: &Buffer<Complex32>,
        frame: &mut Frame,
        apart: Option<&mut [T]>,
    ) -> Result<()> {
        field.read(0, &mut self.field)?;
        let (Self { rule, size: [width, height], .. }, (intensities, levels)) =
            (&*self, frame.parts_mut::<T>());
        let (width, height, flip) = (*width, *height, rule.flip);
        measure(&self.field, intensities);
        let planes = apart.unwrap_or(levels).par_chunks_mut(width * height).zip(&mut self.channels);
        planes.enumerate().for_each(|(index, (levels, channel))| {
            let table = &self.rule.tables[index];
            let grays = [table[0], table[table.len() - 1]].map(narrow);
            let (plane, unit) = (&self.field[index * width * height..], gain(intensities[index]));
            // Such a wave, as a search makes, is shown as it is: it leaves no error to diffuse.
            let is_binary = plane.chunks(width).take(height).enumerate().all(|(row, values)| {
                self.rule.offsets.of_line(index * height + row, height, &mut channel.phases);
                let real = |(u, &phase): (&Complex32, _)| (u * polar(unit, half_turns(phase))).re;
                values.iter().zip(&channel.phases).map(real).all(|real| real.abs() >= BINARY)
            });
            let gain = if is_binary { unit } else { PEAK * unit };
            channel.errors[0].fill(Complex32::ZERO);
            for row in 0..height {
                let line = index * height + row;
                self.rule.offsets.of_line(line, height, &mut channel.phases);
                let shown = if flip[1] { height - 1 - row } else { row };
                let levels = &mut levels[shown * width..][..width];
                channel.diffuse(&self.field[line * width..], gain, grays, levels);
                if flip[0] {
                    levels.reverse();
                }
            }
        });
        Ok(())
    }
}

/// The same for one channel of an image whose rows come in turn, as the waves of its tiles.
#[cfg(feature = "files")]
#[derive(Debug)]
pub(crate) struct Diffusion {
    channel: Channel,
    grays: [u16; 2],
    wave: Vec<Complex32>,
    levels: Vec<u16>,
}

#[cfg(feature = "files")]
impl Diffusion {
    pub(crate) fn new(optics: &Optics, channel: usize, options: &Options, width: usize) -> Self {
        let (carrier, flip) = (options.carrier(optics, channel), options.panel.flip);
        let table = options.panel.response(channel, false).table();
        Self {
            channel: Channel::new(
                [0, 1].map(|i| if flip[i] { -carrier[i] } else { carrier[i] }),
                width,
            ),
            grays: [table[0], table[table.len() - 1]],
            wave: vec![Complex32::ZERO; width],
            levels: vec![0; width],
        }
    }

    /// The levels of the next row.
    pub(crate) fn next(&mut self, row: &[u8]) -> &[u16] {
        for (value, &[re, im]) in self.wave.iter_mut().zip(row.as_chunks().0) {
            *value = Complex32::new((re as i8).into(), (im as i8).into());
        }
        self.channel.diffuse(&self.wave, PEAK / 127.0, self.grays, &mut self.levels);
        &self.levels
    }
}

impl Channel {
    fn new([across, down]: [f64; 2], width: usize) -> Self {
        let weights = NEIGHBORS.map(|([cols, rows], share)| {
            Complex32::from_polar(share / 16.0, (TAU * (across * cols + down * rows)) as f32)
        });
        let errors = [(); 2].map(|()| vec![Complex32::ZERO; width + 2]);
        Self { weights, phases: vec![0; width], errors }
    }

    fn diffuse<T: Copy>(&mut self, row: &[Complex32], gain: f32, grays: [T; 2], levels: &mut [T]) {
        let ([here, below], [along, downward @ ..]) = (&mut self.errors, self.weights);
        below.fill(Complex32::ZERO);
        let mut carried = Complex32::ZERO;
        for (col, level) in levels.iter_mut().enumerate() {
            let wave = row[col] * polar(gain, half_turns(self.phases[col]));
            let wanted = wave + here[col + 1] + carried;
            let is_on = wanted.re > 0.0;
            *level = grays[usize::from(is_on)];
            let error = wanted - if is_on { 1.0 } else { -1.0 };
            carried = along * error;
            for (given, weight) in below[col..].iter_mut().zip(downward) {
                *given += weight * error;
            }
        }
        self.errors.swap(0, 1);
    }
}
