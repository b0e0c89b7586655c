//! Where a model is put, and what is said of that.

use serde_json::json;

use crate::job::bench::{Eyepiece, tell_of_sight};
use crate::job::commands::search::{Method as Searching, Search, tell_of_region};
use crate::job::journal::Journal;
use crate::job::resolve::{Merged, Showing, record_depth};
use crate::job::settings::{
    Angle, Depth, Distance, Offset, Rotation, Scale, Scales, Sides, Spot, Value, choices, settings,
    show_count, show_length, show_number,
};
use crate::point_cloud::{Camera, Method, Model, Placed, Placement, Report, default_distance};
use crate::values::require;
use crate::{Bench, Grid, Optics, Result, picture};

settings! {
    /// Where a model is put.
    pub(crate) struct Placing under "Scene" {
        /// Where the scene is: a real image in front of the panel, or a virtual one behind it if
        /// negative. If not given, width * pitch^2 / wavelength; or 0 with --scale
        z: Option<Depth>,
        /// The central pixels that the model is fitted to, and that an optimised hologram holds: dark
        /// where there is no model. The whole panel if not given
        region: Option<Sides>,
        /// Metres per model unit (0.001 or 1mm), or one for each axis. The model then keeps its
        /// own origin; without this it is centred and fitted to the panel
        scale: Option<Scale>,
        /// Turn the model about x, then y, then z, anticlockwise as seen from the axis's positive
        /// end, as in 0,30deg,0
        rotate: Rotation = "0,0,0",
        /// Then move it, as in 1mm,0,-5mm
        shift: Offset = "0,0,0",
        /// The plane that --preview and `reconstruct` focus on. If not given, --z; or the points'
        /// median z, if nine tenths of them lie to one side of that
        focus: Option<Depth>,
        /// The depth about that plane which `reconstruct --planes` spans; the scene's if not given.
        /// A sequence has no default
        focus_depth: Option<Distance>,
    }
}

settings! {
    /// A model in perspective.
    pub(crate) struct Viewpoint under "Camera" {
        /// Show the model in perspective from this place, in its own units and axes, as in 0,1.6,3. The view
        /// fills the panel, and --rotate only stands the model upright
        camera: Option<Spot>,
        /// The point that the camera looks at, and that --frames turns the model about; its middle if not
        /// given
        aim: Option<Spot>,
        /// The camera's full angle across the picture; 60deg if not given
        field_of_view: Option<Angle>,
        /// The depth from the camera's horizon to the nearest things in view, centred on --z; a tenth of the
        /// default z if not given
        thickness: Option<Depth>,
    }
}

choices!(Model { "rs" => Model::RayleighSommerfeld, "fresnel" => Model::Fresnel });
choices!(Method { "auto" => Method::Auto, "sum" => Method::Sum, "wrp" => Method::RecordingPlanes });

/// Where a job's models are put, and where they are looked at.
#[derive(Debug, Clone)]
pub(crate) struct Staging {
    pub(crate) optics: Optics,
    /// Those of the pixels that a fit fills, and their number if that is not the panel's.
    pub(crate) room: Optics,
    pub(crate) region: Option<[usize; 2]>,
    pub(crate) placement: Placement,
    pub(crate) search: Option<Search>,
    scales: Scales,
    has_z: bool,
    focus: Option<f64>,
    has_depth: bool,
}

impl Staging {
    pub(crate) fn resolve(merged: &Merged, optics: &Optics, journal: &mut Journal) -> Result<Self> {
        let Placing { z, region, scale, rotate, shift, focus, focus_depth } =
            merged.take(journal)?;
        let scales = merged.take::<Eyepiece>(journal)?.scales();
        let search = Search::resolve(merged, Searching::wished(merged, journal)?, journal)?;
        require(search.is_none() || !optics.grid().is_plate(), "optimize", || {
            "a search needs the whole hologram at once, and a plate is made in tiles".into()
        })?;
        let usual = search
            .as_ref()
            .and_then(|it| it.options.distance(optics))
            .unwrap_or(default_distance(optics));
        let (has_z, z) = (z.is_some(), z.map(|z| scales.z("z", z)).transpose()?);
        let placement = Placement {
            z: z.or(scale.is_none().then_some(usual)),
            scale: scale.map(|Scale(factors)| factors),
            rotation: rotate.0,
            shift: shift.0,
            camera: camera(merged, scales, journal)?,
            dims: false,
        };
        let (region, mut place) =
            (region.map(|Sides(size)| size), picture::Options::new().z(placement.z.unwrap_or(0.0)));
        place.region = region;
        if let Some(search) = &search {
            place = search.options.stage(&place, optics, 0.0)?;
        }
        let room = Grid::of_plate(place.room(optics.grid())?.size(), optics.grid().pitch())?;
        let (focus, has_depth) =
            (focus.map(|z| scales.z("focus", z)).transpose()?, focus_depth.is_some());
        journal.record("focus", focus);
        let (room, optics) = (Optics::new(room, optics.wavelengths())?, optics.clone());
        Ok(Self { optics, room, region, placement, search, scales, has_z, focus, has_depth })
    }

