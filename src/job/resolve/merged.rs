//! A job's settings, once every source has had its say.

use std::path::PathBuf;

use crate::job::bench::{self, Encoder, Panel, Uses};
use crate::job::journal::Journal;
use crate::job::settings::{Group, Layers, Outputs, Setting, SettingKind};
use crate::values::require;
use crate::{Bench, Error, Optics, Result};

/// The library's names for parameters that come from an input's content, and are not wrong usage.
const DATA: [&str; 3] = ["cloud", "field", "mesh"];

/// A job's settings over those of its panel file, from [`Job::merge`](crate::job::Job::merge).
#[derive(Debug, Clone)]
pub struct Merged {
    command: &'static str,
    settings: Vec<&'static Setting>,
    pub(crate) layers: Layers,
    /// The config files, which no output may replace.
    configs: Vec<PathBuf>,
}

/// How a hologram will be shown, which decides whether its bench has an encoder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Showing {
    /// The depth of a grey level, unless a setting gives it.
    pub(crate) bits: u32,
    pub(crate) has_levels: bool,
    pub(crate) has_preview: bool,
    pub(crate) records_encoder: bool,
}

impl Showing {
    /// As the field itself, like a command's `.npy`.
    pub const FIELD: Self =
        Self { bits: 8, has_levels: false, has_preview: false, records_encoder: false };
    /// As the panel's grey levels, like a command's `.png`.
    pub const LEVELS: Self = Self { has_levels: true, records_encoder: true, ..Self::FIELD };

    /// The bench that a hologram is made for. A preview's encoder has no say in that.
    pub(crate) fn modelled(self, bench: &Bench) -> Bench {
        let bench = bench.clone();
        if self.has_levels { bench } else { Bench { encoder: None, ..bench } }
    }

    /// What a generator that `uses` so much of the bench needs of it, to be shown like this.
    pub(crate) fn needs(self, uses: Uses) -> Uses {
        let bits = (self.has_levels || self.has_preview).then_some(self.bits);
        Uses { bits, light: uses.light || self.has_preview, ..uses }
    }
}

impl Merged {
    pub(crate) fn new(
        command: &'static str,
        settings: Vec<&'static Setting>,
        mut layers: Layers,
        configs: Vec<PathBuf>,
        journal: &mut Journal,
    ) -> Result<Self> {
        bench::load(&mut layers)?;
        journal.settle("command", command);
        journal.record("holo-gen", env!("CARGO_PKG_VERSION"));
        Ok(Self { command, settings, layers, configs })
    }

    /// A generator's size, pitch and wavelengths.
    pub fn optics(&self, journal: &mut Journal) -> Result<Optics> {
        self.take::<Panel>(journal)?.optics()
    }

    /// The bench on which grey levels are shown. Its calibration's files are read.
    pub fn bench(&self, optics: &Optics, journal: &mut Journal) -> Result<Bench> {
        self.bench_for(optics, Showing::LEVELS, Uses::default(), journal)
    }

    /// Puts what the library refused in the user's terms: as a setting, or as a faulty input.
    pub fn locate(&self, error: Error) -> Error {
        let Error::Invalid { name, reason } = error else { return error };
        match (self.named_inputs().first(), self.setting(&name)) {
            (Some(input), _) if DATA.contains(&name.as_str()) => Error::format(input, None, reason),
            (_, Some(setting)) => Error::invalid(self.layers.label(setting), reason),
            (_, None) => Error::invalid(name, reason),
        }
    }

    /// How a hologram that is searched for will be shown. With crosstalk, even a field is right only as
    /// its own panel's levels.
    pub(crate) fn showing_of_search(&self, showing: Showing) -> Result<Showing> {
        let is_blurred = self.read::<Encoder>()?.crosstalk.0.is_some();
        Ok(if is_blurred {
            Showing { has_levels: true, records_encoder: true, ..showing }
        } else {
            showing
        })
    }

    /// The bench of a generator that `uses` so much of it, which goes into the record.
    pub(crate) fn bench_for(
        &self,
        optics: &Optics,
        showing: Showing,
        uses: Uses,
        journal: &mut Journal,
    ) -> Result<Bench> {
        self.require::<Encoder>()?;
        let mut resolved = bench::resolve(&self.layers, optics, showing.needs(uses), journal)?;
        if !showing.records_encoder {
            bench::forget_encoder(&mut resolved.record);
        }
        for (name, value) in resolved.record {
            journal.record(&name, value);
        }
        Ok(resolved.bench)
    }

    /// A group's values, which go into the record.
    pub(crate) fn take<G: Group>(&self, journal: &mut Journal) -> Result<G> {
        let group: G = self.read()?;
        for (name, value) in group.to_record() {
            journal.record(&name, value);
        }
        Ok(group)
    }

    /// A group's values, where they are no part of the result.
    pub(crate) fn read<G: Group>(&self) -> Result<G> {
        self.require::<G>().and_then(|()| G::read(&self.layers))
    }

    /// Whether the command has a group's settings.
    pub(crate) fn offers<G: Group>(&self) -> bool {
        G::SETTINGS.iter().all(|wanted| self.settings.iter().any(|it| it.field == wanted.field))
    }

    fn require<G: Group>(&self) -> Result<()> {
        require(self.offers::<G>(), "command", || {
            format!("`{}` does not have these settings", self.command)
        })
    }

    /// Those of a group's settings that were given, as they were called.
    pub(crate) fn given<G: Group>(&self) -> Vec<String> {
        let layers = &self.layers;
        G::SETTINGS.iter().filter(|it| layers.has(it)).map(|it| layers.label(it)).collect()
    }

    /// Whether the setting of this name was given.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.setting(name).is_some_and(|setting| self.layers.has(setting))
    }

    pub(crate) fn settings(&self) -> &[&'static Setting] {
        &self.settings
    }

    fn setting(&self, name: &str) -> Option<&'static Setting> {
        Setting::find(self.settings.iter().copied(), name).ok()
    }

    /// Every file that the job is told to read.
    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        [self.named_inputs(), self.configs.clone()].concat()
    }

    fn named_inputs(&self) -> Vec<PathBuf> {
        let kinds =
            [SettingKind::Input, SettingKind::Inputs, SettingKind::File, SettingKind::Files];
        let settings = self.settings.iter().filter(|setting| kinds.contains(&setting.kind));
        settings.filter_map(|it| self.layers.value(it).ok()).flat_map(|Outputs(all)| all).collect()
    }
}
