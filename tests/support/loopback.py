"""The ports of 127.0.0.1 through which tests talk to a running job."""

import os
import socket
from contextlib import suppress
from pathlib import Path

import numpy as np
from live import PATIENCE

LIVE_RAW = "op: write, path: out.raw, live: true"


def ports_of(pid, table):
    """The local ports of a process's sockets."""
    links = set()
    for file in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            links.add(os.readlink(file))
    rows = [line.split() for line in Path("/proc/net", table).read_text().splitlines()[1:]]
    return {int(row[1].split(":")[1], 16) for row in rows if f"socket:[{row[9]}]" in links}


def bound_socket(kind):
    """A socket on a port of the system's choice, and that port."""
    made = socket.socket(socket.AF_INET, kind)
    made.settimeout(PATIENCE)
    made.bind(("127.0.0.1", 0))
    return made, made.getsockname()[1]


def free_port(kind):
    made, port = bound_socket(kind)
    made.close()
    return port


def wait_for_port(job, port, table="udp"):
    """Returns once the job itself has a socket on this port."""
    job.wait_until(lambda: port in ports_of(job.process.pid, table))


def wait_for_bytes(job, count):
    """Of the file that LIVE_RAW writes."""
    path = job.clweave.folder / "out.raw"
    job.wait_until(lambda: path.exists() and path.stat().st_size >= count)


def written(job, dtype):
    return np.fromfile(job.clweave.folder / "out.raw", dtype)
