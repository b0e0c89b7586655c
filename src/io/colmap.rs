//! COLMAP's `points3D.txt`: an id, x, y, z, red, green, blue, an error and a track in each row.

use std::path::Path;

use super::Model;
use super::text::{Lines, count, number, words};
use super::vertices::{AMPLITUDE, ColorRange, Vertex, Vertices};
use crate::Result;

/// The values before the track, which is pairs of whole numbers.
const FIXED: usize = 8;
/// How many lines tell whether a file is COLMAP's.
const SAMPLE_LINES: usize = 100;

/// Whether the file has COLMAP's header. Without that, its rows must have COLMAP's form, and either
/// differ in length or be in a file of COLMAP's name.
pub(super) fn is_colmap(path: &Path) -> Result<bool> {
    let (mut lines, mut widths) = (Lines::open(path)?, Vec::new());
    while lines.number() < SAMPLE_LINES as u64 && lines.advance()? {
        let line = lines.line();
        match line.strip_prefix(b"#") {
            Some(text) if text.trim_ascii_start().starts_with(b"POINT3D_ID, X, Y, Z") => {
                return Ok(true);
            }
            Some(_) => {}
            None if is_row(line) => widths.push(words(line).count()),
            None => return Ok(false),
        }
    }
    let is_named = path.file_stem().is_some_and(|name| name.eq_ignore_ascii_case("points3D"));
    Ok(widths.iter().any(|&width| is_named || width != widths[0]))
}

fn is_row(line: &[u8]) -> bool {
    let is_sound = |(at, word): (usize, &[u8])| match at {
        1..=3 | 7 => number(word).is_some(),
        4..=6 => count(word).is_some_and(|level| level < 256),
        _ => count(word).is_some(),
    };
    is_whole(words(line).count()) && words(line).enumerate().all(is_sound)
}

fn is_whole(values: usize) -> bool {
    values >= FIXED && values.is_multiple_of(2)
}

pub(super) fn read(path: &Path) -> Result<Model> {
    let mut lines = Lines::open(path)?;
    let mut vertices = Vertices::new(&std::array::from_fn(|at| (at < AMPLITUDE).then_some(at + 1)));
    vertices.color_range = ColorRange::Bits8;
    let mut stated = None;
    while lines.advance()? {
        let line = lines.line();
        if let Some(text) = line.strip_prefix(b"# Number of points:") {
            stated = text.split(|&byte| byte == b',').next().and_then(|it| count(it.trim_ascii()));
        }
        if line.starts_with(b"#") {
            continue;
        }
        let found = words(line).count();
        if !is_whole(found) {
            return Err(lines.error(format!(
                "a row of COLMAP's has an id, x, y, z, R, G, B, an error and pairs of a track, not \
                 {found} values; is the file cut short?"
            )));
        }
        let mut vertex = Vertex::default();
        for (value, word) in vertex[..AMPLITUDE].iter_mut().zip(words(line).skip(1)) {
            *value = lines.parse(word)?;
        }
        vertices.push(vertex).map_err(|fault| lines.error(fault))?;
    }
    let found = vertices.count();
    if let Some(stated) = stated.filter(|&stated| stated != found) {
        vertices.warnings.push(format!("the header counts {stated} points, and there are {found}"));
    }
    vertices.finish(path, "COLMAP")
}
