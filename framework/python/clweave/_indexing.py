"""NumPy's basic indexing, as stages."""

import operator
from collections.abc import Iterator
from typing import Any

Stage = tuple[str, dict[str, int]]


def _spelled_out(key: Any, rank: int) -> list[Any]:
    items = list(key) if isinstance(key, tuple) else [key]
    dots = [k for k, item in enumerate(items) if item is Ellipsis]
    used = sum(item is not None for item in items) - len(dots)
    if len(dots) > 1:
        raise IndexError("an index can have only one ellipsis")
    if used > rank:
        raise IndexError(f"the array has {rank} axes, and {used} were indexed")
    if dots:
        items[dots[0] : dots[0] + 1] = [slice(None)] * (rank - used)
    return items


def _position(item: Any, axis: int, length: int) -> int:
    if isinstance(item, bool) or getattr(item, "ndim", 0) != 0 or not hasattr(item, "__index__"):
        raise IndexError(
            "an index is made of integers, slices, None and ...; "
            "for an array of positions use ops.take, and for a mask ops.select"
        )
    index = operator.index(item)
    if not -length <= index < length:
        raise IndexError(f"index {index} is out of range for axis {axis}, of length {length}")
    return index % length


def _range_options(kept: range) -> dict[str, int]:
    if not kept:
        return {"start": 0, "stop": 0}
    if len(kept) == 1:
        return {"start": kept.start, "stop": kept.start + 1}
    stop = {"stop": kept.stop} if kept.stop >= 0 else {}
    return {"start": kept.start, **stop, **({"step": kept.step} if kept.step != 1 else {})}


def stages_for(key: Any, shape: tuple[int, ...]) -> Iterator[Stage]:
    lengths = enumerate(shape)
    axis = 0  # of the result so far
    for item in _spelled_out(key, len(shape)):
        if item is None:
            yield "stack", {"axis": axis}
        elif isinstance(item, slice):
            whole = range(next(lengths)[1])
            if whole[item] != whole:
                yield "slice", {"axis": axis, **_range_options(whole[item])}
        else:
            yield "slice", {"axis": axis, "index": _position(item, *next(lengths))}
            continue
        axis += 1
