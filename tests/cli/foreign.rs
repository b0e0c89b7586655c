//! Files as other programs write them.

use holo_gen::Complex32;
use holo_gen::io::read_lut;
use holo_gen::ndarray::Array2;
use image::{GrayImage, ImageBuffer, Luma};
use ndarray_npy::write_npy;

use super::Bench;

const PANEL: &str = "--size 32x24 --device cpu";

fn bench() -> Bench {
    let bench = Bench::new();
    GrayImage::from_fn(32, 24, |col, row| Luma([(40 + 5 * col + row) as u8]))
        .save(bench.path("color.png"))
        .unwrap();
    bench
}

#[test]
fn the_largest_number_of_a_type_is_a_hole_if_it_stands_apart() {
    let bench = bench();
    let save = |name: &str, marker: f64, corner: f64| {
        let depth = |(row, col): (usize, usize)| match (row, col) {
            (5..9, 5..9) => marker,
            (0, 0) => corner,
            _ => (800 + 70 * col + row) as f64,
        };
        write_npy(bench.path(name), &Array2::from_shape_fn((24, 32), depth)).unwrap();
    };
    let field = |map: &str, flags: &str| {
        bench.run(&format!("depth color.png {map} {PANEL} {flags} -o out.npy"));
        bench.field("out.npy")
    };
    // With and without a camera's holes at 0.
    for (marker, corner, flags) in [
        (65535.0, 800.0, "--white near"),
        (65535.0, 0.0, "--white far"),
        (65504.0, 800.0, "--white far"),
        (16383.0, 800.0, ""),
    ] {
        save("marked.npy", marker, corner);
        save("holes.npy", f64::NAN, corner);
        assert_eq!(field("marked.npy", flags), field("holes.npy", flags), "{marker} {flags}");
    }
    let missing = |marker, flags: &str| {
        save("marked.npy", marker, 800.0);
        bench.json(&format!("depth color.png marked.npy {PANEL} {flags} -o out.npy"))["missing"]
            .clone()
    };
    assert_eq!(missing(65535.0, ""), 16);
    for (marker, flags) in
        [(4095.0, ""), (60000.0, ""), (65535.0, "--no-reading none"), (65535.0, "--range 0,65535")]
    {
        assert_eq!(missing(marker, flags), 0, "{marker} {flags}");
    }
}

#[test]
fn an_empty_depth_map_and_a_real_field_are_refused_with_the_cause() {
    let bench = bench();
    ImageBuffer::from_pixel(32, 24, Luma([0u16])).save(bench.path("empty.png")).unwrap();
    bench.fails(&format!("depth color.png empty.png {PANEL} -o out.npy"), 1, "0 everywhere");
    write_npy(bench.path("mask.npy"), &Array2::<f64>::ones((4, 4))).unwrap();
    bench.fails("encode mask.npy --pitch 8um --wavelength 520nm -o out.png", 1, "exp(1j * phase)");
}

#[test]
fn a_keyword_is_the_whole_value_and_with_a_folder_it_is_a_path() {
    let bench = bench();
    let image = format!("image color.png {PANEL} --iterations 1");
    bench.write(
        "lab/job.toml",
        "slm = 'holoeye-lc-2012'\nlut = 'none'\nflatness = 'none'\nbeam = 'flat'",
    );
    bench.run(&format!("{image} --config lab/job.toml -o a.png"));
    let pitch = |flags: &str| {
        bench.run(&format!("{image} {flags} -o a.png"));
        holo_gen::io::read_fringes(bench.path("a.png")).unwrap().optics().unwrap().grid().pitch()[0]
    };
    assert_eq!(pitch("--config lab/job.toml"), pitch("--slm holoeye-lc-2012"));
    for (setting, word, status) in [
        ("slm", "santec-slm-200", 2),
        ("lut", "none", 1),
        ("flatness", "none", 1),
        ("beam", "flat", 1),
        ("beam", "3mm", 1),
    ] {
        let path = format!("sub/{word}");
        bench.fails(&format!("{image} --{setting} {path} -o b.png"), status, &path);
        bench.write("lab/bad.toml", format!("{setting} = '{path}'"));
        bench.fails(&format!("{image} --config lab/bad.toml -o b.png"), status, &path);
    }
    bench.write("lab/holoeye-lc-2012", "pitch = '5um'");
    assert_eq!(pitch("--slm lab/holoeye-lc-2012"), 5e-6);
    bench.write("lab/pipe.toml", "output = '-'\nbeam = '3mm'");
    assert_eq!(
        bench.command(&format!("{image} --config lab/pipe.toml")).output().unwrap().stdout.len(),
        32 * 24
    );
}

#[test]
fn radians_that_were_cast_to_complex_are_told_from_a_mode() {
    let bench = Bench::new();
    let is_warned = |flags: &str, value: &dyn Fn(f32, f32) -> Complex32| {
        let at = |(row, col)| value(col as f32 / 5.0 - 3.1, row as f32 / 5.0 - 2.3);
        write_npy(bench.path("a.npy"), &Array2::from_shape_fn((24, 32), at)).unwrap();
        let optics = "--pitch 8um --wavelength 520nm --device cpu";
        bench.run(&format!("encode a.npy {optics} {flags} -o a.png"))[1].contains("like angles")
    };
    assert!(is_warned("", &|x, _| x.into()));
    assert!(is_warned("--encoding double-phase", &|x, y| y.atan2(x).into()));
    assert!(!is_warned("--encoding bipolar", &|x, _| x.into()));
    assert!(!is_warned("", &|x, _| Complex32::cis(x)));
    // The Hermite-Gauss mode (2, 0), which runs from -2 to 2.3.
    assert!(!is_warned("", &|x, y| ((8.0 * x * x - 2.0) * (-x * x - y * y).exp()).into()));
}

#[test]
fn the_header_that_pandas_gives_a_look_up_table_is_no_level() {
    let bench = Bench::new();
    let read = |header: &str, row: fn(u16) -> String| {
        bench.write("a.csv", format!("{header}\n{}", String::from_iter((0..256).map(row))));
        read_lut(bench.path("a.csv")).map_err(|error| error.to_string())
    };
    for header in [",0", "0,1"] {
        assert_eq!(read(header, |n| format!("{n},{n}\n")), Ok(Vec::from_iter(0..256)));
    }
    for lut in [read("0", |n| format!("{n}\n")), read("0,1", |n| format!("{},{n}\n", n + 1))] {
        assert!(lut.is_err_and(|error| error.contains("line 1") && error.contains("pandas")));
    }
    assert_eq!(read("grey\n0", |n| format!("{n}\n")).unwrap().len(), 257);
}
