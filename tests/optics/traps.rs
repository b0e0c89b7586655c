//! Many spots, spots behind an objective, and what else a spot can have, against sums in f64.

use std::f64::consts::TAU;

use holo_gen::panel::{Beam, Zernike};
use holo_gen::spots::{self, Options, Plan, Report, Spots};
use holo_gen::{Bench, Device, DeviceField, Grid, Monitor, Optics, encode, reconstruct};
use ndarray::{Array2, Axis};
use num_complex::Complex64;

use self::common::refused;
use self::formula::Objective;
use crate::{common, spots_formula as formula};

pub(crate) const WAVELENGTH: f64 = 1e-6;
const PITCH: f64 = 10e-6;
/// The side of the field behind the default lens.
pub(crate) const FIELD: f64 = WAVELENGTH * Bench::FOCAL_LENGTH / PITCH;

pub(crate) fn optics(size: [usize; 2]) -> Optics {
    Optics::new(Grid::new(size, [PITCH; 2]).unwrap(), &[WAVELENGTH]).unwrap()
}

pub(crate) fn eight_bits(bench: Bench, device: Device) -> Options {
    Options::new().bench(bench.encoder(encode::Options::new())).device(device)
}

/// The light of a field's 8-bit frame.
pub(crate) fn shown(field: &DeviceField) -> Array2<Complex64> {
    let fringes =
        encode::fringes(&field.to_field().unwrap(), &encode::Options::new().device(Device::Cpu));
    formula::shown(fringes.unwrap().levels().index_axis(Axis(0), 0))
}

/// What places receive of it behind the default lens.
pub(crate) fn received(light: &Array2<Complex64>, positions: &[[f64; 3]]) -> Vec<Complex64> {
    let grid = optics([light.ncols(), light.nrows()]).grid();
    formula::received(light.view(), positions, (grid, WAVELENGTH, Bench::FOCAL_LENGTH))
}

pub(crate) fn intensities(received: &[Complex64]) -> Vec<f64> {
    received.iter().map(Complex64::norm_sqr).collect()
}

struct Rig {
    plan: Plan,
    field: DeviceField,
}

impl Rig {
    fn new(size: [usize; 2], options: &Options) -> Self {
        let plan = Plan::new(&optics(size), options).unwrap();
        Self { field: plan.field().unwrap(), plan }
    }

    fn run(&mut self, spots: &Spots) -> (Report, Array2<Complex64>) {
        (self.plan.run(spots, &mut self.field, &Monitor::new()).unwrap(), shown(&self.field))
    }

    fn follow(&mut self, spots: &Spots) -> (Report, Array2<Complex64>) {
        (self.plan.follow(spots, 40, &mut self.field, &Monitor::new()).unwrap(), shown(&self.field))
    }
}

#[track_caller]
fn assert_told(report: &Report, received: &[Complex64], within: f64) {
    for (index, want) in received.iter().enumerate() {
        let told =
            Complex64::from_polar(report.intensities()[index].sqrt(), report.phases()[index]);
        assert!((told / want - 1.0).norm() < within, "spot {index}: {told} for {want}");
    }
}

fn array(side: usize, share: f64) -> Vec<[f64; 3]> {
    formula::array(side, share * FIELD / side as f64, [0.013 * FIELD, -0.007 * FIELD])
}

#[test]
fn many_spots_are_even_in_one_plane_in_a_few_and_through_a_depth() {
    let _turn = common::driver_turn();
    let (size, mut random) = ([200, 176], fastrand::Rng::with_seed(0));
    let depth = spots::reach(&optics(size), Bench::FOCAL_LENGTH)[2];
    let flat = array(13, 0.97);
    let mut layered = array(21, 0.8);
    layered.iter_mut().enumerate().for_each(|(index, it)| it[2] = [0.2, -0.1][index % 2] * depth);
    let mut thick = array(56, 0.9);
    thick.iter_mut().for_each(|it| it[2] = depth * (0.05 + 0.012 * random.f64()));
    for device in common::devices() {
        for (positions, iterations) in [(&flat, 40), (&layered, 40), (&thick, 2)] {
            let options = eight_bits(Bench::new(), device).iterations(iterations);
            let (report, light) =
                Rig::new(size, &options).run(&Spots::new(positions.clone()).unwrap());
            let received = received(&light, positions);
            assert_told(&report, &received, 5e-4);
            assert!(
                iterations < 40 || formula::uniformity(intensities(&received)) > 0.994,
                "{report:?}"
            );
            assert!(report.efficiency() > 0.75, "{}", report.efficiency());
        }
    }
}

