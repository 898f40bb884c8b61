"""Encodings for whole datasets, and archives opened as datasets."""

import pickle
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray

import apexz
from apexz import _xarray_backend
from apexz.xarray import encoding

DIMS = ("time", "y", "x")
FORMATS = ["netcdf", "zarr", "zarr2"]


def write(dataset: xarray.Dataset, path: Path, format: str, **bounds) -> None:
    chosen = encoding(dataset, format, **bounds)
    if format == "netcdf":
        dataset.to_netcdf(path, engine="h5netcdf", encoding=chosen)
    else:
        zarr_format = 2 if format == "zarr2" else 3
        dataset.to_zarr(path, encoding=chosen, zarr_format=zarr_format, consolidated=False)


def read(path: Path) -> xarray.Dataset:
    options = {"engine": "zarr", "consolidated": False} if path.is_dir() else {}
    return xarray.load_dataset(path, **options)


def assert_near(found: xarray.DataArray, values: xarray.DataArray, bound: float) -> None:
    np.testing.assert_allclose(found.astype(float), values.astype(float), rtol=0, atol=bound)
    assert abs(found - values).max() > bound / 2


@pytest.fixture
def source(field: np.ndarray, tmp_path: Path) -> Path:
    """A file as a model or a weather service writes it."""
    holed = np.where(field > 295, np.nan, field)
    days = np.datetime64("2020-01-01", "ns") + np.arange(8) * np.timedelta64(1, "D")
    x = np.linspace(0, 1, 96)
    dataset = xarray.Dataset(
        {
            **dict.fromkeys(("t", "missing", "packed", "scaled"), (DIMS, holed)),
            "wind": (DIMS, holed - 280.001),
            "count": (DIMS, holed.round()),
            "flag": (DIMS, field // 10, {"flag_values": [27, 28]}),
            "x_bounds": (("x", "side"), np.stack([x - 0.001, x + 0.001], 1)),
            "when": ("time", days),
            "scalar": 1.2345,
        },
        {"time": days, "x": ("x", x, {"bounds": "x_bounds"}), "lat": (("y", "x"), field[0] / 7)},
    )
    stored = {
        "t": {"_FillValue": 250.125, "zlib": True},
        "missing": {"_FillValue": None, "missing_value": -12.34},
        "packed": {"dtype": "i2", "scale_factor": 0.003, "add_offset": 270.0, "_FillValue": -32767},
        "scaled": {"scale_factor": 100.0, "_FillValue": -1.0},
        "wind": {"_FillValue": 0},
        "count": {"dtype": "i2", "_FillValue": -1},
        "time": {"units": "hours since 2000-01-01", "calendar": "standard"},
    }
    dataset.to_netcdf(tmp_path / "in.nc", encoding=stored)
    return tmp_path / "in.nc"


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("profile", "chunks"), [("dense", None), (None, {"time": 3})])
def test_bounds_are_physical_and_the_rest_is_exact(source, tmp_path, format, profile, chunks):
    with xarray.open_dataset(source) as opened:
        dataset = opened.chunk(chunks) if chunks else opened
        write(dataset, tmp_path / "out", format, abs=0.05, rel={"t": 1e-2}, profile=profile)
        found, lossy = read(tmp_path / "out"), ["missing", "packed", "scaled", "wind"]
        for name in lossy:
            assert_near(found[name], dataset[name], 0.05)
        assert_near(found.t, dataset.t, float(dataset.t.max() - dataset.t.min()) / 100)
        xarray.testing.assert_equal(*(it.drop_vars([*lossy, "t"]) for it in (found, dataset)))
    assert found.t.encoding["_FillValue"] == 250.125
    assert found["count"].encoding["dtype"] == "i2"
    assert found.time.encoding["units"].startswith("hours since 2000")


@pytest.mark.parametrize("format", FORMATS)
def test_a_dataset_that_is_not_decoded_keeps_its_meaning(source, tmp_path, format) -> None:
    raw = xarray.load_dataset(source, decode_cf=False)
    with pytest.raises(ValueError, match=r"wind: .* not 0"):
        encoding(raw, format, abs=0.05)
    with pytest.raises(ValueError, match=r"packed: .* mask_and_scale"):
        encoding(raw, format, abs={"packed": 0.05})
    write(raw.drop_vars("wind"), tmp_path / "out", format, abs=0.05)
    found, dataset = read(tmp_path / "out"), read(source)
    for name in ("t", "missing", "scaled"):
        assert_near(found[name], dataset[name], 0.05)
    for name in ("packed", "lat", "x_bounds", "time"):
        xarray.testing.assert_equal(found[name], dataset[name])