    /// The job's bench, and any search for it.
    pub(crate) fn bench(
        &self,
        merged: &Merged,
        showing: Showing,
        journal: &mut Journal,
    ) -> Result<(Bench, Option<Search>)> {
        let mut search = self.search.clone();
        let bench =
            Search::bench(search.as_mut(), merged, (&self.optics, showing), false, journal)?;
        Ok((bench, search))
    }

    /// Tells how large so many pixels are, or else those of the region or the panel.
    pub(crate) fn tell_of_size(&self, held: Option<[usize; 2]>, journal: &mut Journal) {
        let grid = self.optics.grid();
        held.iter().for_each(|&size| tell_of_region(size, grid.pitch(), journal));
        tell_of_sight(self.scales, held.or(self.region).unwrap_or(grid.size()), grid, journal);
    }

    /// Tells and records where a model has been put.
    pub(crate) fn tell(&self, placed: &Placed, journal: &mut Journal) {
        if let Some(fit) = placed.fit() {
            let (scale, merged, outliers) = (fit.scale(), fit.merged(), fit.outliers());
            let shown = show_number(scale);
            journal.note(format!("centred and fitted to the panel, at scale {shown}"));
            if merged > 0 {
                let points = show_count(merged, "point");
                journal.note(format!("left out {points} at another's position"));
            }
            if outliers > 0 {
                journal.note(format!("the fit ignores {}", show_count(outliers, "stray point")));
            }
            let center = fit.center();
            journal.fact(
                "fit",
                json!({"scale": scale, "center": center, "merged": merged, "outliers": outliers}),
            );
            if !self.has_z {
                let is_usual = placed.z() == default_distance(&self.optics);
                let why = if is_usual { ", where a point lights the panel's width" } else { "" };
                journal.note(format!("placed at --z {}{why}", show_length(placed.z())));
            }
        }
        if placed.lens.is_some() {
            let [far, near] = placed.depths().map(show_length);
            journal.note(format!("the camera's view lies from z = {far} to {near}"));
        }
        journal.settle("z", placed.z());
    }

    /// The plane to look at, which is recorded with the scene's depth, unless the user has said.
    pub(super) fn focus(&self, placed: &Placed, frames: usize, journal: &mut Journal) -> f64 {
        let focus = self.focus.unwrap_or(placed.focus());
        if focus != placed.z() {
            journal.record("focus", focus);
        }
        // The first frame's depth is not that of the others.
        if !self.has_depth && frames == 1 {
            record_depth(focus, placed.depths(), journal);
        }
        focus
    }

    pub(crate) fn warn_of_lost_points(
        &self,
        report: &Report,
        points: usize,
        journal: &mut Journal,
    ) {
        let mut warn = |count: usize, fault: String| {
            journal.warn(format!("{count} of {} {fault}", show_count(points, "point")));
        };
        let further = || {
            let distance = show_length(default_distance(&self.optics));
            format!("move the scene away from the panel with --z (try {distance})")
        };
        if report.in_plane() > 0 {
            let fault = format!("in the hologram's plane, z = 0, and dropped; {}", further());
            warn(report.in_plane(), fault);
        }
        if report.too_near() > 0 {
            let limit = show_length(report.near_limit());
            let fault = format!("nearer than {limit}, covering too few pixels; {}", further());
            warn(report.too_near(), fault);
        }
        if report.unreached() > 0 {
            let (size, pitch) = (self.optics.grid().size(), self.optics.grid().pitch());
            let [width, height] = [0, 1].map(|i| show_length(size[i] as f64 * pitch[i]));
            let fix = match self.placement.scale {
                Some(_) => {
                    "lower --scale, move the scene with --z or --shift, or leave --scale out"
                }
                None if self.placement.shift != [0.0; 3] => {
                    "lessen --shift, or move the scene further with --z"
                }
                None => "remove stray points from the file, or move the scene further with --z",
            };
            let fault = format!("reaching no pixel of the {width} x {height} panel; {fix}");
            warn(report.unreached(), fault);
        }
    }
}

fn camera(merged: &Merged, scales: Scales, journal: &mut Journal) -> Result<Option<Camera>> {
    let Viewpoint { camera, aim, field_of_view, thickness } = merged.take(journal)?;
    let Some(mut camera) = camera.map(|Spot(place)| Camera::at(place)) else {
        for label in merged.given::<Viewpoint>() {
            journal.warn(format!("{label} has no effect without --camera"));
        }
        return Ok(None);
    };
    camera = aim.map_or(camera, |Spot(aim)| camera.aim(aim));
    camera = field_of_view.map_or(camera, |Angle(angle)| camera.field_of_view(angle));
    let thickness = thickness.map(|it| scales.length("thickness", it)).transpose()?;
    Ok(Some(thickness.into_iter().fold(camera, Camera::thickness)))
}

/// Reports how the waves were added up.
pub(crate) fn tell_of_method(report: &Report, journal: &mut Journal) {
    journal.fact("method", report.method().record());
    journal.fact("planes", report.planes());
    journal.fact("rolled_off", report.is_rolled_off());
    let way = match report.method() {
        Method::Sum => "every wave on every pixel".into(),
        _ => format!("through {}", show_count(report.planes(), "recording plane")),
    };
    let fading = "; the steepest rays fade out where --method sum cuts them off";
    journal.note(format!("summed {way}{}", if report.is_rolled_off() { fading } else { "" }));
}
