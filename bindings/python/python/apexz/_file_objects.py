"""The original of an archive as a file object."""

import atexit
import contextlib
import io
import operator
import os
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import TracebackType
from typing import Any

from . import _native
from ._notes import warn
from ._source import byte_view


class Reader(io.RawIOBase):
    """Reads an original of `size` bytes or, where that is not known, one that cannot seek."""

    mode = "rb"
    name: object

    def __init__(
        self, native: _native.Reader, size: int | None, owned: contextlib.ExitStack
    ) -> None:
        self._native: _native.Reader | None = native
        self._size, self._position, self._owned = size, 0, owned

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._size is not None

    def readinto(self, buffer: Any) -> int:
        native = self._open_native()
        count = native.readinto(buffer)
        self._position += count
        if not count:
            warn(native.warnings())
        return count

    def readall(self) -> bytes:
        # The inherited method asks for 8 KiB at a time, which is too little for threads.
        return b"".join(iter(lambda: self.read(1 << 24), b""))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if self._size is None:
            raise io.UnsupportedOperation("a pipe cannot seek")
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}
        if whence not in origins:
            raise ValueError(f"invalid whence: {whence}")
        self._position = self._open_native().seek(origins[whence] + operator.index(offset))
        return self._position

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._native = None
        self._owned.close()
        super().close()

    def _open_native(self) -> _native.Reader:
        if self._native is None:
            raise ValueError("the file is closed")
        return self._native


class Writer(io.BufferedIOBase):
    """Compresses what is written. `close` finishes the archive, and `discard` gives it up."""

    mode = "wb"
    name: object

    def __init__(
        self,
        output: Callable[[], AbstractContextManager[_native.Output]],
        options: _native.Options,
    ) -> None:
        self._encoder: _native.Encoder | None = None
        self._position, self._has_failed = 0, False
        with contextlib.ExitStack() as stack:
            self._encoder = _native.Encoder(stack.enter_context(output()), options)
            self._output = stack.pop_all()

    @property
    def closed(self) -> bool:
        return self._encoder is None

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        # Text needs this for `tell`, and to know that a byte-order mark is due.
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if offset != (self._position if whence == os.SEEK_SET else 0):
            raise io.UnsupportedOperation("an archive is written from front to back")
        return self._position

    def write(self, data: Any) -> int:
        if self._encoder is None:
            raise ValueError("the file is closed")
        view = byte_view(data)
        try:
            count = self._encoder.write(view)
        except BaseException:
            self._has_failed = True
            raise
        self._position += count
        return count

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        encoder, self._encoder = self._encoder, None
        if encoder is None:
            return
        with self._output:
            if self._has_failed:
                raise OSError("the archive was not finished, since a write failed")
            warn(encoder.finish())

    def discard(self, cause: BaseException | None) -> None:
        """Does nothing unless `cause` is a failure."""
        is_success = isinstance(cause, SystemExit) and cause.code in (None, 0)
        if cause is None or is_success or isinstance(cause, GeneratorExit):
            return
        encoder, self._encoder = self._encoder, None
        if encoder is not None:
            self._output.__exit__(type(cause), cause, cause.__traceback__)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        cause: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.discard(cause)
        self.close()


class TextWriter(io.TextIOWrapper):
    """Text over a `Writer`, which it discards as the writer itself would."""

    def __exit__(
        self,
        kind: type[BaseException] | None,
        cause: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if isinstance(self.buffer, Writer):
            self.buffer.discard(cause)
        self.close()


# Each writer, with its process. Once Python is shutting down, it is too late to finish an archive.
unfinished: weakref.WeakKeyDictionary[io.IOBase, int] = weakref.WeakKeyDictionary()


@atexit.register
def finish_all() -> None:
    with contextlib.ExitStack() as stack:
        for file, process in list(unfinished.items()):
            if process == os.getpid():
                stack.callback(file.close)
