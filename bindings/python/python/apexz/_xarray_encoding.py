"""Chooses the codec and the chunks of each variable of a dataset."""

import functools
import math
import re
import warnings
from collections.abc import Hashable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
import xarray
from xarray import conventions

from . import _chunks, _native, _options
from ._indexing import grown
from ._memory import float_input

Format: TypeAlias = Literal["netcdf", "zarr", "zarr2"]
Bounds: TypeAlias = float | Mapping[Any, float] | None
Encoding: TypeAlias = dict[str, Any]

# Each chunk has a model and tables of its own, but HDF5 decodes one whole for any value in it.
CHUNK_LEN = 8 << 20

MARKERS = ("_FillValue", "missing_value")
PACKING = ("scale_factor", "add_offset")
# How values are stored, and then what else an encoding says that is not about the file's layout.
STORAGE = ("dtype", "_Unsigned", *MARKERS, *PACKING)
MEANING = ("units", "calendar", "char_dim_name", "_Encoding", *conventions.CF_RELATED_DATA)
# The units by which the CF conventions tell a latitude, a longitude or a time.
POSITION_UNITS = re.compile(r"\s*(degrees?_?(north|east|N|E)\s*|\w+\s+since\s.*)", re.IGNORECASE)


def encoding(
    dataset: xarray.Dataset,
    format: Format,
    *,
    abs: Bounds = None,
    rel: Bounds = None,
    profile: _chunks.FloatProfile = "dense",
) -> dict[Hashable, Encoding]:
    """The `encoding` for ``to_netcdf(engine="h5netcdf")``, or for `to_zarr` in format 3 or 2.

    `abs` is an error bound in physical units, and `rel` one as a share of the variable's range. Each
    is a dict by name, or a number for every data variable of floats that no dict names. All else is
    stored exactly. With ``profile=None`` chunks are ``.fsz`` files: larger, and much faster.

    It raises `ValueError` if a bound could not be kept. It reads a variable only to find its range,
    to check its valid range, or to check that its packing is exact.
    """
    if not isinstance(dataset, xarray.Dataset):
        raise TypeError(f"an encoding is for a Dataset, not a {type(dataset).__name__}")
    if format not in ("netcdf", "zarr", "zarr2"):
        raise ValueError(f'the format is "netcdf", "zarr" or "zarr2", not {format!r}')
    bounds = bounds_by_name(dataset, abs, rel)
    result = {}
    for name, variable in dataset.variables.items():
        try:
            if name in bounds:
                own, bound, fill = bounded(variable, *bounds[name], profile)
            else:
                own, bound, fill = exact(variable), None, None
            # Any program can then still list the axes.
            if variable.ndim and name not in dataset.dims and variable.dtype.kind in "biufmM":
                own |= layout(variable, format) | codec(format, bound, fill, profile)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        result[name] = only(variable.encoding, MEANING) | own
    return result


def only(mapping: Mapping[Any, Any], keys: tuple[str, ...]) -> Encoding:
    return {key: mapping[key] for key in keys if key in mapping}


def bounds_by_name(
    dataset: xarray.Dataset, abs: Bounds, rel: Bounds
) -> dict[Hashable, tuple[float, bool]]:
    """The bound of each variable that has one, and whether it is relative."""
    coordinates = {*dataset.coords, *referred(dataset, "coordinates", "bounds", "climatology")}
    named: dict[Hashable, tuple[float, bool]] = {}
    default = None
    for given, is_relative in ((abs, False), (rel, True)):
        if isinstance(given, Mapping):
            if twice := named.keys() & given.keys():
                raise ValueError(f"{twice.pop()}: give one error bound: abs or rel")
            named |= {name: (checked(bound), is_relative) for name, bound in given.items()}
        elif given is not None:
            if default is not None:
                raise ValueError("give one error bound for all variables: abs or rel")
            default = (checked(given), is_relative)
    for name in named:
        if name not in dataset.variables:
            raise ValueError(f"{name}: the dataset has no such variable")
        if name in coordinates:
            raise ValueError(f"{name}: a coordinate is kept exactly, and takes no bound")
        if (dtype := dataset.variables[name].dtype).name not in ("float32", "float64"):
            advice = ": open it with mask_and_scale" if dtype.kind in "iu" else ""
            packed = advice if only(dataset.variables[name].attrs, PACKING) else ""
            raise ValueError(f"{name}: a bound needs float32 or float64, not {dtype}{packed}")
    if default is None:
        return named
    others = coordinates | referred(dataset, "formula_terms", "cell_measures", "grid_mapping")
    measured = (name for name, it in dataset.variables.items() if is_measurement(it))
    return {name: default for name in measured if name not in others} | named


