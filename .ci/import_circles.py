#!/usr/bin/env python3
"""Fails if files of a crate import each other in a circle. The arguments are `src` folders.

A name counts for the file that defines it, whichever module passes it on. Tests do not count.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Name = tuple[str, ...]
USE = re.compile(r"\buse ([^;]*);")
REEXPORT = re.compile(r"\bpub(?:\([^)]*\))? use [^;]*;")
# An exported macro calls itself through the root, wherever it is defined.
OWN_MACRO = re.compile(r"\$crate::\w+!")
PATH = re.compile(r"\w+(?:::\w+)*")


def imports(tree: str) -> Iterator[tuple[str, Name]]:
    """Each name that a `use` tree brings in, with its path."""
    prefixes: list[Name] = [()]
    for path, alias, opens, closes in re.findall(r"([\w:]*\w)(?: as (\w+))?(::\{)?|(\})", tree):
        name = prefixes[-1] + tuple(part for part in path.split("::") if part != "self")
        if closes:
            prefixes.pop()
        elif opens:
            prefixes.append(name)
        else:
            yield alias or name[-1], name


class Crate:
    def __init__(self, folder: Path) -> None:
        self.files: dict[Name, Path] = {}
        self.imports: dict[Name, dict[str, Name]] = {}
        self.code: dict[Name, str] = {}
        for file in folder.rglob("*.rs"):
            parts = file.relative_to(folder).with_suffix("").parts
            module = parts[:-1] if parts[-1] in ("lib", "mod") else parts
            text = re.sub(r'//.*|"[^"\n]*"', "", file.read_text().split("\nmod tests {")[0])
            self.files[module] = file
            self.imports[module] = dict(it for tree in USE.findall(text) for it in imports(tree))
            self.code[module] = OWN_MACRO.sub("", REEXPORT.sub("", text))

    def owner(self, module: Name, path: Name) -> Name | None:
        """The module that defines what `path` means in `module`, unless that is a module itself."""
        if not path:
            return None
        first, rest = path[0], path[1:]
        if first in ("crate", "super"):
            return self.owner(() if first == "crate" else module[:-1], rest)
        if rest and (*module, first) in self.files:
            return self.owner((*module, first), rest)
        target = self.imports[module].get(first)
        if target and target[0] != first:
            return self.owner(module, target + rest)
        return None if (*module, first) in self.files else module

    def circle(self) -> list[Path]:
        graph = {}
        for module, code in self.code.items():
            owners = {self.owner(module, tuple(path.split("::"))) for path in PATH.findall(code)}
            graph[module] = {owner for owner in owners if owner not in (None, module)}
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            return [self.files[module] for module in reversed(error.args[1])]
        return []


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        if circle := Crate(Path(folder)).circle():
            sys.exit("a circle of imports: " + " -> ".join(map(str, circle)))
