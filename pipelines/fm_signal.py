#!/usr/bin/env python3
"""Stands in for `rtl_sdr -`: writes an FM station that plays a scale, as cu8, in real time."""

import argparse
import itertools
import signal
import sys
import time
from collections.abc import Iterator

import numpy as np
import numpy.typing as npt

# In Hz. Each is even, so a note of half a second has whole cycles, and the phase never jumps.
NOTES = (262, 294, 330, 350, 392, 440, 494, 524)
DEVIATION = 25_000  # A third of what a broadcaster may use.
PIECES_A_NOTE = 50


def note(pitch: int, rate: int, offset: int) -> npt.NDArray[np.uint8]:
    """Half a second, as [samples, I and Q]."""
    t = np.arange(rate // 2) / rate
    phase = 2 * np.pi * offset * t + DEVIATION / pitch * np.sin(2 * np.pi * pitch * t)
    noise = np.random.default_rng(pitch).normal(0, 2, (len(t), 2))
    iq = 127.5 + 96 * np.stack([np.cos(phase), np.sin(phase)], 1) + noise
    return np.asarray(iq.round(), np.uint8)


def pieces(rate: int, offset: int) -> Iterator[bytes]:
    notes = [note(pitch, rate, offset) for pitch in NOTES]
    for samples in itertools.cycle(notes):
        yield from (piece.tobytes() for piece in np.array_split(samples, PIECES_A_NOTE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=2.4e6, help="samples a second (2.4e6)")
    parser.add_argument("--offset", type=float, default=0, help="Hz from the centre (0)")
    parser.add_argument("--seconds", type=float, default=np.inf, help="how long (no end)")
    parser.add_argument("--fast", action="store_true", help="do not wait for real time")
    options = parser.parse_args()
    if not abs(options.offset) + DEVIATION < options.rate / 2 <= 1e7:
        parser.error(f"--rate must be above twice (|offset| + {DEVIATION}), and at most 2e7")
    if options.rate % 2 or options.offset % 2:
        parser.error("--rate and --offset must be even numbers")
    if sys.stdout.isatty():
        parser.error("the samples are binary; send them to a pipe or a file")
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    start = None
    for k, piece in enumerate(pieces(int(options.rate), int(options.offset))):
        start, due = start or time.monotonic(), k / (2 * PIECES_A_NOTE)
        if due >= options.seconds:
            break
        if not options.fast:
            time.sleep(max(start + due - time.monotonic(), 0))
        sys.stdout.buffer.write(piece)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
