//! Holograms that are too large to read whole: their records, and their windows.

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use ndarray::Array3;

use super::field::{FieldFormat, StoredField};
use super::fringes::{ImageFormat, png_record};
use super::record::Record;
use super::side_car::SideCar;
use super::text::open;
use super::tiff::Tiff;
use super::{bmp, gds, npy, npz};
use crate::values::Window;
use crate::{Error, Grid, Result};

/// A file with more pixels than a panel has, or the record of such a plate's BMP tiles.
#[derive(Debug, Clone)]
pub(crate) struct StoredPlate {
    path: PathBuf,
    pub format: &'static str,
    pub size: [usize; 2],
    pub channels: usize,
    /// Those of a level in the file, unless it holds a field.
    pub bits: Option<u32>,
    pub record: Record,
}

/// The record of an output of any size, if it is there and has one.
pub(crate) fn read_record(path: &Path) -> Result<Option<Record>> {
    let read = match (ImageFormat::of(path), FieldFormat::of(path)) {
        (Some(ImageFormat::Png), _) => png_record(open(path)?.0)
            .map_err(|it| it.to_string())
            .and_then(|json| json.map(|json| Record::from_json(json.as_bytes())).transpose()),
        (Some(_), _) => return Ok(SideCar::read(path)?.map(|it| it.record)),
        (_, Some(FieldFormat::Npz)) => {
            let (file, length) = open(path)?;
            npz::record(BufReader::new(file), length).map(Some)
        }
        #[cfg(feature = "hdf5")]
        (_, Some(FieldFormat::H5)) => super::h5::describe(path).map(|(_, record)| Some(record)),
        _ => Ok(None),
    };
    read.map_err(|reason| Error::format(path, None, reason))
}

impl StoredPlate {
    /// There is none if the file is of a panel's size, or cannot be made out: the usual readers tell why.
    pub(crate) fn open(path: &Path) -> Result<Option<Self>> {
        let Some((format, shape, bits)) = Self::describe(path) else { return Ok(None) };
        let [channels, height, width] = shape;
        if Grid::check_size([width, height]).is_ok() || shape.contains(&0) {
            return Ok(None);
        }
        let record = read_record(path)?.unwrap_or_default();
        let limit = Grid::of_plate([width, height], [1e-6; 2]).map_err(|it| it.in_file(path))?;
        record.check(shape).map_err(|reason| Error::format(path, None, reason))?;
        Ok(Some(Self { path: path.into(), format, size: limit.size(), channels, bits, record }))
    }

    /// A file's format, its `[channel, row, col]` shape and its bits.
    fn describe(path: &Path) -> Option<(&'static str, [usize; 3], Option<u32>)> {
        let of_field = |format: FieldFormat, shape: &[usize]| match *shape {
            [height, width] => Some((format.name(), [1, height, width], None)),
            [channels @ ..=64, height, width] => {
                Some((format.name(), [channels, height, width], None))
            }
            _ => None,
        };
        match (ImageFormat::of(path), FieldFormat::of(path)) {
            (Some(ImageFormat::Tiff), _) => {
                let (file, length) = open(path).ok()?;
                let (shape, bits) = Tiff::open(BufReader::new(file), length).ok()?.shape().ok()?;
                Some(("TIFF", shape, Some(bits)))
            }
            (Some(format @ (ImageFormat::Bmp | ImageFormat::Gds)), _) => {
                let record = SideCar::read(path).ok()??.record;
                let ([width, height], bits) =
                    (record.size?, if record.is_bilevel() { 1 } else { 8 });
                let channels = record
                    .wavelengths
                    .map(|it| it.len())
                    .filter(|&it| it == 1 || it == 3 && bits == 8)?;
                let name = if format == ImageFormat::Bmp { "BMP tiles" } else { "GDSII" };
                Some((name, [channels, height, width], Some(bits)))
            }
            (_, Some(format @ FieldFormat::Npy)) => {
                let (file, length) = open(path).ok()?;
                of_field(format, npy::Reader::new(file, length).ok()?.shape())
            }
            #[cfg(feature = "hdf5")]
            (_, Some(format @ FieldFormat::H5)) => {
                of_field(format, &super::h5::describe(path).ok()?.0)
            }
            _ => None,
        }
    }

    /// A window of an image, with any single bit as 0 or 255.
    pub(crate) fn read_levels(&self, window: Window) -> Result<Array3<u16>> {
        let Self { path, size, channels, record, .. } = self;
        let pitch =
            || record.pitch.ok_or_else(|| Error::format(path, None, "its record has no pitch"));
        if ImageFormat::of(path) == Some(ImageFormat::Bmp) {
            let depth = self.bits.unwrap_or(8) as usize;
            return bmp::read_window(path, (*size, pitch()?), [*channels, depth], window);
        }
        let (file, length) = open(path)?;
        let read = if ImageFormat::of(path) == Some(ImageFormat::Gds) {
            let (whole, held) = record.place(*size);
            let layout = gds::Layout::new(whole, held, pitch()?);
            gds::read_window(file, length, layout, window).map_err(|cause| cause.to_string())
        } else {
            Tiff::open(BufReader::new(file), length).and_then(|it| it.read_window(window))
        };
        read.map_err(|reason| Error::format(path, None, reason))
    }

    /// A window of a field.
    pub(crate) fn read_field(&self, window: Window) -> Result<StoredField> {
        let (mut file, length) = open(&self.path)?;
        let read = match FieldFormat::of(&self.path) {
            #[cfg(feature = "hdf5")]
            Some(FieldFormat::H5) => super::h5::read_window(&self.path, window),
            _ => npy::Reader::new(&mut file, length).and_then(npy::Reader::plain_bytes).and_then(
                |bytes| {
                    let start = length - bytes;
                    let ([width, height], values) =
                        (self.size, (self.channels, window.size[1], window.size[0]));
                    let mut values = Array3::zeros(values);
                    for (line, mut row) in values.rows_mut().into_iter().enumerate() {
                        let own = line / window.size[1] * height
                            + window.first[1]
                            + line % window.size[1];
                        let place =
                            start + 8 * (own as u64 * width as u64 + window.first[0] as u64);
                        let bytes =
                            bytemuck::cast_slice_mut(row.as_slice_mut().expect("it is standard"));
                        let read =
                            file.seek(SeekFrom::Start(place)).and_then(|_| file.read_exact(bytes));
                        read.map_err(|cause| format!("it is cut short: {cause}"))?;
                    }
                    Ok(values)
                },
            ),
        };
        read.and_then(|values| StoredField::new(values, self.record.clone()))
            .map_err(|reason| Error::format(&self.path, None, reason))
    }
}
