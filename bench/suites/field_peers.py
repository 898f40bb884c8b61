"""Measures SZ3 and zfp as bench-cpu does a field. Arguments: FIELD NAME,BOUND,REPEATS ...

With 0 repeats a bound is not timed. zfp is left out for masked fields, where it breaks the bound.
"""

import sys
from pathlib import Path

import numpy as np

from .float_peers import Array, Codec, load, report_times, sz3, zfp

# An axis this short holds components, such as x, y and z.
MAX_COMPONENTS = 4


def report_file(case: str, codec: Codec, field: Array, bound: float) -> None:
    stored, decompress = codec(field, bound)
    is_ordinary = np.abs(field) < 1e30
    values = field[is_ordinary].astype(float)
    errors = values - decompress()[is_ordinary]
    print(f"{case}/original {field.nbytes}")
    print(f"{case}/stored {stored}")
    print(f"{case}/psnr {10 * np.log10(np.ptp(values) ** 2 / np.mean(errors**2))}")


def main(path: str, *bounds: str) -> None:
    field = load(Path(path))
    if field.ndim > 1 and field.shape[-1] <= MAX_COMPONENTS:
        # Both compress far better with each component as one run.
        field = np.moveaxis(field, -1, 0).ravel()
    # Touches the memory that the peers will be given.
    np.ones(3 << 29, np.uint8)
    for name, bound, repeats in (each.split(",") for each in bounds):
        for codec in (sz3, zfp) if np.all(np.abs(field) < 1e30) else (sz3,):
            case = f"{codec.__name__}:{name}"
            report_file(case, codec, field, float(bound))
            if int(repeats):
                report_times(case, codec, field, float(bound), int(repeats))


if __name__ == "__main__":
    main(*sys.argv[1:])
