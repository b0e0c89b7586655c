//! Grey levels that an application holds: how they become light, and a file with a record.

use std::path::{Path, PathBuf};

use ndarray::ArrayView3;

use crate::io::{Batch, Claims, ImageFormat, Record, pack_planes, santec, trail};
use crate::job::bench::{Encoder, Uses};
use crate::job::journal::Journal;
use crate::job::resolve::{Focus, Merged, Showing, View};
use crate::job::settings::{Pitch, Powers, Value, Wavelengths, settings};
use crate::panel::BitPlanes;
use crate::{Error, Optics, Result, encode};

settings! {
    /// The optics, where the file has none or they are to differ.
    pub(super) struct Light under "Panel" {
        /// Distance between pixels, or one for x and one for y. The recorded one if not given
        pitch: Option<Pitch>,
        /// One for each channel. The recorded ones if not given
        wavelength: Option<Wavelengths>,
        /// The lasers' relative powers on a fringe image, as in 1,0.4,0.2. The recorded ones, or
        /// equal ones, if not given
        powers: Option<Powers>,
    }
}

/// The settings of `reconstruct` that say what grey levels stand for.
#[derive(Debug, Clone)]
pub struct Decoding {
    optics: Optics,
    options: encode::Options,
    powers: Option<Vec<f64>>,
    is_packed: bool,
    bit_planes: Option<BitPlanes>,
    inputs: Vec<PathBuf>,
}

impl Decoding {
    /// Takes them from a job of `reconstruct`.
    pub fn resolve(merged: &Merged, optics: &Optics, journal: &mut Journal) -> Result<Self> {
        let powers = merged.take::<Light>(journal)?.powers.map(|Powers(powers)| powers);
        merged.take::<Focus>(journal)?;
        let lens = View::of(&merged.layers)?.lens.is_some();
        let uses = Uses { iris: true, lens, ..Uses::default() };
        let options = merged.bench_for(optics, Showing::LEVELS, uses, journal)?.encoding();
        let encoder: Encoder = merged.read()?;
        let (is_packed, bit_planes) = (encoder.is_packed(), encoder.bit_planes()?);
        Ok(Self {
            optics: optics.clone(),
            options,
            powers,
            is_packed,
            bit_planes,
            inputs: merged.inputs(),
        })
    }

    /// What [`encode::decode`] takes, but for its device.
    pub fn options(&self) -> encode::Options {
        self.options.clone()
    }

    /// The lasers' relative powers, if they are given.
    pub fn powers(&self) -> Option<&[f64]> {
        self.powers.as_deref()
    }

    /// How the panel's controller takes subframes, if it takes them as bit planes.
    pub fn bit_planes(&self) -> Option<&BitPlanes> {
        self.bit_planes.as_ref()
    }

    /// Writes levels as a PNG, BMP, TIFF or CSV file. It records the settings in the `journal` that
    /// resolved this, so that `reconstruct` needs none of its own.
    pub fn write(
        &self,
        path: &Path,
        levels: ArrayView3<u16>,
        gain: Option<f64>,
        journal: &mut Journal,
    ) -> Result<()> {
        let (optics, bits, channels) = (&self.optics, self.options.bits(), self.optics.channels());
        let powers = self.powers.clone().unwrap_or_else(|| vec![1.0; channels]);
        let refuse = |why: String| Error::invalid("path", format!("`{}` {why}", path.display()));
        let format = ImageFormat::of(path)
            .ok_or_else(|| refuse(format!("must end in {}", ImageFormat::EXTENSIONS)))?;
        let is_fit = match format {
            ImageFormat::Csv => channels == 1 && bits <= santec::BITS && self.bit_planes.is_none(),
            ImageFormat::Gds => channels == 1 && levels.iter().all(|&it| it == 0 || it == 255),
            _ if self.is_packed => channels == 1,
            _ => [1, 3].contains(&channels) && (bits == 8 || format != ImageFormat::Bmp),
        };
        if !is_fit {
            return Err(refuse(format!("cannot hold {channels} × {bits} bits a pixel")));
        }
        encode::check_levels(levels, optics, bits)?;
        encode::check_powers(optics, &powers)?;
        // Without it, a CSV file is taken to have Santec's.
        if !self.is_packed && !journal.recorded().contains_key("bits") {
            journal.record("bits", bits);
        }
        let record = Record {
            encoding: self.options.encoding.record().as_str().map(Into::into),
            powers: Some(powers),
            gain,
            ..Record::new(optics, journal.recorded())
        };
        let outputs = Vec::from_iter([path.into()].into_iter().chain(format.record_path(path)));
        Claims::new(&outputs, &self.inputs)?;
        let mut batch = Batch::default();
        let packed = self.bit_planes().map(|planes| pack_planes(planes, &[levels])).transpose()?;
        let levels = packed.as_ref().map_or(levels.reborrow(), |packed| packed.view());
        format.write(&mut batch, path, levels, bits, &trail::stored(&record, path))?;
        batch.commit()
    }
}
