//! A plane of phases that is blurred onto half pixels, and the four planes of those merged in the
//! spectrum. Plane 2·b + a has the half pixels on side a along x and on side b along y.

use std::array::from_fn;
use std::f32::consts::FRAC_1_PI;
use std::f64::consts::FRAC_PI_2;

use num_complex::Complex32;
use rayon::prelude::*;

use super::maps::{Sums, dot, map_kernel, submit};
use super::phase::polar;
use super::{Backend, Buffer};
use crate::Result;
use crate::engine::Kernel;

/// The pixels that the blur reaches each way.
const REACH: usize = 2;

/// Along x and along y, what a pixel gives each of the four nearest half pixels outside it. Its own
/// two have what is left of 1. The plane is mirrored at its edges.
pub(crate) type Shares = [[f32; 4]; 2];

#[derive(Debug)]
pub(crate) struct HalfPixels {
    size: [usize; 2],
    /// The four planes.
    pub planes: Buffer<Complex32>,
    /// tan(πf/2) for each column of a spectrum, and then for each row.
    slopes: Buffer<f32>,
    blur: Option<Kernel<'static>>,
    gather: Option<Kernel<'static>>,
    merge: Option<Kernel<'static>>,
    by_shares: ByShares,
}

/// The derivatives by the shares.
#[derive(Debug)]
enum ByShares {
    /// The host finds them on its way back.
    Found([[f64; 4]; 2]),
    Summed(Sums),
}

/// An index along a line that is mirrored at both its ends.
#[inline(always)]
fn mirrored(index: isize, count: usize) -> usize {
    let last = count as isize - 1;
    let inside = if index < 0 { -1 - index } else { index.min(2 * last + 1 - index) };
    inside.clamp(0, last) as usize
}

/// For each side, what its half pixels take from the pixels round them.
fn taps([a, b, c, d]: [f32; 4]) -> [[f32; 5]; 2] {
    let own = 1.0 - a - b - c - d;
    [[c, a, own, b, d], [d, b, own, a, c]]
}

/// Each place in the margins of a line of so many pixels, and the place that it mirrors.
#[inline(always)]
fn margins(count: usize) -> impl Iterator<Item = (usize, usize)> {
    let places = (0..REACH).chain(count + REACH..count + 2 * REACH);
    places.map(move |at| (at, REACH + mirrored(at as isize - REACH as isize, count)))
}

/// Σ taps·lines.
#[inline(always)]
fn mix(lines: [&[f32]; 5], taps: [f32; 5], out: &mut [f32]) {
    let [a, b, c, d, e] = lines.map(|line| &line[..out.len()]);
    for (i, out) in out.iter_mut().enumerate() {
        *out = taps[0] * a[i] + taps[1] * b[i] + taps[2] * c[i] + taps[3] * d[i] + taps[4] * e[i];
    }
}

/// Adds the derivatives by one axis's shares, given those by one side's blur of these lines.
#[inline(always)]
fn add_slopes(sums: &mut [f32; 4], side: usize, derivative: &[f32], lines: [&[f32]; 5]) {
    let dots = lines.map(|line| dot(derivative, &line[..derivative.len()]));
    for (sum, tap) in sums.iter_mut().zip([[1, 3, 0, 4], [3, 1, 4, 0]][side]) {
        *sum += dots[tap] - dots[REACH];
    }
}

/// One thread's lines.
#[derive(Clone)]
struct Lines {
    /// The real parts of the rows round the current one.
    rows: [Vec<f32>; 5],
    /// Those blurred along y, with margins.
    down: Vec<f32>,
    /// That blurred along x.
    across: Vec<f32>,
    /// The derivatives by each side's, with margins.
    back: [Vec<f32>; 2],
}

impl HalfPixels {
    pub(crate) fn new(backend: &Backend, size: [usize; 2]) -> Result<Self> {
        let pixels = size[0] * size[1];
        let slope = |side: usize, at: usize| {
            let frequency = at as f64 / side as f64 - f64::from(2 * at >= side);
            (FRAC_PI_2 * frequency).tan() as f32
        };
        let slopes = size.iter().flat_map(|&side| (0..side).map(move |at| slope(side, at)));
        Ok(Self {
            size,
            planes: Buffer::zeros(backend, 4 * pixels)?,
            slopes: Buffer::from_vec(backend, slopes.collect())?,
            blur: map_kernel(backend, "blur_to_halves", pixels)?,
            gather: map_kernel(backend, "gather_halves", pixels)?,
            merge: map_kernel(backend, "merge_halves", pixels)?,
            by_shares: match backend {
                Backend::Cpu => ByShares::Found(Default::default()),
                Backend::OpenCl(_) => {
                    ByShares::Summed(Sums::new(backend, "sum_by_shares", pixels)?)
                }
            },
        })
    }

