"""Where archives are read from: paths, URLs, buffers and seekable file objects."""

import contextlib
import errno
import functools
import io
import mmap
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, Generic, Protocol, Self, TypeAlias, TypeVar, Union

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._notes import warn
from ._url import Url, located, redacted


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Seekable(Readable, Protocol):
    def seek(self, offset: int, whence: int = ..., /) -> object: ...
    def tell(self) -> int: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


Path: TypeAlias = str | os.PathLike[str]
BytesLike: TypeAlias = bytes | bytearray | memoryview | mmap.mmap | NDArray[Any]
Source: TypeAlias = Union[Path, Url, BytesLike, Seekable, "Origin"]


def byte_view(data: BytesLike) -> memoryview:
    """The bytes of `data` in C order, copied only if they do not lie so."""
    if isinstance(data, np.ndarray):
        if data.dtype.hasobject:
            raise TypeError("an array of Python objects has no bytes of its own")
        # Dates and the types of other packages do not export a buffer.
        return memory_of(np.ascontiguousarray(data)) if data.nbytes else memoryview(b"")
    view = memoryview(data)
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def memory_of(array: NDArray[Any]) -> memoryview:
    """The memory of a C-contiguous array of any rank."""
    return array.reshape(-1).view(np.uint8).data


# Rust gives some errors only a kind, from which PyO3 takes the class.
ERRNO_OF: dict[type[OSError], int] = {
    FileNotFoundError: errno.ENOENT,
    IsADirectoryError: errno.EISDIR,
    NotADirectoryError: errno.ENOTDIR,
    PermissionError: errno.EACCES,
}


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Gives an error of the system its number and `path`, as Python's own calls do."""
    try:
        yield
    except OSError as error:
        if (number := error.errno or ERRNO_OF.get(type(error))) is None:
            raise
        raise OSError(number, os.strerror(number), redacted(os.fsdecode(path))) from None


class FileObject:
    """Reads a seekable file object at offsets from `start`, from any thread."""

    def __init__(self, file: Seekable, start: int = 0) -> None:
        if isinstance(file, io.TextIOBase):
            raise TypeError("the file must be opened in binary mode")
        self.file, self.start = file, start
        file.seek(0, os.SEEK_END)
        self.size = max(file.tell() - start, 0)
        raw = getattr(file, "raw", file)
        self.raw = raw if isinstance(raw, io.FileIO) else None
        if self.raw and self.raw.writable() and isinstance(file, io.IOBase):
            file.flush()
        # A lock for each process: one that was held during a fork is never released in the child.
        self.locks: dict[int, threading.Lock] = {}

    def read(self, offset: int, length: int) -> bytes:
        offset += self.start
        if self.raw and hasattr(os, "pread"):
            # Forked processes share the descriptor's position, so it is left alone.
            return os.pread(self.raw.fileno(), length, offset)
        with self.locks.setdefault(os.getpid(), threading.Lock()):
            self.file.seek(offset)
            return self.file.read(length)


class Origin:
    """An opened `Source`, which pickles as what it takes to open it again."""

    native: _native.Source
    _recipe: object

    def __init__(self, source: Source) -> None:
        source = located(source)
        if isinstance(source, Origin):
            self.native, self._recipe = source.native, source._recipe
        elif isinstance(source, Url):
            self.native, self._recipe = source._open(), source
        elif isinstance(source, str | os.PathLike):
            path = os.fsdecode(source)
            with naming(path):
                self.native = _native.Source.path(path)
            self._recipe = os.path.realpath(path)
        elif isinstance(source, bytes | bytearray | memoryview | mmap.mmap | np.ndarray):
            self._recipe = view = byte_view(source)
            self.native = _native.Source.buffer(view)
        elif hasattr(source, "read") and hasattr(source, "seek"):
            file = FileObject(source)
            self.native = _native.Source.callback(file.read, file.size)
            name = file.raw.name if file.raw else None
            self._recipe = os.path.realpath(name) if isinstance(name, str | os.PathLike) else source
        else:
            kind = type(source).__name__
            raise TypeError(f"expected a path, bytes or a seekable binary file, not {kind}")

    def held_in(self, native: _native.Source) -> Self:
        """The same source, read from this copy of it."""
        origin = type(self)(self)
        origin.native = native
        return origin

    def __reduce__(self) -> tuple[Any, ...]:
        recipe = self._recipe
        return Origin, (recipe.tobytes() if isinstance(recipe, memoryview) else recipe,)


class Handle(Protocol):
    def warnings(self) -> list[str]: ...
    def verify(self) -> None: ...


Native = TypeVar("Native", bound=Handle)


class Opened(Generic[Native]):
    """What both kinds of open file share: opening, closing, pickling and verifying."""

    _open: Callable[[_native.Source, _native.ReadOptions], Native]
    _options: dict[str, Any]

    def __init__(
        self,
        source: Source,
        *,
        verify: bool = True,
        threads: int = 0,
        memory_limit: int | None = None,
    ) -> None:
        origin = Origin(source)
        handle = self._open(origin.native, _native.ReadOptions(bool(verify), threads, memory_limit))
        warn(handle.warnings())
        self._options = {"verify": verify, "threads": threads, "memory_limit": memory_limit}
        self._state: tuple[Native, Origin] | None = (handle, origin)

    def _open_state(self) -> tuple[Native, Origin]:
        if (state := self._state) is None:
            raise ValueError("the file is closed")
        return state

    @property
    def _handle(self) -> Native:
        return self._open_state()[0]

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._state is None

    def close(self) -> None:
        """Let go of the file, once reads in progress have ended. A file object stays open."""
        self._state = None

    def verify(self) -> None:
        """Check every byte that can be checked, and raise `DecodeError` on damage."""
        self._handle.verify()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self._options), (self._open_state()[1],)
