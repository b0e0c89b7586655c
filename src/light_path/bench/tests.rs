//! The adjoint of every stage that a bench is made of, and of their chains.

use super::{Bench, Modulator, View};
use crate::backend::Backend;
use crate::encode::{self, Encoding};
use crate::light_path::operator::tests::{assert_adjoint, backends};
use crate::light_path::operator::{At, Chain};
use crate::panel::{Beam, Crosstalk, Iris, Panel};
use crate::values::Tolerance;
use crate::{Grid, Optics};

pub(crate) fn optics() -> Optics {
    Optics::new(Grid::new([21, 16], [8e-6, 6e-6]).unwrap(), &[6e-7, 5e-7]).unwrap()
}

/// Benches and views that between them have every stage.
pub(crate) fn cases() -> Vec<(Bench, View<'static>)> {
    let planes = |z| View::Planes(z, Tolerance::new(1e-3).unwrap());
    let panel = Panel::new().grating([4e-3, -3e-3]).lens(0.05);
    let encoded = |encoding| {
        let encoder = encode::Options::new().encoding(encoding).panel(panel.clone());
        Bench::new().beam(Beam::gaussian([1e-4; 2]).unwrap()).encoder(encoder)
    };
    let iris = Iris::widest(&optics());
    vec![
        (Bench::new(), planes(&[1e-3])),
        (Bench::new(), planes(&[-2e-3, 0.0, 1e-3])),
        (Bench::new(), View::OwnBins),
        (Bench::new().iris(iris), planes(&[1e-3, 2e-3])),
        (encoded(Encoding::Phase).zero_order(0.1).fill_factor(0.9), View::CameraBins),
        (encoded(Encoding::DoublePhase).fill_factor(0.8), planes(&[1e-3])),
        (encoded(Encoding::Lee), View::OwnBins),
        (encoded(Encoding::Amplitude).iris(iris).zero_order(0.05), planes(&[1e-3])),
        (encoded(Encoding::SingleSideband), planes(&[1e-3, 2e-3])),
    ]
}

/// The same for the stages that are not linear.
pub(crate) fn blurring() -> (Bench, View<'static>) {
    let crosstalk = Crosstalk::gaussian([0.4, 0.3]).unwrap();
    let panel = Panel::new().two_pi_levels(&[210]).lens(0.05).crosstalk(&[crosstalk]);
    let bench = Bench::new().encoder(encode::Options::new().panel(panel));
    (bench.zero_order(0.05).fill_factor(0.9), View::OwnBins)
}

/// From exp(iφ) to the view.
pub(crate) fn whole_path(backend: &Backend, bench: &Bench, view: View) -> Chain {
    let (optics, mut path) = (optics(), Chain::default());
    if !bench.shows_phase() {
        path = Modulator::new(backend, &optics, bench)
            .unwrap()
            .stages(backend, (&optics, bench), 0.7)
            .unwrap();
    }
    path.append(bench.illumination(backend, &optics).unwrap());
    path.append(bench.to_view(backend, &optics, view).unwrap());
    path
}

#[test]
fn every_stage_has_its_adjoint() {
    for backend in backends() {
        for (bench, view) in cases() {
            let mut path = whole_path(&backend, &bench, view);
            for at in [0, 1].map(At::channel) {
                assert_adjoint(&backend, &mut path, at, optics().grid().pixels());
            }
        }
    }
}
