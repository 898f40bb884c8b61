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
from ._ends import check_file, is_pipe, pipe_opened, writing
from ._file_objects import Reader, TextWriter, Writer
from ._members import write_members
from ._options import Profile, has_suffix, profile_for
from ._source import Origin, Path, Readable, Source, Writable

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
    """Open a lossless `Archive` or a float `Array`, whichever the file is, or one `member` of it.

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
    if mode is None:
        return open_archive(source, member, verify, threads, memory_limit)
    if is_text:
        encoding = io.text_encoding(encoding)
        # Refuses bad arguments before an output exists.
        io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)
    file: Any
    if writes:
        if profile is None:
            profile = "default" if has_suffix(source, ".aet") else "dense"
        file = writer(
            source, mode[0], member, profile_for(source, profile), level, block_size, threads
        )
    else:
        file = io.BufferedReader(reader(source, member, verify, threads, memory_limit), BUFFER_LEN)
    wrapper = TextWriter if writes else io.TextIOWrapper
    return wrapper(file, encoding, errors, newline) if is_text else file


def open_archive(
    source: Source, member: str | None, verify: bool, threads: int, memory_limit: int | None
) -> Archive | Array:
    origin = Origin(source)
    if member is None and origin.native.holds_floats():
        return Array(origin, verify=verify, threads=threads, memory_limit=memory_limit)
    archive = Archive(origin, verify=verify, threads=threads, memory_limit=memory_limit)
    return archive if member is None else archive.member(member)


def reader(
    source: Any, member: str | None, verify: bool, threads: int, memory_limit: int | None
) -> Reader:
    owned = contextlib.ExitStack()
    if not is_pipe(source):
        archive = Archive(source, verify=verify, threads=threads, memory_limit=memory_limit)
        archive = archive if member is None else archive.member(member)
        return Reader(_native.Reader.stored(archive._handle), archive.size, owned)
    if member is not None:
        raise ValueError("a member cannot be opened in a pipe")
    options = _native.ReadOptions(bool(verify), threads, memory_limit)
    pipe = owned.enter_context(pipe_opened(source, "rb"))
    check_file(pipe, "read")
    return Reader(_native.Reader.piped(pipe, options), None, owned)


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
    appends = action == "a" and isinstance(dst, str | os.PathLike) and os.path.isfile(dst)
    if member is None and not appends:
        output = functools.partial(
            writing, dst, [], overwrite=action == "w", is_lossy=False, sync=True
        )
        return Writer(output, options)

    @contextlib.contextmanager
    def as_member() -> Iterator[_native.Output]:
        # The archive stays unlocked and unchanged for as long as the caller writes.
        with tempfile.TemporaryFile() as spool:
            yield _native.Output.object(spool, [], None)
            files = {member or "": open(spool, "rb", threads=threads)}
            write_members(files, dst, options, overwrite=action == "w", append=appends, sync=True)

    return Writer(as_member, _native.Options("dense", 1, None, threads))