def test_packing_is_dropped_once_it_would_change_a_value(source, tmp_path) -> None:
    dataset = read(source)
    assert encoding(dataset, "zarr")["packed"]["scale_factor"] == 0.003
    dataset["packed"].values[0, 0, 0] = 1e4
    dataset["x"].encoding["dtype"] = "f4"
    write(dataset, tmp_path / "out", "netcdf")
    xarray.testing.assert_equal(read(tmp_path / "out"), dataset)


def test_what_would_break_the_bound_is_refused(source) -> None:
    dataset = read(source)
    for bounds, message in [
        ({"abs": {"x": 1}}, "x: a coordinate"),
        ({"abs": {"x_bounds": 1}}, "x_bounds: a coordinate"),
        ({"rel": {"T": 1}}, "T: .* no such variable"),
        ({"abs": {"when": 1}}, "when: .* not datetime64"),
        ({"abs": 1, "rel": 1}, "one error bound"),
        ({"abs": {"t": 1}, "rel": {"t": 1}}, "t: give one"),
        ({"abs": 0}, "positive"),
        ({"abs": 1, "profile": "fast"}, "profile"),
    ]:
        with pytest.raises(ValueError, match=message):
            encoding(dataset, "netcdf", **bounds)
    with pytest.raises(ValueError, match="the format"):
        encoding(dataset, "nc", abs=1)
    dataset["packed"].attrs["valid_range"] = [-30000, 30000]
    with pytest.raises(ValueError, match=r"packed: .* packed units"):
        encoding(dataset, "zarr", abs=1)
    dataset["t"].attrs["valid_min"] = float(dataset.t.min()) - 0.5
    assert encoding(dataset, "zarr", abs={"t": 0.4})
    with pytest.raises(ValueError, match=r"t: .* valid minimum"):
        encoding(dataset, "zarr", abs={"t": 0.6})
    with pytest.raises(TypeError, match="not a DataArray"):
        encoding(dataset.t, "zarr", abs=1)


def test_no_value_passes_its_valid_maximum(tmp_path) -> None:
    # The point of the grid that is nearest to 3 lies above it.
    values = np.linspace(0, 3, 5000, dtype="f4")
    dataset = xarray.Dataset({"t": ("x", values, {"valid_range": [0, 3]})})
    with pytest.raises(ValueError, match=r"t: .* valid maximum"):
        encoding(dataset, "netcdf", abs=0.01, profile=None)
    write(dataset, tmp_path / "out", "netcdf", abs=0.01)
    with netCDF4.Dataset(tmp_path / "out") as file:
        assert file["t"][:].count() == len(values)
    # Products of satellites keep flags above the range. The greatest value is then no limit.
    dataset.t.values[0] = 254
    with pytest.raises(ValueError, match=r"t: .* valid maximum"):
        encoding(dataset, "netcdf", abs=0.01)


@pytest.mark.parametrize("limits", [{"valid_range": [100, 400]}, {"valid_min": 100}])
def test_an_invalid_value_cannot_widen_a_bound(field, tmp_path, limits) -> None:
    values = np.where(field > 295, np.float32(-1), field)
    dataset = xarray.Dataset({"t": (DIMS, values, limits)})
    write(dataset, tmp_path / "out", "zarr", rel=1e-3)
    assert_near(read(tmp_path / "out").t, dataset.t, np.ptp(field[field <= 295]) / 1000)


@pytest.mark.parametrize("limits", [{"valid_range": "0 400"}, {"valid_min": "1.", "valid_max": ""}])
def test_a_valid_range_in_text_is_ignored(field, tmp_path, limits) -> None:
    dataset = xarray.Dataset({"t": (DIMS, field, limits)})
    write(dataset, tmp_path / "out", "netcdf", abs=0.01, profile=None)
    assert_near(read(tmp_path / "out").t, dataset.t, 0.01)


