//! A scene as points.

use rayon::prelude::*;

use super::splats::filter;
use super::{Perspective, Splats, Transform};
use crate::backend::spread::{Stamps, Strength};
use crate::generators::scene::Stamp;
use crate::values::color::{linear_to_srgb, srgb_to_linear};
use crate::values::require;
use crate::values::vector::{bounds, unit};
use crate::{Error, Result};

/// The values that a thread checks or copies at a time.
const SHARE: usize = 1 << 15;

/// Points in space, each with an optional colour, amplitude, phase and normal.
///
/// A point's amplitude is its own if it has one, else the square root of its colour's linear
/// value, else 1. Every value is finite.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PointCloud {
    positions: Vec<[f64; 3]>,
    colors: Option<Vec<[f32; 3]>>,
    amplitudes: Option<Vec<f32>>,
    phases: Option<Vec<f64>>,
    normals: Option<Vec<[f32; 3]>>,
    pub(crate) splats: Option<Box<Splats>>,
    /// One for each [`Part`].
    stamps: [Stamp; 4],
}

/// What a device is sent apart.
#[derive(Clone, Copy)]
enum Part {
    Positions,
    Strengths,
    Phases,
    Normals,
}

impl PointCloud {
    /// The largest amplitude, which keeps every sum far inside the range of f32.
    pub const MAX_AMPLITUDE: f32 = 1e12;

    /// Points at these `[x, y, z]`. A hologram takes them as metres.
    pub fn new(positions: Vec<[f64; 3]>) -> Result<Self> {
        let cloud = Self { positions, ..Self::default() };
        cloud.check_positions(&cloud.positions)?;
        Ok(cloud)
    }

    /// Gives each point an sRGB colour, with components from 0 to 1.
    pub fn with_colors(mut self, colors: Vec<[f32; 3]>) -> Result<Self> {
        self.check_colors(&colors)?;
        self.changed(Part::Strengths).colors = Some(colors);
        Ok(self)
    }

    /// Gives each point an amplitude, the same in every channel. It overrides the colour.
    pub fn with_amplitudes(mut self, amplitudes: Vec<f32>) -> Result<Self> {
        self.check_amplitudes(&amplitudes)?;
        self.changed(Part::Strengths).amplitudes = Some(amplitudes);
        Ok(self)
    }

    /// Gives each point a phase in radians, the same in every channel.
    pub fn with_phases(mut self, phases: Vec<f64>) -> Result<Self> {
        self.check_phases(&phases)?;
        self.changed(Part::Phases).phases = Some(phases);
        Ok(self)
    }

    /// Gives each point its surface's outward normal, of any length, or zero where it is not known.
    pub fn with_normals(mut self, normals: Vec<[f32; 3]>) -> Result<Self> {
        self.check("normals", &normals, "finite", |normal| is_finite(&normal.map(f64::from)))?;
        self.changed(Part::Normals).normals = Some(normals);
        Ok(self)
    }

    /// Makes each point the centre of a Gaussian splat. A plan then blends those from the front, and does
    /// not use the points' colours, amplitudes, phases or normals, nor its occlusion or lamp.
    pub fn with_splats(mut self, splats: Splats) -> Result<Self> {
        require(splats.len() == self.len(), "splats", || {
            format!("{} for {} points", splats.len(), self.len())
        })?;
        self.splats = Some(splats.into());
        Ok(self)
    }

    /// Replaces the positions by as many others, in the same memory. After an error the cloud is
    /// unchanged, as with the three below.
    pub fn set_positions(&mut self, positions: &[[f64; 3]]) -> Result<()> {
        self.check_positions(positions)?;
        replace(&mut self.changed(Part::Positions).positions, positions);
        Ok(())
    }

    /// [`with_colors`](Self::with_colors), in the memory of any that the cloud has.
    pub fn set_colors(&mut self, colors: &[[f32; 3]]) -> Result<()> {
        self.check_colors(colors)?;
        replace(self.changed(Part::Strengths).colors.get_or_insert_default(), colors);
        Ok(())
    }

