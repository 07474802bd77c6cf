"""Runs clweave's operations and pipelines from Python, on any OpenCL device."""

from clweave import _core, ops, scipy_fft
from clweave._array import Array, Axis, asarray, to_yaml
from clweave._array import eval as eval
from clweave._pipeline import Pipeline, Stream, run
from clweave._session import configure, counters
from clweave._values import Error

# Not `eval`, which `from clweave import *` would put in the place of Python's.
__all__ = [
    "Array",
    "Axis",
    "Error",
    "Pipeline",
    "Stream",
    "asarray",
    "configure",
    "counters",
    "ops",
    "run",
    "scipy_fft",
    "to_yaml",
]
__version__: str = _core.version