def test_places_and_times_are_exact_though_no_attribute_names_them(field, tmp_path) -> None:
    units = {"lat": "degrees_north", "lon": "degree_E", "when": "days since 1950-01-01"}
    dataset = xarray.Dataset(
        {name: (DIMS, field, {"units": it}) for name, it in (units | {"wind": "degrees"}).items()}
    )
    write(dataset, tmp_path / "out", "netcdf", abs=0.1, rel={"lon": 0.01})
    found = xarray.load_dataset(tmp_path / "out", decode_times=False)
    xarray.testing.assert_equal(found[["lat", "when"]], dataset[["lat", "when"]])
    assert_near(found.wind, dataset.wind, 0.1)
    assert_near(found.lon, dataset.lon, np.ptp(field) / 100)


@pytest.mark.parametrize("marker", [-9999, netCDF4.default_fillvals["f4"]])
def test_a_marker_that_is_not_masked_cannot_widen_a_bound(field, marker) -> None:
    dataset = xarray.Dataset({"t": (DIMS, np.where(field > 295, np.float32(marker), field))})
    with pytest.raises(ValueError, match=r"t: .* marker for missing data"):
        encoding(dataset.chunk(time=3), "zarr", rel=1e-3)
    assert encoding(dataset, "zarr", abs=0.01)


@pytest.mark.parametrize("bound", [None, 0.01])
def test_both_of_two_markers_stay_missing(tmp_path, bound) -> None:
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("x", 3)
        file.createVariable("t", "f4", "x", fill_value=-999)[:] = [-999, 5, 1e20]
        file["t"].missing_value = np.float32(1e20)
    with pytest.warns(xarray.SerializationWarning):
        dataset = read(tmp_path / "in.nc")
    write(dataset, tmp_path / "out", "netcdf", abs=bound)
    np.testing.assert_array_equal(read(tmp_path / "out").t, [np.nan, 5, np.nan])


@pytest.mark.parametrize("format", FORMATS)
def test_variables_without_a_range_are_exact(tmp_path, format) -> None:
    dataset = xarray.Dataset(
        {"same": ("x", [1.1] * 3), "none": ("x", [np.nan] * 3), "empty": ("t", np.zeros(0))}
    )
    if format != "zarr":
        dataset["name"] = ("x", ["a", "bc", ""])
    write(dataset, tmp_path / "out", format, rel=0.1)
    xarray.testing.assert_equal(read(tmp_path / "out"), dataset)


@pytest.mark.parametrize("format", FORMATS)
def test_appending_keeps_the_bound(field, tmp_path, format) -> None:
    dataset, path = xarray.Dataset({"t": (DIMS, field.reshape(32, 12, 96))}), tmp_path / "out"
    dataset.encoding["unlimited_dims"] = {"time"}
    write(dataset.isel(time=slice(16)), path, format, abs=0.2)
    for number in range(16, 32):
        if format == "netcdf":
            with netCDF4.Dataset(path, "a") as file:
                file["t"][number] = dataset.t[number].values
        else:
            dataset.isel(time=[number]).to_zarr(path, append_dim="time", consolidated=False)
    assert_near(read(path).t, dataset.t, 0.2)


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_a_file_of_ours_can_be_written_again(source, tmp_path, engine) -> None:
    write(dataset := read(source), tmp_path / "a.nc", "netcdf", abs=0.05)
    write(
        xarray.load_dataset(tmp_path / "a.nc", engine=engine), tmp_path / "b.nc", "netcdf", abs=0.05
    )
    assert_near(read(tmp_path / "b.nc").t, dataset.t, 0.05)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    ("name", "options"), [("t.fsz", {"abs": 0.1}), ("t.apz", {"abs": 0.1}), ("t.npy.aet", {})]
)
def test_an_archive_opens_as_a_dataset(field, tmp_path, monkeypatch, name, options, order) -> None:
    monkeypatch.setattr(_xarray_backend, "CHUNK_LEN", 1 << 16)
    np.save(tmp_path / "t.npy", np.asarray(np.tile(field, (2, 2, 1)), ">f4", order=order))
    apexz.compress_file(tmp_path / "t.npy", tmp_path / name, **options)
    whole = xarray.DataArray(apexz.decompress_array(tmp_path / name), dims=DIMS)
    points = xarray.DataArray([5, 0, 5], dims="point")
    for key in [
        {},
        {"time": 3, "y": -1, "x": 0},
        {"time": [7, 1, 1], "x": [90, 2]},
        {"time": 2, "y": slice(None, None, -5), "x": [3]},
        {"y": [], "x": 4},
        {"time": points, "x": points},
    ]:
        with xarray.open_dataset(tmp_path / name, dims=DIMS) as dataset:
            xarray.testing.assert_equal(dataset.t.isel(key), whole.isel(key))
    with xarray.open_dataset(tmp_path / name, chunks={}) as dataset:
        assert dataset.t.dims == ("dim_0", "dim_1", "dim_2") and dataset.t.data.npartitions > 1
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(dataset)).t, whole)


