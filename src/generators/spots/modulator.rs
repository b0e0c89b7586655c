//! What the panel makes of a sum of waves: the hologram, and the light that its grey levels send on.

use std::f64::consts::{PI, TAU};

use num_complex::Complex32;

use super::light::Light;
use crate::backend::modulus::{Modulus, Rounder};
use crate::backend::phase::{half_turns, to_phase};
use crate::backend::quantize::Offsets;
use crate::backend::{Backend, Buffer};
use crate::encode::{self, Encoding};
use crate::fft::Io;
use crate::light_path::bench::Readout;
use crate::light_path::operator::{At, Chain, Operator};
use crate::{Bench, DeviceField, Optics, Result};

/// The least amplitude of a beam, relative to its rms, so that dark pixels keep their phase.
const FAINTEST: f32 = 1e-9;
/// The noise that is added before rounding, over the sum's rms, for each radian between levels. The
/// hologram of a regular array repeats, so that whole sets of pixels would change level together,
/// in steps too large to even out the spots. It costs two levels about 2 % of their light.
const DITHER: f64 = 0.05;

/// In radians.
const FINE_STEP: f64 = 0.15;

#[derive(Debug)]
pub(super) struct Modulator {
    optics: Optics,
    backend: Backend,
    modulus: Modulus,
    one: Buffer<f32>,
    /// The beam's amplitude at each pixel, unless it is even or the readout has it.
    beam: Option<Buffer<f32>>,
    pub light: Light,
    rounder: Rounder,
    /// Each channel's step from level to level, in radians.
    steps: Vec<f64>,
    /// Whether the panel's transmission is real, so that each spot has a twin.
    pub has_twins: bool,
    /// Unless the SLM simply shows the phase, whose light the rounder foretells.
    levels: Option<LevelLight>,
}

/// The light of the hologram's grey levels.
#[derive(Debug)]
struct LevelLight {
    readout: Readout,
    illumination: Chain,
    light: Buffer<Complex32>,
}

impl Modulator {
    pub(super) fn new(backend: &Backend, optics: &Optics, bench: &Bench) -> Result<Self> {
        let (grid, encoder) = (optics.grid(), bench.encoder.as_ref());
        let mut amplitudes = bench.beam.amplitudes(grid)?;
        amplitudes.mapv_inplace(|amplitude| amplitude.max(FAINTEST));
        let (light, (rounder, steps)) =
            (Light::new(&amplitudes, grid, bench), rounder(backend, optics, encoder)?);
        let (mut beam, mut levels) = (None, None);
        if !bench.shows_phase() {
            levels = Some(LevelLight {
                readout: Readout::new(backend, optics, bench)?.unfiltered(),
                illumination: bench.illumination(backend, optics)?,
                light: Buffer::zeros(backend, grid.pixels())?,
            });
        } else if !bench.beam.is_flat() {
            beam = Some(Buffer::from_vec(backend, amplitudes.into_raw_vec_and_offset().0)?);
        }
        Ok(Self {
            optics: optics.clone(),
            backend: backend.clone(),
            modulus: Modulus::new(backend, grid)?,
            one: Buffer::from_vec(backend, vec![1.0])?,
            beam,
            light,
            rounder,
            has_twins: steps.iter().any(|&step| step > 3.0)
                || encoder.is_some_and(|it| !it.encoding.is_phase()),
            steps,
            levels,
        })
    }

