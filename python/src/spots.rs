//! Spot arrays, and the frames that move them.

use std::path::PathBuf;

use holo_gen::io;
use holo_gen::job::typed::SpotArrays;
use holo_gen::panel::Zernike;
use holo_gen::spots::{self, Plan, Report};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray3, ToPyArray};
use pyo3::prelude::*;

use crate::call::{Exclusive, Progress, told, watched};
use crate::error::Result;
use crate::field::{Field, Optics};
use crate::job::{Job, showing};
use crate::points::flat;

type List<'py> = Bound<'py, PyArray1<f64>>;
type Numbers<'py> = PyReadonlyArray1<'py, f64>;
/// The fields of a `SpotsReport`.
type Figures<'py> = (f64, f64, usize, List<'py>, List<'py>, f64, f64);

fn figures<'py>(py: Python<'py>, report: &Report) -> Figures<'py> {
    let [intensities, phases] = [report.intensities(), report.phases()].map(|it| it.to_pyarray(py));
    let (sent, expected) = (report.uniformity(), report.expected_uniformity());
    (sent, report.efficiency(), report.iterations(), intensities, phases, expected, report.leak())
}

#[pyclass(frozen, module = "holo_gen._native")]
pub(crate) struct Spots(pub spots::Spots);

#[pymethods]
impl Spots {
    /// From each spot's x, y and z in turn.
    #[new]
    fn new(positions: Numbers<'_>) -> Result<Self> {
        Ok(Self(spots::Spots::new(flat(&positions)?.as_chunks().0.to_vec())?))
    }

    /// A table's, whether each has an atom, and the warnings.
    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf) -> Result<(Self, Option<Vec<bool>>, Vec<String>)> {
        let list = py.detach(|| io::read_spots(path))?;
        let (occupied, warnings) = (list.occupied().map(Vec::from), list.warnings().into());
        Ok((Self(list.into_spots()), occupied, warnings))
    }

    /// A copy that has those of these which are given. A term is its numbering, its index and its radians.
    fn having(
        &self,
        weights: Option<Numbers<'_>>,
        phases: Option<Numbers<'_>>,
        charges: Option<Vec<i32>>,
        terms: Vec<(String, usize, Numbers<'_>)>,
        trap_depth: Option<f64>,
    ) -> Result<Self> {
        let mut spots = self.0.clone();
        if let Some(weights) = weights {
            spots = spots.with_weights(flat(&weights)?.into())?;
        }
        if let Some(phases) = phases {
            spots = spots.with_phases(flat(&phases)?)?;
        }
        if let Some(charges) = charges {
            spots = spots.with_charges(charges)?;
        }
        for (numbering, index, radians) in terms {
            let term = match &*numbering {
                "noll" => Zernike::noll(index),
                "ansi" => Zernike::ansi(index),
                _ => Zernike::fringe(index),
            };
            spots = spots.with_zernike(term?, flat(&radians)?.into())?;
        }
        if let Some(depth) = trap_depth {
            spots = spots.with_trap_depth(depth)?;
        }
        Ok(Self(spots))
    }

    /// The positions and the weights.
    fn lists<'py>(&self, py: Python<'py>) -> (List<'py>, List<'py>) {
        (self.0.positions().as_flattened().to_pyarray(py), self.0.weights().to_pyarray(py))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| io::write_spots(path, &self.0))?)
    }
}

#[pyclass(frozen, module = "holo_gen._native")]
pub(crate) struct SpotsPlan(Exclusive<Plan>, SpotArrays);

#[pymethods]
impl SpotsPlan {
    #[new]
    fn new(py: Python<'_>, job: &mut Job, optics: &Optics, is_panel: bool) -> Result<Self> {
        job.plan(py, optics, |merged, device, journal| {
            let arrays = SpotArrays::resolve(merged, &optics.0, showing(is_panel), journal)?;
            let plan = Plan::new(&optics.0, &arrays.options().device(device))?;
            Ok(Self(Exclusive::new(plan), arrays))
        })
    }

    /// The command's warnings of a frame with this uniformity.
    fn review(&self, py: Python<'_>, uniformity: f64) -> Result<Vec<String>> {
        let review = told(py, None, |_, journal| {
            self.1.review(uniformity, journal);
            Ok(())
        });
        review.map(|((), warnings)| warnings)
    }

