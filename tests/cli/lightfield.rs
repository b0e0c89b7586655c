//! `lightfield`: how a folder becomes a grid of views.

use image::{GrayImage, Luma, Rgb, RgbImage};
use serde_json::json;

use crate::Bench;

const PANEL: &str = "--size 48x32 --device cpu";

impl Bench {
    /// 4×3 views of 12×10 pixels in `folder`. `place` takes a file's number and a pixel's `[x, y]` to
    /// the same in the plain arrangement.
    fn draw_views(&self, folder: &str, place: impl Fn([u32; 3]) -> [u32; 3]) {
        std::fs::create_dir(self.path(folder)).unwrap();
        for file in 0..12 {
            let level = |[view, x, y]: [u32; 3]| (view * 17 + x * x + 3 * y) as u8;
            let view = GrayImage::from_fn(12, 10, |x, y| Luma([level(place([file, x, y]))]));
            view.save(self.path(&format!("{folder}/view{}.png", file + 1))).unwrap();
        }
    }
}

#[test]
fn every_arrangement_of_the_views_gives_the_same_hologram() {
    type Place = fn([u32; 3]) -> [u32; 3];
    let cases: [(&str, Place); 6] = [
        ("", |place| place),
        ("--order columns", |[n, x, y]| [n % 3 * 4 + n / 3, x, y]),
        ("--flip-grid x", |[n, x, y]| [n / 4 * 4 + 3 - n % 4, x, y]),
        ("--flip-grid y", |[n, x, y]| [(2 - n / 4) * 4 + n % 4, x, y]),
        ("--flip-views x", |[n, x, y]| [n, 11 - x, y]),
        ("--flip-views y", |[n, x, y]| [n, x, 9 - y]),
    ];
    let bench = Bench::new();
    for (index, (flags, place)) in cases.into_iter().enumerate() {
        bench.draw_views(&format!("v{index}"), place);
        bench.run(&format!("lightfield v{index} --views 4x3 {flags} {PANEL} -o {index}.npy"));
        assert_eq!(bench.field(&format!("{index}.npy")), bench.field("0.npy"), "{flags}");
    }
}

#[test]
fn the_report_and_the_record_tell_what_was_chosen() {
    let bench = Bench::new();
    let views = concat!(env!("CARGO_MANIFEST_DIR"), "/data/views");
    bench.write("job.toml", format!("dir = '{views}'"));
    let report = bench.json(&format!("lightfield --config job.toml {PANEL} -o h.png"));
    assert_eq!([&report["job"]["views"], &report["view_size"]], [&json!([6, 6]), &json!([8, 5])]);
    assert!((report["z"].as_f64().unwrap() - 16.0 * 64e-12 / 520e-9).abs() < 1e-12);
    assert_eq!(bench.json("reconstruct h.png --device cpu")["z"], report["z"]);
}

#[test]
fn a_faulty_folder_is_refused_with_the_view_to_blame() {
    let bench = Bench::new();
    bench.draw_views("v", |place| place);
    let line = format!("lightfield v {PANEL} --views 4x3");
    bench.fails(&format!("lightfield v {PANEL}"), 2, "--views: `v` holds 12 views");
    bench.fails(&format!("{line} -o v/view3.png"), 2, "is an input");
    bench.fails(&format!("{line} --view-step 5deg"), 2, "--view-step: for 4 views across");
    bench.fails("lightfield v/view1.png", 1, "name the folder");

    RgbImage::from_pixel(12, 10, Rgb([9, 0, 0])).save(bench.path("v/view2.png")).unwrap();
    bench.write("v/._view1.png", "what a Mac leaves");
    bench.run(&format!("{line} -o v/hologram.png"));
    assert!(bench.run(&format!("{line} -o h.npy"))[1].contains("left out `hologram.png`"));

    GrayImage::new(12, 11).save(bench.path("v/view1.png")).unwrap();
    bench.fails(&line, 1, "view1.png: this view is 12x11 pixels, and others are 12x10");
    std::fs::remove_file(bench.path("v/view10.png")).unwrap();
    std::fs::remove_file(bench.path("v/hologram.png")).unwrap();
    bench.fails(&line, 1, "view 10 is missing, after `view9.png`");
}
