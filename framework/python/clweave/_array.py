"""Arrays that stay on the device, and are computed when their values are asked for."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from clweave import _core, _dlpack, _indexing, _numbers
from clweave._recipe import Origin, Recipe, pipeline_file, recipe_for
from clweave._session import current
from clweave._text import flow_text
from clweave._values import DTYPES, packed


class Axis(NamedTuple):
    """Element k lies at `start + k * step`, in `unit`, which is empty for a plain index.

    If `period` is not 0, positions fold into [-period / 2, period / 2), as a transform's do.
    `centre` is the frequency to which a radio was tuned, and is added to positions in Hz.
    """

    unit: str
    start: float
    step: float
    period: float
    centre: float


def _operator(symbol: str, reflected: bool = False) -> Callable[["Array", Any], "Array"]:
    def method(self: "Array", other: Any) -> "Array":
        if isinstance(other, _numbers.Number) and not isinstance(other, np.generic):
            return _with_number(self, symbol, other, reflected)
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        inputs = [other, self] if reflected else [self, other]
        return stage("map", inputs, {"expr": f"x {symbol} y"})

    return method


def _function(expression: str) -> Callable[["Array"], "Array"]:
    return lambda self: stage("map", [self], {"expr": expression})


class Array:
    """An array whose shape, dtype and units are known at once. It never changes.

    Asking for its values runs all the stages that wait behind it as one fused job, and keeps the
    result on the device. `asarray` and the functions of `ops` make one.
    """

    __slots__ = ("_handle", "_origin", "__weakref__")
    __module__ = "clweave"
    __array_priority__ = 100  # Makes NumPy's operators leave the work to those below.
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, handle: _core.Array, origin: Origin) -> None:
        self._handle = handle
        self._origin = origin

    @property
    def shape(self) -> tuple[int, ...]:
        return self._handle.layout()[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self._handle.layout()[0]]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def units(self) -> tuple[Axis, ...]:
        """One for each axis."""
        return tuple(Axis(*axis) for axis in self._handle.units())

    @property
    def rate(self) -> float | None:
        """Samples a second of the signal behind the array, if it has a rate."""
        return self._handle.rate() or None

    @property
    def is_computed(self) -> bool:
        return self._handle.is_computed()

    def coords(self, axis: int = -1) -> NDArray[np.float64]:
        """The position of each element along an axis, in its unit, such as a spectrum's hertz."""
        unit, start, step, period, centre = self.units[axis]
        places = start + step * np.arange(self.shape[axis], dtype=np.float64)
        if period:
            places -= period * np.floor(places / period + (0.5 + 1e-12))
        return places + (centre if unit == "Hz" else 0.0)

    def numpy(self) -> NDArray[Any]:
        """A new NumPy array of the values."""
        number, shape = self._handle.layout()
        values = np.empty(shape, DTYPES[number])
        self._handle.read(values)
        return values

    def item(self) -> Any:
        """The only element, as a Python number."""
        if self.size != 1:
            raise ValueError(f"only an array of one element is a number, and this is {self!r}")
        return self.numpy().item()

    def astype(self, dtype: DTypeLike) -> "Array":
        """See `ops.cast`."""
        return stage("cast", [self], {"dtype": np.dtype(dtype)})

    def reshape(self, *shape: int | Sequence[int]) -> "Array":
        return stage("reshape", [self], {"shape": shape[0] if len(shape) == 1 else shape})

    @property
    def T(self) -> "Array":
        return stage("transpose", [self], {}) if self.ndim > 1 else self

    @property
    def real(self) -> "Array":
        return stage("map", [self], {"expr": "real(x)"}) if self.dtype.kind == "c" else self

    @property
    def imag(self) -> "Array":
        if self.dtype.kind == "c":
            return stage("map", [self], {"expr": "imag(x)"})
        return stage("map", [self, self.dtype.type(0)], {"expr": "y"})

    def conj(self) -> "Array":
        return stage("map", [self], {"expr": "conj(x)"}) if self.dtype.kind == "c" else self

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", True)
    __mod__, __rmod__ = _operator("%"), _operator("%", True)
    __pow__, __rpow__ = _operator("**"), _operator("**", True)
    __and__, __rand__ = _operator("&"), _operator("&", True)
    __or__, __ror__ = _operator("|"), _operator("|", True)
    __xor__, __rxor__ = _operator("^"), _operator("^", True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", True)
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")
    __eq__, __ne__ = _operator("=="), _operator("!=")  # type: ignore[assignment]
    __neg__, __pos__ = _function("-x"), _function("+x")
    __abs__, __invert__ = _function("abs(x)"), _function("~x")

    def __matmul__(self, other: Any) -> "Array":
        return stage("matmul", [self, other], {})

    def __rmatmul__(self, other: Any) -> "Array":
        return stage("matmul", [other, self], {})

    def __getitem__(self, key: Any) -> "Array":
        result = self
        for op, options in _indexing.stages_for(key, self.shape):
            result = stage(op, [result], options)
        return result

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Array"]:
        # Positions as data let all the rows share one plan.
        count = len(self)
        eval(self)
        return (stage("take", [self, np.int64(k)], {"axis": 0}) for k in range(count))

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("the values reach NumPy only as a copy; leave out copy=False")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_of(self._handle)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return _dlpack.export(self._handle, self.numpy, max_version, dl_device, copy)

    def __deepcopy__(self, memo: object) -> "Array":
        return self

    def __repr__(self) -> str:
        units = [axis.unit or "index" for axis in self.units]
        return (
            f"<clweave.Array {self.dtype}{list(self.shape)}"
            + (f" in {', '.join(units)}" if set(units) - {"index"} else "")
            + (">" if self.is_computed else ", not yet computed>")
        )


_OPERANDS = (Array, np.ndarray, np.generic, list, tuple)
_ABS = ("map", {"expr": flow_text("abs(x)", True)})


def _inside_abs(array: Array) -> Array | None:
    """The z of an `abs(z)` that has not run."""
    if isinstance(array._origin, str):
        return None
    recipe = array._origin[0]
    inputs = array._handle.inputs() if (recipe.op, recipe.options) == _ABS else []
    return Array(inputs[0], recipe.inputs[0]) if len(inputs) == 1 else None


def _with_number(array: Array, symbol: str, number: _numbers.Number, reflected: bool) -> Array:
    session = current().core
    text = _numbers.literal(number)
    pattern = f"{{}} {symbol} x" if reflected else f"x {symbol} {{}}"
    # In one expression, the square of a magnitude takes no root.
    if pattern == "x ** {}" and number == 2 and (inner := _inside_abs(array)) is not None:
        return stage("map", [inner], {"expr": f"abs(x) ** {text}"})
    written = {"expr": f'"{pattern.format(text)}"'}
    # A kernel that knows the exponent has quicker and more exact ways to these powers.
    is_plain_power = (
        symbol == "**" and not reflected and (isinstance(number, int) or number in (0.5, 2))
    )
    dtype = None if is_plain_power else _numbers.data_type(number, array.dtype, symbol)
    if dtype is None:
        results = session.apply("map", [array._handle], written, [])
    else:
        inputs = [array._handle, _numbers.on_device(session, number, dtype, text)]
        results = session.apply("map", inputs, {"expr": pattern.format("y")}, [])
    return Array(results[0][1], _origin(recipe_for("map", written, [array._origin]), ""))


def _origin(recipe: Recipe | str, port: str) -> Origin:
    return recipe if isinstance(recipe, str) else (recipe, port)


def _operand(value: Any) -> Array:
    array = asarray(value)
    if isinstance(value, _numbers.Number | np.generic):
        options = {"values": flow_text(_numbers.literal(np.asarray(value).item()))}
        array._origin = Recipe("constant", options | {"dtype": array.dtype.name}), ""
    return array


def stage_results(
    op: str, inputs: Sequence[Any], options: Mapping[str, Any], input_names: Sequence[str] = ()
) -> dict[str, Array]:
    """The results by port. A sink passes its first input on."""
    handles, origins, texts = [], [], {}
    for value in inputs:
        array = value if type(value) is Array else _operand(value)
        handles.append(array._handle)
        origins.append(array._origin)
    for name, value in options.items():
        texts[name] = flow_text(value, True)
    ports = current().core.apply(op, handles, texts, [*input_names])
    recipe = recipe_for(op, texts, origins, input_names)
    results: dict[str, Array] = {}
    for port, handle in ports or [("", first) for first in handles[:1]]:
        results[port] = Array(handle, _origin(recipe, port if results else ""))
    return results


def stage(op: str, inputs: Sequence[Any], options: Mapping[str, Any]) -> Array:
    (result,) = stage_results(op, inputs, options).values()
    return result


def handle_of(value: Any, session: _core.Session, what: str = "the array") -> _core.Array:
    if isinstance(value, Array):
        return value._handle
    is_tensor = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
    if is_tensor or (type(value) is not np.ndarray and _dlpack.is_on_a_device(value)):
        return _dlpack.copy_in(session, value)
    return session.copy_in(*packed(what, value))


def asarray(
    values: Any, dtype: DTypeLike = None, *, rate: float | None = None, centre: float = 0
) -> Array:
    """Copies values to the device: whatever `numpy.asarray` takes, or anything with DLPack.

    `rate` is in samples a second, and puts the last axis in seconds. `centre` is the frequency to
    which complex samples were tuned. If the device has no room, the copy waits on the host.
    """
    if centre and rate is None:
        raise TypeError("a centre needs a rate; give both")
    on_a_device = isinstance(values, Array) or (
        dtype is not None and _dlpack.is_on_a_device(values)
    )
    if dtype is not None and not on_a_device:
        is_tensor = hasattr(values, "__dlpack__") and not hasattr(values, "__array__")
        values = values if is_tensor else np.asanyarray(values, dtype)
    if isinstance(values, Array) and not centre:
        array = values if rate is None else stage("units", [values], {"rate": rate})
    else:
        handle, options = handle_of(values, current().core), {}
        if rate is not None:
            handle = handle.sampled_at(float(rate), float(centre))
            options = {"rate": flow_text(rate)} | ({"centre": flow_text(centre)} if centre else {})
        array = Array(handle, (Recipe(None, options), ""))
    return array if dtype is None or array.dtype == np.dtype(dtype) else array.astype(dtype)


def _arrays_only(function: str, arrays: Sequence[Any]) -> None:
    for array in arrays:
        if not isinstance(array, Array):
            raise TypeError(f"{function} takes clweave's arrays, not a {type(array).__name__}")


def eval(*arrays: Array) -> None:
    """Computes the arrays as one job, so that what they share runs once, and waits for it."""
    _arrays_only("eval", arrays)
    _core.evaluate([array._handle for array in arrays])


def to_yaml(array: Array, *more: Array) -> str:
    """The text of a pipeline file that computes the arrays, whether or not they have been run.

    Each `asarray` reads `$input0`, `$input1`, ... in the order of the calls, and the arrays are
    written to `$output0`, `$output1`, ... Those are `input0.npy` and so on, unless they are set.
    """
    _arrays_only("to_yaml", [array, *more])
    return pipeline_file([own._origin for own in (array, *more)], current().plugin_paths)
