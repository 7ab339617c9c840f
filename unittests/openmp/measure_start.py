# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Prints the median time and memory of a program's run, with each folder in turn as LD_LIBRARY_PATH."""

import argparse
import os
import statistics
import subprocess
import time

RUNS = 21


def run_once(program: str, folder: str) -> tuple[float, float, float]:
    """The peak comes from time(1), since a child of ours would inherit Python's."""
    variables = os.environ | {"LD_LIBRARY_PATH": folder}
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(program, [program, "start"], variables), 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"{program} failed on {folder}")
    command = ["/usr/bin/time", "--format=%M", program, "start"]
    peak = subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stderr
    return 1e3 * elapsed, 1e3 * (usage.ru_utime + usage.ru_stime), int(peak.split()[-1]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="a build of Measure.c")
    parser.add_argument("folders", nargs="+")
    arguments = parser.parse_args()
    rounds = [[run_once(arguments.program, folder) for folder in arguments.folders] for _ in range(RUNS)]
    for folder, runs in zip(arguments.folders, zip(*rounds)):
        elapsed, processor, peak = map(statistics.median, zip(*runs))
        print(f"{folder}: {elapsed:.1f} ms, {processor:.1f} ms of CPU, {peak:.1f} MiB")


if __name__ == "__main__":
    main()
