//! Choosing the bands, the slabs and the windows for a scene.
//!
//! Thin slabs need few taps but many planes, and each plane costs a transform. The thickness is the
//! one on a ladder that a cost model finds quickest.

use super::band::{Band, Rays};
use super::budget::Budget;
use super::slab::Slab;
use super::taps::Design;
use super::transfer::guard;
use crate::backend::lines::fast_length;
use crate::backend::spread::{Costs, DEPTH_BINS, Lattice, MOST_LAYERS, MOST_TAPS, Survey};
use crate::point_cloud::Model;
use crate::{Grid, Optics};

const MOST_TERMS: usize = 3;
/// The ladder of thicknesses, as powers of √2 times a survey's bin.
const RUNGS: std::ops::RangeInclusive<i32> = -24..=16;

/// What a layout is chosen for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Job<'a> {
    pub optics: &'a Optics,
    pub model: Model,
    pub budget: Budget,
    pub survey: &'a Survey,
}

/// How a surveyed scene would be recorded.
#[derive(Debug, Clone, Copy)]
pub(in crate::point_cloud) struct Layout {
    /// Whether some rays lie outside any band that could be flat for them.
    pub is_rolled_off: bool,
    /// By the cost model.
    pub seconds: f64,
    pub(super) thickness: f64,
    pub(super) terms: usize,
}

/// The depth across which the steepest ray that any channel can carry moves by a pixel.
pub(super) fn bin(optics: &Optics) -> f64 {
    let [px, py] = optics.grid().pitch();
    2.0 * px.min(py).powi(2) / optics.longest_wavelength()
}

