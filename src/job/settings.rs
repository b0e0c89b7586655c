//! Declaring a setting, once: its name is the flag, the key in a config file and the key in a
//! stored record, and its doc comment is its help.

use std::ffi::{OsStr, OsString};

use serde_json::Value as Json;

use super::layers::Layers;
use super::values::suggest;
use crate::Result;

/// The description of one setting of a command, from which a front end builds its flag.
#[derive(Debug)]
pub struct Setting {
    pub(super) field: &'static str,
    pub(super) heading: &'static str,
    pub(super) help: &'static str,
    pub(super) hint: &'static str,
    pub(super) default: Option<&'static str>,
    pub(super) kind: SettingKind,
    pub(super) check: fn(&[OsString]) -> Parsed<()>,
    pub(super) is_keyword: fn(&OsStr) -> bool,
}

/// What a [`Setting`] takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SettingKind {
    /// One value, as text.
    Value,
    /// `true` or `false`.
    Switch,
    /// A file that the command must be given.
    Input,
    /// Any number of files that follow it.
    Inputs,
    /// A further file to read, which its flag names.
    File,
    /// Any number of further files to read.
    Files,
    /// One file to write.
    Output,
    /// Any number of files to write.
    Outputs,
}

impl Setting {
    /// The setting of this name, in any letter case and with `-`, `_` or a space between words, or
    /// else what to offer.
    pub(super) fn find<'a>(
        among: impl Iterator<Item = &'a Self> + Clone,
        name: &str,
    ) -> Parsed<&'a Self> {
        let field = name.trim().to_lowercase().replace(['-', ' '], "_");
        among.clone().find(|setting| setting.field == field).ok_or_else(|| {
            let mut names = Vec::new();
            for name in among.map(Self::name) {
                if !names.contains(&name) {
                    names.push(name);
                }
            }
            suggest(name, &names)
        })
    }

    /// The name: the flag without its dashes, and the key in config files and records.
    pub fn name(&self) -> String {
        self.field.replace('_', "-")
    }

    /// The title of the group that it belongs to.
    pub fn heading(&self) -> &str {
        self.heading
    }

    /// What it does.
    pub fn help(&self) -> &str {
        self.help.trim()
    }

    /// The form of its value, such as `WxH`.
    pub fn hint(&self) -> &str {
        self.hint
    }

    /// The value that it has when none is given, if that is a fixed one.
    pub fn default(&self) -> Option<&str> {
        self.default
    }

    /// What it takes.
    pub fn kind(&self) -> SettingKind {
        self.kind
    }
}

impl SettingKind {
    /// Whether it takes a list of files, each a word of its own.
    pub fn repeats(self) -> bool {
        matches!(self, Self::Inputs | Self::Files | Self::Outputs)
    }
}

/// A value, or what is wrong with its text and the likely fix.
pub(super) type Parsed<T> = std::result::Result<T, String>;

/// A type that a setting can have. Most get it by implementing [`Text`].
pub(super) trait Value: Sized {
    const HINT: &'static str;
    const KIND: SettingKind = SettingKind::Value;

    /// The value of what was given: nothing, one word, or several for a setting that repeats.
    fn from_words(words: &[OsString]) -> Parsed<Self>;

    /// The value as a record stores it, or null to leave it out.
    fn record(&self) -> Json;

    /// Whether a word given in place of a file's name stands for something else. Only a whole word
    /// can: with a folder before it, it is a path.
    fn is_keyword(_: &OsStr) -> bool {
        false
    }
}

/// A value that is written as one piece of text.
pub(super) trait Text: Sized {
    const HINT: &'static str;

    fn parse(text: &str) -> Parsed<Self>;

    /// JSON that parses to the same value as a config file's would, or null to leave it out.
    fn record(&self) -> Json;
}

impl<T: Text> Value for T {
    const HINT: &'static str = T::HINT;

    fn from_words(words: &[OsString]) -> Parsed<Self> {
        T::parse(words.last().ok_or("a value is needed")?.to_string_lossy().trim())
    }

    fn record(&self) -> Json {
        Text::record(self)
    }
}

impl<T: Value> Value for Option<T> {
    const HINT: &'static str = T::HINT;
    const KIND: SettingKind = T::KIND;

    fn from_words(words: &[OsString]) -> Parsed<Self> {
        (!words.is_empty()).then(|| T::from_words(words)).transpose()
    }

    fn record(&self) -> Json {
        self.as_ref().map_or(Json::Null, T::record)
    }

    fn is_keyword(word: &OsStr) -> bool {
        T::is_keyword(word)
    }
}

/// Settings that belong together. [`settings!`] declares them.
pub(super) trait Group: Sized {
    const SETTINGS: &'static [Setting];

    /// Each setting from the highest layer that has it.
    fn read(layers: &Layers) -> Result<Self>;

    /// The values, in the order of [`Group::SETTINGS`].
    fn record(&self) -> Vec<Json>;
}

/// Declares a [`Group`] under a heading. A field's type is any [`Value`]; its default is text, as
/// a user would type it.
macro_rules! settings {
    (
        $(#[$meta:meta])*
        $vis:vis struct $group:ident under $heading:literal {
            $($(#[doc = $help:literal])+ $field:ident: $type:ty $(= $default:literal)?,)+
        }
    ) => {
        $(#[$meta])*
        $vis struct $group {
            $($(#[doc = $help])+ $vis $field: $type,)+
        }

        const _: () = {
            use $crate::job::settings::{Group, Setting, Value};

            impl Group for $group {
                const SETTINGS: &'static [Setting] = &[$(Setting {
                    field: stringify!($field),
                    heading: $heading,
                    help: concat!($($help),+),
                    hint: <$type as Value>::HINT,
                    default: [$(Some($default),)? None][0],
                    kind: <$type as Value>::KIND,
                    check: |words| <$type as Value>::from_words(words).map(drop),
                    is_keyword: <$type as Value>::is_keyword,
                }),+];

                fn read(layers: &$crate::job::layers::Layers) -> $crate::Result<Self> {
                    let [$($field),+] = Self::SETTINGS else { unreachable!("one for each field") };
                    Ok(Self { $($field: layers.value($field)?),+ })
                }

                fn record(&self) -> Vec<serde_json::Value> {
                    vec![$(Value::record(&self.$field)),+]
                }
            }
        };
    };
}

/// Makes an enum a [`Text`], by naming its variants.
macro_rules! choices {
    ($type:ty { $first:literal => $default:path $(, $name:literal => $variant:path)* $(,)? }) => {
        impl $crate::job::settings::Text for $type {
            const HINT: &'static str = concat!($first $(, "|", $name)*);

            fn parse(text: &str) -> $crate::job::settings::Parsed<Self> {
                $crate::job::values::choose(text, &[($first, $default) $(, ($name, $variant))*])
            }

            fn record(&self) -> serde_json::Value {
                self.to_string().into()
            }
        }

        /// The name that the choice has as a setting.
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self {
                    $default => $first,
                    $($variant => $name,)*
                })
            }
        }
    };
}

pub(super) use {choices, settings};
