# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks that the product's includes point one way, as layers.txt says, and form no circle."""

import re
import sys
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
SUFFIXES = ".c", ".cpp", ".h", ".hpp"
# Where includes are looked for, after the file's own folder.
SEARCHED = ".", "liboffload", "plugins", "compiler", "adapters", "tools/offload-bench"
NOT_PRODUCT = "unittests", "device_code/tests"
# The folders below these belong to them.
WHOLE = "include", "compiler", "tools"


@dataclass
class Layer:
    folder: Path
    height: int
    allowed: list[Path] | None

    def may_include(self, other: "Layer") -> bool:
        is_allowed = self.allowed is None or any(map(other.folder.is_relative_to, self.allowed))
        return other is self or (other.height < self.height and is_allowed)


def read_layers(text: str) -> dict[Path, Layer]:
    layers = {}
    for height, line in enumerate(text.splitlines()):
        folders, colon, allowed = line.partition("#")[0].partition(":")
        for folder in map(Path, folders.split()):
            layers[folder] = Layer(folder, height, list(map(Path, allowed.split())) if colon else None)
    return layers


def layer_of(file: Path, layers: dict[Path, Layer]) -> Layer | None:
    folders = file.parents if file.parts[0] in WHOLE else [file.parent]
    return next((layers[folder] for folder in folders if folder in layers), None)


def problems(sources: dict[Path, str], layers: dict[Path, Layer]) -> list[str]:
    """A header and the source of its name count as one unit."""
    found = []
    units: dict[Path, set[Path]] = {}
    for file, text in sources.items():
        layer = layer_of(file, layers)
        if layer is None:
            found.append(f"{file}: its folder is not in layers.txt")
            continue
        for name in INCLUDE.findall(text):
            candidates = [file.parent / name, *(Path(folder, name) for folder in SEARCHED)]
            included = next((path for path in candidates if path in sources), None)
            if ".." in Path(name).parts:
                found.append(f"{file}: '{name}' is not spelt from a searched folder")
            if included is None or included.with_suffix("") == file.with_suffix(""):
                continue
            units.setdefault(file.with_suffix(""), set()).add(included.with_suffix(""))
            if (below := layer_of(included, layers)) and not layer.may_include(below):
                found.append(f"{file}: {layer.folder} may not include {included}")
    try:
        TopologicalSorter(units).prepare()
    except CycleError as circle:
        found.append("a circle of includes: " + " <- ".join(map(str, circle.args[1])))
    return found


def main(root: Path, files: list[Path]) -> int:
    paths = [file.relative_to(root) for file in files if file.suffix in SUFFIXES]
    product = [path for path in paths if not any(map(path.is_relative_to, NOT_PRODUCT))]
    layers = read_layers(Path(__file__).with_suffix(".txt").read_text(encoding="utf-8"))
    found = problems({path: (root / path).read_text(encoding="utf-8") for path in product}, layers)
    print(*found, sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), list(map(Path, sys.argv[2:]))))
