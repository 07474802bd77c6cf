"""A pytest plugin that runs SciPy's tests with clweave as their only backend.

PYTHONPATH=build/python:tests/python pytest -p scipy_backend --pyargs scipy.fft.tests
"""

import clweave
import numpy as np
import pytest
import scipy.fft

LONG_DOUBLE = "OpenCL has no long double, so the backend declines it"
CHILDREN = "OpenCL does not work in a forked child, and a fresh one has SciPy's backend"


def reason_to_fail(item):
    if item.originalname in ("test_mixed_threads_processes", "test_multiprocess"):
        return CHILDREN
    values = getattr(getattr(item, "callspec", None), "params", {}).values()
    if any(value is np.longdouble or value is np.clongdouble for value in values):
        return LONG_DOUBLE
    return None


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := reason_to_fail(item):
            item.add_marker(pytest.mark.xfail(reason=reason))


@pytest.fixture(autouse=True)
def only_clweave():
    """Global, so that the tests' threads use it too."""
    scipy.fft.set_global_backend(clweave.scipy_fft, only=True)
    yield
    scipy.fft.set_global_backend("scipy", try_last=True)


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"clweave ran {clweave.counters()['runs']} jobs")
