//! Encoding, planned once for one panel.

use ndarray::Array3;

use super::{Encoding, Fringes, Options};
use crate::backend::Backend;
use crate::backend::fringes::{Intensity, Quantizer, Rule};
use crate::backend::phase::to_phase;
use crate::{DeviceField, Error, Grid, Optics, Result};

/// Encodes any number of fields with the same optics, and allocates nothing to do so.
#[derive(Debug)]
pub struct Plan {
    backend: Backend,
    quantizer: Quantizer,
    carriers: Vec<[u32; 3]>,
    intensities: Vec<Intensity>,
    fringes: Fringes,
}

impl Plan {
    /// Plans for fields with these optics.
    pub fn new(optics: &Optics, options: &Options) -> Result<Self> {
        check_reference(optics, options.reference_angle)?;
        let carrier = |&wavelength| carrier(optics.grid(), wavelength, options.reference_angle);
        let backend = Backend::open(options.device)?;
        Ok(Self {
            quantizer: Quantizer::new(&backend, optics)?,
            backend,
            carriers: optics.wavelengths().iter().map(carrier).collect(),
            intensities: vec![Intensity::default(); optics.channels()],
            fringes: Fringes {
                optics: optics.clone(),
                encoding: options.encoding,
                levels: Array3::zeros(optics.shape()),
                powers: vec![0.0; optics.channels()],
            },
        })
    }

    /// Encodes a field. Only the levels come back from the device.
    pub fn run(&mut self, field: &DeviceField) -> Result<&Fringes> {
        let Fringes { optics, encoding, levels, powers } = &mut self.fringes;
        let values = field.values(optics, &self.backend)?;
        self.quantizer.measure(values, &mut self.intensities)?;
        if !self.intensities.iter().all(|channel| channel.total.is_finite()) {
            return Err(Error::invalid(
                "field",
                "it has values that are NaN, or beyond about 1e16",
            ));
        }

        let rules = self.carriers.iter().zip(&self.intensities).map(|(&carrier, channel)| {
            let gain = 127.5 / if channel.peak > 0.0 { channel.peak.sqrt() as f32 } else { 1.0 };
            Rule { carrier, gain: (*encoding == Encoding::Bipolar).then_some(gain) }
        });
        self.quantizer.quantize(values, rules, levels.as_slice_mut().expect("standard layout"))?;

        // A phase image passes all of its laser's light; a bipolar one passes |u| / its largest.
        let power = |channel: &Intensity| match encoding {
            Encoding::Phase => channel.total,
            Encoding::Bipolar => channel.peak,
        };
        let brightest = self.intensities.iter().map(power).fold(0.0, f64::max);
        for (relative, channel) in powers.iter_mut().zip(&self.intensities) {
            *relative = if brightest > 0.0 { power(channel) / brightest } else { 1.0 };
        }
        Ok(&self.fringes)
    }
}

/// Refuses a reference wave whose fringes are finer than two pixels.
pub(super) fn check_reference(optics: &Optics, angles: [f64; 2]) -> Result<()> {
    for (angle, pitch) in angles.into_iter().zip(optics.grid().pitch()) {
        let limit = (optics.shortest_wavelength() / (2.0 * pitch)).min(1.0).asin();
        if !(-limit..=limit).contains(&angle) {
            let (angle, limit) = (angle.to_degrees(), limit.to_degrees());
            let reason = format!("{angle:.3}° is past ±{limit:.3}°, where the fringes would alias");
            return Err(Error::invalid("reference angle", reason));
        }
    }
    Ok(())
}

/// The reference wave's phase at pixel (0, 0), per column and per row.
pub(super) fn carrier(grid: Grid, wavelength: f64, angles: [f64; 2]) -> [u32; 3] {
    let [fx, fy] = angles.map(|angle| angle.sin() / wavelength);
    let [px, py] = grid.pitch();
    [fx * grid.x(0) + fy * grid.y(0), fx * px, -fy * py].map(to_phase)
}
