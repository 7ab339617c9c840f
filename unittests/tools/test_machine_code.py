# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What no simulator can tell from a kernel's results: the order and scope of atomics, and whether the code is good."""

import re
import struct
import unittest
from collections.abc import Callable
from itertools import product

from commands import setting
from compiling import CompilerTest, kernel

ORDERS = "RELAXED", "ACQUIRE", "RELEASE", "ACQ_REL", "SEQ_CST"
SCOPES = "WRKGRP", "DEVICE", "SYSTEM"
UPDATES = "fetch_add", "fetch_sub", "fetch_and", "fetch_or", "fetch_xor", "fetch_nand", "fetch_max", "exchange_n"
TILE = "[[clang::loader_uninitialized]] static __gpu_local float Tile[64];"


def atomics(order: str, scope: str) -> str:
    """A kernel for each operation and width, which does nothing else with the memory."""
    calls = {name: f"{name}(P, V, __ATOMIC_{order}" for name in UPDATES}
    calls["compare"] = f"compare_exchange_n(P, &V, 7, 0, __ATOMIC_{order}, __ATOMIC_RELAXED"
    return "#include <gpuintrin.h>\n" + "".join(
        f"__gpu_kernel void {name}{bits}(uint{bits}_t *P, uint{bits}_t V) "
        f"{{ P[99] = __scoped_atomic_{call}, __MEMORY_SCOPE_{scope}); }}\n"
        for (name, call), bits in product(calls.items(), (8, 16, 32, 64))
    )


def spirv_instructions(module: bytes) -> list[tuple[int, tuple[int, ...]]]:
    words = struct.unpack(f"<{len(module) // 4}I", module)
    instructions, start = [], 5
    while start < len(words):
        end = start + (words[start] >> 16)
        instructions.append((words[start] & 0xFFFF, words[start + 1 : end]))
        start = end
    return instructions


class MachineCodeTest(CompilerTest):
    def disassemble(self, source: str, *options: str) -> str:
        self.compile(source, *options)
        return self.execute(setting("OBJDUMP"), "-d", "image").stdout


class Printing(MachineCodeTest):
    def test_nvidias_driver_gets_only_the_formats_that_it_knows(self) -> None:
        known = r'"%d %-8s %+08.3f %llx 100%%\n", 1, Text, 2.0, 3ULL', r'"done\n"'
        unknown = (
            '"%zu", sizeof(int)',
            '"%hhd", 1',
            '"%*d", 1, 2',
            '"%.*s", 1, Text',
            '"%.3s", Text',
            "Text, 1",
            '"' + "%d" * 33 + '"' + ", 1" * 33,
        )
        for arguments in known + unknown:
            source = f"#include <gpuintrin.h>\n#include <stdio.h>\n__gpu_kernel void say(char *Text) {{ printf({arguments}); }}\n"
            code = self.compile(source, "--emit=ptx").decode()
            self.assertEqual(bool(re.search(r"\.extern \.func .* vprintf", code)), arguments in known, arguments)
            self.assertEqual("__offload_service_output" in code, arguments in unknown, arguments)


class MemoryOrder(MachineCodeTest):
    def test_ptx(self) -> None:
        for order, (scope, reach) in product(ORDERS, zip(SCOPES, ("cta", "gpu", "sys"))):
            kernels = self.compile(atomics(order, scope), "--emit=ptx").decode().split(".entry")[1:]
            self.assertEqual(len(kernels), 36)
            # The sequence that NVIDIA's ABI gives for seq_cst.
            wanted = [f"fence.sc.{reach}", f"atom.acquire.{reach}"] if order == "SEQ_CST" else [f"atom.{order.lower()}.{reach}"]
            for code in kernels:
                self.assertEqual(re.findall(r"(?:fence|atom)\.\w+\.\w+", code), wanted, code)

    def test_amdgpu(self) -> None:
        for order, scope in product(ORDERS, SCOPES):
            listing = self.disassemble(atomics(order, scope), "--emit=hsaco", "--target=gfx90a")
            kernels = re.split(r"\n\w+ <\w+>:", listing)[1:]
            self.assertEqual(len(kernels), 36)
            acquires, releases = order not in ("RELAXED", "RELEASE"), order not in ("RELAXED", "ACQUIRE")
            for code in kernels:
                self.assertEqual("buffer_wbinvl1" in code, acquires and scope != "WRKGRP", code)
                self.assertEqual("buffer_invl2" in code, acquires and scope == "SYSTEM", code)
                self.assertEqual("buffer_wbl2" in code, releases and scope == "SYSTEM", code)

    def test_spirv(self) -> None:
        constant, updates, both_memories = 43, range(229, 243), 0x300
        for (order, bits), (scope, reach) in product(zip(ORDERS, (0, 2, 4, 8, 16)), zip(SCOPES, (2, 1, 0))):
            code = spirv_instructions(self.compile(atomics(order, scope), "--emit=spirv", "--target=spirv64"))
            values = {operands[1]: operands[2] for opcode, operands in code if opcode == constant}
            found = [(values[operands[3]], values[operands[4]]) for opcode, operands in code if opcode in updates]
            self.assertEqual(found, [(reach, bits and bits | both_memories)] * 36, (order, scope))

    def test_spirv_updates_floats_in_one_instruction(self) -> None:
        add, least, greatest, compare_exchange = 6035, 5614, 5615, 230
        for kind, (name, wanted) in product(("float", "double"), {"add": add, "sub": add, "min": least, "max": greatest}.items()):
            source = kernel(f"__atomic_fetch_{name}(({kind} *)Out, 2, __ATOMIC_RELAXED);")
            opcodes = [opcode for opcode, _ in spirv_instructions(self.compile(source, "--emit=spirv", "--target=spirv64"))]
            self.assertIn(wanted, opcodes, (kind, name))
            self.assertNotIn(compare_exchange, opcodes, (kind, name))


