//! `holo-gen reconstruct`, and `--preview` on the generators.

use holo_gen::ndarray::{Array3, s};
use image::RgbImage;
use image::imageops::FilterType;
use ndarray_npy::read_npy;
use serde_json::json;

use super::{Bench, common};

const PANEL: &str = "--size 128x96 --wavelength 638nm,520nm,450nm --device cpu";
/// `[col, row]` and colour of the marks of an asymmetric scene on that panel.
const MARKS: [([u32; 2], [u8; 3]); 3] =
    [([44, 32], [255, 0, 0]), ([84, 36], [0, 255, 0]), ([48, 64], [0, 0, 255])];

impl Bench {
    /// A bench with the marks as the points `marks.csv`, in pixels from the axis, and as the
    /// squares in `marks.png`.
    fn with_marks() -> Self {
        let row = |([col, row], [r, g, b]): ([u32; 2], [u8; 3])| {
            format!("{},{},0,{r},{g},{b}\n", col as i32 - 64, 48 - row as i32)
        };
        let bench = Self::new();
        bench.write("marks.csv", format!("x,y,z,red,green,blue\n{}", MARKS.map(row).concat()));
        let squares = RgbImage::from_fn(128, 96, |col, row| {
            let covers = |[c, r]: [u32; 2]| c.abs_diff(col) <= 3 && r.abs_diff(row) <= 3;
            image::Rgb(MARKS.iter().find(|mark| covers(mark.0)).map_or([0; 3], |mark| mark.1))
        });
        squares.save(bench.path("marks.png")).unwrap();
        bench
    }

    fn picture(&self, name: &str) -> RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }

    fn intensity(&self, name: &str) -> Array3<f32> {
        read_npy(self.path(name)).unwrap()
    }

    /// Asserts that each channel of a picture is bright around the mark of its colour, and darker
    /// everywhere else.
    #[track_caller]
    fn assert_marks(&self, name: &str, bin: u32) {
        let picture = self.picture(name);
        for (channel, ([col, row], _)) in MARKS.into_iter().enumerate() {
            let (mut near, mut far) = (0, 0);
            for (x, y, pixel) in picture.enumerate_pixels() {
                match (x * bin).abs_diff(col).max((y * bin).abs_diff(row)) {
                    0..=3 => near = pixel[channel].max(near),
                    4..=15 => {}
                    _ => far = pixel[channel].max(far),
                }
            }
            assert!(near > 150 && far < near / 2, "{name}, channel {channel}: {near}, {far}");
        }
    }
}

#[test]
fn points_come_back_upright_and_in_colour_from_every_file() {
    let bench = Bench::with_marks();
    for z in ["20mm", "-20mm"] {
        let outputs = "-o h.png -o h.bmp -o h.npz --preview p.png";
        bench.run(&format!("points marks.csv {PANEL} --scale 8um --z {z} {outputs}"));
        bench.assert_marks("p.png", 2);
        for (input, device) in
            [("h.png", "cpu"), ("h.bmp", "cpu"), ("h.npz", "cpu"), ("h.png", "opencl")]
        {
            if device == "cpu" || common::opencl() {
                bench.run(&format!("reconstruct {input} --device {device}"));
                bench.assert_marks("reconstruction.png", 1);
            }
        }
    }
}

#[test]
fn a_picture_comes_back_upright_and_in_colour_near_and_far() {
    let bench = Bench::with_marks();
    for z in ["20mm", "-20mm"] {
        bench.run(&format!("image marks.png {PANEL} --z {z} -o h.png --preview p.png"));
        bench.assert_marks("p.png", 2);
        let stack = "--z -30mm..30mm --planes 7 --compare marks.png --device cpu";
        let best = bench.json(&format!("reconstruct h.png {stack}"))["best_z"].as_f64().unwrap();
        assert_eq!(format!("{:.0}mm", best * 1e3), z);
    }
    // The far field is square, so its pixels are not, and the picture is 96x72 of the square bins,
    // which have four samples each way.
    bench.run(&format!("image marks.png {PANEL} --far-field -o h.png --preview p.png"));
    assert_eq!(bench.picture("p.png").dimensions(), (192, 144));
    bench.run("reconstruct h.png --crop --device cpu -o far.png");
    let far = image::imageops::resize(&bench.picture("far.png"), 128, 96, FilterType::Triangle);
    far.save(bench.path("far.png")).unwrap();
    bench.assert_marks("far.png", 1);
}

