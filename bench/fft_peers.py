"""The libraries that the fft benchmark times. Each gives its time and a sample of its output."""

import ctypes
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from harness import BUILD, Array, cuda_ms, wall_ms

SAMPLE_STEP = 4099


@dataclass(frozen=True)
class Case:
    """Forward transforms over `lengths`, as many as fit in the input."""

    lengths: tuple[int, ...]
    dtype: str = "complex64"

    @property
    def is_real(self) -> bool:
        return self.dtype.startswith("float")

    @property
    def precision(self) -> str:
        return "float32" if self.dtype in ("float32", "complex64") else "float64"

    def input(self, data: Any) -> Any:
        """A view of the flat real array `data`, on the host or on the GPU."""
        values, size = data.view(self.dtype), math.prod(self.lengths)
        return values[: values.size // size * size].reshape(-1, *self.lengths)

    def output_shape(self, batch: int) -> tuple[int, ...]:
        *others, last = self.lengths
        return (batch, *others, last // 2 + 1 if self.is_real else last)

    def exact_sample(self, fft: Any, x: Any) -> Any:
        """In double precision, by a module like numpy.fft."""
        transform = fft.rfftn if self.is_real else fft.fftn
        wide = x.astype("float64" if self.is_real else "complex128")
        return transform(wide, axes=tuple(range(1, x.ndim))).ravel()[::SAMPLE_STEP]

    def __str__(self) -> str:
        names = [
            f"2^{n.bit_length() - 1}" if n > 16384 and n.bit_count() == 1 else str(n)
            for n in self.lengths
        ]
        return "x".join(names) + ("" if self.dtype == "complex64" else f":{self.dtype}")


def time_cufft(case: Case, x: Any) -> tuple[float, Array]:
    import cupy
    from cupyx.scipy.fft import get_fft_plan

    plan = get_fft_plan(
        x, axes=tuple(range(1, x.ndim)), value_type="R2C" if case.is_real else "C2C"
    )
    y = cupy.zeros(case.output_shape(len(x)), np.result_type(x.dtype, np.complex64))
    ms = cuda_ms(lambda: plan.fft(x, y, cupy.cuda.cufft.CUFFT_FORWARD))
    return ms, y.ravel()[::SAMPLE_STEP].get()


def aligned_empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Starts on a cache line. In NumPy's own arrays, half of FFTW's vectors would span two."""
    size = math.prod(shape) * dtype.itemsize
    raw = np.empty(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def time_fftw(case: Case, x: Array, threads: int) -> tuple[float, Array]:
    """With a measured plan, on as many threads as the device has compute units."""
    prefix, name = ("fftwf", "fftw3f") if case.precision == "float32" else ("fftw", "fftw3")
    ctypes.CDLL(f"lib{name}.so.3", ctypes.RTLD_GLOBAL)
    library = ctypes.CDLL(f"lib{name}_threads.so.3")

    def call(function: str, *arguments: object) -> ctypes.c_void_p:
        entry = getattr(library, f"{prefix}_{function}")
        entry.restype = ctypes.c_void_p
        return ctypes.c_void_p(entry(*arguments))

    call("init_threads")
    call("plan_with_nthreads", threads)
    source = aligned_empty(x.shape, x.dtype)
    y = aligned_empty(case.output_shape(len(x)), np.result_type(x, np.complex64))
    layouts = [(ctypes.c_void_p(a.ctypes.data), None, 1, a[0].size) for a in (source, y)]
    sizes = (len(case.lengths), (ctypes.c_int * len(case.lengths))(*case.lengths), len(x))
    function, sign = ("plan_many_dft_r2c", ()) if case.is_real else ("plan_many_dft", (-1,))
    plan = call(function, *sizes, *layouts[0], *layouts[1], *sign, 0)
    source[...] = x
    ms = wall_ms(lambda: call("execute", plan), 9)
    call("destroy_plan", plan)
    return ms, y.ravel()[::SAMPLE_STEP]


class OpenclPeers:
    """VkFFT and clFFT, through bench/peers/opencl_ffts.cpp."""

    def __init__(self, device_name: str, input_bytes: int, with_clfft: bool) -> None:
        self.names = ["VkFFT", "clFFT"] if with_clfft else ["VkFFT"]
        self.library = ctypes.CDLL(str(BUILD / "lib" / "bench" / "opencl_ffts.so"))
        self.library.peers_open.restype = ctypes.c_bool
        if not self.library.peers_open(device_name.encode(), ctypes.c_size_t(input_bytes * 9 // 8)):
            raise OSError(f"the OpenCL loader does not list {device_name}")

    def close(self) -> None:
        self.library.peers_close()

    def upload(self, data: Array) -> None:
        self.library.peers_upload(ctypes.c_void_p(data.ctypes.data), ctypes.c_size_t(data.nbytes))

    def time(self, peer: str, case: Case, batch: int) -> tuple[float, Array]:
        """The time is negative where the peer refuses the case."""
        lengths = (*reversed(case.lengths), 1, 1)[:3]
        problem = (*lengths, len(case.lengths), batch, case.precision == "float64", case.is_real)
        function = getattr(self.library, f"peers_time_{peer.lower()}")
        function.restype = ctypes.c_double
        ms = function((ctypes.c_size_t * len(problem))(*problem))
        count = -(-math.prod(case.output_shape(batch)) // SAMPLE_STEP)
        sample = np.zeros(count, np.result_type(case.dtype, np.complex64))
        sizes = map(ctypes.c_size_t, (sample.itemsize, SAMPLE_STEP, count))
        self.library.peers_sample(ctypes.c_void_p(sample.ctypes.data), *sizes)
        return ms, sample
