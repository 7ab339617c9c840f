# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The MPI example, and what offload-compile and offload-info tell of kernels."""

import json
import re
import unittest
from typing import Any

from commands import NO_GPUS, Argument, CommandTest, setting

SOURCE = """#include <gpuintrin.h>
__attribute__((reqd_work_group_size({shape}))) {kind} void scale(const float *restrict In, float *Out, int Count) {{
  *Out = *In * Count;
}}
"""


class Mpi(CommandTest):
    def checksums(self, *launcher: Argument, size: str, **variables: str) -> set[str]:
        found = set()
        for ranks in "124":
            command = *launcher, setting("MPIEXEC"), "-n", ranks, setting("HEAT_MPI"), size, "12"
            output = self.execute(*command, status=0, **variables).stdout
            match = re.search(rf"on {ranks} ranks: .* checksum (\w+), correct", output)
            assert match, output
            found.add(match[1])
        return found


class MpiOnHost(Mpi):
    def test_ranks_do_not_change_the_result(self) -> None:
        # With 8, some ranks have a single row.
        small, large = (self.checksums(size=size, **NO_GPUS) for size in ("8", "67"))
        self.assertEqual((len(small), len(large)), (1, 1))
        self.assertNotEqual(small, large)


class MpiOnFakeCuda(Mpi):
    def test_ranks_do_not_change_the_result(self) -> None:
        self.assertEqual(len(self.checksums(setting("LAUNCHER"), size="67")), 1)


class Kernels(CommandTest):
    def compile(self, *options: str, shape: str = "8, 4, 2", kind: str = "__gpu_kernel", status: int = 0) -> str:
        self.write("k.c", SOURCE.format(shape=shape, kind=kind))
        return self.execute(setting("COMPILER"), "k.c", "-o", "k.bin", *options, status=status).stderr

    def described(self, image: str = "k.bin") -> Any:
        return json.loads(self.execute(setting("INFO"), image, "--json").stdout)["kernels"]

    def test_bare_images_and_debug_builds_keep_the_description(self) -> None:
        for target, form in ("host", "host"), ("compute_80", "ptx"), ("gfx942", "hsaco"), ("spirv64", "spirv"):
            for option in "-O0", "-g":
                with self.subTest(target=target, option=option):
                    self.compile(f"--target={target}", f"--emit={form}", option)
                    (kernel,) = self.described()
                    self.assertEqual((kernel["target"], kernel["required_group_size"]), (target, [8, 4, 2]))
                    self.assertEqual(
                        [(each["name"], each["type"], each["qualifiers"]) for each in kernel["parameters"]],
                        [("In", "float*", ["const", "restrict"]), ("Out", "float*", []), ("Count", "int", [])],
                    )

    def test_arrays_atomics_and_references_are_spelt_out(self) -> None:
        wanted = {
            "const float (*Rows)[4][8]": ("float(*)[4][8]", ["const"]),
            "const Row *Named": ("Row*", ["const"]),
            "const char *(**Deep)[]": ("const char*(**)[]", []),
            "volatile _Atomic(int) *Count": ("_Atomic(int)*", ["volatile"]),
            "const int &&Moved": ("int&&", ["const"]),
        }
        kernel = f'extern "C" __gpu_kernel void k({", ".join(wanted)}) {{}}'
        self.write("k.cpp", f"#include <gpuintrin.h>\ntypedef int Row[2];\n{kernel}\n")
        self.execute(setting("COMPILER"), "k.cpp", "-o", "k.bin", "--target=host,compute_80,gfx942,spirv64", status=0)
        self.assertEqual(
            [[(each["type"], each["qualifiers"]) for each in found["parameters"]] for found in self.described()],
            [list(wanted.values())] * 4,
        )

    def test_table_has_a_line_for_each_parameter(self) -> None:
        self.compile("--target=host")
        table = self.execute(setting("INFO"), "k.bin").stdout
        self.assertRegex(table, r"required group size +8 4 2\n")
        self.assertRegex(table, r"\n  In +float\* +0 +8 +pointer +global +none +const restrict\n")
        self.assertRegex(table, r"registers +unknown\n")

    def test_what_an_image_does_not_record_is_null(self) -> None:
        self.write("k.ptx", ".version 7.0\n.target sm_52\n.visible .entry k(.param .u64 a) { ret; }\n")
        (kernel,) = self.described("k.ptx")
        known = {key: value for key, value in kernel["parameters"][0].items() if value is not None}
        self.assertEqual(known, {"offset": 0, "size": 8})
        self.assertEqual([kernel[key] for key in ("max_group_size", "static_shared_memory", "registers")], [None] * 3)

    def test_bad_required_groups_are_refused(self) -> None:
        for shape in "8, 4", "0, 1, 1", "64, 64, 1", "-1, 1, 1", "1.5, 1, 1":
            self.assertIn("three positive integers", self.compile("--target=host", shape=shape, status=1))
        self.assertIn("only a kernel", self.compile("--target=host", kind="", status=1))

    def test_bad_files_are_refused(self) -> None:
        self.assertIn("absent.bin", self.execute(setting("INFO"), "absent.bin", status=1).stderr)
        self.assertIn("no format", self.execute(setting("INFO"), self.write("t", "text"), status=1).stderr)


if __name__ == "__main__":
    unittest.main()
