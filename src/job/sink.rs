//! The way of every hologram from the device to its files.

use std::path::{Path, PathBuf};

use super::encoder::{Calibrated, Encoder};
use super::groups::{Destination, Numerics};
use super::images::Image;
use super::preview::Preview;
use super::report::Stage;
use super::run::Run;
use super::settings::Text;
use super::subframes::{Count, Series, fingerprint, numbered, show_series};
use super::units::{show_length, show_list, show_number};
use super::values::{FieldGain, Output};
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
    batch: Batch,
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
        Ok((Self { device, files, encoder, levels, batch: Batch::default() }, input))
    }

    /// Fails if an output is one of these files, which an input has led to.
    pub(super) fn spare(&self, inputs: &[PathBuf]) -> Result<()> {
        check_writable(&self.files.all, inputs)
    }

    /// The device that the hologram is to be made on.
    pub(super) fn device(&self) -> Device {
        self.device
    }

    /// The phases that the panel shows, if an output or the preview is a phase-only image.
    pub(super) fn levels(&self) -> Option<&Levels> {
        self.levels.as_ref()
    }

    /// The encoder of the images and the preview, if there are any.
    pub(super) fn encoder(&self) -> Option<&encode::Options> {
        self.encoder.as_ref().map(|encoding| &encoding.options)
    }

    /// Waits for the hologram and writes every output, or none.
    pub(super) fn write(mut self, run: &mut Run, hologram: DeviceField) -> Result<()> {
        self.add(run, hologram, 0)?;
        self.commit(run)
    }

    /// Has `generate` make each subframe's hologram from its seed, one at a time, and writes every
    /// output, or none. Each call begins in [`Stage::Plan`].
    pub(super) fn write_subframes(
        mut self,
        run: &mut Run,
        mut generate: impl FnMut(&mut Run, u64) -> Result<DeviceField>,
    ) -> Result<()> {
        let (Numerics { seed, .. }, count) = (run.unrecorded()?, self.files.subframes);
        let mut fingerprints = Vec::new();
        let mut subframe = |run: &mut Run, index: usize| {
            run.monitor().enter_part(index, count);
            run.enter(Stage::Plan)?;
            let hologram = generate(run, seed.wrapping_add(index as u64))?;
            if count > 1 && index < 2 {
                fingerprints.push(fingerprint(&hologram)?);
            }
            self.add(run, hologram, index)
        };
        let added = subframe(run, 0)
            .and_then(|()| (1..count).try_for_each(|index| run.again(|run| subframe(run, index))));
        run.monitor().enter_part(0, 1);
        added?;
        if matches!(fingerprints[..], [first, second] if first == second) {
            run.warn(
                "the subframes are all the same, since no phase is random; give --phase random and \
                 no --start, or leave --subframes out",
            );
        }
        self.commit(run)
    }

    /// Waits for one subframe, and writes its files under temporary names.
    fn add(&mut self, run: &mut Run, hologram: DeviceField, index: usize) -> Result<()> {
        hologram.finish()?;
        run.enter(Stage::Write)?;
        let (optics, count) = (hologram.optics().clone(), self.files.subframes);
        let mut record = Record::new(&optics, run.recorded());
        if count > 1 {
            record.job.insert("subframe".into(), index.into());
        }
        if let Some(Encoding { plan, options }) = &mut self.encoder {
            let fringes = plan.run(&hologram)?;
            let name = fringes.encoding().record();
            let (encoding, powers) = (name.as_str().map(Into::into), fringes.powers());
            let record = Record { encoding, powers: Some(powers.to_vec()), ..record.clone() };
            for image in &self.files.images {
                image.write(&mut self.batch, fringes, &record, [index, count])?;
            }
            if let Some(preview) = &mut self.files.preview {
                let light = encode::decode(fringes.levels(), &optics, powers, options)?;
                preview.add(run, light, self.device)?;
            }
            tell_powers(run, &optics, powers);
        }
        if !self.files.fields.is_empty() {
            let gain = run.unrecorded::<Destination>()?.field_gain;
            record.job.extend(gain.map(|gain| ("field-gain".into(), gain.record())));
            let field = FieldGain::applied(gain, hologram.into_field()?);
            for (path, format) in &self.files.fields {
                format.write(&mut self.batch, &numbered(path, index, count), &field, &record)?;
            }
        }
        Ok(())
    }

    /// Adds the preview, and gives every file its name.
    fn commit(mut self, run: &mut Run) -> Result<()> {
        if let Some(preview) = self.files.preview.take() {
            preview.write(&mut self.batch)?;
        }
        // The last moment at which a cancelled job leaves nothing.
        run.enter(Stage::Write)?;
        self.batch.commit()?;
        self.files.tell(run);
        run.fact("job", run.recorded());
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
    subframes: usize,
    /// Each output, as it is told of.
    names: Vec<String>,
    /// Every file that will be written, records included.
    all: Vec<PathBuf>,
    by_default: bool,
}

impl Files {
    fn check(run: &mut Run, optics: &Optics) -> Result<Self> {
        let Destination { output, preview, split_channels, .. } = run.unrecorded()?;
        let series = run.offers::<Series>().then(|| run.settings::<Series>()).transpose()?;
        let subframes = series.and_then(|it| it.subframes).map_or(1, |Count(count)| count);
        let mut files = Self { subframes, by_default: output.0.is_empty(), ..Self::default() };
        for path in output.0.into_iter().chain(files.by_default.then(|| DEFAULT_OUTPUT.into())) {
            files.add(path, optics, split_channels)?;
        }
        if let Some(Output(path)) = preview {
            files.preview = Some(Preview::new(&path)?);
            files.list(&path, 1, |_| None);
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
                    self.list(&image.path, self.subframes, |path| format.record_path(path));
                    self.images.push(image);
                }
            }
            (None, Some(format)) => {
                format.check_built_in(&path)?;
                self.list(&path, self.subframes, |_| None);
                self.fields.push((path, format));
            }
            (None, None) => {
                let why = format!("must end in {images} for fringes, or in {fields} for the field");
                return Err(refusal(&path, &why));
            }
        }
        Ok(())
    }

    /// Notes the `count` files of one output, each with any record that lies beside it.
    fn list(&mut self, path: &Path, count: usize, record: impl Fn(&Path) -> Option<PathBuf>) {
        for file in (0..count).map(|index| numbered(path, index, count)) {
            self.all.extend([Some(file.clone()), record(&file)].into_iter().flatten());
        }
        self.names.push(show_series(path, count));
        self.names.extend(record(path).map(|beside| match count {
            1 => beside.display().to_string(),
            _ => "their records".into(),
        }));
    }

    fn tell(&self, run: &mut Run) {
        let names: Vec<_> = self.all.iter().map(|path| path.display().to_string()).collect();
        let aside = if self.by_default { " (-o FILE chooses another name or format)" } else { "" };
        run.note(format!("wrote {}{aside}", self.names.join(", ")));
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
