//! The triangle corners of an STL file, text or binary.

use std::io::{BufReader, Read};
use std::path::Path;

use super::Model;
use super::text::{self, Lines, quoted, words};
use super::vertices::{Sources, Vertex, Vertices};
use crate::{Error, Place, Result};

/// 80 bytes of anything, then the number of triangles.
const HEADER: u64 = 84;
/// A normal and three corners in f32, then two spare bytes.
const TRIANGLE: u64 = 50;

pub(super) fn read(path: &Path) -> Result<Model> {
    let (file, size) = text::open(path)?;
    let mut input = BufReader::new(file);
    let mut header = Vec::new();
    input.by_ref().take(HEADER).read_to_end(&mut header).map_err(|e| Error::io(path, e))?;
    let count = header.get(80..).and_then(|bytes| bytes.try_into().ok()).map(u32::from_le_bytes);
    // Binary files may start with `solid` too, so the size decides first.
    match count.map(u64::from) {
        Some(count) if size == HEADER + count * TRIANGLE => read_binary(path, input, count, size),
        _ if is_text(path)? => read_text(path),
        Some(count) => read_binary(path, input, count, size),
        None => {
            let reason = "the file ends within the header of a binary STL file, and a text one \
                          would start with `solid`";
            Err(Error::format(path, Some(Place::Byte(size)), reason))
        }
    }
}

/// Text starts with `solid` and, unlike a count and the triangles after it, holds no zero byte.
fn is_text(path: &Path) -> Result<bool> {
    let (input, _) = Lines::open(path)?.into_bytes()?;
    let mut start = Vec::new();
    input.take(1024).read_to_end(&mut start).map_err(|cause| Error::io(path, cause))?;
    Ok(!start.contains(&0) && start.to_ascii_lowercase().trim_ascii().starts_with(b"solid"))
}

fn read_binary(path: &Path, mut input: impl Read, count: u64, size: u64) -> Result<Model> {
    let fault = |reason| Error::format(path, Some(Place::Byte(HEADER - 4)), reason);
    let needed = HEADER + count * TRIANGLE;
    if needed > size {
        return Err(fault(format!(
            "{count} triangles need {needed} bytes, but the file ends at byte {size}: \
             it is cut short, or is not STL"
        )));
    }
    if count == 0 && size > needed {
        return Err(fault(format!(
            "the header counts no triangles, yet the file has {size} bytes"
        )));
    }
    let mut vertices = Vertices::new(&Sources::default());
    vertices.reserve(3 * count).map_err(fault)?;
    let mut triangle = [0; TRIANGLE as usize];
    for _ in 0..count {
        input.read_exact(&mut triangle).map_err(|cause| Error::io(path, cause))?;
        for corner in triangle[12..48].as_chunks::<4>().0.chunks(3) {
            let mut vertex = Vertex::default();
            for (value, bytes) in vertex.iter_mut().zip(corner) {
                *value = f32::from_le_bytes(*bytes).into();
            }
            vertices.push(vertex).map_err(fault)?;
        }
    }
    if size > needed {
        vertices.warn_of_surplus(Place::Byte(needed));
    }
    vertices.finish(path, "STL, binary")
}

fn read_text(path: &Path) -> Result<Model> {
    let mut lines = Lines::open(path)?;
    let mut vertices = Vertices::new(&Sources::default());
    let (mut corners, mut closed) = (0, false);
    while lines.advance()? {
        let line = lines.line().to_ascii_lowercase();
        let mut words = words(&line);
        let keyword = words.next().unwrap_or_default();
        closed = keyword.starts_with(b"endsolid") || line.starts_with(b"end solid");
        match keyword {
            b"vertex" => {
                vertices.push(read_corner(words, &lines)?).map_err(|fault| lines.error(fault))?;
                corners += 1;
            }
            b"endfacet" if corners != 3 => {
                return Err(lines.error(format!("a facet has {corners} vertices, not 3")));
            }
            b"endfacet" => corners = 0,
            b"facet" | b"outer" | b"endloop" | b"color" => {}
            _ if closed || keyword.starts_with(b"solid") => {}
            _ => return Err(lines.error(format!("{} is not an STL keyword", quoted(keyword)))),
        }
    }
    if !closed {
        return Err(lines.error("the file ends before `endsolid`: it is cut short"));
    }
    vertices.finish(path, "STL, text")
}

fn read_corner<'a>(mut words: impl Iterator<Item = &'a [u8]>, lines: &Lines) -> Result<Vertex> {
    let malformed = || lines.error("expected `vertex x y z`");
    let mut vertex = Vertex::default();
    for value in &mut vertex[..3] {
        *value = lines.parse(words.next().ok_or_else(malformed)?)?;
    }
    if words.next().is_some() { Err(malformed()) } else { Ok(vertex) }
}
