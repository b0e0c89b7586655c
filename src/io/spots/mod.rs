//! Tables of spots.

mod columns;
mod write;

use std::path::Path;

use num_complex::Complex32;
pub(crate) use write::add_spots;
pub use write::write_spots;

use self::columns::{Role, Source};
use super::table::Table;
use crate::spots::{Spots, Tuning};
use crate::{Error, Result};

/// The spots of a file, in metres and in the file's order.
#[derive(Debug, Clone)]
pub struct SpotList {
    spots: Spots,
    occupied: Option<Vec<bool>>,
    warnings: Vec<String>,
    /// The line that each spot is on.
    pub(crate) lines: Vec<u64>,
    /// Whether the file names its unit.
    pub(crate) has_units: bool,
}

impl SpotList {
    /// The spots.
    pub fn spots(&self) -> &Spots {
        &self.spots
    }

    /// The spots, without a copy.
    pub fn into_spots(self) -> Spots {
        self.spots
    }

    /// Whether each has an atom, if the file says.
    pub fn occupied(&self) -> Option<&[bool]> {
        self.occupied.as_deref()
    }

    /// What was odd about the file, and how it was taken.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Reads a table with the columns x and y, and optionally z, weight, phase, charge, Zernike terms such as
/// noll7, and those of [`write_spots`]. Lengths are in metres and angles in radians, unless the header names
/// their units, as in `x (mm)`.
pub fn read_spots(path: impl AsRef<Path>) -> Result<SpotList> {
    let path = path.as_ref();
    let (mut table, mut warnings) = (Table::open(path)?, Vec::new());
    table.skip_column_numbers()?;
    table.check_commas(2)?;
    let (sources, has_units) = match table.header() {
        Some((names, line)) => {
            columns::named(names, &mut warnings).map_err(|why| table.error_at(line, why))
        }
        None => columns::unnamed(table.preview().first().map_or(0, Vec::len), &mut warnings)
            .map_err(|why| table.error(why)),
    }?;
    let (mut values, mut lines) = (vec![Vec::new(); sources.len()], Vec::new());
    while table.advance()? {
        if lines.len() == Spots::MAX_COUNT {
            return Err(table.error(format!("there are more than {} spots", Spots::MAX_COUNT)));
        }
        for (source, values) in sources.iter().zip(&mut values) {
            values.push(read_cell(&mut table, source, values.first().copied())?);
        }
        lines.push(table.line());
    }
    let warnings = [table.finish()?, warnings].concat();
    let columns = Vec::from_iter(sources.iter().map(|it| it.role).zip(values));
    let occupied = columns
        .iter()
        .find(|it| it.0 == Role::Occupied)
        .map(|it| it.1.iter().map(|&it| it == 1.0).collect());
    let spots = assemble(columns, lines.len()).map_err(|error| error.in_file(path))?;
    Ok(SpotList { spots, occupied, warnings, lines, has_units })
}

/// A spot that is left out would go unseen until the experiment, so a gap is an error. `first` is the
/// column's first value.
fn read_cell(
    table: &mut Table,
    &Source { role, column, divisor }: &Source,
    first: Option<f64>,
) -> Result<f64> {
    let value =
        if role == Role::Occupied { table.flag(column) } else { table.number(column) }? / divisor;
    let fault = match role {
        // A phase that is left out is free, and a spot that is added to a saved table has no wave yet.
        Role::Phase if value.is_nan() => return Ok(value),
        Role::WaveRe | Role::WaveIm if value.is_nan() => return Ok(0.0),
        _ if !value.is_finite() => "is missing or not finite; fill it in",
        Role::Weight if value < 0.0 => {
            return Err(table.error("the weight is negative; it is an intensity, and 0 is off"));
        }
        Role::Charge if value.fract() != 0.0 => "is not a whole number",
        Role::Occupied if value != 0.0 && value != 1.0 => "is neither 0 nor 1",
        Role::Transmission if !(1e-3..=1e3).contains(&value) => "is not between 0.001 and 1000",
        Role::WaveRe | Role::WaveIm if value.abs() > 2.0 => {
            "is past 2, and so not that of a saved table"
        }
        Role::Haze if !(-0.5..=1e6).contains(&value) => "is not between -0.5 and 1e6",
        Role::Haze | Role::TrapDepth if first.is_some_and(|it| it != value) => {
            "differs from the first row's; all have one"
        }
        _ => return Ok(value),
    };
    Err(table.error(format!("{} {fault}", role.name())))
}

fn assemble(columns: Vec<(Role, Vec<f64>)>, count: usize) -> Result<Spots> {
    let find = |role| columns.iter().find(|it| it.0 == role).map(|it| &it.1[..]);
    let cell =
        |column: Option<&[f64]>, index: usize, absent: f64| column.map_or(absent, |it| it[index]);
    let axes = [Role::X, Role::Y, Role::Z].map(find);
    let mut spots =
        Spots::new((0..count).map(|index| axes.map(|it| cell(it, index, 0.0))).collect())?;
    for (role, values) in &columns {
        spots = match *role {
            Role::Weight => spots.with_weights(values.clone())?,
            Role::Phase => spots.with_phases(values)?,
            Role::Charge => spots.with_charges(values.iter().map(|&it| it as i32).collect())?,
            Role::Term(term) => spots.with_zernike(term, values.clone())?,
            Role::TrapDepth => spots.with_trap_depth(values[0])?,
            _ => spots,
        };
    }
    let [transmissions, re, im] = [Role::Transmission, Role::WaveRe, Role::WaveIm].map(find);
    if re.is_some() != im.is_some() {
        return Err(Error::invalid(
            "waves",
            "a saved table has both wave_re and wave_im; delete both, or neither",
        ));
    }
    let wave = |index| Complex32::new(cell(re, index, 0.0) as f32, cell(im, index, 0.0) as f32);
    spots.tuning = re.map(|_| Tuning {
        waves: (0..count).map(wave).collect(),
        haze: cell(find(Role::Haze), 0, 0.0) as f32,
        trap_depth: spots.trap_depth,
    });
    spots.transmissions = transmissions.unwrap_or_default().into();
    Ok(spots)
}
