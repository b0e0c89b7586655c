//! A smooth model of an SLM and its encoder, for a search whose unknown is a phase φ for each pixel.
//!
//! ψ is φ plus the encoder's offsets. Where the encoder can be made to show any transmission, the SLM
//! sends on (1 + cos ψ)/2, so the search works on the pixels themselves. The other encodings are
//! given exp(iφ), and carry the part of it that their filter passes.
//!
//! With crosstalk it matters where a pixel's phase wraps, and no descent could follow such a jump. So
//! the phase itself swings with cos ψ between the ends of the panel's range.
//!
//! That model guides the search. The result is judged by its [`Readout`].

use std::sync::Arc;

use num_complex::{Complex32, Complex64};
use rayon::prelude::*;

use super::description::Bench;
use super::readout::Readout;
use crate::backend::lines::narrow;
use crate::backend::multiply::{Factor, Multiplier};
use crate::backend::phase::{Carrier, to_phase};
use crate::backend::{Backend, Buffer, host_zeros};
use crate::encode::{self, Demodulator, Encoding, Filter};
use crate::fft::Io;
use crate::light_path::operator::{ByChannel, Chain, FarField, Multiply, ZeroOrderStop};
use crate::panel::{Response, Swing};
use crate::{Grid, Optics, Result};

/// A search resumes with this share of a frame's contrast, since a pixel that is fully on or off has
/// no gradient.
const RESUMED_CONTRAST: f64 = 0.9;
/// For the same reason, a swinging phase starts within this share of its range.
const FOLDED: f64 = 0.99;

/// What the panel sends into its filter, and the field that makes the encoder show it.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Wave {
    /// exp(iψ), or the blurred wave of a phase that swings with cos ψ.
    Complex,
    /// cos ψ + `bias`, from the field exp(iφ).
    Interference { bias: f32 },
    /// cos ψ, from a field whose v is cos ψ + `bias`, turned by so many `turns`.
    Real { bias: f32, turns: f64 },
}

impl Wave {
    fn is_real(self) -> bool {
        matches!(self, Self::Interference { .. } | Self::Real { .. })
    }