impl Job<'_> {
    /// The quickest layout for this many of the surveyed points, if there is any.
    pub(super) fn layout(&self, points: usize, costs: Costs) -> Option<Layout> {
        let channels = || 0..self.optics.channels();
        let is_flat = |channel| {
            self.rays(channel).iter().all(|&it| Band::flat_for(it, self.budget).is_some())
        };
        let is_rolled_off = !channels().all(is_flat);
        let candidate = |rung: i32| {
            let thickness = bin(self.optics) * (0.5 * f64::from(rung)).exp2();
            let mut layout = Layout { is_rolled_off, seconds: 0.0, thickness, terms: 1 };
            let mut taps = [0f64; 2];
            for channel in channels() {
                let slab = self.slab(&layout, channel);
                layout.terms =
                    (layout.terms..=MOST_TERMS).find(|&n| slab.error(n) <= self.budget.cross())?;
                let likely = [0, 1].map(|axis| Design::likely_taps(&slab, axis, self.budget));
                layout.seconds +=
                    costs.tap * (likely[0] + costs.overhang) * (likely[1] + costs.overhang);
                taps = [0, 1].map(|axis| taps[axis].max(likely[axis]));
            }
            let is_short = taps.iter().all(|&count| count <= 0.6 * MOST_TAPS as f64);
            let lattice = self.lattice(&layout, taps).filter(|_| is_short)?;
            let (layers, pixels) = (self.layers(&lattice), lattice.plane[0] * lattice.plane[1]);
            layout.seconds *= (points * layout.terms) as f64;
            let transforms = (layers + 1.0) * self.optics.channels() as f64;
            layout.seconds += transforms * (costs.layer[0] + costs.layer[1] * pixels as f64);
            (layers <= MOST_LAYERS as f64).then_some(layout)
        };
        RUNGS.filter_map(candidate).min_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }

    pub(super) fn slab(&self, layout: &Layout, channel: usize) -> Slab {
        let band = |rays| match Band::flat_for(rays, self.budget) {
            Some(band) if !layout.is_rolled_off => band,
            _ => Band::rolled_off_for(rays, self.budget),
        };
        Slab {
            model: self.model,
            wavelength: self.optics.wavelengths()[channel],
            pitch: self.optics.grid().pitch(),
            bands: self.rays(channel).map(band),
            half: 0.5 * layout.thickness,
        }
    }

    /// The lattice for a layout with up to this many taps. A plane has the panel's size, whose
    /// transforms are the quickest, unless its margins would leave less than half of it.
    pub(super) fn lattice(&self, layout: &Layout, taps: [f64; 2]) -> Option<Lattice> {
        let (size, distance) =
            (self.optics.grid().size(), self.survey.furthest() + layout.thickness);
        let mut inset = [0; 2];
        for channel in 0..self.optics.channels() {
            let guard = guard(&self.slab(layout, channel), distance, self.budget)?;
            let needed =
                |i: usize| ((0.5 * taps[i] + 1.0 + guard[i]) as usize + 1).next_multiple_of(4);
            inset = [0, 1].map(|axis| inset[axis].max(needed(axis)));
        }
        if inset.iter().any(|&inset| inset > Grid::MAX_SIDE / 4) {
            return None;
        }
        let plane = [0, 1].map(|i| match 4 * inset[i] {
            needed if needed <= size[i] => size[i],
            needed => fast_length(needed.next_power_of_two()),
        });
        let step =
            [(plane[0] - 2 * inset[0]) as f64, (plane[1] - 2 * inset[1]) as f64, layout.thickness];
        // A window centred on the panel and a slab that ends at the hologram, or each half a step on.
        let cuts = [0, 1, 2].map(|i| {
            let cut = |shift: f64| {
                let start =
                    if i < 2 { (0.5 * (size[i] as f64 - step[i]) + shift).floor() } else { shift };
                let [first, last] =
                    self.survey.bounds(i).map(|end| ((end - start) / step[i]).floor());
                (start + first * step[i], (last - first + 1.0) as usize)
            };
            std::cmp::min_by_key(cut(0.0), cut(0.5 * step[i]), |&(_, count)| count)
        });
        let (start, counts) = (cuts.map(|cut| cut.0), cuts.map(|cut| cut.1));
        Some(Lattice { start, step, counts, plane, inset }).filter(Lattice::fits_keys)
    }

    fn rays(&self, channel: usize) -> [Rays; 2] {
        let wavelength = self.optics.wavelengths()[channel];
        [0, 1].map(|axis| {
            let pitch = self.optics.grid().pitch()[axis];
            let tangent = self.survey.steepest(axis) * pitch;
            let sine =
                if self.model == Model::Fresnel { tangent } else { tangent / tangent.hypot(1.0) };
            let spread = wavelength * self.survey.nearest() / (pitch * pitch);
            Rays { steepest: sine * 2.0 * pitch / wavelength, spread }
        })
    }

    /// About how many layers hold points: every window of each slab that the survey found in use.
    fn layers(&self, lattice: &Lattice) -> f64 {
        let (bin, [start, thickness]) = (bin(self.optics), [lattice.start[2], lattice.step[2]]);
        let first = (self.survey.bounds(2)[0] / bin).floor() as i64;
        let deepest = (self.survey.bounds(2)[1] / bin).floor() as i64;
        let last = deepest.min(first + DEPTH_BINS as i64 - 1);
        let is_used =
            |&n: &i64| self.survey.bins[n as usize % DEPTH_BINS / 32] >> (n as usize % 32) & 1 == 1;
        let slab = |n: i64| (((n as f64 + 0.5) * bin - start) / thickness).floor();
        let mut previous = f64::NAN;
        let used = (first..=last).filter(is_used).map(slab);
        let used = used.filter(|&slab| std::mem::replace(&mut previous, slab) != slab).count();
        let mut used = used as f64;
        if deepest > last {
            // The map has wrapped round. n slabs that fall anywhere among its m leave a share
            // exp(−n/m) of them empty, so a full map stands for every slab of the scene.
            let mapped = (slab(last) - slab(first) + 1.0).min(DEPTH_BINS as f64);
            used = -mapped * (1.0 - used / mapped).max(0.0).ln();
        }
        let slabs = (used * (bin / thickness).max(1.0)).clamp(1.0, lattice.counts[2] as f64);
        (slabs * (lattice.counts[0] * lattice.counts[1]) as f64).min(self.survey.live() as f64)
    }
}
