"""docs/operations.md says what the plugins say."""

import subprocess
import sys

import pytest


def test_the_operations_reference_is_not_stale(clweave):
    for plugin in (clweave.root / "plugins").glob("*/CMakeLists.txt"):
        if not (clweave.build / "lib" / "clweave" / f"{plugin.parent.name}.so").exists():
            pytest.skip(f"the plugin {plugin.parent.name} was not built")
    script = clweave.root / "scripts" / "write_operations.py"
    fresh = subprocess.check_output([sys.executable, script, clweave.program], text=True)
    assert (clweave.root / "docs" / "operations.md").read_text() == fresh, (
        "run: scripts/write_operations.py build/bin/clweave > docs/operations.md"
    )
