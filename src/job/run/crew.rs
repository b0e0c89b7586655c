//! Sharing units of work among devices. Each takes the next when it is free, and one that fails hands its own back.

use std::iter::StepBy;
use std::ops::Range;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::json;

use crate::backend::Backend;
use crate::job::journal::{Journal, Message, Stage};
use crate::{Error, Monitor, Result};

/// How often progress is reported, and a cancelled job is noticed.
const PULSE: Duration = Duration::from_millis(50);

/// The devices of a job that have started and not failed since. There is at least one.
#[derive(Debug)]
pub(crate) struct Crew {
    members: Vec<Backend>,
}

/// Units of work, by their numbers.
#[derive(Debug)]
pub(crate) struct Queue {
    count: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug)]
struct State {
    fresh: StepBy<Range<usize>>,
    returned: Vec<usize>,
    busy: usize,
    done: usize,
    has_begun: bool,
    is_stopped: bool,
}

/// One worker's place at a queue. A unit counts as done when the next is asked for, and else goes back.
#[derive(Debug)]
pub(crate) struct Turns<'a> {
    queue: &'a Queue,
    held: Option<usize>,
    done: usize,
}

impl Queue {
    /// Every `step`th of the `units`.
    pub(crate) fn new(units: Range<usize>, step: usize) -> Self {
        let fresh = units.step_by(step);
        let count = fresh.len();
        let state = State {
            fresh,
            returned: Vec::new(),
            busy: 0,
            done: 0,
            has_begun: false,
            is_stopped: false,
        };
        Self { count, state: Mutex::new(state), changed: Condvar::new() }
    }

    pub(crate) fn turns(&self) -> Turns<'_> {
        Turns { queue: self, held: None, done: 0 }
    }

    /// The units that are done, and all.
    pub(crate) fn tally(&self) -> [usize; 2] {
        [self.state().done, self.count]
    }

    /// Whether this is the first time that any worker asks.
    pub(crate) fn begins(&self) -> bool {
        !std::mem::replace(&mut self.state().has_begun, true)
    }

    fn stop(&self) {
        self.state().is_stopped = true;
        self.changed.notify_all();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Turns<'a> {
    pub(crate) fn queue(&self) -> &'a Queue {
        self.queue
    }
}

impl Iterator for Turns<'_> {
    type Item = usize;

    /// With none left, it waits until the other workers have finished theirs, since they may hand one back.
    fn next(&mut self) -> Option<usize> {
        let mut state = self.queue.state();
        if self.held.take().is_some() {
            (state.busy, state.done, self.done) = (state.busy - 1, state.done + 1, self.done + 1);
            self.queue.changed.notify_all();
        }
        while !state.is_stopped {
            self.held = state.returned.pop().or_else(|| state.fresh.next());
            if self.held.is_some() || state.busy == 0 {
                state.busy += usize::from(self.held.is_some());
                break;
            }
            state = self.queue.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        self.held
    }
}

impl Drop for Turns<'_> {
    fn drop(&mut self) {
        if let Some(unit) = self.held {
            let mut state = self.queue.state();
            state.returned.push(unit);
            state.busy -= 1;
            self.queue.changed.notify_all();
        }
    }
}

impl Crew {
    pub(super) fn new(members: Vec<Backend>) -> Self {
        Self { members }
    }

    pub(crate) fn members(&self) -> &[Backend] {
        &self.members
    }

    /// Leaves all but the first idle, and says `why` if there are others.
    pub(crate) fn keep_one(&mut self, why: &str, journal: &mut Journal) {
        if self.members.len() > 1 {
            self.members.truncate(1);
            journal.note(format!("only {} computes: {why}", self.members[0].name()));
            journal.started(&self.members);
        }
    }

