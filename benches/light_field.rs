//! The colour hologram of a light field at 1920×1080, from 8-bit views in host memory to the field
//! on the device.
//!
//! `cargo bench --bench light_field -- [DEVICE] [VIEW] [WORD…]`
//!
//! `VIEW` is any file in a folder of views. Without one, there are 10×10 views of noise.

mod harness;

use std::f64::consts::TAU;
use std::time::Instant;

use holo_gen::engine::{Config, Engine};
use holo_gen::light_field::{self, LightField, Options, Plan};
use holo_gen::{Device, Field, Grid, Monitor, Optics, Phase, Result, io, propagate};
use ndarray::{Array3, Array5};
use num_complex::{Complex32, Complex64};

const SIZE: [usize; 2] = [1920, 1080];
const PITCH: f64 = 8e-6;
const WAVELENGTHS: [f64; 3] = [638e-9, 520e-9, 450e-9];
const VIEWS: usize = 10;

fn main() -> Result<()> {
    let bench = harness::Bench::from_args();
    Engine::configure(Config::new().panel(SIZE))?;
    bench.start()?;
    let optics = Optics::new(Grid::new(SIZE, [PITCH; 2])?, &WAVELENGTHS)?;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut noise = |[width, height]: [usize; 2]| {
        LightField::new(Array5::from_shape_simple_fn((VIEWS, VIEWS, 3, height, width), || {
            rng.u8(..)
        }))
    };
    let cases = match bench.files.first().and_then(|file| std::path::Path::new(file).parent()) {
        Some(folder) => vec![(io::read_light_field(folder, None)?.into_light_field(), Phase::Auto)],
        None => vec![
            (noise([192, 108])?, Phase::Zero),
            (noise([192, 108])?, Phase::Random),
            (noise([480, 270])?, Phase::Random),
        ],
    };
    for (views, phase) in cases {
        let ([across, down], [width, height]) = (views.views(), views.size());
        let name = format!("{across}x{down} views of {width}x{height}, {phase:?} phase");
        if !bench.wants(&name) {
            continue;
        }
        let (options, begun) = (Options::new().phase(phase), Instant::now());
        let mut plan = Plan::new(&optics, views.views(), &options.clone().device(bench.device))?;
        let planned = 1e3 * begun.elapsed().as_secs_f64();
        let mut field = plan.field()?;
        let seconds = harness::median(|| plan.run(&views, &mut field, &Monitor::new()).map(drop))?;
        // The work is the same for any phase, and only zero phase has a closed formula.
        let (want, against) = if phase == Phase::Zero {
            let back = propagate::Options::new().device(Device::Cpu);
            (propagate::field(&formula(&views, &optics)?, -plan.z(), &back)?, "the formula")
        } else {
            (light_field::hologram(&views, &optics, &options.device(Device::Cpu))?, "the CPU path")
        };
        let power = |field: &Array3<Complex32>| field.mapv(|u| f64::from(u.norm_sqr())).sum();
        let want = want.into_array();
        let error = (power(&(field.into_field()?.into_array() - &want)) / power(&want)).sqrt();
        let note = format!("against {against}; planned in {planned:.0} ms");
        harness::report(&name, seconds, error, 1e-4, &note);
    }
    Ok(())
}

/// The sum of the views' plane waves in the hogels, in f64.
fn formula(views: &LightField, optics: &Optics) -> Result<Field> {
    let amplitudes: [f64; 256] = std::array::from_fn(|level| match level as f64 / 255.0 {
        dark @ ..=0.04045 => (dark / 12.92).sqrt(),
        value => ((value + 0.055) / 1.055).powf(1.2),
    });
    let waves = WAVELENGTHS.map(|wavelength| {
        ndarray::Array2::from_shape_fn((SIZE[0], VIEWS), |(pixel, view)| {
            let sine = (view as f64 - 4.5) * WAVELENGTHS[2] / (VIEWS as f64 * PITCH);
            Complex64::cis(TAU * sine * (pixel as f64 - 5.0) * PITCH / wavelength)
        })
    });
    let levels = views.levels();
    let value = |(channel, row, col): (usize, usize, usize)| {
        let ray = |(j, i): (usize, usize)| {
            let level = levels[[j, i, channel, row / VIEWS, col / VIEWS]];
            amplitudes[usize::from(level)] * waves[channel][[col, i]] * waves[channel][[row, j]]
        };
        let sum: Complex64 = (0..VIEWS * VIEWS).map(|view| ray((view / VIEWS, view % VIEWS))).sum();
        Complex32::new(sum.re as f32, sum.im as f32) / VIEWS as f32
    };
    Field::new(optics, Array3::from_shape_fn(optics.shape(), value))
}
