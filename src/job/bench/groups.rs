//! The settings that describe a bench.

use ndarray::{Ix2, Ix3};

use super::presets::Slm;
use crate::encode::{self, Encoding, Sideband};
use crate::job::settings::{
    Aberration, BeamSource, Bits, Blurs, Cell, Center, Codes, Cone, Depths, Distance, Flip, Grays,
    Group, Layers, Number, Ocular, Offset, OrNone, Origin, Pitch, Placements, PlaneOrder, Range,
    Scales, Setting, Share, Shares, Sides, Sign, Size, Steps, Tables, Tilt, Wavelengths, choices,
    settings,
};
use crate::{Bench, Camera, Error, Grid, Optics, Result, io, panel};

settings! {
    /// The modulator and its light.
    pub(in crate::job) struct Panel under "Panel" {
        /// Width and height in pixels, up to 16384 each, or 262144 for `points` and `mesh`
        size: Sides = "1920x1080",
        /// Distance between pixels, or one for x and one for y, as in 8um,6um
        pitch: Pitch = "8um",
        /// One for each channel; three take red, green and blue, as in 638nm,520nm,450nm
        wavelength: Wavelengths = "520nm",
    }
}

impl Panel {
    pub(in crate::job) fn optics(&self) -> Result<Optics> {
        Grid::check_size(self.size.0).map_err(|why| {
            Error::invalid(
                "size",
                format!("{why}; only the commands `points` and `mesh` make larger plates"),
            )
        })?;
        self.plate()
    }

    /// The same, for a job that can be made in tiles.
    pub(in crate::job) fn plate(&self) -> Result<Optics> {
        Optics::new(Grid::of_plate(self.size.0, self.pitch.0)?, &self.wavelength.0)
    }
}

settings! {
    /// The light on the panel, and what its pixels do to it.
    pub(in crate::job) struct Parts under "Bench" {
        /// The light on the panel: `flat`, a Gaussian's 1/e^2 radius (or one for x and one for y, and
        /// then perhaps its middle's x and y), or a camera's picture of it, cropped to the panel. A panel file may list a picture for
        /// each wavelength. Flat if neither given nor recorded
        beam: Option<BeamSource>,
        /// The share of the panel that its pixels fill, as in 93% or 0.93. Their sinc envelope dims
        /// steep light, which spots and optimised holograms make up for. Pixels are points if it is
        /// neither given nor recorded
        fill_factor: Option<Share>,
        /// The share of the light that the panel leaves unmodulated, as in 5% or 0.05, or one for each
        /// wavelength; 0 if neither given nor recorded
        zero_order: Option<Shares>,
    }
}

settings! {
    /// For the commands whose light can pass an iris.
    pub(in crate::job) struct Aperture under "Bench" {
        /// An iris in a Fourier plane, which keeps the zero order out of an optimised picture: `auto`
        /// for the widest, its full angle, or that and its tilt in x and y. If neither given
        /// nor recorded, none; or `auto` for the encoding `binary-amplitude`
        iris: Option<Cone>,
        /// For optics that focus each colour elsewhere: how much further along z each wavelength's
        /// optimised scene is put, as in -0.2mm,0,0.5mm, or in dioptres. None if neither given nor
        /// recorded
        focus_offset: OrNone<Depths>,
    }
}

settings! {
    /// For the commands whose scene an eye can look at.
    pub(in crate::job) struct Eyepiece under "Bench" {
        /// The focal length of an eyepiece, and the z of its focal plane, which is seen at infinity and
        /// is 0 if left out. Depths can then be dioptres, as in 2D, and pupils and eyeboxes lengths.
        /// None if neither given nor recorded
        eyepiece: OrNone<Ocular>,
    }
}

impl Eyepiece {
    pub(in crate::job) fn scales(self) -> Scales {
        Scales(self.eyepiece.0)
    }
}

