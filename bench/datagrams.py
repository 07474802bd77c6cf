"""A UDP sender and a bare receiver on 127.0.0.1. They call sendmmsg and recvmmsg themselves, on
enough packets at a time that Python's share of the work is small."""

import ctypes
import multiprocessing
import socket
import struct
import time
from multiprocessing.connection import Connection

import numpy as np
from harness import Array

BATCH = 32
MSG_WAITFORONE = 0x10000
SO_RCVBUFFORCE = 33
LIBC = ctypes.CDLL(None, use_errno=True)


class Batch:
    """Packets of a 64-bit number and a payload, and the array of `struct mmsghdr` for them."""

    def __init__(self, payload: Array) -> None:
        self.packets = np.zeros(BATCH, [("number", "<u8"), ("data", payload.dtype, payload.shape)])
        self.packets["data"] = payload
        self.parts = np.full((BATCH, 2), self.packets.itemsize, np.uint64)
        self.parts[:, 0] = self.packets.ctypes.data + self.packets.itemsize * np.arange(BATCH)
        self.headers = np.zeros((BATCH, 8), np.uint64)
        self.headers[:, 2] = self.parts.ctypes.data + 16 * np.arange(BATCH)
        self.headers[:, 3] = 1
        self.pointer = ctypes.c_void_p(self.headers.ctypes.data)


def bound_socket() -> socket.socket:
    made = socket.socket(type=socket.SOCK_DGRAM)
    made.bind(("127.0.0.1", 0))
    return made


def send(port: int, payload: Array, seconds: float, rate: float = np.inf) -> tuple[int, float]:
    """Sends for so long at up to `rate` packets a second. Returns the count and the true rate."""
    batch, count = Batch(payload), 0
    numbers = batch.packets["number"]
    numbers[:] = np.arange(BATCH)
    with bound_socket() as sender:
        sender.connect(("127.0.0.1", port))
        start = time.perf_counter()
        while (spent := time.perf_counter() - start) < seconds:
            if count > spent * rate:
                time.sleep(count / rate - spent)
            if LIBC.sendmmsg(sender.fileno(), batch.pointer, BATCH, 0) != BATCH:
                raise SystemExit(f"sendmmsg failed with errno {ctypes.get_errno()}")
            numbers += BATCH
            count += BATCH
    return count, count / spent


def count_packets(receiver: socket.socket, payload: Array, result: Connection) -> None:
    batch, count, descriptor = Batch(payload), 0, receiver.fileno()
    while (got := LIBC.recvmmsg(descriptor, batch.pointer, BATCH, MSG_WAITFORONE, None)) > 0:
        count += got
    result.send(count)


def bare_rate(payload: Array, seconds: float) -> float:
    """Packets a second that reach a loop which only counts them, from a sender at full speed."""
    with bound_socket() as receiver:
        try:  # The buffer that clweave asks for.
            receiver.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 32 << 20)
        except PermissionError:
            receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 32 << 20)
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, 500_000))
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(
            target=count_packets, args=(receiver, payload, theirs)
        )
        process.start()
        sent, rate = send(receiver.getsockname()[1], payload, seconds)
        received: int = ours.recv()
        process.join()
    return rate * received / sent
