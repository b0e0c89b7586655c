//! The 2-D DFT in f64.

use holo_gen::DeviceField;
use ndarray::{Array3, ArrayView3, Axis, Zip};
use num_complex::{Complex32, Complex64};

pub(crate) fn noise(shape: [usize; 3]) -> Array3<Complex32> {
    let mut rng = fastrand::Rng::with_seed(shape.iter().product::<usize>() as u64);
    Array3::from_shape_simple_fn(shape, || Complex32::new(rng.f32() - 0.5, rng.f32() - 0.5))
}

pub(crate) fn widen(values: ArrayView3<Complex32>) -> Array3<Complex64> {
    values.mapv(|u| Complex64::new(u.re.into(), u.im.into()))
}

pub(crate) fn spectrum(values: ArrayView3<Complex32>) -> Array3<Complex64> {
    let mut values = widen(values);
    for axis in [Axis(1), Axis(2)] {
        let fft = rustfft::FftPlanner::new().plan_fft_forward(values.len_of(axis));
        for mut lane in values.lanes_mut(axis) {
            let mut line = lane.to_vec();
            fft.process(&mut line);
            lane.assign(&ndarray::aview1(&line));
        }
    }
    values
}

/// The L2 error, relative to the norm of `expected`.
pub(crate) fn error(got: &DeviceField, expected: &Array3<Complex64>) -> f64 {
    let got = widen(got.to_field().unwrap().view());
    let [error2, norm2] = Zip::from(&got).and(expected).fold([0.0; 2], |[error2, norm2], a, b| {
        [error2 + (a - b).norm_sqr(), norm2 + b.norm_sqr()]
    });
    (error2 / norm2).sqrt()
}
