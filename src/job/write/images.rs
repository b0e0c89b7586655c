//! The fringe images among a job's outputs.

use std::path::{Path, PathBuf};

use ndarray::{Axis, CowArray, Ix3, Slice};

use crate::encode::Fringes;
use crate::io::{Batch, ImageFormat, Record, pack_planes};
use crate::job::bench;
use crate::panel::BitPlanes;
use crate::{Optics, Result};

/// One image file.
pub(super) struct Image {
    pub(super) path: PathBuf,
    pub(super) format: ImageFormat,
    /// The one channel that it holds, if the channels have a file each.
    pub(super) channel: Option<usize>,
}

impl Image {
    /// The files of the output `path`, or why it cannot hold these channels.
    pub(super) fn list(
        path: &Path,
        format: ImageFormat,
        optics: &Optics,
        split: bool,
    ) -> std::result::Result<Vec<Self>, String> {
        match (optics.channels(), format) {
            (2.., _) if split => {
                let file = |(channel, wavelength): (usize, &f64)| {
                    let mut name = path.file_stem().unwrap_or_default().to_owned();
                    name.push(format!("_{}nm.", (wavelength * 1e12).round() / 1e3));
                    name.push(path.extension().unwrap_or_default());
                    Self { path: path.with_file_name(name), format, channel: Some(channel) }
                };
                Ok(optics.wavelengths().iter().enumerate().map(file).collect())
            }
            (1, _) | (3, ImageFormat::Png | ImageFormat::Bmp | ImageFormat::Tiff) => {
                Ok(vec![Self { path: path.into(), format, channel: None }])
            }
            (count, ImageFormat::Csv | ImageFormat::Gds) => {
                Err(format!("holds one wavelength, not {count}"))
            }
            (count, _) => Err(format!("holds one wavelength or three, not {count}")),
        }
    }

    /// Writes its part of some subframes' levels under the name `path`. Only bit planes hold several.
    pub(super) fn write(
        &self,
        batch: &mut Batch,
        path: &Path,
        (subframes, planes): (&[Fringes<u16>], Option<&BitPlanes>),
        record: &Record,
    ) -> Result<()> {
        let channels = self.channel.map_or(Slice::from(..), |it| Slice::from(it..=it));
        let levels = shown(subframes, channels, planes)?;
        self.format.write(batch, path, levels.view(), subframes[0].bits(), &self.record(record))
    }

    /// Its part of a hologram's record.
    pub(super) fn record(&self, whole: &Record) -> Record {
        self.channel.map_or_else(|| whole.clone(), |channel| bench::of_channel(whole, channel))
    }
}

/// What an image has for some channels of its subframes.
pub(super) fn shown<'a>(
    subframes: &'a [Fringes<u16>],
    channels: Slice,
    planes: Option<&BitPlanes>,
) -> Result<CowArray<'a, u16, Ix3>> {
    let levels: Vec<_> =
        subframes.iter().map(|it| it.levels().slice_axis_move(Axis(0), channels)).collect();
    planes.map_or(Ok(levels[0].into()), |planes| pack_planes(planes, &levels).map(Into::into))
}
