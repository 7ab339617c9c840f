#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Draws the README's chart from offload-bench's JSON.

Usage: chart.py RESULTS.json > CHART.svg
"""

import json
import math
import sys
from html import escape
from pathlib import Path
from typing import Any

SHOWN = [
    "chain",
    "sync-16",
    "decoder",
    "launch-sync",
    "round-trip",
    "host-function",
    "pageable-download",
    "pageable-upload",
    "idle-event",
    "alloc-1m",
    "idle-sync",
    "solver",
    "pipeline",
    "temporaries",
]
RIVALS = [("driver", "the CUDA driver alone", "#1f6fb2"), ("peer", "upstream liboffload", "#e08a1e")]
WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 860, 370, 60, 72, 32, 11


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(content)}</text>'


def draw(results: dict[str, Any]) -> str:
    by_id = {row["id"]: row for row in results["rows"]}
    rows = [by_id[name] for name in SHOWN if name in by_id]
    ratios = [ratio["median"] for row in rows for ratio in row["ratios"].values()]
    if not ratios:
        raise ValueError("it has no ratio to the driver or to a peer")
    low, high = min(0.8, 0.9 / max(ratios)), max(2.0, 1 / min(ratios))
    bottom = TOP + ROW * len(rows)

    def position(speedup: float) -> float:
        return LEFT + math.log(speedup / low) / math.log(high / low) * (WIDTH - LEFT - RIGHT)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 32}" '
        'font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(16, 24, f"How many times faster ({results['device']})", 'font-weight="bold"'),
    ]
    for index, (_, name, colour) in enumerate(RIVALS):
        x = 16 + 230 * index
        parts.append(f'<rect x="{x}" y="38" width="{BAR}" height="{BAR}" fill="{colour}"/>')
        parts.append(text(x + 16, 48, f"than {name}"))
    for tick in (tick for tick in (1, 2, 5, 10, 20, 50, 100, 1000) if tick <= high):
        x_tick = position(tick)
        colour = "#222" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x_tick:.0f} {TOP - 6}V{bottom}" stroke="{colour}"/>')
        parts.append(text(x_tick, bottom + 18, f"{tick}x", 'text-anchor="middle"'))

    for line, row in enumerate(rows):
        y = TOP + ROW * line
        parts.append(text(LEFT - 8, y + BAR + 4, row["title"], 'text-anchor="end"'))
        for index, (role, _, colour) in enumerate(RIVALS):
            if role not in row["ratios"]:
                continue
            speedup = 1 / row["ratios"][role]["median"]
            start, end = sorted((position(1), position(speedup)))
            top = y + (BAR + 1) * index
            parts.append(
                f'<rect x="{start:.1f}" y="{top}" width="{max(end - start, 1):.1f}" '
                f'height="{BAR}" fill="{colour}"/>'
            )
            label = f"{speedup:.2f}x" if speedup < 10 else f"{speedup:.0f}x"
            parts.append(text(end + 5, top + BAR - 1, label, 'font-size="11"'))
    return "\n".join([*parts, "</svg>"])


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        sys.exit(__doc__)
    try:
        print(draw(json.loads(Path(arguments[0]).read_text(encoding="utf-8"))))
    except (OSError, ValueError, KeyError) as problem:
        sys.exit(f"chart.py: cannot draw {arguments[0]}: {problem}")


if __name__ == "__main__":
    main(sys.argv[1:])
