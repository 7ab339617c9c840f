# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Derives the repetitive parts of the API from its headers.

Usage: generate.py HEADER_FOLDER OUTPUT_FOLDER
"""

import sys
from pathlib import Path

import entry_points
import headers
from description import Function, parse_header
from reference import reference


def main(header_folder: Path, output: Path) -> None:
    standard = parse_header(header_folder / "OffloadAPI.h")
    extensions = parse_header(header_folder / "OffloadExt.h")
    everything = standard + extensions
    functions = [item for item in everything if isinstance(item, Function)]
    files = {
        "include/offload/OffloadAPIDerived.h": headers.derived_declarations(standard),
        "include/offload/OffloadExtDerived.h": headers.derived_declarations(extensions),
        "include/offload/OffloadPrintDeclarations.inc": headers.printer_declarations(everything),
        "include/offload/OffloadPrintDefinitions.inc": headers.printer_definitions(everything),
        "api/Implementations.inc": entry_points.implementation_declarations(functions),
        "api/EntryPoints.inc": entry_points.entry_points(functions),
        "api/Forwarders.inc": entry_points.forwarders(
            [item for item in standard if isinstance(item, Function)]
        ),
        "api/ErrorNames.inc": entry_points.error_names(standard),
        "api/exports.map": entry_points.version_script(functions),
        "api/api.md": reference(everything),
    }
    for name, text in files.items():
        path = output / name
        # An unchanged file keeps its time, so that nothing is rebuilt.
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
