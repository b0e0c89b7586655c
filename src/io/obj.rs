//! The vertices of a Wavefront OBJ file.

use std::path::Path;

use super::Model;
use super::text::{Lines, count, words};
use super::vertices::{AMPLITUDE, RED, Sources, Vertex, Vertices};
use crate::{Error, Place, Result};

/// Stands for the colour of a vertex without one, until the range of the others is known.
const NO_COLOR: [f32; 3] = [f32::MIN; 3];
/// The longest statement, in bytes, once continued lines are joined.
const MAX_STATEMENT: usize = 1 << 20;

pub(super) fn read(path: &Path) -> Result<Model> {
    let mut lines = Lines::open(path)?;
    let mut vertices = Vertices::new(&Sources::default());
    // The highest vertex that a face uses, and the line of that face.
    let mut highest = (0, 0);
    let mut statement = Vec::new();
    while next_statement(&mut lines, &mut statement)? {
        let mut words = words(&statement);
        match words.next() {
            Some(b"v" | b"V") => read_vertex(words, &lines, &mut vertices)?,
            Some(b"f" | b"F") => {
                highest = highest.max((check_face(words, &lines)?, lines.number()))
            }
            _ => {}
        }
    }
    let ((used, line), found) = (highest, vertices.count());
    if used > found {
        let reason = format!("a face uses vertex {used}, but the file has {found}");
        return Err(Error::format(path, Some(Place::Line(line)), reason));
    }
    if found == 0 {
        return Err(Error::format(path, None, "the file holds no points: it has no `v` lines"));
    }
    fill_colors(&mut vertices);
    vertices.finish(path, "OBJ")
}

/// Reads a line without its comment, joined to the next for as long as it ends in a backslash.
fn next_statement(lines: &mut Lines, statement: &mut Vec<u8>) -> Result<bool> {
    statement.clear();
    while lines.advance()? {
        let line = lines.line().split(|&byte| byte == b'#').next().unwrap_or_default();
        let Some(start) = line.trim_ascii_end().strip_suffix(b"\\") else {
            statement.extend_from_slice(line);
            return Ok(true);
        };
        statement.extend_from_slice(start);
        statement.push(b' ');
        if statement.len() > MAX_STATEMENT {
            let reason = format!("the continued line is over the limit of {MAX_STATEMENT} bytes");
            return Err(lines.error(reason));
        }
    }
    Ok(!statement.is_empty())
}

/// `x y z`, then a weight (which only curves use), or a colour with or without opacity.
fn read_vertex<'a>(
    words: impl Iterator<Item = &'a [u8]>,
    lines: &Lines,
    vertices: &mut Vertices,
) -> Result<()> {
    let (mut vertex, mut found) = (Vertex::default(), 0);
    for word in words {
        let value = lines.parse(word)?;
        if found < AMPLITUDE {
            vertex[found] = value;
        }
        found += 1;
    }
    match found {
        3 | 4 => vertex[RED..AMPLITUDE].copy_from_slice(&NO_COLOR.map(f64::from)),
        6 | 7 => vertices.start_colors(NO_COLOR),
        _ => {
            let reason = format!("a vertex is `v x y z` or `v x y z r g b`, not {found} numbers");
            return Err(lines.error(reason));
        }
    }
    vertices.push(vertex).map_err(|fault| lines.error(fault))
}

/// The highest vertex number in a face, which must be whole.
fn check_face<'a>(corners: impl Iterator<Item = &'a [u8]>, lines: &Lines) -> Result<u64> {
    let (mut found, mut highest) = (0, 0);
    for corner in corners {
        let vertex = corner.split(|&byte| byte == b'/').next().and_then(count);
        highest = highest.max(vertex.unwrap_or(0));
        found += 1;
    }
    if found < 3 {
        return Err(lines.error("a face has fewer than three corners; is the file cut short?"));
    }
    Ok(highest)
}

/// Where only some vertices have a colour, makes the others as bright as the brightest.
fn fill_colors(vertices: &mut Vertices) {
    let Some(colors) = vertices.colors_mut() else { return };
    let largest = colors.as_flattened().iter().copied().fold(1.0, f32::max);
    let plain = colors.iter_mut().filter(|color| **color == NO_COLOR);
    let filled = plain.fold(0, |filled, color| {
        *color = [largest; 3];
        filled + 1
    });
    if filled > 0 {
        let warning = format!("vertices without a colour are taken as white: {filled} in all");
        vertices.warnings.push(warning);
    }
}
