# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""For tests that run offload-compile."""

import struct
from dataclasses import dataclass

from commands import Argument, CommandTest, setting


def kernel(body: str, before: str = "") -> str:
    return f"#include <gpuintrin.h>\n{before}\n__gpu_kernel void work(float *Out) {{ {body} }}\n"


SIMPLE = kernel("Out[__gpu_thread_id(0)] = 1;")


@dataclass
class Record:
    strings: dict[str, str]
    image: bytes


def read_container(data: bytes) -> list[Record]:
    records = []
    while data:
        magic, _, size, entry = struct.unpack_from("<4sIQQ", data)
        assert magic == b"\x10\xff\x10\xad"
        table, count, start, length = struct.unpack_from("<4Q", data, entry + 8)
        offsets = struct.unpack_from(f"<{2 * count}Q", data, table)
        texts = [data[offset : data.index(0, offset)].decode() for offset in offsets]
        records.append(Record(dict(zip(texts[::2], texts[1::2])), data[start : start + length]))
        data = data[size:]
    return records


class CompilerTest(CommandTest):
    def compile(self, source: str, *options: Argument, name: str = "k.c") -> bytes:
        self.write(name, source)
        result = self.execute(setting("COMPILER"), name, "-o", "image", *options)
        self.assertEqual(result.stderr, "")
        return (self.folder / "image").read_bytes()

    def refusal(self, source: str, *options: Argument) -> str:
        """Also checks that the earlier image is intact, and that no file is left behind."""
        self.write("k.c", source)
        image = self.write("image", "earlier")
        before = set(self.folder.iterdir())
        result = self.execute(setting("COMPILER"), "k.c", "-o", image, *options, status=1, TMPDIR=str(self.folder))
        self.assertEqual(image.read_text(), "earlier")
        self.assertEqual(set(self.folder.iterdir()), before)
        return result.stderr

    def assert_odd_paths_change_nothing(self, *options: Argument) -> None:
        """A shell would also leave a file called `ran`."""
        wanted = [record.strings for record in read_container(self.compile(SIMPLE, *options))]
        for odd in "it's \"ü日本\", $(touch ran); `touch ran` & *", "feature%2Fbranch":
            source = self.write(f"{odd}/{odd}.c", SIMPLE)
            image = source.with_suffix(".bin")
            self.execute(setting("COMPILER"), source, "-o", image, *options, TMPDIR=str(source.parent))
            self.assertEqual([record.strings for record in read_container(image.read_bytes())], wanted)
            self.assertEqual(set(source.parent.iterdir()), {source, image})
        self.assertFalse((self.folder / "ran").exists())
