//! Moving atoms: every frame, and the blend of every two, against sums in f64.

use std::f64::consts::{SQRT_2, TAU};

use holo_gen::spots::{Plan, Spots, Transport};
use holo_gen::{Bench, Device, Monitor};
use ndarray::{Array2, Array3};
use num_complex::Complex64;

use self::common::refused;
use crate::traps::{FIELD, camera, eight_bits, evened, intensities, optics, received, shown};
use crate::{common, spots_formula as formula};

const SIDE: usize = 128;
const WIDTH: f64 = FIELD / SIDE as f64;
const SPACING: f64 = 5.3 * WIDTH;

fn array(side: usize) -> Spots {
    Spots::new(formula::array(side, SPACING, [3.1 * WIDTH, 1.7 * WIDTH])).unwrap()
}

/// A frame's light, and where its atoms are.
type Frame = (Array2<Complex64>, Vec<[f64; 3]>);
type Film = Vec<Frame>;

fn film(transport: &mut Transport) -> Film {
    let (mut field, mut film) = (transport.field().unwrap(), Vec::new());
    transport.load(&mut field).unwrap();
    loop {
        film.push((shown(&field), transport.positions(film.len()).into_iter().flatten().collect()));
        if transport.next(&mut field, &Monitor::new()).unwrap().is_none() {
            assert_eq!(film.len(), transport.frames());
            return film;
        }
    }
}

/// By what `sees` the light: the worst uniformity, the least depth halfway between frames, and each frame's mean depth.
fn judged(
    film: &Film,
    sees: fn(&Array2<Complex64>, &[[f64; 3]]) -> Vec<f64>,
) -> (f64, f64, Vec<f64>) {
    let seen = Vec::from_iter(film.iter().map(|(light, atoms)| sees(light, atoms)));
    let means = Vec::from_iter(seen.iter().map(|it| it.iter().sum::<f64>() / it.len() as f64));
    let least = |(pair, means): (&[Frame], &[f64])| {
        let halfway =
            pair[0].1.iter().zip(&pair[1].1).map(|(a, b)| [0, 1, 2].map(|i| (a[i] + b[i]) / 2.0));
        let (blend, halfway) = (&pair[0].0 + &pair[1].0, Vec::from_iter(halfway));
        // The formula counts against the light that there is, and a blend has less.
        let passed = blend.iter().map(|it| it.norm()).sum::<f64>() / (2 * blend.len()) as f64;
        sees(&blend, &halfway).into_iter().fold(f64::MAX, f64::min) * passed * passed
            / (means[0] * means[1]).sqrt()
    };
    let depth = film.windows(2).zip(means.windows(2)).map(least).fold(1.0, f64::min);
    (seen.into_iter().map(formula::uniformity).fold(1.0, f64::min), depth, means)
}

fn plain(light: &Array2<Complex64>, positions: &[[f64; 3]]) -> Vec<f64> {
    intensities(&received(light, positions))
}

#[test]
fn atoms_reach_their_targets_in_deep_traps_that_keep_their_distance() {
    let _turn = common::driver_turn();
    let (start, end, mut random) = (array(11), array(7), fastrand::Rng::with_seed(0));
    for device in common::devices() {
        let mut transport =
            Transport::between(&optics([SIDE; 2]), &eight_bits(Bench::new(), device), &start, &end)
                .unwrap();
        let occupied = Vec::from_iter((0..121).map(|_| random.f64() < 0.5));
        transport.begin(&occupied, None).unwrap();
        let film = film(&mut transport);
        let (uniformity, depth, means) = judged(&film, plain);
        assert!(uniformity > 0.97 && depth > 0.87, "{uniformity} {depth}");
        assert!(
            (transport.worst_depth() - depth).abs() < 0.025,
            "{} for {depth}",
            transport.worst_depth()
        );
        assert!(
            means.iter().all(|it| (it / means[0] - 1.0).abs() < 0.03) && means[0] > 0.85 / 121.0,
            "{means:?}"
        );
        assert!(transport.closest() > 0.999 * SPACING / SQRT_2);

        let (last, atoms) = &film[film.len() - 1];
        for (target, site) in transport.sources().iter().enumerate() {
            let site = site.expect("there are atoms to spare");
            assert!(occupied[site] && film[0].1[target] == start.positions()[site]);
            assert!((0..3).all(|i| (atoms[target][i] - end.positions()[target][i]).abs() < 1e-12));
        }
        let outside =
            start.positions().iter().filter(|[x, ..]| (x - 3.1 * WIDTH).abs() > 3.5 * SPACING);
        assert!(
            plain(last, &Vec::from_iter(outside.copied())).iter().all(|it| *it < 2e-3 * means[0])
        );

        let (mut plan, end) = (
            Plan::new(&optics([SIDE; 2]), &eight_bits(Bench::new(), device)).unwrap(),
            transport.end().unwrap(),
        );
        let mut field = plan.field().unwrap();
        plan.run(&end, &mut field, &Monitor::new()).unwrap();
        assert!((shown(&field) - last).iter().all(|it| it.norm() < 0.05));
    }
}

#[test]
fn the_last_frame_is_that_of_an_array_that_a_camera_has_evened_out() {
    let (optics, options) = (optics([SIDE; 2]), eight_bits(Bench::new(), Device::Cpu));
    let mut plan = Plan::new(&optics, &options).unwrap();
    let [start, end] = [8, 5].map(|side| evened(&mut plan, &array(side)));
    let mut transport = Transport::between(&optics, &options, &start, &end).unwrap();
    transport.begin(&Vec::from_iter((0..64).map(|it| it * 7 % 16 < 7)), None).unwrap();
    let film = film(&mut transport);
    let (uniformity, depth, means) = judged(&film, camera);
    assert!(uniformity > 0.95 && depth > 0.85, "{uniformity} {depth}");
    assert!(means.windows(2).all(|it| (0.96..1.14).contains(&(it[1] / it[0]))), "{means:?}");
    for (spots, (light, _)) in [(&start, &film[0]), (&end, &film[film.len() - 1])] {
        let mut field = plan.field().unwrap();
        plan.run(spots, &mut field, &Monitor::new()).unwrap();
        assert!(shown(&field) == light);
    }
}

