"""The commands that offer a library to other programs."""

import os
import socket
from pathlib import Path
from typing import Annotated

from typer import Option

import seecite
from seecite.cli.options import Adapter, BaseUrl, LibraryOption, ModelName, Profile
from seecite.cli.terminal import messages, plain
from seecite.core.errors import SeeciteError, UsageError

_SHORTEST_TOKEN = 16


def serve(
    host: Annotated[str, Option(description="Any but this machine's own needs SEECITE_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, Option(ge=0, le=65535)] = 8765,
    uploads: Annotated[Path, Option(description="Where dropped files are saved.")] = Path("seecite-uploads"),
    model: ModelName = None,
    base_url: BaseUrl = None,
    adapter: Adapter = None,
    profile: Profile = None,
    library: LibraryOption = None,
) -> None:
    """Start the web app and the HTTP API."""
    import uvicorn

    from seecite.serve.api.guard import is_loopback
    from seecite.serve.app import create_app

    token = os.environ.get("SEECITE_TOKEN") or None
    if (token or not is_loopback(host)) and len(token or "") < _SHORTEST_TOKEN:
        raise UsageError(f"Serving on {host} needs a token. Set SEECITE_TOKEN to {_SHORTEST_TOKEN} or more characters.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SeeciteError(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port.") from None
    # Without this, a small reply can wait 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    opened = seecite.Library(library, model=model, base_url=base_url, adapter=adapter, profile=profile)
    app = create_app(opened, uploads, token)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    messages.print(plain(f"Serving {opened.location} at {address}. Ctrl-C stops."))
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)).run([listener])


def mcp(
    model: ModelName = None,
    base_url: BaseUrl = None,
    adapter: Adapter = None,
    profile: Profile = None,
    library: LibraryOption = None,
) -> None:
    """Offer the library's tools to an agent, over MCP on standard input and output."""
    from seecite.serve.mcp.server import create_server

    opened = seecite.Library(library, model=model, base_url=base_url, adapter=adapter, profile=profile)
    opened.scope()  # A wrong --library shows now, not at the first call.
    create_server(opened).run()
