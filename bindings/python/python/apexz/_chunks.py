"""Float chunks for the Zarr and numcodecs codecs, which must keep a marker that they are not told.

xarray writes missing values as the variable's ``_FillValue``, and stores that in attributes, which
no codec sees. If it came back merely within the bound, missing values would turn into numbers.
"""

import math
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._array import Array
from ._memory import compress_floats, float_input
from ._options import Bounds, Lossy
from ._source import memory_of

# Stored configurations lack it unless it is "dense", so that earlier releases still read them.
FloatProfile: TypeAlias = Literal["dense"] | None

# The markers that are in use among elevations and other data that reach below them.
CUSTOMARY = (-99.9, -999, -999.9, -9999, -32767, -32768, -99999)


def finite(value: Any) -> float | None:
    """A fill value for JSON, which takes no NumPy scalar. The others are kept anyway."""
    return float(value) if value is not None and math.isfinite(value) else None


def check_type(dtype: np.dtype[Any], profile: FloatProfile) -> None:
    if dtype.name == "float16" and profile is None:
        raise TypeError('float16 values need profile="dense"; float32 and float64 do not')
    if dtype.name not in ("float16", "float32", "float64"):
        raise TypeError(f"an error bound needs float32 or float64 values, not {dtype}")


def options(bound: float, fill: float | None, profile: FloatProfile, level: int | None) -> Lossy:
    # Callers run many chunks at once, so each takes one thread.
    if profile == "dense":
        return _native.FieldOptions(Bounds(bound), fill, level, None, 1)
    if profile is not None:
        raise ValueError(f'the profile of a float codec is "dense" or None, not {profile!r}')
    if level is not None:
        raise ValueError('a level needs profile="dense"')
    return _native.FloatOptions(bound, None, fill, 1, "strict")


def encode(
    values: NDArray[Any],
    bound: float,
    fill: float | None,
    fill_value: float | None = None,
    *,
    profile: FloatProfile,
    level: int | None,
    rewritable: bool,
    keep_byte_order: bool = False,
) -> bytes:
    """Keeps `fill` exactly, or else the array's `fill_value` and the likely markers."""

    def compress(bound: float, fill: float | None) -> bytes:
        chosen = options(bound, fill, profile, level)
        return compress_floats(values, chosen, keep_byte_order=keep_byte_order)

    check_type(values.dtype, profile)
    if rewritable:
        # The grid depends on the fill value, so that cannot be a guess from the values.
        declared = fill_value if fill is None else fill
        source = float_input(values, keep_byte_order=keep_byte_order)
        chosen = _native.FieldOptions(Bounds(bound), declared, level, None, 1)
        return chosen.compress_chunk(*source, profile == "dense")
    if fill is not None or not values.size:
        return compress(bound, fill)
    markers = likely_markers(values)
    kept = {marker.value for marker in markers if marker.stands_apart}
    kept.update(inner_markers(values))
    if fill_value is not None and (values == fill_value).any():
        kept.add(float(values.dtype.type(fill_value)))
    if not kept:
        return compress(bound, max(markers).value if markers else fill_value)
    if len(kept) == 1:
        return compress(bound, kept.pop())
    # A file has one fill value, so the bound must keep the others. In .fsz, whole numbers are
    # multiples of a step that is a power of two. The smallest bound keeps everything.
    fill = min(sorted(kept), key=float.is_integer)
    is_kept = np.isin(values, list(kept))
    for finer in (bound, min(2.0 ** math.floor(math.log2(bound)), 0.5)):
        file = compress(finer, fill)
        if np.array_equal(Array(file, threads=1).decompress()[is_kept], values[is_kept]):
            return file
    return compress(min(bound, float(np.finfo(_widened(values)).smallest_normal)), fill)


def _widened(values: NDArray[Any]) -> str:
    """The type to reckon with `values` in."""
    return "float64" if values.dtype.name == "float64" else "float32"


class Marker(NamedTuple):
    """A value that may mean "missing". Of two, the greater tuple is the likelier."""

    # It is further from the other values than they spread, or is the only negative one.
    stands_apart: bool
    gap: float
    value: float


def likely_markers(values: NDArray[Any]) -> list[Marker]:
    """The least and the greatest value, if they look like markers. A wrong guess only keeps more.

    The CF conventions put a marker outside the data's range, and it is round or else repeated.
    """
    native = np.require(values, _widened(values), ["C", "ALIGNED"])
    lower, upper = _native.extremes(memory_of(native), native.dtype.name)
    (low, low_repeats, above), (high, high_repeats, below) = lower, upper
    ends = [
        (low_repeats, Marker(high - above < above - low or low < 0 <= above, above - low, low)),
        (high_repeats, Marker(below - low < high - below, high - below, high)),
    ]
    return [end for repeats, end in ends if low <= high and (repeats or is_round(end.value))]


def inner_markers(values: NDArray[Any]) -> list[float]:
    """The customary markers that are far commoner than the values around them."""
    rounded, values = values.dtype.type, np.asarray(values, _widened(values))
    low = np.fmin.reduce(values, axis=None)
    found = []
    for marker in (float(rounded(it)) for it in CUSTOMARY if it > low):
        count = np.count_nonzero(values == marker)
        if count > 4 * (np.count_nonzero(abs(values - marker) <= 1) - count if count else 0):
            found.append(marker)
    return found


def is_round(value: float) -> bool:
    """Whether it has five digits at most, as it is or as a float32 that was widened."""
    typed = float(f"{value:.5g}")
    with np.errstate(over="ignore"):
        return value in (typed, float(np.float32(typed)))