settings! {
    /// For the commands whose scene can lie behind the lens.
    pub(in crate::job) struct Objective under "Bench" {
        /// The focal length of the lens that forms spots and the far field. It sets a picture's
        /// size, and not its hologram
        focal_length: Distance = "200mm",
        /// How many times a relay magnifies the panel onto that lens; 1 if neither given nor recorded
        magnification: Option<Number>,
        /// An objective's, which gives it a round pupil and the exact defocus. The lens is paraxial and
        /// stops nothing if it is neither given nor recorded
        numerical_aperture: Option<Number>,
        /// The refractive index of the medium that it focuses into, as in 1.33; 1 if neither given nor
        /// recorded
        index: Option<Number>,
        /// Where its axis meets the panel; the middle if neither given nor recorded
        pupil_center: Option<Center>,
    }
}

impl Objective {
    pub(super) fn of(bench: &Bench) -> Self {
        let lens = bench.objective;
        Self {
            focal_length: Distance(bench.own_focal_length()),
            magnification: lens.magnification.map(Number),
            numerical_aperture: lens.numerical_aperture.map(Number),
            index: lens.index.map(Number),
            pupil_center: (lens.center != [0.0; 2]).then_some(Center(lens.center)),
        }
    }

    /// A bench with this lens.
    pub(super) fn fit(&self, mut bench: Bench) -> Bench {
        let (lens, number) = (&mut bench.objective, |it: Option<Number>| it.map(|Number(it)| it));
        (lens.numerical_aperture, lens.index) =
            (number(self.numerical_aperture), number(self.index));
        lens.magnification = number(self.magnification);
        lens.center = self.pupil_center.map_or([0.0; 2], |Center(center)| center);
        bench.focal_length(self.focal_length.0)
    }

    /// The focal length that the panel sees through the relay.
    pub(in crate::job) fn seen(layers: &Layers) -> Result<f64> {
        let bench = Self::read(layers)?.fit(Bench::new());
        bench.objective.check_relay().map(|()| bench.focal_length)
    }
}

settings! {
    /// Where a calibration found the camera. Only a panel file has these.
    pub(in crate::job) struct Sensor under "Bench" {
        /// The camera's width and height in pixels
        camera_size: Option<Size>,
        /// Its column is Ax + By + C and its row Dx + Ey + F, for a place in metres, with a / before each
        /// further wavelength's
        camera_place: Option<Placements>,
        /// Its counts with no light, and where it saturates
        camera_levels: Option<Range>,
    }
}

impl Sensor {
    pub(in crate::job) fn camera(self) -> Result<Option<Camera>> {
        let camera = match (self.camera_size, self.camera_place) {
            (Some(Size(size)), Some(Placements(places))) => Camera::new(size, &places)?,
            (None, None) if self.camera_levels.is_none() => return Ok(None),
            _ => {
                return Err(Error::invalid(
                    "camera-place",
                    "a camera needs both this and camera-size",
                ));
            }
        };
        match self.camera_levels {
            Some(Range([black, saturation])) => camera.levels(black, saturation).map(Some),
            None => Ok(Some(camera)),
        }
    }
}

/// All that a bench has besides its encoder and its camera.
pub(super) const PARTS: [&[Setting]; 4] =
    [Parts::SETTINGS, Aperture::SETTINGS, Objective::SETTINGS, Eyepiece::SETTINGS];

settings! {
    /// How the panel takes colour.
    pub(in crate::job) struct Channels under "Output" {
        /// Write an image for each wavelength, as a_638nm.png for a.png, instead of one in RGB
        split_channels: bool,
    }
}

