//! Binary plates of 1 µm pixels, from the start of the command until its TIFF is on the disk.
//!
//! `cargo bench --bench plate -- [DEVICE] [MESH] [WORD…]`
//!
//! The error is that of the written bits. Where the true fringe is within ±T of the threshold, an error of
//! rms σ turns a share σ/(2T√π) of them, so counting the wrong ones there, and one more, measures it. The true fringe of points is
//! the formula in f64. That of a mesh is the CPU's, at a hundredth of the tolerance. The large plates are left out
//! on the CPU. `HOLO_GEN` names another copy of the program.

#[path = "../tests/formula/mod.rs"]
#[allow(dead_code)]
mod formula;
mod harness;
#[path = "../tests/formula/rolled_off.rs"]
mod rolled_off;

use std::f64::consts::{PI, TAU};
use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use holo_gen::point_cloud::{Model, PointCloud};
use holo_gen::{Grid, io};
use ndarray::{Array2, Axis};
use num_complex::Complex64;
use rayon::prelude::*;
use serde_json::Value;
use tiff::decoder::{Decoder, DecodingResult};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PITCH: f64 = 1e-6;
const GREEN: f64 = 520e-9;
const LAMP: [f64; 3] = [0.0, 0.04, -0.4];
const TOLERANCE: f64 = 1e-3;
/// The side of a window that is checked.
const WINDOW: usize = 512;
/// The most pixels there at which the formula is evaluated.
const ASKED: usize = 300;

/// A command, but for its device and its output.
struct Plate<'a> {
    folder: &'a Path,
    side: usize,
    words: Vec<String>,
    cloud: Option<PointCloud>,
}

fn main() -> Result<()> {
    let (bench, folder) = (harness::Bench::from_args(), tempfile::tempdir()?);
    let (folder, device) = (folder.path(), bench.device.to_string());
    // This compiles any kernels. Only the commands open the device, which may take one process at a time.
    let (told, _) =
        end(Plate::of_points(folder, 64, 1)?.start(&format!("--device {device}"), None)?)?;
    let is_cpu = told["device"] == "cpu";
    println!("device: {}", told["device"].as_str().unwrap_or_default());

    let name = "200 points, 20000², in 1 GiB";
    if bench.wants(name) {
        Plate::of_points(folder, 20_000, 200)?.time(name, &device, "--memory 1GiB")?;
    }
    let name = "10,000 points, 20000², two workers";
    if is_cpu && bench.wants(name) {
        Plate::of_points(folder, 20_000, 10_000)?.share(name)?;
    }
    let name = "1M points, 65536²";
    if !is_cpu && bench.wants(name) {
        Plate::of_points(folder, 65_536, 1_000_000)?.time(name, &device, "")?;
    }
    let name = "occluded mesh, 65536²";
    if !is_cpu && bench.wants(name) {
        let mesh = fs::canonicalize(bench.files.first().map_or("data/shapes.obj", String::as_str))?;
        let words = ["mesh", &mesh.to_string_lossy(), "--z", "-150mm"].map(String::from).into();
        Plate { folder, side: 65_536, words, cloud: None }.time(name, &device, "")?;
    }
    Ok(())
}

impl<'a> Plate<'a> {
    /// They fill a box of 0.6 by 0.6 by 0.45 of its width, 2.3 widths behind it.
    fn of_points(folder: &'a Path, side: usize, count: usize) -> Result<Self> {
        let [depth, half] = [-2.3, 0.3].map(|share| share * side as f64 * PITCH);
        let (mut rng, halves) = (fastrand::Rng::with_seed(1), [half, half, 0.75 * half]);
        let cloud = formula::random_cloud(&mut rng, count, [0.0, 0.0, depth], halves);
        let mut ply = format!("ply\nformat binary_little_endian 1.0\nelement vertex {count}\n");
        for name in ["x", "y", "z", "amplitude", "phase"] {
            ply += &format!("property double {name}\n");
        }
        let mut ply = (ply + "end_header\n").into_bytes();
        for ([x, y, z], amplitude, phase) in points(&cloud) {
            ply.extend([x, y, z, amplitude, phase].map(f64::to_le_bytes).as_flattened());
        }
        fs::write(folder.join("cloud.ply"), ply)?;
        let words = ["points", "cloud.ply", "--scale", "1"].map(String::from).into();
        Ok(Self { folder, side, words, cloud: Some(cloud) })
    }

