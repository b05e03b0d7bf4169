"""Outlook's MSG files, each rebuilt as the email that it stands for."""

from email.header import Header
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path
from typing import Any

from olefile import OleFileIO, isOleFile
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from seecite.core.blocks import FileInfo
from seecite.readers.containers import mail, members
from seecite.readers.containers.members import Contents
from seecite.readers.options import Options

read = members.read
count_pages = mail.count_pages

# The numbers of properties, and the lengths of the headers before them, are those of [MS-OXPROPS] and [MS-OXMSG].
_SUBJECT, _SENT, _RECEIVED, _RECIPIENT_KIND = 0x0037, 0x0039, 0x0E06, 0x0C15
_BODY, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_SENDER = 0x0C1A, 0x5D01, 0x0C1F
_RECIPIENT = 0x3001, 0x39FE, 0x3003
_FILE_NAMES, _DATA, _CONTENT_ID = (0x3707, 0x3704, 0x3001), 0x3701, 0x3712
_OUTERMOST_HEADER, _EMBEDDED_HEADER, _PART_HEADER = 32, 24, 8
_EMBEDDED = "__substg1.0_3701000D"
_RECIPIENT_HEADERS = {1: "To", 2: "Cc", 3: "Bcc"}


def contents(path: Path, options: Options) -> Contents:
    if not isOleFile(str(path)):
        yield from mail.contents(path, options)  # Other mail programs give the same suffix to plain email.
        return
    with OleFileIO(str(path)) as file:
        storage = Storage.from_ole(file)
    yield from mail.contents_of(_email(storage, _OUTERMOST_HEADER), path, options)
    if {each.pid for each in Properties(storage, _OUTERMOST_HEADER)} & {_BODY, _HTML, _RTF} == {_RTF}:
        yield FileInfo(omissions=["its body: it is only in Outlook's rich text; save the message as EML"])


def _email(storage: Any, header: int) -> EmailMessage:
    properties, message = Properties(storage, header), EmailMessage()
    date = properties.date_prop_value(_SENT) or properties.date_prop_value(_RECEIVED)
    headers = [("Subject", _text(properties, _SUBJECT)), ("From", _address(properties, *_SENDER))]
    for recipient in (Properties(each, _PART_HEADER) for each in storage.iter_recipient_storages()):
        kind = _RECIPIENT_HEADERS.get(recipient.int_prop_value(_RECIPIENT_KIND) or 1, "To")
        headers.append((kind, _address(recipient, *_RECIPIENT)))
    for name, value in [*headers, ("Date", format_datetime(date) if date else "")]:
        if value:
            message.set_raw(name, value if value.isascii() else Header(value, "utf-8").encode())
    if html := properties.binary_prop_value(_HTML):
        message.set_content(html, "text", "html", params={"charset": properties.body_encoding})
    elif text := properties.str_prop_value(_HTML):
        message.set_content(text.rstrip("\0"), "html")
    else:
        message.set_content((properties.str_prop_value(_BODY) or "").rstrip("\0"))
    for attachment in storage.iter_attachment_storages():
        _attach(message, attachment)
    return message


def _attach(message: EmailMessage, storage: Any) -> None:
    properties = Properties(storage, _PART_HEADER)
    name = next(filter(None, (_text(properties, number) for number in _FILE_NAMES)), None)
    inner = next((each for each in storage.storages if each.name == _EMBEDDED), None)
    if inner and any(stream.name == "__properties_version1.0" for stream in inner.streams):
        message.add_attachment(_email(inner, _EMBEDDED_HEADER))
    else:
        content, identity = properties.binary_prop_value(_DATA) or b"", _text(properties, _CONTENT_ID)
        message.add_attachment(content, "application", "octet-stream", filename=name, cid=identity or None)


def _text(properties: Properties, number: int) -> str:
    return " ".join((properties.str_prop_value(number) or "").replace("\0", "").split())


def _address(properties: Properties, *numbers: int) -> str:
    """Exchange's own addresses, which have no "@", mean nothing to a reader."""
    name, *addresses = (_text(properties, number) for number in numbers)
    address = next((each for each in addresses if "@" in each), "")
    return f"{name} <{address}>" if name and address and name != address else name or address
