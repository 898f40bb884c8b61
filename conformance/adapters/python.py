"""The Python package as a decoder for `apexz-conformance judge --batch`: python.py native|compat"""

import sys
from typing import Any

import apexz
from apexz.compat import aceapex, fsz


def stored(values: Any) -> bytes:
    """The values little-endian, in the order in which they lie in memory, as in the file."""
    return bytes(values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes("A"))


def native(file: bytes) -> bytes:
    with apexz.open(file) as opened:
        whole = opened.decompress()
    return whole if isinstance(whole, bytes) else header(file, whole.nbytes) + stored(whole)


def header(file: bytes, values_len: int) -> bytes:
    """What the original has in front of its values, as a .npy file does."""
    if not file.startswith(b"\x89APZ"):
        return b""
    with apexz.Archive(file) as archive:
        return bytes(archive.read(0, archive.size - values_len))


def compat(file: bytes) -> bytes:
    if file.startswith(b"FSZ1"):
        try:
            return stored(fsz.decompress(file))
        except RuntimeError as error:
            # As in FSZ, this stands for any failure past the header.
            raise error.__cause__ or error from None
    with aceapex.open(file) as archive:
        return bytes(archive.decompress(verify=True))


def main() -> None:
    decode = {"native": native, "compat": compat}[sys.argv[1]]
    files, answers = sys.stdin.buffer, sys.stdout.buffer
    while length := files.readline():
        try:
            original = decode(files.read(int(length)))
            answers.writelines([b"ok %d\n" % len(original), original])
        except (apexz.DecodeError, aceapex.DecodeError) as error:
            answers.write(f"refused {error}\n".encode())
        answers.flush()


if __name__ == "__main__":
    main()
