//! Phase retrieval, as `image` and `depth` offer it.

use std::path::Path;

use serde_json::Value as Json;

use super::encoder::{self, Encoder};
use super::layers::Layers;
use super::lighting::{Filtering, Lighting, tell_of_iris};
use super::report::Stage;
use super::run::Run;
use super::settings::{Group, Parsed, Text, choices, settings};
use super::units::{show_count, show_length, show_number};
use super::values::File;
use crate::io::{self, FieldFormat};
use crate::optimize::{Algorithm, Options, Plan};
use crate::panel::Levels;
use crate::{DeviceField, Error, Field, Optics, Result, encode};

/// In dB. A picture below this, where the light has little room to move, gets advice.
const POOR: f64 = 25.0;

settings! {
    /// Whether the phase is searched for.
    pub(super) struct Choice under "Phase retrieval" {
        /// How a phase-only hologram is searched for: by L-BFGS, by Gerchberg-Saxton, or not at
        /// all. `auto` is lbfgs if an output or the preview is a phase-only image, and else none
        optimize: Search = "auto",
    }
}

settings! {
    /// How it is searched for.
    pub(super) struct Effort under "Phase retrieval" {
        /// Round trips of the light, for each wavelength. A panel with coarse levels takes as many
        /// again
        iterations: u64 = "50",
        /// Trades the picture's quality for its brightness, from 0 to 1; try 0.01
        efficiency_weight: Number = "0",
        /// A hologram to start from, such as the last frame's: a field or a phase image
        start: Option<File>,
    }
}

