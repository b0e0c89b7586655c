//! Settings, which the library's jobs parse and turn into options.

use std::ffi::OsString;
use std::path::PathBuf;

use holo_gen::job::{self, Message, Setup};
use holo_gen::ndarray::Array2;
use holo_gen::panel::Beam;
use holo_gen::{Device, encode};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use crate::call::{Progress, watched};
use crate::error::{Result, with_keywords};
use crate::field::Optics;

#[derive(IntoPyObject)]
pub(crate) struct Setting {
    name: String,
    help: String,
    hint: String,
    default: Option<String>,
    repeats: bool,
}

/// The settings that a command has.
#[pyfunction]
pub(crate) fn settings(command: &str) -> Result<Vec<Setting>> {
    let describe = |setting: &job::Setting| Setting {
        name: setting.name().replace('-', "_"),
        help: with_keywords(setting.help()),
        hint: setting.hint().into(),
        default: setting.default().map(Into::into),
        repeats: setting.kind().repeats(),
    };
    Ok(job::Job::new(command)?.settings().map(describe).collect())
}

/// The settings that were given as arrays, where a command would read files.
#[derive(Default)]
pub(crate) struct Measured {
    beam: Option<Beam>,
    flatness: Option<Vec<Array2<f32>>>,
    luts: Option<Vec<Vec<u16>>>,
}

impl Measured {
    pub(crate) fn beam(&self, setup: &mut Setup) -> holo_gen::Result<Beam> {
        self.beam.clone().map_or_else(|| setup.beam(), Ok)
    }

    pub(crate) fn calibrate(&self, encoder: encode::Options) -> encode::Options {
        let encoder = self.beam.iter().cloned().fold(encoder, encode::Options::beam);
        encoder.adjust_panel(|panel| {
            let panel = self.flatness.iter().fold(panel, |it, maps| it.flatness(maps.clone()));
            self.luts.iter().fold(panel, |it, luts| it.luts(luts.clone()))
        })
    }
}

#[pyclass(module = "holo_gen._native")]
pub(crate) struct Job {
    job: job::Job,
    measured: Measured,
    /// Whether each is a warning, and its text.
    #[pyo3(get)]
    messages: Vec<(bool, String)>,
    /// JSON objects, one for each use of the job.
    #[pyo3(get)]
    reports: Vec<String>,
    /// The device that has been started.
    #[pyo3(get)]
    device: String,
}

impl Job {
    /// Does `work` without the GIL.
    pub(crate) fn setup<T: Send>(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut Setup, &Measured) -> holo_gen::Result<T> + Send,
    ) -> Result<T> {
        let Self { job, measured, messages, .. } = self;
        let (value, report) =
            py.detach(|| job.setup(listener(messages), |setup| work(setup, measured)))?;
        self.reports.push(report.to_json());
        Ok(value)
    }

    /// The same, once the device has been started for these optics.
    pub(crate) fn plan<T: Send>(
        &mut self,
        py: Python<'_>,
        optics: &Optics,
        work: impl FnOnce(&mut Setup, &Measured, Device) -> holo_gen::Result<T> + Send,
    ) -> Result<T> {
        let (device, plan) = self.setup(py, |setup, measured| {
            let device = setup.start(&optics.0)?;
            Ok((device, work(setup, measured, device)?))
        })?;
        self.device = device.to_string();
        Ok(plan)
    }
}

fn listener(messages: &mut Vec<(bool, String)>) -> impl FnMut(Message) {
    |message| match message {
        Message::Warning(text) => messages.push((true, with_keywords(text))),
        Message::Note(text) | Message::Answer(text) => messages.push((false, with_keywords(text))),
        _ => {}
    }
}

#[pymethods]
impl Job {
    #[new]
    fn new(command: &str) -> Result<Self> {
        let (job, measured) = (job::Job::new(command)?, Measured::default());
        Ok(Self { job, measured, messages: Vec::new(), reports: Vec::new(), device: String::new() })
    }

    fn set(&mut self, name: &str, words: Vec<OsString>) -> Result<()> {
        Ok(self.job.set(name, words).map(drop)?)
    }

    fn load(&mut self, path: PathBuf) -> Result<()> {
        Ok(self.job.load(path).map(drop)?)
    }

    fn set_beam(&mut self, intensity: PyReadonlyArray2<'_, f64>) -> Result<()> {
        self.measured.beam = Some(Beam::measured(intensity.as_array())?);
        Ok(())
    }

    fn set_flatness(&mut self, radians: Vec<PyReadonlyArray2<'_, f32>>) {
        self.measured.flatness =
            Some(radians.iter().map(|map| map.as_array().to_owned()).collect());
    }

    fn set_luts(&mut self, luts: Vec<Vec<u16>>) {
        self.measured.luts = Some(luts);
    }

    fn optics(&mut self, py: Python<'_>) -> Result<Optics> {
        self.setup(py, |setup, _| setup.optics().map(Optics))
    }

    fn start(&mut self, py: Python<'_>, optics: &Optics) -> Result<()> {
        self.plan(py, optics, |_, _, _| Ok(()))
    }

    /// Checks the calibration, and returns the panel's bit depth.
    fn bits(&mut self, py: Python<'_>, optics: &Optics) -> Result<u32> {
        self.setup(py, |setup, measured| {
            let encoder = measured.calibrate(setup.encoder(&optics.0)?);
            encoder.levels(&optics.0).map(|_| encoder.bits())
        })
    }

    fn run(&mut self, py: Python<'_>, progress: Progress) -> Result<()> {
        let Self { job, messages, .. } = self;
        let report = watched(py, progress, |monitor| Ok(job.run(monitor, listener(messages))?))?;
        self.reports.push(report.to_json());
        Ok(())
    }
}
