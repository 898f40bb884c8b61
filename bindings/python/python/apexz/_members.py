"""Writes files as the members of an ``.apz`` archive."""

import contextlib
import itertools
import os
from collections.abc import Generator, Mapping
from typing import Any, TypeAlias

from . import _native
from ._ends import check_file, is_path, is_pipe, reading, writing
from ._notes import warn
from ._source import Path, Readable, Writable, naming

Members: TypeAlias = list[Any] | tuple[Path, ...] | Mapping[str, Path | Readable]
# One member and its input, or the names and paths of files that may be read at the same time.
Group: TypeAlias = tuple[str, _native.Input] | list[tuple[str, str]]


def write_members(
    src: Path | Readable | Members,
    dst: Path | Writable,
    options: _native.Options,
    *,
    overwrite: bool,
    append: bool,
    sync: bool,
) -> None:
    files = by_name(src)
    sources = [examined(file) for file in files.values() if not (is_path(file) and is_pipe(file))]
    if not append:
        with writing(dst, sources, overwrite=overwrite, is_lossy=False, sync=sync) as out:
            write_into(out, files, options)
    elif isinstance(dst, str | os.PathLike):
        with contextlib.closing(opened_in_turn(files)) as inputs:
            with naming(dst):
                os.stat(dst)
            report(options.append_members(inputs, os.fsdecode(dst), sources), files)
    else:
        raise TypeError("append needs the path of an archive")


def write_into(out: _native.Output, files: dict[str, Any], options: _native.Options) -> None:
    with contextlib.closing(opened_in_turn(files)) as inputs:
        report(options.compress_members(inputs, out), files)


def report(notes: list[tuple[str, str]], files: dict[str, Any]) -> None:
    warn(f"{name}: {note}" if len(files) > 1 else note for name, note in notes)


def by_name(src: Any) -> dict[str, Any]:
    if isinstance(src, Mapping):
        return dict(src)
    if not isinstance(src, list | tuple):
        return {os.path.basename(os.fsdecode(src)) if is_path(src) else "": src}
    files = {}
    for path in src:
        if not is_path(path):
            raise TypeError("a list takes paths: give file objects in a dict, by name")
        if (name := os.path.basename(os.fsdecode(path))) in files:
            raise ValueError(f"two files are named {name!r}: name the members in a dict")
        files[name] = path
    return files


def examined(file: Any) -> _native.Input:
    """It is closed again, since there may be thousands, but knows which file it was."""
    if not is_path(file):
        check_file(file, "read")
    with reading(file) as source:
        return source


def opened_in_turn(files: dict[str, Any]) -> Generator[Group, None, None]:
    for are_regular, group in itertools.groupby(files.items(), lambda item: is_regular(item[1])):
        if are_regular:
            yield [(name, os.fsdecode(path)) for name, path in group]
            continue
        for name, file in group:
            with reading(file) as source:
                yield name, source


def is_regular(file: Any) -> bool:
    return is_path(file) and os.path.isfile(file)