settings! {
    /// What a scene with depth is held to.
    pub(super) struct Focusing under "Phase retrieval" {
        /// The most layers of an optimised scene, up to 64. Each costs as much as a flat picture
        focal_planes: u64 = "5",
        /// How much an optimised scene blurs out of focus, as a share of the panel's aperture,
        /// from 0 to 1. More gives a shallower focus, and more grain
        blur: Number = "0.25",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    Auto,
    None,
    Gs,
    Lbfgs,
}

choices!(Search {
    "auto" => Search::Auto,
    "none" => Search::None,
    "gs" => Search::Gs,
    "lbfgs" => Search::Lbfgs,
});

/// A plain number.
#[derive(Debug, Clone, Copy)]
pub(super) struct Number(f64);

impl Text for Number {
    const HINT: &'static str = "NUMBER";

    fn parse(text: &str) -> Parsed<Self> {
        text.parse().map(Self).map_err(|_| format!("`{text}` is not a number, like 0.1"))
    }

    fn record(&self) -> Json {
        self.0.into()
    }
}

/// A search that is to be made.
pub(super) struct Retrieval {
    pub(super) options: Options,
    search: Search,
    start: Option<Field>,
    is_filtered: bool,
}

impl Retrieval {
    /// `None` if the hologram is to be direct. The levels and the encoder are those of the panel
    /// that will show it, and `of_depth` says that the command has [`Focusing`].
    pub(super) fn choose(
        run: &mut Run,
        optics: &Optics,
        (levels, encoder): (Option<&Levels>, Option<&encode::Options>),
        of_depth: bool,
    ) -> Result<Option<Self>> {
        let search = match run.unrecorded::<Choice>()?.optimize {
            Search::Auto if levels.is_some() => Search::Lbfgs,
            Search::Auto => Search::None,
            given => given,
        };
        run.record("optimize", search.record());
        run.fact("optimize", search.record());
        if search == Search::None {
            let groups = [Run::given::<Effort>, Run::given::<Lighting>, Run::given::<Filtering>];
            let groups = groups.into_iter().chain(of_depth.then_some(Run::given::<Focusing> as _));
            for label in groups.flat_map(|given| given(run)).collect::<Vec<_>>() {
                run.warn(format!(
                    "{label} only affects an optimised hologram; add --optimize lbfgs"
                ));
            }
            return Ok(None);
        }
        let count = |number: u64| number.try_into().unwrap_or(usize::MAX);
        let Effort { iterations, efficiency_weight: Number(weight), start } = run.settings()?;
        let mut options = Options::new().iterations(count(iterations)).efficiency_weight(weight);
        if search == Search::Gs {
            options = options.algorithm(Algorithm::GerchbergSaxton);
        }
        if of_depth {
            let Focusing { focal_planes, blur: Number(blur) } = run.settings()?;
            options = options.focal_planes(count(focal_planes)).blur(blur);
        }
        options.check()?;
        let iris = run.unrecorded::<Filtering>()?.iris(optics)?;
        if let Some(iris) = iris {
            tell_of_iris(run, iris);
            options = options.iris(iris);
        }
        run.enter(Stage::Read)?;
        options = options.beam(run.settings::<Lighting>()?.beam()?);
        let start = start.map(|File(path)| read_start(run, &path, optics)).transpose()?;
        run.enter(Stage::Plan)?;
        let options = encoder.cloned().into_iter().fold(options, Options::encoder);
        Ok(Some(Self { options, search, start, is_filtered: iris.is_some() }))
    }

    /// Runs a plan that was made with [`Self::options`], and tells how good the hologram is.
    pub(super) fn solve(
        &self,
        run: &mut Run,
        mut plan: Plan,
        far_field: bool,
    ) -> Result<DeviceField> {
        let mut hologram = plan.field()?;
        self.start.iter().try_for_each(|start| hologram.write(start))?;
        run.enter(Stage::Compute)?;
        let solve = if self.start.is_some() { Plan::refine } else { Plan::run };
        let quality = solve(&mut plan, &mut hologram, run.monitor())?;
        let (psnr, efficiency) = (quality.psnr(), quality.efficiency());
        let over = match plan.planes().len() {
            1 => String::new(),
            count => format!(" over {}", show_count(count, "focal plane")),
        };
        run.note(format!(
            "optimised: PSNR {psnr:.2} dB{over} (of amplitude, peak 1, after the best scale), \
             efficiency {}",
            show_number(efficiency)
        ));
        run.fact("method", self.search.record());
        run.fact("psnr", psnr);
        run.fact("psnr_domain", "amplitude");
        run.fact("efficiency", efficiency);
        if psnr < POOR && !far_field && !self.is_filtered {
            advise_on_distance(run, &plan, hologram.optics());
        }
        Ok(hologram)
    }
}

/// A phase only steers light, and at z it has moved by at most λz/2p. Unless that is a good part of
/// the picture, the dark areas cannot be emptied.
fn advise_on_distance(run: &mut Run, plan: &Plan, optics: &Optics) {
    let (size, pitch) = (plan.region().size(), optics.grid().pitch());
    let [x, y] =
        [0, 1].map(|i| size[i] as f64 * pitch[i] * pitch[i] / optics.shortest_wavelength());
    let enough = x.min(y) / 2.0;
    if plan.planes().iter().any(|z| z.abs() < enough) {
        run.warn(format!(
            "this near the panel, a phase cannot move the light far enough; keep the scene {} or \
             more away, or add --iris auto",
            show_length(enough)
        ));
    }
}

/// A stored field, or a phase image with its recorded corrections undone.
fn read_start(run: &mut Run, path: &Path, optics: &Optics) -> Result<Field> {
    let show = |it: &[usize]| format!("{} of {}x{}", show_count(it[0], "channel"), it[2], it[1]);
    let check = |shape: &[usize]| {
        let (name, has, needed) = (path.display(), show(shape), show(&optics.shape()));
        let reason = format!("{name} has {has}, and this job {needed}");
        if has == needed { Ok(()) } else { Err(Error::invalid("start", reason)) }
    };
    if FieldFormat::of(path).is_some() {
        let values = io::read_field(path)?.into_array();
        check(values.shape())?;
        return Field::new(optics, values);
    }
    let (stored, mut layers) = (io::read_fringes(path)?, Layers::default());
    check(stored.levels.shape())?;
    encoder::inherit(&mut layers, &stored.record.job, path)?;
    let settings = Encoder::read(&layers)?;
    let options = settings.calibrate(run, optics, settings.bits_or(stored.bits))?.options;
    encode::decode(stored.levels.view(), optics, &vec![1.0; optics.channels()], &options)
}
