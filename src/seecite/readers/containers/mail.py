"""Email in the form that it is sent in: its headers, its body and its attachments."""

import mimetypes
from collections.abc import Iterator
from contextlib import suppress
from email import policy
from email.message import EmailMessage
from email.parser import BytesParser
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.parse import unquote

from seecite.core.blocks import Field, FileInfo, Heading, Words
from seecite.core.errors import UnreadableError
from seecite.core.source import Source
from seecite.readers.containers import members
from seecite.readers.containers.members import Contents, Member
from seecite.readers.decoding import decode
from seecite.readers.documents import markup
from seecite.readers.documents.flow import Flow, Piece, without_lines
from seecite.readers.options import Options
from seecite.readers.text import plain
from seecite.readers.text.secrets import without_keys

read = members.read

PARSER = BytesParser(EmailMessage, policy=policy.default.clone(refold_source="none"))
_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature", "pgp-keys")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def count_pages(path: Path, options: Options) -> float:
    return 1 + path.stat().st_size / 50_000


def contents(path: Path, options: Options) -> Contents:
    message = PARSER.parsebytes(path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip())
    if not message.keys():
        raise UnreadableError("it is not an email, since it has no headers; save it again")
    return contents_of(message, path, options)


def contents_of(message: EmailMessage, path: Path, options: Options) -> Contents:
    metadata, body = metadata_of(message), _Body(message)
    shown = {name: _header(message, name) for name in ("From", "To", "Cc", "Bcc", "Date")}
    shown["Attachments"] = ", ".join(member.name for member in body.attachments)
    fields = [Field(value, Words(name)) for name, value in shown.items()]
    yield from Flow(options).items(Source(str(path)), [Heading(metadata.get("subject", "")), *fields, *body.pieces])
    yield FileInfo(metadata.get("subject"), metadata, omissions=body.omissions)
    yield from body.attachments


def metadata_of(message: EmailMessage) -> dict[str, str]:
    recipients = ", ".join(filter(None, (_header(message, name) for name in ("To", "Cc", "Bcc"))))
    known = {"sender": _header(message, "From"), "recipients": recipients, "subject": _header(message, "Subject")}
    with suppress(ValueError, OverflowError):
        known["date"] = parsedate_to_datetime(_header(message, "Date")).isoformat()
    return {name: value for name, value in known.items() if value}


def _header(message: EmailMessage, name: str) -> str:
    """As plain text, since the parser of addresses drops or refuses what is not well formed."""
    written = ", ".join(str(value) for key, value in message.raw_items() if key.lower() == name.lower())
    with suppress(UnreadableError):
        written = written if written.isascii() else decode(written.encode(errors="surrogateescape"))
    text = str(policy.default.header_factory("Subject", " ".join(written.split())))
    return " ".join(text.encode(errors="replace").decode().split())


class _Body:
    """A message's parts, sorted into what is shown and what is attached."""

    def __init__(self, message: EmailMessage) -> None:
        self.pieces: list[Piece] = []
        self.omissions: list[str] = []
        parts = list(_chosen(message))
        self._by_id = {str(part["Content-ID"]).strip("<> "): part for part in parts if "Content-ID" in part}
        self._shown: set[int] = set()
        for part in parts:
            if part.get_content_type() in _ENCRYPTED:
                self.omissions.append("its body: it is encrypted or sealed; save a decrypted copy")
            elif _is_body(part):
                self._add(part)
            else:
                continue
            self._shown.add(id(part))
        self.attachments = [
            _attached(part)
            for part in parts
            if id(part) not in self._shown and part.get_content_subtype() not in _SIGNATURES
        ]

    def _add(self, part: EmailMessage) -> None:
        try:
            text = decode(_content(part), part.get_content_charset())
        except UnreadableError as error:
            self.omissions.append(f"its body: {error}")
            return
        if part.get_content_subtype() == "html":
            self.pieces += markup.parse(text, self._picture).pieces
        else:
            self.pieces += map(without_lines, plain.pieces_in(without_keys(text)))

    def _picture(self, address: str) -> bytes | None:
        if (part := self._by_id.get(unquote(address.removeprefix("cid:")))) is None:
            return None
        self._shown.add(id(part))
        return _content(part)


def _chosen(part: EmailMessage) -> Iterator[EmailMessage]:
    """The parts that hold content. Of several versions of the body, the HTML is the one that is shown."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart() or part.get_content_type() in _ENCRYPTED:
        yield part
        return
    versions = [list(_chosen(inner)) for inner in part.iter_parts() if isinstance(inner, EmailMessage)]
    if part.get_content_subtype() == "alternative":
        bodies = [version for version in versions if any(_is_body(each) and _content(each).strip() for each in version)]
        versions = bodies[-1:] or versions
    yield from (each for version in versions for each in version)


def _is_body(part: EmailMessage) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    return is_text and not part.is_attachment() and not part.get_filename()


def _content(part: EmailMessage) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _attached(part: EmailMessage) -> Member:
    name, kind = part.get_filename(), part.get_content_type()
    if (
        part.get_content_maintype() == "message"
        and part.is_multipart()
        and isinstance(inner := part.get_payload(0), EmailMessage)
    ):
        return _forwarded(inner, name)
    suffix = "" if name and Path(name).suffix else mimetypes.guess_extension(kind) or ".txt" * kind.startswith("text/")
    return Member.holding((name or "attachment").encode(errors="replace").decode() + suffix, _content(part))


def _forwarded(message: EmailMessage, name: str | None) -> Member:
    name = name or _header(message, "Subject").replace("/", "-") or "message"
    return Member.holding(f"{name.removesuffix('.eml')}.eml", message.as_bytes())
