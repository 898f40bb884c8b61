"""Shows that a language model gives the same logits when its weights have been through apexz.

python bench/logits.py [MODEL [DEVICE]]

MODEL is a name on Hugging Face or a folder, with its weights in `model.safetensors`. This needs
PyTorch and transformers.
"""

import sys
import tempfile
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import cached_file

import apexz
from apexz import tensors

PROMPT = "Data that is written once and read many times should be"


def main(name: str = "HuggingFaceTB/SmolLM2-135M-Instruct", device: str = "cpu") -> None:
    model = AutoModelForCausalLM.from_pretrained(name, dtype="auto").to(device)
    tokens = AutoTokenizer.from_pretrained(name)(PROMPT, return_tensors="pt").to(device)
    expected = model(**tokens).logits
    with tempfile.TemporaryDirectory() as folder:
        original = Path(cached_file(name, "model.safetensors"))
        compressed, saved = Path(folder, "compressed.apz"), Path(folder, "saved.apz")
        apexz.compress_file(original, compressed)
        tensors.save_file(model.state_dict(), saved)
        for archive in (compressed, saved):
            for weight in model.parameters():
                weight.fill_(torch.nan)
            # The published file has tied weights only once.
            model.load_state_dict(tensors.load_file(archive, device, framework="pt"), strict=False)
            if not model(**tokens).logits.equal(expected):
                sys.exit(f"{archive.name}: the logits differ")
            size = archive.stat().st_size
            print(f"{archive.name}: {size:,} bytes, and all {expected.numel():,} logits are equal")


if __name__ == "__main__":
    with torch.no_grad():
        main(*sys.argv[1:])
