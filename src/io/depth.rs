//! Depth maps: images whose values are numbers.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek};
use std::path::Path;

use ndarray::{Array2, ArrayView3, Axis};

use super::raster::{Raster, damaged};
use super::text::open;
use super::tiff::Tiff;
use super::{exr, npy, pfm};
use crate::depth_map::DepthMap;
use crate::{Error, Result};

type Read<T> = std::result::Result<T, String>;

/// A format that can hold more than an image's levels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Format {
    Exr,
    Npy,
    Pfm,
    Tiff,
}

impl Format {
    fn of(file: &mut impl BufRead) -> Option<Self> {
        match file.fill_buf().ok()? {
            [0x76, 0x2f, 0x31, 0x01, ..] => Some(Self::Exr),
            [0x93, b'N', b'U', b'M', ..] => Some(Self::Npy),
            [b'P', b'f' | b'F', ..] => Some(Self::Pfm),
            [b'I', b'I', ..] | [b'M', b'M', ..] => Some(Self::Tiff),
            _ => None,
        }
    }
}

/// Reads a depth map of up to 16384 pixels a side, with its values as they are stored.
///
/// It may be a grey PNG, BMP or JPEG, a TIFF of any type of number, an EXR, a PFM or a `.npy` array.
/// The content, not the name, tells which. A fully transparent pixel has no reading.
pub fn read_depth(path: impl AsRef<Path>) -> Result<DepthMap> {
    let path = path.as_ref();
    let (file, length) = open(path)?;
    let values = values(BufReader::new(file), length);
    DepthMap::new(values.map_err(|reason| Error::format(path, None, reason))?)
        .map_err(|error| error.in_file(path))
}

/// The name of a file's format, if it holds real numbers that are not an image's levels.
pub(crate) fn number_format(path: &Path) -> Option<&'static str> {
    let (file, length) = open(path).ok()?;
    let mut file = BufReader::new(file);
    match Format::of(&mut file)? {
        Format::Exr => Some("OpenEXR"),
        Format::Pfm => Some("PFM"),
        Format::Npy => npy::Reader::new(file, length).ok()?.is_real().then_some("NumPy array"),
        Format::Tiff => Tiff::open(file, length).ok()?.holds_numbers().then_some("TIFF"),
    }
}

fn values(mut file: BufReader<File>, length: u64) -> Read<Array2<f64>> {
    match Format::of(&mut file) {
        Some(Format::Exr) => return exr::read(file, length),
        Some(Format::Npy) => return npy::Reader::new(file, length)?.plane(),
        Some(Format::Pfm) => return gray(pfm::read(file, length)?.view()),
        Some(Format::Tiff) => match Tiff::open(&mut file, length)?.numbers()? {
            Some(values) => return Ok(values),
            None => file.rewind().map_err(damaged)?,
        },
        None if image::guess_format(file.buffer()).is_err() => {
            return Err("it is not a PNG, TIFF, EXR, PFM or NumPy file".into());
        }
        None => {}
    }
    let image = Raster::decode(file, length)?.upright();
    let (color, bytes) = (image.color(), image.as_bytes());
    let shape = [image.height(), image.width(), color.channel_count().into()].map(|n| n as usize);
    fn samples<T: bytemuck::Pod>(shape: [usize; 3], bytes: &[u8]) -> ArrayView3<'_, T> {
        ArrayView3::from_shape(shape, bytemuck::cast_slice(bytes))
            .expect("the image has this shape")
    }
    match color.bytes_per_pixel() / color.channel_count() {
        1 => gray(samples::<u8>(shape, bytes)),
        2 => gray(samples::<u16>(shape, bytes)),
        _ => gray(samples::<f32>(shape, bytes)),
    }
}

/// The one value of each pixel of `[row, col, channel]` samples: grey or RGB, and perhaps alpha.
fn gray<T: Copy + Into<f64>>(samples: ArrayView3<T>) -> Read<Array2<f64>> {
    let colors = if samples.dim().2 < 3 { 1 } else { 3 };
    let mut is_gray = true;
    let values = samples.map_axis(Axis(2), |pixel| {
        if pixel.get(colors).is_some_and(|&alpha| alpha.into() == 0.0) {
            return f64::NAN;
        }
        let value: f64 = pixel[0].into();
        is_gray &= (1..colors).all(|i| pixel[i].into().to_bits() == value.to_bits());
        value
    });
    is_gray.then_some(values).ok_or_else(|| {
        "it is in colour, and a depth map is grey; give the picture first and the depth second, \
         and the raw depth rather than a false-colour view of it"
            .into()
    })
}
