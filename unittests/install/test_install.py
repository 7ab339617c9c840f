# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""The ways in which another project gets liboffload."""

import os
import re
import shlex
import shutil
import unittest
from pathlib import Path

from commands import NO_GPUS, CommandTest, setting


class ConsumerTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(Path(__file__).with_name("consumer"), self.folder / "consumer")
        self.write("consumer/include/Base.h", "#define BASE 21\n")

    def build_consumer(self) -> str:
        self.execute(setting("CMAKE"), "--build", "build", "--parallel", str(len(os.sched_getaffinity(0))))
        return self.execute(self.folder / "build/consumer").stdout


class MovedInstall(ConsumerTest):
    def setUp(self) -> None:
        super().setUp()
        self.execute(setting("CMAKE"), "--install", setting("BUILD"), "--prefix", self.folder / "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved here")
        self.libraries = self.prefix / setting("LIBDIR")

    def test_pkg_config(self) -> None:
        def ask(*questions: str) -> list[str]:
            path = str(self.libraries / "pkgconfig")
            return shlex.split(self.execute("pkg-config", *questions, "offload", PKG_CONFIG_PATH=path).stdout)

        (compiler,) = ask("--variable=offload_compile")
        self.execute(compiler, "consumer/Kernel.c", "-Iconsumer/include", "-DFACTOR=3", "--target=host", "-o", "image")
        strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
        self.execute("cc", *strict, '-DIMAGE="image"', "consumer/Main.c", *ask("--cflags", "--libs"), "-o", "program")
        self.assertEqual(self.execute("./program", LD_LIBRARY_PATH=str(self.libraries)).stdout, "63\n")

        # The compiler module has moved with the library.
        self.execute(compiler, "consumer/Kernel.c", "-Iconsumer/include", "-DFACTOR=4", "--emit=bitcode", "-o", "image")
        result = self.execute("./program", LD_LIBRARY_PATH=str(self.libraries), OFFLOAD_CACHE_LIMIT="0")
        self.assertEqual(result.stdout, "84\n")

    def test_the_program_in_the_readme(self) -> None:
        readme = Path(setting("SOURCE"), "README.md").read_text(encoding="utf-8")
        for name, text in re.findall(r"`(\w+\.c)`:\n\n```c\n(.*?)```", readme, re.DOTALL):
            self.write(name, text)
        (self.folder / "offload").symlink_to(self.prefix)
        (commands,) = re.findall(r"cmake --install .*?\n(.*?)```", readme, re.DOTALL)
        self.assertEqual(self.execute("sh", "-ec", commands, HOME=str(self.folder)).stdout, "81\n")

    def test_find_package_and_header_dependencies(self) -> None:
        self.execute(setting("CMAKE"), "-S", "consumer", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.assertEqual(self.build_consumer(), "42\n")
        self.write("consumer/include/Base.h", "#define BASE 50\n")
        self.assertEqual(self.build_consumer(), "100\n")

    def test_tools_find_the_moved_library(self) -> None:
        self.assertIn("Device 0", self.execute(self.prefix / "bin/offload-info").stdout)
        for tool in "offload-info", "offload-bench":
            self.assertIn(f"=> {self.prefix}/", self.execute("ldd", self.prefix / "bin" / tool).stdout)

    def test_drop_ins_find_the_moved_library_and_need_nothing_else(self) -> None:
        for generation in 22, 23, 24:
            folder = self.libraries / f"offload/llvm-{generation}"
            self.assertEqual((folder / "libLLVMOffload.so").readlink(), Path(f"libLLVMOffload.so.{generation}.1"))
            needed = self.execute("ldd", folder / "libLLVMOffload.so").stdout
            self.assertIn(f"liboffload.so.1 => {self.prefix}/", needed)
            self.assertNotRegex(needed, r"libstdc\+\+|libLLVM|not found")

    def test_a_program_of_llvm_24_runs_on_its_drop_in(self) -> None:
        folder = self.libraries / "offload/llvm-24"
        headers = self.prefix / "include/offload"
        declared = set(re.findall(r"\b(ol[A-Z]\w+)\(", (headers / "OffloadAPI.h").read_text(encoding="utf-8")))
        names = sorted({*declared, *(f"{name}WithCodeLoc" for name in declared)})
        listing = self.execute("nm", "--dynamic", "--with-symbol-versions", folder / "libLLVMOffload.so").stdout
        self.assertEqual(sorted(re.findall(r" T (\w+)@@VERS1\.0", listing)), names)

        # It is linked to a stand-in with upstream's names and symbol version.
        self.write("upstream.c", "".join(f"void {name}(void) {{}}\n" for name in names))
        self.write("upstream.map", "VERS1.0 { global: ol*; local: *; };")
        compiler = self.prefix / "bin/offload-compile"
        self.execute(compiler, "consumer/Kernel.c", "-Iconsumer/include", "-DFACTOR=3", "--target=host", "-o", "image")
        options = [f"-I{headers}", f"-I{headers.parent}", '-DIMAGE="image"']
        for version in "24.1", "24.0", "24.0git":
            link = f"-Wl,-soname,libLLVMOffload.so.{version},--version-script=upstream.map"
            self.execute("cc", "-shared", "-fPIC", link, "upstream.c", "-o", "upstream.so")
            self.execute("cc", *options, "consumer/Main.c", "upstream.so", "-o", "program")
            self.assertEqual(self.execute("./program", LD_LIBRARY_PATH=str(folder)).stdout, "63\n")

    def test_no_file_names_the_build_or_the_first_prefix(self) -> None:
        for path in [*self.prefix.rglob("*.cmake"), *self.prefix.rglob("*.pc")]:
            for stale in setting("BUILD"), setting("SOURCE"), str(self.folder / "first"):
                self.assertNotIn(stale, path.read_text(encoding="utf-8"), path)

    def test_exports_are_the_api_alone(self) -> None:
        listing = self.execute("nm", "--dynamic", "--defined-only", self.libraries / "liboffload.so").stdout
        # GNU ld lists the version itself as an absolute symbol.
        names = [name for _, kind, name in map(str.split, listing.splitlines()) if kind != "A"]
        self.assertIn("olInit", [name.split("@")[0] for name in names])
        self.assertEqual([name for name in names if not re.fullmatch(r"olx?[A-Z]\w+@@\S+", name)], [])

    def test_needs_only_the_c_library(self) -> None:
        section = self.execute("readelf", "--dynamic", self.libraries / "liboffload.so", LC_ALL="C").stdout
        self.assertIn("Library soname: [liboffload.so.1]", section)
        needed = re.findall(r"Shared library: \[(.*)\]", section)
        self.assertIn("libc.so.6", needed)
        self.assertEqual([name for name in needed if not re.match(r"ld-linux|lib(c|m|dl|pthread)\.so", name)], [])


class Report(CommandTest):
    def report(self, *launcher: str, status: int, **variables: str) -> str:
        prefix = self.folder / "an install"
        self.execute(setting("CMAKE"), "--install", setting("BUILD"), "--prefix", prefix)
        self.execute(*launcher, prefix / "bin/offload-report", "--quick", "my report", status=status, **variables)
        return (self.folder / "my report").read_text(encoding="utf-8")

    def test_tests_and_measures_a_gpu_that_the_install_has_no_kernels_for(self) -> None:
        report = self.report(setting("LAUNCHER"), status=0, FAKE_KFD_GFX_VERSION="90006")
        self.assertIn("Device 0: gfx906", report)
        conformance, extensions = map(int, re.findall(r"PASSED  \] (\d+) tests", report))
        self.assertGreater(conformance, 200)
        self.assertGreater(extensions, 50)
        self.assertIn("| Ours / driver", report)
        self.assertTrue(report.endswith("All passed.\n"))

    def test_says_why_there_is_no_gpu(self) -> None:
        report = self.report(status=1, **NO_GPUS)
        self.assertIn("no devices reason", report)
        self.assertTrue(report.endswith("Failed: Devices.\n"))


class FetchContent(ConsumerTest):
    def test_builds_with_the_default_compiler_and_without_our_tests(self) -> None:
        # A repository of the sources as they are, committed or not.
        repository = self.folder / "repository"
        shutil.copytree(setting("SOURCE"), repository, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
        git = ["git", "-C", str(repository), "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        self.execute(*git, "init", "--initial-branch=main")
        self.execute(*git, "add", ".")
        self.execute(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Sources")

        url = f"-DOFFLOAD_REPOSITORY={repository.as_uri()}"
        self.execute(setting("CMAKE"), "-S", "consumer", "-B", "build", url, "-DOFFLOAD_WERROR=ON")
        self.assertEqual(self.build_consumer(), "42\n")
        built = {path.name for path in (self.folder / "build/_deps/offload-build").iterdir()}
        self.assertIn("plugins", built)
        self.assertEqual(built & {"unittests", "examples"}, set())
        # Linkers differ over a name that a library both defines and imports.
        drop_in = self.folder / "build/_deps/offload-build/lib/offload/llvm-23/libLLVMOffload.so"
        symbols = self.execute("nm", "--dynamic", "--with-symbol-versions", drop_in).stdout
        self.assertIn("T olInit@@VERS1.0\n", symbols)
        self.assertIn("U olInit@LIBOFFLOAD_1.0\n", symbols)


if __name__ == "__main__":
    unittest.main()
