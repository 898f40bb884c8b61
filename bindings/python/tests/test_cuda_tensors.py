"""Checkpoints on a GPU. Without one, or without a framework, its tests are skipped."""

import ctypes
import gc
import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from checkpoints import KEYS, assert_same, every_type, weights
from test_cuda import framework, gpu  # noqa: F401

import apexz
from apexz import cuda, tensors

pytestmark = pytest.mark.usefixtures("gpu")
HOLDS = [None, "pinned", "device"]


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    if not module.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return module


def on_gpu(given: dict) -> dict[str, cuda.DeviceArray]:
    return tensors.load(tensors.save(given), "cuda", framework="dlpack")


@pytest.mark.parametrize("hold", HOLDS)
def test_every_type_arrives(hold, tmp_path: Path) -> None:
    tensors.save_file(given := every_type(), path := tmp_path / "a.apz")
    with tensors.safe_open(path, "dlpack", "cuda:0", hold=hold) as file:
        found, again = file.get_tensors(), pickle.loads(pickle.dumps(file))
        names = ["scalar", "empty", "int8", "float32"]
        with ThreadPoolExecutor(4) as pool:
            alone = dict(zip(names, pool.map(file.get_tensor, names), strict=True))
    gc.collect()
    assert_same(found, given)
    for some in (alone, again.get_tensors(names)):
        assert_same(some, {name: given[name] for name in names})


@pytest.mark.parametrize("hold", [None, "device"])
def test_slices(hold) -> None:
    archive = tensors.save({"a": np.ones(5, "f4"), "w": (values := weights(6, 50, 70))})
    part = tensors.safe_open(archive, "dlpack", 0, hold=hold).get_slice("w")
    assert_same({str(key): part[key] for key in KEYS}, {str(key): values[key] for key in KEYS})


@pytest.mark.parametrize("hold", [None, "device"])
def test_tensors_within_a_bound_are_the_cpus(bounded, hold) -> None:
    found = tensors.safe_open(bounded[1], "dlpack", "cuda", hold=hold).get_tensors()
    assert_same(found, tensors.load_file(bounded[1]))


