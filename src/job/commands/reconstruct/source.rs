//! From a hologram's file to the light that leaves the panel.

use std::path::{Path, PathBuf};

use ndarray::{Array3, ArrayView3, Zip};
use serde_json::Value as Json;

use super::decoding::Light;
use crate::backend::Backend;
use crate::encode::{self, Encoding, Filter, demodulate};
use crate::io::{self, FieldFormat, Record, StoredField, StoredPlate};
use crate::job::bench::{Encoder, needs_encoder, unpack};
use crate::job::journal::Journal;
use crate::job::resolve::{Domain, Merged, read_field};
use crate::job::settings::{
    FieldGain, File, Layers, Pitch, Powers, Sides, Value, Wavelengths, settings,
};
use crate::values::require;
use crate::{Error, Field, Grid, Optics, Result};

settings! {
    /// What the file itself decides, so that one set of flags serves a generator and this command.
    pub(super) struct Expected under "Panel" {
        /// Width and height in pixels, which the hologram must have
        size: Option<Sides>,
    }
}

settings! {
    /// The hologram's second file.
    pub(super) struct Pair under "Input" {
        /// The field's other half: the `amplitude` image of a `phase` one, or the `imaginary` image
        /// of a `real` one
        pair: Option<File>,
    }
}

pub(super) enum Content {
    Field(StoredField),
    /// Levels, and their bit depth.
    Fringes(Array3<u16>, u32),
    /// Too large to read whole.
    Plate(StoredPlate),
}

/// What one file holds.
pub(super) struct Source {
    pub(super) content: Content,
    pub(super) record: Record,
    /// The subframes that the file holds, of which this is one.
    pub(super) holds: usize,
}

impl Source {
    /// The channels, and the `[width, height]`.
    pub(super) fn shape(&self) -> (usize, [usize; 2]) {
        let (channels, height, width) = match &self.content {
            Content::Field(stored) => stored.view().dim(),
            Content::Fringes(levels, _) => levels.dim(),
            Content::Plate(plate) => (plate.channels, plate.size[1], plate.size[0]),
        };
        (channels, [width, height])
    }

    /// Those of a level, unless it is a field.
    pub(super) fn bits(&self) -> Option<u32> {
        match &self.content {
            Content::Field(_) => None,
            Content::Fringes(_, bits) => Some(*bits),
            Content::Plate(plate) => plate.bits.map(|bits| bits.max(8)),
        }
    }
}

/// What the user says of the files, which holds for every subframe.
pub(super) struct Reader {
    is_spectrum: bool,
    is_packed: bool,
    pair: Option<PathBuf>,
    light: Light,
    layers: Layers,
}

impl Reader {
    pub(super) fn resolve(merged: &Merged) -> Result<Self> {
        Ok(Self {
            is_spectrum: merged.read::<Domain>()?.spectrum,
            is_packed: merged.read::<Encoder>()?.is_packed(),
            pair: merged.read::<Pair>()?.pair.map(|File(path)| path),
            light: merged.read()?,
            layers: merged.layers.clone(),
        })
    }

    pub(super) fn read(&self, path: &Path, subframe: usize) -> Result<Source> {
        if let Some(plate) = StoredPlate::open(path)? {
            require(self.pair.is_none(), "pair", || "a plate is read alone".into())?;
            require(!self.is_spectrum, "spectrum", || "a plate is read as the field".into())?;
            return Ok(Source {
                record: plate.record.clone(),
                content: Content::Plate(plate),
                holds: 1,
            });
        }
        if FieldFormat::of(path).is_some() {
            if self.pair.is_some() {
                return Err(no_pair());
            }
            let stored = read_field(path, self.is_spectrum)?;
            return Ok(Source {
                record: stored.record().clone(),
                content: Content::Field(stored),
                holds: 1,
            });
        }
        if !io::is_image(path) && io::ImageFormat::of(path).is_none() {
            std::fs::metadata(path).map_err(|cause| Error::io(path, cause))?;
            let (images, fields) = (io::PictureFormat::EXTENSIONS, FieldFormat::EXTENSIONS);
            let reason =
                format!("a hologram's name ends in {images} for fringes, or {fields} for a field");
            return Err(Error::format(path, None, reason));
        }
        if self.is_spectrum {
            return Err(Error::invalid(
                "spectrum",
                "only a field's file can hold one, and no image",
            ));
        }
        let mut stored = io::read_levels(path, self.is_packed)?;
        let channels = self.light.wavelength.as_ref().map_or(1, |it| it.0.len());
        let holds = unpack(&mut stored, path, (&self.layers, channels), subframe)?;
        Ok(Source {
            content: Content::Fringes(stored.levels, stored.bits),
            record: stored.record,
            holds,
        })
    }

