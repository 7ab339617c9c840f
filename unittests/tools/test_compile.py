# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""offload-compile, as its users call it."""

import re
import struct
import unittest

from commands import setting
from compiling import SIMPLE, CompilerTest, kernel, read_container

ELF = b"\x7fELF"
GPU_TRIPLE = "nvptx64-nvidia-cuda"
EVERY_KIND = "host", "compute_70", "gfx90a", "spirv64"
SINE = kernel("Out[0] = __builtin_sinf(Out[1]);")


class Output(CompilerTest):
    def test_default_is_host_and_portable_ptx(self) -> None:
        host, ptx = read_container(self.compile(SIMPLE))
        self.assertTrue(host.image.startswith(ELF))
        self.assertIn("linux", host.strings["triple"])
        expected = {"triple": GPU_TRIPLE, "arch": "sm_70", "liboffload-format": "1", "liboffload-images": "2"}
        self.assertEqual(ptx.strings, expected)
        self.assertIn(b".version 6.3\n.target sm_70\n", ptx.image)

    def test_ptx_version_is_the_oldest_for_the_target(self) -> None:
        for target, version in ("sm_80", "7.0"), ("compute_90", "7.8"), ("sm_90a", "8.0"):
            self.assertIn(f".version {version}\n".encode(), self.compile(SIMPLE, "--emit=ptx", f"--target={target}"))

    def test_amd_target_gives_a_code_object_of_the_oldest_version(self) -> None:
        shared_object, amdgpu, version_5, version_6 = 3, 224, 3, 4
        gfx90a, xnack_on, sramecc_off = 0x3F, 0x300, 0x800
        specific, generic = read_container(self.compile(SIMPLE, "--target=gfx90a:sramecc-:xnack+,gfx11-generic", "-g"))
        self.assertEqual(specific.strings["triple"], "amdgcn-amd-amdhsa")
        self.assertEqual(specific.strings["arch"], "gfx90a:sramecc-:xnack+")
        self.assertEqual(struct.unpack_from("<HH", specific.image, 16), (shared_object, amdgpu))
        self.assertEqual(struct.unpack_from("<I", specific.image, 48), (gfx90a | xnack_on | sramecc_off,))
        self.assertEqual((specific.image[8], generic.image[8]), (version_5, version_6))

    def test_amdgpu_stands_for_the_families(self) -> None:
        names = [record.strings["arch"] for record in read_container(self.compile(SIMPLE, "--target=gfx90a,amdgpu"))]
        self.assertEqual(len(names), len(set(names)))
        self.assertLessEqual({"gfx90a", "gfx942", "gfx950", "gfx10-3-generic", "gfx11-generic", "gfx12-generic"}, set(names))

    def test_repeated_target_counts_once(self) -> None:
        self.assertEqual(len(read_container(self.compile(SIMPLE, "--target=host,host", "--target=host"))), 1)

    def test_builds_repeat(self) -> None:
        source = kernel("", "[[gnu::constructor]] static void start(void) { __gpu_sync_threads(); }")
        self.assertEqual(self.compile(source), self.compile(source))

    def test_debug_information_names_variables(self) -> None:
        source = kernel("float Remarkable = Out[1]; __gpu_sync_threads(); Out[0] = Remarkable;")
        self.assertIn(b"Remarkable", self.compile(source, "--emit=host", "-g", "-O0"))
        self.assertNotIn(b"Remarkable", self.compile(source, "--emit=host"))

    def test_odd_paths_headers_macros_and_depfile(self) -> None:
        odd = "it's a \"ü\" $(x); `y`"
        self.write(f"{odd}/the value.h", "#define VALUE (BASE + 2)\n")
        source = kernel("*(int *)Out = VALUE;", '#include "the value.h"')
        ptx = self.compile(source, "--emit=ptx", "-I", odd, "-DBASE=12343", "--depfile=deps", name=f"{odd}.cpp")
        self.assertIn(b"12345", ptx)
        self.assertRegex((self.folder / "deps").read_text(encoding="utf-8"), r"(?s)^image:.*the\\ value\.h")

    def test_odd_output_and_temporary_folder_for_every_backend(self) -> None:
        self.assert_odd_paths_change_nothing("--target=host,compute_70,gfx90a,spirv64")

    def test_source_as_a_windows_editor_saves_it(self) -> None:
        saved = "\ufeff\r\n// caf\u00e9\r\n" + SIMPLE.replace("\n", "\r\n").rstrip()
        self.assertEqual(self.compile(saved, "--emit=ptx"), self.compile(SIMPLE, "--emit=ptx"))

    def test_only_assembly_costs_a_source_its_kernel_templates_on_amd(self) -> None:
        template = "template <class T> __gpu_kernel void set(T *P) { *P = 1; } template void set(int *);"
        for body in (
            "*Out = asmax(1);",
            '*Out = "asm (x)"[(int)*Out];',
            'int X = *Out; asm("" : "+r"(X)); *Out = X;',
            'asm volatile("" ::: "memory");',
        ):
            source = kernel(body, "static int asmax(int X) { return X; }" + template)
            self.compile(source, "--target=" + ",".join(EVERY_KIND), name="k.cpp")
        self.compile(kernel('asm volatile("s_nop 1");'), "--target=gfx90a")
        self.compile(kernel('asm("" : "+v"(*Out));'), "--target=gfx90a")

    def test_dead_code_may_call_anything(self) -> None:
        self.compile(kernel("int Never = 0; if (Never) missing();", "void missing(void);"))


