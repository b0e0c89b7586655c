//! Calibration, on a simulated bench that shares no code with it.

use std::f64::consts::PI;
use std::sync::OnceLock;

use holo_gen::calibrate::{self, Calibration, Patterns, Plane};
use holo_gen::picture::{self, Picture};
use holo_gen::spots::{self, Spots};
use holo_gen::{Bench, Device, Error, Field, Monitor, Result, encode, optimize};
use ndarray::{Array2, Array3, ArrayView2, Axis, s};

use crate::common::{devices, refused};
use crate::rig::{BLACK, Rig};

pub(crate) const SIZE: [usize; 2] = [160, 128];

/// A bench, and its pictures.
struct Shot {
    rig: Rig,
    patterns: Patterns,
    pictures: Vec<Array2<f32>>,
}

impl Shot {
    fn of(rig: Rig) -> Self {
        let patterns = rig.patterns();
        Self { pictures: rig.photograph(patterns.frames()), patterns, rig }
    }

    fn fit(&self, pictures: &[Array2<f32>]) -> Result<Calibration> {
        Calibration::fit(
            &self.patterns,
            pictures,
            self.rig.camera_pitch,
            &Bench::new(),
            Device::Cpu,
            &Monitor::new(),
        )
    }
}

fn far_rig() -> Rig {
    Rig::new(SIZE, 810e-9, Plane::FarField(0.02), [220, 190], 5.5e-6)
}

fn far() -> &'static (Shot, Calibration) {
    static FAR: OnceLock<(Shot, Calibration)> = OnceLock::new();
    FAR.get_or_init(|| {
        let shot = Shot::of(far_rig());
        let found = shot.fit(&shot.pictures).unwrap();
        (shot, found)
    })
}

pub(crate) fn near_rig() -> Rig {
    Rig::new(SIZE, 520e-9, Plane::At(0.012), [360, 320], 3.45e-6)
}

pub(crate) fn levels(field: &Field, bench: &Bench) -> Array2<u16> {
    encode::wide_fringes(field, &bench.encoding())
        .unwrap()
        .levels()
        .index_axis(Axis(0), 0)
        .to_owned()
}

/// Smooth and sharp parts, between a fifth and full amplitude.
pub(crate) fn scene() -> Picture {
    let amplitude = |(_, row, col): (usize, usize, usize)| {
        0.5 + 0.3 * (col as f32 / 9.0).sin() * (row as f32 / 7.0).cos()
            + if (col / 16 + row / 16) % 2 == 0 { 0.2 } else { 0.0 }
    };
    Picture::from_linear(Array3::from_shape_fn((1, 64, 80), amplitude).pow2()).unwrap()
}

pub(crate) fn place(z: f64) -> picture::Options {
    picture::Options::new().z(z).region([80, 64])
}

pub(crate) fn wanted() -> Array2<f32> {
    scene().view().index_axis(Axis(0), 0).sqrt()
}

/// The hologram of the scene, and its printed PSNR.
pub(crate) fn optimized(rig: &Rig, bench: &Bench, place: &picture::Options) -> (Field, f64) {
    let mut plan = optimize::Plan::for_picture(
        &scene(),
        &rig.optics(),
        place,
        &optimize::Options::new().bench(bench.clone()),
    )
    .unwrap();
    let mut field = plan.field().unwrap();
    let report = plan.run(&mut field, &Monitor::new()).unwrap();
    (field.to_field().unwrap(), report.psnr())
}

/// The rig's camera behind a filter of this transmission, by the pixel's column.
fn camera(
    rig: &Rig,
    filter: fn(f32) -> f32,
) -> impl FnMut(ArrayView2<u16>, usize) -> Result<Array2<f32>, Error> {
    let (mut half, mut shot) = (None, 50);
    move |levels, _| {
        let mut light = rig.sensor(levels);
        light.indexed_iter_mut().for_each(|((_, col), it)| *it *= filter(col as f32));
        shot += 1;
        Ok(rig.expose(&light, *half.get_or_insert_with(|| Rig::meter(&light, 0.9999)), shot))
    }
}

fn grid_of_pixels() -> Vec<[f64; 2]> {
    (0..16u8).map(|at| [25.0 + 17.0 * f64::from(at % 4), 20.0 + 18.0 * f64::from(at / 4)]).collect()
}

