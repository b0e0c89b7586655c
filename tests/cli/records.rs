//! Records, and what they are tied to.

use std::fs;

use image::{GrayImage, Luma};
use serde_json::{Value, json};

use crate::{Bench, SMALL, finished};

fn draw(bench: &Bench, name: &str, slope: u32) {
    bench.write(name, "");
    let picture = GrayImage::from_fn(48, 32, |x, y| Luma([(9 + x * slope + y) as u8]));
    picture.save(bench.path(name)).unwrap();
}

fn seen(bench: &Bench, hologram: &str) -> Vec<u8> {
    bench.run(&format!("reconstruct {hologram} --device cpu -o seen.npy"));
    bench.read("seen.npy")
}

#[test]
fn a_record_beside_an_image_holds_for_its_own_levels_alone() {
    let bench = Bench::new();
    for format in ["bmp", "tif", "csv"] {
        let (name, beside) = (format!("a.{format}"), format!("a.{format}.json"));
        bench.run(&format!("{SMALL} -o {name}"));
        bench.run(&format!("{SMALL} --seed 1 -o b.{format}"));
        bench.write(&name, bench.read(&format!("b.{format}")));
        for command in ["info", "reconstruct"] {
            let expected = format!("{beside}: it is the record of another image");
            bench.fails(&format!("{command} {name}"), 1, &expected);
        }
        // Only a flatness map's levels are wanted.
        bench.run(&format!("{SMALL} --flatness {name}"));

        let mut record: Value = serde_json::from_slice(&bench.read(&beside)).unwrap();
        record.as_object_mut().unwrap().remove("checksum");
        bench.write(&beside, record.to_string());
        assert_eq!(bench.json(&format!("info {name}"))["job"]["seed"], 0);
    }
    // The same levels in other bytes.
    image::open(bench.path("b.bmp")).unwrap().into_rgba8().save(bench.path("b.bmp")).unwrap();
    assert_eq!(bench.json("info b.bmp")["job"]["seed"], 1);

    let line = format!("{SMALL} --frames 3 -o f.bmp --resume");
    bench.run(&line);
    let frame = bench.read("f_001.bmp");
    bench.write("f_001.bmp", bench.read("f_002.bmp"));
    assert_eq!(bench.json(&line)["skipped"], 2);
    assert!(bench.read("f_001.bmp") == frame);
}

