//! `points` against the formulas, and what it tells.

use std::f64::consts::TAU;

use holo_gen::Complex32;
use holo_gen::ndarray::Array3;
use num_complex::Complex64;
use serde_json::json;

use crate::{Bench, SMALL, common};

/// The relative error of a 48x32 field against that of points far enough to light every pixel.
fn error(field: &Array3<Complex32>, points: &[[f64; 3]], pitch: [f64; 2], fresnel: bool) -> f64 {
    let (wavelength, [px, py]) = (520e-9, pitch);
    let (mut error, mut norm) = (0.0, 0.0);
    assert_eq!(field.dim(), (1, 32, 48));
    for ((_, row, col), value) in field.indexed_iter() {
        let (x, y) = ((col as f64 - 24.0) * px, (16.0 - row as f64) * py);
        let term = |point: &[f64; 3]| {
            let (d, side) = (-point[2], (x - point[0]).powi(2) + (y - point[1]).powi(2));
            let (weight, path) = match fresnel {
                true => (1.0 / d, d + side / (2.0 * d)),
                false => (d / (side + d * d), d.signum() * (side + d * d).sqrt()),
            };
            Complex64::cis(TAU * path / wavelength) * (px * py * weight / wavelength) / Complex64::I
        };
        let expected: Complex64 = points.iter().map(term).sum();
        error += (Complex64::new(value.re.into(), value.im.into()) - expected).norm_sqr();
        norm += expected.norm_sqr();
    }
    (error / norm).sqrt()
}

#[test]
fn a_scaled_model_is_rotated_then_shifted_and_meets_the_tolerance() {
    let bench = Bench::new();
    // A quarter turn about z takes (x, y) to (−y, x).
    let points = [[30e-6, 0.0, -0.049], [-70e-6, 200e-6, -0.04895], [-70e-6, -100e-6, -0.04905]];
    for device in ["cpu", "opencl"].into_iter().filter(|&name| name == "cpu" || common::opencl()) {
        for model in ["rs", "fresnel"] {
            let report = bench.json(&format!(
                "points scene.xyz --size 48x32 --pitch 8um,6µm --scale 0.1mm --z -50mm \
                 --rotate 0,0,90deg --shift 30um,0,1mm --phase zero --tolerance 1e-5 \
                 --method sum --model {model} --device {device} -o a.npy"
            ));
            let error = error(&bench.field("a.npy"), &points, [8e-6, 6e-6], model == "fresnel");
            assert!(error < 1e-5, "{device}, {model}: {error}");
            assert_eq!((&report["method"], &report["warnings"]), (&json!("sum"), &json!([])));
            assert_eq!(report["device"] == "cpu", device == "cpu");
        }
    }
}

#[test]
fn without_a_scale_the_model_is_centred_fitted_and_placed() {
    let bench = Bench::new();
    let [stdout, stderr] = bench.run(SMALL);
    assert!(stdout.is_empty() && stderr.contains("wrote hologram.png"), "{stderr}");
    assert!(stderr.contains("--z 5.908mm") && stderr.contains("scale 0.0001024"), "{stderr}");
    let z = bench.json("info hologram.png")["job"]["z"].as_f64().unwrap();
    assert!((z - 48.0 * 64e-12 / 520e-9).abs() < 1e-15);

    bench.run(&format!("{SMALL} --z 40mm --phase zero --method sum -o a.npy"));
    let scale = 0.8 * 48.0 * 8e-6 / 3.0;
    let points = [[-0.5, -0.5, 0.0], [1.5, 0.5, 0.5], [-1.5, 0.5, -0.5]]
        .map(|[x, y, z]| [scale * x, scale * y, scale * z + 0.04]);
    assert!(error(&bench.field("a.npy"), &points, [8e-6; 2], false) < 1e-3);
}

#[test]
fn images_hold_the_same_hologram_as_the_field() {
    let bench = Bench::new();
    let job = format!("{SMALL} --z 30mm --wavelength 638nm,520nm,450nm -o a.npy -o a.png");
    let report = bench.json(&format!("{job} -o a.bmp -o a.TIF"));
    let field = bench.field("a.npy");
    let image = |name| image::open(bench.path(name)).unwrap().into_rgb8();
    let png = image("a.png");
    assert!(png == image("a.bmp") && png == image("a.TIF"));
    for ((channel, row, col), value) in field.indexed_iter() {
        let level = f64::from(png[(col as u32, row as u32)][channel]);
        let miss = (f64::from(value.arg()) / TAU * 256.0 - level + 128.0).rem_euclid(256.0) - 128.0;
        assert!(miss.abs() < 0.501, "{miss}");
    }
    // The points are white, and every colour lights the whole panel.
    let powers = report["powers"].as_array().unwrap();
    assert!(powers.iter().all(|power| power.as_f64().unwrap() > 0.95), "{powers:?}");

    bench.run(&format!(
        "{SMALL} --encoding bipolar --reference-angle 1deg,-5mrad -o b.png -o b.npy"
    ));
    let (field, png) = (bench.field("b.npy"), image("b.png"));
    let peak = field.iter().map(|z| z.norm()).fold(0.0, f32::max);
    for ((_, row, col), value) in field.indexed_iter() {
        let (x, y) = ((col as f64 - 24.0) * 8e-6, (16.0 - row as f64) * 8e-6);
        let phase = TAU / 520e-9 * (x * 1f64.to_radians().sin() + y * (-5e-3f64).sin());
        let expected = 127.5 + 127.5 * (value * Complex32::cis(-phase as f32)).re / peak;
        assert!((f32::from(png[(col as u32, row as u32)][0]) - expected).abs() < 0.51);
    }
}

