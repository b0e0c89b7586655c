//! Which atom goes to which target.
//!
//! If no exchange of two atoms' targets lowers the sum of the squared distances, then
//! (a₁ − a₂)·(t₁ − t₂) ≥ 0 for every pair. Atoms that move in step along straight lines then stay at
//! least 1/√2 of the sites' spacing apart: M. Turpin, N. Michael and V. Kumar, "CAPT", Int. J. Robot.
//! Res. 33, 98 (2014). So that is all that is sought, from a match of the two sets' medians. The least
//! sum of all would take a hundred times as long.

use std::collections::VecDeque;

use super::nearby::{Nearby, bounds, square_distance};
use crate::values::random;

/// Places are scaled to this extent, in which a product of two differences errs by less than `SLACK`.
const EXTENT: f64 = 1024.0;
const SLACK: f32 = 0.25;
/// The pairs that are passed over together, if their bounds show that no exchange would help.
const BLOCK: usize = 32;
/// The times that spare places are offered.
const OFFERS: usize = 3;

/// A place, and its number.
type Site = ([f64; 3], usize);
/// The same in fewer bits, which are quicker to sort.
type Rough = ([u16; 3], u32);

/// As many pairs of an atom and a target as the fewer have.
pub(super) fn assign(atoms: &[[f64; 3]], targets: &[[f64; 3]]) -> Vec<[usize; 2]> {
    let [low, high] = bounds(atoms.iter().chain(targets).copied());
    let scale = EXTENT / (0..3).map(|i| high[i] - low[i]).fold(1e-30, f64::max);
    let scaled = |it: &[f64; 3]| [0, 1, 2].map(|i| (it[i] - (low[i] + high[i]) / 2.0) * scale);
    let [mut few, mut many] =
        [targets, atoms].map(|it| Vec::from_iter(it.iter().map(scaled).zip(0..)));
    let lacks_atoms = atoms.len() < targets.len();
    if lacks_atoms {
        std::mem::swap(&mut few, &mut many);
    }
    put_nearest_first(&mut many, &few);
    let (partners, spare) = many.split_at_mut(few.len());
    match_medians(&mut few, partners);
    exchange(&few, partners, (0..few.len()).collect());
    for _ in 0..OFFERS {
        let changed = take_spares(&few, partners, spare);
        exchange(&few, partners, changed);
    }
    let pair = |(own, partner): (&Site, &Site)| {
        if lacks_atoms { [own.1, partner.1] } else { [partner.1, own.1] }
    };
    few.iter().zip(&*partners).map(pair).collect()
}

/// Puts first as many of the `many` as there are `few`, by their rough distance from the nearest of those.
/// Ties are broken at random, so that no side is favoured.
fn put_nearest_first(many: &mut [Site], few: &[Site]) {
    if many.len() == few.len() {
        return;
    }
    let nearby = Nearby::of(few.iter().map(|it| it.0));
    let (mut unchosen, mut radius, mut needed) = (many, nearby.spacing() / 2.0, few.len());
    loop {
        let mut found = 0;
        for index in 0..unchosen.len() {
            if nearby.any(unchosen[index].0, radius, |_, _| true) {
                unchosen.swap(found, index);
                found += 1;
            }
        }
        if found >= needed {
            return unchosen[..found].sort_by_cached_key(|it| random::phase(0, it.1 as u64, 0));
        }
        (unchosen, needed, radius) = (&mut unchosen[found..], needed - found, 1.5 * radius);
    }
}

/// Orders two sets of one size alike, by halving both across their longer side, again and again.
fn match_medians(first: &mut [Site], second: &mut [Site]) {
    let round = |(place, _): &Site| place.map(|it| ((it / EXTENT + 0.5) * 65535.0) as u16);
    let [mut a, mut b] =
        [&*first, &*second].map(|set| Vec::from_iter(set.iter().map(round).zip(0..)));
    halve(&mut a, &mut b);
    for (set, order) in [(first, a), (second, b)] {
        set.copy_from_slice(&Vec::from_iter(order.iter().map(|it| set[it.1 as usize])));
    }
}