#[test]
fn someone_elses_json_is_neither_replaced_nor_believed() {
    let bench = Bench::new();
    draw(&bench, "a.bmp", 1);
    let long = json!({"imageData": "A".repeat(2 << 20)}).to_string();
    for text in [r#"{"pitch": 1e-5, "size": "large"}"#, "[1, 2]", "my notes", &long] {
        for (name, flags) in [("a.bmp.json", "-o a.bmp"), ("a_001.csv.json", "-o a.csv --frames 2")]
        {
            bench.write(name, text);
            // The missing scene shows that no work has begun.
            bench.fails(
                &format!("points missing.ply {flags}"),
                2,
                &format!("`{name}` is not a record"),
            );
            assert!(bench.read(name) == text.as_bytes());
        }
        assert_eq!(bench.json("info a.bmp")["pitch"], Value::Null);
    }
    bench.write("a.bmp.json", r#"{"format_version": 1, "pitch": [1e-5, 1e-5]}"#);
    assert_eq!(bench.json("info a.bmp")["pitch"], json!([1e-5, 1e-5]));
    bench.fails(&format!("{SMALL} -o a.bmp"), 2, "is not a record");
    bench.write("a.bmp.json", r#"{"format_version": 1, "pit"#);
    bench.fails("info a.bmp", 1, "the record is damaged");
}

#[test]
fn no_record_names_a_folder_and_the_calibration_is_still_found() {
    let bench = Bench::new();
    let home = "people/secret-name/secret-lab";
    for (name, slope) in [("flat.png", 1), ("beam.png", 2), ("p.png", 3)] {
        draw(&bench, &format!("{home}/{name}"), slope);
    }
    (0..4).for_each(|view| draw(&bench, &format!("{home}/views/{view}.png"), 1));
    bench.write(&format!("{home}/a.lut"), "0\n60\n120\n180\n");
    bench.write(&format!("{home}/a.xyz"), bench.read("scene.xyz"));
    bench.write(&format!("{home}/spots.csv"), "x,y\n1e-3,0\n");
    bench.write(&format!("{home}/panel.toml"), "lut = 'a.lut'\nflatness = 'flat.png'");
    bench.write("out/secret-day/notes", "");
    let from_root = bench.path(home).display().to_string();
    for folder in [home, &from_root, &format!("out/../{home}/../secret-lab")] {
        for job in [
            "points @/a.xyz @/a.xyz",
            "spots @/spots.csv --beam @/beam.png",
            "lightfield @/views/",
            "depth @/p.png @/flat.png --iterations 1",
            "image @/p.png --iterations 1 --beam @/beam.png -o @/start.npz",
            "encode @/start.npz",
            "propagate @/start.npz --distance 1mm",
            "image @/p.png --iterations 1 --beam @/beam.png --start @/start.npz",
        ] {
            let line = format!(
                "{job} --size 48x32 --device cpu --slm @/panel.toml -o out/secret-day/h.bmp -o \
                 out/h.npz"
            );
            let words = line.split(' ').map(|word| word.replace('@', folder));
            finished(bench.command("").args(words).output().unwrap(), 0, &line);
            let number = if job.starts_with("points") { "_001" } else { "" };
            for name in [format!("secret-day/h{number}.bmp"), format!("h{number}.npz")] {
                let record = bench.json(&format!("info out/{name}"))["job"].to_string();
                assert!(!record.contains(['/', '\\']) && !record.contains("secret"), "{record}");
            }
        }
        let given = format!("--slm {home}/panel.toml --beam {home}/beam.png");
        let image = "out/secret-day/h.bmp";
        assert!(seen(&bench, image) == seen(&bench, &format!("{image} {given}")));
    }
}

/// A trail has a byte for each folder, so among many folders it leads to several.
#[test]
fn of_many_calibrations_with_one_name_the_right_one_is_taken() {
    let bench = Bench::new();
    draw(&bench, "p.png", 1);
    draw(&bench, "other.png", 3);
    draw(&bench, "days/right/beam.png", 2);
    bench.write("days/right/a.lut", "0\n60\n120\n180\n");
    let files = "--lut days/right/a.lut --beam days/right/beam.png";
    bench.run(&format!("image p.png --size 48x32 --device cpu --iterations 1 {files} -o h.png"));
    let expected = seen(&bench, &format!("h.png {files}"));

    let byte = |name: &str| crc32fast::hash(name.as_bytes()) % 256;
    let twins = (0..).map(|day| format!("{day}")).filter(|name| byte(name) == byte("right"));
    for folder in twins.take(3).map(|name| format!("days/{name}")).chain([".".into()]) {
        bench.write(&format!("{folder}/a.lut"), "0\n128\n");
        bench.write(&format!("{folder}/beam.png"), bench.read("other.png"));
    }
    assert!(seen(&bench, "h.png") == expected);
    fs::remove_dir_all(bench.path("days")).unwrap();
    bench.fails("reconstruct h.png --device cpu", 1, "has changed");
}

#[test]
fn a_record_with_a_relative_path_still_leads_to_its_file() {
    let bench = Bench::new();
    bench.write("lab/a.lut", "0\n60\n120\n180\n");
    bench.write("out/notes", "");
    bench.run(&format!("{SMALL} --lut lab/a.lut -o out/a.bmp"));
    let expected = seen(&bench, "out/a.bmp");
    let mut record: Value = serde_json::from_slice(&bench.read("out/a.bmp.json")).unwrap();
    record["job"].as_object_mut().unwrap().remove("lut-trail");
    record["job"]["lut"] = json!(["../lab/a.lut"]);
    bench.write("out/a.bmp.json", record.to_string());
    assert!(seen(&bench, "out/a.bmp") == expected);
}
