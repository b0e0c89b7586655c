//! Frames that move trapped atoms, and keep every trap deep while the panel changes from one to the next.

use ndarray::{ArrayView3, Axis};
use num_complex::Complex32;

use super::goals::refill;
use super::nearby::{Nearby, closest};
use super::plan::{Effort, metres};
use super::rearrangement::Rearrangement;
use super::{Options, Plan, Report, Spots};
use crate::values::require;
use crate::{DeviceField, Error, Monitor, Optics, Result};

/// Moving traps can count on this share of the light that traps with random phases get.
const SURE_SHARE: f64 = 0.93;
/// A frame on the way is even enough at this uniformity.
const PASSING: f64 = 0.98;

/// The frames that take atoms from an array's occupied sites to a target array, or along given paths. The
/// traps keep their depth, and their phases change slowly or not at all.
///
/// Frame 0 is the [one in which the atoms are loaded](Self::load), and [`next`](Self::next) makes the others.
///
/// ```
/// use holo_gen::spots::{Options, Spots, Transport};
/// use holo_gen::{Grid, Monitor, Optics};
///
/// let optics = Optics::new(Grid::new([96, 96], [8e-6; 2])?, &[813e-9])?;
/// let row = |count| Spots::new((0..count).map(|it| [1e-3 * f64::from(it), 2e-3, 0.0]).collect());
/// let mut transport = Transport::between(&optics, &Options::new(), &row(6)?, &row(3)?)?;
/// let mut field = transport.field()?;
///
/// transport.load(&mut field)?;
/// transport.begin(&[true, false, true, false, true, false], None)?;
/// while let Some(report) = transport.next(&mut field, &Monitor::new())? {
///     assert!(report.expected_uniformity() > 0.95);
/// }
/// assert!(transport.worst_depth() > 0.85);
/// # Ok::<(), holo_gen::Error>(())
/// ```
#[derive(Debug)]
pub struct Transport {
    plan: Plan,
    script: Script,
    loading: Still,
    /// The frame that comes next, or 0 if none can, and the last one's spots.
    frame: usize,
    spots: Spots,
    /// For each trap, halfway from the last frame and halfway to the next.
    probes: Vec<[f64; 3]>,
    /// What the last frame sent halfway to this one, and the amplitude that each trap was to have.
    before: Vec<(Complex32, f32)>,
    worst_depth: f64,
}

/// An array's frame, and what its spots receive.
#[derive(Debug)]
struct Still {
    field: DeviceField,
    received: Vec<Complex32>,
    #[cfg_attr(not(feature = "files"), expect(dead_code))]
    uniformity: f64,
}

#[derive(Debug)]
enum Script {
    Arrays(Box<Rearrangement>),
    /// The start, and each frame's positions from its own on.
    Paths(Box<Spots>, Vec<[f64; 3]>),
}

impl Script {
    fn frames(&self) -> usize {
        match self {
            Self::Arrays(arrays) => arrays.frames(),
            Self::Paths(start, positions) => positions.len() / start.len(),
        }
    }

    /// Those that may hold an atom, which come first in each frame.
    fn traps(&self) -> usize {
        match self {
            Self::Arrays(arrays) => arrays.end.len(),
            Self::Paths(start, _) => start.len(),
        }
    }

    fn position(&self, frame: usize, trap: usize) -> [f64; 3] {
        match self {
            Self::Arrays(arrays) => arrays.position(frame, trap),
            Self::Paths(start, positions) => positions[frame * start.len() + trap],
        }
    }
}

/// Makes an array's frame, and returns it tuned, at the depth that its traps then have. One that is new
/// has no more depth than can be kept while traps with these `weights` in all move.
fn settle(
    plan: &mut Plan,
    spots: &Spots,
    weights: Option<f64>,
    monitor: &Monitor,
) -> Result<(Spots, Still)> {
    let (mut field, mut spots) = (plan.field()?, spots.clone());
    if let Some(weights) = weights
        .filter(|_| spots.tuning.is_none() && spots.trap_depth.is_none() && spots.lit().count() > 1)
    {
        let random =
            plan.frame(&spots, Effort { most: 1, ..plan.effort(true) }, &mut field, monitor)?;
        spots.trap_depth = Some(SURE_SHARE * random.efficiency() / weights);
    }
    let report = plan.run(&spots, &mut field, monitor)?;
    let mut spots = plan.tuned(&spots)?;
    let arriving: f64 = report
        .intensities()
        .iter()
        .enumerate()
        .map(|(index, sent)| sent * spots.transmission(index))
        .sum();
    spots.trap_depth = Some(arriving / spots.weights.iter().sum::<f64>());
    let (received, uniformity) = (plan.drives[0].received().into(), report.expected_uniformity());
    Ok((spots, Still { field, received, uniformity }))
}

