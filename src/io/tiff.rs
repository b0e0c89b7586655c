//! The kinds of TIFF that `image` does not decode: paletted, YCbCr, grey with alpha, and numbers.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, Rgb, RgbImage};
use ndarray::Array2;
use tiff::decoder::ifd::Value;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ByteOrder, Tag};
use tiff::{ColorType, TiffError};

use super::raster::{check_jpeg, check_size, damaged, most_bytes};

/// Values of the tag `PhotometricInterpretation`.
const GRAY: u16 = 1;
const PALETTE: u16 = 3;
/// The value of the tag `Compression` for JPEG.
const JPEG: u16 = 7;
/// The tags `YCbCrCoefficients` and `ReferenceBlackWhite`.
const WEIGHTS: u16 = 529;
const RANGES: u16 = 532;
/// Tags from here on are their makers' own.
const PRIVATE_TAGS: u64 = 32768;

/// A file whose first image has a possible size.
pub(super) struct Tiff<R: Read + Seek> {
    decoder: Decoder<R>,
    length: u64,
    width: u32,
    height: u32,
}

impl<R: Read + Seek> Tiff<R> {
    pub(super) fn open(mut file: R, length: u64) -> Result<Self, String> {
        if let Ok(Some(tag)) = false_count(&mut file, length) {
            return Err(damaged(format!("tag {tag} claims more values than the file has bytes")));
        }
        file.rewind().map_err(damaged)?;
        let mut limits = Limits::default();
        limits.decoding_buffer_size = most_bytes(length).try_into().unwrap_or(usize::MAX);
        limits.intermediate_buffer_size = limits.decoding_buffer_size;
        let mut decoder = Decoder::new(file).map_err(damaged)?.with_limits(limits);
        let (width, height) = decoder.dimensions().map_err(damaged)?;
        check_size([width as usize, height as usize], length)?;
        let mut tiff = Self { decoder, length, width, height };
        if tiff.tag(Tag::Compression) == Some(JPEG) {
            tiff.check_jpegs()?;
        }
        Ok(tiff)
    }

    /// Each strip or tile states a size of its own, which the decoder takes on trust.
    fn check_jpegs(&mut self) -> Result<(), String> {
        if let Ok(tables) = self.decoder.get_tag_u8_vec(Tag::JPEGTables) {
            check_jpeg(&tables[..], self.length)?;
        }
        for tags in
            [[Tag::StripOffsets, Tag::StripByteCounts], [Tag::TileOffsets, Tag::TileByteCounts]]
        {
            let [offsets, counts] =
                tags.map(|it| self.decoder.get_tag_u64_vec(it).unwrap_or_default());
            for (offset, count) in offsets.into_iter().zip(counts) {
                let file = self.decoder.inner();
                file.seek(SeekFrom::Start(offset)).map_err(damaged)?;
                check_jpeg(BufReader::new(file.take(count)), self.length)?;
            }
        }
        Ok(())
    }

