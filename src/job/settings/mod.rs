//! Settings by name: declaring them, their types, their sources, and which source wins.
//!
//! A setting is declared once, in a [`settings!`] group. Its name is the flag, the key in a config
//! file and the key in a stored record, and its doc comment is its help. Nothing here knows of
//! jobs or commands.

pub(crate) mod config;
mod given;
mod group;
mod layers;
mod setting;
mod types;
mod units;
mod value;

pub use given::Given;
pub(crate) use group::Group;
pub(super) use group::settings;
pub(crate) use layers::{Layers, Origin};
pub use setting::Setting;
pub(crate) use types::*;
pub(crate) use units::{show_count, show_duration, show_length, show_list, show_number};
pub use value::SettingKind;
pub(super) use value::choices;
pub(crate) use value::{Parsed, Value, choose, suggest};
