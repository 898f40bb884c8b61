"""Chooses the codec from the arguments, and refuses those of the other codec."""

import os
from typing import Literal, TypeAlias

from . import _native

Profile: TypeAlias = Literal["default", "open", "fast", "dense"]

DENSE_SUFFIX = ".apz"


def choose(
    abs: float | None,
    rel: float | None,
    fill: float | None,
    profile: Profile,
    level: int | None,
    block_size: int | None,
    threads: int,
) -> _native.Options | _native.FloatOptions:
    if abs is None and rel is None:
        if fill is not None:
            raise ValueError("fill needs an error bound: abs or rel")
        return _native.Options(profile, level, block_size, threads)
    if (profile, level, block_size) != ("default", None, None):
        raise ValueError("profile, level and block_size do not go with an error bound")
    return _native.FloatOptions(abs, rel, fill, threads, "strict")


def has_suffix(place: object, suffix: str) -> bool:
    return isinstance(place, str | os.PathLike) and os.fsdecode(place).endswith(suffix)


def profile_for(dst: object, profile: Profile) -> Profile:
    """A name that ends in ``.apz`` selects that container."""
    if not has_suffix(dst, DENSE_SUFFIX):
        return profile
    if profile not in ("default", "dense"):
        raise ValueError(f"the name ends in .apz, but the profile {profile!r} writes .aet")
    return "dense"
