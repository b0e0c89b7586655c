//! The types of the encoder's settings.

use std::f64::consts::TAU;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use serde_json::{Value as Json, json};

use crate::encode::{Encoding, Sideband};
use crate::job::settings::{Parsed, SettingKind, Text, Value, choices};
use crate::job::units::Quantity;
use crate::job::values::{Distance, choose, reason};
use crate::panel::{Panel, Zernike};

/// Turns off what a config file, a panel file or a record has turned on.
const NONE: &str = "none";

choices!(Encoding {
    "phase" => Encoding::Phase,
    "double-phase" => Encoding::DoublePhase,
    "amplitude" => Encoding::Amplitude,
    "real" => Encoding::Real,
    "imaginary" => Encoding::Imaginary,
    "bipolar" => Encoding::Bipolar,
    "intensity" => Encoding::Intensity,
    "burckhardt" => Encoding::Burckhardt,
    "ssb" => Encoding::SingleSideband,
    "off-axis-ssb" => Encoding::OffAxisSideband,
    "lee" => Encoding::Lee,
    "threshold" => Encoding::Threshold,
    "error-diffusion" => Encoding::ErrorDiffusion,
});
choices!(Sideband {
    "top" => Sideband::Top,
    "bottom" => Sideband::Bottom,
    "left" => Sideband::Left,
    "right" => Sideband::Right,
});

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::job) enum Sign {
    Positive,
    Negative,
}

choices!(Sign { "positive" => Sign::Positive, "negative" => Sign::Negative });

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::job) enum Flip {
    None,
    X,
    Y,
    Both,
}

choices!(Flip { "none" => Flip::None, "x" => Flip::X, "y" => Flip::Y, "xy" => Flip::Both });

impl Flip {
    pub(in crate::job) fn axes(self) -> [bool; 2] {
        [Self::X, Self::Y].map(|axis| self == axis || self == Self::Both)
    }
}

/// A plain number.
#[derive(Debug, Clone, Copy)]
pub(in crate::job) struct Number(pub(super) f64);

impl Text for Number {
    const HINT: &'static str = "NUMBER";

    fn parse(text: &str) -> Parsed<Self> {
        let number = text.parse().ok().filter(|number: &f64| number.is_finite());
        number.map(Self).ok_or_else(|| format!("`{text}` is not a plain number, like 0.5"))
    }

    fn record(&self) -> Json {
        json!(self.0)
    }
}

/// A value, or `none`.
#[derive(Debug, Clone)]
pub(in crate::job) struct OrNone<T>(pub(super) Option<T>);

impl<T: Text> Text for OrNone<T> {
    const HINT: &'static str = T::HINT;

    fn parse(text: &str) -> Parsed<Self> {
        (!text.eq_ignore_ascii_case(NONE)).then(|| T::parse(text)).transpose().map(Self)
    }

    fn record(&self) -> Json {
        self.0.as_ref().map_or(Json::Null, Text::record)
    }
}

/// What is set, unless it is `none`.
pub(super) fn set<T>(setting: &Option<OrNone<T>>) -> Option<&T> {
    setting.as_ref()?.0.as_ref()
}

/// Grey levels: one, or one for each channel.
#[derive(Debug, Clone)]
pub(in crate::job) struct Grays(pub(super) Vec<u32>);

impl Text for Grays {
    const HINT: &'static str = "LEVEL,...";

    fn parse(text: &str) -> Parsed<Self> {
        let list: Option<_> = text.split(',').map(|item| item.trim().parse().ok()).collect();
        list.map(Self)
            .ok_or_else(|| format!("`{text}` is not whole numbers, like 208 or 240,205,170"))
    }

    fn record(&self) -> Json {
        json!(self.0)
    }
}

/// The phases that a panel has.
#[derive(Debug, Clone)]
pub(in crate::job) enum Steps {
    Even(usize),
    /// In radians.
    Measured(Vec<f64>),
}

impl Text for Steps {
    const HINT: &'static str = "N|PHASE,...";

    fn parse(text: &str) -> Parsed<Self> {
        if let Ok(count) = text.parse() {
            return Ok(Self::Even(count));
        }
        let phases: Parsed<_> = Quantity::list(text)?.iter().map(phase).collect();
        phases.map(Self::Measured)
    }

