"""What `check` and `plan` make of `receive` and `send`."""

import socket

import pytest
from loopback import (
    LIVE_RAW,
    bound_socket,
)

PIPE = "op: read, path: '-', dtype: float32, shape: [-1, 2]"


@pytest.fixture
def udp_port():
    held, port = bound_socket(socket.SOCK_DGRAM)
    with held:
        yield port


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("protocol: udp", "'address'"),
        ("protocol: udp, address: ':PORT'", "names no host"),
        ("protocol: udp, address: '127.0.0.1'", "is not HOST:PORT"),
        ("protocol: udp, address: '127.0.0.1:0'", "from 1 to 65535"),
        ("protocol: udp, address: '127.0.0.1:70000'", "from 1 to 65535"),
        ("protocol: zmq-sub, address: 'tcp://127.0.0.1:PORT'", "leave out tcp://"),
        ("protocol: zmq-pub, ADDRESS", "choose from zmq-sub, zmq-pull, udp, tcp"),
        ("protocol: tcp, ADDRESS, sequence: u32le", "'sequence' is for udp"),
        ("protocol: tcp, ADDRESS, eof: true", "ends with its connection"),
        ("protocol: udp, ADDRESS, offset: 4", "'offset' is for tcp"),
        ("protocol: udp, ADDRESS, sequence: u64le, header: 4", "includes the sequence number"),
        ("protocol: udp, ADDRESS, buffer: lots", "is not a size"),
        ("protocol: udp, ADDRESS, shape: [8]", "-1"),
        ("protocol: udp, ADDRESS, shape: [2, -1]", "begin 'shape' with -1"),
    ],
)
def test_receive_refuses(clweave, udp_port, options, words):
    options = options.replace("ADDRESS", "address: '127.0.0.1:PORT'").replace("PORT", str(udp_port))
    message = clweave.refusal([f"op: receive, dtype: int16, {options}", LIVE_RAW])
    assert message.startswith("job.yaml:2:")
    assert words in message


@pytest.mark.parametrize(
    ("before", "options", "words"),
    [
        ([], "protocol: tcp", "choose from zmq-pub, zmq-push, udp"),
        ([], "protocol: udp, packet: 6", "a multiple of 4"),
        ([], "protocol: udp, packet: 65504, sequence: u32le", "at most 65503"),
        ([], "protocol: zmq-pub, sequence: u32le", "'sequence' is for udp"),
        (["op: transpose"], "protocol: udp", "transpose it"),
        (["op: reduce"], "protocol: udp", "does not grow"),
    ],
)
def test_send_refuses(clweave, udp_port, before, options, words):
    send = f"op: send, address: '127.0.0.1:{udp_port}', {options}"
    assert words in clweave.refusal([PIPE, *before, send])


def test_only_run_opens_sockets(clweave, udp_port):
    server, port = bound_socket(socket.SOCK_STREAM)
    receive = f"op: receive, protocol: udp, address: '127.0.0.1:{udp_port}', format: cu8, rate: 1e3"
    send = f"op: send, protocol: zmq-pub, address: '127.0.0.1:{port}'"
    with server:
        server.listen()
        server.setblocking(False)
        connect = f"op: receive, protocol: tcp, address: '127.0.0.1:{port}', dtype: int8"
        job = clweave.pipeline([receive, send, connect, LIVE_RAW])
        assert "complex64[?]" in clweave("check", job).stdout
        clweave("plan", job)
        with pytest.raises(BlockingIOError):
            server.accept()
        for stages in ([receive, LIVE_RAW], [PIPE, send]):
            assert "choose another port" in clweave.refusal(stages, "run", 1)
