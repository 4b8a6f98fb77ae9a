"""Running a server on loopback for the length of a test."""

import os
import signal
import socket
import subprocess
from contextlib import contextmanager

import tenacity


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(condition, seconds=120):
    """The function's first true result."""
    return tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda result: not result) | tenacity.retry_if_exception_type(OSError),
        wait=tenacity.wait_fixed(0.2),
        stop=tenacity.stop_after_delay(seconds),
    )(condition)


@contextmanager
def serving(command, port, log, **options):
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        eventually(lambda: process.poll() is not None or not socket.create_connection(("127.0.0.1", port)).close())
        assert process.poll() is None, log.read_text()
        yield
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait(60)
