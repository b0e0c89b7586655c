//! Where spots can be.

use super::Spots;
use super::lens::Lens;
use super::nearby::{Nearby, bounds_of};
use crate::{Bench, Optics, encode};

/// A spot that round numbers put on the edge of the reach is inside, whichever way f64 rounds.
const EDGE_SLACK: f64 = 1e-9;
/// A site cannot be dark that is nearer than this to a spot, [scaled](Lens::scaled): 1.1 widths.
const CLEARANCE: f64 = 2.0;

/// The largest |x|, |y| and |z| that a spot can have behind a paraxial lens, in metres, for the shortest
/// wavelength. Past λf/2p to the side its fringes are finer than two pixels, and past λf²/Wp² in
/// depth they are so at the panel's edge.
pub fn reach(optics: &Optics, focal_length: f64) -> [f64; 3] {
    reach_on(optics, &Bench::new().focal_length(focal_length))
}

/// The same for any lens.
pub(crate) fn reach_on(optics: &Optics, bench: &Bench) -> [f64; 3] {
    let [x, y, across, down] = limits(optics, bench, optics.shortest_wavelength());
    [x, y, across.min(down)]
}

/// Along x and y, and along z as seen along each of those. The steepest ray must stay within the first two.
fn limits(optics: &Optics, bench: &Bench, wavelength: f64) -> [f64; 4] {
    let (grid, f, objective) = (optics.grid(), bench.focal_length, bench.objective);
    let [x, y] = grid.pitch().map(|pitch| wavelength * f / (2.0 * pitch));
    let widest = objective.numerical_aperture.unwrap_or(f64::INFINITY);
    let sines = objective.half_sides(grid).map(|half| (half / f).min(widest));
    let steepest = sines[0].hypot(sines[1]).min(widest);
    let cosine = if objective.is_paraxial() {
        1.0
    } else {
        (objective.index().powi(2) - steepest.powi(2)).sqrt()
    };
    [x, y, x * cosine / sines[0], y * cosine / sines[1]]
}

fn is_past(value: f64, limit: f64) -> bool {
    value.abs() > limit * (1.0 + EDGE_SLACK)
}

/// What steers a spot along an axis, in words.
fn causes(encoder: &encode::Options, optics: &Optics, axis: usize) -> String {
    let [lens, zernike] = encoder.panel.curved_by();
    let mut causes = vec![(lens, "the added lens")];
    if axis < 2 {
        let (grating, reference) = (encoder.panel.grating[axis], encoder.reference_angle[axis]);
        let untilted = encoder.clone().adjust_panel(|it| it.grating(encoder.reference_angle));
        causes = vec![
            (grating != 0.0, "the grating"),
            (reference != 0.0, "the reference angle"),
            (untilted.carrier(optics, 0)[axis] != 0.0, "the encoding's carrier"),
        ];
    }
    causes.push((zernike, "the Zernike terms"));
    Vec::from_iter(causes.into_iter().filter_map(|(acts, name)| acts.then_some(name))).join(" and ")
}

/// How a position is past `reach`, if it is, in words. `show` writes a length.
pub(crate) fn beyond(
    position: [f64; 3],
    reach: [f64; 3],
    show: fn(f64) -> String,
) -> Option<String> {
    let axis = (0..3).find(|&i| is_past(position[i], reach[i]))?;
    let (name, value, [x, y, z]) = (["x", "y", "z"][axis], show(position[axis]), reach.map(show));
    Some(format!(
        "{name} = {value} is beyond the panel's reach, which is ±{x} in x, ±{y} in y and ±{z} in z"
    ))
}

/// The reach of one panel on one bench.
#[derive(Debug)]
pub(super) struct Reach {
    optics: Optics,
    encoder: Option<encode::Options>,
    plain: [f64; 3],
    /// For each channel: its lens, and its [`limits`].
    channels: Vec<(Lens, [f64; 4])>,
    /// Whether each spot has a twin across the undiffracted beam.
    has_twins: bool,
    nearby: Nearby,
}

impl Reach {
    pub(super) fn new(optics: &Optics, bench: &Bench, lenses: &[Lens], has_twins: bool) -> Self {
        Self {
            optics: optics.clone(),
            encoder: bench.encoder.clone(),
            plain: reach_on(optics, bench),
            channels: lenses.iter().map(|it| (*it, limits(optics, bench, it.wavelength))).collect(),
            has_twins,
            nearby: Nearby::default(),
        }
    }

