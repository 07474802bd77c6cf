"""What the tests of the first release's promises share; see tests/released/README.md."""

import importlib.util
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
FROZEN = TESTS / "released" / "frozen"


def borrowed(path, *names):
    """The named tests or fixtures of another file of tests, to be run with other fixtures."""

    spec = importlib.util.spec_from_file_location(f"borrowed.{path}", TESTS / path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return {name: getattr(module, name) for name in names}
