//! The way of every hologram from the device to its files.

use std::path::{Path, PathBuf};

use super::groups::{Destination, Encoder};
use super::preview::Preview;
use super::report::Stage;
use super::run::Run;
use super::settings::Text;
use super::units::{show_length, show_list, show_number};
use super::values::Output;
use crate::io::{Batch, FieldFormat, ImageFormat, Record, probe};
use crate::panel::Levels;
use crate::{Device, DeviceField, Error, Optics, Result, encode};

const DEFAULT_OUTPUT: &str = "hologram.png";

/// Outputs that are known to be writable, with the encoder that their images need.
pub(super) struct Sink {
    device: Device,
    files: Files,
    /// There is none without an image or a preview.
    encoder: Option<(encode::Plan, Encoder)>,
    levels: Option<Levels>,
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
        let settings = match (files.images.is_empty(), &files.preview) {
            (true, None) => None,
            (true, Some(_)) => Some(run.unrecorded::<Encoder>()?),
            (false, _) => Some(run.settings::<Encoder>()?),
        };
        for label in run.given::<Encoder>().iter().filter(|_| settings.is_none()) {
            run.warn(format!("{label} only affects fringe images; add one, as in -o fringes.png"));
        }
        let (device, input) = run.start(optics, read)?;
        run.enter(Stage::Plan)?;
        let plan = |settings: Encoder| {
            let plan = encode::Plan::new(optics, &settings.options().device(device))?;
            Ok((plan, settings))
        };
        let encoder = settings.map(plan).transpose()?;
        let is_phase = encoder.as_ref().is_some_and(|it| it.1.encoding == encode::Encoding::Phase);
        let levels = is_phase.then(|| Levels::uniform(256)).transpose()?;
        Ok((Self { device, files, encoder, levels }, input))
    }

    /// The device that the hologram is to be made on.
    pub(super) fn device(&self) -> Device {
        self.device
    }

    /// The phases that the panel shows, if an output or the preview is a phase-only image.
    #[allow(dead_code)]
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
        if let Some((plan, settings)) = &mut self.encoder {
            let fringes = plan.run(&hologram)?;
            let name = settings.encoding.record();
            let (encoding, powers) = (name.as_str().map(Into::into), fringes.powers());
            let record = Record { encoding, powers: Some(powers.to_vec()), ..record.clone() };
            for (path, format) in &self.files.images {
                format.write(&mut batch, path, fringes.levels(), &record)?;
            }
            if let Some(preview) = &self.files.preview {
                let light =
                    encode::decode(fringes.levels(), 8, &optics, powers, &settings.options())?;
                preview.write(run, &mut batch, &light, self.device)?;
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
    images: Vec<(PathBuf, ImageFormat)>,
    fields: Vec<(PathBuf, FieldFormat)>,
    preview: Option<Preview>,
    /// Every file that will be written, records included.
    all: Vec<PathBuf>,
    by_default: bool,
}

impl Files {
    fn check(run: &Run, optics: &Optics) -> Result<Self> {
        let Destination { output, preview } = run.unrecorded()?;
        let mut files = Self { by_default: output.0.is_empty(), ..Self::default() };
        for path in output.0.into_iter().chain(files.by_default.then(|| DEFAULT_OUTPUT.into())) {
            files.add(path, optics.channels())?;
        }
        if let Some(Output(path)) = preview {
            files.preview = Some(Preview::new(&path)?);
            files.all.push(path);
        }
        check_writable(&files.all, &run.inputs())?;
        Ok(files)
    }

    fn add(&mut self, path: PathBuf, channels: usize) -> Result<()> {
        let (images, fields) = (ImageFormat::EXTENSIONS, FieldFormat::EXTENSIONS);
        self.all.push(path.clone());
        match (ImageFormat::of(&path), FieldFormat::of(&path)) {
            (Some(format), _) if matches!(channels, 1 | 3) => {
                self.all.extend(format.record_path(&path));
                self.images.push((path, format));
            }
            (Some(_), _) => {
                let why = format!("holds one wavelength or three, not {channels}; use {fields}");
                return Err(refusal(&path, &why));
            }
            (None, Some(format)) => {
                format.check_built_in(&path)?;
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