#[test]
fn every_flaw_is_found_in_the_far_field() {
    let (Shot { rig, .. }, found) = far();
    let (finding, beam, camera) =
        (&found.findings()[0], rig.beam(), found.bench().known_camera().unwrap());
    assert!(found.error() < 0.08 && finding.correlation() > 0.99, "{}", found.error());
    let (mut sums, peak) = ([0.0; 4], beam([0.05 * 102.0, -0.03 * 102.0])[0].powi(2));
    for ((row, col), &phase) in finding.wavefront().indexed_iter() {
        let [amplitude, aberration] = beam([col as f64 - 80.0, row as f64 - 64.0]);
        let (light, miss) = (amplitude * amplitude / peak, f64::from(phase) - aberration);
        let terms =
            [1.0, miss, miss * miss, (f64::from(finding.beam()[[row, col]]) - light).powi(2)];
        sums = [0, 1, 2, 3].map(|i| sums[i] + light * terms[i]);
    }
    assert!((sums[2] / sums[0] - (sums[1] / sums[0]).powi(2)).sqrt() < 0.05, "{sums:?}");
    assert!((sums[3] / sums[0]).sqrt() < 0.05, "{sums:?}");
    for level in (0..256).step_by(15) {
        let rise = finding.response()[usize::from(level)] - finding.response()[128];
        assert!((rise - (rig.phase(level) - rig.phase(128))).abs() < 0.06, "{level}");
    }
    for pixel in [[0.0, 0.0], [219.0, 0.0], [100.0, 189.0]] {
        let [col, row] = camera.pixel(0, rig.place(pixel));
        assert!((col - pixel[0]).hypot(row - pixel[1]) < 0.3, "{pixel:?}: {col}, {row}");
    }
    let [black, saturation] = camera.range().unwrap();
    assert!(camera.is_mirrored(0) && (camera.pitch(0) / rig.camera_pitch - 1.0).abs() < 1e-3);
    assert!((black / 16.0 - BLACK).abs() < 15.0 && saturation == 65520.0, "{black}");
}

#[test]
fn spots_are_even_and_bright_and_feedback_makes_up_for_a_filter() {
    let (rig, bench) = (&far().0.rig, far().1.bench());
    let (optics, pixels) = (rig.optics(), grid_of_pixels());
    let spots = calibrate::spots_at(&pixels, &optics, bench).unwrap();
    let seen =
        Spots::new(pixels.iter().map(|&it| rig.place(it)).map(|[x, y]| [x, y, 0.0]).collect())
            .unwrap();
    let figures = |bench: &Bench, device| {
        let field = spots::hologram(
            &spots,
            &optics,
            &spots::Options::new().bench(bench.clone()).device(device),
        )
        .unwrap();
        rig.spots(levels(&field, bench).view(), seen.positions())
    };
    let plain = figures(&Bench::new().focal_length(rig.distance()), Device::Cpu);
    for device in devices() {
        let [uniformity, efficiency] = figures(bench, device);
        assert!(
            uniformity > 0.95 && efficiency > 2.0 * plain[1],
            "{uniformity}, {efficiency}; {plain:?}"
        );
    }

    let options = spots::Options::new().bench(bench.clone()).device(Device::Cpu);
    let evened =
        calibrate::even_spots(&spots, (&optics, &options), 6, camera(rig, |col| 0.3 + col / 110.0))
            .unwrap();
    let frame = evened.fringes().levels().index_axis_move(Axis(0), 0);
    let through = Vec::from_iter(
        seen.positions()
            .iter()
            .zip(&pixels)
            .map(|(&at, [col, _])| rig.spots(frame, &[at])[1] * (0.3 + col / 110.0)),
    );
    let (low, high) =
        (through.iter().copied().fold(1.0, f64::min), through.iter().copied().fold(0.0, f64::max));
    assert!(
        evened.scores()[0] < 0.8 && 2.0 * low / (low + high) > 0.94,
        "{:?}: {through:?}",
        evened.scores()
    );
    refused(calibrate::spots_at(&pixels, &optics, &Bench::new()), "the bench has none");
}