#[test]
fn a_job_repeats_bit_for_bit_from_its_own_record() {
    let bench = Bench::new();
    let flags = "--rotate 10deg,20deg,0.3rad --shift 1um,0,2mm --seed 9 --reference-angle 3mrad";
    bench.run(&format!("{SMALL} {flags} -o a.png -o a.npz"));
    let job = bench.json("info a.png")["job"].as_object().unwrap().clone();
    let settings = job.iter().filter(|(key, _)| !["command", "holo-gen"].contains(&key.as_str()));
    bench.write("job.toml", settings.map(|(k, v)| format!("{k} = {v}\n")).collect::<String>());
    bench.run("points --config job.toml --device cpu -o b.png -o b.npz");
    assert!(
        bench.read("a.png") == bench.read("b.png") && bench.read("a.npz") == bench.read("b.npz")
    );
    bench.run("points --config job.toml --device cpu -o c.npy --seed 10");
    assert_ne!(bench.field("a.npz"), bench.field("c.npy"));
}

#[test]
fn lost_points_are_counted_with_the_fix() {
    let bench = Bench::new();
    bench.write("scene.xyz", "0 0 0\n0 0 0.1\n900 0 20\n0 0 20\nnan 0 1\n");
    let [stdout, stderr] = bench.run(&format!("{SMALL} --scale 1mm --json --quiet"));
    let report: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    let expected = [
        ["dropped 1 point", "file"],
        ["1 of 4 points in the hologram's plane", "--z"],
        ["1 of 4 points nearer than 492.3um", "--z"],
        ["1 of 4 points reaching no pixel", "--scale"],
    ];
    assert_eq!(stderr.lines().count(), expected.len(), "{stderr}");
    for (index, (line, words)) in stderr.lines().zip(expected).enumerate() {
        assert!(words.iter().all(|word| line.contains(word)), "{line}");
        assert_eq!(report["warnings"][index], line.strip_prefix("warning: ").unwrap());
    }
    let report = bench.json(&format!("{SMALL} --encoding bipolar -o a.npy"));
    assert!(report["warnings"][0].as_str().unwrap().contains("--encoding only affects fringe"));
}

#[test]
fn the_report_has_every_stage_and_info_has_the_box() {
    let bench = Bench::new();
    let seconds = bench.json(SMALL)["seconds"].as_object().unwrap().clone();
    assert!(seconds.keys().eq(["compute", "plan", "read", "startup", "write"]));
    assert!(seconds.values().all(|time| time.as_f64().unwrap() > 0.0));

    let info = bench.json("info scene.xyz");
    assert_eq!(info["points"], 3);
    assert_eq!(info["bbox_min"], json!([-1.0, 0.0, -0.5]));
    assert_eq!(info["bbox_max"], json!([2.0, 1.0, 0.5]));
    assert!(bench.run("info scene.xyz")[0].contains("bbox_max       2.0, 1.0, 0.5"));
}

#[test]
fn the_method_is_told_and_the_default_tolerance_changes_nothing() {
    let (bench, mut rng) = (Bench::new(), fastrand::Rng::with_seed(1));
    let row = |_| format!("{} {} {}\n", rng.f64(), rng.f64(), rng.f64());
    bench.write("scan.xyz", (0..20_000).map(row).collect::<String>());
    let line = |flags| format!("points scan.xyz --size 192x160 --device cpu -o a.npy {flags}");
    let cases = [
        ("", "wrp", true),
        ("--method sum", "sum", false),
        ("--tolerance 1e-3 --method wrp", "wrp", true),
        ("--tolerance 1e-3 --z 300mm", "wrp", false),
    ];
    for (flags, method, is_rolled_off) in cases {
        let told = bench.json(&line(flags));
        assert_eq!([&told["method"], &told["rolled_off"]], [&json!(method), &json!(is_rolled_off)]);
        assert_eq!(told["planes"] == 0, method == "sum", "{flags}");
    }
    assert!(bench.run(&line(""))[1].contains("recording planes; the steepest rays fade out"));
    let by_default = bench.field("a.npy");
    bench.run(&line("--tolerance 1e-3"));
    assert_eq!(bench.field("a.npy"), by_default);
}
