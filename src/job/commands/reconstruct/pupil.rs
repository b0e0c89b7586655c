//! The pupil's settings.

use serde_json::Value as Json;

use crate::job::settings::{Parsed, Text, settings};
use crate::job::units::Quantity;
use crate::job::values::miscount;
use crate::reconstruct::Pupil;
use crate::{Error, Result};

/// A bare size above this many metres was almost surely meant in millimetres.
const MAX_BARE: f64 = 0.1;

settings! {
    /// The aperture that the hologram is seen through.
    pub(super) struct Eye under "Pupil" {
        /// Diameter of a round hole on the panel, as in 3mm; or the full angle of an iris that
        /// passes a cone of directions, as in 1deg
        pupil: Option<Extent>,
        /// Where its centre is, as in 2mm,0 or 0.5deg,0. Moving it gives parallax
        pupil_shift: Option<Position>,
    }
}

impl Eye {
    pub(super) fn pupil(&self) -> Result<Option<Pupil>> {
        let refuse = |reason| Err(Error::invalid("pupil-shift", reason));
        let shift = self.pupil_shift.map_or([Extent::Length(0.0); 2], |Position(shift)| shift);
        let Some(diameter) = self.pupil else {
            return match self.pupil_shift {
                Some(_) => refuse("there is no pupil to move; give its size, as in --pupil 3mm"),
                None => Ok(None),
            };
        };
        if shift.iter().any(|it| it.value() != 0.0 && it.is_angle() != diameter.is_angle()) {
            return refuse("give lengths if --pupil is a length, and angles if it is an angle");
        }
        let pupil = if diameter.is_angle() { Pupil::angular } else { Pupil::on_panel };
        Ok(Some(pupil(diameter.value(), shift.map(Extent::value))))
    }
}

/// Metres or radians.
#[derive(Debug, Clone, Copy)]
pub(super) enum Extent {
    Length(f64),
    Angle(f64),
}

impl Extent {
    fn new(item: &Quantity) -> Parsed<Self> {
        match (item.metres(), item.radians()) {
            (Ok(metres), _) if item.is_bare() && metres.abs() > MAX_BARE => {
                Err(format!("{0} would be metres; did you mean {0}mm or {0}deg?", item.digits))
            }
            (Ok(metres), _) => Ok(Self::Length(metres)),
            (_, Ok(radians)) => Ok(Self::Angle(radians)),
            (Err(why), _) => Err(format!("{why}; or deg, rad or mrad for an angle")),
        }
    }

    fn is_angle(self) -> bool {
        matches!(self, Self::Angle(_))
    }

    fn value(self) -> f64 {
        let (Self::Length(value) | Self::Angle(value)) = self;
        value
    }
}

impl Text for Extent {
    const HINT: &'static str = "LENGTH|ANGLE";

    fn parse(text: &str) -> Parsed<Self> {
        match Quantity::list(text)?[..] {
            [one] => Self::new(&one),
            _ => Err(miscount(text, "one length or angle")),
        }
    }

    fn record(&self) -> Json {
        format!("{}{}", self.value(), if self.is_angle() { "rad" } else { "m" }).into()
    }
}

/// Along x and y.
#[derive(Debug, Clone, Copy)]
pub(super) struct Position([Extent; 2]);

impl Text for Position {
    const HINT: &'static str = "X,Y";

    fn parse(text: &str) -> Parsed<Self> {
        match Quantity::list(text)?[..] {
            [x, y] => Ok(Self([Extent::new(&x)?, Extent::new(&y)?])),
            _ => Err(miscount(text, "two lengths or angles, like 2mm,0")),
        }
    }

    fn record(&self) -> Json {
        self.0.iter().map(Text::record).collect()
    }
}
