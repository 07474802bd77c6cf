"""The version of each peer, as the library that this process loads gives it."""

import ctypes
import ctypes.util
import importlib
import re
import subprocess
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path


def of_module(name: str) -> str:
    return str(importlib.import_module(name).__version__).partition("+")[0]


def of_package(name: str) -> str:
    """Debian's number, for a library that does not know its own."""
    return first_number(subprocess.getoutput(f"dpkg-query -W -f '${{Version}}' {name}"))


def first_number(text: str) -> str:
    found = re.search(r"\d+(\.\d+)+", text)
    return found[0] if found else "of unknown version"


def text_in(library: str, symbol: str) -> str:
    start = ctypes.c_char.in_dll(ctypes.CDLL(ctypes.util.find_library(library)), symbol)
    return first_number(ctypes.string_at(ctypes.addressof(start)).decode())


def loaded(stem: str) -> ctypes.CDLL:
    """A library that a Python package has brought along, and so lies anywhere."""
    paths = re.findall(rf"/\S*{stem}[^/\s]*$", Path("/proc/self/maps").read_text(), re.MULTILINE)
    return ctypes.CDLL(paths[0])


def of_cuda_library(name: str) -> str:
    parts = [ctypes.c_int() for _ in range(3)]
    for kind, part in enumerate(parts):
        getattr(loaded(rf"lib{name}\.so"), f"{name}GetProperty")(kind, ctypes.byref(part))
    return ".".join(str(part.value) for part in parts)


def of_openblas() -> str:
    """NumPy's wheels give the symbols of their copy a prefix and a suffix."""
    library = loaded("openblas")
    names = [f"{a}openblas_get_config{b}" for a in ("", "scipy_") for b in ("", "64_")]
    function = next(getattr(library, name) for name in names if hasattr(library, name))
    function.restype = ctypes.c_char_p
    return first_number(function().decode())


def of_opencl_peer(name: str) -> str:
    number = getattr(loaded("opencl_ffts"), f"peers_version_{name}")()
    return f"{number // 10000}.{number // 100 % 100}.{number % 100}"


FINDERS: dict[str, Callable[[], str]] = {
    "CLBlast": partial(of_package, "libclblast1"),
    "clFFT": partial(of_opencl_peer, "clfft"),
    "cuBLAS": partial(of_cuda_library, "cublas"),
    "cuFFT": partial(of_cuda_library, "cufft"),
    "CuPy": partial(of_module, "cupy"),
    "FFTW": partial(text_in, "fftw3f", "fftwf_version"),
    "FLINT": partial(text_in, "flint", "flint_version"),
    "GNU Radio": lambda: first_number(importlib.import_module("gnuradio.gr").version()),
    "NumPy": partial(of_module, "numpy"),
    "OpenBLAS": of_openblas,
    "pandas": partial(of_module, "pandas"),
    "PyTorch": partial(of_module, "torch"),
    "SciPy": partial(of_module, "scipy"),
    "ufo": partial(of_package, "libufo-bin"),
    "VkFFT": partial(of_opencl_peer, "vkfft"),
}


@cache
def version_of(peer: str) -> str:
    """Ask once the peer has run, since a library is loaded when it is first needed."""
    return FINDERS[peer]()
