# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Writes docs/api.md."""

import textwrap

from description import Alias, Enum, Function, Item, Section, Struct

INTRODUCTION = """\
# API reference

Generated from `include/offload/OffloadAPI.h` and `OffloadExt.h`: change those, then run
`cmake --build build --target update-api-reference`.

Every function returns `OL_SUCCESS` (null) or a pointer to an error, and writes its outputs only on success.
The first of these checks that fails decides the error:

1. `UNINITIALIZED` if no `olInit` is in effect.
2. The checks of values, then of null handles, then of null pointers, as each function lists them.
3. A handle that is destroyed, invented or of another kind gives `INVALID_PLATFORM`, `INVALID_DEVICE`,
   `INVALID_CONTEXT`, `INVALID_QUEUE` or `INVALID_EVENT`; for a program, symbol or graph, `INVALID_ARGUMENT`.
4. The function's other errors, the driver's, and an earlier failure of the queue or device.

Error codes are written here without their `OL_ERRC_` prefix. Each function has a twin named `<name>WithCodeLoc`,
whose extra last parameter, an `ol_code_location_t *`, appears in the trace of a failed call.

`OffloadPrint.hpp` (C++17, needs LLVM's Support library) prints every enum, struct and result, and each function's
`_params_t` struct, to an `llvm::raw_ostream`.
"""


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |\n" for row in lines)


def code_block(code: str) -> str:
    # A no-break space keeps each parameter on one line.
    glued = ", ".join(part.replace(" ", "\xa0") for part in code.split(", "))
    wrapped = textwrap.fill(glued, 100, subsequent_indent="    ", break_long_words=False)
    return "```c\n" + wrapped.replace("\xa0", " ") + "\n```\n"


def describe_function(function: Function) -> str:
    rows = [
        [f"`{check.code}`", f"`{check.condition}`" if check.condition else check.text]
        for check in function.checks + function.later_errors
    ]
    text = code_block(f"ol_result_t {function.name}({function.signature});")
    return text + ("\n" + table(["Error", "When"], rows) if rows else "")


def describe_enum(enum: Enum) -> str:
    rows = [
        [f"`{each.name}`", each.value, *([f"`{each.answer_type}`"] * enum.is_query), each.doc]
        for each in enum.values
        if each.doc
    ]
    return table(["Name", "Value", *(["Answer"] * enum.is_query), "Meaning"], rows)


def describe(item: Function | Enum | Struct | Alias) -> str:
    if isinstance(item, Function):
        return describe_function(item)
    if isinstance(item, Enum):
        return describe_enum(item)
    if isinstance(item, Struct):
        return table(["Field", "Meaning"], [[f"`{each}`", each.doc] for each in item.fields])
    return code_block(item.declaration)


def reference(items: list[Item]) -> str:
    text = INTRODUCTION
    for item in items:
        if isinstance(item, Section):
            text += f"\n## {item.title}\n"
        else:
            text += f"\n### {item.name}\n\n{textwrap.fill(item.doc, 120)}\n\n{describe(item)}"
    return text
