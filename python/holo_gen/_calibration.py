"""A bench's calibration from a live camera, and feedback from that camera."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _cameras, _light, _native, _optics, _options, _scenes, _settings
from ._cameras import Camera
from ._engine import run
from ._files import read_fringes
from ._light import Frame
from ._optics import Panel
from ._spot_list import Given, Spots


@dataclass(frozen=True, eq=False)
class Calibration:
    """A bench as its pictures show it. A notebook shows its sheet.

    `panel` is for every other function. `error` is the rms of what was predicted less what was
    seen, over the rms of what was seen, on pictures that the fit held out. `facts` is what
    ``holo-gen calibrate --json`` prints, and `sheet` is a PNG.
    """

    panel: Panel
    error: float
    facts: Mapping[str, Any] = field(repr=False)
    sheet: bytes = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.sheet


@dataclass(frozen=True, eq=False)
class Refined:
    """The best `frame` of some rounds of feedback.

    `scores` are what the camera measured in each round: the spots' uniformity, or the picture's
    PSNR in dB. The first is that of no feedback. `spots` at one wavelength are tuned to the frame,
    and can be saved.
    """

    frame: Frame
    scores: list[float]
    spots: Spots | None = None


def _pictures(
    folder: Path, camera: Camera, panel: Panel, stand: Mapping[str, Any]
) -> dict[str, Path]:
    """Writes the patterns and their pictures into a folder, and returns where they are."""
    take = _cameras.shutter(camera, panel)
    places = {name: folder / name for name in ("patterns", "pictures")}
    with _settings.job(
        "patterns", {**stand, "output": places["patterns"]}, panel._inherited
    ) as job:
        job.run(None)
    names = _settings.facts(job)["patterns"]
    places["pictures"].mkdir(exist_ok=True)
    for index, name in enumerate(names):
        levels = np.asarray(read_fringes(places["patterns"] / name)[0][0])
        picture = take(levels, index * len(panel.wavelengths) // len(names))
        np.save((places["pictures"] / name).with_suffix(".npy"), picture)
    return places


def calibrate(
    camera: Camera,
    panel: Panel | None = None,
    output: _options.Path = "bench.toml",
    *,
    camera_pitch: _options.Quantity | None = None,
    z: _options.Quantity | None = None,
    far_field: bool = False,
    focal_length: _options.Quantity | None = None,
    check: bool = False,
    keep: _options.Path | None = None,
    device: str = "auto",
    progress: _options.Progress | None = None,
) -> Calibration:
    """Shows a dozen patterns, fits the bench to their pictures, and writes the panel file `output`.

    `camera` is a function that shows a (height, width) frame and returns its picture, as linear
    counts. With several wavelengths it is also given the channel, whose laser alone must be on. It
    may instead be slmsuite's ``(slm, camera)`` or its ``FourierSLM``, which also tell the `panel`
    and the `camera_pitch`. The camera stands at about `z`, or in the `far_field` of a lens.

    With `check`, the panel file `output` is only held against the pictures, and stays as it is. The
    patterns and their pictures are kept in the folder `keep`, if that is given.
    """
    panel = Panel(output) if check and panel is None else _cameras.panel_of(camera, panel)
    pitch = _cameras.pitch_of(camera) if camera_pitch is None else camera_pitch
    if pitch is None:
        raise TypeError("camera_pitch: give the distance between the camera's pixels")
    if not check and (Path(output).suffix.lower() != ".toml" or not Path(output).parent.is_dir()):
        raise ValueError(f"output: `{output}` must end in .toml, in a folder that exists")
    stand = {"z": z, "far_field": far_field, "focal_length": focal_length, "device": device}
    with tempfile.TemporaryDirectory() as scratch:
        places = _pictures(Path(keep or scratch), camera, panel, stand)
        sheet = Path(scratch, "sheet.png")
        files: dict[str, Any] = {"check": output, "output": sheet} if check else {"output": output}
        settings = {**places, **files, "camera_pitch": pitch, "device": device}
        facts = run("calibrate", progress=progress, **settings)
        data = Path(facts["outputs"][0 if check else 1]).read_bytes()
    return Calibration(Panel(Path(output).absolute()), facts["error"], facts, data)


def spots_at(pixels: ArrayLike, panel: Panel) -> NDArray[np.float64]:
    """The positions, (N, 3), of spots on these (N, 2) columns and rows of a calibrated camera."""
    places = _arrays.shaped("pixels", pixels, np.float64, "N", 2)
    with _settings.job("spots", {}, _cameras.checked(panel)._inherited) as job:
        return np.array(_native.spots_at(job, panel._native, places.ravel()))


def measure_spots(
    picture: ArrayLike, positions: Given, panel: Panel, channel: int = 0
) -> NDArray[np.float64]:
    """Finds spots in a picture from a calibrated camera, and sums each one's counts.

    A spot that is out of focus or out of the picture is NaN. One that is saturated or is not to be
    found is a `ValueError`.
    """
    counts, spots = _cameras.counts(picture), Spots(positions)._native
    with _settings.job("spots", {}, _cameras.checked(panel)._inherited) as job:
        return np.array(_native.measure_spots(job, panel._native, counts, spots, channel))


def _refined(
    panel: Panel,
    outcome: tuple[NDArray[np.uint16], list[float], float, list[float], _native.Spots | None],
) -> Refined:
    levels, powers, gain, scores, spots = outcome
    frame = levels.astype(np.uint8 if panel.bits <= 8 else np.uint16).view(Frame)
    _light.lit(frame, powers, gain)
    return Refined(frame, scores, spots and Spots._of(spots))


def _loop(camera: Camera, panel: Panel, rounds: int) -> tuple[int, _cameras.Shutter]:
    if rounds < 0:
        raise ValueError(f"rounds: {rounds} is below 0")
    return rounds, _cameras.shutter(camera, _cameras.checked(panel))


@_settings.takes(_options.Spots, "spots")
def even_spots(
    camera: Camera,
    positions: Given,
    panel: Panel,
    weights: ArrayLike | None = None,
    *,
    rounds: int = 8,
    **options: Unpack[_options.Spots],
) -> Refined:
    """The frame of some spots, evened out by what the camera of a calibrated `panel` measures.

    `camera` is as for `calibrate`. It stops after `rounds`, or when the camera sees the uniformity.
    """
    loop, spots = _loop(camera, panel, rounds), Spots(positions, weights)._native
    with _optics.job("spots", panel, options, _options.Spots) as job:
        return _refined(panel, _native.even_spots(job, panel._native, spots, loop))


@_settings.takes(_options.Image, "image")
def refine_picture(
    camera: Camera,
    picture: ArrayLike | _options.Path,
    panel: Panel,
    *,
    rounds: int = 8,
    **options: Unpack[_options.Image],
) -> Refined:
    """The frame of a picture, as `image` makes it, corrected by what the camera sees of it.

    `camera` is as for `calibrate`, and stands in the picture's plane, where `panel` was calibrated.
    """
    loop, shown = _loop(camera, panel, rounds), _scenes.shown(picture)
    with _optics.job("image", panel, options, _options.Image) as job:
        return _refined(panel, _native.refine_picture(job, panel._native, shown, loop))
