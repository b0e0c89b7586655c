//! A job's searches, each of which makes several of the subframes that its line asks for one by one.

use std::path::Path;

use super::review::{solve, tell_of_eyebox, tell_of_quality};
use super::typed::Search;
use crate::backend::Backend;
use crate::io::{self, FieldFormat};
use crate::job::bench::{self, Uses};
use crate::job::journal::{Journal, Stage};
use crate::job::resolve::Delivery;
use crate::job::run::{Line, Order};
use crate::job::settings::{File, Layers, Value, show_count};
use crate::optimize::{Eyebox, Options, Plan, Report, Start};
use crate::{DeviceField, Error, Field, Result, encode};

/// A frame's subframes are searched for in one round, or in several if memory is short.
pub(crate) struct Rounds<'a> {
    search: &'a Search,
    frames: usize,
    /// The rounds of a frame.
    count: usize,
    /// The hologram that the first frame starts from.
    start: Option<Field>,
    /// The holograms of the last round that have not been asked for, from the last.
    waiting: Vec<DeviceField>,
    /// The quality of the worst round so far, with its planes and its subframes.
    worst: Option<(Report, [usize; 2])>,
    /// That of the first.
    eyebox: Option<Eyebox>,
}

impl Search {
    /// The hologram that it starts from, if any.
    pub(crate) fn read_start(
        &self,
        delivery: &Delivery,
        journal: &mut Journal,
    ) -> Result<Option<Field>> {
        self.start.as_ref().map(|File(path)| read_start(path, delivery, journal)).transpose()
    }
}

impl<'a> Rounds<'a> {
    /// Also tells the line that its holograms are searched for.
    pub(crate) fn new(
        search: &'a Search,
        start: Option<Field>,
        backend: &Backend,
        line: &mut Line,
    ) -> Self {
        (line.is_searched, line.shows_waste) = (true, search.shows_waste);
        let Delivery { optics, sequence, .. } = line.delivery;
        let most = search.options.most_subframes(backend, optics.grid().pixels());
        let (frames, count) = (sequence.len(), search.subframes.div_ceil(most));
        Self { search, frames, count, start, waiting: Vec::new(), worst: None, eyebox: None }
    }

    /// Whether one plan can make every round.
    pub(crate) fn are_alike(&self) -> bool {
        self.count == 1
    }

    /// If an order begins a round, the options of its plan.
    pub(crate) fn due(&self, order: &Order) -> Option<Options> {
        let size =
            self.search.subframes.div_ceil(self.count).min(self.search.subframes - order.subframe);
        self.waiting.is_empty().then(|| self.search.options.clone().subframes(size))
    }

    /// Makes that round. A plan that `follows` has made the frames before it.
    pub(crate) fn run(
        &mut self,
        plan: &mut Plan,
        order: Order,
        follows: bool,
        journal: &mut Journal,
    ) -> Result<()> {
        let (size, is_first) = (plan.options().2.subframes, self.worst.is_none());
        let mut start = if follows && self.frames > 1 { Start::LastFrame } else { Start::Cold };
        let mut fields = Vec::from_iter(order.spare);
        while fields.len() < size {
            fields.push(plan.field()?);
        }
        if let Some(hologram) = self.start.as_ref().filter(|_| order.frame == 0) {
            fields.iter_mut().try_for_each(|field| field.write(hologram))?;
            start = Start::Field;
        }
        journal.monitor().span_parts(size);
        let quality = solve(plan, &mut fields, start, journal)?;
        if is_first {
            self.eyebox = plan.eyebox(&fields)?;
        }
        // A black frame has no PSNR.
        self.worst.take_if(|(worst, _)| worst.psnr().is_nan() || quality.psnr() < worst.psnr());
        self.worst.get_or_insert((quality, [plan.planes().len(), size]));
        self.waiting.extend(fields.into_iter().rev());
        Ok(())
    }

    /// The next hologram of the last round.
    pub(crate) fn take(&mut self) -> DeviceField {
        self.waiting.pop().expect("a round was due")
    }

    /// Of two that have shared a job's frames, the one with the worst.
    pub(crate) fn worse(self, other: Self) -> Self {
        let psnr = |it: &Self| it.worst.as_ref().map(|it| it.0.psnr()).filter(|it| !it.is_nan());
        let eyebox = self.eyebox.or(other.eyebox);
        let is_other = psnr(&other).is_some_and(|it| psnr(&self).is_none_or(|own| it < own));
        Self { eyebox, ..if is_other { other } else { self } }
    }

    /// Tells how good the holograms are.
    pub(crate) fn tell(&self, journal: &mut Journal) {
        journal.fact("method", self.search.method.record());
        let of = match (self.count, self.frames) {
            (1, 1) => String::new(),
            (1, _) => " in the worst frame".into(),
            (count, _) => format!(" in the worst of the {count} groups that were searched apart"),
        };
        if let Some((quality, counts)) = &self.worst {
            tell_of_quality(quality, *counts, &of, journal);
        }
        self.eyebox.iter().for_each(|&eyebox| tell_of_eyebox(eyebox, self.search.scales, journal));
    }
}

/// A stored field, or a phase image with its recorded corrections undone.
fn read_start(path: &Path, delivery: &Delivery, journal: &mut Journal) -> Result<Field> {
    journal.enter(Stage::Read)?;
    let optics = &delivery.optics;
    let show = |it: &[usize]| format!("{} of {}x{}", show_count(it[0], "channel"), it[2], it[1]);
    let check = |shape: &[usize]| {
        let (name, has, needed) = (path.display(), show(shape), show(&optics.shape()));
        let reason = format!("{name} has {has}, and this job {needed}");
        if has == needed { Ok(()) } else { Err(Error::invalid("start", reason)) }
    };
    if FieldFormat::of(path).is_some() {
        let values = io::read_field(path)?.into_array();
        check(values.shape())?;
        return Field::new(optics, values);
    }
    let (mut stored, mut layers) = (io::read_fringes(path)?, Layers::default());
    bench::unpack(&mut stored, path, (&layers, 1), 0)?;
    check(stored.levels.shape())?;
    bench::inherit_encoder(&mut layers, &stored.record.job, path)?;
    let uses = Uses { bits: Some(stored.bits), ..Uses::default() };
    let recorded = bench::resolve(&layers, optics, uses, journal)?;
    delivery.claims.spare(&recorded.files)?;
    let powers = vec![1.0; optics.channels()];
    encode::decode(stored.levels.view(), optics, &powers, &recorded.bench.encoding())
}
