"""The layered holograms of benches/layers.rs in PyTorch, padded twofold, in complex64.

Every layer's transfer function is made beforehand, which takes 17 GB on the GPU.
"""

import math
import statistics
import timeit
from collections.abc import Callable

import torch

HEIGHT, WIDTH, LAYERS = 1080, 1920, 256
PITCH, WAVELENGTH, FIRST, LAST = 8e-6, 520e-9, 0.02, 0.1
PADDED = (2 * HEIGHT, 2 * WIDTH)
GAP = (LAST - FIRST) / (LAYERS - 1)


def transfer_function(distance: float) -> torch.Tensor:
    down, across = (
        torch.fft.fftfreq(side, PITCH, dtype=torch.float64, device="cuda") ** 2 for side in PADDED
    )
    rate = 2 * math.pi * torch.sqrt(WAVELENGTH**-2 - down[:, None] - across)
    return torch.exp(1j * distance * rate).to(torch.complex64)


def window(spectrum: torch.Tensor) -> torch.Tensor:
    padded: torch.Tensor = torch.fft.ifft2(spectrum)
    return padded[:HEIGHT, :WIDTH]


def milliseconds(work: Callable[[], torch.Tensor]) -> float:
    def finish() -> None:
        work()
        torch.cuda.synchronize()

    return 1e3 * statistics.median(timeit.repeat(finish, number=1, repeat=8)[1:])


def main() -> None:
    light = torch.exp(7j * torch.rand(HEIGHT, WIDTH, device="cuda"))
    labels = (torch.arange(WIDTH, device="cuda") * LAYERS // WIDTH).repeat(HEIGHT, 1)
    back = [transfer_function(-FIRST - GAP * layer) for layer in range(LAYERS)]
    onward = transfer_function(GAP)

    def added() -> torch.Tensor:
        total = torch.zeros(PADDED, dtype=torch.complex64, device="cuda")
        for layer, transfer in enumerate(back):
            total.addcmul_(torch.fft.fft2(light * (labels == layer), PADDED), transfer)
        return window(total)

    def with_occlusion() -> torch.Tensor:
        wave = light * (labels == 0)
        for layer in range(1, LAYERS):
            arriving = window(torch.fft.fft2(wave, PADDED).mul_(onward))
            wave = torch.where(labels == layer, light, arriving)
        return window(torch.fft.fft2(wave, PADDED).mul_(back[-1]))

    print(f"PyTorch, {LAYERS} layers, added: {milliseconds(added):.1f} ms")
    print(f"PyTorch, {LAYERS} layers, with occlusion: {milliseconds(with_occlusion):.1f} ms")


if __name__ == "__main__":
    main()
