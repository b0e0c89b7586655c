//! The types of settings that cut a job up and share it out.

use bytesize::ByteSize;
use serde_json::{Value as Json, json};

use crate::Device;
use crate::job::settings::given::Given;
use crate::job::settings::value::{Parsed, miscount, reason, wrappers};
use crate::values::Window;

/// The most tasks that share a job.
pub(crate) const MAX_TASKS: usize = 1_000_000;

wrappers! {
    /// An amount of memory.
    #[derive(Copy)]
    Bytes(u64): "BYTES", "int | str", bytes;
    /// A window of the panel.
    #[derive(Copy)]
    Tile(Window): "COL,ROW,WIDTH,HEIGHT", "Sequence[int] | str", tile, record_tile;
    /// A task's number from 0 and how many there are, unless the environment tells.
    #[derive(Copy)]
    Rank(Option<[usize; 2]>): "auto|I/N", "str", rank, record_rank;
    /// Some devices, or none for all.
    Devices(Vec<Device>): "auto|cpu|opencl|opencl:N|all", "str", devices, record_devices;
}

fn bytes(given: &Given) -> Parsed<u64> {
    let text = given.to_string();
    // Slurm's K, M, G and T are powers of 1024.
    let is_short = text.ends_with(['k', 'm', 'g', 't', 'K', 'M', 'G', 'T']);
    match format!("{text}{}", if is_short { "iB" } else { "" }).parse::<ByteSize>() {
        Ok(ByteSize(bytes @ 0x10_0000..)) => Ok(bytes),
        Ok(_) if given.number().is_some_and(|it| it > 0.0) => {
            Err(format!("{text} would be bytes; did you mean {text}MiB or {text}GiB?"))
        }
        _ => Err(format!("`{text}` is not an amount from 1MiB up, like 512MiB or 2GB")),
    }
}

/// As a flag takes it, to four figures or fewer.
pub(crate) fn show_bytes(bytes: u64) -> String {
    ByteSize(bytes).display().iec().to_string().replace(' ', "")
}

fn tile(given: &Given) -> Parsed<Window> {
    match given.wholes().as_deref() {
        Some(&[col, row, width, height]) => Ok(Window { first: [col, row], size: [width, height] }),
        _ => Err(miscount(given, "four whole numbers of pixels, like 4096,0,512,512")),
    }
}

fn record_tile(Window { first, size }: &Window) -> Json {
    json!([*first, *size].concat())
}

fn rank(given: &Given) -> Parsed<Option<[usize; 2]>> {
    match Given::text(given.to_string().replace('/', ",")).wholes().as_deref() {
        _ if given.is_word("auto") => Ok(None),
        Some(&[index, count @ ..=MAX_TASKS]) if index < count => Ok(Some([index, count])),
        _ => Err(format!(
            "`{given}` is not auto, or a task's number from 0 and their count, like 3/16"
        )),
    }
}

fn record_rank(rank: &Option<[usize; 2]>) -> String {
    rank.map_or("auto".into(), |[index, count]| format!("{index}/{count}"))
}

fn devices(given: &Given) -> Parsed<Vec<Device>> {
    if given.is_word("all") {
        return Ok(Vec::new());
    }
    let hint = |error| reason(error) + "; give one, several with commas between, or all";
    given.to_string().split(',').map(|name| name.parse().map_err(hint)).collect()
}

fn record_devices(devices: &[Device]) -> String {
    let names = Vec::from_iter(devices.iter().map(Device::to_string));
    if names.is_empty() { "all".into() } else { names.join(",") }
}
