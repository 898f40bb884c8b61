"""Opens the two ends of a job from file to file."""

import contextlib
import errno
import io
import os
import pathlib
from collections.abc import Iterator, Sequence
from typing import Any

from . import _native
from ._source import FileObject, Origin, Path, Writable, naming


def is_path(place: object) -> bool:
    return isinstance(place, str | os.PathLike)


def is_pipe(src: Any) -> bool:
    """Whether it can only be read from front to back."""
    if is_path(src):
        return pathlib.Path(os.fsdecode(src)).is_fifo()
    return hasattr(src, "read") and not getattr(src, "seekable", lambda: hasattr(src, "seek"))()


@contextlib.contextmanager
def reading(src: Any) -> Iterator[_native.Input]:
    with contextlib.ExitStack() as stack:
        src = stack.enter_context(pipe_opened(src, "rb"))
        if is_path(src):
            with naming(src):
                source = _native.Input.path(os.fsdecode(src))
        else:
            source = _native.Input.object(src, fileno(src))
        yield stack.enter_context(contextlib.closing(source))


def at_offsets(src: Any, source: _native.Input) -> _native.Source:
    """All of a path or a buffer, or what a file object has from its position on."""
    if is_path(src):
        return source.at_offsets(None)
    if not (hasattr(src, "read") and hasattr(src, "seek")):
        return Origin(src).native
    file = FileObject(src, src.tell())
    if file.start and not file.size:
        raise ValueError("the file is at its end: call seek(0) to compress all of it")
    return source.at_offsets(_native.Source.callback(file.read, file.size))


@contextlib.contextmanager
def writing(
    dst: Path | Writable,
    sources: Sequence[_native.Input],
    *,
    overwrite: bool,
    is_lossy: bool,
    sync: bool,
) -> Iterator[_native.Output]:
    """A path appears only if the block succeeds. A lossy result may not replace a source."""
    with pipe_opened(dst, "ab") as place:
        if not is_path(place):
            check_file(place, "write")
            yield _native.Output.object(place, sources, fileno(place) if is_lossy else None)
            return
        path = os.fsdecode(place)
        if os.path.islink(path) and not os.path.exists(path):
            path = os.path.realpath(path)
        with naming_output(path):
            replace_source = not (is_lossy and overwrite)
            out = _native.Output.path(path, sources, bool(overwrite), replace_source, bool(sync))
        with contextlib.closing(out):
            yield out
            with naming_output(path):
                out.commit()


def check_file(file: object, method: str) -> None:
    if not hasattr(file, method) or isinstance(file, io.TextIOBase):
        raise TypeError(f"expected a path or a binary file, not {type(file).__name__}")


def pipe_opened(place: Any, mode: str) -> contextlib.AbstractContextManager[Any]:
    """A pipe waits for its other end, and only Python's own calls let Ctrl-C end that wait."""
    if is_path(place) and is_pipe(place):
        return open(place, mode, buffering=0)
    return contextlib.nullcontext(place)


def fileno(file: Any) -> int | None:
    try:
        number: int = file.fileno()
    except (AttributeError, NotImplementedError, OSError):
        return None
    # What is still in its buffer would reach the disk later, and look like a change.
    if hasattr(file, "writable") and file.writable():
        file.flush()
    return number


@contextlib.contextmanager
def naming_output(path: str) -> Iterator[None]:
    try:
        with naming(path):
            yield
    except FileExistsError:
        raise FileExistsError(errno.EEXIST, "the file exists; pass overwrite=True", path) from None
