//! The parts of a panel's calibration.

use std::f64::consts::TAU;
use std::mem::discriminant;

use serde_json::{Value as Json, json};

use crate::io::santec;
use crate::job::settings::given::Given;
use crate::job::settings::units::Quantity;
use crate::job::settings::value::{Parsed, Value, choices, choose, miscount, reason, wrappers};
use crate::panel::{Crosstalk, Panel, Zernike};

wrappers! {
    /// Grey levels: one, or one for each channel.
    Grays(Vec<u32>): "LEVEL,...", "Quantities", grays;
}

/// The depth of a grey level, and how an image holds it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Bits {
    Plain(u32),
    /// Santec's ten, in the red, green and blue of an 8-bit image.
    Packed,
}

impl Value for Bits {
    const HINT: &'static str = "N|3,3,4";
    const PYTHON: &'static str = "int | Sequence[int] | str";

    fn parse(given: &Given) -> Parsed<Self> {
        match given.wholes().as_deref() {
            Some(&[bits]) => Ok(Self::Plain(bits)),
            Some(counts) if counts == santec::PACKING => Ok(Self::Packed),
            _ => Err(format!(
                "`{given}` is not 1, a whole number from 8 to 16, or 3,3,4 for a Santec that is driven \
                 as a monitor"
            )),
        }
    }

