"""Frames that move trapped atoms."""

import os
from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native, _optics, _options, _settings
from ._field import Out, Plan, exclusive
from ._optics import Optics, Panel
from ._spot_list import Given, Spots
from ._spots import Figures, SpotsReport


@_settings.takes(_options.Spots, "spots")
class Transport(Plan):
    """The frames that take atoms from the sites of `start` to the targets `to`, or along paths.

    Either is positions, `Spots` or a table's file. If they are tuned, their frames are the first
    and the last. Paths are (frames, spots, 2 or 3) in metres, and need no `begin`. The traps keep
    their depth, and their phases change slowly or not at all.
    """

    _last: Figures | None = None
    _optimizes = True

    def __init__(
        self, start: Given, to: Given, optics: Optics, **options: Unpack[_options.Spots]
    ) -> None:
        end: _native.Spots | NDArray[np.float64]
        if isinstance(to, Spots | str | os.PathLike) or np.ndim(to) != 3:
            end = Spots(to)._native
        else:
            end = _arrays.numbers("paths", to, np.float64)
        first, is_panel = Spots(start)._native, isinstance(optics, Panel)
        with _optics.job("spots", optics, options, _options.Spots) as job:
            self._native = _native.Transport(job, optics._native, is_panel, first, end)
        self._adopt(job, optics)

    @exclusive
    def load(self, *, out: Out | None = None) -> Out:
        """Frame 0, in which the atoms are loaded."""
        result: Out
        with self._output(out, self.optics) as (field, result):
            self._native.load(field._native)
        return result

    @exclusive
    def begin(self, occupied: ArrayLike, frames: int | None = None) -> int:
        """Finds the paths from the sites that have an atom, and returns the number of all frames.

        The atoms move in so many `frames`, or else in as few as keep the traps deep. Atoms that are
        left over are dropped, and targets that are left over stay dark.
        """
        atoms = _arrays.shaped("occupied", occupied, np.float64, "sites")
        if not np.all((atoms == 0) | (atoms == 1)):
            raise ValueError("occupied: give True or False for each site")
        return self._native.begin(atoms == 1, None if frames is None else max(frames, 0))

    def follow(
        self, *, out: Out | None = None, progress: _options.Progress | None = None
    ) -> Iterator[Out]:
        """Each further frame, as it is asked for."""
        while (frame := self._next(out, progress)) is not None:
            yield frame

    @exclusive
    def _next(self, out: object, progress: _options.Progress | None) -> Any:
        with self._output(out, self.optics) as (field, result):
            figures = self._native.next(field._native, progress)
        self._last = figures or self._last
        return None if figures is None else result

    @property
    def report(self) -> SpotsReport:
        """The figures of the last frame. Its lists begin with the traps of `positions`."""
        return SpotsReport._of(self._last, self.optics)

    @property
    def frames(self) -> int:
        """How many there are, with frame 0."""
        return self._native.state()[0]

    @property
    def worst_depth(self) -> float:
        """The least depth of any atom's trap so far, in a frame or halfway between two."""
        return self._native.state()[1]

    @property
    def trap_depths(self) -> list[float]:
        """The intensity of a trap of weight 1: in frame 0, while it moves, and in the last frame."""
        return self._native.state()[2]

    @property
    def sources(self) -> list[int | None]:
        """For each target, the site that its atom comes from."""
        return self._native.sources()

    def positions(self, frame: int) -> NDArray[np.float64]:
        """Each target's or path's trap in a frame, (N, 3), with NaN where it holds no atom."""
        return self._native.positions(range(self.frames)[frame]).reshape(-1, 3)

    def closest(self) -> float:
        """The least distance between two atoms in any frame, in metres."""
        return self._native.closest()

    def start(self) -> Spots:
        """The spots of frame 0, tuned."""
        return Spots._of(self._native.start())

    def end(self) -> Spots:
        """Those of the last frame, once it has been made."""
        return Spots._of(self._native.end())
