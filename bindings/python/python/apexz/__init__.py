"""Fast compression for large data that is written once and read many times, in pieces.

Lossless for bytes, genomes and arrays (``.aet``), and within an error bound for floats (``.fsz``).
Start at `compress`, `compress_array`, `compress_file` and `open`.
"""

from . import _native, _source
from ._archive import Archive, Sequence
from ._array import Array
from ._files import Salvage, compress_file, decompress_file
from ._memory import compress, compress_array, decompress, decompress_array
from ._native import DecodeError, DeviceError
from ._source import Source

__all__ = [
    "Archive",
    "Array",
    "DecodeError",
    "DeviceError",
    "Salvage",
    "Sequence",
    "Source",
    "compress",
    "compress_array",
    "compress_file",
    "decompress",
    "decompress_array",
    "decompress_file",
    "open",
]
__version__ = _native.VERSION


def open(
    source: Source, *, verify: bool = True, threads: int = 0, memory_limit: int | None = None
) -> Archive | Array:
    """Open a lossless `Archive` or a float `Array`, whichever the file is.

    Those classes take the same arguments, and give a type checker the exact type.
    """
    origin = _source.Origin(source)
    kind = Array if origin.native.holds_floats() else Archive
    return kind(origin, verify=verify, threads=threads, memory_limit=memory_limit)
