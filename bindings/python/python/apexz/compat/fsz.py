"""The interface of FSZ's Python package. It writes the very bytes that FSZ 1.0.0 writes.

Like FSZ, it can therefore miss the bound and loses NaN; `apexz.compress_array` does neither.
It runs on the CPU.
"""

import contextlib
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _native
from .._array import read_all
from .._ends import at_offsets, reading, writing
from .._files import check_raw, little_endian
from .._memory import compress_floats
from .._notes import warn
from .._source import BytesLike, Origin, Path, Source, byte_view

__all__ = [
    "EB_OFFSET",
    "FLAG_F64",
    "FORMAT_VERSION",
    "HEADER_FORMAT",
    "HEADER_SIZE",
    "MAGIC",
    "MAX_HEADER_DIMS",
    "compress",
    "compress_file",
    "compress_raw",
    "decompress",
    "decompress_file",
    "decompress_raw",
    "library_version",
    "max_compressed_bytes",
    "num_tiles",
]
__version__ = "1.0.0"

MAGIC = b"FSZ1"
HEADER_FORMAT = "<4sIII3QfIQ"
HEADER_SIZE = 56
MAX_HEADER_DIMS = 3
FORMAT_VERSION = 1
FLAG_F64 = 1
EB_OFFSET = 40


def library_version() -> str:
    """The version of FSZ that this stands in for."""
    return __version__


def num_tiles(n: int) -> int:
    """The tiles of 256 values that `n` values make."""
    if operator.index(n) < 0:
        raise ValueError(f"the count {n} is negative")
    return (int(n) + 255) // 256


def max_compressed_bytes(n: int) -> int:
    """The most bytes that the payload of `n` values takes."""
    return 1040 * num_tiles(n)


def compress(arr: NDArray[Any], eb: float, mode: str = "rel") -> bytes:
    """A container for an array of rank 1 to 3. `mode` is "rel" or "abs"."""
    return compress_floats(np.asarray(arr), _options(eb, mode, "compatible"))


def decompress(blob: BytesLike) -> NDArray[Any]:
    """The array in a container."""
    return _decode(_bytes(blob))


def compress_raw(arr: NDArray[Any], abs_eb: float) -> bytes:
    """A bare payload."""
    return compress_floats(np.asarray(arr), _options(abs_eb, "abs", "bare"))


def decompress_raw(
    payload: BytesLike, n: int, abs_eb: float, dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    """The `n` values of a bare payload, flat. Bytes behind its last record are ignored."""
    if not (n > 0 and abs_eb > 0):
        raise ValueError(f"the count and the bound must be positive, not {n} and {abs_eb}")
    with _as_runtime_error():
        return read_all(_native.Array.bare(_bytes(payload), np.dtype(dtype).name, n, abs_eb))


def compress_file(
    src: Path,
    dst: Path,
    eb: float,
    mode: str = "rel",
    dims: Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
) -> dict[str, Any]:
    """Compress raw values. Returns their count `n`, the payload's `cmp_size` and the ratio `cr`.

    They are float32 unless `dtype` is given, without which a file of a known format is refused.
    """
    options, kind = (
        _options(eb, mode, "compatible"),
        np.dtype(np.float32 if dtype is None else dtype),
    )
    with reading(src) as source:
        check_raw(values := at_offsets(src, source), dtype)
        with writing(dst, [source], overwrite=True, is_lossy=True, sync=True) as out:
            n, cmp_size, notes = options.compress_to(values, little_endian(kind), dims, out)
            warn(notes)
    return {"n": n, "cmp_size": cmp_size, "cr": n * kind.itemsize / cmp_size}


def decompress_file(src: Path, dst: Path | None = None) -> NDArray[Any]:
    """The array in a container file, which is also written raw to `dst` if that is given."""
    values = _decode(src)
    if dst is not None:
        with (
            reading(src) as source,
            writing(dst, [source], overwrite=True, is_lossy=False, sync=True) as out,
        ):
            out.write(byte_view(values))
    return values


def _options(eb: float, mode: str, form: str) -> _native.FloatOptions:
    if mode not in ("rel", "abs"):
        raise ValueError(f"mode is 'rel' or 'abs', not {mode!r}")
    absolute, relative = (eb, None) if mode == "abs" else (None, eb)
    return _native.FloatOptions(absolute, relative, None, 0, form)


def _bytes(blob: BytesLike) -> memoryview:
    if isinstance(blob, np.ndarray) and blob.dtype != np.uint8:
        raise TypeError(f"compressed data is uint8, not {blob.dtype}")
    return byte_view(blob)


def _decode(source: Source) -> NDArray[Any]:
    array = _native.Array(Origin(source).native, _native.ReadOptions(True, 0, None))
    with _as_runtime_error():
        return read_all(array)


@contextlib.contextmanager
def _as_runtime_error() -> Iterator[None]:
    """FSZ reports a bad header as `ValueError`, but a bad payload as its library's status."""
    try:
        yield
    except _native.DecodeError as error:
        raise RuntimeError(str(error)) from error
