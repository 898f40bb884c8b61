"""Warnings, shown at the line that called the package."""

import inspect
import warnings
from collections.abc import Iterable


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        frame, level = inspect.currentframe(), 1
        while frame and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(note, stacklevel=level)
