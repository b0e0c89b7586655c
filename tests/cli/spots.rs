//! `holo-gen spots`.

use holo_gen::io::read_spots;
use holo_gen::ndarray::{Array3, s};
use serde_json::Value;

use super::Bench;

/// The far field's bins are 0.1 mm apart, and the reach is 3.2 mm.
const SPOTS: &str = "spots t.csv --size 64x64 --wavelength 512nm --focal-length 100mm --device cpu";

impl Bench {
    /// The peaks that `reconstruct` finds at these `[x, y]` in mm, as shares of the laser's light.
    fn peaks(&self, flags: &str, places: &[[f64; 2]]) -> Vec<f64> {
        let report = self.json(&format!("reconstruct {flags} --device cpu -o seen.npy"));
        let seen: Array3<f32> = ndarray_npy::read_npy(self.path("seen.npy")).unwrap();
        let ((_, height, width), pitch) = (seen.dim(), 1e3 * report["pitch"][0].as_f64().unwrap());
        let peak = |&[x, y]: &[f64; 2]| {
            let [col, row] = [(width / 2) as f64 + x / pitch, (height / 2) as f64 - y / pitch];
            let bin = (0.1 / pitch).powi(2);
            bin * f64::from(seen[[0, row.round() as usize, col.round() as usize]]) / 4096.0
        };
        places.iter().map(peak).collect()
    }
}

#[track_caller]
fn assert_told(report: &Value, peaks: &[f64], case: &str) {
    for (spot, peak) in peaks.iter().enumerate() {
        let told = report["intensities"][spot].as_f64().unwrap();
        assert!((peak / told - 1.0).abs() < 0.01, "{case}: {peak} for {told}");
    }
}

#[test]
fn reconstruct_finds_the_spots_from_the_record_alone() {
    let bench = Bench::new();
    bench.write("t.csv", "x (mm),y (mm),z (mm),weight\n1,0.5,90,2\n-0.7,-1.2,90,1\n0,2,-200,1\n");
    let report = bench.json(&format!("{SPOTS} -o h.png --preview p.png"));
    assert!(report["uniformity"].as_f64().unwrap() >= 0.995, "{report}");
    assert_eq!(report["warnings"].as_array().unwrap().len(), 0);
    for flags in ["h.png", "h.png --oversample 1"] {
        assert_told(&report, &bench.peaks(flags, &[[1.0, 0.5], [-0.7, -1.2]]), flags);
    }
}

/// On a bin, and between bins in x, in y and in both.
const PLACES: [[f64; 2]; 4] = [[0.6, 0.3], [-0.45, 0.6], [0.2, -0.55], [-0.55, -0.15]];

fn bench() -> Bench {
    let (bench, rows) = (Bench::new(), PLACES.map(|[x, y]| format!("{x},{y}\n")));
    bench.write("t.csv", format!("x (mm),y (mm)\n{}", rows.concat()));
    bench
}

#[test]
fn the_figures_are_those_of_the_written_frames() {
    let bench = bench();
    let cases = [
        "--levels 4",
        "--levels 2 --grating 0.3deg --flip x",
        "--two-pi-level 400",
        "--levels 2 --subframes 3 --iterations 1",
    ];
    for (index, flags) in cases.into_iter().enumerate() {
        let report = bench.json(&format!("{SPOTS} {flags} -o h{index}.png"));
        let peaks = bench.peaks(&format!("h{index}.png"), &PLACES);
        assert_told(&report, &peaks, flags);
        let [low, high] =
            [f64::min, f64::max].map(|pick| peaks.iter().copied().reduce(pick).unwrap());
        let [uniformity, efficiency] =
            ["uniformity", "efficiency"].map(|it| report[it].as_f64().unwrap());
        assert!((uniformity - 2.0 * low / (low + high)).abs() < 0.01, "{flags}: {report}");
        assert!((efficiency / peaks.iter().sum::<f64>() - 1.0).abs() < 0.01, "{flags}: {report}");
        assert!(uniformity > 0.99 || flags.contains("--iterations"), "{flags}: {report}");
    }
    // Binary fringes have 1/π² of the light in their first order.
    let report = bench.json(&format!("{SPOTS} --encoding lee"));
    let share = report["efficiency"].as_f64().unwrap() * std::f64::consts::PI.powi(2);
    assert!((0.7..1.0).contains(&share), "{report}");
}

