//! The light that is wanted.

use ndarray::{Array2, ArrayView2};
use num_complex::Complex32;

use super::profile::{Named, Profile};
use crate::values::require;
use crate::{Error, Grid, Result};

/// The light that is wanted in part of a lens's focal plane, in any unit.
#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    pub(super) form: Form,
    pub(super) shift: [f64; 2],
    pub(super) holds_phase: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Form {
    /// Amplitudes of at most 1 or NaN, and their pitch.
    Sampled(Array2<Complex32>, [f64; 2]),
    Named(Named),
}

impl Target {
    /// Complex amplitudes, indexed `[row, col]`, which are `pitch` metres apart along x and y. Where one is
    /// NaN the light is free, and where it is 0 it is held dark. The middle one, at half the rows and
    /// columns rounded down, lies on the axis.
    pub fn field(values: ArrayView2<Complex32>, pitch: [f64; 2]) -> Result<Self> {
        let refuse = |reason: String| Error::invalid("target", reason);
        Grid::check_size([values.ncols(), values.nrows()]).map_err(refuse)?;
        require(pitch.iter().all(|it| (1e-10..=1.0).contains(it)), "target pitch", || {
            format!("{} by {} m is not between 0.1 nm and 1 m", pitch[0], pitch[1])
        })?;
        if let Some(((row, col), bad)) = values.indexed_iter().find(|it| it.1.is_infinite()) {
            return Err(refuse(format!(
                "row {row}, column {col} has {bad}; NaN leaves the light free"
            )));
        }
        let peak = values
            .iter()
            .filter(|it| !it.is_nan())
            .fold(0f32, |peak, it| peak.max(it.re.abs()).max(it.im.abs()));
        require(peak > 0.0, "target", || "it is dark or NaN everywhere".into())?;
        Ok(Self {
            form: Form::Sampled(values.mapv(|it| it.unscale(peak)), pitch),
            shift: [0.0; 2],
            holds_phase: true,
        })
    }

    /// The same for intensities, whose phase is free.
    pub fn intensity(values: ArrayView2<f64>, pitch: [f64; 2]) -> Result<Self> {
        if let Some(((row, col), bad)) =
            values.indexed_iter().find(|it| *it.1 < 0.0 || it.1.is_infinite())
        {
            let reason = format!(
                "row {row}, column {col} has {bad}, which is not an intensity; give amplitudes as complex numbers"
            );
            return Err(Error::invalid("target", reason));
        }
        let peak = values.fold(f64::MIN_POSITIVE, |peak, &it| peak.max(it));
        Ok(Self::field(values.mapv(|it| Complex32::from((it / peak).sqrt() as f32)).view(), pitch)?
            .hold_phase(false))
    }

    /// A shape by name, with one or two `widths` in metres, and up to two `orders`. Its edges are as sharp as
    /// the beam allows, and it has a dark border.
    pub fn named(profile: Profile, widths: &[f64], orders: &[i32]) -> Result<Self> {
        let named = Named::new(profile, widths, orders)?;
        Ok(Self { holds_phase: named.has_phase(), form: Form::Named(named), shift: [0.0; 2] })
    }

    /// Moves its middle to `[x, y]`, in metres from the axis.
    #[must_use]
    pub fn shift(self, shift: [f64; 2]) -> Self {
        Self { shift, ..self }
    }

    /// Whether the phase is held as well as the amplitude. That of an intensity is then flat. Holding it
    /// costs most of the light, unless the shape is hardly larger than the beam's own focus.
    #[must_use]
    pub fn hold_phase(self, holds_phase: bool) -> Self {
        Self { holds_phase, ..self }
    }
}
