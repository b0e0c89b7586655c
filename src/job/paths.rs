//! The files that a stored record names.
//!
//! Those that are read again start from the record's own folder, with `./` or `../`, so that a
//! project can be moved as a whole. No path starts from the root.

use std::path::{self, Path, PathBuf};

use serde_json::{Map, Value as Json};

use crate::io::{self, Record};

/// The settings whose files `reconstruct` needs.
const NEEDED: [&str; 3] = ["lut", "flatness", "beam"];

/// The record as the file `output` stores it.
pub(super) fn stored(record: &Record, output: &Path) -> Record {
    let mut record = record.clone();
    for (name, value) in &mut record.job {
        for text in texts(value).filter(|text| Path::new(text).is_absolute()) {
            let file = Path::new(text);
            let short = match NEEDED.contains(&name.as_str()) {
                true => io::folder_of(output).and_then(|folder| relative(file, &folder)),
                false => file.file_name().map(|name| name.to_string_lossy().into()),
            };
            *text = short.unwrap_or_else(|| text.clone());
        }
    }
    record
}

/// The job that the file `input` records, with the whole paths of the files that it needs. One that
/// is no longer where it was is looked for beside `input`.
pub(super) fn resolved(job: &Map<String, Json>, input: &Path) -> Map<String, Json> {
    let (mut job, folder) = (job.clone(), io::folder_of(input).unwrap_or_default());
    for (_, value) in job.iter_mut().filter(|(name, _)| NEEDED.contains(&name.as_str())) {
        // A beam may be a radius instead.
        for text in texts(value).filter(|text| text.contains(['/', '\\'])) {
            let beside = input.with_file_name(text.rsplit(['/', '\\']).next().unwrap_or_default());
            let stated = folder.join(text.trim_start_matches("./"));
            let file = if !stated.is_file() && beside.is_file() { beside } else { stated };
            *text = path::absolute(&file).unwrap_or(file).to_string_lossy().into();
        }
    }
    job
}

/// A value's text, or that of its items.
fn texts(value: &mut Json) -> impl Iterator<Item = &mut String> {
    let items = match value {
        Json::Array(list) => list,
        one => std::slice::from_mut(one),
    };
    items.iter_mut().filter_map(|item| match item {
        Json::String(text) => Some(text),
        _ => None,
    })
}

/// The way from a canonical folder to a file, with `/` on every system. Links on the way down are
/// kept, since they may move with the project. There is no way to another drive.
fn relative(file: &Path, folder: &Path) -> Option<String> {
    file.ancestors().skip(1).find_map(|shared| {
        let levels = folder.strip_prefix(shared.canonicalize().ok()?).ok()?.iter().count();
        let up: PathBuf = if levels == 0 { ".".into() } else { "../".repeat(levels).into() };
        let parts = up.iter().chain(file.strip_prefix(shared).ok()?);
        Some(parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
    })
}