    /// [`with_amplitudes`](Self::with_amplitudes), in the memory of any that the cloud has.
    pub fn set_amplitudes(&mut self, amplitudes: &[f32]) -> Result<()> {
        self.check_amplitudes(amplitudes)?;
        replace(self.changed(Part::Strengths).amplitudes.get_or_insert_default(), amplitudes);
        Ok(())
    }

    /// [`with_phases`](Self::with_phases), in the memory of any that the cloud has.
    pub fn set_phases(&mut self, phases: &[f64]) -> Result<()> {
        self.check_phases(phases)?;
        replace(self.changed(Part::Phases).phases.get_or_insert_default(), phases);
        Ok(())
    }

    /// The number of points.
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// Whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// Each point's `[x, y, z]`.
    pub fn positions(&self) -> &[[f64; 3]] {
        &self.positions
    }

    /// Each point's sRGB colour, if they have any.
    pub fn colors(&self) -> Option<&[[f32; 3]]> {
        self.colors.as_deref()
    }

    /// Each point's own amplitude, if they have any.
    pub fn amplitudes(&self) -> Option<&[f32]> {
        self.amplitudes.as_deref()
    }

    /// Each point's phase in radians, if they have any.
    pub fn phases(&self) -> Option<&[f64]> {
        self.phases.as_deref()
    }

    /// Each point's normal, if they have any.
    pub fn normals(&self) -> Option<&[[f32; 3]]> {
        self.normals.as_deref()
    }

    /// The points' splats, if they have any.
    pub fn splats(&self) -> Option<&Splats> {
        self.splats.as_deref()
    }

    /// The lowest and the highest `[x, y, z]`, unless the cloud is empty.
    pub fn bounds(&self) -> Option<[[f64; 3]; 2]> {
        bounds(&self.positions)
    }

    /// Moves every point, and turns its normal and its splat. If one would leave the range of f64, none moves.
    pub fn transform(&mut self, transform: &Transform) -> Result<()> {
        self.move_points(|p| transform.apply(p))?;
        self.turn_shapes(transform);
        Ok(())
    }

    /// Turns the normals as `transform` turns a surface, and gives them length 1. Splats change with it.
    pub(crate) fn turn_shapes(&mut self, transform: &Transform) {
        self.splats.iter_mut().for_each(|splats| splats.map(&transform.matrix()));
        let turn = transform.of_normals();
        for normal in self.changed(Part::Normals).normals.iter_mut().flatten() {
            *normal = unit(turn.apply(normal.map(f64::from))).map(|v| v as f32);
        }
    }

    /// Moves the points alone, by any map.
    pub(crate) fn move_points(&mut self, to: impl Fn([f64; 3]) -> [f64; 3]) -> Result<()> {
        if let Some(index) = self.positions.iter().position(|&p| !is_finite(&to(p))) {
            let reason = format!("it takes point {index} to no finite position");
            return Err(Error::invalid("transform", reason));
        }
        self.changed(Part::Positions).positions.iter_mut().for_each(|p| *p = to(*p));
        Ok(())
    }

    #[cfg(feature = "files")]
    pub(crate) fn clear_colors(&mut self) {
        self.changed(Part::Strengths).colors = None;
    }

    /// Puts each point where a camera shows it, and leaves out those that it does not. With `dims`, the
    /// light of a point falls with the square of its distance, as their number in a pixel rises.
    pub(crate) fn project(&mut self, lens: &Perspective, dims: bool) -> Result<()> {
        // A splat reaches into the picture from beyond its edge.
        let margin = if self.splats.is_some() { 1.3 } else { 1.0 };
        let keep: Vec<_> =
            self.positions.par_iter().map(|&it| lens.shows(lens.seen(it), margin)).collect();
        self.retain(&keep);
        let Self { positions, colors, amplitudes, normals, splats, .. } = self;
        let seen = |index: usize| lens.seen(positions[index]);
        splats.iter_mut().for_each(|it| it.freeze(|index| lens.jacobian(seen(index)).matrix()));
        for (index, normal) in normals.iter_mut().flatten().enumerate() {
            *normal = lens.normal(seen(index), normal.map(f64::from));
        }
        let nearness = |index: usize| lens.nearness(seen(index)).min(1.0) as f32;
        match (amplitudes, colors) {
            _ if !dims => {}
            (None, Some(colors)) => colors.par_iter_mut().enumerate().for_each(|(index, color)| {
                *color = color.map(|it| {
                    linear_to_srgb(srgb_to_linear(it) * nearness(index).powi(2)).min(1.0)
                });
            }),
            (amplitudes, _) => {
                let all = amplitudes.get_or_insert_with(|| vec![1.0; positions.len()]);
                all.iter_mut().enumerate().for_each(|(index, it)| *it *= nearness(index));
            }
        }
        self.move_points(|point| lens.place(lens.seen(point)))
    }