fn halve(first: &mut [Rough], second: &mut [Rough]) {
    if first.len() < 2 {
        return;
    }
    let [a, b] = [&*first, &*second].map(|set| {
        let (mut low, mut high) = ([u16::MAX; 3], [0; 3]);
        for (place, _) in set {
            (0..3).for_each(|i| (low[i], high[i]) = (low[i].min(place[i]), high[i].max(place[i])));
        }
        [0, 1, 2].map(|i| u32::from(high[i] - low[i]))
    });
    let axis = (0..3).fold(0, |best, i| if a[i] + b[i] > a[best] + b[best] { i } else { best });
    // Sites on a lattice tie, and both sets must then be cut alike, so the other axes decide.
    let key = |(place, _): &Rough| {
        let [x, y, z] = place.map(u64::from);
        (x << 48 | y << 32 | z << 16).rotate_left(16 * axis as u32)
    };
    let half = first.len() / 2;
    first.select_nth_unstable_by_key(half, key);
    second.select_nth_unstable_by_key(half, key);
    let (first, second) = (first.split_at_mut(half), second.split_at_mut(half));
    halve(first.0, second.0);
    halve(first.1, second.1);
}

/// Gives each place any spare one that is nearer than its partner. Returns those that took one.
fn take_spares(few: &[Site], partners: &mut [Site], spare: &mut [Site]) -> VecDeque<usize> {
    let (nearby, mut changed) = (Nearby::of(spare.iter().map(|it| it.0)), VecDeque::new());
    let mut is_taken = vec![false; spare.len()];
    for (index, (own, partner)) in few.iter().zip(partners).enumerate() {
        let mut best = (None, square_distance(own.0, partner.0) - f64::from(SLACK));
        nearby.any(own.0, best.1.max(0.0).sqrt(), |other, square| {
            if square < best.1 && !is_taken[other] {
                best = (Some(other), square);
            }
            false
        });
        if let Some(other) = best.0 {
            std::mem::swap(partner, &mut spare[other]);
            is_taken[other] = true;
            changed.push_back(index);
        }
    }
    changed
}

/// One set's coordinates in blocks, and the blocks' bounds. The outer index is the axis.
struct Blocks {
    places: [Vec<[f32; BLOCK]>; 3],
    lows: [Vec<f32>; 3],
    highs: [Vec<f32>; 3],
    /// Whether every z is 0.
    is_flat: bool,
}

impl Blocks {
    /// The last block is filled up with NaN, which no comparison chooses.
    fn new(sites: &[Site]) -> Self {
        let count = sites.len().div_ceil(BLOCK);
        let [lows, highs] = [f32::MAX, f32::MIN].map(|it| [(); 3].map(|()| vec![it; count]));
        let places = [(); 3].map(|()| vec![[f32::NAN; BLOCK]; count]);
        let mut blocks =
            Self { places, lows, highs, is_flat: sites.iter().all(|it| it.0[2] == 0.0) };
        sites.iter().enumerate().for_each(|(index, site)| blocks.set(index, site));
        blocks
    }

    fn set(&mut self, index: usize, (place, _): &Site) {
        for (axis, at) in place.map(|it| it as f32).into_iter().enumerate() {
            let block = index / BLOCK;
            self.places[axis][block][index % BLOCK] = at;
            self.lows[axis][block] = self.lows[axis][block].min(at);
            self.highs[axis][block] = self.highs[axis][block].max(at);
        }
    }
}

/// Exchanges partners until no two would gain by it. Only the pairs that are `waiting` may so far.
fn exchange(few: &[Site], partners: &mut [Site], mut waiting: VecDeque<usize>) {
    let (own, mut others) = (Blocks::new(few), Blocks::new(partners));
    let mut floors = vec![0.0; few.len().div_ceil(BLOCK).next_multiple_of(32)];
    let mut is_waiting = vec![false; few.len()];
    waiting.iter().for_each(|&index| is_waiting[index] = true);
    while let Some(index) = waiting.pop_front() {
        is_waiting[index] = false;
        let places = [few[index].0, partners[index].0].map(|it| it.map(|it| it as f32));
        let found = pulp::Arch::new().dispatch(
            #[inline(always)]
            || best_exchange(places, [&own, &others], &mut floors),
        );
        let Some(other) = found else { continue };
        partners.swap(index, other);
        for index in [index, other] {
            others.set(index, &partners[index]);
            if !std::mem::replace(&mut is_waiting[index], true) {
                waiting.push_back(index);
            }
        }
    }
}

