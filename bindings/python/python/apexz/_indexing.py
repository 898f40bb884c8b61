"""NumPy's indexing, for an array that can only be read in boxes."""

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

# About as many values as decode in the time that a call takes anyway.
SMALL_BOX = 1 << 15
# The most values that are decoded at a time in order to pick some of them.
LARGE_BOX = 1 << 24

Positions = NDArray[np.intp]


class Boxed(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...

    def _tile(self) -> Sequence[int]:
        """The shape of the least that is decoded."""

    def _check_request(self, count: int) -> None:
        """Refuses a result of too many values."""

    def _box(self, axes: Sequence[range]) -> NDArray[Any]:
        """The values at these positions along each axis."""


class Resolved(NamedTuple):
    # The positions along each axis of the array.
    axes: list[range | Positions]
    # The result's axes but for those of lists, and how many of them come before each other key.
    shape: list[int]
    places: dict[int, int]
    has_ellipsis: bool


def resolve(key: Any, dims: tuple[int, ...]) -> Resolved:
    keys = [parsed(part) for part in (key if isinstance(key, tuple) else (key,))]
    ellipses = sum(part is Ellipsis for part in keys)
    unnamed = len(dims) - sum(map(axes_taken, keys))
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    if unnamed < 0:
        raise IndexError(f"too many indices for an array of rank {len(dims)}")

    axes: list[range | Positions] = []
    shape: list[int] = []
    places: dict[int, int] = {}
    for number, part in enumerate(keys if ellipses else [*keys, ...]):
        rest = dims[len(axes) :]
        if part is None:
            shape.append(1)
        elif part is Ellipsis:
            axes += map(range, rest[:unnamed])
            shape += rest[:unnamed]
        elif isinstance(part, slice):
            axes.append(taken := range(rest[0])[part])
            shape.append(len(taken))
        else:
            places[number] = len(shape)
            axes += picked(part, len(axes), rest)
    return Resolved(axes, shape, places, ellipses > 0)


def index(array: Boxed, key: Any) -> Any:
    """What ``array[key]`` would be in NumPy."""
    axes, shape, places, has_ellipsis = resolve(key, array.shape)
    values = gather(array, axes)
    lists = values.shape[: values.ndim - sum(isinstance(axis, range) for axis in axes)]
    values = values.reshape((*lists, *shape))
    if not lists:
        return values if shape or has_ellipsis else values[()]
    # NumPy leaves the axes of lists in front, unless they and the integers all stand together.
    place = places[min(places)] if max(places) - min(places) < len(places) else 0
    return np.moveaxis(values, range(len(lists)), range(place, place + len(lists)))


def outer(array: Boxed, keys: Sequence[Any]) -> NDArray[Any]:
    """The same with a key for each axis, where each list selects along its own."""
    lists = [axis for axis, key in enumerate(keys) if np.ndim(key)]
    crossed = dict(zip(lists, np.ix_(*(keys[axis] for axis in lists)), strict=True))
    axes: list[range | Positions] = []
    for axis, key in enumerate(keys):
        if isinstance(key, slice):
            axes.append(range(array.shape[axis])[key])
        else:
            axes += picked(crossed.get(axis, key), axis, array.shape[axis:])
    values = np.moveaxis(gather(array, axes), range(len(lists)), lists)
    dropped = (axis for axis, key in enumerate(keys) if not isinstance(key, slice))
    return values.squeeze(tuple(axis for axis in dropped if axis not in lists))


def parsed(key: Any) -> Any:
    """An integer, a slice, ``...``, `None`, or an array of integers or booleans."""
    if key is None or key is Ellipsis or type(key) in (int, slice):
        return key
    values = np.asarray(key)
    if values.ndim and (values.dtype.kind in "biu" or (not values.size and values is not key)):
        return values if values.dtype.kind != "f" else values.astype(np.intp)
    if values.ndim or values.dtype.kind == "b" or not hasattr(key, "__index__"):
        raise IndexError(
            "only integers, slices, ..., None and lists of integers or booleans "
            "index a compressed array"
        )
    return operator.index(key)


def axes_taken(key: Any) -> int:
    if isinstance(key, np.ndarray) and key.dtype.kind == "b":
        return key.ndim
    return int(key is not None and key is not Ellipsis)


def picked(key: Any, axis: int, rest: tuple[int, ...]) -> list[range | Positions]:
    """The positions that an integer, a list or a mask picks from `axis` on, whose lengths are `rest`."""
    is_list = isinstance(key, np.ndarray)
    if is_list and key.dtype.kind == "b":
        if key.shape != rest[: key.ndim]:
            raise IndexError(f"a mask of shape {key.shape} does not fit {rest[: key.ndim]}")
        return list(key.nonzero())
    length = rest[0]
    ends = [key] if not is_list else [int(key.min()), int(key.max())] if key.size else []
    for end in ends:
        if not -length <= end < length:
            raise IndexError(f"position {end} is outside axis {axis}, which has length {length}")
    return [key.astype(np.intp) % max(length, 1) if is_list else range(length)[key:][:1]]


def gather(array: Boxed, axes: Sequence[range | Positions]) -> NDArray[Any]:
    """The values, with the axes of the lists, which are broadcast, before those of the ranges."""
    ranges = {axis: it for axis, it in enumerate(axes) if isinstance(it, range)}
    lists = {axis: it for axis, it in enumerate(axes) if not isinstance(it, range)}
    lengths = [len(it) for it in ranges.values()]
    try:
        shape = np.broadcast_shapes(*(it.shape for it in lists.values())) if lists else ()
    except ValueError as error:
        raise IndexError(str(error)) from None
    array._check_request(count := math.prod([*shape, *lengths]))
    if count and not lists:
        return array._box(list(ranges.values()))
    out = np.empty((math.prod(shape), *lengths), array.dtype)
    if count:
        points = {axis: np.broadcast_to(it, shape).ravel() for axis, it in lists.items()}
        for group in neighbours(array, points, math.prod(lengths)):
            pick(array, {axis: it[group] for axis, it in points.items()}, ranges, out, group)
    return out.reshape((*shape, *lengths))


def neighbours(array: Boxed, points: dict[int, Positions], each: int) -> list[Positions]:
    """The numbers of the points, of `each` values, in groups that share their decoding."""
    tile, lengths = array._tile(), [array.shape[axis] for axis in points]
    cell = grown([tile[axis] for axis in points], lengths, SMALL_BOX // each)
    cells = np.ravel_multi_index(
        [it // length for it, length in zip(points.values(), cell, strict=True)], lengths
    )
    order = np.argsort(cells)
    return np.split(order, np.flatnonzero(np.diff(cells[order])) + 1)


def pick(
    array: Boxed,
    points: dict[int, Positions],
    ranges: dict[int, range],
    out: NDArray[Any],
    group: Positions,
) -> None:
    """Fills the rows `group` of `out`, from the least box that holds the points."""
    box, inside = dict(ranges), []
    for axis, positions in points.items():
        low = int(positions.min())
        step = int(np.gcd.reduce(positions - low)) or 1
        box[axis] = range(low, int(positions.max()) + 1, step)
        inside.append((positions - low) // step)
    long = [axis for axis, taken in ranges.items() if len(taken) > 1]
    if math.prod(map(len, box.values())) <= LARGE_BOX or not long:
        values = array._box([box[axis] for axis in sorted(box)])
        out[group] = np.moveaxis(values, list(points), range(len(points)))[tuple(inside)]
        return
    axis = max(long, key=lambda axis: len(ranges[axis]))
    middle, before = len(ranges[axis]) // 2, (slice(None),) * (1 + list(ranges).index(axis))
    for half in (slice(middle), slice(middle, None)):
        pick(array, points, ranges | {axis: ranges[axis][half]}, out[*before, half], group)


def grown(tile: Sequence[int], shape: Sequence[int], count: int) -> tuple[int, ...]:
    """A box of whole tiles with up to about `count` values, which cuts `shape` evenly.

    It is as long as it can be along the last axes.
    """
    box = list(tile)
    for axis in reversed(range(len(box))):
        tiles = max(-(-shape[axis] // tile[axis]), 1)
        boxes = -(-tiles // max(count // math.prod(box), 1))
        box[axis] = max(min(-(-tiles // boxes) * tile[axis], shape[axis]), 1)
    return tuple(box)
