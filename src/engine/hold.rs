//! Keeping one piece of work on one engine, whatever other threads release.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{DeviceInfo, Engine};

thread_local! {
    /// This thread's holds, and the engine that was first selected under them.
    static HELD: RefCell<(usize, Option<Arc<Engine>>)> = const { RefCell::new((0, None)) };
}

/// While one exists, its thread selects the same engine each time. Whatever makes several plans or
/// fields that must work together takes one first.
#[must_use]
pub(crate) struct Hold(PhantomData<*const ()>);

impl Hold {
    pub(crate) fn new() -> Self {
        HELD.with_borrow_mut(|(holds, _)| *holds += 1);
        Self(PhantomData)
    }

    /// The engine that this thread holds on a device.
    pub(super) fn engine_on(device: &DeviceInfo) -> Option<Arc<Engine>> {
        let held = HELD.with_borrow(|(_, engine)| engine.clone());
        held.filter(|engine| engine.device().index() == device.index())
    }

    /// Holds an engine, if this thread has a hold and no engine yet.
    pub(crate) fn offer(engine: &Arc<Engine>) {
        HELD.with_borrow_mut(|(holds, held)| {
            if *holds > 0 {
                held.get_or_insert_with(|| engine.clone());
            }
        });
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        drop(HELD.with_borrow_mut(|(holds, held)| {
            *holds -= 1;
            held.take_if(|_| *holds == 0)
        }));
    }
}
