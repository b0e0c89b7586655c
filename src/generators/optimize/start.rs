//! The phase that a search starts from.
//!
//! A random phase is full of vortices, dark points that no descent can remove. So the start is a
//! smooth lens that lays the beam's light where the picture's is wanted: a freeform one for the far
//! field, and else one for each axis.
//!
//! Crosstalk makes a dark line wherever the phase wraps, which costs more than a lens gains. So at a
//! distance such a panel starts level, and leaves even its aberration for the search to use or undo.

use std::f32::consts::PI;
use std::f64::consts::TAU;

use ndarray::Axis;

use super::options::Options;
use super::setup::Setup;
use super::target::Channel;
use super::transport;
use crate::backend::Buffer;
use crate::backend::phase::fraction;
use crate::backend::profiles::{Dither, Profiles};
use crate::picture::Region;
use crate::values::random;
use crate::{Phase, Result};

/// The share of the band that a start may use.
const BAND: f64 = 0.9;
/// About the share of a start's light that ends in the picture.
const EFFICIENCY: f64 = 0.6;
/// Where a picture is lit to its edge, the light is spread over this many times its side. That past
/// the edge is a reserve.
const OVERFILL: f64 = 1.2;
/// The share of the light that follows the picture's brightness. The rest is spread evenly over
/// all that is lit: light that starts on black has to be moved, and leaves holes.
const SHAPED: f64 = 0.5;
/// A row or column with this share of the brightest one's power counts as fully lit.
const LIT: f64 = 0.02;

/// Where a search starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    Cold,
    /// From what the fields hold.
    Field,
    /// From the last frame of a film, unless it has subframes or its sights are drawn.
    LastFrame,
}

/// How a slope of the phase moves light along one axis.
#[derive(Debug, Clone, Copy)]
struct Deflection {
    /// The pixels moved for a slope of one turn a pixel.
    distance: f64,
    /// The steepest slope that is of use, in turns a pixel.
    limit: f64,
}

/// Makes the starts of any number of scenes.
#[derive(Debug)]
pub(super) struct Starter {
    profiles: Profiles,
    /// The beam's power in each column, and in each row.
    supplied: [Vec<f64>; 2],
    /// Each channel's random phases.
    noise: Vec<Buffer<u32>>,
    /// One subframe's start.
    plane: Buffer<f32>,
}

impl Starter {
    pub(super) fn new(Setup { optics, place, backend, beam, .. }: &Setup) -> Result<Self> {
        let (grid, power) = (optics.grid(), beam.pow2());
        let (random, pixel) =
            (place.clone().phase(Phase::Random), |col, row| (row * grid.width() + col, 0));
        Ok(Self {
            profiles: Profiles::new(backend, grid.size())?,
            supplied: [0, 1].map(|i| power.sum_axis(Axis(i)).into_iter().map(f64::from).collect()),
            noise: random.phase_planes(backend, optics.channels(), grid.size(), pixel)?,
            plane: Buffer::zeros(backend, grid.pixels())?,
        })
    }

