"""`receive` as a TCP client."""

import socket
import struct
from contextlib import contextmanager

import numpy as np
import pytest
from live import Running
from loopback import (
    LIVE_RAW,
    bound_socket,
    wait_for_bytes,
    written,
)


def receive_from(port, options):
    return f"op: receive, protocol: tcp, address: '127.0.0.1:{port}', {options}"


@contextmanager
def served(clweave, options, stages=(LIVE_RAW,)):
    server, port = bound_socket(socket.SOCK_STREAM)
    server.listen()
    stages = [receive_from(port, options), *stages]
    with server, Running(clweave, stages) as job, server.accept()[0] as connection:
        yield job, connection


def test_pieces_of_any_size_follow_the_offset(clweave):
    data = np.random.default_rng(0).bytes(12 + 5_000_000)
    with served(clweave, "dtype: float64, offset: 12, buffer: 1kB") as (job, connection):
        connection.sendall(data[:5])
        connection.sendall(data[5:23])
        wait_for_bytes(job, 8)
        connection.sendall(data[23:])
        connection.close()
        job.wait()
    assert written(job, "uint8").tobytes() == data[12:]
    assert (job.report["samples_lost"], job.stderr) == (0, "")


@pytest.mark.parametrize(
    ("format", "part", "scale", "more"),
    [
        ("cs8", "int8", 128, ""),
        ("cs16", "int16", 32768, ""),
        ("cf32", "float32", 1, ""),
        ("cf32", "float32", 1, "dtype: complex128"),
    ],
)
def test_iq_formats_are_scaled(clweave, format, part, scale, more):
    raw = np.arange(-100, 100).astype(part)
    stages = ["op: write, path: out.npy"]
    with served(clweave, f"format: {format}, {more}", stages) as (job, connection):
        connection.sendall(raw)
        connection.close()
        job.wait()
    got = np.load(clweave.folder / "out.npy")
    assert got.dtype == ("complex128" if more else "complex64")
    assert np.array_equal(got, (raw / scale).astype(float).view(complex))


def test_a_broken_connection_keeps_what_came(clweave):
    with served(clweave, "dtype: uint8") as (job, connection):
        connection.sendall(b"abc")
        wait_for_bytes(job, 3)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.close()
        job.wait()
    assert written(job, "uint8").tobytes() == b"abc"
    assert "connection broke" in job.stderr


def test_a_server_that_does_not_listen_is_named(clweave):
    server, port = bound_socket(socket.SOCK_STREAM)
    with server:
        message = clweave.refusal([receive_from(port, "dtype: uint8"), LIVE_RAW], "run", 1)
    assert f"cannot connect to 127.0.0.1:{port}" in message
    assert "start the server first" in message
