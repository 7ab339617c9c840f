#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compiles a kernel with Triton, and runs its cubin and its PTX through liboffload."""

import argparse
import ctypes
import importlib
import os
import re
import signal
import sys
import tempfile
from ctypes import byref, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

# Triton reads a kernel's source from its file. As text here, it needs no Triton to be linted or skipped.
KERNEL = """
import triton
import triton.language as tl

@triton.jit
def add_doubled(x, y, out, count):
    index = tl.program_id(0) * 256 + tl.arange(0, 256)
    inside = index < count
    tl.store(out + index, tl.load(x + index, mask=inside) + 2 * tl.load(y + index, mask=inside), mask=inside)
"""
SIGNATURE = {"x": "*fp32", "y": "*fp32", "out": "*fp32", "count": "i32"}
BLOCK = 256
WARPS = 4
COUNT = 1000

OL_DEVICE_INFO_COMPUTE_UNIT_KIND = 35
OL_ALLOC_TYPE_DEVICE = 1
OL_SYMBOL_KIND_KERNEL = 0
OL_ERRC_INVALID_ARGUMENT = 5
OLX_PARAM_KIND_POINTER = 2


class Failure(ctypes.Structure):
    _fields_ = [("code", ctypes.c_int), ("details", ctypes.c_char_p)]


class Grid(ctypes.Structure):
    _fields_ = [("dimensions", c_size_t), ("groups", c_uint32 * 3), ("items", c_uint32 * 3), ("dynamic", c_size_t)]


class Parameter(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("names", ctypes.c_char_p * 2),
        ("argument_size", c_uint32),
        ("offset", c_uint32),
        ("kind", c_uint32),
    ]


class KernelInfo(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("names", ctypes.c_char_p * 2),
        ("parameters", ctypes.POINTER(ctypes.POINTER(Parameter))),
        ("count", ctypes.c_int64),
        ("limits", ctypes.c_int64 * 3),
        ("required_group", c_uint32 * 3),
    ]


class OffloadError(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.details.decode())
        self.code = int(failure.code)


class Library:
    def __init__(self, path: Path) -> None:
        self.functions = ctypes.CDLL(str(path))

    def call(self, name: str, *arguments: Any) -> None:
        function = getattr(self.functions, name)
        function.restype = ctypes.POINTER(Failure)
        if result := function(*arguments):
            raise OffloadError(result.contents)

    def create(self, name: str, *arguments: Any) -> c_void_p:
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle

    def first_nvidia_gpu(self) -> tuple[c_void_p, int] | None:
        """Gives it with its compute capability."""
        devices: list[c_void_p] = []

        def collect(device: int, _: int) -> bool:
            devices.append(c_void_p(device))
            return True

        self.call("olIterateDevices", ctypes.CFUNCTYPE(ctypes.c_bool, c_void_p, c_void_p)(collect), None)
        for device in devices:
            kind = ctypes.create_string_buffer(256)
            self.call("olGetDeviceInfo", device, OL_DEVICE_INFO_COMPUTE_UNIT_KIND, c_size_t(len(kind)), kind)
            if match := re.match(rb"sm_(\d+)", kind.value):
                return device, int(match[1])
        return None


def compile_kernel(folder: Path, capability: int) -> Any:
    """Ahead of time, which needs neither PyTorch nor a C compiler."""
    (folder / "offload_triton_kernel.py").write_text(KERNEL, encoding="utf-8")
    sys.path.insert(0, str(folder))
    os.environ["TRITON_CACHE_DIR"] = str(folder / "cache")
    compiler = importlib.import_module("triton.compiler")
    target = importlib.import_module("triton.backends.compiler").GPUTarget("cuda", capability, 32)
    source = compiler.ASTSource(importlib.import_module("offload_triton_kernel").add_doubled, SIGNATURE)
    return compiler.compile(source, target=target, options={"num_warps": WARPS})


def check_image(library: Library, device: c_void_p, image: bytes, compiled: Any) -> None:
    context = library.create("olCreateContext", c_size_t(1), byref(device))
    program = library.create("olCreateProgram", context, device, image, c_size_t(len(image)))
    kernel = library.create("olGetSymbol", program, compiled.metadata.name.encode(), OL_SYMBOL_KIND_KERNEL)

    values = (ctypes.c_float * (COUNT + 1))()
    size = c_size_t(ctypes.sizeof(values))
    buffers = []
    for scale in (1, 10, -1):
        values[:] = [float(scale * index) for index in range(COUNT + 1)]
        buffers.append(library.create("olMemAlloc", context, device, OL_ALLOC_TYPE_DEVICE, size))
        library.call("olMemcpy", None, buffers[-1], device, values, None, size)
    out = buffers[-1]

    # The arguments and the group come from reflection alone. Triton appends pointers to scratch memory, of which this
    # kernel needs none.
    info = KernelInfo.from_address(library.create("olxGetKernelInfo", kernel).value or 0)
    arguments: list[Any] = []
    for parameter in (info.parameters[index].contents for index in range(info.count)):
        if parameter.kind == OLX_PARAM_KIND_POINTER:
            arguments.append(buffers.pop(0) if buffers else c_void_p())
        else:
            arguments.append({4: ctypes.c_int32, 8: ctypes.c_int64}[parameter.argument_size](COUNT))
    group = info.required_group[0]
    if list(info.required_group) != [32 * WARPS, 1, 1]:
        raise AssertionError(f"the required group is {list(info.required_group)}")

    def launch(items: int, given: list[Any]) -> None:
        grid = Grid(1, (-(-COUNT // BLOCK), 1, 1), (items, 1, 1), compiled.metadata.shared)
        pointers = (c_void_p * len(given))(*map(ctypes.addressof, given))
        sizes = (c_size_t * len(given))(*map(ctypes.sizeof, given))
        library.call("olLaunchKernel", None, device, kernel, byref(grid), None, c_size_t(len(given)), pointers, sizes)

    for items, given in ((group // 2, arguments), (2 * group, arguments), (group, arguments[:-1])):
        try:
            launch(items, given)
        except OffloadError as error:
            if error.code != OL_ERRC_INVALID_ARGUMENT or compiled.metadata.name not in str(error):
                raise
        else:
            raise AssertionError(f"a launch with {items} work-items and {len(given)} arguments was accepted")

    launch(group, arguments)
    library.call("olMemcpy", None, values, None, out, device, size)
    if list(values) != [21 * index for index in range(COUNT)] + [-COUNT]:
        raise AssertionError(f"the result is wrong: {values[:4]} ... {values[-4:]}")
    library.call("olDestroyContext", context)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, help="liboffload.so; by default the bundle's")
    # The bundle's script passes GoogleTest's options to every test.
    path = parser.parse_known_args()[0].library or next(Path(__file__).resolve().parents[1].glob("lib*/liboffload.so*"))
    signal.alarm(240)

    library = Library(path)
    library.call("olInit", None)
    gpu = library.first_nvidia_gpu()
    if not gpu:
        print("Skipped: this test needs a real NVIDIA GPU.")
        return
    with tempfile.TemporaryDirectory() as folder:
        compiled = compile_kernel(Path(folder), gpu[1])
        # Triton's cache has the PTX beside the cubin, which lets the fake driver stand in for a GPU.
        os.environ["FAKE_CUDA_IMAGE_PATH"] = ":".join(map(str, Path(folder).glob("cache/*")))
        for form, image in (("cubin", compiled.asm["cubin"]), ("PTX", compiled.asm["ptx"].encode())):
            check_image(library, gpu[0], image, compiled)
            print(f"Triton's {form} passed.")
    library.call("olShutDown")


if __name__ == "__main__":
    main()
