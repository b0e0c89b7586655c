//! Holograms of spots, planned once for one panel.

use num_complex::Complex32;

use super::drive::Drive;
use super::lens::{Lens, reach};
use super::options::check_iterations;
use super::{Options, Report, Spots};
use crate::backend::modulus::Modulus;
use crate::backend::wave_sum::{Adjoint, Shape, WaveSum};
use crate::backend::{Backend, Buffer};
use crate::optics::Tolerance;
use crate::{DeviceField, Error, Monitor, Optics, Result};

/// The least amplitude of a beam, relative to its rms, so that dark pixels keep their phase.
const FAINTEST: f32 = 1e-9;

/// Computes the holograms of any number of sets of spots, and remembers the last for the next frame.
/// A run allocates only if it has more spots than any before, or the last report is still held.
///
/// A hologram has modulus 1: it is what the panel does to the beam. Each wavelength gets its own,
/// with the same spots.
#[derive(Debug)]
pub struct Plan {
    options: Options,
    backend: Backend,
    bench: Bench,
    /// One for each channel.
    drives: Vec<Drive>,
    /// The number of spots that the drives are tuned to, if a run has finished.
    tuned: Option<usize>,
    report: Report,
}

/// The way from the spots' waves, through the panel, to what the spots receive.
#[derive(Debug)]
struct Bench {
    optics: Optics,
    sum: WaveSum,
    modulus: Modulus,
    adjoint: Adjoint,
    one: Buffer<f32>,
    /// The beam's amplitude at each pixel, unless it is even.
    beam: Option<Buffer<f32>>,
    /// The sum of that amplitude, which is what a perfect focus receives.
    full: f64,
    /// By each lit spot.
    received: Vec<Complex32>,
}

/// The iterations of one frame.
#[derive(Debug, Clone, Copy)]
struct Budget {
    /// The first ones, in which the phases may change. A frame with none follows the last.
    free: usize,
    most: usize,
    uniformity: f64,
}

impl Plan {
    /// Plans for holograms with these optics.
    pub fn new(optics: &Optics, options: &Options) -> Result<Self> {
        options.check()?;
        let backend = Backend::open(options.device)?;
        Ok(Self {
            options: options.clone(),
            bench: Bench::new(&backend, optics, options)?,
            backend,
            drives: optics.wavelengths().iter().map(|_| Drive::default()).collect(),
            tuned: None,
            report: Report::empty(),
        })
    }

    /// A dark field that suits this plan.
    pub fn field(&self) -> Result<DeviceField> {
        DeviceField::zeros_on(&self.bench.optics, &self.backend)
    }

    /// Replaces `field` by the hologram of `spots`, made from random phases. Earlier frames and
    /// measurements are forgotten.
    ///
    /// # Errors
    /// If a spot is past the panel's [`reach`].
    pub fn run(
        &mut self,
        spots: &Spots,
        field: &mut DeviceField,
        monitor: &Monitor,
    ) -> Result<Report> {
        let values = self.admit(spots, field)?;
        for (channel, drive) in self.drives.iter_mut().enumerate() {
            drive.start(spots.len(), self.options.seed, channel);
        }
        let most = self.options.iterations;
        // Two spots are as efficient with any phases.
        let several = spots.weights().iter().filter(|&&weight| weight > 0.0).count() > 2;
        let free = if several { (most / 5).max((most / 2).min(8)) } else { 0 };
        self.frame(spots, values, free, most, monitor)
    }

    /// Replaces `field` by the next frame, for the same spots with new positions or weights. Each
    /// keeps the phase of its wave, so that it does not flicker while the panel changes.
    ///
    /// It stops at the planned uniformity, or after `iterations`. One is enough for spots that
    /// move together. Spots that go their own ways cross each other's ghosts, and take two or three
    /// to even out. To add or remove spots, give them a weight of 0 while they are off.
    ///
    /// # Errors
    /// If no [`run`](Self::run) has finished with as many spots, or one is past the [`reach`].
    pub fn follow(
        &mut self,
        spots: &Spots,
        iterations: usize,
        field: &mut DeviceField,
        monitor: &Monitor,
    ) -> Result<Report> {
        check_iterations(iterations)?;
        let (count, before) = (spots.len(), self.tuned_count()?);
        if count != before {
            let reason = format!("there are {count}, and the last frame had {before}");
            return Err(Error::invalid("spots", reason));
        }
        let values = self.admit(spots, field)?;
        self.frame(spots, values, 0, iterations, monitor)
    }

    /// Takes the intensities that a camera measured for the last frame, in any unit and in the order
    /// of [`Report::intensities`]. The frames that [`follow`](Self::follow) send more light to the
    /// spots that were dim. A `gain` of 1 corrects the whole error; less averages over the noise of
    /// several measurements.
    pub fn feed_back(&mut self, measured: &[f64], gain: f64) -> Result<()> {
        let (count, needed) = (self.tuned_count()?, self.report.intensities().len());
        if !(0.0..=1.0).contains(&gain) {
            return Err(Error::invalid("gain", format!("{gain} is not between 0 and 1")));
        }
        if measured.len() != needed {
            let reason = format!("{} values, where {needed} are needed", measured.len());
            return Err(Error::invalid("measured", reason));
        }
        for (drive, measured) in self.drives.iter().zip(measured.chunks(count)) {
            if let Some(i) = drive.lit().find(|&i| !(measured[i] > 0.0 && measured[i].is_finite()))
            {
                let reason = format!("spot {i} is lit, and has {} for its intensity", measured[i]);
                return Err(Error::invalid("measured", reason));
            }
        }
        let channels = measured.chunks(count).zip(self.report.lists_mut()[0].chunks_mut(count));
        for (drive, (measured, expected)) in self.drives.iter_mut().zip(channels) {
            drive.feed_back(measured, expected, gain);
        }
        Ok(())
    }

