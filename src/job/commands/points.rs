//! `points`: the hologram of a point cloud.

use serde_json::{Value as Json, json};

use super::Command;
use crate::io::{self, Model as ModelFile};
use crate::job::groups::{Destination, Encoder, Hardware, Numerics, Panel, Reporting};
use crate::job::report::Stage;
use crate::job::run::Run;
use crate::job::settings::{Group, Parsed, Text, choices, settings};
use crate::job::sink::Sink;
use crate::job::subframes::Series;
use crate::job::units::{Quantity, show_count, show_length, show_number};
use crate::job::values::{Distance, Input, Offset, Rotation, miscount};
use crate::point_cloud::{self, Method, Model, Options, Plan, PointCloud, Report, Transform};
use crate::{Optics, Phase, Result};

pub(super) const COMMAND: Command = Command {
    name: "points",
    groups: &[
        Scene::SETTINGS,
        Panel::SETTINGS,
        Waves::SETTINGS,
        Numerics::SETTINGS,
        Hardware::SETTINGS,
        Destination::SETTINGS,
        Series::SETTINGS,
        Encoder::SETTINGS,
        Reporting::SETTINGS,
    ],
    run,
};

settings! {
    /// The model, and where it is put.
    struct Scene under "Scene" {
        /// The points: PLY, XYZ or CSV, or the vertices of OBJ or STL
        scene: Input,
        /// Where the scene is: a real image in front of the panel, or a virtual one behind it if
        /// negative. If not given, width * pitch^2 / wavelength; or 0 with --scale
        z: Option<Distance>,
        /// Metres per model unit (0.001 or 1mm), or one for each axis. The model then keeps its
        /// own origin; without this it is centred and fitted to the panel
        scale: Option<Scale>,
        /// Turn the model about x, then y, then z, as in 0,30deg,0
        rotate: Rotation = "0,0,0",
        /// Then move it, as in 1mm,0,-5mm
        shift: Offset = "0,0,0",
        /// The plane that --preview and `reconstruct` focus on. If not given, --z; or the scene's
        /// middle, if it lies elsewhere
        focus: Option<Distance>,
    }
}

settings! {
    /// The points' waves.
    struct Waves under "Computing" {
        /// A point's wave: spherical (Rayleigh-Sommerfeld) or paraxial
        model: Model = "rs",
        /// How the waves are added; `auto` is the fastest way that meets the tolerance
        method: Method = "auto",
        /// The points' phases; `auto` is the file's if it has any, else random
        phase: Phase = "auto",
    }
}

choices!(Model { "rs" => Model::RayleighSommerfeld, "fresnel" => Model::Fresnel });
choices!(Method { "auto" => Method::Auto, "sum" => Method::Sum });

/// Metres per model unit, along x, y and z.
#[derive(Debug, Clone, Copy)]
struct Scale([f64; 3]);

impl Text for Scale {
    const HINT: &'static str = "S";

    fn parse(text: &str) -> Parsed<Self> {
        let factors = match Quantity::list(text)?[..] {
            [all] => [all.metres()?; 3],
            [x, y, z] => [x.metres()?, y.metres()?, z.metres()?],
            _ => return Err(miscount(text, "one factor, or three for x, y and z")),
        };
        match factors == [0.0; 3] {
            true => Err("0 leaves nothing of the model; leave it out to fit the model".into()),
            false => Ok(Self(factors)),
        }
    }

    fn record(&self) -> Json {
        if self.0 == [self.0[0]; 3] { json!(self.0[0]) } else { json!(self.0) }
    }
}

fn run(run: &mut Run) -> Result<()> {
    let scene: Scene = run.settings()?;
    let optics = run.settings::<Panel>()?.optics()?;
    let Waves { model, method, phase } = run.settings()?;
    let Numerics { tolerance, .. } = run.settings()?;
    let (sink, file) = Sink::open(run, &optics, || io::read_model(&scene.scene.0))?;

    run.note(format!("read {}", show_count(file.cloud().len(), "point")));
    tell_of_model(run, &file);
    let mut cloud = file.into_cloud();
    place(run, &mut cloud, &scene, &optics)?;
    let mut options = Options::new().device(sink.device()).model(model).method(method).phase(phase);
    if let Some(tolerance) = tolerance {
        options = options.tolerance(tolerance.get());
    }
    sink.write_subframes(run, |run, seed| {
        let mut plan = Plan::new(&optics, &options.clone().seed(seed))?;
        let mut hologram = plan.field()?;

        run.enter(Stage::Compute)?;
        let report = plan.run(&cloud, &mut hologram, run.monitor())?;
        run.fact("method", report.method().record());
        warn_of_lost_points(run, &report, &cloud, &scene, &optics);
        Ok(hologram)
    })
}

