//! Holograms in tiles: that they are the whole one, and that kills, tasks and failing devices change nothing.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use holo_gen::ndarray::{Array3, s};
use holo_gen::{Complex32, io};

use crate::{Bench, common, finished};

/// A hologram that is cut into several tiles by the [`TIGHT`] memory.
const JOB: &str = "points cloud.xyz --size 1100x900 --pitch 2um --device cpu";
const TIGHT: &str = "--memory 12MiB";

/// A bench with 3,000 points on two sheets, one before the other.
pub(crate) fn bench() -> Bench {
    let (bench, mut rng) = (Bench::new(), fastrand::Rng::with_seed(1));
    let row = |n: usize| {
        let (side, z) = if n.is_multiple_of(4) { (0.5, 0.4) } else { (1.0, 0.0) };
        format!("{} {} {z}\n", side * rng.f64(), side * rng.f64())
    };
    bench.write("cloud.xyz", (0..3000).map(row).collect::<String>());
    bench
}

pub(crate) fn levels(bench: &Bench, name: &str) -> Array3<u16> {
    io::read_fringes(bench.path(name)).unwrap().levels().to_owned()
}

fn error(found: &Array3<Complex32>, right: &Array3<Complex32>) -> f32 {
    let light = |field: &Array3<Complex32>| field.mapv(|u| u.norm_sqr()).sum();
    (light(&(found - right)) / light(right)).sqrt()
}

/// The share of two images' levels that are more than one apart, round the turn.
fn differing(bench: &Bench, names: [&str; 2]) -> f64 {
    let [a, b] = names.map(|name| levels(bench, name));
    assert_eq!(a.dim(), b.dim());
    let is_apart = |&(&a, &b): &(&u16, &u16)| {
        !matches!(a.abs_diff(b), 0 | 1 | 255) || a + b == 255 && a * b == 0
    };
    a.iter().zip(&b).filter(is_apart).count() as f64 / a.len() as f64
}

/// The finished parts of an output, in order.
fn parts(bench: &Bench, output: &str) -> Vec<PathBuf> {
    let list = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let jobs = list(bench.path(&format!("{output}.parts")));
    let mut files = Vec::from_iter(jobs.flat_map(|job| list(job.path())).map(|it| it.path()));
    files.retain(|path| path.extension().is_some_and(|it| it == "levels"));
    files.sort();
    files
}

#[test]
fn tiles_are_the_whole_field_and_a_window_is_its_part() {
    let bench = bench();
    let job = format!("{JOB} --occlusion --shade --wavelength 638nm,450nm");
    bench.run(&format!("{job} -o whole.npz"));
    let told = bench.json(&format!("{job} {TIGHT} -o tiled.npz"));
    assert!(told["tiles"].as_u64().unwrap() >= 8 && told["method"] == "subgrids", "{told}");
    let whole = bench.field("whole.npz");
    assert!(error(&bench.field("tiled.npz"), &whole) < 1e-3);
    let caught = |name: &str| bench.json(&format!("info {name}"))["caught"][1].as_f64().unwrap();
    assert!((caught("tiled.npz") / caught("whole.npz") - 1.0).abs() < 0.02);

    bench.run(&format!("{job} --tile 701,33,399,200 -o window.npy"));
    let part = whole.slice(s![.., 33..233, 701..]).to_owned();
    assert!(error(&bench.field("window.npy"), &part) < 1e-3);
    assert_eq!(bench.files(), ["cloud.xyz", "scene.xyz", "tiled.npz", "whole.npz", "window.npy"]);

    // Its reference wave counts from its own axis, so its record must not name another.
    bench.run(&format!("{JOB} --tile 701,33,20,20 -o window.npz"));
    let encoded = bench.json("encode window.npz --device cpu -o window.png");
    assert!(encoded["job"]["tile"].is_null() && encoded["job"]["scene"] == "cloud.xyz");
}

#[test]
fn the_levels_of_tiles_have_no_seams() {
    let bench = bench();
    // Those with a filter need room for its margins.
    let cases = [
        (24, "--flip xy --lens 300mm --zernike noll:5=2rad"),
        (24, "--encoding bipolar --reference-point 0,3mm,-40mm"),
        (24, "--encoding threshold --threshold 0.1 --reference-angle 3deg"),
        (56, "--encoding off-axis-ssb"),
        (56, "--encoding lee"),
    ];
    for (memory, flags) in cases {
        let job = format!("{JOB} {flags}");
        let whole = bench.json(&format!("{job} -o whole.png"));
        let tiled = bench.json(&format!("{job} --memory {memory}MiB -o tiled.png"));
        assert!(tiled["tiles"].as_u64().unwrap() > 1, "{flags}");
        let share = differing(&bench, ["tiled.png", "whole.png"]);
        let gain = tiled["gain"].as_f64().unwrap() / whole["gain"].as_f64().unwrap();
        assert!(share < 1e-3 && (gain - 1.0).abs() < 0.01, "{share} and {gain} with {flags}");
    }
}

