//! A flawed bench with a camera, which shares no code with the product.
//!
//! It has three samples a pixel each way. Its relay passes the panel's own band. It has flaws that the
//! product's model lacks: crosstalk with long tails that is not alike on both sides, an amplitude that
//! changes with the level, fine ripples in the beam and the wavefront, and a camera with uneven and hot
//! pixels.

#![allow(dead_code, reason = "the tests and the benchmark each use a part")]

use std::f64::consts::{PI, TAU};

use holo_gen::calibrate::{Patterns, Plane};
use holo_gen::ndarray::{Array2, ArrayView2, Axis};
use holo_gen::{Complex32, Grid, Optics};
use rayon::prelude::*;
use rustfft::{FftDirection, FftPlanner};

const FINE: usize = 3;
/// The camera's plane has so many samples to a speckle.
const DENSE: usize = 4;
pub(crate) const PITCH: f64 = 8e-6;
pub(crate) const BLACK: f64 = 64.0;

#[derive(Debug, Clone)]
pub(crate) struct Rig {
    pub size: [usize; 2],
    pub wavelength: f64,
    /// As the user believes it to be.
    pub plane: Plane,
    /// The true distance or focal length over that.
    pub stretch: f64,
    /// The radians of the top grey level, and the power of the level that they go with.
    pub response: [f64; 2],
    /// About a Gaussian's σ in pixels, along x and y.
    pub crosstalk: [f64; 2],
    pub fill_factor: f64,
    pub zero_order: f64,
    /// Whether that is a plane wave with a slight tilt, and has none of the aberration.
    pub is_reflected: bool,
    /// Radians rms.
    pub aberration: f64,
    /// The beam's 1/e² radius over the panel's half diagonal.
    pub waist: f64,
    /// The radius in pixels of a round stop on the panel, which is a little off centre.
    pub stop: f64,
    /// The factor on the ripples.
    pub ripple: f64,
    /// Any iris: its centre along columns and rows and its radius, in turns a pixel.
    pub iris: Option<[f64; 3]>,
    pub camera: [usize; 2],
    pub camera_pitch: f64,
    /// The place that its middle sees, in metres, with y up.
    pub center: [f64; 2],
    pub rotation: f64,
    pub is_mirrored: bool,
    /// At half of the range of its 12 bits.
    pub electrons: f64,
    /// The factor on its counts.
    pub justify: f32,
    pub seed: u64,
}

/// An intensity, with its first sample's place and its step in metres, along columns and rows.
pub(crate) struct Image {
    values: Array2<f32>,
    first: [f64; 2],
    step: [f64; 2],
}

impl Image {
    /// By Catmull and Rom's cubic. y is up.
    pub(crate) fn at(&self, [x, y]: [f64; 2]) -> f64 {
        let at = [(x - self.first[0]) / self.step[0], (-y - self.first[1]) / self.step[1]];
        let [across, down] = at.map(|at| {
            let t = at - at.floor();
            [
                t * (t * (2.0 - t) - 1.0),
                t * t * (3.0 * t - 5.0) + 2.0,
                t * (t * (4.0 - 3.0 * t) + 1.0),
                t * t * (t - 1.0),
            ]
        });
        let [col, row] = at.map(|at| (at.floor() as isize - 1) as usize);
        let term = |i: usize| {
            self.values
                .get([row.wrapping_add(i / 4), col.wrapping_add(i % 4)])
                .map_or(0.0, |&it| f64::from(it) * down[i / 4] * across[i % 4])
        };
        ((0..16).map(term).sum::<f64>() / 4.0).max(0.0)
    }
}

