//! The rows with which spreadsheets, ImageJ and pandas sum up a table.
//!
//! A row is skipped only if its label and something else both show it to be one. If they leave a
//! doubt, the table is refused.

use super::Table;
use super::cells::{self, Record};
use crate::Result;
use crate::io::text::quoted;

/// The most rows that sum up a table.
const MAX_SUMMARIES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A word that seldom names a point.
    Plain,
    /// A word that may also be a name. The rows above give its numbers.
    Exact,
    /// A word that may also be a name. Its numbers are never negative.
    Spread,
}

/// The labels of summaries, in letters alone.
const WORDS: [(Kind, &str); 3] = [
    (
        Kind::Plain,
        "total totals subtotal grandtotal sum summe gesamt mean average avg mittelwert moyenne \
         median stdev stddev stdevs stdevp standarddeviation stderr standarderror variance",
    ),
    (Kind::Exact, "n count min max minimum maximum"),
    (Kind::Spread, "sd std deviation se sem var rms range"),
];

/// The word with which a cell labels a summary: `sd` from `S.D. (mm):`, or `mean` from `Mean ± SD`.
fn label(cell: &[u8]) -> Option<(Kind, &'static str)> {
    cell.first().filter(|byte| byte.is_ascii_alphabetic())?;
    let whole = cell.split(|byte| b"([".contains(byte)).next()?;
    let first = whole.split(|byte| b" :/+".contains(byte) || !byte.is_ascii()).next()?;
    let is_padding = |byte: &u8| b" .:_=".contains(byte);
    let mut words = [whole, first]
        .into_iter()
        .filter(|text| text.iter().all(|byte| byte.is_ascii_alphabetic() || is_padding(byte)));
    words.find_map(|text| {
        let letters = || text.iter().filter(|byte| !is_padding(byte)).map(u8::to_ascii_lowercase);
        let mut known = WORDS.iter().flat_map(|(kind, all)| all.split(' ').map(|it| (*kind, it)));
        known.find(|(_, word)| letters().eq(word.bytes()))
    })
}

pub(super) fn is_label(cell: &[u8]) -> bool {
    label(cell).is_some()
}

fn is_text(cell: &[u8]) -> bool {
    !matches!(cell, [b'0'..=b'9'] | [b'0'..=b'9' | b'-' | b'.', .., b'0'..=b'9'])
        && !cells::is_missing(cell)
        && cells::number(cell).is_none()
}

/// What a column holds in the rows so far.
#[derive(Default, Clone)]
struct Column {
    has_text: bool,
    has_numbers: bool,
    /// The words of summaries that ordinary rows have here.
    names: Vec<&'static str>,
    /// The last row whose number was read, from 1.
    read: u64,
    /// Of the numbers that were read.
    count: f64,
    sum: f64,
    range: [f64; 2],
}

impl Column {
    fn is_numeric(&self) -> bool {
        self.has_numbers && !self.has_text
    }

    fn add(&mut self, value: f64) {
        let [low, high] = if self.count > 0.0 { self.range } else { [value; 2] };
        self.range = [low.min(value), high.max(value)];
        self.count += 1.0;
        self.sum += value;
    }

    /// Whether a cell is the sum or the mean, as nearly as its digits tell.
    fn is_summed_up_by(&self, value: f64, cell: &[u8]) -> bool {
        let widest = (self.range[1] - self.range[0]) / 20.0;
        // Each term of a sum may have been rounded too.
        [(self.sum, self.count), (self.sum / self.count, 0.0)].into_iter().any(|(wanted, terms)| {
            let miss = (value - wanted).abs() - 1e-6 * wanted.abs();
            miss <= widest && miss <= last_digit(cell) * (1.0 + terms.sqrt()) / 2.0
        })
    }
}

/// What 1 in a number's last place is worth.
fn last_digit(cell: &[u8]) -> f64 {
    let mut parts = cell.split(|byte| b"eE".contains(byte));
    let digits = parts.next().unwrap_or_default();
    let decimals = digits.iter().rev().position(|byte| b".,".contains(byte)).unwrap_or(0);
    10f64.powf(parts.next().and_then(cells::number).unwrap_or(0.0) - decimals as f64)
}

/// What the rows so far tell of the next one.
#[derive(Default)]
pub(super) struct Tally {
    columns: Vec<Column>,
    /// How many of the current row's numbers are the sum or mean of a column that varies, unless
    /// one is neither.
    echoes: Option<usize>,
    has_text: bool,
    /// The last row whose numbers sum up those above it: its line, and the last row that the table
    /// may have for it to be a closing one.
    suspect: Option<(u64, u64)>,
}

impl Tally {
    /// Notes a number that is read from the row `row`, counted from 1.
    pub(super) fn add(&mut self, row: u64, column: usize, value: f64, cell: &[u8]) {
        let Some(column) = self.columns.get_mut(column) else { return };
        if std::mem::replace(&mut column.read, row) != row && value.is_finite() {
            let echoes = self.echoes.filter(|_| column.is_summed_up_by(value, cell));
            self.echoes = echoes.map(|n| n + usize::from(column.range[0] < column.range[1]));
            column.add(value);
        }
    }

