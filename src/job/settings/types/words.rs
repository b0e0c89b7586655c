//! Switches and names.

use serde_json::{Value as Json, json};

use crate::Phase;
use crate::job::settings::given::Given;
use crate::job::settings::value::{Parsed, SettingKind, Value, choices, choose, wrappers};

impl Value for bool {
    const HINT: &'static str = "true|false";
    const PYTHON: &'static str = "bool";
    const KIND: SettingKind = SettingKind::Switch;

    fn parse(given: &Given) -> Parsed<Self> {
        match given {
            Given::Switch(is_on) => Ok(*is_on),
            other => choose(&other.to_string(), &[("true", true), ("false", false)]),
        }
    }

    fn absent() -> Parsed<Self> {
        Ok(false)
    }

    fn record(&self) -> Json {
        json!(self)
    }
}

choices!(Phase {
    "auto" => Phase::Auto,
    "zero" => Phase::Zero,
    "random" => Phase::Random,
    "file" => Phase::Given,
});

wrappers! {
    /// A phase, by its own name or by the look that it gives.
    Finish(Phase): "auto|random|zero", "str", finish, Value::record;
}

fn finish(given: &Given) -> Parsed<Phase> {
    let (rough, even) = (Phase::Random, Phase::Zero);
    let names = [("random", rough), ("diffuse", rough), ("zero", even), ("smooth", even)];
    choose(&given.to_string(), &[&[("auto", Phase::Auto)], &names[..]].concat())
}

/// Turns off what a config file, a panel file or a record has turned on.
pub(super) const NONE: &str = "none";

/// A value that may be left out, or be `none`.
#[derive(Debug, Clone)]
pub(crate) struct OrNone<T>(pub Option<T>);

impl<T: Value> Value for OrNone<T> {
    const HINT: &'static str = T::HINT;
    const PYTHON: &'static str = T::PYTHON;

    fn parse(given: &Given) -> Parsed<Self> {
        (!given.is_word(NONE)).then(|| T::parse(given)).transpose().map(Self)
    }

    fn absent() -> Parsed<Self> {
        Ok(Self(None))
    }

    fn record(&self) -> Json {
        self.0.record()
    }
}
