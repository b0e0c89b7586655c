"""Beam shaping."""

import os
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native, _optics, _options, _settings
from ._field import Out, Plan, beside, exclusive
from ._optics import Optics, Panel


@dataclass(frozen=True)
class ShapeReport:
    """What a shape's hologram gives where its target is not free: for a `Panel`, its frame.

    `fidelity` is the squared overlap of the light with the target, or of their moduli if the phase
    is free. `rms_error` is that of the intensity, relative, where the target has half of its peak
    or more. `efficiency` is the share of the beam's power that arrives.
    """

    fidelity: float
    rms_error: float
    efficiency: float
    iterations: int


@_settings.takes(_options.Shape, "shape")
class ShapePlan(Plan):
    """Searches for holograms that shape a beam in a lens's focal plane."""

    _last: ShapeReport | None = None
    _optimizes = True

    def __init__(self, optics: Optics, **options: Unpack[_options.Shape]) -> None:
        with _optics.job("shape", optics, options, _options.Shape) as job:
            self._native = _native.ShapePlan(job, optics._native, isinstance(optics, Panel))
        self._adopt(job, optics)

    @property
    def report(self) -> ShapeReport:
        """The figures of the last hologram."""
        if self._last is None:
            raise ValueError("plan: there is no last hologram: call `run` first")
        return self._last

    @exclusive
    def run(
        self,
        target: ArrayLike | _options.Path,
        *,
        out: Out | None = None,
        progress: _options.Progress | None = None,
    ) -> Out:
        """The hologram of a target, as `shape` takes it."""
        wanted: Any = target
        if not isinstance(target, str | os.PathLike):
            kind = np.complex64 if np.iscomplexobj(_arrays.plain("target", target)) else np.float64
            wanted = _arrays.shaped("target", target, kind, "rows", "columns")
        result: Out
        with self._output(out, self.optics) as (field, result):
            figures, warnings = self._native.run(wanted, field._native, progress)
        self._last = ShapeReport(*figures)
        self._warn(warnings)
        return result


@_settings.takes(_options.Shape, "shape")
def shape(
    target: ArrayLike | _options.Path,
    optics: Optics,
    *,
    out: Out | None = None,
    progress: _options.Progress | None = None,
    **options: Unpack[_options.Shape],
) -> Out:
    """The hologram that gives the beam a shape behind a lens. For the figures, use a `ShapePlan`.

    `target` is complex amplitudes or real intensities, with NaN where the light is free, or their
    file. Or it is "flat-top", "rectangle", "sheet", "ring", "laguerre-gauss", "hermite-gauss" or
    "bessel".
    """
    return ShapePlan(optics, **beside(options, out)).run(target, out=out, progress=progress)
