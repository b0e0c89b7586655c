//! `holo-gen spots`.

use holo_gen::io::read_spots;
use holo_gen::ndarray::Array3;

use super::Bench;

/// The far field's pixels are 0.1 mm apart, with the axis at (32, 32).
const SPOTS: &str = "spots t.csv --size 64x64 --wavelength 512nm --focal-length 100mm --device cpu";

#[test]
fn reconstruct_finds_the_spots_from_the_record_alone() {
    let bench = Bench::new();
    bench.write("t.csv", "x (mm),y (mm),z (mm),weight\n1,0.5,90,2\n-0.7,-1.2,90,1\n0,2,-200,1\n");
    let report = bench.json(&format!("{SPOTS} -o h.png --preview p.png"));
    assert!(report["uniformity"].as_f64().unwrap() >= 0.995, "{report}");
    assert_eq!(report["warnings"].as_array().unwrap().len(), 0);
    bench.run("reconstruct h.png --device cpu -o seen.npy");
    let seen: Array3<f32> = ndarray_npy::read_npy(bench.path("seen.npy")).unwrap();
    for (spot, place) in [[0, 27, 42], [0, 44, 25]].into_iter().enumerate() {
        let share = f64::from(seen[place] / seen.sum());
        assert!((share / report["intensities"][spot].as_f64().unwrap() - 1.0).abs() < 0.01);
    }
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
