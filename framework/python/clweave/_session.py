"""The device, the plugins and the plans that arrays share."""

import os
import threading
from collections.abc import Iterable

from clweave import _core
from clweave._values import Path, several


class Session:
    def __init__(
        self,
        devices: str | int | None = None,
        memory: str | int | None = None,
        fuse: bool = True,
        plugin_paths: Iterable[Path] = (),
    ) -> None:
        self.plugin_paths = [os.fsdecode(path) for path in several("plugin_paths", plugin_paths)]
        self.core = _core.open_session(
            "" if devices is None else str(devices),
            "" if memory is None else str(memory),
            bool(fuse),
            self.plugin_paths,
        )


_current: Session | None = None
_opening = threading.Lock()


def current() -> Session:
    global _current
    if _current is None:
        with _opening:
            _current = _current or Session()
    return _current


def configure(
    *,
    devices: str | int | None = None,
    memory: str | int | None = None,
    fuse: bool = True,
    plugin_paths: Iterable[Path] = (),
) -> None:
    """Replaces all the settings of arrays, which mean what the flags of `clweave run` mean.

    Arrays use one device, the first that `devices` names. Call this before making any: earlier
    arrays stay valid, but reach later operations through the host.
    """
    global _current
    _current = Session(devices, memory, fuse, plugin_paths)


def counters() -> dict[str, int]:
    """What arrays have cost since `configure`, and `bytes_on_device`, which they hold now.

    The totals are `plans`, `runs`, `kernel_launches`, `bytes_to_device` and `bytes_from_device`.
    """
    return current().core.counters()
