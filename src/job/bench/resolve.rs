//! The one place where settings become a [`Bench`].

use std::path::PathBuf;

use serde_json::{Map, Value as Json, json};

use super::advice::{warn_of_aliasing, warn_of_unused};
use super::calibration::Calibration;
use super::groups::{Aperture, Encoder, Eyepiece, Objective, Panel, Parts, Sensor, Uses};
use crate::encode::Encoding;
use crate::job::journal::Journal;
use crate::job::settings::{
    BeamSource, Cone, Depths, Group, Layers, OrNone, Origin, Share, Shares, Value, Wavelengths,
    show_length, show_list,
};
use crate::panel::{Beam, Iris};
use crate::values::require;
use crate::{Bench, Camera, Error, Optics, Result, io};

/// The share by which a laser may be tuned away from its calibration.
const TUNING: f64 = 0.01;

/// A bench whose files have been read.
#[derive(Default)]
pub(in crate::job) struct Resolved {
    pub(in crate::job) bench: Bench,
    /// The files that it names, which no output may replace.
    pub(in crate::job) files: Vec<PathBuf>,
    /// What a record needs for the same bench to be built again.
    pub(in crate::job) record: Map<String, Json>,
}

/// The bench that `layers` describe, checked against the optics. What `uses` leaves out is ideal,
/// and its files are not read.
pub(in crate::job) fn resolve(
    layers: &Layers,
    optics: &Optics,
    uses: Uses,
    journal: &mut Journal,
) -> Result<Resolved> {
    let mut resolved = Resolved::default();
    resolved.bench.camera = camera(layers, optics)?;
    if let Some(bits) = uses.bits {
        resolved.add_encoder(layers, optics, bits, journal)?;
    }
    if uses.light || uses.bits.is_some() {
        resolved.add_light(layers, uses)?;
    }
    if uses.iris {
        let Aperture { iris, focus_offset: OrNone(offsets) } = Aperture::read(layers)?;
        let is_mirrors = resolved.bench.encoding().encoding == Encoding::BinaryAmplitude;
        let needs_iris = is_mirrors
            && !uses.lens
            && !layers.origins(Encoder::setting("encoding")).any(|it| *it == Origin::Record);
        resolved
            .add_iris(iris.unwrap_or(if needs_iris { Cone::Auto } else { Cone::None }), optics)?;
        // A camera tells that the optics do not follow an iris which is merely off centre.
        if resolved.bench.iris.is_some() && resolved.bench.camera.is_some() {
            resolved.record.extend(Sensor::read(layers)?.to_record());
        }
        if let Some(Depths(offsets)) = offsets {
            let scales = Eyepiece::read(layers)?.scales();
            let metres = offsets.into_iter().map(|it| scales.length("focus-offset", it));
            resolved.bench.focus_offsets = metres.collect::<Result<_>>()?;
            resolved.record.insert("focus-offset".into(), json!(resolved.bench.focus_offsets));
        }
    }
    if uses.lens {
        let lens = Objective::read(layers)?;
        resolved.bench = lens.fit(resolved.bench);
        resolved.record.extend(lens.to_record());
    }
    resolved.bench.check(optics)?;
    Ok(resolved)
}

impl Resolved {
    fn add_encoder(
        &mut self,
        layers: &Layers,
        optics: &Optics,
        default_bits: u32,
        journal: &mut Journal,
    ) -> Result<()> {
        let (mut encoder, mut record) = (Encoder::read(layers)?, Map::new());
        let phases;
        (phases, encoder.levels_wavelength) = encoder.level_phases(optics)?;
        let bits = encoder.bits_or(default_bits);
        let mut tables =
            Calibration { encoder: &encoder, bits, layers, journal, record: &mut record };
        let (mut luts, flatness) = (tables.luts()?, tables.flatness()?);
        let wavefront = tables.radians(&encoder.wavefront, "wavefront-checksum")?;
        let zero_order_phase =
            tables.radians(&encoder.zero_order_phase, "zero-order-phase-checksum")?;
        let is_bilevel = encoder.is_bilevel(default_bits);
        if is_bilevel {
            let is_plain = luts.is_empty() && phases.is_empty() && encoder.two_pi_level.0.is_none();
            require(is_plain, "bits", || {
                "one bit is on or off, and takes no look-up table, 2π level or phases; give 8"
                    .into()
            })?;
            luts = vec![vec![0, 255]];
        }
        let has_both = encoder.reference_point.0.is_some() && encoder.reference_angle.0 != [0.0; 2];
        require(!has_both, "reference point", || {
            "its place sets the angle; leave out --reference-angle".into()
        })?;
        let options = encoder.options(bits).adjust_panel(|panel| {
            panel
                .luts(luts)
                .flatness(flatness)
                .wavefront(wavefront)
                .zero_order_phase(zero_order_phase)
                .level_phases_by_channel(phases)
        });
        options.panel.check(optics)?;
        warn_of_unused(&encoder, layers, journal);
        warn_of_aliasing(&encoder, optics, journal);

        self.record.extend(encoder.to_record());
        self.record.extend(record);
        if is_bilevel || (bits != 8 && !encoder.is_packed()) {
            self.record.insert("bits".into(), if is_bilevel { 1 } else { bits }.into());
        }
        self.files.extend(
            [
                encoder.lut.files,
                encoder.flatness.files,
                encoder.wavefront.files,
                encoder.zero_order_phase.files,
            ]
            .concat(),
        );
        self.bench.encoder = Some(options);
        Ok(())
    }