#[test]
fn each_layer_of_a_depth_map_is_sharp_at_its_own_z() {
    let bench = Bench::with_marks();
    // The green mark, on the right, is nearest.
    let depth =
        image::GrayImage::from_fn(128, 96, |col, _| image::Luma([255 * u8::from(col > 66)]));
    depth.save(bench.path("depth.png")).unwrap();
    for z in ["20mm", "-20mm"] {
        let scene = format!("depth marks.png depth.png --z {z} --thickness 8mm --layers 2");
        bench.run(&format!("{scene} {PANEL} --optimize none -o h.png --preview p.png"));
        assert_eq!(bench.picture("p.png").dimensions(), (64, 48));
        bench.run("reconstruct h.png --planes 2 --device cpu -o s.npy");
        let frames = ["s_000.npy", "s_001.npy"].map(|name| bench.intensity(name));
        for (channel, ([col, row], _)) in MARKS.into_iter().enumerate() {
            let [col, row] = [col as usize, row as usize];
            let on_mark = |frame: usize| {
                frames[frame].slice(s![channel, row - 3..row + 4, col - 3..col + 4]).sum()
            };
            let sharp = usize::from(channel == 1);
            assert!(on_mark(sharp) > 5.0 * on_mark(1 - sharp), "{z}, channel {channel}");
        }
    }
}

#[test]
fn a_comparison_gives_psnr_in_a_named_domain_and_efficiency() {
    let bench = Bench::new();
    let blob = image::GrayImage::from_fn(64, 48, |col, row| {
        let r2 = (col as f32 - 36.0).powi(2) + (row as f32 - 22.0).powi(2);
        image::Luma([(255.0 * (-r2 / 60.0).exp()) as u8])
    });
    blob.save(bench.path("blob.png")).unwrap();
    let image = "image blob.png --size 128x96 --region 64x48 --phase zero --z 3mm --device cpu";
    bench.run(&format!("{image} -o h.npz"));
    let figures = |flags: &str| {
        let report =
            bench.json(&format!("reconstruct h.npz --compare blob.png --device cpu {flags}"));
        assert_eq!(report["psnr_domain"], "amplitude");
        ["psnr", "efficiency"].map(|key| report[key].as_f64().unwrap())
    };
    let [psnr, efficiency] = figures("");
    assert!(psnr > 45.0 && (efficiency - 1.0).abs() < 1e-2, "{psnr}, {efficiency}");
    assert!(figures("--encoding phase")[0] < 25.0);
    // At most a quarter of the amplitude goes to the scene.
    let [psnr, efficiency] = figures("--encoding bipolar --reference-angle 1deg");
    assert!(psnr > 35.0 && efficiency < 1.0 / 16.0, "{psnr}, {efficiency}");

    let [answer, _] = bench.run("reconstruct h.npz --compare blob.png --device cpu");
    assert!(answer.contains("dB (of amplitude") && answer.contains("efficiency"), "{answer}");
    bench.fails("reconstruct h.npz --compare blob.png -o blob.png", 2, "is an input");
}

#[test]
fn a_scene_away_from_z_is_still_in_focus() {
    let bench = Bench::with_marks();
    bench.run(&format!("points marks.csv {PANEL} --scale 8um --shift 0,0,-25mm --preview p.png"));
    bench.assert_marks("p.png", 2);
    assert_eq!(bench.json("reconstruct hologram.png --device cpu")["z"], -0.025);
}

#[test]
fn a_preview_is_of_the_encoded_hologram_and_changes_no_other_file() {
    let bench = Bench::with_marks();
    let points = format!("points marks.csv {PANEL} --scale 8um --z 40mm");
    bench.run(&format!("{points} -o alone.npz"));
    for encoding in ["", "--encoding bipolar", "--encoding bipolar --reference-angle 1.3deg"] {
        bench.run(&format!("{points} {encoding} -o h.png"));
        let [_, said] = bench.run(&format!("{points} {encoding} -o h.npz --preview p.png"));
        assert!(!said.contains("warning") && bench.read("h.npz") == bench.read("alone.npz"));
        bench.assert_marks("p.png", 2);

        let flags = "--bin 2 --crop --device cpu";
        let [_, said] = bench.run(&format!("reconstruct h.png {flags} -o a.png"));
        assert_eq!(said.contains("twin image"), !encoding.is_empty());
        let encoding = if encoding.is_empty() { "--encoding phase" } else { encoding };
        bench.run(&format!("reconstruct h.npz {flags} {encoding} -o b.png"));
        bench.run(&format!("reconstruct h.npz {flags} -o field.png"));
        assert!(
            bench.read("p.png") == bench.read("a.png")
                && bench.read("p.png") == bench.read("b.png")
        );
        assert!(bench.read("p.png") != bench.read("field.png"));
    }
}

