"""Compression from file to file, in bounded memory."""

import contextlib
import errno
import io
import os
import shutil
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.format import MAGIC_PREFIX
from numpy.typing import DTypeLike

from . import _native
from ._options import Profile, choose
from ._source import Origin, Path, Readable, Source, Writable


def compress_file(
    src: Path | Readable,
    dst: Path | Writable,
    *,
    abs: float | None = None,
    rel: float | None = None,
    fill: float | None = None,
    dtype: DTypeLike | None = None,
    shape: Sequence[int] | None = None,
    profile: Profile = "default",
    level: int | None = None,
    block_size: int | None = None,
    threads: int = 0,
    overwrite: bool = False,
) -> None:
    """Compress `src` to `dst`: paths or binary file objects. A path appears only when whole.

    With a bound, `src` is a seekable ``.npy`` file, or raw little-endian values of `dtype` and
    `shape`. The other options are those of `compress_array`.
    """
    options = choose(abs, rel, fill, profile, level, block_size, threads)
    if isinstance(options, _native.FloatOptions):
        source = Origin(src).native  # type: ignore[arg-type]
        name = raw_dtype(source, dtype)
        with output(dst, overwrite) as out:
            options.compress_to(source, name, shape, out)
        return
    if dtype is not None or shape is not None:
        raise ValueError("dtype and shape need an error bound: abs or rel")
    with contextlib.ExitStack() as stack:
        if isinstance(src, str | os.PathLike):
            src = stack.enter_context(open(src, "rb"))
        if not hasattr(src, "read") or isinstance(src, io.TextIOBase):
            raise TypeError(f"expected a path or a binary file, not {type(src).__name__}")
        notes = options.compress_stream(src, stack.enter_context(output(dst, overwrite)))
    for note in notes:
        warnings.warn(note, stacklevel=2)


def raw_dtype(source: _native.Source, dtype: DTypeLike | None) -> str | None:
    """The type of the values, or `None` if the file says it."""
    if source.head().startswith(MAGIC_PREFIX):
        if dtype is not None:
            raise ValueError("a .npy file has a dtype of its own")
        return None
    if dtype is None:
        raise ValueError("raw values need a dtype: float32 or float64")
    return little_endian(dtype)


def little_endian(dtype: DTypeLike) -> str:
    """The name of a type of raw values."""
    kind: np.dtype[Any] = np.dtype(dtype)
    if kind.byteorder == ">":
        raise ValueError("raw values must be little-endian")
    return kind.name


def decompress_file(
    src: Source,
    dst: Path | Writable,
    *,
    threads: int = 0,
    memory_limit: int | None = None,
    overwrite: bool = False,
) -> None:
    """Decompress a file of either codec. A path appears only when whole and verified.

    Floats are written as ``.npy`` to a path with that suffix, and otherwise raw and little-endian.
    `memory_limit` holds for the decoder's buffers, and not for the output.
    """
    source = Origin(src).native
    if source.holds_floats():
        array = _native.Array(source, True, threads)
        as_npy = isinstance(dst, str | os.PathLike) and os.fsdecode(dst).endswith(".npy")
        with output(dst, overwrite) as out:
            array.write_to(out, as_npy)
    else:
        archive = _native.Archive(source, True, threads, memory_limit)
        with output(dst, overwrite) as out:
            archive.decompress_to(out)


@contextlib.contextmanager
def output(dst: Path | Writable, overwrite: bool) -> Iterator[Writable]:
    """A file to write, which takes the place of a path only if the block succeeds."""
    if not isinstance(dst, str | os.PathLike):
        if not hasattr(dst, "write") or isinstance(dst, io.TextIOBase):
            raise TypeError(f"expected a path or a binary file, not {type(dst).__name__}")
        yield dst
        return
    if not os.path.basename(dst) or (os.path.exists(dst) and not os.path.isfile(dst)):
        # A pipe or a device is written to, never replaced. A folder is refused here.
        with open(dst, "wb") as file:
            yield file
        return
    path = os.path.realpath(dst)

    def check_free() -> None:
        if not overwrite and os.path.exists(path):
            raise FileExistsError(errno.EEXIST, "the file exists; pass overwrite=True", path)

    check_free()
    partial = os.path.join(os.path.dirname(path), f".apexz-{os.urandom(8).hex()}")
    try:
        with open(partial, "xb") as file:
            if os.path.exists(path):
                shutil.copymode(path, partial)
            yield file
        check_free()
        os.replace(partial, path)
    except OSError as error:
        if error.filename == partial:
            error.filename = path
        raise
    finally:
        with contextlib.suppress(OSError):
            os.unlink(partial)
