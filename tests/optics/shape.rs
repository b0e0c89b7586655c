//! Shaped beams: the light of the encoded frame, in f64, against the target and the report.

use std::f64::consts::PI;

use holo_gen::encode::{self, Encoding};
use holo_gen::panel::{Beam, Panel};
use holo_gen::shape::{Options, Plan, Profile, Report, Target};
use holo_gen::{Bench, Complex32, Device, Grid, Monitor, Optics, Result};
use ndarray::{Array2, Axis};
use num_complex::Complex64;

use self::common::refused;
use crate::shapes_formula::{drawn, figures, focused};
use crate::{common, spots_formula};

const WAVELENGTH: f64 = 1e-6;
const SIDE: usize = 100;
const WAIST: f64 = 0.3e-3;
/// Half a bin behind the default lens. The field is 200 of them wide, and the beam's focus has a waist of 2.1.
const PITCH: f64 = 0.1e-3;
const SHIFT: [f64; 2] = [31.3 * PITCH, -22.6 * PITCH];

fn grid() -> Grid {
    Grid::new([SIDE; 2], [10e-6; 2]).unwrap()
}

fn frame(
    target: &Target,
    encoder: encode::Options,
    device: Device,
) -> Result<(Report, Array2<u8>)> {
    let (optics, bench) = (
        Optics::new(grid(), &[WAVELENGTH])?,
        Bench::new().beam(Beam::gaussian([WAIST; 2])?).encoder(encoder),
    );
    let mut plan = Plan::new(&optics, &Options::new().bench(bench.clone()).device(device))?;
    let mut field = plan.field()?;
    let report = plan.run(target, &mut field, &Monitor::new())?;
    let fringes = encode::fringes(&field.into_field()?, &bench.encoding().device(Device::Cpu))?;
    Ok((report, fringes.levels().index_axis(Axis(0), 0).to_owned()))
}

/// What a panel's transmission makes of the beam, on so many samples about a place.
fn seen(transmission: &Array2<Complex64>, side: usize, middle: [f64; 2]) -> Array2<Complex64> {
    let beam = Array2::from_shape_fn([SIDE; 2], |(row, col)| {
        (-(grid().x(col).hypot(grid().y(row)) / WAIST).powi(2)).exp()
    });
    let light = (transmission * &beam, beam.pow2().sum());
    focused(
        (light.0.view(), light.1),
        (grid(), WAVELENGTH, Bench::FOCAL_LENGTH),
        (side, PITCH, middle),
    )
}

fn field_of(values: &Array2<Complex64>, pitch: f64) -> Target {
    let values = values.mapv(|it| Complex32::new(it.re as f32, it.im as f32));
    Target::field(values.view(), [pitch; 2]).unwrap().shift(SHIFT)
}

fn flat_top(radius: f64) -> Array2<Complex64> {
    drawn(65, radius + 8.0, |at| (-(at.norm() / radius).powf(radius / 1.5)).exp().into())
}

fn vortex() -> Array2<Complex64> {
    drawn(41, 14.0, |at| at / 4.0 * (-at.norm_sqr() / 16.0).exp())
}

#[track_caller]
fn assert_told(report: &Report, [fidelity, error, efficiency]: [f64; 3]) {
    let misses = [
        report.fidelity() - fidelity,
        report.rms_error() - error,
        report.efficiency() / efficiency - 1.0,
    ];
    assert!(misses.iter().all(|it| it.abs() < 1e-4), "{report:?} is {misses:?} off");
}

#[test]
fn a_gaussian_becomes_a_flat_top_or_a_vortex_ring() {
    let _turn = common::driver_turn();
    let cases = [
        (flat_top(9.0), true, [0.999, 0.02, 0.07]),
        (vortex(), true, [0.999, 0.02, 0.3]),
        (flat_top(20.0), false, [0.999, 0.01, 0.9]),
    ];
    for device in common::devices() {
        for (values, holds_phase, [fidelity, error, efficiency]) in &cases {
            let target = field_of(values, PITCH).hold_phase(*holds_phase);
            let (report, levels) = frame(&target, encode::Options::new(), device).unwrap();
            let got = figures(
                &seen(&spots_formula::shown(levels.view()), values.nrows(), SHIFT),
                values,
                *holds_phase,
            );
            assert_told(&report, got);
            assert!(got[0] > *fidelity && got[1] < *error && got[2] > *efficiency, "{report:?}");
        }
    }
}

#[test]
fn the_light_between_coarse_samples_is_held_too() {
    let at = |scale: f64| {
        move |at: Complex64| Complex64::from((-(scale * at.norm() / 18.0).powi(6)).exp())
    };
    let (coarse, fine) = (drawn(21, 10.0, at(3.0)), drawn(61, 26.0, at(1.0)));
    let target = Target::intensity(coarse.mapv(|it| it.norm_sqr()).view(), [3.0 * PITCH; 2])
        .unwrap()
        .shift(SHIFT);
    let (_, levels) = frame(&target, encode::Options::new(), Device::Cpu).unwrap();
    let got = figures(&seen(&spots_formula::shown(levels.view()), 61, SHIFT), &fine, false);
    assert!(got[1] < 0.015 && got[2] > 0.9, "{got:?}");
}