impl Transport {
    /// The most sites in an array, and the most positions in all the frames of some paths.
    pub const MAX_SITES: usize = 100_000;
    const MAX_POSITIONS: usize = 1 << 27;

    /// Prepares to rearrange the atoms of `start` into `end`, once they are [loaded](Self::begin).
    ///
    /// Either may be [tuned](Plan::tuned), and its frame is then the first or the last. Otherwise the
    /// start's is made now, and the end has the start's depth and its camera's correction.
    pub fn between(optics: &Optics, options: &Options, start: &Spots, end: &Spots) -> Result<Self> {
        Self::of_arrays(Plan::new(optics, options)?, [start, end], &Monitor::new())
    }

    pub(crate) fn of_arrays(
        mut plan: Plan,
        [start, end]: [&Spots; 2],
        monitor: &Monitor,
    ) -> Result<Self> {
        require(start.len().max(end.len()) <= Self::MAX_SITES, "spots", || {
            format!("an array that is rearranged may have {} sites", Self::MAX_SITES)
        })?;
        if let Some((index, reason)) = plan.lost(end, metres) {
            return Err(Error::invalid("end", format!("spot {index}: {reason}")));
        }
        let (start, loading) = settle(&mut plan, start, Some(end.weights.iter().sum()), monitor)?;
        let mut end = end.clone();
        if end.tuning.is_some() {
            end = settle(&mut plan, &end, None, monitor)?.0;
        } else if end.transmissions.is_empty() && !start.transmissions.is_empty() {
            let (drive, lens) = (&mut plan.drives[0], &plan.lenses[0]);
            let at = |(&position, &weight)| {
                if weight > 0.0 { drive.goals.transmission_at(position, lens) } else { 1.0 }
            };
            end.transmissions = end.positions.iter().zip(&end.weights).map(at).collect();
        }
        let spots = start.clone();
        Ok(Self::new(plan, Script::Arrays(Rearrangement::new(start, end)?.into()), spots, loading))
    }

    /// Prepares to move the spots of `start`, which may be [tuned](Plan::tuned), along paths in metres,
    /// indexed `[frame, spot, axis]` with 2 or 3 axes. Their first frame may be the start's own.
    pub fn along(
        optics: &Optics,
        options: &Options,
        start: &Spots,
        paths: ArrayView3<f64>,
    ) -> Result<Self> {
        Self::of_paths(Plan::new(optics, options)?, start, paths, &Monitor::new())
    }

    pub(crate) fn of_paths(
        mut plan: Plan,
        start: &Spots,
        paths: ArrayView3<f64>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let ((frames, count, axes), spots) = (paths.dim(), start.len());
        require(frames > 0 && count == spots && (2..=3).contains(&axes), "paths", || {
            format!("their shape is ({frames}, {count}, {axes}), not (frames, {spots}, 2 or 3)")
        })?;
        require(frames * count <= Self::MAX_POSITIONS, "paths", || {
            format!("they have more than {} positions", Self::MAX_POSITIONS)
        })?;
        let mut positions = start.positions.clone();
        for (index, lane) in paths.lanes(Axis(2)).into_iter().enumerate() {
            let (position, spot) =
                ([0, 1, 2].map(|i| lane.get(i).copied().unwrap_or_default()), index % count);
            let refusal = match position.iter().all(|it| it.is_finite()) {
                true => plan.reach.refusal(position, metres).filter(|_| start.weights[spot] > 0.0),
                false => Some("its position is not finite".into()),
            };
            if let Some(reason) = refusal {
                return Err(Error::invalid(
                    "paths",
                    format!("frame {}, spot {spot}: {reason}", index / count),
                ));
            }
            positions.push(position);
        }
        if positions[..count] == positions[count..2 * count] {
            positions.drain(..count);
        }
        let (start, loading) = settle(&mut plan, start, Some(start.weights.iter().sum()), monitor)?;
        let (script, mut field) = (Script::Paths(start.clone().into(), positions), plan.field()?);
        let mut transport = Self::new(plan, script, start, loading);
        // Frame 0 is made again for its light halfway to the next.
        transport.make(0, &mut field, monitor).map(|_| transport)
    }

