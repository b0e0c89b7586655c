//! An iris in a Fourier plane behind the panel.

use std::f64::consts::{FRAC_PI_2, PI, SQRT_2};

use super::{Passband, Relay, Shape};
use crate::backend::Backend;
use crate::backend::phase::{Carrier, half_turns, polar, to_phase};
use crate::{Device, Error, Field, Optics, Result};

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

    /// The light that passes, within the panel's image. The iris spreads a little past its edge,
    /// which a [reconstruction](crate::reconstruct::Options::bench) keeps.
    pub fn pass(&self, light: &Field, device: Device) -> Result<Field> {
        let (optics, grid) = (light.optics(), light.optics().grid());
        self.check(optics)?;
        let mut upright = light.clone();
        for (line, values) in upright.as_mut_slice().chunks_mut(grid.width()).enumerate() {
            let [start, across, down] = self.carrier(optics, line / grid.height());
            let mut phase = start.wrapping_add(down.wrapping_mul((line % grid.height()) as u32));
            for value in values {
                *value *= polar(1.0, -half_turns(phase));
                phase = phase.wrapping_add(across);
            }
        }
        let passbands = (0..optics.channels()).map(|it| self.passbands(optics, it, &[]));
        Relay::pass(&Backend::open(device)?, upright, &passbands.collect::<Vec<_>>())
    }

    /// Fails unless the panel can send light through it, and resolves it.
    pub(crate) fn check(&self, optics: &Optics) -> Result<()> {
        let (grid, band) = (optics.grid(), band(optics));
        let degrees = |sine: f64| sine.min(1.0).asin().to_degrees();
        if (0..2).any(|i| self.tilt[i].sin().abs() > band[i]) {
            let [x, y] = band.map(degrees);
            let reason = format!("its centre is past the panel's ±{x:.4}° in x and ±{y:.4}° in y");
            return Err(Error::invalid("iris", reason));
        }
        let [width, height] = [0, 1].map(|i| grid.size()[i] as f64 * grid.pitch()[i]);
        let bin = optics.longest_wavelength() / width.min(height);
        if self.radius() < bin {
            let least = 2.0 * degrees(bin);
            return Err(Error::invalid("iris", format!("it must be {least:.4}° or wider")));
        }
        Ok(())
    }

    /// The plane wave along its axis.
    pub(crate) fn carrier(&self, optics: &Optics, channel: usize) -> Carrier {
        let ([across, down], [col, row]) = (self.axis(optics, channel), optics.grid().origin());
        [-across * col as f64 - down * row as f64, across, down].map(to_phase)
    }

    /// Its own passband and those of any filters before it, about its axis.
    pub(crate) fn passbands(
        &self,
        optics: &Optics,
        channel: usize,
        filters: &[Passband],
    ) -> Vec<Passband> {
        let (all, axis) = (filters.iter().copied(), self.axis(optics, channel));
        all.chain([self.hole(optics, channel)]).map(|it| it.seen_along(axis)).collect()
    }

    /// Its own passband, about the panel's axis.
    pub(crate) fn hole(&self, optics: &Optics, channel: usize) -> Passband {
        let turns = self.radius() / optics.wavelengths()[channel];
        let shape = Shape::Hole(optics.grid().pitch().map(|pitch| turns * pitch));
        Passband { center: self.axis(optics, channel), shape }
    }

    /// The frequency of its axis, in turns per column and per row. Rows run against y.
    pub(crate) fn axis(&self, optics: &Optics, channel: usize) -> [f64; 2] {
        let ([px, py], wavelength) = (optics.grid().pitch(), optics.wavelengths()[channel]);
        [self.tilt[0].sin() * px / wavelength, -self.tilt[1].sin() * py / wavelength]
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