    /// Starts the command with more `flags`, on one `core` or on all.
    fn start(&self, flags: &str, core: Option<usize>) -> Result<Child> {
        let program = std::env::var_os("HOLO_GEN");
        let program = program.unwrap_or_else(|| env!("CARGO_BIN_EXE_holo-gen").into());
        let mut command = Command::new(core.map_or(&*program, |_| "taskset".as_ref()));
        if let Some(core) = core {
            command.args(["-c", &core.to_string()]).arg(&program);
        }
        let panel = format!("--size {0}x{0} --pitch {PITCH}m --json --quiet {flags}", self.side);
        command.args(&self.words).args(panel.split_whitespace()).current_dir(self.folder);
        Ok(command.stdout(Stdio::piped()).spawn()?)
    }

    fn time(&self, name: &str, device: &str, flags: &str) -> Result<()> {
        let begun = Instant::now();
        let (told, resident) = end(self.start(&mask(device, flags), None)?)?;
        let seconds = begun.elapsed().as_secs_f64();
        let stages = ["read", "plan", "compute", "write"]
            .map(|it| format!("{it} {:.1} s", told["seconds"][it].as_f64().unwrap_or(f64::NAN)));
        let (tiles, stages) = (&told["tiles"], stages.join(", "));
        let note = format!("{resident:.2} GiB resident, {tiles} tiles; {stages}");
        harness::report(name, seconds, self.error()?, TOLERANCE, &note);
        Ok(())
    }

    /// One worker on one core, against two tasks on a core each and their join.
    fn share(&self, name: &str) -> Result<()> {
        let start = |flags: &str, core| self.start(&mask("cpu", flags), Some(core));
        let begun = Instant::now();
        end(start("--memory 1GiB", 0)?)?;
        let alone = begun.elapsed().as_secs_f64();
        fs::remove_file(self.folder.join("plate.tif"))?;

        let begun = Instant::now();
        for task in [0, 1].map(|it| start(&format!("--memory 1GiB --share {it}/2"), it)) {
            end(task?)?;
        }
        let made = begun.elapsed().as_secs_f64();
        end(start("--join", 0)?)?;
        let both = begun.elapsed().as_secs_f64();
        let (gain, join) = (alone / both, both - made);
        let note = format!("{gain:.2} times as fast as one, with a join of {join:.2} s");
        harness::report(name, both, self.error()?, TOLERANCE, &note);
        Ok(())
    }

    /// That of `plate.tif` across its middle, where tiles meet, and towards a corner.
    fn error(&self) -> Result<f64> {
        let (middle, mut errors) = ((self.side - WINDOW) / 2, Vec::new());
        for first @ [col, row] in [[middle; 2], [self.side / 7, self.side / 5 * 4]] {
            let flags = "--device cpu --tolerance 1e-5 -o window.npy";
            end(self.start(&format!("--tile {col},{row},{WINDOW},{WINDOW} {flags}"), None)?)?;
            let field = io::read_field(self.folder.join("window.npy"))?.into_array();
            let field =
                field.index_axis(Axis(0), 0).mapv(|u| Complex64::new(u.re.into(), u.im.into()));
            errors.push(self.error_of(first, &field, &self.bits(first)?)?);
        }
        Ok(errors.into_iter().fold(0.0, f64::max))
    }

