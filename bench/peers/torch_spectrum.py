"""The averaged spectrum of a raw float32 file in PyTorch: torch_spectrum.py SIZE INPUT OUTPUT.

Each thread reads into two pinned buffers and feeds a stream of its own. It prints the
milliseconds that the import took, and those for the whole file at the rate that it reaches
after the first tenth.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

BLOCK = 2**22  # samples


def main(size: int, source: str, result: str) -> None:
    began = time.perf_counter()
    import torch

    imported = time.perf_counter()
    threads = max(len(os.sched_getaffinity(0)) * 3 // 4, 1)
    window = torch.hann_window(size, device="cuda")
    file, length = os.open(source, os.O_RDONLY), os.path.getsize(source)
    offsets = iter(range(0, length, 4 * BLOCK))
    ends: list[float] = []

    def power_of_share(_: int) -> Any:
        with torch.cuda.stream(torch.cuda.Stream()):
            slots = [(torch.empty(BLOCK, pin_memory=True), torch.cuda.Event()) for _ in range(2)]
            total = torch.zeros(size // 2 + 1, dtype=torch.float64, device="cuda")
            for turn, offset in enumerate(offsets):
                pinned, sent = slots[turn % 2]
                sent.synchronize()
                count = os.preadv(file, [pinned.numpy()], offset) // 4
                x = pinned[:count].cuda(non_blocking=True).view(-1, size)
                sent.record()
                total += torch.fft.rfft(x * window).abs().square().sum(0)
                ends.append(time.perf_counter())
            return total.cpu().numpy()

    torch.cuda.synchronize()
    with ThreadPoolExecutor(threads) as pool:
        np.save(result, sum(pool.map(power_of_share, range(threads))) / (length // 4 // size))
    first = len(ends) // 10
    streaming = (ends[-1] - ends[first]) * len(ends) / (len(ends) - 1 - first)
    print(1e3 * (imported - began), 1e3 * streaming)


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