/// Each row's DFT of this length, whose first input has the index `start`, at the outputs `kept`. The
/// result is transposed.
fn transform(
    rows: &Array2<Complex32>,
    (length, start): (usize, isize),
    kept: &[isize],
    direction: FftDirection,
) -> Array2<Complex32> {
    let (fft, place) = (FftPlanner::new().plan_fft(length, direction), |at: isize| {
        at.rem_euclid(length as isize) as usize
    });
    let line = |row: usize| {
        let mut line = vec![Complex32::ZERO; length];
        rows.row(row).iter().zip(start..).for_each(|(&value, at)| line[place(at)] = value);
        fft.process(&mut line);
        Vec::from_iter(kept.iter().map(|&at| line[place(at)]))
    };
    let lines: Vec<_> = (0..rows.nrows()).into_par_iter().flat_map_iter(line).collect();
    Array2::from_shape_vec((rows.nrows(), kept.len()), lines).unwrap().reversed_axes()
}

fn gaussian(random: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos()
}

impl Rig {
    /// Ordinary flaws, and a camera of `camera` pixels that is turned, mirrored and off the axis.
    pub(crate) fn new(
        size: [usize; 2],
        wavelength: f64,
        plane: Plane,
        camera: [usize; 2],
        camera_pitch: f64,
    ) -> Self {
        Self {
            size,
            wavelength,
            plane,
            stretch: 1.02,
            response: [2.4 * PI, 1.25],
            crosstalk: [0.4, 0.35],
            fill_factor: 0.93,
            zero_order: 0.03,
            is_reflected: false,
            aberration: 1.5,
            waist: 0.9,
            stop: f64::MAX,
            ripple: 1.0,
            iris: None,
            camera,
            camera_pitch,
            center: [0.06, -0.04].map(|share| share * camera[0] as f64 * camera_pitch),
            rotation: 0.3,
            is_mirrored: true,
            electrons: 3000.0,
            justify: 16.0,
            seed: 1,
        }
    }

    pub(crate) fn optics(&self) -> Optics {
        Optics::new(Grid::new(self.size, [PITCH; 2]).unwrap(), &[self.wavelength]).unwrap()
    }

    /// The true distance or focal length.
    pub(crate) fn distance(&self) -> f64 {
        let (Plane::At(length) | Plane::FarField(length)) = self.plane else {
            panic!("it is in neither plane")
        };
        length * self.stretch
    }

    /// Each fine sample's place along an axis, in pixels from the panel's origin.
    fn places(&self, axis: usize) -> Vec<f64> {
        (0..FINE * self.size[axis])
            .map(|at| (at as f64 - 1.0) / FINE as f64 - (self.size[axis] / 2) as f64)
            .collect()
    }