class Refusals(CompilerTest):
    def test_bad_options(self) -> None:
        for options, message in (
            (["--target=host,gfx1"], "unknown target 'gfx1'"),
            (["--target=gfx1100:xnack+"], "unknown target 'gfx1100:xnack+'"),
            (["--target=gfx90a:xnack"], "unknown target 'gfx90a:xnack'"),
            (["--emit=hsaco", "--target=amdgpu"], "exactly one target"),
            (["--emit=spirv", "--target=host"], "exactly one target"),
            (["--target=sm_1"], "unknown target 'sm_1'"),
            (["--target=cpu"], "unknown target 'cpu'"),
            (["--emit=cubin"], "exactly one target"),
            (["--emit=bitcode", "--target=spirv64"], "exactly one target"),
            (["--emit=ptx", "--target=host"], "exactly one target"),
            (["--emit=host", "--target=host,sm_90"], "exactly one target"),
            (["-O4"], "from 0 to 3"),
            (["--clang=./absent"], "'./absent' is not a program"),
            (["--ptxas=./absent"], "'./absent' is not a program"),
        ):
            with self.subTest(options=options):
                self.assertIn(message, self.refusal(SIMPLE, *options))

    def test_bad_files(self) -> None:
        self.write("k.c", SIMPLE)
        for source, image, message in (
            ("absent.c", "image", "'absent.c': No such file"),
            ("k.c", "absent/image", "absent/image"),
            ("k.c", "./k.c", "would overwrite its source"),
        ):
            self.assertIn(message, self.execute(setting("COMPILER"), source, "-o", image, status=1).stderr)

    def test_syntax_error_shows_its_place(self) -> None:
        self.assertRegex(self.refusal(kernel("oops")), r"k\.c:3:\d+: error")

    def test_what_spirv_lacks_is_named_with_its_line(self) -> None:
        for source, message in (
            (kernel("*Out = f(*Out);", "static int f(int N) { return N < 2 ? N : f(N - 1) + f(N - 2); }"), "2: .*recursive"),
            (kernel("volatile char *P = __builtin_alloca(*(int *)Out); *P = 1;"), "3: .*alloca"),
        ):
            with self.subTest(message=message):
                self.assertRegex(self.refusal(source, "--target=spirv64"), r"k\.c:" + message)

    def test_what_no_target_has_is_named_with_its_line(self) -> None:
        packed = "struct __attribute__((packed)) Odd { char Tag; int Count; };"
        local = "[[clang::loader_uninitialized]] static __gpu_local float Tile[4]; __gpu_local float *Where = Tile;"
        for source, message in (
            (kernel("__atomic_exchange_n((__int128 *)Out, 1, __ATOMIC_SEQ_CST);"), "3: an atomic operation takes"),
            (kernel("__atomic_fetch_add(&((struct Odd *)Out)->Count, 1, 0);", packed), "3: an atomic operation"),
            (kernel("*Out = *Where;", local), "3: the address of the group-local variable 'Tile'"),
            (kernel("missing();", "void missing(void);"), "3: the function 'missing' is not defined"),
            (kernel("*Out = Absent;", "extern int Absent;"), "3: the variable 'Absent' is not defined"),
            (kernel("*Out = Own++;", "__gpu_private int Own;"), "3: the variable 'Own' is static, and so cannot be private"),
            (kernel("__builtin_sincospif(*Out, Out, Out + 1);"), "3: the intrinsic 'llvm.sincospi.f32' is not supported"),
        ):
            for target in EVERY_KIND:
                with self.subTest(message=message, target=target):
                    self.assertIn("k.c:" + message, self.refusal(source, "--target=" + target))

    def test_what_amd_gpus_lack_is_named_with_its_line(self) -> None:
        recursive = "static int f(int N) { __gpu_sync_threads(); return N < 2 ? N : f(N - 1) * f(N - 2); }"
        for source, message in (
            (kernel("*Out = f(*Out);", recursive), "barrier in 'f', which may be recursive"),
            (kernel("*(void **)Out = __builtin_frame_address(0);"), "k.c:3: the intrinsic 'llvm.frameaddress"),
        ):
            with self.subTest(message=message):
                self.assertIn(message, self.refusal(source, "--target=gfx90a"))

    def test_lanes_of_amd_gpus_cannot_wait_in_recursion(self) -> None:
        recursive = "static int f(int N) { return N < 2 ? __gpu_lane_sum_u32(MASK, N) : f(N - 1) * f(N - 2); }"
        source = kernel("*Out = f(Out[__gpu_lane_id()]);", recursive)
        for level in "-O0", "-O2":
            with self.subTest(level=level):
                refusal = self.refusal(source.replace("MASK", "~0UL"), "--target=gfx90a", level)
                self.assertIn("needs its mask from __gpu_lane_mask()", refusal)
                self.compile(source.replace("MASK", "__gpu_lane_mask()"), "--target=gfx90a", level)

    def test_variable_cannot_take_a_name_that_the_host_needs(self) -> None:
        source = kernel("__gpu_sync_threads(); *Out = free + log;", "int free, log;")
        options = "--target=host", "-O0", "--clang-arg=-fno-builtin"
        self.assertIn("k.c:3: the variable 'free' has the name", self.refusal(source, *options))
        self.compile(source.replace("free", "spare"), *options)

    def test_name_that_ptx_cannot_hold_is_named_with_its_line(self) -> None:
        source = kernel("*Out = caf\u00e9++ + a$b;", "int caf\u00e9, a$b;")
        self.assertIn("k.c:3: the name 'caf\u00e9' has a character", self.refusal(source, "--target=compute_70"))
        self.compile(source, "--target=host,gfx90a,spirv64")
        self.compile(source.replace("int ", "static int "), "--target=compute_70")

    def test_what_the_host_lacks_is_named(self) -> None:
        large = "[[clang::loader_uninitialized]] static __gpu_local float Large[100000];"
        frame = "volatile float Frame[3000000]; Frame[(int)*Out] = 1;"
        for source, message in (
            (kernel("*Out = __nvvm_read_ptx_sreg_smid();"), "'llvm.nvvm.read.ptx.sreg.smid' is not supported"),
            (kernel('asm volatile("brkpt;");'), "assembly 'brkpt;' is not supported"),
            (kernel("*Out = ++Large[(int)*Out];", large), "400000 bytes of group-local variables"),
            (kernel(frame), "take 12000000 bytes"),
            (kernel(frame + "__gpu_sync_threads();"), "take 12000000 bytes"),
        ):
            with self.subTest(message=message):
                self.assertIn(message, self.refusal(source, "--target=compute_70,host"))

    def test_maths_on_a_gpu_needs_the_toolkit(self) -> None:
        lone = self.write("ptxas", "#!/bin/sh\n")
        lone.chmod(0o755)
        self.assertIn("'sinf' needs libdevice", self.refusal(SINE, "--ptxas", lone))

    def test_maths_on_an_amd_gpu_needs_the_device_libraries(self) -> None:
        self.write("k.c", SINE)
        result = self.execute(setting("COMPILER"), "k.c", "-o", "image", "--target=gfx90a", status=1, ROCM_PATH="/absent")
        self.assertIn("'sin_f32' needs ocml.bc", result.stderr)


