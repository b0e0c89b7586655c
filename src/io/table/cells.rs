//! From lines to cells.

use std::ops::Range;

use crate::Result;
use crate::io::text::{self, Lines};

/// The most lines that one quoted cell may span.
const MAX_QUOTED_LINES: usize = 16;

/// Stands for any run of spaces and tabs.
pub(super) const SPACE: u8 = b' ';
/// In order of preference, where several would do.
pub(super) const SEPARATORS: [u8; 5] = [b';', b',', b'\t', b'|', SPACE];

/// A line, or several that a quoted cell holds together.
#[derive(Default, Clone)]
pub(super) struct Record {
    pub(super) text: Vec<u8>,
    pub(super) line: u64,
}

impl Record {
    /// Moves to the next record that is more than separators, if there is one.
    pub(super) fn advance(&mut self, lines: &mut Lines) -> Result<bool> {
        while lines.advance()? {
            self.line = lines.number();
            self.text.clear();
            self.text.extend_from_slice(lines.whole_line());
            while self.comment().is_none() && ends_in_quote(&self.text) {
                if lines.number() - self.line >= MAX_QUOTED_LINES as u64 || !lines.advance()? {
                    let line = self.line;
                    return Err(lines.error(format!("the quote on line {line} is never closed")));
                }
                self.text.push(b' ');
                self.text.extend_from_slice(lines.whole_line());
            }
            if !self.text.iter().all(|byte| SEPARATORS.contains(byte) || *byte == b'"') {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The text after the marker, if the record is a comment.
    pub(super) fn comment(&self) -> Option<&[u8]> {
        let text = self.text.trim_ascii_start();
        let mut markers = ["#", "//", "%"].iter().filter(|_| !starts_with_error(text));
        markers.find_map(|marker| text.strip_prefix(marker.as_bytes()))
    }

    /// The number, if the record is one whole number.
    pub(super) fn count(&self) -> Option<u64> {
        let mut cells = self.text.split(|byte| SEPARATORS.contains(byte)).filter(|c| !c.is_empty());
        text::count(cells.next()?).filter(|_| cells.next().is_none())
    }

    /// Whether the record is a line drawn with dashes.
    pub(super) fn is_rule(&self) -> bool {
        self.text.iter().all(|byte| SEPARATORS.contains(byte) || b"-=+:".contains(byte))
    }
}

/// Whether the text starts with a spreadsheet's error value in any language, such as `#N/A`,
/// `#DIV/0!` or `#WERT!`. That is a cell, not a comment.
fn starts_with_error(text: &[u8]) -> bool {
    let Some(rest) = text.strip_prefix(b"#") else { return false };
    let word = rest.split(|byte| SEPARATORS.contains(byte)).next().unwrap_or_default();
    match word {
        b"N/A" | b"NV" | b"N/D" | b"N/B" => true,
        [_, .., b'!' | b'?'] => !word.iter().any(u8::is_ascii_lowercase),
        _ => false,
    }
}

/// Whether a quote that opens a cell is still open at the end.
fn ends_in_quote(text: &[u8]) -> bool {
    if !text.contains(&b'"') {
        return false;
    }
    let (mut open, mut may_open) = (false, true);
    for byte in text {
        let toggles = *byte == b'"' && (open || may_open);
        open ^= toggles;
        may_open = toggles || SEPARATORS.contains(byte);
    }
    open
}

/// Finds a line's cells, without their quotes, the space around them, or a closing comment.
pub(super) fn locate(line: &[u8], separator: u8, cells: &mut Vec<Range<usize>>) {
    let ends_cell = |byte: u8| byte == separator || (separator == SPACE && byte == b'\t');
    let is_space =
        |byte: u8| matches!(byte, b' ' | b'\t') && (separator == SPACE || byte != separator);
    cells.clear();
    let mut at = 0;
    loop {
        while at < line.len() && is_space(line[at]) {
            at += 1;
        }
        if separator == SPACE && (at == line.len() || starts_comment(&line[at..])) {
            return;
        }
        let (mut start, mut quoted) = (at, false);
        while at < line.len() && (quoted || !ends_cell(line[at])) {
            quoted ^= line[at] == b'"' && line[start] == b'"';
            at += 1;
        }
        let mut end = start + line[start..at].trim_ascii_end().len();
        if let [b'"', inner @ .., b'"'] = &line[start..end] {
            start = end - 1 - inner.trim_ascii_start().len();
            end = start + inner.trim_ascii().len();
        }
        cells.push(start..end);
        if at == line.len() {
            return;
        }
        at += 1;
    }
}

fn starts_comment(text: &[u8]) -> bool {
    text.starts_with(b"#") && !starts_with_error(text)
}

/// A line's cells, without the empty ones at its end.
pub(super) fn split(line: &[u8], separator: u8) -> Vec<&[u8]> {
    let mut cells = Vec::new();
    locate(line, separator, &mut cells);
    while cells.pop_if(|cell| cell.start == cell.end).is_some() {}
    cells.into_iter().map(|cell| &line[cell]).collect()
}

/// A cell's number. Both marks together, as in `1,234.5` or `1.234,5`, leave no doubt which one
/// groups the thousands.
pub(super) fn number(cell: &[u8]) -> Option<f64> {
    if cell.starts_with(b",") || cell.ends_with(b",") {
        return None;
    }
    text::number(cell).or_else(|| {
        let cell = cell.split(|&byte| byte == b'#').next()?.trim_ascii_end();
        let mark = cell.iter().rposition(|byte| b".,".contains(byte)).unwrap_or(cell.len());
        let grouping = if cell.get(mark) == Some(&b'.') { b',' } else { b'.' };
        let groups: Vec<_> = cell[..mark].split(|&byte| byte == grouping).collect();
        let regular = groups[1..].iter().all(|group| group.len() == 3);
        text::number(&[&groups.concat(), &cell[mark..]].concat()).filter(|_| regular)
    })
}

/// Whether a cell stands for a missing value, as pandas, R and spreadsheets write it.
pub(in crate::io) fn is_missing(cell: &[u8]) -> bool {
    let words = ["", "na", "n/a", "null"];
    starts_with_error(cell) || words.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}
