"""The keywords that each function takes, for editors and type checkers.

Their meanings and defaults are the library's, which also parses them.
"""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypedDict

from numpy.typing import NDArray

Path = str | os.PathLike[str]
#: Told the share of a job that is done, from 0 to 1. An exception from it stops the job.
Progress = Callable[[float], object]
#: Metres or radians, or text with a unit.
Quantity = float | str
Quantities = Quantity | Sequence[Quantity] | NDArray[Any]
#: (width, height), or text such as "1920x1080".
Size = Sequence[int] | str
Calibration = Path | Sequence[Path] | Sequence[int] | Sequence[NDArray[Any]] | NDArray[Any]


class Hardware(TypedDict, total=False):
    device: str | None


class Accuracy(Hardware, total=False):
    tolerance: float | None


class Numerics(Accuracy, total=False):
    seed: int | None


class Beam(TypedDict, total=False):
    beam: Quantities | Path | None


class Bench(Beam, total=False):
    iris: Quantities | None


class Encoder(TypedDict, total=False):
    encoding: str | None
    reference_angle: Quantities | None
    sideband: str | None
    anti_alias: float | None
    threshold: float | None
    bits: int | Sequence[int] | str | None
    levels: Quantities | None
    phase_sign: str | None
    two_pi_level: Quantities | None
    lut: Calibration | None
    flatness: Calibration | None
    flatness_level: Quantities | None
    grating: Quantities | None
    lens: Quantity | None
    zernike: str | None
    zernike_radius: Quantity | None
    flip: str | None


class Panel(Encoder, Bench, total=False):
    size: Size | None
    pitch: Quantities | None
    wavelength: Quantities | None
    fill_factor: Quantity | None
    zero_order: Quantity | None


class Coloring(TypedDict, total=False):
    colors: str | None
    gray: str | None


class Placement(TypedDict, total=False):
    z: Quantity | None
    scale: Quantities | None
    rotate: Quantities | None
    shift: Quantities | None


class Place(Placement, Coloring, total=False):
    pass


class Summing(Numerics, total=False):
    model: str | None
    method: str | None
    phase: str | None


class Surfaces(Summing, total=False):
    shading: str | None
    lamp: Quantities | None
    ambient: Quantity | None
    shade_amplitude: bool | None
    faces: str | None
    no_color: bool | None
    occlusion: str | None


class Mesh(Placement, Surfaces, total=False):
    pass


class Waves(Summing, total=False):
    occlusion: bool | None
    shade: bool | None
    lamp: Quantities | None
    spacing: Quantity | None


class Stream(Waves, Encoder, Beam, total=False):
    pass


class Points(Place, Waves, total=False):
    pass


class Spots(Beam, Hardware, total=False):
    focal_length: Quantity | None
    fill_factor: Quantity | None
    uniformity: Quantity | None
    iterations: int | None
    seed: int | None


class Picture(Numerics, Coloring, Bench, total=False):
    z: Quantity | None
    region: Size | None
    stretch: bool | None
    phase: str | None
    optimize: str | None
    iterations: int | None
    efficiency_weight: float | None


class Image(Picture, total=False):
    far_field: bool | None
    focal_length: Quantity | None


class Depth(Picture, total=False):
    thickness: Quantity | None
    layers: int | None
    no_occlusion: bool | None
    white: str | None
    range: Quantities | None
    no_reading: Quantity | None
    spacing: str | None
    focal_planes: int | None
    blur: float | None


class Folder(TypedDict, total=False):
    views: Size | None
    order: str | None
    flip_grid: str | None
    flip_views: str | None


class LightField(Numerics, Coloring, total=False):
    z: Quantity | None
    region: Size | None
    view_step: Quantities | None
    view_on_axis: bool | None
    phase: str | None


class Propagate(Accuracy, total=False):
    method: str | None
    defocus: Quantity | None
    output_size: Size | None
    output_pitch: Quantities | None
    shift: Quantities | None


class Encode(Encoder, Beam, Hardware, total=False):
    pass


class Decode(Encode, total=False):
    powers: Quantities | None
    zero_order: Quantity | None


class Focus(TypedDict, total=False):
    z: Quantities | None
    far_field: bool | None
    focal_length: Quantity | None


class Reconstruct(Focus, Bench, Decode, total=False):
    planes: int | None
    oversample: int | None
    pupil: Quantity | None
    pupil_shift: Quantities | None
    tolerance: float | None


class Record(Focus, Bench, Encoder, total=False):
    region: Size | None
    powers: Quantities | None