    /// The beam, and what the pixels do to it.
    fn add_light(&mut self, layers: &Layers, uses: Uses) -> Result<()> {
        let parts = Parts::read(layers)?;
        self.bench.fill_factor = parts.fill_factor.map(|Share(share)| share);
        let shares = parts.zero_order.as_ref().map_or(&[][..], |Shares(shares)| shares);
        self.bench = std::mem::take(&mut self.bench).zero_orders(shares);
        self.record.extend(parts.to_record());

        let Some(source) = &parts.beam else { return Ok(()) };
        if let BeamSource::Files(paths) = source {
            self.files.extend_from_slice(paths);
            // One that cannot be read is told of when it is needed.
            if let Ok(checksums) =
                paths.iter().map(|it| io::file_checksum(it)).collect::<Result<Vec<_>>>()
            {
                self.record.insert("beam-checksum".into(), json!(checksums));
            }
        }
        let has_amplitude =
            self.bench.encoder.as_ref().is_some_and(|it| it.encoding.has_amplitude());
        if uses.light || has_amplitude {
            let origin = layers.given(Parts::setting("beam")).map(|(origin, _)| origin);
            let beam = match beam(source) {
                Err(Error::Io { path, cause }) if origin == Some(&Origin::Record) => {
                    let reason = format!("{cause}; --beam names the beam's file, or takes `flat`");
                    return Err(Error::format(&path, None, reason));
                }
                beam => beam?,
            };
            self.bench = std::mem::take(&mut self.bench).beam(beam);
        }
        Ok(())
    }

    fn add_iris(&mut self, cone: Cone, optics: &Optics) -> Result<()> {
        let iris = match cone {
            Cone::None => return Ok(()),
            Cone::Auto => Iris::widest(optics),
            Cone::Beside(diameter) => Iris::beside_axis(diameter)?,
            Cone::Placed([diameter, x, y]) => Iris::new(diameter, [x, y])?,
        };
        self.record.insert("iris".into(), Cone::from(iris).record());
        self.bench.iris = Some(iris);
        Ok(())
    }
}

/// Only a calibration has one, and all that it has found holds for its own wavelengths alone.
fn camera(layers: &Layers, optics: &Optics) -> Result<Option<Camera>> {
    let (camera, own) =
        (Sensor::read(layers)?.camera()?, layers.of_panel(Panel::setting("wavelength")));
    if let Some(Ok(Wavelengths(own))) = own.filter(|_| camera.is_some()).map(Wavelengths::parse) {
        let is_near = |(own, used): (&f64, &f64)| (used / own - 1.0).abs() < TUNING;
        require(
            own.len() == optics.channels() && own.iter().zip(optics.wavelengths()).all(is_near),
            "wavelength",
            || {
                format!(
                    "the panel file is a calibration at {}; use just those, or calibrate for this light",
                    show_list(&own, show_length)
                )
            },
        )?;
    }
    Ok(camera)
}

fn beam(source: &BeamSource) -> Result<Beam> {
    match source {
        BeamSource::Flat => Ok(Beam::flat()),
        BeamSource::Waist(waist, center) => Beam::gaussian_at(*waist, *center),
        BeamSource::Files(paths) => {
            paths.iter().map(io::read_beam).collect::<Result<_>>().map(Beam::by_channel)
        }
        BeamSource::Intensity(intensity) => Beam::measured(intensity.view()),
    }
}
