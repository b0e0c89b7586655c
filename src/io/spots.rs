//! Spots from a table.

use std::path::Path;

use super::table::{Column, Table};
use super::vertices::Checked;
use crate::spots::Spots;
use crate::{Error, Result};

const NAMES: [&str; 4] = ["x", "y", "z", "weight"];
const WEIGHT: usize = 3;
/// Other names for the weight.
const WEIGHTS: [&str; 5] = ["w", "weights", "intensity", "power", "brightness"];
/// Columns that are left out without a word.
const LABELS: [&str; 9] = ["", "id", "index", "n", "no", "name", "label", "spot", "trap"];
const ADD_HEADER: &str = "name the columns in a first line such as `x (mm),y (mm),z (mm),weight`";

/// The spots of a file, in metres and in the file's order.
#[derive(Debug, Clone)]
pub struct SpotList {
    spots: Spots,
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

    /// What was odd about the file, and how it was taken.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Where x, y, z and the weight are found.
struct Columns {
    sources: [Option<usize>; 4],
    /// How many of each one's unit make a metre, if there are units.
    per_metre: Option<[f64; 3]>,
}

/// Reads a table with the columns x and y, and optionally z and weight. Lengths are in metres,
/// unless the header names their units, as in `x (mm)`.
pub fn read_spots(path: impl AsRef<Path>) -> Result<SpotList> {
    let path = path.as_ref();
    let (mut table, mut warnings) = (Table::open(path)?, Vec::new());
    table.skip_column_numbers()?;
    table.check_commas(2)?;
    let columns = match table.header() {
        Some((names, line)) => named(names, &mut warnings).map_err(|why| table.error_at(line, why)),
        None => unnamed(&table.preview(), &mut warnings).map_err(|why| table.error(why)),
    }?;
    let per_metre = columns.per_metre.unwrap_or([1.0; 3]);
    let (mut positions, mut weights, mut lines) = (Vec::new(), Vec::new(), Vec::new());
    while table.advance()? {
        if positions.len() == Spots::MAX_COUNT {
            return Err(table.error(format!("there are more than {} spots", Spots::MAX_COUNT)));
        }
        let values = read_row(&mut table, &columns)?;
        positions.push([0, 1, 2].map(|axis| values[axis] / per_metre[axis]));
        weights.push(values[WEIGHT]);
        lines.push(table.line());
    }
    let warnings = [table.finish()?, warnings].concat();
    let spots = Spots::new(positions).and_then(|spots| spots.with_weights(weights));
    let spots = spots.map_err(|error| Error::in_file(error, path))?;
    Ok(SpotList { spots, warnings, lines, has_units: columns.per_metre.is_some() })
}

/// A spot that is left out would go unseen until the experiment, so a gap is an error.
fn read_row(table: &mut Table, columns: &Columns) -> Result<[f64; 4]> {
    let mut values = [0.0, 0.0, 0.0, 1.0];
    for ((value, source), name) in values.iter_mut().zip(columns.sources).zip(NAMES) {
        let Some(column) = source else { continue };
        *value = table.number(column)?;
        if !value.is_finite() {
            return Err(table.error(format!("{name} is missing or not finite; fill it in")));
        }
    }
    if values[WEIGHT] < 0.0 {
        return Err(table.error("the weight is negative; it is an intensity, and 0 is off"));
    }
    Ok(values)
}

fn named(columns: &[Column], warnings: &mut Vec<String>) -> Checked<Columns> {
    let mut sources = [None; 4];
    for (index, Column { name, .. }) in columns.iter().enumerate() {
        let is_weight = WEIGHTS.contains(&&**name).then_some(WEIGHT);
        match NAMES.iter().position(|known| known == name).or(is_weight) {
            Some(value) if sources[value].replace(index).is_some() => {
                return Err(format!("two columns give {}; remove or rename one", NAMES[value]));
            }
            None if !LABELS.contains(&&**name) => warnings.push(format!(
                "the column {name:?} is ignored; those that count are x, y, z and weight"
            )),
            _ => {}
        }
    }
    let unit = |value: usize| sources[value].and_then(|column| columns[column].unit.as_deref());
    if unit(WEIGHT).is_some_and(|unit| unit.starts_with("db")) {
        return Err("the weight is in decibels; give it as a linear intensity".into());
    }
    if (0..WEIGHT).all(|axis| unit(axis).is_none()) {
        return Ok(Columns { sources, per_metre: None });
    }
    let mut scales = [1.0; 3];
    for axis in (0..WEIGHT).filter(|&axis| sources[axis].is_some()) {
        let name = NAMES[axis];
        let unit = unit(axis).ok_or_else(|| {
            format!(
                "{name} has no unit, and another length has; give each its own, as `{name} (mm)`"
            )
        })?;
        scales[axis] = per_metre(unit)
            .ok_or_else(|| format!("the unit of {name} is {unit:?}, not nm, um, mm, cm or m"))?;
    }
    Ok(Columns { sources, per_metre: Some(scales) })
}

fn per_metre(unit: &str) -> Option<f64> {
    Some(match unit {
        "nm" => 1e9,
        // The micro sign and the Greek letter both occur.
        "um" | "\u{b5}m" | "\u{3bc}m" | "micron" | "microns" => 1e6,
        "mm" => 1e3,
        "cm" => 1e2,
        "m" => 1.0,
        _ => return None,
    })
}

/// Without a header, the columns are x, y, z and weight, as far as they go.
fn unnamed(rows: &[Vec<Option<f64>>], warnings: &mut Vec<String>) -> Checked<Columns> {
    let width = rows.first().map_or(0, Vec::len);
    if !(2..=NAMES.len()).contains(&width) {
        return Err(format!("there are {width} columns and no header; {ADD_HEADER}"));
    }
    if width > 2 {
        let names = NAMES[..width].join(", ");
        warnings.push(format!("the columns are taken as {names}; to be sure, {ADD_HEADER}"));
    }
    Ok(Columns { sources: [0, 1, 2, 3].map(|i| (i < width).then_some(i)), per_metre: None })
}
