"""Times ZipNN on one thread, as bench-cpu times apexz. Argument: a safetensors file.

It is given the float tensors one by one, as its own tool for such files does.
"""

import sys
import time
from importlib.metadata import version

import torch
from safetensors.torch import load_file
from zipnn import ZipNN

ROUNDS = 3


def main(path: str) -> None:
    torch.set_num_threads(1)
    tensors = [tensor for tensor in load_file(path).values() if tensor.is_floating_point()]
    codec = ZipNN(input_format="torch", threads=1)
    times = []
    for _ in range(ROUNDS):
        # It overwrites what it compresses.
        copies = [tensor.clone() for tensor in tensors]
        start = time.process_time()
        packed = [codec.compress(tensor) for tensor in copies]
        middle = time.process_time()
        decoded = [codec.decompress(each) for each in packed]
        times.append((middle - start, time.process_time() - middle))
        if not all(map(torch.equal, tensors, decoded)):
            sys.exit("ZipNN decoded other values")
    print(f"version/zipnn {version('zipnn')}")
    print(f"zipnn/original {sum(tensor.nbytes for tensor in tensors)}")
    print(f"zipnn/stored {sum(map(len, packed))}")
    for way, each in zip(("compress", "decompress"), zip(*times, strict=True), strict=True):
        print(f"zipnn/{way} {min(each)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
