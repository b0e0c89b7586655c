//! `mesh`: where it puts a model, how it lights it, and what it tells.

use holo_gen::ndarray::{Array3, s};
use serde_json::json;

use crate::Bench;

const PANEL: &str = "--size 64x48 --device cpu";
/// A half-grey square of side 2.
const SQUARE: &str = "mtllib a.mtl\nusemtl a\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n";

impl Bench {
    fn with_square() -> Self {
        let bench = Self::new();
        bench.write("a.obj", SQUARE);
        bench.write("a.mtl", "newmtl a\nKd 0.735357");
        bench
    }

    /// What the square's smooth hologram shows, with these flags.
    fn show_square(&self, flags: &str) -> Array3<f32> {
        self.run(&format!("mesh a.obj {PANEL} --z 3mm --phase smooth {flags} -o h.npz"));
        self.run("reconstruct h.npz --device cpu -o seen.npy");
        ndarray_npy::read_npy(self.path("seen.npy")).unwrap()
    }
}

#[test]
fn the_flags_place_and_light_a_model() {
    let bench = Bench::with_square();
    let place = "--scale 120um,60um,1um --shift 84um,-40um,0";
    for (flags, want) in [
        ("--shading none", 0.5),
        ("--shading none --no-color", 1.0),
        ("--shading flat --lamp 0,3,4 --ambient 0", 0.4),
        ("--lamp 0,0,-1 --ambient 20%", 0.1),
    ] {
        let seen = bench.show_square(&format!("{place} {flags}"));
        let inside = seen.slice(s![0, 22..37, 28..58]);
        assert!((inside.mean().unwrap() / want - 1.0).abs() < 0.05, "{flags}");
        assert!(inside.sum() > 0.98 * seen.sum());
    }
}

#[test]
fn a_model_is_fitted_and_turned() {
    let bench = Bench::with_square();
    let report = bench.json(&format!("mesh a.obj {PANEL} -o h.png"));
    // 80 % of 48 pixels, with one on the axis.
    assert_eq!([&report["triangles"], &report["samples"]], [&json!(2), &json!(39 * 39)]);
    assert_eq!([&report["warnings"], &report["job"]["phase"]], [&json!([]), &json!("auto")]);

    bench.run(&format!("mesh a.obj {PANEL} --phase zero --shading none --frames 6 -o t.npy"));
    let power = |name: &str| bench.field(name).mapv(|u| u.norm_sqr()).sum();
    let turned = [1, 3].map(|frame| power(&format!("t_00{frame}.npy")) / power("t_000.npy"));
    assert!((turned[0] - 0.5).abs() < 0.03 && (turned[1] - 1.0).abs() < 0.03, "{turned:?}");
}

#[test]
fn what_cannot_be_seen_or_read_is_told() {
    let bench = Bench::with_square();
    for (flags, warning) in [
        ("--scale 0.1mm", "in the hologram's plane"),
        ("--scale 1mm --z 3mm", "--scale"),
        ("--scale 1nm --z 3mm --shift 4um,0,0", "no surface covers a pixel"),
    ] {
        let report = bench.json(&format!("mesh a.obj {PANEL} {flags} -o h.npy"));
        assert!(report["warnings"][0].as_str().unwrap().contains(warning), "{report}");
    }
    bench.fails(&format!("mesh a.obj {PANEL} --scale 1 --z 9"), 2, "--scale: seen from the panel");
    let largest = "mesh a.obj --size 16384x16384 --tile 0,0,8,8 --device cpu -o h.npy";
    bench.fails(&format!("{largest} --phase zero"), 2, "--size: seen from the panel");
    assert!((1e6..4e6).contains(&bench.json(largest)["samples"].as_f64().unwrap()));
    bench.fails("mesh scene.xyz", 1, "must end in .gltf, .glb, .obj, .ply or .stl");
    bench.write("line.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3");
    bench.fails(&format!("mesh line.obj {PANEL}"), 1, "line.obj: its triangles have no area");

    bench.draw("skin.png", |_, _| 9);
    bench.write("a.mtl", "newmtl a\nmap_Kd skin.png");
    bench.fails(&format!("mesh a.obj {PANEL} -o skin.png"), 2, "is an input");
}

#[test]
fn a_camera_stands_in_a_room_and_the_room_turns_about_its_aim() {
    let bench = Bench::new();
    // A white wall ahead, which fills the left half of the view, and a grey one behind the camera.
    let walls = [(-2.0, -9.0, 0.0, 1.0), (2.0, -9.0, 9.0, 0.5)].map(
        |(z, left, right, grey): (f64, f64, f64, f64)| {
            [[left, -9.0], [right, -9.0], [right, 9.0], [left, 9.0]]
                .map(|[x, y]| format!("v {x} {y} {z} {grey} {grey} {grey}\n"))
                .concat()
        },
    );
    bench.write("room.obj", walls.concat() + "f 1 2 3 4\nf 5 6 7 8\n");
    let line = "mesh room.obj --size 64x48 --device cpu --shading none --phase smooth --z 1mm --thickness 0.1mm";
    bench.run(&format!("{line} --camera 0,0,0 --aim 0,0,-0.01 --frames 2 -o h.npy"));
    for (name, want) in [("h_000.npy", [1.0, 0.0]), ("h_001.npy", [0.214; 2])] {
        let light = bench.field(name).mapv(|u| u.norm_sqr());
        let halves = [10..22, 42..54]
            .map(|cols| light.slice(holo_gen::ndarray::s![0, 16..32, cols]).mean().unwrap());
        assert!((0..2).all(|i| (halves[i] - want[i]).abs() < 0.05), "{name}: {halves:?}");
    }
    bench.fails(&format!("{line} --camera 0,0,5 --aim 0,0,9"), 2, "--camera: it sees nothing");
    assert!(
        bench.run(&format!("{line} --aim 0,0,9"))[1]
            .contains("--aim has no effect without --camera")
    );
}
