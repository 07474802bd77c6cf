"""A file of measured ratios, one JSON object a line. The suites add to it; chart.py draws it."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

FORMAT = 1


@dataclass(frozen=True)
class Ratio:
    work: str
    peer: str
    version: str  # the peer's
    device: str
    ratio: float  # the peer's time over clweave's


def as_lines(ratios: Iterable[Ratio]) -> str:
    entries = ({"format": FORMAT} | asdict(ratio) for ratio in ratios)
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)


def append(path: Path, ratio: Ratio) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(as_lines([ratio]))


def read(path: Path) -> list[Ratio]:
    ratios = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            entry = json.loads(line)
            if (found := entry.pop("format")) != FORMAT:
                raise ValueError(f"its format is {found}, and not {FORMAT}")
            ratios.append(Ratio(**entry))
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise SystemExit(f"{path}:{number}: this is not a ratio: {error}") from error
    return ratios