def checked(bound: float) -> float:
    if not 0 < float(bound) < math.inf:
        raise ValueError(f"an error bound must be positive and finite, not {bound}")
    return float(bound)


def referred(dataset: xarray.Dataset, *attributes: str) -> set[str]:
    """The variables that these attributes name. xarray may have moved them into encodings."""
    places = [dataset.attrs]
    places += (place for it in dataset.variables.values() for place in (it.attrs, it.encoding))
    texts = (text for place in places for text in only(place, attributes).values())
    return {word for text in texts if isinstance(text, str) for word in text.split()}


def is_measurement(variable: xarray.Variable) -> bool:
    """Whether it holds floats that are no places or times, nor counts or flags that were masked."""
    stored = np.dtype(variable.encoding.get("dtype", variable.dtype))
    is_count = stored.kind in "biu" and not only(variable.encoding, PACKING)
    is_flag = only(variable.attrs, ("flag_values", "flag_masks"))
    is_position = POSITION_UNITS.fullmatch(str(variable.attrs.get("units")))
    return variable.dtype.name in ("float32", "float64") and not (
        is_count or is_flag or is_position
    )


def exact(variable: xarray.Variable) -> Encoding:
    """How to store it: as its source did, unless that would change a value."""
    stored = only(variable.encoding, STORAGE)
    if len(given := only(stored, MARKERS)) > 1 and not np.array_equal(*given.values()):
        # xarray has masked both, and writes only one.
        del stored["missing_value"]
    is_cast = stored.get("dtype", variable.dtype) != variable.dtype or only(stored, PACKING)
    if variable.dtype.kind not in "iuf" or not is_cast or survives(variable, stored):
        return stored
    check_unpackable(variable)
    return {}


def survives(variable: xarray.Variable, stored: Encoding) -> bool:
    bare = xarray.Variable(variable.dims, variable.data, encoding=stored)
    with np.errstate(invalid="ignore", over="ignore"), warnings.catch_warnings(action="ignore"):
        packed = conventions.encode_cf_variable(bare)
        found = conventions.decode_cf_variable("", packed)
        return xarray.DataArray(found).equals(xarray.DataArray(bare))


def check_unpackable(variable: xarray.Variable) -> None:
    limits = only(variable.attrs, ("valid_range", "valid_min", "valid_max"))
    if limits and only(variable.encoding, PACKING):
        raise ValueError(
            f"it must be stored unpacked, but its {' and '.join(limits)} would stay in packed units: "
            "convert that and call drop_encoding(), or delete it"
        )


