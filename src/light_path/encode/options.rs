//! The encodings, and their settings.

use super::reference::{check_lamp, direction};
use crate::panel::{Beam, Levels, Panel, check_count, check_tilt, of_channel};
use crate::values::{Window, require};
use crate::{Device, Grid, Optics, Phase, Result};

/// The widest anti-aliasing blur, in pixels.
const MAX_BLUR: f64 = 16.0;

/// What a grey level stands for.
///
/// Below, v is the field over its channel's largest amplitude, times the conjugate of the reference
/// wave and the panel's corrections. The first two are for a phase-only panel. The others give the
/// transmission of an amplitude panel, from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// arg v. The amplitude is lost.
    #[default]
    Phase,
    /// arg v ± acos |v| in a chequerboard, which an iris turns into v. The field must be smooth.
    DoublePhase,
    /// |v|. The phase is lost.
    Amplitude,
    /// (1 + Re v)/2, as [`Encoding::Bipolar`]: half of a pair that holds the field.
    Real,
    /// (1 + Im v)/2: the other half.
    Imaginary,
    /// (1 + Re v)/2: interference with the reference wave, without the field's own intensity.
    Bipolar,
    /// |1 + v|²/4: interference with a reference wave as strong as the field's peak.
    Intensity,
    /// Columns in threes, each with v's positive part along one of the three cube roots of 1.
    Burckhardt,
    /// Bipolar fringes of the light that heads to one side, which a knife edge parts from its twin.
    SingleSideband,
    /// The same of the light near the axis, which a carrier moves to the middle of that side.
    OffAxisSideband,
    /// Binary fringes on a carrier, whose place is the phase and whose width is the amplitude.
    Lee,
    /// Binary: 1 where Re v is above a threshold. The amplitude is lost.
    Threshold,
    /// Binary fringes on a carrier, with the rounding noise pushed away from that carrier.
    ErrorDiffusion,
    /// Mirrors that are on where Re v is above 0. It has no filter of its own, and is for a hologram
    /// that is [optimised](crate::optimize) through an [iris](crate::panel::Iris).
    BinaryAmplitude,
}

impl Encoding {
    /// Whether it is for a panel that modulates phase, rather than amplitude.
    pub fn is_phase(self) -> bool {
        matches!(self, Self::Phase | Self::DoublePhase)
    }

    /// Whether each pixel is on or off.
    #[cfg(feature = "files")]
    pub(crate) fn is_binary(self) -> bool {
        matches!(self, Self::Lee | Self::Threshold | Self::ErrorDiffusion | Self::BinaryAmplitude)
    }

    /// Whether a wave's peaks are clipped first. Binary fringes have noise by their range, which speckle's rare
    /// peaks would set.
    pub(super) fn limits(self, is_speckle: bool) -> bool {
        is_speckle && matches!(self, Self::Lee | Self::ErrorDiffusion)
    }

    /// Whether the field's amplitude reaches the light.
    pub(crate) fn has_amplitude(self) -> bool {
        !matches!(self, Self::Phase | Self::Threshold | Self::BinaryAmplitude)
    }

    /// The amplitude of v that passes the filter.
    pub(crate) fn first_order(self) -> f64 {
        match self {
            Self::Phase | Self::DoublePhase | Self::Amplitude => 1.0,
            Self::Burckhardt => 12f64.sqrt().recip(),
            Self::Lee | Self::Threshold | Self::BinaryAmplitude => std::f64::consts::FRAC_1_PI,
            Self::Real
            | Self::Imaginary
            | Self::Bipolar
            | Self::Intensity
            | Self::SingleSideband
            | Self::OffAxisSideband
            | Self::ErrorDiffusion => 0.25,
        }
    }

    pub(crate) fn has_sideband(self) -> bool {
        matches!(self, Self::SingleSideband | Self::OffAxisSideband)
    }
}

/// The side to which a single-sideband hologram sends its light.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sideband {
    /// Towards +y.
    #[default]
    Top,
    /// Towards −y.
    Bottom,
    /// Towards −x.
    Left,
    /// Towards +x.
    Right,
}