    /// Removes the points whose flag is false.
    pub(crate) fn retain(&mut self, keep: &[bool]) {
        self.splats.iter_mut().for_each(|splats| splats.retain(keep));
        self.stamps = Default::default();
        filter(Some(&mut self.positions), keep, 1);
        filter(self.colors.as_mut(), keep, 1);
        filter(self.amplitudes.as_mut(), keep, 1);
        filter(self.phases.as_mut(), keep, 1);
        filter(self.normals.as_mut(), keep, 1);
    }

    pub(super) fn strength(&self) -> Strength<'_> {
        match (&self.amplitudes, &self.colors) {
            (Some(amplitudes), _) => Strength::Amplitudes(amplitudes),
            (None, Some(colors)) => Strength::Colors(colors),
            (None, None) => Strength::One,
        }
    }

    /// Numbers that change whenever those values do, and that no cloud with other values has.
    pub(super) fn stamps(&self) -> Stamps {
        let [positions, strengths, phases, _] = self.stamps.map(Stamp::get);
        Stamps { positions, strengths, phases, marks: 0 }
    }

    pub(super) fn stamp_of_normals(&self) -> u64 {
        self.stamps[Part::Normals as usize].get()
    }

    /// Every change to the points goes through this.
    fn changed(&mut self, part: Part) -> &mut Self {
        self.stamps[part as usize] = Stamp::default();
        self
    }

    fn check_positions(&self, positions: &[[f64; 3]]) -> Result<()> {
        self.check("positions", positions, "finite", is_finite)
    }

    fn check_colors(&self, colors: &[[f32; 3]]) -> Result<()> {
        let valid = |color: &[f32; 3]| color.iter().all(|value| (0.0..=1.0).contains(value));
        self.check("colors", colors, "between 0 and 1", valid)
    }

    fn check_amplitudes(&self, amplitudes: &[f32]) -> Result<()> {
        let expected = format_args!("within ±{:e}", Self::MAX_AMPLITUDE);
        self.check("amplitudes", amplitudes, expected, |a| a.abs() <= Self::MAX_AMPLITUDE)
    }

    fn check_phases(&self, phases: &[f64]) -> Result<()> {
        self.check("phases", phases, "finite", |phase| phase.is_finite())
    }

    fn check<T: std::fmt::Debug + Sync>(
        &self,
        name: &str,
        values: &[T],
        expected: impl std::fmt::Display,
        valid: impl Fn(&T) -> bool + Sync,
    ) -> Result<()> {
        if values.len() != self.len() {
            let reason = format!("{} values for {} points", values.len(), self.len());
            return Err(Error::invalid(name, reason));
        }
        crate::values::host::fork::check()?;
        match values.par_iter().with_min_len(SHARE).position_first(|value| !valid(value)) {
            Some(i) => {
                let reason = format!("point {i} has {:?}, which is not {expected}", values[i]);
                Err(Error::invalid(name, reason))
            }
            None => Ok(()),
        }
    }
}

fn replace<T: Copy + Default + Send + Sync>(old: &mut Vec<T>, new: &[T]) {
    old.resize(new.len(), T::default());
    let shares = old.par_chunks_mut(SHARE).zip(new.par_chunks(SHARE));
    shares.for_each(|(old, new)| old.copy_from_slice(new));
}

fn is_finite(position: &[f64; 3]) -> bool {
    position.iter().all(|value| value.is_finite())
}
