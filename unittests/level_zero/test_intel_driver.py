# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The suite on Intel's real driver and compiler, as one model of GPU.

No kernel, fill or copy runs there, so the suite's checks of data fail. What counts is that the driver takes every call
that a test expects to work, and that its validation layer has nothing to say.
"""

import os
import re
import subprocess
import unittest
from pathlib import Path

from commands import CommandTest, setting

PROGRAMS = Path(setting("PROGRAMS"))
ON_THE_MODEL = {"FAKE_XE_MODEL": setting("MODEL"), "OFFLOAD_TEST_DEVICE": "level_zero"}
# Each model gets generated kernels of its own.
FIRST_SEEDS = {"b580": 4000, "lunar-lake": 4100, "a770": 4200, "max": 4300}

# These wait for a kernel's trap or destructor, or leave objects behind on purpose.
LEFT_OUT = (
    "ErrorHandlers.GetAnErrorThatNobodyWaitsFor*", "ErrorHandlers.GetAnErrorBeforeAWait*", "ErrorHandlers.WithoutOne*",
    "Graphs.KeepTheirProgramsAlive", "Graphs.AHeldLaunchKeepsTheVariables*", "Timelines.*WithoutShutdown",
    "ImplicitContext.IsNewInAForkedChild",
)

# The layer does not know zeContextCreateEx, and so counts a leak below zero.
LAYER_COMPLAINS = r"LEAK = \d|event deadlock|fake xe:"
# How the tests' helpers print a call that failed, and how a test's process ends if it crashes or hangs.
CALL_FAILED = r"\berror \d+: |Abort was called|ended with status 1[2-9]\d|watchdog:"


class IntelDriver(CommandTest):
    def run_blind(self, program: str, **variables: str) -> None:
        command = [setting("LAUNCHER"), str(PROGRAMS / program), "--gtest_filter=-" + ":".join(LEFT_OUT)]
        result = subprocess.run(command, env=os.environ | ON_THE_MODEL | variables, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, encoding="utf-8", errors="replace", check=False)
        complaints = []
        for part in result.stdout.split("[ RUN      ] "):
            lines = part.splitlines()
            complaints += [f"{lines[0]}: {line}" for line in lines if re.search(f"{LAYER_COMPLAINS}|{CALL_FAILED}", line)]
        self.assertEqual("\n".join(complaints), "")
        self.assertIn(result.returncode, (0, 1), result.stdout[-2000:])
        self.assertRegex(result.stdout, r"zeCommandListCreateImmediate = [1-9]")

    def run_own_tests(self, pattern: str, **variables: str) -> None:
        command = setting("LAUNCHER"), PROGRAMS / "offload-intel-driver-tests", "--gtest_filter=" + pattern
        result = self.execute(*command, status=0, **ON_THE_MODEL, **variables)
        self.assertNotRegex(result.stderr, LAYER_COMPLAINS)
        self.assertRegex(result.stdout, r"PASSED  \] [1-9]")

    def test_takes_the_calls_of_the_conformance_suite(self) -> None:
        settings: list[dict[str, str]] = [
            {}, {"OFFLOAD_BATCHING": "eager", "ZE_AFFINITY_MASK": "0"}, {"LIBOMPTARGET_LEVEL_ZERO_COMMAND_MODE": "async"}
        ]
        for variables in settings:
            with self.subTest(variables):
                self.run_blind("offload-conformance", **variables)

    def test_takes_the_calls_of_the_extensions(self) -> None:
        self.run_blind("offload-extension-tests")

    def test_takes_the_calls_of_the_backends_own_tests(self) -> None:
        self.run_blind("offload-level-zero-tests")

    def test_does_what_the_plugin_counts_on(self) -> None:
        self.run_own_tests("IntelDriver.*", OFFLOAD_BATCHING="0")

    def test_builds_every_test_kernel(self) -> None:
        self.run_own_tests("IntelCompiler.*")

    def test_builds_generated_kernels(self) -> None:
        seed = os.environ.get("OFFLOAD_TEST_SEED", str(FIRST_SEEDS[setting("MODEL")]))
        self.execute(PROGRAMS / "generated-kernel-tests", "--gtest_filter=GeneratedKernels.*", OFFLOAD_TEST_TARGET="spirv64",
                     OFFLOAD_TEST_WRITE_IMAGES="images", OFFLOAD_TEST_SEED=seed,
                     OFFLOAD_TEST_PROGRAMS=os.environ.get("OFFLOAD_TEST_PROGRAMS", "16"))
        self.run_own_tests("IntelCompiler.*", OFFLOAD_TEST_READ_IMAGES="images")


if __name__ == "__main__":
    unittest.main()