#[test]
fn any_loading_of_a_dense_array_keeps_its_atoms() {
    let (options, mut random) =
        (eight_bits(Bench::new(), Device::Cpu), fastrand::Rng::with_seed(1));
    // On the FFT's bins, where the hologram repeats, and with hardly any light to spare.
    for (sides, spacing, filling) in
        [([12, 8], 4.0, 0.55), ([10, 7], 5.0, 0.55), ([10, 9], 4.3, 0.9), ([9, 8], 5.0, 0.5)]
    {
        let [start, end] = sides.map(|side| {
            Spots::new(formula::array(side, spacing * WIDTH, [10.0 * WIDTH; 2])).unwrap()
        });
        let mut transport = Transport::between(&optics([SIDE; 2]), &options, &start, &end).unwrap();
        transport
            .begin(&Vec::from_iter((0..start.len()).map(|_| random.f64() < filling)), None)
            .unwrap();
        let (uniformity, depth, means) = judged(&film(&mut transport), plain);
        assert!(uniformity > 0.95 && depth > 0.85, "{sides:?}: {uniformity} {depth}");
        assert!(means.iter().all(|it| (it / means[0] - 1.0).abs() < 0.05), "{sides:?}: {means:?}");
    }
}

#[test]
fn a_saved_start_keeps_its_frame_and_goes_gently_to_the_depth_of_the_moves() {
    let (optics, options) = (optics([SIDE; 2]), eight_bits(Bench::new(), Device::Cpu));
    let (mut plan, shifted) =
        (Plan::new(&optics, &options).unwrap(), formula::array(4, SPACING, [4.0 * WIDTH; 2]));
    let mut field = plan.field().unwrap();
    plan.run(&array(4), &mut field, &Monitor::new()).unwrap();
    let saved = plan.tuned(&array(4)).unwrap();
    for (start, range) in
        [(saved.clone().with_trap_depth(0.03).unwrap(), 0.0299..0.0301), (saved, 0.04..0.05)]
    {
        let mut transport =
            Transport::between(&optics, &options, &start, &Spots::new(shifted.clone()).unwrap())
                .unwrap();
        transport.begin(&[true; 16], None).unwrap();
        let film = film(&mut transport);
        let ((_, depth, means), [first, moving, _]) =
            (judged(&film, plain), transport.trap_depths());
        assert!(
            film[0].0 == shown(&field) && first > 0.055 && range.contains(&moving) && depth > 0.88,
            "{moving} {depth}"
        );
        assert!(means.windows(2).all(|it| (0.87..1.05).contains(&(it[1] / it[0]))), "{means:?}");
    }
}

#[test]
fn too_few_atoms_leave_targets_dark_and_a_hurry_is_reported() {
    let options = eight_bits(Bench::new(), Device::Cpu);
    let mut transport =
        Transport::between(&optics([SIDE; 2]), &options, &array(6), &array(3)).unwrap();
    let mut field = transport.field().unwrap();
    refused(transport.next(&mut field, &Monitor::new()), "`begin` first");
    refused(transport.begin(&[false; 36], None), "no site");
    refused(transport.begin(&[true; 4], None), "4 values for 36");
    let occupied = Vec::from_iter((0..36).map(|it| it % 9 == 0));
    transport.begin(&occupied, None).unwrap();
    refused(transport.end(), "yet to come");
    let got = plain(&film(&mut transport).pop().unwrap().0, array(3).positions());
    for (got, site) in got.iter().zip(transport.sources()) {
        assert!(if site.is_some() { *got > 0.85 / 36.0 } else { *got < 1e-4 }, "{got}");
    }
    assert_eq!(transport.sources().iter().flatten().count(), 4);

    transport.begin(&occupied, Some(12)).unwrap();
    let (_, depth, _) = judged(&film(&mut transport), plain);
    assert!(
        depth < 0.5 && (transport.worst_depth() - depth).abs() < 0.02,
        "{} for {depth}",
        transport.worst_depth()
    );
}

#[test]
fn traps_follow_given_paths_through_depth() {
    let (frames, start) = (25, array(3));
    let paths = Array3::from_shape_fn([frames, 9, 3], |(frame, spot, axis)| {
        let (turn, along) = (TAU * spot as f64 / 9.0, frame as f64 / frames as f64);
        start.positions()[spot][axis]
            + along * [1.5 * WIDTH * turn.cos(), 1.5 * WIDTH * turn.sin(), 0.2][axis]
    });
    let (optics, options) = (optics([SIDE; 2]), eight_bits(Bench::new(), Device::Cpu));
    let mut transport = Transport::along(&optics, &options, &start, paths.view()).unwrap();
    let film = film(&mut transport);
    let (uniformity, depth, means) = judged(&film, plain);
    assert!(film.len() == frames && uniformity > 0.97 && depth > 0.93, "{uniformity} {depth}");
    assert!(
        means.iter().all(|it| (it / means[0] - 1.0).abs() < 0.03) && 9.0 * means[0] > 0.65,
        "{means:?}"
    );

    let mut far = paths.clone();
    far[[7, 2, 1]] = FIELD;
    refused(Transport::along(&optics, &options, &start, far.view()), "frame 7, spot 2: y =");
    refused(Transport::along(&optics, &options, &array(2), paths.view()), "(frames, 4, 2 or 3)");
}
