"""Times reads of parts of a Zarr chunk that holds the largest variable of a netCDF file.

python bench/zarr_parts.py file.nc     (needs xarray, netCDF4 and zarr)

Prints `CASE/QUANTITY VALUE`, which bench/claims reads.
"""

import functools
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xarray
import zarr

import apexz
from apexz.zarr import FloatCodec

BOUND = 0.01
ROUNDS = 60


def best_time(read: Callable[[], Any], expected: Any) -> float:
    if not np.allclose(read(), expected, rtol=0, atol=BOUND, equal_nan=True):
        sys.exit("the values differ")
    times = []
    for _ in range(ROUNDS):
        before = time.process_time()
        read()
        times.append(time.process_time() - before)
    return min(times)


def main(source: Path, folder: Path) -> None:
    for package in ("apexz", "zarr"):
        print(f"version/{package} {version(package)}")
    dataset = xarray.load_dataset(source, decode_times=False)
    values = max((it.values for it in dataset.values()), key=np.size)
    middle = tuple(length // 2 for length in values.shape)
    parts = {"whole": ..., "map": middle[:-2], "series": (slice(None), *middle[1:])}
    for name, profile in (("fsz", None), ("field", "dense")):
        array = zarr.create_array(
            folder / name,
            data=values,
            chunks=values.shape,
            fill_value=np.nan,
            serializer=FloatCodec(abs=BOUND, profile=profile),
            compressors=None,
        )
        bare = folder / f"{name}.bare"
        bare.write_bytes(apexz.compress_array(values, abs=BOUND, profile=profile or "default"))
        for place, opened in (("zarr", array), ("bare", apexz.Array(bare, threads=1))):
            for part, key in parts.items():
                seconds = best_time(functools.partial(opened.__getitem__, key), values[key])
                print(f"{name}/{place}-{part} {seconds}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
