from typing import Any

from numpy.typing import NDArray

version: str

class Pipeline:
    def run(
        self,
        inputs: list[tuple[str, int, NDArray[Any]]],
        outputs: list[str],
        sizes: tuple[int, ...],
        /,
    ) -> list[tuple[int, list[int], Any]]: ...

def load(
    name: str,
    text: str | None,
    params: dict[str, str],
    devices: str,
    memory: str,
    fuse: bool,
    checkpoint: str,
    plugin_paths: list[str],
    /,
) -> Pipeline: ...
