"""Encodings for whole datasets, and the engine with which xarray opens array archives."""

from ._xarray_backend import Backend
from ._xarray_encoding import encoding

__all__ = ["Backend", "encoding"]
