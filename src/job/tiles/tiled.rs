//! The course of a job in tiles: what is left to do, whether the disk has room, and who does it.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;

use serde_json::{Map, Value as Json, json};

use super::join::record_of;
use super::make::Making;
use super::plan::{FIELD_BITS, Tiled};
use crate::io::parts::{Folder, Parts};
use crate::io::trail::stored;
use crate::io::{folder_of, read_record};
use crate::job::journal::{Journal, Stage};
use crate::job::resolve::Role;
use crate::job::run::Crew;
use crate::job::settings::{show_bytes, show_count};
use crate::job::write::{Index, Kind, Records};
use crate::plate::Sources;
use crate::{Error, Result};

/// What gives a job in tiles its holograms.
pub(crate) trait Scenes {
    /// Turns the record of the job, or of an earlier frame, into this frame's.
    fn describe(&mut self, frame: usize, job: &mut Map<String, Json>) -> Result<()>;

    fn sources(&mut self, index: Index, journal: &mut Journal) -> Result<Sources>;

    /// Writes the picture `to` of a finished hologram.
    fn preview(&self, hologram: &Path, to: &Path, journal: &mut Journal) -> Result<()>;
}

/// One hologram of the job.
struct Hologram<'a> {
    tiled: &'a Tiled<'a>,
    index: Index,
    records: Records,
    folder: Folder,
}

impl Tiled<'_> {
    pub(crate) fn run(
        &self,
        crew: &mut Crew,
        scenes: &mut impl Scenes,
        journal: &mut Journal,
    ) -> Result<()> {
        let (files, role) = (&self.delivery.files, self.delivery.sharing.role);
        let ([frames, subframes], mut job) = (files.counts, journal.recorded());
        // The units that have been made, and those that were found finished.
        let mut tally = [0; 2];
        for frame in 0..frames {
            journal.enter(Stage::Read)?;
            scenes.describe(frame, &mut job)?;
            for subframe in 0..subframes {
                let hologram = Hologram::new(self, [frame, subframe], job.clone());
                let (label, count) =
                    (self.delivery.sequence.label(frame), frame * subframes + subframe);
                let left = (frames * subframes - count) as u64;
                let own = journal.about(label, false, |it| hologram.run(left, crew, scenes, it))?;
                tally = [tally[0] + own[0], tally[1] + own[1]];
            }
            if let Some([hologram, to]) =
                files.previewed(frame).filter(|_| !matches!(role, Role::Task { .. }))
            {
                scenes.preview(&hologram, &to, journal)?;
            }
        }
        journal.fact("made", tally[0]);
        journal.fact("skipped", tally[1]);
        match role {
            Role::Task { index, count } => {
                let (made, kept) = (show_count(tally[0], "tile"), tally[1]);
                journal.note(format!(
                    "task {index}/{count} made {made} and kept {kept}; --join comes last"
                ));
                journal.fact("outputs", json!([]));
            }
            Role::Alone | Role::Join => files.tell(journal),
        }
        journal.report_record();
        Ok(())
    }
}

impl<'a> Hologram<'a> {
    fn new(tiled: &'a Tiled, index: Index, job: Map<String, Json>) -> Self {
        let mut records = tiled.delivery.records(job, index[1], false);
        (records.of_image.size, records.of_field.size) =
            (Some(tiled.window.size), Some(tiled.window.size));
        let (first, _) = tiled.delivery.files.outputs(index).swap_remove(0);
        let mut job = stored(&records.of_image, &first).job;
        job.extend(
            records.of_field.job.get_key_value("field-gain").map(|(a, b)| (a.clone(), b.clone())),
        );
        job.insert("output".into(), json!(Vec::from_iter(tiled.kinds().map(|(_, bits)| bits))));
        Self { tiled, index, records, folder: Folder::new(&first, job.into()) }
    }