settings! {
    /// How a field becomes a fringe image. They are one group because a field has none of them.
    pub(in crate::job) struct Encoder under "Encoding and calibration" {
        /// A preset, or a panel.toml with the size, the pitch and any flag of the bench, the
        /// encoding or the calibration
        slm: Option<Slm>,
        /// What an image holds: `phase` and `double-phase` are for phase panels, `lee`, `threshold`,
        /// `error-diffusion` and `binary-amplitude` for binary ones, and the others for amplitude panels
        encoding: Encoding = "phase",
        /// Tilt of the reference wave towards +x, or towards +x and +y, as in 1deg,0.5deg. The
        /// limit is asin(wavelength / pitch / 2)
        reference_angle: Tilt = "0deg",
        /// In place of a plane wave, the spherical one of a lamp at this place, as in 0,50mm,-400mm. With a
        /// negative z it is behind the panel
        reference_point: OrNone<Offset>,
        /// For `ssb` and `off-axis-ssb`, the side that the light leaves on; top if not given
        sideband: Option<Sideband>,
        /// For `double-phase`, blur the field first by a Gaussian whose σ is this many pixels, up
        /// to 16, as in 0.7; 0 if not given
        anti_alias: Option<Number>,
        /// For `threshold`, the share of the peak above which a pixel is on, from -1 to 1; 0 if not
        /// given
        threshold: Option<Number>,
        /// Bits of a grey level: 1, or from 8 to 16. If not given 8; or 10 with a .csv output, and 1 with a
        /// .gds or for a binary plate. 3,3,4 packs 10 into red, green and blue, for a Santec that is driven as a monitor
        bits: Option<Bits>,
        /// Use only N evenly spaced phases; or the phases of grey levels 0, 1, 2 and so on, with a /
        /// before those of each further wavelength. All if not given
        levels: OrNone<Steps>,
        /// The wavelength that those phases are for, or one for each channel; others get them as a piston
        /// gives them, by 1/wavelength. If not given the longest, or each list's own
        levels_wavelength: Option<Wavelengths>,
        /// Whether the phase rises with the grey level, or falls; positive if not given
        phase_sign: Option<Sign>,
        /// The grey level that is 2π, or one for each wavelength, from the panel's test sheet;
        /// 2^bits if not given
        two_pi_level: OrNone<Grays>,
        /// Look-up table from phase to grey level; give it once, or once for each wavelength
        lut: Tables<Ix2>,
        /// The maker's flatness correction, an image or a .csv, or radians in a .npy; give it once,
        /// or once for each wavelength
        flatness: Tables<Ix3>,
        /// The grey level that is 2π in that image; if not given, where it is seen to wrap
        flatness_level: Option<Grays>,
        /// The aberration that is left after that, in radians in a .npy, which is taken off; give it
        /// once, or once for each wavelength
        wavefront: Tables<Ix3>,
        /// How the zero order's wavefront differs from that, as a calibration finds it: radians in a .npy,
        /// once or once for each wavelength
        zero_order_phase: Tables<Ix3>,
        /// How far a phase panel's pixels blur each other: a Gaussian's σ in pixels, as in 0.4, one for x
        /// and one for y, or a calibration's eight shares, with a / before each further wavelength's.
        /// None if not given
        crosstalk: OrNone<Blurs>,
        /// Add a grating that turns the light towards +x, or +x and +y, away from the zero order
        grating: Option<Tilt>,
        /// Add a lens of this focal length
        lens: OrNone<Distance>,
        /// Add Zernike terms, numbered by noll, ansi or fringe, as in noll:4=0.5rad,7=-30nm
        zernike: OrNone<Aberration>,
        /// The radius of their disc; half the panel's shorter side if not given
        zernike_radius: Option<Distance>,
        /// Reverse the columns (x), the rows (y) or both; none if not given
        flip: Option<Flip>,
        /// For a DMD or a PLM, pack the subframes into the 24 bit planes of an RGB image, which are shown
        /// in this order: of the bytes, each from its lowest bit, as in grb, or of all, as in g0,g1,...
        bit_planes: OrNone<PlaneOrder>,
        /// In those planes, the bit of a mirror's code that each of its pixels holds, as in 1,3/0,2 for
        /// two rows. A mirror is one pixel, on or off, if not given
        electrodes: OrNone<Cell>,
        /// The codes of grey levels 0, 1, 2 and so on; their own numbers if not given
        electrode_codes: Option<Codes>,
        /// Reverse the columns, the rows or both of the packed image; none if not given
        electrode_flip: Option<Flip>,
    }
}

choices!(Encoding {
    "phase" => Encoding::Phase,
    "double-phase" => Encoding::DoublePhase,
    "amplitude" => Encoding::Amplitude,
    "real" => Encoding::Real,
    "imaginary" => Encoding::Imaginary,
    "bipolar" => Encoding::Bipolar,
    "intensity" => Encoding::Intensity,
    "burckhardt" => Encoding::Burckhardt,
    "ssb" => Encoding::SingleSideband,
    "off-axis-ssb" => Encoding::OffAxisSideband,
    "lee" => Encoding::Lee,
    "threshold" => Encoding::Threshold,
    "error-diffusion" => Encoding::ErrorDiffusion,
    "binary-amplitude" => Encoding::BinaryAmplitude,
});
choices!(Sideband {
    "top" => Sideband::Top,
    "bottom" => Sideband::Bottom,
    "left" => Sideband::Left,
    "right" => Sideband::Right,
});

