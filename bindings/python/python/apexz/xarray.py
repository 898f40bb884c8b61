"""Encodings for whole datasets."""

from ._xarray_encoding import encoding

__all__ = ["encoding"]
