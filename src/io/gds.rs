//! GDSII: a binary image as rectangles on one layer of one cell.
//!
//! The pixels that are on form runs along each row, and equal runs in the rows below are merged with them. Every
//! rectangle takes the same bytes, and they follow in the order of their lower edges, so a window's can be found.

use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use ndarray::Array3;

use super::rows::Rows;
use crate::values::Window;

/// The most rows in a rectangle.
const TALLEST: usize = 256;
/// The bytes of a rectangle, and those after the last.
const RECTANGLE: usize = 64;
const TAIL: [u8; 8] = [0, 4, 7, 0, 0, 4, 4, 0];
/// The records that begin a boundary on layer 1, of data type 0, with five corners; and the one that ends it.
const OPENING: [u8; 20] = [0, 4, 8, 0, 0, 6, 13, 2, 0, 1, 0, 6, 14, 2, 0, 0, 0, 44, 16, 3];
const CLOSING: [u8; 4] = [0, 4, 17, 0];
/// The rectangles for each pixel that fringes near the finest have.
const USUAL_DENSITY: f64 = 0.25;

/// About the bytes that so many pixels take.
pub(super) fn likely_bytes(pixels: u64) -> u64 {
    (pixels as f64 * USUAL_DENSITY) as u64 * RECTANGLE as u64
}

/// Where the pixels' edges are, in the file's whole numbers.
#[derive(Debug, Clone, Copy)]
pub(super) struct Layout {
    /// In metres.
    unit: f64,
    /// From the image's first edge to the axis, in pixels, and the step along columns and along rows.
    axis: [f64; 2],
    steps: [f64; 2],
}

impl Layout {
    /// For an image that is this window of a whole plate, whose axis is the origin. The unit is a nanometre, or
    /// as much less as puts every edge on a whole number, or as much more as reaches the last.
    pub(super) fn new(whole: [usize; 2], window: Window, pitch: [f64; 2]) -> Self {
        let reach = (0..2).map(|i| (whole[i] / 2 + 1) as f64 * pitch[i]).fold(0.0, f64::max);
        let fits = |power: &i32| reach * 10f64.powi(*power) < f64::from(i32::MAX);
        let is_exact = |power: &i32| {
            pitch
                .map(|it| 0.5 * it * 10f64.powi(*power))
                .iter()
                .all(|it| (it - it.round()).abs() < 1e-6)
        };
        let power = (9..=12).filter(fits).find(is_exact).or((0..=12).rfind(fits)).unwrap_or(0);
        let scale = 10f64.powi(power);
        Self {
            unit: scale.recip(),
            axis: [0, 1].map(|i| (whole[i] / 2) as f64 + 0.5 - window.first[i] as f64),
            steps: [pitch[0] * scale, -pitch[1] * scale],
        }
    }

    fn place(&self, axis: usize, edge: usize) -> i32 {
        let place = (edge as f64 - self.axis[axis]) * self.steps[axis];
        (place + 0.5f64.copysign(place)) as i32
    }

    fn edge(&self, axis: usize, place: i32) -> usize {
        (f64::from(place) / self.steps[axis] + self.axis[axis]).round() as usize
    }

    /// All that comes before the rectangles. The dates are fixed, so that runs repeat exactly.
    fn header(&self) -> Vec<u8> {
        let record = |kind: [u8; 2], data: &[u8]| {
            [&(4 + data.len() as u16).to_be_bytes()[..], &kind, data].concat()
        };
        let dates = [[2000u16, 1, 1, 0, 0, 0]; 2].map(|it| it.map(u16::to_be_bytes));
        let (dates, units) = (dates.as_flattened().as_flattened(), [1e6 * self.unit, self.unit]);
        [
            record([0, 2], &600u16.to_be_bytes()),
            record([1, 2], dates),
            record([2, 6], b"HOLO_GEN"),
            record([3, 5], units.map(real).as_flattened()),
            record([5, 2], dates),
            record([6, 6], b"HOLOGRAM"),
        ]
        .concat()
    }

    fn rectangle(&self, cols: &Range<usize>, rows: Range<usize>) -> [u8; RECTANGLE] {
        let [left, right] = [cols.start, cols.end].map(|edge| self.place(0, edge));
        let [top, bottom] = [rows.start, rows.end].map(|edge| self.place(1, edge));
        let corners = [left, bottom, right, bottom, right, top, left, top, left, bottom];
        let mut bytes = [0; RECTANGLE];
        bytes[..20].copy_from_slice(&OPENING);
        bytes[20..60].copy_from_slice(corners.map(i32::to_be_bytes).as_flattened());
        bytes[60..].copy_from_slice(&CLOSING);
        bytes
    }

