"""Compression from file to file, in bounded memory."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import DTypeLike

from . import _native, _npy
from ._array import Array
from ._ends import at_offsets, check_file, is_path, is_pipe, reading, writing
from ._members import Members, by_name, write_members
from ._notes import warn
from ._options import Bounds, Profile, choose, has_suffix, profile_for
from ._source import Origin, Path, Readable, Source, Writable
from ._url import located


def compress_file(
    src: Path | Readable | Members,
    dst: Path | Writable,
    *,
    abs: float | None = None,
    rel: float | None = None,
    psnr: float | None = None,
    pointwise: float | None = None,
    fill: float | None = None,
    model: Array | None = None,
    dtype: DTypeLike | None = None,
    shape: Sequence[int] | None = None,
    profile: Profile = "default",
    level: int | None = None,
    block_size: int | None = None,
    threads: int = 0,
    overwrite: bool = False,
    append: bool = False,
    sync: bool = True,
) -> None:
    """Compress `src` to `dst`: paths or binary file objects. A path appears only when whole.

    A file object is read from its position. With a bound, `src` is a seekable ``.npy`` file, or
    raw little-endian values of `dtype` and `shape`, or for ``.apz`` a safetensors file, each of
    whose float tensors is held to it. With ``sync=False`` the call does not wait until a path
    would survive a power cut. The other options are those of `compress_array`.

    A path that ends in ``.apz``, or ``profile="dense"``, selects that container. There `src` may
    be a list of paths, which become members with their file names, or a dict from name to path or
    file. With `append` they are added to the archive at `dst`.
    """
    profile = profile_for(dst, profile)
    options = choose(
        Bounds(abs, rel, psnr, pointwise), fill, model, profile, level, block_size, threads
    )
    if profile != "dense" and (append or isinstance(src, list | tuple | Mapping)):
        raise ValueError('members need .apz: end the name so, or pass profile="dense"')
    if not isinstance(options, _native.Options):
        if append or isinstance(src, list | tuple | Mapping):
            raise ValueError(
                "an error bound takes one array: `apexz compress` makes members of many"
            )
        with reading(src) as source:
            values = at_offsets(src, source)
            output = writing(dst, [source], overwrite=overwrite, is_lossy=True, sync=sync)
            is_raw = dtype is not None or shape is not None
            if isinstance(options, _native.FieldOptions) and values.is_safetensors() and not is_raw:
                exact, (member,) = _native.Options(profile, None, None, threads), by_name(src)
                with output as out:
                    warn(options.compress_safetensors(values, member, exact, out))
                return
            name = raw_dtype(values, dtype)
            with output as out:
                written = options.compress_to(values, name, shape, out)
                warn(written if isinstance(written, list) else written[2])
        return
    if dtype is not None or shape is not None:
        raise ValueError("dtype and shape need an error bound: abs or rel")
    if profile == "dense":
        write_members(src, dst, options, overwrite=overwrite, append=append, sync=sync)
        return
    if not is_path(src):
        check_file(src, "read")
    with (
        reading(src) as source,
        writing(dst, [source], overwrite=overwrite, is_lossy=False, sync=sync) as out,
    ):
        warn(options.compress_stream(source, out))


def raw_dtype(source: _native.Source, dtype: DTypeLike | None) -> str | None:
    """The type of the values, or `None` if the file says it."""
    if source.head().startswith(_npy.MAGIC):
        if dtype is not None:
            raise ValueError("a .npy file has a dtype of its own")
        return None
    check_raw(source, dtype)
    if dtype is None:
        raise ValueError("raw values need a dtype: float32 or float64")
    return little_endian(dtype)


def check_raw(source: _native.Source, dtype: DTypeLike | None) -> None:
    """A file of a known format would not open again. Only a `dtype` overrules its signature."""
    if (known := source.known_format()) is None:
        return
    name, advice = known
    if dtype is None:
        raise ValueError(f"the input is {name}, not raw values: {advice}")
    if source.is_safetensors() and source.has_sound_header():
        raise ValueError("a safetensors file has types and shapes of its own")
    warn([f"the input seems to be {name}, but is taken as raw values: if that is so, {advice}"])


def little_endian(dtype: DTypeLike) -> str:
    """The name of a type of raw values."""
    kind: np.dtype[Any] = np.dtype(dtype)
    if kind.byteorder == ">":
        raise ValueError("raw values must be little-endian")
    return kind.name


class Salvage(NamedTuple):
    """What ``decompress_file(salvage=True)`` found."""

    lost: list[range]
    """The bytes of the original that could not be read. They are written as zeros or NaN."""
    is_verified: bool
    """Whether checksums or the hash vouch for all the rest."""
    cause: str | None
    """The first fault that was met, or `None` for a sound file."""


def decompress_file(
    src: Source | Readable,
    dst: Path | Writable,
    *,
    threads: int = 0,
    memory_limit: int | None = None,
    overwrite: bool = False,
    sync: bool = True,
    salvage: bool = False,
) -> Salvage | None:
    """Decompress a file of either codec. A path appears only when whole and verified.

    An array is written as ``.npy`` to a path with that suffix, and floats with a bound are
    otherwise raw and little-endian.
    `memory_limit` holds for the decoder's buffers, and not for the output. `sync` is that of
    `compress_file`. An ``.apz`` archive may come from a pipe.

    With `salvage`, all that can be read of a damaged or cut file is written, in its place. The
    call then warns of any damage, and returns what is lost.
    """
    options = _native.ReadOptions(True, threads, memory_limit, bool(salvage))
    src = located(src)
    if is_pipe(src) and not salvage:
        with (
            reading(src) as source,
            writing(dst, [source], overwrite=overwrite, is_lossy=False, sync=sync) as out,
        ):
            warn(source.decompress_to(out, options))
        return None
    stored = Origin(cast(Source, src)).native
    file = (_native.Array if stored.holds_floats() else _native.Archive)(stored, options)
    if isinstance(file, _native.Archive) and has_suffix(dst, ".npy"):
        file = file.array() or file
    warn(file.warnings())
    with (
        reading(src) as source,
        writing(dst, [source], overwrite=overwrite, is_lossy=salvage, sync=sync) as out,
    ):
        found = file.write_to(out, bool(salvage), has_suffix(dst, ".npy"))
        if found is None:
            return None
        spans, is_verified, cause = found
        lost = [range(start, stop) for start, stop in spans]
        if cause is not None:
            rest = "verified" if is_verified else "not verified"
            warn([f"{cause}: {sum(map(len, lost))} bytes are lost, and the rest is {rest}"])
        return Salvage(lost, is_verified, cause)
