//! `holo-gen shape`.

use holo_gen::Complex32;
use holo_gen::ndarray::{Array2, Array3, s};

use super::Bench;

/// The far field's bins are 0.1 mm apart, and the reach is 3.2 mm.
const PANEL: &str = "--size 64x64 --wavelength 512nm --focal-length 100mm --beam 0.15mm --shift 1mm,-0.5mm --device cpu";

#[test]
fn reconstruct_finds_the_shape_of_an_array_or_of_a_name() {
    let bench = Bench::new();
    // A ramp, 1.2 mm wide and 0.6 mm high, in a free border.
    let ramp = |(row, col): (usize, usize)| {
        let (x, y) = ((col as f64 - 20.0) / 12.0, (15.0 - row as f64) / 6.0);
        if x.abs() > 1.6 || y.abs() > 2.2 {
            f64::NAN
        } else {
            (1.0 + 0.3 * x + 0.1 * y) * (-x.powi(8) - y.powi(4)).exp()
        }
    };
    let wanted: Array2<f64> = Array2::from_shape_fn((31, 41), ramp);
    ndarray_npy::write_npy(bench.path("real.npy"), &wanted).unwrap();
    ndarray_npy::write_npy(
        bench.path("complex.npy"),
        &wanted.mapv(|it| Complex32::from(it.sqrt() as f32)),
    )
    .unwrap();
    let mut efficiencies = Vec::new();
    for target in [
        "real.npy --target-pitch 50um",
        "complex.npy --target-pitch 50um",
        "Rectangle --width 1.4mm,1mm",
    ] {
        let report = bench.json(&format!("shape {target} {PANEL} -o h.png"));
        assert!(
            report["fidelity"].as_f64().unwrap() > 0.999
                && report["warnings"].as_array().unwrap().is_empty(),
            "{report}"
        );
        efficiencies.push(report["efficiency"].as_f64().unwrap());
        bench.run("reconstruct h.png --oversample 2 --device cpu -o seen.npy");
        let seen: Array3<f32> = ndarray_npy::read_npy(bench.path("seen.npy")).unwrap();
        let (middle, inner) = (seen.slice(s![0, 71..78, 76..93]), wanted.slice(s![12..19, 12..29]));
        for (got, wanted) in middle.iter().zip(inner) {
            let wanted = if target.contains(".npy") { *wanted } else { 1.0 };
            assert!(
                (f64::from(got / middle[[3usize, 8]]) / wanted - 1.0).abs() < 0.05,
                "{target}: {middle}"
            );
        }
    }
    assert!(efficiencies[0] > 0.9 && efficiencies[1] < 0.3, "{efficiencies:?}");
}

#[test]
fn a_mistake_names_its_cause() {
    let bench = Bench::new();
    ndarray_npy::write_npy(bench.path("t.npy"), &Array2::from_elem([3, 3], -1.0)).unwrap();
    for (line, status, message) in [
        ("flattop --width 1mm", 2, "did you mean `flat-top`"),
        ("flat-top", 2, "--width: give the shape's"),
        ("flat-top --width 500", 2, "would be metres"),
        ("flat-top --width 5mm", 2, "beyond the panel's reach"),
        ("flat-top --width 1mm --order 2", 2, "--order: this shape takes none"),
        ("flat-top --width 1mm --target-pitch 5um", 2, "give its --width"),
        ("t.npy", 2, "--target-pitch: give the distance"),
        ("t.npy --target-pitch 5um", 1, "t.npy: row 0, column 0 has -1"),
    ] {
        bench.fails(&format!("shape {line} {PANEL}"), status, message);
    }
    let [_, said] =
        bench.run(&format!("shape hermite-gauss --width 30um --order 6 {PANEL} --iterations 5"));
    assert!(said.contains("the fidelity is poor"), "{said}");
}
