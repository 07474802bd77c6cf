"""DLPack both ways: through the host anywhere, and in shared memory on NVIDIA."""

import gc
import os

import numpy as np
import pytest
from chunks import cpu_devices
from compare import assert_same, random_array

CUDA = 2


class Tensor:
    """Offers DLPack and nothing else."""

    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **given):
        return self.values.__dlpack__(**given)

    def __dlpack_device__(self):
        return (1, 0)


class OnHost(Tensor):
    def __dlpack__(self, **given):
        return self.values.__dlpack__(**given | {"dl_device": (1, 0)})


def views_of(base):
    return [base, base.T, base[1:, ::2], base[2, 3], base[:0], base[:, 1:2]]


def test_every_dtype_goes_out_and_comes_in_through_the_host(cw):
    for dtype in "?bhilBHILefdFD":
        a = np.arange(6).reshape(2, 3).astype(dtype)
        assert_same(cw.asarray(OnHost(cw.asarray(a))).numpy(), a)
        if dtype != "?":  # Old NumPy has no bools in DLPack.
            assert_same(np.from_dlpack(OnHost(cw.asarray(a))), a)
            assert_same(cw.asarray(Tensor(a)).numpy(), a)


def test_a_tensor_with_gaps_is_copied_at_once(cw):
    base = random_array((4, 6))
    views = [np.asarray(view) for view in [*views_of(base), base[::-1, ::-2]]]
    cases = [(cw.asarray(Tensor(view), rate=2), view.copy()) for view in views]
    base[:] = 0
    for got, want in cases:
        assert_same(got.numpy(), want)


def test_what_cannot_be_exported_is_refused(cw):
    x = cw.asarray([1.0])
    for arguments in ({"dl_device": (1, 0), "copy": False}, {"dl_device": (10, 0)}):
        with pytest.raises(BufferError):
            x.__dlpack__(**arguments)


def test_cuda_is_not_loaded_for_another_device(script):
    text = """
import clweave as cw
cw.configure(devices="cpu")
print(cw.asarray([1.0]).__dlpack_device__())
"""
    assert script(text) == "(1, 0)\n"


def test_memory_is_shared_with_a_pretended_cuda(script, clweave):
    cpu_devices(clweave, 1)
    preload = f"{clweave.build}/lib/pretend/libcuda.so.1 libOpenCL.so.1"
    text = (clweave.root / "tests/python/pretend_cuda.py").read_text()
    assert script(text, LD_PRELOAD=preload) == "done\n"


@pytest.fixture
def torch(cw):
    module = pytest.importorskip("torch")
    if not module.cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")
    assert cw.asarray([0]).__dlpack_device__() == (CUDA, 0)
    return module


def host_traffic(cw):
    counters = cw.counters()
    return counters["bytes_to_device"] + counters["bytes_from_device"]


def test_pytorch_and_cupy_see_the_arrays_own_memory(cw, torch):
    cupy = pytest.importorskip("cupy")
    a = random_array((300, 1000))
    x = cw.asarray(a)
    for array, want in ((-x, -a), (x, a), (x.reshape(-1), a.ravel()), (x[0, 0] > 9, np.False_)):
        before = host_traffic(cw)
        tensor, other = torch.from_dlpack(array), cupy.from_dlpack(array)
        assert host_traffic(cw) == before
        assert tensor.is_cuda and tensor.data_ptr() == other.data.ptr
        assert_same(tensor.cpu().numpy(), want)
    y = -x
    copy = torch.from_dlpack(y.__dlpack__(copy=True))
    torch.from_dlpack(y).add_(1)
    assert_same(y.numpy(), 1 - a)
    assert_same(copy.cpu().numpy(), -a)
    assert torch.from_dlpack(x[:0]).shape == (0, 1000)


def test_tensors_come_in_on_the_device(cw, torch):
    cupy = pytest.importorskip("cupy")
    a = random_array((4, 6), "complex64")
    for base in (torch.from_numpy(a).cuda(), cupy.asarray(a)):
        before = host_traffic(cw)
        arrays = [cw.asarray(view) for view in views_of(base)]
        base *= 0
        cw.eval(*arrays)
        assert host_traffic(cw) - before <= 16 * len(arrays)  # the status of each kernel
        for got, want in zip(arrays, views_of(a), strict=True):
            assert_same(got.numpy(), want)
    stages = [{"op": "read", "path": "x.npy", "id": "x"}, {"op": "map", "expr": "-x", "id": "y"}]
    assert_same(cw.run({"stages": stages}, {}, {"x": cupy.asarray(a)}, ["y"])["y"], -a)
    with pytest.raises(TypeError, match="lacks this tensor's dtype"):
        cw.asarray(torch.ones(2, dtype=torch.bfloat16, device="cuda"))
    cw.configure(devices="cpu")
    assert_same(cw.asarray(torch.from_numpy(a).cuda()).numpy(), a)


def test_work_on_another_stream_keeps_its_order(cw, torch):
    n, delay = 2**22, 200_000_000
    with torch.cuda.stream(torch.cuda.Stream()):
        for value in (1.0, 2.0, 3.0):  # The later rounds build and allocate nothing.
            tensor = torch.zeros(n, device="cuda")
            torch.cuda._sleep(delay)
            tensor += value
            y = cw.asarray(tensor) * 2

            shared = torch.from_dlpack(y)
            torch.cuda._sleep(delay)
            shared += 1
            assert_same((y * 2).numpy(), np.full(n, 4 * value + 2, np.float32))

            # The memory is dropped while a kernel that reads it is still queued.
            x = cw.asarray(np.zeros(n, np.float32))
            torch.cuda._sleep(delay)
            late = shared + 0
            del shared, y
            others = [torch.from_dlpack(x * 2) for _ in range(3)]
            assert bool((late == 2 * value + 1).all()) and not any(map(torch.any, others))


def test_memory_lives_as_long_as_either_side_holds_it(cw, torch):
    a = random_array(2**20)
    cw.configure(memory="64MiB")
    y = -cw.asarray(a)
    tensor = torch.from_dlpack(y)
    del tensor
    tensor = torch.from_dlpack(-y)
    files = []
    for _ in range(3):
        others = [torch.from_dlpack(y * 0) for _ in range(4)]
        del others
        files.append(len(os.listdir("/proc/self/fd")))
    assert files[0] == files[-1]
    assert_same(y.numpy(), -a)
    del y
    cw.configure()
    gc.collect()
    assert_same(tensor.cpu().numpy(), a)