/// The pair with the lowest product of differences from a pair's places, if that is below 0. `floors` is room
/// for each block's least, in runs of 32.
#[inline(always)]
fn best_exchange(
    [a, b]: [[f32; 3]; 2],
    [own, others]: [&Blocks; 2],
    floors: &mut [f32],
) -> Option<usize> {
    let least = |x: f32, y: f32| if x < y { x } else { y };
    floors.fill(0.0);
    for i in 0..if own.is_flat && others.is_flat { 2 } else { 3 } {
        let ends =
            own.lows[i].iter().zip(&own.highs[i]).zip(others.lows[i].iter().zip(&others.highs[i]));
        for (floor, ((low, high), (other_low, other_high))) in floors.iter_mut().zip(ends) {
            let [p, q, r, s] = [low - a[i], high - a[i], other_low - b[i], other_high - b[i]];
            *floor += least(least(p * r, p * s), least(q * r, q * s));
        }
    }
    let (mut lowest, mut blocks) = ([-SLACK; BLOCK], [u32::MAX; BLOCK]);
    for (run, floors) in floors.as_chunks::<32>().0.iter().enumerate() {
        let mut open = (0..32).fold(0, |bits, i| bits | u32::from(floors[i] < -SLACK) << i);
        while open != 0 {
            let (block, mut products) = (32 * run + open.trailing_zeros() as usize, [0.0; BLOCK]);
            open &= open - 1;
            for i in 0..3 {
                let (x, y) = (&own.places[i][block], &others.places[i][block]);
                (0..BLOCK).for_each(|lane| products[lane] += (x[lane] - a[i]) * (y[lane] - b[i]));
            }
            for lane in 0..BLOCK {
                blocks[lane] =
                    if products[lane] < lowest[lane] { block as u32 } else { blocks[lane] };
                lowest[lane] = least(products[lane], lowest[lane]);
            }
        }
    }
    if blocks == [u32::MAX; BLOCK] {
        return None;
    }
    let lane =
        (0..BLOCK).fold(0, |best, lane| if lowest[lane] < lowest[best] { lane } else { best });
    Some(blocks[lane] as usize * BLOCK + lane)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_exchange_would_shorten_the_paths() {
        let mut random = fastrand::Rng::with_seed(0);
        for case in 0..60 {
            let mut sites = |count: usize, size: f64| {
                let depth = if case % 3 == 0 { size } else { 0.0 };
                Vec::from_iter(
                    (0..count).map(|_| [size, size, depth].map(|it| (it * random.f64()).round())),
                )
            };
            let times = if case % 10 == 0 { 12 } else { 1 };
            let (atoms, targets) =
                (sites(1 + case * 7 % 150 * times, 30.0), sites(1 + case * 11 % 130 * times, 17.0));
            let pairs = assign(&atoms, &targets);
            assert_eq!(pairs.len(), atoms.len().min(targets.len()));
            for (index, &[atom, target]) in pairs.iter().enumerate() {
                for &[other, goal] in &pairs[..index] {
                    let along = |i: usize| {
                        (atoms[atom][i] - atoms[other][i]) * (targets[target][i] - targets[goal][i])
                    };
                    assert!(
                        atom != other && target != goal && (0..3).map(along).sum::<f64>() >= 0.0
                    );
                }
            }
        }
    }

    #[test]
    fn atoms_on_their_targets_stay_and_spare_ones_far_away_are_left() {
        let targets = Vec::from_iter((0..49).map(|it| [f64::from(it % 7), f64::from(it / 7), 0.0]));
        let atoms = [&[[40.0, 3.0, 0.0], [7.0, 3.0, 0.0]], &targets[..]].concat();
        assert!(assign(&atoms, &targets).iter().all(|&[atom, target]| atom == target + 2));
    }
}
