//! The band-limited waves on a window, through [subgrids](crate::backend::subgrids).
//!
//! The sub-bands' tapers overlap, and their sum is divided out of the whole spectrum. So a window needs, of
//! each sub-band, only the points whose beam reaches it, and nothing wraps round into it.
//!
//! S. van der Tol, B. Veenboer and A. R. Offringa, "Image Domain Gridding: a fast method for convolutional
//! resampling of visibilities", Astron. Astrophys. 616, A27 (2018).

use num_complex::Complex32;

use super::layout::{Layer, Layout};
use super::sources::Sources;
use crate::Result;
use crate::backend::lines::{Along, Io, Kind, Lines, Pass};
use crate::backend::subgrids::{
    self, Bins, Geometry, Point, Run, SIDE, Subband, Summer, VIEWS, lag, taper,
};
use crate::backend::{Backend, Buffer};
use crate::point_cloud::band::Band;

/// The most bins along x or y, and in depth.
const MOST_BINS: [f64; 2] = [1024.0, 64.0];
/// Over the tolerance, the share of a sub-band below which a view has no part in it.
const SLIGHT: f64 = 0.02;

/// One channel's.
#[derive(Debug)]
pub(super) struct SubbandSum {
    backend: Backend,
    size: [usize; 2],
    summer: Box<dyn Summer>,
    parts: Vec<Part>,
    strip: Buffer<Complex32>,
    spectrum: Buffer<Complex32>,
    /// Along its columns, and along its rows.
    lines: [Lines; 2],
}

/// What a layer needs.
#[derive(Debug)]
struct Part {
    geometry: Geometry,
    run: usize,
    corners: [[f64; 3]; 2],
    bins: Bins,
    /// The views that have a share in each column of sub-bands, and in each row.
    views: [Vec<u16>; 2],
    shares: Buffer<f32>,
    weights: Buffer<f32>,
    /// Along a plane's rows, and along its columns.
    lines: [Lines; 2],
}

impl SubbandSum {
    pub(super) fn new(
        backend: &Backend,
        (sources, channel): (&Sources, usize),
        Layout { period, layers, .. }: &Layout,
        size: [usize; 2],
    ) -> Result<Self> {
        let strip = |Layer { geometry, run, .. }: &Layer| run * geometry.size[0] * geometry.size[1];
        let parts = layers.iter().map(|layer| Part::new(backend, sources, channel, layer));
        Ok(Self {
            backend: backend.clone(),
            size,
            summer: subgrids::summer(backend)?,
            parts: parts.collect::<Result<_>>()?,
            strip: Buffer::zeros(backend, layers.iter().map(strip).max().unwrap_or(1))?,
            spectrum: Buffer::zeros(backend, period[0] * period[1])?,
            lines: [
                Lines::brief(backend, Along::Columns, period[1], period[0])?,
                Lines::brief(backend, Along::Rows, period[0], size[1])?,
            ],
        })
    }

    /// Queues the adding to `values` of the window that starts at `corner`.
    pub(super) fn add(
        &mut self,
        corner: [usize; 2],
        values: &mut Buffer<Complex32>,
        progress: &dyn Fn(f64) -> Result<()>,
    ) -> Result<()> {
        let Self { backend, size, summer, parts, strip, spectrum, lines: [columns, rows] } = self;
        let (count, mut is_lit) = (parts.len() as f64, false);
        for (done, part) in parts.iter_mut().enumerate() {
            let (geometry, [_, down]) = (part.geometry, part.geometry.counts());
            for row in 0..down {
                let (start, bands) = part.lit(row, corner);
                let most = bands.len().div_ceil(bands.len().div_ceil(part.run).max(1)).max(1);
                for (bands, col) in bands.chunks(most).zip((start..).step_by(most)) {
                    if !std::mem::replace(&mut is_lit, true) {
                        spectrum.fill_zero()?;
                    }
                    let run = Run { geometry: &geometry, corner, first: [col, row], bands };
                    summer.spread(run, &part.bins, &part.shares, strip)?;
                    let counts = [bands.len() * geometry.size[1], run.width()];
                    for (lines, count) in part.lines.iter_mut().zip(counts) {
                        let pass = Pass::new(Kind::Forward, count, 1, [lines.length(); 2]);
                        lines.run(&pass, Io::InPlace(strip, 0))?;
                    }
                    summer.fold(run, strip, &part.weights, spectrum)?;
                    progress((done as f64 + row as f64 / down as f64) / count)?;
                }
            }
        }
        if is_lit {
            let pass = Pass::new(Kind::Backward, rows.length(), 1, [columns.length(); 2]);
            columns.run(&pass, Io::InPlace(spectrum, 0))?;
            let pass = Pass::new(Kind::Backward, size[1], 1, [size[0]; 2]);
            rows.run(&Pass { add: true, ..pass }, Io::Apart(spectrum, 0, values, 0))?;
        }
        backend.finish()
    }
}

