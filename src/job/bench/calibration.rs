//! A panel's look-up tables, flatness maps and wavefronts, from files or from arrays.

use ndarray::{Array2, Ix3};
use serde_json::{Map, Value as Json, json};

use super::groups::Encoder;
use crate::job::journal::Journal;
use crate::job::settings::{Grays, Group, Layers, Origin, Tables};
use crate::{Error, Result, io, panel};

/// Reads the tables of an encoder that has so many bits.
pub(super) struct Calibration<'a, 'j> {
    pub(super) encoder: &'a Encoder,
    pub(super) bits: u32,
    pub(super) layers: &'a Layers,
    pub(super) journal: &'a mut Journal<'j>,
    /// Takes what is needed besides the settings, for the tables to be undone.
    pub(super) record: &'a mut Map<String, Json>,
}

impl Calibration<'_, '_> {
    pub(super) fn luts(&mut self) -> Result<Vec<Vec<u16>>> {
        if let Some(array) = &self.encoder.lut.array {
            if let Some(bad) = array.iter().find(|&&level| f64::from(level as u16) != level) {
                return Err(Error::invalid("lut", format!("{bad} is not a grey level")));
            }
            return Ok(array.outer_iter().map(|row| row.mapv(|it| it as u16).to_vec()).collect());
        }
        let (bits, mut luts) = (self.bits, Vec::new());
        for path in &self.encoder.lut.files {
            let lut = io::read_lut(path)?;
            let (name, rows) = (path.display(), lut.len());
            self.journal
                .note(format!("applying {name}: the panel's driver must not apply it again"));
            if !rows.is_power_of_two() {
                self.journal.warn(format!(
                    "{name} has {rows} rows, which is unusual; is one missing or damaged?"
                ));
            }
            // One with no more rows than those bits have levels is refused.
            if let Some(own) = panel::fewer_bits(&lut, bits).filter(|own| rows > 1 << own) {
                self.journal.warn(format!(
                    "{name} has only levels of {own} bits, on a panel of {bits}; if it was made for \
                     {own} bits, scale its levels up"
                ));
            }
            self.append("lut-checksum", io::checksum(&lut));
            luts.push(lut);
        }
        Ok(luts)
    }

    /// In radians.
    pub(super) fn flatness(&mut self) -> Result<Vec<Array2<f32>>> {
        if let Some(array) = &self.encoder.flatness.array {
            return Ok(array.outer_iter().map(|map| map.mapv(|phase| phase as f32)).collect());
        }
        let paths = &self.encoder.flatness.files;
        let given = self.encoder.flatness_level.as_ref().map_or(&[][..], |Grays(levels)| levels);
        if given.len() > 1 && !paths.is_empty() && given.len() != paths.len() {
            let reason =
                format!("give one, or one for each file: {}, not {}", paths.len(), given.len());
            return Err(Error::invalid("flatness-level", reason));
        }
        let in_radians = paths.iter().filter(|path| io::holds_radians(path)).count();
        if in_radians > 0 && in_radians < paths.len() {
            return Err(Error::invalid(
                "flatness",
                "give images or .npy files, and not some of each",
            ));
        }
        let mut maps = Vec::new();
        for (index, path) in paths.iter().enumerate() {
            if io::holds_radians(path) {
                maps.push(io::read_radians(path)?);
                self.append("flatness-checksum", io::file_checksum(path)?);
                continue;
            }
            let map = io::read_flatness(path)?;
            let level = panel::of_channel(given, index).copied().unwrap_or_else(|| {
                let (name, level) = (path.display(), map.likely_two_pi_level());
                self.journal
                    .note(format!("{name} is taken to have 2π at --flatness-level {level}"));
                level
            });
            self.ask_for_two_pi_level(level);
            self.append("flatness-level", level);
            self.append("flatness-checksum", map.checksum());
            maps.push(map.radians(level)?);
        }
        Ok(maps)
    }

    /// Wavefronts, whose files' checksums are recorded under this `key`.
    pub(super) fn radians(&mut self, given: &Tables<Ix3>, key: &str) -> Result<Vec<Array2<f32>>> {
        if let Some(array) = &given.array {
            return Ok(array.outer_iter().map(|map| map.mapv(|phase| phase as f32)).collect());
        }
        let mut maps = Vec::new();
        for path in &given.files {
            if !io::holds_radians(path) {
                let reason = "a wavefront is radians in a .npy file; a correction as an image is a --flatness";
                return Err(Error::format(path, None, reason));
            }
            maps.push(io::read_radians(path)?);
            self.append(key, io::file_checksum(path)?);
        }
        Ok(maps)
    }

    /// A Hamamatsu reaches 2π short of its last grey level, and a map that wraps short of its range
    /// hints at such a panel. Where it wraps tells nothing: some maps are scaled to the panel's
    /// level, and some are not.
    fn ask_for_two_pi_level(&mut self, wrap: u32) {
        let (encoder, layers) = (self.encoder, self.layers);
        let is_told = ["two_pi_level", "levels"].iter().any(|it| layers.has(Encoder::setting(it)))
            || !encoder.lut.is_empty();
        let Some(range) = 1u32.checked_shl(self.bits) else { return };
        // The label of a setting from a panel file or a preset has that one's name.
        let is_hamamatsu =
            layers.label(Encoder::setting("bits")).to_lowercase().contains("hamamatsu");
        let is_short = is_hamamatsu || (!wrap.is_power_of_two() && wrap < range);
        // A recorded map has been asked about already.
        let is_new = layers.origins(Encoder::setting("flatness")).any(|it| *it != Origin::Record);
        if encoder.encoding.is_phase() && !is_told && is_short && is_new {
            self.journal.warn(
                "the image takes the panel to reach 2π only at the end of its grey levels; give \
                 --two-pi-level, from the panel's test sheet for this wavelength, since the \
                 flatness map does not tell it",
            );
        }
    }

    fn append(&mut self, key: &str, value: u32) {
        if let Json::Array(list) = self.record.entry(key).or_insert(json!([])) {
            list.push(value.into());
        }
    }
}
