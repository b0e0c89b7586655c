//! Where the samples are, and which light they describe.

use std::fmt;
use std::ops::RangeInclusive;

use super::{Error, Result};

/// Pitches from far below a wavelength of light up to coarse microwave arrays, in metres.
const PITCHES: RangeInclusive<f64> = 1e-9..=0.1;
/// Wavelengths from soft X-rays to microwaves, in metres.
const WAVELENGTHS: RangeInclusive<f64> = 1e-9..=0.1;

/// A rectangle of pixels in a plane of constant z.
///
/// Pixel (row, col) is at x = (col − ⌊W/2⌋)·px, y = (⌊H/2⌋ − row)·py, so row 0 is the top.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Grid {
    size: [usize; 2],
    pitch: [f64; 2],
}

impl Grid {
    /// The most pixels along either side.
    pub const MAX_SIDE: usize = 16384;
    /// The same for a plate, which is computed a window at a time.
    pub(crate) const MAX_PLATE: usize = 1 << 18;

    /// A grid of `[width, height]` pixels, `[px, py]` metres apart.
    pub fn new(size: [usize; 2], pitch: [f64; 2]) -> Result<Self> {
        Self::check_size(size).map_err(|reason| Error::invalid("size", reason))?;
        Self::of_plate(size, pitch)
    }

    /// The same for one that may be a plate. No array or plan must be made for that.
    pub(crate) fn of_plate(size: [usize; 2], pitch: [f64; 2]) -> Result<Self> {
        check_sides(size, Self::MAX_PLATE).map_err(|reason| Error::invalid("size", reason))?;
        for p in pitch {
            check_length("pitch", p, PITCHES)?;
        }
        Ok(Self { size, pitch })
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.size[0]
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.size[1]
    }

    /// `[width, height]` in pixels.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// `[px, py]` in metres.
    pub fn pitch(&self) -> [f64; 2] {
        self.pitch
    }

    /// The x of a column's centre, in metres.
    pub fn x(&self, col: usize) -> f64 {
        (col as f64 - self.origin()[0] as f64) * self.pitch[0]
    }

    /// The y of a row's centre, in metres.
    pub fn y(&self, row: usize) -> f64 {
        (self.origin()[1] as f64 - row as f64) * self.pitch[1]
    }

    /// The same grid with `margin` more pixels on every side, which may take it past the limit.
    pub(crate) fn padded(&self, margin: usize) -> Self {
        Self { size: self.size.map(|side| side + 2 * margin), ..*self }
    }

    /// Says why not, if no grid or image can have this `[width, height]`.
    pub(crate) fn check_size(size: [usize; 2]) -> std::result::Result<(), String> {
        check_sides(size, Self::MAX_SIDE)
    }

    /// Whether it is larger than any panel.
    pub(crate) fn is_plate(&self) -> bool {
        Self::check_size(self.size).is_err()
    }

    /// `[col, row]` of the pixel on the optical axis.
    pub(crate) fn origin(&self) -> [usize; 2] {
        self.size.map(|side| side / 2)
    }

    pub(crate) fn pixels(&self) -> usize {
        self.size[0] * self.size[1]
    }
}

/// A grid and the wavelengths that light it: all that gives a field's numbers their meaning.
#[derive(Debug, Clone, PartialEq)]
pub struct Optics {
    grid: Grid,
    wavelengths: Vec<f64>,
}

impl Optics {
    /// The most wavelengths in one field.
    pub const MAX_CHANNELS: usize = 64;

    /// One channel for each wavelength, in metres. Three take red, green and blue in that order.
    pub fn new(grid: Grid, wavelengths: &[f64]) -> Result<Self> {
        if !(1..=Self::MAX_CHANNELS).contains(&wavelengths.len()) {
            let (count, max) = (wavelengths.len(), Self::MAX_CHANNELS);
            return Err(Error::invalid("wavelength", format!("give 1 to {max}, not {count}")));
        }
        for &wavelength in wavelengths {
            check_length("wavelength", wavelength, WAVELENGTHS)?;
        }
        Ok(Self { grid, wavelengths: wavelengths.to_vec() })
    }

    /// The grid.
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// The wavelengths in metres, one a channel.
    pub fn wavelengths(&self) -> &[f64] {
        &self.wavelengths
    }

    /// The number of wavelengths.
    pub fn channels(&self) -> usize {
        self.wavelengths.len()
    }

    /// `[channels, height, width]`: the shape of a field's array.
    pub fn shape(&self) -> [usize; 3] {
        [self.channels(), self.grid.height(), self.grid.width()]
    }

    pub(crate) fn samples(&self) -> usize {
        self.channels() * self.grid.pixels()
    }

    pub(crate) fn shortest_wavelength(&self) -> f64 {
        self.wavelengths.iter().copied().fold(f64::INFINITY, f64::min)
    }

    pub(crate) fn longest_wavelength(&self) -> f64 {
        self.wavelengths.iter().copied().fold(0.0, f64::max)
    }
}

impl fmt::Display for Optics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Grid { size: [width, height], pitch: [px, py] } = self.grid;
        let wavelengths: Vec<_> = self.wavelengths.iter().map(|w| format!("{w:e}")).collect();
        write!(f, "{width}x{height} pixels of {px:e} x {py:e} m at {} m", wavelengths.join(", "))
    }
}

fn check_sides(size @ [width, height]: [usize; 2], max: usize) -> std::result::Result<(), String> {
    if size.iter().all(|side| (1..=max).contains(side)) {
        return Ok(());
    }
    Err(format!("{width}x{height} is not between 1x1 and {max}x{max}"))
}

fn check_length(name: &str, metres: f64, range: RangeInclusive<f64>) -> Result<()> {
    if range.contains(&metres) {
        return Ok(());
    }
    let (low, high) = range.into_inner();
    Err(Error::invalid(name, format!("{metres:e} m is not between {low:e} m and {high} m")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_axis_passes_through_a_pixel_and_row_zero_is_the_top() {
        let grid = Grid::new([4, 5], [2e-6, 3e-6]).unwrap();
        assert_eq!([grid.x(0), grid.x(2), grid.x(3)], [-4e-6, 0.0, 2e-6]);
        assert_eq!([grid.y(0), grid.y(2), grid.y(4)], [6e-6, 0.0, -6e-6]);
    }

    #[test]
    fn impossible_values_are_refused() {
        let grid = Grid::new([1, 1], [8e-6; 2]).unwrap();
        for bad in [0.0, -8e-6, 520.0, f64::NAN, f64::INFINITY] {
            assert!(Grid::new([8, 8], [8e-6, bad]).is_err());
            assert!(Optics::new(grid, &[520e-9, bad]).is_err());
        }
        assert!(Grid::new([0, 8], [8e-6; 2]).is_err());
        assert!(Grid::new([8, Grid::MAX_SIDE + 1], [8e-6; 2]).is_err());
        assert!(Optics::new(grid, &[]).is_err());
    }
}
