"""Tensors for the tests of checkpoints."""

import json

import ml_dtypes
import numpy as np

SMALL_FLOATS = [f"float8_{it}" for it in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")]
# For an array of at least 6 x 50 x 70 values.
KEYS = [
    *np.s_[..., 2, -1, 1:4, 3:3, ::-1, ::2, [4, 0, 4]],
    np.s_[2, 10:20],
    np.s_[1, 2, 3],
    np.s_[None, 5, 49, 60:],
    np.s_[:, 7],
    np.s_[..., 10:30],
    np.s_[4:1:-2, ::-7, ::-1],
]


def weights(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).normal(0, 0.02, shape).astype(ml_dtypes.bfloat16)


def every_type() -> dict[str, np.ndarray]:
    """Any bits, in sizes that leave the next tensor aligned to no more than its type."""
    names = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
    names += ["float16", "bfloat16", "float32", "float64", "complex64", *SMALL_FLOATS]
    noise = np.random.default_rng(0).bytes(3 * 7 * 8)
    given = {name: np.frombuffer(noise, name, 3 * 7).reshape(3, 7) for name in names}
    odd = {"scalar": np.array(1.5), "empty": np.zeros((2, 0), "f4"), "bool": np.arange(5) > 2}
    return given | odd | {"large": weights(150, 1000)}


def raw_file(header: dict[str, tuple], values: bytes) -> bytes:
    listed = {
        name: {"dtype": dtype, "shape": shape, "data_offsets": offsets}
        for name, (dtype, shape, *offsets) in header.items()
    }
    text = json.dumps(listed).encode()
    return len(text).to_bytes(8, "little") + text + values


def assert_same(found: dict, expected: dict) -> None:
    """The types, the shapes and the bits."""
    assert found.keys() == expected.keys()
    for name, it in expected.items():
        assert (found[name].dtype, found[name].shape) == (it.dtype, it.shape), name
        assert found[name].tobytes() == it.tobytes(), name
