"""Archives at URLs. The command's tests have the other ways in which a server can misbehave."""

import multiprocessing
import os
import pickle
import signal
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from server import Server

import apexz

LENGTH = 3 << 20
BASES = np.random.default_rng(1).choice(np.frombuffer(b"ACGT", "u1"), LENGTH).tobytes().decode()
FASTA = f">chr1\n{BASES}\n>chr2\n{BASES[::-1]}\n".encode()


@pytest.fixture(scope="module")
def packed() -> bytes:
    return apexz.compress(FASTA, profile="dense", block_size=4096)


@pytest.fixture
def url(packed: bytes, server: Server) -> str:
    (server.root / "g.apz").write_bytes(packed)
    return f"{server.url}/g.apz"


def test_a_first_region_takes_four_requests_at_most_and_a_further_two(url: str, server: Server):
    archive, most = apexz.open(url), 4
    for start in np.random.default_rng(2).integers(0, LENGTH - 20_000, 40).tolist():
        assert archive.fetch(f"chr1:{start + 1}-{start + 20_000}") == BASES[start : start + 20_000]
        assert len(server.requests) <= most
        server.requests, most = [], 2


def test_a_url_serves_wherever_a_path_does(url: str, server: Server, field, tmp_path: Path):
    assert apexz.open(url).decompress() == FASTA
    apexz.decompress_file(url, tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == FASTA
    with apexz.open(url + "?sig=1", "rt") as file:
        assert (file.readline(), file.name) == (">chr1\n", url)
    local = apexz.open(server.root / "g.apz")
    assert (apexz.open(url).sample(20, 100) == local.sample(20, 100)).all()
    for profile in ("default", "dense"):
        (server.root / "t").write_bytes(apexz.compress_array(field, abs=1e-4, profile=profile))
        array = pickle.loads(pickle.dumps(apexz.open(f"{server.url}/t")))
        assert (array[::-2, 7] == apexz.open(server.root / "t")[::-2, 7]).all()
    with pytest.raises(ValueError, match="only be read"):
        apexz.open(url, "wb")


def test_threads_share_their_requests(url: str, server: Server, packed: bytes):
    archive = apexz.open(url)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(archive.fetch, ["chr1"] * 8)) == {BASES}
    ranges = [headers["Range"][6:].split("-") for _, headers in server.requests]
    assert sum(int(last) + 1 - int(first) for first, last in ranges) <= len(packed)


def read_on(archive: apexz.Archive, first: int) -> None:
    for start in range(first, LENGTH, 300_000):
        assert archive["chr1"][start : start + 50] == BASES[start : start + 50]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_it_works_on_in_other_processes(url: str, server: Server, method: str):
    archive = apexz.open(apexz.Url(url, headers={"Authorization": "Bearer 1"}))
    process = multiprocessing.get_context(method).Process
    children = [process(target=read_on, args=(archive, first)) for first in (0, 100_000)]
    for child in children:
        child.start()
    read_on(archive, 200_000)
    for child in children:
        child.join()
        assert child.exitcode == 0
    assert {headers["Authorization"] for _, headers in server.requests} == {"Bearer 1"}


def test_errors_have_their_class_and_no_secret(url: str, server: Server):
    missing = apexz.Url(server.url.replace("//", "//me:s3cret@") + "/none?s3cret")
    assert repr(missing) == f"<apexz.Url {server.url}/none>"
    with pytest.raises(FileNotFoundError, match=f"^{server.url}/none: [^ ]* answered 404"):
        apexz.open(missing)
    with pytest.raises(FileNotFoundError, match="'s3://bucket/a'$"):
        apexz.open("s3://me:s3cret@bucket/a?s3cret")
    with pytest.raises(TypeError, match="^give a URL as a str: a path loses one of its slashes$"):
        apexz.open(Path(url + "?s3cret"))
    with pytest.raises(ValueError, match="negative"):
        apexz.open(apexz.Url(url, timeout=-1))

    archive = apexz.open(apexz.Url(url, timeout=1, retries=0))
    server.stalls = True
    with pytest.raises(TimeoutError, match="sent nothing for 1 s"):
        archive.read(LENGTH, 10)
    server.stalls = False
    assert archive.read(LENGTH, 10) == FASTA[LENGTH : LENGTH + 10]
    os.utime(server.root / "g.apz", (1, 1))
    with pytest.raises(OSError, match="has changed"):
        archive.read(LENGTH // 2, 10)


def test_ctrl_c_ends_the_wait_for_a_server(url: str, server: Server, request):
    # A job in the background of a shell starts with the signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    archive, server.stalls = apexz.open(url), True
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        archive.read(LENGTH, 10)
    assert time.monotonic() - start < 20
    server.stalls = False
    assert archive.read(LENGTH, 10) == FASTA[LENGTH : LENGTH + 10]


def test_a_server_that_ignores_ranges_gives_the_whole_file(url: str, server: Server):
    server.takes_ranges = False
    with pytest.warns(UserWarning, match="ignores range requests"):
        assert apexz.open(url)["chr2"][:9] == BASES[:-10:-1]


def certificate(folder: Path, name: str) -> tuple[Path, ssl.SSLContext]:
    path, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    files = ["-subj", f"/CN={name}", "-out", path, "-keyout", key]
    subprocess.run([*f"{command} {extensions}".split(), *files], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path, key)
    return path, context


def test_https_checks_the_certificate_and_tunnels_through_a_proxy(
    url: str, server: Server, monkeypatch: pytest.MonkeyPatch
):
    own, context = certificate(server.root, "own")
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    with Server(server.root, context) as secure:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate(server.root, "other")[0]))
        with pytest.raises(OSError, match="unknown issuer: SSL_CERT_FILE"):
            apexz.open(f"{secure.url}/g.apz")
        assert not secure.requests

        monkeypatch.setenv("SSL_CERT_FILE", str(own))
        assert apexz.open(f"{secure.url}/g.apz").decompress() == FASTA
        monkeypatch.setenv("https_proxy", server.url)
        private = apexz.Url(f"{secure.url}/g.apz", headers={"Key": "1"})
        assert apexz.open(private).decompress() == FASTA
        assert {(path, headers["Key"]) for path, headers in server.requests} == {
            (secure.url.removeprefix("https://"), None)
        }

        secure.moved_to = url
        with pytest.raises(OSError, match="from https to http"):
            apexz.open(f"{secure.url}/g.apz")
