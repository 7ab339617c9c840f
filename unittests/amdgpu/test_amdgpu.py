# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Whole programs on the simulated AMD GPUs: offload-info, the example, and upstream's liboffload beside ours."""

import json
import unittest
from pathlib import Path
from typing import Any

from commands import Argument, CommandTest, setting


class Tools(CommandTest):
    def platform(self, *launcher: Argument, **environment: str) -> Any:
        report = self.execute(*launcher, setting("INFO"), "--json", status=0, **environment).stdout
        return next(each for each in json.loads(report)["platforms"] if each["backend"] == "amdgpu")

    def reason_for_no_devices(self, *launcher: Argument, **environment: str) -> str:
        platform = self.platform(*launcher, **environment)
        self.assertEqual(platform["devices"], [])
        reason: str = platform["no_devices_reason"]
        self.assertIn(reason, self.execute(*launcher, setting("INFO"), status=0, **environment).stdout)
        return reason

    def test_both_gpus_are_listed(self) -> None:
        first, second = self.platform(setting("LAUNCHER"))["devices"]
        self.assertEqual((first["architecture"], first["lanes"], first["group_memory"]), ("gfx90a", 64, 65536))
        self.assertNotEqual(first["uid"], second["uid"])

    def test_gpu_with_narrow_waves_is_described(self) -> None:
        first, _ = self.platform(setting("LAUNCHER"), FAKE_KFD_GFX_VERSION="100300")["devices"]
        self.assertEqual((first["architecture"], first["lanes"]), ("gfx1030", 32))

    def test_without_the_kernel_driver(self) -> None:
        reason = self.reason_for_no_devices(setting("LAUNCHER"), FAKE_KFD_MISSING="1")
        self.assertIn("/dev/kfd cannot be opened: No such file", reason)

    def test_without_rocr(self) -> None:
        # The plugin looks there last, and would find the machine's own.
        if Path("/opt/rocm/lib/libhsa-runtime64.so.1").exists():
            self.assertEqual(len(self.platform(setting("LAUNCHER"))["devices"]), 2)
            return
        self.write("libhsa-runtime64.so.1", "not a library")
        hidden = f"LD_LIBRARY_PATH={self.folder}:{Path(setting('LAUNCHER')).parent}"
        self.assertIn("libhsa-runtime64.so.1", self.reason_for_no_devices(setting("LAUNCHER"), "env", hidden))

    def test_with_every_gpu_hidden(self) -> None:
        self.assertIn("ROCR_VISIBLE_DEVICES", self.reason_for_no_devices(setting("LAUNCHER"), ROCR_VISIBLE_DEVICES="-1"))

    def test_example_runs_unchanged(self) -> None:
        result = self.execute(setting("LAUNCHER"), setting("HEAT"), "96", "10", status=0, CUDA_VISIBLE_DEVICES="")
        self.assertRegex(result.stdout, "on gfx90a: .* correct")


class Upstream(CommandTest):
    def results(self, libraries: str) -> str:
        command = setting("LAUNCHER"), setting("COMPARISON"), setting("IMAGES")
        return self.execute(*command, status=0, LD_LIBRARY_PATH=libraries).stdout

    def test_drop_in_gives_the_same_results(self) -> None:
        theirs = self.results(setting("UPSTREAM"))
        self.assertIn("readConstructed: 100 101 102", theirs)
        self.assertEqual(self.results(setting("DROP_IN")), theirs)


if __name__ == "__main__":
    unittest.main()
