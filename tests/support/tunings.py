"""Writes a tuning in format 1, as docs/tuning.md describes it."""

import ctypes
import json


class Hash(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


def digest(text):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    function.restype = Hash
    value = function(text.encode(), ctypes.c_size_t(len(text.encode())))
    return f"{value.high:016x}{value.low:016x}"


def store_tuning(clweave, key, choice):
    """Gives the test a cache of its own, which holds this choice for the default device."""
    device = json.loads(clweave("devices", "--json").stdout)[0]
    kind = "1" if device["type"] == "gpu" else "0"
    name = digest("\n".join([device["platform"], device["name"], device["driver"], kind, key]))
    clweave.env["CLWEAVE_CACHE_DIR"] = str(clweave.folder / "cache")
    path = clweave.folder / "cache" / "tunings" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"clweave 1 {digest(name + digest(choice))}\n{choice}")
    return path
