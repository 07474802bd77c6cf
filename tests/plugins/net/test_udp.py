"""`receive` and `send` over UDP, with each fault that docs/network.md lists."""

import socket
import struct
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from live import Running
from loopback import (
    LIVE_RAW,
    bound_socket,
    free_port,
    wait_for_bytes,
    wait_for_port,
    written,
)

CODES = {"u32le": "<I", "u64le": "<Q", "u32be": ">I", "u64be": ">Q"}
LOST = [0] * 4


@contextmanager
def receiving(clweave, options, stages=(LIVE_RAW,)):
    """A job that listens, and a function that sends it a packet."""
    port = free_port(socket.SOCK_DGRAM)
    receive = f"op: receive, protocol: udp, address: '127.0.0.1:{port}', {options}"
    with Running(clweave, [receive, *stages]) as job, bound_socket(socket.SOCK_DGRAM)[0] as sender:
        wait_for_port(job, port)
        job.port = port
        sender.connect(("127.0.0.1", port))
        yield job, sender.send


def received(clweave, options, packets, stages=(LIVE_RAW,)):
    with receiving(clweave, f"eof: true, {options}", stages) as (job, send):
        with job.paused():
            for packet in [*packets, b""]:
                send(packet)
        job.wait()
    return job


def samples(*numbers):
    """Four for each packet, which tell it from its neighbours and from zeros."""
    return [(number % 1000 + 1) * 10 + k for number in numbers for k in range(4)]


def packet(number, values=None, sequence="u64le"):
    values = samples(number) if values is None else values
    return struct.pack(CODES[sequence], number) + np.int16(values).tobytes()


