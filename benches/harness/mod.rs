//! What the benchmarks share: the choice of device and cases, timing, and the table's rows.

#![allow(dead_code)] // Each benchmark uses a part.

use std::time::Instant;

use holo_gen::{Device, Result};

/// The command line: `[DEVICE] [FILE…] [WORD…]`. A case runs if its name has one of the words, or if there
/// are none.
pub(crate) struct Bench {
    pub device: Device,
    pub files: Vec<String>,
    words: Vec<String>,
}

impl Bench {
    pub(crate) fn from_args() -> Self {
        let mut words: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
        let device = words.first().and_then(|word| word.parse().ok());
        words.drain(..usize::from(device.is_some()));
        let (files, words) =
            words.into_iter().partition(|word| std::path::Path::new(word).is_file());
        Self { device: device.unwrap_or_default(), files, words }
    }

    /// Starts the device, prints its name, and says whether it is the native CPU path.
    pub(crate) fn start(&self) -> Result<bool> {
        let name = self.device.start()?;
        println!("device: {name}");
        Ok(name == "cpu")
    }

    pub(crate) fn wants(&self, name: &str) -> bool {
        self.words.is_empty() || self.words.iter().any(|word| name.contains(word))
    }
}

/// The median time of `work` in seconds, after one call to warm up: over five calls, or as many as
/// fit in half a second.
pub(crate) fn median(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    work()?;
    let (mut times, begun) = (Vec::new(), Instant::now());
    while times.len() < 5 || begun.elapsed().as_secs_f64() < 0.5 {
        let start = Instant::now();
        work()?;
        times.push(start.elapsed().as_secs_f64());
    }
    Ok(middle(times))
}

pub(crate) fn middle(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Prints a result. One whose error is past its limit is no result, and ends the benchmark.
pub(crate) fn report(name: &str, seconds: f64, error: f64, limit: f64, note: &str) {
    println!("{name:44} {:10.4} ms   error {error:.1e}   {note}", 1e3 * seconds);
    assert!(error <= limit, "{name}: the error is past {limit:e}");
}
