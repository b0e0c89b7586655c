//! `spots`: the phase hologram of spots behind a lens.

use std::path::{Path, PathBuf};

use super::command::Command;
use crate::io::{self, SpotList};
use crate::job::bench::{Objective, Panel, Uses};
use crate::job::journal::Journal;
use crate::job::resolve::{
    Delivery, Merged, Numerics, Sequence, Series, Showing, View, groups, record_depth,
};
use crate::job::run::{Hologram, Line, Order, start_while};
use crate::job::settings::{Distance, Input, Share, settings, show_count, show_length};
use crate::spots::{self, Options, Plan, Spots, Subframes};
use crate::{Bench, Error, Optics, Place, Result};

pub(super) const COMMAND: Command = Command {
    name: "spots",
    about: "Make the phase hologram of spots in 3-D behind a lens",
    examples: "\
The table's first line names its columns and their units: x (mm),y (mm),z (mm),weight

Examples:
  holo-gen spots data/spots.csv -o traps.png --preview traps-seen.png
  holo-gen spots cells.csv --focal-length 9mm --wavelength 1064nm --beam 4mm --fill-factor 93%
  holo-gen spots array.csv --uniformity 0.999 --iterations 200 --json",
    groups: groups![Subject, Scene, Panel, Effort, Numerics; Series, Objective],
    run: |merged, journal| Task::resolve(merged, journal)?.run(journal),
};

settings! {
    /// The spots.
    struct Subject under "Scene" {
        /// A table with the columns x and y, and optionally z and weight (an intensity). Lengths
        /// count from the lens's focus, in metres or the unit that the header names
        spots: Input,
    }
}

settings! {
    /// Where they are looked at.
    struct Scene under "Scene" {
        /// The plane that --preview and `reconstruct` focus on; the spots' median z if not given
        focus: Option<Distance>,
        /// The depth about that plane which `reconstruct --planes` spans; the spots' if not given
        focus_depth: Option<Distance>,
    }
}

settings! {
    /// When to stop.
    struct Effort under "Computing" {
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
    optics: Optics,
    bench: Bench,
    options: Options,
    goal: f64,
    seed: u64,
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
        // The waves separate exactly, which meets any tolerance.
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

    /// Warns if a run's uniformity falls short of the goal.
    pub fn review(&self, uniformity: f64, journal: &mut Journal) {
        if uniformity < self.goal {
            let (size, pitch) = (self.optics.grid().size(), self.optics.grid().pitch());
            let spread = self.optics.longest_wavelength() * self.bench.focal_length;
            let [x, y] = [0, 1].map(|i| show_length(spread / (size[i] as f64 * pitch[i])));
            journal.warn(format!(
                "the uniformity falls short of {}; raise --iterations or try another --seed, and \
                 keep the spots further than their size, {x} x {y}, from each other and from the \
                 twins that two levels or an amplitude panel put across the undiffracted beam",
                self.goal
            ));
        }
    }
}

struct Task {
    path: PathBuf,
    scene: Scene,
    arrays: SpotArrays,
    delivery: Delivery,
}

impl Task {
    fn resolve(merged: &Merged, journal: &mut Journal) -> Result<Self> {
        let (Subject { spots: Input(path) }, scene) =
            (merged.take(journal)?, merged.take(journal)?);
        let delivery = Delivery::of_frames(merged, Sequence::default(), journal)?;
        let arrays = SpotArrays::resolve(merged, &delivery.optics, delivery.showing, journal)?;
        Ok(Self { path, scene, arrays, delivery })
    }

    fn run(self, journal: &mut Journal) -> Result<()> {
        let Self { path, scene, arrays, delivery } = self;
        let (optics, focal_length) = (&delivery.optics, arrays.bench.focal_length);
        let reach = spots::reach_on(optics, &arrays.bench);
        let read = || io::read_spots(&path).and_then(|list| within_reach(list, &path, reach));
        let (backend, list) = start_while(delivery.device, optics, journal, read)?;
        let spots = list.spots();
        journal.note(format!("read {}", show_count(spots.len(), "spot")));
        journal.warn_of_all(list.warnings());
        journal.fact("spots", spots.len());
        journal.fact("reach", reach);
        journal.fact("focal_length", focal_length);
        let view =
            View { z: scene.focus(spots, journal), lens: Some(focal_length), ..View::default() };

        let mut figures = Subframes::default();
        let make = |order: Order, journal: &mut Journal| {
            let options = arrays.options().seed(order.seed(arrays.seed));
            let mut plan = Plan::on(&backend, optics, &options)?;
            if let Some((index, reason)) = plan.lost(spots, show_length) {
                return Err(Error::format(&path, Some(Place::Line(list.lines[index])), reason));
            }
            if let Some(index) = plan.blocked(spots) {
                journal.warn(format!(
                    "the spot on line {} lies outside the encoding's filter, among its other \
                     orders, and `reconstruct` blocks it; move it nearer the axis, or use a longer \
                     --focal-length",
                    list.lines[index]
                ));
            }
            let (field, report) = order.generate(&mut plan, spots, journal)?;
            figures.add(&report);
            Ok(Hologram { field, view })
        };
        let mut line = Line::new(&delivery, &backend, &arrays.bench);
        line.is_searched = true;
        line.run(journal, make)?;
        let uniformity = figures.uniformity(spots);
        tell_of_figures(figures, spots, journal);
        arrays.review(uniformity, journal);
        Ok(())
    }
}

fn within_reach(list: SpotList, path: &Path, reach: [f64; 3]) -> Result<SpotList> {
    let beyond = |times: f64| {
        list.spots().lit().find_map(|(index, it)| {
            Some((index, spots::beyond(it, reach.map(|it| times * it), show_length)?))
        })
    };
    let Some((index, reason)) = beyond(1.0) else { return Ok(list) };
    let fix = match !list.has_units && beyond(10.0).is_some() {
        true => "bare numbers are metres, so name the unit in the header, as in `x (mm)`",
        false => "move the spot, or use a longer --focal-length",
    };
    Err(Error::format(path, Some(Place::Line(list.lines[index])), format!("{reason}; {fix}")))
}

impl Scene {
    /// The plane to look at, which is recorded with the spots' depth. The default has a lit spot.
    fn focus(&self, spots: &Spots, journal: &mut Journal) -> f64 {
        let lit = spots.positions().iter().zip(spots.weights()).filter(|it| *it.1 > 0.0);
        let mut depths: Vec<_> = lit.map(|(position, _)| position[2]).collect();
        depths.sort_by(f64::total_cmp);
        let focus = self.focus.map_or(depths[depths.len() / 2], |Distance(z)| z);
        journal.record("focus", focus);
        if self.focus_depth.is_none() {
            record_depth(focus, depths, journal);
        }
        focus
    }
}

fn tell_of_figures(figures: Subframes, spots: &Spots, journal: &mut Journal) {
    let (uniformity, efficiency) = (figures.uniformity(spots), figures.efficiency(spots));
    let effort = show_count(figures.iterations, "iteration");
    journal
        .note(format!("uniformity {uniformity:.4} and efficiency {efficiency:.3}, after {effort}"));
    journal.fact("method", "weighted-gerchberg-saxton");
    journal.fact("uniformity", uniformity);
    journal.fact("efficiency", efficiency);
    journal.fact("iterations", figures.iterations);
    journal.fact("intensities", figures.intensities);
}
