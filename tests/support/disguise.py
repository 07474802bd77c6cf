"""A CPU device that passes for a GPU; see tests/plugins/disguise/disguise.c."""

import json

import pytest
from chunks import cpu_devices


def disguise(clweave, **settings):
    """Applies to the test's later commands. Returns that device's number, and the true CPUs'."""
    clweave.env |= {"LD_PRELOAD": f"{clweave.build}/lib/libdisguise.so", **settings}
    devices = json.loads(clweave("devices", "--json").stdout)
    posing = [device["index"] for device in devices if device["name"] == "Disguised"]
    if not posing:
        pytest.skip("needs a CPU device")
    return posing[0], [device["index"] for device in devices if device["type"] == "cpu"]


def pose_as(clweave, *descriptions):
    """Leaves the later commands only PoCL's devices, one for each description, or None as it is."""
    cpu_devices(clweave, len(descriptions))
    clweave.env["LD_PRELOAD"] = f"{clweave.build}/lib/libdisguise.so"
    clweave.env |= {
        f"DISGUISE_{k}": text for k, text in enumerate(descriptions) if text is not None
    }
