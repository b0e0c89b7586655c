"""Holograms of solid surfaces."""

import os
from dataclasses import dataclass
from typing import Unpack

from . import _native, _optics, _options, _settings
from ._field import Out, exclusive
from ._files import read_mesh
from ._optics import Optics
from ._points import Moving, PointsReport, place, split_placement
from ._scenes import Mesh


@dataclass(frozen=True)
class MeshReport:
    """The surfaces in view became so many `samples`, and `points` tells what became of those.

    `is_cropped` says that some of the mesh lies too far to the side for its light to arrive.
    """

    samples: int
    is_cropped: bool
    points: PointsReport


def _checked(mesh: object) -> Mesh:
    if not isinstance(mesh, Mesh):
        raise TypeError(f"mesh: it must be a Mesh, not {type(mesh).__name__}")
    return mesh


@_settings.takes(_options.Surfaces, "mesh")
class MeshPlan(Moving):
    """Computes the holograms of any number of meshes. `report` describes the last."""

    _native: _native.MeshPlan
    report: MeshReport | None = None

    def __init__(self, optics: Optics, **options: Unpack[_options.Surfaces]) -> None:
        with _optics.job("mesh", optics, options, _options.Surfaces) as job:
            self._native = _native.MeshPlan(job, optics._native)
        self._adopt(job, optics)

    @exclusive
    def run(
        self, mesh: Mesh, *, out: Out | None = None, progress: _options.Progress | None = None
    ) -> Out:
        """The hologram of a mesh whose positions are in metres."""
        native = _checked(mesh)._native
        with self._output(out, self.optics) as (field, result):
            samples, is_cropped, points = self._native.run(native, field._native, progress)
        self.report = MeshReport(samples, is_cropped, PointsReport(**points))
        self._warn_of_losses(self.report.points, samples)
        if is_cropped or not samples:
            self._warn("some or all of the mesh lights no pixel; check scale, or use place()")
        return result


@_settings.takes(_options.Mesh, "mesh")
def mesh(
    scene: Mesh | _options.Path,
    optics: Optics,
    *,
    out: Out | None = None,
    progress: _options.Progress | None = None,
    **options: Unpack[_options.Mesh],
) -> Out:
    """The hologram of a `Mesh`, or of an OBJ, PLY or STL file: lit, and with hidden surfaces removed.

    A file is fitted to the panel, as by the command. A `Mesh` is in metres already, so for it `scale`
    defaults to 1; `place` fits it.
    """
    placement, rest = split_placement(scene, out, options, _options.Mesh)
    model = read_mesh(scene) if isinstance(scene, str | os.PathLike) else _checked(scene)
    placed = place(model, optics, **placement)
    return MeshPlan(optics, **rest).run(placed, out=out, progress=progress)
