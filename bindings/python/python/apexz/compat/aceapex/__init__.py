"""The interface of ACEAPEX's Python package, which only decodes."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Self

from ... import _archive
from ..._source import Path
from . import torch

__all__ = ["Archive", "DecodeError", "open", "torch"]
__version__ = "2.6.7"


class DecodeError(Exception):
    """The archive is damaged, or the request cannot be met."""


@contextlib.contextmanager
def _as_decode_error() -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError, MemoryError) as error:
        raise DecodeError(str(error)) from error


class Archive:
    """An archive at a path, or a copy of one in memory."""

    def __init__(self, source: Path | bytes | bytearray | memoryview) -> None:
        if isinstance(source, bytearray | memoryview):
            source = bytes(source)
        with _as_decode_error():
            self._archive = _archive.Archive(source)
        self.size = self._archive.size

    def read(self, offset: int, length: int) -> bytes:
        """`length` bytes of the original from `offset`."""
        with _as_decode_error():
            return self._archive.read(offset, length) if length else b""

    def ranges(self, spans: Iterable[tuple[int, int]]) -> list[bytes]:
        """The bytes of each ``(offset, length)``, in the order asked."""
        with _as_decode_error():
            return self._archive.ranges((at if length else 0, length) for at, length in spans)

    def decompress(self, verify: bool = False) -> bytes:
        """The whole original. Block checksums are always checked; `verify` adds the hash."""
        with _as_decode_error():
            if not verify:
                return self._archive.read(0, self.size)
            if self._archive.is_verified:
                self._archive.verify()
            return self._archive.decompress()

    def close(self) -> None:
        """Let go of the file."""
        self._archive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open(source: Path | bytes | bytearray | memoryview) -> Archive:
    """The same as `Archive`."""
    return Archive(source)
