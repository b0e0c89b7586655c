//! Finding a table's header, first row and separator among the lines that start its file.

use std::cmp::Reverse;

use super::cells::{self, Record, SEPARATORS, SPACE, split};

/// Units that are known without brackets, as in `x_mm`, or in a row of their own. One is µm in
/// another encoding than UTF-8, so that its header is found and can be blamed.
const UNITS: [&str; 11] =
    ["nm", "um", "µm", "μm", "\u{fffd}m", "mm", "cm", "m", "km", "rad", "deg"];
/// Other programs' names for the coordinates: surveyors', and ParaView's.
const ALIASES: [(&str, [&str; 3]); 3] = [
    ("x", ["easting", "east", "points_0"]),
    ("y", ["northing", "north", "points_1"]),
    ("z", ["elevation", "elev", "points_2"]),
];
/// Words that add nothing to a coordinate's name, as in `Position X` or `x_coord`.
const FILLERS: [&str; 7] =
    ["pos", "position", "coord", "coordinate", "point", "vertex", "location"];

/// How many lines that mention x and y are tried as the header.
const MAX_REMARKS: usize = 8;

/// A column as the header names it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Column {
    /// In lower case, with `_` between words.
    pub(crate) name: String,
    /// In lower case: `mm` from `x (mm)`, `X [mm]`, `x/mm` or `x_mm`.
    pub(crate) unit: Option<String>,
}

impl Column {
    fn parse(cell: &[u8]) -> Self {
        // Chinese and Japanese keyboards type wide brackets.
        let cell =
            String::from_utf8_lossy(cell).to_lowercase().replace('（', "(").replace('）', ")");
        let cell = cell.trim_start_matches(['#', '/', '%']);
        let (name, unit) = cell.split_once(['(', '[', '/']).unwrap_or((cell, ""));
        let mut unit = unit.trim_matches([' ', ')', ']']);
        let mut words: Vec<_> =
            name.split([' ', '_', '.', ':', '-', '\'']).filter(|word| !word.is_empty()).collect();
        if unit.is_empty() && words.len() > 1 {
            unit = words.pop_if(|word| UNITS.contains(word)).unwrap_or_default();
        }
        words.retain(|word| !FILLERS.contains(word));
        let name = words.join("_");
        let alias = ALIASES.iter().find(|(_, aliases)| aliases.contains(&&*name));
        Self {
            name: alias.map_or(name, |(axis, _)| (*axis).into()),
            unit: (!unit.is_empty()).then(|| unit.into()),
        }
    }
}

/// How a table is laid out.
pub(super) struct Layout {
    pub(super) header: Option<(Vec<Column>, u64)>,
    /// Which record is the first row.
    pub(super) start: usize,
    pub(super) separator: u8,
    /// How many cells a row has.
    pub(super) width: usize,
}

impl Layout {
    /// A header is the last line above the numbers that names x and y. It may be a comment.
    pub(super) fn of(records: &[Record]) -> Option<Self> {
        let is_numeric =
            |record: &Record| any_split(record, |numbers, others| numbers > 1 && others == 0);
        let numeric = records.iter().position(is_numeric).unwrap_or(records.len());
        let named = (0..numeric).rev().filter_map(|index| Some((index, header(&records[index])?)));
        let mut headers = named
            .take(MAX_REMARKS)
            .filter_map(|(index, columns)| Self::below_header(records, index, columns));
        headers.next().or_else(|| {
            // A row with a slip in it must not pass for a title.
            let is_row =
                |r: &Record| any_split(r, |numbers, others| numbers > 1 && numbers > others);
            let start = records.iter().position(is_row)?;
            let separator = best_separator(&records[start..], None);
            let width = split(&records[start].text, separator).len();
            Some(Self { header: None, start, separator, width })
        })
    }

    fn below_header(records: &[Record], index: usize, mut columns: Vec<Column>) -> Option<Self> {
        let record = &records[index];
        let mut below = (index + 1..records.len()).filter(|&i| {
            records[i].comment().is_none() && records[i].count().is_none() && !records[i].is_rule()
        });
        let mut start = below.next()?;
        if take_units(&records[start], &mut columns) {
            start = below.next()?;
        }
        let width = columns.len();
        let separator = best_separator(&records[start..], Some(width));
        // A comment or a title may mention x and y too, but seldom has a word for each cell.
        let first = split(&records[start].text, separator);
        let in_words = SEPARATORS[..4].iter().all(|separator| !record.text.contains(separator));
        let is_remark = record.comment().is_some() || (in_words && width > first.len() + 1);
        if is_remark && first.len() != width {
            return None;
        }
        Some(Self { header: Some((columns, record.line)), start, separator, width })
    }
}