    /// Makes a channel's start, unless it has one for its scene. That lies in `region`, about `z`.
    pub(super) fn make(
        &mut self,
        setup: &Setup,
        channel: &mut Channel,
        region: Region,
        z: f64,
    ) -> Result<()> {
        if channel.has_start {
            return Ok(());
        }
        let Channel { index, target, far_power, start, .. } = channel;
        let [width, height] = setup.optics.grid().size();
        let (radians, mut lines) = (|turns: f64| (TAU * fraction(turns)) as f32, Vec::new());
        let mut freeform = None;
        if let Some(wanted) = far_power {
            // All of the light follows the picture: none could later cross the dark between its parts.
            let turns = transport::freeform_lens(
                setup.beam.pow2().view(),
                wanted.view(),
                [height, width].map(|side| 1.0 / side as f64),
            );
            freeform = Some(Vec::from_iter(turns.into_iter().map(radians)));
        } else if !setup.starts_level() {
            let mut power = vec![0.0; width + height];
            self.profiles.sum_squares(&target.loss.residuals.wanted.amplitudes, &mut power)?;
            for (axis, wanted) in
                [&power[region.cols()], &power[width..][region.rows()]].into_iter().enumerate()
            {
                let turns = lens(&self.supplied[axis], wanted, deflection(setup, *index, axis, z));
                lines.extend(turns.into_iter().map(radians));
            }
        }
        lines.resize(width + height, 0.0);
        // A chequerboard sends what a constant laser has to spare to the corners of the band.
        let spare = setup.options.laser_gain.map_or(0.0, |gain| {
            let supplied = gain * self.supplied[0].iter().sum::<f64>() / (width * height) as f64;
            let needed = target.loss.norms.plain / target.samples() as f64;
            (1.0 - needed / (EFFICIENCY * supplied)).max(0.0)
        });
        let Options { subframes, eyebox, .. } = setup.options;
        let depth = match setup.place.phase {
            // Subframes that start alike stay alike.
            Phase::Zero if subframes == 1 => 0.0,
            Phase::Random => PI,
            // A smooth phase sends each point's light one way, and an eyebox needs it to go every way.
            Phase::Auto if eyebox.is_some() => PI,
            // The light that more noise scatters is a reserve, with which fewer vortices form.
            Phase::Auto if subframes == 1 && setup.window.is_some() => 1.25,
            _ => 0.5,
        };
        for subframe in 0..subframes {
            match &freeform {
                Some(lens) => self.plane.write(0, lens)?,
                None => self.plane.fill_zero()?,
            }
            let scramble = if subframe == 0 { 1 } else { random::phase(0, subframe as u64, 0) | 1 };
            let chequer = spare.sqrt().asin() as f32;
            self.profiles.add(
                &lines,
                Dither { phases: &self.noise[*index], scramble, depth, chequer },
                &mut self.plane,
            )?;
            start.copy_part(subframe * width * height, &self.plane)?;
        }
        channel.has_start = true;
        Ok(())
    }
}

fn deflection(setup: &Setup, channel: usize, axis: usize, z: f64) -> Deflection {
    let (pitch, wavelength) =
        (setup.optics.grid().pitch()[axis], setup.optics.wavelengths()[channel]);
    let sine = setup.options.bench.iris.map_or(1.0, |iris| iris.radius() / 2f64.sqrt());
    let limit = (sine * pitch / wavelength).min(setup.band[axis]);
    Deflection { distance: wavelength * z / (pitch * pitch), limit: BAND * limit }
}

/// The phase, in turns, that turns one centred profile of power into another. No rays cross: each
/// lands where as much of the light lies to its left as did on the panel.
fn lens(supplied: &[f64], wanted: &[f64], deflection: Deflection) -> Vec<f64> {
    let margin = (wanted.len() as f64 * (OVERFILL - 1.0) / 2.0) as usize;
    let length = wanted.len() + 2 * margin;
    let (supply, want) =
        (supplied.iter().sum::<f64>(), wanted.iter().sum::<f64>().max(f64::MIN_POSITIVE));
    let full = LIT * wanted.iter().fold(0.0, |most, &power| power.max(most));
    let lit = |pixel: usize| {
        let power = wanted[pixel.saturating_sub(margin).min(wanted.len() - 1)];
        if power < full { power / full } else { 1.0 }
    };
    let lit_length: f64 = (0..length).map(lit).sum();
    let share = |pixel: usize| {
        let own = wanted.get(pixel.wrapping_sub(margin)).map_or(0.0, |power| power / want);
        (SHAPED * own + (1.0 - SHAPED) * lit(pixel) / lit_length).max(f64::MIN_POSITIVE)
    };
    let (mut sent, mut landed, mut pixel) = (0.0, 0.0, 0);
    let slope = |(source, power): (usize, &f64)| {
        let left = sent + power / supply / 2.0;
        sent += power / supply;
        while pixel + 1 < length && landed + share(pixel) < left {
            (landed, pixel) = (landed + share(pixel), pixel + 1);
        }
        let within = ((left - landed) / share(pixel)).min(1.0) - 0.5;
        let to = pixel as f64 + within - (length / 2) as f64;
        let from = source as f64 - (supplied.len() / 2) as f64;
        // Where the light cannot be moved so far, it is moved as far as it can be.
        let slope =
            if deflection.distance == 0.0 { 0.0 } else { (to - from) / deflection.distance };
        slope.clamp(-deflection.limit, deflection.limit)
    };
    let integrate = |phase: &mut f64, slope: f64| {
        *phase += slope;
        Some(*phase - slope / 2.0)
    };
    supplied.iter().enumerate().map(slope).scan(0.0, integrate).collect()
}
