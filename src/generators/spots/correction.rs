//! What a camera has found of the bench: how much of the light sent to each place arrives there.
//!
//! Between the places that were measured it is the local inverse-distance mean of R. Franke and
//! G. Nielson, "Smooth interpolation of large sets of scattered data", Int. J. Numer. Methods Eng. 15,
//! 1691 (1980).

use super::Spots;
use super::nearby::Nearby;

/// The measurements that a place takes its value from.
const NEIGHBOURS: usize = 6;
/// A measurement replaces those that lie this near, which is half a spot's width.
const SAME_PLACE: f64 = 1.0;

/// Places are [scaled](super::lens::Lens::scaled).
#[derive(Debug, Default)]
pub(super) struct Correction {
    samples: Vec<([f64; 3], f64)>,
    nearby: Nearby,
    /// Scratch: squared distances and transmissions.
    found: Vec<(f64, f64)>,
}

impl Correction {
    pub(super) fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.samples.clear();
    }

    /// Takes in the transmissions at some places.
    pub(super) fn learn(&mut self, samples: impl Iterator<Item = ([f64; 3], f64)>) {
        let old = std::mem::replace(&mut self.samples, samples.collect());
        self.sort();
        let kept = old.into_iter().filter(|it| !self.nearby.any(it.0, SAME_PLACE, |_, _| true));
        self.samples.extend(kept.take(Spots::MAX_COUNT));
        self.sort();
    }

    fn sort(&mut self) {
        self.nearby = Nearby::of(self.samples.iter().map(|it| it.0));
    }

    /// The transmission at a place within the panel's reach.
    pub(super) fn at(&mut self, place: [f64; 3]) -> f64 {
        let Self { samples, nearby, found } = self;
        let mut radius = nearby.spacing();
        found.clear();
        while found.len() < samples.len().min(NEIGHBOURS + 1) {
            radius *= 1.6;
            found.clear();
            nearby.any(place, radius, |index, square| {
                found.push((square, samples[index].1));
                false
            });
        }
        let mut furthest = f64::INFINITY;
        if found.len() > NEIGHBOURS {
            furthest = 1.001
                * found.select_nth_unstable_by(NEIGHBOURS, |a, b| a.0.total_cmp(&b.0)).1.0.sqrt()
                + 1e-6;
        }
        let (mut sum, mut weights) = (0.0, 0.0);
        for &(square, transmission) in found.iter() {
            let weight = ((square.sqrt() + 1e-9).recip() - furthest.recip()).max(0.0).powi(2);
            (sum, weights) = (sum + weight * transmission, weights + weight);
        }
        if weights > 0.0 { sum / weights } else { 1.0 }
    }
}
