"""Arrays as ``.npy`` files in memory, with the types of ml_dtypes, which NumPy's own calls lose."""

import contextlib
import importlib
import io
import math
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ._source import byte_view

MAGIC = npy.MAGIC_PREFIX
# NumPy's default is 10,000 bytes, which a wide structured dtype passes.
MAX_HEADER = 1 << 18
# The magic, the version and the length of the header.
PREFIX_LEN = 12
HEAD_LEN = MAX_HEADER + PREFIX_LEN
# The value of `dtype.isbuiltin` for a type that another package added.
USER_DEFINED = 2
# Such a type by its name, or as "<f1", which NumPy writes for float8_e5m2 and cannot read.
NAMED_TYPE = re.compile(rb"\{'descr': '([a-z]\w+|<f1)'")


def write(values: NDArray[Any]) -> memoryview:
    file, dtype = io.BytesIO(), values.dtype
    if not is_foreign(dtype):
        npy.write_array(file, values, allow_pickle=False)
    elif dtype.type.__module__ == "ml_dtypes" and dtype.isnative:
        header = {"descr": dtype.name, "fortran_order": False, "shape": values.shape}
        npy.write_array_header_1_0(file, header)
        file.write(byte_view(values))
    else:
        raise TypeError(f"a .npy file cannot name the dtype {dtype}: pass a view as integers")
    return file.getbuffer()


def is_foreign(dtype: np.dtype[Any]) -> bool:
    if dtype.names:
        return any(is_foreign(dtype[name].base) for name in dtype.names)
    return np.dtype(dtype.type).isbuiltin == USER_DEFINED


class Header(NamedTuple):
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype[Any]
    length: int


def header_len(prefix: bytes) -> int:
    """The bytes that `header` needs of a file which starts so."""
    stored = prefix[8:10] if prefix[6:7] == b"\x01" else prefix[8:12]
    return min(PREFIX_LEN + int.from_bytes(stored, "little"), HEAD_LEN)


def header(text: bytes, size: int) -> Header | None:
    """That of a file of `size` bytes which starts with `text`.

    It is `None` for one of version 3 that is not ASCII, for which NumPy offers no parser.
    """
    foreign = None
    if named := NAMED_TYPE.match(text, len(MAGIC) + 4):
        foreign = named_type(named[1].decode().replace("<f1", "float8_e5m2"))
        text = text.replace(b"'<f1'", b"'|u1'", 1)
    head = io.BytesIO(text)
    readers = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}
    # The third version differs from the second only in its encoding.
    if text[PREFIX_LEN : header_len(text)].partition(b"\n")[0].isascii():
        readers[3, 0] = npy.read_array_header_2_0
    if (read_header := readers.get(npy.read_magic(head))) is None:
        return None
    shape, is_fortran, dtype = read_header(head, max_header_size=MAX_HEADER)
    dtype = dtype if foreign is None else foreign
    if dtype.hasobject:
        raise ValueError("the .npy file holds pickled objects")
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > size - head.tell():
        raise ValueError(f"the .npy file does not hold an array of shape {shape}")
    return Header(shape, is_fortran, dtype, head.tell())


def view(file: NDArray[np.uint8]) -> NDArray[Any]:
    """The array in `file`, which shares its memory unless `header` cannot read it."""
    if (found := header(file[:HEAD_LEN].tobytes(), len(file))) is None:
        return npy.read_array(io.BytesIO(file.data), max_header_size=MAX_HEADER)
    shape, is_fortran, dtype, length = found
    return np.ndarray(shape, dtype, file[length:].data, order="F" if is_fortran else "C")


def named_type(name: str) -> np.dtype[Any]:
    with contextlib.suppress(TypeError):
        return np.dtype(name)
    try:
        # This teaches NumPy the package's names.
        importlib.import_module("ml_dtypes")
        return np.dtype(name)
    except (ImportError, TypeError):
        raise ValueError(
            f"the dtype {name} is unknown: it may need the package ml_dtypes"
        ) from None
