//! The way of every hologram from the device to its files.

use std::path::{Path, PathBuf};

use super::encoder::{Calibrated, Encoder};
use super::groups::Destination;
use super::images::Image;
use super::preview::Preview;
use super::report::Stage;
use super::run::Run;
use super::settings::Text;
use super::units::{show_length, show_list, show_number};
use super::values::Output;
use crate::io::{Batch, FieldFormat, ImageFormat, Record, probe, santec};
use crate::panel::Levels;
use crate::{Device, DeviceField, Error, Optics, Result, encode};

const DEFAULT_OUTPUT: &str = "hologram.png";

/// Outputs that are known to be writable, with the encoder that their images need.
pub(super) struct Sink {
    device: Device,
    files: Files,
    /// There is none without an image or a preview.
    encoder: Option<Encoding>,
    levels: Option<Levels>,
}

struct Encoding {
    plan: encode::Plan<u16>,
    options: encode::Options,
}

impl Sink {
    /// Checks the outputs, starts the device while `read` reads the inputs, and plans the encoder.
    /// The run is then in [`Stage::Plan`].
    pub(super) fn open<T>(
        run: &mut Run,
        optics: &Optics,
        read: impl FnOnce() -> Result<T>,
    ) -> Result<(Self, T)> {
        let files = Files::check(run, optics)?;
        let options = files.encoder(run, optics)?;
        let levels = options.as_ref().map(|it| it.levels(optics)).transpose()?.flatten();
        let (device, input) = run.start(optics, read)?;
        run.enter(Stage::Plan)?;
        let plan = |options: encode::Options| {
            let options = options.device(device);
            Ok(Encoding { plan: encode::Plan::wide(optics, &options)?, options })
        };
        let encoder = options.map(plan).transpose()?;
        Ok((Self { device, files, encoder, levels }, input))
    }

    /// The device that the hologram is to be made on.
    pub(super) fn device(&self) -> Device {
        self.device
    }

    /// The phases that the panel shows, if an output or the preview is a phase-only image.
    pub(super) fn levels(&self) -> Option<&Levels> {
        self.levels.as_ref()
    }

    /// Waits for the hologram and writes every output, or none.
    pub(super) fn write(mut self, run: &mut Run, hologram: DeviceField) -> Result<()> {
        hologram.finish()?;
        run.enter(Stage::Write)?;
        let optics = hologram.optics().clone();
        let record = Record::new(&optics, run.recorded());
        let mut batch = Batch::default();
        if let Some(Encoding { plan, options }) = &mut self.encoder {
            let fringes = plan.run(&hologram)?;
            let name = fringes.encoding().record();
            let (encoding, powers) = (name.as_str().map(Into::into), fringes.powers());
            let record = Record { encoding, powers: Some(powers.to_vec()), ..record.clone() };
            for image in &self.files.images {
                image.write(&mut batch, fringes, &record)?;
            }
            if let Some(preview) = &self.files.preview {
                let light = encode::decode(fringes.levels(), &optics, powers, options)?;
                preview.write(run, &mut batch, light, self.device)?;
            }
            tell_powers(run, &optics, powers);
        }
        if !self.files.fields.is_empty() {
            let field = hologram.into_field()?;
            for (path, format) in &self.files.fields {
                format.write(&mut batch, path, &field, &record)?;
            }
        }
        // The last moment at which a cancelled job leaves nothing.
        run.enter(Stage::Write)?;
        batch.commit()?;
        self.files.tell(run);
        run.fact("job", record.job);
        Ok(())
    }
}

fn tell_powers(run: &mut Run, optics: &Optics, powers: &[f64]) {
    if powers.len() > 1 {
        let lasers = show_list(optics.wavelengths(), show_length);
        run.note(format!("relative laser powers for {lasers}: {}", show_list(powers, show_number)));
    }
    run.fact("powers", powers);
}