    fn pixels(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// Queues planes = exp(i·gain·blur(Re source)).
    pub(crate) fn blur(&mut self, source: &Buffer<Complex32>, by: (Shares, f32)) -> Result<()> {
        self.pass(source, by, false)
    }

    /// Queues its vector-Jacobian product, from the planes to the real part of the plane at `start`.
    pub(crate) fn blur_adjoint(
        &mut self,
        source: &Buffer<Complex32>,
        (shares, gain): (Shares, f32),
        (out, start): (&mut Buffer<Complex32>, usize),
    ) -> Result<()> {
        self.pass(source, (shares, gain), true)?;
        let pixels = self.pixels();
        let ([width, height], size) = (self.size, self.size.map(|it| it as i32));
        if let Some(kernel) = &mut self.gather {
            let arguments =
                (self.planes.device(), size, shares[0], shares[1], out.device(), start as u64);
            return submit(kernel, arguments, start + pixels, &[out.len()]);
        }
        // The pass has left each side along y in the first of its planes, gathered along x.
        let (planes, taps) = (self.planes.host(), taps(shares[1]));
        let rows = out.host_mut()[start..][..pixels].par_chunks_mut(width);
        rows.enumerate().for_each(|(row, values)| {
            values.fill(Complex32::ZERO);
            for step in 0..10 {
                let half = mirrored((2 * row + step) as isize - 4, 2 * height);
                let line = &planes[half % 2 * 2 * pixels + half / 2 * width..][..width];
                let tap = taps[step % 2][4 - step / 2];
                values.iter_mut().zip(line).for_each(|(sum, value)| *sum += value * tap);
            }
        });
        Ok(())
    }

    /// Waits for the last adjoint's product with the derivative by each share.
    pub(crate) fn by_shares(
        &mut self,
        source: &Buffer<Complex32>,
        shares: Shares,
    ) -> Result<[[f64; 4]; 2]> {
        let (pixels, size, planes) = (self.pixels(), self.size.map(|it| it as i32), &self.planes);
        let sums = match &mut self.by_shares {
            ByShares::Found(found) => return Ok(*found),
            ByShares::Summed(sums) => sums.take(
                |kernel, parts| {
                    let arguments =
                        (source.device(), size, shares[0], shares[1], planes.device(), parts);
                    submit(kernel, arguments, pixels, &[source.len()])
                },
                |_, _| unreachable!("they are on a device"),
            )?,
        };
        Ok(from_fn(|axis| from_fn(|i| sums[4 * axis + i])))
    }

    fn pass(
        &mut self,
        source: &Buffer<Complex32>,
        (shares, gain): (Shares, f32),
        is_back: bool,
    ) -> Result<()> {
        let (pixels, [width, height]) = (self.pixels(), self.size);
        if let Some(kernel) = &mut self.blur {
            let (size, back) = (self.size.map(|it| it as i32), u32::from(is_back));
            let arguments =
                (source.device(), size, shares[0], shares[1], gain, back, self.planes.device());
            return submit(kernel, arguments, pixels, &[source.len()]);
        }
        let (source, line) = (source.host(), |margin| vec![0.0; width + 2 * margin]);
        let lines = Lines {
            rows: from_fn(|_| line(0)),
            down: line(REACH),
            across: line(0),
            back: from_fn(|_| line(REACH)),
        };
        let mut planes = self.planes.host_mut().chunks_mut(pixels);
        let [a, b, c, d] =
            from_fn(|_| planes.next().expect("there are four").par_chunks_mut(width));
        let of_row = |lines: &mut Lines, (row, (a, b, c, d))| {
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || {
                    for (step, line) in lines.rows.iter_mut().enumerate() {
                        let from = mirrored((row + step) as isize - REACH as isize, height);
                        line.iter_mut().zip(&source[from * width..]).for_each(|(it, u)| *it = u.re);
                    }
                    lines.pass([[a, b], [c, d]], (shares, gain), is_back)
                },
            )
        };
        let rows: Vec<Shares> =
            (a, b, c, d).into_par_iter().enumerate().map_with(lines, of_row).collect();
        let total = |axis: usize, i: usize| rows.iter().map(|it| f64::from(it[axis][i])).sum();
        self.by_shares = ByShares::Found(from_fn(|axis| from_fn(|i| total(axis, i))));
        Ok(())
    }