class FaultsOfPtxas(MachineCodeTest):
    """The kernels in unittests/kernels show these only on a GPU."""

    def ptx_at_each_level(self, body: str, before: str = "") -> list[str]:
        return [self.compile(kernel(body, before), "--emit=ptx", level).decode() for level in ("-O0", "-O2")]

    def test_no_part_of_a_float_register_is_stored(self) -> None:
        packed = "struct __attribute__((packed)) Odd { char Tag; float Real; };"
        for ptx in self.ptx_at_each_level("((struct Odd *)Out)->Real = Out[2] * Out[3];", packed):
            (product_register,) = re.findall(r"mul\.rn\.f32\s+(%r\d+)", ptx)
            self.assertNotRegex(ptx, rf"st\S*\.b8\s.*{product_register};")

    def test_function_with_alloca_has_no_struct_parameter(self) -> None:
        pick = """struct Four { int Values[4]; };
            __attribute__((noinline)) int pick(struct Four From, int Index) {
              volatile int *Block = __builtin_alloca(4 * Index + 4);
              return Block[Index] = From.Values[Index];
            }"""
        for ptx in self.ptx_at_each_level("*Out = pick(*(struct Four *)Out, Out[4]);", pick):
            self.assertIn("alloca", ptx)
            self.assertNotRegex(ptx, r"pick_param_0\[")

    def test_alloca_suits_every_type(self) -> None:
        for ptx in self.ptx_at_each_level("*(void *volatile *)Out = __builtin_alloca(Out[2]);"):
            self.assertRegex(ptx, r"alloca\.u64\s.*, 16;")

    def test_no_lane_exits_inside_a_call(self) -> None:
        descend = "void descend(float *P) { if (*P > 0) descend(P + 1); if (P[9] > 0) __gpu_exit(); ++*P; }"
        for ptx in self.ptx_at_each_level("descend(Out);", descend):
            self.assertNotIn("exit;", ptx)


class LaneMasks(MachineCodeTest):
    """The simulator's lanes always meet again, so its `activemask` is better than a GPU's."""

    def test_lane_operations_leave_no_call(self) -> None:
        body = "Out[0] = __gpu_shuffle_idx_f32(~0ull, 1, Out[1], 32) + __gpu_lane_sum_f32(~0ull, Out[2]);"
        self.assertNotIn("call", self.compile(kernel(body), "--emit=ptx").decode())

    def test_mask_behind_a_branch_comes_from_votes(self) -> None:
        body = "while (Out[__gpu_lane_id()]-- > 0) if (Out[40] > Out[__gpu_lane_id()]) Out[41] = __gpu_lane_mask();"
        for level in "-O0", "-O2":
            ptx = self.compile(kernel(body), "--emit=ptx", level).decode()
            self.assertIn("vote.sync.ballot", ptx)
            self.assertNotIn("activemask", ptx)

    def test_mask_at_the_start_costs_no_vote(self) -> None:
        self.assertNotIn(b"vote", self.compile(kernel("*Out = __gpu_lane_mask();"), "--emit=ptx"))

    def test_unoptimised_kernel_that_asks_fits_the_largest_group(self) -> None:
        source = kernel("if (Out[__gpu_lane_id()]) *Out = __gpu_lane_mask();")
        self.assertIn(b".maxnreg 64", self.compile(source, "--emit=ptx", "-O0"))

    def test_kernel_that_does_not_ask_stays_as_it_is(self) -> None:
        plain = """__attribute__((noinline)) uint32_t sum(uint32_t X) { return __gpu_lane_sum_u32(~0UL, X); }
            __gpu_kernel void plain(uint32_t *P) { if (P[__gpu_lane_id()]) *P = sum(*P); }"""
        bodies = {
            self.compile(kernel(f"if (Out[__gpu_lane_id()]) *Out = sum({term});", plain), "--emit=ptx")
            .split(b".entry plain")[1]
            .split(b"\n}")[0]
            for term in ("*Out", "__gpu_lane_mask()")
        }
        self.assertEqual(len({re.sub(rb"BB\d+|callseq \d+", b"", body) for body in bodies}), 1)


