//! Choosing the period, the sub-bands and the subgrids for windows of one size.
//!
//! A narrow sub-band has short beams, so its subgrids can lie far apart and the period needs little margin
//! round the window. But every point is summed once in each. A cost model picks the quickest that fits in
//! memory, and halves the scene in depth where that pays.

use std::f64::consts::PI;

use num_complex::Complex32;

use super::sources::{Slab, Sources};
use crate::Grid;
use crate::backend::subgrids::{Costs, Geometry, SIDE};
use crate::backend::{Backend, spread};
use crate::point_cloud::band::Band;
use crate::point_cloud::{Method, Model};

/// A period is a power of two times one of these, so that it has many divisors.
const ODD_FACTORS: [usize; 7] = [1, 3, 5, 9, 15, 27, 45];
/// The longest period, and the most bins.
const LONGEST: usize = 2 * Grid::MAX_SIDE;
const MOST_BINS: usize = Grid::MAX_SIDE * Grid::MAX_SIDE;
/// The squared sine of the steepest ray that a sub-band may hold.
const STEEPEST: f64 = 0.95;
/// What f32 loses of a wave for each turn that it bends.
const ROUNDING: f64 = 5e-7;
/// The bytes that a pixel takes in the plain sum, and that sum's cost over that of the formula alone.
const SUM_BYTES: [u64; 2] = [16, 64];
const FILTERING: f64 = 8.0;

/// How one channel's windows are made.
#[derive(Debug, Clone)]
pub(super) struct Layout<'a> {
    pub period: [usize; 2],
    pub layers: Vec<Layer<'a>>,
    /// The points that are summed on every pixel instead.
    pub summed: Vec<&'a Slab>,
    /// For one window, by the cost model.
    pub seconds: f64,
    pub bytes: u64,
}

/// A slab that goes through subgrids.
#[derive(Debug, Clone, Copy)]
pub(super) struct Layer<'a> {
    pub slab: &'a Slab,
    pub geometry: Geometry,
    /// The most sub-bands in a run.
    pub run: usize,
}

#[derive(Debug)]
pub(super) struct Planner<'a> {
    sources: &'a Sources,
    channel: usize,
    size: [usize; 2],
    costs: Costs,
    sum_costs: spread::Costs,
    largest: u64,
    /// A sub-band's width over its distance from the next, in halves.
    overlap: usize,
    beta: f64,
}

impl<'a> Planner<'a> {
    pub(super) fn new(
        backend: &Backend,
        sources: &'a Sources,
        channel: usize,
        size: [usize; 2],
    ) -> Self {
        let tolerance = sources.budget.0;
        // Where sub-bands meet, the taper is divided out, and so is rounding magnified.
        let overlap = if tolerance.get() >= 5e-4 { 3 } else { 4 };
        let beta = (10.0 / tolerance.get()).ln() / (1.0 - (2.0 / overlap as f64).powi(2)).sqrt();
        let (costs, sum_costs) = (Costs::of(backend), spread::Costs::of(backend, tolerance));
        let largest = backend.largest_array();
        Self { sources, channel, size, costs, sum_costs, largest, overlap, beta }
    }

