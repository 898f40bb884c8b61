"""Compression of bytes and arrays in memory."""

import io
import math
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._archive import Archive
from ._array import Array
from ._options import Profile, choose
from ._source import BytesLike, Origin, Source, byte_view, memory_of

# NumPy's default is 10,000 bytes, which a wide structured dtype passes.
MAX_NPY_HEADER = 1 << 18


def compress(
    data: BytesLike,
    *,
    profile: Profile = "default",
    level: int | None = None,
    block_size: int | None = None,
    threads: int = 0,
) -> bytes:
    """Compress bytes losslessly. FASTA and FASTQ are indexed by name.

    `profile` is "default" (smallest), "open" (no zstd; fastest on a GPU) or "fast" (fastest on a
    CPU). `level` is 1 to 9, or 1 to 8 when fast. A read decodes whole blocks of `block_size`
    bytes; it is chosen from the data unless given. `threads` is 0 for one per core.
    """
    return _native.Options(profile, level, block_size, threads).compress(byte_view(data))


def decompress(data: BytesLike, *, threads: int = 0, memory_limit: int | None = None) -> bytes:
    """The original of a lossless archive, verified. `memory_limit` is that of `Archive`."""
    return Archive(byte_view(data), threads=threads, memory_limit=memory_limit).decompress()


def compress_array(
    array: ArrayLike,
    *,
    abs: float | None = None,
    rel: float | None = None,
    fill: float | None = None,
    profile: Profile = "default",
    level: int | None = None,
    block_size: int | None = None,
    threads: int = 0,
) -> bytes:
    """Compress an array of any strides, with its shape and dtype.

    With a bound, float32 or float64 values return within `abs`, or within `rel` times their range.
    NaN, infinities and `fill` return exactly, and stay out of the range.

    Without one, the result is a lossless archive of a ``.npy`` file, and the other arguments are
    those of `compress`.
    """
    options = choose(abs, rel, fill, profile, level, block_size, threads)
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError("the mask would be lost: pass array.filled(value)")
    if hasattr(array, "__cuda_array_interface__"):
        raise TypeError("the array is on a GPU: use apexz.cuda.compress_array")
    values = np.asarray(array)
    if isinstance(options, _native.FloatOptions):
        return compress_floats(values, options)
    file = io.BytesIO()
    npy.write_array(file, values, allow_pickle=False)
    return options.compress(file.getbuffer())


def compress_floats(values: NDArray[Any], options: _native.FloatOptions) -> bytes:
    if values.dtype.name not in ("float32", "float64"):
        raise TypeError(f"an error bound needs float32 or float64 values, not {values.dtype}")
    dense = np.asarray(values, values.dtype.newbyteorder("<"), order="C")
    source = _native.Source.buffer(memory_of(dense))
    return options.compress(source, values.dtype.name, values.shape)


def decompress_array(
    source: Source, *, threads: int = 0, memory_limit: int | None = None
) -> NDArray[Any]:
    """The array in a float file, or in a lossless archive of a ``.npy`` file."""
    origin = Origin(source)
    if origin.native.holds_floats():
        return Array(origin, threads=threads, memory_limit=memory_limit).decompress()
    archive = Archive(origin, threads=threads, memory_limit=memory_limit)
    if archive.read(0, min(archive.size, len(npy.MAGIC_PREFIX))) != npy.MAGIC_PREFIX:
        raise ValueError("the archive holds no .npy file: use decompress")
    archive._handle.check_range(0, archive.size)
    file = np.empty(archive.size, np.uint8)
    archive._handle.decompress_into(memory_of(file))
    return view_npy(file)


def view_npy(file: NDArray[np.uint8]) -> NDArray[Any]:
    head = io.BytesIO(file[: MAX_NPY_HEADER + 12].tobytes())
    readers = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}
    if (read_header := readers.get(npy.read_magic(head))) is None:
        # NumPy offers no parser for the header of version 3 alone, so that takes a copy.
        return npy.read_array(io.BytesIO(file.data), max_header_size=MAX_NPY_HEADER)
    shape, is_fortran, dtype = read_header(head, max_header_size=MAX_NPY_HEADER)
    if dtype.hasobject:
        raise ValueError("the .npy file holds pickled objects")
    values = file[head.tell() :]
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > len(values):
        raise ValueError(f"the .npy file does not hold an array of shape {shape}")
    return np.ndarray(shape, dtype, values.data, order="F" if is_fortran else "C")
