"""The DLPack protocol, on the core's arrays."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from clweave import _core

HOST = (1, 0)
_CUDA = 2
_PINNED_HOST = 3
_LEGACY_DEFAULT_STREAM = 1


def device_of(array: _core.Array) -> tuple[int, int]:
    number = array.session().cuda_device()
    return HOST if number < 0 else (_CUDA, number)


def is_on_a_device(value: Any) -> bool:
    """Whether NumPy cannot read the value."""
    ask = getattr(value, "__dlpack_device__", None)
    try:
        return ask is not None and ask()[0] not in (HOST[0], _PINNED_HOST)
    except BufferError:  # JAX, for an array on several devices
        return False


def export(
    array: _core.Array,
    to_numpy: Callable[[], NDArray[Any]],
    max_version: tuple[int, int] | None,
    device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    """No stream needs to wait, since all work on the array has ended when this returns."""
    device = device_of(array) if device is None else (int(device[0]), int(device[1]))
    if device == HOST:
        if copy is False:
            raise BufferError("the values reach the host only as a copy; leave out copy=False")
        tensor = _core.host_tensor(array.layout()[0], to_numpy())
    elif device == device_of(array):
        tensor = _core.cuda_tensor(array)
        if copy:
            tensor = _core.cuda_tensor(_core.copy_tensor(array.session(), tensor)[0])
    else:
        raise BufferError(f"the array cannot go to the DLPack device {device}; use .numpy()")
    return tensor.__dlpack__(max_version=max_version)


def _capsule(session: _core.Session, value: Any) -> Any:
    if not is_on_a_device(value):
        return value.__dlpack__()
    kind, number = value.__dlpack_device__()
    if kind == _CUDA and number == session.cuda_device():
        return value.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)
    return value.__dlpack__(max_version=(1, 0), dl_device=HOST, copy=True)


def copy_in(session: _core.Session, value: Any) -> _core.Array:
    """A tensor with gaps comes as it lies, and the kernel that first reads it skips them."""
    array, gaps = _core.copy_tensor(session, _capsule(session, value))
    if gaps is None:
        return array
    shape, strides, first = gaps
    place = " + ".join([str(first), *(f"i{k} * ({step})" for k, step in enumerate(strides))])
    options = {"shape": str(shape), "expr": place, "dtype": "int64"}
    ((_, places),) = session.apply("generate", [], options, [])
    return session.apply("take", [array, places], {}, [])[0][1]
