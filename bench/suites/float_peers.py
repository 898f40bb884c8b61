"""Times SZ3 and zfp as bench-cpu times apexz, but once. Arguments: FIELD BOUND REPEATS."""

import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import zfpy
from numpy.typing import NDArray
from pysz import sz, szConfig, szErrorBoundMode

from .corpus import dims_of

Array: TypeAlias = NDArray[Any]
# Gives the compressed size, and a call that decompresses.
Codec = Callable[[Array, float], tuple[int, Callable[[], Array]]]


def sz3(values: Array, bound: float) -> tuple[int, Callable[[], Array]]:
    config = szConfig()
    config.errorBoundMode = szErrorBoundMode.ABS
    config.absErrorBound = bound
    packed, _ = sz.compress(values, config)
    return len(packed), lambda: sz.decompress(packed, values.dtype.type, values.shape)[0]


def zfp(values: Array, bound: float) -> tuple[int, Callable[[], Array]]:
    packed = zfpy.compress_numpy(values, tolerance=bound)
    return len(packed), lambda: zfpy.decompress_numpy(packed)


def report_times(case: str, codec: Codec, field: Array, bound: float, repeats: int) -> None:
    repeated = np.concatenate([field] * repeats)
    start = time.process_time()
    _, decompress = codec(repeated, bound)
    middle = time.process_time()
    decompress()
    end = time.process_time()
    print(f"{case}/compress {(middle - start) / repeats}")
    print(f"{case}/decompress {(end - middle) / repeats}")


def load(path: Path) -> Array:
    """Also reports the versions of the peers."""
    for package in ("pysz", "zfpy"):
        print(f"version/{package} {version(package)}")
    return np.fromfile(path, "<f8" if path.suffix == ".f64" else "<f4").reshape(dims_of(path))


def main(path: str, bound: str, repeats: str) -> None:
    field = load(Path(path))
    for codec in (sz3, zfp):
        print(f"{codec.__name__}/original {field.nbytes}")
        print(f"{codec.__name__}/stored {codec(field, float(bound))[0]}")
        report_times(codec.__name__, codec, field, float(bound), int(repeats))


if __name__ == "__main__":
    main(*sys.argv[1:])
