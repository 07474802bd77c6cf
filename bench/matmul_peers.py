"""Other libraries' matrix products, timed on the device with the data already there."""

import ctypes
import importlib
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from harness import Array, wall_ms

Timed = tuple[float, Array]  # the median in ms, and the product


class AbsentError(Exception):
    """The peer is not installed, or does not see the device."""


def cuda_torch() -> Any:
    try:
        import torch
    except ImportError as error:
        raise AbsentError("PyTorch is not installed") from error
    if not torch.cuda.is_available():
        raise AbsentError("PyTorch sees no GPU")
    return torch


def queued_ms(work: Callable[[], object], repeat: int) -> float:
    """The median time on the GPU, after a first call."""
    torch = cuda_torch()
    work()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(2 * repeat)]
    spans = list(zip(events[::2], events[1::2], strict=True))
    # Keeps the GPU busy while the calls are queued, so that Python's time is not counted.
    torch.cuda._sleep(10**7)
    for start, end in spans:
        start.record()
        work()
        end.record()
    torch.cuda.synchronize()
    return float(statistics.median(s.elapsed_time(e) for s, e in spans))


def cublas(a: Array, b: Array, repeat: int, tf32: bool) -> Timed:
    torch = cuda_torch()
    torch.backends.cuda.matmul.allow_tf32 = tf32
    x, y = torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()
    product = x @ y
    return queued_ms(lambda: torch.matmul(x, y, out=product), repeat), product.cpu().numpy()


def cublas_to_float32(a: Array, b: Array, repeat: int) -> Timed:
    """For two float16 matrices."""
    torch = cuda_torch()
    x, y = torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()
    work = partial(torch.mm, x, y, out_dtype=torch.float32)
    return queued_ms(work, repeat), work().cpu().numpy()


def cublas_by_cupy(a: Array, b: Array, repeat: int, tf32: bool) -> Timed:
    try:
        cupy = importlib.import_module("cupy")
    except ImportError as error:
        raise AbsentError("CuPy is not installed") from error
    # What the variable CUPY_TF32 sets, which is read only once.
    linalg = cupy._core._routines_linalg
    kind = linalg.COMPUTE_TYPE_TF32 if tf32 else linalg.COMPUTE_TYPE_DEFAULT
    linalg.set_compute_type(np.dtype("float32"), kind)
    work = partial(cupy.matmul, cupy.asarray(a), cupy.asarray(b))
    return queued_ms(work, repeat), work().get()


def openblas(a: Array, b: Array, repeat: int) -> Timed:
    with open("/proc/self/maps") as maps:
        if "openblas" not in maps.read():
            raise AbsentError("this NumPy does not use OpenBLAS")
    product = a @ b
    return wall_ms(lambda: np.matmul(a, b, out=product), repeat), product


def load(name: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(name)
    except OSError as error:
        raise AbsentError(f"{name} is not installed") from error


class OpenCL:
    """A context and a queue on the device of that name."""

    def __init__(self, name: str) -> None:
        self.library = load("libOpenCL.so.1")
        device = self.find(name)
        self.context = self.create("clCreateContext", None, 1, ctypes.byref(device), None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, device, ctypes.c_uint64(0))

    def call(self, function: str, *arguments: object) -> None:
        if code := getattr(self.library, function)(*arguments):
            raise RuntimeError(f"{function} failed with {code}")

    def create(self, function: str, *arguments: object) -> ctypes.c_void_p:
        code = ctypes.c_int()
        getattr(self.library, function).restype = ctypes.c_void_p
        handle = getattr(self.library, function)(*arguments, ctypes.byref(code))
        if code.value:
            raise RuntimeError(f"{function} failed with {code.value}")
        return ctypes.c_void_p(handle)

    def handles(self, function: str, *arguments: object) -> list[ctypes.c_void_p]:
        found, count = (ctypes.c_void_p * 64)(), ctypes.c_uint()
        getattr(self.library, function)(*arguments, len(found), found, ctypes.byref(count))
        return [ctypes.c_void_p(handle) for handle in found[: count.value]]

    def find(self, name: str) -> ctypes.c_void_p:
        any_type, device_name = ctypes.c_uint64(0xFFFFFFFF), 0x102B
        text = ctypes.create_string_buffer(256)
        for platform in self.handles("clGetPlatformIDs"):
            for device in self.handles("clGetDeviceIDs", platform, any_type):
                self.call("clGetDeviceInfo", device, device_name, ctypes.c_size_t(256), text, None)
                if text.value.decode().strip() == name:
                    return device
        raise AbsentError(f"the OpenCL loader does not list {name}; see OCL_ICD_VENDORS")

    def upload(self, array: Array) -> ctypes.c_void_p:
        copy_host_pointer, size = ctypes.c_uint64(1 << 5), ctypes.c_size_t(array.nbytes)
        return self.create("clCreateBuffer", self.context, copy_host_pointer, size, array.ctypes)

    def download(self, buffer: ctypes.c_void_p, array: Array) -> None:
        span = ctypes.c_size_t(0), ctypes.c_size_t(array.nbytes)
        self.call("clEnqueueReadBuffer", self.queue, buffer, 1, *span, array.ctypes, 0, None, None)


def clblast(a: Array, b: Array, repeat: int, device: str) -> Timed:
    """For two float32 matrices. Calls are timed in fives, which hides the wait after the last."""
    library, cl = load("libclblast.so.1"), OpenCL(device)
    product = np.zeros((len(a), b.shape[1]), np.float32)
    buffers = [cl.upload(x) for x in (a, b, product)]
    m, k, n, zero = map(ctypes.c_size_t, (*a.shape, b.shape[1], 0))
    row_major, plain, together = 101, 111, 5
    arguments = (
        *(row_major, plain, plain, m, n, k, ctypes.c_float(1)),
        *(buffers[0], zero, k, buffers[1], zero, n, ctypes.c_float(0), buffers[2], zero, n),
    )

    def work() -> None:
        for _ in range(together):
            if code := library.CLBlastSgemm(*arguments, ctypes.byref(cl.queue), None):
                raise RuntimeError(f"CLBlastSgemm failed with {code}")
        cl.call("clFinish", cl.queue)

    ms = wall_ms(work, max(repeat // together, 1)) / together
    cl.download(buffers[2], product)
    for buffer in buffers:
        cl.call("clReleaseMemObject", buffer)
    return ms, product
