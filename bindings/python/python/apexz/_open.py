"""`apexz.open`: an archive for reading in parts, or its original as a file object."""

import contextlib
import functools
import io
import os
import tempfile
from collections.abc import Iterator
from typing import Any, BinaryIO, Literal, TextIO, overload

from . import _native
from ._archive import Archive
from ._array import Array
from ._ends import check_file, is_path, is_pipe, pipe_opened, writing
from ._file_objects import Reader, TextWriter, Writer, unfinished
from ._members import write_into, write_members
from ._options import DENSE_SUFFIX, Profile, has_suffix, profile_for
from ._source import Origin, Path, Readable, Source, Writable
from ._url import Url, located

BUFFER_LEN = 1 << 17
MODES = {action + form for action in "rwxa" for form in ("", "b", "t")}


@overload
def open(
    source: Source,
    mode: None = None,
    *,
    member: str | None = None,
    verify: bool = True,
    threads: int = 0,
    memory_limit: int | None = None,
) -> Archive | Array: ...
@overload
def open(
    source: Source | Readable | Writable,
    mode: Literal["r", "rb", "w", "wb", "x", "xb", "a", "ab"],
    *,
    member: str | None = None,
    verify: bool = True,
    threads: int = 0,
    memory_limit: int | None = None,
    profile: Profile | None = None,
    level: int | None = None,
    block_size: int | None = None,
) -> BinaryIO: ...
@overload
def open(
    source: Source | Readable | Writable,
    mode: Literal["rt", "wt", "xt", "at"],
    *,
    member: str | None = None,
    verify: bool = True,
    threads: int = 0,
    memory_limit: int | None = None,
    profile: Profile | None = None,
    level: int | None = None,
    block_size: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> TextIO: ...
def open(
    source: Any,
    mode: str | None = None,
    *,
    member: str | None = None,
    verify: bool = True,
    threads: int = 0,
    memory_limit: int | None = None,
    profile: Profile | None = None,
    level: int | None = None,
    block_size: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> Any:
    """Open an `Archive` of bytes or an `Array`, whichever the file is, or one `member` of it.

    `source` is a path, an ``http(s)`` URL or a `Url`, the file's bytes, or a binary file object.

    With a `mode`, give a file object over the original, as `gzip.open` does. It writes ``.apz``,
    unless the name ends in ``.aet`` or `profile` says otherwise. A path changes only when the file
    object is closed, and not at all if its ``with`` block raises.
    """
    if mode is not None and mode not in MODES:
        raise ValueError(f"invalid mode: {mode!r}")
    is_text, writes = "t" in (mode or ""), (mode or "r")[0] != "r"
    if not is_text and (encoding, errors, newline) != (None, None, None):
        raise ValueError("encoding, errors and newline need a text mode")
    if not writes and (profile, level, block_size) != (None, None, None):
        raise ValueError("profile, level and block_size need a mode that writes")
    source = located(source)
    if writes and isinstance(source, Url):
        raise ValueError("a URL can only be read")
    if mode is None:
        return open_archive(source, member, verify, threads, memory_limit)
    if is_text:
        encoding = io.text_encoding(encoding)
        # Refuses bad arguments before an output exists.
        io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)
    name = os.fspath(source) if is_path(source) else getattr(source, "name", "")
    file: Any
    if not writes:
        raw = reader(source, member, verify, threads, memory_limit)
        raw.name, file = name, io.BufferedReader(raw, BUFFER_LEN)
        return io.TextIOWrapper(file, encoding, errors, newline) if is_text else file
    if profile is None:
        profile = "default" if has_suffix(source, ".aet") else "dense"
    profile = profile_for(source, profile)
    file = writer(source, mode[0], member, profile, level, block_size, threads)
    file.name = name
    file = TextWriter(file, encoding, errors, newline) if is_text else file
    unfinished[file] = os.getpid()
    return file


def open_archive(
    source: Source, member: str | None, verify: bool, threads: int, memory_limit: int | None
) -> Archive | Array:
    origin = Origin(source)
    if member is None and origin.native.holds_floats():
        return Array(origin, verify=verify, threads=threads, memory_limit=memory_limit)
    archive = Archive(origin, verify=verify, threads=threads, memory_limit=memory_limit)
    archive = archive if member is None else archive.member(member)
    array = archive.array()
    return archive if array is None else array


def reader(
    source: Any, member: str | None, verify: bool, threads: int, memory_limit: int | None
) -> Reader:
    owned = contextlib.ExitStack()
    if is_pipe(source):
        if member is not None:
            raise ValueError("a member cannot be opened in a pipe")
        stream = owned.enter_context(pipe_opened(source, "rb"))
        check_file(stream, "read")
    else:
        try:
            archive = Archive(source, verify=verify, threads=threads, memory_limit=memory_limit)
        except _native.DecodeError:
            if member is not None or not has_suffix(source, DENSE_SUFFIX):
                raise
            # Read from the front, a file that is cut short gives its whole blocks before the error.
            stream = owned.enter_context(io.FileIO(source))
        else:
            archive = archive if member is None else archive.member(member)
            return Reader(_native.Reader.stored(archive._handle), archive.size, owned)
    options = _native.ReadOptions(bool(verify), threads, memory_limit)
    return Reader(_native.Reader.piped(stream, options), None, owned)


def writer(
    dst: Path | Writable,
    action: str,
    member: str | None,
    profile: Profile,
    level: int | None,
    block_size: int | None,
    threads: int,
) -> Writer:
    options = _native.Options(profile, level, block_size, threads)
    if profile != "dense" and (member is not None or action == "a"):
        raise ValueError("only an .apz archive has members, and can be added to")
    path = os.path.abspath(dst) if isinstance(dst, str | os.PathLike) else None
    size = os.path.getsize(path) if action == "a" and path and os.path.isfile(path) else None
    appends, overwrite = bool(size), action == "w" or size == 0
    output = functools.partial(writing, dst, [], overwrite=overwrite, is_lossy=False, sync=True)
    if member is None and not appends:
        return Writer(output, options)
    if path is not None and appends:
        # An append of nothing fails now for what would fail after all the writing.
        write_members({}, path, options, overwrite=False, append=True, sync=True)
        if member in Archive(path).members:
            raise ValueError(f"the archive already has a member named {member!r}")

    @contextlib.contextmanager
    def as_member() -> Iterator[_native.Output]:
        # An archive that is added to stays unlocked and unchanged for as long as the caller writes.
        with (
            contextlib.nullcontext() if appends else output() as out,
            tempfile.TemporaryFile() as spool,
        ):
            yield _native.Output.object(spool, [], None)
            files = {member or "": open(spool, "rb", threads=threads)}
            if out is None:
                write_members(files, path or dst, options, overwrite=False, append=True, sync=True)
            else:
                write_into(out, files, options)

    return Writer(as_member, _native.Options("dense", 1, None, threads))