    fn of(bench: &Bench) -> Self {
        match bench.encoder.as_ref().map_or(Encoding::Phase, |it| it.encoding) {
            Encoding::Real | Encoding::Imaginary | Encoding::Bipolar => {
                Self::Real { bias: 0.0, turns: 0.0 }
            }
            Encoding::Amplitude => Self::Real { bias: 1.0, turns: 0.0 },
            // Burckhardt's cell shows |v| where arg v is 30°.
            Encoding::Burckhardt => Self::Real { bias: 1.0, turns: 1.0 / 12.0 },
            Encoding::Intensity
            | Encoding::Lee
            | Encoding::Threshold
            | Encoding::ErrorDiffusion => Self::Interference { bias: 0.0 },
            Encoding::BinaryAmplitude => Self::Interference { bias: 1.0 },
            Encoding::Phase
            | Encoding::DoublePhase
            | Encoding::SingleSideband
            | Encoding::OffAxisSideband => Self::Complex,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Modulator {
    pub readout: Readout,
    grid: Grid,
    wave: Wave,
    /// For each channel, the encoder's offsets, and the iris's axis, which a field has on top of φ.
    offsets: Arc<[Buffer<u32>]>,
    axes: Vec<Carrier>,
    /// What the encoder divides by.
    divisors: Buffer<f32>,
    /// Unless a field's phase is the search's, takes each level to an exp(iψ) that gives it.
    inverse: Option<Demodulator>,
    /// Each channel's, or none unless the phase swings.
    swings: Vec<Swing>,
    multiplier: Multiplier,
}

impl Bench {
    /// As [`encode::Options::swings`].
    pub(crate) fn swings(&self) -> bool {
        self.encoder.as_ref().is_some_and(encode::Options::swings)
    }

    /// Whether the light that leaves the SLM is simply one beam times the hologram.
    pub(crate) fn shows_phase(&self) -> bool {
        let is_plain = |it: &encode::Options| it.encoding == Encoding::Phase && !it.swings();
        self.zero_orders.is_empty()
            && self.beam.each().len() == 1
            && self.encoder.as_ref().is_none_or(is_plain)
    }
}

impl Modulator {
    pub(crate) fn new(backend: &Backend, optics: &Optics, bench: &Bench) -> Result<Self> {
        let (grid, options) = (optics.grid(), bench.encoding());
        let (wave, offsets) = (Wave::of(bench), options.shown_offsets(optics)?);
        let plane = |channel| Buffer::from_vec(backend, offsets.plane(grid, channel, [0; 3])?);
        let phasors = |_, response: Response| -> Vec<_> {
            if options.swings() {
                let swing = response.swing();
                return response.strokes().into_iter().map(|it| folded(swing.place(it))).collect();
            }
            let contrasts = response.transmissions().into_iter().map(|it| 2.0 * it.re - 1.0);
            contrasts.map(|it| Complex64::cis((RESUMED_CONTRAST * it).acos())).collect()
        };
        let inverse = (wave.is_real() || options.swings())
            .then(|| Demodulator::mapping(optics, &options, phasors));
        let swing = |channel| options.panel.response(channel, true).swing();
        let swings = if options.swings() { optics.channels() } else { 0 };
        Ok(Self {
            readout: Readout::new(backend, optics, bench)?,
            grid,
            wave,
            offsets: (0..optics.channels()).map(plane).collect::<Result<_>>()?,
            axes: (0..optics.channels()).map(|channel| bench.axis(optics, channel)).collect(),
            divisors: Buffer::from_vec(backend, options.beam.divisors(grid)?)?,
            inverse: inverse.transpose()?,
            swings: (0..swings).map(swing).collect(),
            multiplier: Multiplier::new(backend, grid.size())?,
        })
    }

    /// From exp(iφ) to `scale` times what the [`Readout`] would give, or twice that for a real wave.
    pub(crate) fn stages(
        &self,
        backend: &Backend,
        (optics, bench): (&Optics, &Bench),
        scale: f32,
    ) -> Result<Chain> {
        let (grid, options, mut chain) = (self.grid, bench.encoding(), Chain::default());
        let shown = |scale| -> Result<Multiply> {
            let shown = Multiply::new(backend, grid, scale)?.phases(self.offsets.clone(), 1);
            Ok(shown.tilt(self.axes.iter().map(|&axis| vec![axis]).collect()))
        };
        if self.swings() {
            chain.push(shown(1.0)?);
            chain.append(options.blur(backend, optics)?.expect("it has crosstalk"));
        } else {
            chain.push(ByChannel::new(bench.zero_orders.len(), |channel| {
                let [modulated, plain] = options.orders(channel).map(|it| it as f32);
                let bias = match self.wave {
                    Wave::Interference { bias } | Wave::Real { bias, .. } => {
                        2.0 * plain + modulated * bias
                    }
                    Wave::Complex => plain,
                };
                Ok(shown(modulated)?.real(self.wave.is_real()).bias(bias))
            })?);
        }
        if Filter::of(&options).has_stop() {
            chain.push(ZeroOrderStop(FarField::new(backend, grid)?));
        }
        chain.push(Multiply::new(backend, grid, scale)?.phases(self.offsets.clone(), -1));
        Ok(chain)
    }

    /// Whether a search [resumes](Self::resume) from the levels, since a field's phase is not its own.
    pub(crate) fn resumes(&self) -> bool {
        self.inverse.is_some()
    }

    /// As [`Bench::swings`].
    pub(crate) fn swings(&self) -> bool {
        !self.swings.is_empty()
    }

    /// For a swinging phase, turns a hologram of modulus 1, with no tilt of the iris's, into the search's.
    /// One that `is_level` is what the panel itself shows, from its middle phase.
    pub(crate) fn fold(
        &mut self,
        channel: usize,
        is_level: bool,
        (light, start): (&mut Buffer<Complex32>, usize),
    ) -> Result<()> {
        let (Self { swings, axes, offsets, multiplier, grid, .. }, mut back) =
            (self, Complex32::ONE);
        let add = Factor { carrier: axes[channel], phases: Some(&offsets[channel]), ..Factor::ONE };
        let Swing { middle, half, .. } = swings[channel];
        if !is_level {
            multiplier.apply(add, Io::InPlace(light, start))?;
            back = Complex32::cis(-middle as f32);
        }
        remap(*grid, (light, start), |u| narrow(folded(f64::from((u * back).arg()) / half)))?;
        multiplier.apply(add.conjugate(), Io::InPlace(light, start))
    }

    /// Makes `light` a hologram of modulus 1 that gives a channel's last levels.
    pub(crate) fn resume(
        &mut self,
        channel: usize,
        light: (&mut Buffer<Complex32>, usize),
    ) -> Result<()> {
        let inverse = self.inverse.as_mut().expect("it resumes");
        self.readout.read_as(inverse, channel, light)
    }

    /// Queues the turning of one channel of `field`, which has modulus 1, into what the encoder is to
    /// be given.
    pub(crate) fn shape(&mut self, channel: usize, field: &mut Buffer<Complex32>) -> Result<()> {
        let start = channel * self.grid.pixels();
        let add = Factor { phases: Some(&self.offsets[channel]), ..Factor::ONE };
        if let Some(swing) = self.swings.get(channel) {
            self.multiplier.apply(add, Io::InPlace(field, start))?;
            remap(self.grid, (field, start), |u| swing.value(u.re))?;
            return self.multiplier.apply(add.conjugate(), Io::InPlace(field, start));
        }
        let Wave::Real { bias, turns } = self.wave else { return Ok(()) };
        self.multiplier.apply(Factor { is_real: true, bias, ..add }, Io::InPlace(field, start))?;
        let (amplitudes, carrier) = (Some(&self.divisors), [to_phase(turns), 0, 0]);
        let back = Factor { amplitudes, carrier, ..add.conjugate() };
        self.multiplier.apply(back, Io::InPlace(field, start))
    }

    /// Queues the scaling of one channel of `field`.
    pub(crate) fn scale(
        &mut self,
        channel: usize,
        scale: f32,
        field: &mut Buffer<Complex32>,
    ) -> Result<()> {
        let io = Io::InPlace(field, channel * self.grid.pixels());
        self.multiplier.apply(Factor { scale, ..Factor::ONE }, io)
    }
}

/// An exp(iψ) whose cos ψ is this place in a swing.
fn folded(place: f64) -> Complex64 {
    let cosine = place.clamp(-FOLDED, FOLDED);
    Complex64::new(cosine, (1.0 - cosine * cosine).sqrt())
}

/// Changes each value of a plane, on the host.
fn remap(
    grid: Grid,
    (light, start): (&mut Buffer<Complex32>, usize),
    change: impl Fn(Complex32) -> Complex32 + Sync,
) -> Result<()> {
    let mut values = host_zeros(grid.pixels())?;
    light.read(start, &mut values)?;
    values.par_iter_mut().with_min_len(1 << 12).for_each(|u| *u = change(*u));
    light.write(start, &values)
}