#[test]
fn many_moving_spots_are_even_after_a_few_iterations_and_repeat_exactly() {
    let _turn = common::driver_turn();
    for device in common::devices() {
        let frames = [(); 2].map(|()| {
            let (mut rig, mut random) = (
                Rig::new([160; 2], &eight_bits(Bench::new(), device)),
                fastrand::Rng::with_seed(1),
            );
            let mut positions = array(14, 0.6);
            let mut spots = Spots::new(positions.clone()).unwrap();
            rig.run(&spots);
            let frames = (0..4).map(|_| {
                positions
                    .iter_mut()
                    .flat_map(|it| &mut it[..2])
                    .for_each(|it| *it += (random.f64() - 0.5) * 0.2 * FIELD / 160.0);
                spots.set_positions(&positions).unwrap();
                let (report, light) = rig.follow(&spots);
                assert!(formula::uniformity(intensities(&received(&light, &positions))) > 0.994);
                assert!(report.iterations() < 12, "{}", report.iterations());
                light
            });
            frames.collect::<Vec<_>>()
        });
        assert_eq!(frames[0], frames[1]);
    }
}

#[test]
fn the_first_frame_that_moves_is_as_even_as_the_others() {
    let (mut rig, mut random) =
        (Rig::new([256; 2], &eight_bits(Bench::new(), Device::Cpu)), fastrand::Rng::with_seed(1));
    let (mut positions, width) = (array(25, 0.7), FIELD / 256.0);
    let mut moved = |step: f64| {
        for position in &mut positions {
            let (sin, cos) = (TAU * random.f64()).sin_cos();
            *position = [position[0] + step * width * cos, position[1] + step * width * sin, 0.0];
        }
        Spots::new(positions.clone()).unwrap()
    };
    rig.run(&moved(2.0));
    let uniformities = [(); 3].map(|()| {
        let spots = moved(0.15);
        rig.plan.follow(&spots, 2, &mut rig.field, &Monitor::new()).unwrap();
        formula::uniformity(intensities(&received(&shown(&rig.field), spots.positions())))
    });
    assert!(uniformities.iter().all(|&it| it > 0.95), "{uniformities:?}");
}

#[test]
fn a_regular_array_is_evened_out_in_a_few_iterations_from_most_starts() {
    let spots = Spots::new(array(7, 0.5)).unwrap();
    let mut counts = Vec::from_iter((0..9).map(|seed| {
        let options = eight_bits(Bench::new(), Device::Cpu).seed(seed);
        let (report, light) = Rig::new([192; 2], &options).run(&spots);
        assert!(formula::uniformity(intensities(&received(&light, spots.positions()))) > 0.96);
        report.iterations()
    }));
    counts.sort_unstable();
    assert!(counts[4] <= 20, "{counts:?}");
}

#[test]
fn a_dense_array_whose_hologram_repeats_is_even() {
    let positions = formula::array(22, FIELD / 32.0, [0.3 * FIELD / 32.0; 2]);
    let (report, light) = Rig::new([256; 2], &eight_bits(Bench::new(), Device::Cpu))
        .run(&Spots::new(positions.clone()).unwrap());
    assert!(
        formula::uniformity(intensities(&received(&light, &positions))) > 0.99
            && report.efficiency() > 0.85
    );
}

/// Water at an NA of 1.0, with a pupil of 90 pixels' radius that is off centre, as its beam is.
const WATER: Objective = Objective { aperture: 1.0, index: 1.33, center: [63e-6, -41e-6] };
const SEEN_FOCAL_LENGTH: f64 = 0.9e-3;

fn microscope() -> (Bench, Array2<f64>) {
    let beam = Beam::gaussian_at([1.1e-3; 2], [-0.1e-3, 0.15e-3]).unwrap();
    let grid = optics([200, 192]).grid();
    let gauss = |(row, col)| {
        (-((grid.x(col) + 0.1e-3).powi(2) + (grid.y(row) - 0.15e-3).powi(2)) / 1.1e-3f64.powi(2))
            .exp()
    };
    let lens = Bench::new()
        .magnification(2.0)
        .focal_length(2.0 * SEEN_FOCAL_LENGTH)
        .numerical_aperture(1.0)
        .index(1.33);
    (lens.pupil_center(WATER.center).beam(beam), Array2::from_shape_fn([192, 200], gauss))
}

fn in_water(
    light: &Array2<Complex64>,
    positions: &[[f64; 3]],
    own: impl Fn(usize, Complex64) -> f64,
) -> Vec<Complex64> {
    let setup = (optics([200, 192]).grid(), WAVELENGTH, SEEN_FOCAL_LENGTH);
    formula::through_objective((light * &microscope().1).view(), positions, setup, WATER, own)
}

