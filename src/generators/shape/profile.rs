//! Shapes by name.

use num_complex::Complex64;

use crate::Result;
use crate::values::require;

/// In radii of the beam's focus: the softness of an edge, the dark border beyond it, and the 1/e² radius of
/// a line unless it is given.
const EDGE: f64 = 1.2;
const BORDER: f64 = 5.0;
const LINE: f64 = 1.5;
/// A Bessel beam's envelope over its core, unless it is given.
const RINGS: f64 = 8.0;
/// The first zero of J₀.
const CORE: f64 = 2.404_825_557_695_773;
const MAX_ORDER: u32 = 100;

/// A shape that has a name. Each takes a width, perhaps a second, and perhaps orders, which are else 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// An even disc of that diameter at half its intensity, or an ellipse. Its phase is free.
    FlatTop,
    /// An even square or rectangle, likewise.
    Rectangle,
    /// A line that is even for that width, with a Gaussian of the second 1/e² diameter across it. Its phase
    /// is free.
    Sheet,
    /// A ring of that diameter, likewise. An order is its vortex charge, and without one its phase is free.
    Ring,
    /// The mode with a waist of that 1/e² diameter. The orders are its charge and its radial index.
    LaguerreGauss,
    /// Likewise, with a diameter and an order along x and along y.
    HermiteGauss,
    /// The beam whose order 0 has a first dark ring of that diameter, under a Gaussian of the second 1/e²
    /// diameter. The order is its charge.
    Bessel,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Named {
    profile: Profile,
    /// Half of each width.
    radius: f64,
    second: Option<f64>,
    orders: [i32; 2],
}

/// The amplitude at an edge of half the intensity, so many softnesses outside it.
fn edge(outside: f64) -> f64 {
    (libm::erfc(outside) / 2.0).sqrt()
}

/// The last of a family of polynomials, where `next` makes each from its degree less 1 and the two before it.
fn recur(degree: i32, next: impl Fn(f64, [f64; 2]) -> f64) -> f64 {
    (0..degree).fold([0.0, 1.0], |[before, last], n| [last, next(n.into(), [before, last])])[1]
}

impl Named {
    pub(super) fn new(profile: Profile, widths: &[f64], orders: &[i32]) -> Result<Self> {
        let (most_widths, most_orders) = match profile {
            Profile::FlatTop | Profile::Rectangle | Profile::Sheet => (2, 0),
            Profile::Ring | Profile::Bessel => (2, 1),
            Profile::LaguerreGauss => (1, 2),
            Profile::HermiteGauss => (2, 2),
        };
        require((1..=most_widths).contains(&widths.len()), "width", || {
            format!("this shape takes {}", if most_widths == 1 { "one" } else { "one or two" })
        })?;
        require(widths.iter().all(|it| (1e-9..=1e3).contains(it)), "width", || {
            "it must be between 1 nm and 1 km".into()
        })?;
        require(orders.len() <= most_orders, "order", || {
            format!("this shape takes {}", ["none", "one", "one or two"][most_orders])
        })?;
        let counts = &orders[usize::from(profile != Profile::HermiteGauss).min(orders.len())..];
        require(
            orders.iter().all(|it| it.unsigned_abs() <= MAX_ORDER)
                && counts.iter().all(|&it| it >= 0),
            "order",
            || format!("it may be up to {MAX_ORDER}, and only a charge may be negative"),
        )?;
        let orders = [0, 1].map(|i| orders.get(i).copied().unwrap_or(0));
        Ok(Self {
            profile,
            radius: widths[0] / 2.0,
            second: widths.get(1).map(|it| it / 2.0),
            orders,
        })
    }

    pub(super) fn has_phase(&self) -> bool {
        matches!(self.profile, Profile::LaguerreGauss | Profile::HermiteGauss | Profile::Bessel)
            || self.orders[0] != 0
    }

    /// Its two radii, for a beam whose focus has these along x and y.
    fn radii(&self, [across, down]: [f64; 2]) -> [f64; 2] {
        let second = match self.profile {
            Profile::Sheet => LINE * down,
            Profile::Ring => LINE * across.max(down),
            Profile::Bessel => RINGS * self.radius,
            _ => self.radius,
        };
        [self.radius, self.second.unwrap_or(second)]
    }

    /// Half the sides of what is held.
    pub(super) fn extent(&self, focus: [f64; 2]) -> [f64; 2] {
        let ([a, b], [first, second]) =
            (self.radii(focus), self.orders.map(|it| f64::from(it.abs())));
        let widest = focus[0].max(focus[1]);
        match self.profile {
            Profile::FlatTop => [a, b].map(|it| it + BORDER * widest),
            Profile::Rectangle => [a + BORDER * focus[0], b + BORDER * focus[1]],
            Profile::Sheet => [a + BORDER * focus[0], 3.0 * b],
            Profile::Ring => [a + 2.5 * b; 2],
            Profile::LaguerreGauss => [a * ((2.0 * second + first + 1.0).sqrt() + 1.5); 2],
            Profile::HermiteGauss => {
                [(a, first), (b, second)].map(|(it, order)| it * ((order + 0.5).sqrt() + 1.8))
            }
            Profile::Bessel => [2.0 * b; 2],
        }
    }

    /// Its amplitude at a place within that, or NaN in the corners round a round shape.
    pub(super) fn at(&self, [x, y]: [f64; 2], focus: [f64; 2]) -> Complex64 {
        let ([a, b], [first, second], [width, height]) =
            (self.radii(focus), self.orders, self.extent(focus));
        let is_round =
            !matches!(self.profile, Profile::Rectangle | Profile::Sheet | Profile::HermiteGauss);
        if is_round && (x / width).hypot(y / height) > 1.0 {
            return Complex64::new(f64::NAN, 0.0);
        }
        let (r, gauss) = (x.hypot(y), |it: f64| (-it * it).exp());
        let side = |at: f64, half: f64, focus: f64| {
            edge((at - half) / (EDGE * focus)) * edge((-at - half) / (EDGE * focus))
        };
        let hermite = |order, at: f64| {
            let root = 2f64.sqrt() * at;
            gauss(at)
                * recur(order, |n, [before, last]| {
                    (2f64.sqrt() * root * last - n.sqrt() * before) / (n + 1.0).sqrt()
                })
        };
        let amplitude = match self.profile {
            Profile::FlatTop => {
                // The distance from an ellipse, to first order.
                let (scaled, slope) = ((x / a).hypot(y / b), (x / (a * a)).hypot(y / (b * b)));
                let outside = if r > 0.0 { (scaled - 1.0) * scaled / slope } else { -a.min(b) };
                edge(outside / (EDGE * focus[0].max(focus[1])))
            }
            Profile::Rectangle => side(x, a, focus[0]) * side(y, b, focus[1]),
            Profile::Sheet => side(x, a, focus[0]) * gauss(y / b),
            Profile::Ring => gauss((r - a) / b),
            Profile::LaguerreGauss => {
                let (square, charge) = (2.0 * (r / a).powi(2), f64::from(first.abs()));
                let next = |n: f64, [before, last]: [f64; 2]| {
                    ((2.0 * n + 1.0 + charge - square) * last - (n + charge) * before) / (n + 1.0)
                };
                square.powf(charge / 2.0) * gauss(r / a) * recur(second, next)
            }
            Profile::HermiteGauss => {
                return (hermite(first, x / a) * hermite(second, y / b)).into();
            }
            Profile::Bessel => libm::jn(first.abs(), CORE * r / a) * gauss(r / b),
        };
        amplitude * Complex64::cis(f64::from(first) * y.atan2(x))
    }
}
