//! Holograms of shapes, for one bench.

use num_complex::Complex32;

use super::loss::Overlap;
use super::samples::Samples;
use super::{Options, Report, Target, start};
use crate::backend::{Backend, Buffer, host_zeros};
use crate::fft::{Direction, Io, Zoom};
use crate::light_path::operator::{At, Linear};
use crate::optimize::Seeker;
use crate::values::require;
use crate::{DeviceField, Generator, Monitor, Optics, Result, encode};

/// Searches for the holograms of shapes, for one wavelength. Each run lays out the way to its own target.
///
/// A hologram is what the panel does to the beam. For an [encoder](crate::Bench::encoder) of amplitudes, it is
/// the field that makes that encoder show the shape.
#[derive(Debug)]
pub struct Plan {
    optics: Optics,
    options: Options,
    backend: Backend,
}

/// The stage from the panel to a target's samples.
#[derive(Debug)]
struct Focus(Zoom, f64);

impl Linear for Focus {
    fn transform(&mut self, _: At, direction: Direction, io: Io) -> Result<()> {
        self.0.apply(direction, self.1, io)
    }
}

impl Plan {
    /// Plans for holograms with these optics.
    pub fn new(optics: &Optics, options: &Options) -> Result<Self> {
        Self::on(&Backend::open(options.device)?, optics, options)
    }

    pub(crate) fn on(backend: &Backend, optics: &Optics, options: &Options) -> Result<Self> {
        require(optics.channels() == 1, "wavelength", || "a beam is shaped for one only".into())?;
        options.bench.check(optics)?;
        options.check()?;
        Ok(Self { optics: optics.clone(), options: options.clone(), backend: backend.clone() })
    }

    /// A dark field that suits this plan.
    pub fn field(&self) -> Result<DeviceField> {
        DeviceField::zeros_on(&self.optics, &self.backend)
    }

    /// Replaces `field` by the hologram of a target.
    ///
    /// # Errors
    /// If the target's light is past the panel's reach, or the encoder steers it there.
    pub fn run(
        &mut self,
        target: &Target,
        field: &mut DeviceField,
        monitor: &Monitor,
    ) -> Result<Report> {
        field.values(&self.optics, &self.backend)?;
        self.backend.finish_after(self.search(target, field, monitor))
    }

    fn search(
        &self,
        target: &Target,
        field: &mut DeviceField,
        monitor: &Monitor,
    ) -> Result<Report> {
        let (Self { optics, options, backend }, grid) = (self, self.optics.grid());
        let (bench, holds_phase) = (&options.bench, target.holds_phase);
        monitor.report(0.0)?;
        let beam = bench.behind_lens().beam.amplitudes(grid)?;
        let samples = Samples::new(target, (optics, bench), &beam)?;
        let (values, (mut zoom, scale)) =
            (Vec::from_iter(samples.values.iter().copied()), samples.zoom(backend, grid, bench)?);
        let room = values.len().max(grid.pixels());
        let start = if holds_phase {
            let mut wave: Vec<Complex32> = host_zeros(room)?;
            wave.iter_mut()
                .zip(&values)
                .filter(|it| !it.1.is_nan())
                .for_each(|(wave, value)| *wave = *value);
            let mut wave = Buffer::from_vec(backend, wave)?;
            zoom.apply(Direction::Adjoint, scale, Io::InPlace(&mut wave, 0))?;
            start::double_phase(&wave.into_vec()?, &beam)
        } else {
            start::smooth_map(&samples, &beam)
        };
        let aim = (holds_phase, options.weight(holds_phase));
        let mut loss = Overlap::new(&values, samples.weights(optics, bench), aim, grid.pixels());
        let mut seeker =
            Seeker::new(backend, optics, &options.search(), (Focus(zoom, scale), room))?;
        let iterations = seeker.run(&start, &mut loss, field, monitor)?;
        Ok(loss.report(iterations, samples.size(optics, bench)))
    }
}

impl Generator for Plan {
    type Scene<'a> = &'a Target;
    type Report = Report;

    fn field(&self) -> Result<DeviceField> {
        self.field()
    }

    fn encoding(&self) -> Option<encode::Options> {
        self.options.bench.own_encoding()
    }

    fn queue(
        &mut self,
        target: &Target,
        field: &mut DeviceField,
        monitor: &Monitor,
    ) -> Result<Report> {
        self.run(target, field, monitor)
    }
}
