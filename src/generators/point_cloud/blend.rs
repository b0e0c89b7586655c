//! Summing a scene view by view, where recording planes do not take all views at once.
//!
//! The open points are summed first. Then each view's hologram of the others is filtered to its share
//! of the directions. That is a factor across times a factor down, so a row of views needs one filter
//! along columns. The filters are padded, and carry no light from one edge of the panel to the other.

use num_complex::Complex32;

use super::Report;
use super::scene::Scene;
use super::summation::Summation;
use super::views::Views;
use crate::backend::spread::Masks;
use crate::backend::{Backend, Buffer};
use crate::fft::{Along, Io, LineFilter};
use crate::values::host::made;
use crate::{Optics, Result};

#[derive(Debug)]
pub(super) struct Blend {
    backend: Backend,
    optics: Optics,
    selection: Vec<u32>,
    /// Made when it is first needed.
    windows: Option<Windows>,
}

#[derive(Debug)]
struct Windows {
    /// Along x and along y.
    filters: [Filter; 2],
    view: Buffer<Complex32>,
    /// The sum of a row of views.
    row: Buffer<Complex32>,
}

#[derive(Debug)]
struct Filter {
    axis: usize,
    optics: Optics,
    lines: LineFilter,
    /// For each place in the grid of views and each channel.
    windows: Vec<Buffer<Complex32>>,
}

impl Blend {
    pub(super) fn new(backend: &Backend, optics: &Optics) -> Self {
        let (backend, optics) = (backend.clone(), optics.clone());
        Self { backend, optics, selection: Vec::new(), windows: None }
    }

    /// [`Summation::queue`], for a scene in host memory that has masks.
    pub(super) fn queue(
        &mut self,
        summation: &mut Summation,
        scene: &Scene,
        views: &Views,
        values: &mut Buffer<Complex32>,
        progress: &dyn Fn(f64) -> Result<()>,
    ) -> Result<Report> {
        let Self { backend, optics, selection, windows } = self;
        let (mut plain, open) = (*scene, Masks::open(views.counts));
        let masks = plain.points.masks.take().expect("the scene has been marked");
        let each = || (0..scene.points.count).map(|index| masks.at(index));
        let opened = each().filter(|&mask| mask == open).count();
        let further: usize =
            each().filter(|&mask| mask != open).map(|it| it.count_ones() as usize).sum();
        let mut choice = summation.choose(&plain)?;
        choice.report.hidden = each().filter(|&mask| mask == 0).count();

        // Says whether any point is taken. If none is, only the open ones' field is cleared.
        let (mut done, all) = (0, (opened + further).max(1));
        let mut sum = |view: Option<u64>, values: &mut Buffer<Complex32>| {
            let is_taken = |mask| view.map_or(mask == open, |bit| mask != open && mask & bit != 0);
            selection.clear();
            selection.extend((0..).zip(each()).filter(|it| is_taken(it.1)).map(|(index, _)| index));
            let (before, count) = (done as f64, selection.len());
            done += count;
            if count > 0 || view.is_none() {
                let progress = |share| progress((before + share * count as f64) / all as f64);
                summation.queue_part(&mut choice, &plain.select(selection), values, &progress)?;
            }
            Ok(count > 0)
        };
        sum(None, values)?;
        if further > 0 {
            let hologram =
                |view, field: &mut _| sum(Some(Masks::bit(view, views.counts[0])), field);
            made(windows, || Windows::new(backend, optics))?.add(views, hologram, values)?;
        }
        progress(1.0).map(|()| choice.report)
    }
}

impl Windows {
    fn new(backend: &Backend, optics: &Optics) -> Result<Self> {
        Ok(Self {
            filters: [Filter::new(backend, optics, 0)?, Filter::new(backend, optics, 1)?],
            view: Buffer::zeros(backend, optics.samples())?,
            row: Buffer::zeros(backend, optics.samples())?,
        })
    }

    /// Queues the adding of every view to `values`. `hologram` queues the making of one, and says
    /// whether it has any light.
    fn add(
        &mut self,
        views: &Views,
        mut hologram: impl FnMut(usize, &mut Buffer<Complex32>) -> Result<bool>,
        values: &mut Buffer<Complex32>,
    ) -> Result<()> {
        let (Self { filters: [across, down], view, row }, [wide, high]) = (self, views.counts);
        across.aim(views)?;
        down.aim(views)?;
        for y in 0..high {
            let mut is_lit = false;
            for x in 0..wide {
                if hologram(y * wide + x, view)? {
                    across.apply(x, view, is_lit, row)?;
                    is_lit = true;
                }
            }
            if is_lit {
                down.apply(y, row, true, values)?;
            }
        }
        Ok(())
    }
}

impl Filter {
    fn new(backend: &Backend, optics: &Optics, axis: usize) -> Result<Self> {
        let (size, along) = (optics.grid().size(), [Along::Rows, Along::Columns][axis]);
        let lines = LineFilter::new(backend, along, size[1 - axis], [size[axis]; 2])?;
        let windows =
            (0..Masks::MOST * optics.channels()).map(|_| lines.window()).collect::<Result<_>>()?;
        Ok(Self { axis, optics: optics.clone(), lines, windows })
    }

    /// Makes the windows of these views.
    fn aim(&mut self, views: &Views) -> Result<()> {
        let Self { axis, optics, lines, windows } = self;
        let pitch = optics.grid().pitch()[*axis];
        let places = windows.chunks_mut(optics.channels()).take(views.counts[*axis]);
        for (place, windows) in places.enumerate() {
            for (window, wavelength) in windows.iter_mut().zip(optics.wavelengths()) {
                let share = |turns: f64| views.share(*axis, place, turns, wavelength / pitch, 1.0);
                lines.set_window(window, share)?;
            }
        }
        Ok(())
    }

    /// Queues the filtering of every channel by the window of one place, into or onto `output`.
    fn apply(
        &mut self,
        place: usize,
        input: &Buffer<Complex32>,
        add: bool,
        output: &mut Buffer<Complex32>,
    ) -> Result<()> {
        let (pixels, channels) = (self.optics.grid().pixels(), self.optics.channels());
        for (channel, window) in self.windows[place * channels..][..channels].iter().enumerate() {
            let start = channel * pixels;
            self.lines.convolve(window, add, Io::Apart(input, start, output, start))?;
        }
        Ok(())
    }
}
