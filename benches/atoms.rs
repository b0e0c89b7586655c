//! Rearranging 2,000 atoms on 1024×1024 pixels, from the occupancy to 8-bit images in host memory. Some
//! of the images that were timed are summed directly in f64, and the reports are held to those sums.
//!
//! `cargo bench --bench atoms -- [DEVICE]`

#[path = "../tests/formula/spots.rs"]
mod formula;
mod harness;

use std::time::Instant;

use holo_gen::spots::{Options, Plan, Spots, Transport};
use holo_gen::{Bench, Grid, Monitor, Optics, Result, encode};
use ndarray::{Array2, Axis};

const WAVELENGTH: f64 = 813e-9;
const FOCAL_LENGTH: f64 = 0.01;
/// Six widths of a trap.
const SPACING: f64 = 6e-6;
/// Sites along a side of the loaded array, of which a little over half have an atom, and of the target.
const SITES: usize = 64;
const TARGETS: usize = 45;
const FILLING: f64 = 0.52;
const LOADINGS: usize = 6;

fn main() -> Result<()> {
    let bench = harness::Bench::from_args();
    let loadings = if bench.start()? { 1 } else { LOADINGS };
    let (grid, monitor) = (Grid::new([1024; 2], [8e-6; 2])?, Monitor::new());
    let (optics, encoding) =
        (Optics::new(grid, &[WAVELENGTH])?, encode::Options::new().device(bench.device));
    let mut encoder = encode::Plan::new(&optics, &encoding)?;
    let options = Options::new()
        .bench(Bench::new().encoder(encoding))
        .focal_length(FOCAL_LENGTH)
        .device(bench.device);

    // Both arrays are stored at one depth.
    let mut plan = Plan::new(&optics, &options)?;
    let mut field = plan.field()?;
    let depth = 0.88 / (SITES * SITES) as f64;
    let mut stored = |side, center| {
        let spots =
            Spots::new(formula::array(side, SPACING, [center; 2]))?.with_trap_depth(depth)?;
        plan.run(&spots, &mut field, &monitor).and_then(|_| plan.tuned(&spots))
    };
    let (start, end) = (stored(SITES, 220e-6)?, stored(TARGETS, 223e-6)?);
    let mut transport = Transport::between(&optics, &options, &start, &end)?;
    let sum = |levels: &Array2<u8>, positions: &[[f64; 3]]| {
        formula::received(
            formula::shown(levels.view()).view(),
            positions,
            (grid, WAVELENGTH, FOCAL_LENGTH),
        )
    };

    let mut random = fastrand::Rng::with_seed(0);
    for loading in 1..=loadings {
        transport.load(&mut field)?;
        encoder.run(&field)?;
        let occupied = Vec::from_iter((0..start.len()).map(|_| random.f64() < FILLING));
        let begun = Instant::now();
        let frames = transport.begin(&occupied, None)?;
        let planned = begun.elapsed().as_secs_f64();
        let (mut times, mut images, mut uniformities, mut leak) =
            (Vec::new(), Vec::new(), Vec::new(), 0f64);
        let mut last = begun;
        while let Some(report) = transport.next(&mut field, &monitor)? {
            let fringes = encoder.run(&field)?;
            times.push(last.elapsed().as_secs_f64());
            let is_kept =
                loading == loadings && (frames / 2..frames / 2 + 2).contains(&times.len());
            images.extend(is_kept.then(|| fringes.levels().index_axis(Axis(0), 0).to_owned()));
            uniformities.push(report.uniformity());
            (leak, last) = (leak.max(report.leak()), Instant::now());
        }
        let (rest, worst) = (&times[1..], uniformities.iter().copied().fold(1.0, f64::min));
        println!(
            "{} atoms to {} targets: paths {:.2} ms, first new frame {:.2} ms, {frames} frames of {:.3} ms on average \
             and {:.3} at most   uniformity at worst {worst:.4}   depth at worst {:.3}   dark sites {leak:.4}   closest {:.2} spacings",
            occupied.iter().filter(|it| **it).count(),
            end.len(),
            1e3 * planned,
            1e3 * times[0],
            1e3 * rest.iter().sum::<f64>() / rest.len() as f64,
            1e3 * rest.iter().copied().fold(0.0, f64::max),
            transport.worst_depth(),
            transport.closest() / SPACING,
        );
        if let [first, second] = &images[..] {
            let [from, to] = [0, 1].map(|it| {
                Vec::from_iter(transport.positions(frames / 2 + it).into_iter().flatten())
            });
            let halfway = Vec::from_iter(
                from.iter().zip(&to).map(|(a, b)| [0, 1, 2].map(|i| (a[i] + b[i]) / 2.0)),
            );
            let blend = sum(first, &halfway).into_iter().zip(sum(second, &halfway));
            let least = blend.map(|(a, b)| (a + b).norm_sqr() / 4.0 / depth).fold(1.0, f64::min);
            let uniformity = formula::uniformity(sum(first, &from).iter().map(|it| it.norm_sqr()));
            println!(
                "the middle frame, summed directly: uniformity {uniformity:.4}   depth halfway to the next {least:.3}"
            );
            assert!(
                (uniformity - uniformities[frames / 2 - 1]).abs() < 2e-4
                    && least > transport.worst_depth() - 5e-3
            );
        }
        assert!(worst >= 0.95 && transport.worst_depth() >= 0.85, "atoms would be lost");
    }
    Ok(())
}
