//! What describes a beam's shape.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Input;
use super::lengths::distance;
use crate::job::settings::given::Given;
use crate::job::settings::units::Quantity;
use crate::job::settings::value::{
    Parsed, SettingKind, Value, choose, miscount, suggest, wrappers,
};
use crate::shape::Profile;

const PROFILES: [(&str, Profile); 7] = [
    ("flat-top", Profile::FlatTop),
    ("rectangle", Profile::Rectangle),
    ("sheet", Profile::Sheet),
    ("ring", Profile::Ring),
    ("laguerre-gauss", Profile::LaguerreGauss),
    ("hermite-gauss", Profile::HermiteGauss),
    ("bessel", Profile::Bessel),
];

wrappers! {
    /// A shape's file, or its name.
    Outline(PathBuf): "FILE|NAME", "Path", outline, Path::to_string_lossy => {
        const KIND: SettingKind = SettingKind::Input;

        fn absent() -> Parsed<Self> {
            Err("name the file to read, or a shape".into())
        }

        fn is_keyword(word: &OsStr) -> bool {
            Self::profile(word).is_some()
        }
    };
    /// One or two lengths above 0, in metres.
    Widths(Vec<f64>): "LENGTH[,LENGTH]", "Quantities", widths;
    /// One or two whole numbers.
    Orders(Vec<i32>): "N[,N]", "Quantities", orders;
}

impl Outline {
    pub(crate) fn profile(word: &OsStr) -> Option<Profile> {
        choose(word.to_str()?, &PROFILES).ok()
    }

    /// What to say of a word that is neither.
    pub(crate) fn offer(word: &Path) -> String {
        let (word, names) = (word.to_string_lossy(), PROFILES.map(|it| it.0.to_owned()));
        format!("`{word}` is neither a file nor a shape; {}", suggest(&word, &names))
    }
}

fn outline(given: &Given) -> Parsed<PathBuf> {
    Input::parse(given).map(|Input(path)| path)
}

fn widths(given: &Given) -> Parsed<Vec<f64>> {
    let width = |item: &Quantity| match distance(item)? {
        ..=0.0 => Err("it must be above 0".to_owned()),
        0.1.. if item.is_bare() => {
            Err(format!("{0} would be metres; did you mean {0}um?", item.digits()))
        }
        metres => Ok(metres),
    };
    let lengths = Quantity::lengths(given)?;
    if !(1..=2).contains(&lengths.len()) {
        return Err(miscount(given, "one length, or two"));
    }
    lengths.iter().map(width).collect()
}

fn orders(given: &Given) -> Parsed<Vec<i32>> {
    given
        .wholes()
        .filter(|it| (1..=2).contains(&it.len()))
        .ok_or_else(|| miscount(given, "one whole number, or two"))
}
