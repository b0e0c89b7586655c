//! PLY, as text and in both byte orders.
//!
//! Every element is walked, so that a file cut short in its faces is noticed, even where only the
//! vertices are kept.

mod ascii;
mod binary;
mod faces;
mod header;

use std::path::Path;

use self::faces::FaceReader;
use self::header::{Element, Encoding, Header, Scalar};
use super::Model;
use super::mesh::faces::Faces;
use super::text::{Lines, quoted};
use super::vertices::{self, Checked, ColorRange, RED, Sources, Vertex, Vertices};
use crate::{Error, Place, Result};

/// The data after the header.
trait Body {
    /// Reads an element's records, and hands `visit` the properties that `sources` picks and
    /// those that are `kept`.
    fn element(
        &mut self,
        element: &Element,
        sources: &Sources,
        kept: Kept,
        visit: impl FnMut(Vertex, &Kept) -> Checked<()>,
    ) -> Result<()>;

    /// Where data starts that no element accounts for, if there is any.
    fn surplus(&mut self) -> Result<Option<Place>>;
}

/// Some properties of a record, which may be lists, and their values.
#[derive(Default)]
struct Kept(Vec<(Option<usize>, Vec<f64>)>);

impl Kept {
    fn new(properties: impl IntoIterator<Item = Option<usize>>) -> Self {
        Self(properties.into_iter().map(|property| (property, Vec::new())).collect())
    }

    /// The values of the property that was asked for in this place. One that is absent has none.
    fn values(&self, place: usize) -> &[f64] {
        &self.0[place].1
    }

    /// Where the values of the element's property of this index go, if they are kept.
    fn of_mut(&mut self, property: usize) -> Option<&mut Vec<f64>> {
        self.0.iter_mut().find(|(kept, _)| *kept == Some(property)).map(|(_, values)| values)
    }

    fn clear(&mut self) {
        self.0.iter_mut().for_each(|(_, values)| values.clear());
    }
}

pub(super) fn read(path: &Path) -> Result<Model> {
    read_with(path, None)
}

/// With `faces`, also reads those.
pub(super) fn read_with(path: &Path, faces: Option<&mut Faces>) -> Result<Model> {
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
    let faces = faces.map(|faces| FaceReader::new(&header, element, faces)).transpose();
    let mut faces = faces
        .map_err(|(line, reason)| Error::format(path, Some(Place::Line(line)), reason))?
        .flatten();
    if let Some(faces) = &mut faces {
        faces.read_textures(path, &header, &mut vertices.warnings);
    }
    let format = match header.encoding {
        Encoding::Text => {
            walk(ascii::Words::after(lines), &header, &sources, &mut vertices, faces)?;
            "PLY, text"
        }
        Encoding::LittleEndian => {
            walk(binary::Bytes::<false>::after(lines)?, &header, &sources, &mut vertices, faces)?;
            "PLY, binary little-endian"
        }
        Encoding::BigEndian => {
            walk(binary::Bytes::<true>::after(lines)?, &header, &sources, &mut vertices, faces)?;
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
    let mut warnings = Vec::new();
    let sources = vertices::sources(&scalar_names(element), &mut warnings)?;
    let mut vertices = Vertices::new(&sources);
    vertices.warnings = warnings;
    vertices.color_range = color_range(element, &sources);
    vertices.reserve(element.count)?;
    Ok((sources, vertices))
}

/// Each property's name, or nothing for a list.
fn scalar_names(element: &Element) -> Vec<&str> {
    element.properties.iter().map(|p| if p.items.is_none() { &*p.name } else { "" }).collect()
}

fn color_range(element: &Element, sources: &Sources) -> ColorRange {
    let Some(red) = sources[RED].map(|index| &element.properties[index]) else {
        return ColorRange::Unstated;
    };
    match red.scalar {
        Scalar::U8 | Scalar::I8 => ColorRange::Bits8,
        Scalar::U16 => ColorRange::Bits16,
        _ => ColorRange::named(&red.name),
    }
}

fn walk(
    mut body: impl Body,
    header: &Header,
    sources: &Sources,
    vertices: &mut Vertices,
    mut faces: Option<FaceReader>,
) -> Result<()> {
    // An element without properties takes no room, whatever its count.
    for element in header.elements.iter().filter(|element| !element.properties.is_empty()) {
        if is_vertex(element) {
            let kept = faces.as_ref().map(FaceReader::of_vertices).unwrap_or_default();
            body.element(element, sources, kept, |vertex, kept| {
                if let Some(faces) = &mut faces {
                    faces.place_vertex(kept);
                }
                vertices.push(vertex)
            })?;
        } else if let Some(faces) = faces.as_mut().filter(|faces| faces.reads(element)) {
            faces.read(&mut body, &mut vertices.warnings)?;
        } else {
            body.element(element, &Sources::default(), Kept::default(), |_, _| Ok(()))?;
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
