//! A run: each channel in turn, from its start to its part of the fields.

use std::time::Instant;

use super::history::{History, Outcome, Verdict};
use super::options::Options;
use super::plan::Plan;
use super::report::{Report, Score, Tally};
use super::search::Effort;
use super::setup::Setup;
use super::start::Start;
use super::target::Channel;
use crate::backend::Buffer;
use crate::solving::{PhaseMask, Progress, Stop};
use crate::values::require;
use crate::{DeviceField, Monitor, Optics, Result};

/// Any history that a channel's search followed, and how that ended.
type Searched = (Option<History>, Outcome);

impl Plan {
    pub(crate) fn solve(
        &mut self,
        fields: &mut [DeviceField],
        start: Start,
        monitor: &Monitor,
    ) -> Result<Report> {
        self.check(fields)?;
        let can_follow = fields.len() == 1 && self.viewer.is_none();
        let start = if start == Start::LastFrame && !can_follow { Start::Cold } else { start };
        let queued = self.search(fields, start, monitor);
        self.setup.backend.finish_after(queued)
    }

    /// Fails unless there is a field that suits the plan for each subframe.
    pub(super) fn check(&self, fields: &[DeviceField]) -> Result<()> {
        let Setup { optics, options: Options { subframes, .. }, backend, .. } = &self.setup;
        require(fields.len() == *subframes, "subframes", || {
            format!("the plan makes {subframes} at once, and is given a field for {}", fields.len())
        })?;
        fields.iter().try_for_each(|field| field.values(optics, backend).map(drop))
    }

    fn search(
        &mut self,
        fields: &mut [DeviceField],
        start: Start,
        monitor: &Monitor,
    ) -> Result<Report> {
        let begun = Instant::now();
        self.recall(&mut fields[0], start)?;
        let (options, pixels) = (&self.setup.options, self.setup.optics.grid().pixels());
        let of_frames = Options::FRAME_PSNR[usize::from(self.scenery.is_some())];
        let psnr = options.psnr.or((start == Start::LastFrame).then_some(of_frames));
        let (aim, budget) = (psnr.map(|psnr| 10f64.powf(-psnr / 10.0)), options.time_budget);
        let mut left = self.channels.iter().filter(|channel| channel.is_lit()).count() as u32;
        let iterations = left as usize * (options.iterations + self.search.settling);
        let (mut progress, mut spare) = (Progress::new(monitor, iterations), 0.0);
        progress.advance(0)?;
        let mut searched = [None; Optics::MAX_CHANNELS];
        let mut scores = [(Score::default(), 0.0); Optics::MAX_CHANNELS];
        for index in 0..self.channels.len() {
            if !self.channels[index].is_lit() {
                for field in fields.iter_mut() {
                    field
                        .values_mut(&self.setup.optics, &self.setup.backend)?
                        .zero_part(index * pixels, pixels)?;
                }
                scores[index].0 = self.dark_score(index);
                continue;
            }
            // A channel may have the time and the error that those before it have left over.
            let share = budget.map(|budget| budget.saturating_sub(begun.elapsed()) / left);
            let deadline = share.and_then(|share| Instant::now().checked_add(share));
            let stop = Stop { error: aim.map(|aim| aim + spare), deadline, noise: 0.0 };
            let score;
            (searched[index], score) =
                self.search_channel(index, start, stop, fields, &mut progress)?;
            self.write(index, score.map_or(1.0, |score| score.laser), fields)?;
            if let Some(score) = score {
                scores[index] = (score, score.laser);
                let unused = stop.error.map_or(0.0, |error| error - score.error);
                spare = unused.clamp(0.0, aim.unwrap_or(0.0) / 4.0);
            }
            left -= 1;
        }
        if self.search.modulator.is_some() {
            self.set_brightness(fields)?;
            self.judge(fields, |index, score, lasers| scores[index] = (score, lasers[0]))?;
        }
        let mut tally = Tally::default();
        for ((channel, searched), (score, laser)) in
            self.channels.iter_mut().zip(searched).zip(&scores)
        {
            tally.add(score, *laser);
            if let Some((followed, outcome)) = searched {
                channel.history =
                    Some(History::after(followed, Outcome { error: score.error, ..outcome }));
            }
        }
        monitor.report(1.0).map(|()| tally.report(progress.taken))
    }

    /// Gives a modulator the levels that a search starts from, where it needs them.
    fn recall(&mut self, field: &mut DeviceField, start: Start) -> Result<()> {
        let Some(resumes) = self.search.modulator.as_ref().map(|it| it.resumes()) else {
            return Ok(());
        };
        if start == Start::LastFrame {
            (0..self.channels.len())
                .try_for_each(|index| self.write(index, 1.0, std::slice::from_mut(field)))?;
        } else if start == Start::Cold || !resumes {
            return Ok(());
        }
        self.search.modulator.iter_mut().try_for_each(|modulator| modulator.readout.encode(field))
    }

    /// Queues the writing of a channel's last holograms, with this amplitude.
    fn write(&mut self, index: usize, amplitude: f64, fields: &mut [DeviceField]) -> Result<()> {
        let Self { setup: Setup { optics, options, backend, .. }, channels, search, .. } = self;
        let (axis, first) = (options.bench.axis(optics, index), index * optics.grid().pixels());
        for (subframe, field) in fields.iter_mut().enumerate() {
            let (last, values) =
                ((&channels[index].last, subframe), field.values_mut(optics, backend)?);
            search.mask.polar.write_phase(last, axis, amplitude as f32, (values, first))?;
            search.modulator.iter_mut().try_for_each(|modulator| modulator.shape(index, values))?;
        }
        Ok(())
    }

