"""Stores a netCDF file within 0.01, beside netCDF's quantize with zstd and rounding with pcodec.

python bench/netcdf.py file.nc     (needs xarray, h5netcdf, netCDF4, zarr and pcodec)

Prints `CASE/QUANTITY VALUE`, which bench/claims reads.
"""

import ctypes
import math
import shutil
import sys
import tempfile
import warnings
from collections.abc import Hashable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray
from zarr.codecs.numcodecs import PCodec

import apexz.xarray

BOUND = 0.01
# The most digits or bits that each of netCDF's methods takes for float32.
METHODS = {"BitGroom": 7, "GranularBitRound": 7, "BitRound": 23}
ZSTD_LEVEL, PCODEC_LEVEL = 19, 12


def keeps_bound(found: Any, values: Any) -> bool:
    return np.allclose(np.asarray(found, float), values, rtol=0, atol=BOUND, equal_nan=True)


def checked_size(path: Path, dataset: xarray.Dataset) -> int:
    """The bytes of a file or a store, which is then removed."""
    options: dict[str, Any] = {"engine": "zarr", "consolidated": False} if path.is_dir() else {}
    found = xarray.load_dataset(path, decode_times=False, **options)
    if not all(keeps_bound(found[name], it.values) for name, it in dataset.variables.items()):
        sys.exit(f"{path.name} misses the bound")
    size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
    (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    return size


def add_quantized(
    file: netCDF4.Dataset, data: xarray.DataArray, options: dict[str, Any], level: int
) -> Any:
    for name, length in data.sizes.items():
        if name not in file.dimensions:
            file.createDimension(str(name), length)
    fill = data.encoding.get("_FillValue")
    variable = file.createVariable(
        str(data.name), data.dtype, data.dims, "zstd", complevel=level, fill_value=fill, **options
    )
    # The Python package shuffles only for zlib.
    library = ctypes.PyDLL(netCDF4._netCDF4.__file__)
    if library.nc_def_var_deflate(variable._grpid, variable._varid, 1, 0, 0):
        sys.exit("netCDF does not shuffle")
    variable[...] = np.ma.masked_invalid(data.values)
    return variable


def best_quantize(data: xarray.DataArray, chunks: Any, path: Path) -> dict[str, Any]:
    """Of the methods, each with its fewest digits that keep the bound, that with the smallest file."""
    tried = []
    for method, most in METHODS.items():
        low, high, best = 1, most, None
        while low <= high:
            digits = (low + high) // 2
            options = {"chunksizes": chunks, "quantize_mode": method, "significant_digits": digits}
            with netCDF4.Dataset(path, "w") as file:
                found = add_quantized(file, data, options, 1)[...].filled(np.nan)
            if keeps_bound(found, data.values):
                high, best = digits - 1, (path.stat().st_size, options)
            else:
                low = digits + 1
        tried += [best] if best else []
    return min(tried, key=lambda it: it[0])[1]


def quantized(dataset: xarray.Dataset, chunks: dict[Hashable, Any], path: Path) -> int:
    chosen = {name: best_quantize(it, chunks[name], path) for name, it in dataset.items()}
    dataset.coords.to_dataset().drop_encoding().to_netcdf(path)
    with netCDF4.Dataset(path, "a") as file:
        for name, data in dataset.items():
            add_quantized(file, data, chosen[name], ZSTD_LEVEL).setncatts(data.attrs)
    return checked_size(path, dataset)


def rounded(dataset: xarray.Dataset, chunks: dict[Hashable, Any], path: Path) -> int:
    """The best of floats that are multiples of either step, and of the integers that count one."""
    # Twice the bound would miss it, once a multiple is rounded to the type.
    widest = {
        name: 2 * (BOUND - float(np.spacing(abs(it).max().values))) for name, it in dataset.items()
    }
    binary = dict.fromkeys(widest, 2.0 ** math.floor(math.log2(2 * BOUND)))
    codecs = {"serializer": PCodec(level=PCODEC_LEVEL), "compressors": None}
    sizes = []
    for steps, is_packed in ((widest, False), (binary, False), (widest, True)):
        values, encoding = dataset.copy(), {}
        for name, step in steps.items():
            data = dataset[name]
            multiples = (data.values.astype(float) / step).round() * step
            values[name] = data.copy(data=multiples.astype(data.dtype))
            encoding[name] = {"chunks": chunks[name], **codecs}
            if is_packed:
                encoding[name] |= {"dtype": "i4", "scale_factor": step, "_FillValue": -(2**31)}
        values.to_zarr(path, encoding=encoding, consolidated=False)
        sizes.append(checked_size(path, dataset))
    return min(sizes)


def main(source: Path, folder: Path) -> None:
    for package in ("apexz", "xarray", "netCDF4", "zarr", "pcodec"):
        print(f"version/{package} {version(package)}")
    dataset = xarray.load_dataset(source, decode_times=False)
    # A variable that can grow would take small chunks for its coordinate.
    dataset.encoding.pop("unlimited_dims", None)
    print(f"source/stored {source.stat().st_size}")

    encoding = apexz.xarray.encoding(dataset, "netcdf", abs=BOUND)
    chunks = {name: encoding[name]["chunksizes"] for name in dataset}
    dataset.to_netcdf(path := folder / "apexz.nc", engine="h5netcdf", encoding=encoding)
    print(f"netcdf/stored {checked_size(path, dataset)}")
    encoding = apexz.xarray.encoding(dataset, "zarr", abs=BOUND)
    dataset.to_zarr(path := folder / "apexz.zarr", encoding=encoding, consolidated=False)
    print(f"zarr/stored {checked_size(path, dataset)}")
    print(f"quantize/stored {quantized(dataset, chunks, folder / 'quantize.nc')}")
    print(f"pcodec/stored {rounded(dataset, chunks, folder / 'pcodec.zarr')}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Numcodecs codecs are not in the Zarr")
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
