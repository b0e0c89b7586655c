//! The settings of a search.

use crate::encode::{self, Encoding};
use crate::job::bench::{Encoder, Panel};
use crate::job::journal::Journal;
use crate::job::resolve::Merged;
use crate::job::settings::{Extent, File, Number, Seconds, Value, choices, settings};
use crate::{Phase, Result};

settings! {
    /// Whether the phase is searched for.
    pub(crate) struct Choice under "Phase retrieval" {
        /// How the hologram is searched for: by L-BFGS, by Gerchberg-Saxton, or not at all. `auto`
        /// is lbfgs if an output is an image whose encoding cannot carry the direct hologram, as
        /// `phase` cannot, and else none
        optimize: Method = "auto",
    }
}

settings! {
    /// The same for a scene whose hologram is direct unless it is told.
    pub(crate) struct Wish under "Phase retrieval" {
        /// Search for the hologram that looks most like the scene in incoherent light, at any focus:
        /// `lbfgs`, or `gs` on a few planes. If not given `none`, or lbfgs for an --eyebox or the
        /// encoding `binary-amplitude`
        optimize: Option<Method>,
    }
}

settings! {
    /// How it is searched for.
    pub(crate) struct Effort under "Phase retrieval" {
        /// The most round trips of the light, for each wavelength. A panel with coarse levels takes
        /// as many again
        iterations: u64 = "50",
        /// Stop at this quality, in dB. If not given, a lone hologram takes all its iterations, and a
        /// frame of video stops at 40, or with depth at 28
        psnr: Option<Number>,
        /// Stop once a hologram has been searched for this long, like 12ms
        time_budget: Option<Seconds>,
        /// Trades the picture's quality for its brightness, from 0 to 1; try 0.01
        efficiency_weight: Number = "0",
        /// For lasers that cannot be modulated: hold each at this intensity on the panel, where white
        /// is 1, and send the spare light outside the picture; try 1.5
        laser_gain: Option<Number>,
        /// Keep a border of this many pixels round the picture dark; 0 if not given. Other light
        /// outside the picture is free
        surround: Option<u64>,
        /// Have --preview show where the spare light went: all of it, over twice the panel's size
        show_waste: bool,
        /// A hologram to start from, such as the last frame's: a field or a phase image
        start: Option<File>,
    }
}

settings! {
    /// What a scene with depth is held to.
    pub(crate) struct Focusing under "Phase retrieval" {
        /// Hold the scene on this many planes alone, up to 64, which is quicker and poor between them.
        /// If not given it is held at every focus, or on 5 planes in a video or by `gs`
        focal_planes: Option<u64>,
        /// How much an optimised scene blurs out of focus, as a share of the panel's aperture,
        /// from 0 to 1. More gives a shallower focus, and more grain
        blur: Number = "0.25",
    }
}

settings! {
    /// The pupils that a scene is held for.
    pub(crate) struct Eye under "Phase retrieval" {
        /// Hold the scene, with its parallax and at one brightness, for every pupil within this full
        /// angle, as in 2.8deg. The scene is then nearer and smaller by default. It needs --subframes
        /// to look good
        eyebox: Option<Extent>,
        /// The full angle of those pupils; half the eyebox's if not given
        pupil: Option<Extent>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    Auto,
    None,
    Gs,
    Lbfgs,
}

choices!(Method {
    "auto" => Method::Auto,
    "none" => Method::None,
    "gs" => Method::Gs,
    "lbfgs" => Method::Lbfgs,
});

impl Method {
    /// Never `Auto`. `encoder` is that of the images that will show the hologram.
    pub(crate) fn choose(
        merged: &Merged,
        encoder: Option<&encode::Options>,
        far_field: bool,
        journal: &mut Journal,
    ) -> Result<Self> {
        // A smooth picture in the far field has a hologram that is one bright point.
        let carries = |encoder: &encode::Options| {
            !far_field
                && encoder.scene_phase() == Phase::Zero
                && encoder.encoding != Encoding::Amplitude
        };
        let method = match merged.read::<Choice>()?.optimize {
            Self::Auto if encoder.is_none_or(carries) && !is_for_pupils(merged) => Self::None,
            Self::Auto => Self::Lbfgs,
            given => given,
        };
        journal.settle("optimize", method.record());
        Ok(method)
    }

    /// The same for a command with a [`Wish`]. A direct hologram's record has none.
    pub(crate) fn wished(merged: &Merged, journal: &mut Journal) -> Result<Self> {
        if !is_searched(merged)? {
            return Ok(Self::None);
        }
        let method =
            if merged.read::<Wish>()?.optimize == Some(Self::Gs) { Self::Gs } else { Self::Lbfgs };
        journal.settle("optimize", method.record());
        Ok(method)
    }
}

/// Whether a job of `points`, `mesh` or `lightfield` optimises.
pub fn is_searched(merged: &Merged) -> Result<bool> {
    Ok(match merged.read::<Wish>()?.optimize {
        Some(Method::Gs | Method::Lbfgs) => true,
        Some(Method::None) => false,
        _ => {
            let is_binary = merged.read::<Encoder>()?.encoding == Encoding::BinaryAmplitude;
            is_for_pupils(merged)
                || (is_binary && !merged.read::<Panel>()?.plate()?.grid().is_plate())
        }
    })
}

fn is_for_pupils(merged: &Merged) -> bool {
    merged.has("eyebox") || merged.has("pupil")
}
