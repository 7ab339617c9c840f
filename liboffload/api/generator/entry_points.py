# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Writes the exported functions: the checks, the trace and the twins."""

import re

from description import Check, Enum, Function, Item
from headers import NOTICE

EXPORT = '[[gnu::visibility("default")]]'


def implementation_name(function: Function) -> str:
    stem = re.sub(r"^olx?", "", function.name)
    return stem[0].lower() + stem[1:]


def implementation_declarations(functions: list[Function]) -> str:
    return NOTICE + "".join(
        f"Result {implementation_name(function)}({function.signature});\n" for function in functions
    )


def refusal(function: Function, check: Check) -> str:
    """A check's failure, which quotes the numbers that its condition reads."""
    numbers = [
        param.name
        for param in function.params
        if not (param.is_handle or param.is_pointer)
        and re.search(rf"\b{param.name}\b", check.condition)
    ]
    text = check.text.rstrip(".")
    if not any(text.startswith(param.name + " ") for param in function.params):
        text = text[0].lower() + text[1:]
    if numbers:
        text += " (" + ", ".join(f"{name} is {{{i}}}" for i, name in enumerate(numbers)) + ")"
    values = "".join(f", static_cast<uint64_t>({name})" for name in numbers)
    return f'makeError(OL_ERRC_{check.code}, "{text}"{values})'


def entry_point(function: Function) -> str:
    name, arguments = function.name, function.arguments
    call = f"{name}Checked({arguments})"
    publish = f'.publish("{name}")'
    checks = "".join(
        f"  if (LLVM_UNLIKELY({check.condition}))\n"
        f"    return Result({refusal(function, check)}){publish};\n"
        for check in function.checks
    )
    if {"ol_context_handle_t", "ol_device_handle_t"} <= {param.type for param in function.params}:
        checks += (
            "  if (Context == OLX_IMPLICIT_CONTEXT)\n"
            "    if (Error Err = implicitContextOf(Device).moveInto(Context))\n"
            f"      return Result(std::move(Err)){publish};\n"
        )
    text = (
        f"[[gnu::noinline]] static ol_result_t {name}Checked({function.signature}) {{\n{checks}"
        f"  return api::{implementation_name(function)}({arguments}){publish};\n}}\n\n"
        f"[[gnu::noinline]] static ol_result_t {name}Guarded({function.signature}) {{\n"
    )
    if not function.anytime:
        text += (
            "  if (!isLibraryUp())\n"
            f'    return answerWhileDown("{name}", {str(function.releases).lower()});\n'
        )
    print_params = "[](llvm::raw_ostream &, bool) {}"
    if function.params:
        addresses = ", ".join(f"&{param.name}" for param in function.params)
        text += f"  {function.params_struct} Params = {{{addresses}}};\n"
        print_params = (
            "[&](llvm::raw_ostream &OS, bool Failed) { offload_print::call(OS, &Params, Failed); }"
        )
    text += f'  return traceCall("{name}", [&] {{ return {call}; }},\n      {print_params});\n}}\n\n'

    text += f"{EXPORT} ol_result_t {name}({function.signature}) {{\n"
    if not function.anytime:
        text += f"  if (LLVM_LIKELY(isLibraryUpAndQuiet()))\n    return {call};\n"
    return text + (
        f"  return {name}Guarded({arguments});\n}}\n\n"
        f"{EXPORT} ol_result_t {name}WithCodeLoc({function.twin_signature}) {{\n"
        f"  CodeLocationScope Scope(CodeLocation);\n  return {name}({arguments});\n}}\n\n"
    )


def entry_points(functions: list[Function]) -> str:
    return NOTICE + "".join(map(entry_point, functions))


def forwarders(functions: list[Function]) -> str:
    """For the drop-in that differs from the library only in its symbols' version."""
    return NOTICE + "".join(
        f"FORWARD({each.name}, ({each.signature}), ({each.arguments}))\n"
        f"FORWARD({each.name}WithCodeLoc, ({each.twin_signature}),"
        f" ({each.arguments}{', ' if each.params else ''}CodeLocation))\n"
        for each in functions
    )


def error_names(items: list[Item]) -> str:
    """The cases of a switch that returns each code's name."""
    (codes,) = (item for item in items if isinstance(item, Enum) and item.name == "ol_errc_t")
    return NOTICE + "".join(
        f'case {code.name}:\n  return "{code.name}";\n' for code in codes.values if code.doc
    )


def version_script(functions: list[Function]) -> str:
    names = "".join(f"    {each.name};\n    {each.name}WithCodeLoc;\n" for each in functions)
    return f"LIBOFFLOAD_1.0 {{\n  global:\n{names}  local:\n    *;\n}};\n"
