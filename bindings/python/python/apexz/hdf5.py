"""The HDF5 filter. After this module is imported, h5py and netCDF4 can use it in this process."""

import ctypes
import decimal
import importlib
import importlib.util
import math
import operator
import struct
from collections.abc import Iterator, Mapping
from typing import Any

from . import _native
from ._chunks import FloatProfile

__all__ = ["ID", "Filter"]

# Its number is from the range that HDF5 leaves to unregistered filters.
ID, _CLASS = _native.hdf5_filter()


class Filter(Mapping[str, Any]):
    """The arguments that select the filter: ``file.create_dataset(..., **Filter(abs=0.01))``.

    Floats then return within `abs`, however often their chunks are rewritten. NaN, infinities and
    the dataset's fill value return exactly; `fill` serves a dataset that marks missing data
    otherwise. Other types, and everything without `abs`, are stored exactly. There is no relative
    bound, since it would differ from chunk to chunk: `apexz.xarray.encoding` takes one for a variable.

    With ``profile=None`` the chunks of floats are ``.fsz`` files: larger, and much faster. `level`
    is from 1 to 9.
    """

    def __init__(
        self,
        *,
        abs: float | None = None,
        fill: float | None = None,
        profile: FloatProfile = "dense",
        level: int | None = None,
    ) -> None:
        if profile not in ("dense", None):
            raise ValueError(f'the profile of the filter is "dense" or None, not {profile!r}')
        if level is not None and not 1 <= operator.index(level) <= 9:
            raise ValueError(f"the level must be from 1 to 9, not {level}")
        if abs is None and (fill is not None or profile is None):
            raise ValueError("fill and profile=None need an error bound: abs")
        bound = (0, 0, 0) if abs is None else (1 if profile else 2, *_decimal(float(abs)))
        marker = () if fill is None else (1, *struct.unpack("<II", struct.pack("<d", fill)))
        self.filter_id, self.filter_options = ID, (*bound, int(level or 0), *marker)
        self._arguments = {"compression": ID, "compression_opts": self.filter_options}

    def __hash__(self) -> int:
        return hash(self.filter_options)

    def __getitem__(self, key: str) -> Any:
        return self._arguments[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arguments)

    def __len__(self) -> int:
        return len(self._arguments)

    def __repr__(self) -> str:
        return f"<apexz.hdf5.Filter {self._arguments}>"


def _decimal(bound: float) -> tuple[int, int]:
    """Its digits, cut to the eight that the filter takes, and how many of them are behind the point."""
    if not 0 < bound < math.inf:
        raise ValueError(f"the error bound must be positive and finite, not {bound}")
    cut = decimal.Context(prec=8, rounding=decimal.ROUND_DOWN).normalize(
        decimal.Decimal(str(bound))
    )
    _, digits, exponent = cut.as_tuple()
    return int("".join(map(str, digits))), -int(exponent) % 2**32


def _register(module: str) -> None:
    """Tells the libhdf5 of an extension module of the filter. Each wheel has one of its own."""
    if importlib.util.find_spec(module.partition(".")[0]) is None:
        return
    # A symbol is also looked for in the libraries that the module was linked with.
    library = ctypes.PyDLL(importlib.import_module(module).__file__)
    if library.H5Zregister(ctypes.c_void_p(_CLASS)) < 0:
        raise ImportError(f"the HDF5 library of {module} refuses the filter")


_register("h5py.defs")
_register("netCDF4._netCDF4")
if importlib.util.find_spec("h5py"):
    # h5py then takes one as `compression` too, as it does those of hdf5plugin.
    importlib.import_module("h5py").filters.FilterRefBase.register(Filter)