/// Reports a model's count, and what was odd about its file.
pub(super) fn tell_of_model(run: &mut Run, file: &ModelFile) {
    run.fact("points", file.cloud().len());
    run.fact("dropped", file.dropped());
    file.warnings().iter().for_each(|warning| run.warn(warning));
    if file.dropped() > 0 {
        let points = show_count(file.dropped(), "point");
        run.warn(format!(
            "dropped {points} with a missing, NaN or infinite value; correct or remove them in \
             the file"
        ));
    }
}

/// Scales, rotates and moves the model's points to their places in metres.
fn place(run: &mut Run, cloud: &mut PointCloud, scene: &Scene, optics: &Optics) -> Result<()> {
    let (transform, default_z) = match scene.scale {
        Some(Scale(factors)) => (Transform::new().scale(factors).rotate(scene.rotate.0), 0.0),
        None => {
            fit(run, cloud, scene, optics)?;
            (Transform::new(), point_cloud::default_distance(optics))
        }
    };
    let z = scene.z.map_or(default_z, |Distance(z)| z);
    if scene.z.is_none() && scene.scale.is_none() {
        run.note(format!(
            "placed at --z {}, where a point lights the panel's width",
            show_length(z)
        ));
    }
    run.record("z", z);
    run.fact("z", z);
    cloud.transform(&transform.shift([0.0, 0.0, z]).shift(scene.shift.0))?;
    if let Some(focus) = middle_if_apart(cloud, z).filter(|_| scene.focus.is_none()) {
        run.record("focus", focus);
    }
    Ok(())
}

/// The points' median z, if nine tenths of them lie to one side of `z`.
fn middle_if_apart(cloud: &PointCloud, z: f64) -> Option<f64> {
    const SAMPLES: usize = 4096;
    let sample = cloud.positions().iter().step_by(cloud.len() / SAMPLES + 1);
    let mut depths: Vec<_> = sample.map(|point| point[2]).collect();
    depths.sort_by(f64::total_cmp);
    let tenth = |tenths: usize| depths.get(depths.len() * tenths / 10).copied();
    tenth(5).filter(|_| Some(z) < tenth(1) || Some(z) > tenth(9))
}

fn fit(run: &mut Run, cloud: &mut PointCloud, scene: &Scene, optics: &Optics) -> Result<()> {
    let fit = point_cloud::fit(cloud, optics.grid(), scene.rotate.0)?;
    let (scale, merged, outliers) = (fit.scale(), fit.merged(), fit.outliers());
    run.note(format!("centred and fitted to the panel, at scale {}", show_number(scale)));
    if merged > 0 {
        run.note(format!("left out {} at another's position", show_count(merged, "point")));
    }
    if outliers > 0 {
        run.note(format!("the fit ignores {}", show_count(outliers, "stray point")));
    }
    let center = fit.center();
    run.fact(
        "fit",
        json!({"scale": scale, "center": center, "merged": merged, "outliers": outliers}),
    );
    Ok(())
}

fn warn_of_lost_points(
    run: &mut Run,
    report: &Report,
    cloud: &PointCloud,
    scene: &Scene,
    optics: &Optics,
) {
    let distance = show_length(point_cloud::default_distance(optics));
    let further = format!("move the scene away from the panel with --z (try {distance})");
    let (grid, limit) = (optics.grid(), show_length(report.near_limit()));
    let [width, height] = [0, 1].map(|i| show_length(grid.size()[i] as f64 * grid.pitch()[i]));
    let inward = match scene.scale {
        Some(_) => "lower --scale, move the scene with --z or --shift, or leave --scale out",
        None if scene.shift.0 != [0.0; 3] => "lessen --shift, or move the scene further with --z",
        None => "remove stray points from the file, or move the scene further with --z",
    };
    let faults = [
        (report.in_plane(), format!("in the hologram's plane, z = 0, and dropped; {further}")),
        (report.too_near(), format!("nearer than {limit}, covering too few pixels; {further}")),
        (
            report.unreached(),
            format!("reaching no pixel of the {width} x {height} panel; {inward}"),
        ),
    ];
    for (count, fault) in faults.into_iter().filter(|&(count, _)| count > 0) {
        run.warn(format!("{count} of {} {fault}", show_count(cloud.len(), "point")));
    }
}