    pub(super) fn values<'a>(
        &self,
        field: &'a mut DeviceField,
    ) -> Result<&'a mut Buffer<Complex32>> {
        field.values_mut(&self.optics, &self.backend)
    }

    /// Begins a frame. The readout encodes every channel, also those whose turn is yet to come.
    pub(super) fn prepare(&self, field: &mut DeviceField) -> Result<()> {
        if self.levels.is_some() { self.values(field)?.fill_zero() } else { Ok(()) }
    }

    /// Whether a channel has so many levels that rounding to them hardly counts.
    pub(super) fn is_fine(&self, channel: usize) -> bool {
        self.steps[channel] < FINE_STEP
    }

    /// Whether it shows a hologram with no wait for the device.
    pub(super) fn is_queued(&self) -> bool {
        self.levels.is_none()
    }

    /// Turns one channel's sum of waves, whose rms is about 1, into its hologram. The sum first gains the
    /// noise whose intensity `haze` begins with, which scatters light evenly over the whole field.
    pub(super) fn show(
        &mut self,
        (field, channel): (&mut DeviceField, usize),
        is_dithered: bool,
        haze: &Buffer<Complex32>,
    ) -> Result<()> {
        let (values, moduli) = (self.values(field)?, self.beam.as_ref().unwrap_or(&self.one));
        let dither = if is_dithered { (DITHER * self.steps[channel]).powi(2) } else { 0.0 };
        self.rounder.set(values, channel, moduli, (dither as f32, haze))?;
        let Some(LevelLight { readout, illumination, light }) = &mut self.levels else {
            return Ok(());
        };
        readout.encode(field)?;
        readout.read(channel, (light, 0))?;
        illumination.forward(At::channel(channel), Io::InPlace(light, 0))
    }

    /// A buffer and its plane that then hold the light which leaves the panel, with the corrections taken
    /// off. That may be the field itself, until [`Self::switch_off`].
    pub(super) fn shown<'a>(
        &'a self,
        field: &'a DeviceField,
        channel: usize,
    ) -> Result<(&'a Buffer<Complex32>, usize)> {
        match &self.levels {
            Some(levels) => Ok((&levels.light, 0)),
            None => Ok((field.values(&self.optics, &self.backend)?, channel)),
        }
    }

    /// Whether there is one to [switch off](Self::switch_off).
    pub(super) fn has_beam(&self) -> bool {
        self.beam.is_some()
    }

    /// Takes the beam out of a channel that has been shown.
    pub(super) fn switch_off(&mut self, field: &mut DeviceField, channel: usize) -> Result<()> {
        if self.beam.is_none() {
            return Ok(());
        }
        let values = self.values(field)?;
        self.modulus.set(values, channel, &self.one)
    }
}

/// What rounds a hologram so that the encoder has nothing left to round, and each channel's step.
fn rounder(
    backend: &Backend,
    optics: &Optics,
    encoder: Option<&encode::Options>,
) -> Result<(Rounder, Vec<f64>)> {
    let (channels, mut offsets) = (optics.channels(), Offsets::none(optics));
    let Some(encoder @ &encode::Options { encoding, .. }) = encoder else {
        return Ok((
            Rounder::new(backend, optics.grid(), offsets, &vec![Vec::new(); channels])?,
            vec![0.0; channels],
        ));
    };
    let mut tables: Vec<_> = (0..channels).map(|channel| level_phases(encoder, channel)).collect();
    let step = |table: &Vec<u32>| match encoding {
        Encoding::Lee | Encoding::Threshold | Encoding::BinaryAmplitude => PI,
        _ if encoding.is_phase() => mean_step(table),
        _ => 0.0,
    };
    let steps = tables.iter().map(step).collect();
    match encoding {
        Encoding::Phase => offsets = encoder.offsets(optics)?,
        _ => tables.fill(Vec::new()),
    }
    Ok((Rounder::new(backend, optics.grid(), offsets, &tables)?, steps))
}

/// For each of some equal parts of a turn, the fixed-point phase of the level that shows it.
fn level_phases(encoder: &encode::Options, channel: usize) -> Vec<u32> {
    let response = encoder.panel.response(channel, true);
    let phases: Vec<_> = response.transmissions().iter().map(|t| to_phase(t.arg() / TAU)).collect();
    let mut table: Vec<_> = response.table().into_iter().map(|it| phases[it as usize]).collect();
    // A noisy look-up table has levels whose own phase is encoded as another. Each gives way to the
    // last one before it that is encoded as itself.
    let first = table.clone();
    let is_kept =
        |phase: u32| first[((u64::from(phase) * first.len() as u64) >> 32) as usize] == phase;
    let mut kept = first.iter().copied().rfind(|&phase| is_kept(phase));
    for phase in &mut table {
        kept = Some(*phase).filter(|&phase| is_kept(phase)).or(kept);
        *phase = kept.unwrap_or(*phase);
    }
    table
}

/// The radians between even levels whose rounding error has the same mean square.
fn mean_step(table: &[u32]) -> f64 {
    let next = table.iter().cycle().skip(1);
    let gaps = table.iter().zip(next).map(|(a, b)| f64::from(half_turns(b.wrapping_sub(*a)).abs()));
    PI * (gaps.map(|gap| gap.powi(3)).sum::<f64>() / 2.0).sqrt()
}
