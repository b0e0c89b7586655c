//! What stands in the Fourier plane of a relay behind the panel.
//!
//! Frequencies are in turns per column and per row, about the axis that the scene is seen along.
//! Like the light of point pixels, they repeat with every whole turn.

use std::f64::consts::{PI, TAU};

use num_complex::{Complex32, Complex64};
use rayon::prelude::*;

use crate::backend::lines::narrow;
use crate::backend::phase::fraction;
use crate::backend::{Backend, Buffer, host_zeros};
use crate::fft::{Convolution, Direction, Io, Spectrum, Table, lag};
use crate::{Field, Grid, Result};

/// The frequencies that one filter passes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Passband {
    pub center: [f64; 2],
    pub shape: Shape,
}

/// About a passband's centre.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// An ellipse with these half axes.
    Hole([f64; 2]),
    /// A rectangle with these half sides. One of 1/2 passes all along its axis.
    Slit([f64; 2]),
    /// Where the product with `normal` is above `offset`.
    KnifeEdge { normal: [f64; 2], offset: f64 },
    /// It dims all light, and blocks none.
    Pixel(Envelope),
}

/// The diffraction of one pixel, a rectangle that fills a share of its cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Envelope {
    pub fill_factor: f64,
    /// That less what any crosstalk has [counted](super::Crosstalk::counted), which dims steep light.
    pub dimming: f64,
}

impl Envelope {
    /// Along one axis, the amplitude that it sends on at this frequency: √F·sinc(√dimming·f).
    pub(crate) fn at(&self, frequency: f64) -> f64 {
        self.fill_factor.sqrt() * low_pass(self.dimming.sqrt() * frequency, 0.5)
    }
}

impl Passband {
    pub(crate) fn passes(&self, frequency: [f64; 2]) -> bool {
        let [x, y] = [0, 1].map(|i| fraction(frequency[i] - self.center[i]));
        match self.shape {
            Shape::Hole([a, b]) => (x / a).powi(2) + (y / b).powi(2) < 1.0,
            Shape::Slit([a, b]) => (a >= 0.5 || x.abs() < a) && (b >= 0.5 || y.abs() < b),
            Shape::KnifeEdge { normal, offset } => x * normal[0] + y * normal[1] > offset,
            Shape::Pixel(_) => true,
        }
    }

    /// The factor on the amplitude of light with this frequency.
    pub(crate) fn transmission(&self, frequency: [f64; 2]) -> f64 {
        let Shape::Pixel(envelope) = self.shape else { return self.passes(frequency).into() };
        let along = |i: usize| envelope.at(fraction(frequency[i] - self.center[i]));
        along(0) * along(1)
    }

    /// The same about an axis that has this frequency.
    pub(crate) fn seen_along(self, axis: [f64; 2]) -> Self {
        Self { center: [0, 1].map(|i| self.center[i] - axis[i]), ..self }
    }

    /// One period of its impulse response, if that has a closed form. A sharp edge's response falls
    /// slowly, so sampling the passband instead would bring its tails round from the next period.
    fn response(&self, [width, height]: [usize; 2]) -> Result<Option<Vec<Complex32>>> {
        let envelope: &(dyn Fn(f64, f64) -> f64 + Sync) = match self.shape {
            Shape::Hole([a, b]) if a.max(b) <= 0.5 => &move |x, y| {
                let radius = TAU * ((a * x).powi(2) + (b * y).powi(2)).sqrt();
                TAU * a * b * if radius == 0.0 { 0.5 } else { libm::j1(radius) / radius }
            },
            Shape::Slit([a, b]) => &move |x, y| low_pass(x, a) * low_pass(y, b),
            _ => return Ok(None),
        };
        let turn = |axis: usize, lag: isize| Complex64::cis(TAU * self.center[axis] * lag as f64);
        let across: Vec<_> = (0..width).map(|col| turn(0, lag(col, width))).collect();
        let mut response = host_zeros(width * height)?;
        response.par_chunks_mut(width).enumerate().for_each(|(row, values)| {
            let y = lag(row, height);
            let down = turn(1, y);
            for x in 0..=width / 2 {
                let value = down * envelope(x as f64, y as f64);
                for col in [x, (width - x) % width] {
                    values[col] = narrow(value * across[col]);
                }
            }
        });
        Ok(Some(response))
    }
}

