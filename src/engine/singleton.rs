//! The process's one engine: configuring, starting and releasing it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Config, Device, DeviceInfo, DeviceKind, Engine, Hold, device, devices};
use crate::optics::fork;
use crate::{Error, Result};

struct State {
    config: Config,
    running: Option<Arc<Engine>>,
}

/// Held throughout a start, so threads that arrive together share one engine.
fn state() -> Result<MutexGuard<'static, State>> {
    static STATE: Mutex<State> = Mutex::new(State { config: Config::new(), running: None });
    // A child may have inherited the lock from a thread that it does not have.
    if fork::is_child() {
        fork::check()?;
    }
    // Each change is one assignment, so a panic cannot leave the state half made.
    Ok(STATE.lock().unwrap_or_else(PoisonError::into_inner))
}

impl State {
    /// The OpenCL device that `wanted` means just now, or `None` for the native CPU path.
    #[track_caller]
    fn resolve(&self, wanted: Device) -> Result<Option<DeviceInfo>> {
        let wanted = if wanted == Device::Auto { self.config.device } else { wanted };
        match (wanted, self.running.as_deref().map(Engine::device)) {
            (Device::Cpu, _) => Ok(None),
            (Device::Auto, Some(running)) => {
                Ok((running.kind() == DeviceKind::Gpu).then(|| running.clone()))
            }
            // A broken OpenCL installation offers no GPU, and the native path does not need it.
            (Device::Auto, None) => Ok(device::best_gpu(&devices().unwrap_or_default()).cloned()),
            (named, _) => Ok(Some(device::named(named, &devices()?)?.clone())),
        }
    }

    #[track_caller]
    fn engine_on(&mut self, device: DeviceInfo) -> Result<Arc<Engine>> {
        match &self.running {
            Some(engine) if engine.device().index() == device.index() => Ok(engine.clone()),
            Some(engine) => Err(Error::device(format!(
                "{device} was asked for, but the engine is running on {}: release it first",
                engine.device()
            ))),
            None => {
                let engine = Arc::new(Engine::start(device, &self.config)?);
                Ok(self.running.insert(engine).clone())
            }
        }
    }

    #[track_caller]
    fn select(&mut self, wanted: Device) -> Result<Option<Arc<Engine>>> {
        let Some(device) = self.resolve(wanted)? else { return Ok(None) };
        let engine = match Hold::engine_on(&device) {
            Some(held) => held,
            None => self.engine_on(device)?,
        };
        Hold::offer(&engine);
        Ok(Some(engine))
    }

    /// Whether a running engine is the one that `config` would start.
    fn agrees(&self, engine: &Engine, config: &Config) -> bool {
        let same_device = match config.device {
            Device::Auto | Device::Cpu => config.device == self.config.device,
            named => matches!(self.resolve(named),
                Ok(Some(device)) if device.index() == engine.device().index()),
        };
        same_device && config.panels() == self.config.panels()
    }
}

impl Engine {
    /// Sets how the engine will start, until it is configured again. This does not start it.
    ///
    /// # Errors
    /// If a panel is empty, or the engine is running with a different configuration.
    pub fn configure(config: Config) -> Result<()> {
        if let Some([width, height]) = config.panels().iter().find(|size| size.contains(&0)) {
            return Err(Error::invalid("panel", format!("{width}x{height} has no pixels")));
        }
        let mut state = state()?;
        if let Some(engine) = state.running.as_deref().filter(|e| !state.agrees(e, &config)) {
            return Err(Error::device(format!(
                "the engine is running on {} with a different configuration: \
                 configure it before its first use, or release it first",
                engine.device()
            )));
        }
        state.config = config;
        Ok(())
    }

    /// The running engine, started now if need be: on the configured device, or else on the best
    /// OpenCL device of any type.
    ///
    /// # Errors
    /// If the device is missing or fails to start. Nothing is kept, so the call can be repeated.
    #[track_caller]
    pub fn get() -> Result<Arc<Self>> {
        let mut state = state()?;
        if let Some(engine) = &state.running {
            return Ok(engine.clone());
        }
        let wanted = match state.config.device {
            Device::Auto => Device::OpenCl,
            named => named,
        };
        let device = state.resolve(wanted)?.ok_or_else(|| {
            Error::device("the engine is configured for the device `cpu`, which uses no OpenCL")
        })?;
        state.engine_on(device)
    }

    /// The OpenCL device that work on `device` would take, or `None` for the native CPU path.
    /// This does not start the engine.
    ///
    /// # Errors
    /// If a device that is named is missing or cannot be used.
    #[track_caller]
    pub fn resolve(device: Device) -> Result<Option<DeviceInfo>> {
        if device == Device::Cpu { Ok(None) } else { state()?.resolve(device) }
    }

    /// The engine for work on `device`, or `None` for the native CPU path.
    #[track_caller]
    pub(crate) fn select(device: Device) -> Result<Option<Arc<Self>>> {
        // Without the lock, which another thread may hold for as long as a start takes.
        if device == Device::Cpu {
            return Ok(None);
        }
        state()?.select(device)
    }

    /// Adds a [panel](Config::panel) to the configuration, unless the engine is running. Any size
    /// works on it then, as it is.
    #[cfg(feature = "files")]
    pub(crate) fn expect_panel(size: [usize; 2]) -> Result<()> {
        let mut state = state()?;
        if state.running.is_none() {
            state.config = state.config.clone().panel(size);
        }
        Ok(())
    }

    /// Waits for the running engine's work and lets go of it, so that the next use starts a new one
    /// with the same configuration. Handles, buffers and kernels keep the old one working; when
    /// the last of them is dropped, it is freed.
    pub fn release() {
        // The wait comes after the lock.
        let engine = state().ok().and_then(|mut state| state.running.take());
        // A failure is also told to whoever next uses the work's result.
        let _ = engine.map(|engine| engine.finish());
    }

    /// Whether the engine has started and has not been released since.
    pub fn is_running() -> bool {
        state().is_ok_and(|state| state.running.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selection_follows_the_configuration_and_the_running_engine() {
        let Some(engine) = Engine::for_test() else { return };
        let index = engine.device().index();
        let mut state = State { config: Config::new(), running: Some(engine.clone()) };
        let takes_it = |state: &mut State, device| {
            state.select(device).unwrap().is_some_and(|taken| Arc::ptr_eq(&taken, &engine))
        };
        assert_eq!(takes_it(&mut state, Device::Auto), engine.device().kind() == DeviceKind::Gpu);
        assert!(takes_it(&mut state, Device::OpenCl));
        assert!(takes_it(&mut state, Device::OpenClAt(index)));
        for other in (0..=devices().unwrap().len()).filter(|&other| other != index) {
            assert!(matches!(state.select(Device::OpenClAt(other)), Err(Error::Device { .. })));
        }

        state.config = Config::new().device(Device::OpenCl);
        assert!(takes_it(&mut state, Device::Auto));
        assert!(state.select(Device::Cpu).unwrap().is_none());
        state.config = Config::new().device(Device::Cpu);
        assert!(state.select(Device::Auto).unwrap().is_none());
        assert!(takes_it(&mut state, Device::OpenCl));
    }
}
