//! Starting the device that a job asks for.

use super::crew::Crew;
use crate::backend::Backend;
use crate::engine::Engine;
use crate::job::journal::{Journal, Stage};
use crate::{Device, Optics, Result};

/// A device that is ready for work.
#[derive(Debug)]
pub(crate) struct Started {
    /// Never [`Device::Auto`].
    pub(crate) device: Device,
    pub(crate) backend: Backend,
    warning: Option<String>,
}

/// Starts `choice` for these optics.
pub(crate) fn start(choice: Device, optics: &Optics, journal: &mut Journal) -> Result<Started> {
    journal.enter(Stage::Startup)?;
    let mut started = open(choice, Some(optics.grid().size()))?;
    tell(std::slice::from_mut(&mut started), journal).map(|()| started)
}

/// The same while `read` reads the inputs. Every plan of the job is then made on this back end,
/// which stays alive if another thread releases the engine.
pub(crate) fn start_while<T>(
    choice: Device,
    optics: &Optics,
    journal: &mut Journal,
    read: impl FnOnce() -> Result<T>,
) -> Result<(Backend, T)> {
    let (crew, input) = start_crew(&[choice], Some(optics.grid().size()), journal, read)?;
    Ok((crew.members()[0].clone(), input))
}

/// The same for several devices, and for any panel that is made whole. Those that fail to start are left out, as
/// long as one is left. One that does not exist is an error.
pub(crate) fn start_crew<T>(
    choices: &[Device],
    panel: Option<[usize; 2]>,
    journal: &mut Journal,
    read: impl FnOnce() -> Result<T>,
) -> Result<(Crew, T)> {
    journal.enter(Stage::Read)?;
    let (started, input) = std::thread::scope(|scope| {
        let starting = scope.spawn(|| open_all(choices, panel));
        let input = read();
        journal.switch_to(Stage::Startup);
        (starting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), input)
    });
    let (input, (mut started, failures)) = (input?, started?);
    journal.warn_of_all(&failures);
    tell(&mut started, journal)?;
    Ok((Crew::new(started.into_iter().map(|it| it.backend).collect()), input))
}

fn tell(started: &mut [Started], journal: &mut Journal) -> Result<()> {
    journal.warn_of_all(&Vec::from_iter(started.iter_mut().filter_map(|it| it.warning.take())));
    journal.started(&Vec::from_iter(started.iter().map(|it| it.backend.clone())));
    journal.enter(Stage::Plan)
}

/// Each device once, and a warning of each that did not start.
fn open_all(choices: &[Device], panel: Option<[usize; 2]>) -> Result<(Vec<Started>, Vec<String>)> {
    let devices = choices.iter().map(|&choice| resolve(choice)).collect::<Result<Vec<_>>>()?;
    let (mut started, mut failures) = (Vec::<Started>::new(), Vec::new());
    for (place, (&choice, device)) in choices.iter().zip(&devices).enumerate() {
        if !devices[..place].contains(device) {
            match open(choice, panel) {
                Ok(own) => started.push(own),
                Err(cause) => failures.push((device, cause)),
            }
        }
    }
    if started.is_empty() {
        return Err(failures.swap_remove(0).1);
    }
    let warning =
        |(device, cause)| format!("{device} did not start, so the others do its work: {cause}");
    Ok((started, failures.into_iter().map(warning).collect()))
}

fn resolve(choice: Device) -> Result<Device> {
    Ok(Engine::resolve(choice)?.map_or(Device::Cpu, |it| Device::OpenClAt(it.index())))
}

fn open(choice: Device, panel: Option<[usize; 2]>) -> Result<Started> {
    let device = resolve(choice)?;
    or_cpu(choice, device, Backend::open_for(device, panel))
}

/// Only `auto` falls back: a device that was named and fails is an error.
fn or_cpu(choice: Device, device: Device, opened: Result<Backend>) -> Result<Started> {
    match opened {
        Ok(backend) => Ok(Started { device, backend, warning: None }),
        Err(cause) if choice == Device::Auto => {
            let warning = format!(
                "the GPU {device} did not start, so the CPU computes; update its OpenCL driver, \
                 or give --device cpu to skip it. {cause}"
            );
            Ok(Started {
                device: Device::Cpu,
                backend: Backend::open(Device::Cpu)?,
                warning: Some(warning),
            })
        }
        Err(cause) => Err(cause),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn only_auto_falls_back_to_the_cpu() {
        let failed = |choice| or_cpu(choice, Device::OpenClAt(1), Err(Error::device("it is busy")));
        let Started { device, backend, warning } = failed(Device::Auto).unwrap();
        assert_eq!((device, backend.name()), (Device::Cpu, "cpu"));
        assert!(warning.unwrap().ends_with("--device cpu to skip it. it is busy"));
        assert!(failed(Device::OpenCl).is_err() && failed(Device::OpenClAt(1)).is_err());
    }
}
