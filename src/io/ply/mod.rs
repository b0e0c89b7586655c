//! PLY, as text and in both byte orders.
//!
//! Every element is walked, so that a file cut short in its faces is noticed, and only the
//! vertices are kept.

mod ascii;
mod binary;
mod header;

use std::path::Path;

use self::header::{Element, Encoding, Header, Scalar};
use super::Model;
use super::text::{Lines, quoted};
use super::vertices::{self, Checked, ColorRange, RED, Sources, Vertex, Vertices};
use crate::{Error, Place, Result};

/// The data after the header.
trait Body {
    /// Reads an element's records, and hands `visit` the properties that `sources` picks.
    fn element(
        &mut self,
        element: &Element,
        sources: &Sources,
        visit: impl FnMut(Vertex) -> Checked<()>,
    ) -> Result<()>;

    /// Where data starts that no element accounts for, if there is any.
    fn surplus(&mut self) -> Result<Option<Place>>;
}

pub(super) fn read(path: &Path) -> Result<Model> {
    let mut lines = Lines::open(path)?;
    let header = Header::read(&mut lines)?;
    let Some(index) = header.elements.iter().position(is_vertex) else {
        return Err(lines.error("the header has no `vertex` element"));
    };
    let fault =
        |element: &Element, reason| Error::format(path, Some(Place::Line(element.line)), reason);
    if let Some(second) = header.elements[index + 1..].iter().find(|e| is_vertex(e)) {
        return Err(fault(second, "the header has two `vertex` elements".into()));
    }
    for element in &header.elements {
        check_size(element, header.encoding, lines.size()).map_err(|r| fault(element, r))?;
    }
    let element = &header.elements[index];
    let (sources, mut vertices) = prepare(element).map_err(|reason| fault(element, reason))?;
    let format = match header.encoding {
        Encoding::Text => {
            walk(lines, &header, &sources, &mut vertices)?;
            "PLY, text"
        }
        Encoding::LittleEndian => {
            walk(binary::Bytes::<false>::after(lines)?, &header, &sources, &mut vertices)?;
            "PLY, binary little-endian"
        }
        Encoding::BigEndian => {
            walk(binary::Bytes::<true>::after(lines)?, &header, &sources, &mut vertices)?;
            "PLY, binary big-endian"
        }
    };
    vertices.finish(path, format)
}

fn is_vertex(element: &Element) -> bool {
    element.name == "vertex"
}

/// Refuses a count that the file cannot hold, before anything is allocated for it.
fn check_size(element: &Element, encoding: Encoding, size: u64) -> Checked<()> {
    let least: usize = match encoding {
        Encoding::Text => 2 * element.properties.len(),
        _ => element.properties.iter().map(|property| property.scalar.size()).sum(),
    };
    let needed = u128::from(element.count) * least as u128;
    if needed <= u128::from(size) {
        return Ok(());
    }
    Err(format!(
        "{} {} records need at least {needed} bytes, but the file ends at byte {size}: \
         it is cut short, or the count is wrong",
        element.count,
        quoted(element.name.as_bytes()),
    ))
}

fn prepare(element: &Element) -> Checked<(Sources, Vertices)> {
    let scalars = element.properties.iter().map(|p| if p.items.is_none() { &*p.name } else { "" });
    let mut warnings = Vec::new();
    let sources = vertices::sources(&scalars.collect::<Vec<_>>(), &mut warnings)?;
    let mut vertices = Vertices::new(&sources);
    vertices.warnings = warnings;
    vertices.color_range = match sources[RED].map(|index| element.properties[index].scalar) {
        Some(Scalar::U8 | Scalar::I8) => ColorRange::Bits8,
        Some(Scalar::U16) => ColorRange::Bits16,
        _ => ColorRange::Unstated,
    };
    vertices.reserve(element.count)?;
    Ok((sources, vertices))
}

fn walk(
    mut body: impl Body,
    header: &Header,
    sources: &Sources,
    vertices: &mut Vertices,
) -> Result<()> {
    // An element without properties takes no room, whatever its count.
    for element in header.elements.iter().filter(|element| !element.properties.is_empty()) {
        if is_vertex(element) {
            body.element(element, sources, |vertex| vertices.push(vertex))?;
        } else {
            body.element(element, &Sources::default(), |_| Ok(()))?;
        }
    }
    if let Some(place) = body.surplus()? {
        vertices.warn_of_surplus(place);
    }
    Ok(())
}

/// The length of a list, unless the number cannot be one.
fn list_length(value: f64) -> Checked<u64> {
    let length = value as u32;
    if f64::from(length) == value {
        Ok(length.into())
    } else {
        Err(format!("{value} is not the length of a list; are the header's counts right?"))
    }
}
