"""A Python function for each of the session's operations."""

import collections
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from clweave._array import Array, stage_results
from clweave._session import Session, current
from clweave._values import Error

Function = Callable[..., Any]


@functools.lru_cache(maxsize=256)
def _results_type(ports: tuple[str, ...]) -> Any:
    from clweave.stubs import python_name

    return collections.namedtuple("Results", map(python_name, ports), rename=True)


def _signature(
    operation: Mapping[str, Any], ports: list[str], options: dict[str, str]
) -> inspect.Signature:
    kind = inspect.Parameter
    parameters = [
        kind(name, kind.VAR_POSITIONAL)
        if port["repeated"]
        else kind(
            name, kind.POSITIONAL_OR_KEYWORD, default=None if port["optional"] else kind.empty
        )
        for name, port in zip(ports, operation["inputs"], strict=True)
    ]
    parameters += [
        kind(name, kind.KEYWORD_ONLY, default=kind.empty if option["required"] else None)
        for name, option in zip(options, operation["options"], strict=True)
        if name.isidentifier()
    ]
    return inspect.Signature(parameters, __validate_parameters__=False)


def _function(operation: Mapping[str, Any]) -> Function:
    # `python -m clweave.stubs` must find that module not yet imported.
    from clweave.stubs import docstring, input_names, python_name

    op, ports = operation["name"], input_names(operation)
    spellings = {python_name(option["name"]): option["name"] for option in operation["options"]}
    takes_several = any(port["repeated"] for port in operation["inputs"])

    def call(*given: Any, **keywords: Any) -> Any:
        inputs, names = list(given), []
        while len(inputs) < len(ports) and ports[len(inputs)] in keywords:
            inputs.append(keywords.pop(ports[len(inputs)]))
        while inputs and inputs[-1] is None:
            inputs.pop()
        if len(inputs) == 1 and isinstance(inputs[0], dict):
            names, inputs = list(inputs[0]), list(inputs[0].values())
        elif takes_several and len(inputs) == 1 and _is_list_of_arrays(inputs[0]):
            inputs = list(inputs[0])
        options = {spellings.get(k, k): v for k, v in keywords.items() if v is not None}
        results = stage_results(op, inputs, options, names)
        if len(results) > 1:
            return _results_type(tuple(results))(*results.values())
        return next(iter(results.values()), None)

    call.__name__ = call.__qualname__ = python_name(op)
    call.__module__ = "clweave.ops"
    call.__doc__ = docstring(operation)
    call.__signature__ = _signature(operation, ports, spellings)  # type: ignore[attr-defined]
    return call


def _is_list_of_arrays(value: Any) -> bool:
    """As NumPy's `stack` and `concatenate` take their arrays."""
    return isinstance(value, list | tuple) and any(isinstance(a, Array | np.ndarray) for a in value)


@functools.lru_cache(maxsize=1)
def _functions_of(session: Session) -> dict[str, Function]:
    functions = map(_function, session.core.operations())
    return {function.__name__: function for function in functions}


def names() -> list[str]:
    return sorted(_functions_of(current()))


def function_named(name: str) -> Any:
    if name == "__all__":
        return names()
    if name.startswith("__"):
        raise AttributeError(name)
    if function := _functions_of(current()).get(name):
        return function
    try:
        stage_results(name, [], {})
    except Error as error:  # It has a suggestion, or a recipe for another library's name.
        raise AttributeError(str(error).removeprefix(f"clweave: error: {name}: ")) from None
    raise AttributeError(name)
