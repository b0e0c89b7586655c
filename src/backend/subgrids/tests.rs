use num_complex::Complex32;

use super::*;
use crate::backend::Buffer;
use crate::backend::agreement::agree;
use crate::engine::{Config, Engine};

/// A few subgrids that wrap round their planes, with more candidates than a group takes at once.
#[test]
fn both_back_ends_fold_the_same_spectrum() {
    let Some(engine) = Engine::for_test_with(Some(&Config::new())) else { return };
    let mut rng = fastrand::Rng::with_seed(1);
    let geometry = Geometry {
        period: [48, 32],
        step: [16; 2],
        size: [24; 2],
        blocks: [2, 1],
        stride: [9, 11],
        first: [-14, -7],
        sines: [0.5, 0.4],
        is_paraxial: false,
        depth: 30.0,
        beta: 10.0,
    };
    let mut point = |n: usize| {
        let spread = if n < 6 { 20.0 } else { 600.0 };
        let place =
            [100.0 + spread * rng.f64(), 50.0 + spread * rng.f64(), 20.0 + 20.0 * rng.f64()];
        Point::new(place, rng.f32(), rng.u32(..))
    };
    let points = Vec::from_iter((0..300).map(&mut point));
    let mut masks = Vec::from_iter((0..300).map(|_| [(); VIEWS].map(|()| rng.u16(..))));
    masks[0] = [u16::MAX; VIEWS];
    let shares = Vec::from_iter((0..5 * VIEWS * SIDE).map(|_| rng.f32()));
    let weights = Vec::from_iter((0..80).map(|_| rng.f32()));
    let bands = [1, 2].map(|col| geometry.subband([col, 1], [0b110, 0b1_1000_0000]));
    let run = Run { geometry: &geometry, corner: [100, 50], first: [1, 1], bands: &bands };

    let spectrum = |backend: &Backend| -> Result<Vec<Complex32>> {
        let boxes = ([[100.0, 50.0, 20.0], [700.0, 650.0, 40.0]], [1, 1, 2]);
        let bins = Bins::new(backend, boxes, 300, |index| points[index], Some(&masks))?;
        let [shares, weights] = [&shares, &weights].map(|it| Buffer::from_vec(backend, it.clone()));
        let (mut strip, mut spectrum) =
            (Buffer::zeros(backend, 2 * 24 * 24)?, Buffer::zeros(backend, 48 * 32)?);
        let mut summer = summer(backend)?;
        summer.spread(run, &bins, &shares?, &mut strip)?;
        summer.fold(run, &strip, &weights?, &mut spectrum)?;
        spectrum.into_vec()
    };
    let (found, right) = (spectrum(&Backend::OpenCl(engine)), spectrum(&Backend::Cpu));
    agree("the spectrum", &found.unwrap(), &right.unwrap(), 2e-5).unwrap();
}
