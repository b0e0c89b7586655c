//! An iris in a Fourier plane behind the panel.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2};

use num_complex::Complex32;

use crate::backend::camera::{Aperture, Opening};
use crate::backend::phase::{half_turns, polar, to_phase};
use crate::backend::retrieval::Carrier;
use crate::backend::{Backend, Buffer, Hold};
use crate::fft::{Direction, Io, Transform};
use crate::{Device, DeviceField, Error, Field, Optics, Result};

/// From an iris's centre to the zero order, in radii, where this module places it.
const CLEARANCE: f64 = 1.15;

/// A round iris in the Fourier plane of a relay that images the panel one to one. It passes a cone
/// of directions, and off the axis it stops the undiffracted light.
///
/// The optics behind it are lined up with that cone's axis, so a scene stays centred, and its z
/// counts from the panel's image.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Iris {
    diameter: f64,
    tilt: [f64; 2],
}

impl Iris {
    /// The cone with this full angle, about the tilt `[θx, θy]` towards +x and +y, in radians.
    pub fn new(diameter: f64, tilt: [f64; 2]) -> Result<Self> {
        if diameter > 0.0 && diameter <= PI && tilt.iter().all(|it| it.abs() <= FRAC_PI_2) {
            return Ok(Self { diameter, tilt });
        }
        let reason = "its angle must be above 0° and up to 180°, and its tilt within ±90°";
        Err(Error::invalid("iris", reason))
    }

    /// The cone with this full angle, towards +x and +y, just clear of the zero order.
    pub fn beside_axis(diameter: f64) -> Result<Self> {
        Self::new(diameter, [((diameter / 2.0).sin() * CLEARANCE / SQRT_2).asin(); 2])
    }

    /// The widest iris beside the axis that is within the panel's band at every wavelength.
    pub fn widest(optics: &Optics) -> Self {
        let [x, y] = band(optics);
        let radius = x.min(y) / (1.0 + CLEARANCE / SQRT_2);
        Self { diameter: 2.0 * radius.asin(), tilt: [(radius * CLEARANCE / SQRT_2).asin(); 2] }
    }

    /// The cone's full angle in radians.
    pub fn diameter(&self) -> f64 {
        self.diameter
    }

    /// `[θx, θy]` of the cone's axis, in radians.
    pub fn tilt(&self) -> [f64; 2] {
        self.tilt
    }

    /// Whether the undiffracted light misses the opening.
    pub fn stops_zero_order(&self) -> bool {
        self.tilt[0].sin().hypot(self.tilt[1].sin()) > self.radius()
    }

    /// The light that passes, in the panel's image.
    pub fn pass(&self, light: &Field, device: Device) -> Result<Field> {
        let _engine = Hold::new();
        let (optics, backend) = (light.optics(), Backend::open(device)?);
        let (mut relay, grid) = (Relay::new(&backend, optics, *self)?, optics.grid());
        let mut upright = light.clone();
        for (line, values) in upright.as_mut_slice().chunks_mut(grid.width()).enumerate() {
            let [start, across, down] = relay.carrier(line / grid.height());
            let mut phase = start.wrapping_add(down.wrapping_mul((line % grid.height()) as u32));
            for value in values {
                *value *= polar(1.0, -half_turns(phase));
                phase = phase.wrapping_add(across);
            }
        }
        let mut passed = DeviceField::from_field(&upright, device)?;
        let values = passed.values_mut(optics, &backend)?;
        for channel in 0..optics.channels() {
            relay.apply(channel, Io::InPlace(values, channel * grid.pixels()))?;
        }
        passed.into_field()
    }

    /// The sine of the cone's half angle.
    pub(crate) fn radius(&self) -> f64 {
        (self.diameter / 2.0).sin()
    }
}

/// The sines of the steepest directions, in x and in y, that the panel gives every wavelength.
fn band(optics: &Optics) -> [f64; 2] {
    optics.grid().pitch().map(|pitch| (optics.shortest_wavelength() / (2.0 * pitch)).min(1.0))
}

/// Filters light from which the iris's tilt has been taken out. It is its own adjoint.
#[derive(Debug)]
pub(crate) struct Relay {
    pixels: usize,
    transform: Transform,
    aperture: Aperture,
    channels: Vec<(Opening, Carrier)>,
}

impl Relay {
    pub(crate) fn new(backend: &Backend, optics: &Optics, iris: Iris) -> Result<Self> {
        let (grid, band, sines) = (optics.grid(), band(optics), iris.tilt.map(f64::sin));
        let degrees = |sine: f64| sine.min(1.0).asin().to_degrees();
        if (0..2).any(|i| sines[i].abs() > band[i]) {
            let [x, y] = band.map(degrees);
            let reason = format!("its centre is past the panel's ±{x:.4}° in x and ±{y:.4}° in y");
            return Err(Error::invalid("iris", reason));
        }
        let (size, pitch, origin) = (grid.size(), grid.pitch(), grid.origin());
        let channel = |&wavelength: &f64| {
            let bin = [0, 1].map(|i| wavelength / (size[i] as f64 * pitch[i]));
            if iris.radius() < bin[0].max(bin[1]) {
                let least = 2.0 * degrees(bin[0].max(bin[1]));
                return Err(Error::invalid("iris", format!("it must be {least:.4}° or wider")));
            }
            let radii = bin.map(|bin| (iris.radius() / bin) as f32);
            let opening = Opening { roll: origin, center: origin.map(|it| it as f32), radii };
            let [x, y] = sines.map(|sine| sine / wavelength);
            // Rows run against y.
            let turns = [x * grid.x(0) + y * grid.y(0), x * pitch[0], -y * pitch[1]];
            Ok((opening, turns.map(to_phase)))
        };
        Ok(Self {
            pixels: grid.pixels(),
            channels: optics.wavelengths().iter().map(channel).collect::<Result<_>>()?,
            transform: Transform::new(backend, size)?,
            aperture: Aperture::new(backend, optics)?,
        })
    }

    /// The plane wave along the iris's axis.
    pub(crate) fn carrier(&self, channel: usize) -> Carrier {
        self.channels[channel].1
    }

    /// Queues one plane. The output starts at a whole number of planes.
    pub(crate) fn apply(&mut self, channel: usize, mut io: Io) -> Result<()> {
        self.transform.apply(Direction::Forward, 1, 1.0, io.reborrow())?;
        let (plane, start): (&mut Buffer<Complex32>, _) = io.output();
        self.aperture.pass(plane, start / self.pixels, self.channels[channel].0)?;
        let scale = 1.0 / self.pixels as f64;
        self.transform.apply(Direction::Adjoint, 1, scale, Io::InPlace(plane, start))
    }
}