    /// Starts afresh, or follows the last frame in so many iterations. Also returns the first spot
    /// that the encoding's filter would block.
    fn run<'py>(
        &self,
        py: Python<'py>,
        spots: &Spots,
        follow: Option<usize>,
        out: &Field,
        progress: Progress,
    ) -> Result<(Figures<'py>, Option<usize>)> {
        let (report, blocked) = watched(py, progress, |monitor| {
            let (mut plan, mut out) = (self.0.get()?, out.get_mut()?);
            let report = match follow {
                Some(iterations) => plan.follow(&spots.0, iterations, &mut out, monitor),
                None => plan.run(&spots.0, &mut out, monitor),
            };
            Ok((report?, plan.blocked(&spots.0)))
        })?;
        Ok((figures(py, &report), blocked))
    }

    fn feed_back(&self, measured: Numbers<'_>, gain: f64) -> Result<()> {
        Ok(self.0.get()?.feed_back(flat(&measured)?, gain)?)
    }

    fn tuned(&self, py: Python<'_>, spots: &Spots) -> Result<Spots> {
        py.detach(|| Ok(Spots(self.0.get()?.tuned(&spots.0)?)))
    }
}

#[derive(FromPyObject)]
enum Destination<'py> {
    Array(Bound<'py, Spots>),
    Paths(PyReadonlyArray3<'py, f64>),
}

#[pyclass(frozen, module = "holo_gen._native")]
pub(crate) struct Transport(Exclusive<spots::Transport>);

#[pymethods]
impl Transport {
    #[new]
    fn new(
        py: Python<'_>,
        job: &mut Job,
        optics: &Optics,
        is_panel: bool,
        start: &Spots,
        to: Destination<'_>,
    ) -> Result<Self> {
        let to = match &to {
            Destination::Array(end) => Ok(&end.get().0),
            Destination::Paths(paths) => Err(paths.as_array()),
        };
        job.plan(py, optics, |merged, device, journal| {
            let arrays = SpotArrays::resolve(merged, &optics.0, showing(is_panel), journal)?;
            let (optics, options) = (&optics.0, arrays.options().device(device));
            let transport = match to {
                Ok(end) => spots::Transport::between(optics, &options, &start.0, end),
                Err(paths) => spots::Transport::along(optics, &options, &start.0, paths),
            };
            transport.map(|it| Self(Exclusive::new(it)))
        })
    }

    fn load(&self, py: Python<'_>, out: &Field) -> Result<()> {
        py.detach(|| Ok(self.0.get()?.load(&mut *out.get_mut()?)?))
    }

    fn begin(
        &self,
        py: Python<'_>,
        occupied: PyReadonlyArray1<'_, bool>,
        moves: Option<usize>,
    ) -> Result<usize> {
        let occupied = occupied.as_array().to_vec();
        py.detach(|| Ok(self.0.get()?.begin(&occupied, moves)?))
    }

    fn next<'py>(
        &self,
        py: Python<'py>,
        out: &Field,
        progress: Progress,
    ) -> Result<Option<Figures<'py>>> {
        let report = watched(py, progress, |monitor| {
            Ok(self.0.get()?.next(&mut *out.get_mut()?, monitor)?)
        })?;
        Ok(report.map(|it| figures(py, &it)))
    }

    /// The frames, the worst depth so far, and the trap depths.
    fn state(&self) -> Result<(usize, f64, [f64; 3])> {
        self.0.get().map(|it| (it.frames(), it.worst_depth(), it.trap_depths()))
    }

    fn sources(&self) -> Result<Vec<Option<usize>>> {
        self.0.get().map(|it| it.sources().into())
    }

    /// With NaN for a trap that holds no atom.
    fn positions<'py>(&self, py: Python<'py>, frame: usize) -> Result<List<'py>> {
        let positions = self.0.get()?.positions(frame).into_iter();
        Ok(Vec::from_iter(positions.flat_map(|it| it.unwrap_or([f64::NAN; 3]))).into_pyarray(py))
    }

    fn closest(&self, py: Python<'_>) -> Result<f64> {
        py.detach(|| self.0.get().map(|it| it.closest()))
    }

    fn start(&self) -> Result<Spots> {
        self.0.get().map(|it| Spots(it.start().clone()))
    }

    fn end(&self, py: Python<'_>) -> Result<Spots> {
        py.detach(|| Ok(Spots(self.0.get()?.end()?)))
    }
}
