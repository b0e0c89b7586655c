//! From moving points to 8-bit frames.

use super::{Options, Plan, PointCloud, Report, Transform};
use crate::backend::Hold;
use crate::encode::{self, Fringes};
use crate::{DeviceField, Error, Monitor, Optics, Result};

/// Turns points into frames for a panel, one after another. Once a scene's sizes and depths have
/// been met, a frame allocates nothing.
///
/// Two frames can be under way. If the next is submitted before the last is received, its points
/// travel to the device, and the application shows a frame, while the device computes.
///
/// ```
/// use holo_gen::point_cloud::{Options, PointCloud, Stream, Transform};
/// use holo_gen::{Grid, Monitor, Optics, encode};
///
/// let optics = Optics::new(Grid::new([256, 192], [8e-6; 2])?, &[520e-9])?;
/// let cloud = PointCloud::new(vec![[5e-4, 0.0, 0.0], [0.0, 3e-4, 2e-4]])?;
/// let mut stream = Stream::new(&optics, &Options::new(), &encode::Options::new())?;
/// for step in 0..10 {
///     let turn = Transform::new().rotate([0.0, 0.1 * f64::from(step), 0.0]);
///     stream.set_transform(&turn.shift([0.0, 0.0, 0.05]))?;
///     stream.submit(&cloud, &Monitor::new())?;
///     assert_eq!(stream.receive()?.levels().dim(), (1, 192, 256));
/// }
/// # Ok::<(), holo_gen::Error>(())
/// ```
#[derive(Debug)]
pub struct Stream {
    plan: Plan,
    encoder: encode::Plan,
    field: DeviceField,
    /// Whether a frame that has not been received is in the encoder, and a later one in the field.
    is_encoded: bool,
    is_queued: bool,
}

impl Stream {
    /// Plans for frames with these optics. They are encoded on the device of `options`.
    pub fn new(optics: &Optics, options: &Options, encoding: &encode::Options) -> Result<Self> {
        let _engine = Hold::new();
        let plan = Plan::new(optics, options)?;
        let encoder = encode::Plan::new(optics, &encoding.clone().device(options.device))?;
        Ok(Self { field: plan.field()?, plan, encoder, is_encoded: false, is_queued: false })
    }

    /// As [`Plan::set_transform`], for the frames submitted from now on.
    pub fn set_transform(&mut self, transform: &Transform) -> Result<()> {
        self.plan.set_transform(transform)
    }

    /// Gives the frames submitted from now on other random phases, which averages speckle away.
    pub fn set_seed(&mut self, seed: u64) {
        self.plan.set_seed(seed);
    }

    /// Starts a frame. The cloud can be changed as soon as this returns; one that has not changed
    /// is not sent to the device again.
    ///
    /// # Errors
    /// If two frames are waiting, or one that cannot be encoded: [`receive`](Self::receive) then
    /// gives that error too, and makes room. After any error, the frames that were waiting still are.
    pub fn submit(&mut self, cloud: &PointCloud, monitor: &Monitor) -> Result<Report> {
        if self.pending() == 2 {
            return Err(Error::invalid("stream", "two frames are waiting; receive one first"));
        }
        self.plan.load(cloud)?;
        if self.is_queued {
            self.encode()?;
            (self.is_encoded, self.is_queued) = (true, false);
        }
        let report = self.plan.queue(cloud, &mut self.field, monitor)?;
        self.field.start()?;
        self.is_queued = true;
        Ok(report)
    }

    /// Waits for the earliest frame that has been submitted and not received.
    pub fn receive(&mut self) -> Result<&Fringes> {
        if std::mem::take(&mut self.is_encoded) {
            Ok(self.encoder.last())
        } else if std::mem::take(&mut self.is_queued) {
            self.encode()
        } else {
            Err(Error::invalid("stream", "no frame is waiting; submit one first"))
        }
    }

    /// The frames that have been submitted and not received: 0, 1 or 2.
    pub fn pending(&self) -> usize {
        usize::from(self.is_encoded) + usize::from(self.is_queued)
    }

    fn encode(&mut self) -> Result<&Fringes> {
        self.plan.rate(&mut self.field)?;
        self.encoder.run(&self.field)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // Some drivers crash if the process ends with work in flight. Nobody is left to hear of a
        // failure.
        let _ = self.field.finish();
    }
}
