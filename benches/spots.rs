//! Spots, from their positions to an 8-bit image in host memory. Uniformity and efficiency are those of
//! the image that was timed, by the direct sum in f64, and the plan's report is held to them.
//!
//! `cargo bench --bench spots -- [DEVICE] [WORD…]`

#[path = "../tests/formula/spots.rs"]
mod formula;
mod harness;

use std::f64::consts::TAU;
use std::time::Instant;

use holo_gen::spots::{Options, Plan, Report, Spots};
use holo_gen::{Bench, Device, DeviceField, Grid, Monitor, Optics, Result, encode};
use ndarray::{Array2, Axis};

const WAVELENGTH: f64 = 520e-9;
const FOCAL_LENGTH: f64 = 0.2;
const PITCH: f64 = 8e-6;
/// The side of the field that the panel reaches.
const FIELD: f64 = WAVELENGTH * FOCAL_LENGTH / PITCH;
/// Moving spots go round circles of this radius, each from its own angle and in its own sense, by this
/// step in each frame. Both are in widths of a spot.
const RADIUS: f64 = 2.0;
const STEP: f64 = 0.15;
/// The frames that are timed, and how many of them are also summed directly.
const FRAMES: usize = 200;
const CHECKED: usize = 2;

struct Rig {
    grid: Grid,
    plan: Plan,
    encoder: encode::Plan,
    field: DeviceField,
    /// With its focal length.
    objective: Option<(formula::Objective, f64)>,
}

impl Rig {
    fn new(size: [usize; 2], bench: Bench, options: Options, device: Device) -> Result<Self> {
        let (grid, encoding) =
            (Grid::new(size, [PITCH; 2])?, encode::Options::new().device(device));
        let optics = Optics::new(grid, &[WAVELENGTH])?;
        let encoder = encode::Plan::new(&optics, &encoding)?;
        let plan = Plan::new(&optics, &options.bench(bench.encoder(encoding)).device(device))?;
        Ok(Self { grid, field: plan.field()?, plan, encoder, objective: None })
    }

    /// An image's uniformity and efficiency, which must be the report's.
    fn check(&self, levels: &Array2<u8>, spots: &Spots, report: &Report) -> [f64; 2] {
        let (light, positions) = (formula::shown(levels.view()), spots.positions());
        let received = match self.objective {
            Some((lens, f)) => formula::through_objective(
                light.view(),
                positions,
                (self.grid, WAVELENGTH, f),
                lens,
                |_, _| 0.0,
            ),
            None => {
                formula::received(light.view(), positions, (self.grid, WAVELENGTH, FOCAL_LENGTH))
            }
        };
        let intensities = || received.iter().map(|u| u.norm_sqr());
        let figures = [formula::uniformity(intensities()), intensities().sum()];
        let errors = [report.uniformity() - figures[0], report.efficiency() - figures[1]];
        assert!(errors.iter().all(|it| it.abs() < 2e-4), "the report is {errors:?} off");
        figures
    }

    fn cold(&mut self, name: &str, spots: &Spots) -> Result<()> {
        let mut report = None;
        let seconds = harness::median(|| {
            // A report that is still held would make the next frame allocate.
            report = None;
            report = Some(self.plan.run(spots, &mut self.field, &Monitor::new())?);
            self.encoder.run(&self.field).map(drop)
        })?;
        let levels = self.encoder.run(&self.field)?.levels().index_axis(Axis(0), 0).to_owned();
        let report = report.expect("a frame was timed");
        let [uniformity, efficiency] = self.check(&levels, spots, &report);
        println!(
            "{name:52} {:9.3} ms   uniformity {uniformity:.4}   efficiency {efficiency:.3}   iterations {}",
            1e3 * seconds,
            report.iterations()
        );
        assert!(uniformity >= 0.989, "{name}: the spots are uneven");
        Ok(())
    }

