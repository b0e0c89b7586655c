//! `--subframes`, on the generators and on `reconstruct`.

use holo_gen::ndarray::{Array3, s};

use super::{Bench, SMALL};

fn seen(bench: &Bench, line: &str) -> Array3<f32> {
    bench.run(&format!("reconstruct {line} --device cpu -o seen.npy"));
    ndarray_npy::read_npy(bench.path("seen.npy")).unwrap()
}

fn bench_with_pictures() -> Bench {
    let bench = Bench::new();
    image::GrayImage::from_pixel(8, 8, [255].into()).save(bench.path("white.png")).unwrap();
    let ramp = image::GrayImage::from_fn(8, 8, |col, _| [20 + 30 * col as u8].into());
    ramp.save(bench.path("ramp.png")).unwrap();
    bench
}

#[test]
fn speckle_falls_as_the_root_of_their_number() {
    let bench = bench_with_pictures();
    // Out of focus, a white picture of random phase is fully developed speckle.
    bench.run(
        "image white.png --size 128x128 --z 8mm --optimize none --device cpu --subframes 16 -o h.npz",
    );
    for (flag, count) in [("--subframes 1", 1f32), ("--subframes 4", 4.0), ("", 16.0)] {
        let light = seen(&bench, &format!("h.npz --z 11mm {flag}"));
        let middle = light.slice(s![0, 40..88, 40..88]);
        let contrast = middle.std(0.0) / middle.mean().unwrap();
        assert!((contrast * count.sqrt() - 1.0).abs() < 0.08, "{count}: {contrast}");
    }
}

#[test]
fn every_generator_makes_each_from_the_next_seed() {
    let bench = bench_with_pictures();
    bench.write("t.csv", "x (mm),y (mm)\n1,1\n-2,0.5\n0.3,-1.7\n");
    let generators = [
        "points scene.xyz",
        "image ramp.png --optimize none",
        "image ramp.png --optimize lbfgs --iterations 3",
        "depth white.png ramp.png --optimize none",
        "depth white.png ramp.png --optimize lbfgs --iterations 3",
        "spots t.csv",
    ];
    for generator in generators {
        let line = format!("{generator} --size 48x32 --device cpu");
        let [_, once] = bench.run(&format!("{line} --seed 7 -o one.npy"));
        let [_, said] = bench.run(&format!("{line} --seed 5 --subframes 3 -o h.npy"));
        assert_eq!(bench.read("h_002.npy"), bench.read("one.npy"), "{generator}");
        assert_ne!(bench.read("h_001.npy"), bench.read("one.npy"), "{generator}");
        assert_eq!(said.lines().count(), once.lines().count(), "{said}");
        assert!(said.contains("wrote h_000.npy to h_002.npy") && !bench.path("h.npy").exists());
    }
}

#[test]
fn reconstruct_and_the_preview_show_the_mean() {
    let bench = Bench::new();
    bench.run(&format!("{SMALL} --subframes 5 -o h.bmp"));
    // The last two files of that job stay, and are no part of this one.
    bench.run(&format!("{SMALL} --subframes 3 --seed 9 -o h.bmp --preview p.png"));
    let [a, b, c] = [0, 1, 2].map(|index| seen(&bench, &format!("h_00{index}.bmp")));
    let (mean, got) = ((a + b + c) / 3.0, seen(&bench, "h.bmp"));
    assert!((&got - &mean).abs().sum() < 1e-6 * mean.sum());

    bench.run("reconstruct h.bmp --device cpu --bin 2 --crop -o r.png");
    let [preview, picture] = ["p.png", "r.png"].map(|it| image::open(bench.path(it)).unwrap());
    assert!(preview.as_bytes().iter().zip(picture.as_bytes()).all(|(a, b)| a.abs_diff(*b) <= 1));

    bench.fails("reconstruct h.bmp --device cpu --subframes 5", 2, "h.bmp has 3");
    bench.fails("reconstruct h.bmp --device cpu --z 1mm,2mm -o h.bmp", 2, "is an input");
    bench.run("points scene.xyz --size 40x32 --device cpu -o h_001.bmp");
    bench.fails("reconstruct h.bmp --device cpu", 1, "h_001.bmp: it has 40x32");
}

#[test]
fn they_are_written_all_or_none_and_must_differ() {
    let bench = Bench::new();
    bench.write("h_002.png/file", "");
    bench.fails(&format!("{SMALL} --subframes 3 -o h.png"), 1, "h_002.png: cannot be written");
    bench.fails(&format!("{SMALL} --subframes 0"), 2, "from 1 to 1000");
    let [_, said] = bench.run(&format!("{SMALL} --subframes 2 --phase zero"));
    assert!(said.contains("all the same"), "{said}");
}

#[test]
fn progress_spans_them_all_and_a_stop_leaves_nothing() {
    let (bench, shares) = (Bench::new(), std::sync::Mutex::new(Vec::new()));
    let mut job = holo_gen::job::Job::new("points").unwrap();
    job.set("scene", [bench.path("scene.xyz")]).unwrap();
    job.set("output", [bench.path("h.png")]).unwrap();
    for (name, value) in [("size", "48x32"), ("device", "cpu"), ("subframes", "4")] {
        job.set(name, [value]).unwrap();
    }
    let monitor = holo_gen::Monitor::with_callback(|share| {
        shares.lock().unwrap().push(share);
        if share < 0.7 {
            std::ops::ControlFlow::Continue(())
        } else {
            std::ops::ControlFlow::Break(())
        }
    });
    assert!(matches!(job.run(&monitor, |_| ()), Err(holo_gen::Error::Cancelled)));
    let shares = shares.lock().unwrap();
    assert!(shares.is_sorted() && shares.contains(&0.25) && shares.last() == Some(&0.75));
    assert_eq!(bench.files(), ["scene.xyz"]);
}
