//! A fringe image in host memory.

use std::marker::PhantomData;

use ndarray::ArrayView3;

use super::lasers::Lasers;
use super::options::Encoding;
use crate::Optics;
use crate::backend::quantize::Frame;
use crate::engine::Element;

/// The front ends' warning for an image that [is blank](Fringes::is_blank).
#[doc(hidden)]
pub const BLANK: &str = "the image is blank, since this encoding loses all that varies in the \
    field; if the field is real and holds a phase, give exp(1j * phase), and else another --encoding";

/// The type of a grey level: `u8`, or `u16` for a panel of more than 8 bits.
pub trait Level: Element + Into<u16> {}

impl Level for u8 {}
impl Level for u16 {}

/// Fills a `row` with levels of 1, 8 or 16 bits. Bits fill a byte from its highest, and are set for levels from 128
/// on. Words are little-endian.
#[cfg(feature = "files")]
pub(crate) fn pack<T: Level>(levels: &[T], depth: usize, row: &mut [u8]) {
    let word = |level: &T| -> u16 { (*level).into() };
    match depth {
        1 => {
            let byte = |bits: [u8; 8]| {
                // The product moves the highest bit of byte n to bit 63 − n.
                (((u64::from_le_bytes(bits) >> 7) & 0x0101_0101_0101_0101)
                    .wrapping_mul(0x8040_2010_0804_0201)
                    >> 56) as u8
            };
            let (whole, rest) = levels.as_chunks::<8>();
            row.iter_mut().zip(whole).for_each(|(to, it)| *to = byte(it.map(|it| word(&it) as u8)));
            if let Some(last) = row.get_mut(whole.len()) {
                *last = byte(std::array::from_fn(|i| rest.get(i).map_or(0, word) as u8));
            }
        }
        8 => row.iter_mut().zip(levels).for_each(|(to, level)| *to = word(level) as u8),
        _ => {
            let words = row.as_chunks_mut().0.iter_mut();
            words.zip(levels).for_each(|(to, level)| *to = word(level).to_le_bytes());
        }
    }
}

/// An encoded hologram in host memory.
#[derive(Debug, Clone, PartialEq)]
pub struct Fringes<T: Level = u8> {
    pub(super) optics: Optics,
    pub(super) encoding: Encoding,
    pub(super) bits: u32,
    pub(super) frame: Frame,
    pub(super) lasers: Lasers,
    pub(super) level: PhantomData<T>,
}

impl<T: Level> Fringes<T> {
    /// The grey levels, indexed `[channel, row, col]`, from 0 to 2^bits − 1.
    pub fn levels(&self) -> ArrayView3<'_, T> {
        ArrayView3::from_shape(self.optics.shape(), self.frame.parts().1).expect("one a sample")
    }

    /// The panel's bit depth.
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// The relative laser powers that give the right colours, the largest being 1, or all 0
    /// for a black scene. The levels alone do not say how bright each channel is.
    pub fn powers(&self) -> &[f64] {
        &self.lasers.powers
    }

    /// The factor on the [`powers`](Self::powers) at which the scene shows at its own brightness:
    /// the strongest laser's intensity on the panel, where white is 1. It is 0 for a black scene.
    pub fn gain(&self) -> f64 {
        self.lasers.gain
    }

    /// Whether the field has light, and the image shows nothing of it. Radians that were cast to
    /// complex numbers give such a phase image.
    pub fn is_blank(&self) -> bool {
        self.lasers.is_blank
    }

    /// What the levels stand for.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The grid and the wavelengths.
    pub fn optics(&self) -> &Optics {
        &self.optics
    }
}
