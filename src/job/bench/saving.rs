//! Writing a bench as a panel file.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use ndarray::Array2;
use serde_json::{Map, Value as Json, json};

use super::groups::{Aperture, Channels, Encoder, Eyepiece, Objective, Panel, Parts, Sensor};
use super::panel_file::setting;
use crate::io::{self, Batch};
use crate::job::settings::{
    Aberration, BeamSource, Bits, Blurs, Cone, Depth, Depths, Distance, Flip, Given, Grays, Group,
    Layers, Number, Offset, OrNone, Pitch, Placements, Range, Share, Shares, Sides, Sign, Size,
    Steps, Tables, Tilt, Value, Wavelengths,
};
use crate::panel::{self, Profile};
use crate::{Bench, Error, Optics, Result, encode};

/// Writes the panel file that [`read_bench`](super::read_bench) and `--slm` take as this bench.
///
/// For `a.toml`, the look-up tables go beside it to `a-lut-0.csv` and so on, the flatness maps to
/// `a-flatness-0.npy`, the wavefronts to `a-wavefront-0.npy` and `a-zero-order-phase-0.npy`, and a measured
/// beam to `a-beam.npy`, or each channel's to `a-beam-0.npy`. All are written, or none.
pub fn write_bench(path: impl AsRef<Path>, optics: &Optics, bench: &Bench) -> Result<()> {
    let mut batch = Batch::default();
    add_bench(&mut batch, path.as_ref(), (optics, bench), Map::new())?;
    batch.commit()
}

/// The same as a part of a batch. The `overrides` replace its settings. Returns the files beside it.
pub(in crate::job) fn add_bench(
    batch: &mut Batch,
    path: &Path,
    (optics, bench): (&Optics, &Bench),
    overrides: Map<String, Json>,
) -> Result<Vec<PathBuf>> {
    bench.check(optics)?;
    let (grid, mut beside) = (optics.grid(), Beside { path, batch, files: Vec::new() });
    let wavelength = Wavelengths(optics.wavelengths().into());
    let mut values =
        Panel { size: Sides(grid.size()), pitch: Pitch(grid.pitch()), wavelength }.to_record();
    values.extend(parts(bench).to_record());
    let offsets = Depths(bench.focus_offsets.iter().copied().map(Depth::Metres).collect());
    let focus_offset = OrNone(Some(offsets).filter(|it| !it.0.is_empty()));
    values.extend(Aperture { iris: bench.iris.map(Cone::from), focus_offset }.to_record());
    values.extend(Objective::of(bench).to_record());
    if let Profile::Measured(intensity) = bench.beam.profile() {
        let (name, file) = beside.name("beam.npy")?;
        io::write_array(beside.batch, &file, intensity.view())?;
        values.insert("beam".into(), name);
    } else if let Profile::Each(beams) = bench.beam.profile() {
        let maps = beams.iter().map(|beam| beam.amplitudes(grid).map(|it| it.pow2()));
        beside.write_maps("beam", &maps.collect::<Result<Vec<_>>>()?, &mut values)?;
    }
    if let Some(camera) = &bench.camera {
        let (camera_size, camera_levels) = (Some(Size(camera.size())), camera.range().map(Range));
        let camera_place = Some(Placements(camera.places.clone()));
        values.extend(Sensor { camera_size, camera_place, camera_levels }.to_record());
    }
    if let Some(options) = &bench.encoder {
        values.extend(encoder(options, optics)?.to_record());
        beside.write_tables(&options.panel, &mut values)?;
    }
    values.extend(overrides);
    let text = lines(values)?;
    beside.batch.write(path, |file| file.write_all(text.as_bytes()))?;
    Ok(beside.files)
}

/// A panel's settings that a [`Bench`] does not hold, and that its file must still have.
pub(in crate::job) fn carried(layers: &Layers) -> Result<Map<String, Json>> {
    let mut values = Eyepiece::read(layers)?.to_record();
    values.extend(
        Channels::read(layers)?.split_channels.then(|| ("split-channels".into(), true.into())),
    );
    values
        .extend(Encoder::read(layers)?.is_packed().then(|| ("bits".into(), Bits::Packed.record())));
    Ok(values)
}

/// All but a measured beam.
fn parts(bench: &Bench) -> Parts {
    Parts {
        beam: match bench.beam.profile() {
            Profile::Gaussian { waist, center } => Some(BeamSource::Waist(*waist, *center)),
            _ => None,
        },
        fill_factor: bench.fill_factor.map(Share),
        zero_order: Some(Shares(bench.zero_orders.clone())).filter(|it| !it.0.is_empty()),
    }
}