    fn record(&self) -> Json {
        match self {
            Self::Plain(bits) => json!(bits),
            Self::Packed => json!(santec::PACKING),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Sign {
    Positive,
    Negative,
}

choices!(Sign { "positive" => Sign::Positive, "negative" => Sign::Negative });

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Flip {
    None,
    X,
    Y,
    Both,
}

choices!(Flip { "none" => Flip::None, "x" => Flip::X, "y" => Flip::Y, "xy" => Flip::Both });

impl Flip {
    pub(crate) fn of(axes: [bool; 2]) -> Self {
        [[Self::None, Self::Y], [Self::X, Self::Both]][usize::from(axes[0])][usize::from(axes[1])]
    }

    /// Whether the columns are reversed, and whether the rows.
    pub(crate) fn axes(self) -> [bool; 2] {
        [Self::X, Self::Y].map(|axis| self == axis || self == Self::Both)
    }
}

fn grays(given: &Given) -> Parsed<Vec<u32>> {
    given.wholes().ok_or_else(|| format!("`{given}` is not whole numbers, like 208 or 240,205,170"))
}

/// The phases that a panel has.
#[derive(Debug, Clone)]
pub(crate) enum Steps {
    Even(usize),
    /// In radians: one list, or one for each channel.
    Measured(Vec<Vec<f64>>),
}

impl Value for Steps {
    const HINT: &'static str = "N|PHASE,...";
    const PYTHON: &'static str = "Quantities";

    fn parse(given: &Given) -> Parsed<Self> {
        if let Some(count) = given.whole() {
            return Ok(Self::Even(count));
        }
        let phases = |row: &Given| Quantity::angles(row)?.iter().map(phase).collect();
        given.rows().iter().map(phases).collect::<Parsed<_>>().map(Self::Measured)
    }

    fn record(&self) -> Json {
        let words = |row: &Vec<f64>| Vec::from_iter(row.iter().map(|phase| format!("{phase}rad")));
        match self {
            Self::Even(count) => json!(count),
            Self::Measured(rows) if rows.len() == 1 => words(&rows[0]).into(),
            Self::Measured(rows) => {
                Vec::from_iter(rows.iter().map(|row| words(row).join(","))).join("/").into()
            }
        }
    }
}

/// Each channel's crosstalk, or one for all.
#[derive(Debug, Clone)]
pub(crate) struct Blurs(pub Vec<Crosstalk>);

impl Value for Blurs {
    const HINT: &'static str = "PIXELS";
    const PYTHON: &'static str = "Quantities";

    fn parse(given: &Given) -> Parsed<Self> {
        let blur = |row: &Given| match row.numbers().as_deref() {
            Some(&[both]) => Crosstalk::gaussian([both; 2]).map_err(reason),
            Some(&[x, y]) => Crosstalk::gaussian([x, y]).map_err(reason),
            Some(&[a, b, c, d, e, f, g, h]) => {
                Crosstalk::measured([[a, b, c, d], [e, f, g, h]]).map_err(reason)
            }
            _ => Err(miscount(
                row,
                "a width in pixels like 0.4, one for x and one for y, or eight shares",
            )),
        };
        given.rows().iter().map(blur).collect::<Parsed<_>>().map(Self)
    }

    fn record(&self) -> Json {
        rows(self.0.iter().map(|it| it.shares().as_flattened().into()).collect())
    }
}

/// For each channel or for all, the two rows that give a camera's pixel from `[x, y, 1]`.
#[derive(Debug, Clone)]
pub(crate) struct Placements(pub Vec<[[f64; 3]; 2]>);

impl Value for Placements {
    const HINT: &'static str = "A,B,C,D,E,F";
    const PYTHON: &'static str = "Quantities";

    fn parse(given: &Given) -> Parsed<Self> {
        let place = |row: &Given| match row.numbers().as_deref() {
            Some(&[a, b, c, d, e, f]) => Ok([[a, b, c], [d, e, f]]),
            _ => Err(miscount(row, "six plain numbers")),
        };
        given.rows().iter().map(place).collect::<Parsed<_>>().map(Self)
    }

    fn record(&self) -> Json {
        rows(self.0.iter().map(|it| it.as_flattened().into()).collect())
    }
}

/// One list of numbers as it is, and several as text with slashes between them.
fn rows(rows: Vec<Vec<f64>>) -> Json {
    let words = |row: &Vec<f64>| Vec::from_iter(row.iter().map(|it| format!("{it:?}"))).join(",");
    if let [one] = &rows[..] {
        json!(one)
    } else {
        Vec::from_iter(rows.iter().map(words)).join("/").into()
    }
}

/// A phase in radians.
fn phase(item: &Quantity) -> Parsed<f64> {
    if item.is_in(&["wave", "waves"]) {
        return Ok(TAU * item.number);
    }
    item.radians()
        .map_err(|_| format!("a phase needs rad, deg or waves, as in {}rad", item.digits()))
}

/// Zernike terms, as in `noll:4=0.5rad,7=-30nm`.
#[derive(Debug, Clone)]
pub(crate) struct Aberration {
    text: String,
    terms: Vec<(Zernike, Coefficient)>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Coefficient {
    Radians(f64),
    Metres(f64),
}

impl Aberration {
    pub(crate) fn add_to(&self, mut panel: Panel) -> Panel {
        for &(term, coefficient) in &self.terms {
            panel = match coefficient {
                Coefficient::Radians(radians) => panel.zernike(term, radians),
                Coefficient::Metres(metres) => panel.zernike_path(term, metres),
            };
        }
        panel
    }
}

impl Value for Aberration {
    const HINT: &'static str = "NUMBERING:J=SIZE,...";
    const PYTHON: &'static str = "str";

    fn parse(given: &Given) -> Parsed<Self> {
        type Numbering = fn(usize) -> crate::Result<Zernike>;
        let numberings: [(_, Numbering); 4] = [
            ("noll", Zernike::noll),
            ("ansi", Zernike::ansi),
            ("osa", Zernike::ansi),
            ("fringe", Zernike::fringe),
        ];
        let text = given.to_string();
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
            let size = Coefficient::parse(&Quantity::new(size)?)?;
            // A term may have both a phase and a path, which differ from channel to channel.
            let is_alike = |other| discriminant(other) == discriminant(&size);
            if terms.iter().any(|(other, its_size)| *other == term && is_alike(its_size)) {
                return Err(format!("term {index} is given twice"));
            }
            terms.push((term, size));
        }
        Ok(Self { text, terms })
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
            _ => Err(format!("a size needs rad, waves or nm, as in {}rad", size.digits())),
        }
    }
}
