"""Checkpoints on the host, held against the safetensors library. Those of PyTorch need it."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy
from checkpoints import KEYS, SMALL_FLOATS, assert_same, every_type, raw_file, weights

import apexz
from apexz import tensors


def test_it_decompresses_to_what_safetensors_writes() -> None:
    given = {name: it for name, it in every_type().items() if name not in SMALL_FLOATS}
    for metadata in (None, {"format": "pt ü"}):
        original = safetensors.numpy.save(given, metadata)
        assert apexz.decompress(archive := tensors.save(given, metadata)) == original
        assert archive == apexz.compress(original, profile="dense")
        assert archive == tensors.save(given, metadata, threads=1)
        assert tensors.safe_open(archive).metadata() == metadata


def test_every_type_returns() -> None:
    archive = tensors.save(given := every_type())
    assert_same(found := tensors.load(archive), given)
    assert all(it.flags.writeable and it.flags.c_contiguous for it in found.values())
    listed = dict(safetensors.deserialize(apexz.decompress(archive)))
    assert {name: bytes(it["data"]) for name, it in listed.items()} == {
        name: it.tobytes() for name, it in given.items()
    }
    assert tensors.load(tensors.save({})) == {}


def test_weights_shrink_by_their_exponents() -> None:
    assert len(tensors.save({"w": (values := weights(300, 400))})) < 0.68 * values.nbytes


def test_any_strides_byte_order_and_sharing() -> None:
    values = np.arange(60, dtype="f4").reshape(3, 4, 5)
    given = {"a": values, "tied": values, "t": values.T, "back": values[::-1, 1, ::2]}
    given |= {"wide": np.broadcast_to(values[0, 0], (4, 5)), "scalar": np.float64(2), "": values}
    found = tensors.load(tensors.save(given | {"big": values.astype(">f4")}))
    assert_same(found, given | {"big": values})


@pytest.mark.parametrize(
    ("given", "metadata", "error", "words"),
    [
        ({"a": np.zeros(2, "c16")}, None, TypeError, "'a' holds complex128"),
        ({"a": np.array(["x"], object)}, None, TypeError, "'a' holds object"),
        ({"a": {"b": np.zeros(2)}}, None, TypeError, "'a' is of type dict"),
        ({"a": np.ma.zeros(2)}, None, TypeError, "mask"),
        ({1: np.zeros(2)}, None, TypeError, "must be a str"),
        (np.zeros(2), None, TypeError, "dict of tensors"),
        ({"a": np.zeros(2)}, {"step": 1}, TypeError, "metadata"),
        ({"__metadata__": np.zeros(2)}, None, ValueError, "__metadata__"),
        ({"a\n": np.zeros(2)}, None, ValueError, "control character"),
    ],
)
def test_a_refused_save_leaves_the_old_file(tmp_path: Path, given, metadata, error, words) -> None:
    tensors.save_file(old := {"old": np.ones(3)}, path := tmp_path / "a.apz")
    with pytest.raises(error, match=words):
        tensors.save_file(given, path, metadata)
    assert_same(tensors.load_file(path), old)
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_is_replaced_unless_told_otherwise(tmp_path: Path) -> None:
    tensors.save_file({"old": np.ones(3)}, path := tmp_path / "a.apz")
    tensors.save_file(given := every_type(), path)
    with pytest.raises(FileExistsError):
        tensors.save_file({}, path, overwrite=False)
    with pytest.raises(ValueError, match="ends in .safetensors"):
        tensors.save_file({}, tmp_path / "a.safetensors")
    tensors.save_file(given, file := io.BytesIO())
    assert file.getvalue() == path.read_bytes() == tensors.save(given)
    assert_same(tensors.load_file(file), given)


def test_an_open_checkpoint(tmp_path: Path) -> None:
    tensors.save_file(given := every_type(), path := tmp_path / "a.apz", {"step": "7"})
    with tensors.safe_open(filename=path, framework="np") as file:
        assert file.keys() == sorted(given) == sorted(file.offset_keys())
        assert "int8" in file and "other" not in file
        assert_same({name: file.get_tensor(name) for name in given}, given)
        some = file.get_tensors(["int8", "float64"])
        assert list(some) == ["int8", "float64"]
        assert_same(some, {name: given[name] for name in some})
        part = file.get_slice("bfloat16")
        assert (part.get_shape(), part.get_dtype()) == ([3, 7], "BF16")
        again = pickle.loads(pickle.dumps(file))
        with pytest.raises(TypeError, match="list of names"):
            file.get_tensors("int8")
        with pytest.raises(KeyError, match="other"):
            file.get_tensor("other")
    with pytest.raises(ValueError, match="closed"):
        file.get_tensor("int8")
    assert again.metadata() == {"step": "7"}
    assert_same(again.get_tensors(), given)


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_a_slice_is_numpys(key) -> None:
    values = weights(6, 50, 700)
    part = tensors.safe_open(tensors.save({"a": np.ones(5), "w": values})).get_slice("w")
    assert_same({"w": part[key]}, {"w": values[key]})


def test_a_url_serves_only_what_is_asked_for(server, tmp_path: Path) -> None:
    given = {"large": weights(8000, 1000), "small": weights(10, 100)}
    tensors.save_file(given, path := tmp_path / "a.apz")
    file = tensors.safe_open(f"{server.url}/a.apz")
    found = {"small": file.get_tensor("small"), "large": file.get_slice("large")[4000:4010]}
    assert_same(found, given | {"large": given["large"][4000:4010]})
    spans = (headers["Range"].removeprefix("bytes=").split("-") for _, headers in server.requests)
    assert sum(int(last) - int(first) for first, last in spans) < path.stat().st_size / 5


@pytest.fixture
def sharded(tmp_path: Path) -> dict[str, np.ndarray]:
    """`tmp_path` as a downloaded model whose files were compressed."""
    given, files = {f"layer.{it}": weights(20, 30 + it) for it in range(6)}, {}
    for shard in range(3):
        path = tmp_path / f"model-0000{shard + 1}-of-00003.safetensors"
        names = list(given)[shard::3]
        safetensors.numpy.save_file({it: given[it] for it in names}, path, {f"of {shard}": "x"})
        apexz.compress_file(path, f"{path}.apz")
        files |= dict.fromkeys(names, path.name)
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    return given


def test_shards(sharded, server, tmp_path: Path) -> None:
    index, whole = tmp_path / "model.safetensors.index.json", io.BytesIO()
    apexz.compress_file([index, *tmp_path.glob("*.safetensors")], whole, profile="dense")
    url = apexz.Url(f"{server.url}/{index.name}?key=1", headers={"Authorization": "me"})
    for source in (tmp_path, index, str(index), url, list(tmp_path.glob("*.apz")), whole):
        with tensors.safe_open(source) as file:
            assert_same(file.get_tensors(), sharded)
            assert sorted(file.metadata()) == ["of 0", "of 1", "of 2"]
    assert {(path[-6:], it["Authorization"]) for path, it in server.requests} == {("?key=1", "me")}
    one = apexz.Archive(whole).member("model-00002-of-00003.safetensors")
    assert tensors.safe_open(one).keys() == ["layer.1", "layer.4"]
    index.unlink()
    assert_same(tensors.load_file(tmp_path), sharded)


def test_faults_of_shards_are_named(sharded, tmp_path: Path) -> None:
    index, shard = tmp_path / "model.safetensors.index.json", min(tmp_path.glob("*.apz"))
    with pytest.raises(ValueError, match="several files have a tensor named 'layer.0'"):
        tensors.load_file([shard, shard])
    for text, words in [
        (json.dumps({"weight_map": {"lost": shard.name}}), "no shard has that tensor"),
        (json.dumps({"weight_map": {"a": f"../{shard.name}"}}), "not in its folder"),
        ('{"hidden_size": 576}', "no index of shards"),
        ('{\n"weight_map": {},}', "not JSON: .* line 2"),
    ]:
        index.write_text(text)
        with pytest.raises(ValueError, match=words):
            tensors.load_file(index)
    index.unlink()
    shard.unlink()
    with pytest.raises(FileNotFoundError, match=shard.name):
        tensors.load_file(tmp_path)


def test_a_warning_names_the_tensor() -> None:
    with pytest.warns(UserWarning, match="tensor 'a' has the unknown type 'X8'"):
        apexz.compress(raw_file({"a": ("X8", [4], 0, 4)}, b"1234"), profile="dense")


def test_a_bound_holds_each_float_tensor(bounded) -> None:
    given, path = bounded
    found = tensors.load_file(path)
    assert_same(found, safetensors.numpy.load(apexz.Archive(path).decompress()))
    assert_same({"ids": found["ids"]}, {"ids": given["ids"]})
    for name in ("field", "small"):
        assert 0 < np.abs(found[name] - given[name]).max() <= 1e-3 * np.ptp(given[name])
    part = tensors.safe_open(path).get_slice("field")
    assert_same(
        {"a": part[2], "b": part[:, 7]}, {"a": found["field"][2], "b": found["field"][:, 7]}
    )


def test_a_bound_never_takes_the_header_for_floats(tmp_path: Path) -> None:
    file = io.BytesIO(safetensors.numpy.save({"a": np.ones(100, "f4")}))
    with pytest.raises(ValueError, match="of its own"):
        apexz.compress_file(file, tmp_path / "a.apz", abs=1, dtype="f4")
    file.seek(0)
    with pytest.raises(ValueError, match="write .apz"):
        apexz.compress_file(file, tmp_path / "a.fsz", abs=1)
    with pytest.raises(TypeError, match='pass profile="dense"'):
        apexz.compress_array(weights(4), abs=1)


def test_it_loads_any_lossless_archive_of_a_file() -> None:
    original = apexz.decompress(tensors.save(given := every_type()))
    assert_same(tensors.load(apexz.compress(original)), given)
    # Early files have no padding and any order, so their values are not aligned.
    header = {"b": ("F32", [1], 1, 5), "a\n": ("U8", [1], 0, 1)}
    with pytest.warns(UserWarning, match="without its name"):
        archive = apexz.compress(raw_file(header, b"\7\0\0\x80?"), profile="dense")
    assert_same(tensors.load(archive), {"a\n": np.uint8([7]), "b": np.float32([1])})


@pytest.mark.parametrize(
    ("original", "words"),
    [
        (b"", "no safetensors file"),
        (b"plain text, and no more", "no safetensors file"),
        (raw_file({"a": ("U8", [4], 0, 4)}, b"123"), "its header says"),
        (raw_file({"a": ("U8", [4], 0, 4)}, b"1234")[:20], "ends within its header"),
        (raw_file({"a": ("U8", [3], 0, 4)}, b"1234"), "do not fit"),
        (raw_file({"a": ("U8", [-4, -1], 0, 4)}, b"1234"), "lacks"),
        (raw_file({"a": ("U8", [1 << 60], 0, 1 << 60)}, b"1234"), "too large"),
        (raw_file({"a": ("X8", [4], 0, 4)}, b"1234"), "unknown type 'X8'"),
        (raw_file({"a": ("U8", [4], 0, 4), "b": ("U8", [2], 2, 4)}, b"1234"), "neighbour"),
        (raw_file({"a": ("C128", [1], 0, 16)}, bytes(16)), "which safetensors lacks"),
        (b"\2\0\0\0\0\0\0\0{]", "not a JSON object"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
@pytest.mark.filterwarnings("ignore:.*it is stored as")
def test_a_false_file_is_refused(original: bytes, words: str) -> None:
    with pytest.raises(ValueError, match=words):
        tensors.load(apexz.compress(original, profile="dense"))


def test_damage_limits_and_arguments() -> None:
    archive = bytearray(tensors.save(given := {"a": weights(300, 400), "b": weights(300, 400)}))
    with pytest.raises(MemoryError):
        tensors.load(archive, memory_limit=400_000)
    with pytest.raises(TypeError, match="load_file takes a path"):
        tensors.load("a.apz")
    with pytest.raises(ValueError, match="not compressed"):
        tensors.load(apexz.decompress(archive))
    for arguments, words in [
        ({"framework": "jax"}, "'jax'"),
        ({"framework": "np", "device": "cuda"}, "NumPy has no device"),
        ({"framework": "dlpack"}, "needs a CUDA device"),
        ({"hold": "pinned"}, "needs a CUDA device"),
        ({"hold": True}, "not True"),
    ]:
        with pytest.raises(ValueError, match=words):
            tensors.safe_open(archive, **arguments)
    archive[len(archive) // 4] ^= 1
    with pytest.raises(apexz.DecodeError):
        tensors.load(archive)
    assert_same(tensors.safe_open(archive).get_tensors(["b"]), {"b": given["b"]})


def test_pytorch() -> None:
    torch = pytest.importorskip("torch")
    from safetensors.torch import save

    archive = tensors.save(given := every_type())
    found = tensors.load(archive, framework="pt")
    assert {name: (str(it.dtype), it.shape) for name, it in found.items()} == {
        name: (f"torch.{it.dtype}", it.shape) for name, it in given.items()
    }
    assert tensors.save(found) == archive
    found["packed"] = found["uint8"].clone().view(torch.float4_e2m1fn_x2)
    archive = tensors.save(found)
    assert apexz.decompress(archive) == save(found)
    file = tensors.safe_open(archive, "pt")
    for name in ("packed", "bfloat16"):
        for key in (np.s_[...], np.s_[1], np.s_[:, 2:5]):
            assert save({"a": file.get_slice(name)[key]}) == save({"a": found[name][key].clone()})
    with pytest.raises(TypeError, match="F4"):
        tensors.load(archive)


def test_pytorchs_views_and_gradients() -> None:
    torch = pytest.importorskip("torch")
    values, waves = torch.randn(5, 6, requires_grad=True), torch.randn(4, dtype=torch.complex64)
    given = {"leaf": values, "tied": values, "t": (2 * values).T, "one": values[2:3, 1]}
    given |= {"conj": waves.conj(), "neg": waves.conj().imag, "wide": values[0].expand(3, 6)}
    found = tensors.load(tensors.save(given), framework="pt")
    assert all(
        found[name].equal(it) and not found[name].requires_grad for name, it in given.items()
    )
    for tensor in (values.to_sparse(), values.to("meta")):
        with pytest.raises(TypeError, match="dense"):
            tensors.save({"a": tensor})


@pytest.mark.parametrize("dtype", ["<f4", ">i2", "c16", "M8[s]", "?", "bfloat16", *SMALL_FLOATS])
@pytest.mark.parametrize("order", "CF")
def test_a_npy_file_opens_as_an_array(dtype, order, tmp_path: Path) -> None:
    values = np.asarray(np.arange(6 * 50 * 70).reshape(6, 50, 70) % 251, order=order).astype(dtype)
    archive = apexz.compress_array(values, profile="dense")
    (tmp_path / "a.npy").write_bytes(apexz.decompress(archive))
    apexz.compress_file(tmp_path / "a.npy", path := tmp_path / "a.npy.apz")
    member = pickle.loads(pickle.dumps(apexz.open(path, member="a.npy")))
    for array in (apexz.open(archive), apexz.Array(path), member):
        assert isinstance(array, apexz.Array) and array.bound is None
        assert_same({"all": np.asarray(array)}, {"all": values})
        assert_same({str(it): array[it] for it in KEYS}, {str(it): values[it] for it in KEYS})
    assert_same({"all": apexz.decompress_array(path)}, {"all": values})


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_each_version_of_npy_opens_as_an_array(version) -> None:
    np.lib.format.write_array(file := io.BytesIO(), values := np.arange(-9.0, 9), version)
    assert_same(
        {"a": apexz.open(apexz.compress(file.getvalue(), profile="dense"))[3:]}, {"a": values[3:]}
    )


def test_a_tensor_without_a_header_gets_one_in_a_npy_file(tmp_path: Path) -> None:
    chunk = (
        pytest.importorskip("apexz.numcodecs")
        .Planes()
        .encode(values := np.arange(12, dtype=">i2").reshape(3, 4))
    )
    apexz.decompress_file(chunk, path := tmp_path / "a.npy")
    assert_same({"a": np.load(path)}, {"a": values})


def test_what_else_opens_as_an_array() -> None:
    archive = tensors.save(given := every_type())
    assert isinstance(apexz.open(archive), apexz.Archive)
    assert_same({name: apexz.open(archive, member=name)[...] for name in given}, given)
    with pytest.raises(ValueError, match="the model must"):
        apexz.compress_array(
            [1.0], abs=1, profile="dense", model=apexz.open(archive, member="int8")
        )
    released = apexz.compress_array(np.arange(1000))
    with pytest.warns(UserWarning, match="cut short"):
        cut = apexz.compress(apexz.decompress(released)[:-1], profile="dense")
    assert [type(apexz.open(it)) for it in (released, cut)] == [apexz.Archive] * 2
