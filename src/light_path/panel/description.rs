//! A panel's response and corrections, as plain values.

use ndarray::Array2;

use super::{Crosstalk, Zernike};
use crate::values::require;
use crate::{Error, Optics, Result};

/// How a panel turns grey levels into light, and what is added to every hologram that it shows.
///
/// The phase φ of a pixel becomes a grey level in this order:
///
/// 1. The grating, the lens and the Zernike terms are added, and the wavefront is taken off.
/// 2. The picture is flipped, and φ is negated if the panel is inverted.
/// 3. The flatness map is added.
/// 4. The nearest level is taken, by the 2π level, the look-up table or the measured phases.
///
/// A list for each channel may also have one entry, which then serves all.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Panel {
    pub(crate) bits: u32,
    pub(crate) inverted: bool,
    pub(crate) two_pi_levels: Vec<u32>,
    pub(crate) luts: Vec<Vec<u16>>,
    pub(crate) level_count: Option<usize>,
    pub(crate) level_phases: Vec<Vec<f64>>,
    pub(crate) flatness: Vec<Array2<f32>>,
    pub(crate) wavefront: Vec<Array2<f32>>,
    pub(crate) crosstalk: Vec<Crosstalk>,
    pub(crate) zero_order_phase: Vec<Array2<f32>>,
    pub(crate) grating: [f64; 2],
    pub(crate) lens: Option<f64>,
    /// Each term with its coefficient, as radians plus metres of path.
    pub(crate) zernike: Vec<(Zernike, [f64; 2])>,
    pub(crate) zernike_radius: Option<f64>,
    pub(crate) flip: [bool; 2],
}

impl Default for Panel {
    fn default() -> Self {
        Self {
            bits: 8,
            inverted: false,
            two_pi_levels: Vec::new(),
            luts: Vec::new(),
            level_count: None,
            level_phases: Vec::new(),
            flatness: Vec::new(),
            wavefront: Vec::new(),
            crosstalk: Vec::new(),
            zero_order_phase: Vec::new(),
            grating: [0.0; 2],
            lens: None,
            zernike: Vec::new(),
            zernike_radius: None,
            flip: [false; 2],
        }
    }
}

impl Panel {
    /// An ideal panel of 8 bits, with nothing added.
    pub fn new() -> Self {
        Self::default()
    }

    /// The bits of a grey level, from 8 to 16.
    pub fn bits(self, bits: u32) -> Self {
        Self { bits, ..self }
    }

    /// Whether the phase falls as the grey level rises.
    pub fn inverted(self, inverted: bool) -> Self {
        Self { inverted, ..self }
    }

    /// For each channel, the grey level that is a whole turn from level 0, instead of 2^bits. It is
    /// larger than that on a panel that falls short of a turn.
    pub fn two_pi_levels(self, levels: &[u32]) -> Self {
        Self { two_pi_levels: levels.into(), ..self }
    }

    /// For each channel, a look-up table. Of n entries, entry i is the grey level that gives i/n of
    /// a turn or, on an amplitude panel, i/(n − 1) of the largest amplitude.
    ///
    /// One that is plainly for fewer [`bits`](Self::bits), by its levels and by its length, is
    /// refused for encoding.
    pub fn luts(self, luts: Vec<Vec<u16>>) -> Self {
        Self { luts, ..self }
    }

    /// Uses only this many phases, evenly spaced: 2 for a binary hologram.
    pub fn level_count(self, count: usize) -> Self {
        Self { level_count: Some(count), ..self }
    }

    /// The phases in radians of grey levels 0, 1, 2 and so on, for a panel that has no others. Where
    /// they pass a whole turn in fine steps, holograms keep to the first turn.
    pub fn level_phases(self, radians: &[f64]) -> Self {
        self.level_phases_by_channel(vec![radians.into()])
    }

    /// The same for each channel. Those of a piston mirror go as 1/λ.
    pub fn level_phases_by_channel(self, level_phases: Vec<Vec<f64>>) -> Self {
        Self { level_phases, ..self }
    }

    /// For each channel, the maker's flatness correction in radians, indexed `[row, col]` as the
    /// panel is addressed: it is neither flipped nor inverted.
    pub fn flatness(self, flatness: Vec<Array2<f32>>) -> Self {
        Self { flatness, ..self }
    }

    /// For each channel, the aberration in radians that the light has once the flatness map is
    /// applied, indexed `[row, col]` as the hologram is. It is taken off every hologram.
    pub fn wavefront(self, wavefront: Vec<Array2<f32>>) -> Self {
        Self { wavefront, ..self }
    }

