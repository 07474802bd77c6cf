"""Type stubs and docstrings for `clweave.ops`.

clweave ops --json | python -m clweave.stubs > ops.pyi
"""

# The build runs this file by itself, where neither NumPy nor the package can be imported.
import json
import keyword
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Operation = Mapping[str, Any]

# By the first words of an option's type. A number may also be arithmetic, such as "rate / 2".
_ANNOTATIONS = {
    "true or false": "bool",
    "an integer": "SupportsIndex | str",
    "an unsigned integer": "SupportsIndex | str",
    "a real number": "SupportsFloat | str",
    "a number": "complex | str",
    "integers": "SupportsIndex | Sequence[SupportsIndex | str] | str",
    "an expression": "str",
    "a dtype": "DTypeLike",
    "text or a list": "str | int | Sequence[str | int]",
    "text": "str | os.PathLike[str]",
}

_HEAD = """\
# Made by clweave.stubs from the operations' descriptions.
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, SupportsFloat, SupportsIndex, TypeAlias

from numpy.typing import ArrayLike, DTypeLike

from clweave import Array

_Input: TypeAlias = Array | ArrayLike | Mapping[str, Array | ArrayLike]
"""


def python_name(name: str) -> str:
    """`from` is `from_`."""
    return name + "_" if keyword.iskeyword(name) else name


def input_names(operation: Operation) -> list[str]:
    """They differ from one another and from the options' names."""
    taken = {python_name(option["name"]) for option in operation["options"]}
    names = []
    for port in operation["inputs"]:
        name = python_name(port["name"]) if port["name"].isidentifier() else "x"
        while name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names


def _section(title: str, entries: Sequence[tuple[str, str]]) -> Iterator[str]:
    if entries:
        yield from ("", title, "-" * len(title))
    for head, text in entries:
        yield head
        yield from textwrap.wrap(text, 88, initial_indent="    ", subsequent_indent="    ")


def docstring(operation: Operation) -> str:
    parameters = []
    for name, port in zip(input_names(operation), operation["inputs"], strict=True):
        notes = "".join(
            note
            for note, applies in [
                (f" of {port['dtypes']}", port["dtypes"] != "any"),
                (", optional", port["optional"]),
                (", one or more", port["repeated"]),
            ]
            if applies
        )
        parameters.append((f"{name} : array{notes}", port["help"]))
    for option in operation["options"]:
        note = "; required" if option["required"] else ""
        note += "" if option["default"] is None else f"; default {option['default']}"
        parameters.append(
            (f"{python_name(option['name'])} : {option['type']}{note}", option["help"])
        )
    ports = [(f"{port['name']} : array", port["help"]) for port in operation["outputs"]]
    lines = [*textwrap.wrap(operation["help"], 92), *_section("Parameters", parameters)]
    return "\n".join([*lines, *_section("Returns", ports if len(ports) > 1 else [])])


def _annotation(kind: str) -> str:
    if kind.startswith("one of "):
        words = kind.removeprefix("one of ").split(", ")
        numbers = [word for word in words if word.isdigit()]
        flags = [word.title() for word in words if word in ("true", "false")]
        return f"Literal[{', '.join([*map(repr, words), *numbers, *flags])}]"
    return next((own for words, own in _ANNOTATIONS.items() if kind.startswith(words)), "Any")


def _parameters(operation: Operation) -> Iterator[str]:
    ports = list(zip(input_names(operation), operation["inputs"], strict=True))
    for name, port in ports:
        if port["repeated"]:
            yield f"*{name}: _Input"
        else:
            yield f"{name}: _Input" + (" = ..." if port["optional"] else "")
    options = [option for option in operation["options"] if option["name"].isidentifier()]
    if options and not any(port["repeated"] for _, port in ports):
        yield "*"
    for option in options:
        default = "" if option["required"] else " | None = ..."
        yield f"{python_name(option['name'])}: {_annotation(option['type'])}{default}"


def _stub(operation: Operation) -> Iterator[str]:
    name = python_name(operation["name"])
    ports = [python_name(port["name"]) for port in operation["outputs"]]
    result = "Array"
    if any(option["type"] == "a list of stages" for option in operation["options"]):
        result = "Any"  # A loop's ports are its user's names.
    elif len(ports) > 1 and all(port.isidentifier() and port[0] != "_" for port in ports):
        result = f"_{name}_results"
        yield from (f"class {result}(NamedTuple):", *(f"    {port}: Array" for port in ports), "")
    elif len(ports) > 1:
        result = "tuple[Array, ...]"
    yield f"def {name}({', '.join(_parameters(operation))}) -> {result}:"
    text = docstring(operation).replace("\\", "\\\\").replace('"', '\\"')
    yield from (textwrap.indent(f'"""{text}\n"""', "    "), "")


def stubs(operations: Sequence[Operation]) -> str:
    """The text of ops.pyi, for the list that `clweave ops --json` prints."""
    named = [operation for operation in operations if operation["name"].isidentifier()]
    return "\n".join([_HEAD, *(line for operation in named for line in _stub(operation))])


if __name__ == "__main__":
    sys.stdout.buffer.write(stubs(json.load(sys.stdin.buffer)).encode())