def bounded(
    variable: xarray.Variable, bound: float, is_relative: bool, profile: _chunks.FloatProfile
) -> tuple[Encoding, float | None, float | None]:
    """How to store it, the bound on what is stored, and the value that marks missing data there.

    The values are written in the type that they have, since packing or narrowing would add an error.
    """
    check_unpackable(variable)
    # Missing values are NaN in memory, which replaces markers that a value could become, such as 0.
    stored, found = {}, markers(variable.encoding, variable)
    if len(found) == 1 and 0 not in found and not only(variable.encoding, PACKING):
        keys = ["_FillValue", *only(variable.encoding, MARKERS)]
        stored = dict.fromkeys(keys, variable.dtype.type(found.pop()))
    # Attributes hold what xarray has not decoded.
    found = markers(stored, variable) | markers(variable.attrs, variable)
    if len(found) > 1 or 0 in found:
        raise ValueError(
            f"missing data is marked with {sorted(found)}, but only one value, and not 0, can be "
            "told from the data: open it with mask_and_scale"
        )
    fill = found.pop() if found else None

    @functools.cache
    def data() -> xarray.DataArray:
        values = xarray.DataArray(variable)
        return values.where(np.isfinite(values) & (values != fill))

    least, most = valid_range(variable.attrs)
    if is_relative:
        bound *= span(data().where((data() >= least) & (data() <= most))) if variable.size else 0
    else:
        bound /= math.fabs(np.ravel(variable.attrs.get("scale_factor", 1))[0]) or 1
    # No value passes 0, and none in a field rises above the greatest, which may be an invalid one.
    if profile and most < math.inf and not (data() > most).any():
        most = math.inf
    for name, limit, inward in (("minimum", least, 1), ("maximum", most, -1)):
        if limit != 0 and math.isfinite(limit):
            room = (data() - limit) * inward
            if ((room >= 0) & (room < bound)).any():
                raise ValueError(
                    f"values could pass its valid {name} of {limit}, and be taken for missing: "
                    "widen that by the bound"
                )
    return stored, bound or None, fill


def valid_range(attrs: Mapping[Any, Any]) -> tuple[float, float]:
    """Readers take a value outside it for missing. Like them, this ignores a limit that is text."""
    least, most = (
        np.ravel(attrs.get("valid_range", attrs.get(key, ()))) for key in ("valid_min", "valid_max")
    )
    return (
        least[0] if least.size and least.dtype.kind in "iuf" else -math.inf,
        most[-1] if most.size and most.dtype.kind in "iuf" else math.inf,
    )


def span(data: xarray.DataArray) -> float:
    """The width of the range of the values that are not NaN, or 0 if they have none."""
    low, high = float(data.min()), float(data.max())
    if not 0 < high - low < math.inf:
        return 0
    # The encoder knows the customary markers, and needs only the two values at each end to tell.
    inner = data.where(data > low).min(), data.where(data < high).max()
    ends = float_input(np.array([low, *map(float, inner), high], data.dtype), keep_byte_order=False)
    _, suspicions = _native.FieldOptions(_options.Bounds(rel=0.1), None, 1, None, 1).compress(*ends)
    if suspicions:
        raise ValueError(
            f"its range of {low:g} to {high:g} seems to include a marker for missing data, which "
            "would widen the bound: mask that, or give abs"
        )
    return high - low


def markers(place: Mapping[Any, Any], variable: xarray.Variable) -> set[float]:
    """The finite values that mark missing data. The others are kept anyway."""
    given = [it for it in only(place, MARKERS).values() if it is not None]
    values = (float(it) for each in given for it in np.ravel(each).astype(variable.dtype))
    return set(filter(math.isfinite, values))


def layout(variable: xarray.Variable, format: Format) -> Encoding:
    if variable.chunks and format != "netcdf":
        # xarray then takes those of Dask, whose tasks must not share a chunk.
        return {}
    shape = [max(lengths) for lengths in variable.chunks] if variable.chunks else variable.shape
    chunks = grown([1] * variable.ndim, shape, CHUNK_LEN // variable.dtype.itemsize)
    return {"chunksizes" if format == "netcdf" else "chunks": chunks}


def codec(
    format: Format, bound: float | None, fill: float | None, profile: _chunks.FloatProfile
) -> Encoding:
    # Each of these modules needs a package that the others do not.
    if format == "netcdf":
        from .hdf5 import Filter

        if bound is None:
            return {**Filter(), "shuffle": True}
        return {**Filter(abs=bound, fill=fill, profile=profile)}
    if format == "zarr2":
        from .numcodecs import Float, Lossless

        if bound is None:
            return {"compressors": [Lossless("dense")]}
        return {"compressors": [Float(bound, fill, profile, rewritable=True)], "filters": None}
    from .zarr import FloatCodec, LosslessCodec

    if bound is None:
        return {"compressors": [LosslessCodec(profile="dense")]}
    serializer = FloatCodec(abs=bound, fill=fill, profile=profile, rewritable=True)
    unwritten = math.nan if fill is None else fill
    return {"serializer": serializer, "compressors": None, "fill_value": unwritten}
