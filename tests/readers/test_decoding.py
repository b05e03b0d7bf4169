import pytest

from seecite.core.errors import UnreadableError
from seecite.readers.decoding import decode

WESTERN = ["The café’s rent\nis €40 a day.", "José Peña, 25°C", "naïve", "Total £40", "Größe: 5 m²", "plain", ""]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", WESTERN)
def test_short_western_text_is_read_rightly(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Pociąg do Łodzi odjeżdża o piątej.", "cp1250"),
        ("Склад закрыт до понедельника.", "cp1251"),
        ("城市,人口\n北京,2100\n", "gbk"),
        ("会議は月曜日の午後です。", "cp932"),
        ("Rent is due in May.", "utf-16-le"),
    ],
)
def test_other_encodings_are_recognised(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("damage", [b"\xff and on", b"\x92s", "é".encode()[:1]])
def test_a_bad_byte_in_utf8_costs_only_its_letter(damage):
    assert decode("Café Zürich ".encode() + damage) == "Café Zürich \ufffd" + damage[1:].decode()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_file_counts(encoding):
    text = "town,12\n" * 100_000 + "Café,3"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("content", "cause"), [(bytes(range(256)), "binary data"), ("ЖКХ ТСЖ".encode("cp1251"), "doubt")]
)
def test_what_cannot_be_decoded_names_the_cause(content, cause):
    with pytest.raises(UnreadableError, match=cause):
        decode(content)
