//! The bench's part of a record.
//!
//! A record names the calibration's files, and holds their checksums, so that what is undone is
//! surely what was applied.

use std::path::Path;

use serde_json::{Map, Value as Json};

use super::groups::{Encoder, PARTS, Sensor};
use super::resolve::Resolved;
use crate::io::{Record, trail};
use crate::job::journal::Journal;
use crate::job::settings::{Group, Layers, Origin, Setting, SettingKind};
use crate::{Error, Result};

const CHECKSUMS: [&str; 4] =
    ["lut-checksum", "flatness-checksum", "wavefront-checksum", "zero-order-phase-checksum"];
/// The settings that may have a value for each channel.
const BY_CHANNEL: [&str; 17] = [
    "wavelength",
    "levels-wavelength",
    "focus-offset",
    "two-pi-level",
    "lut",
    "lut-trail",
    "flatness",
    "flatness-trail",
    "flatness-level",
    "wavefront",
    "wavefront-trail",
    "zero-order",
    "zero-order-phase",
    "zero-order-phase-trail",
    "beam",
    "beam-trail",
    "beam-checksum",
];

fn files() -> impl Iterator<Item = &'static Setting> {
    Encoder::SETTINGS.iter().filter(|setting| setting.kind == SettingKind::Files)
}

/// Takes the encoder out of a job that is recorded with a field, which has had none of it applied.
pub(in crate::job) fn forget_encoder(job: &mut Map<String, Json>) {
    let names = Encoder::SETTINGS.iter().map(Setting::name).chain(CHECKSUMS.map(String::from));
    for name in names {
        job.remove(&name);
    }
}

/// Takes the beam and the pixels out of the job of a field that was not searched for. Such a field
/// is the light itself, and no modulation of the beam.
pub(in crate::job) fn forget_light(job: &mut Map<String, Json>) {
    for name in ["beam", "beam-checksum", "fill-factor", "zero-order"] {
        job.remove(name);
    }
}

/// Whether the field with this record shows its scene only on the panel that it was searched for.
/// The zero order adds to that panel's levels, crosstalk blurs them, and the pixels' envelope moves with its steering.
pub(in crate::job) fn needs_encoder(job: &Map<String, Json>) -> bool {
    job.get("zero-order").is_some_and(|share| share.as_f64() != Some(0.0))
        || (job.contains_key("crosstalk") && job.contains_key("iterations"))
        || (job.contains_key("fill-factor") && job.contains_key("encoding"))
}

/// The record of one of an image's channels.
pub(in crate::job) fn of_channel(record: &Record, channel: usize) -> Record {
    let one = |list: &Option<Vec<f64>>| list.as_ref().map(|list| vec![list[channel]]);
    let mut record = Record {
        wavelengths: one(&record.wavelengths),
        powers: one(&record.powers),
        ..record.clone()
    };
    for name in BY_CHANNEL.into_iter().chain(CHECKSUMS) {
        if let Some(Json::Array(list)) = record.job.get_mut(name) {
            *list = Vec::from_iter(crate::panel::of_channel(list, channel).cloned());
        }
    }
    for name in ["levels", "crosstalk", "camera-place"] {
        if let Some(Json::String(rows)) = record.job.get_mut(name) {
            *rows = rows.split('/').nth(channel).unwrap_or(rows).into();
        }
    }
    record
}

/// Gives `layers` the [`PARTS`] and any camera that the record of `input` has.
pub(in crate::job) fn inherit(
    layers: &mut Layers,
    recorded: &Map<String, Json>,
    input: &Path,
) -> Result<()> {
    let recorded = trail::resolved(recorded, input);
    let mut all = PARTS.into_iter().chain([Sensor::SETTINGS]);
    all.try_for_each(|settings| layers.inherit(settings, &recorded, input))
}

/// Gives `layers` the encoder that the record of `image` has.
pub(in crate::job) fn inherit_encoder(
    layers: &mut Layers,
    recorded: &Map<String, Json>,
    image: &Path,
) -> Result<()> {
    let mut recorded = trail::resolved(recorded, image);
    // Where a record names no wavelength for its phases, every channel had them.
    if let Some(own) = recorded.get("wavelength").cloned()
        && recorded.get("levels").is_some_and(Json::is_array)
        && own.as_array().is_some_and(|list| list.len() > 1)
        && !layers.has(Encoder::setting("levels"))
    {
        recorded.entry("levels-wavelength").or_insert(own);
    }
    for name in files().filter(|setting| !layers.has(setting)).map(Setting::name) {
        let list = recorded.get(&name).and_then(Json::as_array).into_iter().flatten();
        if let Some(old) = list.filter_map(Json::as_str).find(|old| !Path::new(old).is_file()) {
            let old = trail::last_name(old);
            let reason = format!(
                "it was made with --{name} {old}, which must be undone and is not found; put that \
                 file beside it, or give --{name} FILE, or --{name} none"
            );
            return Err(Error::format(image, None, reason));
        }
    }
    layers.inherit(Encoder::SETTINGS, &recorded, image)
}

impl Resolved {
    /// Compares the calibration's files with those that made `image`.
    pub(in crate::job) fn check_files(
        &self,
        layers: &Layers,
        recorded: &Map<String, Json>,
        image: &Path,
        journal: &mut Journal,
    ) -> Result<()> {
        for (setting, key) in files().zip(CHECKSUMS) {
            let Some((then, now)) = recorded.get(key).zip(self.record.get(key)) else { continue };
            let name = setting.name();
            if then == now {
                continue;
            }
            if layers.origins(setting).all(|origin| *origin == Origin::Record) {
                let reason =
                    format!("its --{name} file has changed since; give --{name} the old one");
                return Err(Error::format(image, None, reason));
            }
            journal.warn(format!("--{name} is not the one that {} was made with", image.display()));
        }
        Ok(())
    }
}