impl Part {
    fn new(backend: &Backend, sources: &Sources, channel: usize, layer: &Layer) -> Result<Self> {
        let Layer { slab, geometry, run } = *layer;
        let (corners, points) = (sources.corners(slab, channel), slab.points.clone());
        let point = |index: usize| {
            let (amplitude, phase) = sources.weight(points.start + index, channel);
            let place = sources.place(sources.positions[points.start + index], channel);
            Point::new(place, amplitude, phase)
        };
        let masks = sources.occlusion.as_ref().map(|it| &it.masks[points.clone()]);
        let boxes = (corners, bin_counts(&geometry, corners, points.len()));
        let (views, shares) = shares(sources, &geometry);
        let [width, height] = geometry.size;
        Ok(Self {
            geometry,
            run,
            corners,
            bins: Bins::new(backend, boxes, points.len(), point, masks)?,
            views,
            shares: Buffer::from_vec(backend, shares)?,
            weights: Buffer::from_vec(backend, weights(&geometry))?,
            lines: [
                Lines::brief(backend, Along::Rows, width, run * height)?,
                Lines::brief(backend, Along::Columns, height, run * width)?,
            ],
        })
    }

    /// Of a row of sub-bands, the stretch in which any point may light a window, and where that starts.
    fn lit(&self, row: usize, corner: [usize; 2]) -> (usize, Vec<Subband>) {
        let (Self { geometry, corners: [low, high], views, .. }, [across, _]) =
            (self, self.geometry.counts());
        let band = |col: usize| geometry.subband([col, row], [views[0][col], views[1][row]]);
        let is_lit = |&col: &usize| {
            let slope = band(col).slope;
            (0..2).all(|i| {
                let [start, end] = geometry.covered(i).map(|it| it + corner[i] as f64);
                let [a, b] = [low[2], high[2]].map(|depth| depth * slope[i]);
                low[i] + a.min(b) <= end && high[i] + a.max(b) >= start
            })
        };
        let start = (0..across).find(is_lit).unwrap_or(across);
        let end = (start..across).rfind(is_lit).map_or(start, |last| last + 1);
        (start, (start..end).map(band).collect())
    }
}

/// A bin is about a block wide, and the steepest ray moves by two across a slab. Few points get fewer.
fn bin_counts(geometry: &Geometry, [low, high]: [[f64; 3]; 2], points: usize) -> [usize; 3] {
    let blocks = [0, 1].map(|i| geometry.scale()[i] / geometry.stride[i] as f64);
    let slope = geometry.subband([0; 2], [0; 2]).slope;
    let each = [blocks[0], blocks[1], 0.5 * (slope[0] * blocks[0]).min(slope[1] * blocks[1]).abs()];
    let counts = [0, 1, 2].map(|i| ((high[i] - low[i]) * each[i]).clamp(1.0, MOST_BINS[i / 2]));
    let crowding = (counts.iter().product::<f64>() / (4 * points) as f64).max(1.0).cbrt();
    counts.map(|count| (count / crowding).ceil() as usize)
}

/// The views that have a share in each sub-band, and those shares.
fn shares(sources: &Sources, geometry: &Geometry) -> ([Vec<u16>; 2], Vec<f32>) {
    let counts = geometry.counts();
    let Some((views, periods)) =
        sources.occlusion.as_ref().and_then(|it| Some((it.views, it.periods?)))
    else {
        return (counts.map(|count| vec![1; count]), vec![0.0]);
    };
    let (mut all, least) = (Vec::new(), (SLIGHT * sources.budget.0.get()) as f32);
    let sets = [0, 1].map(|axis| {
        let of_band = |band| {
            let (middle, step) =
                (geometry.frequency(axis, band), geometry.scale()[axis] / SIDE as f64);
            let share = |view, index| {
                let frequency = middle + step * f64::from(lag(index));
                views.share(axis, view, frequency, geometry.sines[axis], periods[axis])
            };
            let (mut shares, mut set) = ([[0.0; SIDE]; VIEWS], 0);
            for (view, own) in shares.iter_mut().enumerate().take(views.counts[axis]) {
                *own = std::array::from_fn(|index| share(view, index));
                set |= u16::from(own.iter().any(|&share| share > least)) << view;
            }
            all.extend(shares.as_flattened());
            set
        };
        (0..counts[axis]).map(of_band).collect()
    });
    (sets, all)
}

/// Along each axis, the band's window over the sum of the tapers, and the transforms' scale.
fn weights(geometry @ Geometry { period, step, size, beta, .. }: &Geometry) -> Vec<f32> {
    let weight = |axis: usize, bin: usize| {
        let (frequency, own) = (bin as f64 / period[axis] as f64 - 0.5, bin / step[axis]);
        let of_band = |band: usize| {
            let lag = bin as f64 - (band as f64 + 0.5) * step[axis] as f64;
            taper(2.0 * lag / size[axis] as f64, *beta)
        };
        let bands = own.saturating_sub(1)..geometry.counts()[axis].min(own + 2);
        let scale = (SIDE * period[axis]) as f64 * bands.map(of_band).sum::<f64>();
        (Band::WINDOW.window(2.0 * frequency) / scale) as f32
    };
    (0..2).flat_map(|axis| (0..period[axis]).map(move |bin| weight(axis, bin))).collect()
}