impl Sideband {
    /// Along columns and along rows, which run against y.
    pub(super) fn direction(self) -> [f64; 2] {
        match self {
            Self::Top => [0.0, -1.0],
            Self::Bottom => [0.0, 1.0],
            Self::Left => [-1.0, 0.0],
            Self::Right => [1.0, 0.0],
        }
    }
}

/// How to encode.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Options {
    pub(super) device: Device,
    pub(crate) encoding: Encoding,
    pub(crate) reference_angle: [f64; 2],
    pub(crate) reference_point: Option<[f64; 3]>,
    pub(crate) sideband: Sideband,
    pub(crate) anti_alias: f64,
    pub(crate) threshold: f64,
    /// For each channel, one for all, or none.
    pub(crate) zero_orders: Vec<f64>,
    pub(crate) panel: Panel,
    pub(crate) beam: Beam,
    /// If fields are windows of a larger grid, that grid and their first pixel.
    pub(super) place: Option<(Grid, [usize; 2])>,
}

impl Options {
    /// Phase, against light along the axis, for an ideal 8-bit panel, on the best device.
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
    /// panel: R = exp(ik(x·sin θx + y·sin θy)). It replaces the carrier that an encoding has by
    /// default, except Burckhardt's, which is fixed.
    pub fn reference_angle(self, reference_angle: [f64; 2]) -> Self {
        Self { reference_angle, reference_point: None, ..self }
    }

    /// In place of a plane wave, the spherical one of a lamp at `[x, y, z]`, in metres. With z < 0 it spreads
    /// from behind the panel, and with z > 0 it converges in front. Off the axis it replaces a carrier, as the
    /// [`reference_angle`](Self::reference_angle) of its ray through the panel's middle would.
    pub fn reference_point(self, lamp: [f64; 3]) -> Self {
        let reference_angle = direction(lamp, [0.0; 2]).map(f64::asin);
        Self { reference_angle, reference_point: Some(lamp), ..self }
    }

    /// For fields that are the window of the `whole` from this pixel on.
    #[cfg(feature = "files")]
    pub(crate) fn within(self, whole: Grid, first: [usize; 2]) -> Self {
        Self { place: Some((whole, first)), ..self }
    }

    /// With the filter where a lamp's ray through this x and y needs it.
    #[cfg(feature = "files")]
    pub(crate) fn aimed(self, at: [f64; 2]) -> Self {
        match self.reference_point.filter(|_| self.reference_angle != [0.0; 2]) {
            Some(lamp) => Self { reference_angle: direction(lamp, at).map(f64::asin), ..self },
            None => self,
        }
    }

    /// Those of one channel alone.
    #[cfg(feature = "files")]
    pub(super) fn of_channel(&self, channel: usize) -> Self {
        let zero_orders = Vec::from_iter(of_channel(&self.zero_orders, channel).copied());
        Self { zero_orders, panel: self.panel.of_channel(channel), ..self.clone() }
    }

    /// The grid that a field with these optics is a window of, which may be its own, and that window.
    pub(super) fn window(&self, optics: &Optics) -> (Grid, Window) {
        let (whole, first) = self.place.unwrap_or((optics.grid(), [0; 2]));
        (whole, Window { first, size: optics.grid().size() })
    }

    /// Whether the phase that is added differs from a plane wave's.
    pub(super) fn is_curved(&self) -> bool {
        self.panel.is_curved() || self.reference_point.is_some()
    }

    /// For the single-sideband encodings, the side that is kept.
    pub fn sideband(self, sideband: Sideband) -> Self {
        Self { sideband, ..self }
    }

    /// For double phase, blurs the field first by a Gaussian of this standard deviation in pixels,
    /// so that less of it aliases into the iris.
    pub fn anti_alias(self, pixels: f64) -> Self {
        Self { anti_alias: pixels, ..self }
    }

    /// For [`Encoding::Threshold`], the value of Re v, between −1 and 1, above which a pixel is on.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// For [`decode`](super::decode), the share of the light that the panel leaves unmodulated.
    pub fn zero_order(self, share: f64) -> Self {
        Self { zero_orders: vec![share], ..self }
    }