    /// Has every device `work` through a queue, on a thread and with a journal of its own.
    pub(crate) fn share(
        &mut self,
        queue: &Queue,
        journal: &mut Journal,
        work: impl Fn(&Backend, &mut Turns, &mut Journal) -> Result<()> + Sync,
    ) -> Result<()> {
        if let [only] = &self.members[..] {
            return work(only, &mut queue.turns(), journal);
        }
        journal.enter(Stage::Compute)?;
        let (monitors, record) =
            (Vec::from_iter(self.members.iter().map(|_| Monitor::new())), journal.recorded());
        let halt = || {
            queue.stop();
            monitors.iter().for_each(Monitor::cancel);
        };
        let (post, inbox) = channel();
        let outcomes = std::thread::scope(|scope| {
            let start = |(backend, monitor)| {
                let (post, record, work, halt) = (post.clone(), record.clone(), &work, &halt);
                scope.spawn(move || {
                    let mut forward = |message: Message| match message {
                        Message::Warning(text) => drop(post.send((true, text.to_owned()))),
                        Message::Note(text) | Message::Answer(text) => {
                            drop(post.send((false, text.to_owned())))
                        }
                    };
                    let (mut own, mut turns) =
                        (Journal::apart(monitor, &mut forward, record), queue.turns());
                    let result = work(backend, &mut turns, &mut own);
                    if result.as_ref().is_err_and(|error| !is_the_devices(error)) {
                        halt();
                    }
                    (result, turns.done, own.finish())
                })
            };
            let workers = Vec::from_iter(self.members.iter().zip(&monitors).map(start));
            drop(post);
            loop {
                match inbox.recv_timeout(PULSE) {
                    Ok((true, text)) => journal.warn_once(text),
                    Ok((false, text)) => journal.note(text),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                let [done, count] = queue.tally();
                if journal.monitor().report(done as f64 / count.max(1) as f64).is_err() {
                    halt();
                }
            }
            let end = |it: std::thread::ScopedJoinHandle<_>| {
                it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            Vec::from_iter(workers.into_iter().map(end))
        });

        let (mut shares, mut failures) = (Vec::new(), Vec::new());
        for (backend, (result, done, report)) in
            std::mem::take(&mut self.members).into_iter().zip(outcomes)
        {
            journal.absorb(report);
            shares.push(json!({"name": backend.name(), "made": done, "failed": result.is_err()}));
            match result {
                Ok(()) => self.members.push(backend),
                Err(error) => failures.push((backend, error)),
            }
        }
        let ([done, count], is_cancelled) =
            (queue.tally(), |error: &Error| matches!(error, Error::Cancelled));
        // A fault of the job's own comes first, and the cancelling that it has caused last.
        failures.sort_by_key(|(_, error)| (is_cancelled(error), is_the_devices(error)));
        if failures.first().is_some_and(|(_, error)| !is_the_devices(error))
            || self.members.is_empty()
        {
            return Err(failures.swap_remove(0).1);
        } else if done < count {
            return Err(Error::Cancelled);
        }
        for (backend, error) in failures {
            journal.warn(format!(
                "{} failed, and the other devices did its work: {error}",
                backend.name()
            ));
        }
        journal.fact("devices", shares);
        Ok(())
    }
}

/// Whether another device may well succeed.
fn is_the_devices(error: &Error) -> bool {
    use Error::{Build, Device, Kernel, OpenCl, OutOfMemory};
    matches!(
        error,
        Build { .. } | Device { .. } | Kernel { .. } | OpenCl { .. } | OutOfMemory { .. }
    )
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    /// Three workers share 40 units. The first `failing` of them meet `fault` at their second.
    fn share(failing: usize, fault: fn() -> Error) -> (Result<()>, Vec<usize>, Vec<String>) {
        let (monitor, mut listener) = (Monitor::new(), |_: Message| {});
        let mut journal = Journal::new(&monitor, &mut listener);
        let (made, workers) = (Mutex::new(Vec::new()), AtomicUsize::new(0));
        let mut crew = Crew::new(vec![Backend::HOST; 3]);
        let started = std::sync::Barrier::new(3);
        let result = crew.share(&Queue::new(1..80, 2), &mut journal, |_, turns, _| {
            let fails = workers.fetch_add(1, Relaxed) < failing;
            for (turn, unit) in turns.enumerate() {
                if turn < 2 {
                    started.wait();
                }
                if fails && turn == 1 {
                    // By now the others have run out, and must have waited.
                    std::thread::sleep(PULSE);
                    return Err(fault());
                }
                made.lock().unwrap().push(unit);
            }
            Ok(())
        });
        let mut made = made.into_inner().unwrap();
        made.sort_unstable();
        (result, made, journal.finish().warnings().into())
    }

    #[test]
    fn every_unit_is_done_once_while_any_device_is_left() {
        for failing in 0..3 {
            let (result, made, warnings) = share(failing, || Error::device("it is lost"));
            assert!(result.is_ok() && made.into_iter().eq((1..80).step_by(2)));
            assert_eq!(warnings.iter().filter(|it| it.ends_with("it is lost")).count(), failing);
        }
        assert_eq!(
            share(3, || Error::device("it is lost")).0.unwrap_err().to_string(),
            "it is lost"
        );
        assert!(matches!(share(1, || Error::invalid("z", "no")).0, Err(Error::Invalid { .. })));
    }
}