class WithToolkit(CompilerTest):
    def setUp(self) -> None:
        super().setUp()
        self.ptxas = "--ptxas=" + setting("PTXAS")

    def test_sm_target_has_ptx_and_cubin(self) -> None:
        ptx, cubin = read_container(self.compile(SIMPLE, "--target=sm_90", self.ptxas, "-g"))
        self.assertIn(b".target sm_90", ptx.image)
        self.assertTrue(cubin.image.startswith(ELF))
        self.assertEqual(cubin.strings["arch"], "sm_90")

    def test_odd_paths_reach_ptxas(self) -> None:
        self.assert_odd_paths_change_nothing("--target=sm_90", self.ptxas)

    def test_bare_cubin_is_fully_linked(self) -> None:
        cubin = self.compile(SIMPLE, "--target=sm_90", "--emit=cubin", self.ptxas)
        executable, cuda = 2, 190
        self.assertEqual(struct.unpack_from("<HH", cubin, 16), (executable, cuda))

    def test_architecture_that_ptxas_lacks_keeps_its_ptx(self) -> None:
        self.write("k.c", SIMPLE)
        result = self.execute(setting("COMPILER"), "k.c", "-o", "image", "--target=sm_37", self.ptxas)
        self.assertIn("does not know sm_37", result.stderr)
        self.assertEqual(len(read_container((self.folder / "image").read_bytes())), 1)

    def test_calls_with_odd_wide_integers_need_no_newer_ptx(self) -> None:
        twice = "__attribute__((noinline)) _BitInt(65) twice(_BitInt(65) X) { return 2 * X; }"
        ptx, _ = read_container(self.compile(kernel("*Out = twice(*Out);", twice), "--target=sm_80", self.ptxas))
        self.assertIn(b".version 7.0\n", ptx.image)

    def test_errors_of_ptxas_are_shown(self) -> None:
        self.assertIn("nonsense", self.refusal(kernel('asm volatile("nonsense;");'), "--target=sm_90", self.ptxas))

    def test_maths_is_linked_in(self) -> None:
        source = SINE + "double cbrt(double); __gpu_kernel void root(double *P) { *P = cbrt(__builtin_pow(*P, P[1])); }"
        _, ptx, _ = read_container(self.compile(source, "--target=host,sm_90", self.ptxas))
        self.assertIsNone(re.search(rb"\.extern|sin\.approx", ptx.image))

    def test_maths_with_two_results_integer_results_or_vectors(self) -> None:
        body = """
            __builtin_sincosf(Out[0], Out + 1, Out + 2);
            Out[3] = __builtin_modff(Out[4], Out + 5) + __builtin_lroundf(Out[6]) + __builtin_llrintf(Out[7]);
            Four *Vectors = (Four *)Out;
            Vectors[2] = __builtin_elementwise_exp(Vectors[3]);"""
        source = kernel(body, "typedef float Four __attribute__((ext_vector_type(4)));")
        for level in "-O0", "-O2":
            self.assertEqual(len(read_container(self.compile(source, "--target=host,sm_90", self.ptxas, level))), 3)


if __name__ == "__main__":
    unittest.main()
