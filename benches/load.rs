//! Times reading a model and fitting it to the panel.
//!
//! `cargo bench --bench load` writes and reads a binary PLY file of a million coloured points.
//! After `--`, give another number of points, or a file of your own.

use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use holo_gen::point_cloud::fit;
use holo_gen::{Grid, io};

const RUNS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let argument = std::env::args().skip(1).find(|argument| argument != "--bench");
    let argument = argument.unwrap_or("1000000".into());
    let folder = tempfile::tempdir()?;
    let path = match argument.parse() {
        Ok(points) => write_ply(folder.path(), points)?,
        Err(_) => argument.into(),
    };
    let grid = Grid::new([1920, 1080], [8e-6; 2])?;
    let (mut reading, mut fitting, mut what) = (f64::INFINITY, f64::INFINITY, String::new());
    for _ in 0..RUNS {
        let start = Instant::now();
        let model = io::read_model(&path)?;
        reading = reading.min(start.elapsed().as_secs_f64());
        what = format!("{} points ({})", model.cloud().len(), model.format());
        let (mut cloud, start) = (model.into_cloud(), Instant::now());
        fit(&mut cloud, grid, [0.0; 3])?;
        fitting = fitting.min(start.elapsed().as_secs_f64());
    }
    println!("{what}: read {reading:.3} s, fit {fitting:.3} s, best of {RUNS}");
    Ok(())
}

fn write_ply(folder: &Path, points: usize) -> std::io::Result<PathBuf> {
    let path = folder.join("points.ply");
    let mut file = BufWriter::new(File::create(&path)?);
    write!(
        file,
        "ply\nformat binary_little_endian 1.0\nelement vertex {points}\n\
         property float x\nproperty float y\nproperty float z\n\
         property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n"
    )?;
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..points {
        file.write_all([(); 3].map(|()| random.f32().to_le_bytes()).as_flattened())?;
        file.write_all(&[(); 3].map(|()| random.u8(..)))?;
    }
    file.flush()?;
    Ok(path)
}
