"""The devices, the engine's life, and whole commands."""

import atexit
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from . import _native, _options, _settings


@dataclass(frozen=True)
class Device:
    """Something that can compute. `id` is what the keyword `device` takes for it.

    `kind` is "gpu", "cpu" or "other", `memory` is in bytes, and `is_auto` marks the one that "auto"
    stands for.
    """

    id: str
    name: str
    kind: str
    is_auto: bool
    vendor: str | None = None
    platform: str | None = None
    driver: str | None = None
    memory: int | None = None


def devices() -> list[Device]:
    """The native CPU path, and then each OpenCL device. This does not start the engine."""
    found = [Device(**description) for description in _native.devices()]
    return [Device("cpu", "cpu", "cpu", not any(device.is_auto for device in found)), *found]


def configure(device: str = "auto", sizes: Iterable[tuple[int, int]] = ()) -> None:
    """Sets what "auto" means, and the (width, height) sizes that get FFT kernels of their own.

    The size of the first plan gets them anyway. This raises `DeviceError` if the engine is running
    with another configuration: `release` it first.
    """
    _native.configure(device, list(sizes))


def release() -> None:
    """Waits for the OpenCL engine and lets go of it. The next use starts it again.

    Its memory is freed with the last plan and `Field` made on it, which do not mix with later ones.
    """
    _native.release()


def is_running() -> bool:
    """Whether the OpenCL engine has started, and has not been released since."""
    return _native.is_running()


def run(
    command: str,
    *,
    config: _options.Path | None = None,
    progress: _options.Progress | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Runs a command of ``holo-gen`` from files to files, and returns what ``--json`` prints.

    The keywords are its flags, and its inputs' names in lower case:
    ``run("points", scene="knot.ply", z="-200mm", output=["knot.png", "knot.npz"])``.
    """
    for name, value in settings.items():
        if _settings.is_measured(name, value):
            raise TypeError(f"{name}: a command takes it as a file, not as an array")
    with _settings.job(command, settings) as job:
        if config is not None:
            job.load(config)
        job.run(progress)
    return _settings.facts(job)


# Some drivers crash if the process ends while they have work queued.
atexit.register(release)
