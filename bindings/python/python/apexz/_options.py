"""Chooses the codec from the arguments, and refuses those of the other codec."""

import os
from typing import Literal, NamedTuple, TypeAlias

from . import _native
from ._array import Array

Profile: TypeAlias = Literal["default", "open", "fast", "dense"]

DENSE_SUFFIX = ".apz"

Lossy: TypeAlias = _native.FloatOptions | _native.FieldOptions


class Bounds(NamedTuple):
    abs: float | None = None
    rel: float | None = None
    psnr: float | None = None
    pointwise: float | None = None


def choose(
    bounds: Bounds,
    fill: float | None,
    model: Array | None,
    profile: Profile,
    level: int | None,
    block_size: int | None,
    threads: int,
) -> _native.Options | Lossy:
    if all(bound is None for bound in bounds):
        if fill is not None or model is not None:
            given = "model" if fill is None else "fill"
            raise ValueError(f"{given} needs an error bound: abs or rel")
        return _native.Options(profile, level, block_size, threads)
    if profile == "dense" and block_size is None:
        if model is not None and not isinstance(model, Array):
            raise TypeError(f"model must be an apexz.Array, not {type(model).__name__}")
        handle = None if model is None else model._handle
        if handle is not None and not isinstance(handle, _native.Array):
            raise ValueError("the model must be an array that was compressed with an error bound")
        return _native.FieldOptions(bounds, fill, level, handle, threads)
    if (profile, level, block_size) != ("default", None, None):
        raise ValueError(
            "profile, level and block_size do not go with an error bound, "
            'but for profile="dense" and its level'
        )
    if bounds.psnr is not None or bounds.pointwise is not None or model is not None:
        raise ValueError('psnr, pointwise and model need .apz: pass profile="dense"')
    return _native.FloatOptions(bounds.abs, bounds.rel, fill, threads, "strict")


def has_suffix(place: object, suffix: str) -> bool:
    return isinstance(place, str | os.PathLike) and os.fsdecode(place).endswith(suffix)


def profile_for(dst: object, profile: Profile) -> Profile:
    """A name that ends in ``.apz`` selects that container."""
    if not has_suffix(dst, DENSE_SUFFIX):
        return profile
    if profile not in ("default", "dense"):
        raise ValueError(f"the name ends in .apz, but the profile {profile!r} writes .aet")
    return "dense"