/// What all of some filters leave of the amplitude.
pub(crate) fn transmission(passbands: &[Passband], frequency: [f64; 2]) -> f32 {
    passbands.iter().map(|it| it.transmission(frequency)).product::<f64>() as f32
}

/// The response at this lag of a filter that passes up to `half` a turn a pixel each way.
pub(crate) fn low_pass(lag: f64, half: f64) -> f64 {
    if lag == 0.0 { 2.0 * half } else { (TAU * half * lag).sin() / (PI * lag) }
}

/// The passbands of each channel, as transfer functions on a device.
#[derive(Debug)]
pub(crate) struct Screen {
    tables: Vec<Table>,
    /// Each channel's, unless all its light passes.
    places: Vec<Option<usize>>,
}

impl Screen {
    /// A channel's light must pass every one of its passbands.
    pub(crate) fn new(spectrum: Spectrum, channels: &[Vec<Passband>]) -> Result<Self> {
        let mut screen = Self { tables: Vec::new(), places: Vec::new() };
        for (channel, passbands) in channels.iter().enumerate() {
            let twin = channels[..channel].iter().position(|other| other == passbands);
            if passbands.is_empty() || twin.is_some() {
                screen.places.push(twin.and_then(|twin| screen.places[twin]));
                continue;
            }
            let (smooth, sharp): (Vec<Passband>, Vec<Passband>) =
                passbands.iter().partition(|it| matches!(it.shape, Shape::Pixel(_)));
            let response = match sharp[..] {
                [only] => only.response(spectrum.period())?,
                _ => None,
            };
            screen.places.push(Some(screen.tables.len()));
            screen.tables.push(match response {
                Some(response) => {
                    spectrum.tabulated_times(response, |at| transmission(&smooth, at))?
                }
                None => spectrum.sampled(|at| transmission(passbands, at))?,
            });
        }
        Ok(screen)
    }

    pub(crate) fn of(&self, channel: usize) -> Option<&Table> {
        self.places[channel].map(|place| &self.tables[place])
    }
}

/// A [`Screen`] alone, from the panel to the same window in its image.
#[derive(Debug)]
pub(crate) struct Relay {
    screen: Screen,
    convolution: Convolution,
}

impl Relay {
    pub(crate) fn new(backend: &Backend, grid: Grid, channels: &[Vec<Passband>]) -> Result<Self> {
        let convolution = Convolution::new(backend, grid.size(), grid.size())?;
        Ok(Self { screen: Screen::new(convolution.spectrum(), channels)?, convolution })
    }

    /// Queues the filtering of a channel's light. One that has no filter must be in place.
    pub(crate) fn apply(&mut self, channel: usize, direction: Direction, io: Io) -> Result<()> {
        let Some(table) = self.screen.of(channel) else {
            assert!(matches!(io, Io::InPlace(..)));
            return Ok(());
        };
        self.convolution.filter(table, direction, io)
    }

    /// Filters every channel of a field in host memory.
    pub(crate) fn pass(
        backend: &Backend,
        light: Field,
        channels: &[Vec<Passband>],
    ) -> Result<Field> {
        if channels.iter().all(Vec::is_empty) {
            return Ok(light);
        }
        let (optics, caught) = (light.optics().clone(), light.caught().to_vec());
        let mut relay = Self::new(backend, optics.grid(), channels)?;
        let mut values = Buffer::from_vec(backend, light.into_array().into_raw_vec_and_offset().0)?;
        for channel in 0..optics.channels() {
            let io = Io::InPlace(&mut values, channel * optics.grid().pixels());
            relay.apply(channel, Direction::Forward, io)?;
        }
        let mut passed = Field::from_vec(&optics, values.into_vec()?);
        passed.set_caught(&caught).map(|()| passed)
    }
}
