"""Times whole calls on PyTorch's device arrays, the wait for their verdict included.

python bench/device.py genome.fa.aet
"""

import statistics
import sys
import time
from collections.abc import Callable

import torch

from apexz import cuda
from apexz.datasets import RandomWindows


def measure(title: str, size: int, call: Callable[[], object]) -> None:
    times = []
    for _ in range(21):
        before = time.perf_counter()
        call()
        times.append(time.perf_counter() - before)
    median = statistics.median(times)
    print(f"{title}: {median * 1e6:.0f} µs, {size / median / 1e9:.1f} GB/s")


def main(path: str) -> None:
    count = 1 << 28
    values = torch.randn(count, device="cuda").mul_(0.01)
    values += torch.linspace(0, 1e5, count, device="cuda").sin_()
    room = torch.empty(cuda.max_compressed_size(count, "f4"), dtype=torch.uint8, device="cuda")
    file, out = cuda.compress_array(values, abs=1e-3), torch.empty_like(values)
    size = values.nbytes
    measure("compress 1 GiB", size, lambda: cuda.compress_array(values, abs=1e-3))
    measure("  with out", size, lambda: cuda.compress_array(values, abs=1e-3, out=room))
    measure("decompress 1 GiB", size, lambda: cuda.decompress_array(file))
    measure("  with out", size, lambda: cuda.decompress_array(file, out=out))
    if (out - values).abs().max() > 1e-3:
        sys.exit("the bound is missed")

    for place, source in [("GPU", cuda.Archive(path)), ("one core", path)]:
        windows = RandomWindows(source, length=8192, count=1024)
        measure(f"1,024 windows of 8 KiB, {place}", 8 << 20, lambda w=windows: w.batch(range(1024)))


if __name__ == "__main__":
    main(sys.argv[1])
