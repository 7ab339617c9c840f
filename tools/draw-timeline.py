#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Draws docs/timeline.svg: a timeline from its first kernel to its last.

Usage: draw-timeline.py TIMELINE.json > docs/timeline.svg
"""

import json
import sys
from html import escape
from pathlib import Path

WIDTH, LEFT, ROW, BAR, TICK = 900, 165, 56, 26, 50


def main(path: Path) -> None:
    events = json.loads(path.read_text(encoding="utf-8"))["traceEvents"]
    kernels = [each for each in events if each.get("cat") == "kernel"]
    start = min(each["ts"] for each in kernels)
    end = max(each["ts"] + each["dur"] for each in kernels)
    tracks = sorted({each["tid"] for each in kernels})
    height = ROW * len(tracks) + 30

    def x(time: float) -> float:
        return float(round(LEFT + (time - start) / (end - start) * (WIDTH - LEFT - 20), 1))

    def y(track: int) -> int:
        return 50 + ROW * tracks.index(track)

    shapes = [
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        '<marker id="head" refX="6" refY="3" markerHeight="6" markerWidth="6" orient="auto"><path d="M0 0L6 3L0 6"/></marker>',
    ]
    for tick in range(0, int(end - start), TICK):
        shapes.append(f'<path d="M{x(start + tick)} 24V{height}" stroke="#ddd"/>')
        shapes.append(f'<text x="{x(start + tick)}" y="16" text-anchor="middle">{tick} µs</text>')
    tails = {each["id"]: each for each in events if each["ph"] == "s"}
    for each in (each for each in events if each["tid"] in tracks):
        left, middle = x(each["ts"]), y(each["tid"])
        if each["ph"] == "M":
            shapes.append(f'<text x="8" y="{middle + 4}">{escape(each["args"]["name"])}</text>')
        elif each in kernels:
            width = round(x(each["ts"] + each["dur"]) - left, 1)
            shapes.append(f'<rect x="{left}" y="{middle - BAR // 2}" width="{width}" height="{BAR}" fill="#9cc3e6"/>')
            shapes.append(f'<text x="{left + 5}" y="{middle + 4}">{escape(each["name"])}</text>')
        elif each["ph"] == "f" and each["ts"] <= end:
            tail = tails[each["id"]]
            line = f'M{x(tail["ts"])} {y(tail["tid"])}L{left} {middle}'
            shapes.append(f'<path d="{line}" stroke="black" marker-end="url(#head)"/>')
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">')
    print("\n".join(shapes), "</svg>", sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
