//! A panel's look-up tables and flatness maps.

use std::f32::consts::TAU;
use std::path::Path;

use ndarray::{Array2, Axis, Zip};

use super::fringes::read_fringes;
use super::santec::level;
use super::table::Table;
use super::text::{self, Lines};
use crate::{Error, Result};

/// The longest look-up table: an entry for each level of 16 bits.
const MAX_ENTRIES: usize = 1 << 16;

/// Reads a look-up table for [`Panel::luts`](crate::panel::Panel::luts): a column of grey levels,
/// alone or after a column that numbers the rows from 0 or 1.
pub fn read_lut(path: impl AsRef<Path>) -> Result<Vec<u16>> {
    let path = path.as_ref();
    // A table has at least two columns.
    let lut = match Table::open(path) {
        Ok(table) => numbered(table)?,
        Err(_) => bare(Lines::open(path)?)?,
    };
    let reason = match lut.len() {
        _ if lut.iter().min() == lut.iter().max() => "it needs rows of at least two grey levels",
        ..=MAX_ENTRIES => return Ok(lut),
        _ => "a look-up table has at most 65536 rows",
    };
    Err(Error::format(path, None, reason))
}

fn numbered(mut table: Table) -> Result<Vec<u16>> {
    if let Some(columns) = table.preview().first().map(Vec::len).filter(|&columns| columns != 2) {
        let reason = format!("a row has its number and its grey level, not {columns} columns");
        return Err(table.error(reason));
    }
    let (mut lut, mut first) = (Vec::new(), None);
    while lut.len() <= MAX_ENTRIES && table.advance()? {
        let (index, gray) = (table.number(0)?, table.number(1)?);
        let expected = *first.get_or_insert(f64::from(index == 1.0)) + lut.len() as f64;
        if index != expected {
            let reason = format!("the first column must number the rows: {expected}, not {index}");
            return Err(table.error(reason));
        }
        lut.push(level(gray).map_err(|reason| table.error(reason))?);
    }
    table.finish()?;
    Ok(lut)
}

fn bare(mut lines: Lines) -> Result<Vec<u16>> {
    let (mut lut, mut has_empty_cells) = (Vec::new(), false);
    while lut.len() <= MAX_ENTRIES && lines.advance()? {
        has_empty_cells |= lines.whole_line().last().is_some_and(|byte| b",;|\t".contains(byte));
        let is_padding = |byte: &u8| b"\",;| \t".contains(byte);
        let line = lines.line();
        let start = line.iter().take_while(|byte| is_padding(byte)).count();
        let end = line.iter().rposition(|byte| !is_padding(byte)).map_or(start, |last| last + 1);
        let cell = &line[start..end];
        let is_title = lut.is_empty() && text::number(cell).is_none();
        if !(is_title || cell.is_empty() || cell.starts_with(b"# ")) {
            lut.push(level(lines.parse(cell)?).map_err(|reason| lines.error(reason))?);
        }
    }
    if has_empty_cells
        && lut.len() > 2
        && lut.windows(2).all(|two| two[1].wrapping_sub(two[0]) == 1)
    {
        return Err(lines.error("the rows are numbered, but have no grey levels"));
    }
    Ok(lut)
}

/// A maker's flatness correction, as a file holds it.
#[derive(Debug, Clone, PartialEq)]
pub struct Flatness {
    levels: Array2<u16>,
    bits: u32,
}

/// Reads a flatness correction: a grey PNG, BMP or TIFF image, or Santec's CSV.
pub fn read_flatness(path: impl AsRef<Path>) -> Result<Flatness> {
    let (path, image) = (path.as_ref(), read_fringes(path.as_ref())?);
    if image.levels.dim().0 != 1 {
        let reason = "a flatness map is grey; give one file for each wavelength";
        return Err(Error::format(path, None, reason));
    }
    Ok(Flatness { levels: image.levels.remove_axis(Axis(0)), bits: image.bits })
}

impl Flatness {
    /// The grey level that seems to stand for 2π: one above the highest, if the map wraps from there
    /// round to 0, and otherwise 2^bits.
    pub fn likely_two_pi_level(&self) -> u32 {
        let (top, mut wraps) = (self.highest(), false);
        for window in [(1, 2), (2, 1)] {
            // Makers smooth a map before they wrap it, so both sides of some wrap are at the ends.
            Zip::from(self.levels.windows(window)).for_each(|pair| {
                let step = pair.first().zip(pair.last()).map_or(0, |(a, b)| a.abs_diff(*b));
                wraps |= top >= 16 && u32::from(step) >= top - top / 50;
            });
        }
        if wraps { top + 1 } else { 1 << self.bits }
    }

    /// The correction for [`Panel::flatness`](crate::panel::Panel::flatness), if this grey level
    /// stands for 2π.
    pub fn radians(&self, two_pi_level: u32) -> Result<Array2<f32>> {
        if two_pi_level < 2 {
            return Err(Error::invalid("flatness level", "it must be at least 2"));
        }
        Ok(self.levels.mapv(|level| TAU * f32::from(level) / two_pi_level as f32))
    }

    pub(crate) fn checksum(&self) -> u32 {
        checksum(self.levels.iter())
    }

    fn highest(&self) -> u32 {
        self.levels.iter().max().map_or(0, |&level| level.into())
    }
}

/// Of the levels rather than the file, so that it may be saved again in another form.
pub(crate) fn checksum<'a>(levels: impl Iterator<Item = &'a u16>) -> u32 {
    crc32fast::hash(&Vec::from_iter(levels.flat_map(|level| level.to_le_bytes())))
}