/// What a job uses of its bench.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Uses {
    /// The depth of a grey level unless `bits` is set, or `None` if nothing is encoded.
    pub(in crate::job) bits: Option<u32>,
    /// Whether the light that the bench makes is modelled, as by a search or a reconstruction.
    pub(in crate::job) light: bool,
    pub(in crate::job) iris: bool,
    /// Whether the scene is behind the lens.
    pub(in crate::job) lens: bool,
}

/// Whether the job or its input's record names a lens. A panel file only tells which lens the bench
/// has, and so puts no scene behind it.
pub(in crate::job) fn asks_for_lens(layers: &Layers) -> bool {
    let mut origins = Objective::SETTINGS.iter().flat_map(|setting| layers.origins(setting));
    origins.any(|origin| !matches!(origin, Origin::Panel { .. }))
}

impl Encoder {
    /// Those settings that the user has given for this job, and not for the panel, as called.
    pub(in crate::job) fn asked_for(layers: &Layers) -> Vec<String> {
        let own = Self::SETTINGS.iter().filter(|setting| setting.field != "slm");
        own.filter(|it| layers.is_of_job(it)).map(|it| layers.label(it)).collect()
    }

    /// The bit depth, which is `default` unless it is set. A single bit stands for the levels 0 and 255 of eight.
    pub(in crate::job) fn bits_or(&self, default: u32) -> u32 {
        match self.bits {
            _ if self.is_bilevel(default) => 8,
            Some(Bits::Plain(bits)) => bits,
            Some(Bits::Packed) => io::santec::BITS,
            None => default,
        }
    }

    /// Whether an image has one bit a pixel.
    pub(in crate::job) fn is_bilevel(&self, default: u32) -> bool {
        self.bits.unwrap_or(Bits::Plain(default)) == Bits::Plain(1)
    }

    /// Whether an image holds each level in its red, green and blue.
    pub(in crate::job) fn is_packed(&self) -> bool {
        self.bits == Some(Bits::Packed)
    }

    /// The options, but for the calibration's tables, so that no file is read.
    pub(in crate::job) fn options(&self, bits: u32) -> encode::Options {
        let number = |setting: Option<Number>| setting.map_or(0.0, |Number(number)| number);
        let plane = encode::Options::new().reference_angle(self.reference_angle.0);
        let lamp = self.reference_point.0.map(|Offset(place)| place);
        lamp.into_iter()
            .fold(plane, encode::Options::reference_point)
            .encoding(self.encoding)
            .sideband(self.sideband.unwrap_or_default())
            .anti_alias(number(self.anti_alias))
            .threshold(number(self.threshold))
            .panel(self.panel(bits))
    }

    fn panel(&self, bits: u32) -> panel::Panel {
        let mut panel = panel::Panel::new()
            .bits(bits)
            .inverted(self.phase_sign == Some(Sign::Negative))
            .two_pi_levels(self.two_pi_level.0.as_ref().map_or(&[], |Grays(levels)| levels))
            .grating(self.grating.map_or([0.0; 2], |Tilt(angles)| angles))
            .crosstalk(self.crosstalk.0.as_ref().map_or(&[], |Blurs(each)| each))
            .flip(self.flip.unwrap_or(Flip::None).axes());
        panel = match self.levels.0.as_ref() {
            Some(&Steps::Even(count)) => panel.level_count(count),
            Some(Steps::Measured(rows)) => panel.level_phases_by_channel(rows.clone()),
            None => panel,
        };
        if let Some(Distance(focal_length)) = self.lens.0 {
            panel = panel.lens(focal_length);
        }
        if let Some(Distance(radius)) = self.zernike_radius {
            panel = panel.zernike_radius(radius);
        }
        match self.zernike.0.as_ref() {
            Some(terms) => terms.add_to(panel),
            None => panel,
        }
    }
}
