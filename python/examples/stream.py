"""An application that streams frames: a rippling sheet of points, turning, in colour.

python python/examples/stream.py [FRAMES] [POINTS] [WIDTHxHEIGHT]
"""

import math
import sys
import time
import zlib

import numpy as np
from numpy.typing import NDArray

import holo_gen as hg

frames = int(sys.argv[1]) if sys.argv[1:] else 120
side = math.isqrt(int(sys.argv[2]) if sys.argv[2:] else 250_000)
panel = hg.Panel(size=sys.argv[3] if sys.argv[3:] else None, wavelength="638nm,520nm,450nm")
stream = hg.PointsStream(panel)

u, v = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j].reshape(2, -1)
positions = 6e-3 * np.column_stack([u - 0.5, v - 0.5, 0 * u])
radius = np.hypot(positions[:, 0], positions[:, 1])
cloud = hg.PointCloud(positions, colors=np.column_stack([u, v, 0 * u + 0.5]))
levels = np.empty(panel.shape, np.uint8)


def show(frame: NDArray[np.uint8]) -> None:
    """Where an application would hand the frame, `stream.powers` and `.gain` to hardware."""
    print(f"frame {zlib.crc32(frame[0, 0].tobytes()):08x}")


start = time.perf_counter()
for seconds in np.arange(frames) / 60:
    positions[:, 2] = 3e-4 * np.sin(3e3 * radius - 6 * seconds)
    # Leave this out to move only the transform: the points then stay on the device.
    cloud.update(positions)
    stream.set_transform(rotate=(0, seconds, 0), shift=(0, 0, 0.3))
    stream.submit(cloud)
    # The device computes this frame while the one before is shown and the next is made.
    if stream.pending == 2:
        show(stream.receive(out=levels))
while stream.pending:
    show(stream.receive(out=levels))
print(f"{len(cloud)} points at {frames / (time.perf_counter() - start):.1f} frames a second")
