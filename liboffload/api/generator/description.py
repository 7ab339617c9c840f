# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Reads the API from its header. The header's first comment lists the tags."""

import re
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Variable:
    """A parameter or a field."""

    type: str
    name: str
    doc: str = ""

    @property
    def is_handle(self) -> bool:
        return self.type.endswith("_handle_t")

    @property
    def is_pointer(self) -> bool:
        return self.type.endswith(("*", "_cb_t"))

    def __str__(self) -> str:
        space = "" if self.type.endswith("*") else " "
        return f"{self.type}{space}{self.name}"


@dataclass
class Check:
    """A way to fail. Those that the checks cannot decide have no condition."""

    code: str
    text: str
    condition: str = ""


@dataclass
class Function:
    name: str
    doc: str
    params: list[Variable]
    checks: list[Check] = field(default_factory=list)
    later_errors: list[Check] = field(default_factory=list)
    is_query: bool = False
    releases: bool = False
    anytime: bool = False

    @property
    def params_struct(self) -> str:
        words = re.findall(r"\d?[A-Z]+(?![a-z])|[A-Z]?[a-z]+", self.name)
        return "_".join(word.lower() for word in words) + "_params_t"

    @property
    def signature(self) -> str:
        return ", ".join(map(str, self.params)) or "void"

    @property
    def twin_signature(self) -> str:
        return ", ".join([*map(str, self.params), "ol_code_location_t *CodeLocation"])

    @property
    def arguments(self) -> str:
        return ", ".join(param.name for param in self.params)


@dataclass
class Enumerator:
    name: str
    value: str
    doc: str
    answer_type: str


@dataclass
class Enum:
    name: str
    doc: str
    values: list[Enumerator]

    @property
    def is_query(self) -> bool:
        return any(value.answer_type for value in self.values)


@dataclass
class Struct:
    name: str
    doc: str
    fields: list[Variable]


@dataclass
class Alias:
    """Any other typedef, or a documented macro."""

    name: str
    doc: str
    declaration: str


@dataclass
class Section:
    title: str


Item = Function | Enum | Struct | Alias | Section

DOC = r"((?:[ ]*///.*\n)+)"


def join_doc(comment: str) -> str:
    return " ".join(line.strip()[3:].strip() for line in comment.splitlines())


def parse_variable(text: str, doc: str = "") -> Variable:
    match = re.fullmatch(r"(.*?[ *])(\w+)", text.strip())
    if not match:
        raise ValueError(f"cannot read the declaration '{text}'")
    return Variable(match[1].strip(), match[2], doc)


def parse_function(name: str, params: str, doc: str) -> Function:
    summary, *tags = doc.split("\\")
    variables = [] if params == "void" else list(map(parse_variable, params.split(",")))
    function = Function(name, summary.strip(), variables)
    optional = {"UserData"}
    for tag in tags:
        word, _, rest = tag.strip().partition(" ")
        code, _, text = rest.partition(" ")
        if word == "check":
            _, condition, text = text.split("`", 2)
            function.checks.append(Check(code, text.strip(), condition))
        elif word == "error":
            function.later_errors.append(Check(code, text))
        elif word == "optional":
            optional.update(rest.split())
        elif word == "query":
            function.is_query = True
            function.checks.append(
                Check("INVALID_SIZE", "The buffer for the answer is empty.", "PropSize == 0")
            )
            function.later_errors += [
                Check("INVALID_ENUMERATION", "`PropName` is unknown."),
                Check("INVALID_SIZE", "The answer is larger than `PropSize`."),
            ]
        elif word in ("releases", "anytime"):
            setattr(function, word, True)
        else:
            raise ValueError(f"{name} has the unknown tag '{word}'")

    required = [param for param in variables if param.name not in optional]
    for code, params_of_kind in (
        ("INVALID_NULL_HANDLE", [param for param in required if param.is_handle]),
        ("INVALID_NULL_POINTER", [param for param in required if param.is_pointer]),
    ):
        function.checks += [
            Check(code, f"{param.name} is null.", f"{param.name} == NULL")
            for param in params_of_kind
        ]
    return function


def parse_enum(name: str, body: str, doc: str) -> Enum:
    values = []
    for comment, enumerator, value in re.findall(rf"{DOC}?\s*(\w+) = (\w+)", body):
        text = join_doc(comment)
        typed = re.fullmatch(r"\[(.+?)\] (.*)", text)
        answer_type, text = (typed[1], typed[2]) if typed else ("", text)
        values.append(Enumerator(enumerator, value, text, answer_type))
    return Enum(name, doc, values)


def parse_item(code: str, doc: str) -> Item:
    flat = " ".join(code.split())
    if match := re.fullmatch(r"OL_APIEXPORT ol_result_t OL_APICALL (\w+)\( ?(.*)\);", flat):
        return parse_function(match[1], match[2], doc)
    if match := re.fullmatch(r"typedef enum [^{]*\{\n(.*)\} (\w+);", code, re.DOTALL):
        return parse_enum(match[2], match[1], doc)
    if match := re.fullmatch(r"typedef struct [^{]*\{\n(.*)\} (\w+);", code, re.DOTALL):
        fields = re.findall(rf"{DOC}([^;]+);", match[1])
        return Struct(match[2], doc, [parse_variable(text, join_doc(c)) for c, text in fields])
    if match := re.match(r"#define (\w+)|typedef .*?\(\*(\w+)\)|typedef .*?(\w+);", flat):
        return Alias(match[1] or match[2] or match[3], doc, flat.replace(" \\ ", " "))
    raise ValueError(f"cannot read the declaration '{flat}'")


def parse_header(path: Path) -> list[Item]:
    """Returns what the header documents, in its order."""
    source = path.read_text(encoding="utf-8")
    declaration = r"#define(?:.*\\\n)*.*|typedef [^;{]*\{(?s:.*?)\n\} \w+;|[^;\n][^;]*;"
    items: list[Item] = []
    for comment, code in re.findall(rf"^((?:///.*\n)+)({declaration})?", source, re.MULTILINE):
        doc = join_doc(comment)
        if doc.startswith("\\section "):
            items.append(Section(doc.partition(" ")[2]))
        else:
            items.append(parse_item(code, doc))
    declared = len(re.findall(r"^OL_APIEXPORT ", source, re.MULTILINE))
    if declared != sum(isinstance(item, Function) for item in items):
        raise ValueError(f"a function in {path} has no comment")
    return items
