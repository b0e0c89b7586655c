//! Recording planes, from points in host memory to 8-bit frames in host memory.
//!
//! `cargo bench --bench planes -- [DEVICE] [SCAN] [WORD…]`
//!
//! A scan is fitted into the standard scene's width, and resampled to each case's count.

#[path = "../tests/formula/mod.rs"]
mod formula;
mod harness;
#[path = "../tests/formula/rolled_off.rs"]
mod rolled_off;

use std::time::Instant;

use fastrand::Rng;
use holo_gen::engine::{Config, Engine};
use holo_gen::point_cloud::{self, Method, Model, Options, Plan, PointCloud, Stream, Transform};
use holo_gen::{Field, Grid, Monitor, Optics, Result, encode, io};
use ndarray::Axis;

const HD: [usize; 2] = [1920, 1080];
const UHD: [usize; 2] = [3840, 2160];
const RGB: &[f64] = &[638e-9, 520e-9, 450e-9];
const GREEN: &[f64] = &[520e-9];
/// The standard scene's z, and the factor on its depth.
const STANDARD: [f64; 2] = [0.5, 1.0];

/// How a stream's frames follow each other.
#[derive(Clone, Copy, PartialEq)]
enum Feed {
    /// New points for each, which is received before the next is submitted.
    New,
    /// New points for each, with two frames under way.
    Overlapped,
    /// The same points, turned.
    Turned,
}

fn main() -> Result<()> {
    let bench = harness::Bench::from_args();
    Engine::configure(Config::new().panel(HD).panel(UHD))?;
    let is_cpu = bench.start()?;
    let scan = bench.files.first().map(io::read_model).transpose()?.map(io::Model::into_cloud);
    let planes = Options::new().device(bench.device);
    let fields = [
        ("1M, green", 1_000_000, HD, &planes),
        ("100k, green, sum", 100_000, HD, &planes.clone().method(Method::Sum)),
        ("10M, green, 4K", 10_000_000, UHD, &planes),
        ("1M, green, 1e-5", 1_000_000, HD, &planes.clone().tolerance(1e-5)),
    ];
    for (name, count, size, options) in fields.into_iter().filter(|case| bench.wants(case.0)) {
        let (optics, cloud) = (optics(size, GREEN)?, scene(scan.as_ref(), count, 0)?);
        time_field(
            name,
            cloud,
            &optics,
            options,
            if name.ends_with("1e-5") { 1e-5 } else { 1e-3 },
        )?;
    }
    let frames = if is_cpu { 5 } else { 300 };
    let streams = [
        ("1M, colour, new points", Feed::New, STANDARD, frames),
        ("1M, colour, overlapped", Feed::Overlapped, STANDARD, frames),
        ("1M, colour, turned", Feed::Turned, STANDARD, frames),
        ("1M, colour, long run", Feed::Turned, STANDARD, if is_cpu { 5 } else { 10_000 }),
        ("1M, colour, default distance", Feed::New, [0.273, 1.0], frames),
        ("1M, colour, ten times as deep", Feed::New, [0.25, 10.0], frames),
    ];
    for (name, feed, [z, stretch], frames) in streams.into_iter().filter(|case| bench.wants(case.0))
    {
        let mut clouds = [scene(scan.as_ref(), 1_000_000, 0)?, scene(scan.as_ref(), 1_000_000, 1)?];
        for cloud in &mut clouds {
            cloud.transform(&Transform::new().scale([1.0, 1.0, stretch]))?;
        }
        time_stream(name, (clouds, z), feed, frames, &planes)?;
    }
    Ok(())
}

fn optics(size: [usize; 2], wavelengths: &[f64]) -> Result<Optics> {
    Optics::new(Grid::new(size, [8e-6; 2])?, wavelengths)
}

/// The standard scene about the origin, or a scan's points, each several times within 20 µm.
fn scene(scan: Option<&PointCloud>, count: usize, seed: u64) -> Result<PointCloud> {
    let mut rng = Rng::with_seed(seed);
    let Some(mut scan) = scan.cloned() else {
        return Ok(formula::random_cloud(&mut rng, count, [0.0; 3], [4e-3, 4e-3, 0.01]));
    };
    point_cloud::fit(&mut scan, Grid::new([1250; 2], [8e-6; 2])?, [0.0; 3])?;
    let mut cloud = formula::random_cloud(&mut rng, count, [0.0; 3], [2e-5; 3]);
    let pairs = cloud.positions().iter().zip(scan.positions().iter().cycle());
    let positions: Vec<_> = pairs.map(|(a, b)| [0, 1, 2].map(|i| a[i] + b[i])).collect();
    cloud.set_positions(&positions).map(|()| cloud)
}

fn place(angle: f64, z: f64) -> Transform {
    Transform::new().rotate([0.0, angle, 0.0]).shift([0.0, 0.0, z])
}