#[test]
fn errors_are_diffused_across_the_tiles() {
    // The pixels are chaotic, so what must agree is the light that they send through the iris.
    let bench = bench();
    let job = format!("{JOB} --encoding error-diffusion");
    let [whole, tiled, other] = ["", "--memory 56MiB", "--seed 1"].map(|flags| {
        bench.run(&format!("{job} {flags} -o a.png"));
        let image = io::read_fringes(bench.path("a.png")).unwrap();
        let options =
            holo_gen::encode::Options::new().encoding(holo_gen::encode::Encoding::ErrorDiffusion);
        let levels = image.levels().mapv(|level| level as u8);
        let light =
            holo_gen::encode::decode(levels.view(), &image.optics().unwrap(), &[1.0], &options);
        light.unwrap().view().to_owned()
    });
    let (gaps, usual) = ((&tiled - &whole).mapv(|it| it.norm_sqr()), error(&tiled, &whole));
    assert!(usual < 0.25 * error(&other, &whole), "{usual}");
    for axis in [1, 2].map(holo_gen::ndarray::Axis) {
        let lines = gaps.mean_axis(axis).unwrap();
        assert!(lines.iter().all(|&line| line < 2.0 * lines.mean().unwrap()), "a line stands out");
    }
}

#[test]
fn after_a_kill_only_unfinished_and_damaged_tiles_are_made() {
    let bench = bench();
    let job = format!("{JOB} {TIGHT} --wavelength 638nm,520nm,450nm");
    let all = bench.json(&format!("{job} -o right.tif"))["tiles"].as_u64().unwrap() as usize;
    let mut child =
        bench.command(&format!("{job} -o a.tif")).stderr(Stdio::null()).spawn().unwrap();
    while parts(&bench, "a.tif").len() < 3 {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    let kept = parts(&bench, "a.tif");
    assert!(!bench.path("a.tif").exists());
    let mut bytes = fs::read(&kept[1]).unwrap();
    bytes[500] ^= 4;
    fs::write(&kept[1], bytes).unwrap();

    let told = bench.json(&format!("{job} -o a.tif --resume"));
    assert_eq!([&told["skipped"], &told["made"]], [kept.len() - 1, all + 1 - kept.len()]);
    assert!(bench.read("a.tif") == bench.read("right.tif") && !bench.path("a.tif.parts").exists());
    assert_eq!(bench.json(&format!("{job} -o a.tif --resume"))["made"], 0);
}

#[test]
fn tasks_share_the_tiles_and_only_their_own_sound_parts_are_joined() {
    let bench = bench();
    let job = format!("{JOB} {TIGHT} -o a.tif");
    let all = bench.json(&format!("{JOB} {TIGHT} -o right.tif"))["tiles"].as_u64().unwrap();
    bench.fails(&format!("{job} --join"), 1, "no task has made any tiles");
    bench.fails(&format!("{job} --share auto"), 2, "no task of sbatch");
    let task =
        |index: usize| bench.json(&format!("{job} --share {index}/3"))["made"].as_u64().unwrap();
    let made = task(0) + task(2);
    bench.fails(&format!("{job} --join"), 1, "tiles are not there");
    bench.fails(&format!("{job} --join --seed 1"), 1, "another job, which differs in seed");
    let mut by_launcher = bench.command(&format!("{job} --share auto"));
    finished(by_launcher.envs([("PMI_RANK", "1"), ("PMI_SIZE", "3")]).output().unwrap(), 0, "");
    let own = parts(&bench, "a.tif");
    assert!(made < own.len() as u64 && all > 2 && task(1) == 0);

    // A part of another job, of the same size and under the right name.
    bench.run(&format!("{JOB} {TIGHT} -o b.tif --seed 1 --share 0/3"));
    fs::copy(&parts(&bench, "b.tif")[0], &own[0]).unwrap();
    bench.fails(&format!("{job} --join"), 1, "another job");
    assert_eq!(task(0), 1);
    let mut bytes = fs::read(&own[2]).unwrap();
    bytes[100] ^= 1;
    fs::write(&own[2], bytes).unwrap();
    bench.fails(&format!("{job} --join"), 1, "checksum is wrong");
    assert_eq!(task(2), 1);

    bench.run(&format!("{job} --join"));
    assert!(
        differing(&bench, ["a.tif", "right.tif"]) < 1e-3 && !bench.path("a.tif.parts").exists()
    );
    // A task or a join that is requeued late finds its work done.
    let before = bench.read("a.tif");
    assert_eq!(task(1), 0);
    bench.run(&format!("{job} --join"));
    assert!(bench.read("a.tif") == before && !bench.path("a.tif.parts").exists());
}

#[test]
fn tasks_share_frames_and_the_join_checks_them() {
    let bench = Bench::new();
    let job = format!("{} --frames 5", crate::SMALL);
    bench.run(&format!("{job} -o right.png"));
    assert_eq!(bench.json(&format!("{job} -o a.png --share 1/2"))["made"], 2);
    bench.fails(&format!("{job} -o a.png --join"), 1, "3 of 5 frames are missing");
    assert_eq!(bench.json(&format!("{job} -o a.png --share 0/2"))["made"], 3);
    bench.fails(&format!("{job} -o a.png --join --seed 2"), 1, "of another job");
    bench.run(&format!("{job} -o a.png --join"));
    for frame in 0..5 {
        assert!(
            bench.read(&format!("a_00{frame}.png")) == bench.read(&format!("right_00{frame}.png"))
        );
    }
}

#[test]
fn what_needs_the_whole_hologram_is_refused_in_tiles() {
    let bench = bench();
    for (flags, expected) in [
        ("--tile 1000,0,200,10", "not within"),
        ("--memory 1KiB", "memory"),
        ("--tile 0,0,9,9 --optimize lbfgs", "whole hologram"),
        ("--tile 0,0,9,9 --encoding double-phase", "whole panel"),
        ("--share 0/2 --join", "after the tasks"),
        ("--share 2/2", "share"),
    ] {
        bench.fails(&format!("{JOB} {flags} -o a.png"), 2, expected);
    }
}

/// An OpenCL library that loses the first device to finish a run of sub-bands, and else is the system's.
const FAILING: &str = r#"
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>
int clGetKernelInfo(void *, unsigned, size_t, void *, size_t *);
int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned axes, void *offset, void *size, void *group,
                           unsigned events, void *after, void *event) {
    static void *lost;
    char name[99] = "";
    clGetKernelInfo(kernel, 0x1190, sizeof name, name, NULL);
    if (!strcmp(name, "fold_subbands")) __sync_bool_compare_and_swap(&lost, NULL, queue);
    __typeof__(&clEnqueueNDRangeKernel) real = dlsym(dlopen("libreal.so", RTLD_NOW), __func__);
    return queue == lost ? -5 : real(queue, kernel, axes, offset, size, group, events, after, event);
}"#;

