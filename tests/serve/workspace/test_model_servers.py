"""A model's server that is down, slow or cut off, met through the real client."""

import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from seecite import Library
from seecite.models.remote import RemoteModel
from tests.servers import free_ports
from tests.serving import QUESTION, expert, serving

HALF_A_REPLY = b'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 500\r\n\r\n{"choices": [{"mess'


@contextmanager
def failing_server(how):
    """Gives its port."""
    if how == "down":
        yield free_ports(1)[0]
        return

    def cut_off():
        with suppress(OSError):
            while connection := listener.accept()[0]:
                with connection:
                    connection.sendall(HALF_A_REPLY)
                    connection.shutdown(socket.SHUT_WR)
                    while connection.recv(1 << 16):
                        pass

    # A slow one takes connections, and never reads them.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        if how == "cut off":
            threading.Thread(target=cut_off, daemon=True).start()
        yield listener.getsockname()[1]


@pytest.mark.parametrize(("how", "says"), [("down", "Cannot reach"), ("slow", "no reply in"), ("cut off", "server at")])
def test_the_turn_says_what_happened_and_the_conversation_goes_on(report, tmp_path, how, says):
    with failing_server(how) as port, serving(Library(report.location), tmp_path / "uploads") as site:
        site.model = RemoteModel(f"http://127.0.0.1:{port}/v1", "big", timeout=0.3 if how == "slow" else 30, retries=0)
        asked = site.ask(QUESTION)
        (turn,) = asked["turns"]
        assert turn["state"] == "failed" and says in turn["reason"] and str(port) in turn["reason"]
        assert site.status("/api/ask", {"question": QUESTION}) == 502
        site.model = expert()
        assert [turn["state"] for turn in site.ask(QUESTION, conversation=asked["id"])["turns"]] == ["failed", "done"]
