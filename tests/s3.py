"""A real S3 server on loopback: SeaweedFS. Tests that use it are skipped without its `weed` on the path."""

import os
import secrets
import shutil
import socket

import pytest
from obstore.store import S3Store

from tests.servers import free_ports, running

BUCKET = "shelf"


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """Gives the variables that lead to the server."""
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's `weed` on the PATH")
    folder = tmp_path_factory.mktemp("s3")
    flags = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(flags))
    command = ["weed", "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.port.iceberg=0"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=30"]
    command += ["-master.peers=none"]  # A master that expects no peers holds no election.
    command += [f"{flag}={port}" for flag, port in zip(flags, ports, strict=True)]
    # The server takes these keys as its administrator's, and makes a bucket when it is first written to.
    variables = {
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": secrets.token_hex(),
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports[0]}",
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }

    def is_listening():
        return socket.create_connection(("127.0.0.1", ports[0])).close() or True

    with running(command, folder / "log", is_listening, env=os.environ | variables):
        yield variables


@pytest.fixture
def s3(s3_server, monkeypatch):
    """The bucket, with the AWS_* variables set to reach it."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3_server.items():
        monkeypatch.setenv(name, value)
    store = S3Store(BUCKET)
    store.put("ready", b"1")
    return store
