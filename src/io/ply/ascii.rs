//! The body of a text PLY file: one record a line.

use super::header::Element;
use super::{Body, list_length};
use crate::io::text::{Lines, words};
use crate::io::vertices::{Checked, Sources, Vertex};
use crate::{Place, Result};

impl Body for Lines<'_> {
    fn element(
        &mut self,
        element: &Element,
        sources: &Sources,
        list: Option<usize>,
        mut visit: impl FnMut(Vertex, &[f64]) -> Checked<()>,
    ) -> Result<()> {
        let slots: Vec<_> = (0..element.properties.len())
            .map(|property| sources.iter().position(|&source| source == Some(property)))
            .collect();
        let mut items = Vec::new();
        for index in 0..element.count {
            items.clear();
            if !next_record(self)? {
                return Err(self.error(format!("the file ends before {}", element.record(index))));
            }
            let vertex = record(self, element, index, &slots, (list, &mut items))?;
            visit(vertex, &items).map_err(|fault| self.error(fault))?;
        }
        Ok(())
    }

    fn surplus(&mut self) -> Result<Option<Place>> {
        Ok(next_record(self)?.then(|| Place::Line(self.number())))
    }
}

fn next_record(lines: &mut Lines) -> Result<bool> {
    while lines.advance()? {
        if !lines.line().starts_with(b"#") && !lines.line().starts_with(b"comment") {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Parses the current line. A value is read as f64 whatever its declared type, since writers put
/// map coordinates in `float` columns and decimals in `uchar` ones.
fn record(
    lines: &Lines,
    element: &Element,
    index: u64,
    slots: &[Option<usize>],
    (list, items): (Option<usize>, &mut Vec<f64>),
) -> Result<Vertex> {
    let mismatch = |which| {
        let record = element.record(index);
        lines.error(format!("{record} has {which} values than the header calls for"))
    };
    let mut values = words(lines.line()).take_while(|word| !word.starts_with(b"#"));
    let mut next = || values.next().ok_or_else(|| mismatch("fewer"));
    let mut vertex = Vertex::default();
    for (at, (property, slot)) in element.properties.iter().zip(slots).enumerate() {
        let word = next()?;
        if let Some(slot) = *slot {
            vertex[slot] = lines.parse(word)?;
        } else if property.items.is_some() {
            for _ in 0..list_length(lines.parse(word)?).map_err(|fault| lines.error(fault))? {
                let item = next()?;
                if list == Some(at) {
                    items.push(lines.parse(item)?);
                }
            }
        }
    }
    if values.next().is_some() { Err(mismatch("more")) } else { Ok(vertex) }
}
