//! Where a scene is and what lights it, and the targets that follow from that.

use ndarray::Array2;

use super::options::Options;
use super::target::{Channel, Target};
use super::target_planes::TargetPlanes;
use crate::backend::{Backend, Buffer};
use crate::light_path::bench::View;
use crate::picture::{self, Picture, Region};
use crate::values::{Tolerance, require};
use crate::{Grid, Optics, Result, encode};

/// The iterations for each of the usual ones where crosstalk weakens the finest fringes.
const SWINGING: usize = 3;

/// All that a target is made with.
#[derive(Debug)]
pub(super) struct Setup {
    pub optics: Optics,
    pub place: picture::Options,
    pub options: Options,
    pub backend: Backend,
    pub beam: Array2<f32>,
    /// The planes that are held or, if sights are drawn, the one of their window.
    pub z: Vec<f64>,
    pub window: Option<Grid>,
    pub tolerance: Tolerance,
    /// What the encoding's filter passes, in turns a pixel each way along x and y.
    pub band: [f64; 2],
}

impl Setup {
    pub(super) fn new(
        backend: &Backend,
        optics: &Optics,
        place: &picture::Options,
        options: &Options,
        (z, window): (Vec<f64>, Option<Grid>),
    ) -> Result<Self> {
        place.check(optics.grid())?;
        options.bench.check(optics)?;
        let bench =
            if place.far_field { options.bench.behind_lens() } else { options.bench.clone() };
        let values = options.subframes
            * z.len().max(4)
            * window.map_or(0, |it| it.pixels() / 4).max(optics.grid().pixels());
        require(
            values < 1 << 31,
            if options.subframes > 1 { "subframes" } else { "focal-planes" },
            || "the planes of all subframes have too many pixels together".into(),
        )?;
        let is_slow = options.bench.swings() && !options.is_limited && window.is_none();
        let iterations = options.iterations * if is_slow { SWINGING } else { 1 };
        Ok(Self {
            optics: optics.clone(),
            backend: backend.clone(),
            beam: bench.beam.amplitudes(optics.grid())?,
            tolerance: place.checked_tolerance()?,
            options: Options { iterations, bench, ..options.clone() },
            place: place.clone(),
            z,
            window,
            band: options.bench.encoder.as_ref().map_or([0.5; 2], |encoder| encoder.band(optics)),
        })
    }

    /// Whether a cold search starts from the panel's middle phase. Light that must be steered needs wraps.
    pub(super) fn starts_level(&self) -> bool {
        let bench = &self.options.bench;
        let is_straight = |it: &encode::Options| !it.is_tilted() && it.panel.lens.is_none();
        bench.swings()
            && !self.place.far_field
            && bench.encoder.iter().all(is_straight)
            && !bench.iris.is_some_and(|it| it.stops_zero_order())
    }

    /// Where the search holds the picture.
    pub(super) fn view(&self) -> View<'_> {
        self.window.map_or(self.planes(), |window| View::Window(window, self.z[0], self.tolerance))
    }

    /// What a channel's target has. If sights are drawn, that only guides the start.
    fn planes(&self) -> View<'_> {
        if self.place.far_field { View::OwnBins } else { View::Planes(&self.z, self.tolerance) }
    }

    /// Whether a far field is judged on other bins than some wavelengths are held on.
    pub(super) fn has_camera(&self) -> bool {
        self.place.far_field && self.optics.longest_wavelength() > self.optics.shortest_wavelength()
    }

    /// With no scene yet.
    pub(super) fn channels(&self) -> Result<Vec<Channel>> {
        let Self { optics, options, backend, .. } = self;
        let target = || Target::new(backend, optics.grid(), self.planes().planes(), options);
        let phases = || Buffer::zeros(backend, options.subframes * optics.grid().pixels());
        let channel = |index: usize| {
            let has_own_bins = self.place.far_field && self.coarseness(index) > 1.0;
            let has_surround = options.surround > 0 && self.window.is_none();
            Ok(Channel {
                index,
                target: target()?,
                on_camera: (has_own_bins || has_surround).then(target).transpose()?,
                far_power: None,
                start: phases()?,
                has_start: false,
                last: phases()?,
                history: None,
                seen: None,
                projections: Vec::new(),
            })
        };
        (0..optics.channels()).map(channel).collect()
    }

    /// A channel's bins in the far field, over those of the shortest wavelength.
    fn coarseness(&self, channel: usize) -> f64 {
        self.optics.wavelengths()[channel] / self.optics.shortest_wavelength()
    }

    /// Gives the channels a picture in the far field. The search takes each wavelength's own bins,
    /// which an FFT gives. A camera has those of the shortest for all.
    pub(super) fn set_far(
        &self,
        picture: &Picture,
        region: Region,
        channels: &mut [Channel],
        with_projections: bool,
    ) -> Result<()> {
        let Self { optics, options, .. } = self;
        let drawn = picture.draw(optics, region)?;
        for Channel { index, target, on_camera, far_power, projections, .. } in channels {
            let part = |region| TargetPlanes::of_target(&drawn, *index, region).flattened();
            let ratio = self.coarseness(*index);
            let passband =
                options.bench.encoder.as_ref().and_then(|it| it.passband(optics, *index));
            let on_bins = |region, coarseness: f64| {
                let bin = optics.grid().size().map(|side| coarseness / ratio / side as f64);
                part(region).between_bins(coarseness).behind(passband, bin)
            };
            let wanted = on_bins(region.grown(options.surround, optics.grid()), ratio);
            target.set_far(View::OwnBins, &wanted)?;
            *far_power = Some(wanted.power());
            if let Some(target) = on_camera {
                let view = if self.has_camera() { View::CameraBins } else { View::OwnBins };
                target.set_far(view, &on_bins(region, 1.0))?;
            }
            if with_projections {
                *projections = target.projections(&self.backend)?;
            }
        }
        Ok(())
    }

    /// What a grating turns past the panel's reach lands on the far side, and is no part of the
    /// picture.
    pub(super) fn check_reach(&self, region: Region) -> Result<()> {
        let Some(encoder) = &self.options.bench.encoder else { return Ok(()) };
        let (reach, size) = (encoder.reach(&self.optics), self.optics.grid().size());
        let [width, height] = [0, 1].map(|i| ((2.0 * reach[i] * size[i] as f64) as usize).max(1));
        let fits = region.size()[0] <= width && region.size()[1] <= height;
        require(fits || !self.place.far_field, "region", || {
            format!(
                "the grating turns its edge past the panel's reach; keep within {width}x{height}"
            )
        })
    }
}