    /// Times frames of so many iterations at most, and prints the median and the worst of their uniformities.
    fn moving(&mut self, name: &str, sites: &[[f64; 3]], most: usize, frames: usize) -> Result<()> {
        let (mut random, width) = (fastrand::Rng::with_seed(1), FIELD / self.grid.width() as f64);
        let circles = Vec::from_iter(
            sites.iter().map(|_| (TAU * random.f64(), if random.bool() { 1.0 } else { -1.0 })),
        );
        let place = |frame: usize| {
            let at = |(&[x, y, z], (first, sense)): (&[f64; 3], &(f64, f64))| {
                let (sin, cos) = (first + sense * frame as f64 * STEP / RADIUS).sin_cos();
                [x + RADIUS * width * cos, y + RADIUS * width * sin, z]
            };
            Vec::from_iter(sites.iter().zip(&circles).map(at))
        };
        let (paths, mut spots) = (Vec::from_iter((1..=frames).map(place)), Spots::new(place(0))?);
        self.plan.run(&spots, &mut self.field, &Monitor::new())?;
        let (mut times, mut uniformities, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        for (frame, positions) in paths.iter().enumerate() {
            let start = Instant::now();
            spots.set_positions(positions)?;
            let report = self.plan.follow(&spots, most, &mut self.field, &Monitor::new())?;
            let fringes = self.encoder.run(&self.field)?;
            times.push(start.elapsed().as_secs_f64());
            uniformities.push(report.uniformity());
            if frame + CHECKED >= frames {
                kept.push((
                    fringes.levels().index_axis(Axis(0), 0).to_owned(),
                    spots.clone(),
                    report,
                ));
            }
        }
        let efficiency = kept
            .iter()
            .map(|(levels, spots, report)| self.check(levels, spots, report)[1])
            .fold(1.0, f64::min);
        let worst = uniformities.iter().copied().fold(1.0, f64::min);
        println!(
            "{:52} {:9.3} ms   uniformity {:.4}, at worst {worst:.4}   efficiency {efficiency:.3}",
            format!("{name}, moving, {most} iterations"),
            1e3 * harness::middle(times),
            harness::middle(uniformities)
        );
        Ok(())
    }
}

fn main() -> Result<()> {
    let bench = harness::Bench::from_args();
    let (frames, device) = (if bench.start()? { 8 } else { FRAMES }, bench.device);
    let mut random = fastrand::Rng::with_seed(0);
    let mut within = |sizes: [f64; 3]| sizes.map(|size| size * (2.0 * random.f64() - 1.0));
    let array = |side: usize| formula::array(side, 0.7 * FIELD / side as f64, [37e-6, 61e-6]);

    for side in [10, 20, 70, 100] {
        let name = format!("{} spots, 1024x1024", side * side);
        if bench.wants(&name) {
            let mut rig = Rig::new([1024; 2], Bench::new(), Options::new(), device)?;
            rig.cold(&format!("{name}, from cold"), &Spots::new(array(side))?)?;
            for most in [1, 2, 3, 40] {
                rig.moving(&name, &array(side), most, frames)?;
            }
        }
    }
    let scattered = Vec::from_iter((0..400).map(|_| within([3e-3, 3e-3, 10e-3])));
    let mut layers = array(50);
    layers.iter_mut().enumerate().for_each(|(index, it)| it[2] = 5e-3 * (index % 3) as f64);
    let cloud =
        Vec::from_iter(array(100).into_iter().map(|[x, y, _]| [x, y, within([2e-3; 3])[2]]));
    let cases = [
        ("400 spots, 1080p, array", formula::array(20, 293e-6, [37e-6, 61e-6])),
        ("400 spots, 1080p, scattered in 3-D", scattered),
        ("2500 spots, 1080p, in three planes", layers),
        ("10000 spots, 1080p, within 4 mm of depth", cloud),
    ];
    for (name, positions) in cases.into_iter().filter(|case| bench.wants(case.0)) {
        let mut rig = Rig::new([1920, 1080], Bench::new(), Options::new(), device)?;
        rig.cold(&format!("{name}, from cold"), &Spots::new(positions.clone())?)?;
        rig.moving(name, &positions, 2, frames.min(40))?;
    }
    if bench.wants("30 spots, NA 1.0 in water") {
        let lens = Bench::new().focal_length(4e-3).numerical_aperture(1.0).index(1.33);
        let mut rig = Rig::new([1024; 2], lens, Options::new(), device)?;
        rig.objective =
            Some((formula::Objective { aperture: 1.0, index: 1.33, center: [0.0; 2] }, 4e-3));
        let spots = Spots::new((0..30).map(|_| within([25e-6; 3])).collect())?;
        rig.cold("30 spots, NA 1.0 in water, from cold", &spots)?;
    }
    Ok(())
}
