//! The sample pictures. Flat colours keep their files small.

use std::path::Path;

use image::{ImageBuffer, ImageResult, Luma, Rgb};

const SIZE: [u32; 2] = [640, 360];

pub(crate) fn write(folder: &Path) -> ImageResult<()> {
    let [width, height] = SIZE;
    ImageBuffer::from_fn(width, height, |x, y| smooth(x, y, card)).save(folder.join("card.png"))?;
    let color = |x, y| smooth(x, y, |x, y| balls(x, y).0);
    ImageBuffer::from_fn(width, height, color).save(folder.join("balls.png"))?;
    let depth = |x, y| Luma([balls(f64::from(x) + 0.5, f64::from(y) + 0.5).1.round() as u8]);
    ImageBuffer::from_fn(width, height, depth).save(folder.join("balls_depth.png"))
}

/// A pixel's colour, as the mean of four points in it.
pub(crate) fn smooth(x: u32, y: u32, color: impl Fn(f64, f64) -> [u8; 3]) -> Rgb<u8> {
    let points = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]];
    let colors = points.map(|[dx, dy]| color(f64::from(x) + dx, f64::from(y) + dy));
    Rgb([0, 1, 2].map(|i| (colors.iter().map(|c| u32::from(c[i])).sum::<u32>() / 4) as u8))
}

/// A test card: a white F, three discs, bars that get finer, and steps of grey.
fn card(x: f64, y: f64) -> [u8; 3] {
    let within = |[left, top, right, bottom]: [f64; 4]| {
        (left..right).contains(&x) && (top..bottom).contains(&y)
    };
    let letter =
        [[40.0, 40.0, 80.0, 250.0], [40.0, 40.0, 190.0, 80.0], [40.0, 125.0, 155.0, 165.0]];
    let disc = |[cx, cy]: [f64; 2]| if (x - cx).hypot(y - cy) < 68.0 { 255 } else { 0 };
    if letter.into_iter().any(within) || !within([4.0, 4.0, 636.0, 356.0]) {
        [255; 3]
    } else if within([40.0, 280.0, 600.0, 330.0]) {
        [((x - 40.0) / 70.0) as u8 * 32 + 31; 3]
    } else if within([470.0, 40.0, 600.0, 250.0]) && ((y - 20.0) / 45.0).powi(2).fract() < 0.5 {
        [255, 200, 60]
    } else {
        [[330.0, 108.0], [290.0, 180.0], [370.0, 180.0]].map(disc)
    }
}

/// Three chequered balls over a slanted floor: the colour, and a depth that is 255 nearest.
fn balls(x: f64, y: f64) -> ([u8; 3], f64) {
    let odd = |u: f64, v: f64| (u.floor() + v.floor()).rem_euclid(2.0) == 1.0;
    let dim = |color: [u8; 3], is_dim: bool| if is_dim { color.map(|c| c / 5 * 2) } else { color };
    let balls = [
        ([190.0, 225.0], 100.0, 225.0, [255, 110, 90]),
        ([350.0, 165.0], 80.0, 125.0, [110, 255, 120]),
        ([480.0, 115.0], 62.0, 30.0, [120, 170, 255]),
    ];
    for ([cx, cy], radius, depth, color) in balls {
        let [u, v] = [(x - cx) / radius, (y - cy) / radius];
        if u.hypot(v) < 1.0 {
            let longitude = (u / (1.0 - v * v).sqrt()).asin();
            let bulge = 0.3 * radius * (1.0 - u * u - v * v).sqrt();
            return (dim(color, odd(4.0 * longitude, 4.0 * v.asin())), depth + bulge);
        }
    }
    if y < 170.0 {
        return (dim([150, 140, 170], x % 40.0 > 2.0 && y % 40.0 > 2.0), 0.0);
    }
    (dim([190, 180, 150], odd(4.0 * (x - 320.0) / y, 1800.0 / y)), 1.3 * (y - 170.0))
}
