"""From keywords to the settings of one of the library's jobs, and from its messages to Python's."""

import difflib
import inspect
import json
import logging
import numbers
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _native, _options

if TYPE_CHECKING:
    from ._native import Setting

Documented = TypeVar("Documented")
_log = logging.getLogger("holo_gen")

#: What the settings that name files take as arrays.
_ARRAYS = {
    "beam": "An array is the intensity, stretched over the panel",
    "flatness": "An array is radians, as [row, col] or [channel, row, col]",
    "wavefront": "An array is radians, as [row, col] or [channel, row, col]",
    "zero_order_phase": "An array is radians, as [row, col] or [channel, row, col]",
    "lut": "An array is the grey levels, or a row of them for each wavelength",
}


class HoloWarning(UserWarning):
    """Something that is probably not as it was meant. The text names the fix."""


def warn(text: str) -> None:
    """Warns, at the nearest line that is not this package's."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("holo_gen.", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, HoloWarning, stacklevel=level)


def settings_of(command: str) -> dict[str, "Setting"]:
    return {setting["name"]: setting for setting in _native.settings(command)}


def check_names(given: Iterable[str], known: Iterable[str]) -> None:
    """Refuses a keyword that is not known, and offers the nearest that is."""
    names = list(known)
    for name in given:
        if name not in names:
            close = difflib.get_close_matches(name, names, n=1, cutoff=0.75)
            offer = f"did you mean `{close[0]}`?" if close else f"use one of {', '.join(names)}"
            raise TypeError(f"unexpected keyword argument `{name}`; {offer}")


def keys(options: Any) -> list[str]:
    """The keywords in a TypedDict."""
    return list(options.__annotations__)


def takes(options: Any, *commands: str) -> Callable[[Documented], Documented]:
    """Adds the commands' own help on these keywords to a docstring."""
    known = {name: it for command in commands for name, it in settings_of(command).items()}

    def entry(name: str) -> str:
        hint, default = known[name]["hint"], known[name]["default"]
        text = ". ".join(filter(None, [known[name]["help"], _ARRAYS.get(name)]))
        body = textwrap.fill(text, 88, initial_indent="    ", subsequent_indent="    ")
        return f"{name} : {hint}{f', default {default}' if default else ''}\n{body}"

    def document(target: Documented) -> Documented:
        entries = "\n".join(map(entry, keys(options)))
        head = inspect.cleandoc(target.__doc__ or "")
        target.__doc__ = f"{head}\n\nOther Parameters\n----------------\n{entries}"
        return target

    return document


def _plain(value: Any) -> Any:
    """Python's own numbers and lists, in place of numpy's and of other sequences."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    is_real = isinstance(value, numbers.Real) and not isinstance(value, int)
    return float(value) if is_real else value


def is_measured(name: str, value: Any) -> bool:
    """Whether a setting that can name a file is given as the file's content."""
    if name not in _ARRAYS or value is None:
        return False
    array = np.asarray(value)
    return array.dtype.kind in "biufc" and array.ndim >= (2 if name == "beam" else 1)


def _measured(name: str, value: Any) -> NDArray[np.float64]:
    """The array of such a setting, with all the axes that the library takes."""
    if name == "beam":
        return _arrays.shaped(name, value, np.float64, "height", "width")
    if name == "lut":
        luts = _arrays.shaped(name, np.atleast_2d(value), np.uint16, "channels", "entries")
        return luts.astype(np.float64)
    maps = _arrays.plain(name, value)
    if maps.dtype.kind in "iu" and maps.max(initial=0) > 2 * np.pi:
        raise TypeError(
            f"{name}: an array is radians, and these {maps.dtype} values look like grey levels; "
            "give the map's file, or read_flatness of it"
        )
    maps = maps[None] if maps.ndim == 2 else maps
    return _arrays.shaped(name, maps, np.float64, "channels", "height", "width")


@contextmanager
def job(
    command: str, given: Mapping[str, Any], inherited: Mapping[str, Any] | None = None
) -> Iterator[_native.Job]:
    """A job with the settings that are `given`, over those of `inherited` that it has a use for."""
    known, native = settings_of(command), _native.Job(command)
    check_names(given, known)
    settings = {name: value for name, value in (inherited or {}).items() if name in known}
    if command not in ("spots", "shape") and not given.get("far_field"):
        # As in a panel file, they only tell which lens the bench has, and put no scene behind it.
        for name in keys(_options.Objective):
            settings.pop(name, None)
    settings.update({name: value for name, value in given.items() if value is not None})
    for name, value in settings.items():
        native.set(name, _measured(name, value) if is_measured(name, value) else _plain(value))
    yield native
    for is_warning, text in dict.fromkeys(native.messages):
        if is_warning:
            warn(text)
        else:
            _log.info("%s", text)


def facts(native: _native.Job) -> dict[str, Any]:
    """What a job has reported, under the keys of the command's JSON."""
    return {key: value for report in native.reports for key, value in json.loads(report).items()}
