"""Finds the archives of a checkpoint: one file, several, those of an index, or a folder."""

import json
import os
import pathlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from . import cuda
from ._archive import Archive
from ._ends import is_path
from ._options import DENSE_SUFFIX
from ._safetensors import MAX_HEADER
from ._source import Origin, Source
from ._url import Url, located

Shard: TypeAlias = Source | Archive | cuda.SupportsDLPack
Shards: TypeAlias = Shard | Sequence[Shard]

INDEX = "*.safetensors.index.json"
NUMBERED = re.compile(r"(.*-)([0-9]{5})(-of-([0-9]{5})\..*)")


class Found(NamedTuple):
    shards: list[Any]
    # The tensors that an index promises.
    names: Sequence[str] = ()


def find(source: Shards) -> Found:
    place: Any = located(source)
    if isinstance(place, list | tuple):
        return Found(list(place))
    if isinstance(place, Url) and urlsplit(place.name).path.endswith(".json"):
        return indexed(place)
    if not is_path(place):
        return Found([place])
    path = pathlib.Path(os.fsdecode(place))
    if path.is_dir():
        return in_folder(path)
    return indexed(path) if path.suffix == ".json" else Found([path])


def in_folder(folder: pathlib.Path) -> Found:
    def matching(pattern: str) -> list[pathlib.Path]:
        # macOS leaves a hidden twin beside each file that it copies.
        return sorted(it for it in folder.glob(pattern) if not it.name.startswith("."))

    if len(indexes := matching(INDEX)) == 1:
        return indexed(indexes[0])
    paths = matching(f"*.safetensors{DENSE_SUFFIX}") or matching(f"*{DENSE_SUFFIX}")
    if not paths:
        raise FileNotFoundError(f"the folder {folder} has no {DENSE_SUFFIX} file")
    for match in filter(None, (NUMBERED.fullmatch(path.name) for path in paths)):
        for number in range(1, int(match[4]) + 1):
            if (path := folder / f"{match[1]}{number:05}{match[3]}") not in paths:
                raise FileNotFoundError(f"the shard {path} is missing")
    return Found(paths)


def indexed(index: pathlib.Path | Url) -> Found:
    """Hugging Face's index maps each tensor to a file, which compressing gave a further suffix."""
    try:
        files = json.loads(Origin(index).native.read_all(MAX_HEADER))["weight_map"]
        names = sorted({it.removesuffix(DENSE_SUFFIX) + DENSE_SUFFIX for it in files.values()})
    except json.JSONDecodeError as error:
        raise ValueError(f"{index.name} is no index of shards: it is not JSON: {error}") from None
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise ValueError(f"{index.name} is no index of shards, with a weight_map") from None
    for name in names:
        if re.search(r"[/\\:]", name):
            raise ValueError(f"the index names the shard {name!r}, which is not in its folder")
    beside = index._beside if isinstance(index, Url) else index.with_name
    return Found([beside(name) for name in names], list(files))