    /// Whether the encoder's own filter would block a spot.
    pub(super) fn is_blocked(&self, position: [f64; 3]) -> bool {
        let Some(encoder) = &self.encoder else { return false };
        let mut lenses = self.channels.iter().map(|it| it.0).enumerate();
        lenses
            .any(|(channel, lens)| !encoder.passes(&self.optics, channel, lens.frequency(position)))
    }

    fn is_outside_sideband(&self, position: [f64; 3]) -> bool {
        self.encoder.as_ref().is_some_and(|it| it.encoding.has_sideband())
            && self.is_blocked(position)
    }

    /// If the steering takes a spot past the reach: the axis, where to, and the reach along it.
    fn overreach(&self, position: [f64; 3]) -> Option<(usize, [f64; 2])> {
        self.encoder.as_ref()?;
        self.channels.iter().find_map(|(lens, limits)| {
            let shift = lens.shift();
            let steered =
                [0, 2, 1, 3].map(|i| (i.min(2), [position[i.min(2)] + shift[i], limits[i]]));
            steered.into_iter().find(|&(_, [steered, limit])| is_past(steered, limit))
        })
    }

    fn is_within(&self, position: [f64; 3]) -> bool {
        (0..3).all(|i| !is_past(position[i], self.plain[i])) && self.overreach(position).is_none()
    }

    /// Whether everything within these bounds can be reached.
    fn holds(&self, bounds: [[f64; 3]; 2]) -> bool {
        bounds.into_iter().all(|corner| self.is_within(corner))
            && !self.encoder.as_ref().is_some_and(|it| it.encoding.has_sideband())
    }

    /// Why no spot can be at a position, if none can. `show` words a length.
    pub(super) fn refusal(&self, position: [f64; 3], show: fn(f64) -> String) -> Option<String> {
        if let Some(reason) = beyond(position, self.plain, show) {
            return Some(reason);
        }
        if let Some((axis, ends)) = self.overreach(position) {
            let (name, causes) =
                (["x", "y", "z"][axis], causes(self.encoder.as_ref()?, &self.optics, axis));
            let (given, [steered, reach]) = (show(position[axis]), ends.map(show));
            return Some(format!(
                "{name} = {given} is steered by {causes} to {steered}, beyond the panel's reach \
                 of ±{reach}; move the spot, steer less, or use a longer focal length"
            ));
        }
        let reason = "it lies outside the sideband, whose light alone this encoding keeps; move the \
                      spot, or choose another sideband or encoding";
        self.is_outside_sideband(position).then(|| reason.into())
    }

    /// The first lit spot that is refused, and why.
    pub(super) fn lost(&self, spots: &Spots, show: fn(f64) -> String) -> Option<(usize, String)> {
        if self.holds(bounds_of(spots.positions())) {
            return None;
        }
        spots.lit().find_map(|(index, position)| Some((index, self.refusal(position, show)?)))
    }

    /// Finds which spots count: the lit ones, and those of weight 0 that can be dark. One that lies on a
    /// spot, on its twin or out of reach cannot, and one on another dark site is so already.
    pub(super) fn sift(&mut self, spots: &Spots, channel: usize, counts: &mut Vec<bool>) {
        counts.clear();
        counts.extend(spots.weights().iter().map(|&weight| weight > 0.0));
        if counts.iter().fold(true, |all, it| all & it) {
            return;
        }
        let (lens, positions) = (self.channels[channel].0, spots.positions());
        let all = bounds_of(positions);
        let (holds_all, [x, y, z, _]) = (self.holds(all), lens.shift());
        let within = all
            .map(|it| lens.scaled([0, 1, 2].map(|i| it[i].clamp(-self.plain[i], self.plain[i]))));
        self.nearby.clear(within, spots.len());
        spots.lit().for_each(|(_, position)| self.nearby.add(lens.scaled(position)));
        if self.has_twins {
            let twin = |it: [f64; 3]| [-it[0] - 2.0 * x, -it[1] - 2.0 * y, -it[2] - 2.0 * z];
            let twins = spots.lit().map(|it| twin(it.1)).chain([[-x, -y, -z]]);
            twins.for_each(|it| self.nearby.add(lens.scaled(it)));
        }
        for (counts, &position) in counts.iter_mut().zip(positions).filter(|it| !*it.0) {
            let place = lens.scaled(position);
            *counts = (holds_all
                || (self.is_within(position) && !self.is_outside_sideband(position)))
                && !self.nearby.any(place, CLEARANCE, |_, _| true);
            if *counts {
                self.nearby.add(place);
            }
        }
    }
}