    /// Ends a row, once its numbers are read.
    pub(super) fn close(&mut self, row: u64, line: u64) {
        if self.echoes.take().is_some_and(|echoes| echoes > 0) {
            let further = if self.has_text { MAX_SUMMARIES as u64 } else { 0 };
            self.suspect = Some((line, row + further));
        }
    }

    /// The centre of a ring is the mean of the ring, so numbers alone are no ground to refuse.
    pub(super) fn warning(&self, rows: u64) -> Option<String> {
        let (line, _) = self.suspect.filter(|&(_, last)| rows <= last)?;
        Some(format!(
            "line {line} holds the sum or mean of the rows above, and is read as one of them; \
             remove it if it only sums them up"
        ))
    }
}

impl Table<'_> {
    /// Skips the rest of the table if the current row and all after it are summaries, and tells
    /// whether it did.
    pub(super) fn skip_summaries(&mut self) -> Result<bool> {
        let width = self.cells.len().max(self.tally.columns.len());
        self.tally.columns.resize(width, Column::default());
        (self.tally.has_text, self.tally.echoes) = (false, None);
        for column in 0..self.cells.len() {
            let is_text = is_text(self.cell(column));
            if is_text && self.starts_summaries(column)? {
                let (line, label) = (self.row.line, quoted(self.cell(column)));
                self.warnings.push(format!(
                    "from {label} on line {line}, the rows sum up the others, and are skipped"
                ));
                self.sample.clear();
                return Ok(true);
            }
            if !is_text && !self.tally.columns[column].has_numbers {
                self.tally.columns[column].has_numbers = !cells::is_missing(self.cell(column));
            }
            self.tally.columns[column].has_text |= is_text;
            self.tally.has_text |= is_text;
        }
        self.tally.echoes = Some(0);
        Ok(false)
    }

    /// Judges the current row by the text in one of its cells.
    fn starts_summaries(&mut self, column: usize) -> Result<bool> {
        let above = &self.tally.columns[column];
        let (is_numeric, is_blank) = (above.is_numeric(), !above.has_numbers && !above.has_text);
        let is_read = above.read > 0;
        let own = label(self.cell(column)).filter(|(_, word)| !above.names.contains(word));
        // Other text in a column that is read is refused as no number.
        if own.is_none() && (!is_numeric || is_read) {
            return Ok(false);
        }
        let below = self.cells_below(column)?;
        let cell = self.cell(column);
        let is_near_end = self.rows > 0 && self.sample.len() <= MAX_SUMMARIES;
        let is_closing = is_near_end && below.iter().all(|it| is_text(it));
        let Some((kind, word)) = own else {
            return if is_closing { Err(self.doubt(column)) } else { Ok(false) };
        };
        let is_repeated = below.iter().any(|it| it == cell);
        let are_labels = is_closing && !is_repeated && below.iter().all(|it| is_label(it));
        let is_plain = |cell: &[u8]| label(cell).is_some_and(|(kind, _)| kind == Kind::Plain);
        let fits = self.numbers_fit(kind);
        let is_sure = match kind {
            Kind::Plain => is_numeric || fits || (is_blank && !below.is_empty()),
            _ => is_numeric && below.iter().any(|it| is_plain(it)),
        };
        if are_labels && (is_sure || is_read) {
            return Ok(true);
        }
        let is_in_doubt = match kind {
            _ if is_numeric => is_closing || kind == Kind::Plain,
            Kind::Plain if below.first().is_some_and(|it| it == cell) => false,
            Kind::Plain => column < 2 || fits || are_labels,
            _ => are_labels && fits,
        };
        if is_in_doubt {
            return Err(self.doubt(column));
        }
        self.tally.columns[column].names.push(word);
        Ok(false)
    }

    /// A column's cells in the next rows, which are all the rest if those may be summaries.
    fn cells_below(&mut self, column: usize) -> Result<Vec<Vec<u8>>> {
        let mut next = Record::default();
        while self.sample.len() <= MAX_SUMMARIES && next.advance(&mut self.lines)? {
            self.sample.push_back(next.clone());
        }
        let rows = self.sample.iter().filter(|row| row.comment().is_none() && !row.is_rule());
        let rows = rows.take(MAX_SUMMARIES).map(|it| cells::split(&it.text, self.layout.separator));
        Ok(rows.map(|row| row.get(column).map_or(Vec::new(), |cell| cell.to_vec())).collect())
    }

    /// Whether the current row's numbers may be such a summary of the rows above.
    fn numbers_fit(&self, kind: Kind) -> bool {
        let read = self.tally.columns.iter().enumerate().filter(|(_, it)| it.count > 0.0);
        let cells = read.map(|(index, column)| (column, self.cell(index)));
        let mut numbers = cells
            .filter_map(|(column, cell)| Some((column, cells::number(cell)?, cell)))
            .peekable();
        numbers.peek().is_some()
            && numbers.all(|(column, value, cell)| match kind {
                Kind::Plain => column.is_summed_up_by(value, cell),
                Kind::Exact => value == column.count || column.range.contains(&value),
                Kind::Spread => value >= 0.0,
            })
    }

    fn doubt(&self, column: usize) -> crate::Error {
        let remedy = match self.tally.columns[column].is_numeric() {
            true => "give it a number like theirs",
            false => "rename it",
        };
        self.error(format!(
            "the row {} may sum up others; remove it or, if it is one of them, {remedy}",
            quoted(self.cell(column))
        ))
    }
}
