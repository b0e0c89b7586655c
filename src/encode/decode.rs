//! From grey levels back to light.

use std::f64::consts::TAU;

use ndarray::{ArrayView2, ArrayView3, ArrayViewMut2, Zip};
use num_complex::Complex32;

use super::plan::{carrier, check_reference};
use super::{Encoding, Options};
use crate::backend::phase::{half_turns, polar};
use crate::{Device, DeviceField, Error, Field, Optics, Result, fft};

/// The field that a panel sends on when it shows `levels` of `bits` bits, lit by the reference wave
/// R with an intensity of `powers` in each channel, past the filters that the encoding needs.
///
/// | Encoding | The panel transmits | Filters, in a Fourier plane |
/// |---|---|---|
/// | phase | exp(2πi·level/2^bits) | none |
/// | bipolar | level/(2^bits − 1) | a stop on the undiffracted beam and, if R is tilted, a knife edge |
///
/// Bipolar fringes send on a bias R/2, the hologram u and its twin ū·R². The stop takes the bias.
/// The twin leaves on the far side of R from the axis, where the edge takes it; with R along the
/// axis nothing can part the two, and it stays.
pub(crate) fn decode<T: Copy + Into<usize>>(
    levels: ArrayView3<T>,
    bits: u32,
    optics: &Optics,
    powers: &[f64],
    options: &Options,
) -> Result<Field> {
    check_reference(optics, options.reference_angle)?;
    check_powers(optics, powers)?;
    let count = 1usize << bits;
    let transmission = |level: usize| match options.encoding {
        Encoding::Phase => Complex32::cis((TAU * level as f64 / count as f64) as f32),
        Encoding::Bipolar => Complex32::from(level as f32 / (count - 1) as f32),
    };
    let table: Vec<_> = (0..count).map(transmission).collect();
    let mut field = Field::new(optics, levels.mapv(|level| table[level.into()]))?;

    if options.encoding == Encoding::Bipolar {
        field.view_mut().outer_iter_mut().for_each(stop_bias);
        if options.reference_angle != [0.0; 2] {
            field = cut_twin(&field, options.reference_angle)?;
        }
    }
    let lasers = optics.wavelengths().iter().zip(powers);
    for (plane, (&wavelength, power)) in field.view_mut().outer_iter_mut().zip(lasers) {
        let reference = carrier(optics.grid(), wavelength, options.reference_angle);
        illuminate(plane, power.sqrt() as f32, reference);
    }
    Ok(field)
}

fn check_powers(optics: &Optics, powers: &[f64]) -> Result<()> {
    let (given, channels) = (powers.len(), optics.channels());
    if given != channels {
        let reason = format!("give one for each wavelength: {channels}, not {given}");
        return Err(Error::invalid("powers", reason));
    }
    match powers.iter().find(|power| !(0.0..=1e6).contains(*power)) {
        Some(power) => Err(Error::invalid("powers", format!("{power} is not between 0 and 1e6"))),
        None => Ok(()),
    }
}

/// Takes out the mean, which is the light that the panel does not diffract.
fn stop_bias(mut plane: ArrayViewMut2<Complex32>) {
    let bias = mean(plane.view());
    plane.map_inplace(|value| value.re -= bias);
}

fn mean(plane: ArrayView2<Complex32>) -> f32 {
    (plane.iter().map(|value| f64::from(value.re)).sum::<f64>() / plane.len() as f64) as f32
}

/// Keeps the frequencies that turn the reference wave back towards the axis.
fn cut_twin(transmission: &Field, angles: [f64; 2]) -> Result<Field> {
    let grid = transmission.optics().grid();
    let along_tilt = |axis: usize, index: usize| {
        let (side, pitch) = (grid.size()[axis], grid.pitch()[axis]);
        angles[axis].sin() * fft::lag(index, side) as f64 / (side as f64 * pitch)
    };
    let mut transform = fft::Plan::new(transmission.optics(), Device::Cpu)?;
    let mut field = DeviceField::from_field(transmission, Device::Cpu)?;
    transform.forward(&mut field)?;
    let mut spectrum = field.to_field()?;
    Zip::indexed(spectrum.view_mut()).for_each(|(_, row, col), value| {
        // Rows run against y.
        if along_tilt(0, col) - along_tilt(1, row) >= 0.0 {
            *value = Complex32::ZERO;
        }
    });
    field.write(&spectrum)?;
    transform.inverse(&mut field)?;
    field.into_field()
}

/// Multiplies by a plane wave, whose phase is given at pixel (0, 0), per column and per row.
fn illuminate(plane: ArrayViewMut2<Complex32>, amplitude: f32, [start, across, down]: [u32; 3]) {
    Zip::indexed(plane).for_each(|(row, col), value| {
        let offset = across.wrapping_mul(col as u32).wrapping_add(down.wrapping_mul(row as u32));
        *value *= polar(amplitude, half_turns(start.wrapping_add(offset)));
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Grid;
    use crate::encode::fringes;

    /// A smooth blob that is off centre, curved, and 1, 2 and 3 high in the three channels.
    fn blob() -> Field {
        let grid = Grid::new([96, 75], [8e-6, 6e-6]).unwrap();
        let mut field = Field::zeros(&Optics::new(grid, &[638e-9, 520e-9, 450e-9]).unwrap());
        for ((channel, row, col), u) in field.view_mut().indexed_iter_mut() {
            let r2 = (col as f32 - 52.0).powi(2) + (row as f32 - 35.0).powi(2);
            *u = Complex32::from_polar((channel + 1) as f32 * (-r2 / 150.0).exp(), r2 / 200.0);
        }
        field
    }

    fn round_trip(field: &Field, encoding: Encoding, tilt: [f64; 2]) -> Field {
        let options = Options::new().device(Device::Cpu).encoding(encoding).reference_angle(tilt);
        let image = fringes(field, &options).unwrap();
        decode(image.levels(), 8, field.optics(), image.powers(), &options).unwrap()
    }

    #[test]
    fn a_phase_image_gives_back_the_phase_and_each_channels_share() {
        let field = blob();
        let shown = round_trip(&field, Encoding::Phase, [0.02, -0.011]);
        for (index, u) in field.view().indexed_iter() {
            let expected = Complex32::from_polar((index.0 + 1) as f32 / 3.0, u.arg());
            assert!((shown.view()[index] / expected - 1.0).norm() < 0.0125, "{index:?}");
        }
    }

    #[test]
    fn tilted_bipolar_fringes_give_back_the_field_alone() {
        let field = blob();
        for tilt in [[0.015, 0.0], [0.0, -0.02], [-0.012, 0.015]] {
            // Half of the swing about mid-grey goes to the twin, and the largest |u| is 3.
            let shown = round_trip(&field, Encoding::Bipolar, tilt).into_array() * 12.0;
            let worst = (shown - field.view()).iter().map(|d| d.norm()).fold(0.0, f32::max);
            assert!(worst < 0.04, "{tilt:?}: {worst}");
        }
    }

    #[test]
    fn in_line_bipolar_fringes_keep_their_twin_and_lose_their_bias() {
        let field = blob();
        let shown = round_trip(&field, Encoding::Bipolar, [0.0; 2]);
        for (index, u) in field.view().indexed_iter() {
            let bias = mean(field.view().index_axis(ndarray::Axis(0), index.0));
            assert!((shown.view()[index] * 6.0 - (u.re - bias)).norm() < 0.03, "{index:?}");
        }
    }
}