    /// Reads a further subframe, which must have the optics of the `first`.
    pub(super) fn read_like(&self, path: &Path, subframe: usize, first: &Optics) -> Result<Source> {
        let source = self.read(path, subframe)?;
        let pitch = self.light.pitch.map(|Pitch(pitch)| pitch).or(source.record.pitch);
        let given = self.light.wavelength.as_ref().map(|Wavelengths(list)| list);
        let wavelengths = given.or(source.record.wavelengths.as_ref());
        let grid = Grid::of_plate(source.shape().1, pitch.unwrap_or(first.grid().pitch()))?;
        let optics = Optics::new(grid, wavelengths.map_or(first.wavelengths(), |it| it))?;
        if optics != *first {
            let reason = format!("it has {optics}, and the first subframe {first}");
            return Err(Error::format(path, None, reason));
        }
        Ok(source)
    }

    /// The field that leaves an evenly lit panel, and the light that was supplied to make it.
    /// Without an `encoder`, a field is taken as it is.
    pub(super) fn light(
        &self,
        source: Source,
        optics: &Optics,
        encoder: Option<&encode::Options>,
        backend: &Backend,
        journal: &mut Journal,
    ) -> Result<(Field, f64)> {
        journal.fact("encoding", encoder.map(|it| it.encoding.record()));
        let (levels, natural, encoder) = match (source.content, encoder) {
            (Content::Field(stored), None) => {
                let field = stored.into_field(optics)?.balanced();
                let power = field.power();
                return Ok((field, power));
            }
            (Content::Field(stored), Some(encoder)) => {
                // Against the zero order, the sign of the stored field's gain would count.
                let job = &source.record.job;
                let gain = job.get("field-gain").and_then(Json::as_f64);
                let sign = gain.filter(|_| needs_encoder(job)).map(|it| FieldGain(it.signum()));
                let field = FieldGain::applied(sign, stored.into_field(optics)?);
                let fringes = encode::once::<u16>(backend, &field, encoder)?;
                if fringes.is_blank() {
                    journal.warn(encode::BLANK);
                }
                (fringes.levels().to_owned(), fringes.powers().to_vec(), encoder)
            }
            (Content::Fringes(levels, _), encoder) => {
                (levels, vec![1.0; optics.channels()], encoder.expect("an image has one"))
            }
            (Content::Plate(_), _) => unreachable!("a window of it is read first"),
        };
        let powers = self.powers().cloned().or(source.record.powers).unwrap_or(natural);
        let light = match &self.pair {
            Some(path) => self.join(levels.view(), &powers, path, optics, encoder)?,
            None => demodulate(levels.view(), optics, &powers, encoder)?,
        };
        tell_of_filter(Filter::of(encoder), journal);
        Ok((light, powers.iter().sum::<f64>() * optics.grid().pixels() as f64))
    }

    fn powers(&self) -> Option<&Vec<f64>> {
        self.light.powers.as_ref().map(|Powers(powers)| powers)
    }

    /// The field that these levels and those in the file `path` hold between them.
    fn join(
        &self,
        levels: ArrayView3<u16>,
        powers: &[f64],
        path: &Path,
        optics: &Optics,
        encoder: &encode::Options,
    ) -> Result<Field> {
        let other = io::read_fringes(path)?;
        if other.levels.dim() != levels.dim() {
            let [has, needs] =
                [other.levels.dim(), levels.dim()].map(|(c, h, w)| format!("{w}x{h}x{c}"));
            return Err(Error::format(path, None, format!("it is {has}, and its pair {needs}")));
        }
        let second = |encoding, powers: &[f64]| {
            demodulate(other.levels.view(), optics, powers, &encoder.clone().encoding(encoding))
        };
        match encoder.encoding {
            Encoding::Phase => {
                // The powers that suit the phase alone do not suit it with its amplitude.
                let equal = vec![1.0; optics.channels()];
                let powers = self.powers().or(other.record.powers.as_ref()).unwrap_or(&equal);
                let amplitude = second(Encoding::Amplitude, powers)?;
                let mut light = demodulate(levels, optics, &equal, encoder)?;
                Zip::from(light.view_mut()).and(amplitude.view()).for_each(|u, a| *u *= a.norm());
                Ok(light)
            }
            Encoding::Real => {
                let imaginary = second(Encoding::Imaginary, powers)?;
                let mut light = demodulate(levels, optics, powers, encoder)?;
                Zip::from(light.view_mut()).and(imaginary.view()).for_each(|u, v| *u += v);
                Ok(light)
            }
            _ => Err(no_pair()),
        }
    }
}

fn no_pair() -> Error {
    Error::invalid("pair", "only a `phase` image or a `real` one has another half; give that first")
}

fn tell_of_filter(filter: Filter, journal: &mut Journal) {
    journal.note(match filter {
        Filter::None => return,
        Filter::Iris => "an iris blocks the chequerboard's orders",
        Filter::Stop => {
            "a stop blocks the undiffracted beam; the twin image, focused on -z, stays, since only \
             a --reference-angle can part it from the scene"
        }
        Filter::Edge(_) | Filter::Side(_) => {
            "a stop blocks the undiffracted beam, and a knife edge the twin image"
        }
        Filter::Slit => "a slit passes the first order alone",
        Filter::Order => "an iris passes the first order alone",
    });
}
