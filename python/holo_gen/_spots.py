"""Holograms of spot arrays, for tweezers."""

import os
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native, _optics, _options, _settings
from ._field import Out, Plan, beside, exclusive
from ._files import read_spots
from ._optics import Optics


@dataclass(frozen=True, eq=False)
class SpotsReport:
    """What the spots receive from a hologram, before its phase is rounded to a panel's levels.

    `uniformity` is 1 - (max - min)/(max + min) of their intensities over their weights, and
    `efficiency` the share of the light that reaches them, each in the worst channel. `intensities`
    and `phases` are (channels, N), and an intensity of 1 is the whole beam in one focus.
    """

    uniformity: float
    efficiency: float
    iterations: int
    intensities: NDArray[np.float64]
    phases: NDArray[np.float64]


def _positions(positions: ArrayLike) -> NDArray[np.float64]:
    array = _arrays.numbers("positions", positions, np.float64)
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise _arrays.wrong_shape("positions", array.shape, "(N, 2) or (N, 3), a row for each spot")
    return array if array.shape[1] == 3 else np.column_stack([array, np.zeros(len(array))])


@_settings.takes(_options.Spots, "spots")
class SpotsPlan(Plan):
    """Computes phase-only holograms of spots, and remembers the last for the next frame.

    Positions are (N, 2) or (N, 3), in metres from the lens's focus. Weights are relative
    intensities, and 0 switches a spot off.
    """

    _last: tuple[float, float, int, NDArray[np.float64], NDArray[np.float64]] | None = None

    def __init__(self, optics: Optics, **options: Unpack[_options.Spots]) -> None:
        with _optics.job("spots", optics, options, _options.Spots) as job:
            self._native = _native.SpotsPlan(job, optics._native)
        self._adopt(job, optics)

    @property
    def report(self) -> SpotsReport:
        """The figures of the last frame."""
        if self._last is None:
            raise ValueError("plan: there is no last frame: call `run` first")
        uniformity, efficiency, iterations, *lists = self._last
        intensities, phases = (values.reshape(self.optics.shape[0], -1) for values in lists)
        return SpotsReport(uniformity, efficiency, iterations, intensities, phases)

    def run(
        self,
        positions: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        out: Out | None = None,
        progress: _options.Progress | None = None,
    ) -> Out:
        """A hologram made from random phases. Earlier frames and measurements are forgotten."""
        return self._frame(positions, weights, None, out, progress)

    def follow(
        self,
        positions: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        iterations: int = 1,
        out: Out | None = None,
        progress: _options.Progress | None = None,
    ) -> Out:
        """The next frame, for as many spots with new positions or weights. Each keeps its phase.

        It stops at the plan's uniformity, or after `iterations`. One is enough for spots that move
        together; those that go their own ways take two or three.
        """
        # The library refuses 0, and says what it takes.
        return self._frame(positions, weights, max(iterations, 0), out, progress)

    @exclusive
    def feed_back(self, measured: ArrayLike, gain: float = 1.0) -> None:
        """Takes the last frame's measured intensities, (N,) or (channels, N), in any unit.

        The frames that `follow` send more light to the spots that were dim. A `gain` of 1 corrects
        the whole error; less averages over the noise of several measurements.
        """
        shape, array = self.report.intensities.shape, _arrays.numbers("measured", measured, "f8")
        if np.atleast_2d(array).shape != shape:
            raise _arrays.wrong_shape("measured", array.shape, shape[shape[0] == 1 :])
        self._native.feed_back(array.ravel(), gain)

    @exclusive
    def _frame(
        self,
        positions: ArrayLike,
        weights: ArrayLike | None,
        follow: int | None,
        out: object,
        progress: _options.Progress | None,
    ) -> Any:
        places = _positions(positions)
        if weights is not None:
            weights = _arrays.shaped("weights", weights, np.float64, len(places))
        with self._output(out, self.optics) as (field, result):
            self._last = self._native.run(places.ravel(), weights, follow, field._native, progress)
        return result


@_settings.takes(_options.Spots, "spots")
def spots(
    positions: ArrayLike | _options.Path,
    optics: Optics,
    weights: ArrayLike | None = None,
    *,
    out: Out | None = None,
    progress: _options.Progress | None = None,
    **options: Unpack[_options.Spots],
) -> Out:
    """The phase-only hologram of spots behind a lens, as a field of modulus 1.

    `positions` is (N, 2) or (N, 3), in metres from the focus, or a table's file. For the figures,
    moving spots or feedback, use a `SpotsPlan`.
    """
    if isinstance(positions, str | os.PathLike):
        positions, listed = read_spots(positions)
        weights = listed if weights is None else weights
    plan = SpotsPlan(optics, **beside(options, out))
    hologram = plan.run(positions, weights, out=out, progress=progress)
    reached, goal = plan.report.uniformity, plan.settings["uniformity"]
    if reached < goal:
        _settings.warn(
            f"the uniformity is {reached:.4f}, short of {goal}; raise iterations or try another "
            "seed, and keep the spots further apart than their size"
        )
    return hologram
