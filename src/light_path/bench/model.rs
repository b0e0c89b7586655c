//! The bench as stages, from what the SLM multiplies light by to the light on some planes.
//!
//! ```text
//! × beam, along the iris's axis → pixel envelope, encoding's filter, iris → planes | far field
//! ```

use super::camera::Camera;
use super::description::Bench;
use crate::backend::phase::{Carrier, to_phase};
use crate::backend::{Backend, Buffer};
use crate::light_path::operator::{
    ByChannel, Chain, FanOut, FarField, Multiply, Propagation, RowSpectra,
};
use crate::panel::{Crosstalk, Envelope, Iris, Passband, Relay, Shape, Steering, of_channel};
use crate::propagate::Lens;
use crate::values::{Tolerance, require};
use crate::{Error, Grid, Optics, Result};

/// Half bins along columns and rows. The far field's intensity has twice the band of its field, so
/// one that is held only on an FFT's bins has speckle between them, and it takes these four.
pub(crate) const HALF_BINS: [[usize; 2]; 4] = [[0, 0], [1, 0], [0, 1], [1, 1]];

/// Where the light is looked at.
#[derive(Debug, Clone, Copy)]
pub(crate) enum View<'a> {
    /// In planes at these z.
    Planes(&'a [f64], Tolerance),
    /// In a window of the SLM's pitch at this z, as [`RowSpectra`] that can be refocused.
    Window(Grid, f64, Tolerance),
    /// In the far field, on each wavelength's own bins in the FFT's order. A plane is one of
    /// [`HALF_BINS`]. The encoding's filter stands there too, and is left to the caller.
    OwnBins,
    /// The same on the shortest wavelength's bins, as a camera sees all, with the axis in the middle.
    CameraBins,
}

impl View<'_> {
    pub(crate) fn planes(&self) -> usize {
        match self {
            Self::Planes(z, _) => z.len(),
            Self::Window(..) => 1,
            Self::OwnBins | Self::CameraBins => HALF_BINS.len(),
        }
    }

    /// The values that the light of an SLM with this grid takes up on its way.
    pub(crate) fn room(&self, grid: Grid) -> usize {
        match self {
            Self::Window(window, ..) => window.pixels().max(grid.pixels()),
            _ => self.planes() * grid.pixels(),
        }
    }
}

/// The tilt that moves bins by so many halves, along columns and rows. A bin is `bin` of the FFT's.
pub(crate) fn half_bin_tilt(grid: Grid, [x, y]: [usize; 2], bin: f64) -> Carrier {
    let step = |shift: usize, side: usize| to_phase(-bin * shift as f64 / (2 * side) as f64);
    [0, step(x, grid.width()), step(y, grid.height())]
}

impl Bench {
    /// The iris, if the optics after it are lined up with its axis. On a calibrated bench, one that passes
    /// the zero order is merely off centre.
    fn followed_iris(&self) -> Option<Iris> {
        self.iris.filter(|iris| self.camera.is_none() || iris.stops_zero_order())
    }

    /// The plane wave along that axis.
    pub(crate) fn axis(&self, optics: &Optics, channel: usize) -> Carrier {
        self.followed_iris().map_or([0; 3], |iris| iris.carrier(optics, channel))
    }

    /// Where the encoder's carrier and corrections send a channel's light.
    pub(crate) fn steering(&self, optics: &Optics, channel: usize) -> Steering {
        self.encoder.as_ref().map_or_else(Steering::default, |it| it.steering(optics, channel))
    }

    /// The camera, and where in its plane the middle of a channel's scene lies. `distance` is z or, in the
    /// far field, the focal length.
    pub(crate) fn view_on_camera(
        &self,
        optics: &Optics,
        channel: usize,
        distance: f64,
    ) -> Result<(&Camera, [f64; 2])> {
        require(channel < optics.channels(), "channel", || {
            format!("there are only {}", optics.channels())
        })?;
        let camera = self.camera.as_ref().ok_or_else(|| {
            Error::invalid("camera", "the bench has none; give the panel file of a calibration")
        })?;
        Ok((camera, self.steering(optics, channel).tilt.map(|sine| sine * distance)))
    }

