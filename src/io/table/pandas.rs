//! The numbers that pandas writes above columns that have no names.

use super::Table;
use super::cells::{self, SEPARATORS, SPACE};
use super::layout::Layout;
use crate::Result;
use crate::io::text::quoted;

impl Table<'_> {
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
