//! Zernike polynomials, under each of their usual numberings.

use num_complex::Complex64;

use crate::{Error, Result};

/// The highest radial order. Above it, the polynomials' terms cancel too deeply to be of use.
const MAX_ORDER: i32 = 20;

/// One Zernike polynomial on the unit disc, with θ anticlockwise from +x.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Zernike {
    order: i32,
    /// m of cos mθ, or −m of sin mθ.
    frequency: i32,
    norm: f64,
}

impl Zernike {
    /// Noll's numbering, from 1, with an RMS of 1: defocus is 4 and spherical aberration 11.
    pub fn noll(index: usize) -> Result<Self> {
        Self::numbered("Noll", index, |n, m| {
            let first = n * (n + 1) / 2 + m.abs();
            // Of the pair of indices for ±m, the even one is the cosine.
            first + i32::from(m == 0 || (first % 2 == 0) != (m > 0))
        })
    }

    /// The ANSI (OSA) numbering, from 0, with an RMS of 1: defocus is 4 and spherical aberration 12.
    pub fn ansi(index: usize) -> Result<Self> {
        Self::numbered("ANSI", index, |n, m| (n * (n + 2) + m) / 2)
    }

    /// The Fringe (Arizona) numbering, from 1 to 37, with a peak of 1: defocus is 4 and spherical
    /// aberration 9.
    pub fn fringe(index: usize) -> Result<Self> {
        let term = Self::numbered("Fringe", index, |n, m| match 1 + (n + m.abs()) / 2 {
            ring @ ..=6 => ring * ring - 2 * m.abs() + i32::from(m < 0),
            // The set ends with the next spherical term, out of turn.
            7 if m == 0 => 37,
            _ => -1,
        });
        term.map(|term| Self { norm: 1.0, ..term })
    }

    fn numbered(name: &str, index: usize, number: impl Fn(i32, i32) -> i32) -> Result<Self> {
        let terms = (0..=MAX_ORDER).flat_map(|n| (-n..=n).step_by(2).map(move |m| (n, m)));
        let found = terms.clone().find(|&(n, m)| usize::try_from(number(n, m)) == Ok(index));
        let Some((order, frequency)) = found else {
            let (first, last) = (number(0, 0), terms.map(|(n, m)| number(n, m)).fold(0, i32::max));
            let reason = format!("{name} indices run from {first} to {last}, not to {index}");
            return Err(Error::invalid("zernike", reason));
        };
        Ok(Self { order, frequency, norm: rms_norm(order, frequency) })
    }

    /// The index of the ANSI term with this shape, and the factor that makes that term this one.
    #[cfg(feature = "files")]
    pub(crate) fn as_ansi(self) -> (usize, f64) {
        let (n, m) = (self.order, self.frequency);
        (((n * (n + 2) + m) / 2) as usize, self.norm / rms_norm(n, m))
    }

    /// The polynomial, as a function of x + iy.
    pub(crate) fn polynomial(self) -> impl Fn(Complex64) -> f64 + Sync {
        let (n, m) = (self.order, self.frequency.abs());
        let factorial = |k: i32| (1..=k).map(f64::from).product::<f64>();
        let coefficient = |k: i32| {
            let below = factorial(k) * factorial((n + m) / 2 - k) * factorial((n - m) / 2 - k);
            self.norm * f64::from(1 - 2 * (k % 2)) * factorial(n - k) / below
        };
        // Of the radial part over ρ^m, by falling powers of ρ².
        let coefficients: Vec<_> = (0..=(n - m) / 2).map(coefficient).collect();
        move |place| {
            let radial = coefficients.iter().fold(0.0, |sum, c| sum * place.norm_sqr() + c);
            let angular = place.powu(m as u32);
            radial * if self.frequency < 0 { angular.im } else { angular.re }
        }
    }
}

/// The factor that gives a polynomial whose peak is 1 an RMS of 1.
fn rms_norm(order: i32, frequency: i32) -> f64 {
    f64::from((order + 1) * if frequency == 0 { 1 } else { 2 }).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_numbering_names_its_published_terms() {
        let orders = |term: Result<Zernike>| term.map(|it| (it.order, it.frequency)).unwrap();
        let noll = [(0, 0), (1, 1), (1, -1), (2, 0), (2, -2), (2, 2), (3, -1), (3, 1), (3, -3)];
        let ansi = [(0, 0), (1, -1), (1, 1), (2, -2), (2, 0), (2, 2), (3, -3), (3, -1), (3, 1)];
        let fringe = [(0, 0), (1, 1), (1, -1), (2, 0), (2, 2), (2, -2), (3, 1), (3, -1), (4, 0)];
        for i in 0..9 {
            let found = [Zernike::noll(i + 1), Zernike::ansi(i), Zernike::fringe(i + 1)];
            assert_eq!(found.map(orders), [noll[i], ansi[i], fringe[i]], "{i}");
        }
        let later = [Zernike::noll(12), Zernike::noll(22), Zernike::fringe(37)];
        assert_eq!(later.map(orders), [(4, 2), (6, 0), (12, 0)]);
        assert!(Zernike::noll(0).is_err() && Zernike::fringe(38).is_err());
    }

    #[test]
    fn nolls_terms_are_orthonormal_on_the_disc() {
        // Rings of equal area.
        let ring = |r: i32| (0..32).map(move |t| (f64::from(r) + 0.5, f64::from(t) / 32.0));
        let place = |(r, t): (f64, f64)| {
            Complex64::from_polar((r / 400.0).sqrt(), t * std::f64::consts::TAU)
        };
        let places: Vec<_> = (0..400).flat_map(ring).map(place).collect();
        let values = |j| places.iter().copied().map(Zernike::noll(j).unwrap().polynomial());
        let terms: Vec<Vec<_>> = (1..=28).map(|j| values(j).collect()).collect();
        for (i, a) in terms.iter().enumerate() {
            for (j, b) in terms.iter().enumerate() {
                let mean = a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() / a.len() as f64;
                assert!((mean - f64::from(i == j)).abs() < 1e-3, "{i}, {j}: {mean}");
            }
        }
    }
}