    /// Returns the units that it has made, and those that it found finished. So many holograms are `left`.
    fn run(
        &self,
        left: u64,
        crew: &mut Crew,
        scenes: &mut impl Scenes,
        journal: &mut Journal,
    ) -> Result<[usize; 2]> {
        let (tiled, delivery) = (self.tiled, self.tiled.delivery);
        let (role, keeps) = (delivery.sharing.role, delivery.sequence.keeps_work());
        if keeps && self.is_written() {
            journal.note("the outputs are finished already");
            return if matches!(role, Role::Task { .. }) {
                Ok([0; 2])
            } else {
                self.folder.remove().map(|()| [0; 2])
            };
        }
        let begun = self.folder.open();
        let begun = if keeps { begun? } else { begun.unwrap_or_default() };
        self.check_disk(left, journal)?;
        let (parts, tally) = match role {
            Role::Join => (self.gathered(begun)?, [0; 2]),
            _ => self
                .make(begun, crew, scenes, journal)
                .inspect_err(|_| self.tell_of_parts(journal))?,
        };
        journal.fact("tile", parts.tile);
        journal.fact("tiles", tiled.cut(parts.tile).units());
        if !matches!(role, Role::Task { .. }) {
            let joined = tiled.join((self.index, &self.records), &parts, journal);
            joined.inspect_err(|_| self.tell_of_parts(journal))?;
            self.folder.remove()?;
            if !self.folder.others().is_empty() {
                let outer = self.folder.outer().display();
                journal.warn(format!(
                    "{outer} has the tiles of another job; delete it if they are not wanted"
                ));
            }
        }
        Ok(tally)
    }

    /// Whether every output is there, with this hologram's record.
    fn is_written(&self) -> bool {
        self.tiled.delivery.files.outputs(self.index).into_iter().all(|(path, kind)| {
            let files = match kind {
                Kind::Image(format, _) => format.files(&path, self.tiled.window.size),
                Kind::Field(_) => vec![path.clone()],
            };
            let job = record_of(&self.records, kind, &path).job;
            files.iter().all(|file| file.is_file())
                && read_record(&path).is_ok_and(|it| it.is_some_and(|it| it.job == job))
        })
    }

    /// States the size of the outputs and of the parts, and refuses what will not fit.
    fn check_disk(&self, holograms: u64, journal: &mut Journal) -> Result<()> {
        let Self { tiled, folder, .. } = self;
        let (pixels, channels) =
            (tiled.window.size.iter().product::<usize>() as u64, tiled.delivery.optics.channels());
        let bits: usize = tiled.kinds().map(|(_, bits)| channels * bits).sum();
        let (parts, mut kept) = (pixels * bits as u64 / 8, 0);
        let mut needs = BTreeMap::new();
        let mut need = |path: &Path, bytes: u64| {
            let (_, sum) = needs.entry(folder_of(path)).or_insert((path.to_owned(), 0u64));
            *sum = sum.saturating_add(bytes);
        };
        for (path, kind) in tiled.delivery.files.outputs(self.index) {
            let depth = tiled.levels.as_ref().map_or(0, |it| it.1);
            let bytes = holograms.saturating_mul(match kind {
                Kind::Image(format, own) => {
                    format.likely_bytes(pixels, depth * own.map_or(channels, |_| 1))
                }
                Kind::Field(_) => pixels * (channels * FIELD_BITS / 8) as u64,
            });
            kept = bytes.saturating_add(kept);
            need(&path, bytes);
        }
        need(folder.outer(), parts.saturating_sub(folder.bytes()));
        if self.index == [0; 2] {
            let [outputs, meanwhile] = [kept, parts].map(show_bytes);
            journal.note(format!(
                "the outputs will take about {outputs}, and the tiles {meanwhile} until then"
            ));
            journal.fact("disk", json!({"outputs": kept, "tiles": parts}));
        }
        for (place, (path, bytes)) in needs {
            // Where the system cannot tell, a write will.
            if let Some(free) =
                place.and_then(|it| fs4::available_space(it).ok()).filter(|&free| free < bytes)
            {
                let [needed, free] = [bytes, free].map(show_bytes);
                let reason =
                    format!("the job needs about {needed} on its disk, where {free} are free");
                return Err(Error::io(&path, io::Error::new(ErrorKind::StorageFull, reason)));
            }
        }
        Ok(())
    }

