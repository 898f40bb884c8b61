"""Times whole calls on PyTorch's device arrays, the wait for their verdict included.

python bench/device.py [genome.fa | cohort.apz]

With a file it times batches of windows, and otherwise the float codec. Prints
`CASE/QUANTITY SECONDS`, which bench/claims reads.
"""

import functools
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch

import apexz
from apexz import cuda
from apexz.datasets import RandomWindows


def measure(name: str, call: Callable[[], object]) -> None:
    times = []
    for _ in range(21):
        before = time.perf_counter()
        call()
        times.append(time.perf_counter() - before)
    print(name, statistics.median(times))


def arrays() -> None:
    count = 1 << 28
    values = torch.randn(count, device="cuda").mul_(0.01)
    values += torch.linspace(0, 1e5, count, device="cuda").sin_()
    room = torch.empty(cuda.max_compressed_size(count, "f4"), dtype=torch.uint8, device="cuda")
    file, out = cuda.compress_array(values, abs=1e-3), torch.empty_like(values)
    measure("compress_array/new", lambda: cuda.compress_array(values, abs=1e-3))
    measure("compress_array/into", lambda: cuda.compress_array(values, abs=1e-3, out=room))
    measure("decompress_array/new", lambda: cuda.decompress_array(file))
    measure("decompress_array/into", lambda: cuda.decompress_array(file, out=out))
    if (out - values).abs().max() > 1e-3:
        sys.exit("the bound is missed")


def windows(original: str, path: Path) -> None:
    apexz.compress_file(original, path, profile="open")
    for place, source in [("gpu", cuda.Archive(path)), ("cpu", path)]:
        dataset = RandomWindows(source, length=8192, count=1024)
        measure(f"windows/{place}", lambda dataset=dataset: dataset.batch(range(1024)))


def cohort(path: str) -> None:
    """Each call draws 1,024 new windows of 8,192 bases, half of them on the other strand."""
    archive, seeds = cuda.Archive(path), itertools.count()
    for encoding, shape in [("one_hot", (1024, 8192, 4)), ("tokens", (1024, 8192))]:
        out = torch.empty(shape, dtype=torch.uint8, device="cuda")
        options = {"encoding": encoding, "reverse_complement": 0.5}
        draw = functools.partial(archive.sample, 1024, 8192, **options)
        if draw(seed=0).tobytes() != apexz.Archive(path).sample(1024, 8192, **options).tobytes():
            sys.exit("the windows are not those of the CPU")
        print(f"{encoding}/windows 1024")
        measure(f"{encoding}/new", lambda draw=draw: torch.from_dlpack(draw(seed=next(seeds))))
        measure(f"{encoding}/into", lambda draw=draw, out=out: draw(seed=next(seeds), out=out))


if __name__ == "__main__":
    print(f"version/torch {torch.__version__}")
    if sys.argv[1:] and sys.argv[1].endswith(".apz"):
        cohort(sys.argv[1])
    elif sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            windows(sys.argv[1], Path(folder, "a.aet"))
    else:
        arrays()