    /// The quickest that takes no more than so many bytes, or else the least that any would.
    pub(super) fn layout(&self, memory: u64) -> Result<Layout<'a>, u64> {
        let Some(slab) = &self.sources.slab else {
            let dark = self.sized(Layout::new([0; 2], 0.0));
            return if dark.bytes <= memory { Ok(dark) } else { Err(dark.bytes) };
        };
        let periods = self.sources.occlusion.as_ref().map(|it| it.periods);
        let has_choice = self.sources.options.method != Method::Sum && periods != Some(None);
        let mut all = Vec::new();
        if !has_choice || periods.is_none() {
            all.push(self.sized(self.by_sum(slab, [0; 2])));
        }
        for period in self.periods().into_iter().filter(|_| has_choice) {
            let steps = period.map(|side| self.steps(side));
            let layout = self.of_slab(slab, period, &steps).filter(|it| !it.layers.is_empty());
            all.extend(layout.map(|layout| self.sized(layout)));
        }
        let least = all.iter().map(|it| it.bytes).min().unwrap_or(u64::MAX);
        all.retain(|layout| layout.bytes <= memory);
        all.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).ok_or(least)
    }

    /// Those with margins that rise by halves of an octave. A coarser axis needs less.
    fn periods(&self) -> Vec<[usize; 2]> {
        let sines = self.sources.sines(self.channel);
        let period = |margin: f64| {
            [0, 1].map(|i| {
                let margin = margin * sines[i] / sines[0].max(sines[1]);
                let least = self.size[i] + (margin as usize).max(192);
                let multiple = |odd: usize| odd * least.div_ceil(odd).next_power_of_two().max(16);
                ODD_FACTORS.map(multiple).into_iter().min().unwrap_or_default()
            })
        };
        let mut all = Vec::from_iter((16..30).map(|n| period((0.5 * f64::from(n)).exp2())));
        all.dedup();
        let most = MOST_BINS.min((self.largest / size_of::<Complex32>() as u64) as usize);
        all.retain(|&[x, y]| x.max(y) <= LONGEST && x * y <= most);
        all
    }

    /// The bins that may lie between sub-bands.
    fn steps(&self, period: usize) -> Vec<usize> {
        (8..=period / 2).step_by(4).filter(|&step| period.is_multiple_of(step)).collect()
    }

    /// The quickest way for a slab, whole or in halves, but for the costs of the period.
    fn of_slab(
        &self,
        slab: &'a Slab,
        period: [usize; 2],
        steps: &[Vec<usize>; 2],
    ) -> Option<Layout<'a>> {
        let sines = self.sources.sines(self.channel);
        let width =
            |axis: usize, step: usize| (sines[axis] * step as f64 / period[axis] as f64).ln();
        let by_subgrids = steps[0].iter().filter_map(|&across| {
            let gap = |down: usize| (width(1, down) - width(0, across)).abs();
            let down = steps[1].iter().min_by(|&&a, &&b| gap(a).total_cmp(&gap(b)))?;
            Some(self.by_subgrids(slab, self.geometry(slab, period, [across, *down])?))
        });
        let by_sum = self.sources.occlusion.is_none().then(|| self.by_sum(slab, period));
        let quickest = |a: &Layout, b: &Layout| a.seconds.total_cmp(&b.seconds);
        let whole = by_subgrids.chain(by_sum).min_by(quickest);
        // A second layer costs at least its planes.
        let planes = 4.0 * self.costs.sample[0] * (period[0] * period[1]) as f64;
        let [near, far] = &slab.halves[..] else { return whole };
        if whole.as_ref().is_some_and(|it| it.seconds < 2.0 * planes) {
            return whole;
        }
        let halves = self.of_slab(near, period, steps).zip(self.of_slab(far, period, steps));
        let halves = halves.map(|(mut near, far)| {
            near.layers.extend(far.layers);
            near.summed.extend(far.summed);
            Layout { seconds: near.seconds + far.seconds, ..near }
        });
        whole.into_iter().chain(halves).min_by(quickest)
    }

    /// Unless such sub-bands cannot meet the tolerance.
    fn geometry(&self, slab: &Slab, period: [usize; 2], step: [usize; 2]) -> Option<Geometry> {
        let (sources, budget) = (self.sources, self.sources.budget);
        let (sines, is_paraxial) =
            (sources.sines(self.channel), sources.options.model == Model::Fresnel);
        let [[.., nearest], [.., furthest]] = sources.corners(slab, self.channel);
        let (size, overlap) = (step.map(|it| it * self.overlap / 2), self.overlap as f64 / 2.0);
        let scale = [0, 1].map(|i| size[i] as f64 / period[i] as f64);
        let steepest = [0, 1].map(|i| match is_paraxial {
            true => 0.0,
            false => 0.5 * sines[i] * (1.0 + scale[i] * (1.0 - overlap.recip())),
        });
        let sine2 = steepest[0].powi(2) + steepest[1].powi(2);
        // The pixels that the beam of the steepest sub-band gains for each wavelength of depth.
        let spread = [0, 1].map(|i| {
            let own = sines[i] * scale[i] * (1.0 - steepest[1 - i].powi(2));
            let cross = sines[1 - i] * scale[1 - i] * steepest[0] * steepest[1];
            sines[i] * (own + cross) / (1.0 - sine2).powf(1.5)
        });
        let depth = nearest.midpoint(furthest);
        let turns = depth.abs() * (spread[0] * scale[0] + spread[1] * scale[1]) / 18.0;
        if sine2 > STEEPEST || ROUNDING * turns > 0.4 * budget.0.get() {
            return None;
        }
        // One sub-band's share gives way to the next one's as a logistic curve, whose transform falls
        // exponentially. This is where it is within the tolerance, in samples.
        let fall = self.beta / (overlap * overlap - 1.0).sqrt();
        let ringing = 2.0 * fall / (PI * PI) * -budget.0.get().ln();

        let (mut blocks, mut stride, mut first) = ([0; 2], [0; 2], [0; 2]);
        for i in 0..2 {
            let views = sources.view_tail(i, self.channel) * scale[i];
            let chirp = 0.25 * (furthest - nearest) * spread[i] * scale[i];
            // Found numerically, for light that lies all where sub-bands meet, as a smooth scene's does.
            let half = (self.beta / PI).hypot(views) + 1.13 * chirp;
            stride[i] = Some((SIDE as f64 - 2.0 * half) as usize).filter(|&it| it >= 4)?;

            let beam = 0.5 * nearest.abs().max(furthest.abs()) * spread[i] * scale[i];
            let edge = Band::WINDOW.tail(budget) as f64 * scale[i];
            let reach =
                beam / overlap + (beam - beam / overlap).hypot(ringing).hypot(views).hypot(edge);
            let window = self.size[i] as f64 * scale[i];
            blocks[i] = ((window + 2.0 * reach + 1.0) / stride[i] as f64).ceil() as usize;
            let covered = blocks[i] as f64 * stride[i] as f64;
            if 0.5 * (window + covered) + reach + 1.0 > size[i] as f64 {
                return None;
            }
            first[i] = (0.5 * (window - covered - (SIDE - 1 - stride[i]) as f64)).round() as isize;
        }
        let beta = self.beta;
        Some(Geometry {
            period,
            step,
            size,
            blocks,
            stride,
            first,
            sines,
            is_paraxial,
            depth,
            beta,
        })
    }

    fn by_subgrids(&self, slab: &'a Slab, geometry: Geometry) -> Layout<'a> {
        let (Geometry { period, size, blocks, sines, .. }, costs) = (geometry, self.costs);
        let ([low, high], counts) = (self.sources.corners(slab, self.channel), geometry.counts());
        let (least, most) = (low[2].max(-high[2]).max(0.0), high[2].max(-low[2]));
        // Along each axis, the sub-bands in which a point lights a window, and those in which any does.
        let [x, y] = [0, 1].map(|i| {
            let [start, end] = geometry.covered(i);
            let (span, extent, all) = (end - start, high[i] - low[i], counts[i] as f64);
            let whole = self.sources.optics.grid().size()[i] as f64;
            let [near, usual] = [least, least.midpoint(most)].map(|it| it * sines[i].powi(2));
            let lit = all * (extent + span + usual - near) / near + 1.0;
            [all * span / span.max(usual).max(extent).max(whole), lit.min(all)]
        });
        let (rays, bands) = (slab.points.len() as f64 * x[0] * y[0], x[1] * y[1]);
        let (subgrids, samples) = (blocks[0] * blocks[1], size[0] * size[1]);
        let each = (costs.ray * rays + costs.subgrid[1] * rays.min(bands * subgrids as f64))
            / bands
            + costs.subgrid[0] * subgrids as f64
            + costs.sample[0] * samples as f64;
        let room = size_of::<Complex32>() * period[0] * period[1] / 4 / self.plane_bytes(&geometry);
        let run = ((costs.run[1] / each) as usize).max(costs.fewest).min(room).clamp(1, counts[0]);
        let seconds = bands * each + costs.run[0] * y[1] * (x[1] / run as f64).ceil();
        Layout { layers: vec![Layer { slab, geometry, run }], ..Layout::new(period, seconds) }
    }

    fn plane_bytes(&self, Geometry { size, blocks, .. }: &Geometry) -> usize {
        size_of::<Complex32>() * size[0] * size[1]
            + self.costs.subgrid_bytes * blocks[0] * blocks[1]
    }

    fn by_sum(&self, slab: &'a Slab, period: [usize; 2]) -> Layout<'a> {
        let (pixels, costs) = (self.summed_pixels() as f64, self.sum_costs);
        let mut seconds = slab.points.len() as f64 * costs.of_wave(pixels);
        if self.sources.options.method != Method::Sum {
            seconds = FILTERING * (seconds + costs.of_layer(pixels)) + self.costs.detour;
        }
        Layout { summed: vec![slab], ..Layout::new(period, seconds) }
    }

    /// The band-limited sum has a margin for its filter.
    fn summed_pixels(&self) -> u64 {
        let is_cut = self.sources.options.method == Method::Sum;
        let margin = if is_cut { 0 } else { 2 * Band::WINDOW.tail(self.sources.budget) };
        self.size.iter().map(|side| (side + margin) as u64).product()
    }

    /// With the costs of the period, and its bytes.
    fn sized(&self, mut layout: Layout<'a>) -> Layout<'a> {
        let bins = layout.period[0] * layout.period[1];
        let strip = |layer: &Layer| layer.run * self.plane_bytes(&layer.geometry);
        // Each transform has scratch memory of its own, up to a bound.
        let scratch = |values: usize| self.costs.scratch_bytes * values.min(1 << 20);
        let planes =
            |Layer { geometry, run, .. }: &Layer| run * geometry.size[0] * geometry.size[1];
        let bytes = size_of::<Complex32>() * (bins + self.size[0] * self.size[1])
            + layout.layers.iter().map(strip).max().unwrap_or(0) * 9 / 8
            + layout.layers.iter().map(planes).chain([bins]).map(scratch).sum::<usize>();
        let is_cut = self.sources.options.method == Method::Sum && self.sources.occlusion.is_none();
        let summed = if layout.summed.is_empty() { 0 } else { self.summed_pixels() };
        layout.bytes = bytes as u64 + summed * SUM_BYTES[usize::from(!is_cut)];
        layout.seconds += self.costs.sample[1] * bins as f64;
        layout
    }
}

impl Layout<'_> {
    fn new(period: [usize; 2], seconds: f64) -> Self {
        Self { period, layers: Vec::new(), summed: Vec::new(), seconds, bytes: 0 }
    }
}
