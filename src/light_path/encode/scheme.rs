//! The phase that encoding adds to a field, which decoding takes off again.

use super::reference::take_off_lamp;
use super::{Encoding, Options};
use crate::backend::phase::to_phase;
use crate::backend::quantize::{Form, Offsets, Rule};
use crate::panel::{Levels, Steering};
use crate::{Optics, Result};

/// The binary encodings' carrier, in turns per column and per row. Binary fringes have harmonics
/// of every order, and these alias. Among carriers of over three pixels, this keeps them furthest
/// from the first order, with the low and strong ones counting most.
const BINARY_CARRIER: [f64; 2] = [0.245, -0.18];

impl Options {
    /// The slope of the phase that is added to a channel, in turns per column and per row. The
    /// field's light leaves the panel around this frequency.
    pub(crate) fn carrier(&self, optics: &Optics, channel: usize) -> [f64; 2] {
        let own = match self.encoding {
            _ if self.reference_angle != [0.0; 2] => [0.0; 2],
            Encoding::Burckhardt => [1.0 / 3.0, 0.0],
            Encoding::OffAxisSideband => self.sideband.direction().map(|sign| sign / 4.0),
            Encoding::Lee | Encoding::ErrorDiffusion => BINARY_CARRIER,
            _ => [0.0; 2],
        };
        let ([px, py], wavelength) = (optics.grid().pitch(), optics.wavelengths()[channel]);
        let sine = |axis: usize| self.panel.grating[axis].sin() - self.reference_angle[axis].sin();
        [own[0] + sine(0) * px / wavelength, own[1] - sine(1) * py / wavelength]
    }

    /// Whether a bright part of a field's far field is tilted past the panel's reach. Ghosts, at a
    /// ninth of a spot or less, do not count.
    #[cfg(feature = "files")]
    pub(crate) fn steers_out_of_reach(&self, field: &crate::Field) -> Result<bool> {
        use crate::fft::{Direction, lag, on_host};

        if !self.is_tilted() || self.encoding == Encoding::Amplitude {
            return Ok(false);
        }
        let (optics, size @ [width, height]) = (field.optics(), field.optics().grid().size());
        let spectra =
            on_host(field.view().iter().copied().collect(), size, Direction::Forward, 1.0)?;
        Ok(spectra.chunks(width * height).enumerate().any(|(channel, spectrum)| {
            let (carrier, mut brightest) = (self.carrier(optics, channel), [0f32; 2]);
            for (row, col) in (0..height).flat_map(|row| (0..width).map(move |col| (row, col))) {
                // A spot between bins shares its light among four.
                let at =
                    |[x, y]: [usize; 2]| spectrum[(row + y) % height * width + (col + x) % width];
                let light: f32 =
                    [[0, 0], [1, 0], [0, 1], [1, 1]].map(|it| at(it).norm_sqr()).iter().sum();
                let own = |i: usize| (lag([col, row][i], size[i]) as f64 + 0.5) / size[i] as f64;
                let is_out =
                    (0..2).any(|i| (own(i) + carrier[i]).abs() > 0.5 + 1.0 / size[i] as f64);
                brightest[usize::from(is_out)] = light.max(brightest[usize::from(is_out)]);
            }
            brightest[1] > 0.2 * brightest[0]
        }))
    }

    /// Each channel's phases, which are those after the offsets, if the encoding is the phase.
    pub(crate) fn channel_levels(&self, optics: &Optics) -> Result<Option<Vec<Levels>>> {
        self.check(optics)?;
        let all = (0..optics.channels()).map(|channel| self.panel.response(channel, true).levels());
        (self.encoding == Encoding::Phase).then(|| all.collect()).transpose()
    }

    /// The [offsets](Self::offsets) that reach the light: an amplitude image shows none.
    pub(crate) fn shown_offsets(&self, optics: &Optics) -> Result<Offsets> {
        if self.encoding == Encoding::Amplitude {
            Ok(Offsets::none(optics))
        } else {
            self.offsets(optics)
        }
    }

    /// Where those send one channel's light.
    pub(crate) fn steering(&self, optics: &Optics, channel: usize) -> Steering {
        if self.encoding == Encoding::Amplitude {
            return Steering::default();
        }
        let mut steering = self.panel.steering(optics, channel, self.carrier(optics, channel));
        let power = self.reference_point.map_or(0.0, |[.., z]| z.recip());
        steering.curvature = steering.curvature.map(|it| it + power);
        steering
    }

    /// All the phase that is added. A carrier's is 0 at the origin.
    pub(crate) fn offsets(&self, optics: &Optics) -> Result<Offsets> {
        // Im v = Re(−iv).
        let piston = if self.encoding == Encoding::Imaginary { -0.25 } else { 0.0 };
        let place @ (whole, window) = self.window(optics);
        let [col, row] = [0, 1].map(|i| whole.origin()[i] as f64 - window.first[i] as f64);
        let carrier = |channel| {
            let [across, down] = self.carrier(optics, channel);
            [piston - across * col - down * row, across, down].map(to_phase)
        };
        let mut offsets = Offsets {
            carriers: (0..optics.channels()).map(carrier).collect(),
            curvature: self.panel.curvature(optics, place, self.encoding.is_phase())?,
            spheres: Vec::new(),
        };
        if let Some(lamp) = self.reference_point {
            take_off_lamp((lamp, self.reference_angle), &mut offsets, optics.wavelengths(), place);
        }
        Ok(offsets)
    }

    /// How a field with these optics becomes levels.
    pub(super) fn rule(&self, optics: &Optics) -> Result<Rule> {
        let (form, flip) = (self.form(), self.panel.flip);
        let table = |channel| {
            let response = self.panel.response(channel, self.encoding.is_phase());
            let later = if form == Form::TwoTurns { response.later_table() } else { Vec::new() };
            [response.table(), later].concat()
        };
        let tables = (0..optics.channels()).map(table).collect();
        Ok(Rule { form, offsets: self.offsets(optics)?, tables, flip, peak: None })
    }

    /// Whether a search's phase only sets where the panel's stands in its swing.
    pub(crate) fn swings(&self) -> bool {
        self.encoding == Encoding::Phase && !self.panel.crosstalk.is_empty()
    }

    fn form(&self) -> Form {
        match self.encoding {
            Encoding::Phase if self.swings() => Form::TwoTurns,
            Encoding::Phase => Form::Phase,
            Encoding::DoublePhase => Form::DoublePhase,
            Encoding::Amplitude => Form::Amplitude,
            Encoding::Real
            | Encoding::Imaginary
            | Encoding::Bipolar
            | Encoding::SingleSideband
            | Encoding::OffAxisSideband => Form::Bipolar,
            Encoding::Intensity => Form::Intensity,
            Encoding::Burckhardt => Form::Burckhardt,
            Encoding::Lee => Form::Lee,
            Encoding::BinaryAmplitude => Form::Threshold(0.0),
            Encoding::Threshold | Encoding::ErrorDiffusion => {
                Form::Threshold(self.threshold as f32)
            }
        }
    }
}
