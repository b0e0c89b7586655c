//! `--bits`: the depth of a grey level, and how an image holds it.

use serde_json::{Value as Json, json};

use crate::io::santec;
use crate::job::settings::{Parsed, Text};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::job) enum Bits {
    Plain(u32),
    /// Santec's ten, in the red, green and blue of an 8-bit image.
    Packed,
}

impl Text for Bits {
    const HINT: &'static str = "N|3,3,4";

    fn parse(text: &str) -> Parsed<Self> {
        let counts: Option<Vec<u32>> = text.split(',').map(|it| it.trim().parse().ok()).collect();
        match counts.as_deref() {
            Some(&[bits]) => Ok(Self::Plain(bits)),
            Some(counts) if counts == santec::PACKING => Ok(Self::Packed),
            _ => Err(format!(
                "`{text}` is not a whole number from 8 to 16, or 3,3,4 for a Santec that is driven \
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
