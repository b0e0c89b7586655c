//! Pictures: images whose values are colours.

use std::io::BufReader;
use std::path::Path;

use image::DynamicImage;
use ndarray::Array3;
use rayon::prelude::*;

use super::raster::Raster;
use super::text::open;
use crate::backend::host_zeros;
use crate::optics::color::srgb_to_linear;
use crate::picture::Picture;
use crate::{Error, Result};

/// Reads a PNG, JPEG, BMP or TIFF picture of up to 16384 pixels a side. The content, not the name,
/// tells the format.
///
/// Whole numbers are taken as sRGB, and floating-point values as linear. The picture is turned as
/// its EXIF orientation asks, and what is transparent is dark.
pub fn read_picture(path: impl AsRef<Path>) -> Result<Picture> {
    let path = path.as_ref();
    let (file, length) = open(path)?;
    let raster = Raster::decode(BufReader::new(file), length);
    let image = raster.map_err(|reason| Error::format(path, None, reason))?.upright();
    Picture::from_linear(intensities(&image)?).map_err(|error| error.in_file(path))
}

fn intensities(image: &DynamicImage) -> Result<Array3<f32>> {
    let (bytes, color) = (image.as_bytes(), image.color());
    let table = |max: u16| -> Vec<_> {
        (0..=max).map(|level| srgb_to_linear(f32::from(level) / f32::from(max))).collect()
    };
    match color.bytes_per_pixel() / color.channel_count() {
        1 => {
            let table = table(u8::MAX.into());
            over_black(image, bytes, |v| table[usize::from(v)], |a| f32::from(a) / 255.0)
        }
        2 => {
            let (table, levels) = (table(u16::MAX), bytemuck::cast_slice::<_, u16>(bytes));
            over_black(image, levels, |v| table[usize::from(v)], |a| f32::from(a) / 65535.0)
        }
        // Filters and colour conversions leave values a little below zero.
        _ => {
            let linear = |value: f32| if value < 0.0 { 0.0 } else { value };
            over_black(image, bytemuck::cast_slice(bytes), linear, |a| a.clamp(0.0, 1.0))
        }
    }
}

/// The planes of interleaved samples, each `linear` and times the pixel's `opacity`.
fn over_black<T: Copy + Sync>(
    image: &DynamicImage,
    samples: &[T],
    linear: impl Fn(T) -> f32 + Sync,
    opacity: impl Fn(T) -> f32 + Sync,
) -> Result<Array3<f32>> {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let stored = usize::from(image.color().channel_count());
    let channels = if image.color().has_color() { 3 } else { 1 };
    let mut values = host_zeros(channels * height * width)?;
    values.par_chunks_mut(width).enumerate().for_each(|(line, values)| {
        let (channel, row) = (line / height, line % height);
        for (value, pixel) in values.iter_mut().zip(samples[row * width * stored..].chunks(stored))
        {
            *value = linear(pixel[channel]) * pixel.get(channels).map_or(1.0, |&a| opacity(a));
        }
    });
    Ok(Array3::from_shape_vec((channels, height, width), values).expect("one value a sample"))
}