    /// For each channel, how the pixels of a phase panel blur each other. It changes no grey level
    /// of a given field, but the optimisers allow for it, and a reconstruction shows it.
    pub fn crosstalk(self, crosstalk: &[Crosstalk]) -> Self {
        Self { crosstalk: crosstalk.into(), ..self }
    }

    /// For each channel, the radians by which the zero order's wavefront differs from the modulated
    /// light's, as a reflection from the cover glass does. They are indexed `[row, col]` as the hologram
    /// is. The panel must have a [`crosstalk`](Self::crosstalk).
    pub fn zero_order_phase(self, zero_order_phase: Vec<Array2<f32>>) -> Self {
        Self { zero_order_phase, ..self }
    }

    /// A blazed grating that turns every wavelength by `[θx, θy]` towards +x and +y, in radians.
    pub fn grating(self, grating: [f64; 2]) -> Self {
        Self { grating, ..self }
    }

    /// A thin lens, −π(x² + y²)/λf, which converges if its focal length is positive.
    pub fn lens(self, focal_length: f64) -> Self {
        Self { lens: Some(focal_length), ..self }
    }

    /// Adds a Zernike term of this many radians in every channel.
    pub fn zernike(mut self, term: Zernike, radians: f64) -> Self {
        self.zernike.push((term, [radians, 0.0]));
        self
    }

    /// Adds a Zernike term of this optical path in metres, whose phase depends on the wavelength.
    pub fn zernike_path(mut self, term: Zernike, metres: f64) -> Self {
        self.zernike.push((term, [0.0, metres]));
        self
    }

    /// The radius in metres of the Zernike terms' disc, instead of half the panel's shorter side.
    /// The polynomials go on beyond it.
    pub fn zernike_radius(self, radius: f64) -> Self {
        Self { zernike_radius: Some(radius), ..self }
    }

    /// Whether to reverse the columns, and whether the rows.
    pub fn flip(self, flip: [bool; 2]) -> Self {
        Self { flip, ..self }
    }

    /// The panel as one channel alone has it.
    #[cfg(feature = "files")]
    pub(crate) fn of_channel(&self, channel: usize) -> Self {
        fn own<T: Clone>(list: &[T], channel: usize) -> Vec<T> {
            Vec::from_iter(of_channel(list, channel).cloned())
        }
        Self {
            two_pi_levels: own(&self.two_pi_levels, channel),
            luts: own(&self.luts, channel),
            level_phases: own(&self.level_phases, channel),
            flatness: own(&self.flatness, channel),
            wavefront: own(&self.wavefront, channel),
            crosstalk: own(&self.crosstalk, channel),
            zero_order_phase: own(&self.zero_order_phase, channel),
            zernike: self.zernike.clone(),
            ..*self
        }
    }

    /// Refuses a look-up table that is for fewer bits. What has been made with one still decodes.
    pub(crate) fn check_for_encoding(&self) -> Result<()> {
        for lut in &self.luts {
            let Some(own) = fewer_bits(lut, self.bits).filter(|own| lut.len() <= 1 << own) else {
                continue;
            };
            let (bits, rows, high) = (self.bits, lut.len(), lut.iter().max().unwrap_or(&0));
            let (factor, grays) = (1 << (bits - own), 1 << bits);
            let reason = format!(
                "it is a table for {own} bits, with {rows} rows and levels up to {high}, and the \
                 panel has {bits}; multiply its levels by {factor} or, if they are this panel's, \
                 repeat its rows to make {grays}"
            );
            return Err(Error::invalid("lut", reason));
        }
        Ok(())
    }

    /// Fails unless the description is sound, and fits these optics.
    pub(crate) fn check(&self, optics: &Optics) -> Result<()> {
        require((8..=16).contains(&self.bits), "bits", || {
            format!("{} is not between 8 and 16; for fewer phases, set the levels", self.bits)
        })?;
        let lists = [
            ("two pi level", self.two_pi_levels.len()),
            ("lut", self.luts.len()),
            ("levels", self.level_phases.len()),
            ("flatness", self.flatness.len()),
            ("wavefront", self.wavefront.len()),
            ("crosstalk", self.crosstalk.len()),
            ("zero order phase", self.zero_order_phase.len()),
        ];
        lists.into_iter().try_for_each(|(name, given)| check_count(name, given, optics))?;
        self.check_response()?;
        self.check_corrections(optics)
    }

