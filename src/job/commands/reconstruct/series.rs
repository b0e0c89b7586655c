//! A hologram, or the subframes whose light is averaged.

use std::path::{Path, PathBuf};

use super::source::{Reader, Source};
use crate::backend::Backend;
use crate::job::journal::{Journal, Stage};
use crate::job::resolve::{MAX_SUBFRAMES, Merged};
use crate::job::settings::{Count, settings};
use crate::job::write::{numbered, show_series};
use crate::reconstruct::{Intensity, Mean, Plan};
use crate::{DeviceField, Error, Optics, Result, encode};

settings! {
    /// How many holograms are looked at.
    pub(super) struct Averaging under "Focus" {
        /// Average the first N subframes, a_000.png and so on for the hologram a.png. If not given,
        /// and there is no a.png itself, all that are recorded
        subframes: Option<Count<MAX_SUBFRAMES>>,
    }
}

/// The files of one hologram's subframes.
pub(super) struct Series {
    pub(super) paths: Vec<PathBuf>,
    /// The subframes that are looked at, and those in each file.
    count: usize,
    sharing: usize,
    pub(super) reader: Reader,
}

impl Series {
    /// Finds the files that `path` stands for, and reads the first.
    pub(super) fn resolve(
        merged: &Merged,
        path: &Path,
        journal: &mut Journal,
    ) -> Result<(Self, Source)> {
        let asked = merged.read::<Averaging>()?.subframes.map(|Count(count)| count);
        let (reader, first, name) =
            (Reader::resolve(merged)?, numbered(path, 0, 2), path.display());
        let has_series = first.exists();
        let refuse = |reason| Err(Error::invalid("subframes", reason));
        if path.exists() || (!has_series && asked.unwrap_or(1) == 1) {
            let source = reader.read(path, 0)?;
            let (count, sharing) = (asked.unwrap_or(source.holds), source.holds);
            if has_series && asked.is_none() {
                let first = first.display();
                journal.note(format!(
                    "looking at {name} alone; --subframes N averages {first} and on"
                ));
            }
            if count <= sharing {
                if count > 1 {
                    journal.note(format!("averaging {count} subframes from the bit planes"));
                    journal.fact("subframes", count);
                }
                return Ok((Self { paths: vec![path.into()], count, sharing, reader }, source));
            } else if sharing > 1 && !has_series {
                return refuse(format!("{name} has {sharing}"));
            }
        }
        if !has_series && path.exists() {
            return refuse(format!(
                "there is no {}; for a_000.png and on, name a.png",
                first.display()
            ));
        }
        let source = reader.read(&first, 0)?;
        let made = source.record.job.get("subframes").and_then(|count| count.as_u64());
        let made = made.filter(|count| (1..=MAX_SUBFRAMES as u64).contains(count));
        let count = match (asked, made.map(|count| count as usize)) {
            // Any further files are left from another job.
            (Some(asked), Some(made)) if asked > made => {
                return refuse(format!("{name} has {made}"));
            }
            (Some(count), _) | (None, Some(count)) => count,
            (None, None) => {
                return refuse(format!(
                    "{name} does not record how many; give them, or name one frame of a sequence"
                ));
            }
        };
        let (sharing, files) = (source.holds, count.div_ceil(source.holds));
        if files > 1 {
            journal.note(format!("averaging {}", show_series(path, files)));
        }
        journal.fact("subframes", count);
        let paths = (0..files).map(|index| numbered(path, index, 2)).collect();
        Ok((Self { paths, count, sharing, reader }, source))
    }
}

/// The light of a series. One subframe is on the device at a time, and each is read again for every
/// plane, so that memory does not grow with their number.
pub(super) struct Shown {
    series: Series,
    /// The one that is undone, if any.
    encoder: Option<encode::Options>,
    hologram: DeviceField,
    /// Which subframe that is.
    loaded: usize,
    /// The light that was supplied to make each.
    supplied: Vec<f64>,
}

impl Shown {
    pub(super) fn new(
        series: Series,
        first: Source,
        optics: &Optics,
        encoder: Option<encode::Options>,
        backend: &Backend,
        journal: &mut Journal,
    ) -> Result<Self> {
        let (light, supplied) =
            series.reader.light(first, optics, encoder.as_ref(), backend, journal)?;
        let hologram = DeviceField::from_field_on(&light, backend)?;
        let supplied = vec![supplied; series.count];
        Ok(Self { series, encoder, hologram, loaded: 0, supplied })
    }

    /// The mean intensity in the plan's plane. `progress` hears the share done.
    pub(super) fn look(
        &mut self,
        plan: &mut Plan,
        progress: impl Fn(f64) -> Result<()>,
        journal: &mut Journal,
    ) -> Result<Intensity> {
        let (mut mean, count) = (Mean::new(), self.series.count);
        for index in 0..count {
            if index != self.loaded {
                journal.enter(Stage::Read)?;
                journal.about(None, true, |journal| self.load(index, journal))?;
            }
            journal.enter(Stage::Compute)?;
            plan.run_light(&self.hologram, self.encoder.is_some())?;
            mean.add(plan.read()?)?;
            progress((index + 1) as f64 / count as f64)?;
        }
        Ok(mean.finish().expect("there is at least one subframe"))
    }

    /// The mean light that was supplied, once every subframe has been looked at.
    pub(super) fn supplied(&self) -> f64 {
        self.supplied.iter().sum::<f64>() / self.supplied.len() as f64
    }

    fn load(&mut self, index: usize, journal: &mut Journal) -> Result<()> {
        let (Series { paths, sharing, reader, .. }, optics) =
            (&self.series, self.hologram.optics());
        let (source, backend) = (
            reader.read_like(&paths[index / sharing], index % sharing, optics)?,
            self.hologram.backend(),
        );
        let (light, supplied) =
            reader.light(source, optics, self.encoder.as_ref(), backend, journal)?;
        (self.loaded, self.supplied[index]) = (index, supplied);
        self.hologram.write(&light)
    }
}
