//! Lengths and angles as people type them, and as they like to read them.

use super::given::Given;
use super::value::Parsed;

/// Each unit of length, with its power of ten. The micro sign and the Greek letter both occur.
const LENGTHS: [(&str, i32); 7] =
    [("nm", -9), ("um", -6), ("\u{b5}m", -6), ("\u{3bc}m", -6), ("mm", -3), ("cm", -2), ("m", 0)];

/// A number and the unit after it, which may be empty.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Quantity<'a> {
    pub number: f64,
    unit: &'a str,
}

impl<'a> Quantity<'a> {
    /// The quantities in a value, where a number that is not text is a length.
    pub(crate) fn lengths(given: &'a Given) -> Parsed<Vec<Self>> {
        Self::list(given, "", "m")
    }

    /// The same where it is an angle. Only text may have been meant in degrees.
    pub(crate) fn angles(given: &'a Given) -> Parsed<Vec<Self>> {
        Self::list(given, "rad", "rad")
    }

    /// The numbers that are not text have `unit`, or `exact_unit` if they are [`Given::Exact`].
    fn list(given: &'a Given, unit: &'a str, exact_unit: &'a str) -> Parsed<Vec<Self>> {
        let mut list = Vec::new();
        for item in given.items() {
            if let Some(text) = item.as_text() {
                for part in text.split(',') {
                    list.push(Self::new(part)?);
                }
            } else {
                let number = item.number().ok_or_else(|| format!("`{item}` is not a number"))?;
                let unit = if matches!(item, Given::Exact(_)) { exact_unit } else { unit };
                list.push(Self { number, unit });
            }
        }
        if list.is_empty() {
            return Err("a number is missing".into());
        }
        // `1,2,3mm` would be two metres up, and `3,74um` is one number with a decimal comma.
        let bare = list.iter().find(|item| item.is_bare() && item.number != 0.0);
        match bare.filter(|_| given.numbers().is_none() && !list.iter().all(Self::is_bare)) {
            Some(item) => Err(format!(
                "{} in `{given}` has no unit; give each number its own, and write decimals with a \
                 point",
                item.digits()
            )),
            None => Ok(list),
        }
    }

    pub(crate) fn new(text: &'a str) -> Parsed<Self> {
        let text = text.trim();
        let digits = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '°');
        match digits.trim_end().replace('\u{2212}', "-").parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(Self { number, unit: &text[digits.len()..] }),
            _ if text.is_empty() => Err("a number is missing".into()),
            _ => Err(format!("`{text}` is not a number")),
        }
    }

    /// The number, for a message that offers it with a unit.
    pub(crate) fn digits(&self) -> String {
        show_exactly(self.number)
    }

    pub(crate) fn is_bare(&self) -> bool {
        self.unit.is_empty()
    }

    /// Whether its unit is one of these, in any letter case.
    pub(crate) fn is_in(&self, units: &[&str]) -> bool {
        units.iter().any(|unit| unit.eq_ignore_ascii_case(self.unit))
    }

    /// The length in metres, which is what a bare number is.
    pub(crate) fn metres(&self) -> Parsed<f64> {
        let unit = if self.is_bare() { "m".into() } else { self.unit.to_lowercase() };
        match LENGTHS.iter().find(|(name, _)| *name == unit) {
            Some(&(_, power)) => Ok(times_ten_to(self.number, power)),
            None => {
                Err(format!("`{}` is not a unit of length: use nm, um, mm, cm or m", self.unit))
            }
        }
    }

    /// The angle in radians. Only zero needs no unit.
    pub(crate) fn radians(&self) -> Parsed<f64> {
        let Self { number, unit } = *self;
        match unit.to_lowercase().as_str() {
            "deg" | "°" => Ok(number.to_radians()),
            "rad" => Ok(number),
            "mrad" => Ok(times_ten_to(number, -3)),
            "" if number == 0.0 => Ok(0.0),
            "" => Err(format!("an angle needs deg, rad or mrad, as in {}deg", self.digits())),
            _ => Err(format!("`{unit}` is not a unit of angle: use deg, rad or mrad")),
        }
    }
}

/// Moves the decimal point in the digits, so that `3.74um` is the very f64 that `3.74e-6` is.
fn times_ten_to(number: f64, power: i32) -> f64 {
    format!("{number}e{power}").parse().unwrap_or(f64::NAN)
}

/// A length to four figures, in a form that a flag takes: `236.3mm`.
pub(crate) fn show_length(metres: f64) -> String {
    let (unit, power) = match metres.abs() {
        0.0 | 1.0.. => ("m", 0),
        1e-3.. => ("mm", 3),
        2e-6.. => ("um", 6),
        _ => ("nm", 9),
    };
    show_number(times_ten_to(metres, power)) + unit
}

/// A number to four figures.
pub(crate) fn show_number(number: f64) -> String {
    show_exactly(format!("{number:.3e}").parse().unwrap_or(number))
}

fn show_exactly(number: f64) -> String {
    match number.abs() {
        0.0 | 1e-4..1e7 => number.to_string(),
        _ => format!("{number:e}"),
    }
}

/// Values with commas between them, as a flag takes them.
pub(crate) fn show_list(values: &[f64], show: fn(f64) -> String) -> String {
    values.iter().map(|&value| show(value)).collect::<Vec<_>>().join(",")
}

/// A time that is left, roughly.
pub(crate) fn show_duration(time: std::time::Duration) -> String {
    match time.as_secs() {
        seconds @ ..100 => format!("{} s", seconds.max(1)),
        seconds @ ..6000 => format!("{} min", (seconds + 30) / 60),
        seconds => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}

/// `1 point`, `2 points`.
pub(crate) fn show_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn metres(text: &str) -> Parsed<f64> {
        Quantity::new(text)?.metres()
    }

    #[test]
    fn every_spelling_of_a_length_gives_the_same_bits() {
        let spellings = ["3.74um", "3.74 µm", "3.74μm", "3740nm", " .00374MM ", "3.74e-4cm"];
        for text in spellings.into_iter().chain(["3.74e-6", "+3.74E-6m"]) {
            assert_eq!(metres(text), Ok(3.74e-6), "{text}");
        }
        assert_eq!(metres("\u{2212}200mm"), Ok(-0.2));
        for text in ["", "mm", "nan", "inf", "1e999", "8in", "8deg", "1.2.3", "--json", "8e"] {
            assert!(metres(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_length_as_shown_reads_back_to_four_figures() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let length = (random.f64() - 0.5) * 10f64.powi(random.i32(-15..12));
            let read = metres(&show_length(length)).unwrap();
            assert!((read / length - 1.0).abs() <= 5.1e-4, "{length}");
        }
        assert_eq!(show_list(&[0.23631, 1064e-9, 8e-6, 0.0], show_length), "236.3mm,1064nm,8um,0m");
    }
}