    /// The beam, and the turn to that axis.
    pub(crate) fn illumination(&self, backend: &Backend, optics: &Optics) -> Result<Chain> {
        let mut chain = Chain::default();
        if self.beam.is_flat() && self.followed_iris().is_none() {
            return Ok(chain);
        }
        let turn = |channel| vec![self.axis(optics, channel).map(u32::wrapping_neg)];
        chain.push(ByChannel::new(self.beam.each().len(), |channel| {
            let beam = self.beam.each()[channel].amplitudes(optics.grid())?;
            let beam = Buffer::from_vec(backend, beam.into_raw_vec_and_offset().0)?;
            let stage = Multiply::new(backend, optics.grid(), 1.0)?.amplitudes(beam);
            Ok(stage.tilt((0..optics.channels()).map(turn).collect()))
        })?);
        Ok(chain)
    }

    /// For each channel, what acts on its spectrum, about the iris's axis.
    pub(crate) fn passbands(&self, optics: &Optics) -> Vec<Vec<Passband>> {
        let mut all = self.encoding().passbands(optics);
        for (channel, passbands) in all.iter_mut().enumerate() {
            passbands.extend(self.envelope(optics, channel));
            match self.followed_iris() {
                Some(iris) => *passbands = iris.passbands(optics, channel, passbands),
                None => passbands.extend(self.iris.map(|iris| iris.hole(optics, channel))),
            }
        }
        all
    }

    /// The pixels' diffraction, unless they are points.
    pub(crate) fn pixel(&self, channel: usize) -> Option<Envelope> {
        let crosstalk =
            self.encoder.as_ref().and_then(|it| of_channel(&it.panel.crosstalk, channel));
        let counted = crosstalk.map_or(0.0, Crosstalk::counted);
        self.fill_factor
            .map(|fill_factor| Envelope { fill_factor, dimming: (fill_factor - counted).max(0.0) })
    }

    /// The same as a passband. It is centred on the zero order, which the view leaves behind as it
    /// follows a grating or a carrier.
    fn envelope(&self, optics: &Optics, channel: usize) -> Option<Passband> {
        let shape = Shape::Pixel(self.pixel(channel)?);
        let [x, y] = self.steering(optics, channel).tilt;
        let ([px, py], wavelength) = (optics.grid().pitch(), optics.wavelengths()[channel]);
        // Rows run against y.
        Some(Passband { center: [-x * px / wavelength, y * py / wavelength], shape })
    }

    /// From the light that leaves the SLM to each plane of a view.
    pub(crate) fn to_view(&self, backend: &Backend, optics: &Optics, view: View) -> Result<Chain> {
        let (grid, mut chain) = (optics.grid(), Chain::default());
        if let View::Planes(z, tolerance) = view {
            let branch = Propagation::new(
                backend,
                optics,
                grid,
                (z, &self.focus_offsets),
                &self.passbands(optics),
                tolerance,
            )?;
            chain.push(FanOut::new(backend, grid, view.planes(), branch)?);
            return Ok(chain);
        }
        if let View::Window(window, z, tolerance) = view {
            chain.push(Propagation::new(
                backend,
                optics,
                window,
                (&[z], &self.focus_offsets),
                &self.passbands(optics),
                tolerance,
            )?);
            chain.push(RowSpectra::new(backend, window)?);
            return Ok(chain);
        }
        if self.fill_factor.is_some() {
            let envelope = |channel| Vec::from_iter(self.envelope(optics, channel));
            let envelopes: Vec<_> = (0..optics.channels()).map(envelope).collect();
            chain.push(Relay::new(backend, grid, &envelopes)?);
        }
        let is_own = matches!(view, View::OwnBins);
        let tilts = |wavelength: &f64| {
            let bin = if is_own { 1.0 } else { optics.shortest_wavelength() / wavelength };
            HALF_BINS.map(|shift| half_bin_tilt(grid, shift, bin)).to_vec()
        };
        let mut branch = Chain::default();
        let tilts = optics.wavelengths().iter().map(tilts).collect();
        branch.push(Multiply::new(backend, grid, 1.0)?.tilt(tilts));
        if is_own {
            branch.push(FarField::new(backend, grid)?);
        } else {
            branch.push(Lens::onto_bins(backend, optics)?);
        }
        chain.push(FanOut::new(backend, grid, view.planes(), branch)?);
        Ok(chain)
    }
}
