//! The hologram of 256 occupied layers between 20 and 100 mm, at 1920×1080, from a scene that is on
//! the device.
//!
//! `cargo bench --bench layers -- [DEVICE] [WORD…]`
//!
//! The scene is a plane that slants along x, so every row crosses every layer. Its light is a
//! function of the column times one of the row, which makes a reference in f64 affordable.

mod harness;

use std::f64::consts::{PI, TAU};
use std::time::Instant;

use holo_gen::depth_map::{DepthMap, Options, Plan};
use holo_gen::engine::{Config, Engine};
use holo_gen::picture::Picture;
use holo_gen::{Field, Grid, Monitor, Optics, Phase, Result};
use ndarray::{Array2, Array3};
use num_complex::Complex64;
use rayon::prelude::*;
use rustfft::FftPlanner;

const SIZE: [usize; 2] = [1920, 1080];
const PITCH: f64 = 8e-6;
const WAVELENGTH: f64 = 520e-9;
const LAYERS: usize = 256;
const DEPTHS: [f64; 2] = [0.02, 0.1];
/// The reference's padded `[width, height]`, which no light crosses.
const PERIOD: [usize; 2] = [8192, 2048];

fn main() -> Result<()> {
    let bench = harness::Bench::from_args();
    Engine::configure(Config::new().panel(SIZE))?;
    let is_cpu = bench.start()?;
    let optics = Optics::new(Grid::new(SIZE, [PITCH; 2])?, &[WAVELENGTH])?;
    for (name, occlusion) in [("256 layers, added", false), ("256 layers, with occlusion", true)] {
        if !bench.wants(name) {
            continue;
        }
        // Opaque layers join up, so without fine detail they look like one plane in their middle.
        let (contrast, limit) = if occlusion { (0.0, 5e-3) } else { (0.5, 1e-3) };
        let across = |col: usize| bell(col, 0);
        let down = |row: usize| bell(row, 1) * (1.0 + contrast * (0.6 * PI * row as f64).cos());
        let intensity = |(_, row, col)| (across(col) * down(row)).powi(2) as f32;
        let picture = Picture::from_linear(Array3::from_shape_fn(optics.shape(), intensity))?;
        let depth = Array2::from_shape_fn([SIZE[1], SIZE[0]], |(_, col)| layer(col) as f64);
        let options = Options::new().device(bench.device).phase(Phase::Zero).occlusion(occlusion);
        let options = options
            .z((DEPTHS[0] + DEPTHS[1]) / 2.0)
            .thickness(DEPTHS[1] - DEPTHS[0])
            .layers(LAYERS);

        let begun = Instant::now();
        let (mut plan, depth) = (Plan::new(&optics, &options)?, DepthMap::new(depth)?);
        let report = plan.prepare(&picture, &depth)?;
        let note = format!("planned in {:.0} ms", 1e3 * begun.elapsed().as_secs_f64());
        assert_eq!(report.layers().len(), LAYERS);
        let mut field = plan.field()?;
        let mut run = || plan.run(&picture, &depth, &mut field, &Monitor::new()).map(drop);
        // On a CPU one run takes seconds, and needs no warming up.
        let begun = Instant::now();
        let seconds = match is_cpu {
            true => run().map(|()| begun.elapsed().as_secs_f64())?,
            false => harness::median(run)?,
        };
        let layer_of = |col| if occlusion { LAYERS / 2 } else { layer(col) };
        let error = error(&field.into_field()?, across, down, layer_of);
        harness::report(name, seconds, error, limit, &note);
    }
    Ok(())
}

fn layer(col: usize) -> usize {
    col * LAYERS / SIZE[0]
}

/// A Gaussian that has faded at the ends of an axis.
fn bell(index: usize, axis: usize) -> f64 {
    (-48.0 * (index as f64 / SIZE[axis] as f64 - 0.5).powi(2)).exp()
}

/// The relative error against the layers' angular spectra in f64, on every sixteenth row.
fn error(
    field: &Field,
    across: impl Fn(usize) -> f64,
    down: impl Fn(usize) -> f64,
    layer_of: impl Fn(usize) -> usize,
) -> f64 {
    let masked = |layer| spectrum(0, |col| if layer_of(col) == layer { across(col) } else { 0.0 });
    let layers: Vec<_> = (0..LAYERS).map(masked).collect();
    let down = spectrum(1, down);
    let inverse = FftPlanner::new().plan_fft_inverse(PERIOD[0]);
    // For each frequency along y that holds any light, the hologram along x.
    let lit = (0..PERIOD[1]).into_par_iter().filter(|&j| down[j].norm() > 1e-5 * down[0].norm());
    let line = |j: usize| {
        let sum = |i: usize| {
            // A layer carries exp(ikz), and goes back by z.
            let rate =
                (1.0 - (1.0 - sine(i, 0).powi(2) - sine(j, 1).powi(2)).sqrt()) * TAU / WAVELENGTH;
            let step = Complex64::cis(rate * (DEPTHS[1] - DEPTHS[0]) / (LAYERS - 1) as f64);
            let sum = layers.iter().rfold(Complex64::ZERO, |sum, layer| sum * step + layer[i]);
            sum * Complex64::cis(rate * DEPTHS[0]) * down[j] / (PERIOD[0] * PERIOD[1]) as f64
        };
        let mut line: Vec<_> = (0..PERIOD[0]).map(sum).collect();
        inverse.process(&mut line);
        (j, line)
    };
    let lines: Vec<_> = lit.map(line).collect();
    let (mut error, mut norm) = (0.0, 0.0);
    for ((_, row, col), got) in field.view().indexed_iter().filter(|((_, row, _), _)| row % 16 == 0)
    {
        let wave = |j: usize| Complex64::cis(TAU * (j * row) as f64 / PERIOD[1] as f64);
        let want: Complex64 = lines.iter().map(|(j, line)| line[col] * wave(*j)).sum();
        error += (Complex64::new(got.re.into(), got.im.into()) - want).norm_sqr();
        norm += want.norm_sqr();
    }
    (error / norm).sqrt()
}

fn spectrum(axis: usize, value: impl Fn(usize) -> f64) -> Vec<Complex64> {
    let mut line: Vec<_> = (0..SIZE[axis]).map(|index| value(index).into()).collect();
    line.resize(PERIOD[axis], Complex64::ZERO);
    FftPlanner::new().plan_fft_forward(PERIOD[axis]).process(&mut line);
    line
}

/// The size of a frequency's direction sine.
fn sine(bin: usize, axis: usize) -> f64 {
    bin.min(PERIOD[axis] - bin) as f64 * WAVELENGTH / (PERIOD[axis] as f64 * PITCH)
}
