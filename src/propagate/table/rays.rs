//! Far from the input, the response is the Rayleigh-Sommerfeld kernel seen through the band as
//! through a rectangular aperture.

use std::f64::consts::TAU;

use num_complex::Complex64;

use crate::propagate::fresnel::{LIMIT, integral, turn};
use crate::propagate::hop::Hop;

/// Whether the band spans many Fresnel zones, and the evanescent waves have died.
pub(super) fn suits(hop: &Hop) -> bool {
    let (band, length) = (hop.band(), hop.length());
    (0..2).all(|axis| band[axis] * length[axis] >= 300.0) && hop.depth().abs() >= 200.0
}

/// The response at |x| and |y| in metres.
pub(super) fn response(hop: &Hop) -> impl Fn(f64, f64) -> Complex64 + Sync {
    let (wavelength, depth, band) = (hop.wavelength, hop.depth(), hop.band());
    let area = hop.pitch[0] * hop.pitch[1] / (wavelength * wavelength);
    let (z, piston) = (depth.abs(), turn(depth.abs()));
    move |x, y| {
        // In wavelengths from here on.
        let (x, y) = (x / wavelength, y / wavelength);
        let r = (x * x + y * y + z * z).sqrt();
        let kernel = Complex64::new((TAU * r).recip(), -1.0) * (area * z / (r * r));
        let wave = kernel * piston * turn((x * x + y * y) / (r + z));
        let [across, down] = [(band[0], x, y), (band[1], y, x)]
            .map(|(sine, along, aside)| aperture(sine, along, (z * z + aside * aside).sqrt(), r));
        let value = wave * across * down;
        if depth < 0.0 { value.conj() } else { value }
    }
}

/// The factor by which the band's two edges on one axis change the ray to x, where r² = x² + q².
///
/// The wave from the edge at sine s has the path s·x + c·q, c = √(1 − s²), which is t²/4 shorter
/// than r if t is the Fresnel integral's argument. Written with s·q − c·x, nothing cancels.
fn aperture(sine: f64, x: f64, q: f64, r: f64) -> Complex64 {
    if sine >= 1.0 {
        return Complex64::ONE;
    }
    let cosine = (1.0 - sine * sine).sqrt();
    let edge =
        |x: f64| integral(2.0 * (sine * q - cosine * x) / (r + sine * x + cosine * q).sqrt());
    (edge(x) + edge(-x)) / (2.0 * LIMIT)
}
