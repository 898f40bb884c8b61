"""The header of a safetensors file, and the types that it names."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from . import _native

# The safetensors library refuses a longer one.
MAX_HEADER = 100_000_000
METADATA = "__metadata__"


class Type(NamedTuple):
    """A type of element: safetensors' `code`, and the `name` that NumPy and PyTorch share."""

    code: str
    name: str
    bits: int

    @property
    def itemsize(self) -> int:
        return -(-self.bits // 8)


# The library writes the tensors of later types first, which aligns them all.
TYPES = [
    Type("BOOL", "bool", 8),
    # PyTorch has two values in each element. NumPy has no such packed types.
    Type("F4", "float4_e2m1fn_x2", 4),
    Type("F6_E2M3", "packed float6_e2m3fn", 6),
    Type("F6_E3M2", "packed float6_e3m2fn", 6),
    Type("U8", "uint8", 8),
    Type("I8", "int8", 8),
    Type("F8_E5M2", "float8_e5m2", 8),
    Type("F8_E4M3", "float8_e4m3fn", 8),
    Type("F8_E8M0", "float8_e8m0fnu", 8),
    Type("F8_E4M3FNUZ", "float8_e4m3fnuz", 8),
    Type("F8_E5M2FNUZ", "float8_e5m2fnuz", 8),
    Type("I16", "int16", 16),
    Type("U16", "uint16", 16),
    Type("F16", "float16", 16),
    Type("BF16", "bfloat16", 16),
    Type("I32", "int32", 32),
    Type("U32", "uint32", 32),
    Type("F32", "float32", 32),
    Type("C64", "complex64", 64),
    Type("F64", "float64", 64),
    Type("I64", "int64", 64),
    Type("U64", "uint64", 64),
]
BY_CODE = {it.code: it for it in TYPES}
BY_NAME = {it.name: it for it in TYPES}
RANK = {it: -place for place, it in enumerate(TYPES)}


class Entry(NamedTuple):
    """A tensor, whose values lie from `start` on in an archive's original."""

    name: str
    type: Type
    shape: tuple[int, ...]
    start: int = 0

    @classmethod
    def of(cls, name: str, dtype: str, shape: Iterable[int]) -> "Entry":
        """That of an array with this type and shape in its framework."""
        if (type := BY_NAME.get(dtype)) is None:
            raise TypeError(f"{name!r} holds {dtype}, for which safetensors has no type")
        shape = tuple(shape)
        if type.bits == 4:
            shape = (*shape[:-1], 2 * math.prod(shape[-1:]))
        return cls(name, type, shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.type.bits // 8

    @property
    def array_shape(self) -> tuple[int, ...]:
        """The shape in a framework, where a byte of 4-bit floats is one element."""
        if self.type.bits != 4:
            return self.shape
        if self.shape[-1] % 2:
            raise ValueError(f"{self.name!r} has an odd number of 4-bit floats in a row")
        return (*self.shape[:-1], self.shape[-1] // 2)


def in_file_order(entry: Entry) -> tuple[int, str]:
    return RANK[entry.type], entry.name


def write(entries: Iterable[Entry], metadata: Mapping[str, str] | None) -> bytes:
    """All that stands before these tensors, as the safetensors library writes it."""
    listed: dict[str, Any] = {}
    if metadata is not None:
        if not is_metadata(metadata):
            raise TypeError("the metadata must map each str to a str")
        listed[METADATA] = dict(metadata)
    end = 0
    for entry in entries:
        if entry.name == METADATA:
            raise ValueError(f"a tensor cannot be named {METADATA}")
        start, end = end, end + entry.size
        about = {"dtype": entry.type.code, "shape": entry.shape, "data_offsets": (start, end)}
        listed[entry.name] = about
    text = json.dumps(listed, separators=(",", ":"), ensure_ascii=False).encode()
    text += b" " * (-len(text) % 8)
    if len(text) > MAX_HEADER:
        raise ValueError(f"the header would have over {MAX_HEADER} bytes")
    return len(text).to_bytes(8, "little") + text


def read(
    read_at: Callable[[int, int], bytes], start: int, size: int
) -> tuple[list[Entry], dict[str, str] | None] | None:
    """The tensors and the metadata of the `size` bytes from `start`, if they start as such a file."""
    head = read_at(start, min(size, 9))
    length = int.from_bytes(head[:8], "little")
    if head[8:] != b"{" or length > MAX_HEADER:
        return None
    if 8 + length > size:
        raise ValueError("the safetensors file ends within its header")
    listed, metadata = _native.parse_safetensors(read_at(start, 8 + length))
    entries, end = [], start + 8 + length
    for name, code, shape in listed:
        if code not in BY_CODE:
            raise ValueError(f"{name!r} has the type {code!r}, which safetensors lacks")
        entries.append(Entry(name, BY_CODE[code], tuple(shape), end))
        end += entries[-1].size
    if end != start + size:
        raise ValueError(
            f"the safetensors file has {size} bytes, but its header says {end - start}"
        )
    return entries, metadata


def is_metadata(value: object) -> bool:
    return isinstance(value, Mapping) and all(
        isinstance(text, str) for pair in value.items() for text in pair
    )
