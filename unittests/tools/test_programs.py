# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""offload-info and the example, on the host and on simulated GPUs."""

import json
import shutil
import unittest
from pathlib import Path
from typing import Any

from commands import NO_GPUS, Argument, CommandTest, setting


class ProgramTest(CommandTest):
    def platforms(self, *launcher: Argument, **variables: str) -> dict[str, Any]:
        report = json.loads(self.execute(*launcher, setting("INFO"), "--json", status=0, **variables).stdout)
        return {platform["backend"]: platform for platform in report["platforms"]}


class OnHost(ProgramTest):
    def test_json_describes_the_host(self) -> None:
        host = self.platforms(OFFLOAD_HOST_THREADS="3")["host"]
        (device,) = host["devices"]
        self.assertNotIn("no_devices_reason", host)
        self.assertEqual((device["type"], device["compute_units"], device["lanes"]), ("host", 3, 32))
        self.assertEqual(device["max_group_shape"], [1024, 1024, 1024])
        self.assertIn(f"MemTotal: {device['memory'] // 1024} kB", " ".join(Path("/proc/meminfo").read_text().split()))

    def test_table_agrees_with_json(self) -> None:
        (device,) = self.platforms()["host"]["devices"]
        table = self.execute(setting("INFO")).stdout
        self.assertIn(f"Device 0: {device['name']}\n", table)
        self.assertRegex(table, r"group memory +256 KiB\n")

    def test_info_refuses_bad_arguments_and_settings(self) -> None:
        self.assertIn("'--jason'", self.execute(setting("INFO"), "--jason", status=2).stderr)
        result = self.execute(setting("INFO"), status=1, OFFLOAD_HOST_THREADS="many")
        self.assertIn("OFFLOAD_HOST_THREADS", result.stderr)

    def test_example_is_correct_at_any_size(self) -> None:
        (device,) = self.platforms()["host"]["devices"]
        for size, steps in ("8", "1"), ("67", "51"), ("300", "20"):
            output = self.execute(setting("HEAT"), size, steps, status=0, **NO_GPUS).stdout
            self.assertRegex(output, rf"^{steps} steps of {size} x {size} cells on .* ms, correct\n$")
            self.assertIn(device["name"], output)

    def test_example_notices_a_wrong_result(self) -> None:
        example = Path(shutil.copy(setting("HEAT"), self.folder))
        source = Path(setting("HEAT_KERNEL")).read_text(encoding="utf-8")
        self.write("wrong.c", source.replace("Old[At + Size]", "Old[At]"))
        self.execute(setting("COMPILER"), "wrong.c", "-o", "heat_kernel.bin", "--target=host")
        self.assertIn("WRONG", self.execute(example, "64", "5", status=1, LD_LIBRARY_PATH=setting("LIBRARIES")).stdout)

    def test_example_refuses_bad_arguments(self) -> None:
        self.assertIn("usage", self.execute(setting("HEAT"), "12x", status=1).stderr)


class OnFakeCuda(ProgramTest):
    def test_info_lists_both_gpus(self) -> None:
        first, second = self.platforms(setting("LAUNCHER"))["cuda"]["devices"]
        self.assertEqual(first["type"], "gpu")
        self.assertNotEqual(first["uid"], second["uid"])

    def test_info_says_why_there_are_no_gpus(self) -> None:
        self.write("libcuda.so.1", "not a library")
        broken = {"LD_LIBRARY_PATH": str(self.folder)}
        cuda = self.platforms(**broken)["cuda"]
        self.assertEqual(cuda["devices"], [])
        self.assertIn("libcuda.so.1", cuda["no_devices_reason"])
        self.assertIn(cuda["no_devices_reason"], self.execute(setting("INFO"), status=0, **broken).stdout)

    def test_example_prefers_the_gpu(self) -> None:
        gpu = self.platforms(setting("LAUNCHER"))["cuda"]["devices"][0]
        output = self.execute(setting("LAUNCHER"), setting("HEAT"), "40", "9").stdout
        self.assertIn(f"on {gpu['name']}: ", output)
        self.assertIn(", correct", output)


if __name__ == "__main__":
    unittest.main()