#[test]
fn the_recorded_powers_give_the_colour() {
    let bench = Bench::new();
    bench.write("orange.csv", "x,y,z,red,green,blue\n0,0,0,255,160,80\n");
    bench.run(&format!("points orange.csv {PANEL} --scale 1 --z 20mm -o h.png -o h.npz"));
    let shares = |line: &str| {
        bench.run(&format!("reconstruct {line} --device cpu -o i.npy"));
        let totals: Vec<_> = bench.intensity("i.npy").outer_iter().map(|it| it.sum()).collect();
        [totals[1] / totals[0], totals[2] / totals[0]]
    };
    let (field, image, equal) = (shares("h.npz"), shares("h.png"), shares("h.png --powers 1,1,1"));
    for channel in 0..2 {
        assert!((image[channel] / field[channel] - 1.0).abs() < 0.1, "{field:?}, {image:?}");
        assert!((equal[channel] - 1.0).abs() < 0.1 && field[channel] < 0.5, "{equal:?}");
    }
}

#[test]
fn a_stack_has_numbered_frames_with_one_exposure_and_a_sheet() {
    let bench = Bench::with_marks();
    bench.run(&format!("points marks.csv {PANEL} --scale 8um --z 20mm -o h.npz"));
    let report =
        bench.json("reconstruct h.npz --z 10mm..30mm --planes 3 -o s.png -o s.npy --device cpu");
    assert_eq!(report["z"], json!([0.01, 0.02, 0.03]));
    let names =
        ["s_000.png", "s_001.png", "s_002.png", "s_000.npy", "s_001.npy", "s_002.npy", "s.png"];
    assert_eq!(report["outputs"], json!(names));

    // The sharp frame sets the exposure, and the blurred ones are left dark.
    bench.run("reconstruct h.npz --device cpu -o one.png -o one.npy");
    assert!(bench.read("one.png") == bench.read("s_001.png"));
    assert_eq!(bench.intensity("one.npy"), bench.intensity("s_001.npy"));
    assert!(bench.picture("s_000.png").iter().all(|&level| level < 100));

    let sheet = bench.picture("s.png");
    let tile = image::imageops::crop_imm(&sheet, 132, 2, 128, 96).to_image();
    assert!(tile == bench.picture("one.png"));
    let label = |left| image::imageops::crop_imm(&sheet, left, 98, 128, 20).to_image();
    assert!(label(2).contains(&255) && label(2) != label(132));
}

#[test]
fn a_file_without_a_record_names_the_flags_that_it_needs() {
    let bench = Bench::with_marks();
    bench.run(&format!("points marks.csv {PANEL} --scale 8um --z 20mm -o h.npy -o h.png"));
    image::open(bench.path("h.png")).unwrap().into_rgb16().save(bench.path("bare.tif")).unwrap();
    let all = "give --pitch (as in 8um), --wavelength (as in 520nm), --z (as in 200mm)";
    bench.fails("reconstruct h.npy", 2, all);
    bench.fails("reconstruct h.npy --pitch 8um --z 20mm --wavelength 520nm", 2, "has 3 channels");
    let flags = "--pitch 8um --z 20mm --wavelength 638nm,520nm,450nm --device cpu";
    bench.fails(&format!("reconstruct bare.tif {flags}"), 2, "give --encoding");
    for input in ["h.npy", "bare.tif --encoding phase"] {
        bench.run(&format!("reconstruct {input} {flags}"));
        bench.assert_marks("reconstruction.png", 1);
    }
}

#[test]
fn a_cameras_in_line_fringes_focus_on_the_particle() {
    let bench = Bench::new();
    // |1 + u|², with u the weak wave of a point 15 mm before the sensor.
    let fringes = image::GrayImage::from_fn(128, 96, |col, row| {
        let [x, y] = [f64::from(col) - 80.0, f64::from(row) - 30.0].map(|it| it * 5e-6);
        let phase = std::f64::consts::PI * (x * x + y * y) / (633e-9 * 0.015);
        image::Luma([(100.0 * (1.04 + 0.4 * phase.cos())) as u8])
    });
    fringes.save(bench.path("camera.bmp")).unwrap();
    let flags = "--pitch 5um --wavelength 633nm --z -15mm --encoding bipolar --device cpu";
    bench.run(&format!("reconstruct camera.bmp {flags} -o i.npy"));
    let seen = bench.intensity("i.npy");
    assert!(seen.iter().all(|&value| value <= seen[[0, 30, 80]]));
    assert!(seen[[0, 30, 80]] > 100.0 * seen.mean().unwrap());
}

