//! A rectangle of a grid's pixels.

use super::{Grid, Optics, Result, require};

/// Pairs are `[col, row]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Window {
    pub first: [usize; 2],
    pub size: [usize; 2],
}

impl Window {
    pub(crate) fn whole(size: [usize; 2]) -> Self {
        Self { first: [0; 2], size }
    }

    /// Refuses the parameter `name` unless this has pixels, all of them among so many.
    pub(crate) fn check(self, name: &str, whole: [usize; 2]) -> Result<()> {
        let fits = |i: usize| (1..=whole[i].saturating_sub(self.first[i])).contains(&self.size[i]);
        require(fits(0) && fits(1), name, || {
            let (Self { first: [col, row], size: [w, h] }, [width, height]) = (self, whole);
            format!("{w}x{h} pixels from column {col}, row {row} are not within {width}x{height}")
        })
    }

    /// The window of a `size` that has this one in its middle, or as near to there as keeps it within the
    /// `whole`.
    pub(crate) fn framed(self, size: [usize; 2], whole: [usize; 2]) -> Self {
        let first = |i: usize| {
            self.first[i].saturating_sub((size[i] - self.size[i]) / 2).min(whole[i] - size[i])
        };
        Self { first: [0, 1].map(first), size }
    }

    /// The same pixels, counted from the first of a window that holds them.
    pub(crate) fn within(self, frame: Self) -> Self {
        Self { first: [0, 1].map(|i| self.first[i] - frame.first[i]), ..self }
    }

    /// Where it is once the `whole` is flipped along these axes.
    #[cfg(feature = "files")]
    pub(crate) fn flipped(self, axes: [bool; 2], whole: [usize; 2]) -> Self {
        let first = |i: usize| if axes[i] { whole[i] - self.end()[i] } else { self.first[i] };
        Self { first: [0, 1].map(first), ..self }
    }

    pub(crate) fn end(self) -> [usize; 2] {
        [0, 1].map(|i| self.first[i] + self.size[i])
    }

    /// Its own optics, which have their axis in its middle.
    pub(crate) fn optics(self, whole: &Optics) -> Result<Optics> {
        Optics::new(Grid::of_plate(self.size, whole.grid().pitch())?, whole.wavelengths())
    }

    /// The x and the y of that axis.
    pub(crate) fn center(self, whole: Grid) -> [f64; 2] {
        [whole.x(self.first[0] + self.size[0] / 2), whole.y(self.first[1] + self.size[1] / 2)]
    }
}