    /// The next rectangle's columns and rows.
    fn read(&self, file: &mut impl Read) -> io::Result<[Range<usize>; 2]> {
        let mut bytes = [0; RECTANGLE];
        file.read_exact(&mut bytes)?;
        if bytes[..20] != OPENING || bytes[60..] != CLOSING {
            return Err(foreign());
        }
        let edge =
            |axis, n: usize| self.edge(axis, i32::from_be_bytes(bytes[20..].as_chunks().0[n]));
        Ok([edge(0, 0)..edge(0, 2), edge(1, 5)..edge(1, 1)])
    }
}

/// A positive number in the format's own floating point: a power of 16 in excess 64, and 56 bits below it.
fn real(value: f64) -> [u8; 8] {
    let power = (value.log2() / 4.0).floor() as i32 + 1;
    let fraction = (value * 16f64.powi(14 - power)).round() as u64;
    (((power + 64) as u64) << 56 | fraction).to_be_bytes()
}

fn foreign() -> io::Error {
    io::Error::other("it is damaged, or another program has saved it since; view the TIFF instead")
}

/// The rows have one channel of 1 or 8 bits. Levels from 128 on are on.
pub(super) fn write(file: &mut impl Write, rows: &mut Rows, layout: Layout) -> io::Result<()> {
    file.write_all(&layout.header())?;
    let ([width, height], depth) = (rows.size, rows.depth);
    // The runs of the last row and of this one, each with the row in which its rectangle starts.
    let (mut open, mut next) = (Vec::<(Range<usize>, usize)>::new(), Vec::new());
    let mut bits = vec![0; width.div_ceil(8)];
    rows.for_each(|[_, row], line| {
        match depth {
            1 => bits.copy_from_slice(line),
            _ => crate::encode::pack(line, 1, &mut bits),
        }
        let mut above = open.drain(..).peekable();
        for run in runs(&bits, width) {
            let mut top = row;
            while let Some((cols, first)) = above.next_if(|it| it.0.start <= run.start) {
                if cols == run && row - first < TALLEST {
                    top = first;
                } else {
                    file.write_all(&layout.rectangle(&cols, first..row))?;
                }
            }
            next.push((run, top));
        }
        above.try_for_each(|(cols, first)| file.write_all(&layout.rectangle(&cols, first..row)))?;
        drop(above);
        std::mem::swap(&mut open, &mut next);
        Ok(())
    })?;
    open.iter()
        .try_for_each(|(cols, first)| file.write_all(&layout.rectangle(cols, *first..height)))?;
    file.write_all(&TAIL)
}

/// The stretches of a row's bits that are set.
fn runs(bits: &[u8], width: usize) -> impl Iterator<Item = Range<usize>> {
    // The first column from `col` on whose bit is not that of `skipped`.
    let past = move |mut col: usize, skipped: u8| {
        while col < width {
            let rest = (bits[col / 8] ^ skipped) << (col % 8);
            if rest != 0 {
                return width.min(col + rest.leading_zeros() as usize);
            }
            col = (col / 8 + 1) * 8;
        }
        width
    };
    let after = move |col| Some(past(col, 0)).filter(|&it| it < width).map(|it| it..past(it, 255));
    std::iter::successors(after(0), move |run| after(run.end))
}

/// A window of a file that [`write`] has made, as levels of 0 and 255.
pub(super) fn read_window(
    file: impl Read + Seek,
    length: u64,
    layout: Layout,
    window: Window,
) -> io::Result<Array3<u16>> {
    let (mut file, header) = (BufReader::new(file), layout.header());
    let mut found = vec![0; header.len()];
    file.read_exact(&mut found).map_err(|_| foreign())?;
    let body = length.checked_sub((header.len() + TAIL.len()) as u64);
    let body =
        body.filter(|it| it % RECTANGLE as u64 == 0 && found == header).ok_or_else(foreign)?;
    let start = |index: u64| SeekFrom::Start(header.len() as u64 + index * RECTANGLE as u64);
    let count = body / RECTANGLE as u64;
    let (mut first, mut end) = (0, count);
    while first < end {
        file.seek(start(first.midpoint(end)))?;
        match layout.read(&mut file)?[1].end <= window.first[1] {
            true => first = first.midpoint(end) + 1,
            false => end = first.midpoint(end),
        }
    }
    file.seek(start(first))?;
    let mut levels = Array3::zeros((1, window.size[1], window.size[0]));
    for _ in first..count {
        let rectangle = layout.read(&mut file)?;
        if rectangle[1].end >= window.end()[1] + TALLEST {
            break;
        }
        let own =
            |i: usize, edge: usize| edge.clamp(window.first[i], window.end()[i]) - window.first[i];
        let [cols, rows] = [0, 1].map(|i| own(i, rectangle[i].start)..own(i, rectangle[i].end));
        for col in cols {
            rows.clone().for_each(|row| levels[[0, row, col]] = 255);
        }
    }
    Ok(levels)
}
