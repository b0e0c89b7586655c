//! Finding the places near another, in cells along x and y.

/// Places that have been added since it was last cleared.
#[derive(Debug, Default)]
pub(super) struct Nearby {
    corner: [f64; 2],
    /// A cell's side, and one over that.
    side: f64,
    density: f64,
    cells: [usize; 2],
    /// Each cell's last place, and for each place the one before it in its cell. They count from 1.
    heads: Vec<u32>,
    places: Vec<([f64; 3], u32)>,
}

/// The least and the largest of each coordinate.
pub(super) fn bounds(places: impl Iterator<Item = [f64; 3]>) -> [[f64; 3]; 2] {
    let (mut low, mut high) = ([f64::MAX; 3], [f64::MIN; 3]);
    places.for_each(|place| widen(&mut low, &mut high, &place));
    [low, high]
}

/// The same for a list, eight places at a time.
pub(super) fn bounds_of(places: &[[f64; 3]]) -> [[f64; 3]; 2] {
    let ((runs, rest), mut low, mut high) =
        (places.as_chunks::<8>(), [[f64::MAX; 3]; 8], [[f64::MIN; 3]; 8]);
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            runs.iter().for_each(|run| {
                widen(low.as_flattened_mut(), high.as_flattened_mut(), run.as_flattened())
            })
        },
    );
    bounds(low.into_iter().chain(high).take_while(|_| !runs.is_empty()).chain(rest.iter().copied()))
}

#[inline(always)]
fn widen(low: &mut [f64], high: &mut [f64], values: &[f64]) {
    for ((low, high), &value) in low.iter_mut().zip(high).zip(values) {
        (*low, *high) =
            (if value < *low { value } else { *low }, if value > *high { value } else { *high });
    }
}

pub(super) fn square_distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|i| (a[i] - b[i]).powi(2)).sum()
}

/// The least distance between two places, unless `least` is less.
pub(super) fn closest(places: &[[f64; 3]], nearby: &mut Nearby, mut least: f64) -> f64 {
    nearby.clear(bounds_of(places), places.len());
    for &place in places {
        nearby.any(place, least, |_, square| {
            least = least.min(square.sqrt());
            least == 0.0
        });
        nearby.add(place);
    }
    least
}

impl Nearby {
    /// With these places.
    pub(super) fn of(places: impl ExactSizeIterator<Item = [f64; 3]> + Clone) -> Self {
        let mut nearby = Self::default();
        nearby.clear(bounds(places.clone()), places.len());
        places.for_each(|place| nearby.add(place));
        nearby
    }

    /// Empties it, with cells that suit about `count` places within these [`bounds`].
    pub(super) fn clear(&mut self, [low, high]: [[f64; 3]; 2], count: usize) {
        let ([width, height], count) =
            ([0, 1].map(|i| (high[i] - low[i]).max(0.0)), count.max(1) as f64);
        self.corner = [low[0], low[1]];
        self.side = (width * height / count).sqrt().max(width.max(height) / count).max(1.0);
        self.density = self.side.recip();
        self.cells = [width, height].map(|it| (it / self.side) as usize + 1);
        self.heads.clear();
        self.heads.resize(self.cells[0] * self.cells[1], 0);
        self.places.clear();
    }

    /// About the distance between places.
    pub(super) fn spacing(&self) -> f64 {
        self.side
    }

    fn cell(&self, axis: usize, at: f64) -> usize {
        (((at - self.corner[axis]) * self.density) as u32 as usize).min(self.cells[axis] - 1)
    }

    pub(super) fn add(&mut self, place: [f64; 3]) {
        let cell = self.cell(1, place[1]) * self.cells[0] + self.cell(0, place[0]);
        self.places.push((place, self.heads[cell]));
        self.heads[cell] = self.places.len() as u32;
    }

    /// Tells `found` of each place within a radius, by its number and its squared distance, until that
    /// returns true. Returns whether it has.
    pub(super) fn any(
        &self,
        place: [f64; 3],
        radius: f64,
        mut found: impl FnMut(usize, f64) -> bool,
    ) -> bool {
        let span = |i: usize| self.cell(i, place[i] - radius)..self.cell(i, place[i] + radius) + 1;
        for row in span(1) {
            for &head in &self.heads[row * self.cells[0]..][span(0)] {
                let mut next = head as usize;
                while let Some(index) = next.checked_sub(1) {
                    let (other, before) = self.places[index];
                    let square = square_distance(place, other);
                    if square <= radius * radius && found(index, square) {
                        return true;
                    }
                    next = before as usize;
                }
            }
        }
        false
    }
}
