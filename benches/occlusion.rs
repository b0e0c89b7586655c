//! Occlusion and shading at 1920×1080 in colour: a turning ball before a wall, a pixel between
//! points. The error is that of the ball's two poles against the near one alone.
//!
//! `cargo bench --bench occlusion -- [DEVICE] [WORD…]`

mod harness;

use std::time::Instant;

use holo_gen::engine::{Config, Engine};
use holo_gen::point_cloud::{self, Options, Plan, PointCloud, Transform};
use holo_gen::{Grid, Lamp, Monitor, Optics, Result};

const PITCH: f64 = 8e-6;
const BALL: usize = 640_000;
const WALL: usize = 600;

/// Positions and normals.
fn scene() -> (Vec<[f64; 3]>, Vec<[f32; 3]>) {
    let radius = PITCH * (BALL as f64 / (4.0 * std::f64::consts::PI)).sqrt();
    let ball = (0..BALL).map(|n| {
        let y = 1.0 - (2 * n + 1) as f64 / BALL as f64;
        let (sin, cos) = (n as f64 * 2.399_963_229_728_653).sin_cos();
        let normal = [(1.0 - y * y).sqrt() * cos, y, (1.0 - y * y).sqrt() * sin];
        (normal.map(|value| radius * value), normal.map(|value| value as f32))
    });
    let wall = (0..WALL * WALL).map(|n| {
        let [x, y] = [n % WALL, n / WALL].map(|at| (at as f64 - WALL as f64 / 2.0) * PITCH);
        ([x, y, -4e-3], [0.0, 0.0, 1.0])
    });
    ball.chain(wall).unzip()
}

fn main() -> Result<()> {
    let bench = harness::Bench::from_args();
    Engine::configure(Config::new().panel([1920, 1080]))?;
    bench.start()?;
    let optics = Optics::new(Grid::new([1920, 1080], [PITCH; 2])?, &[638e-9, 520e-9, 450e-9])?;
    let place = |angle: f64| {
        let z = point_cloud::default_distance(&optics);
        Transform::new().rotate([0.0, angle, 0.0]).shift([0.0, 0.0, z])
    };
    let (positions, normals) = scene();
    let scan = PointCloud::new(positions)?.with_colors(vec![[0.9, 0.6, 0.3]; normals.len()])?;
    let samples = scan.clone().with_normals(normals.clone())?;
    let plain = Options::new().device(bench.device);
    let run = |plan: &mut Plan, cloud: &PointCloud, lit: &dyn Fn(f32) -> bool| {
        let lit = normals.iter().enumerate().map(|(n, it)| f32::from(n < BALL && lit(it[2])));
        let (cloud, mut field) = (cloud.clone().with_amplitudes(lit.collect())?, plan.field()?);
        plan.set_transform(&place(0.0))?;
        plan.run(&cloud, &mut field, &Monitor::new())?;
        field.into_field().map(holo_gen::Field::into_array)
    };
    let cases = [
        ("transparent", &scan, plain.clone()),
        ("shade", &scan, plain.clone().shade(Lamp::default())),
        ("occlusion", &scan, plain.clone().occlusion(true)),
        ("occlusion, normals given", &samples, plain.clone().occlusion(true).spacing(PITCH)),
    ];
    for (name, cloud, options) in cases.into_iter().filter(|case| bench.wants(case.0)) {
        let mut plan = Plan::new(&optics, &options)?;
        let (mut field, mut times, mut hidden) = (plan.field()?, Vec::new(), 0);
        for frame in 0..6 {
            let start = Instant::now();
            plan.set_transform(&place(0.01 * f64::from(frame)))?;
            hidden = plan.run(cloud, &mut field, &Monitor::new())?.hidden();
            times.push(start.elapsed().as_secs_f64());
        }
        let near = run(&mut plan, cloud, &|z| z > 0.5)?;
        let both = run(&mut plan, cloud, &|z| z > 0.5 || (z < -0.5 && hidden > 0))?;
        let power = |sum: f64, value: &holo_gen::Complex32| sum + f64::from(value.norm_sqr());
        let error = ((both - &near).fold(0.0, power) / near.fold(0.0, power)).sqrt();
        let note = format!("{hidden} hidden; the first frame {:.0} ms", 1e3 * times.remove(0));
        harness::report(
            &format!("1000000 points, {name}"),
            harness::middle(times),
            error,
            1e-3,
            &note,
        );
    }
    Ok(())
}
