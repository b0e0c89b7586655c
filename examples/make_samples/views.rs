//! The sample light field.

use std::path::Path;

use image::{ImageBuffer, ImageResult};

use crate::pictures::smooth;

const VIEWS: u32 = 6;
const SIZE: [u32; 2] = [160, 90];

pub(crate) fn write(folder: &Path) -> ImageResult<()> {
    std::fs::create_dir_all(folder)?;
    for (row, col) in (0..VIEWS * VIEWS).map(|view| (view / VIEWS, view % VIEWS)) {
        let eye = [col, row].map(|index| f64::from(index) - f64::from(VIEWS - 1) / 2.0);
        ImageBuffer::from_fn(SIZE[0], SIZE[1], |x, y| smooth(x, y, |x, y| cards([x, y], eye)))
            .save(folder.join(format!("view_{row}_{col}.png")))?;
    }
    Ok(())
}

/// A near ring, a letter F and a far lattice. `eye` counts views to the right and down.
fn cards(pixel: [f64; 2], eye: [f64; 2]) -> [u8; 3] {
    // What is nearer moves against the viewer, by this many pixels a view.
    let at = |nearness: f64| [0, 1].map(|i| pixel[i] + nearness * eye[i]);
    let within = |[x, y]: [f64; 2], [left, top, right, bottom]: [f64; 4]| {
        (left..right).contains(&x) && (top..bottom).contains(&y)
    };
    let letter = [[62.0, 16.0, 72.0, 74.0], [62.0, 16.0, 104.0, 26.0], [62.0, 40.0, 94.0, 50.0]];
    let ([x, y], far) = (at(2.0), at(-2.0));
    if (12.0..20.0).contains(&(x - 48.0).hypot(y - 54.0)) {
        [255, 130, 90]
    } else if letter.into_iter().any(|bar| within(at(0.0), bar)) {
        [170, 255, 170]
    } else if within(far, [84.0, 12.0, 134.0, 74.0]) && far.iter().any(|v| v % 12.0 < 2.0) {
        [120, 170, 255]
    } else {
        [0; 3]
    }
}
