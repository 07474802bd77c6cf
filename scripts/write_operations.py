#!/usr/bin/env python3
"""Prints docs/operations.md from the plugins' own descriptions: write_operations.py PROGRAM"""

import json
import os
import subprocess
import sys
from typing import Any

HEAD = """# Operations

`scripts/write_operations.py` makes this page from the descriptions that `clweave ops NAME` prints.
"""
TITLES = {"language": "## The pipeline language", "library": "## The library of definitions"}


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def default_text(option: Any) -> str:
    if option["required"]:
        return "required"
    value = option["default"]
    return "" if value is None else f"`{value if isinstance(value, str) else json.dumps(value)}`"


def port_text(port: Any) -> str:
    notes = [port["help"], "" if port.get("dtypes", "any") == "any" else port["dtypes"]]
    notes += ["optional" * port.get("optional", False), "one or more" * port.get("repeated", False)]
    remark = "; ".join(note for note in notes if note)
    return f"`{port['name']}`" + (f" ({remark})" if remark else "")


def section(operation: Any) -> list[str]:
    lines = [f"### {operation['name']}", "", operation["help"], ""]
    if operation["inputs"]:
        lines += [f"Inputs: {', '.join(map(port_text, operation['inputs']))}.", ""]
    if len(operation["outputs"]) > 1:
        lines += [f"Outputs: {', '.join(map(port_text, operation['outputs']))}.", ""]
    if operation["options"]:
        lines += [row("Option", "Takes", "Default", "Meaning"), "|---|---|---|---|"]
        lines += [
            row(f"`{o['name']}`", o["type"], default_text(o), o["help"])
            for o in operation["options"]
        ]
        lines += [""]
    return lines


def main(program: str) -> None:
    lines, plugin = [HEAD], ""
    # These lead to the user's own plugins.
    hidden = ("CLWEAVE_PLUGIN_PATH", "XDG_DATA_HOME", "HOME")
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    for operation in json.loads(subprocess.check_output([program, "ops", "--json"], env=env)):
        if operation["plugin"] != plugin:
            plugin = operation["plugin"]
            lines += [TITLES.get(plugin, f"## The {plugin} plugin"), ""]
        lines += section(operation)
    print("\n".join(lines).rstrip())


if __name__ == "__main__":
    main(sys.argv[1])
