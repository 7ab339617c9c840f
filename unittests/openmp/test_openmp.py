# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs the OpenMP programs. LD_LIBRARY_PATH alone chooses the runtime."""

import json
import resource
import signal
import subprocess
import unittest
from pathlib import Path

from commands import NO_GPUS, CommandTest, setting

OURS = setting("DROP_IN")
UPSTREAM = setting("UPSTREAM")
PROGRAMS = Path(setting("PROGRAMS"))
ABORTED = -signal.SIGABRT
RANGE = r"\((\d+) bytes, (0x\w+) to (0x\w+)\)"

# Without spinning or helper threads, libomp copes with a busy machine.
LIBOMP = {"KMP_BLOCKTIME": "0", "LIBOMP_USE_HIDDEN_HELPER_TASK": "0", "KMP_WARNINGS": "0"}
# libomp is not instrumented, so the order that it gives its own calls cannot be seen.
SANITIZERS = {
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1",
    "LSAN_OPTIONS": f"suppressions={Path(__file__).with_name('libomp.supp')}",
}


class OpenMPTest(CommandTest):
    def run_on(
        self, runtime: str, program: str, *cases: str, status: int = 0, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        variables = NO_GPUS | LIBOMP | SANITIZERS | {"LD_LIBRARY_PATH": runtime} | variables
        return self.execute(PROGRAMS / program, *cases, status=status, **variables)


class OnBoth(OpenMPTest):
    def same_output(self, program: str, *cases: str, **variables: str) -> str:
        ours = self.run_on(OURS, program, *cases, status=0, **variables).stdout
        self.assertEqual(ours, self.run_on(UPSTREAM, program, *cases, status=0, **variables).stdout)
        return ours

    def test_the_path_chooses_the_runtime(self) -> None:
        for runtime in OURS, UPSTREAM:
            libraries = self.run_on(runtime, "cases", LD_TRACE_LOADED_OBJECTS="1").stdout
            self.assertIn(f"{runtime}/libomptarget.so.{setting('GENERATION')}.1", libraries)

    def test_common_cases(self) -> None:
        self.assertIn("ok RegionsRunOnADevice", self.same_output("cases", "common"))

    def test_a_closed_library(self) -> None:
        self.same_output("cases", "LibrariesCanBeClosed")

    def test_unified_memory(self) -> None:
        self.assertIn("ok CloseStillMakesACopy", self.same_output("unified", "common"))

    def test_the_example(self) -> None:
        self.assertIn("on device 0 of 4", self.same_output("saxpy"))

    def test_the_environment_chooses_the_device(self) -> None:
        for variables, expected in [
            ({"OMP_TARGET_OFFLOAD": "default"}, "devices 4, data on 0, on the host 0"),
            ({"OMP_TARGET_OFFLOAD": "mandatory"}, "devices 4, data on 0, on the host 0"),
            ({"OMP_DEFAULT_DEVICE": "2"}, "devices 4, data on 2, on the host 0"),
            ({"OMP_DEFAULT_DEVICE": "4"}, "devices 4, data on -1, on the host 1"),
        ]:
            with self.subTest(variables):
                self.assertIn(expected, self.same_output("cases", "ReportWhereRegionsRun", **variables))

    def test_mistakes_end_the_program(self) -> None:
        for case in "ExtendAMapping", "MapWhatIsNotPresent", "UpdateTooMuch", "UseAMissingDevice":
            for runtime in OURS, UPSTREAM:
                with self.subTest(case, runtime=runtime):
                    self.run_on(runtime, "cases", case, status=ABORTED, OMP_TARGET_OFFLOAD="mandatory")


class OnOurs(OpenMPTest):
    def error_of(self, case: str, **variables: str) -> str:
        return self.run_on(OURS, "cases", case, status=ABORTED, **variables).stderr

    def test_common_and_strict_cases(self) -> None:
        # ThreadSanitizer cannot see libomp hand a task from one thread to another.
        threads = {"OMP_THREAD_LIMIT": "1"} if "thread" in setting("SANITIZE") else {}
        self.run_on(OURS, "cases", "common", "strict", status=0, **threads)

    def test_sixteen_threads(self) -> None:
        self.run_on(OURS, "cases", "threads")

    def test_regions_run_side_by_side(self) -> None:
        self.run_on(OURS, "cases", "ShortRegionsEndDuringALongOne")

    def test_reopened_libraries(self) -> None:
        self.run_on(OURS, "cases", "LibrariesStartAfreshWhenReopened")

    def test_a_librarys_constructor_launches_beside_another_thread(self) -> None:
        self.run_on(OURS, "cases", "ConstructorsLaunchBesideOtherThreads")

    def test_three_apis_in_one_process(self) -> None:
        self.run_on(OURS, "together", "common")

    def test_exit_in_a_region(self) -> None:
        self.run_on(OURS, "cases", "ExitInARegion", status=7)

    def test_disabled_offloading(self) -> None:
        result = self.run_on(OURS, "cases", "ReportWhereRegionsRun", OMP_TARGET_OFFLOAD="disabled", OFFLOAD_TRACE="1")
        self.assertIn("devices 0, data on -1, on the host 1", result.stdout)
        self.assertNotIn("olInit", result.stderr)

    def test_a_missing_device(self) -> None:
        self.run_on(OURS, "cases", "UseAMissingDevice")
        self.assertIn("there is no device 9", self.error_of("UseAMissingDevice", OMP_TARGET_OFFLOAD="mandatory"))

    def test_mistakes_are_explained(self) -> None:
        lines = Path(__file__).with_name("Processes.c").read_text(encoding="utf-8").splitlines()
        for case, message in [
            ("ExtendAMapping", rf"'Values\[4:8\]' {RANGE} overlaps 'Values\[0:8\]' {RANGE}"),
            ("MapWhatIsNotPresent", rf"'Values' {RANGE} must be present on the device, but is not mapped"),
            ("UpdateTooMuch", rf"'Values' {RANGE} must be present .* only 'Values\[0:8\]' {RANGE}"),
        ]:
            with self.subTest(case):
                line = next(number for number, text in enumerate(lines, 1) if text.endswith(f"Mistake: {case}"))
                self.assertRegex(self.error_of(case), rf"Processes\.c:{line}: {message}")

    def test_unknown_versions_are_refused(self) -> None:
        self.assertIn("kernel arguments of version 9", self.error_of("PassNewerArguments"))
        # The entries of clang 19 have no version.
        if setting("GENERATION") != "19":
            self.assertIn("entry of version 5", self.error_of("RegisterNewerEntries"))

    def test_the_timeline_shows_a_region_with_its_copies(self) -> None:
        self.run_on(OURS, "cases", "MapTypesChooseTheDirection", OFFLOAD_TIMELINE="timeline.json")
        trace = json.loads((self.folder / "timeline.json").read_text(encoding="utf-8"))
        spans = [event for event in trace["traceEvents"] if event["ph"] == "X"]
        (region,) = [span for span in spans if "MapTypesChooseTheDirection" in span["name"]]
        copies = [span for span in spans if span.get("args", {}).get("bytes") == 256]
        self.assertEqual([span["tid"] for span in copies], [region["tid"]] * 4)


class OnFakeGPU(OpenMPTest):
    def run_cases(self, *cases: str, status: int = 0, **variables: str) -> str:
        variables = LIBOMP | {"LD_LIBRARY_PATH": OURS, "CUDA_VISIBLE_DEVICES": "0,1"} | variables
        result = self.execute(setting("LAUNCHER"), PROGRAMS / "cases", *cases, status=status, **variables)
        return result.stdout + result.stderr

    def test_common_and_strict_cases(self) -> None:
        self.assertIn("ok RegionsKnowTheirDevice", self.run_cases("common", "strict"))

    def test_sixteen_threads(self) -> None:
        self.run_cases("threads")

    def test_reopened_libraries(self) -> None:
        self.run_cases("LibrariesStartAfreshWhenReopened")

    def test_the_host_stands_in_for_a_missing_gpu_unless_offloading_is_mandatory(self) -> None:
        self.assertIn("devices 2, data on 0, on the host 0", self.run_cases("ReportWhereRegionsRun"))
        output = self.run_cases("ReportWhereRegionsRun", CUDA_VISIBLE_DEVICES="")
        self.assertIn("devices 0, data on -1, on the host 1", output)
        output = self.run_cases(
            "ReportWhereRegionsRun", status=ABORTED, CUDA_VISIBLE_DEVICES="", OMP_TARGET_OFFLOAD="mandatory"
        )
        self.assertIn("no device can run", output)

    def test_a_fault_names_its_region(self) -> None:
        self.assertRegex(self.run_cases("TrapInARegion", status=ABORTED), r"Processes\.c:\d+: .*TrapInARegion")


if __name__ == "__main__":
    # Many programs here abort on purpose.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    unittest.main()
