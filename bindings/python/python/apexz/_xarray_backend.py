"""Opens the arrays of an archive as a dataset, which decodes only what is asked of it."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

import xarray
from numpy.typing import NDArray
from xarray.backends import BackendArray, BackendEntrypoint, CachingFileManager
from xarray.core import indexing

from ._archive import Archive
from ._array import Array
from ._exact import Exact
from ._indexing import grown, outer
from ._source import Origin, Source
from ._url import Url, is_url, located

# The bytes of a Dask chunk.
CHUNK_LEN = 32 << 20
SUFFIXES = (".apz", ".fsz", ".aet")
# Those of the files that arrays are compressed from.
INNER_SUFFIXES = (".npy", ".f16", ".bf16", ".f32", ".f64")


class Backend(BackendEntrypoint):
    """The engine ``"apexz"``. A variable is an array within a bound, or a ``.npy`` file.

    It is named after its member, or else after the file. `dims` names the axes of all variables, or
    is a dict of such names by variable. The declared fill value is masked, unless `mask_and_scale`
    is false.
    """

    description = "Open the arrays in .apz, .fsz and .aet files"

    def guess_can_open(self, filename_or_obj: Any) -> bool:
        return file_name(filename_or_obj).endswith(SUFFIXES)

    def open_dataset(
        self,
        filename_or_obj: Any,
        *,
        drop_variables: str | Iterable[str] | None = None,
        dims: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
        mask_and_scale: bool = True,
        # Programs pass these to any engine. An archive has no attributes that they could apply to.
        decode_times: Any = None,
        decode_timedelta: Any = None,
        decode_coords: Any = None,
    ) -> xarray.Dataset:
        default = stem(stem(file_name(filename_or_obj), SUFFIXES), INNER_SUFFIXES) or "data"
        # A manager without a mode passes one all the same, once it has been pickled.
        file = CachingFileManager(Arrays, reopenable(filename_or_obj), default, mode="r")
        dropped = {drop_variables} if isinstance(drop_variables, str) else {*(drop_variables or ())}
        arrays = {name: it for name, it in file.acquire().named.items() if name not in dropped}
        if isinstance(dims, Mapping) and (unknown := dims.keys() - arrays.keys() - dropped):
            raise ValueError(f"dims names {sorted(unknown)}, but the variables are {list(arrays)}")
        lengths: dict[str, int] = {}
        variables = {}
        for name, array in arrays.items():
            given = dims.get(name) if isinstance(dims, Mapping) else dims
            names = list(numbered(array.shape, lengths)) if given is None else given
            variables[name] = variable(
                Lazy(file, name), [names] if isinstance(names, str) else names
            )
        dataset = xarray.decode_cf(xarray.Dataset(variables), mask_and_scale=mask_and_scale)
        dataset.set_close(file.close)
        return dataset


class Arrays:
    """An open file. xarray keeps only so many of them, and opens one again when it is read."""

    def __init__(self, source: Source, default: str, mode: str) -> None:
        self.named = dict(arrays_in(source, default))

    def close(self) -> None:
        """The file closes once this is dropped, which waits for a read on another thread."""


class Lazy(BackendArray):
    def __init__(self, file: "CachingFileManager[Arrays]", name: str) -> None:
        self.file, self.name = file, name
        self.shape, self.dtype = self.array().shape, self.array().dtype

    def array(self) -> Array:
        return self.file.acquire().named[self.name]

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self.read)

    def read(self, keys: tuple[Any, ...]) -> NDArray[Any]:
        return outer(self.array(), keys)


def file_name(source: Any) -> str:
    """That in a path or a URL. Other sources have none."""
    if isinstance(source, Url):
        source = source.name
    if not isinstance(source, str | os.PathLike):
        return ""
    return PurePath(urlsplit(str(source)).path if is_url(source) else os.fsdecode(source)).name


def reopenable(source: Any) -> Source:
    """The source in a form that has a hash, and means the same in any working directory."""
    if isinstance(source := located(source), str | os.PathLike):
        return os.path.abspath(os.path.expanduser(source))
    return source if isinstance(source, Url) else Origin(source)


def arrays_in(source: Source, default: str) -> Iterator[tuple[str, Array]]:
    """Each with its name, which is `default` unless it is a member."""
    origin = Origin(source)
    if origin.native.holds_floats():
        yield default, Array(origin)
        return
    archive = Archive(origin)
    parts = {name: archive.member(name) for name in archive.members if name} or {"": archive}
    found = {name: array for name, it in parts.items() if (array := array_of(it)) is not None}
    if not found:
        raise ValueError("the archive holds no array within a bound, no tensor and no .npy file")
    stems = [stem(name, INNER_SUFFIXES) or default for name in found]
    for (name, array), short in zip(found.items(), stems, strict=True):
        yield short if stems.count(short) == 1 else name, array


def array_of(archive: Archive) -> Array | None:
    if (array := archive.array()) is None and (exact := Exact.of_npy(archive._handle)):
        return archive._array_of(exact)
    return array


def stem(name: str, suffixes: tuple[str, ...]) -> str:
    return name.rpartition(".")[0] if name.endswith(suffixes) else name


def numbered(shape: Sequence[int], lengths: dict[str, int]) -> Iterator[str]:
    """Names for the axes. Variables share one where they have the same length in the same place."""
    for axis, length in enumerate(shape):
        name = f"dim_{axis}"
        yield name if lengths.setdefault(name, length) == length else f"{name}_{length}"


def variable(lazy: Lazy, dims: Sequence[str]) -> xarray.Variable:
    array = lazy.array()
    if len(dims) != len(array.shape):
        raise ValueError(f"the dims {list(dims)} do not fit an array of shape {array.shape}")
    order = slice(None, None, -1 if array._is_fortran_order else 1)
    count = CHUNK_LEN // max(array.dtype.itemsize, 1)
    chunks = grown(array._tile()[order], array.shape[order], count)[order]
    attrs = {} if array.fill is None else {"_FillValue": array.dtype.type(array.fill)}
    encoding = {"preferred_chunks": dict(zip(dims, chunks, strict=True))}
    return xarray.Variable(dims, indexing.LazilyIndexedArray(lazy), attrs, encoding)