    fn new(plan: Plan, script: Script, spots: Spots, loading: Still) -> Self {
        let before = vec![Default::default(); script.traps()];
        Self {
            plan,
            script,
            loading,
            frame: 0,
            spots,
            probes: Vec::new(),
            before,
            worst_depth: 1.0,
        }
    }

    /// A dark field that suits it.
    pub fn field(&self) -> Result<DeviceField> {
        self.plan.field()
    }

    /// Replaces `field` by frame 0, in which the atoms are loaded.
    pub fn load(&self, field: &mut DeviceField) -> Result<()> {
        let (loading, backend) = (&self.loading.field, &self.plan.backend);
        let values = field.values_mut(loading.optics(), backend)?;
        backend.finish_after(values.copy_from(loading.values(loading.optics(), backend)?))
    }

    /// The spots of that frame, tuned.
    pub fn start(&self) -> &Spots {
        match &self.script {
            Script::Arrays(arrays) => &arrays.start,
            Script::Paths(start, _) => start,
        }
    }

    /// Begins a rearrangement from the start's sites that have an atom, and returns its frames. Atoms that
    /// are left over are dropped with the empty traps, and targets that are left over stay dark.
    ///
    /// The atoms move in `moves` frames, or else in as few as keep the traps deep.
    pub fn begin(&mut self, occupied: &[bool], moves: Option<usize>) -> Result<usize> {
        let Script::Arrays(arrays) = &mut self.script else {
            return Err(Error::invalid("occupied", "paths move every spot, and need no beginning"));
        };
        self.spots = arrays.begin(occupied, moves, &self.plan.lenses[0])?;
        self.frame = 0;
        self.plan.prime(&self.spots, 2 * arrays.sources.len())?;
        self.worst_depth = 1.0;
        // Nothing moves in the first frame, so halfway to it each trap is on its site.
        for (trap, site) in
            arrays.sources.iter().enumerate().filter_map(|(trap, site)| Some((trap, (*site)?)))
        {
            let (got, wanted) = (self.loading.received[site], self.plan.drives[0].wanted(trap));
            self.before[trap] = (got, wanted);
            self.worst_depth = self.worst_depth.min((got.norm_sqr() / wanted.powi(2)).into());
        }
        self.frame = 1;
        Ok(self.frames())
    }

    /// How many there are, with frame 0.
    pub fn frames(&self) -> usize {
        self.script.frames()
    }

    /// For each target, the start's site that its atom comes from. Paths have none.
    pub fn sources(&self) -> &[Option<usize>] {
        if let Script::Arrays(arrays) = &self.script { &arrays.sources } else { &[] }
    }

    /// That of frame 0, as a camera should find it.
    #[cfg(feature = "files")]
    pub(crate) fn first_uniformity(&self) -> f64 {
        self.loading.uniformity
    }

    /// If the last frame is a stored one, its trap depth over the start's.
    #[cfg(feature = "files")]
    pub(crate) fn deepening(&self) -> Option<f64> {
        let Script::Arrays(arrays) = &self.script else { return None };
        arrays.stored(self.frames().checked_sub(1)?).map(|_| arrays.depth_ratio())
    }

    /// Each trap's `[x, y, z]` in a frame, or `None` if it holds no atom: one for each target, or for each
    /// path. There are none past the last frame.
    pub fn positions(&self, frame: usize) -> Vec<Option<[f64; 3]>> {
        let traps = if frame < self.frames() { self.script.traps() } else { 0 };
        (0..traps)
            .map(|trap| (self.spots.weights[trap] > 0.0).then(|| self.script.position(frame, trap)))
            .collect()
    }