    fn record(&self) -> Json {
        match self {
            Self::Even(count) => json!(count),
            Self::Measured(phases) => phases.iter().map(|phase| format!("{phase}rad")).collect(),
        }
    }
}

/// A phase in radians.
fn phase(item: &Quantity) -> Parsed<f64> {
    if item.is_in(&["wave", "waves"]) {
        return Ok(TAU * item.number);
    }
    item.radians().map_err(|_| format!("a phase needs rad, deg or waves, as in {}rad", item.digits))
}

/// Zernike terms, as in `noll:4=0.5rad,7=-30nm`.
#[derive(Debug, Clone)]
pub(in crate::job) struct Aberration {
    text: String,
    terms: Vec<(Zernike, Coefficient)>,
}

#[derive(Debug, Clone, Copy)]
enum Coefficient {
    Radians(f64),
    Metres(f64),
}

impl Aberration {
    pub(super) fn add_to(&self, panel: Panel) -> Panel {
        self.terms.iter().fold(panel, |panel, &(term, coefficient)| match coefficient {
            Coefficient::Radians(radians) => panel.zernike(term, radians),
            Coefficient::Metres(metres) => panel.zernike_path(term, metres),
        })
    }
}

impl Text for Aberration {
    const HINT: &'static str = "NUMBERING:J=SIZE,...";

    fn parse(text: &str) -> Parsed<Self> {
        type Numbering = fn(usize) -> crate::Result<Zernike>;
        let numberings: [(_, Numbering); 4] = [
            ("noll", Zernike::noll),
            ("ansi", Zernike::ansi),
            ("osa", Zernike::ansi),
            ("fringe", Zernike::fringe),
        ];
        let (name, list) = text.split_once(':').ok_or(
            "name the numbering (noll, ansi or fringe) first, as in noll:4=0.5rad,7=-30nm",
        )?;
        let numbering = choose(name.trim(), &numberings)?;
        let mut terms = Vec::<(Zernike, _)>::new();
        for item in list.split(',') {
            let parts =
                item.split_once('=').and_then(|(j, size)| Some((j.trim().parse().ok()?, size)));
            let (index, size) = parts.ok_or_else(|| {
                format!("`{item}` is not an index and a size, like 4=0.5rad; decimals take a point")
            })?;
            let term = numbering(index).map_err(reason)?;
            if terms.iter().any(|&(other, _)| other == term) {
                return Err(format!("term {index} is given twice"));
            }
            terms.push((term, Coefficient::parse(&Quantity::list(size)?[0])?));
        }
        Ok(Self { text: text.into(), terms })
    }

    fn record(&self) -> Json {
        self.text.as_str().into()
    }
}

impl Coefficient {
    fn parse(size: &Quantity) -> Parsed<Self> {
        match (phase(size), size.metres()) {
            (Ok(radians), _) => Ok(Self::Radians(radians)),
            (_, Ok(metres)) if !size.is_bare() => Ok(Self::Metres(metres)),
            _ => Err(format!("a size needs rad, waves or nm, as in {}rad", size.digits)),
        }
    }
}

/// A focal length in metres, or `none`.
pub(in crate::job) type Lens = OrNone<Distance>;

/// Files to read: one, or one for each channel.
#[derive(Debug, Clone)]
pub(in crate::job) struct Files(pub(super) Vec<PathBuf>);

impl Value for Files {
    const HINT: &'static str = "FILE";
    const KIND: SettingKind = SettingKind::Files;

    fn from_words(words: &[OsString]) -> Parsed<Self> {
        if words.iter().any(|word| word.is_empty()) {
            return Err("name the file to read".into());
        }
        let is_none = matches!(words, [one] if Self::is_keyword(one));
        Ok(Self(words.iter().filter(|_| !is_none).map(PathBuf::from).collect()))
    }

    fn is_keyword(word: &OsStr) -> bool {
        word.eq_ignore_ascii_case(NONE)
    }

    /// In full. Each output then shortens them to start from its own folder.
    fn record(&self) -> Json {
        let full = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
        let names = self.0.iter().map(|path| full(path).to_string_lossy().into_owned());
        if self.0.is_empty() { Json::Null } else { names.collect() }
    }
}
