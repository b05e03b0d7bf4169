"""Finding credentials as Lance does, and temporary copies of objects, against SeaweedFS."""

import io
import os
import secrets
import socket

import lancedb
import pytest
from botocore.awsrequest import AWSResponse
from botocore.httpsession import URLLib3Session
from urllib3 import HTTPResponse

from seecite.readers import buckets
from tests.s3 import BUCKET


@pytest.fixture
def aws_folder(tmp_path, monkeypatch):
    """An empty ~/.aws. Nothing asks a metadata address, and a request meant for Amazon stops on this machine."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        for name in ("https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{refusing.getsockname()[1]}")
        yield tmp_path


def without_variables(monkeypatch, *names):
    for name in names:
        monkeypatch.delenv(f"AWS_{name}", raising=False)


@pytest.mark.parametrize("profile", ["default", "work"])
@pytest.mark.slow
def test_lance_and_obstore_reach_the_same_place_with_keys_only_in_aws_files(s3, aws_folder, monkeypatch, profile):
    key, secret, endpoint = (os.environ[f"AWS_{n}"] for n in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "ENDPOINT_URL"))
    (aws_folder / "credentials").write_text(f"[{profile}]\naws_access_key_id={key}\naws_secret_access_key={secret}\n")
    (aws_folder / "config").write_text(f"[profile {profile}]\nregion=eu-north-1\nendpoint_url={endpoint}\n")
    without_variables(monkeypatch, "ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "REGION")
    if profile != "default":
        monkeypatch.setenv("AWS_PROFILE", profile)
        without_variables(monkeypatch, "ENDPOINT_URL")
    prefix = secrets.token_hex(4)
    store = buckets.object_store(f"s3://{BUCKET}/{prefix}/")
    store.put("lock", b"mine")
    lancedb.connect(f"s3://{BUCKET}/{prefix}").create_table("rows", [{"number": 1}])
    assert {path.split("/")[1] for path in (entry["path"] for entry in s3.list(prefix).collect())} >= {
        "lock",
        "rows.lance",
    }
    assert store.config["region"] == "eu-north-1"
    assert buckets.on_disk(f"s3://{BUCKET}/{prefix}/lock").read_bytes() == b"mine"


@pytest.mark.parametrize(("profile", "cause"), [(None, "without credentials"), ("typo", r"profile \(typo\)")])
def test_missing_credentials_are_named(aws_folder, monkeypatch, profile, cause):
    without_variables(monkeypatch, "ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "PROFILE")
    if profile:
        monkeypatch.setenv("AWS_PROFILE", profile)
    with pytest.raises(ConnectionError, match=cause):
        buckets.facts("s3://papers/a.txt")


def test_amazon_is_asked_for_a_buckets_region_when_none_is_set(aws_folder, monkeypatch):
    def refuse(session, request):
        return AWSResponse(request.url, 403, {"x-amz-bucket-region": "ap-south-1"}, HTTPResponse(io.BytesIO()))

    monkeypatch.setattr(URLLib3Session, "send", refuse)
    without_variables(monkeypatch, "ENDPOINT_URL", "REGION")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "key")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    (aws_folder / "config").write_text("[default]\nregion=eu-north-1\n")
    assert buckets.object_store("s3://papers").config["region"] == "ap-south-1"


@pytest.mark.slow
def test_copies_go_when_their_object_changes_when_crowded_out_and_when_forgotten(s3, aws_folder):
    def copy(key, content):
        s3.put(f"copies/{key}", content)
        return buckets.on_disk(f"s3://{BUCKET}/copies/{key}")

    first = copy("a.txt", b"walrus")
    assert buckets.on_disk(f"s3://{BUCKET}/copies/a.txt") == first
    second = copy("a.txt", b"narwhal")
    assert (first.exists(), second.read_bytes()) == (False, b"narwhal")
    others = [copy(f"{number}.txt", b"otter") for number in range(8)]
    assert not second.exists() and all(other.exists() for other in others)
    buckets.forget_copies()
    assert not any(other.exists() for other in others)