@pytest.mark.parametrize("hold", HOLDS)
def test_damage_is_an_error(hold) -> None:
    archive = bytearray(tensors.save({"w": weights(100, 100)}))
    archive[len(archive) // 2] ^= 1
    with pytest.raises(apexz.DecodeError):
        tensors.safe_open(archive, "dlpack", "cuda", hold=hold).get_tensors()


@pytest.mark.parametrize("threads", [1, 3, 0])
def test_a_file_of_many_pieces_loads_after_a_damaged_one(threads: int, tmp_path: Path) -> None:
    noise = np.frombuffer(np.random.default_rng(0).bytes(45 << 20), "u2")
    tensors.save_file(given := {"odd": noise[:3], "w": noise}, path := tmp_path / "a.apz")
    damaged = bytearray(path.read_bytes())
    damaged[-(1 << 20)] ^= 1
    for source in (damaged, io.BytesIO(damaged)):
        with pytest.raises(apexz.DecodeError):
            tensors.load_file(source, "cuda", framework="dlpack", threads=threads)
    assert_same(tensors.load_file(path, "cuda", framework="dlpack", threads=threads), given)


def test_the_gpu_saves_the_bytes_of_the_cpu(tmp_path: Path) -> None:
    expected = tensors.save(given := every_type(), metadata := {"step": "7"})
    on_card = on_gpu(given)
    mixed = on_card | {name: given[name] for name in ("float32", "int8", "empty")}
    for source in (on_card, mixed):
        tensors.save_file(source, path := tmp_path / "a.apz", metadata)
        assert path.read_bytes() == tensors.save(source, metadata) == expected
        assert tensors.save_on_device(source, metadata).tobytes() == expected


def test_no_tensors_are_saved_on_the_device() -> None:
    assert tensors.save_on_device({}).tobytes() == tensors.save({})


def test_an_archive_stays_on_the_device() -> None:
    archive = tensors.save_on_device(on_gpu(given := every_type()))
    for hold in HOLDS:
        file = tensors.safe_open(archive, "dlpack", "cuda", hold=hold)
        assert_same(file.get_tensors(), given)
    assert_same(pickle.loads(pickle.dumps(tensors.safe_open(archive))).get_tensors(), given)


def test_saving_into_a_buffer() -> None:
    expected = tensors.save(given := {"w": weights(100, 700)})
    lengths = {"roomy": len(expected) + 100, "exact": len(expected), "short": len(expected) - 1}
    rooms = on_gpu({name: np.zeros(length, "u1") for name, length in lengths.items()})
    for name in ("roomy", "exact"):
        assert tensors.save_on_device(on_gpu(given), out=rooms[name]).tobytes() == expected
    assert rooms["roomy"].tobytes() == expected + bytes(100)
    with pytest.raises(ValueError, match=str(len(expected))):
        tensors.save_on_device(given, out=rooms["short"])
    with pytest.raises(ValueError, match="overlaps"):
        tensors.save_on_device(rooms, out=rooms["roomy"])


def test_a_failed_write_leaves_the_encoder_usable() -> None:
    class Full(io.BytesIO):
        def write(self, data) -> int:
            if self.tell() + len(data) > 5000:
                raise OSError("the disk is full")
            return super().write(data)

    on_card = on_gpu(given := {"w": weights(100, 700)})
    with pytest.raises(OSError, match="is full"):
        tensors.save_file(on_card, Full())
    assert tensors.save(on_card) == tensors.save(given)


def test_a_framework_lends_strided_tensors(framework) -> None:  # noqa: F811
    values = np.random.default_rng(0).normal(size=(60, 500)).astype("f4")

    def views(it) -> dict:
        return {"all": it, "t": it.T, "part": it[3:, 1::2], "row": it[1, 1:], "none": it[:0]}

    assert tensors.save(views(framework[1](values))) == tensors.save(views(values))


def test_pytorch_saves_a_training_step_that_is_still_queued(torch) -> None:
    with torch.cuda.stream(torch.cuda.Stream()):
        layer = torch.nn.Linear(300, 200, device="cuda", dtype=torch.bfloat16)
        optimizer = torch.optim.Adam(layer.parameters())
        layer.weight.square().sum().backward()
        optimizer.step()
        torch.cuda._sleep(50_000_000)
        # Adam keeps its count of steps on the host.
        given = {"leaf": layer.weight, "t": (2 * layer.weight).T, **optimizer.state[layer.weight]}
        archives = tensors.save(given), tensors.save_on_device(given).tobytes()
        assert archives == (tensors.save({name: it.cpu() for name, it in given.items()}),) * 2


def test_a_graph_decodes_into_a_buffer() -> None:
    given = {"a": weights(100, 700), "b": -weights(100, 700), "c": np.ones(3)}
    file = tensors.safe_open(archive := tensors.save(given), "dlpack", "cuda", hold="device")
    out, driver = file.get_tensor("a"), ctypes.CDLL("libcuda.so.1")
    context, stream, graph, runnable = (ctypes.c_void_p() for _ in range(4))
    assert not driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    assert not driver.cuCtxSetCurrent(context)
    assert not driver.cuStreamCreate(ctypes.byref(stream), 1)
    assert not driver.cuStreamBeginCapture_v2(stream, 0)
    file.decode_into("b", out, stream=stream.value)
    assert not driver.cuStreamEndCapture(stream, ctypes.byref(graph))
    assert not driver.cuGraphInstantiateWithFlags(ctypes.byref(runnable), graph, ctypes.c_uint64())
    assert out.tobytes() == given["a"].tobytes()
    assert not driver.cuGraphLaunch(runnable, stream)
    assert not driver.cuStreamSynchronize(stream)
    assert out.tobytes() == given["b"].tobytes()
    with pytest.raises(ValueError, match=r"float64 of shape \(3,\) is needed"):
        file.decode_into("c", out)
    with pytest.raises(TypeError, match="CUDA device"):
        file.decode_into("c", np.ones(3))
    with pytest.raises(ValueError, match='hold="device"'):
        tensors.safe_open(archive, "dlpack", "cuda").decode_into("b", out)


@pytest.mark.parametrize("hold", HOLDS)
def test_pytorch_gets_aligned_tensors_of_their_own(torch, hold) -> None:
    archive = tensors.save(every_type())
    found = tensors.safe_open(archive, device="cuda", hold=hold).get_tensors()
    assert all(it.is_cuda and it.data_ptr() % 16 == 0 for it in found.values())
    assert tensors.save({name: it.cpu() for name, it in found.items()}) == archive
    assert tensors.save(found) == archive
    # Changing one tensor must not spoil the gradient of another.
    loss = found["float32"].requires_grad_().square().sum()
    found["int64"].add_(1)
    loss.backward()


def test_pytorchs_graph_decodes_weights_on_the_fly(torch) -> None:
    layers = {f"w{it}": torch.randn(256, 256, dtype=torch.bfloat16) / 16 for it in range(3)}
    file = tensors.safe_open(tensors.save(layers), "pt", "cuda", hold="device")
    values = torch.zeros(8, 256, dtype=torch.bfloat16, device="cuda")
    weight, graph = torch.zeros(256, 256).to(values), torch.cuda.CUDAGraph()
    result = values @ weight
    with torch.cuda.graph(graph):
        result = values
        for name in layers:
            file.decode_into(name, weight)
            result = result @ weight
    expected = values.normal_()
    graph.replay()
    for layer in layers.values():
        expected = expected @ layer.cuda()
    assert result.equal(expected) and result.any()
    with pytest.raises(ValueError, match="contiguous"):
        file.decode_into("w0", weight.T)
    assert file.get_slice("w1")[:, 5:9].equal(layers["w1"][:, 5:9].cuda())
