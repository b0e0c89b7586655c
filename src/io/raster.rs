//! Decoding PNG, JPEG, BMP and TIFF, within limits.

use std::fmt::Display;
use std::io::{self, BufRead, Read, Seek};

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};

use super::field::MAX_COMPRESSION;
use super::tiff::Tiff;
use crate::Grid;

/// An image as it is stored.
pub(super) struct Raster {
    pub(super) image: DynamicImage,
    pub(super) format: ImageFormat,
    /// The turn that the file asks a viewer for.
    orientation: Orientation,
}

impl Raster {
    /// Decodes a file of `length` bytes, once its size is known to be possible.
    pub(super) fn decode(mut file: impl BufRead + Seek, length: u64) -> Result<Self, String> {
        let format = match file.fill_buf().map_err(damaged)? {
            // BigTIFF, which `image` decodes but does not recognise.
            [b'I', b'I', 43, 0, ..] | [b'M', b'M', 0, 43, ..] => Some(ImageFormat::Tiff),
            start => image::guess_format(start).ok(),
        };
        let format = format.filter(ImageFormat::reading_enabled);
        let format = format.ok_or("it is not a PNG, BMP, TIFF or JPEG image")?;
        if format == ImageFormat::Tiff {
            let mut tiff = Tiff::open(&mut file, length)?;
            if let Some(image) = tiff.image()? {
                return Ok(Self { image, format, orientation: tiff.orientation() });
            }
            file.rewind().map_err(damaged)?;
        }
        if format == ImageFormat::Jpeg {
            check_jpeg(&mut file, length)?;
            file.rewind().map_err(damaged)?;
        }
        if format == ImageFormat::Png {
            check_palette(&mut file)?;
            file.rewind().map_err(damaged)?;
        }
        let mut reader = ImageReader::with_format(file, format);
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(most_bytes(length));
        reader.limits(limits);
        let mut decoder = reader.into_decoder().map_err(undecodable)?;
        let (width, height) = decoder.dimensions();
        check_size([width as usize, height as usize], length)?;
        let orientation = decoder.orientation().map_err(undecodable)?;
        let image = DynamicImage::from_decoder(decoder).map_err(undecodable)?;
        Ok(Self { image, format, orientation })
    }

    /// The image as a viewer shows it.
    pub(super) fn upright(mut self) -> DynamicImage {
        self.image.apply_orientation(self.orientation);
        self.image
    }
}

/// The decoder would panic on a part of a colour, or on too many.
fn check_palette(file: impl BufRead + Seek) -> Result<(), String> {
    let reader = png::Decoder::new(file).read_info().ok();
    match reader.and_then(|reader| Some(reader.info().palette.as_ref()?.len())) {
        Some(bytes) if bytes % 3 != 0 || bytes > 3 * 256 => {
            Err(damaged(format!("its palette has {bytes} bytes")))
        }
        _ => Ok(()),
    }
}

/// Fails unless a JPEG is whole, and a file of `length` bytes can hold it. The decoder would fill
/// what is missing with grey.
pub(super) fn check_jpeg(mut jpeg: impl BufRead, length: u64) -> Result<(), String> {
    let size = jpeg_size(&mut jpeg).map_err(|_| damaged("the JPEG has no end marker"))?;
    check_size(size, length)
}

/// Reads on to the end-of-image marker, and gives the largest width and height of any frame.
fn jpeg_size(file: &mut impl BufRead) -> io::Result<[usize; 2]> {
    let (mut next, mut size, mut segment) = ([0; 2], [1; 2], Vec::new());
    loop {
        file.skip_until(0xff)?;
        while file.fill_buf()?.first() == Some(&0xff) {
            file.consume(1);
        }
        file.read_exact(&mut next[..1])?;
        match next[0] {
            0xd9 => return Ok(size),
            // A data byte of 0xff, and the markers that stand alone.
            0x00 | 0x01 | 0xd0..=0xd8 => {}
            // A segment, which may hold a thumbnail with an end marker of its own.
            marker => {
                file.read_exact(&mut next)?;
                let length = u16::from_be_bytes(next).saturating_sub(2);
                segment.clear();
                file.take(length.into()).read_to_end(&mut segment)?;
                if let (0xc0..=0xc3, &[_, a, b, c, d, ..]) = (marker, &segment[..]) {
                    let frame = [[c, d], [a, b]].map(u16::from_be_bytes);
                    size = [0, 1].map(|i| size[i].max(frame[i].into()));
                }
            }
        }
    }
}

/// Fails unless a file of `length` bytes can hold this `[width, height]`, and a grid can too.
pub(super) fn check_size(size @ [width, height]: [usize; 2], length: u64) -> Result<(), String> {
    Grid::check_size(size)?;
    if (width * height) as u64 > most_pixels(length) {
        return Err(format!("it claims {width}x{height} pixels, which {length} bytes cannot hold"));
    }
    Ok(())
}

/// With one bit a pixel, compressed as far as it goes.
fn most_pixels(length: u64) -> u64 {
    length.saturating_mul(8 * MAX_COMPRESSION).min((Grid::MAX_SIDE as u64).pow(2))
}

/// The most that a file of `length` bytes may decode to: four floats a pixel.
pub(super) fn most_bytes(length: u64) -> u64 {
    16 * most_pixels(length)
}

pub(super) fn damaged(cause: impl Display) -> String {
    format!("the image is damaged or cut short: {cause}")
}

fn undecodable(cause: ImageError) -> String {
    match cause {
        ImageError::Unsupported(cause) => format!("{cause}; save it as a PNG"),
        cause => damaged(cause),
    }
}
