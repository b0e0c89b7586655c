//! Reconstruction, planned once for one panel.

use ndarray::ArrayViewMut3;

use super::far_field::Window;
use super::pupil::Stop;
use super::{Intensity, Options, Pupil};
use crate::backend::camera::Detector;
use crate::backend::{Backend, Buffer, Hold, host_zeros};
use crate::panel::require;
use crate::{Device, DeviceField, Error, Optics, Result, propagate};

/// Reconstructs any number of holograms. A run only queues work, and the intensity stays on the
/// device until it is read.
#[derive(Debug)]
pub struct Plan {
    optics: Optics,
    device: Device,
    backend: Backend,
    bins: Optics,
    /// Behind a lens.
    window: Option<Window>,
    stop: Option<Stop>,
    propagator: propagate::Plan,
    /// The light at the camera.
    field: DeviceField,
    detector: Detector,
    intensity: Buffer<f32>,
    /// The factor on each channel that gives the last hologram's scene its colours.
    balance: Vec<f32>,
}

impl Plan {
    /// Plans for holograms with these optics, and a camera that is focused on `z`, in metres.
    pub fn new(optics: &Optics, z: f64, options: &Options) -> Result<Self> {
        let _engine = Hold::new();
        let (device, through_lens) = (options.device, options.focal_length.is_some());
        let stop = options.pupil.map(|pupil| Stop::new(optics, pupil, device)).transpose()?;
        options.encoder.as_ref().map(|encoder| encoder.levels(optics)).transpose()?;
        require(through_lens || options.oversample.is_none(), "oversample", || {
            "only the far field has bins to sample between; give a lens, or leave this out".into()
        })?;
        let (distance, mut propagation) = options.propagation(z);
        let renamed = |error| rename(error, through_lens);
        let bins = propagation.output_grid(optics, distance).map_err(renamed)?;
        let window = options.focal_length.map(|f| Window::new(optics, bins, f, options));
        let window = window.transpose()?;
        if let Some(window) = &window {
            propagation = propagation.output(window.grid);
        }
        let propagator = propagate::Plan::new(optics, distance, &propagation).map_err(renamed)?;
        let backend = Backend::open(device)?;
        Ok(Self {
            optics: optics.clone(),
            field: propagator.field()?,
            detector: Detector::new(&backend, propagator.output())?,
            intensity: Buffer::zeros(&backend, propagator.output().samples())?,
            balance: vec![1.0; optics.channels()],
            device,
            backend,
            bins: Optics::new(bins, optics.wavelengths())?,
            window,
            stop,
            propagator,
        })
    }

    /// The optics of the intensity: the hologram's, unless there is a lens.
    pub fn output(&self) -> &Optics {
        self.propagator.output()
    }

    /// The optics in whose pixels a picture's region and target count. Behind a lens they are the
    /// bins of the panel's FFT, of which the output has several samples. Otherwise they are the
    /// output's.
    pub fn bins(&self) -> &Optics {
        &self.bins
    }

    /// Focuses on another plane. If it fails, the plan is as it was.
    pub fn set_z(&mut self, z: f64) -> Result<()> {
        let changed = match self.window.is_some() {
            true => self.propagator.set_defocus(z),
            false => self.propagator.set_distance(z),
        };
        changed.map_err(|error| rename(error, self.window.is_some()))
    }

    /// Looks through another pupil, or none. If it fails, the plan is as it was.
    pub fn set_pupil(&mut self, pupil: Option<Pupil>) -> Result<()> {
        let _engine = self.backend.hold();
        match (&mut self.stop, pupil) {
            (Some(stop), Some(pupil)) if stop.suits(pupil) => stop.set(pupil)?,
            (stop, Some(pupil)) => *stop = Some(Stop::new(&self.optics, pupil, self.device)?),
            (stop, None) => *stop = None,
        }
        Ok(())
    }

    /// Queues the replacing of the intensity by that which `hologram` gives. Its channels are
    /// balanced by what they have [caught](DeviceField::caught), so they have the scene's colours.
    pub fn run(&mut self, hologram: &DeviceField) -> Result<()> {
        let light = match &mut self.stop {
            Some(stop) => stop.pass(hologram, &self.optics)?,
            None => hologram,
        };
        self.propagator.run(light, &mut self.field)?;
        self.balance.iter_mut().zip(hologram.balance()).for_each(|(old, new)| *old = new as f32);
        let values = self.field.values(self.propagator.output(), &self.backend)?;
        self.detector.detect(values, &mut self.intensity)
    }

    /// Waits for the last run, and copies its intensity to host memory.
    pub fn read(&self) -> Result<Intensity> {
        let mut values = host_zeros(self.intensity.len())?;
        self.read_slice(&mut values)?;
        Intensity::from_vec(self.output(), values).with_bins(self.bins.grid())
    }

    /// As [`read`](Self::read), into an array of the [`output`](Self::output)'s shape.
    pub fn read_array(&self, values: ArrayViewMut3<f32>) -> Result<()> {
        self.output().fill("intensity", values, |values| self.read_slice(values))
    }

    fn read_slice(&self, values: &mut [f32]) -> Result<()> {
        self.intensity.read(0, values)?;
        let planes = values.chunks_mut(self.output().grid().pixels()).zip(&self.balance);
        for (plane, factor) in planes.filter(|(_, factor)| **factor != 1.0) {
            plane.iter_mut().for_each(|value| *value *= factor);
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Error::invalid(
                "field",
                "it has values that are NaN, or beyond about 1e16",
            ));
        }
        self.window.iter().for_each(|window| window.mask(values));
        Ok(())
    }
}

/// Calls the propagation's parameters as this module's callers do.
fn rename(error: Error, through_lens: bool) -> Error {
    let Error::Invalid { name, reason } = error else { return error };
    let name = match name.as_str() {
        "distance" if through_lens => "focal length",
        "distance" | "defocus" => "z",
        other => other,
    };
    Error::invalid(name, reason)
}
