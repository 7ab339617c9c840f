# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""For tests that run programs. CMake passes their paths in TEST_* variables."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

Argument = str | Path

# Level Zero takes an empty mask for none at all, so it gets a device that does not exist.
NO_GPUS = {"CUDA_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": "-1", "ZE_AFFINITY_MASK": "9999"}


def setting(name: str) -> str:
    return os.environ["TEST_" + name]


class CommandTest(unittest.TestCase):
    """Each test runs its commands in an empty folder of its own."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="offload-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def execute(self, *command: Argument, status: int = 0, **variables: str) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            command, cwd=self.folder, env=os.environ | variables, capture_output=True, encoding="utf-8", check=False
        )
        self.assertEqual(result.returncode, status, f"{command}\n{result.stdout}{result.stderr}")
        return result
