# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs upstream's liboffload of one generation beside our drop-in for it, on the fake CUDA driver."""

import json
import unittest
from pathlib import Path
from subprocess import CompletedProcess

from commands import Argument, CommandTest, setting

GENERATION = setting("GENERATION")
UPSTREAM = Path(setting("UPSTREAM"))
DROP_IN = Path(setting("DROP_IN"))
UPSTREAM_LIBRARY = UPSTREAM / "lib" / DROP_IN.name
# An install from a newer system brings its own C library, and a script that starts programs on it.
LOADER = [UPSTREAM / "run"] if (UPSTREAM / "run").exists() else []

Difference = tuple[str, ...]


def listed_differences() -> set[Difference]:
    lines = Path(__file__).with_name("differences.txt").read_text(encoding="utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines if line and not line.startswith("#")]
    return {tuple(row[1:]) for row in rows if GENERATION in row[0].split()}


class Comparison(CommandTest):
    def simulate(self, *command: Argument, libraries: Argument) -> CompletedProcess[str]:
        images = setting("IMAGES")
        return self.execute(
            setting("LAUNCHER"), *command, status=0, LD_LIBRARY_PATH=str(libraries), FAKE_CUDA_IMAGE_PATH=images
        )

    def on_upstream(self, *command: Argument) -> str:
        return self.simulate(*LOADER, *command, libraries="" if LOADER else UPSTREAM_LIBRARY.parent).stdout

    def on_drop_in(self, *command: Argument) -> str:
        result = self.simulate(*command, libraries=DROP_IN.parent)
        self.assertEqual(result.stderr, "")
        return result.stdout

    def exports(self, library: Path) -> set[str]:
        listing = self.execute("nm", "--dynamic", "--defined-only", "--with-symbol-versions", library).stdout
        return {name for _, kind, name in map(str.split, listing.splitlines()) if kind != "A"}

    def test_exports_are_upstreams(self) -> None:
        wanted = {name for name in self.exports(UPSTREAM_LIBRARY) if name.startswith("ol")}
        self.assertEqual(len(wanted), 2 * {"22": 35, "23": 41}[GENERATION])
        self.assertIn("olInit@@VERS1.0", wanted)
        self.assertEqual(self.exports(DROP_IN), wanted)

    def test_answers_differ_only_as_listed(self) -> None:
        command = setting("ANSWERS"), setting("IMAGES")
        theirs = [line.split(" | ") for line in self.on_upstream(*command).splitlines()]
        ours = [line.split(" | ") for line in self.on_drop_in(*command).splitlines()]
        self.assertEqual([call for call, _ in theirs], [call for call, _ in ours])
        self.assertGreater(len(ours), 250)
        pairs = zip(theirs, ours)
        found: set[Difference] = {(call, old, new) for (call, old), (_, new) in pairs if old != new}
        listed = listed_differences()
        report = [f"not listed: {' | '.join(each)}" for each in sorted(found - listed)]
        report += [f"listed, but gone: {' | '.join(each)}" for each in sorted(listed - found)]
        if report:
            self.fail("\n".join(report))

    def test_upstreams_device_info_sees_the_same_gpus(self) -> None:
        def gpus(report: str) -> list[dict[str, str]]:
            blocks = [block.strip().splitlines()[1:] for block in report.split("\n\n") if "Backend: CUDA" in block]
            return [dict(line.split(": ", 1) for line in block) for block in blocks]

        tool = UPSTREAM / "bin/llvm-offload-device-info"
        report = self.on_drop_in(*LOADER, tool)
        self.assertIn("Num Devices: 3\n", report)
        self.assertIn("Platform Vendor Name: liboffload\n", report)
        ours, theirs = gpus(report), gpus(self.on_upstream(tool))
        self.assertEqual((len(ours), len(theirs)), (2, 2))
        for new, old in zip(ours, theirs):
            self.assertEqual(new.keys(), old.keys())
            changed = [key for key in new if new[key] != old[key]]
            self.assertEqual(changed, ["Platform Vendor Name", "Work Group Shared Mem Size"])

    def test_bench_measures_upstream_as_its_peer(self) -> None:
        report = json.loads(self.on_upstream(setting("BENCH"), "--quick", "--json", "--peer", UPSTREAM_LIBRARY))
        self.assertEqual(report["peer"], str(UPSTREAM_LIBRARY))
        rows = [row for row in report["rows"] if "driver" in row["values"]]
        self.assertTrue(rows)
        for row in rows:
            needs_extensions = row["id"] == "graph" or row["id"].startswith("strided-")
            self.assertEqual("peer" in row["values"], not needs_extensions, row["id"])


if __name__ == "__main__":
    unittest.main()
