"""Arrays in `.apz` on a GPU. Without one, these tests are skipped."""

import pickle

import numpy as np
import pytest
from test_cuda import framework, gpu  # noqa: F401

import apexz
from apexz import cuda

pytestmark = pytest.mark.usefixtures("gpu")


def dense(values, **options):
    return apexz.compress_array(values, profile="dense", **options)


def test_round_trips_match_the_cpu(field: np.ndarray) -> None:
    for values in [field, field.astype("f8"), field.astype("f2"), field.T, field[:0]]:
        file = dense(values, abs=0.01)
        on_host = np.ascontiguousarray(apexz.decompress_array(file))
        on_device = cuda.decompress_array(file)
        assert (on_device.shape, on_device.dtype) == (values.shape, values.dtype)
        assert on_device.tobytes() == on_host.tobytes()
        for options in [{"rel": 0.01}, {"pointwise": 0.01, "level": 1}, {"psnr": 50}]:
            again = cuda.compress_array(on_device, profile="dense", **options)
            assert again.tobytes() == dense(on_host, **options)
        cuda.decompress_array(again, out=on_device)
        assert on_device.tobytes() == apexz.decompress_array(again.tobytes()).tobytes()


def test_a_model_is_reused(field: np.ndarray) -> None:
    model = apexz.open(dense(field**2, abs=0.1))
    values = apexz.decompress_array(file := dense(field, abs=1e-4))
    reused = cuda.compress_array(cuda.decompress_array(file), abs=0.1, profile="dense", model=model)
    assert reused.tobytes() == dense(values, abs=0.1, model=model) != dense(values, abs=0.1)


def test_slices_match_the_cpu(field: np.ndarray) -> None:
    whole = apexz.decompress_array(file := dense(field, rel=1e-3))
    with cuda.Array(file) as array:
        assert (array.shape, array.dtype, array.device) == (field.shape, field.dtype, 0)
        for key in [..., 1, np.s_[::-2, None, 3:, 5], np.s_[0, 0, 0], np.s_[:, 2:2]]:
            part = array[key]
            assert (part.shape, part.tobytes()) == (whole[key].shape, whole[key].tobytes())
        out = array[0]
        array.read(-1, out=out)
        assert out.tobytes() == whole[-1].tobytes()
        assert pickle.loads(pickle.dumps(array)).read().tobytes() == whole.tobytes()
        with pytest.raises(IndexError, match="outside axis 0"):
            array[len(field)]
        with pytest.raises(IndexError, match="only integers"):
            array[[0, 2]]
    with pytest.raises(ValueError, match="closed"):
        array[0]


def test_other_files_and_damage_are_errors(field: np.ndarray) -> None:
    lossless = apexz.compress(b"text", profile="dense")
    with pytest.raises(ValueError, match="not one array"):
        cuda.Array(lossless)
    with pytest.raises(ValueError, match="array"):
        cuda.decompress_array(lossless)
    file = bytearray(dense(field, abs=1e-5))
    file[len(file) * 2 // 3] ^= 1
    with pytest.raises(apexz.DecodeError):
        cuda.decompress_array(file)


def test_a_framework_gives_and_takes_the_arrays(framework, field: np.ndarray) -> None:  # noqa: F811
    module, to_gpu, to_host = framework
    out = to_gpu(np.zeros(cuda.max_compressed_size(field.size, "f2", profile="dense"), "u1"))
    file = cuda.compress_array(to_gpu(field.astype("f2")), abs=0.01, profile="dense", out=out)
    expected = apexz.decompress_array(dense(field.astype("f2"), abs=0.01))
    assert np.array_equal(to_host(module.from_dlpack(cuda.decompress_array(file))), expected)
