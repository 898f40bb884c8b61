"""Fast compression for large data that is written once and read many times, in pieces.

Lossless for bytes, reads, genomes and arrays (``.apz``, ``.aet``), and within an error bound for
floats (``.apz``, ``.fsz``). Start at `compress`, `compress_array`, `compress_file` and `open`.
"""

from . import _native
from ._archive import Archive, Sequence
from ._array import Array
from ._files import Salvage, compress_file, decompress_file
from ._memory import compress, compress_array, decompress, decompress_array
from ._native import DecodeError, DeviceError
from ._open import open
from ._records import Record, Records
from ._source import Source
from ._url import Url
from ._windows import Contig, Coordinates

__all__ = [
    "Archive",
    "Array",
    "Contig",
    "Coordinates",
    "DecodeError",
    "DeviceError",
    "Record",
    "Records",
    "Salvage",
    "Sequence",
    "Source",
    "Url",
    "compress",
    "compress_array",
    "compress_file",
    "decompress",
    "decompress_array",
    "decompress_file",
    "open",
]
__version__ = _native.VERSION
