//! A panel's crosstalk and its levels past a turn, on the simulated bench of the calibration's tests.

use std::f64::consts::TAU;

use holo_gen::calibrate::Plane;
use holo_gen::panel::{Crosstalk, Panel};
use holo_gen::{Bench, Field, Monitor, encode, optimize, reconstruct};
use ndarray::{Array3, Axis};

use crate::calibrate::{SIZE, levels, near_rig, optimized, place, scene, wanted};
use crate::common::devices;
use crate::rig::Rig;

/// One whose pixels are its only flaw. Its top level has so many radians.
fn blurring_rig(range: f64) -> Rig {
    Rig {
        aberration: 0.0,
        waist: 1e3,
        ripple: 0.0,
        stretch: 1.0,
        zero_order: 0.0,
        response: [range, 1.0],
        ..near_rig()
    }
}

/// A panel with that one's pixels.
fn blurring_bench(panel: Panel) -> Bench {
    let Rig { crosstalk, fill_factor, .. } = near_rig();
    let panel = panel.crosstalk(&[Crosstalk::gaussian(crosstalk).unwrap()]);
    Bench::new().encoder(encode::Options::new().panel(panel)).fill_factor(fill_factor)
}

/// The product's half pixels against the rig's thirds, and the search against the product's own view.
#[test]
fn crosstalk_is_modelled_alike_by_the_search_and_the_reconstruction() {
    let (rig, bench) = (blurring_rig(TAU * 255.0 / 256.0), blurring_bench(Panel::new()));
    for device in devices() {
        let (field, printed) = optimized(&rig, &bench, &place(0.012).device(device));
        let fringes = encode::wide_fringes(&field, &bench.encoding()).unwrap();
        let mut view = reconstruct::Plan::new(
            &rig.optics(),
            0.012,
            &reconstruct::Options::new().bench(bench.clone()).device(device),
        )
        .unwrap();
        view.run_fringes(fringes.levels(), &[1.0]).unwrap();
        let target = scene().target(&rig.optics(), Some([80, 64])).unwrap();
        let shown = view.read().unwrap().compare(&target, 1.0).unwrap().psnr();
        let seen = rig.psnr(fringes.levels().index_axis(Axis(0), 0), wanted().view(), [0.0; 2]);
        assert!(
            printed > 38.0 && (shown - printed).abs() < 0.3 && seen > 40.0,
            "{printed}, {shown}, {seen}"
        );
    }
}

#[test]
fn a_search_through_crosstalk_gains_by_the_levels_past_a_turn() {
    let (optics, wanted) = (near_rig().optics(), wanted());
    // So near, the light can hardly be moved.
    let on = |range: f64| Rig { plane: Plane::At(2e-3), ..blurring_rig(range) };
    let seen = |rig: &Rig, field: &Field, bench: &Bench| {
        rig.psnr(levels(field, bench).view(), wanted.view(), [0.0; 2])
    };
    let (short, one_turn) = (on(TAU * 255.0 / 256.0), blurring_bench(Panel::new()));
    let before = seen(&short, &optimized(&short, &one_turn, &place(2e-3)).0, &one_turn);
    for (device, sign) in devices().into_iter().flat_map(|it| [(it, 1.0), (it, -1.0)]) {
        let (long, place) = (on(sign * TAU * 255.0 / 200.0), place(2e-3).device(device));
        let bench = blurring_bench(Panel::new().two_pi_levels(&[200]).inverted(sign < 0.0));
        let options = optimize::Options::new().bench(bench.clone());
        let (field, printed) = optimized(&long, &bench, &place);
        let after = seen(&long, &field, &bench);
        assert!(
            after > before + 3.0 && after > printed.min(38.0) - 1.0,
            "{before}, {after}, {printed}"
        );

        // A search goes on from those levels.
        let mut plan =
            optimize::Plan::for_picture(&scene(), &optics, &place, &options.iterations(2)).unwrap();
        let mut resumed = plan.field().unwrap();
        resumed.write(&field).unwrap();
        let again = plan.refine(&mut resumed, &Monitor::new()).unwrap().psnr();
        assert!(again > printed.min(40.0) - 1.5, "{printed}, {again}");

        // The same phases, as any other field has them, keep to the first turn.
        let plain = Field::new(&optics, field.view().mapv(|u| u / u.norm())).unwrap();
        let (marked, plain) = (levels(&field, &bench), levels(&plain, &bench));
        assert!(marked.iter().any(|&level| level > 250));
        assert!(marked.iter().zip(&plain).all(|(a, b)| a % 200 == *b));
    }
}

#[test]
fn a_response_that_dips_below_its_first_level_has_no_two_levels_a_turn_apart() {
    let phases = Vec::from_iter((0..256).map(|level| 1.6e-4 * (f64::from(level) - 40.0).powi(2)));
    let options = encode::Options::new().panel(Panel::new().level_phases(&phases));
    let optics = near_rig().optics();
    let ramp = Array3::from_shape_fn(optics.shape(), |(_, row, col)| {
        holo_gen::Complex32::cis((row * SIZE[0] + col) as f32 * 1e-3)
    });
    let fringes = encode::wide_fringes(&Field::new(&optics, ramp).unwrap(), &options).unwrap();
    let top = phases[usize::from(*fringes.levels().iter().max().unwrap())];
    assert!((TAU - 0.07..TAU).contains(&top), "{top}");
}
