"""A real server on loopback, answering with a scripted model."""

import json
import socket
import threading
import time
import urllib.request
from contextlib import contextmanager
from urllib.error import HTTPError

import uvicorn

from seecite.serve.app import create_app
from tests.doubles import SUPPORTED, ScriptedModel, draft, notes

QUESTION = "How many electric bikes were added?"
CONVERSATIONS = "/api/workspace/conversations"


def expert(**replies):
    reading = notes(("page 2", "120 electric bikes were added", "We added 120 electric bikes in April"))
    return ScriptedModel(**{"read": reading, "answer": draft("120"), "verify": SUPPORTED} | replies)


class Site:
    def __init__(self, library, port):
        self.library, self.port, self.url, self.model = library, port, f"http://127.0.0.1:{port}", expert()
        library.model = lambda *named: self.model

    def open(self, route, body=None, method=None, **headers):
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {name.replace("_", "-"): value for name, value in headers.items()} | {
            "Content-Type": "application/json"
        }
        request = urllib.request.Request(self.url + route, content, headers, method=method)
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60)
        except HTTPError as refusal:
            return refusal

    def status(self, *arguments, **options):
        with self.open(*arguments, **options) as response:
            return response.status

    def json(self, *arguments, **options):
        with self.open(*arguments, **options) as response:
            return json.load(response)

    def settle(self):
        until(lambda: not self.json("/api/indexing")["waiting"])

    def upload(self, name, content):
        reply = self.json(f"/api/documents?name={name}", content)
        self.settle()
        return reply

    def remove(self, name):
        return self.status(f"/api/documents/{self.id_of(name)}", method="DELETE")

    def names(self):
        return sorted(document["name"] for document in self.json("/api/documents"))

    def ask(self, question, **more):
        """Ask as the web app does, and give the conversation once the turn is over."""
        taken = self.json(CONVERSATIONS, {"question": question, **more})
        route = f"{CONVERSATIONS}/{taken['conversation']}"
        self.progress = self.open(f"{route}/turns/{taken['turn']}/progress").read().decode()
        return self.json(route)

    def rows(self, **request):
        return self.json("/api/workspace/sources", request)

    def texts(self, query):
        return " ".join(hit["text"] for hit in self.json("/api/search", {"query": query}))

    def id_of(self, name):
        return next(document["id"] for document in self.json("/api/documents") if document["name"] == name)


def until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("It never happened.")


@contextmanager
def serving(library, uploads, token=None):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        site = Site(library, listener.getsockname()[1])
        config = uvicorn.Config(create_app(library, uploads, token), log_config=None, timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield site
        finally:
            server.should_exit = True
            thread.join()
