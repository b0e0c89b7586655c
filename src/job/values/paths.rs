//! The types of settings that name files.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use serde_json::Value as Json;

use crate::job::settings::{Parsed, SettingKind, Value};

/// A file that the command must be given.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::job) struct Input(pub(in crate::job) PathBuf);

impl Value for Input {
    const HINT: &'static str = "FILE";
    const KIND: SettingKind = SettingKind::Input;

    fn from_words(words: &[OsString]) -> Parsed<Self> {
        let name = words.last().filter(|name| !name.is_empty());
        name.map(|name| Self(name.into())).ok_or_else(|| "name the file to read".into())
    }

    fn record(&self) -> Json {
        self.0.to_string_lossy().into()
    }
}

/// The files that follow a command's first input.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::job) struct Inputs(pub(in crate::job) Vec<PathBuf>);

impl Value for Inputs {
    const HINT: &'static str = "FILE";
    const KIND: SettingKind = SettingKind::Inputs;

    fn from_words(words: &[OsString]) -> Parsed<Self> {
        Ok(Self(words.iter().map(PathBuf::from).collect()))
    }

    fn record(&self) -> Json {
        self.0.iter().map(|path| path.to_string_lossy()).collect()
    }
}

/// A further file to read.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::job) struct File(pub(in crate::job) PathBuf);

impl Value for File {
    const HINT: &'static str = "FILE";
    const KIND: SettingKind = SettingKind::File;

    fn from_words(words: &[OsString]) -> Parsed<Self> {
        Input::from_words(words).map(|Input(path)| Self(path))
    }

    fn record(&self) -> Json {
        self.0.to_string_lossy().into()
    }
}

/// One file to write.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::job) struct Output(pub(in crate::job) PathBuf);

impl Value for Output {
    const HINT: &'static str = "FILE";
    const KIND: SettingKind = SettingKind::Output;

    fn from_words(words: &[OsString]) -> Parsed<Self> {
        words.last().map(|name| Self(name.into())).ok_or_else(|| "name the file to write".into())
    }

    fn record(&self) -> Json {
        Json::Null
    }
}

/// The files to write.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::job) struct Outputs(pub(in crate::job) Vec<PathBuf>);

impl Value for Outputs {
    const HINT: &'static str = "FILE";
    const KIND: SettingKind = SettingKind::Outputs;

    fn from_words(words: &[OsString]) -> Parsed<Self> {
        Ok(Self(words.iter().map(PathBuf::from).collect()))
    }

    /// A hologram is the same whatever its files are called.
    fn record(&self) -> Json {
        Json::Null
    }

    /// Standard output.
    fn is_keyword(word: &OsStr) -> bool {
        word == "-"
    }
}
