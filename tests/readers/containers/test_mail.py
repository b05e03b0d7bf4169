from email.message import EmailMessage

import pytest

from seecite.core.errors import UnreadableError
from tests.readers.containers.compound import compound_file, storage_of
from tests.readers.reading import place_of, png, reading, text_in


def email(subject, body, sender="Café <office@example.com>"):
    message = EmailMessage()
    message["From"], message["To"], message["Cc"] = sender, "a@example.com", "b@example.com"
    message["Subject"], message["Date"] = subject, "Mon, 03 Mar 2025 09:30:00 +0100"
    message.set_content(body)
    return message


def test_an_email_has_its_headers_its_shown_body_and_its_attachments(folder):
    message = email("Loyer dû", "See the HTML")
    message.add_alternative('<p hidden>secret<p>Rent is <b>40</b><img src="cid:map">', "html")
    message.get_payload()[1].add_related(png("Platform nine").read(), "image", "png", cid="<map>")
    message.add_attachment("Town,Bikes\nQuay,4\n", subtype="csv", filename="fleet.csv")
    message.add_attachment(b"MZ", "application", "octet-stream", filename="setup.exe")
    message.add_attachment(email("Keys", "Under the mat"))
    items, info = reading(folder / "a.eml", message.as_bytes(), words_only=False)
    assert info.metadata == {
        "sender": "Café <office@example.com>",
        "recipients": "a@example.com, b@example.com",
        "subject": "Loyer dû",
        "date": "2025-03-03T09:30:00+01:00",
    }
    assert items[1].text.endswith("Attachments: fleet.csv, setup.exe, Keys.eml\nRent is 40")
    assert items[1].embeds == (f"#{place_of('Platform nine', items).part}",)
    assert [place_of(words, items).member for words in ("Rent", "Quay", "the mat")] == [None, "fleet.csv", "Keys.eml"]
    assert info.omissions == ("setup.exe: seecite does not read .exe files",)


@pytest.mark.parametrize(
    ("charset", "body", "encoding"),
    [("utf-8", "café", "cp1252"), ("us-ascii", "café", "utf-8"), ("koi8-r", "Да", "koi8-r"), ("odd", "café", "utf-8")],
)
def test_a_body_is_read_whatever_it_is_labelled(folder, charset, body, encoding):
    head = f"From: Zoë <<broken\nDate: soon\nContent-Type: text/plain; charset={charset}\n\n"
    assert text_in(folder / "a.eml", head.encode() + body.encode(encoding)) == f"From: Zoë <<broken\nDate: soon\n{body}"


def test_a_mailbox_is_cited_by_message(folder):
    second = email("Keys", "Hello\n\nFrom now on, ring.\n>From the porch", "porter@example.com")
    second.add_attachment("Under the mat", filename="where.txt")
    messages = [email("Rent", "It is 40"), second]
    content = b"".join(b"From - Mon Mar  3 09:30:00 2025\n" + message.as_bytes() + b"\n" for message in messages)
    items, info = reading(folder / "a.mbox", content)
    assert str(place_of("From now on, ring.\nFrom the porch", items)) == 'a.mbox, message 2, under "Keys"'
    assert place_of("the mat", items).member == "message 2/where.txt"
    assert info.metadata["sender"] == "Café <office@example.com>; porter@example.com"


def test_an_outlook_message_reads_like_the_email(folder):
    sent = (133_854_678_000_000_000,)
    inner = storage_of({0x37: "Keys", 0x1000: "Under the mat"}, 24)
    tree = storage_of({0x37: "Loyer dû", 0xC1A: "Café", 0x5D01: "office@example.com", 0x39: sent, 0x1000: "40"}, 32) | {
        "__recip_version1.0_#00000000": storage_of({0xC15: 2, 0x3001: "Porter", 0x3003: "/O=EXCHANGE"}, 8),
        "__attach_version1.0_#00000000": storage_of({0x3707: "fleet.txt", 0x3701: b"Four bikes"}, 8),
        "__attach_version1.0_#00000001": storage_of({}, 8) | {"__substg1.0_3701000D": inner},
    }
    items, info = reading(folder / "a.msg", compound_file(tree))
    assert info.metadata == {
        "sender": "Café <office@example.com>",
        "recipients": "Porter",
        "subject": "Loyer dû",
        "date": "2025-03-03T09:30:00+00:00",
    }
    assert [place_of(words, items).member for words in ("\n40", "bikes", "mat")] == [None, "fleet.txt", "Keys.eml"]


@pytest.mark.parametrize("name", ["a.eml", "a.msg", "a.mbox", "a.zip"])
def test_a_file_that_is_not_what_its_name_says_is_refused(folder, name):
    with pytest.raises(UnreadableError, match="is not a"):
        reading(folder / name, "just some words")
