//! The planes that are looked at, and the lens and the pupil that they are seen through.

use serde_json::json;

use crate::job::bench::{Encoder, Eyepiece, Uses, tell_of_sight};
use crate::job::journal::Journal;
use crate::job::resolve::{Focus, Merged, Showing, View};
use crate::job::settings::{
    Extent, File, MAX_PLANES, OrNone, Planes, Position, Scales, settings, show_length,
};
use crate::reconstruct::{Options, Pupil};
use crate::values::Tolerance;
use crate::{Bench, Error, Grid, Optics, Result};

/// The planes of a range, unless the user says: they fill a square sheet, and one is the middle.
const DEFAULT_PLANES: u64 = 9;

settings! {
    /// What is done with it.
    pub(super) struct Study under "Focus" {
        /// How many planes a range of --z has, from 2 to 1000; 9 if not given. Without a range, it
        /// spans the recorded depth of a model, of spots or of an RGB-D frame
        planes: Option<u64>,
        /// The picture that it should show, which is fitted to the region: prints PSNR and
        /// efficiency
        compare: Option<File>,
    }
}

settings! {
    /// How exactly the light is propagated.
    pub(super) struct Accuracy under "Computing" {
        /// Largest relative L2 error of the field, from 1e-5 to 0.1; 1e-3 if not given
        tolerance: Option<Tolerance>,
        /// Behind a lens, the samples each way to a bin of the panel's FFT; 4 if not given, or 2 for
        /// over 4 million pixels in all channels
        oversample: Option<u64>,
    }
}

settings! {
    /// The aperture that the hologram is seen through.
    pub(super) struct Eye under "Pupil" {
        /// Diameter of a round hole on the panel, as in 3mm; or the full angle of an iris that
        /// passes a cone of directions, as in 1deg. Behind an --eyepiece, a length is the eye's own
        /// pupil. If not given, that of an --eyebox, and else `none`
        pupil: OrNone<Extent>,
        /// Where its centre is, as in 2mm,0 or 0.5deg,0: lengths or angles, like its size; 0,0 if
        /// not given. Moving it gives parallax
        pupil_shift: Option<Position>,
    }
}

/// The settings of `reconstruct`: its planes, and the bench, lens and pupil that show them.
#[derive(Debug, Clone)]
pub struct Viewing {
    planes: Vec<f64>,
    pub(super) view: View,
    options: Options,
    pub(super) bench: Bench,
    has_crosstalk: bool,
    scales: Scales,
}

impl Viewing {
    /// Takes them from a job of `reconstruct`, for a hologram that has no record.
    pub fn resolve(merged: &Merged, optics: &Optics, journal: &mut Journal) -> Result<Self> {
        let view = View::of(&merged.layers)?;
        if merged.read::<Focus>()?.z.is_none() && view.lens.is_none() {
            return Err(Error::invalid("z", "give the plane to focus on, or --far-field"));
        }
        let uses = Uses { bits: None, light: true, iris: true, lens: view.lens.is_some() };
        let bench = merged.bench_for(optics, Showing::LEVELS, uses, journal)?;
        Self::on(&bench, merged, None, journal)
    }

    /// For a scene of this `depth`, if that is known.
    pub(super) fn on(
        bench: &Bench,
        merged: &Merged,
        depth: Option<f64>,
        journal: &mut Journal,
    ) -> Result<Self> {
        let (Focus { z, .. }, Study { planes, .. }) =
            (merged.take(journal)?, merged.take(journal)?);
        let Accuracy { tolerance, oversample } = merged.take(journal)?;
        let view = View::of(&merged.layers)?;
        let mut options = view.options(bench);
        let scales = merged.take::<Eyepiece>(journal)?.scales();
        let z = z.map(|z| scales.planes(z)).transpose()?;
        if let Some(pupil) = merged.take::<Eye>(journal)?.pupil(scales)? {
            options = options.pupil(pupil);
        }
        if let Some(samples) = oversample {
            options = options.oversample(samples.try_into().unwrap_or(usize::MAX));
        }
        if let Some(tolerance) = tolerance {
            options = options.tolerance(tolerance.get());
        }
        Ok(Self {
            planes: choose_planes(z, planes, depth)?,
            view,
            options,
            bench: bench.clone(),
            has_crosstalk: merged.read::<Encoder>()?.crosstalk.0.is_some(),
            scales,
        })
    }