    pub(super) fn orientation(&mut self) -> Orientation {
        let code = self.tag(Tag::Orientation).and_then(|code| code.try_into().ok());
        code.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms)
    }

    /// Whether its samples are other than levels of up to 16 bits.
    pub(super) fn holds_numbers(&mut self) -> bool {
        self.tag(Tag::SampleFormat).is_some_and(|format| format != 1)
            || self.tag(Tag::BitsPerSample).is_some_and(|bits| bits > 16)
    }

    /// The image, if it is paletted, YCbCr or grey with alpha.
    pub(super) fn image(&mut self) -> Result<Option<DynamicImage>, String> {
        if self.tag(Tag::PhotometricInterpretation) == Some(PALETTE) {
            return self.paletted().map(Some);
        }
        if matches!(self.decoder.colortype(), Ok(ColorType::YCbCr(8))) {
            return self.luma_and_chroma().map(Some);
        }
        if !matches!(self.decoder.colortype(), Ok(ColorType::Multiband { num_samples: 2, .. })) {
            return Ok(None);
        }
        let (w, h) = (self.width, self.height);
        Ok(match self.decoder.read_image().map_err(damaged)? {
            DecodingResult::U8(v) => ImageBuffer::from_raw(w, h, v).map(DynamicImage::ImageLumaA8),
            DecodingResult::U16(v) => {
                ImageBuffer::from_raw(w, h, v).map(DynamicImage::ImageLumaA16)
            }
            _ => None,
        })
    }

    /// The values as a viewer shows them, if there is one a pixel of eight bits or more.
    pub(super) fn numbers(&mut self) -> Result<Option<Array2<f64>>, String> {
        if !matches!(self.decoder.colortype(), Ok(ColorType::Gray(8 | 16 | 32 | 64))) {
            return Ok(None);
        }
        macro_rules! widen {
            ($($kind:ident)*) => {
                match self.decoder.read_image().map_err(damaged)? {
                    $(DecodingResult::$kind(values) => values.into_iter().map(|v| v as f64).collect(),)*
                    DecodingResult::F16(values) => values.into_iter().map(f64::from).collect(),
                    DecodingResult::F64(values) => values,
                }
            };
        }
        let values: Vec<f64> = widen!(U8 U16 U32 U64 I8 I16 I32 I64 F32);
        let shape = (self.height as usize, self.width as usize);
        let mut values = Array2::from_shape_vec(shape, values).map_err(damaged)?;
        // EXIF's codes: 1 to 4 mirror nothing, x, both and y, and 5 to 8 transpose first.
        let code = self.orientation().to_exif() - 1;
        if code >= 4 {
            values.swap_axes(0, 1);
        }
        for (axis, mirrored) in [(0, code % 4 >= 2), (1, matches!(code % 4, 1 | 2))] {
            if mirrored {
                values.invert_axis(ndarray::Axis(axis));
            }
        }
        Ok(Some(values))
    }

    fn paletted(&mut self) -> Result<DynamicImage, String> {
        let colors = self.decoder.get_tag_u16_vec(Tag::ColorMap).map_err(damaged)?;
        let bits = usize::from(self.tag(Tag::BitsPerSample).unwrap_or(1));
        if !matches!(bits, 1 | 2 | 4 | 8) || colors.len() != 3 << bits {
            return Err(format!("its palette of {bits} bits cannot be read; save it as a PNG"));
        }
        let mut gray = Tiff::open(Cursor::new(self.as_gray()?), self.length)?;
        let row_bytes = (self.width as usize * bits).div_ceil(8);
        let indices = match gray.decoder.read_image().map_err(damaged)? {
            DecodingResult::U8(indices) if indices.len() == row_bytes * self.height as usize => {
                indices
            }
            _ => return Err(damaged("its pixels are not places in its palette")),
        };
        Ok(DynamicImage::ImageRgb16(ImageBuffer::from_fn(self.width, self.height, |col, row| {
            let bit = col as usize * bits;
            let byte = indices[row as usize * row_bytes + bit / 8];
            let index = usize::from(byte << (bit % 8) >> (8 - bits));
            Rgb([0, 1, 2].map(|channel| colors[(channel << bits) + index]))
        })))
    }

    /// With weights w, R = Y + 2(1 − w_R)·Cr, B = Y + 2(1 − w_B)·Cb, and Y is their weighted sum with
    /// G. The default weights and ranges are those of JPEG.
    fn luma_and_chroma(&mut self) -> Result<DynamicImage, String> {
        let [red, green, blue] = self.fractions(WEIGHTS).unwrap_or([0.299, 0.587, 0.114]);
        let ends = self.fractions(RANGES).unwrap_or([0.0, 255.0, 128.0, 255.0, 128.0, 255.0]);
        let image = match self.decoder.read_image() {
            Ok(DecodingResult::U8(samples)) => RgbImage::from_raw(self.width, self.height, samples),
            Ok(_) | Err(TiffError::UnsupportedError(_)) => None,
            Err(cause) => return Err(damaged(cause)),
        };
        let mut image = image.ok_or("this layout of YCbCr cannot be read; save it as a PNG")?;
        for Rgb(pixel) in image.pixels_mut() {
            let [y, cb, cr] = [(0, 255.0), (1, 127.0), (2, 127.0)].map(|(i, full)| {
                (f32::from(pixel[i]) - ends[2 * i]) * full / (ends[2 * i + 1] - ends[2 * i])
            });
            let [r, b] = [y + 2.0 * (1.0 - red) * cr, y + 2.0 * (1.0 - blue) * cb];
            *pixel = [r, (y - red * r - blue * b) / green, b].map(|value| value.round() as u8);
        }
        Ok(image.into())
    }

    /// A tag's values, if they are so many rational numbers.
    fn fractions<const N: usize>(&mut self, tag: u16) -> Option<[f32; N]> {
        let Value::List(list) = self.decoder.get_tag(Tag::from_u16_exhaustive(tag)).ok()? else {
            return None;
        };
        let fraction = |value| match value {
            Value::Rational(above, below @ 1..) => Some(above as f32 / below as f32),
            _ => None,
        };
        list.into_iter().map(fraction).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// The file, with its indices called grey levels: as that alone does `tiff` decode them.
    fn as_gray(&mut self) -> Result<Vec<u8>, String> {
        let (order, mut bytes) = (self.decoder.byte_order(), Vec::new());
        let directory = self.decoder.ifd_pointer().map_or(0, |pointer| pointer.0 as usize);
        let file = self.decoder.inner();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map_err(damaged)?;
        let short = if order == ByteOrder::BigEndian { u16::to_be_bytes } else { u16::to_le_bytes };
        // The bytes before the first entry, of an entry, and before its value: plain or BigTIFF.
        let [first, size, value] = if bytes[2..4] == short(42) { [2, 12, 8] } else { [8, 20, 12] };
        let start = [Tag::PhotometricInterpretation.to_u16(), 3].map(short).concat();
        let mut entries =
            bytes.get_mut(directory + first..).unwrap_or_default().chunks_exact_mut(size);
        let entry = entries.find(|entry| entry.starts_with(&start));
        entry.ok_or_else(|| damaged("a tag has the wrong type"))?[value..][..2]
            .copy_from_slice(&short(GRAY));
        Ok(bytes)
    }

    /// A tag's first value.
    fn tag(&mut self, tag: Tag) -> Option<u16> {
        self.decoder.find_tag_unsigned_vec(tag).ok()??.first().copied()
    }
}

/// A standard tag of the first image that counts more values than fit in `length` bytes. The decoder
/// would reserve memory for them all.
fn false_count(file: &mut (impl Read + Seek), length: u64) -> io::Result<Option<u64>> {
    let mut header = [0; 16];
    file.read_exact(&mut header)?;
    let number = |bytes: &[u8]| {
        let shift = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        if header[0] == b'M' { bytes.iter().fold(0, shift) } else { bytes.iter().rfold(0, shift) }
    };
    // The bytes of an offset or a count, and of the number of entries: plain or BigTIFF.
    let [word, first] = if number(&header[2..4]) == 42 { [4, 2] } else { [8, 8] };
    let mut entry = vec![0; 4 + 2 * word];
    file.seek(SeekFrom::Start(number(&header[word..2 * word])))?;
    file.read_exact(&mut entry[..first])?;
    for _ in 0..number(&entry[..first]) {
        file.read_exact(&mut entry)?;
        let (tag, count) = (number(&entry[..2]), number(&entry[4..4 + word]));
        if tag < PRIVATE_TAGS && count > length {
            return Ok(Some(tag));
        }
    }
    Ok(None)
}