    /// The amplitudes of a channel's modulated light and of its zero order.
    pub(crate) fn orders(&self, channel: usize) -> [f64; 2] {
        let share = of_channel(&self.zero_orders, channel).copied().unwrap_or(0.0);
        [1.0 - share, share].map(f64::sqrt)
    }

    /// The panel's response and corrections.
    pub fn panel(self, panel: Panel) -> Self {
        Self { panel, ..self }
    }

    /// The light on the panel. An encoding that carries amplitude divides the field by it, so that
    /// the field is what leaves the panel. Where the beam has less than a tenth of its largest
    /// amplitude, it counts as a tenth. A field of one amplitude is a phase mask, such as an
    /// optimiser makes for this beam, and is shown as it is.
    pub fn beam(self, beam: Beam) -> Self {
        Self { beam, ..self }
    }

    /// Changes the [`panel`](Self::panel) that has been given, as to add a measured correction.
    pub fn adjust_panel(self, change: impl FnOnce(Panel) -> Panel) -> Self {
        Self { panel: change(self.panel), ..self }
    }

    /// The panel's bit depth. More than 8 need [`Plan::wide`](super::Plan::wide).
    pub fn bits(&self) -> u32 {
        self.panel.bits
    }

    /// The phases that an optimiser should give a hologram, if the encoding is [`Encoding::Phase`].
    ///
    /// They are the panel's own, unless those differ from channel to channel, or a correction or a
    /// tilt moves them from pixel to pixel. Then any phase will do, and they are the finest.
    pub fn levels(&self, optics: &Optics) -> Result<Option<Levels>> {
        let Some(mut all) = self.channel_levels(optics)? else { return Ok(None) };
        all.dedup();
        if all.len() > 1 || self.is_tilted() || self.is_curved() {
            return Levels::uniform(1 << 16).map(Some);
        }
        Ok(all.pop())
    }

    /// The phase that suits a picture or a surface that is to be shown through this encoding.
    ///
    /// It is [`Phase::Zero`] if the encoding carries the amplitude, and its filter passes the light
    /// round the field's axis: such a filter would turn a random phase to speckle. For the others
    /// it is [`Phase::Auto`], which leaves the choice to the generator.
    pub fn scene_phase(&self) -> Phase {
        let is_smooth = match self.encoding {
            Encoding::Phase | Encoding::Threshold | Encoding::BinaryAmplitude => false,
            Encoding::Real
            | Encoding::Imaginary
            | Encoding::Bipolar
            | Encoding::Intensity
            | Encoding::SingleSideband => self.is_tilted(),
            Encoding::DoublePhase
            | Encoding::Amplitude
            | Encoding::Burckhardt
            | Encoding::OffAxisSideband
            | Encoding::Lee
            | Encoding::ErrorDiffusion => true,
        };
        if is_smooth { Phase::Zero } else { Phase::Auto }
    }

    pub(crate) fn is_tilted(&self) -> bool {
        self.reference_angle != self.panel.grating
    }

    pub(crate) fn check(&self, optics: &Optics) -> Result<()> {
        let optics = &Optics::new(self.window(optics).0, optics.wavelengths())?;
        self.reference_point.map_or(Ok(()), |lamp| check_lamp(lamp, optics))?;
        check_tilt("reference angle", optics, self.reference_angle)?;
        let is_fixed = self.encoding == Encoding::Burckhardt;
        require(!is_fixed || self.reference_angle == [0.0; 2], "reference angle", || {
            "Burckhardt's cells set their own, of a turn in three columns; leave this out".into()
        })?;
        let ranges = [
            ("anti alias", self.anti_alias, 0.0..=MAX_BLUR),
            ("threshold", self.threshold, -1.0..=1.0),
        ];
        let shares = self.zero_orders.iter().map(|&share| ("zero order", share, 0.0..=1.0));
        for (name, value, range) in ranges.into_iter().chain(shares) {
            require(range.contains(&value), name, || {
                format!("{value} is not between {} and {}", range.start(), range.end())
            })?;
        }
        check_count("zero order", self.zero_orders.len(), optics)?;
        require(self.encoding.is_phase() || self.panel.crosstalk.is_empty(), "crosstalk", || {
            "it blurs a phase, and this encoding is for an amplitude panel; leave it out".into()
        })?;
        self.panel.check(optics)
    }
}
