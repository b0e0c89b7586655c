//! `points`: the hologram of a point cloud.

use super::Command;
use crate::io::{self, Model as ModelFile};
use crate::job::coloring::Coloring;
use crate::job::groups::{Destination, Encoder, Hardware, Numerics, Panel, Reporting};
use crate::job::placement::{Placement, place, warn_of_lost_points};
use crate::job::report::Stage;
use crate::job::run::Run;
use crate::job::settings::{Group, Text, choices, settings};
use crate::job::sink::Sink;
use crate::job::subframes::Series;
use crate::job::units::show_count;
use crate::job::values::Input;
use crate::point_cloud::{Method, Model, Options, Plan};
use crate::{Phase, Result};

pub(super) const COMMAND: Command = Command {
    name: "points",
    groups: &[
        Scene::SETTINGS,
        Placement::SETTINGS,
        Coloring::SETTINGS,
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
    /// The model.
    struct Scene under "Scene" {
        /// The points: PLY, XYZ or CSV, or the vertices of OBJ or STL
        scene: Input,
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
choices!(Method { "auto" => Method::Auto, "sum" => Method::Sum, "wrp" => Method::RecordingPlanes });

fn run(run: &mut Run) -> Result<()> {
    let scene: Scene = run.settings()?;
    let placement: Placement = run.settings()?;
    let optics = run.settings::<Panel>()?.optics()?;
    let Waves { model, method, phase } = run.settings()?;
    let Numerics { tolerance, .. } = run.settings()?;
    let (sink, file) = Sink::open(run, &optics, || io::read_model(&scene.scene.0))?;

    run.note(format!("read {}", show_count(file.cloud().len(), "point")));
    tell_of_model(run, &file);
    let mut cloud = run.settings::<Coloring>()?.cloud(file.into_cloud(), &optics)?;
    place(run, &mut cloud, &placement, &optics)?;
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
        warn_of_lost_points(run, &report, &cloud, &placement, &optics);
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