/// J of an order, by its integral.
fn bessel(order: f64, x: f64) -> f64 {
    (0..200)
        .map(|it| PI * (f64::from(it) + 0.5) / 200.0)
        .map(|turn| (order * turn - x * turn.sin()).cos())
        .sum::<f64>()
        / 200.0
}

#[test]
fn each_name_gives_its_shape() {
    type Form = fn(Complex64) -> Complex64;
    let cases: [(_, &[f64], &[i32], f64, Form); 7] = [
        (Profile::FlatTop, &[50.0], &[], 18.0, |_| Complex64::ONE),
        (Profile::Rectangle, &[60.0, 30.0], &[], 9.0, |_| Complex64::ONE),
        (Profile::Sheet, &[60.0, 10.0], &[], 14.0, |at| (-(at.im / 5.0).powi(2)).exp().into()),
        (Profile::Ring, &[24.0, 8.0], &[-2], 20.0, |at| {
            Complex64::from_polar((-((at.norm() - 12.0) / 4.0).powi(2)).exp(), -2.0 * at.arg())
        }),
        (Profile::LaguerreGauss, &[12.0], &[1, 1], 18.0, |at| {
            at * (2.0 - at.norm_sqr() / 18.0) * (-at.norm_sqr() / 36.0).exp()
        }),
        (Profile::HermiteGauss, &[12.0], &[2, 1], 15.0, |at| {
            ((at.re * at.re / 9.0 - 1.0) * at.im * (-at.norm_sqr() / 36.0).exp()).into()
        }),
        (Profile::Bessel, &[9.62, 30.0], &[1], 26.0, |at| {
            Complex64::from_polar(
                bessel(1.0, at.norm() / 2.0) * (-at.norm_sqr() / 225.0).exp(),
                at.arg(),
            )
        }),
    ];
    for (profile, widths, orders, radius, form) in cases {
        let target =
            Target::named(profile, &Vec::from_iter(widths.iter().map(|it| it * PITCH)), orders)
                .unwrap();
        let (report, levels) =
            frame(&target.shift(SHIFT), encode::Options::new(), Device::Cpu).unwrap();
        let light = seen(&spots_formula::shown(levels.view()), 61, SHIFT);
        let got = figures(&light, &drawn(61, radius, form), !orders.is_empty());
        assert!(got[0] > 0.999 && report.fidelity() > 0.999, "{profile:?}: {got:?}, {report:?}");
        assert!(!orders.is_empty() || report.efficiency() > 0.9, "{profile:?}: {report:?}");
        if profile == Profile::FlatTop {
            assert!((light[[30, 55]].norm_sqr() / light[[30, 30]].norm_sqr() - 0.5).abs() < 0.03);
        }
    }
}

#[test]
fn mirrors_and_few_levels_shape_a_beam_too() {
    let binary = |levels: &Array2<u8>| levels.mapv(|it| Complex64::from(f64::from(it) / 255.0));
    let cases = [
        (encode::Options::new().encoding(Encoding::Lee), [49.0, 36.0], 0.03),
        (encode::Options::new().encoding(Encoding::BinaryAmplitude), [0.0; 2], 0.03),
        (encode::Options::new().panel(Panel::new().level_count(4)), [0.0; 2], 0.25),
    ];
    for (index, (encoder, carrier, efficiency)) in cases.into_iter().enumerate() {
        let (report, levels) = frame(&field_of(&vortex(), PITCH), encoder, Device::Cpu).unwrap();
        let light = if index < 2 { binary(&levels) } else { spots_formula::shown(levels.view()) };
        let got = figures(
            &seen(&light, 41, [0, 1].map(|i| SHIFT[i] + carrier[i] * PITCH)),
            &vortex(),
            true,
        );
        assert_told(&report, got);
        assert!(got[0] > 0.998 && got[2] > efficiency, "{index}: {report:?}");
    }
}

#[test]
fn what_cannot_be_shaped_is_refused() {
    let run = |target: Result<Target>| frame(&target?, encode::Options::new(), Device::Cpu);
    refused(run(Ok(field_of(&vortex(), PITCH).shift([95.0 * PITCH, 0.0]))), "-10.000 to 10.000 mm");
    refused(run(Target::named(Profile::FlatTop, &[1.0], &[])), "beyond the panel's reach");
    refused(Target::named(Profile::FlatTop, &[1e-3], &[1]), "takes none");
    refused(Target::named(Profile::HermiteGauss, &[1e-3], &[-1]), "only a charge");
    let values = |value| Array2::from_elem([2, 2], value);
    refused(Target::intensity(values(f64::NAN).view(), [PITCH; 2]), "dark or NaN");
    refused(Target::intensity(values(-1.0).view(), [PITCH; 2]), "not an intensity");
    refused(Target::intensity(values(1.0).view(), [0.0; 2]), "target pitch");
}
