"""Times SZ3 and zfp as bench-cpu times apexz, but once. Arguments: FIELD BOUND REPEATS.

A name such as `wind_132x73x144.f32` gives the shape; any other field has one axis.
"""

import re
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, TypeAlias

import numpy as np
import zfpy
from numpy.typing import NDArray
from pysz import sz, szConfig, szErrorBoundMode

Array: TypeAlias = NDArray[Any]
# Gives the compressed size, and a call that decompresses.
Codec = Callable[[Array, float], tuple[int, Callable[[], object]]]


def sz3(values: Array, bound: float) -> tuple[int, Callable[[], object]]:
    config = szConfig()
    config.errorBoundMode = szErrorBoundMode.ABS
    config.absErrorBound = bound
    packed, _ = sz.compress(values, config)
    return len(packed), lambda: sz.decompress(packed, values.dtype.type, values.shape)


def zfp(values: Array, bound: float) -> tuple[int, Callable[[], object]]:
    packed = zfpy.compress_numpy(values, tolerance=bound)
    return len(packed), lambda: zfpy.decompress_numpy(packed)


def measure(codec: Codec, field: Array, bound: float, repeats: int) -> None:
    repeated = np.concatenate([field] * repeats)
    start = time.process_time()
    _, decompress = codec(repeated, bound)
    middle = time.process_time()
    decompress()
    end = time.process_time()
    print(f"{codec.__name__}/original {field.nbytes}")
    print(f"{codec.__name__}/stored {codec(field, bound)[0]}")
    print(f"{codec.__name__}/compress {(middle - start) / repeats}")
    print(f"{codec.__name__}/decompress {(end - middle) / repeats}")


def main(path: str, bound: str, repeats: str) -> None:
    field = np.fromfile(path, "<f8" if path.endswith("f64") else "<f4")
    if dims := re.search(r"_(\d+(?:x\d+){1,3})\.f\d\d$", path):
        field = field.reshape([int(dim) for dim in dims[1].split("x")])
    for package in ("pysz", "zfpy"):
        print(f"version/{package} {version(package)}")
    for codec in (sz3, zfp):
        measure(codec, field, float(bound), int(repeats))


if __name__ == "__main__":
    main(*sys.argv[1:])
