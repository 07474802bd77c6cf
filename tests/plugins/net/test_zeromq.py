"""`receive` and `send` against pyzmq."""

import socket
import struct

import numpy as np
import pytest
from live import PATIENCE, Running
from loopback import (
    LIVE_RAW,
    free_port,
    wait_for_bytes,
    wait_for_port,
    written,
)

zmq = pytest.importorskip("zmq")

X = np.arange(1, 60_001, dtype=np.float32)


@pytest.fixture
def peer():
    """Makes sockets of pyzmq."""
    context = zmq.Context()
    context.rcvtimeo = context.sndtimeo = 1000 * PATIENCE
    yield context.socket
    context.destroy(linger=0)


def receive_from(sender, protocol, options="eof: true"):
    sender.bind("tcp://127.0.0.1:*")
    address = sender.last_endpoint.decode().removeprefix("tcp://")
    return f"op: receive, protocol: {protocol}, address: '{address}', dtype: float32, {options}"


def test_pull_loses_nothing_however_small_its_buffer(clweave, peer):
    with peer(zmq.PUSH) as sender:
        receive = receive_from(sender, "zmq-pull", "eof: true, buffer: 100, shape: [-1, 3]")
        with Running(clweave, [receive, LIVE_RAW]) as job:
            for part in [*np.split(X, [1, 5, 1000, 1001, 50_000]), b""]:
                sender.send(part)
            job.wait()
    assert np.array_equal(written(job, "float32"), X)
    assert (job.report["samples_lost"], job.stderr) == (0, "")


def test_sub_skips_topics_and_parts_of_samples(clweave, peer):
    with (
        peer(zmq.XPUB) as sender,
        Running(clweave, [receive_from(sender, "zmq-sub", ""), LIVE_RAW]) as job,
    ):
        assert sender.recv() == b"\1"
        sender.send(X[:10])
        sender.send_multipart([b"topic", X[10:20]])
        sender.send(b"")
        sender.send(X[20:30].tobytes() + b"ab")
        sender.send(X[30:])
        wait_for_bytes(job, X.nbytes)
        job.interrupt()
    assert np.array_equal(written(job, "float32"), X)
    assert "middle of a sample" in job.stderr


def test_the_stream_goes_on_after_the_sender_restarts(clweave, peer):
    with (
        peer(zmq.PUSH) as sender,
        Running(clweave, [receive_from(sender, "zmq-pull"), LIVE_RAW]) as job,
    ):
        sender.send(X[:10])
        wait_for_bytes(job, 40)
        address = sender.last_endpoint
        sender.close()
        with peer(zmq.PUSH) as second:

            def binds():
                try:
                    return second.bind(address) or True
                except zmq.ZMQError:  # A socket closes in the background.
                    return False

            job.wait_until(binds)
            second.send(X[10:])
            second.send(b"")
            job.wait()
    assert np.array_equal(written(job, "float32"), X)


def test_gnu_radios_tags_are_not_taken_for_samples(clweave, peer):
    with (
        peer(zmq.PUSH) as sender,
        Running(clweave, [receive_from(sender, "zmq-pull"), LIVE_RAW]) as job,
    ):
        sender.send(struct.pack("<HBQQ", 0x5FF0, 1, 0, 0) + X.tobytes())
        job.wait(2)
    assert "Pass Tags" in job.stderr


def send_on(port, protocol, options):
    return f"op: send, protocol: {protocol}, address: '127.0.0.1:{port}', eof: true, {options}"


@pytest.mark.parametrize(("options", "size"), [("", 65_532), ("packet: 1000", 1000)])
def test_push_sends_all_of_a_file_to_a_late_receiver(clweave, peer, options, size):
    port = free_port(socket.SOCK_STREAM)
    stages = [send_on(port, "zmq-push", options)]
    with Running(clweave, stages, x=X.reshape(-1, 3)) as job, peer(zmq.PULL) as receiver:
        wait_for_port(job, port, "tcp")
        receiver.connect(f"tcp://127.0.0.1:{port}")
        got = list(iter(receiver.recv, b""))
        job.wait()
    assert b"".join(got) == X.tobytes()
    assert {len(message) for message in got[:-1]} == {size}


def test_pub_sends_whole_rows_as_they_come(clweave, peer):
    port = free_port(socket.SOCK_STREAM)
    stages = ["op: read, path: '-', dtype: float32, shape: [-1, 3]", send_on(port, "zmq-pub", "")]
    with Running(clweave, stages) as job, peer(zmq.SUB) as receiver:
        wait_for_port(job, port, "tcp")
        receiver.subscribe(b"")
        receiver.connect(f"tcp://127.0.0.1:{port}")
        job.wait_until(lambda: job.feed(bytes(12)) or receiver.poll(10))
        job.feed(X)
        job.end()
        got = list(iter(receiver.recv, b""))
    assert all(len(message) % 12 == 0 for message in got)
    values = np.frombuffer(b"".join(got), np.float32)
    assert np.array_equal(np.trim_zeros(values, "f"), X)
