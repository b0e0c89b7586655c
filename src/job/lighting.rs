//! `--beam`: the light on the panel.

use std::ffi::OsString;
use std::path::{self, PathBuf};

use serde_json::Value as Json;

use super::settings::{Parsed, SettingKind, Value, settings};
use super::units::Quantity;
use super::values::{File, distance, miscount};
use crate::panel::Beam;
use crate::{Result, io};

settings! {
    /// The light on the panel.
    pub(super) struct Lighting under "Bench" {
        /// The light on the panel: `flat`, a Gaussian's 1/e^2 radius (or one for x and one for y),
        /// or a camera's picture of it, cropped to the panel. Flat if neither given nor recorded
        beam: Option<Source>,
    }
}

impl Lighting {
    /// The beam, read from its file if it has one.
    pub(super) fn beam(&self) -> Result<Beam> {
        match &self.beam {
            None | Some(Source::Flat) => Ok(Beam::flat()),
            Some(Source::Waist(waist)) => Beam::gaussian(*waist),
            Some(Source::File(path)) => io::read_beam(path),
        }
    }
}

/// Where a beam's profile comes from.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Source {
    Flat,
    Waist([f64; 2]),
    File(PathBuf),
}

impl Value for Source {
    const HINT: &'static str = "flat|RADIUS|FILE";
    const KIND: SettingKind = SettingKind::File;

    fn from_words(words: &[OsString]) -> Parsed<Self> {
        let File(path) = File::from_words(words)?;
        // A config file has put its folder before the value, whatever that is.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.trim().eq_ignore_ascii_case("flat") {
            return Ok(Self::Flat);
        }
        let has_extension = path.extension().and_then(|it| it.to_str()?.chars().next());
        let is_number = name.trim().starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        if has_extension.is_some_and(char::is_alphabetic) || !is_number {
            return Ok(Self::File(path));
        }
        let radius = |item: &Quantity| match (distance(item)?, item.digits) {
            (..=0.0, _) => Err("a beam's radius must be above 0".to_owned()),
            (0.1.., digits) if item.is_bare() => {
                Err(format!("{digits} would be metres; did you mean {digits}mm?"))
            }
            (metres, _) => Ok(metres),
        };
        match Quantity::list(&name)?[..] {
            [both] => Ok(Self::Waist([radius(&both)?; 2])),
            [x, y] => Ok(Self::Waist([radius(&x)?, radius(&y)?])),
            _ => Err(miscount(&name, "one radius, or two for x and y")),
        }
    }

    /// A file's whole path, so that `reconstruct` finds it from any folder.
    fn record(&self) -> Json {
        match self {
            Self::Flat => "flat".into(),
            Self::Waist([x, y]) => format!("{x}m,{y}m").into(),
            Self::File(path) => {
                path::absolute(path).as_ref().unwrap_or(path).to_string_lossy().into()
            }
        }
    }
}