#[test]
fn a_shifted_pupil_moves_what_is_out_of_focus() {
    let bench = Bench::new();
    bench.write("one.xyz", "0 0 0\n");
    bench.run("points one.xyz --size 128x96 --scale 1 --z -20mm --device cpu -o h.npz");
    for (pupil, col) in
        [("0.3mm --pupil-shift 0.32mm,0", 84), ("12mrad --pupil-shift -16mrad,0", 44)]
    {
        bench.run(&format!("reconstruct h.npz --z -10mm --pupil {pupil} --device cpu -o i.npy"));
        let seen = bench.intensity("i.npy");
        let moment: f32 = seen.indexed_iter().map(|((.., col), value)| col as f32 * value).sum();
        assert!((moment / seen.sum() - col as f32).abs() < 1.0, "{pupil}");
    }
}

#[test]
fn planes_alone_span_the_depth_of_points_and_of_spots() {
    let bench = Bench::new();
    bench.write("t.csv", "x (mm),y (mm),z (mm),weight\n1,0,-2,1\n0,1,1,1\n1,1,3,1\n2,0,9,0\n");
    let points = format!("{} --scale 1mm --z 20mm", super::SMALL);
    for (make, expected) in [
        (points.as_str(), [19.5e-3, 20e-3, 20.5e-3]),
        (&format!("{points} --focus 21mm --focus-depth 4mm"), [19e-3, 21e-3, 23e-3]),
        ("spots t.csv --size 48x32 --device cpu", [-2e-3, 1e-3, 4e-3]),
    ] {
        bench.run(&format!("{make} -o h.png"));
        let report = bench.json("reconstruct h.png --planes 3 --device cpu -o s.npy");
        for (index, z) in expected.into_iter().enumerate() {
            assert!((report["z"][index].as_f64().unwrap() - z).abs() < 1e-12, "{make}: {report}");
        }
    }
    bench.run(&format!("{} --scale 1mm,1mm,0mm --z 20mm -o flat.png", super::SMALL));
    bench.fails("reconstruct flat.png --planes 3", 2, "needs a range");
}

#[test]
fn wrong_usage_is_refused_and_leaves_nothing() {
    let bench = Bench::new();
    bench.run(&format!("{} -o h.png", super::SMALL));
    for (flags, expected) in [
        ("-o h.png", "is an input"),
        ("-o a.npz", "must end in .png"),
        ("--z 1mm,2mm -o a.png -o a_001.png", "written twice"),
        ("--z 1..5mm", "has no unit"),
        ("--z 1mm..2mm..3mm", "not a number"),
        ("--z 1mm,2mm --planes 5", "needs a range"),
        ("--z 1mm..2mm --planes 1001", "between 2 and 1000"),
        ("--pupil 3", "did you mean 3mm"),
        ("--pupil -3mm", "--pupil: its diameter"),
        ("--pupil-shift 1mm,0", "no pupil to move"),
        ("--pupil 1mm --pupil-shift 1deg,0", "give lengths if"),
        ("--pupil 1mm --pupil-shift 9mm,0", "misses the light"),
        ("--region 49x8", "--region: 49x8"),
        ("--powers 1,2", "--powers: give one for each"),
        ("--powers nan", "--powers: NaN"),
        ("--size 8x8", "--size: h.png is 48x32"),
        ("--bin 0", "whole number from 1"),
        ("--focal-length 0", "--focal-length: "),
    ] {
        bench.fails(&format!("reconstruct h.png --device cpu {flags}"), 2, expected);
    }
    bench.fails("reconstruct scene.xyz", 1, "a hologram's name ends in");
    bench.fails("reconstruct h.png --device cpu --compare gone.png", 1, "gone.png");
    bench.fails(&format!("{} --preview p.npy", super::SMALL), 2, "--preview: `p.npy` must end in");
    bench.fails(&format!("{} -o p.png --preview p.png", super::SMALL), 2, "written twice");

    // A record chooses no files, and is blamed for its own faults.
    bench.run(&format!("{} -o h.bmp", super::SMALL));
    let mut record: serde_json::Value = serde_json::from_slice(&bench.read("h.bmp.json")).unwrap();
    record["job"]["z"] = "far".into();
    record["job"]["output"] = "other.png".into();
    bench.write("h.bmp.json", record.to_string());
    bench.fails("reconstruct h.bmp", 1, "h.bmp: the recorded z: `far`");
    let report = bench.json("reconstruct h.bmp --z 5mm --device cpu");
    assert_eq!(report["outputs"], json!(["reconstruction.png"]));
}