/// All but the tables. What is ideal is left out.
fn encoder(options: &encode::Options, optics: &Optics) -> Result<Encoder> {
    let panel = &options.panel;
    let number = |number| (number != 0.0).then_some(Number(number));
    let levels =
        Some(panel.level_phases.clone()).filter(|rows| !rows.is_empty()).map(Steps::Measured);
    let is_shared = panel.level_phases.len() == 1 && optics.channels() > 1;
    let two_pi_levels = Some(panel.two_pi_levels.clone()).filter(|levels| !levels.is_empty());
    Ok(Encoder {
        slm: None,
        encoding: options.encoding,
        reference_angle: Tilt(
            options.reference_point.map_or(options.reference_angle, |_| [0.0; 2]),
        ),
        reference_point: OrNone(options.reference_point.map(Offset)),
        sideband: options.encoding.has_sideband().then_some(options.sideband),
        anti_alias: number(options.anti_alias),
        threshold: number(options.threshold),
        bits: Some(Bits::Plain(panel.bits)),
        levels: OrNone(levels.or(panel.level_count.map(Steps::Even))),
        levels_wavelength: is_shared.then(|| Wavelengths(optics.wavelengths().into())),
        phase_sign: panel.inverted.then_some(Sign::Negative),
        two_pi_level: OrNone(two_pi_levels.map(Grays)),
        lut: Tables::default(),
        flatness: Tables::default(),
        flatness_level: None,
        wavefront: Tables::default(),
        zero_order_phase: Tables::default(),
        crosstalk: OrNone(Some(Blurs(panel.crosstalk.clone())).filter(|it| !it.0.is_empty())),
        grating: (panel.grating != [0.0; 2]).then_some(Tilt(panel.grating)),
        lens: OrNone(panel.lens.map(Distance)),
        zernike: OrNone(aberration(panel)?),
        zernike_radius: panel.zernike_radius.map(Distance),
        flip: (panel.flip != [false; 2]).then_some(Flip::of(panel.flip)),
        bit_planes: OrNone(None),
        electrodes: OrNone(None),
        electrode_codes: None,
        electrode_flip: None,
    })
}

/// A setting has one numbering, and each term once, so the terms are summed under ANSI's.
fn aberration(panel: &panel::Panel) -> Result<Option<Aberration>> {
    let mut sums = BTreeMap::<usize, [f64; 2]>::new();
    for (term, [radians, metres]) in &panel.zernike {
        let (index, factor) = term.as_ansi();
        let sum = sums.entry(index).or_default();
        *sum = [sum[0] + factor * radians, sum[1] + factor * metres];
    }
    let mut terms = Vec::new();
    for (index, sizes) in sums {
        for (size, unit) in sizes.into_iter().zip(["rad", "m"]).filter(|(size, _)| *size != 0.0) {
            terms.push(format!("{index}={size:?}{unit}"));
        }
    }
    if terms.is_empty() {
        return Ok(None);
    }
    let text = Given::text(format!("ansi:{}", terms.join(",")));
    Aberration::parse(&text).map(Some).map_err(|why| Error::invalid("zernike", why))
}

/// The file's text. A value that its setting would refuse is an error now, and not when it is read.
fn lines(values: Map<String, Json>) -> Result<String> {
    let mut text = String::new();
    for (name, mut value) in values {
        let refuse = |why| Error::invalid(name.as_str(), why);
        let setting = setting(&name).map_err(refuse)?;
        (setting.check)(&Given::from(&value)).map_err(refuse)?;
        // In a file, a long bare distance is taken for a slip.
        if setting.hint == Distance::HINT {
            value = format!("{value}m").into();
        }
        let value = toml::Value::try_from(value).map_err(|why| refuse(why.to_string()))?;
        text += &format!("{name} = {value}\n");
    }
    Ok(text)
}

/// The files beside the panel file `path`.
struct Beside<'a> {
    path: &'a Path,
    batch: &'a mut Batch,
    files: Vec<PathBuf>,
}

impl Beside<'_> {
    /// A file's name as the panel file has it, and its path.
    fn name(&mut self, ending: &str) -> Result<(Json, PathBuf)> {
        let stem = self.path.file_stem().and_then(|stem| stem.to_str());
        let Some(stem) = stem.filter(|stem| !stem.contains(char::is_control)) else {
            return Err(Error::invalid("path", "a panel file's name must be printable Unicode"));
        };
        let name = format!("{stem}-{ending}");
        self.files.push(self.path.with_file_name(&name));
        Ok((json!(name), self.path.with_file_name(name)))
    }

    fn write_tables(&mut self, panel: &panel::Panel, values: &mut Map<String, Json>) -> Result<()> {
        let mut names = Vec::new();
        for (channel, lut) in panel.luts.iter().enumerate() {
            let (name, file) = self.name(&format!("lut-{channel}.csv"))?;
            io::write_lut(self.batch, &file, lut)?;
            names.push(name);
        }
        values.extend((!names.is_empty()).then(|| ("lut".into(), names.into())));
        self.write_maps("flatness", &panel.flatness, values)?;
        self.write_maps("wavefront", &panel.wavefront, values)?;
        self.write_maps("zero-order-phase", &panel.zero_order_phase, values)
    }

    fn write_maps(
        &mut self,
        key: &str,
        maps: &[Array2<f32>],
        values: &mut Map<String, Json>,
    ) -> Result<()> {
        let mut names = Vec::new();
        for (channel, map) in maps.iter().enumerate() {
            let (name, file) = self.name(&format!("{key}-{channel}.npy"))?;
            io::write_array(self.batch, &file, map.view())?;
            names.push(name);
        }
        values.extend((!names.is_empty()).then(|| (key.into(), names.into())));
        Ok(())
    }
}
