"""Python values as the YAML that clweave reads."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

_quoted = json.JSONEncoder(ensure_ascii=False).encode


def _scalar(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value).replace("$", "$$")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | complex):
        return repr(value)
    if isinstance(value, str):
        return value
    is_scalar_type = isinstance(value, type) and issubclass(
        value, np.generic | int | float | complex
    )
    if isinstance(value, np.dtype) or is_scalar_type:
        return np.dtype(value).name
    raise TypeError(
        f"{value!r} cannot be a value here; use a number, text, a path, a dtype or a list"
    )


def _plain(value: Any) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _word_or_quoted(text: str) -> str:
    return text if text.isidentifier() and text.lower() != "null" else _quoted(text)


def flow_text(value: object, literal: bool = False) -> str:
    """One line. clweave types a scalar by its option, so quotes change no meaning.

    If `literal`, a dollar sign in text is no parameter.
    """
    if type(value) is int:
        return str(value)
    if isinstance(value, str):
        return _word_or_quoted(value.replace("$", "$$") if literal else value)
    value = _plain(value)
    if isinstance(value, Mapping):
        entries = (f"{flow_text(k)}: {flow_text(v, literal)}" for k, v in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(flow_text(item, literal) for item in value) + "]"
    if value is None:
        return "null"
    text = _scalar(value)
    return text if isinstance(value, int | float) else _word_or_quoted(text)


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
