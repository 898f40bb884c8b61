#!/usr/bin/env python3
"""Writes THIRD-PARTY.txt, the notices of the code that the wheel and the npm package embed.

The texts come from the crates' own sources. With --check, it only fails if the file is out of date.
"""

import argparse
import json
import re
import subprocess
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
NOTICES = HERE / "THIRD-PARTY.txt"
TARGETS = {
    "python": ["x86_64-unknown-linux-gnu", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"],
    "wasm": ["wasm32-unknown-unknown"],
}
PREFACE = """\
The Python and npm packages of apexz contain some or all of the third-party code below. Where its
authors offer a choice of licences that includes MIT, apexz uses it under MIT, unless they ship no
text for that.
"""

Crate = dict[str, Any]


def cargo(binding: str, *arguments: str) -> str:
    manifest = HERE.parent / "bindings" / binding / "Cargo.toml"
    command = ["cargo", *arguments, "--quiet", "--locked", f"--manifest-path={manifest}"]
    return subprocess.check_output(command, cwd=HERE, text=True)


def linked_crates(binding: str) -> Iterator[Crate]:
    """The crates of others in a binding. Macros and build scripts leave no code of theirs in it."""
    targets = [f"--target={target}" for target in TARGETS[binding]]
    tree = cargo(binding, "tree", "--edges=normal,no-proc-macro", "--prefix=none", *targets)
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    for crate in json.loads(cargo(binding, "metadata", "--format-version=1"))["packages"]:
        if crate["source"] and (crate["name"], crate["version"]) in linked:
            yield crate


def notices(crate: Crate) -> Iterator[tuple[str, str]]:
    """The name and the licence text of each work in a crate."""
    folder = Path(crate["manifest_path"]).parent
    files = sorted(folder.glob("[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]*"))
    if " AND " not in crate["license"]:
        files = [file for file in files if "MIT" in file.name.upper()] or files
    # MIT's text needs the authors' own copyright line. Apache's is the same for everyone.
    if not files and re.fullmatch(r"MIT(/| OR )Apache-2\.0", crate["license"]):
        files = [HERE.parent / "LICENSE-APACHE"]
    if not files:
        sys.exit(f"{crate['name']} has no licence file in {folder}")
    for file in [*files, *sorted(folder.glob("NOTICE*"))]:
        yield crate["name"], file.read_text("utf-8")
    if crate["name"] == "zstd-sys":
        yield "libzstd", (folder / "zstd/LICENSE").read_text("utf-8")
        source = (folder / "zstd/lib/dictBuilder/divsufsort.c").read_text("utf-8")
        yield "libdivsufsort (in libzstd)", re.sub(r"(?m)^[ /]\* ?", "", source.split("*/")[0])


def render() -> str:
    # Toolchains keep the standard library's notice in their docs, which may not be installed.
    works = [("the Rust standard library", (HERE / "rust-std.txt").read_text("utf-8"))]
    works += [work for name in TARGETS for crate in linked_crates(name) for work in notices(crate)]
    names = defaultdict(set)
    for name, text in works:
        names[textwrap.dedent(text).strip()].add(name)
    sections = sorted((", ".join(sorted(group)), text) for text, group in names.items())
    return PREFACE + "".join(f"\n{'=' * 80}\n{title}\n\n{text}\n" for title, text in sections)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        NOTICES.write_text(render(), "utf-8")
    elif NOTICES.read_text("utf-8") != render():
        sys.exit(f"{NOTICES.name} is out of date: run licenses/update.py")


if __name__ == "__main__":
    main()