@pytest.mark.parametrize("options", [{"abs": 1e-4}, {"abs": 1e-4, "profile": "dense"}, {}])
def test_opening_decodes_nothing(options) -> None:
    values = np.sin(np.arange(3_000_000, dtype="f4") / 50).reshape(3000, -1)
    file = bytearray(apexz.compress_array(values, **options or {"profile": "fast"}))
    file[len(file) // 2] ^= 1
    data = xarray.open_dataset(bytes(file), engine="apexz")["data"]
    np.testing.assert_allclose(data[[0, -1]], values[[0, -1]], rtol=0, atol=1e-4)
    with pytest.raises(apexz.DecodeError):
        data.load()


def test_members_are_variables(field, tmp_path) -> None:
    np.save(tmp_path / "t.npy", field)
    np.save(tmp_path / "counts.npy", np.arange(5))
    (tmp_path / "notes.txt").write_text("not an array")
    apexz.compress_file([tmp_path / "notes.txt"], path := tmp_path / "a.apz")
    with pytest.raises(ValueError, match="no array"):
        xarray.open_dataset(path)
    apexz.compress_file([tmp_path / "t.npy", tmp_path / "counts.npy"], path, append=True)
    assert xarray.open_dataset(path).sizes == {"dim_0": 8, "dim_1": 48, "dim_2": 96, "dim_0_5": 5}
    dataset = xarray.open_dataset(path, dims={"t": DIMS}, drop_variables="counts")
    xarray.testing.assert_equal(dataset, xarray.Dataset({"t": (DIMS, field)}))
    for dims, message in [(DIMS, "do not fit"), ({"T": DIMS}, "the variables are")]:
        with pytest.raises(ValueError, match=message):
            xarray.open_dataset(path, dims=dims)


def test_the_fill_value_is_masked(field) -> None:
    field[0] = -999
    file = apexz.compress_array(field, abs=0.1, fill=-999, profile="dense")
    assert xarray.open_dataset(file, engine="apexz")["data"].isnull().sum() == 48 * 96
    assert xarray.open_dataset(file, engine="apexz", decode_cf=False)["data"][0].max() == -999


def test_files_are_opened_again_when_they_are_read(field, tmp_path, monkeypatch) -> None:
    monkeypatch.setenv("HOME", str(tmp_path))
    for number in range(8):
        (tmp_path / str(number)).mkdir()
        (tmp_path / f"{number}/t.fsz").write_bytes(apexz.compress_array(field[number], abs=0.1))
    paths = [f"~/{number}/t.fsz" for number in range(8)]
    options = {"combine": "nested", "concat_dim": "time", "decode_times": False}
    with xarray.set_options(file_cache_maxsize=2):
        with xarray.open_mfdataset(paths, dims=DIMS[1:], **options) as dataset:
            pass
        assert_near(dataset.t, xarray.DataArray(field, dims=DIMS), 0.1)


def test_a_url_opens_as_a_dataset(field, server, tmp_path) -> None:
    (server.root / "t.apz").write_bytes(apexz.compress_array(field, abs=0.1, profile="dense"))
    url = f"{server.url}/t.apz?token=secret"
    for source in (url, apexz.Url(url, retries=0)):
        dataset = pickle.loads(
            pickle.dumps(xarray.open_dataset(source, engine="apexz", dims=DIMS, chunks={}))
        )
        assert_near(dataset.t, xarray.DataArray(field, dims=DIMS), 0.1)