    /// The z of each plane, in metres. There is at least one.
    pub fn planes(&self) -> &[f64] {
        &self.planes
    }

    /// The options of a plan, but for its device.
    pub fn options(&self) -> Options {
        self.options.clone()
    }

    /// If the pixels have a fill factor, the options for a field that is the light itself, and no
    /// modulation of the beam. They do not dim that.
    pub fn options_for_light(&self) -> Option<Options> {
        let points = |_| self.options().bench(Bench { fill_factor: None, ..self.bench.clone() });
        self.bench.fill_factor.map(points)
    }

    /// Whether the panel leaves light unmodulated or has crosstalk, which only its grey levels show.
    pub fn needs_levels(&self) -> bool {
        !self.bench.zero_orders.is_empty() || self.has_crosstalk
    }

    /// Of pictures on this grid.
    pub(super) fn tell(&self, grid: Grid, method: &str, journal: &mut Journal) {
        let (planes, lens) = (self.planes(), self.view.lens);
        let (first, last) = (show_length(planes[0]), show_length(planes[planes.len() - 1]));
        let place = match planes.len() {
            1 => format!("z = {first}"),
            count => format!("{count} planes from z = {first} to {last}"),
        };
        journal.note(match lens.map(show_length) {
            Some(f) => format!("focused on {place} from the focal plane of a {f} lens"),
            None => format!("focused on {place}"),
        });
        journal.fact("method", method);
        journal.fact("z", if let [z] = planes { json!(z) } else { json!(planes) });
        journal.fact("focal_length", lens);
        journal.fact("pitch", grid.pitch());
        if lens.is_none() {
            tell_of_sight(self.scales, self.view.region.unwrap_or(grid.size()), grid, journal);
        }
    }
}

fn choose_planes(
    z: Option<Planes<f64>>,
    count: Option<u64>,
    depth: Option<f64>,
) -> Result<Vec<f64>> {
    let refuse = |reason: String| Err(Error::invalid("planes", reason));
    let [from, to] = match (z.unwrap_or(Planes::List(vec![0.0])), count, depth) {
        (Planes::Range(ends), ..) => ends,
        (Planes::List(list), None, _) => return Ok(list),
        (Planes::List(list), _, Some(depth)) if list.len() == 1 => {
            [list[0] - depth / 2.0, list[0] + depth / 2.0]
        }
        _ => return refuse("it needs a range to divide, as in --z 200mm..260mm".into()),
    };
    let count = count.unwrap_or(DEFAULT_PLANES);
    if !(2..=MAX_PLANES as u64).contains(&count) {
        return refuse(format!("{count} is not between 2 and {MAX_PLANES}"));
    }
    let share = |index| index as f64 / (count - 1) as f64;
    Ok((0..count).map(|index| from * (1.0 - share(index)) + to * share(index)).collect())
}

impl Eye {
    fn pupil(&self, scales: Scales) -> Result<Option<Pupil>> {
        let refuse = |reason| Err(Error::invalid("pupil-shift", reason));
        let shift = self.pupil_shift.map_or([Extent::Length(0.0); 2], |Position(shift)| shift);
        let Some(diameter) = self.pupil.0 else {
            return match self.pupil_shift {
                Some(_) => refuse("there is no pupil to move; give its size, as in --pupil 3mm"),
                None => Ok(None),
            };
        };
        if scales.0.is_some() {
            let [x, y] = shift.map(|it| scales.angle("pupil-shift", it, 1.0));
            return Ok(Some(Pupil::angular(scales.angle("pupil", diameter, 2.0)?, [x?, y?])));
        }
        if shift.iter().any(|it| it.value() != 0.0 && it.is_angle() != diameter.is_angle()) {
            return refuse("give lengths if --pupil is a length, and angles if it is an angle");
        }
        let pupil = if diameter.is_angle() { Pupil::angular } else { Pupil::on_panel };
        Ok(Some(pupil(diameter.value(), shift.map(Extent::value))))
    }
}
