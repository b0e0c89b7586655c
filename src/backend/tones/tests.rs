use std::f64::consts::TAU;

use num_complex::Complex64;

use super::*;
use crate::backend::lines::Io;
use crate::light_path::operator::tests::backends;

fn wide(u: Complex32) -> Complex64 {
    Complex64::new(u.re.into(), u.im.into())
}

#[test]
fn both_back_ends_sum_and_project_tones_as_the_definition_does() {
    let cases =
        [[21, 10], [1, 3], [20, 70]].map(|size| backends().into_iter().map(move |it| (size, it)));
    for (size, backend) in cases.into_iter().flatten() {
        let (mut random, pixels, count) = (fastrand::Rng::with_seed(1), size[0] * size[1], 9);
        let tone = |_| Tone {
            frequency: [random.u32(..), random.u32(..1 << 29).wrapping_sub(3 << 27)],
            phase: random.u32(..),
            layer: 0.0,
        };
        let list = Vec::from_iter((0..count).map(tone));
        let mut numbers = |count| Vec::from_iter((0..count).map(|_| random.f32() - 0.5));
        let (values, mixes) = (numbers(2 * pixels), numbers(2 * count));
        let [amplitudes, plane] = [count, pixels]
            .map(|it| bytemuck::pod_collect_to_vec::<_, Complex32>(&numbers(2 * it)));
        let mixed = |n: usize, pixel: usize| {
            f64::from(mixes[2 * n] * values[pixel] + mixes[2 * n + 1] * values[pixels + pixel])
        };

        let all = Buffer::from_vec(&backend, bytemuck::pod_collect_to_vec(&list)).unwrap();
        let [by, from] =
            [&amplitudes, &plane].map(|it| Buffer::from_vec(&backend, it.clone()).unwrap());
        let [mut sum, mut products] =
            [pixels, count].map(|it| Buffer::zeros(&backend, it + 1).unwrap());
        let (tones, shares) =
            (Tones { all: &all, count }, Buffer::from_vec(&backend, mixes.clone()).unwrap());
        let mut lattice = Lattice::new(&backend, size).unwrap();
        lattice.aim([[i32::MIN, i32::MAX], [-3 << 27, 1 << 27]]).unwrap();
        let mut screens = Screens::new(&backend, size, values.clone()).unwrap();
        for (is_mixed, error) in [(false, 5e-4), (true, 1e-5)] {
            if is_mixed {
                screens.sum((tones, &shares), &by, (&mut sum, 1), |_| Ok(())).unwrap();
                screens
                    .project((tones, &shares), (&from, 0), (&mut products, 1), |_| Ok(()))
                    .unwrap();
            } else {
                lattice.sum((tones, 0.0), &by, (&mut sum, 1)).unwrap();
                lattice.project((tones, 0.0), (&from, 0), (&mut products, 1), false).unwrap();
            }
            let wave = |n: usize, pixel: usize| {
                let ([across, down], [col, row]) =
                    (list[n].frequency.map(f64::from), [pixel % size[0], pixel / size[0]]);
                let tilt = (f64::from(list[n].phase) + across * col as f64 + down * row as f64)
                    / 2f64.powi(32);
                Complex64::cis(TAU * (tilt + if is_mixed { mixed(n, pixel) } else { 0.0 }))
            };
            for (pixel, &got) in sum.to_vec().unwrap()[1..].iter().enumerate() {
                let want: Complex64 =
                    (0..count).map(|n| wide(amplitudes[n]) * wave(n, pixel)).sum();
                assert!((wide(got) - want).norm() < error, "{size:?}: {got} is not {want}");
            }
            for (n, &got) in products.to_vec().unwrap()[1..].iter().enumerate() {
                let want: Complex64 =
                    (0..pixels).map(|it| wide(plane[it]) * wave(n, it).conj()).sum();
                assert!((wide(got) - want).norm() < 2.0 * error, "{size:?}: {got} is not {want}");
            }
        }

        let before = sum.to_vec().unwrap();
        let amplitudes = Buffer::from_vec(&backend, values[..pixels].to_vec()).unwrap();
        let mixing = Mixing {
            mixes: &shares,
            index: 2,
            amplitudes: Some(&amplitudes),
            conjugate: true,
            adds: true,
        };
        screens.apply(mixing, Io::Apart(&from, 0, &mut sum, 1)).unwrap();
        for (pixel, &got) in sum.to_vec().unwrap()[1..].iter().enumerate() {
            let added = wide(plane[pixel] * values[pixel]) * Complex64::cis(-TAU * mixed(2, pixel));
            assert!((wide(got - before[pixel + 1]) - added).norm() < 1e-5);
        }
    }
}
