"""Files in S3-compatible storage: connecting to it, listing objects, and temporary copies of them."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from cachetools import LRUCache
from obstore.exceptions import BaseError
from obstore.store import S3Store

from seecite.core.errors import first_line
from seecite.core.paths import BUCKET_SCHEME, is_remote
from seecite.runtime.scratch import ScratchFolder

_ENDPOINT_VARIABLES = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]
_LANCE_DEFAULT_REGION = "us-west-2"
# boto3 promises no longer a life for the temporary credentials that it hands out.
_CREDENTIALS_LIFE = timedelta(minutes=10)

_copies: LRUCache[str, tuple[str, ScratchFolder]] = LRUCache(maxsize=8)
"""By an object's address: the tag of the version copied, and where it is. A folder that is dropped deletes itself."""
_COPIES_LOCK = threading.Lock()


def object_store(url: str) -> S3Store:
    """A store rooted at this s3:// address, with the credentials, region and endpoint that Lance would find.

    obstore alone reads only the AWS_* variables, where Lance also reads ~/.aws.
    """
    variables = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    bucket, prefix = _split(url)
    return _store(bucket, prefix.strip("/"), variables)


def listing(root: str) -> list[str]:
    """The addresses of the objects under this one, or this one alone if it is an object."""
    with _connected(root) as (store, key):
        keys = [entry["path"] for batch in store.list(key or None) for entry in batch] or [store.head(key)["path"]]
    return [root.removesuffix(key).rstrip("/") + f"/{own}" for own in keys]


def facts(path: str) -> tuple[int, float, str]:
    """An object's size, the time that it was saved, and a tag that changes with its content."""
    with _connected(path) as (store, key):
        found = store.head(key)
    return found["size"], found["last_modified"].timestamp(), found["e_tag"]


def on_disk(path: str) -> Path:
    """The file itself, or a temporary copy of the object under its own name. The last few copies are kept."""
    if not is_remote(path):
        return Path(path)
    name, tag = PurePosixPath(path).name, facts(path)[2]
    with _COPIES_LOCK:
        kept = _copies.get(path)
    if kept and kept[0] == tag:
        return kept[1].path / name
    folder = ScratchFolder()
    with _connected(path) as (store, key), (folder.path / name).open("wb") as file:
        file.writelines(store.get(key))
    with _COPIES_LOCK:
        # Another thread may have fetched it meanwhile, and be reading its copy.
        if not (kept := _copies.get(path)) or kept[0] != tag:
            _copies[path] = kept = tag, folder
    return kept[1].path / name


def forget_copies() -> None:
    """Deletes this process's temporary copies of objects."""
    with _COPIES_LOCK:
        while _copies:
            _, (_, folder) = _copies.popitem()
            folder.remove()


def _split(url: str) -> tuple[str, str]:
    bucket, _, key = url.removeprefix(BUCKET_SCHEME).partition("/")
    return bucket, key


@contextmanager
def _connected(path: str) -> Iterator[tuple[Any, str]]:
    """Gives the bucket's store and the key, and turns the store's errors into one line."""
    bucket, key = _split(path)
    try:
        yield object_store(BUCKET_SCHEME + bucket), key
    except BaseError as error:
        raise ConnectionError(0, f"{path} cannot be reached: {first_line(error)}") from error


@lru_cache(maxsize=64)
def _store(bucket: str, prefix: str, variables: frozenset[tuple[str, str]]) -> S3Store:
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        return S3Store(bucket, prefix=prefix or None, **_connection_options(bucket, variables))
    except (BotoCoreError, ClientError) as error:
        raise ConnectionError(0, f"{BUCKET_SCHEME}{bucket} cannot be reached: {first_line(error)}") from error


@lru_cache(maxsize=16)
def _connection_options(bucket: str, variables: frozenset[tuple[str, str]]) -> dict[str, Any]:
    """Follows Lance's order, so that a library's table and its lock are always in the same place."""
    import boto3
    import botocore.session
    from obstore.auth.boto3 import Boto3CredentialProvider

    environment, core = dict(variables), botocore.session.get_session()
    session = boto3.Session(botocore_session=core)
    options: dict[str, Any] = {}
    if environment.get("AWS_SKIP_SIGNATURE", "").lower() not in ("1", "true", "on", "yes", "y"):
        if session.get_credentials() is None:
            cure = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or put them in ~/.aws/credentials"
            raise ConnectionError(0, f"{BUCKET_SCHEME}{bucket} cannot be reached without credentials: {cure}")
        options["credential_provider"] = Boto3CredentialProvider(session, ttl=_CREDENTIALS_LIFE)
    has_endpoint = any(map(environment.get, _ENDPOINT_VARIABLES))
    # A profile's endpoint counts only if the profile is named.
    if not has_endpoint and "AWS_PROFILE" in environment and (url := core.get_scoped_config().get("endpoint_url")):
        options["endpoint"], has_endpoint = url, True
    region = environment.get("AWS_REGION") or (None if has_endpoint else _amazon_region(bucket, session))
    return options | {"region": region or session.region_name or _LANCE_DEFAULT_REGION}


def _amazon_region(bucket: str, session: Any) -> str | None:
    """The region of a bucket at Amazon, which names it even in a refusal."""
    from botocore import UNSIGNED
    from botocore.config import Config
    from botocore.exceptions import ClientError

    config = Config(signature_version=UNSIGNED, ignore_configured_endpoint_urls=True)
    try:
        reply = session.client("s3", "us-east-1", config=config).head_bucket(Bucket=bucket)
    except ClientError as refusal:
        reply = refusal.response
    region: str | None = reply["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region")
    return region
