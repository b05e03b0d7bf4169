"""Real servers on loopback, started for a test."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil


def free_ports(count):
    with ExitStack() as held:
        probes = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


@contextmanager
def running(command, log, is_ready, **options):
    with (
        log.open("w") as file,
        psutil.Popen(list(map(str, command)), stdout=file, stderr=subprocess.STDOUT, **options) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while not _succeeds(is_ready):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-2000:]
                time.sleep(0.3)
            yield server
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [*server.children(recursive=True), server]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()


def _succeeds(check):
    with suppress(OSError):
        return check()
    return False