    /// Makes what this process has to, of any parts that have been `begun`.
    fn make(
        &self,
        mut begun: Option<Parts>,
        crew: &mut Crew,
        scenes: &mut impl Scenes,
        journal: &mut Journal,
    ) -> Result<(Parts, [usize; 2])> {
        let (tiled, delivery) = (self.tiled, self.tiled.delivery);
        let (role, keeps) = (delivery.sharing.role, delivery.sequence.keeps_work());
        let lacking = |parts: &Parts, journal: &mut Journal| {
            let (cut, mut units) = (tiled.cut(parts.tile), Vec::new());
            let (range, step) = role.share(cut.units());
            for unit in range.clone().step_by(step) {
                journal.enter(Stage::Read)?;
                let is_held =
                    keeps && tiled.kinds().all(|kind| parts.has(Tiled::part(&cut, unit, kind)));
                units.extend((!is_held).then_some(unit));
            }
            Result::Ok((range.step_by(step).len() - units.len(), units))
        };
        let found = begun.as_ref().filter(|_| keeps).map(|it| lacking(it, journal)).transpose()?;
        if let Some((parts, (kept, _))) =
            begun.clone().zip(found.clone()).filter(|it| it.1.1.is_empty())
        {
            return Ok((parts, [0, kept]));
        } else if begun.is_some() && !keeps {
            journal.warn(
                "an earlier run left tiles of this job, which are made again; --resume keeps them",
            );
        }

        journal.enter(Stage::Plan)?;
        let sources = &scenes.sources(self.index, journal)?;
        let making = Making { tiled, sources };
        if begun.is_none() || !keeps {
            let tile = making.cut(tiled.window, crew, role.share(0).1)?.tile;
            if !keeps && begun.is_none_or(|parts| parts.tile != tile) {
                self.folder.remove()?;
            }
            begun = Some(self.folder.begin(tile)?);
        }
        let parts = begun.expect("it has been begun");
        let ((kept, units), cut) =
            (found.map_or_else(|| lacking(&parts, journal), Ok)?, tiled.cut(parts.tile));
        let ([width, height], all) = (parts.tile, show_count(cut.units(), "tile"));
        journal.note(format!(
            "{all} of {width}x{height}: {} to make, and {kept} from before",
            units.len()
        ));
        if !units.is_empty() {
            making.make((&cut, &units), &parts, crew, journal)?;
        }
        Ok((parts, [units.len(), kept]))
    }

    /// The parts, if the tasks have made them all.
    fn gathered(&self, begun: Option<Parts>) -> Result<Parts> {
        let refuse = |reason| Err(Error::format(self.folder.outer(), None, reason));
        let Some(parts) = begun else {
            return refuse(match self.folder.others().first() {
                Some(names) => format!(
                    "it has the tiles of another job, which differs in {}",
                    names.join(", ")
                ),
                None => "no task has made any tiles there; run the same command with --share first"
                    .into(),
            });
        };
        let cut = self.tiled.cut(parts.tile);
        let is_lost = |&unit: &usize| {
            self.tiled.kinds().any(|kind| !parts.lists(Tiled::part(&cut, unit, kind)))
        };
        match (0..cut.units()).filter(is_lost).count() {
            0 => Ok(parts),
            lost => refuse(format!(
                "{lost} of {} are not there; run the tasks again, or this command with --resume in place of --join",
                show_count(cut.units(), "tile")
            )),
        }
    }

    /// After a failure, says what is kept. If nothing is, nothing is left behind.
    fn tell_of_parts(&self, journal: &mut Journal) {
        if self.folder.has_parts() {
            let outer = self.folder.outer().display();
            journal
                .note(format!("the finished tiles are kept in {outer}; --resume makes the rest"));
        } else if self.tiled.delivery.sharing.role == Role::Alone {
            let _ = self.folder.remove();
        }
    }
}
