"""Chooses the codec from the arguments, and refuses those of the other codec."""

from typing import Literal, TypeAlias

from . import _native

Profile: TypeAlias = Literal["default", "open", "fast"]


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