/// The outputs, by what they hold.
#[derive(Default)]
struct Files {
    images: Vec<Image>,
    fields: Vec<(PathBuf, FieldFormat)>,
    preview: Option<Preview>,
    /// Every file that will be written, records included.
    all: Vec<PathBuf>,
    by_default: bool,
}

impl Files {
    fn check(run: &Run, optics: &Optics) -> Result<Self> {
        let Destination { output, preview, split_channels } = run.unrecorded()?;
        let mut files = Self { by_default: output.0.is_empty(), ..Self::default() };
        for path in output.0.into_iter().chain(files.by_default.then(|| DEFAULT_OUTPUT.into())) {
            files.add(path, optics, split_channels)?;
        }
        if let Some(Output(path)) = preview {
            files.preview = Some(Preview::new(&path)?);
            files.all.push(path);
        }
        check_writable(&files.all, &run.inputs())?;
        Ok(files)
    }

    /// The encoder that the images and the preview need, if there are any. Only images record it.
    fn encoder(&self, run: &mut Run, optics: &Optics) -> Result<Option<encode::Options>> {
        if self.images.is_empty() && self.preview.is_none() {
            for label in Encoder::asked_for(run) {
                run.warn(format!(
                    "{label} only affects fringe images; add one, as in -o fringes.png"
                ));
            }
            return Ok(None);
        }
        let is_recorded = !self.images.is_empty();
        let settings: Encoder = if is_recorded { run.settings()? } else { run.unrecorded()? };
        let first = |format| self.images.iter().find(|image| image.format == format);
        let bits = settings.bits_or(first(ImageFormat::Csv).map_or(8, |_| santec::BITS));
        let Calibrated { options, mut record } = settings.calibrate(run, optics, bits)?;
        if let Some(image) = first(ImageFormat::Bmp).filter(|_| bits > 8) {
            let why = format!("holds 8 bits, not {bits}; use .png, .tif or .csv");
            return Err(refusal(&image.path, &why));
        }
        record.retain(|_, _| is_recorded);
        record.into_iter().for_each(|(name, value)| run.record(&name, value));
        Ok(Some(options))
    }

    fn add(&mut self, path: PathBuf, optics: &Optics, split: bool) -> Result<()> {
        let (images, fields) = (ImageFormat::EXTENSIONS, FieldFormat::EXTENSIONS);
        match (ImageFormat::of(&path), FieldFormat::of(&path)) {
            (Some(format), _) => {
                let refuse =
                    |why| refusal(&path, &format!("{why}; use --split-channels, or {fields}"));
                for image in Image::list(&path, format, optics, split).map_err(refuse)? {
                    self.all.push(image.path.clone());
                    self.all.extend(format.record_path(&image.path));
                    self.images.push(image);
                }
            }
            (None, Some(format)) => {
                format.check_built_in(&path)?;
                self.all.push(path.clone());
                self.fields.push((path, format));
            }
            (None, None) => {
                let why = format!("must end in {images} for fringes, or in {fields} for the field");
                return Err(refusal(&path, &why));
            }
        }
        Ok(())
    }

    fn tell(&self, run: &mut Run) {
        let names: Vec<_> = self.all.iter().map(|path| path.display().to_string()).collect();
        let aside = if self.by_default { " (-o FILE chooses another name or format)" } else { "" };
        run.note(format!("wrote {}{aside}", names.join(", ")));
        run.fact("outputs", names);
    }
}

/// Checks that each output can be written, and is neither an input nor another output.
pub(super) fn check_writable(outputs: &[PathBuf], inputs: &[PathBuf]) -> Result<()> {
    let inputs: Vec<_> = inputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let mut taken = std::collections::HashSet::new();
    for path in outputs {
        let file = probe(path)?;
        if inputs.contains(&file) {
            return Err(refusal(path, "is an input of this job; choose another name"));
        }
        if !taken.insert(file) {
            return Err(refusal(path, "would be written twice; give each output its own name"));
        }
    }
    Ok(())
}

fn refusal(path: &Path, why: &str) -> Error {
    Error::invalid("output", format!("`{}` {why}", path.display()))
}
