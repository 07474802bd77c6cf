"""The commands that pip installs. They are apart from `clweave`, whose NumPy is slow to import."""

import importlib.util
import os
import signal
import sys


def _become(name: str) -> None:
    package = importlib.util.find_spec("clweave")
    if package is None or package.origin is None:
        sys.exit(f"{name}: error: the Python package clweave is missing; install it again")
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(package.origin), "bin", name), [name, *sys.argv[1:]])


def clweave() -> None:
    _become("clweave")


def wprime() -> None:
    _become("wprime")