#[test]
fn a_picture_at_a_distance_is_right_and_feedback_mends_what_the_model_lacks() {
    let shot = Shot::of(Rig { stretch: 1.08, justify: 1.0, ..near_rig() });
    let (rig, bench) = (&shot.rig, shot.fit(&shot.pictures).unwrap().bench().clone());
    let psnr =
        |field: &Field, bench| rig.psnr(levels(field, bench).view(), wanted().view(), [0.0; 2]);
    let plain = Bench::new();
    assert!(psnr(&optimized(rig, &plain, &place(0.012)).0, &plain) < 17.0);
    for device in devices() {
        let seen = psnr(&optimized(rig, &bench, &place(0.012).device(device)).0, &bench);
        assert!(seen > 30.0, "{seen}");
    }

    let drifted =
        Rig { response: [2.3 * PI, 1.25], zero_order: 0.04, electrons: 3e4, ..rig.clone() };
    let (place, options) = (
        place(0.012).device(Device::Cpu),
        optimize::Options::new().bench(bench.clone()).iterations(40),
    );
    let before = drifted.psnr(
        levels(&optimized(rig, &bench, &place).0, &bench).view(),
        wanted().view(),
        [0.0; 2],
    );
    let refined = calibrate::refine_picture(
        &scene(),
        (&rig.optics(), &place, &options),
        5,
        camera(&drifted, |_| 1.0),
    )
    .unwrap();
    let after =
        drifted.psnr(refined.fringes().levels().index_axis(Axis(0), 0), wanted().view(), [0.0; 2]);
    assert!(after > before + 2.0, "{before}, {after}: {:?}", refined.scores());
}

#[test]
fn an_iris_a_falling_phase_and_a_relays_scale_need_no_telling() {
    let shot = Shot::of(Rig {
        iris: Some([0.02, -0.01, 0.42]),
        response: [-3.3 * PI, 0.9],
        is_mirrored: false,
        rotation: 2.5,
        seed: 5,
        ..near_rig()
    });
    let found = Calibration::fit(
        &shot.patterns,
        &shot.pictures,
        4.4e-6,
        &Bench::new(),
        Device::Cpu,
        &Monitor::new(),
    )
    .unwrap();
    let (response, camera) =
        (found.findings()[0].response(), found.bench().known_camera().unwrap());
    assert!(
        found.error() < 0.08 && ((response[255] - response[0]) / PI + 3.3).abs() < 0.06,
        "{}",
        found.error()
    );
    assert!(!camera.is_mirrored(0) && (camera.rotation(0) + 2.5).abs() < 1e-2);
    // The fit has put the bench's defocus into the camera's scale, so the picture is judged in that.
    let (field, _) = optimized(&shot.rig, found.bench(), &place(0.012));
    let (light, wanted) = (shot.rig.sensor(levels(&field, found.bench()).view()), wanted());
    let at = |(row, col): (usize, usize)| {
        camera.pixel(0, [col as f64 - 40.0, 32.0 - row as f64].map(|it| it * 8e-6))
    };
    let seen = Array2::from_shape_fn(wanted.dim(), |index| {
        light[[1, 0].map(|i| at(index)[i].round() as usize)].sqrt()
    });
    let error =
        (&seen * ((&seen * &wanted).sum() / seen.pow2().sum()) - &wanted).pow2().mean().unwrap();
    assert!(-10.0 * error.log10() > 22.0, "{error}");
}

#[test]
fn an_iris_that_is_off_centre_leaves_the_picture_on_the_axis_on_every_device() {
    let Shot { rig, patterns, pictures } =
        Shot::of(Rig { iris: Some([0.03, -0.02, 0.4]), ..near_rig() });
    for device in devices() {
        let found = Calibration::fit(
            &patterns,
            &pictures,
            rig.camera_pitch,
            &Bench::new(),
            device,
            &Monitor::new(),
        );
        let bench = found.unwrap().bench().clone();
        let (field, _) = optimized(&rig, &bench, &place(0.012).device(device));
        let seen = rig.psnr(levels(&field, &bench).view(), wanted().view(), [0.0; 2]);
        assert!(seen > 28.0, "{seen}");
    }
}

#[test]
fn a_zero_order_with_a_wavefront_of_its_own_is_found_and_allowed_for() {
    let shot = Shot::of(Rig { is_reflected: true, ..near_rig() });
    let (rig, bench) = (&shot.rig, shot.fit(&shot.pictures).unwrap().bench().clone());
    for device in devices() {
        let (field, _) = optimized(rig, &bench, &place(0.012).device(device));
        let seen = rig.psnr(levels(&field, &bench).view(), wanted().view(), [0.0; 2]);
        assert!(seen > 30.0, "{seen}");
    }
}