#[test]
fn traps_deep_in_water_are_where_they_were_asked_for() {
    let _turn = common::driver_turn();
    let mut random = fastrand::Rng::with_seed(2);
    let positions = Vec::from_iter(
        (0..30).map(|_| [15e-6, 15e-6, 25e-6].map(|it| it * (2.0 * random.f64() - 1.0))),
    );
    for device in common::devices() {
        let mut rig = Rig::new([200, 192], &eight_bits(microscope().0, device));
        let (report, light) = rig.run(&Spots::new(positions.clone()).unwrap());
        let received = in_water(&light, &positions, |_, _| 0.0);
        assert_told(&report, &received, 3e-4);
        assert!(formula::uniformity(intensities(&received)) > 0.99 && report.efficiency() > 0.75);

        let (_, light) = rig.run(&Spots::new(vec![[3e-6, 0.0, 20e-6]]).unwrap());
        assert!(in_water(&light, &[[3e-6, 0.0, 20e-6]], |_, _| 0.0)[0].norm_sqr() > 0.999);
        // The camera looks through the same objective.
        let looking = reconstruct::Options::new().bench(microscope().0).far_field().device(device);
        let [on, off] = [20e-6, 24e-6].map(|z| {
            let seen = reconstruct::intensity(&rig.field.to_field().unwrap(), z, &looking).unwrap();
            seen.view().fold(0f32, |peak, &it| peak.max(it))
        });
        assert!(on > 10.0 * off, "{on} {off}");
        refused(
            rig.plan.run(
                &Spots::new(vec![[0.0, 0.0, 45e-6]]).unwrap(),
                &mut rig.field,
                &Monitor::new(),
            ),
            "±3.946e-5 m in z",
        );
    }
}

#[test]
fn a_spot_has_its_own_charge_aberration_and_phase() {
    let _turn = common::driver_turn();
    let positions =
        [[8e-6, 3e-6, 0.0], [-9e-6, 7e-6, 4e-6], [2e-6, -11e-6, -6e-6], [-5e-6, -4e-6, 0.0]];
    let (charges, coma, phases) =
        ([0, 3, -1, 0], [1.5, 0.0, -0.7, 0.0], [1.0, f64::NAN, -2.0, 3.0]);
    let spots = Spots::new(positions.into()).unwrap().with_charges(charges.into()).unwrap();
    let spots = spots
        .with_zernike(Zernike::noll(8).unwrap(), coma.into())
        .unwrap()
        .with_phases(&phases)
        .unwrap();
    for device in common::devices() {
        let (report, light) = Rig::new([200, 192], &eight_bits(microscope().0, device)).run(&spots);
        let own = |spot: usize, at: Complex64| {
            f64::from(charges[spot]) * at.arg()
                + coma[spot] * 8f64.sqrt() * (3.0 * at.norm_sqr() - 2.0) * at.re
        };
        let received = in_water(&light, &positions, own);
        assert_told(&report, &received, 3e-4);
        assert!(formula::uniformity(intensities(&received)) > 0.994 && report.efficiency() > 0.75);
        for spot in [0, 2, 3] {
            assert!(
                (received[spot] * Complex64::cis(-phases[spot])).arg().abs() < 0.021,
                "spot {spot}"
            );
        }
        assert!(
            in_water(&light, &positions[1..2], |_, _| 0.0)[0].norm_sqr()
                < 0.01 * received[1].norm_sqr()
        );
    }
}

#[test]
fn a_site_of_weight_zero_is_dark_unless_it_lies_on_a_spot() {
    for (side, size) in [(5, 96), (12, 160)] {
        let mut positions = array(side, 0.6);
        let mut weights = Vec::from_iter((0..side * side).map(|it| f64::from(it % 4 != 1)));
        // Spots that are off may be parked anywhere: on a lit one, on a dark one, or out of reach.
        positions.extend([positions[0], positions[1], positions[1], [1.0; 3]]);
        weights.extend([0.0; 4]);
        let spots = Spots::new(positions.clone()).unwrap().with_weights(weights.clone()).unwrap();
        let (report, light) =
            Rig::new([size; 2], &eight_bits(Bench::new(), Device::Cpu)).run(&spots);
        let got = intensities(&received(&light, &positions[..side * side]));
        let [dark, lit] = [0.0, 1.0].map(|weight| {
            Vec::from_iter(got.iter().zip(&weights).filter(|it| *it.1 == weight).map(|it| *it.0))
        });
        let leak =
            dark.into_iter().fold(0.0, f64::max) * lit.len() as f64 / lit.iter().sum::<f64>();
        assert!(leak < 2e-3 && (report.leak() - leak).abs() < 1e-5, "{leak} {}", report.leak());
        assert!(formula::uniformity(lit) > 0.994 && report.efficiency() > 0.8);
    }
}

