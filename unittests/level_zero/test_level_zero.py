# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""offload-info and the example, with and without Level Zero."""

import unittest

from commands import CommandTest, setting


class Programs(CommandTest):
    def test_example_runs_on_the_gpu_and_leaks_nothing(self) -> None:
        result = self.execute(setting("LAUNCHER"), setting("HEAT"), "40", "9")
        self.assertRegex(result.stdout, "on Simulated Level Zero GPU: .*, correct")
        self.assertRegex(result.stderr, r"zeModuleCreate = 1\b")
        self.assertNotIn("LEAK", result.stderr)

    def test_info_says_that_there_is_no_loader(self) -> None:
        self.write("libze_loader.so.1", "not a library")
        output = self.execute(setting("INFO"), LD_LIBRARY_PATH=str(self.folder)).stdout
        self.assertRegex(output, r"no devices reason +the driver cannot be loaded: .*libze_loader\.so\.1")

    def test_info_says_that_there_is_no_driver(self) -> None:
        output = self.execute(setting("LAUNCHER"), setting("INFO"), FAKE_ZE_DRIVERS="0").stdout
        self.assertRegex(output, "no devices reason +the loader found no working GPU driver: zeInit")


if __name__ == "__main__":
    unittest.main()
