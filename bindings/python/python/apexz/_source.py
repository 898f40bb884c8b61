"""Where archives are read from: paths, buffers and seekable file objects."""

import functools
import io
import mmap
import os
import threading
from typing import Any, Generic, Protocol, Self, TypeAlias, TypeVar, Union

import numpy as np
from numpy.typing import NDArray

from . import _native


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class Seekable(Readable, Protocol):
    def seek(self, offset: int, whence: int = ..., /) -> object: ...
    def tell(self) -> int: ...


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


Path: TypeAlias = str | os.PathLike[str]
BytesLike: TypeAlias = bytes | bytearray | memoryview | mmap.mmap | NDArray[Any]
Source: TypeAlias = Union[Path, BytesLike, Seekable, "Origin"]


def byte_view(data: BytesLike) -> memoryview:
    """The bytes of `data` in C order, copied only if they do not lie so."""
    view = memoryview(data)  # type: ignore[arg-type, unused-ignore]
    if isinstance(data, np.ndarray) and data.dtype.hasobject:
        raise TypeError("an array of Python objects has no bytes of its own")
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def memory_of(array: NDArray[Any]) -> memoryview:
    """The memory of a C-contiguous array of any rank."""
    return array.reshape(-1).view(np.uint8).data


class FileObject:
    """Reads a seekable file object at offsets, from any thread."""

    def __init__(self, file: Seekable) -> None:
        if isinstance(file, io.TextIOBase):
            raise TypeError("the file must be opened in binary mode")
        self.file = file
        file.seek(0, os.SEEK_END)
        self.size = file.tell()
        raw = getattr(file, "raw", file)
        self.raw = raw if isinstance(raw, io.FileIO) else None
        if self.raw and self.raw.writable() and isinstance(file, io.IOBase):
            file.flush()
        # A lock for each process: one that was held during a fork is never released in the child.
        self.locks: dict[int, threading.Lock] = {}

    def read(self, offset: int, length: int) -> bytes:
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
        if isinstance(source, Origin):
            self.native, self._recipe = source.native, source._recipe
        elif isinstance(source, str | os.PathLike):
            path = os.fsdecode(source)
            try:
                self.native = _native.Source.path(path)
            except OSError as error:
                if error.errno is None:
                    raise
                raise OSError(error.errno, os.strerror(error.errno), path) from None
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

    def __reduce__(self) -> tuple[Any, ...]:
        recipe = self._recipe
        return Origin, (recipe.tobytes() if isinstance(recipe, memoryview) else recipe,)


Native = TypeVar("Native", _native.Archive, _native.Array)


class Opened(Generic[Native]):
    """What both kinds of open file share: closing, pickling and verifying."""

    def __init__(self, handle: Native, origin: Origin, **options: Any) -> None:
        self._options = options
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