#[test]
fn two_opencl_devices_and_the_cpu_share_the_work_and_outlive_a_failure() {
    let all = if common::opencl() { holo_gen::engine::devices().unwrap() } else { Vec::new() };
    let pocl = all.iter().find(|device| device.platform().contains("Portable"));
    let Some(first) = pocl.map(|it| it.index()).filter(|_| cfg!(target_os = "linux")) else {
        return common::skip("PoCL on Linux");
    };
    let bench = bench();
    let run = |job: &str, libraries: PathBuf| {
        let line = format!("{job} --device opencl:{first},opencl:{},cpu --json", first + 1);
        let mut command = bench.command(&line);
        command.env("POCL_DEVICES", "pthread pthread").env("LD_LIBRARY_PATH", libraries);
        let [told, said] = finished(command.output().unwrap(), 0, &line);
        let told: serde_json::Value = serde_json::from_str(&told).unwrap();
        let shares = told["devices"].as_array().unwrap().iter();
        (
            Vec::from_iter(shares.map(|it| (it["made"].as_u64().unwrap(), it["failed"] == true))),
            said,
        )
    };
    let job =
        "points cloud.xyz --size 400x300 --pitch 2um --wavelength 638nm,520nm,450nm --occlusion";
    bench.run(&format!("{job} --device cpu -o right.npy"));
    let (shares, _) = run(&format!("{job} -o a.npy"), PathBuf::new());
    assert!(
        shares.len() == 3 && shares.iter().all(|&(made, failed)| made > 0 && !failed),
        "{shares:?}"
    );
    assert!(error(&bench.field("a.npy"), &bench.field("right.npy")) < 1e-3);

    let turn = "points cloud.xyz --size 64x48 --frames 6";
    bench.run(&format!("{turn} --device cpu -o right.npy"));
    let (shares, _) = run(&format!("{turn} -o a.npy"), PathBuf::new());
    assert!(shares.iter().all(|it| it.0 > 0) && shares.iter().map(|it| it.0).sum::<u64>() == 6);
    for frame in 0..6 {
        let [found, right] = ["a", "right"].map(|it| bench.field(&format!("{it}_00{frame}.npy")));
        assert!(error(&found, &right) < 1e-3);
    }

    bench.write("failing.c", FAILING);
    let build = "cc -shared -xc /dev/null -o libreal.so && cc -shared -fPIC failing.c -o libOpenCL.so.1 \
                 -Wl,--no-as-needed -L. -lreal && ln -sf $(cc -print-file-name=libOpenCL.so.1) libreal.so";
    assert!(
        Command::new("sh").args(["-c", build]).current_dir(&bench.0).status().unwrap().success()
    );
    let (shares, said) = run(&format!("{job} -o b.npy"), bench.path(""));
    assert_eq!(Vec::from_iter(shares.into_iter().filter(|it| it.1)), [(0, true)]);
    assert!(said.contains("the other devices did its work"), "{said}");
    assert!(error(&bench.field("b.npy"), &bench.field("right.npy")) < 1e-3);
}