    /// The amplitude and the aberration on a pixel. The aberration has no tilt.
    pub(crate) fn beam(&self) -> impl Fn([f64; 2]) -> [f64; 2] + Sync + use<> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let (c, half) =
            ([(); 8].map(|()| gaussian(&mut random)), self.size.map(|side| side as f64 / 2.0));
        let radius = half[0].hypot(half[1]);
        let raw = move |[x, y]: [f64; 2]| {
            let r = x * x + y * y;
            let terms = [
                2.0 * r,
                2.0 * (x * x - y * y),
                4.0 * x * y,
                6.0 * r * x,
                6.0 * r * y,
                6.0 * r * (r - 1.0),
                2.0 * x * (x * x - 3.0 * y * y),
                2.0 * y * (3.0 * x * x - y * y),
            ];
            terms.iter().zip(c).map(|(term, c)| term * c).sum::<f64>()
        };
        let grid = Vec::from_iter((0..10_000).map(|at| {
            [0, 1].map(|i| (f64::from([at % 100, at / 100][i]) - 49.5) / 50.0 * half[i] / radius)
        }));
        let mean = |of: &dyn Fn([f64; 2]) -> f64| grid.iter().map(|&at| of(at)).sum::<f64>() / 1e4;
        let (piston, tilt) =
            (mean(&raw), [0, 1].map(|i| mean(&|at| raw(at) * at[i]) / mean(&|at| at[i] * at[i])));
        let level = move |at: [f64; 2]| raw(at) - piston - tilt[0] * at[0] - tilt[1] * at[1];
        let (size, waist, ripple) =
            (self.aberration / mean(&|at| level(at).powi(2)).sqrt(), self.waist, self.ripple);
        let stop = self.stop;
        move |pixel| {
            let open = f64::from((pixel[0] - 4.0).hypot(pixel[1] + 3.0) < stop);
            let at @ [x, y] = pixel.map(|it| it / radius);
            let amplitude = (-((x - 0.05).powi(2) + (y + 0.03).powi(2)) / (waist * waist)).exp();
            [
                open * amplitude * (1.0 + 0.015 * ripple * (23.0 * y - 41.0 * x).sin()),
                size * level(at) + 0.02 * ripple * (47.0 * x + 19.0 * y).sin(),
            ]
        }
    }

    pub(crate) fn phase(&self, level: u16) -> f64 {
        self.response[0] * (f64::from(level) / 255.0).powf(self.response[1])
    }

    /// The light that leaves the panel, and the sum of the beam's amplitudes.
    fn light(&self, levels: ArrayView2<u16>) -> (Array2<Complex32>, f64) {
        let table = Vec::from_iter((0..256).map(|level| self.phase(level) as f32));
        let mut phases = levels.mapv(|level| table[usize::from(level)]);
        for sigma in self.crosstalk {
            // A narrow Gaussian, and a wider one that leans to one side.
            let bell =
                |x: f64, sigma: f64| (-0.5 * (x / sigma.max(1e-3)).powi(2)).exp() / sigma.max(1e-3);
            let taps = Vec::from_iter(
                (-7..=7)
                    .map(|at| f64::from(at) / FINE as f64)
                    .map(|x| bell(x, 0.95 * sigma) + 0.08 * bell(x - 0.1 * sigma, 1.5 * sigma)),
            );
            let (total, count) = (taps.iter().sum::<f64>(), FINE * phases.ncols());
            let line = |row: usize| {
                let fine = Vec::from_iter(
                    (0..count + 14)
                        .map(|at| phases[[row, at.saturating_sub(7).min(count - 1) / FINE]]),
                );
                Vec::from_iter(fine.windows(15).map(|near| {
                    (near.iter().zip(&taps).map(|(&a, b)| f64::from(a) * b).sum::<f64>() / total)
                        as f32
                }))
            };
            let lines = (0..phases.nrows()).into_par_iter().flat_map_iter(line).collect();
            phases =
                Array2::from_shape_vec((phases.nrows(), count), lines).unwrap().reversed_axes();
        }
        let ([across, down], beam) = ([0, 1].map(|axis| self.places(axis)), self.beam());
        let edge = 1.0 - (1.0 - self.fill_factor.sqrt()) * FINE as f64 / 2.0;
        let (open, plain) = (
            |at: usize| if at % FINE == 1 { 1.0 } else { edge },
            Complex32::from_polar(self.zero_order.sqrt() as f32, 1.0),
        );
        let line = |row: usize| {
            let samples = across.iter().enumerate().map(|(col, &x)| {
                let ([amplitude, aberration], phase) = (beam([x, down[row]]), phases[[row, col]]);
                let size = (1.0 - self.zero_order).sqrt()
                    * open(row)
                    * open(col)
                    * (1.0 - 0.002 * self.ripple * f64::from(phase.abs()));
                let own =
                    f64::from(self.is_reflected) * (1.5 * x / self.size[0] as f64 - aberration);
                (
                    (Complex32::from_polar(size as f32, phase)
                        + plain * Complex32::cis(own as f32))
                        * Complex32::from_polar(amplitude as f32, aberration as f32),
                    amplitude,
                )
            });
            let (line, amplitudes): (Vec<_>, Vec<_>) = samples.unzip();
            (line, amplitudes.iter().sum::<f64>())
        };
        let (lines, sums): (Vec<_>, Vec<_>) = (0..down.len()).into_par_iter().map(line).unzip();
        (
            Array2::from_shape_vec((down.len(), across.len()), lines.concat()).unwrap(),
            sums.iter().sum(),
        )
    }

    /// The light in the camera's plane, within these metres of a place along x and y.
    pub(crate) fn image(
        &self,
        levels: ArrayView2<u16>,
        center: [f64; 2],
        reach: [f64; 2],
    ) -> Image {
        let (mut light, is_far) = (self.light(levels).0, matches!(self.plane, Plane::FarField(_)));
        let (drift, center) =
            (self.wavelength * self.distance() / (PITCH * PITCH), [center[0], -center[1]]);
        let period = self.size.map(|side| {
            if is_far {
                DENSE * side
            } else {
                (side + (0.7 * drift.abs()) as usize).next_multiple_of(64)
            }
        });
        let step = [0, 1]
            .map(|i| if is_far { drift * PITCH / period[i] as f64 } else { PITCH / DENSE as f64 });
        let kept = [0, 1].map(|i| {
            let most = (period[i] * if is_far { 1 } else { DENSE } / 2) as f64;
            let [low, high] = [-1.0, 1.0].map(|side| {
                ((center[i] + side * reach[i]) / step[i] + 3.0 * side).clamp(-most, most - 1.0)
                    as isize
            });
            Vec::from_iter(low..=high)
        });
        let band = period.map(|side| Vec::from_iter(-(side as isize) / 2..side as isize / 2));
        for i in 0..2 {
            let start = -1 - (FINE * (self.size[i] / 2)) as isize;
            light = transform(
                &light,
                (FINE * period[i], start),
                if is_far { &kept[i] } else { &band[i] },
                FftDirection::Forward,
            );
        }
        if !is_far {
            for ((row, col), u) in light.indexed_iter_mut() {
                let [x, y] = [
                    band[0][col] as f64 / period[0] as f64,
                    band[1][row] as f64 / period[1] as f64,
                ];
                let is_open = self.iris.is_none_or(|[a, b, radius]| (x - a).hypot(y - b) < radius);
                let turns = self.distance() / self.wavelength
                    * ((1.0 - (x * x + y * y) * (self.wavelength / PITCH).powi(2)).sqrt() - 1.0);
                *u *= Complex32::from_polar(
                    f32::from(is_open) / (period[0] * period[1]) as f32,
                    (TAU * turns.fract()) as f32,
                );
            }
            for i in 0..2 {
                light = transform(
                    &light,
                    (DENSE * period[i], band[i][0]),
                    &kept[i],
                    FftDirection::Inverse,
                );
            }
        }
        Image {
            values: light.mapv(|u| u.norm_sqr()),
            first: [0, 1].map(|i| kept[i][0] as f64 * step[i]),
            step,
        }
    }

    /// The place that a camera's pixel sees.
    pub(crate) fn place(&self, pixel: [f64; 2]) -> [f64; 2] {
        let [u, v] = [0, 1].map(|i| (pixel[i] - self.camera[i] as f64 / 2.0) * self.camera_pitch);
        let ((sin, cos), u) = (self.rotation.sin_cos(), if self.is_mirrored { -u } else { u });
        [self.center[0] + u * cos + v * sin, self.center[1] + u * sin - v * cos]
    }

    /// The light on each of the camera's pixels.
    pub(crate) fn sensor(&self, levels: ArrayView2<u16>) -> Array2<f32> {
        let corners = [0.0, self.camera[0] as f64].map(|col| self.place([col, 0.0]));
        let reach = [0, 1].map(|i| {
            corners.map(|it| (it[i] - self.center[i]).abs()).into_iter().fold(0.0, f64::max)
        });
        let image = self.image(levels, self.center, reach);
        let pixel = |at: usize| {
            let [col, row] = [at % self.camera[0], at / self.camera[0]].map(|it| it as f64);
            let parts = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]];
            parts
                .iter()
                .map(|[x, y]| image.at(self.place([col + 0.28 * x, row + 0.28 * y])))
                .sum::<f64>() as f32
        };
        let values = (0..self.camera[0] * self.camera[1]).into_par_iter().map(pixel).collect();
        Array2::from_shape_vec((self.camera[1], self.camera[0]), values).unwrap()
    }

    /// The light that is exposed to half the range, so that this share of the pixels has less.
    pub(crate) fn meter(light: &Array2<f32>, share: f64) -> f32 {
        let mut values = Vec::from_iter(light.iter().copied());
        let at = (share * (values.len() - 1) as f64) as usize;
        *values.select_nth_unstable_by(at, f32::total_cmp).1
    }

    /// The counts of one shot, under a laser that drifts by 3 %.
    pub(crate) fn expose(&self, light: &Array2<f32>, half: f32, shot: u64) -> Array2<f32> {
        let (mut noise, mut pixels) = (
            fastrand::Rng::with_seed(self.seed + 1000 * shot),
            fastrand::Rng::with_seed(self.seed),
        );
        let laser = 1.0 + 0.03 * gaussian(&mut noise);
        light.mapv(|light| {
            let hot = if pixels.u32(..20_000) == 0 { 1.0 } else { 0.0 };
            let electrons = (f64::from(light / half) * laser * (0.99 + 0.02 * pixels.f64()) + hot)
                * self.electrons;
            let counts = (electrons + (electrons + 9.0).sqrt() * gaussian(&mut noise)) * 2048.0
                / self.electrons;
            (BLACK + counts).round().clamp(0.0, 4095.0) as f32 * self.justify
        })
    }

    /// A picture of each pattern, with one exposure.
    pub(crate) fn photograph(&self, frames: &[Array2<u16>]) -> Vec<Array2<f32>> {
        let lights = Vec::from_iter(frames.iter().map(|frame| self.sensor(frame.view())));
        let half = Self::meter(&lights[0], 0.99);
        lights.iter().zip(1..).map(|(light, shot)| self.expose(light, half, shot)).collect()
    }

    pub(crate) fn patterns(&self) -> Patterns {
        Patterns::new(
            &self.optics(),
            self.plane,
            &holo_gen::Bench::new(),
            holo_gen::Device::Cpu,
            &holo_gen::Monitor::new(),
        )
        .unwrap()
    }

    /// The uniformity and the efficiency of spots at these places in the focal plane.
    pub(crate) fn spots(&self, levels: ArrayView2<u16>, places: &[[f64; 3]]) -> [f64; 2] {
        let ((light, full), samples) = (self.light(levels), [0, 1].map(|axis| self.places(axis)));
        let peak = |&[x, y, _]: &[f64; 3]| {
            let turns =
                |at: f64, place: f64| at * PITCH * place / (self.wavelength * self.distance());
            let wave = |axis: usize, place| {
                holo_gen::ndarray::Array1::from_iter(
                    samples[axis]
                        .iter()
                        .map(|&at| Complex32::cis((-TAU * turns(at, place).fract()) as f32)),
                )
            };
            let across = wave(0, x);
            f64::from(light.map_axis(Axis(1), |row| row.dot(&across)).dot(&wave(1, -y)).norm_sqr())
                / (full * full)
        };
        let peaks: Vec<f64> = places.par_iter().map(peak).collect();
        let (low, high) =
            peaks.iter().fold((f64::MAX, 0f64), |(low, high), &it| (low.min(it), high.max(it)));
        [2.0 * low / (low + high), peaks.iter().sum()]
    }

    /// The PSNR of amplitudes that are wanted about the axis at a distance, after the best scale.
    pub(crate) fn psnr(
        &self,
        levels: ArrayView2<u16>,
        wanted: ArrayView2<f32>,
        center: [f64; 2],
    ) -> f64 {
        let (rows, cols) = wanted.dim();
        let image =
            self.image(levels, center, [cols, rows].map(|side| (side / 2 + 1) as f64 * PITCH));
        let mut sums = [0.0; 3];
        for ((row, col), &wanted) in wanted.indexed_iter() {
            let place = [col as f64 - (cols / 2) as f64, (rows / 2) as f64 - row as f64];
            let (seen, wanted) =
                (image.at([0, 1].map(|i| center[i] + place[i] * PITCH)).sqrt(), f64::from(wanted));
            sums = [sums[0] + seen * wanted, sums[1] + seen * seen, sums[2] + wanted * wanted];
        }
        -10.0 * ((sums[2] - sums[0] * sums[0] / sums[1]) / wanted.len() as f64).log10()
    }
}
