//! Where spots are looked at.

use crate::job::journal::Journal;
use crate::job::resolve::record_depth;
use crate::job::settings::{Distance, settings};
use crate::spots::Spots;

settings! {
    /// Where they are looked at.
    pub(super) struct Scene under "Scene" {
        /// The plane that --preview and `reconstruct` focus on; the spots' median z if not given
        focus: Option<Distance>,
        /// The depth about that plane which `reconstruct --planes` spans; the spots' if not given
        focus_depth: Option<Distance>,
    }
}

impl Scene {
    /// The plane to look at, which is recorded with the spots' depth. The default has a lit spot.
    pub(super) fn focus(&self, spots: &Spots, journal: &mut Journal) -> f64 {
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
