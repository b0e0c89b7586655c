//! Devices with little memory or small work-groups, which PoCL can play. `tests/all.sh` also runs
//! every kernel on a simulated one with little local memory and no f64.

use std::process::Command;

use holo_gen::{Complex32, engine, io};
use ndarray::Array3;

use crate::common;

/// The field that `points` makes of the letters on PoCL with a limit, or what it says instead.
fn points(limit: (&str, &str), flags: &str) -> Option<Result<Array3<Complex32>, String>> {
    let devices = if common::opencl() { engine::devices().unwrap() } else { Vec::new() };
    let Some(pocl) = devices.iter().find(|device| device.platform().contains("Portable")) else {
        common::skip("PoCL");
        return None;
    };
    let folder = tempfile::tempdir().unwrap();
    let (output, device) = (folder.path().join("a.npy"), format!("opencl:{}", pocl.index()));
    let mut command = Command::new(env!("CARGO_BIN_EXE_holo-gen"));
    command.args(["points", "data/letters.ply", "-o"]).arg(&output).args(flags.split(' '));
    let ended = command.env("HOLO_GEN_DEVICE", device).env(limit.0, limit.1).output().unwrap();
    Some(match ended.status.code() {
        Some(0) => Ok(io::read_field(output).unwrap().into_array()),
        Some(1) if !output.exists() => Err(String::from_utf8(ended.stderr).unwrap()),
        _ => panic!("{ended:?}"),
    })
}

#[test]
fn a_job_too_large_for_the_device_is_refused_with_the_figures() {
    let flags = "--size 16384x16384 --method sum";
    let Some(outcome) = points(("POCL_MEMORY_LIMIT", "1"), flags) else { return };
    let message = outcome.unwrap_err();
    assert!(message.contains("needs 2147483648 bytes"), "{message}");
}

#[test]
fn the_smallest_work_groups_give_the_right_field_and_smaller_ones_a_refusal() {
    let limit = |size| ("POCL_MAX_WORK_GROUP_SIZE", size);
    let flags = "--size 48x40 --method wrp --tolerance 1e-4";
    let Some(got) = points(limit("32"), flags) else { return };
    let want = points(limit("32"), &format!("{flags} --device cpu")).unwrap().unwrap();
    let norm =
        |field: &Array3<Complex32>| field.iter().map(Complex32::norm_sqr).sum::<f32>().sqrt();
    assert!(norm(&(got.unwrap() - &want)) < 2e-4 * norm(&want));

    let message = points(limit("16"), flags).unwrap().unwrap_err();
    assert!(message.contains("work-groups of at least 32"), "{message}");
}
