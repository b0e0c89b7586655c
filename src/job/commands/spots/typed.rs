//! The settings of `spots` that hold for any table.

use crate::job::bench::Uses;
use crate::job::journal::Journal;
use crate::job::resolve::{Merged, Numerics, Showing};
use crate::job::settings::{Share, settings, show_length};
use crate::spots::Options;
use crate::{Bench, Optics, Result};

settings! {
    /// When to stop.
    pub(super) struct Effort under "Computing" {
        /// Stop when 1 - (max - min)/(max + min) of the intensities over their weights reaches
        /// this. Falling short gives a warning
        uniformity: Share = "0.995",
        /// The most iterations; more also give a little more efficiency
        iterations: u64 = "40",
    }
}

/// The settings of `spots`: the bench with its lens, and when to stop.
#[derive(Debug, Clone)]
pub struct SpotArrays {
    pub(super) optics: Optics,
    pub(super) bench: Bench,
    pub(super) options: Options,
    goal: f64,
    pub(super) seed: u64,
}

impl SpotArrays {
    /// Takes them from a job of `spots`.
    pub fn resolve(
        merged: &Merged,
        optics: &Optics,
        showing: Showing,
        journal: &mut Journal,
    ) -> Result<Self> {
        let Effort { uniformity: Share(goal), iterations } = merged.take(journal)?;
        // The sums err by 1e-5 at most, which meets any tolerance.
        let Numerics { seed, .. } = merged.take(journal)?;
        let uses = Uses { light: true, lens: true, ..Uses::default() };
        let showing = merged.showing_of_search(showing)?;
        let bench = merged.bench_for(optics, showing, uses, journal)?;
        let options = Options::new()
            .bench(showing.modelled(&bench))
            .iterations(iterations.try_into().unwrap_or(usize::MAX))
            .uniformity(goal)
            .seed(seed);
        options.check()?;
        Ok(Self { optics: optics.clone(), bench, options, goal, seed })
    }

    /// The options of a plan, but for its device.
    pub fn options(&self) -> Options {
        self.options.clone()
    }

    /// The bench that they are made for.
    pub fn bench(&self) -> &Bench {
        &self.bench
    }

    /// A spot's width along x and along y.
    pub(super) fn widths(&self) -> [f64; 2] {
        let (size, pitch) = (self.optics.grid().size(), self.optics.grid().pitch());
        let spread = self.optics.longest_wavelength() * self.bench.focal_length;
        let pupil = self.bench.pupil_radius().map_or(f64::MAX, |radius| 2.0 * radius);
        [0, 1].map(|i| spread / (size[i] as f64 * pitch[i]).min(pupil))
    }

    /// Warns if a run's uniformity falls short of the goal.
    pub fn review(&self, uniformity: f64, journal: &mut Journal) {
        if uniformity < self.goal {
            let [x, y] = self.widths().map(show_length);
            journal.warn(format!(
                "the uniformity falls short of {}; raise --iterations or try another --seed, and \
                 keep the spots further than their size, {x} x {y}, from each other and from the \
                 twins that two levels or an amplitude panel put across the undiffracted beam",
                self.goal
            ));
        }
    }
}