#[test]
fn a_narrow_beam_and_a_round_stop_are_found() {
    for (waist, stop) in [(0.35, f64::MAX), (0.9, 58.0), (0.55, 48.0)] {
        let shot = Shot::of(Rig { waist, stop, ..far_rig() });
        let (found, beam) = (shot.fit(&shot.pictures).unwrap(), shot.rig.beam());
        let light = Array2::from_shape_fn((128, 160), |(row, col)| {
            beam([col as f64 - 80.0, row as f64 - 64.0])[0].powi(2) as f32
        });
        let own = found.findings()[0].beam();
        let miss = (&own / own.sum() - &light / light.sum()).abs().sum();
        assert!(found.error() < 0.08 && miss < 0.08, "{waist}: {}, {miss}", found.error());
    }
}

#[test]
fn a_check_tells_a_bench_that_has_changed_from_a_camera_that_has_moved() {
    let (Shot { rig, patterns, .. }, found) = far();
    let check = |rig: Rig| {
        Calibration::check(
            patterns,
            &rig.photograph(patterns.frames()),
            rig.camera_pitch,
            found.bench(),
            Device::Cpu,
            &Monitor::new(),
        )
        .unwrap()
    };
    let moved = check(Rig {
        center: [rig.center[0] + 3.0 * rig.camera_pitch, rig.center[1]],
        ..rig.clone()
    });
    let [then, now] =
        [found, &moved].map(|it| it.bench().known_camera().unwrap().pixel(0, [0.0; 2]));
    assert!(
        moved.error() < found.error() + 0.01
            && ((then[0] - now[0]).hypot(then[1] - now[1]) - 3.0).abs() < 0.1
    );
    assert_eq!(moved.bench().encoding(), found.bench().encoding());
    assert!(check(Rig { aberration: 2.0, ..rig.clone() }).error() > 3.0 * found.error());
}

#[test]
fn bad_pictures_are_named_and_give_no_bench() {
    let (shot, _) = far();
    let with = |change: &dyn Fn(&mut Vec<Array2<f32>>), reason| {
        let mut pictures = shot.pictures.clone();
        change(&mut pictures);
        refused(shot.fit(&pictures), reason);
    };
    let (light, mut random) =
        (shot.rig.sensor(shot.patterns.frames()[0].view()), fastrand::Rng::with_seed(2));
    let other = Array2::from_shape_simple_fn((SIZE[1], SIZE[0]), || random.u16(..256));
    let half = Rig::meter(&light, 0.99);
    with(&|all| drop(all.pop()), "there are 11, for 12 patterns");
    with(&|all| all[4] = shot.rig.expose(&light, 1e4 * half, 1), "pattern-05 is dark");
    with(
        &|all| {
            all.iter_mut().zip(1..).for_each(|(it, n)| *it = shot.rig.expose(&light, 1e6 * half, n))
        },
        "they are dark",
    );
    with(&|all| all[2] = shot.rig.expose(&light, half / 30.0, 1), "pattern-03 is saturated");
    with(&|all| all[7] = all[6].clone(), "pattern-08 is the very same as pattern-07");
    with(&|all| all[1] = all[1].slice(s![..100, ..]).to_owned(), "pattern-02 is 220x100");
    with(&|all| all[0][[3, 3]] = f32::NAN, "pattern-01 has a value that is NaN");
    with(
        &|all| all.swap(2, 8),
        "shuffled: pattern-03 shows pattern-09, pattern-09 shows pattern-03",
    );
    with(
        &|all| all.rotate_right(1),
        "shuffled: pattern-01 shows pattern-12, pattern-02 shows pattern-01",
    );
    with(
        &|all| all[10] = shot.rig.expose(&shot.rig.sensor(other.view()), half, 1),
        "pattern-11 is unrelated",
    );
    let turned =
        Vec::from_iter(shot.patterns.frames().iter().map(|it| it.mapv(|level| level * 97 % 256)));
    with(&|all| *all = shot.rig.photograph(&turned), "they do not show these patterns");
    // A turning diffuser leaves the blotches, and no speckle that the patterns could explain.
    with(
        &|all| {
            *all = Rig { aberration: 0.0, ripple: 60.0, ..far_rig() }
                .photograph(shot.patterns.frames())
        },
        "pictures: they",
    );
}