    /// Makes a lit channel's last holograms. Returns how its search went, unless they are the last
    /// frame's, and their score, unless that must wait for a modulator's levels.
    fn search_channel(
        &mut self,
        index: usize,
        start: Start,
        stop: Stop,
        fields: &[DeviceField],
        progress: &mut Progress,
    ) -> Result<(Option<Searched>, Option<Score>)> {
        let (aim, mut verdict) = (stop.error.unwrap_or(0.0), Verdict::Discard);
        let has_levels = self.search.modulator.is_some();
        if let Some(history) = self.channels[index].history.filter(|_| start == Start::LastFrame) {
            let (score, norms) =
                (self.score_last(index)?, self.channels[index].judged().loss.norms);
            verdict = history.judge(score.error, norms.plain / norms.count as f64, aim);
            if verdict == Verdict::Keep {
                progress.skip(self.setup.options.iterations + self.search.settling)?;
                return Ok((None, (!has_levels).then_some(score)));
            }
        }
        let is_warm = verdict != Verdict::Discard || start == Start::Field;
        self.begin(index, is_warm.then_some(verdict), fields)?;

        let Self {
            setup: Setup { optics, options, .. },
            channels,
            search,
            scenery,
            viewer,
            region,
            ..
        } = self;
        let (channel, before) = (&mut channels[index], progress.taken);
        let followed = channel.history.take().filter(|_| verdict != Verdict::Discard);
        let poor = History::poor(followed, aim).filter(|_| start == Start::LastFrame);
        // The dark of a surround must not make up for the picture's error.
        let [own, held] = [0, options.surround]
            .map(|it| region.grown(it, optics.grid()).size().iter().product::<usize>());
        let error = stop.error.map(|error| error * own as f64 / held as f64);
        let effort = Effort { stop: Stop { error, ..stop }, poor, is_warm };
        match viewer.as_mut().zip(scenery.as_deref_mut()) {
            Some((viewer, scenery)) => {
                let loss = &mut viewer.watch(scenery, index, options.surround)?;
                search.improve((index, loss), options, (options.iterations, effort), progress)?;
            }
            None => search.improve_planes(channel, options, effort, progress)?,
        }
        let outcome = Outcome {
            error: 0.0,
            aim,
            iterations: progress.taken - before,
            is_late: stop.is_late(),
        };
        let spare = channel.seen.take();
        channel.last.copy_from(&search.mask.phase)?;
        if has_levels {
            return Ok((Some((followed, outcome)), None));
        }
        search.mask.make_light()?;
        let score = self.score(index)?;
        if start == Start::LastFrame {
            let planes = &mut self.search.mask.planes;
            let spare = spare
                .map_or_else(|| Buffer::zeros(&self.setup.backend, planes.len()), |it| Ok(it.0))?;
            self.channels[index].seen =
                Some((std::mem::replace(planes, spare), self.search.skipped));
        }
        Ok((Some((followed, outcome)), Some(score)))
    }

    /// Gives the mask the phase that a search starts from: a cold one, unless there is a verdict on the
    /// last frame's or the fields hold one.
    fn begin(
        &mut self,
        index: usize,
        verdict: Option<Verdict>,
        fields: &[DeviceField],
    ) -> Result<()> {
        let z = self.middle();
        let Self { setup, channels, search, starter, region, .. } = self;
        let (channel, starts) = (&mut channels[index], search.mask.starts());
        let PhaseMask { polar, phase, light, .. } = &mut search.mask;
        match (verdict, &mut search.modulator) {
            (None, _) => {
                starter.make(setup, channel, *region, z)?;
                phase.copy_from(&channel.start)?;
                search.fold(index, setup.starts_level())
            }
            (_, Some(modulator)) if modulator.resumes() => {
                for (subframe, [first, _]) in starts.enumerate() {
                    if fields.len() > 1 {
                        modulator.readout.encode(&fields[subframe])?;
                    }
                    modulator.resume(index, (light, first))?;
                    polar.read_phase(
                        (light, first),
                        setup.options.bench.axis(&setup.optics, index),
                        (phase, subframe),
                    )?;
                }
                Ok(())
            }
            (Some(Verdict::Pull(share)), _) => polar.pull(phase, &channel.start, share),
            _ => self.read_phases(index, fields),
        }
    }

    /// The score of a channel's last hologram on the scene as it is now. That becomes the mask's phase.
    fn score_last(&mut self, index: usize) -> Result<Score> {
        let (search, Channel { last, seen, target, on_camera, .. }) =
            (&mut self.search, &mut self.channels[index]);
        search.mask.phase.copy_from(last)?;
        if let Some((light, _)) = seen.as_ref().filter(|it| it.1 == search.skipped) {
            return on_camera.as_mut().unwrap_or(target).score(light);
        }
        match &mut search.modulator {
            Some(modulator) => modulator.readout.read(index, (&mut search.mask.light, 0))?,
            None => search.mask.make_light()?,
        }
        self.score(index)
    }

    /// Scales each channel so that the lasers which its encoder asks for show the picture.
    fn set_brightness(&mut self, fields: &mut [DeviceField]) -> Result<()> {
        let mut scales = Vec::new();
        self.judge(fields, |index, score, lasers| {
            let scale = |laser: f64| if laser > 0.0 { (score.laser / laser) as f32 } else { 1.0 };
            scales.extend(
                lasers.iter().enumerate().map(|(subframe, &it)| (subframe, index, scale(it))),
            );
        })?;
        let modulator = self.search.modulator.as_mut().expect("it has one");
        scales.into_iter().try_for_each(|(subframe, index, scale)| {
            modulator.scale(
                index,
                scale,
                fields[subframe].values_mut(&self.setup.optics, &self.setup.backend)?,
            )
        })
    }
}