    fn tuned_count(&self) -> Result<usize> {
        self.tuned.ok_or_else(|| Error::invalid("plan", "there is no last frame: call `run` first"))
    }

    /// The field's values, if it and the spots suit the plan.
    fn admit<'a>(
        &self,
        spots: &Spots,
        field: &'a mut DeviceField,
    ) -> Result<&'a mut Buffer<Complex32>> {
        spots.check_reach(reach(&self.bench.optics, self.options.focal_length))?;
        field.values_mut(&self.bench.optics, &self.backend)
    }

    fn frame(
        &mut self,
        spots: &Spots,
        values: &mut Buffer<Complex32>,
        free: usize,
        most: usize,
        monitor: &Monitor,
    ) -> Result<Report> {
        self.tuned = None;
        let budget = Budget { free, most, uniformity: self.options.uniformity };
        let queued = self.queue(spots, values, budget, monitor);
        self.backend.finish_after(queued)?;
        self.tuned = Some(spots.len());
        Ok(self.report.clone())
    }

    fn queue(
        &mut self,
        spots: &Spots,
        values: &mut Buffer<Complex32>,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<()> {
        let Self { bench, report, .. } = self;
        let (count, channels) = (spots.len(), self.drives.len());
        monitor.report(0.0)?;
        report.clear(count * channels);
        for (channel, drive) in self.drives.iter_mut().enumerate() {
            let (grid, wavelength) = (bench.optics.grid(), bench.optics.wavelengths()[channel]);
            drive.aim(spots, &Lens::new(grid, wavelength, &self.options));
            let progress = |share| monitor.report((channel as f64 + share) / channels as f64);
            let (iterations, uniformity) = bench.tune(drive, values, channel, budget, progress)?;

            let lists = report.lists_mut().map(|list| &mut list[channel * count..][..count]);
            let efficiency = drive.describe(&bench.received, bench.full, lists);
            report.efficiency = report.efficiency.min(efficiency);
            report.uniformity = report.uniformity.min(uniformity);
            report.iterations = report.iterations.max(iterations);
        }
        monitor.report(1.0)
    }
}

impl Bench {
    fn new(backend: &Backend, optics: &Optics, options: &Options) -> Result<Self> {
        let grid = optics.grid();
        let shaped =
            (!options.beam.is_flat()).then(|| options.beam.amplitudes(grid)).transpose()?;
        let mut beam = shaped.map(|amplitudes| amplitudes.into_raw_vec_and_offset().0);
        beam.iter_mut().flatten().for_each(|amplitude| *amplitude = amplitude.max(FAINTEST));
        let total = |beam: &Vec<f32>| beam.iter().copied().map(f64::from).sum();
        Ok(Self {
            optics: optics.clone(),
            sum: WaveSum::new(
                backend,
                grid,
                Shape::Quadratic,
                Tolerance::new(Tolerance::DEFAULT)?,
            )?,
            modulus: Modulus::new(backend, grid)?,
            adjoint: Adjoint::new(backend, grid)?,
            one: Buffer::from_vec(backend, vec![1.0])?,
            full: beam.as_ref().map_or(grid.pixels() as f64, total),
            beam: beam.map(|beam| Buffer::from_vec(backend, beam)).transpose()?,
            received: Vec::new(),
        })
    }

    /// Iterates on one channel, and leaves its most uniform hologram. Returns the number of
    /// iterations and that uniformity.
    fn tune(
        &mut self,
        drive: &mut Drive,
        values: &mut Buffer<Complex32>,
        channel: usize,
        budget: Budget,
        progress: impl Fn(f64) -> Result<()>,
    ) -> Result<(usize, f64)> {
        let (mut done, mut best) = (0, 0.0);
        let mut uniformity = loop {
            let progress = |share| progress((done as f64 + share) / budget.most as f64);
            let uniformity = self.show(drive, values, channel, progress)?;
            done += 1;
            if done <= budget.free {
                drive.step_freely(&self.received, done == budget.free);
                continue;
            }
            if uniformity >= best {
                best = uniformity;
                drive.keep();
            }
            if uniformity >= budget.uniformity || done == budget.most {
                break uniformity;
            }
            drive.step();
        };
        if uniformity < best {
            drive.restore();
            uniformity = self.show(drive, values, channel, |_| progress(1.0))?;
        }
        if uniformity < budget.uniformity {
            drive.step_ahead();
        }
        if self.beam.is_some() {
            self.modulus.set(values, channel, &self.one)?;
        }
        Ok((done, uniformity))
    }

    /// Sets one channel to the light that leaves the panel, finds what the spots receive, and
    /// returns their uniformity.
    fn show(
        &mut self,
        drive: &mut Drive,
        values: &mut Buffer<Complex32>,
        channel: usize,
        progress: impl Fn(f64) -> Result<()>,
    ) -> Result<f64> {
        let (wavelength, waves) = (self.optics.wavelengths()[channel], drive.waves());
        let pixels = self.optics.grid().pixels();
        values.zero_part(channel * pixels, pixels)?;
        let wave = |index| Some(drive.driven(index));
        self.sum
            .add(values, channel, wavelength, waves.len(), wave, |done| progress(0.5 * done))?;
        self.modulus.set(values, channel, self.beam.as_ref().unwrap_or(&self.one))?;
        self.received.resize(waves.len(), Complex32::ZERO);
        let progress = |done| progress(0.5 + 0.5 * done);
        self.adjoint.project(values, channel, wavelength, waves, &mut self.received, progress)?;
        Ok(drive.judge(&self.received))
    }
}
