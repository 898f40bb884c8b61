"""Compression of bytes and arrays in memory."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _npy
from ._archive import Archive
from ._array import Array
from ._notes import warn
from ._options import Bounds, Lossy, Profile, choose
from ._source import BytesLike, Origin, Source, byte_view, memory_of


def compress(
    data: BytesLike,
    *,
    profile: Profile = "default",
    level: int | None = None,
    block_size: int | None = None,
    threads: int = 0,
) -> bytes:
    """Compress bytes losslessly. FASTA and FASTQ are indexed by name.

    `profile` is "dense" for ``.apz``, or for ``.aet`` "default", "open" (no zstd; fastest on a GPU)
    or "fast" (fastest on a CPU). `level` is 1 to 9, or 1 to 8 when fast. A read decodes whole
    blocks of `block_size` bytes; it is chosen from the data unless given. `threads` is 0 for one
    per core.
    """
    archive, notes = _native.Options(profile, level, block_size, threads).compress(byte_view(data))
    warn(notes)
    return archive


def decompress(data: BytesLike, *, threads: int = 0, memory_limit: int | None = None) -> bytes:
    """The original of a lossless archive, verified. `memory_limit` is that of `Archive`."""
    return Archive(byte_view(data), threads=threads, memory_limit=memory_limit).decompress()


def compress_array(
    array: ArrayLike,
    *,
    abs: float | None = None,
    rel: float | None = None,
    psnr: float | None = None,
    pointwise: float | None = None,
    fill: float | None = None,
    model: Array | None = None,
    profile: Profile = "default",
    level: int | None = None,
    block_size: int | None = None,
    threads: int = 0,
) -> bytes:
    """Compress an array of any strides, with its shape and dtype.

    With a bound, float32 or float64 values return within `abs`, or within `rel` times their range.
    NaN, infinities and `fill` return exactly, and stay out of the range. The result is an ``.fsz`` file.

    With ``profile="dense"`` it is a much smaller ``.apz`` file, which also takes float16 and
    bfloat16, a `level`, and two more bounds: `psnr` in decibels, and `pointwise` as a share of each
    value. `model` is an earlier such array, whose filters then serve for this one too.

    Without one, the result is a lossless archive of a ``.npy`` file, and the other arguments are
    those of `compress`.
    """
    options = choose(
        Bounds(abs, rel, psnr, pointwise), fill, model, profile, level, block_size, threads
    )
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError("the mask would be lost: pass array.filled(value)")
    if hasattr(array, "__cuda_array_interface__"):
        raise TypeError("the array is on a GPU: use apexz.cuda.compress_array")
    values = np.asarray(array)
    if not isinstance(options, _native.Options):
        return compress_floats(values, options)
    return options.compress(_npy.write(values))[0]


def compress_floats(
    values: NDArray[Any], options: Lossy, *, keep_byte_order: bool = False
) -> bytes:
    refusal = f"an error bound needs float32 or float64 values, not {values.dtype}"
    if values.dtype.name not in ("float16", "bfloat16", "float32", "float64"):
        raise TypeError(refusal)
    if values.itemsize == 2 and not isinstance(options, _native.FieldOptions):
        raise TypeError(f'{refusal}, unless you pass profile="dense"')
    file, notes = options.compress(*float_input(values, keep_byte_order=keep_byte_order))
    warn(notes)
    return file


def float_input(
    values: NDArray[Any], *, keep_byte_order: bool
) -> tuple[_native.Source, str | None, tuple[int, ...] | None]:
    """The source, the dtype and the shape that the encoders take."""
    if keep_byte_order and values.dtype.str.startswith(">"):
        # A float file records the byte order of a .npy file.
        return _native.Source.buffer(_npy.write(values)), None, None
    dense = np.asarray(values, values.dtype.newbyteorder("<"), order="C")
    return _native.Source.buffer(memory_of(dense)), values.dtype.name, values.shape


def decompress_array(
    source: Source, *, threads: int = 0, memory_limit: int | None = None
) -> NDArray[Any]:
    """The array in a float file, or in a lossless archive of a ``.npy`` file."""
    origin = Origin(source)
    if origin.native.holds_floats():
        return Array(origin, threads=threads, memory_limit=memory_limit).decompress()
    archive = Archive(origin, threads=threads, memory_limit=memory_limit)
    if (array := archive.array()) is not None:
        return array.decompress()
    if archive.read(0, min(archive.size, len(_npy.MAGIC))) != _npy.MAGIC:
        raise ValueError("the archive holds no .npy file: use decompress")
    archive._handle.check_request(0, archive.size)
    file = np.empty(archive.size, np.uint8)
    archive._handle.decompress_into(memory_of(file))
    return _npy.view(file)
