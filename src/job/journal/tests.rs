use super::*;
use crate::Error;
use crate::engine::Engine;

#[test]
fn a_program_that_fails_before_or_after_the_start_is_warned_of_once() {
    let Some(engine) = Engine::for_test() else { return };
    let fail = |program| engine.fault_of(program, || Err(Error::device("it is off"))).unwrap();
    let (monitor, mut listener) = (Monitor::new(), |_: Message| {});
    let mut journal = Journal::new(&monitor, &mut listener);
    fail("fft_rows_30");
    journal.started(&[Backend::OpenCl(engine.clone())]);
    assert_eq!(journal.report.warnings.len(), 1);
    fail("fft_rows_24");
    let report = journal.finish_run();
    assert!(matches!(report.warnings(), [a, b] if a.contains("_30`") && b.contains("_24`")));
}
