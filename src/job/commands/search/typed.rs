//! A search that is to be made, and the bench that it is made for.

use std::time::Duration;

use super::groups::{Effort, Eye, Focusing, Method};
use crate::job::bench::{self, Eyepiece, Parts, Uses};
use crate::job::journal::Journal;
use crate::job::resolve::{Merged, Series, Showing, View};
use crate::job::settings::{Count, Extent, File, Group, Number, Scales, Seconds, Value};
use crate::optimize::{Algorithm, Options};
use crate::{Bench, Error, Optics, Result};

#[derive(Debug, Clone)]
pub(crate) struct Search {
    pub method: Method,
    /// But for the subframes. They have a bench once that has been [resolved](Self::bench).
    pub options: Options,
    pub subframes: usize,
    pub start: Option<File>,
    pub shows_waste: bool,
    pub scales: Scales,
}

impl Search {
    /// There is none for a direct hologram.
    pub(crate) fn resolve(
        merged: &Merged,
        method: Method,
        journal: &mut Journal,
    ) -> Result<Option<Self>> {
        if method == Method::None {
            return Ok(None);
        }
        let count = |number: u64| number.try_into().unwrap_or(usize::MAX);
        let effort: Effort = merged.take(journal)?;
        let mut options = Options::new().efficiency_weight(effort.efficiency_weight.0);
        options = options.surround(count(effort.surround.unwrap_or(0)));
        if merged.has("iterations") {
            options = options.iterations(count(effort.iterations));
        }
        if let Some(Number(psnr)) = effort.psnr {
            options = options.psnr(psnr);
        }
        if let Some(Seconds(seconds)) = effort.time_budget {
            options = options.time_budget(Duration::from_secs_f64(seconds));
        }
        if let Some(Number(gain)) = effort.laser_gain {
            options = options.laser_gain(gain);
        }
        if method == Method::Gs {
            options = options.algorithm(Algorithm::GerchbergSaxton);
        }
        if merged.offers::<Focusing>() {
            let Focusing { focal_planes, blur: Number(blur) } = merged.take(journal)?;
            options =
                focal_planes.map(count).into_iter().fold(options.blur(blur), Options::focal_planes);
        }
        let (Eye { eyebox, pupil }, scales) = (merged.read()?, merged.read::<Eyepiece>()?.scales());
        let angle =
            |name, extent: Option<Extent>| extent.map(|it| scales.angle(name, it, 2.0)).transpose();
        let (eyebox, pupil) = (angle("eyebox", eyebox)?, angle("pupil", pupil)?);
        if let Some((eyebox, pupil)) =
            eyebox.or(pupil).zip(pupil.or(eyebox.map(|angle| angle / 2.0)))
        {
            journal.record("eyebox", Extent::Angle(eyebox).record());
            journal.record("pupil", Extent::Angle(pupil).record());
            options = options.eyebox(eyebox, pupil);
            if merged.has("blur") {
                journal.warn(
                    "--blur has no effect with an eyebox, where the pupil blurs; leave it out",
                );
            }
        }
        options.check()?;
        let subframes = merged.read::<Series>()?.subframes.map_or(1, |Count(count)| count);
        Ok(Some(Self {
            method,
            options,
            subframes,
            start: effort.start,
            shows_waste: effort.show_waste,
            scales,
        }))
    }

    /// For what cannot do without one.
    pub(crate) fn needed(search: Option<Self>) -> Result<Self> {
        search.ok_or_else(|| {
            Error::invalid("optimize", "this has no direct hologram; give lbfgs or gs")
        })
    }

    /// The job's bench, which any search is given. Without one, it warns of what was meant for a search.
    pub(crate) fn bench(
        search: Option<&mut Self>,
        merged: &Merged,
        (optics, showing): (&Optics, Showing),
        is_far: bool,
        journal: &mut Journal,
    ) -> Result<Bench> {
        let uses =
            Uses { bits: None, light: search.is_some(), iris: search.is_some(), lens: is_far };
        let showing = if search.is_some() { merged.showing_of_search(showing)? } else { showing };
        let bench = merged.bench_for(optics, showing, uses, journal)?;
        match search {
            Some(search) => {
                bench::tell_of_iris(journal, &bench, !bench::has_found_iris(&merged.layers));
                search.options = search.options.clone().bench(showing.modelled(&bench));
                if search.shows_waste && !showing.has_preview {
                    journal.warn("--show-waste has no effect without a --preview");
                }
            }
            None => warn_of_idle(merged, showing.needs(uses), &bench, journal),
        }
        Ok(bench)
    }

    /// The options of a plan that makes all subframes at once.
    pub(crate) fn whole(&self) -> Options {
        self.options.clone().subframes(self.subframes)
    }

    /// How its hologram is looked at, if the scene is there.
    pub(crate) fn view(&self, view: View) -> View {
        View { pupil: self.options.eyebox.map(|[_, pupil]| pupil), ..view }
    }
}

fn warn_of_idle(merged: &Merged, uses: Uses, bench: &Bench, journal: &mut Journal) {
    let (layers, beam) = (&merged.layers, Parts::setting("beam"));
    let mut idle = [merged.given::<Effort>(), bench::idle(layers, uses)].concat();
    // Only an encoding that carries the amplitude makes up for the beam.
    let is_lost = bench.encoder.as_ref().is_some_and(|it| !it.encoding.has_amplitude());
    if is_lost && layers.is_of_job(beam) {
        idle.push(layers.label(beam));
    }
    for label in [idle, merged.given::<Focusing>(), merged.given::<Eye>()].concat() {
        journal.warn(format!("{label} only affects an optimised hologram; add --optimize lbfgs"));
    }
}
