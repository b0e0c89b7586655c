//! `--preview`: a picture of what an encoded hologram shows.

use std::path::{Path, PathBuf};

use super::layers::Layers;
use super::lighting;
use super::run::Run;
use super::settings::Group;
use super::subframes::Mean;
use super::viewing::{Focus, Planes};
use crate::io::{Batch, PictureFormat};
use crate::{Device, Error, Field, Result, encode, reconstruct};

/// Bins of 2×2 pixels halve the speckle's contrast.
const BIN: usize = 2;

pub(super) struct Preview {
    path: PathBuf,
    format: PictureFormat,
    seen: Mean,
}

impl Preview {
    pub(super) fn new(path: &Path) -> Result<Self> {
        let format = PictureFormat::of(path).ok_or_else(|| {
            let reason = format!("`{}` must end in {}", path.display(), PictureFormat::EXTENSIONS);
            Error::invalid("preview", reason)
        })?;
        Ok(Self { path: path.into(), format, seen: Mean::default() })
    }

    /// Adds what the light that leaves the panel shows where the job has put its scene.
    pub(super) fn add(
        &mut self,
        run: &Run,
        light: Field,
        encoder: &encode::Options,
        device: Device,
    ) -> Result<()> {
        let mut layers = Layers::default();
        layers.inherit(Focus::SETTINGS, &Focus::record_of(run.recorded()), &self.path)?;
        let focus = Focus::read(&layers)?;
        let z = match &focus.z {
            Some(Planes::List(list)) => list[0],
            _ => 0.0,
        };
        lighting::inherit(&mut layers, &run.recorded(), &self.path)?;
        let light = lighting::shine(run, &layers, light, device)?;
        let seen =
            reconstruct::intensity(&light, z, &focus.options(device).encoder(encoder.clone()))?;
        self.seen.add(focus.picture(&seen, BIN)?);
        Ok(())
    }

    /// Writes the mean of what was added.
    pub(super) fn write(self, batch: &mut Batch) -> Result<()> {
        let picture = self.seen.finish();
        self.format.write(batch, &self.path, picture.to_srgb(picture.white()).view())
    }
}