#[test]
fn a_trap_keeps_its_depth_however_many_are_lit() {
    let (positions, depth) = (array(6, 0.5), 0.02);
    let mut rig = Rig::new([128; 2], &eight_bits(Bench::new(), Device::Cpu));
    for lit in [36, 20, 3, 1] {
        let weights = (0..36).map(|it| f64::from(it < lit)).collect();
        let spots = Spots::new(positions.clone())
            .unwrap()
            .with_weights(weights)
            .unwrap()
            .with_trap_depth(depth)
            .unwrap();
        let (_, light) = if lit == 36 { rig.run(&spots) } else { rig.follow(&spots) };
        let got = intensities(&received(&light, &positions[..lit]));
        assert!(got.iter().all(|it| (it / depth - 1.0).abs() < 0.012), "{lit}: {got:?}");
    }
    for depth in [0.3, 0.4, 0.6, 0.9] {
        let (_, light) =
            rig.run(&Spots::new(positions[..1].into()).unwrap().with_trap_depth(depth).unwrap());
        assert!(
            (received(&light, &positions[..1])[0].norm_sqr() / depth - 1.0).abs() < 0.006,
            "{depth}"
        );
    }
    let (report, _) = rig.run(&Spots::new(positions).unwrap().with_trap_depth(0.5).unwrap());
    assert!(report.uniformity() > 0.99 && report.efficiency() > 0.88, "{report:?}");
}

/// A bench that loses light towards one side.
pub(crate) fn camera(light: &Array2<Complex64>, positions: &[[f64; 3]]) -> Vec<f64> {
    let sent = intensities(&received(light, positions));
    sent.iter()
        .zip(positions)
        .map(|(it, [x, ..])| it * (1.0 + 0.25 * (TAU * x / FIELD).sin()))
        .collect()
}

/// Some spots, evened out for that.
pub(crate) fn evened(plan: &mut Plan, spots: &Spots) -> Spots {
    let mut field = plan.field().unwrap();
    plan.run(spots, &mut field, &Monitor::new()).unwrap();
    plan.feed_back(&camera(&shown(&field), spots.positions()), 1.0).unwrap();
    plan.follow(spots, 40, &mut field, &Monitor::new()).unwrap();
    plan.tuned(spots).unwrap()
}

#[test]
fn a_cameras_correction_stays_in_its_place_and_is_resumed() {
    let (mut positions, options) = (array(7, 0.5), eight_bits(Bench::new(), Device::Cpu));
    let (mut rig, mut spots) =
        (Rig::new([128; 2], &options), Spots::new(positions.clone()).unwrap());
    assert!(formula::uniformity(camera(&rig.run(&spots).1, &positions)) < 0.8);
    let tuned = evened(&mut rig.plan, &spots);
    let (_, light) = rig.follow(&spots);
    let (report, again) = Rig::new([128; 2], &options.seed(5)).run(&tuned);
    assert!(report.iterations() == 1 && report.expected_uniformity() >= 0.995, "{report:?}");
    assert_eq!(again, light);

    // The spots change places, and then go between those that were measured.
    positions.reverse();
    for (shrinking, least) in [(1.0, 0.99), (0.87, 0.97)] {
        positions.iter_mut().for_each(|it| *it = it.map(|it| it * shrinking));
        spots.set_positions(&positions).unwrap();
        let uniformity = formula::uniformity(camera(&rig.follow(&spots).1, &positions));
        assert!(uniformity > least, "{uniformity}");
    }
    refused(rig.plan.tuned(&tuned), "moved");
}

#[test]
fn an_impossible_objective_or_spot_is_refused() {
    let plan = |bench: Bench| {
        Plan::new(&optics([64; 2]), &Options::new().device(Device::Cpu).bench(bench))
    };
    refused(plan(Bench::new().numerical_aperture(1.2)), "give the index");
    refused(plan(Bench::new().numerical_aperture(1e-9)), "less than a pixel");
    refused(plan(Bench::new().index(0.5)), "index");
    refused(plan(Bench::new().index(1.3).focal_length(1e-4)), "wider than any pupil");
    refused(plan(Bench::new().magnification(0.0)), "magnification");
    refused(plan(Bench::new().pupil_center([0.0, f64::NAN])), "not on the panel");
    let spot = || Spots::new(vec![[0.0; 3]]).unwrap();
    refused(spot().with_charges(vec![i32::MIN]), "charge");
    refused(spot().with_phases(&[f64::INFINITY]), "phase");
    refused(spot().with_zernike(Zernike::noll(4).unwrap(), vec![f64::NAN]), "zernike");
    refused(spot().with_trap_depth(0.0), "trap depth");
}
