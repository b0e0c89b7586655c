//! Reconstruction, planned once for one panel.

use ndarray::ArrayViewMut3;

use super::pupil::Stop;
use super::{Intensity, Options, Pupil};
use crate::backend::camera::Detector;
use crate::backend::{Backend, Buffer, Hold, host_zeros};
use crate::{Device, DeviceField, Error, Optics, Result, propagate};

/// Reconstructs any number of holograms. A run only queues work, and the intensity stays on the
/// device until it is read.
#[derive(Debug)]
pub struct Plan {
    optics: Optics,
    device: Device,
    backend: Backend,
    through_lens: bool,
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
        let (distance, propagation) = options.propagation(z);
        let propagator = propagate::Plan::new(optics, distance, &propagation)
            .map_err(|error| rename(error, through_lens))?;
        let backend = Backend::open(device)?;
        Ok(Self {
            optics: optics.clone(),
            field: propagator.field()?,
            detector: Detector::new(&backend, propagator.output())?,
            intensity: Buffer::zeros(&backend, propagator.output().samples())?,
            balance: vec![1.0; optics.channels()],
            device,
            backend,
            through_lens,
            stop,
            propagator,
        })
    }

    /// The optics of the intensity: the hologram's, unless there is a lens.
    pub fn output(&self) -> &Optics {
        self.propagator.output()
    }

    /// Focuses on another plane. If it fails, the plan is as it was.
    pub fn set_z(&mut self, z: f64) -> Result<()> {
        let changed = match self.through_lens {
            true => self.propagator.set_defocus(z),
            false => self.propagator.set_distance(z),
        };
        changed.map_err(|error| rename(error, self.through_lens))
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
        self.read_slice(&mut values).map(|()| Intensity::from_vec(self.output(), values))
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
