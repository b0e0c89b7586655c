//! What subgrids take on each back end.

use super::geometry::SIDE;
use crate::backend::Backend;

/// Times in seconds, of which only the ratios matter, and sizes in bytes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Costs {
    /// A point in one sub-band.
    pub ray: f64,
    /// Any subgrid, and on top one that has points.
    pub subgrid: [f64; 2],
    /// A sample of a plane, and one of the whole spectrum.
    pub sample: [f64; 2],
    /// A run of sub-bands, and the longest that one should take.
    pub run: [f64; 2],
    /// What summing any points directly adds to a window: its share of building those kernels and tables.
    pub detour: f64,
    /// The sub-bands in a run that keep the back end busy.
    pub fewest: usize,
    /// What a subgrid takes until its plane is made, and a value of the transforms' scratch memory.
    pub subgrid_bytes: usize,
    pub scratch_bytes: usize,
}

impl Costs {
    pub(crate) fn of(backend: &Backend) -> Self {
        match backend {
            // Estimates for two cores.
            Backend::Cpu => Self {
                ray: 2.5e-7,
                subgrid: [0.0, 2e-6],
                sample: [6e-9, 8e-9],
                run: [2e-4, 0.25],
                detour: 0.0,
                fewest: rayon::current_num_threads(),
                subgrid_bytes: 0,
                scratch_bytes: 0,
            },
            // Estimates for an H100. Short runs keep a far slower GPU clear of a display's watchdog.
            Backend::OpenCl(_) => Self {
                ray: 8e-10,
                subgrid: [2e-9, 1e-8],
                sample: [1e-10, 1e-10],
                run: [1e-4, 0.01],
                detour: 0.1,
                fewest: 1,
                subgrid_bytes: 9 * SIDE * SIDE,
                scratch_bytes: 64,
            },
        }
    }
}