    /// That of a window's bits. Its `field` picks the pixels that are near the threshold.
    fn error_of(
        &self,
        first: [usize; 2],
        field: &Array2<Complex64>,
        bits: &Array2<bool>,
    ) -> Result<f64> {
        let grid = Grid::new([WINDOW; 2], [PITCH; 2])?;
        let [x, y] = first.map(|at| ((at + WINDOW / 2) as f64 - (self.side / 2) as f64) * PITCH);
        let local = |point: [f64; 3]| [point[0] - x, point[1] + y, point[2]];
        let length = |way: [f64; 3]| way.map(|it| it * it).iter().sum::<f64>().sqrt();
        let fringe = |u: Complex64, pixel| {
            let path = length(formula::offset(grid, local(LAMP), pixel)) - length(LAMP);
            (u * Complex64::cis(-TAU * path / GREEN)).re
        };
        let exact = |pixel| {
            let Some(cloud) = &self.cloud else { return field[pixel] };
            let wave = |(point, amplitude, phase)| {
                let setting = (Model::RayleighSommerfeld, grid, GREEN);
                rolled_off::far_term(setting, local(point), pixel)
                    * Complex64::from_polar(amplitude, phase)
            };
            points(cloud).map(wave).sum()
        };
        let near = TOLERANCE * field.mapv(|u| u.norm_sqr()).mean().unwrap_or(0.0).sqrt();
        let pixels = Vec::from_iter(field.indexed_iter().map(|((row, col), _)| [row, col]));
        let (close, clear): (Vec<_>, Vec<_>) =
            pixels.into_iter().partition(|&at| fringe(field[at], at).abs() < 2.0 * near);
        let close =
            Vec::from_iter(close.iter().copied().step_by(close.len().div_ceil(ASKED).max(1)));
        let is_wrong = |at, u| bits[at] != (fringe(u, at) > 0.0);
        let wrong = close.par_iter().filter(|&&at| is_wrong(at, exact(at))).count()
            + clear.iter().filter(|&&at| is_wrong(at, field[at])).count();
        Ok(4.0 * TOLERANCE * PI.sqrt() * (wrong + 1) as f64 / close.len() as f64)
    }

    fn bits(&self, [left, top]: [usize; 2]) -> Result<Array2<bool>> {
        let mut tiff = Decoder::new(BufReader::new(File::open(self.folder.join("plate.tif"))?))?;
        let (strip, mut bytes) = (tiff.chunk_dimensions().1 as usize, Vec::new());
        for index in top / strip..(top + WINDOW).div_ceil(strip) {
            let DecodingResult::U8(rows) = tiff.read_chunk(index as u32)? else {
                return Err("the plate is not binary".into());
            };
            bytes.extend(rows);
        }
        Ok(Array2::from_shape_fn((WINDOW, WINDOW), |(row, col)| {
            let bit = (top % strip + row) * self.side + left + col;
            bytes[bit / 8] << (bit % 8) >= 128
        }))
    }
}

/// The flags of the plate that is timed.
fn mask(device: &str, more: &str) -> String {
    let lamp = LAMP.map(|it| format!("{it}m")).join(",");
    format!("--encoding threshold --reference-point {lamp} -o plate.tif --device {device} {more}")
}

fn points(cloud: &PointCloud) -> impl Iterator<Item = ([f64; 3], f64, f64)> {
    let weights =
        cloud.amplitudes().into_iter().flatten().zip(cloud.phases().into_iter().flatten());
    cloud.positions().iter().zip(weights).map(|(&point, (&a, &phase))| (point, a.into(), phase))
}

/// What a command tells, and the most GiB that it had resident, where Linux says so.
fn end(mut child: Child) -> Result<(Value, f64)> {
    let (status, mut resident) = (format!("/proc/{}/status", child.id()), f64::NAN);
    while child.try_wait()?.is_none() {
        let text = fs::read_to_string(&status).unwrap_or_default();
        let peak = text.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
        resident = peak.and_then(|it| it.parse().ok()).map_or(resident, |kib: f64| kib / 1048576.0);
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok((serde_json::from_slice(&child.wait_with_output()?.stdout)?, resident))
}