    fn check_response(&self) -> Result<()> {
        let (bits, grays) = (self.bits, 1usize << self.bits);
        let (is_scaled, has_lut) = (!self.two_pi_levels.is_empty(), !self.luts.is_empty());
        require(!(is_scaled && has_lut), "two pi level", || {
            "the look-up table sets it already, and both would correct twice; give one".into()
        })?;
        for &level in &self.two_pi_levels {
            require((2..=2 * grays).contains(&(level as usize)), "two pi level", || {
                format!("{level} is not between 2 and {}, for {bits} bits", 2 * grays)
            })?;
        }
        for lut in &self.luts {
            let (low, high) = (lut.iter().min(), lut.iter().max());
            require(low != high && lut.len() <= 1 << 16, "lut", || {
                "it needs two different grey levels, and at most 65536 entries".into()
            })?;
            let high = high.map_or(0, |&level| usize::from(level));
            require(high < grays, "lut", || {
                format!(
                    "it has level {high}, beyond {bits} bits; raise the bits or, if the table is \
                     for the panel's own driver, load it there and leave it out here"
                )
            })?;
        }
        for phases in &self.level_phases {
            require(!is_scaled && !has_lut && self.level_count.is_none(), "levels", || {
                "their phases say all that a 2π level or a look-up table would; give one".into()
            })?;
            require(phases.len() == self.level_phases[0].len(), "levels", || {
                "every wavelength must have as many".into()
            })?;
            super::Levels::uneven(phases)?;
        }
        let count = self.level_phases.first().map(Vec::len).or(self.level_count).unwrap_or(2);
        require((2..=grays).contains(&count), "levels", || {
            format!("{bits} bits hold from 2 to {grays} levels, not {count}")
        })
    }

    fn check_corrections(&self, optics: &Optics) -> Result<()> {
        let [width, height] = optics.grid().size();
        let maps = [
            ("flatness", &self.flatness),
            ("wavefront", &self.wavefront),
            ("zero order phase", &self.zero_order_phase),
        ];
        for (name, map) in
            maps.iter().flat_map(|(name, maps)| maps.iter().map(move |it| (*name, it)))
        {
            require(map.dim() == (height, width), name, || {
                let (rows, cols) = map.dim();
                format!("it is {cols}x{rows}, and the hologram {width}x{height}; they must match")
            })?;
            require(map.iter().all(|phase| phase.is_finite()), name, not_finite)?;
        }
        require(
            self.zero_order_phase.is_empty() || !self.crosstalk.is_empty(),
            "zero order phase",
            || "it needs a crosstalk, which may be 0".into(),
        )?;
        check_tilt("grating", optics, self.grating)?;
        require(self.lens.is_none_or(|length| length.abs() >= 1e-6), "lens", || {
            "a focal length is at least 1 µm, of either sign".into()
        })?;
        let mut coefficients = self.zernike.iter().flat_map(|(_, coefficient)| coefficient);
        require(coefficients.all(|value| value.is_finite()), "zernike", not_finite)?;
        let pitch = optics.grid().pitch()[0];
        require(self.zernike_radius.is_none_or(|radius| radius >= pitch), "zernike radius", || {
            "it is less than a pixel".into()
        })
    }
}

/// The bits that a look-up table's levels need, if it seems to be for a panel of fewer than `bits`.
/// A panel's own table may well stay within the lower half of its levels.
pub(crate) fn fewer_bits(lut: &[u16], bits: u32) -> Option<u32> {
    let needed = (u16::BITS - lut.iter().max()?.leading_zeros()).max(8).next_multiple_of(2);
    (needed < bits).then_some(needed)
}

/// Refuses a plane wave whose fringes are finer than two pixels.
pub(crate) fn check_tilt(name: &str, optics: &Optics, angles: [f64; 2]) -> Result<()> {
    angles.into_iter().zip(optics.grid().pitch()).try_for_each(|(angle, pitch)| {
        let limit = (optics.shortest_wavelength() / (2.0 * pitch)).min(1.0).asin();
        require((-limit..=limit).contains(&angle), name, || {
            let (angle, limit) = (angle.to_degrees(), limit.to_degrees());
            format!("{angle:.3}° is past ±{limit:.3}°, where the fringes would alias")
        })
    })
}

fn not_finite() -> String {
    "it has a value that is NaN or infinite".into()
}

/// Refuses a list that has neither one entry for each channel, nor one for all, nor none.
pub(crate) fn check_count(name: &str, given: usize, optics: &Optics) -> Result<()> {
    let channels = optics.channels();
    require(given <= 1 || given == channels, name, || {
        format!("give one, or one for each wavelength: {channels}, not {given}")
    })
}

/// A channel's entry in a list that has none, one for all, or one for each.
pub(crate) fn of_channel<T>(list: &[T], channel: usize) -> Option<&T> {
    list.get(channel).or(list.first())
}
