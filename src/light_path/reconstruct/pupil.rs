//! The share of a hologram's light that an eye takes in.

use std::f64::consts::FRAC_PI_2;

use crate::backend::Backend;
use crate::backend::pointwise::{Ellipse, EllipseMask};
use crate::fft::{Direction, Io};
use crate::light_path::operator::{At, FarField, Linear, Operator};
use crate::{Error, Grid, Optics, Result};

/// A round aperture. A smaller one deepens the focus and coarsens the speckle, and moving it gives
/// parallax.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Pupil {
    angular: bool,
    diameter: f64,
    center: [f64; 2],
}

impl Pupil {
    /// A hole in the hologram's plane, with its diameter and its `[x, y]` in metres. It gives the
    /// view from there, in perspective: focused on z, a point (X, Z) appears at x + (X − x)·z/Z.
    pub fn on_panel(diameter: f64, center: [f64; 2]) -> Self {
        Self { angular: false, diameter, center }
    }

    /// An iris in a Fourier plane, which passes the cone of directions with this full angle about
    /// the tilt `[θx, θy]` towards +x and +y, in radians. It gives a parallel view: focused on z, a
    /// point (X, Z) appears at X + (z − Z)·tan θx.
    pub fn angular(diameter: f64, tilt: [f64; 2]) -> Self {
        Self { angular: true, diameter, center: tilt }
    }

    /// The diameter and the middle of a hole on the panel, if it is one.
    #[cfg(feature = "files")]
    pub(crate) fn hole(self) -> Option<(f64, [f64; 2])> {
        (!self.angular).then_some((self.diameter, self.center))
    }

    /// The opening in each channel.
    fn openings(self, optics: &Optics) -> Result<Vec<Ellipse>> {
        let Self { angular, diameter, center } = self;
        let limit = if angular { FRAC_PI_2 } else { 1e4 };
        if !(diameter > 0.0 && diameter <= 2.0 * limit && center.iter().all(|c| c.abs() <= limit)) {
            let reason = match angular {
                true => "its angle must be above 0° and up to 180°, and its tilt within ±90°",
                false => "its diameter must be above 0, and all of it within 10 km of the axis",
            };
            return Err(Error::invalid("pupil", reason));
        }
        optics.wavelengths().iter().map(|&light| self.opening(optics.grid(), light)).collect()
    }

    fn opening(self, grid: Grid, wavelength: f64) -> Result<Ellipse> {
        let (size, pitch, origin) = (grid.size(), grid.pitch(), grid.origin());
        // From one sample to the next, in metres or in the sine of a direction.
        let (step, roll) = match self.angular {
            true => ([0, 1].map(|i| wavelength / (size[i] as f64 * pitch[i])), origin),
            false => (pitch, [0; 2]),
        };
        let measure = |value: f64| if self.angular { value.sin() } else { value };
        let radii = step.map(|step| measure(self.diameter / 2.0) / step);
        // Rows run against y.
        let offset = [measure(self.center[0]) / step[0], -measure(self.center[1]) / step[1]];

        let show = |value: f64| match self.angular {
            true => format!("{:.4}°", value.min(1.0).asin().to_degrees()),
            false => format!("{:.4} mm", value * 1e3),
        };
        if radii.iter().any(|&radius| radius < 0.5) {
            let least = show(step[0].max(step[1]));
            return Err(Error::invalid("pupil", format!("it is under one sample wide, {least}")));
        }
        let gap = [0, 1].map(|i| (offset[i].abs() - size[i] as f64 / 2.0).max(0.0) / radii[i]);
        if gap[0].hypot(gap[1]) >= 1.0 {
            let [x, y] = [0, 1].map(|i| show(step[i] * size[i] as f64 / 2.0));
            let reason = format!("it misses the light, which spans ±{x} in x and ±{y} in y");
            return Err(Error::invalid("pupil", reason));
        }
        let center = [0, 1].map(|i| (origin[i] as f64 + offset[i]) as f32);
        Ok(Ellipse { roll, center, radii: radii.map(|radius| radius as f32) })
    }
}

/// A pupil as a stage, which leaves the light in the hologram's plane. It works in place, and is its
/// own adjoint.
#[derive(Debug)]
pub(super) struct Stop {
    mask: EllipseMask,
    /// For each channel.
    openings: Vec<Ellipse>,
    /// To the plane of an angular pupil.
    lens: Option<FarField>,
}

impl Stop {
    pub(super) fn new(backend: &Backend, optics: &Optics, pupil: Pupil) -> Result<Self> {
        Ok(Self {
            openings: pupil.openings(optics)?,
            mask: EllipseMask::new(backend, optics)?,
            lens: pupil.angular.then(|| FarField::new(backend, optics.grid())).transpose()?,
        })
    }

    /// Whether [`Self::set`] takes this pupil.
    pub(super) fn suits(&self, pupil: Pupil) -> bool {
        pupil.angular == self.lens.is_some()
    }

    pub(super) fn set(&mut self, optics: &Optics, pupil: Pupil) -> Result<()> {
        self.openings = pupil.openings(optics)?;
        Ok(())
    }
}

impl Linear for Stop {
    fn transform(&mut self, at: At, _: Direction, io: Io) -> Result<()> {
        let Io::InPlace(light, start) = io else { unreachable!("a pupil never begins a chain") };
        let Some(lens) = &mut self.lens else {
            return self.mask.apply(light, start, self.openings[at.channel]);
        };
        lens.forward(at, Io::InPlace(light, start))?;
        self.mask.apply(light, start, self.openings[at.channel])?;
        lens.adjoint(at, light, start)
    }
}