    /// The least distance between two atoms in any frame, in metres. It is infinite for one atom.
    pub fn closest(&self) -> f64 {
        let (mut nearby, unit) = (Nearby::default(), self.plan.lenses[0].wavelength);
        let places = |frame| {
            Vec::from_iter(
                self.positions(frame).into_iter().flatten().map(|it| it.map(|it| it / unit)),
            )
        };
        unit * (0..self.frames())
            .fold(f64::INFINITY, |least, frame| closest(&places(frame), &mut nearby, least))
    }

    /// Replaces `field` by the next frame, or returns `None` after the last. A report's lists begin with
    /// the traps of [`positions`](Self::positions). After an error, begin again.
    pub fn next(&mut self, field: &mut DeviceField, monitor: &Monitor) -> Result<Option<Report>> {
        require(self.frame > 0, "transport", || {
            "it has no atoms to move: call `begin` first".into()
        })?;
        (self.frame < self.frames()).then(|| self.make(self.frame, field, monitor)).transpose()
    }

    fn make(&mut self, frame: usize, field: &mut DeviceField, monitor: &Monitor) -> Result<Report> {
        let (frames, traps, mut is_stored) = (self.frames(), self.script.traps(), frame == 0);
        let Self { plan, script, spots, probes, .. } = self;
        self.frame = 0;
        let lens = plan.lenses[0];
        match script {
            Script::Arrays(arrays) => match arrays.stored(frame) {
                Some(end) => (*spots, is_stored) = (end.clone(), true),
                None => arrays.set(frame, spots, &lens),
            },
            Script::Paths(start, positions) => {
                spots.positions.copy_from_slice(&positions[frame * traps..][..traps]);
                for (index, (phase, first)) in
                    spots.phases.iter_mut().zip(&start.phases).enumerate()
                {
                    *phase = first.map(|it| {
                        it + lens.mean_phase(start.positions[index])
                            - lens.mean_phase(spots.positions[index])
                    });
                }
            }
        }
        let halfway = |other: usize| {
            let (script, own) = (&*script, &spots.positions[..traps]);
            own.iter().enumerate().map(move |(trap, own)| {
                let other = script.position(other, trap);
                [0, 1, 2].map(|i| (own[i] + other[i]) / 2.0)
            })
        };
        refill(
            probes,
            halfway(frame.saturating_sub(1)).chain(halfway((frame + 1).min(frames - 1))),
        );
        let mut effort = Effort { probes, ..plan.effort(is_stored) };
        if is_stored {
            effort.most = 1;
        } else if frame + 1 < frames {
            effort.uniformity = effort.uniformity.min(PASSING);
        }
        let report = plan.frame(spots, effort, field, monitor)?;
        self.judge(frame);
        self.frame = frame + 1;
        Ok(report)
    }

    fn judge(&mut self, frame: usize) {
        let drive = &self.plan.drives[0];
        let (own, probed) = drive.received().split_at(self.spots.len());
        let (behind, ahead) = probed.split_at(self.before.len());
        for (trap, before) in
            self.before.iter_mut().enumerate().filter(|it| self.spots.weights[it.0] > 0.0)
        {
            let wanted = drive.wanted(trap);
            let mut depth = own[trap].norm_sqr() / wanted.powi(2);
            if frame > 0 {
                depth =
                    depth.min((before.0 + behind[trap]).norm_sqr() / (before.1 + wanted).powi(2));
            }
            (*before, self.worst_depth) =
                ((ahead[trap], wanted), self.worst_depth.min(depth.into()));
        }
    }

    /// The least depth of any atom's trap so far, over the depth that it is to have: in each frame, and
    /// halfway between two, where the panel sends on the mean of their light.
    pub fn worst_depth(&self) -> f64 {
        self.worst_depth
    }

    /// The last frame's spots, tuned: the targets or the paths' ends, and then any sites that it holds dark.
    pub fn end(&self) -> Result<Spots> {
        require(self.frame > 0 && self.frame == self.frames(), "transport", || {
            "its last frame is yet to come".into()
        })?;
        let tuned = self.plan.tuned(&self.spots)?;
        Ok(match &self.script {
            Script::Arrays(arrays) if arrays.stored(self.frame - 1).is_none() => {
                arrays.unfolded(tuned)
            }
            _ => tuned,
        })
    }
}
