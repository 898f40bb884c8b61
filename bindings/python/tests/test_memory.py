"""Bytes and arrays in memory."""

import array
import io
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import apexz


@pytest.mark.filterwarnings("ignore:.* repeat an earlier name")
@pytest.mark.parametrize("profile", ["default", "open", "fast"])
def test_bytes_return_whatever_the_threads(genome: bytes, profile) -> None:
    data = genome * 12
    archive = apexz.compress(data, profile=profile, threads=1)
    assert len(archive) < len(data)
    assert archive == apexz.compress(data, profile=profile, threads=3)
    assert apexz.decompress(archive) == data


@pytest.mark.parametrize(
    "data",
    [b"", b"a", bytearray(b"abc"), memoryview(b"abcdef")[::2], array.array("i", [1, 2]), np.eye(3)],
)
def test_any_buffer_is_bytes(data) -> None:
    assert apexz.decompress(bytearray(apexz.compress(data))) == memoryview(data).tobytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"level": 10}, "level"),
        ({"level": 300}, "300"),
        ({"profile": "best"}, "best"),
        ({"block_size": 7}, "block"),
        ({"threads": -1}, "-1"),
        ({"abs": 0.0}, "positive"),
        ({"abs": float("nan")}, "positive"),
        ({"abs": 1, "rel": 1}, "one error bound"),
        ({"abs": 1, "level": 3}, "do not go"),
        ({"fill": 1}, "needs an error bound"),
    ],
)
def test_bad_options_name_their_cause(options, cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        apexz.compress_array(np.zeros(4), **options)


def test_wrong_kinds_of_input_are_refused(field: np.ndarray) -> None:
    with pytest.raises(TypeError):
        apexz.compress("text")
    for dtype in ["O", "i4,O"]:
        with pytest.raises(TypeError, match="objects"):
            apexz.compress(np.zeros(2, dtype))
    with pytest.raises(TypeError, match="int64"):
        apexz.compress_array(np.arange(4), abs=1)
    with pytest.raises(TypeError, match="mask"):
        apexz.compress_array(np.ma.masked_less(field, 280), abs=1)
    with pytest.raises(ValueError, match="Object arrays"):
        apexz.compress_array(np.array([{}]))
    with pytest.raises(ValueError, match="decompress_array"):
        apexz.decompress(apexz.compress_array(field, abs=1))
    with pytest.raises(ValueError, match="no .npy"):
        apexz.decompress_array(apexz.compress(b"text"))


def test_damage_is_a_decode_error(damaged: bytes, field: np.ndarray) -> None:
    for bad in [b"", b"not an archive" * 9, damaged[:500], damaged]:
        with pytest.raises(apexz.DecodeError):
            apexz.decompress(bad)
    file = bytearray(apexz.compress_array(field, abs=0.01))
    file[len(file) // 2] ^= 1
    with pytest.raises(apexz.DecodeError, match="damaged"):
        apexz.decompress_array(file)


VIEWS = {
    "dense": lambda a: a,
    "fortran": np.asfortranarray,
    "strided": lambda a: a[::2, ::-1, 3::5].transpose(1, 0, 2),
    "broadcast": lambda a: np.broadcast_to(a[0, 0], (5, 96)),
    "unaligned": lambda a: np.frombuffer(b"." + a.tobytes(), a.dtype, offset=1),
    "big-endian": lambda a: a.astype(">f8"),
    "rank 0": lambda a: a[0, 0, 0, ...],
    "rank 5": lambda a: a.reshape(2, 4, 6, 8, 96),
    "empty": lambda a: a[:, :0],
}


@pytest.mark.parametrize("view", VIEWS)
def test_arrays_of_any_strides_keep_their_shape(field: np.ndarray, view: str) -> None:
    values = VIEWS[view](field)
    exact = apexz.decompress_array(apexz.compress_array(values))
    near = apexz.decompress_array(apexz.compress_array(values, abs=0.01))
    assert (exact.shape, exact.dtype) == (values.shape, values.dtype)
    assert (near.shape, near.dtype.name) == (values.shape, values.dtype.name)
    assert exact.tobytes() == values.tobytes()
    assert np.all(np.abs(near.astype(float) - values) <= 0.01)
    assert exact.flags.writeable and exact.flags.aligned and near.flags.writeable


@pytest.mark.filterwarnings("ignore:Stored array in format 3")
@pytest.mark.parametrize("dtype", ["?", "c16", "M8[s]", "U3", "i2,f4", [("温度", "i4")]])
def test_lossless_arrays_keep_any_dtype(dtype) -> None:
    values = np.arange(12).reshape(3, 4).astype(dtype)
    np.testing.assert_array_equal(
        apexz.decompress_array(apexz.compress_array(values)), values, strict=True
    )


@pytest.mark.parametrize("name", ["bfloat16", "float8_e5m2", "float8_e4m3fn", "int4"])
def test_the_types_of_ml_dtypes_return(name: str) -> None:
    values = np.arange(6).reshape(2, 3).astype(getattr(ml_dtypes, name))
    for view in [values, values.T, values[:0], values[1, 2, ...]]:
        found = apexz.decompress_array(apexz.compress_array(view))
        assert (found.dtype, found.shape) == (view.dtype, view.shape)
        assert found.tobytes() == view.tobytes() == apexz.decompress(apexz.compress(view))
    with pytest.raises(TypeError, match=name):
        apexz.compress_array(np.zeros(2, [("a", "i4"), ("b", values.dtype, 3)]))
    with pytest.raises(TypeError, match=name):
        apexz.compress_array(values, abs=1)


def test_a_reader_need_not_import_ml_dtypes() -> None:
    def read(setup: str) -> str:
        code = f"import apexz, sys; {setup}; print(apexz.decompress_array(sys.stdin.buffer.read()))"
        file = apexz.compress_array(np.array([1.5], ml_dtypes.bfloat16))
        command = [sys.executable, "-c", code]
        run = subprocess.run(command, input=file, capture_output=True, check=False)
        return (run.stdout + run.stderr).decode()

    assert read("pass") == "[1.5]\n"
    assert "the package ml_dtypes" in read("sys.modules['ml_dtypes'] = None")


def test_float8_as_numpy_saves_it_is_read() -> None:
    np.save(file := io.BytesIO(), values := np.array([1, 2, 0.5], ml_dtypes.float8_e5m2))
    found = apexz.decompress_array(apexz.compress(file.getvalue()))
    np.testing.assert_array_equal(found, values, strict=True)


def test_a_short_npy_file_is_refused() -> None:
    np.save(file := io.BytesIO(), np.zeros(100))
    with pytest.raises(ValueError, match=r"shape \(100,\)"):
        apexz.decompress_array(apexz.compress(file.getvalue()[:-1]))


def test_special_values_return_exactly_and_stay_out_of_the_range(field: np.ndarray) -> None:
    values = field.copy()
    values[0, 0, :4] = [np.nan, np.inf, -np.inf, -1e34]
    opened = apexz.Array(apexz.compress_array(values, rel=1e-3, fill=-1e34))
    assert opened.fill == values[0, 0, 3]
    assert opened.bound == pytest.approx(1e-3 * np.ptp(field), rel=0.01)
    assert opened[0, 0, :4].tobytes() == values[0, 0, :4].tobytes()
    assert np.abs(opened[1:].astype(float) - values[1:]).max() <= opened.bound
