# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The lint of includes."""

import sys
import unittest

from commands import CommandTest, setting


class Layers(CommandTest):
    def lint(self, status: int, **sources: str) -> str:
        """Each keyword is a header's path, with __ for a slash, and its value what that includes."""
        files = [
            self.write(name.replace("__", "/") + ".h", "".join(f'#include "{each}.h"\n' for each in included.split()))
            for name, included in sources.items()
        ]
        return self.execute(sys.executable, setting("LINT"), self.folder, *files, status=status).stdout

    def test_includes_may_point_down(self) -> None:
        self.lint(0, liboffload__queue__Queue="device/Device support/Error", liboffload__device__Device="", support__Error="")

    def test_an_include_upwards_fails(self) -> None:
        self.assertIn("may not include", self.lint(1, liboffload__device__Device="queue/Queue", liboffload__queue__Queue=""))

    def test_folders_of_one_line_stay_apart(self) -> None:
        self.assertIn("may not include", self.lint(1, plugins__cuda__Queue="host/Job", plugins__host__Job=""))

    def test_the_core_names_no_backend(self) -> None:
        self.assertIn("may not include", self.lint(1, liboffload__queue__Queue="cuda/Queue", plugins__cuda__Queue=""))

    def test_a_circle_through_a_source_fails(self) -> None:
        source = self.write("support/Egg.cpp", '#include "support/Hen.h"\n')
        headers = self.write("support/Egg.h", ""), self.write("support/Hen.h", '#include "support/Egg.h"\n')
        result = self.execute(sys.executable, setting("LINT"), self.folder, source, *headers, status=1)
        self.assertRegex(result.stdout, "a circle of includes: .*Egg")

    def test_an_unlisted_folder_fails(self) -> None:
        self.assertIn("not in layers.txt", self.lint(1, liboffload__novelty__Thing=""))


if __name__ == "__main__":
    unittest.main()
