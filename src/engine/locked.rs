//! Page-locked host memory that a result stays in, so that no core has to copy it out.

use std::sync::Arc;

use super::Engine;
use super::pinned::Pinned;
use crate::values::host::fork;

/// Less is read as fast into any memory, and more is too much to keep from the system.
const WORTHWHILE: std::ops::RangeInclusive<usize> = 1 << 18..=1 << 25;

pub(crate) struct Locked {
    /// It is there until this is dropped.
    pinned: Option<Pinned>,
    engine: Arc<Engine>,
}

impl Locked {
    /// So many zeros, if a transfer would be faster for it and they can be had.
    pub(crate) fn new(engine: &Arc<Engine>, bytes: usize) -> Option<Self> {
        let pays = engine.device().is_discrete() && WORTHWHILE.contains(&bytes);
        let mut pinned =
            pays.then(|| Pinned::new(engine.context(), engine.transfer_queue(), bytes))?.ok()?;
        pinned.bytes().fill(0);
        Some(Self { pinned: Some(pinned), engine: engine.clone() })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.pinned.as_ref().map_or(&[], Pinned::view)
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        self.pinned.as_mut().map_or(&mut [], Pinned::bytes)
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        if let Some(pinned) = self.pinned.take().filter(|_| !fork::is_child()) {
            pinned.unmap(self.engine.transfer_queue());
        }
    }
}

impl std::fmt::Debug for Locked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} page-locked bytes", self.bytes().len())
    }
}
