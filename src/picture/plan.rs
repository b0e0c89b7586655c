//! Holograms of pictures, planned once for one panel and one place.

use num_complex::Complex32;
use rayon::prelude::*;

use super::{Options, Picture, Region, Target};
use crate::backend::phase::{half_turns, polar, to_phase};
use crate::backend::{Backend, Buffer, host_zeros};
use crate::fft::{Direction, Io, Transform};
use crate::propagate::Stack;
use crate::{DeviceField, Grid, Monitor, Optics, Result};

/// Holds a picture on the device, and computes its hologram. A run allocates nothing.
#[derive(Debug)]
pub struct Plan {
    optics: Optics,
    options: Options,
    backend: Backend,
    way: Way,
    /// The picture's light, as `way` takes it.
    source: Buffer<Complex32>,
    region: Region,
}

/// From the picture's plane to the hologram's.
#[derive(Debug)]
enum Way {
    /// One hop a channel.
    Near(Box<Stack>),
    Far(Box<Transform>),
}

impl Plan {
    /// Plans for holograms with these optics, and takes the first picture.
    pub fn new(picture: &Picture, optics: &Optics, options: &Options) -> Result<Self> {
        let (grid, tolerance) = (optics.grid(), options.checked_tolerance()?);
        let backend = Backend::open(options.device)?;
        let mut source = Buffer::zeros(&backend, optics.samples())?;
        let way = if options.far_field {
            Way::Far(Transform::new(&backend, grid.size())?.into())
        } else {
            let back = -options.distance(optics);
            let hops: Vec<_> = optics.wavelengths().iter().map(|&length| (length, back)).collect();
            Way::Near(Stack::new(&backend, grid, &hops, tolerance)?.into())
        };
        let target = options.target(picture, optics)?;
        load(&mut source, &target, optics.grid(), options)?;
        let (optics, options) = (optics.clone(), options.clone());
        Ok(Self { optics, options, backend, way, source, region: target.region() })
    }

    /// Takes another picture, of any size.
    pub fn set_picture(&mut self, picture: &Picture) -> Result<()> {
        let target = self.options.target(picture, &self.optics)?;
        load(&mut self.source, &target, self.optics.grid(), &self.options)?;
        self.region = target.region();
        Ok(())
    }

    /// The pixels that the picture occupies where it is shown.
    pub fn region(&self) -> Region {
        self.region
    }

    /// A dark field that suits this plan.
    pub fn field(&self) -> Result<DeviceField> {
        DeviceField::zeros_on(&self.optics, &self.backend)
    }

    /// Replaces `field` by the picture's hologram.
    pub fn run(&mut self, field: &mut DeviceField, monitor: &Monitor) -> Result<()> {
        let queued = self.queue(field, monitor);
        self.backend.finish_after(queued)
    }

    fn queue(&mut self, field: &mut DeviceField, monitor: &Monitor) -> Result<()> {
        let values = field.values_mut(&self.optics, &self.backend)?;
        let (channels, pixels) = (self.optics.channels(), self.optics.grid().pixels());
        for channel in 0..channels {
            monitor.report(channel as f64 / channels as f64)?;
            let io = Io::Apart(&self.source, channel * pixels, values, channel * pixels);
            match &mut self.way {
                Way::Near(stack) => stack.apply(channel, Direction::Forward, io)?,
                Way::Far(fft) => {
                    fft.apply(Direction::Adjoint, 1, (pixels as f64).powf(-0.5), io)?
                }
            }
        }
        monitor.report(1.0)
    }
}

/// Gives the target its phases, and writes it to `source`.
fn load(
    source: &mut Buffer<Complex32>,
    target: &Target,
    grid: Grid,
    options: &Options,
) -> Result<()> {
    let (phase, mut plane) = (options.phases()?, host_zeros(grid.pixels())?);
    let [across, down] = [0, 1].map(|axis| order(grid, axis, options.far_field));
    for channel in 0..target.amplitudes().dim().0 {
        let amplitudes = target.plane(channel);
        plane.par_chunks_mut(grid.width()).zip(&down).for_each(|(values, &(row, row_phase))| {
            for (value, &(col, col_phase)) in values.iter_mut().zip(&across) {
                let pixel = row * grid.width() + col;
                let phase = phase(pixel, channel).wrapping_add(row_phase).wrapping_add(col_phase);
                *value = polar(amplitudes[pixel], half_turns(phase));
            }
        });
        source.write(channel * grid.pixels(), &plane)?;
    }
    Ok(())
}

/// For each place along one axis of the source: the target's pixel, and a phase to add to it.
///
/// A lens counts both planes from the axis, at index c, and an FFT from index 0. So the far
/// field's pixel c + k goes to place k mod N, with the phase −2πkc/N that moves the result by c.
fn order(grid: Grid, axis: usize, far_field: bool) -> Vec<(usize, u32)> {
    let count = grid.size()[axis];
    let shift = if far_field { grid.origin()[axis] } else { 0 };
    let place = |k| ((k + shift) % count, to_phase(-((k * shift) as f64) / count as f64));
    (0..count).map(place).collect()
}
