"""Both directions against GNU Radio's own ZeroMQ and UDP blocks, where it is installed."""

import os
import socket
from contextlib import contextmanager

import numpy as np
import pytest
from live import Running
from loopback import (
    LIVE_RAW,
    free_port,
    ports_of,
    wait_for_bytes,
    wait_for_port,
    written,
)

gr, blocks, network, zeromq = (
    pytest.importorskip(f"gnuradio.{name}") for name in ("gr", "blocks", "network", "zeromq")
)

ITEM = gr.sizeof_gr_complex
X = (np.arange(1, 40 * 183 + 1) * (1 - 2j)).astype(np.complex64)
# GNU Radio's header type, and ours. Its payload size of 1472 includes the header.
HEADERS = [(0, "none"), (1, "u64le")]


@contextmanager
def flowgraph(*chain):
    top = gr.top_block()
    top.connect(*chain)
    top.start()
    try:
        yield top
    finally:
        top.stop()
        top.wait()


@pytest.mark.parametrize(
    ("protocol", "block", "more"),
    [
        ("zmq-pull", "push_sink", {}),
        ("zmq-sub", "pub_sink", {}),
        ("zmq-sub", "pub_sink", {"key": "iq"}),
    ],
)
def test_receive_from_zeromq_sinks(clweave, protocol, block, more):
    sink = getattr(zeromq, block)(ITEM, 1, "tcp://127.0.0.1:*", **more)
    address = sink.last_endpoint().removeprefix("tcp://")
    stages = [f"op: receive, protocol: {protocol}, address: '{address}', format: cf32", LIVE_RAW]
    source = blocks.vector_source_c(X, repeat=True)
    with flowgraph(source, blocks.throttle(ITEM, 1e5), sink), Running(clweave, stages) as job:
        wait_for_bytes(job, 2 * X.nbytes)
        job.interrupt()
    got = written(job, "complex64")
    assert np.array_equal(got, np.resize(np.roll(X, 1 - int(got[0].real)), len(got)))


@pytest.mark.parametrize(
    ("protocol", "block"), [("zmq-push", "pull_source"), ("zmq-pub", "sub_source")]
)
def test_send_vectors_to_zeromq_sources(clweave, protocol, block):
    port = free_port(socket.SOCK_STREAM)
    stages = [
        "op: read, path: '-', dtype: complex64, shape: [-1, 3]",
        f"op: send, protocol: {protocol}, address: '127.0.0.1:{port}'",
    ]
    sink = blocks.vector_sink_c(3)
    with Running(clweave, stages) as job:
        wait_for_port(job, port, "tcp")
        with flowgraph(getattr(zeromq, block)(ITEM, 3, f"tcp://127.0.0.1:{port}"), sink):
            job.wait_until(lambda: job.feed(bytes(3 * ITEM)) or len(sink.data()))
            job.feed(X)
            job.wait_until(lambda: sink.data()[-1] == X[-1])
            job.end()
    assert np.array_equal(np.trim_zeros(np.array(sink.data()), "f"), X)


@pytest.mark.parametrize(("header", "sequence"), HEADERS)
def test_receive_from_the_udp_sink(clweave, header, sequence):
    port = free_port(socket.SOCK_DGRAM)
    options = f"address: '127.0.0.1:{port}', format: cf32, sequence: {sequence}, eof: true"
    x = X[: len(X) // (184 - header) * (184 - header)]
    with Running(clweave, [f"op: receive, protocol: udp, {options}", LIVE_RAW]) as job:
        wait_for_port(job, port)
        sink = network.udp_sink(ITEM, 1, "127.0.0.1", port, header, 1472, True)
        with flowgraph(blocks.vector_source_c(x), sink) as top:
            top.wait()
        job.wait()
    assert np.array_equal(written(job, "complex64"), x)
    assert job.stderr == ""


@pytest.mark.parametrize(("header", "sequence"), HEADERS)
def test_send_to_the_udp_source(clweave, header, sequence):
    port = free_port(socket.SOCK_DGRAM)
    stages = [
        "op: read, path: '-', dtype: complex64",
        f"op: send, protocol: udp, address: '127.0.0.1:{port}', sequence: {sequence}",
    ]
    source = network.udp_source(ITEM, 1, port, header, 1472, True, False, False)
    sink = blocks.vector_sink_c()
    with flowgraph(source, sink), Running(clweave, stages) as job:
        job.wait_until(lambda: port in ports_of(os.getpid(), "udp"))
        job.feed(X)
        # The source hands on its last packets only once more follow.
        job.wait_until(lambda: job.feed(bytes(1472)) or len(sink.data()) >= len(X))
        job.end()
    assert np.array_equal(sink.data()[: len(X)], X)
