//! From grey levels back to light.

use ndarray::{ArrayView3, Axis, Zip};
use num_complex::Complex32;
use rayon::prelude::*;

use super::{Encoding, Level, Options, Screen};
use crate::backend::phase::{fraction, half_turns, polar};
use crate::backend::{Backend, Buffer};
use crate::fft::Direction;
use crate::panel::require;
use crate::{Error, Field, Optics, Result};

/// The light that a panel sends on when it shows `levels`, lit by lasers of these `powers`, past
/// the filters that the encoding needs in a Fourier plane.
///
/// All that `options` added is taken off again: the result is on the hologram's own axis, unflipped
/// and uncorrected. It keeps its true scale, so that its power is the light that is left.
pub fn decode<T: Level>(
    mut levels: ArrayView3<T>,
    optics: &Optics,
    powers: &[f64],
    options: &Options,
) -> Result<Field> {
    options.check(optics)?;
    check_powers(optics, powers)?;
    for (axis, _) in [2, 1].into_iter().zip(options.panel.flip).filter(|&(_, flip)| flip) {
        levels.invert_axis(Axis(axis));
    }
    let mut field = transmission(levels, optics, options)?;
    match Filter::of(options) {
        Filter::None => take_off_offsets(&mut field, options)?,
        // The iris is centred on the light that the corrections have sent on.
        Filter::Iris => {
            take_off_offsets(&mut field, options)?;
            field = keep(field, options)?;
        }
        _ => {
            field = keep(field, options)?;
            take_off_offsets(&mut field, options)?;
        }
    }
    for (mut plane, power) in field.view_mut().outer_iter_mut().zip(powers) {
        plane *= Complex32::from(power.sqrt() as f32);
    }
    Ok(field)
}

/// What stands in a Fourier plane. From [`Filter::Stop`] on, each also stops the undiffracted beam.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Filter {
    None,
    /// The largest round hole that is all nearer to the axis than to a chequerboard's orders.
    Iris,
    /// With no carrier, nothing can part the field from its twin.
    Stop,
    /// A knife edge across the carrier's direction, this share of the way to it.
    Edge(f64),
    /// A knife edge through the axis, which passes this direction.
    Side([f64; 2]),
    /// A slit round the carrier, a third of the spectrum wide.
    Slit,
    /// A round hole round the carrier, which reaches halfway to the axis.
    Order,
}

impl Filter {
    pub(crate) fn of(options: &Options) -> Self {
        match options.encoding {
            Encoding::Phase | Encoding::Amplitude => Self::None,
            Encoding::DoublePhase => Self::Iris,
            Encoding::Burckhardt => Self::Slit,
            Encoding::SingleSideband | Encoding::OffAxisSideband => {
                Self::Side(options.sideband.direction())
            }
            Encoding::Lee | Encoding::ErrorDiffusion => Self::Order,
            _ if !options.is_tilted() => Self::Stop,
            // The field's own intensity is twice as wide as the field, and lies round the axis.
            Encoding::Intensity => Self::Edge(2.0 / 3.0),
            Encoding::Real | Encoding::Imaginary | Encoding::Bipolar | Encoding::Threshold => {
                Self::Edge(0.0)
            }
        }
    }

    /// Frequencies are in turns per column and per row.
    pub(super) fn passes(self, frequency: [f64; 2], carrier: [f64; 2], pitch: [f64; 2]) -> bool {
        let dot = |a: [f64; 2], b: [f64; 2]| {
            a[0] * b[0] / (pitch[0] * pitch[0]) + a[1] * b[1] / (pitch[1] * pitch[1])
        };
        let off = [0, 1].map(|axis| fraction(frequency[axis] - carrier[axis]));
        match self {
            Self::None | Self::Stop => true,
            Self::Iris => frequency[0].powi(2) + frequency[1].powi(2) < 1.0 / 8.0,
            Self::Edge(share) => dot(frequency, carrier) > share * dot(carrier, carrier),
            Self::Side(direction) => dot(frequency, direction) > 0.0,
            Self::Slit => off[0].abs() < 1.0 / 6.0,
            Self::Order => 4.0 * dot(off, off) < dot(carrier, carrier),
        }
    }
}

impl Options {
    /// Whether the encoding's filter passes the field's light of this frequency, in turns per
    /// column and per row.
    pub(crate) fn passes(&self, optics: &Optics, channel: usize, [x, y]: [f64; 2]) -> bool {
        let carrier = self.carrier(optics, channel);
        let shown = [x + carrier[0], y + carrier[1]].map(fraction);
        match Filter::of(self) {
            Filter::Iris => Filter::Iris.passes([x, y], carrier, optics.grid().pitch()),
            filter => filter.passes(shown, carrier.map(fraction), optics.grid().pitch()),
        }
    }