class Quality(MachineCodeTest):
    def test_host_kernels_are_vectorised(self) -> None:
        for body in (
            "Out[I] *= 3;",
            "if (I > 3) return; Tile[I] = Out[I]; __gpu_sync_threads(); Out[I] = 3 * Tile[3 - I];",
            "for (int Left = I; Left > 0; Left /= 2) Out[I] *= 3;",
            "if (Out[I] > 0) Out[I] *= __gpu_lane_sum_f32(__gpu_lane_mask(), Out[I]);",
        ):
            source = kernel("const int I = __gpu_thread_id(0);" + body, TILE)
            self.assertRegex(self.disassemble(source, "--emit=host"), r"mulps|fmul\s+v", body)

    def test_short_rows_of_neighbouring_groups_run_as_one(self) -> None:
        shape = "__attribute__((reqd_work_group_size(2, 1, 1)))"
        place = "Out[__gpu_block_id(0) * __gpu_num_threads(0) + __gpu_thread_id(0)]"
        self.assertRegex(self.disassemble(kernel(f"{place} *= 3;", before=shape), "--emit=host"), r"mulps.*ymm|fmul\s+v")

    def test_sums_with_their_own_masks_are_vectorised(self) -> None:
        arm = "Out[{0}] = __gpu_lane_sum_f32(__gpu_lane_mask(), Out[{0} + 2]);"
        self.compile(kernel(f"if (Out[__gpu_lane_id()] > 0) {arm.format(40)} else {arm.format(41)}"), "--target=host")

    def test_kernel_that_is_not_vectorised_is_named(self) -> None:
        self.write("k.c", kernel("while (!__atomic_load_n((int *)Out, __ATOMIC_ACQUIRE)) {}"))
        note = self.execute(setting("COMPILER"), "k.c", "-o", "image").stderr
        self.assertRegex(note, r"note: .*'work' takes a slower path: k\.c:3: it may wait .* in a loop\n$")

    def assert_size_grows_in_step(self, source: Callable[[int], str]) -> None:
        for target in "host", "compute_70", "gfx90a", "spirv64":
            small, large = (len(self.compile(source(count), "--target=" + target)) for count in (8, 80))
            self.assertLess(large, 11 * small, target)

    def test_code_grows_in_step_with_the_barriers(self) -> None:
        step = "if (V < {0}) return; Tile[I] = V; __gpu_sync_threads(); V += Tile[(I + {0}) % 64]; __gpu_sync_threads();"
        start = "const unsigned I = __gpu_thread_id(0); float V = Out[I];"
        self.assert_size_grows_in_step(lambda count: kernel(start + "".join(map(step.format, range(count))) + "Out[I] = V;", TILE))

    def test_code_grows_in_step_with_barriers_in_branches(self) -> None:
        step = "if (Out[I + {0}] > 0) {{ Tile[I] = V; __gpu_sync_threads(); V = 3 * V + Tile[(I + {0}) % 64]; }}"
        start = "const unsigned I = __gpu_thread_id(0); float V = Out[I];"
        self.assert_size_grows_in_step(lambda count: kernel(start + "".join(map(step.format, range(count))) + "Out[I] = V;", TILE))

    def test_code_grows_in_step_with_the_kernels(self) -> None:
        each = "__gpu_kernel void k{0}(float *P) {{ Tile[__gpu_thread_id(0)] = *P; __gpu_sync_threads(); *P = Tile[{0} % 64]; }}"
        self.assert_size_grows_in_step(lambda count: kernel("", TILE + "".join(map(each.format, range(count)))))


if __name__ == "__main__":
    unittest.main()
