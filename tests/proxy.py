"""A proxy on loopback that ends TLS and passes each request on as it is, with its Host header."""

import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import trustme


@contextmanager
def tls_proxy(port):
    """Gives the proxy's address. Its certificate is made for the test."""
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)

    class Relay(BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                tls.wrap_socket(self.request, server_side=True) as client,
                socket.create_connection(("127.0.0.1", port)) as server,
            ):
                while True:
                    ready = select.select([client, server], [], [])[0][0]
                    if not (data := ready.recv(1 << 16)):  # More than a TLS record, so none is left half read.
                        return
                    (server if ready is client else client).sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay, bind_and_activate=False) as proxy:
        proxy.daemon_threads, proxy.request_queue_size = True, 64
        proxy.server_bind()
        proxy.server_activate()
        threading.Thread(target=proxy.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        try:
            yield f"https://127.0.0.1:{proxy.server_address[1]}"
        finally:
            proxy.shutdown()
