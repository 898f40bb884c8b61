"""Prints the table cells of SZ3 and zfp. Arguments: FIELD DIMS BOUND REPEATS."""

import sys
import time
from collections.abc import Callable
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


def cell(codec: Codec, field: Array, repeated: Array, bound: float) -> str:
    ratio = field.nbytes / codec(field, bound)[0]
    start = time.process_time()
    _, decompress = codec(repeated, bound)
    middle = time.process_time()
    decompress()
    end = time.process_time()
    size = repeated.nbytes / 1e9
    return f"{ratio:.2f} / {size / (middle - start):.2f} / {size / (end - middle):.2f}"


def main(path: str, dims: str, bound: str, repeats: str) -> None:
    field = np.fromfile(path, "<f8" if path.endswith("f64") else "<f4")
    field = field.reshape([int(dim) for dim in dims.split("x")])
    repeated = np.concatenate([field] * int(repeats))
    cells = [cell(codec, field, repeated, float(bound)) for codec in (sz3, zfp)]
    print(" | ".join(cells))


if __name__ == "__main__":
    main(*sys.argv[1:])