FAR = 2**60
# The packets or their numbers, the samples that come out, how many were lost, and the warning.
FAULTS = {
    "none": ([7, 8, 9], samples(7, 8, 9), 0, None),
    "lost": ([1, 2, 5], samples(1, 2) + 2 * LOST + samples(5), 8, "packets were lost"),
    "long loss": (
        [1, *range(500, 505)],
        samples(1) + 498 * LOST + samples(*range(500, 505)),
        498 * 4,
        "packets were lost",
    ),
    "loss before the last": ([1, 500], samples(1) + 498 * LOST + samples(500), 498 * 4, "lost"),
    "reordered": ([1, 4, 3, 2, 5], samples(1, 2, 3, 4, 5), 0, None),
    "64 late": ([1, *range(3, 67), 2, 67], samples(*range(1, 68)), 0, None),
    "65 late": (
        [1, *range(3, 68), 2, 68],
        samples(1) + LOST + samples(*range(3, 69)),
        4,
        "too late",
    ),
    "before the first": ([2, 1, 3], samples(2, 3), 0, "too late"),
    "repeated": ([1, 1, 2, 4, 4, 3, 2, 5], samples(1, 2, 3, 4, 5), 0, "repeated"),
    "a run repeated": ([*range(1, 21), *range(5, 22)], samples(*range(1, 22)), 0, "repeated"),
    "short": ([1, packet(2, [5]), 3], [*samples(1), 5, 0, 0, 0, *samples(3)], 3, "shorter than"),
    "short and last": ([1, packet(2, [5])], [*samples(1), 5], 0, None),
    "half a sample": ([1, packet(2)[:-1], 3], samples(1, 2)[:-1] + [0] + samples(3), 1, "middle"),
    "no header": ([1, b"abc", 2], samples(1, 2), 0, "shorter than its header"),
    "bad first": ([packet(1)[:-1], packet(2, []), 3, 4], samples(3, 4), 0, "a first packet"),
    "oversized": ([1, packet(2, [9] * 32_749), 3], samples(1) + LOST + samples(3), 4, "longer"),
    "restart": ([*range(1, 9), *range(1, 7)], samples(*range(1, 9), *range(1, 7)), 0, "restarted"),
    "restart inside": (
        [*range(1, 9), *range(4, 80)],
        samples(*range(1, 80)),  # Its numbers are those of repeats, and then go on.
        0,
        "repeated",
    ),
    "long restart inside": (
        [*range(1, 80), *range(4, 75)],
        samples(*range(1, 80), *range(4, 75)),
        0,
        "restarted",
    ),
    "restart with a new size": (
        [8, 9, *(packet(k, [k]) for k in range(1, 6))],
        [*samples(8, 9), 1, 2, 3, 4, 5],
        0,
        "restarted",
    ),
    "one far number": ([1, FAR + 2, 3], samples(1) + LOST + samples(3), 4, "far from"),
    "a jump of 2^60": (
        [1, *range(FAR, FAR + 5)],
        samples(1, *range(FAR, FAR + 5)),
        0,
        "restarted",
    ),
    "2^60 at each packet": ([1, *range(FAR, 9 * FAR, FAR)], samples(1), 0, "far from"),
    "wrapped": ([2**64 - 2, 0, 2**64 - 1, 1], samples(2**64 - 2, 2**64 - 1, 0, 1), 0, None),
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_has_its_stated_outcome(clweave, name):
    sent, want, lost, warning = FAULTS[name]
    packets = [item if isinstance(item, bytes) else packet(item) for item in sent]
    job = received(clweave, "dtype: int16, sequence: u64le", packets)
    assert written(job, "int16").tolist() == want
    assert job.report["samples_lost"] == lost
    assert warning in job.stderr if warning else job.stderr == ""


@pytest.mark.parametrize("sequence", CODES)
def test_random_loss_disorder_and_repeats_keep_time_true(clweave, sequence):
    random = np.random.default_rng(list(CODES).index(sequence))
    kept = np.flatnonzero(random.random(150) < 0.8)
    later = np.concatenate([kept[1:], random.choice(kept, 10)])
    order = [kept[0], *later[np.argsort(later + random.uniform(0, 20, len(later)))]]
    modulus = 256 ** struct.calcsize(CODES[sequence])
    packets = [packet((int(k) - 70) % modulus, [-1, -1, *samples(k)], sequence) for k in order]
    header = struct.calcsize(CODES[sequence]) + 4
    job = received(clweave, f"dtype: int16, sequence: {sequence}, header: {header}", packets)
    want = [samples(k) if k in kept else LOST for k in range(kept[0], kept[-1] + 1)]
    assert written(job, "int16").reshape(-1, 4).tolist() == want
    assert job.report["samples_lost"] == 4 * want.count(LOST)


def test_a_missing_packet_is_not_awaited_for_ever(clweave):
    with receiving(clweave, "dtype: int16, sequence: u64le") as (job, send):
        for item in (packet(1), b"", packet(3)):
            send(item)
        wait_for_bytes(job, 24)
        job.interrupt()
    assert written(job, "int16").tolist() == samples(1) + LOST + samples(3)
    assert "eof: true" in job.stderr


def test_unnumbered_packets_are_joined_whatever_their_size(clweave):
    x = np.arange(1, 32_761, dtype=np.int16)
    packets = [b"hd" + part.tobytes() for part in np.split(x, [1, 1, 8, 32_757])]
    job = received(clweave, "dtype: int16, header: 2, shape: [-1, 11]", packets)
    assert np.array_equal(written(job, "int16"), x[:-2])
    assert "4 bytes of an unfinished row" in job.stderr


def test_iq_is_scaled_and_lost_samples_are_silent(clweave):
    raw = np.random.default_rng(0).integers(0, 256, (3, 8), np.uint8)
    packets = [struct.pack("<Q", k) + raw[k].tobytes() for k in (0, 2)]
    job = received(clweave, "format: cu8, sequence: u64le", packets)
    got, want = written(job, "float32").reshape(3, 8), (raw - 127.5) / 128
    want[1] = 0
    assert np.array_equal(got, want)
    assert job.report["samples_lost"] == 4


def test_any_byte_but_zero_is_true(clweave):
    assert written(received(clweave, "dtype: bool", [b"\0\1\2\xff"]), "uint8").tolist() == [
        0,
        1,
        1,
        1,
    ]


def unread_bytes(port):
    rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
    return sum(int(row[4].split(":")[1], 16) for row in rows if row[1].endswith(f":{port:04X}"))


def test_a_job_that_falls_behind_gets_zeros_and_counts_them(clweave):
    count, size = 2500, 60_000
    stages = ["op: write, path: '-', format: raw, live: true"]
    with receiving(clweave, "dtype: uint8, buffer: 1MiB, eof: true", stages) as (job, send):
        for k in range(count):
            send(bytes([k % 255 + 1]) * size)
            while unread_bytes(job.port) > size:
                assert job.process.poll() is None
        send(b"")
        got = job.receive(count * size, np.uint8).reshape(count, size)
        job.wait()
    kept = got[:, 0] != 0
    assert np.array_equal(got.min(1), got.max(1))
    assert np.array_equal(got[kept, 0], (np.arange(count) % 255 + 1)[kept])
    assert job.report["samples_lost"] == size * np.sum(~kept) > 0
    assert "raise 'buffer'" in job.stderr


def test_what_the_system_drops_is_counted_without_numbers(clweave):
    count, size = 1500, 60_000
    with receiving(clweave, "dtype: uint8, eof: true") as (job, send):
        with job.paused():
            for _ in range(count):
                send(b"\1" * size)
        job.wait_until(lambda: unread_bytes(job.port) == 0)
        send(b"\2" * size)
        send(b"")
        job.wait()
    got = written(job, "uint8").reshape(count + 1, size)[:, 0]
    assert got[-1] == 2
    assert job.report["samples_lost"] == size * np.sum(got == 0) > 0
    assert "net.core.rmem_max" in job.stderr


@pytest.mark.parametrize(
    ("options", "code", "size"),
    [
        ("", "", 1472),
        ("sequence: u64le", "<Q", 1464),
        ("sequence: u32be, packet: 100", ">I", 100),
    ],
)
def test_send_fills_and_numbers_its_packets(clweave, options, code, size):
    data = np.arange(1234, dtype=np.float32).tobytes()
    listener, port = bound_socket(socket.SOCK_DGRAM)
    stages = [
        "op: read, path: '-', dtype: float32",
        f"op: send, protocol: udp, address: '127.0.0.1:{port}', eof: true, {options}",
    ]
    with listener, Running(clweave, stages) as job:
        job.feed(data[:1501])
        got = [listener.recv(2000)]
        job.feed(data[1501:])
        job.end()
        got += iter(lambda: listener.recv(2000), b"")
    parts = [data[k : k + size] for k in range(0, len(data), size)]
    assert got == [(struct.pack(code, k) if code else b"") + p for k, p in enumerate(parts, 1)]
