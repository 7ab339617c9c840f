# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Writes the derived parts of the public headers."""

from description import Alias, Enum, Function, Item, Struct, Variable

NOTICE = (
    "// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception\n"
    "//\n// Generated from the API's headers. Do not edit.\n\n"
)


def derived_declarations(items: list[Item]) -> str:
    """The twins and the parameter structs."""
    text = NOTICE + '#ifdef __cplusplus\nextern "C" {\n#endif\n\n'
    for function in (item for item in items if isinstance(item, Function)):
        text += (
            f"OL_APIEXPORT ol_result_t OL_APICALL {function.name}WithCodeLoc("
            f"{function.twin_signature});\n"
        )
        if function.params:
            fields = "".join(f"  {param.type} *p{param.name};\n" for param in function.params)
            name = function.params_struct
            text += f"typedef struct {name} {{\n{fields}}} {name};\n"
        text += "\n"
    return text + "#ifdef __cplusplus\n}\n#endif\n"


def printer(parameter: str) -> str:
    return f"inline llvm::raw_ostream &operator<<(llvm::raw_ostream &OS, {parameter})"


def enum_printer(enum: Enum) -> str:
    cases = "".join(
        f'  case {value.name}:\n    return OS << "{value.name}";\n'
        for value in enum.values
        if value.doc
    )
    return (
        f"{printer(f'{enum.name} Value')} {{\n  switch (Value) {{\n{cases}"
        '  default:\n    return OS << "unknown enumerator";\n  }\n}\n\n'
    )


def answer_printer(enum: Enum) -> str:
    cases = "".join(
        f"  case {value.name}:\n"
        f"    return offload_print::answer<{value.answer_type}>(OS, Ptr, Size);\n"
        for value in enum.values
        if value.answer_type
    )
    return (
        "template <>\ninline void printTagged(llvm::raw_ostream &OS, const void *Ptr, "
        f"{enum.name} Query, size_t Size) {{\n  switch (Query) {{\n{cases}"
        "  default:\n    return offload_print::address(OS, Ptr);\n  }\n}\n\n"
    )


def print_members(members: list[tuple[Variable, str]]) -> str:
    return "".join(
        f'  OS << "{", " if index else ""}.{variable.name} = ";\n  {statement};\n'
        for index, (variable, statement) in enumerate(members)
    )


def struct_printer(struct: Struct) -> str:
    members = [(each, f"offload_print::member(OS, Value.{each.name})") for each in struct.fields]
    return (
        f"{printer(f'const {struct.name} &Value')} {{\n"
        f'  OS << "({struct.name}){{";\n{print_members(members)}'
        '  return OS << "}";\n}\n\n'
    )


# These point at arrays that may be empty, so not even one element can be read.
ARRAYS = {"Devices", "Events", "Queues", "Mems", "Sizes", "ArgPtrs", "ArgSizes"}
# These point at structs that may be shorter than ours.
SIZED_STRUCTS = {"Dst", "Src", "Usage"}


def params_printer(function: Function) -> str:
    def statement(param: Variable) -> str:
        value = f"*Params->p{param.name}"
        if function.is_query and param.name == "PropValue":
            return (
                f"Unwritten ? offload_print::address(OS, {value})\n"
                f"            : printTagged(OS, {value}, *Params->pPropName, *Params->pPropSize)"
            )
        if param.name in SIZED_STRUCTS:
            return f"offload_print::sized(OS, {value}, Unwritten)"
        if param.name in ARRAYS or (function.anytime and param.is_pointer):
            return f"offload_print::address(OS, {value})"
        return f"offload_print::parameter(OS, {value}, Unwritten)"

    members = [(param, statement(param)) for param in function.params]
    parameter = f"const {function.params_struct} *Params"
    return (
        f"namespace offload_print {{\ninline void call(llvm::raw_ostream &OS, {parameter},\n"
        f"                 [[maybe_unused]] bool Unwritten) {{\n{print_members(members)}}}\n}}\n"
        f"{printer(parameter)} {{\n  offload_print::call(OS, Params, false);\n  return OS;\n}}\n\n"
    )


def printer_declarations(items: list[Item]) -> str:
    """What the templates of OffloadPrint.hpp must see before their definitions."""
    text = NOTICE
    for item in items:
        if isinstance(item, Alias) and item.name.endswith("_handle_t"):
            text += f"template <> struct is_handle<{item.name}> : std::true_type {{}};\n"
        elif isinstance(item, Enum):
            text += printer(f"{item.name} Value") + ";\n"
        elif isinstance(item, Struct):
            text += printer(f"const {item.name} &Value") + ";\n"
    return text


def printer_definitions(items: list[Item]) -> str:
    text = NOTICE
    for item in items:
        if isinstance(item, Enum):
            text += enum_printer(item) + (answer_printer(item) if item.is_query else "")
        elif isinstance(item, Struct):
            text += struct_printer(item)
        elif isinstance(item, Function) and item.params:
            text += params_printer(item)
    return text
