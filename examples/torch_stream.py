#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs heat_kernel.c on PyTorch's tensors, in order on PyTorch's stream.

Usage: torch_stream.py LIBOFFLOAD.SO HEAT_KERNEL.BIN
"""

import ctypes
import sys
from ctypes import byref, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

import torch  # type: ignore

SIZE = 512
library = ctypes.CDLL(sys.argv[1])
image = Path(sys.argv[2]).read_bytes()


class Failure(ctypes.Structure):
    _fields_ = [("code", ctypes.c_int), ("details", ctypes.c_char_p)]


class Grid(ctypes.Structure):
    _fields_ = [("dimensions", c_size_t), ("groups", c_uint32 * 3), ("items", c_uint32 * 3), ("dynamic", c_size_t)]


def call(name: str, *arguments: Any) -> None:
    function = getattr(library, name)
    function.restype = ctypes.POINTER(Failure)
    if failure := function(*arguments):
        raise RuntimeError(failure.contents.details.decode())


def create(name: str, *arguments: Any) -> c_void_p:
    handle = c_void_p()
    call(name, *arguments, byref(handle))
    return handle


def take_first(found: int, _: int) -> bool:
    device.value = found
    return False


# NVIDIA's GPUs come first, in CUDA's order.
device = c_void_p()
call("olInit", None)
call("olIterateDevices", ctypes.CFUNCTYPE(ctypes.c_bool, c_void_p, c_void_p)(take_first), None)
context = create("olCreateContext", c_size_t(1), byref(device))
program = create("olCreateProgram", context, device, image, c_size_t(len(image)))
kernel = create("olGetSymbol", program, b"diffuse", 0)


def diffuse(queue: c_void_p, old: Any, new: Any) -> None:
    values = [c_void_p(old.data_ptr()), c_void_p(new.data_ptr()), c_uint32(SIZE), c_uint32(1), c_uint32(SIZE - 1)]
    pointers = (c_void_p * 5)(*map(ctypes.addressof, values))
    sizes = (c_size_t * 5)(*map(ctypes.sizeof, values))
    grid = Grid(2, (SIZE // 64, SIZE // 4, 1), (64, 4, 1), 0)
    call("olLaunchKernel", queue, device, kernel, byref(grid), None, c_size_t(5), pointers, sizes)


for stream in torch.cuda.default_stream(), torch.cuda.Stream():
    queue = create("olxWrapQueue", context, device, c_void_p(stream.cuda_stream))
    with torch.cuda.stream(stream):
        # Nothing here waits: PyTorch's slow product, our kernel and the check share one order.
        noise = torch.rand(SIZE, 64 * SIZE, device="cuda")
        old = noise @ noise.T
        new = torch.zeros_like(old)
        diffuse(queue, old, new)
        around = old[1:-1, :-2] + old[1:-1, 2:] + old[:-2, 1:-1] + old[2:, 1:-1]
        if not torch.allclose(new[1:-1, 1:-1], old[1:-1, 1:-1] / 2 + around / 8):
            sys.exit("WRONG")
    call("olDestroyQueue", queue)

call("olShutDown")
print("Our kernel ran in order on PyTorch's default stream and on another: correct")
