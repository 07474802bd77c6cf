"""Python values as the YAML that clweave reads."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np


def _scalar(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value).replace("$", "$$")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | complex):
        return repr(value)
    if isinstance(value, str):
        return value
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return np.dtype(value).name
    raise TypeError(
        f"{value!r} cannot be a value here; use a number, text, a path, a dtype or a list"
    )


def _plain(value: Any) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def flow_text(value: object) -> str:
    """One line. clweave types a scalar by its option, so quotes change no meaning."""
    value = _plain(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow_text(k)}: {flow_text(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(map(flow_text, value)) + "]"
    if value is None:
        return "null"
    text = _scalar(value)
    is_bare = isinstance(value, int | float) or (text.isidentifier() and text.lower() != "null")
    return text if is_bare else json.dumps(text, ensure_ascii=False)


def parameter_text(value: object) -> str:
    """As after `--set name=`."""
    value = _plain(value)
    return flow_text(value) if isinstance(value, list | tuple | range) else _scalar(value)


def pipeline_text(pipeline: Mapping[str, Any]) -> str:
    """Each stage has a line of its own, which is what an error shows."""
    lines = []
    for key, value in pipeline.items():
        if key == "stages" and isinstance(value, list | tuple) and value:
            lines += ["stages:", *(f"  - {flow_text(stage)}" for stage in value)]
        else:
            lines += [f"{flow_text(key)}: {flow_text(value)}"]
    return "\n".join(lines or ["{}"]) + "\n"
