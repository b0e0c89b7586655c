"""Holograms of spot arrays, for tweezers."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _charts, _native, _optics, _options, _settings
from ._field import Out, Plan, beside, exclusive
from ._optics import Optics, Panel
from ._spot_list import Given, Spots

Figures = tuple[float, float, int, NDArray[np.float64], NDArray[np.float64], float, float]


@dataclass(frozen=True, eq=False)
class SpotsReport:
    """What the spots receive from a hologram: for a `Panel`, from its encoded frame.

    `uniformity` is 1 - (max - min)/(max + min) of their intensities over their weights, and
    `efficiency` the share of the light that reaches them, each in the worst channel. `intensities`
    and `phases` are (channels, N), and an intensity of 1 is the whole beam in one focus.

    After `feed_back` the frames are uneven on purpose. `expected_uniformity` allows for the losses
    that were measured, and is what a camera should find. `leak` is the brightest dark site's
    intensity over the mean lit spot's.
    """

    uniformity: float
    efficiency: float
    iterations: int
    intensities: NDArray[np.float64]
    phases: NDArray[np.float64]
    expected_uniformity: float
    leak: float

    @classmethod
    def _of(cls, figures: Figures | None, optics: Optics) -> "SpotsReport":
        if figures is None:
            raise ValueError("plan: there is no last frame: call `run` first")
        uniformity, efficiency, iterations, *lists, expected, leak = figures
        intensities, phases = (values.reshape(optics.shape[0], -1) for values in lists)
        return cls(uniformity, efficiency, iterations, intensities, phases, expected, leak)

    def _repr_svg_(self) -> str:
        shares = {"uniformity": self.uniformity, "efficiency": self.efficiency}
        if abs(self.expected_uniformity - self.uniformity) > 1e-4:
            shares["expected uniformity"] = self.expected_uniformity
        title = f"Spots: {self.intensities.shape[1]}, iterations: {self.iterations}"
        bars = [_charts.share(name, it) for name, it in shares.items()]
        return _charts.chart(title, bars, self.intensities)


@_settings.takes(_options.Spots, "spots")
class SpotsPlan(Plan):
    """Computes phase-only holograms of spots, and remembers the last for the next frame.

    Positions are (N, 2) or (N, 3), in metres from the lens's focus, or `Spots`, or a table's file.
    Weights are relative intensities, and 0 holds a site dark. If `optics` is a `Panel`, the spots
    are evened out for its levels, encoding and corrections.
    """

    _last: Figures | None = None
    _spots: Spots | None = None
    _blocked: int | None = None
    _optimizes = True

    def __init__(self, optics: Optics, **options: Unpack[_options.Spots]) -> None:
        with _optics.job("spots", optics, options, _options.Spots) as job:
            self._native = _native.SpotsPlan(job, optics._native, isinstance(optics, Panel))
        self._adopt(job, optics)

    @property
    def report(self) -> SpotsReport:
        """The figures of the last frame."""
        return SpotsReport._of(self._last, self.optics)

    @exclusive
    def tuned(self) -> Spots:
        """The last frame's spots, with their phases, their waves and what a camera has corrected.

        A `run` of them makes that frame again, and they can be saved.
        """
        if self._spots is None:
            raise ValueError("plan: there is no last frame: call `run` first")
        return Spots._of(self._native.tuned(self._spots._native))

    def run(
        self,
        positions: Given,
        weights: ArrayLike | None = None,
        *,
        out: Out | None = None,
        progress: _options.Progress | None = None,
    ) -> Out:
        """A hologram from random phases, or that of tuned spots. Earlier frames are forgotten."""
        return self._frame(positions, weights, None, out, progress)

    def follow(
        self,
        positions: Given,
        weights: ArrayLike | None = None,
        *,
        iterations: int | None = None,
        out: Out | None = None,
        progress: _options.Progress | None = None,
    ) -> Out:
        """The next frame, for as many spots with new positions or weights. Each keeps its phase.

        It stops at the plan's uniformity, or after `iterations`, which are the plan's unless given.
        Spots that move together stop after one; those that go their own ways take more.
        """
        most = self.settings["iterations"] if iterations is None else iterations
        # The library refuses 0, and says what it takes.
        return self._frame(positions, weights, max(most, 0), out, progress)

    @exclusive
    def feed_back(self, measured: ArrayLike, gain: float = 1.0) -> None:
        """Takes the last frame's measured intensities, (N,) or (channels, N), in any unit.

        The frames that `follow` send more light to the places that were dim. A `gain` of 1 corrects
        the whole error; less averages over the noise of several measurements. NaN stands for a spot
        that was not measured. Against the median spot, one call changes a spot's light by a factor
        of at most 2, and all calls together by at most 10.
        """
        shape, array = self.report.intensities.shape, _arrays.numbers("measured", measured, "f8")
        if np.atleast_2d(array).shape != shape:
            raise _arrays.wrong_shape("measured", array.shape, shape[shape[0] == 1 :])
        self._native.feed_back(array.ravel(), gain)

    @exclusive
    def _frame(
        self,
        positions: Given,
        weights: ArrayLike | None,
        follow: int | None,
        out: object,
        progress: _options.Progress | None,
    ) -> Any:
        spots = Spots(positions, weights)
        with self._output(out, self.optics) as (field, result):
            self._last, blocked = self._native.run(spots._native, follow, field._native, progress)
        self._spots = spots
        if blocked not in (None, self._blocked):
            _settings.warn(
                f"spot {blocked} lies outside the encoding's filter, among its other orders, and "
                "`reconstruct` blocks it; move it nearer the axis, or use a longer focal_length"
            )
        self._blocked = blocked
        return result


@_settings.takes(_options.Spots, "spots")
def spots(
    positions: Given,
    optics: Optics,
    weights: ArrayLike | None = None,
    *,
    out: Out | None = None,
    progress: _options.Progress | None = None,
    **options: Unpack[_options.Spots],
) -> Out:
    """The phase-only hologram of spots behind a lens, as a field of modulus 1.

    `positions` is (N, 2) or (N, 3), in metres from the focus, or `Spots`, or a table's file. For
    the figures, moving spots or feedback, use a `SpotsPlan`.
    """
    plan = SpotsPlan(optics, **beside(options, out))
    hologram = plan.run(positions, weights, out=out, progress=progress)
    plan._warn(plan._native.review(plan.report.expected_uniformity))
    return hologram