    /// Queues the merging of the planes' spectra into that at `start` or, on the way back, its
    /// transpose. Four equal planes give their own spectrum.
    pub(crate) fn merge(
        &mut self,
        (whole, start): (&mut Buffer<Complex32>, usize),
        is_back: bool,
    ) -> Result<()> {
        let (pixels, width) = (self.pixels(), self.size[0]);
        if let Some(kernel) = &mut self.merge {
            let (size, back) = (self.size.map(|it| it as i32), u32::from(is_back));
            let (planes, slopes) = (self.planes.device(), self.slopes.device());
            let arguments = (planes, size, slopes, back, whole.device(), start as u64);
            return submit(kernel, arguments, start + pixels, &[whole.len()]);
        }
        let (across, down) = self.slopes.host().split_at(width);
        let mut planes = self.planes.host_mut().chunks_mut(pixels);
        let [a, b, c, d] =
            from_fn(|_| planes.next().expect("there are four").par_chunks_mut(width));
        let whole = whole.host_mut()[start..][..pixels].par_chunks_mut(width);
        let turn = |u: Complex32, slope: f32| Complex32::new(-u.im * slope, u.re * slope);
        let join = |u: Complex32, v: Complex32, slope| (u + v + turn(u - v, slope)) * 0.5;
        let part = |u: Complex32, slope| [(u - turn(u, slope)) * 0.5, (u + turn(u, slope)) * 0.5];
        (whole, down, a, b, c, d).into_par_iter().for_each(|(whole, &y, a, b, c, d)| {
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || {
                    let halves = a.iter_mut().zip(b).zip(c.iter_mut().zip(d));
                    let all = whole.iter_mut().zip(across).zip(halves);
                    if is_back {
                        for ((u, &x), ((a, b), (c, d))) in all {
                            let [above, below] = part(*u, y);
                            ([*a, *b], [*c, *d]) = (part(above, x), part(below, x));
                        }
                    } else {
                        for ((u, &x), ((a, b), (c, d))) in all {
                            *u = join(join(*a, *b, x), join(*c, *d, x), y);
                        }
                    }
                },
            );
        });
        Ok(())
    }
}

impl Lines {
    /// One row of each plane. On the way back it returns the derivatives by the shares.
    #[inline(always)]
    fn pass(
        &mut self,
        halves: [[&mut [Complex32]; 2]; 2],
        (shares, gain): (Shares, f32),
        is_back: bool,
    ) -> Shares {
        let Self { rows, down, across, back } = self;
        let (width, [along_x, along_y]) = (across.len(), shares.map(taps));
        let (rows, mut slopes) = (from_fn(|i| &rows[i][..]), Shares::default());
        for (side_y, mut pair) in halves.into_iter().enumerate() {
            mix(rows, along_y[side_y], &mut down[REACH..][..width]);
            margins(width).for_each(|(at, from)| down[at] = down[from]);
            let shifted = from_fn(|step| &down[step..]);
            for (side, values) in pair.iter_mut().enumerate() {
                mix(shifted, along_x[side], across);
                let waves = across.iter().map(|blur| polar(1.0, gain * FRAC_1_PI * blur));
                if !is_back {
                    values.iter_mut().zip(waves).for_each(|(value, wave)| *value = wave);
                    continue;
                }
                let derivative = &mut back[side][REACH..][..width];
                for ((out, u), wave) in derivative.iter_mut().zip(values.iter()).zip(waves) {
                    *out = gain * (u.im * wave.re - u.re * wave.im);
                }
                add_slopes(&mut slopes[0], side, derivative, shifted);
            }
            if !is_back {
                continue;
            }
            // In a mirror the two halves of a pixel change places.
            let [first, second] = back;
            margins(width)
                .for_each(|(at, from)| (first[at], second[at]) = (second[from], first[from]));
            mix(from_fn(|step| &first[step..]), along_x[1], across);
            mix(from_fn(|step| &second[step..]), along_x[0], &mut down[..width]);
            across.iter_mut().zip(&*down).for_each(|(sum, more)| *sum += more);
            add_slopes(&mut slopes[1], side_y, across, rows);
            pair[0].iter_mut().zip(&*across).for_each(|(value, &sum)| *value = sum.into());
        }
        slopes
    }
}