/// To the field on the device. The points are sent each time.
fn time_field(
    name: &str,
    mut cloud: PointCloud,
    optics: &Optics,
    options: &Options,
    limit: f64,
) -> Result<()> {
    cloud.transform(&place(0.0, STANDARD[0]))?;
    let mut twin = cloud.clone();
    twin.transform(&Transform::new())?;
    let (mut clouds, mut plan) = ([&cloud, &twin].into_iter().cycle(), Plan::new(optics, options)?);
    let (mut field, start) = (plan.field()?, Instant::now());
    let report = plan.run(&twin, &mut field, &Monitor::new())?;
    let first = 1e3 * start.elapsed().as_secs_f64();
    let seconds = harness::median(|| {
        plan.run(clouds.next().unwrap(), &mut field, &Monitor::new()).map(drop)
    })?;
    let error = error(&field.into_field()?, &cloud, report.is_rolled_off());
    let note = format!("{}; first run {first:.0} ms", describe(&report));
    harness::report(name, seconds, error, limit, &note);
    Ok(())
}

fn time_stream(
    name: &str,
    (clouds, z): ([PointCloud; 2], f64),
    feed: Feed,
    frames: usize,
    options: &Options,
) -> Result<()> {
    let (optics, monitor) = (optics(HD, RGB)?, Monitor::new());
    // Colours make the points as large as a scan's are. The error check needs amplitudes, so each
    // is grey.
    let colored = |cloud: &PointCloud| {
        let grey = |&a: &f32| [1.055 * (a * a).powf(1.0 / 2.4) - 0.055; 3];
        PointCloud::new(cloud.positions().to_vec())?
            .with_colors(cloud.amplitudes().unwrap().iter().map(grey).collect())?
            .with_phases(cloud.phases().unwrap().to_vec())
    };
    let sent = [colored(&clouds[0])?, colored(&clouds[1])?];
    let mut stream = Stream::new(&optics, options, &encode::Options::new())?;
    let pose = |frame: usize| match feed {
        Feed::Turned => (0, place(std::f64::consts::TAU * (frame % 100) as f64 / 100.0, z)),
        _ => (frame % 2, place(0.0, z)),
    };
    let (mut times, mut memory, mut report) = (Vec::with_capacity(frames), Vec::new(), None);
    for frame in 0..=frames {
        let (start, (which, transform)) = (Instant::now(), pose(frame));
        stream.set_transform(&transform)?;
        report = Some(stream.submit(&sent[which], &monitor)?);
        if frame < frames && (feed != Feed::Overlapped || stream.pending() == 2) {
            std::hint::black_box(stream.receive()?);
            times.extend((frame > 0).then(|| start.elapsed().as_secs_f64()));
        }
        if frame == frames.min(200) || frame == frames {
            memory.push(resident_mebibytes());
        }
    }
    if stream.pending() == 2 {
        stream.receive()?;
    }

    // The last frame must be the phase of a field that meets the tolerance, bit for bit.
    let ((which, transform), report) = (pose(frames), report.unwrap());
    let mut plan = Plan::new(&optics, options)?;
    let mut field = plan.field()?;
    plan.set_transform(&transform)?;
    plan.run(&sent[which], &mut field, &monitor)?;
    let mut encoder = encode::Plan::new(
        &optics,
        &encode::Options::new().device(harness::Bench::from_args().device),
    )?;
    assert!(encoder.run(&field)? == stream.receive()?, "{name}: the frame is not that field's");
    let mut cloud = clouds[which].clone();
    cloud.transform(&transform)?;
    let error = error(&field.into_field()?, &cloud, report.is_rolled_off());

    times.sort_by(f64::total_cmp);
    let slow = 1e3 * times[times.len() * 99 / 100];
    let note =
        format!("{}; 99th percentile {slow:.1} ms; MiB resident {memory:?}", describe(&report));
    harness::report(name, harness::middle(times), error, 1e-3, &note);
    Ok(())
}

/// The worst channel's, at random pixels.
fn error(field: &Field, cloud: &PointCloud, is_rolled_off: bool) -> f64 {
    let (grid, mut rng) = (field.optics().grid(), Rng::with_seed(2));
    let count = (300_000_000 / cloud.len()).clamp(100, 1000);
    let pixels: Vec<_> =
        (0..count).map(|_| [rng.usize(..grid.height()), rng.usize(..grid.width())]).collect();
    let view = field.view();
    let channels =
        view.axis_iter(Axis(0)).zip(field.optics().wavelengths()).map(|(plane, &wavelength)| {
            let setting = (Model::RayleighSommerfeld, grid, wavelength);
            match is_rolled_off {
                true => formula::error_against(plane, cloud, &pixels, |point, pixel| {
                    rolled_off::far_term(setting, point, pixel)
                }),
                false => formula::error(plane, cloud, setting, &pixels),
            }
        });
    channels.fold(0.0, f64::max)
}

fn describe(report: &point_cloud::Report) -> String {
    let against = if report.is_rolled_off() { "band-limited wave" } else { "formula" };
    format!("against the {against}; {} planes", report.planes())
}

/// What the host and the engine hold, on Linux.
fn resident_mebibytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    line.split_whitespace().next()?.parse().ok().map(|kibibytes: u64| kibibytes / 1024)
}