    /// Half the sides of a rectangle of frequencies round the field's axis that passes in every
    /// channel, in turns per column and per row. It is the whole band if the axis does not pass.
    pub(crate) fn band(&self, optics: &Optics) -> [f64; 2] {
        const STEP: f64 = 1.0 / 256.0;
        let fits = |[x, y]: [f64; 2]| {
            let tried = |n: i32| [x * f64::from(n % 9 - 4) / 4.0, y * f64::from(n / 9 - 4) / 4.0];
            let passes = |channel| (0..81).all(|n| self.passes(optics, channel, tried(n)));
            x.max(y) <= 0.5 && (0..optics.channels()).all(passes)
        };
        let mut band = [0.0; 2];
        if !fits([STEP; 2]) {
            return [0.5; 2];
        }
        for [x, y] in [[STEP, STEP], [STEP, 0.0], [0.0, STEP]] {
            while fits([band[0] + x, band[1] + y]) {
                band = [band[0] + x, band[1] + y];
            }
        }
        band
    }

    /// The same within which light stays in the panel's reach, once its grating has turned it.
    pub(crate) fn reach(&self, optics: &Optics) -> [f64; 2] {
        let (pitch, wavelength) = (optics.grid().pitch(), optics.shortest_wavelength());
        [0, 1].map(|i| (0.5 - self.panel.grating[i].sin().abs() * pitch[i] / wavelength).max(0.0))
    }
}

pub(crate) fn check_powers(optics: &Optics, powers: &[f64]) -> Result<()> {
    let (given, channels) = (powers.len(), optics.channels());
    require(given == channels, "powers", || {
        format!("give one for each wavelength: {channels}, not {given}")
    })?;
    match powers.iter().find(|power| !(0.0..=1e6).contains(*power)) {
        Some(power) => Err(Error::invalid("powers", format!("{power} is not between 0 and 1e6"))),
        None => Ok(()),
    }
}

pub(crate) fn check_levels<T: Level>(
    levels: ArrayView3<T>,
    optics: &Optics,
    bits: u32,
) -> Result<()> {
    let shape = levels.shape();
    require(shape == optics.shape(), "levels", || {
        format!("{shape:?} is not the shape of {optics}")
    })?;
    let highest = levels.fold(0, |highest, &level| level.into().max(highest));
    require(u32::from(highest) >> bits == 0, "bits", || {
        format!("the image has level {highest}, which {bits} bits do not hold")
    })
}

/// What the panel makes of a plane wave, with the part that it leaves unmodulated.
fn transmission<T: Level>(
    levels: ArrayView3<T>,
    optics: &Optics,
    options: &Options,
) -> Result<Field> {
    check_levels(levels, optics, options.panel.bits)?;
    let [modulated, plain] = [1.0 - options.zero_order, options.zero_order].map(f64::sqrt);
    let mut field = Field::zeros(optics)?;
    for (channel, plane) in field.view_mut().outer_iter_mut().enumerate() {
        let table = options.panel.response(channel, options.encoding.is_phase()).transmissions();
        Zip::from(plane).and(levels.index_axis(Axis(0), channel)).for_each(|value, &level| {
            let sent = modulated * table[usize::from(level.into())] + plain;
            *value = Complex32::new(sent.re as f32, sent.im as f32);
        });
    }
    Ok(field)
}

/// Keeps the light that passes the encoding's filter.
fn keep(field: Field, options: &Options) -> Result<Field> {
    let optics = field.optics().clone();
    let mut screen = Screen::new(&Backend::HOST, &optics, options)?;
    let values = field.into_array().into_raw_vec_and_offset().0;
    let mut light = Buffer::from_vec(&Backend::HOST, values)?;
    for channel in 0..optics.channels() {
        screen.apply(
            channel,
            Direction::Forward,
            (&mut light, channel * optics.grid().pixels()),
        )?;
    }
    Ok(Field::from_vec(&optics, light.into_vec()?))
}

fn take_off_offsets(field: &mut Field, options: &Options) -> Result<()> {
    if options.encoding == Encoding::Amplitude {
        return Ok(());
    }
    let ([width, height], offsets) =
        (field.optics().grid().size(), options.offsets(field.optics())?);
    let lines = field.as_mut_slice().par_chunks_mut(width).enumerate();
    lines.for_each_with(vec![0; width], |phases, (line, values)| {
        offsets.of_line(line, height, phases);
        for (value, &phase) in values.iter_mut().zip(&*phases) {
            *value *= polar(1.0, -half_turns(phase));
        }
    });
    Ok(())
}