/// The columns, if the record names x and y.
fn header(record: &Record) -> Option<Vec<Column>> {
    let names = record.comment().map_or(&record.text[..], |comment| {
        // The names may follow a label, as in `# columns: x y z`.
        comment.windows(2).position(|pair| pair == b": ").map_or(comment, |at| &comment[at + 2..])
    });
    SEPARATORS.iter().map(|&separator| columns(names, separator)).find(|columns| {
        ["x", "y"].iter().all(|axis| columns.iter().any(|column| column.name == *axis))
    })
}

fn columns(line: &[u8], separator: u8) -> Vec<Column> {
    let mut columns = Vec::<Column>::new();
    for cell in split(line, separator) {
        let column = Column::parse(cell);
        match columns.last_mut() {
            // The space in `x (mm)` does not start a column.
            Some(last) if separator == SPACE && matches!(cell, [b'(' | b'[', ..]) => {
                last.unit = column.unit;
            }
            _ => columns.push(column),
        }
    }
    columns
}

/// Gives the columns their units, if the record is a row of them.
fn take_units(record: &Record, columns: &mut [Column]) -> bool {
    let unit = |cell: &[u8]| {
        String::from_utf8_lossy(cell).trim_matches(['(', ')', '[', ']']).to_lowercase()
    };
    let found = SEPARATORS.iter().map(|&s| split(&record.text, s)).find(|cells| {
        let known = cells.iter().filter(|cell| UNITS.contains(&&*unit(cell))).count();
        known > 1 && cells.iter().all(|cell| cells::number(cell).is_none())
    });
    for (column, cell) in columns.iter_mut().zip(found.iter().flatten()) {
        column.unit = column.unit.take().or((!cell.is_empty()).then(|| unit(cell)));
    }
    found.is_some()
}

/// Whether some number of a record has a unit after it, as in `12 mm` or `12mm`.
pub(super) fn has_units(record: &Record) -> bool {
    let text = String::from_utf8_lossy(&record.text);
    text.split(['"', ';', ',', '\t', '|']).any(|cell| {
        let mut rests = UNITS.iter().filter_map(|unit| cell.trim_end().strip_suffix(unit));
        rests.any(|rest| rest.trim_end().ends_with(|last: char| last.is_ascii_digit()))
    })
}

/// How many cells are numbers, and how many are text.
fn tally(cells: &[&[u8]]) -> (usize, usize) {
    let numbers = cells.iter().filter(|cell| cells::number(cell).is_some()).count();
    (numbers, cells.iter().filter(|cell| !cells::is_missing(cell)).count() - numbers)
}

/// Whether some separator gives counts of numbers and of other cells that pass the test.
fn any_split(record: &Record, test: impl Fn(usize, usize) -> bool) -> bool {
    record.comment().is_none()
        && SEPARATORS.iter().any(|&separator| {
            let (numbers, others) = tally(&split(&record.text, separator));
            test(numbers, others)
        })
}

/// The separator that gives the most rows of the header's width, then the most numbers, then the
/// fewest other cells. That tells `1,5 2,5 3,5` from `1, 5, 2`.
fn best_separator(records: &[Record], width: Option<usize>) -> u8 {
    let score = |separator: &u8| {
        let (mut fitting, mut numbers, mut cells) = (0, 0, 0);
        for record in records.iter().filter(|record| record.comment().is_none()).take(100) {
            let row = split(&record.text, *separator);
            let (found, others) = tally(&row);
            fitting += usize::from(width == Some(row.len()) && found > 1);
            numbers += found;
            // Empty cells between tabs may be alignment, unless a header says otherwise.
            cells += if width.is_some() { others } else { row.len() };
        }
        (Reverse(fitting), Reverse(numbers), cells)
    };
    SEPARATORS.into_iter().min_by_key(score).unwrap_or(SPACE)
}
