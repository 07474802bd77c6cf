"""Shares memory with the CUDA of pretend_cuda.c, which test_dlpack.py preloads into this script."""

import ctypes
import gc

import clweave as cw
import numpy as np

HOST, CUDA = (1, 0), (2, 1)
driver = ctypes.CDLL("libcuda.so.1")
allocations, most_allocations, context_depth = (
    ctypes.c_int.in_dll(driver, f"pretend_{name}")
    for name in ("allocations", "most_allocations", "context_depth")
)
queued_increment = ctypes.c_void_p.in_dll(driver, "pretend_queued_increment")
tensor_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Relabelled:
    """The same memory, said to be on another device. NumPy's arrays then stand for CUDA's."""

    def __init__(self, values, device):
        self.values, self.device = values, device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None, **_):
        assert stream == (1 if self.device == CUDA else None)
        capsule = self.values.__dlpack__()
        device = (ctypes.c_int32 * 2).from_address(tensor_in(capsule, b"dltensor") + 8)
        assert tuple(device) == self.values.__dlpack_device__()
        device[:] = self.device
        return capsule


def seen_by_cuda(array):
    return np.from_dlpack(Relabelled(array, HOST))


def host_traffic():
    return cw.counters()["bytes_to_device"] + cw.counters()["bytes_from_device"]


def arrays_go_out_in_their_own_memory(a):
    x = cw.asarray(a)
    assert x.__dlpack_device__() == CUDA
    before = host_traffic()
    for array, want in ((-x, -a), (x, a), (x.reshape(-1), a.ravel()), (x[:0], a[:0])):
        first, second = seen_by_cuda(array), seen_by_cuda(array)
        assert np.array_equal(first, want)
        assert first.ctypes.data == second.ctypes.data or want.size == 0
    assert host_traffic() == before


def tensors_come_in_on_the_device(a):
    base, before = a.copy(), host_traffic()
    keys = [np.s_[:], np.s_[1:, ::-2], np.s_[:0]]
    arrays = [cw.asarray(Relabelled(base[key], CUDA)) for key in keys]
    base[:] = 0
    cw.eval(*arrays)
    assert host_traffic() - before <= 16  # the status of the kernel that skips the gaps
    assert all(np.array_equal(got, a[key]) for got, key in zip(arrays, keys, strict=True))


def queued_work_comes_before_a_read_and_before_reuse(a):
    y = -cw.asarray(a)
    for count, read in enumerate([y.numpy, lambda: -(-y).numpy()], 1):
        queued_increment.value = seen_by_cuda(y).ctypes.data
        assert read()[0, 0] == count - a[0, 0]
    queued_increment.value = seen_by_cuda(-y).ctypes.data
    others = [seen_by_cuda(-cw.asarray(a)) for _ in range(8)]
    assert not queued_increment and all(np.array_equal(other, -a) for other in others)


def a_full_device_raises_and_then_works_again(a):
    most_allocations.value, tensors = allocations.value, []
    try:
        while True:
            tensors.append(seen_by_cuda(-cw.asarray(a)))
    except cw.Error as error:
        assert "OUT_OF_MEMORY" in str(error)
    tensors.pop()
    assert np.array_equal(seen_by_cuda(-cw.asarray(a)), -a)


def a_tensor_outlives_its_session_and_then_frees_all(a):
    tensor = seen_by_cuda(-cw.asarray(a))
    cw.configure()
    gc.collect()
    assert np.array_equal(tensor, -a)
    del tensor
    assert allocations.value == 0


cw.configure(devices="cpu")  # A real GPU would copy the memory that the stand-in lends it.
for check in (
    arrays_go_out_in_their_own_memory,
    tensors_come_in_on_the_device,
    queued_work_comes_before_a_read_and_before_reuse,
    a_full_device_raises_and_then_works_again,
    a_tensor_outlives_its_session_and_then_frees_all,
):
    check(np.arange(24, dtype=np.float32).reshape(4, 6))
    assert context_depth.value == 0
print("done")