#[test]
fn equal_spots_look_equal_in_the_pictures() {
    let bench = bench();
    bench.run(&format!("{SPOTS} -o h.png --preview p.png"));
    bench.run("reconstruct h.png --device cpu -o r.png");
    for (name, side) in [("r.png", 256), ("p.png", 128)] {
        let picture = holo_gen::io::read_picture(bench.path(name)).unwrap();
        assert_eq!(picture.size(), [side; 2]);
        let lights = PLACES.map(|[x, y]| {
            let [col, row] = [x, -y].map(|at| ((at + 3.2) / 6.4 * side as f64).round() as usize);
            let near = |at: usize| at - side / 32..=at + side / 32;
            picture.view().slice(s![0, near(row), near(col)]).sum()
        });
        assert!(lights.iter().all(|it| (it / lights[0] - 1.0).abs() < 0.15), "{name}: {lights:?}");
    }
}

#[test]
fn a_spot_that_is_steered_beyond_the_reach_is_refused_or_shown_where_it_lands() {
    let bench = Bench::new();
    bench.write("t.csv", "x (mm),y (mm)\n2,1\n");
    let cause =
        "line 2: x = 2mm is steered by the grating to 3.5mm, beyond the panel's reach of ±3.2mm";
    bench.fails(&format!("{SPOTS} --grating 15mrad -o h.png"), 1, cause);
    assert!(!bench.path("h.png").exists());

    bench.run(&format!("{SPOTS} -o h.npz"));
    for (grating, is_lost) in [("-15mrad", false), ("0,15mrad", false), ("15mrad", true)] {
        let line =
            format!("encode h.npz --grating {grating} --device cpu -o h.png --preview p.png");
        assert_eq!(bench.run(&line)[1].contains("beyond the panel's reach"), is_lost, "{grating}");
    }
    let peaks = bench.peaks("h.png", &[[2.0, 1.0], [2.0 - 6.4, 1.0]]);
    assert!(peaks[0] == 0.0 && peaks[1] > 0.99, "{peaks:?}");
    bench.run("reconstruct h.png --bin 2 --crop --device cpu -o r.png");
    assert_eq!(bench.read("p.png"), bench.read("r.png"));

    bench.write("t.csv", "x (mm),y (mm)\n0.2,0.1\n-2,1\n");
    let [_, said] = bench.run(&format!("{SPOTS} --encoding lee"));
    assert!(said.contains("line 3 of t.csv lies outside the encoding's filter"), "{said}");
}

#[test]
fn any_spreadsheet_gives_the_same_spots() {
    let bench = Bench::new();
    let tables = [
        "x,y,z,weight\n0.0015,-0.00025,0.002,1\n0,0.001,0,0.5\n",
        "\u{feff}Traps;;;\r\n\r\nX [mm];Y [mm];Z [mm];Weight\r\n1,5;-0,25;2;1\r\n;;;\r\n0;1;0;0,5\r\n",
        "Name\tIntensity\tz_mm\ty (µm)\tx/um\nfirst\t1\t2\t-250\t1500\nsecond\t.5\t0\t1000\t0",
        "x（mm）,y（mm）,z（mm）,weight\n1.5,-0.25,2,1\n0,1,0,0.5\n",
        "1.5e-3 -2.5e-4 2e-3 1\n0 1e-3 0 0.5\n",
    ];
    for table in tables {
        bench.write("t.csv", table);
        let spots = read_spots(bench.path("t.csv")).unwrap().into_spots();
        assert_eq!(spots.positions(), [[1.5e-3, -2.5e-4, 2e-3], [0.0, 1e-3, 0.0]], "{table}");
        assert_eq!(spots.weights(), [1.0, 0.5], "{table}");
    }
}

#[test]
fn a_bad_table_or_flag_names_its_cause() {
    let bench = Bench::new();
    let tables = [
        (
            "x (mm),y (mm)\n1,1\n\n3.3,0\n",
            "line 4: x = 3.3mm is beyond the panel's reach, which is ±3.2mm",
        ),
        ("x,y\n1.5,1\n", "bare numbers are metres"),
        ("x (mm),y\n1,1\n", "y has no unit"),
        ("x (px),y (px)\n1,1\n", "not nm, um"),
        ("x,y,z\n0,0,0\n0,0,\n", "line 3: z is missing"),
        ("x,y,weight\n0,0,-1\n", "line 2: the weight is negative"),
        ("x,y,weight\n0,0,0\n", "no spot is lit"),
        ("x,y,weight,power\n0,0,1,1\n", "two columns give weight"),
        ("1,0,0,0,1\n", "5 columns and no header"),
    ];
    for (table, cause) in tables {
        bench.write("t.csv", table);
        bench.fails(SPOTS, 1, cause);
    }
    bench.fails(&format!("{SPOTS} --fill-factor 93"), 2, "did you mean 93%?");
    bench.fails(&format!("{SPOTS} --iterations 0"), 2, "iterations");

    bench.write("t.csv", "x,y,weight,wieght\n0,0.001,1,1\n0,0.001,2,1\n");
    let [_, said] = bench.run(SPOTS);
    assert!(said.contains("falls short") && said.contains("\"wieght\" is ignored"), "{said}");
}
