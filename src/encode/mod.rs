//! From a field to the fringe image that a panel shows.
//!
//! ```
//! use holo_gen::{Complex32, Field, Grid, Optics, encode};
//!
//! let optics = Optics::new(Grid::new([4, 3], [8e-6; 2])?, &[520e-9])?;
//! let mut field = Field::zeros(&optics);
//! field.view_mut().fill(Complex32::I);
//! let fringes = encode::fringes(&field, &encode::Options::new())?;
//! assert!(fringes.levels().iter().all(|&level| level == 64)); // a quarter of a turn
//! # Ok::<(), holo_gen::Error>(())
//! ```

#[cfg(feature = "files")]
mod decode;
mod plan;

#[cfg(feature = "files")]
pub(crate) use decode::decode;
use ndarray::{Array3, ArrayView3};
pub use plan::Plan;

use crate::{Device, DeviceField, Field, Optics, Result};

/// What a grey level stands for. Below, u is the field and R the reference wave.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// The phase of u·R̄, 256 levels to a turn, for a phase-only panel.
    #[default]
    Phase,
    /// Re(u·R̄) about mid-grey, with ± each channel's largest |u| at white and black, for an
    /// amplitude panel.
    Bipolar,
}

/// How to encode.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Options {
    device: Device,
    encoding: Encoding,
    reference_angle: [f64; 2],
}

impl Options {
    /// Phase, against light along the axis, on the best device.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where to compute.
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// What a grey level stands for.
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    /// The tilt `[θx, θy]` towards +x and +y, in radians, of the plane wave that will light the
    /// panel: R = exp(ik(x·sin θx + y·sin θy)).
    pub fn reference_angle(self, reference_angle: [f64; 2]) -> Self {
        Self { reference_angle, ..self }
    }
}

/// An encoded hologram in host memory.
#[derive(Debug, Clone, PartialEq)]
pub struct Fringes {
    optics: Optics,
    encoding: Encoding,
    levels: Array3<u8>,
    powers: Vec<f64>,
}

impl Fringes {
    /// The grey levels, indexed `[channel, row, col]`.
    pub fn levels(&self) -> ArrayView3<'_, u8> {
        self.levels.view()
    }

    /// The relative laser powers that give the right colours, the largest being 1. The levels
    /// alone do not say how bright each channel is.
    pub fn powers(&self) -> &[f64] {
        &self.powers
    }

    /// What the levels stand for.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The grid and the wavelengths.
    pub fn optics(&self) -> &Optics {
        &self.optics
    }
}

/// Encodes one field. To encode many, keep a [`Plan`].
pub fn fringes(field: &Field, options: &Options) -> Result<Fringes> {
    let mut plan = Plan::new(field.optics(), options)?;
    plan.run(&DeviceField::from_field(field, options.device)?).cloned()
}
