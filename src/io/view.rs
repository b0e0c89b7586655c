//! What a camera saw, in files. They carry no record, since they are no holograms.

use std::io;
use std::path::Path;

use image::{ExtendedColorType, ImageFormat};
use ndarray::ArrayView3;

use super::atomic::Batch;
use super::npy;
use crate::Result;

/// A format for an sRGB picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct PictureFormat(ImageFormat);

impl PictureFormat {
    pub(crate) const EXTENSIONS: &str = ".png, .jpg, .bmp or .tif";

    /// The format that a name's extension stands for.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        ImageFormat::from_path(path).ok().filter(ImageFormat::writing_enabled).map(Self)
    }

    /// Writes `[channel, row, col]` values, grey for one channel and RGB for three.
    pub(crate) fn write(self, batch: &mut Batch, path: &Path, srgb: ArrayView3<u8>) -> Result<()> {
        let (channels, height, width) = srgb.dim();
        let color = if channels == 3 { ExtendedColorType::Rgb8 } else { ExtendedColorType::L8 };
        let pixels: Vec<_> = srgb.permuted_axes([1, 2, 0]).iter().copied().collect();
        batch.write(path, |file| {
            image::write_buffer_with_format(
                file,
                &pixels,
                width as u32,
                height as u32,
                color,
                self.0,
            )
            .map_err(io::Error::other)
        })
    }
}

/// Writes intensities as a float32 `.npy` file.
pub(crate) fn write_intensity(
    batch: &mut Batch,
    path: &Path,
    values: ArrayView3<f32>,
) -> Result<()> {
    batch.write(path, |file| npy::write(file, values))
}
