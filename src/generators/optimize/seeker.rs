//! The search for one wavelength's hologram behind a lens, under a loss that is not a picture's.

use super::options::Options;
use super::search::{Effort, Search};
use super::setup::Setup;
use crate::backend::Backend;
use crate::light_path::operator::{Chain, Operator};
use crate::solving::{Loss, Progress, Stop};
use crate::{DeviceField, Monitor, Optics, Result, picture};

#[derive(Debug)]
pub(crate) struct Seeker {
    setup: Setup,
    search: Search,
}

impl Seeker {
    /// The `last` stage takes the light that leaves the panel to the loss, in so much `room`.
    pub(crate) fn new(
        backend: &Backend,
        optics: &Optics,
        options: &Options,
        (last, room): (impl Operator + 'static, usize),
    ) -> Result<Self> {
        let place = picture::Options::new().far_field();
        let (setup, mut path) =
            (Setup::new(backend, optics, &place, options, (vec![0.0], None))?, Chain::default());
        path.append(setup.illumination()?);
        path.push(last);
        Ok(Self { search: Search::along(&setup, path, room)?, setup })
    }

    /// Replaces `field` by the best hologram from a `start` in radians, and returns the iterations. The
    /// loss's last value is that of the light of its grey levels.
    pub(crate) fn run(
        &mut self,
        start: &[f32],
        loss: &mut impl Loss,
        field: &mut DeviceField,
        monitor: &Monitor,
    ) -> Result<usize> {
        let (Setup { optics, options, backend, .. }, search) = (&self.setup, &mut self.search);
        let mut progress = Progress::new(monitor, options.iterations + search.settling);
        search.mask.phase.write(0, start)?;
        search.fold(0, false)?;
        let effort = Effort { stop: Stop::default(), poor: None, is_warm: false };
        search.improve((0, loss), options, (options.iterations, effort), &mut progress)?;

        let values = field.values_mut(optics, backend)?;
        search.mask.polar.write_phase((&search.mask.phase, 0), [0; 3], 1.0, (values, 0))?;
        if let Some(modulator) = &mut search.modulator {
            modulator.shape(0, values)?;
            modulator.readout.encode(field)?;
            modulator.readout.read(0, (&mut search.mask.light, 0))?;
        } else {
            search.mask.make_light()?;
        }
        loss.value(search.project(0)?)?;
        monitor.report(1.0).map(|()| progress.taken)
    }
}
