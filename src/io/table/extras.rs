//! Lines that look like rows and are none: a spreadsheet's totals, and pandas' column numbers.

use super::Table;
use super::cells::{self, Record, SEPARATORS, SPACE};
use super::layout::Layout;
use crate::Result;
use crate::io::text::quoted;

/// What spreadsheets, ImageJ and pandas call the rows that sum up a table, in letters alone.
const SUMMARIES: [&str; 34] = [
    "total",
    "totals",
    "subtotal",
    "grandtotal",
    "sum",
    "summe",
    "gesamt",
    "count",
    "mean",
    "average",
    "avg",
    "mittelwert",
    "moyenne",
    "median",
    "sd",
    "std",
    "stdev",
    "stddev",
    "stdevs",
    "stdevp",
    "standarddeviation",
    "deviation",
    "se",
    "sem",
    "stderr",
    "standarderror",
    "var",
    "variance",
    "rms",
    "range",
    "min",
    "max",
    "minimum",
    "maximum",
];
/// The most rows that sum up a table.
const MAX_SUMMARIES: usize = 32;

/// The word with which a cell labels a summary: `sd` from `S.D.` or `SD (mm):`.
fn summary(cell: &[u8]) -> Option<&'static str> {
    cell.first().filter(|byte| byte.is_ascii_alphabetic())?;
    let label = cell.split(|byte| b"([".contains(byte)).next()?;
    let letters =
        || label.iter().filter(|byte| !b" .:_=".contains(byte)).map(u8::to_ascii_lowercase);
    SUMMARIES.into_iter().find(|word| letters().eq(word.bytes()))
}

/// The column and the word of a summary's label, if there is one among the cells.
pub(super) fn label<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Option<(usize, &'static str)> {
    cells.enumerate().find_map(|(column, cell)| Some((column, summary(cell)?)))
}

impl Table<'_> {
    /// Skips the rest of the table if the current row and all after it are summaries, and tells
    /// whether it did. Further up, a label that leads its row is in doubt, and another is a remark.
    pub(super) fn skip_summaries(&mut self) -> Result<bool> {
        let cells = self.cells.iter().map(|cell| &self.row.text[cell.clone()]);
        let Some((column, word)) = label(cells).filter(|(_, word)| !self.remarks.contains(word))
        else {
            return Ok(false);
        };
        let mut next = Record::default();
        while self.sample.len() <= MAX_SUMMARIES && next.advance(&mut self.lines)? {
            self.sample.push_back(next.clone());
        }
        let separator = self.layout.separator;
        let word_of =
            |row: &Record| label(cells::split(&row.text, separator).into_iter()).map(|it| it.1);
        let mut below =
            self.sample.iter().filter(|row| row.comment().is_none() && !row.is_rule()).peekable();
        let is_repeated = below.peek().is_some_and(|row| word_of(row) == Some(word));
        let (line, label) = (self.row.line, quoted(&self.row.text[self.cells[column].clone()]));
        if self.rows > 0
            && self.sample.len() <= MAX_SUMMARIES
            && below.all(|row| word_of(row).is_some())
        {
            self.sample.clear();
            let warning =
                format!("from {label} on line {line}, the rows sum up the others, and are skipped");
            self.warnings.push(warning);
            return Ok(true);
        }
        if column < 2 && !is_repeated {
            return Err(self.error(format!(
                "the row {label} may sum up others; remove it or, if it is one of them, rename it"
            )));
        }
        self.remarks.push(word);
        Ok(false)
    }

    /// Skips a first row `0,1,2`, which pandas writes above columns that have no names, and the index
    /// that it may put before them. Fails if that may as well be a row.
    pub(crate) fn skip_column_numbers(&mut self) -> Result<()> {
        let records = &*self.sample.make_contiguous();
        let (None, Some((first, rest))) = (&self.layout.header, records.split_first()) else {
            return Ok(());
        };
        let names = first.text.split(|byte| SEPARATORS.contains(byte) || *byte == b'"');
        let names = Vec::from_iter(names.filter(|name| !name.is_empty()));
        if !names
            .iter()
            .zip(0..)
            .all(|(name, number): (_, u32)| *name == number.to_string().as_bytes())
        {
            return Ok(());
        }
        let Some(layout) = Layout::of(rest).filter(|it| it.start == 0 && it.header.is_none())
        else {
            return Ok(());
        };
        let (line, text) = (first.line, quoted(&first.text));
        let has_index = layout.width == names.len() + 1 && !first.text.starts_with(b"0");
        // pandas gives every real number a decimal mark, so a whole one is not of that column.
        let rows = Vec::from_iter(rest.iter().map(|row| cells::split(&row.text, layout.separator)));
        let is_real = |column: usize| {
            let mut cells = rows.iter().filter_map(|row| row.get(column));
            cells.all(|cell| {
                !cell.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-') || cell.is_empty()
            })
        };
        if has_index {
            self.first_column = 1;
        } else if layout.width != names.len() {
            return Ok(());
        } else if (0..layout.width).any(is_real) {
            self.warnings.push(format!("line {line}, {text}, is skipped: it numbers the columns"));
        } else if layout.separator == SPACE {
            return Ok(());
        } else {
            return Err(self.error(format!(
                "{text} may be a row, or the numbers that pandas gives columns; name the columns \
                 in a first line, such as `x,y,z`"
            )));
        }
        self.sample.pop_front();
        self.layout = layout;
        Ok(())
    }
}
