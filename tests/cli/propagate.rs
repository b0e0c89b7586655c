//! `holo-gen propagate`.

use holo_gen::propagate::{self, Method, Options};
use holo_gen::{Device, Field, Grid, io};

use crate::{Bench, SMALL};

/// A folder with one field in `in.npz` and `in.npy`.
fn bench(flags: &str) -> (Bench, Field) {
    let bench = Bench::new();
    bench.run(&format!("{SMALL} {flags} -o in.npz -o in.npy"));
    let field = read(&bench, "in.npz");
    (bench, field)
}

fn read(bench: &Bench, name: &str) -> Field {
    let stored = io::read_field(bench.path(name)).unwrap();
    Field::new(&stored.optics().unwrap(), stored.into_array()).unwrap()
}

#[test]
fn the_command_gives_the_librarys_field_with_recorded_or_given_optics() {
    let optics = "--pitch 6um,5um --wavelength 638nm,450nm";
    let (bench, field) = bench(&format!("{optics} --z 10mm"));
    let cpu = Options::new().device(Device::Cpu);
    let window = Grid::new([20, 30], [9e-6; 2]).unwrap();
    for (flags, options) in [
        ("", cpu.clone()),
        (
            "--method fresnel --shift 12um,-5um",
            cpu.clone().method(Method::Fresnel).shift([12e-6, -5e-6]),
        ),
        ("--output-size 20x30 --output-pitch 9um", cpu.clone().output(window)),
        ("--method fraunhofer --defocus 2mm", cpu.method(Method::Fraunhofer).defocus(2e-3)),
    ] {
        let want = propagate::field(&field, -4e-3, &options).unwrap();
        for input in ["in.npz".into(), format!("in.npy {optics}")] {
            let line = format!("propagate {input} --distance -4mm --device cpu {flags} -o out.npz");
            assert_eq!(bench.json(&line)["warnings"], serde_json::json!([]));
            assert_eq!(read(&bench, "out.npz"), want, "{line}");
        }
    }
}

#[test]
fn the_record_follows_the_scene_and_assumed_optics_are_warned_of() {
    let (bench, _) = bench("--z 500mm");
    let report = bench.json("propagate in.npz --distance 125mm --device cpu -o out.npz");
    assert_eq!(
        (&report["job"]["z"], &report["method"]),
        (&0.375.into(), &"angular-spectrum".into())
    );
    let [_, said] = bench.run("propagate in.npy --distance 125mm --device cpu -o out.npy");
    assert!(said.contains("give --pitch") && said.contains("give --wavelength"), "{said}");
    assert_eq!(bench.field("out.npy"), bench.field("out.npz"));
}

#[test]
fn wrong_usage_names_the_flag() {
    let (bench, _) = bench("--wavelength 638nm,450nm");
    for (flags, expected) in [
        ("in.npz", "--distance"),
        ("in.npy --distance 1mm", "--wavelength: in.npy has 2 channels"),
        ("in.npz --distance 1mm --size 9x9", "--output-size"),
        ("in.npz --distance 1mm --defocus 1mm", "--defocus: only the Fraunhofer"),
        ("in.npz --distance 0 --method fraunhofer", "--distance: it is the lens's focal length"),
        ("in.npz --distance 1mm --shift 1mm", "--shift"),
        ("in.npz --distance 1m --pitch 0.4um --output-pitch 20mm", "--output-pitch: at such steep"),
    ] {
        bench.fails(&format!("propagate {flags} --device cpu -o out.npz"), 2, expected);
    }
    bench.fails("propagate scene.xyz --distance 1mm", 1, "must end in .npy");
}
