//! Shaping a Gaussian beam on 1024×1024 pixels, from the target to an 8-bit image in host memory. The
//! figures are those of the image that was timed, by the direct sum in f64.
//!
//! `cargo bench --bench shape -- [DEVICE] [WORD…]`

#[path = "../tests/formula/shapes.rs"]
mod formula;
mod harness;

use std::f64::consts::TAU;
use std::time::Instant;

use holo_gen::encode::{self, Encoding};
use holo_gen::panel::Beam;
use holo_gen::shape::{Options, Plan, Target};
use holo_gen::{Bench, Complex32, Grid, Monitor, Optics, Result};
use ndarray::{Array2, Axis};
use num_complex::Complex64;

const WAVELENGTH: f64 = 1064e-9;
const FOCAL_LENGTH: f64 = 0.2;
/// That of the beam. Its focus has one of 28 µm.
const WAIST: f64 = 2.4e-3;
/// The targets' samples, and the distance between them.
const SIDE: usize = 129;
const PITCH: f64 = 12e-6;
const SHIFT: [f64; 2] = [1.5e-3, 1e-3];

fn main() -> Result<()> {
    let bench = harness::Bench::from_args();
    let rounds = if bench.start()? { 1 } else { 3 };
    let grid = Grid::new([1024; 2], [8e-6; 2])?;
    let optics = Optics::new(grid, &[WAVELENGTH])?;
    let beam = Array2::from_shape_fn([1024; 2], |(row, col)| {
        (-(grid.x(col).hypot(grid.y(row)) / WAIST).powi(2)).exp()
    });
    // Super-Gaussians of order 6 and 24, in a dark border, and the ring of a Laguerre-Gauss mode.
    let top = |radius: f64, order| {
        formula::drawn(SIDE, radius + 9.0, |at| (-(at.norm() / radius).powi(order)).exp().into())
    };
    let ring = formula::drawn(SIDE, 15.0, |at| at * (-at.norm_sqr() / 4.4f64.powi(2)).exp());
    let cases = [
        ("flat-top of 0.24 mm, flat phase", top(10.0, 6), true, [0.999, 1.0, 0.07]),
        ("vortex ring of 0.075 mm", ring, true, [0.999, 1.0, 0.3]),
        ("flat-top of 1 mm, free phase", top(42.0, 24), false, [0.999, 0.01, 0.9]),
    ];
    for (encoding, carrier) in [(Encoding::Phase, [0.0; 2]), (Encoding::Lee, [0.245, 0.18])] {
        for (name, values, holds_phase, limits) in &cases {
            let name = format!("{name}, {encoding:?}");
            if !bench.wants(&name) {
                continue;
            }
            let encoder = encode::Options::new().encoding(encoding).device(bench.device);
            let setup = Bench::new().beam(Beam::gaussian([WAIST; 2])?).encoder(encoder);
            let mut encoder = encode::Plan::new(&optics, &setup.encoding())?;
            let mut plan = Plan::new(&optics, &Options::new().bench(setup).device(bench.device))?;
            let (mut field, narrow) =
                (plan.field()?, values.mapv(|it| Complex32::new(it.re as f32, it.im as f32)));
            let (mut times, mut last) = (Vec::new(), None);
            for _ in 0..rounds {
                let start = Instant::now();
                let target =
                    Target::field(narrow.view(), [PITCH; 2])?.shift(SHIFT).hold_phase(*holds_phase);
                let report = plan.run(&target, &mut field, &Monitor::new())?;
                let fringes = encoder.run(&field)?;
                times.push(start.elapsed().as_secs_f64());
                last = Some((report, fringes.levels().index_axis(Axis(0), 0).mapv(f64::from)));
            }
            let (report, levels) = last.expect("a frame was timed");
            let shown = |it: f64| {
                if encoding == Encoding::Phase {
                    Complex64::cis(TAU * it / 256.0)
                } else {
                    (it / 255.0).into()
                }
            };
            let light = levels.mapv(shown) * &beam;
            let middle =
                [0, 1].map(|i| SHIFT[i] + carrier[i] * WAVELENGTH * FOCAL_LENGTH / grid.pitch()[i]);
            let seen = formula::focused(
                (light.view(), beam.pow2().sum()),
                (grid, WAVELENGTH, FOCAL_LENGTH),
                (SIDE, PITCH, middle),
            );
            let [fidelity, error, efficiency] = formula::figures(&seen, values, *holds_phase);
            let seconds = harness::middle(times);
            println!(
                "{name:44} {seconds:7.3} s   fidelity {fidelity:.5}   rms error {error:.4}   efficiency {efficiency:.4}"
            );
            let misses = [
                report.fidelity() - fidelity,
                report.rms_error() - error,
                report.efficiency() - efficiency,
            ];
            assert!(
                misses.iter().all(|it| it.abs() < 1e-4),
                "{name}: the report is {misses:?} off"
            );
            let share = if encoding == Encoding::Phase { 1.0 } else { 0.09 };
            assert!(
                fidelity >= limits[0] && error <= limits[1] && efficiency >= share * limits[2],
                "{name}: it falls short"
            );
        }
    }
    Ok(())
}
