//! The bench as a plain value.

use super::camera::Camera;
use super::objective::Objective;
use crate::panel::{Beam, Iris, check_count};
use crate::values::require;
use crate::{Optics, Result, encode};

/// All that stands between a hologram and the camera: the SLM with its encoding and calibration,
/// its illumination, an iris, a Fourier lens and the camera's own place. Every part has an ideal default.
///
/// The optimisers, `spots` and `reconstruct` take the same value, so they agree on the light.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Bench {
    /// Without one, the SLM shows any phase and adds nothing.
    pub(crate) encoder: Option<encode::Options>,
    pub(crate) beam: Beam,
    pub(crate) fill_factor: Option<f64>,
    /// For each channel, one for all, or none if it is 0 in all.
    pub(crate) zero_orders: Vec<f64>,
    pub(crate) iris: Option<Iris>,
    /// As the SLM sees it: the lens's over the relay's magnification.
    pub(crate) focal_length: f64,
    pub(crate) objective: Objective,
    /// One for each channel, or none.
    pub(crate) focus_offsets: Vec<f64>,
    pub(crate) camera: Option<Camera>,
}

impl Default for Bench {
    fn default() -> Self {
        Self {
            encoder: None,
            beam: Beam::flat(),
            fill_factor: None,
            zero_orders: Vec::new(),
            iris: None,
            focal_length: Self::FOCAL_LENGTH,
            objective: Objective::default(),
            focus_offsets: Vec::new(),
            camera: None,
        }
    }
}

impl Bench {
    /// The lens's focal length in metres, unless another is given.
    pub const FOCAL_LENGTH: f64 = 0.2;

    /// An SLM of point pixels that shows any phase, in even light, with no iris and a 200 mm lens.
    pub fn new() -> Self {
        Self::default()
    }

    /// The SLM's encoding and calibration. Holograms are then made for its grey levels, after its
    /// corrections and through its encoding's filter, and their figures are those of its fringes.
    /// Its own beam and zero order give way to the bench's.
    pub fn encoder(self, encoder: encode::Options) -> Self {
        let beam = self.beam.clone();
        Self { encoder: Some(encoder), ..self }.beam(beam)
    }

    /// The light on the SLM. An encoding that carries amplitude [allows for it](encode::Options::beam).
    pub fn beam(mut self, beam: Beam) -> Self {
        if let Some(encoder) = self.encoder.as_mut().filter(|it| it.encoding.has_amplitude()) {
            encoder.beam = beam.clone();
        }
        Self { beam, ..self }
    }

    /// The share F of the SLM's area that its pixels fill, up to 1. A pixel's own diffraction then
    /// dims steep light by a sinc² envelope, whose peak is F². Without this, pixels are points.
    pub fn fill_factor(self, fill_factor: f64) -> Self {
        Self { fill_factor: Some(fill_factor), ..self }
    }

    /// The share of the light that the SLM leaves unmodulated.
    pub fn zero_order(self, share: f64) -> Self {
        self.zero_orders(&[share])
    }

    /// The same for each channel.
    pub fn zero_orders(self, shares: &[f64]) -> Self {
        let has_any = shares.iter().any(|&share| share != 0.0);
        Self { zero_orders: if has_any { shares.into() } else { Vec::new() }, ..self }
    }

    /// The camera that looks at the light, as a [calibration](crate::calibrate) finds it.
    pub fn camera(self, camera: Camera) -> Self {
        Self { camera: Some(camera), ..self }
    }

    /// That camera, if it has one.
    pub fn known_camera(&self) -> Option<&Camera> {
        self.camera.as_ref()
    }

    /// An iris in a Fourier plane behind the SLM. The optics that follow are lined up with its axis.
    pub fn iris(self, iris: Iris) -> Self {
        Self { iris: Some(iris), ..self }
    }

    /// The focal length in metres of the lens that forms the far field and spots. Other scenes do
    /// not pass this lens. Behind a relay, give its [`magnification`](Self::magnification) too.
    pub fn focal_length(self, focal_length: f64) -> Self {
        Self { focal_length: focal_length / self.objective.magnification.unwrap_or(1.0), ..self }
    }

    /// For optics that focus each colour elsewhere: one length in metres for each channel. What is
    /// seen at z is that channel's light so much further along. The far field has none.
    pub fn focus_offsets(self, offsets: &[f64]) -> Self {
        Self { focus_offsets: offsets.into(), ..self }
    }

    /// How holograms are encoded for this bench: its [`encoder`](Self::encoder), with its beam and
    /// its zero order.
    pub fn encoding(&self) -> encode::Options {
        let mut options = self.encoder.clone().unwrap_or_default();
        options.zero_orders.clone_from(&self.zero_orders);
        options
    }

    /// That encoding, unless the bench has no encoder.
    pub(crate) fn own_encoding(&self) -> Option<encode::Options> {
        self.encoder.is_some().then(|| self.encoding())
    }

    /// Fails unless every part is sound, and fits these optics.
    pub fn check(&self, optics: &Optics) -> Result<()> {
        let (focal_length, share) = (self.focal_length, self.fill_factor.unwrap_or(1.0));
        self.objective.check_relay()?;
        require((1e-6..=1e4).contains(&focal_length.abs()), "focal length", || {
            format!("{focal_length} m is not between 1 µm and 10 km")
        })?;
        self.objective.check(focal_length, optics.grid())?;
        require((0.01..=1.0).contains(&share), "fill factor", || {
            format!("{share} is not between 0.01 and 1")
        })?;
        let (offsets, channels) = (&self.focus_offsets, optics.channels());
        require(offsets.is_empty() || offsets.len() == channels, "focus offset", || {
            format!("give one for each wavelength: {channels}, not {}", offsets.len())
        })?;
        require(offsets.iter().all(|it| it.abs() <= 1e4), "focus offset", || {
            "it must be within 10 km".into()
        })?;
        check_count("beam", self.beam.each().len(), optics)?;
        check_count("camera place", self.camera.as_ref().map_or(0, |it| it.places.len()), optics)?;
        self.iris.iter().try_for_each(|iris| iris.check(optics))?;
        self.encoding().levels(optics).map(drop)
    }
}
